//! Turning a vectorised kernel into the function that a launch calls, and telling every function where it is.
//!
//! The entry takes the launch block, the arena, the host's context, a position `x, y, z` and a count. It runs that
//! many units along `x`: vectors, or whole work-groups. On a fiber it runs one vector of the work-group, and the
//! count says which. Where the vectors of a range take turns, those of one call stand in for a work-group.

use lanecl_ir::*;
use lanecl_opt::ssa::{self, Replacements};

use crate::assumptions::Assumptions;
use crate::barriers::{self, regions};
use crate::env::{ARENA_PADDING, Env, OBJECT_ALIGN, arg_positions, word};
use crate::globals::{Globals, Placement};
use crate::lower::services::HOST_POINTER;
use crate::variant::{Key, Layout};
use crate::vectorise::Functions;
use crate::{Barriers, Strategy};

const BLOCK_POINTER: Type = Type::ptr(Space::Constant);
const ARENA_POINTER: Type = Type::ptr(Space::Local);
/// The entry's parameters. A callee that needs to know where it is takes them too, with the vector's number last.
const WHEREABOUTS: [Type; 7] = [BLOCK_POINTER, ARENA_POINTER, HOST_POINTER, Type::I64, Type::I64, Type::I64, Type::I64];

pub struct Driver<'a> {
    pub info: &'a KernelInfo,
    pub key: &'a Key,
    pub strategy: Strategy,
    pub assumptions: Assumptions,
    /// Vectors take turns, each with a frame of its own.
    pub interleaves: bool,
    pub globals: &'a Globals,
    pub locals: &'a Placement,
}

/// The loop over a work-group's vectors.
pub struct Group {
    /// The variable that holds the running vector's number.
    vector: Value,
    vectors: Value,
    /// Where to go when the whole work-group has returned.
    pub done: Block,
}

impl Group {
    pub fn first_vector(&self, builder: &mut Builder, body: Block) {
        let zero = builder.constant(Type::I64, 0);
        builder.store(self.vector, zero);
        builder.jump(body, &[]);
    }

    pub fn next_vector(&self, builder: &mut Builder, again: Edge, after: Edge) {
        if builder.function.as_const(self.vectors) == Some(1) {
            return builder.end(Terminator::Jump(after));
        }
        let current = builder.load(Type::I64, self.vector);
        let next = builder.binary_const(Binary::Add, current, 1);
        builder.store(self.vector, next);
        let more = builder.compare(Compare::ULt, next, self.vectors);
        builder.branch(more, again, after);
    }
}

/// How a function learns each of [`WHEREABOUTS`]: a value, or a variable that holds it.
type Whereabouts = [Value; 7];

