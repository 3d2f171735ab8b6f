//! Selecting instructions for one function: its blocks, its calls, and the registers that each value is split into.
//!
//! An integer narrower than 64 bits has anything in the rest of its register, and so do a vector's spare lanes.
//! A scalar `bool` is 0 or 1 in 32 bits. Our own functions pass everything on the stack.

use lanecl_ir::*;
use lanecl_opt::analysis;
use lanecl_opt::analysis::loops::Forest;
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::avx512::opcodes::{KMOV, KMOV_STORE};
use super::machine::Field::{Any, Def, Digit, Memory, Use};
use super::machine::*;
use super::opcodes::*;
use crate::artifact::Symbol;
use crate::codegen::host_callee;
use crate::codegen::masks::{self, DEFAULT_WIDTH, held_as};
use crate::target::{Feature, Isa, Target};

pub type Regs = SmallVec<[VReg; 2]>;

pub fn class_of(ty: Type) -> RegClass {
    if ty.is_vector() || matches!(ty.scalar, Scalar::F32 | Scalar::F64) { RegClass::Float } else { RegClass::Int }
}

pub struct Lowering<'a> {
    pub source: &'a Function,
    pub forest: &'a Forest,
    pub machine: Machine,
    pub pool: &'a mut Pool,
    /// The block of the source that is being lowered.
    pub block: Block,
    pub defined_in: Vec<Option<Block>>,
    pub use_counts: Vec<u32>,
    regs: Vec<Regs>,
    /// For each mask, the width of its lanes in registers.
    pub widths: Vec<u8>,
    /// Masks that have been converted to another width, and where.
    pub converted: FxHashMap<(Value, u32), (Regs, Block)>,
    /// The rearrangements that this block has done already.
    pub rearranged: FxHashMap<(Opcode, [Field; 2], Immediate), VReg>,
    /// The constants that this instruction has loaded, which all the registers of its result share.
    pub constants: Vec<(Value, Type, Regs)>,
    /// Counts blocks and writes to memory. A load can become an operand only while this is what it was at the load.
    pub epoch: u32,
    pub loaded_at: FxHashMap<Value, u32>,
    /// A load that becomes an operand may be done more than once, and in a race could then give two values.
    pub folds_loads: bool,
    /// Whether the CPU can look up bytes across a whole register.
    pub has_vbmi: bool,
    variables: FxHashMap<Variable, u32>,
    /// Where rare calls keep the vector registers.
    kept_at: Option<u32>,
    /// Where each block of the source starts, and the machine blocks that jump to one.
    starts: Vec<usize>,
    jumps: Vec<(usize, usize, Block)>,
}

pub fn lower(
    source: &Function,
    forest: &Forest,
    pool: &mut Pool,
    target: &Target,
    is_entry: bool,
    race_free: bool,
) -> Machine {
    let mut use_counts = vec![0; source.insts.len()];
    forest
        .order
        .iter()
        .flat_map(|&block| analysis::uses(source, block))
        .for_each(|value| use_counts[value.index()] += 1);
    let level = if target.isa() == Isa::Avx512 { Level::Avx512 } else { Level::Avx2 };
    let mut lowering = Lowering {
        source,
        forest,
        machine: Machine { is_entry, level, ..Machine::default() },
        pool,
        block: Function::ENTRY,
        defined_in: analysis::defining_blocks(source, &forest.order),
        use_counts,
        regs: vec![Regs::new(); source.insts.len()],
        widths: masks::choose_widths(source, &forest.cfg),
        converted: FxHashMap::default(),
        rearranged: FxHashMap::default(),
        constants: Vec::new(),
        epoch: 0,
        loaded_at: FxHashMap::default(),
        folds_loads: race_free,
        has_vbmi: target.features().contains(Feature::Avx512vbmi),
        variables: FxHashMap::default(),
        kept_at: None,
        starts: vec![0; source.blocks.len()],
        jumps: Vec::new(),
    };
    forest.order.iter().for_each(|&block| lowering.lower_block(block));
    let Lowering { mut machine, starts, jumps, .. } = lowering;
    for (from, index, to) in jumps {
        machine.blocks[from].successors[index] = regalloc2::Block::new(starts[to.index()]);
    }
    for from in 0..machine.blocks.len() {
        for to in machine.blocks[from].successors.clone() {
            machine.blocks[to.index()].predecessors.push(regalloc2::Block::new(from));
        }
    }
    machine.drop_unused();
    machine.measure_vectors();
    machine
}

