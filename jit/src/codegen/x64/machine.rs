//! A function as machine instructions on virtual registers, in the form that the register allocator reads.

use regalloc2::{Block, InstRange, Operand, OperandConstraint, OperandKind, PReg, PRegSet, RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::opcodes::{Encoding, Opcode};
use crate::artifact::Symbol;

/// The allocator's third class stands for AVX-512's mask registers.
pub const MASK: RegClass = RegClass::Vector;

/// The vector extension that code is made for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    Avx2,
    Avx512,
}

impl Level {
    pub fn register_bytes(self) -> u32 {
        if self == Self::Avx512 { 64 } else { 32 }
    }

    /// Every register but the stack and frame pointers, and the mask register that stands for no mask.
    pub fn allocatable(self) -> impl Iterator<Item = PReg> {
        let (vectors, masks) = if self == Self::Avx512 { (0..32, 1..8) } else { (0..16, 0..0) };
        let general = (0..16).filter(|number| !(4..=5).contains(number)).map(gpr);
        general.chain(vectors.map(ymm)).chain(masks.map(|number| PReg::new(number, MASK)))
    }

    /// The registers that a rare call keeps: those for vectors and masks, but the one for its result.
    pub fn kept_regs(self) -> impl Iterator<Item = PReg> {
        self.allocatable().filter(|&reg| reg.class() != RegClass::Int && reg != ymm(0))
    }

    /// Where a gather or a scatter takes its mask, which it destroys.
    pub fn gather_mask(self) -> PReg {
        if self == Self::Avx512 { PReg::new(7, MASK) } else { ymm(15) }
    }
}

