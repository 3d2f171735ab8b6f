//! Alias analysis: which object a pointer points into, and so whether two accesses can meet.
//!
//! A pass describes each access as a [`Location`], and asks [`Location::may_overlap`]. Two accesses are apart if they
//! lie at different constant offsets from one pointer, in different address spaces, or in different objects. Which
//! parameters are objects of their own is for the caller to say, one by one, in [`Facts`].

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

use crate::Facts;

/// How many steps of pointer arithmetic are followed back. A pass that must see all of an object's accesses takes a
/// pointer that is farther from it to escape.
const LONGEST_CHAIN: usize = 128;
/// Past this many rounds, no merge of pointers is seen through.
const MOST_ROUNDS: usize = 16;

/// A pointer as a base and a constant number of bytes.
pub fn base_and_offset(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..LONGEST_CHAIN {
        let inst = &function[pointer];
        match (&inst.op, inst.args.get(1).and_then(|&index| function.as_const(index))) {
            (Op::PtrAdd(scale), Some(index)) => offset = offset.wrapping_add(scale.wrapping_mul(index as i64)),
            (Op::Cast(Cast::Space), _) => {}
            _ => break,
        }
        pointer = inst.args[0];
    }
    (pointer, offset)
}

/// The pointer from which this one comes by arithmetic and casts alone.
pub fn root(function: &Function, mut pointer: Value) -> Value {
    for _ in 0..LONGEST_CHAIN {
        if !matches!(function[pointer].op, Op::PtrAdd(_) | Op::Cast(Cast::Space)) {
            break;
        }
        pointer = function[pointer].args[0];
    }
    pointer
}

/// The root of each pointer, seen through block parameters and selections that have only one.
#[derive(Default)]
pub struct Origins(Vec<Option<Value>>);

impl Origins {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut origins = Self(vec![None; function.insts.len()]);
        let mut merges: Vec<(Value, Values)> = Vec::new();
        for &block in &cfg.order[1..] {
            let pointers = function[block].params.iter().enumerate().filter(|(_, param)| function.ty(**param).is_ptr());
            for (index, &param) in pointers {
                let incoming =
                    cfg.preds(block).iter().map(|pred| function[pred.block].end.edges()[pred.index].args[index]);
                merges.push((param, incoming.collect()));
            }
        }
        for &value in cfg.order.iter().flat_map(|&block| &function[block].body) {
            if function[value].op == Op::Select && function.ty(value).is_ptr() {
                merges.push((value, function[value].args[1..].into()));
            }
        }
        origins.solve(function, &merges);
        origins
    }

    /// Each merge starts unknown, takes the root of its inputs, and becomes its own root when they disagree.
    fn solve(&mut self, function: &Function, merges: &[(Value, Values)]) {
        let mut is_merge = EntitySet::new();
        is_merge.extend(merges.iter().map(|&(merge, _)| merge));
        for _ in 0..MOST_ROUNDS {
            let mut changed = false;
            for (merge, inputs) in merges {
                for input in inputs.iter().map(|&input| root(function, input)) {
                    let found = if is_merge.contains(input) { self.0[input.index()] } else { Some(input) };
                    let known = self.0[merge.index()];
                    if found.is_some() && found != known && known != Some(*merge) && function[input].op != Op::Undef {
                        self.0[merge.index()] = if known.is_none() { found } else { Some(*merge) };
                        changed = true;
                    }
                }
            }
            if !changed {
                return;
            }
        }
        self.0.fill(None);
    }

    pub fn of(&self, function: &Function, pointer: Value) -> Value {
        let root = root(function, pointer);
        self.0.get(root.index()).copied().flatten().unwrap_or(root)
    }

    pub fn location(&self, function: &Function, pointer: Value, ty: Type) -> Location {
        let (base, offset) = base_and_offset(function, pointer);
        let extent = Some(Extent { base, offset, bytes: ty.bytes() });
        Location { extent, ..Location::of_root(function, self.of(function, base)) }
    }

    /// The space that a pointer really points into, or `Generic` if that is not known.
    pub fn space(&self, function: &Function, pointer: Value) -> Space {
        let spaces = [pointer, self.of(function, pointer)].map(|value| function.ty(value).space());
        spaces.into_iter().flatten().find(|&space| space != Space::Generic).unwrap_or(Space::Generic)
    }
}

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Variable(Variable),
    Global(GlobalId),
    /// Whatever the function's parameter at this position points into: a buffer, shared virtual memory or local memory.
    Param(usize),
    /// The pointer was loaded, returned by a call, made from an integer, or merged from several objects.
    Unknown,
}

impl Object {
    fn at(function: &Function, root: Value) -> Self {
        match function[root].op {
            Op::VariableAddr(variable) => Self::Variable(variable),
            Op::GlobalAddr(global) => Self::Global(global),
            Op::Param => function.params().iter().position(|&param| param == root).map_or(Self::Unknown, Self::Param),
            _ => Self::Unknown,
        }
    }

    /// Whether two objects that have different roots are known to share no memory.
    fn is_apart_from(self, other: Self, facts: &Facts) -> bool {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => false,
            (Self::Param(first), Self::Param(second)) => {
                facts.no_alias.contains(first) || facts.no_alias.contains(second)
            }
            (Self::Param(position), _) | (_, Self::Param(position)) => facts.no_alias.contains(position),
            _ => true,
        }
    }
}

/// The memory that an access may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub object: Object,
    root: Value,
    space: Space,
    /// `None` for anywhere in the object.
    extent: Option<Extent>,
}

/// Some bytes at a constant offset from a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Extent {
    base: Value,
    offset: i64,
    bytes: u32,
}

impl Location {
    /// An access of this type. [`Origins::location`] also sees through block parameters and selections.
    pub fn new(function: &Function, pointer: Value, ty: Type) -> Self {
        Origins::default().location(function, pointer, ty)
    }

    /// All of the object that a pointer points into.
    pub fn whole_object(function: &Function, pointer: Value) -> Self {
        Self::of_root(function, root(function, pointer))
    }

    fn of_root(function: &Function, root: Value) -> Self {
        let space = function.ty(root).space().unwrap_or(Space::Generic);
        Self { object: Object::at(function, root), root, space, extent: None }
    }

    /// Whether a write to one location may change what is read from the other, while their pointers keep their values.
    pub fn may_overlap(&self, other: &Self, facts: &Facts) -> bool {
        if let (Some(a), Some(b)) = (self.extent, other.extent)
            && a.base == b.base
        {
            let gap = b.offset.wrapping_sub(a.offset);
            return -i64::from(b.bytes) < gap && gap < a.bytes.into();
        }
        self.root == other.root
            || !(spaces_are_apart([self.space, other.space], facts) || self.object.is_apart_from(other.object, facts))
    }
}

/// Nothing writes to constant memory, so it conflicts with no space.
fn spaces_are_apart(spaces: [Space; 2], facts: &Facts) -> bool {
    let spaces = spaces.map(|space| if space == Space::Private && facts.one_arena { Space::Local } else { space });
    spaces.contains(&Space::Constant) || (spaces[0] != spaces[1] && !spaces.contains(&Space::Generic))
}
