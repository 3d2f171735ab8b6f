//! A function's body: its blocks in an order in which each value comes before its uses, and the edges between them.

mod arithmetic;
mod built_in;
mod composite;
pub(super) mod enqueue;
mod group;
mod image;
mod library;
mod memory;
mod synchronize;
mod values;

use std::collections::BTreeSet;

use ::spirv::{FunctionParameterAttribute, LoopControl, Op};
use lanecl_ir::{self as ir, Block, Builder, Edge, Terminator, Unroll, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use self::values::Held;
use super::binary::{Instruction, literal};
use super::declarations::{DEBUG_LINE, Declarations, Function, InstructionSet};
use super::types::Type;
use super::unit::Unit;
use super::{Error, Result, refuse};

struct Body<'a, 'f> {
    unit: &'f mut Unit<'a>,
    declared: &'a Declarations<'a>,
    /// The IR's entry block computes constants, and then jumps to the first of the source.
    b: Builder<'f>,
    values: FxHashMap<u32, (Held, Type)>,
    blocks: FxHashMap<u32, Block>,
    /// For each edge, as the labels at its ends, each phi's id with the id of the value that it takes.
    phi_inputs: FxHashMap<(u32, u32), Vec<(u32, u32)>>,
    /// For each phi of an aggregate, where its predecessors leave the value.
    incoming: FxHashMap<u32, Value>,
    /// The pointers that are derived from one that is decorated as volatile.
    volatile: FxHashSet<u32>,
    /// Where an aggregate is returned.
    result: Option<Value>,
    /// How many constants are being computed, one for another.
    depth: u32,
}

pub fn translate<'a>(unit: &mut Unit<'a>, source: &Function<'a>, function: &mut ir::Function) -> Result<()> {
    let mut params = function.params().to_vec().into_iter();
    let result = source.result.is_aggregate().then(|| params.next()).flatten();
    let (values, blocks, phi_inputs, incoming, volatile) = Default::default();
    let (declared, b) = (unit.declared, Builder::new(function, ir::Function::ENTRY));
    let mut body = Body { unit, declared, b, values, blocks, phi_inputs, incoming, volatile, result, depth: 0 };
    for (&(id, ty), value) in source.params.iter().zip(params) {
        let value = body.unstore(value, ty);
        body.values.insert(id, (Held::Value(value), ty));
    }
    let blocks: Vec<_> = source.body.chunk_by(|_, next| next.op != Op::Label).collect();
    let order = reverse_postorder(&blocks, &literal_widths(declared, source))?;
    for &(label, instructions) in &order {
        body.declare_block(label, instructions)?;
    }
    for &(label, instructions) in &order {
        body.b.block = body.blocks[&label];
        body.b.place = ir::Place::NONE;
        for &inst in &instructions[1..] {
            body.instruction(label, inst).map_err(|error| inst.blame(error))?;
        }
    }
    body.b.block = ir::Function::ENTRY;
    body.b.jump(body.blocks[&order[0].0], &[]);
    Ok(())
}

/// For each selector of a switch, the words in one of its literals. They are needed before anything is translated.
fn literal_widths(declared: &Declarations<'_>, source: &Function<'_>) -> FxHashMap<u32, usize> {
    let switches = source.body.iter().filter(|inst| inst.op == Op::Switch);
    let mut widths: FxHashMap<u32, usize> = switches.filter_map(|inst| Some((inst.word(0).ok()?, 1))).collect();
    let constants = widths.keys().filter_map(|id| Some((*id, declared.constants.get(id)?.1))).collect::<Vec<_>>();
    // Only an instruction with a result starts with the id of a type, apart from the literals of a few.
    let results = source.body.iter().filter(|inst| !widths.is_empty() && inst.op != Op::LoopControlINTEL);
    let results = results.filter_map(|inst| Some((inst.word(1).ok()?, *declared.types.get(inst.words.first()?)?)));
    let wide: Vec<_> =
        results.chain(constants).chain(source.params.iter().copied()).filter(|(_, ty)| ty.size == 8).collect();
    for (id, _) in wide {
        widths.entry(id).and_modify(|width| *width = 2);
    }
    widths
}

