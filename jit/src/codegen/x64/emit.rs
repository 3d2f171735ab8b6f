//! Allocating a function's registers and laying out its code.
//!
//! From the stack pointer up, a frame has the outgoing arguments, the variables and the spill slots, all aligned for
//! a vector register.

use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, MachineEnv, Output, PRegSet, RegAllocError, RegClass, RegallocOptions,
};

use super::avx512::opcodes::{KMOV, KMOV_STORE};
use super::encode::{RBP, RSP, Rm, align, encode, encode_evex};
use super::machine::*;
use super::opcodes::*;
use crate::artifact::{FunctionCode, MachineCode, Relocation};

const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const PAGE: u32 = 4096;
/// What a call takes of the stack beyond its frame: the return address, saved registers and alignment.
const CALL_OVERHEAD: usize = 192;

/// Four bytes that are to hold the distance from the end of their instruction to something.
struct Reference {
    at: usize,
    end: usize,
    target: usize,
}

/// The code of a variant's functions, followed by its constants.
#[derive(Default)]
pub struct Image {
    code: Vec<u8>,
    pub pool: Pool,
    functions: Vec<FunctionCode>,
    relocations: Vec<Relocation>,
    to_pool: Vec<Reference>,
    to_functions: Vec<Reference>,
    stack_bytes: usize,
}

fn resolve(code: &mut [u8], references: &[Reference], position: impl Fn(usize) -> usize) {
    for Reference { at, end, target } in references {
        code[*at..at + 4].copy_from_slice(&(position(*target).wrapping_sub(*end) as u32).to_le_bytes());
    }
}

impl Image {
    pub fn add(&mut self, name: &str, machine: &Machine) -> Result<(), RegAllocError> {
        let (level, alignment) = (machine.level, machine.level.register_bytes());
        let of_class = |class: RegClass| {
            level.allocatable().filter(|reg| reg.class() == class).fold(PRegSet::empty(), PRegSet::with)
        };
        let env = MachineEnv {
            preferred_regs_by_class: [RegClass::Int, RegClass::Float, MASK].map(of_class),
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let options = RegallocOptions {
            validate_ssa: cfg!(all(debug_assertions, feature = "verify")),
            ..RegallocOptions::default()
        };
        let allocation = regalloc2::run(machine, &env, &options)?;
        let variables = machine.outgoing_bytes.next_multiple_of(alignment);
        let spills = variables + machine.variable_bytes.next_multiple_of(alignment);
        let frame = (spills + 8 * allocation.num_spillslots as u32).next_multiple_of(alignment);
        self.stack_bytes += frame as usize + CALL_OVERHEAD;
        align(&mut self.code, 16);
        let start = self.code.len();
        Emitter {
            image: self,
            machine,
            allocation: &allocation,
            variables,
            spills,
            jumps: Vec::new(),
            to_routines: Vec::new(),
            kept_at: None,
        }
        .function(frame);
        self.functions.push(FunctionCode { name: name.into(), range: start..self.code.len(), debug: None });
        Ok(())
    }

    pub fn finish(mut self) -> MachineCode {
        align(&mut self.code, 64);
        let pool = self.code.len();
        resolve(&mut self.code, &self.to_pool, |offset| pool + offset);
        resolve(&mut self.code, &self.to_functions, |index| self.functions[index].range.start);
        self.code.extend(self.pool.bytes);
        MachineCode {
            bytes: self.code,
            relocations: self.relocations,
            functions: self.functions,
            stack_bytes: self.stack_bytes,
        }
    }
}

struct Emitter<'a> {
    image: &'a mut Image,
    machine: &'a Machine,
    allocation: &'a Output,
    /// Offsets in the frame.
    variables: u32,
    spills: u32,
    jumps: Vec<Reference>,
    /// Calls of the routines that save and restore the kept registers, and where those are kept.
    to_routines: Vec<Reference>,
    kept_at: Option<u32>,
}