impl Lowering<'_> {
    pub fn is_avx512(&self) -> bool {
        self.machine.level == Level::Avx512
    }

    /// The bytes of a vector register.
    pub fn width(&self) -> u32 {
        self.machine.level.register_bytes()
    }

    pub fn reg_count(&self, held: Type) -> usize {
        if held.is_vector() { held.bytes().div_ceil(self.width()) as usize } else { usize::from(!held.is_void()) }
    }

    /// Whether instructions on a type read no more than its own bytes, so that an operand may be in memory.
    pub fn fills_registers(&self, held: Type) -> bool {
        matches!(held.bytes(), 16 | 32) || held.bytes().is_multiple_of(self.width())
    }

    /// The registers that hold a value of this type.
    pub fn class(&self, ty: Type) -> RegClass {
        if self.is_avx512() && ty.is_bool() && ty.is_vector() { MASK } else { class_of(ty) }
    }

    pub fn new_reg(&mut self, class: RegClass) -> VReg {
        self.machine.regs += 1;
        // A function with more than the allocator can number is refused afterwards.
        VReg::new((self.machine.regs - 1).min(VReg::MAX), class)
    }

    pub fn push(&mut self, action: Action, implied: &[Operand], keep: Keep) {
        self.epoch += u32::from(keep == Keep::Always);
        self.machine.insts.push(MachineInst::new(action, implied, keep));
    }

    /// An instruction whose `reg` field is its result.
    pub fn compute(&mut self, class: RegClass, opcode: Opcode, vvvv: Field, rm: Field, immediate: Immediate) -> VReg {
        let result = self.new_reg(class);
        self.push(Action::Plain(opcode, [Def(result), vvvv, rm], immediate), &[], Keep::ForResult);
        result
    }

    pub fn effect(&mut self, opcode: Opcode, fields: Fields, immediate: Immediate) {
        self.push(Action::Plain(opcode, fields, immediate), &[], Keep::Always);
    }

    /// A value's type in registers.
    pub fn held(&self, value: Value) -> Type {
        held_as(self.source.ty(value), self.widths[value.index()].into())
    }

    fn start_block(&mut self, cold: bool) {
        let start = self.machine.insts.len();
        self.machine.blocks.push(MachineBlock { insts: start..start, cold, ..MachineBlock::default() });
        self.epoch += 1;
        self.rearranged.clear();
    }

    fn end_block(&mut self, action: Action, successors: usize) -> usize {
        self.push(action, &[], Keep::Always);
        let (index, end) = (self.machine.blocks.len() - 1, self.machine.insts.len());
        self.machine.blocks[index].insts.end = end;
        self.machine.blocks[index].successors = smallvec![regalloc2::Block::invalid(); successors];
        index
    }

    fn lower_block(&mut self, block: Block) {
        let (data, index) = (&self.source[block], self.machine.blocks.len());
        (self.block, self.starts[block.index()]) = (block, index);
        self.start_block(data.cold && block != Function::ENTRY);
        let inner = self.forest.innermost(block).map(|inner| &self.forest.loops[inner]);
        self.machine.blocks[index].starts_inner_loop =
            inner.is_some_and(|inner| inner.header == block && inner.is_innermost);
        if block == Function::ENTRY {
            self.receive_params();
        } else {
            for &param in &data.params {
                let (count, class) = (self.reg_count(self.held(param)), self.class(self.source.ty(param)));
                self.regs[param.index()] = (0..count).map(|_| self.new_reg(class)).collect();
                self.machine.blocks[index].params.extend_from_slice(&self.regs[param.index()]);
            }
        }
        for &value in &data.body {
            self.constants.clear();
            self.regs[value.index()] = self.inst(value);
        }
        self.constants.clear();
        match &data.end {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(condition, edges) => self.branch(*condition, edges),
            end => {
                if let Some(result) = end.operand() {
                    self.pass(result, Base::Incoming, &mut 0);
                }
                self.end_block(Action::Return, 0);
            }
        }
    }

    fn jump(&mut self, edge: &Edge) {
        let pairs = edge.args.iter().zip(&self.source[edge.to].params);
        let args = pairs.flat_map(|(&arg, param)| self.at_width(arg, self.widths[param.index()].into())).collect();
        let from = self.end_block(Action::Jump(None), 1);
        self.machine.blocks[from].args = args;
        self.jumps.push((from, 0, edge.to));
    }

    /// The allocator needs a block of its own on each edge that passes values or joins another.
    fn branch(&mut self, condition: Value, edges: &[Edge; 2]) {
        let condition = self.flags(condition);
        let from = self.end_block(Action::Jump(Some(condition)), 2);
        for (index, edge) in edges.iter().enumerate() {
            if edge.args.is_empty() && self.forest.cfg.preds(edge.to).len() == 1 {
                self.jumps.push((from, index, edge.to));
                continue;
            }
            self.machine.blocks[from].successors[index] = regalloc2::Block::new(self.machine.blocks.len());
            self.start_block(self.source[self.block].cold || self.source[edge.to].cold);
            // What is converted on one edge is not there on the other.
            let converted = std::mem::take(&mut self.converted);
            self.jump(edge);
            self.converted = converted;
        }
    }

    fn inst(&mut self, value: Value) -> Regs {
        let inst = &self.source[value];
        if let Some(regs) = self.is_avx512().then(|| self.select_for_avx512(value)).flatten() {
            return regs;
        }
        match &inst.op {
            Op::Cast(op) => self.cast(*op, value),
            Op::Compare(op) if op.is_float() && !inst.ty.is_vector() => smallvec![self.as_bool(value)],
            op if op.is_lanewise() && class_of(inst.ty) == RegClass::Float => self.vector_arithmetic(value),
            op if op.is_lanewise() => smallvec![self.scalar_arithmetic(value)],
            Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => self.rearrange(value),
            Op::Simd(Simd::Any | Simd::All) => smallvec![self.as_bool(value)],
            Op::Simd(Simd::MaskBits) => smallvec![self.lane_bits(inst.args[0])],
            Op::Call(callee) => self.call(*callee, inst),
            Op::CallHost => self.call_host(inst),
            _ => self.memory(value),
        }
    }

    fn receive_params(&mut self) {
        let mut params = self.source.params();
        if self.machine.is_entry {
            let define = |(&param, reg): (&Value, regalloc2::PReg)| {
                self.regs[param.index()] = smallvec![self.new_reg(RegClass::Int)];
                Operand::reg_fixed_def(self.regs[param.index()][0], reg)
            };
            let defined: Vec<Operand> = params.iter().zip(ARGUMENT_REGS).map(define).collect();
            self.push(Action::Bytes(&[]), &defined, Keep::Always);
            params = &params[defined.len()..];
        }
        let mut offset = 0;
        for &param in params {
            self.regs[param.index()] = self.receive(self.source.ty(param), Base::Incoming, &mut offset);
        }
    }

    /// The next place for a register in a list of arguments.
    fn stack_place(&mut self, class: RegClass, base: Base, offset: &mut u32) -> Field {
        let size = if class == RegClass::Float { self.width() } else { 8 };
        *offset = offset.next_multiple_of(size) + size;
        if base == Base::Outgoing {
            self.machine.outgoing_bytes = self.machine.outgoing_bytes.max(*offset);
        }
        Memory(Address::new(base, (*offset - size) as i32))
    }

    /// The instructions that load and store one register of an argument.
    fn movers(&self, ty: Type) -> [Opcode; 2] {
        match self.class(ty) {
            RegClass::Int => [MOV, MOV_STORE].map(|opcode| opcode.w(true)),
            RegClass::Float => [VMOVUPS, VMOVUPS_STORE].map(|opcode| opcode.spanning(held_as(ty, DEFAULT_WIDTH))),
            MASK => [KMOV, KMOV_STORE],
        }
    }

    fn receive(&mut self, ty: Type, base: Base, offset: &mut u32) -> Regs {
        let (class, [load, _], count) = (self.class(ty), self.movers(ty), self.reg_count(held_as(ty, DEFAULT_WIDTH)));
        let one = |_| {
            let place = self.stack_place(class, base, offset);
            self.compute(class, load, NONE, place, Immediate::None)
        };
        (0..count).map(one).collect()
    }

    fn pass(&mut self, value: Value, base: Base, offset: &mut u32) {
        let [_, store] = self.movers(self.source.ty(value));
        for reg in self.at_width(value, DEFAULT_WIDTH) {
            let place = self.stack_place(reg.class(), base, offset);
            self.effect(store, [Use(reg), NONE, place], Immediate::None);
        }
    }

    fn call(&mut self, callee: FunctionId, inst: &Inst) -> Regs {
        let mut offset = 0;
        inst.args.iter().for_each(|&arg| self.pass(arg, Base::Outgoing, &mut offset));
        self.push(Action::Call(callee.index()), &[], Keep::Always);
        self.receive(inst.ty, Base::Outgoing, &mut 0)
    }

    fn call_host(&mut self, inst: &Inst) -> Regs {
        let (mut ints, mut floats) = (ARGUMENT_REGS.into_iter(), (0..8).map(ymm));
        let mut implied = Vec::new();
        for &arg in &inst.args[1..] {
            let reg = self.reg(arg);
            let place = if reg.class() == RegClass::Int { ints.next() } else { floats.next() };
            implied.push(Operand::reg_fixed_use(reg, place.expect("the host's functions take few arguments")));
        }
        let result: Regs = (0..self.reg_count(inst.ty)).map(|_| self.new_reg(class_of(inst.ty))).collect();
        implied.extend(
            result
                .iter()
                .map(|&reg| Operand::reg_fixed_def(reg, if reg.class() == RegClass::Int { RAX } else { ymm(0) })),
        );
        let address = self.address_of(Symbol::Host(host_callee(self.source, inst)));
        let bytes = self.width() * self.machine.level.kept_regs().count() as u32;
        let used = &mut self.machine.variable_bytes;
        let reserve = || std::mem::replace(used, *used + bytes);
        let kept = self.source[self.block].cold.then(|| *self.kept_at.get_or_insert_with(reserve));
        self.push(Action::CallHost([Digit(2), NONE, Any(address)], kept), &implied, Keep::Always);
        result
    }

    /// A value's registers. Constants are made anew for each use, so that they hold no register in between.
    pub fn regs(&mut self, value: Value) -> Regs {
        match self.source[value].op {
            Op::Const(_) | Op::ConstVector(_) | Op::Undef => self.constant_regs(value, self.held(value)),
            Op::GlobalAddr(id) => smallvec![self.address_of(Symbol::Variable(id.as_u32()))],
            Op::VariableAddr(variable) => {
                let address = Memory(self.variable(variable));
                smallvec![self.compute(RegClass::Int, LEA.w(true), NONE, address, Immediate::None)]
            }
            _ => self.regs[value.index()].clone(),
        }
    }

    pub fn reg(&mut self, value: Value) -> VReg {
        self.regs(value)[0]
    }

    pub fn variable(&mut self, variable: Variable) -> Address {
        let size = (self.source.variables[variable].size as u32).next_multiple_of(self.width());
        let used = &mut self.machine.variable_bytes;
        let offset = self.variables.entry(variable).or_insert_with(|| std::mem::replace(used, *used + size));
        Address::new(Base::Variables, *offset as i32)
    }

    fn address_of(&mut self, symbol: Symbol) -> VReg {
        let reg = self.new_reg(RegClass::Int);
        self.push(Action::Address(symbol), &[Operand::reg_def(reg)], Keep::ForResult);
        reg
    }

    pub fn int(&mut self, bits: u64) -> VReg {
        self.set(RegClass::Int, bits)
    }

    pub fn set(&mut self, class: RegClass, bits: u64) -> VReg {
        let reg = self.new_reg(class);
        self.push(Action::Constant(bits), &[Operand::reg_def(reg)], Keep::ForResult);
        reg
    }

    /// A register's worth of the pool, with the byte that `byte` gives for each position.
    pub fn in_pool(&mut self, byte: impl FnMut(usize) -> u8) -> Field {
        Memory(self.pool.add((0..self.width() as usize).map(byte).collect()))
    }

    /// One register of a constant, in the pool.
    pub fn constant_part(&mut self, value: Value, held: Type, part: usize) -> Field {
        let (size, last, is_mask) =
            (held.lane_bytes() as usize, usize::from(held.lanes) - 1, self.source.ty(value) != held);
        let mut bytes: SmallVec<[u8; 64]> = smallvec![0; self.width() as usize];
        let first = bytes.len() / size * part;
        for (at, lane) in bytes.chunks_mut(size).enumerate() {
            let bits = self.source.const_lane(value, (first + at).min(last)).unwrap_or(0);
            lane.copy_from_slice(&(if is_mask { bits.wrapping_neg() } else { bits }).to_le_bytes()[..size]);
        }
        Memory(self.pool.add(bytes))
    }

    /// These bits in every lane of a type, in the pool.
    pub fn pooled(&mut self, ty: Type, bits: u64) -> Field {
        let last = ty.lane_bytes() as usize - 1;
        self.in_pool(|at| (bits >> ((at & last) * 8)) as u8)
    }

    pub fn constant_regs(&mut self, value: Value, held: Type) -> Regs {
        let (class, count) = (self.class(self.source.ty(value)), self.reg_count(held));
        if class == MASK {
            return (0..count).map(|part| self.constant_mask_part(value, held, part)).collect();
        }
        match self.source[value].op {
            Op::ConstVector(_) => {
                let load = |part: usize| {
                    let place = self.constant_part(value, held, part);
                    self.in_reg(place, held)
                };
                (0..count).map(load).collect()
            }
            Op::Const(bits) if class == RegClass::Int || bits == 0 => smallvec![self.set(class, bits); count],
            Op::Const(_) => {
                let place = self.constant_part(value, held, 0);
                smallvec![self.in_reg(place, held); count]
            }
            _ => smallvec![self.set(class, 0); count],
        }
    }

    /// A vector operand in a register.
    pub fn in_reg(&mut self, operand: Field, ty: Type) -> VReg {
        match operand {
            Use(reg) | Any(reg) => reg,
            place => self.compute(
                RegClass::Float,
                if ty.is_vector() { VMOVUPS.spanning(ty) } else { VMOVUPS.float(ty) },
                NONE,
                place,
                Immediate::None,
            ),
        }
    }
}