fn is_terminator(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable)
}

/// The blocks that can be reached, each with its label and without what follows its terminator.
fn reverse_postorder<'a>(
    blocks: &[&'a [Instruction<'a>]],
    widths: &FxHashMap<u32, usize>,
) -> Result<Vec<(u32, &'a [Instruction<'a>])>> {
    let by_label: FxHashMap<u32, _> =
        blocks.iter().map(|&block| Ok((block[0].word(0)?, block))).collect::<Result<_>>()?;
    let visit = |label: u32| {
        let block = *by_label.get(&label).ok_or_else(|| Error(format!("%{label} is not a label of its function")))?;
        let Some(end) = block.iter().position(|inst| is_terminator(inst.op)) else {
            refuse!("the block %{label} has no end")
        };
        let inst = block[end];
        let successors = match inst.op {
            Op::Branch => vec![inst.word(0)?],
            Op::BranchConditional => vec![inst.word(1)?, inst.word(2)?],
            Op::Switch => inst.rest(1).iter().copied().step_by(widths[&inst.word(0)?] + 1).collect(),
            _ => Vec::new(),
        };
        Ok((label, &block[..=end], successors))
    };
    let mut path = vec![visit(blocks[0][0].word(0)?)?];
    let mut seen = FxHashSet::from_iter([path[0].0]);
    let mut order = Vec::new();
    while let Some((label, block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push(visit(next)?),
            Some(_) => {}
            None => {
                order.push((*label, *block));
                path.pop();
            }
        }
    }
    order.reverse();
    Ok(order)
}

