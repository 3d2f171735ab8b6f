//! The functions and variables that a kernel reaches, and the limits on them.

use lanecl_abi::block::{ARENA_PADDING, OBJECT_ALIGN};
use lanecl_ir::*;
use lanecl_opt::analysis::calls::{callees_first, calls};
use rustc_hash::FxHashMap;

use crate::usage::Usage;

/// The most private memory that one work-item may need, in bytes.
const MAX_PRIVATE_BYTES: u64 = 16 << 20;
/// In a kernel and all that it calls, before any optimisation.
const MAX_INSTRUCTIONS: usize = 2_000_000;

/// Offsets of objects laid one after another.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub offsets: FxHashMap<GlobalId, u64>,
    pub bytes: u64,
}

impl Placement {
    pub fn new(module: &Module, ids: impl IntoIterator<Item = GlobalId>) -> Self {
        let mut placement = Self::default();
        for id in ids {
            let global = &module.globals[id];
            // Starting a large object on a cache line keeps its vectors within lines.
            let align = u64::from(global.align).max(if global.size >= 64 { 64 } else { 1 });
            let offset = placement.bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            placement.offsets.insert(id, offset);
            placement.bytes = offset.saturating_add(global.size);
        }
        placement
    }

    /// Where in the arena the local arguments start, after these local variables.
    pub fn arena_end(&self) -> u64 {
        (ARENA_PADDING + self.bytes).next_multiple_of(OBJECT_ALIGN)
    }
}

#[derive(Clone, Debug)]
pub struct Reach {
    /// Callees come before their callers.
    pub functions: Vec<FunctionId>,
    pub locals: Placement,
    /// The private memory that a work-item needs, at most.
    pub private_bytes: u64,
    pub instructions: usize,
}

impl Reach {
    /// The error says why a kernel that reached all this could not be built.
    pub fn new(module: &Module, roots: &[FunctionId]) -> Result<Self, String> {
        let functions = callees_first(&module.functions, roots)
            .map_err(|id| format!("'{}' is recursive, which OpenCL does not allow", module.functions[id].name))?;
        let reached = || functions.iter().map(|&id| &module.functions[id]);
        if let Some(missing) = reached().find(|function| function.linkage == Linkage::Import) {
            return Err(format!("undefined function '{}'", missing.name));
        }
        let blocks = reached().flat_map(|function| function.blocks.values());
        let instructions = blocks.map(|block| block.body.len() + 1).sum();
        if instructions > MAX_INSTRUCTIONS {
            return Err(format!("it has {instructions} instructions, and the limit is {MAX_INSTRUCTIONS}"));
        }
        let globals = Usage::of(reached()).globals;
        if let Some(&missing) = globals.iter().find(|&&id| module.globals[id].linkage == Linkage::Import) {
            return Err(format!("undefined variable '{}'", module.globals[missing].name));
        }
        let sizes = reached().flat_map(|function| function.variables.values()).map(|variable| variable.size);
        let private_bytes = sizes.fold(0, u64::saturating_add);
        if private_bytes > MAX_PRIVATE_BYTES {
            return Err(format!(
                "it needs {private_bytes} bytes of private memory, and the limit is {MAX_PRIVATE_BYTES}"
            ));
        }
        let locals = Placement::new(module, globals.into_iter().filter(|&id| module.globals[id].space == Space::Local));
        Ok(Self { functions, locals, private_bytes, instructions })
    }
}

/// What a function does, itself or through its callees, that decides how its launches are divided.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// It has barriers, sub-group operations or local variables.
    pub shares_with_group: bool,
    pub group_geometry: bool,
    pub polls: bool,
    pub prints: bool,
    pub enqueues: bool,
    pub has_loops: bool,
}

impl Traits {
    /// For each function of the module. `order` has those that matter, callees first.
    pub fn of_each(module: &Module, order: &[FunctionId]) -> Vec<Self> {
        let mut all = vec![Self::default(); module.functions.len()];
        for &id in order {
            let function = &module.functions[id];
            let callees = calls(function).into_iter().map(|(callee, _)| all[callee.index()]);
            all[id.index()] = callees.fold(Self::own(module, function), Self::union);
        }
        all
    }

    fn own(module: &Module, function: &Function) -> Self {
        let Usage { barriers, sub_groups, group_geometry, polls, prints, enqueues, globals, .. } =
            Usage::of([function]);
        let is_local = |global: &Global| global.space == Space::Local && global.size > 0;
        let shares_with_group = barriers || sub_groups || globals.iter().any(|&id| is_local(&module.globals[id]));
        Self { shares_with_group, group_geometry, polls, prints, enqueues, has_loops: has_loop(function) }
    }

    fn union(self, other: Self) -> Self {
        Self {
            shares_with_group: self.shares_with_group || other.shares_with_group,
            group_geometry: self.group_geometry || other.group_geometry,
            polls: self.polls || other.polls,
            prints: self.prints || other.prints,
            enqueues: self.enqueues || other.enqueues,
            has_loops: self.has_loops || other.has_loops,
        }
    }
}

fn has_loop(function: &Function) -> bool {
    let mut seen = EntitySet::new();
    cfg::reverse_post_order(function).into_iter().any(|block| {
        seen.insert(block);
        function[block].end.edges().iter().any(|edge| seen.contains(edge.to))
    })
}