pub const fn gpr(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

pub const fn ymm(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

pub const RAX: PReg = gpr(0);
pub const RDX: PReg = gpr(2);
/// Where the System V convention passes integers.
pub const ARGUMENT_REGS: [PReg; 6] = [gpr(7), gpr(6), gpr(2), gpr(1), gpr(8), gpr(9)];
/// What the host's functions preserve, `rbp` aside. Our own callees preserve nothing.
pub const PRESERVED_REGS: [PReg; 5] = [gpr(3), gpr(12), gpr(13), gpr(14), gpr(15)];

/// The constants that a variant's code reads. Each fills a register.
#[derive(Default)]
pub struct Pool {
    pub bytes: Vec<u8>,
    offsets: FxHashMap<SmallVec<[u8; 64]>, i32>,
}

impl Pool {
    pub fn add(&mut self, bytes: SmallVec<[u8; 64]>) -> Address {
        let offset = *self.offsets.entry(bytes).or_insert_with_key(|bytes| {
            self.bytes.extend(bytes);
            (self.bytes.len() - bytes.len()) as i32
        });
        Address::new(Base::Pool, offset)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    Reg(VReg),
    Pool,
    /// The function's own variables.
    Variables,
    /// Its arguments on the stack, and the place for its result.
    Incoming,
    /// The same for the function that it calls.
    Outgoing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    /// A register, and how far it is shifted.
    pub index: Option<(VReg, u8)>,
    pub offset: i32,
}

impl Address {
    pub fn new(base: Base, offset: i32) -> Self {
        Self { base, index: None, offset }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes as i32, ..self }
    }
}

/// What one field of an encoding holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field {
    /// Nothing, or a number that extends the opcode.
    Digit(u8),
    Use(VReg),
    /// Read from a register, or straight from its spill slot.
    Any(VReg),
    Def(VReg),
    /// The second is computed in the first's register.
    Update(VReg, VReg),
    Memory(Address),
}

pub const NONE: Field = Field::Digit(0);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Immediate {
    None,
    Byte(u8),
    Word(i32),
    /// A fourth register.
    Reg(VReg),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// Only if its result is used.
    ForResult,
    /// It sets the flags for the next instruction.
    WithNext,
    Always,
}

/// The `reg`, `vvvv` and `r/m` fields.
pub type Fields = [Field; 3];

#[derive(Clone)]
pub enum Action {
    Plain(Opcode, Fields, Immediate),
    /// Its last operand is a mask register, which says in which lanes it acts.
    Masked(Opcode, Fields, Immediate),
    /// A gather or a scatter, whose last operand is [`Level::gather_mask`]. A result is first cleared, so as to depend
    /// on nothing.
    Gather(Opcode, Fields),
    /// These bytes, which name no register that is not fixed.
    Bytes(&'static [u8]),
    /// Its one operand becomes this constant.
    Constant(u64),
    /// Its one operand becomes this address, which the loader fills in.
    Address(Symbol),
    /// With an offset among the variables, the vector registers are kept there meanwhile. That makes a rare call
    /// slower, and spares the code around it from spilling.
    CallHost(Fields, Option<u32>),
    Call(usize),
    /// To the block's only successor, or by a condition to the first of its two.
    Jump(Option<u8>),
    Return,
}

#[derive(Clone)]
pub struct MachineInst {
    pub action: Action,
    /// Those of the fields in order, then the immediate's, then any that are implied.
    pub operands: SmallVec<[Operand; 4]>,
    pub keep: Keep,
}

impl MachineInst {
    pub fn new(action: Action, implied: &[Operand], keep: Keep) -> Self {
        let mut operands = SmallVec::new();
        let (fields, immediate) = match &action {
            Action::Plain(_, fields, immediate) | Action::Masked(_, fields, immediate) => (&fields[..], *immediate),
            Action::Gather(_, fields) | Action::CallHost(fields, _) => (&fields[..], Immediate::None),
            _ => (&[][..], Immediate::None),
        };
        // A gather's registers must all differ.
        let is_gather = matches!(action, Action::Gather(..));
        for field in fields {
            match *field {
                Field::Digit(_) => {}
                Field::Use(reg) => operands.push(Operand::reg_use(reg)),
                Field::Any(reg) => operands.push(Operand::any_use(reg)),
                Field::Def(reg) => {
                    operands.push(if is_gather { Operand::reg_def_at_start(reg) } else { Operand::reg_def(reg) })
                }
                Field::Update(old, new) => {
                    operands.extend([Operand::reg_use(old), Operand::reg_reuse_def(new, operands.len())])
                }
                Field::Memory(Address { base, index, .. }) => {
                    if let Base::Reg(base) = base {
                        operands.push(Operand::reg_use(base));
                    }
                    operands.extend(index.map(|(index, _)| {
                        if is_gather { Operand::reg_use_at_end(index) } else { Operand::reg_use(index) }
                    }));
                }
            }
        }
        if let Immediate::Reg(reg) = immediate {
            operands.push(Operand::reg_use(reg));
        }
        operands.extend_from_slice(implied);
        Self { action, operands, keep }
    }
}

#[derive(Clone, Default)]
pub struct MachineBlock {
    pub params: Vec<VReg>,
    pub insts: std::ops::Range<usize>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// What it passes on, if it has one successor.
    pub args: Vec<VReg>,
    pub cold: bool,
    pub starts_inner_loop: bool,
}

#[derive(Default)]
pub struct Machine {
    pub blocks: Vec<MachineBlock>,
    pub insts: Vec<MachineInst>,
    pub regs: usize,
    pub level: Level,
    /// The longest vector that an instruction names, which is all that a spill or a copy must move.
    pub vector_bytes: u32,
    /// The host calls it, by the System V convention.
    pub is_entry: bool,
    pub variable_bytes: u32,
    pub outgoing_bytes: u32,
}

impl Machine {
    pub fn measure_vectors(&mut self) {
        let length = |inst: &MachineInst| match inst.action {
            Action::Plain(opcode, ..) | Action::Masked(opcode, ..) | Action::Gather(opcode, _)
                if opcode.encoding == Encoding::Vector =>
            {
                16 << opcode.l
            }
            _ => 0,
        };
        self.vector_bytes = self.insts.iter().map(length).fold(16, u32::max).min(self.level.register_bytes());
    }

    /// Drops the instructions whose results nothing uses. Definitions come before their uses.
    pub fn drop_unused(&mut self) {
        let mut used = vec![false; self.regs];
        self.blocks.iter().flat_map(|block| &block.args).for_each(|reg| used[reg.vreg()] = true);
        let mut kept = vec![true; self.insts.len() + 1];
        for (index, inst) in self.insts.iter().enumerate().rev() {
            let of_kind = |kind: OperandKind| inst.operands.iter().filter(move |operand| operand.kind() == kind);
            kept[index] = match inst.keep {
                Keep::ForResult => of_kind(OperandKind::Def).any(|operand| used[operand.vreg().vreg()]),
                Keep::WithNext => kept[index + 1],
                Keep::Always => true,
            };
            of_kind(OperandKind::Use).filter(|_| kept[index]).for_each(|operand| used[operand.vreg().vreg()] = true);
        }
        let mut start = 0;
        for block in &mut self.blocks {
            block.insts = start..start + kept[block.insts.clone()].iter().filter(|&&kept| kept).count();
            start = block.insts.end;
        }
        let mut kept = kept.into_iter();
        self.insts.retain(|_| kept.next() == Some(true));
    }
}

impl regalloc2::Function for Machine {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(range.start), regalloc2::Inst::new(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].action, Action::Return)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].action, Action::Jump(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        let inst = &self.insts[inst.index()];
        let preserved: &[PReg] = match inst.action {
            Action::Gather(..) => return PRegSet::empty().with(self.level.gather_mask()),
            Action::CallHost(..) => &PRESERVED_REGS,
            Action::Call(_) => &[],
            _ => return PRegSet::empty(),
        };
        let is_result = |reg: PReg| {
            inst.operands.iter().any(|operand| {
                operand.kind() == OperandKind::Def && operand.constraint() == OperandConstraint::FixedReg(reg)
            })
        };
        let keeps = matches!(inst.action, Action::CallHost(_, Some(_)));
        let is_kept = |reg: PReg| keeps && self.level.kept_regs().any(|kept| kept == reg);
        self.level
            .allocatable()
            .filter(|&reg| !preserved.contains(&reg) && !is_kept(reg) && !is_result(reg))
            .fold(PRegSet::empty(), PRegSet::with)
    }

    fn num_vregs(&self) -> usize {
        self.regs
    }

    /// In words.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float { self.vector_bytes as usize / 8 } else { 1 }
    }
}
