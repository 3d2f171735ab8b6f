//! Functions, their blocks and their instructions.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::debug::SourceFunction;
use crate::{Block, FileId, KernelInfo, Linkage, Op, Place, Space, Type, Value, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaceData {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    /// The call through which this code was inlined.
    pub caller: Place,
}

/// An object in a work-item's private memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VariableData {
    pub name: String,
    pub size: u64,
    pub align: u32,
}

pub type Values = SmallVec<[Value; 4]>;

/// An instruction, and the value that it yields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
    pub place: Place,
}

/// A transfer of control, with a value for each of the target's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Self {
        Self { to, args: args.into() }
    }
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        Self::new(to, &[])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Terminator {
    /// The source promises that control never gets here. If it does, the function returns.
    #[default]
    Unreachable,
    Jump(Edge),
    /// Takes the first edge if the `bool` is true.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Unreachable | Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Unreachable | Self::Return(_) => &mut [],
        }
    }

    /// The condition, or the value returned.
    pub fn operand(&self) -> Option<Value> {
        match self {
            Self::Branch(value, _) | Self::Return(Some(value)) => Some(*value),
            _ => None,
        }
    }

    /// Every value that it reads.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _) | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

/// The source's wish for the loop that a block heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unroll {
    #[default]
    Auto,
    Never,
    Full,
    By(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub end: Terminator,
    /// Seldom runs.
    pub cold: bool,
    pub unroll: Unroll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Inline {
    #[default]
    Auto,
    Always,
    Never,
}

/// A function. An import has an entry block for its parameters and nothing else.
///
/// Values and blocks that the entry does not reach have no meaning, and stay until [`Function::compact`].
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub inline: Inline,
    pub kernel: Option<KernelInfo>,
    pub result: Type,
    pub insts: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub variables: PrimaryMap<Variable, VariableData>,
    pub places: PrimaryMap<Place, PlaceData>,
    /// What passes have to say about the function as a whole, for people to read. It has no bearing on the meaning.
    pub remarks: Vec<&'static str>,
    /// Only in a build for a debugger. The text form leaves it out.
    pub source: Option<Arc<SourceFunction>>,
    pub(crate) floating: FxHashMap<(Op, Type), Value>,
}

impl Function {
    /// No edge leads to the entry block.
    pub const ENTRY: Block = Block(0);

    pub fn new(name: impl Into<String>, linkage: Linkage, params: &[Type], result: Type) -> Self {
        let mut function = Self {
            name: name.into(),
            linkage,
            inline: Inline::Auto,
            kernel: None,
            result,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            places: PrimaryMap::new(),
            remarks: Vec::new(),
            source: None,
            floating: FxHashMap::default(),
        };
        function.add_block();
        for &ty in params {
            function.add_param(Self::ENTRY, ty);
        }
        function
    }

    pub fn remark(&mut self, text: &'static str) {
        if !self.remarks.contains(&text) {
            self.remarks.push(text);
        }
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn param_types(&self) -> Vec<Type> {
        self.params().iter().map(|&param| self.ty(param)).collect()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.insts.push(Inst { op: Op::Param, ty, args: Values::new(), place: Place::NONE });
        self.blocks[block].params.push(param);
        param
    }

    /// The one value of a floating operation and a type.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_floating());
        *self.floating.entry((op, ty)).or_insert_with_key(|(op, _)| {
            self.insts.push(Inst { op: op.clone(), ty, args: Values::new(), place: Place::NONE })
        })
    }

    /// A constant with these bits, cut to width, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.lane_mask()), ty)
    }

    /// A constant with the given bits, cut to width, in each lane.
    pub fn constant_lanes(&mut self, ty: Type, lanes: impl IntoIterator<Item = u64>) -> Value {
        let lanes: SmallVec<[u64; 16]> = lanes.into_iter().map(|bits| bits & ty.lane_mask()).collect();
        debug_assert_eq!(lanes.len(), usize::from(ty.lanes));
        if lanes.iter().all(|&bits| bits == lanes[0]) {
            return self.constant(ty, lanes[0]);
        }
        self.floating(Op::ConstVector(lanes[..].into()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    /// Adds a variable and gives its address.
    pub fn add_variable(&mut self, name: impl Into<String>, size: u64, align: u32) -> Value {
        let variable = self.variables.push(VariableData { name: name.into(), size, align });
        self.floating(Op::VariableAddr(variable), Type::ptr(Space::Private))
    }

    /// The bits that every lane of a constant holds.
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self.insts[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits of one lane of a constant.
    pub fn const_lane(&self, value: Value, lane: usize) -> Option<u64> {
        match &self.insts[value].op {
            Op::Const(bits) => Some(*bits),
            Op::ConstVector(lanes) => Some(lanes[lane]),
            _ => None,
        }
    }

    /// Changes the functions, globals and files that it names.
    pub(crate) fn renumber(&mut self, mut map_op: impl FnMut(&mut Op), first_file: usize) {
        self.floating.clear();
        for (value, inst) in self.insts.iter_mut() {
            map_op(&mut inst.op);
            if inst.op.is_floating() {
                self.floating.insert((inst.op.clone(), inst.ty), value);
            }
        }
        for place in self.places.values_mut() {
            place.file = FileId::new(place.file.index() + first_file);
        }
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The table of floating values follows from the instructions.
        let Self {
            name,
            linkage,
            inline,
            kernel,
            result,
            insts,
            blocks,
            variables,
            places,
            remarks,
            source,
            floating: _,
        } = self;
        (name, linkage, inline, kernel, result, insts, blocks, variables, places, remarks, source).hash(state);
    }
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
