//! Turning a vectorised kernel into the function that a launch calls, and telling every function where it is.
//!
//! The entry takes the launch block, the arena, the host's context, a position `x, y, z` and a count. It runs that
//! many units along `x`: vectors, or whole work-groups. On a fiber it runs one vector of the work-group, and the
//! count says which. Where the vectors of a range take turns, those of one call stand in for a work-group.

use lanecl_abi::block::{ARENA_PADDING, OBJECT_ALIGN, arg_positions, word};
use lanecl_ir::*;
use lanecl_opt::analysis::calls::callees_first;
use lanecl_opt::ssa::{self, Replacements};

use crate::artifact::Strategy;
use crate::assumptions::Assumptions;
use crate::barriers::group::Group;
use crate::barriers::{self, regions};
use crate::env::Env;
use crate::functions::Functions;
use crate::lower::services::HOST_POINTER;
use crate::options::Barriers;
use crate::plan::{Key, Layout};
use crate::reach::Placement;

const BLOCK_POINTER: Type = Type::ptr(Space::Constant);
const ARENA_POINTER: Type = Type::ptr(Space::Local);

pub struct Driver<'a> {
    pub info: &'a KernelInfo,
    pub key: &'a Key,
    pub strategy: Strategy,
    pub assumptions: Assumptions,
    /// Vectors take turns, each with a frame of its own.
    pub interleaves: bool,
    pub locals: &'a Placement,
}

/// Where in the launch a function is running. The entry takes these as its parameters, and a callee that needs any of
/// them takes them all after its own.
#[derive(Clone, Copy)]
struct LaunchState {
    block: Value,
    arena: Value,
    context: Value,
    /// The running unit's position. In the entry, the first is a variable that its loop advances.
    position: [Value; 3],
    /// The running vector's number in its work-group. In the entry, it is a variable unless fibers are used.
    vector: Value,
}

impl LaunchState {
    /// Adds them to a function's parameters.
    fn receive(function: &mut Function) -> Self {
        let mut param = |ty: Type| function.add_param(Function::ENTRY, ty);
        Self {
            block: param(BLOCK_POINTER),
            arena: param(ARENA_POINTER),
            context: param(HOST_POINTER),
            position: [Type::I64; 3].map(&mut param),
            vector: param(Type::I64),
        }
    }

    /// The arguments that match [`Self::receive`].
    fn pass(self, builder: &mut Builder) -> [Value; 7] {
        let Self { block, arena, context, position: [x, y, z], vector } = self;
        [block, arena, context, x, y, z, vector].map(|held| current(builder, held))
    }
}

/// The present value of a part of the [`LaunchState`], which may be held in a variable.
fn current(builder: &mut Builder, held: Value) -> Value {
    match builder.function[held].op {
        Op::VariableAddr(_) => builder.load(Type::I64, held),
        _ => held,
    }
}

