//! Finding the use of a private variable after its block has ended.
//!
//! The variables whose address may outlive them get the first ids, and a bit each in a set of those that are alive. A
//! function knows its own at each point, and is passed its callers'.

use lanecl_abi::check::catalogue::id;
use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::analysis::{alias, variable_at};
use rustc_hash::FxHashMap;

use super::Instrumenter;
use super::library::{insts, is_library};

/// The last bit of the set stands for every other object.
pub const MOST_TRACKED: usize = 63;

/// The variables whose address is stored, returned or given to a function of the program.
pub fn escaping_variables(function: &Function, names: &[String]) -> Vec<Variable> {
    let kept = insts(function).flat_map(|inst| match inst.op {
        Op::Store(_) => &inst.args[1..],
        Op::Call(callee) if !is_library(&names[callee.index()]) => &inst.args[..],
        _ => &[],
    });
    let ends = function.blocks.values().flat_map(|block| block.end.uses());
    let escaping = kept.copied().chain(ends).filter_map(|value| variable_at(function, alias::root(function, value)));
    let mut variables: Vec<Variable> = escaping.collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// Which of a function's own variables may be alive.
#[derive(Default)]
pub struct Lifetimes {
    bits: FxHashMap<Variable, u64>,
    on_entry: FxHashMap<Block, u64>,
    now: u64,
}

impl Lifetimes {
    /// `tracked` gives the variables' ids. One that is not `declared` lives as long as the function.
    pub fn new(function: &Function, tracked: &[(Variable, u32)], declared: &FxHashMap<Variable, Place>) -> Self {
        let bits: FxHashMap<_, _> = tracked.iter().map(|&(variable, id)| (variable, 1 << (id & id::INDEX))).collect();
        let lasting = bits.iter().filter(|(variable, _)| !declared.contains_key(variable)).map(|(_, bit)| bit).sum();
        let mut pending = if bits.is_empty() { Vec::new() } else { vec![Function::ENTRY] };
        let mut lifetimes = Self { bits, on_entry: [(Function::ENTRY, lasting)].into_iter().collect(), now: 0 };
        while let Some(block) = pending.pop() {
            lifetimes.enter(block);
            function[block].body.iter().for_each(|&value| lifetimes.pass(function, &function[value]));
            for edge in function[block].end.edges() {
                let known = lifetimes.on_entry.get(&edge.to).copied();
                let merged = known.unwrap_or(0) | lifetimes.now;
                pending.extend((known != Some(merged)).then_some(edge.to));
                lifetimes.on_entry.insert(edge.to, merged);
            }
        }
        lifetimes
    }

    pub fn enter(&mut self, block: Block) {
        self.now = self.on_entry.get(&block).copied().unwrap_or(0);
    }

    pub fn pass(&mut self, function: &Function, inst: &Inst) {
        let bit = || variable_at(function, inst.args[0]).and_then(|it| self.bits.get(&it)).copied().unwrap_or(0);
        match inst.op {
            Op::LifetimeStart => self.now |= bit(),
            Op::LifetimeEnd => self.now &= !bit(),
            _ => {}
        }
    }
}

impl Instrumenter<'_> {
    /// The set of the variables that are alive here.
    pub(super) fn alive(&mut self) -> Value {
        let own = self.lifetimes.now | u64::MAX << self.whole.tracked;
        match self.caller.and_then(|caller| caller.alive) {
            Some(callers) => self.out.binary_const(Or, callers, own),
            None => self.out.constant(Type::I64, own),
        }
    }

    /// A test of whether an object is alive, unless that is sure.
    pub(super) fn is_alive(&mut self, pointer: Value, object: Value) -> Option<Value> {
        let may_be_private = matches!(self.out.ty(pointer).space(), Some(Space::Private | Space::Generic));
        let index = self.out.function.as_const(object).map(|object| object.wrapping_sub(id::VARIABLE.into()));
        let is_sure = |index: u64| index >= self.whole.tracked as u64 || self.lifetimes.now >> index & 1 != 0;
        (self.whole.tracked > 0 && may_be_private && !index.is_some_and(is_sure)).then_some(())?;
        let index = self.out.binary_const(Sub, object, id::VARIABLE.into());
        let index = self.out.binary_const(UMin, index, MOST_TRACKED as u64);
        let (index, alive) = (self.out.cast(Cast::ZExt, index, Type::I64), self.alive());
        let shifted = self.out.binary(LShr, alive, index);
        Some(self.has_bits(shifted, 1))
    }
}