impl Emitter<'_> {
    fn function(mut self, frame: u32) {
        self.prologue(frame);
        let blocks = &self.machine.blocks;
        let landings = self.landings();
        let mut order: Vec<usize> = (0..blocks.len()).filter(|&block| landings[block] == block).collect();
        order.sort_by_key(|&block| blocks[block].cold);
        let mut positions = vec![0; blocks.len()];
        for (rank, &block) in order.iter().enumerate() {
            if blocks[block].starts_inner_loop && !blocks[block].cold {
                align(&mut self.image.code, 32);
            }
            positions[block] = self.image.code.len();
            let targets: Vec<usize> = blocks[block].successors.iter().map(|next| landings[next.index()]).collect();
            for step in self.allocation.block_insts_and_edits(self.machine, Block::new(block)) {
                match step {
                    InstOrEdit::Edit(Edit::Move { from, to }) => self.copy(*from, *to),
                    InstOrEdit::Inst(inst) => match self.machine.insts[inst.index()].action {
                        Action::Jump(condition) => self.jump(condition, &targets, order.get(rank + 1).copied()),
                        ref action => self.inst(action, self.allocation.inst_allocs(inst)),
                    },
                }
            }
        }
        resolve(&mut self.image.code, &self.jumps, |block| positions[block]);
        if let Some(offset) = self.kept_at {
            let starts = [false, true].map(|fills| self.routine_for_kept_regs(fills, offset));
            resolve(&mut self.image.code, &self.to_routines, |routine| starts[routine]);
        }
    }

    /// For each block, where a jump to it really goes: past the blocks that turned out to hold only a jump.
    fn landings(&self) -> Vec<usize> {
        let blocks = &self.machine.blocks;
        let mut landings: Vec<usize> = (0..blocks.len()).collect();
        let follow = |landings: &[usize], block: usize| {
            std::iter::successors(Some(block), |&at| Some(landings[at]).filter(|&next| next != at))
                .last()
                .unwrap_or(block)
        };
        for (index, block) in blocks.iter().enumerate().skip(1).rev() {
            let is_empty = self.allocation.block_insts_and_edits(self.machine, Block::new(index)).nth(1).is_none();
            if let (true, [next]) = (is_empty, &block.successors[..]) {
                landings[index] = follow(&landings, next.index());
            }
        }
        (0..blocks.len()).map(|block| follow(&landings, block)).collect()
    }

    fn preserved(&self) -> impl Iterator<Item = (u8, Rm)> + use<> {
        let regs = if self.machine.is_entry { &PRESERVED_REGS[..] } else { &[] };
        (1..).zip(regs).map(|(slot, reg)| (reg.hw_enc() as u8, Rm::at(RBP, -8 * slot)))
    }

    fn prologue(&mut self, frame: u32) {
        const PUSH_RBP: u8 = 0x55;
        let (preserved, code) = (self.preserved(), &mut self.image.code);
        let on_stack_pointer = |code: &mut Vec<u8>, digit: u8, amount: i32| {
            encode(code, ALU_IMM.w(true), digit, 0, Rm::Reg(RSP));
            code.extend(amount.to_le_bytes());
        };
        code.push(PUSH_RBP);
        encode(code, MOV.w(true), RBP, 0, Rm::Reg(RSP));
        let mut left = frame + 8 * PRESERVED_REGS.len() as u32;
        // Each page is touched in turn, so that a guard page cannot be stepped over. Windows grows a stack that way.
        while left > PAGE - CALL_OVERHEAD as u32 {
            on_stack_pointer(code, SUB, left.min(PAGE) as i32);
            encode(code, TEST, 0, 0, Rm::at(RSP, 0));
            left -= left.min(PAGE);
        }
        on_stack_pointer(code, SUB, left as i32);
        on_stack_pointer(code, AND, -(self.machine.level.register_bytes() as i32));
        preserved.for_each(|(reg, slot)| encode(code, MOV_STORE.w(true), reg, 0, slot));
    }

    fn epilogue(&mut self) {
        const LEAVE_AND_RETURN: [u8; 2] = [0xc9, 0xc3];
        let (preserved, code) = (self.preserved(), &mut self.image.code);
        preserved.for_each(|(reg, slot)| encode(code, MOV.w(true), reg, 0, slot));
        if self.machine.is_entry {
            code.extend(VZEROUPPER);
        }
        code.extend(LEAVE_AND_RETURN);
    }

    /// Appends an opcode and room for a distance.
    fn refer(&mut self, opcode: &[u8], target: usize) -> Reference {
        self.image.code.extend(opcode.iter().chain(&[0; 4]));
        let end = self.image.code.len();
        Reference { at: end - 4, end, target }
    }

    fn jump(&mut self, condition: Option<u8>, targets: &[usize], next: Option<usize>) {
        let mut otherwise = targets[0];
        if let Some(condition) = condition {
            let flip = usize::from(Some(targets[0]) == next);
            let taken = self.refer(&[0x0f, 0x80 + (condition ^ flip as u8)], targets[flip]);
            self.jumps.push(taken);
            otherwise = targets[1 - flip];
        }
        if Some(otherwise) != next {
            let reference = self.refer(&[0xe9], otherwise);
            self.jumps.push(reference);
        }
    }

    fn place(&self, allocation: Allocation) -> Rm {
        match allocation.as_stack() {
            Some(slot) => Rm::at(RSP, (self.spills + 8 * slot.index() as u32) as i32),
            None => Rm::Reg(number(allocation)),
        }
    }

    fn encode(&mut self, opcode: Opcode, [reg, vvvv, mask]: [u8; 3], rm: Rm) {
        match (self.machine.level, opcode.encoding) {
            (Level::Avx512, Encoding::Vector) => encode_evex(&mut self.image.code, opcode, [reg, vvvv, mask], rm),
            _ => encode(&mut self.image.code, opcode, reg, vvvv, rm),
        }
    }

    /// The instruction that fills a register of a class, or that stores one to an aligned place.
    fn mover(&self, class: RegClass, fills: bool) -> Opcode {
        let [load, store] = match class {
            RegClass::Int => [MOV, MOV_STORE].map(|opcode| opcode.w(true)),
            RegClass::Float => [VMOVAPS, VMOVUPS_STORE].map(|opcode| opcode.holding(self.machine.vector_bytes)),
            MASK => [KMOV, KMOV_STORE],
        };
        if fills { load } else { store }
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let (reg, other) = if to.is_reg() { (to, from) } else { (from, to) };
        let class = reg.as_reg().expect("no move is from memory to memory").class();
        self.encode(self.mover(class, to.is_reg()), [number(reg), 0, 0], self.place(other));
    }

    fn inst(&mut self, action: &Action, allocations: &[Allocation]) {
        let mask = || number(allocations[allocations.len() - 1]);
        match *action {
            Action::Plain(opcode, fields, immediate) => self.plain(opcode, fields, immediate, 0, allocations),
            Action::Masked(opcode, fields, immediate) => self.plain(opcode, fields, immediate, mask(), allocations),
            Action::Gather(opcode, fields) => {
                if let Field::Def(_) = fields[0] {
                    self.constant(allocations[0], 0);
                }
                self.plain(opcode, fields, Immediate::None, mask(), allocations);
            }
            Action::Bytes(bytes) => self.image.code.extend(bytes),
            Action::Constant(bits) => self.constant(allocations[0], bits),
            Action::Address(symbol) => {
                let offset = move_long(&mut self.image.code, number(allocations[0]), 0);
                self.image.relocations.push(Relocation { offset, symbol, addend: 0 });
            }
            Action::CallHost(fields, kept_at) => {
                self.move_kept_regs(false, kept_at);
                self.image.code.extend(VZEROUPPER);
                self.plain(CALL, fields, Immediate::None, 0, allocations);
                self.move_kept_regs(true, kept_at);
            }
            Action::Call(callee) => {
                let reference = self.refer(&[0xe8], callee);
                self.image.to_functions.push(reference);
            }
            Action::Return => self.epilogue(),
            Action::Jump(_) => unreachable!("a jump needs its block"),
        }
    }

    /// A function may have hundreds of rare calls, so they share the code for this.
    fn move_kept_regs(&mut self, fills: bool, kept_at: Option<u32>) {
        if kept_at.is_some() {
            let call = self.refer(&[0xe8], fills.into());
            self.to_routines.push(call);
            self.kept_at = kept_at;
        }
    }

    /// Gives where it starts.
    fn routine_for_kept_regs(&mut self, fills: bool, offset: u32) -> usize {
        const RETURN: u8 = 0xc3;
        // The frame lies past the return address.
        let (level, start, first) = (self.machine.level, self.image.code.len(), 8 + self.variables + offset);
        for (at, reg) in (first..).step_by(level.register_bytes() as usize).zip(level.kept_regs()) {
            self.encode(self.mover(reg.class(), fills), [reg.hw_enc() as u8, 0, 0], Rm::at(RSP, at as i32));
        }
        self.image.code.push(RETURN);
        start
    }

    /// The only constant that a vector register gets this way is zero. No flag changes.
    fn constant(&mut self, to: Allocation, bits: u64) {
        let (reg, code) = (number(to), &mut self.image.code);
        if to.as_reg().is_some_and(|reg| reg.class() == RegClass::Float) {
            self.encode(VPXOR, [reg, reg, 0], Rm::Reg(reg));
        } else if u32::try_from(bits).is_ok() || i32::try_from(bits as i64).is_ok() {
            encode(code, MOV_IMM.w(u32::try_from(bits).is_err()), 0, 0, Rm::Reg(reg));
            code.extend((bits as u32).to_le_bytes());
        } else {
            move_long(code, reg, bits);
        }
    }

    fn plain(&mut self, opcode: Opcode, fields: Fields, immediate: Immediate, mask: u8, allocations: &[Allocation]) {
        let mut allocations = allocations.iter().copied();
        let mut next = || allocations.next().expect("each operand has an allocation");
        let [reg, vvvv, rm] = fields.map(|field| match field {
            Field::Digit(digit) => Rm::Reg(digit),
            Field::Use(_) | Field::Any(_) | Field::Def(_) => self.place(next()),
            Field::Update(..) => self.place([next(), next()][1]),
            Field::Memory(Address { base: Base::Pool, .. }) => Rm::Relative,
            Field::Memory(Address { base, index, offset }) => {
                let (base, start) = match base {
                    Base::Reg(_) => (number(next()), 0),
                    Base::Variables => (RSP, self.variables as i32),
                    // Past the saved frame pointer and the return address.
                    Base::Incoming => (RBP, 16),
                    Base::Outgoing | Base::Pool => (RSP, 0),
                };
                Rm::Memory { base, index: index.map(|(_, shift)| (number(next()), shift)), offset: start + offset }
            }
        });
        let (Rm::Reg(reg), Rm::Reg(vvvv)) = (reg, vvvv) else { unreachable!("only the last field can be memory") };
        self.encode(opcode, [reg, vvvv, mask], rm);
        let code = &mut self.image.code;
        let after_operand = code.len();
        match immediate {
            Immediate::None => {}
            Immediate::Byte(byte) => code.push(byte),
            Immediate::Word(word) => code.extend(word.to_le_bytes()),
            Immediate::Reg(_) => code.push(number(next()) << 4),
        }
        if let Field::Memory(Address { base: Base::Pool, offset, .. }) = fields[2] {
            self.image.to_pool.push(Reference { at: after_operand - 4, end: code.len(), target: offset as usize });
        }
    }
}

/// Appends a move of a 64-bit immediate, and gives the position of that.
fn move_long(code: &mut Vec<u8>, reg: u8, bits: u64) -> usize {
    code.extend([0x48 | reg >> 3, 0xb8 | reg & 7].iter().chain(&bits.to_le_bytes()));
    code.len() - 8
}

fn number(allocation: Allocation) -> u8 {
    allocation.as_reg().expect("it was asked to be in a register").hw_enc() as u8
}