impl Driver<'_> {
    /// Rewrites the kernel, which is the first function, and its callees. Gives the size of a frame.
    pub fn build(&self, functions: &mut Functions, mut frame_bytes: u64) -> u64 {
        if self.strategy.barriers == Some(Barriers::Fibers) {
            functions.values_mut().for_each(barriers::switch_fibers);
        }
        let kernel = FunctionId::new(0);
        let state = self.wrap(&mut functions[kernel], &mut frame_bytes);
        let align =
            functions.values().flat_map(|function| function.variables.values()).map(|variable| variable.align.into());
        frame_bytes = frame_bytes.next_multiple_of(align.fold(OBJECT_ALIGN, u64::max));

        let mut needs = EntitySet::new();
        for id in callees_first(functions, &[kernel]).expect("the build refused recursion") {
            let function = &mut functions[id];
            let asks = |inst: &Inst| match inst.op {
                Op::GlobalAddr(_) => inst.ty == ARENA_POINTER,
                _ => matches!(inst.op, Op::Env(_)) || inst.op.callee().is_some_and(|callee| needs.contains(callee)),
            };
            if function.insts.values().any(asks) {
                needs.insert(id);
            }
            let own = match id == kernel || !needs.contains(id) {
                true => state,
                false => LaunchState::receive(function),
            };
            self.bind_local_variables(function, own.arena);
            self.bind_env(function, own, &needs, frame_bytes);
        }
        ssa::promote(&mut functions[kernel]);
        frame_bytes
    }

    fn is_tiled(&self) -> bool {
        self.interleaves && self.key.layout != Layout::Groups
    }

    fn wrap(&self, kernel: &mut Function, frame_bytes: &mut u64) -> LaunchState {
        kernel.kernel = None;
        let old_entry = std::mem::take(&mut kernel[Function::ENTRY]);
        let first = kernel.blocks.push(BlockData { body: old_entry.body, end: old_entry.end, ..BlockData::default() });
        let mut state = LaunchState::receive(kernel);
        // The last parameter is a count of units, except on a fiber.
        let LaunchState { block, arena, position: [first_x, ..], vector: count, .. } = state;
        let mut builder = Builder::new(kernel, Function::ENTRY);
        builder.jump(first, &[]);
        self.load_args(&mut builder, &old_entry.params, block, arena);
        if self.strategy.barriers == Some(Barriers::Fibers) {
            return state;
        }

        let (x, vector) = (builder.function.add_variable("", 8, 8), builder.function.add_variable("", 8, 8));
        (state.position[0], state.vector) = (x, vector);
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
        let finished = builder.load(Type::I64, x);
        let next = builder.binary_const(Binary::Add, finished, step);
        builder.store(x, next);
        let more = builder.compare(Compare::Ne, next, end);
        builder.branch(more, start, exit);
        kernel[exit].end = Terminator::Return(None);
        state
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

    /// The other globals are left for a back end, which gives each a relocation.
    fn bind_local_variables(&self, function: &mut Function, arena: Value) {
        let mut replacements = Replacements::new(function);
        let body = std::mem::take(&mut function[Function::ENTRY].body);
        let mut builder = Builder::new(function, Function::ENTRY);
        for value in builder.function.insts.keys() {
            let Op::GlobalAddr(id) = builder.function[value].op else { continue };
            if builder.ty(value) != ARENA_POINTER {
                continue;
            }
            let address = match self.locals.offsets.get(&id) {
                Some(offset) => builder.offset(arena, (ARENA_PADDING + offset) as i64),
                // One without an address is named only by code that was found to be dead.
                None => builder.constant(ARENA_POINTER, 0),
            };
            replacements.set(value, address);
        }
        function[Function::ENTRY].body.extend(body);
        replacements.apply(function, &cfg::reverse_post_order(function));
    }

    fn bind_env(&self, function: &mut Function, own: LaunchState, needs: &EntitySet<FunctionId>, frame_bytes: u64) {
        // The launch block is read once, on entry, and dead loads go with other dead code.
        let mut words: Vec<(u16, Type, Value)> = Vec::new();
        let mut prologue = Vec::new();
        let mut read_word = |function: &mut Function, index: u16, ty: Type| {
            if let Some(&(.., value)) = words.iter().find(|&&(read, as_type, _)| (read, as_type) == (index, ty)) {
                return value;
            }
            let scratch = function.add_block();
            let mut builder = Builder::new(function, scratch);
            let pointer = builder.offset(own.block, 8 * i64::from(index));
            let value = builder.load(ty, pointer);
            prologue.append(&mut function[scratch].body);
            words.push((index, ty, value));
            value
        };
        ssa::expand_insts(function, |builder, value| {
            let Inst { op, ty, .. } = builder.function[value].clone();
            if op.callee().is_some_and(|callee| needs.contains(callee)) {
                let extra = own.pass(builder);
                builder.function[value].args.extend(extra);
            }
            let held = match Env::of(&op)? {
                Env::Arena => return Some(own.arena),
                Env::Context => return Some(own.context),
                Env::Position(0) if self.is_tiled() => {
                    let (first, vector) = (current(builder, own.position[0]), current(builder, own.vector));
                    let skipped = builder.binary_const(Binary::Mul, vector, self.strategy.lanes.into());
                    let position = builder.binary(Binary::Add, first, skipped);
                    return Some(builder.resize(position, ty, false));
                }
                Env::Position(axis) => own.position[axis],
                Env::Vector => own.vector,
                Env::Word(index) => return Some(read_word(builder.function, index, ty)),
                Env::Frame => {
                    let (arena, first) = (
                        builder.cast(Cast::Space, own.arena, ty),
                        read_word(builder.function, word::FRAMES, Type::I64),
                    );
                    let (frames, vector) = (builder.ptr_add(arena, first, 1), current(builder, own.vector));
                    return Some(if self.interleaves {
                        builder.ptr_add(frames, vector, frame_bytes as i64)
                    } else {
                        frames
                    });
                }
            };
            let number = current(builder, held);
            Some(builder.resize(number, ty, false))
        });
        function[Function::ENTRY].body.splice(0..0, prologue);
    }
}