impl<'a> Body<'a, '_> {
    fn declare_block(&mut self, label: u32, instructions: &[Instruction<'a>]) -> Result<()> {
        let block = self.b.function.add_block();
        self.blocks.insert(label, block);
        for inst in instructions.iter().filter(|inst| inst.op == Op::Phi) {
            let (ty, id) = (self.declared.ty(inst.word(0)?)?, inst.word(1)?);
            let value = if ty.is_aggregate() {
                // Two copies, since another phi of the block may take this one's old value.
                let incoming = self.temporary(ty);
                self.incoming.insert(id, incoming);
                self.b.block = block;
                self.copy(incoming, ty)
            } else {
                self.b.function.add_param(block, ty.ir)
            };
            self.define(id, Held::Value(value), ty)?;
            for pair in inst.rest(2).chunks_exact(2) {
                let inputs = self.phi_inputs.entry((pair[1], label)).or_default();
                // A switch with several cases for one block may be listed for each.
                if inputs.last().is_none_or(|&(phi, _)| phi != id) {
                    inputs.push((id, pair[0]));
                }
            }
        }
        Ok(())
    }

    fn edge(&mut self, from: u32, to: u32) -> Result<Edge> {
        let mut args = Values::new();
        for (phi, input) in self.phi_inputs.get(&(from, to)).cloned().unwrap_or_default() {
            match self.incoming.get(&phi).copied() {
                Some(incoming) => self.store_operand(incoming, input, None)?,
                None => args.push(self.value(input)?),
            }
        }
        match self.blocks.get(&to) {
            Some(&to) => Ok(Edge { to, args }),
            None => refuse!("%{to} is not a label of its function"),
        }
    }

    fn instruction(&mut self, label: u32, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Nop | Op::Phi | Op::SelectionMerge | Op::LoopControlINTEL | Op::AssumeTrueKHR | Op::Unreachable => {}
            Op::Line => self.locate(inst.word(0)?, inst.word(1)?, inst.word(2)?),
            Op::NoLine => self.b.place = ir::Place::NONE,
            Op::ExtInst
                if self
                    .declared
                    .instruction_sets
                    .get(&inst.arg(0)?)
                    .is_some_and(|set| *set != InstructionSet::OpenCl) =>
            {
                if self.declared.instruction_sets[&inst.arg(0)?] == InstructionSet::Lines && inst.arg(1)? == DEBUG_LINE
                {
                    let [line, column] =
                        [inst.arg(3)?, inst.arg(5)?].map(|id| self.declared.integer(id).unwrap_or(0) as u32);
                    self.locate(inst.arg(2)?, line, column);
                }
            }
            Op::LoopMerge => {
                self.b.function[self.blocks[&label]].unroll = unroll(LoopControl::from_bits_retain(inst.word(2)?))
            }
            Op::Branch => {
                let edge = self.edge(label, inst.word(0)?)?;
                self.b.end(Terminator::Jump(edge));
            }
            Op::BranchConditional => {
                let (test, yes, no) =
                    (self.value(inst.word(0)?)?, self.edge(label, inst.word(1)?)?, self.edge(label, inst.word(2)?)?);
                if inst.word(1)? == inst.word(2)? {
                    self.b.end(Terminator::Jump(yes))
                } else {
                    self.b.branch(test, yes, no)
                }
            }
            Op::Switch => self.switch(label, inst)?,
            Op::Return => self.b.end(Terminator::Return(None)),
            Op::ReturnValue => {
                let value = match self.result {
                    Some(result) => self.store_operand(result, inst.word(0)?, None).map(|()| None)?,
                    None => Some(self.stored_value(inst.word(0)?)?),
                };
                self.b.end(Terminator::Return(value));
            }
            _ if self.write_memory(inst)?
                || self.synchronize(inst)?
                || self.act_on_handle(inst)?
                || self.act_on_event(inst)? => {}
            _ => {
                let Some(&ty) = inst.words.first().and_then(|id| self.declared.types.get(id)) else {
                    refuse!("it is not supported")
                };
                let held = self.compute(inst, ty)?;
                self.define(inst.word(1)?, held, ty)?;
            }
        }
        Ok(())
    }

    /// An instruction with a result of type `ty`.
    fn compute(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Held> {
        if let Some(held) = self.reference(inst, ty)? {
            return Ok(held);
        }
        let families = [
            Self::arithmetic,
            Self::read_memory,
            Self::composite,
            Self::call,
            Self::atomic,
            Self::group,
            Self::use_handle,
            Self::enqueue,
            Self::convert_by_library,
        ];
        for family in families {
            if let Some(value) = family(self, inst, ty)? {
                let own = self.b.ty(value);
                if own != ty.ir && !(own.is_ptr() && ty.ir.is_ptr()) {
                    refuse!("the result has the wrong type");
                }
                return Ok(Held::Value(value));
            }
        }
        refuse!("it is not supported")
    }

    fn locate(&mut self, file: u32, line: u32, column: u32) {
        let place = self.unit.file(file).map(|file| ir::PlaceData { file, line, column, caller: ir::Place::NONE });
        self.b.place = place.map_or(ir::Place::NONE, |place| self.b.function.places.push(place));
    }

    fn switch(&mut self, label: u32, inst: Instruction<'a>) -> Result<()> {
        let (selector, ty) = (self.value(inst.word(0)?)?, self.type_of(inst.word(0)?)?);
        let width = if ty.size == 8 { 2 } else { 1 };
        // The builder's search takes no arguments, so an edge with some passes through a block of its own.
        let mut targets = FxHashMap::default();
        let mut target = |this: &mut Self, to: u32| -> Result<Block> {
            if let Some(&known) = targets.get(&to) {
                return Ok(known);
            }
            let edge = this.edge(label, to)?;
            let block = if edge.args.is_empty() { edge.to } else { this.b.function.add_block() };
            if block != edge.to {
                this.b.function[block].end = Terminator::Jump(edge);
            }
            Ok(*targets.entry(to).or_insert(block))
        };
        let default = target(self, inst.word(1)?)?;
        let case = |words: &[u32]| Ok((literal(&words[..width]) & ty.mask(), target(self, words[width])?));
        let cases = inst.rest(2).chunks_exact(width + 1).map(case).collect::<Result<Vec<_>>>()?;
        self.b.switch(selector, &cases, default);
        Ok(())
    }

    fn call(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::FunctionCall => self.call_function(inst.arg(0)?, inst.rest(3), ty)?,
            Op::FunctionPointerCallINTEL => self.call_pointer(inst.arg(0)?, inst.rest(3), ty)?,
            Op::ExtInst if self.declared.instruction_sets.contains_key(&inst.arg(0)?) => self.extended(inst, ty)?,
            _ => return Ok(None),
        }))
    }

    /// A switch over the functions of the right type whose addresses the module takes. Any other pointer calls nothing.
    fn call_pointer(&mut self, pointer: u32, operands: &[u32], ty: Type) -> Result<Value> {
        let given = operands.iter().map(|&id| Ok(self.type_of(id)?.ir)).collect::<Result<Vec<_>>>()?;
        let suits = |id: &u32| {
            let function = self.declared.functions.get(id).filter(|function| function.result.ir == ty.ir);
            function.is_some_and(|function| function.params.iter().map(|(_, ty)| ty.ir).eq(given.iter().copied()))
        };
        let callees = BTreeSet::from_iter(self.declared.address_taken.iter().copied().filter(suits));
        let pointer = self.pointer(pointer)?;
        let address = self.b.cast(ir::Cast::PtrToInt, pointer, ir::Type::I64);
        let cases: Vec<(u64, Block)> = callees.iter().map(|&id| (id.into(), self.b.function.add_block())).collect();
        let (unknown, join) = (self.b.function.add_block(), self.b.function.add_block());
        self.b.switch(address, &cases, unknown);
        let result = (!ty.ir.is_void()).then(|| self.b.function.add_param(join, ty.ir));
        for (id, block) in cases {
            self.b.block = block;
            let value = self.call_function(id as u32, operands, ty)?;
            self.b.jump(join, result.map(|_| value).as_slice());
        }
        self.b.block = unknown;
        let nothing = if ty.is_aggregate() { self.temporary(ty) } else { self.b.push(ir::Op::Undef, ty.ir, &[]) };
        self.b.jump(join, result.map(|_| nothing).as_slice());
        self.b.block = join;
        Ok(result.unwrap_or(nothing))
    }

    fn call_function(&mut self, id: u32, operands: &[u32], ty: Type) -> Result<Value> {
        let callee = self.unit.function(id)?;
        let params = &self.declared.functions[&id].params;
        if params.len() != operands.len() {
            refuse!("the call has the wrong number of arguments");
        }
        let returned = ty.is_aggregate().then(|| self.temporary(ty));
        let mut args: Values = returned.into_iter().collect();
        for (&(param, param_type), &arg) in params.iter().zip(operands) {
            let copied = match param_type.ir.space() {
                _ if param_type.is_aggregate() => Some(param_type),
                Some(_) if self.declared.has_attribute(param, FunctionParameterAttribute::ByVal) => {
                    Some(self.declared.pointee(param_type)?)
                }
                _ => None,
            };
            args.push(match copied {
                Some(copied) => {
                    let from = self.pointer(arg)?;
                    let copy = self.copy(from, copied);
                    self.b.cast(ir::Cast::Space, copy, param_type.ir)
                }
                None => self.stored_value(arg)?,
            });
        }
        let value = self.b.push(ir::Op::Call(callee), self.unit.module.functions[callee].result, &args);
        Ok(returned.unwrap_or_else(|| self.unstore(value, ty)))
    }
}

fn unroll(control: LoopControl) -> Unroll {
    match control {
        _ if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
        _ if control.contains(LoopControl::UNROLL) => Unroll::Full,
        _ => Unroll::Auto,
    }
}