impl Driver<'_> {
    /// Rewrites the kernel, which is the first function, and its callees. Gives the size of a frame.
    pub fn build(&self, functions: &mut Functions, mut frame_bytes: u64) -> u64 {
        if self.strategy.barriers == Some(Barriers::Fibers) {
            functions.values_mut().for_each(barriers::switch_fibers);
        }
        let kernel = FunctionId::new(0);
        let whereabouts = self.wrap(&mut functions[kernel], &mut frame_bytes);
        let align =
            functions.values().flat_map(|function| function.variables.values()).map(|variable| variable.align.into());
        frame_bytes = frame_bytes.next_multiple_of(align.fold(OBJECT_ALIGN, u64::max));

        let mut needs = vec![false; functions.len()];
        for id in lanecl_opt::inline::callees_first(functions, &[kernel]).expect("the build refused recursion") {
            let function = &mut functions[id];
            let asks = |inst: &Inst| match inst.op {
                Op::GlobalAddr(_) => inst.ty == ARENA_POINTER,
                _ => matches!(inst.op, Op::Env(_)) || inst.op.callee().is_some_and(|callee| needs[callee.index()]),
            };
            needs[id.index()] = function.insts.values().any(asks);
            let own = match id == kernel || !needs[id.index()] {
                true => whereabouts,
                false => WHEREABOUTS.map(|ty| function.add_param(Function::ENTRY, ty)),
            };
            self.bind_globals(function, own[1]);
            self.bind_env(function, own, &needs, frame_bytes);
        }
        ssa::promote(&mut functions[kernel]);
        frame_bytes
    }

    fn is_tiled(&self) -> bool {
        self.interleaves && self.key.layout != Layout::Groups
    }

    fn wrap(&self, kernel: &mut Function, frame_bytes: &mut u64) -> Whereabouts {
        kernel.kernel = None;
        let old_entry = std::mem::take(&mut kernel[Function::ENTRY]);
        let first = kernel.blocks.push(BlockData { body: old_entry.body, end: old_entry.end, ..BlockData::default() });
        let mut whereabouts = WHEREABOUTS.map(|ty| kernel.add_param(Function::ENTRY, ty));
        let [block, arena, _, first_x, _, _, count] = whereabouts;
        let mut builder = Builder::new(kernel, Function::ENTRY);
        builder.jump(first, &[]);
        self.load_args(&mut builder, &old_entry.params, block, arena);
        if self.strategy.barriers == Some(Barriers::Fibers) {
            return whereabouts;
        }

        let (x, vector) = (builder.function.add_variable("", 8, 8), builder.function.add_variable("", 8, 8));
        (whereabouts[3], whereabouts[6]) = (x, vector);
        let lanes = u64::from(self.strategy.lanes);
        let (step, vectors) = match (self.key.layout, self.key.local) {
            _ if self.is_tiled() => (0, count),
            (Layout::Range { .. }, _) => (lanes, builder.constant(Type::I64, 1)),
            (_, Some(local)) => {
                (1, builder.constant(Type::I64, u64::from(local.iter().product::<u32>()).div_ceil(lanes)))
            }
            (_, None) => (1, Env::Word(word::VECTORS).read(&mut builder, Type::I64)),
        };
        let length = builder.binary_const(Binary::Mul, count, step);
        let end = builder.binary(Binary::Add, first_x, length);
        let (done, exit) = (kernel.add_block(), kernel.add_block());
        let start = regions::wrap(kernel, &Group { vector, vectors, done }, self.assumptions, frame_bytes);

        let mut builder = Builder::new(kernel, Function::ENTRY);
        builder.store(x, first_x);
        builder.jump(start, &[]);
        builder.block = done;
        let current = builder.load(Type::I64, x);
        let next = builder.binary_const(Binary::Add, current, step);
        builder.store(x, next);
        let more = builder.compare(Compare::Ne, next, end);
        builder.branch(more, start, exit);
        kernel[exit].end = Terminator::Return(None);
        whereabouts
    }

    fn load_args(&self, builder: &mut Builder, params: &[Value], block: Value, arena: Value) {
        let mut replacements = Replacements::new(builder.function);
        for ((&param, arg), position) in params.iter().zip(&self.info.args).zip(arg_positions(self.info)) {
            let pointer = builder.offset(block, 8 * position as i64);
            let value = match arg.kind {
                ArgKind::Aggregate { .. } | ArgKind::Image(_) => pointer,
                ArgKind::Pointer(Space::Local) => {
                    let offset = builder.load(Type::I64, pointer);
                    builder.ptr_add(arena, offset, 1)
                }
                _ => builder.load(builder.ty(param), pointer),
            };
            replacements.set(param, value);
        }
        replacements.apply(builder.function, &cfg::reverse_post_order(builder.function));
    }

    fn bind_globals(&self, function: &mut Function, arena: Value) {
        let mut replacements = Replacements::new(function);
        let body = std::mem::take(&mut function[Function::ENTRY].body);
        let mut builder = Builder::new(function, Function::ENTRY);
        for value in builder.function.insts.keys() {
            let Op::GlobalAddr(id) = builder.function[value].op else { continue };
            let address = match self.locals.offsets.get(&id) {
                Some(offset) => builder.offset(arena, (ARENA_PADDING + offset) as i64),
                // One without an address is named only by code that was found to be dead.
                None => builder.constant(builder.ty(value), self.globals.address(id).unwrap_or(0)),
            };
            replacements.set(value, address);
        }
        function[Function::ENTRY].body.extend(body);
        replacements.apply(function, &cfg::reverse_post_order(function));
    }

    fn bind_env(&self, function: &mut Function, own: Whereabouts, needs: &[bool], frame_bytes: u64) {
        let get = |builder: &mut Builder, index: usize| match builder.function[own[index]].op {
            Op::VariableAddr(_) => builder.load(WHEREABOUTS[index], own[index]),
            _ => own[index],
        };
        // The launch block is read once, on entry, and dead loads go with other dead code.
        let mut words: Vec<(u16, Type, Value)> = Vec::new();
        let mut prologue = Vec::new();
        let mut read_word = |function: &mut Function, index: u16, ty: Type| {
            if let Some(&(.., value)) = words.iter().find(|&&(read, as_type, _)| (read, as_type) == (index, ty)) {
                return value;
            }
            let scratch = function.add_block();
            let mut builder = Builder::new(function, scratch);
            let pointer = builder.offset(own[0], 8 * i64::from(index));
            let value = builder.load(ty, pointer);
            prologue.append(&mut function[scratch].body);
            words.push((index, ty, value));
            value
        };
        ssa::expand_insts(function, |builder, value| {
            let Inst { op, ty, .. } = builder.function[value].clone();
            if op.callee().is_some_and(|callee| needs[callee.index()]) {
                let extra: Values = (0..WHEREABOUTS.len()).map(|index| get(builder, index)).collect();
                builder.function[value].args.extend(extra);
            }
            let index = match Env::of(&op)? {
                Env::Arena => return Some(own[1]),
                Env::Context => return Some(own[2]),
                Env::Position(0) if self.is_tiled() => {
                    let (first, vector) = (get(builder, 3), get(builder, 6));
                    let skipped = builder.binary_const(Binary::Mul, vector, self.strategy.lanes.into());
                    let position = builder.binary(Binary::Add, first, skipped);
                    return Some(builder.resize(position, ty, false));
                }
                Env::Position(axis) => 3 + axis,
                Env::Vector => 6,
                Env::Word(index) => return Some(read_word(builder.function, index, ty)),
                Env::Frame => {
                    let (arena, first) =
                        (builder.cast(Cast::Space, own[1], ty), read_word(builder.function, word::FRAMES, Type::I64));
                    let (frames, vector) = (builder.ptr_add(arena, first, 1), get(builder, 6));
                    return Some(if self.interleaves {
                        builder.ptr_add(frames, vector, frame_bytes as i64)
                    } else {
                        frames
                    });
                }
            };
            let number = get(builder, index);
            Some(builder.resize(number, ty, false))
        });
        function[Function::ENTRY].body.splice(0..0, prologue);
    }
}
