//! The work-item functions, as arithmetic on a vector's position and a lane's id.
//!
//! It takes two steps, because the lane count is chosen from optimised code. [`bind_sizes`] leaves only ids, each with
//! a constant dimension, and [`bind_ids`] does those.

use lanecl_abi::MAX_GROUP_SIZE;
use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::ssa;

use crate::env::{Env, word};
use crate::plan::{Key, Layout, SMALL_ID, axes};

pub fn lane_id(builder: &mut Builder, lanes: u32, ty: Type) -> Value {
    if lanes == 1 {
        return builder.constant(ty, 0);
    }
    let largest = builder.constant(Type::I32, (lanes - 1).into());
    let lane = builder.push(Op::Simd(Simd::LaneId), Type::I32, &[largest]);
    builder.resize(lane, ty, true)
}

/// Builds a launch's figures. They are 32-bit when the launch is small.
struct Figures<'a, 'f> {
    out: &'a mut Builder<'f>,
    key: &'a Key,
    lanes: u32,
    ty: Type,
}

impl<'a, 'f> Figures<'a, 'f> {
    fn new(out: &'a mut Builder<'f>, key: &'a Key, lanes: u32) -> Self {
        Self { out, key, lanes, ty: if key.fits_32_bits { Type::I32 } else { Type::I64 } }
    }

    fn read(&mut self, env: Env) -> Value {
        if self.key.fits_32_bits { env.read_up_to(self.out, self.ty, SMALL_ID) } else { env.read(self.out, self.ty) }
    }

    fn word(&mut self, first: u16, dimension: usize) -> Value {
        self.read(Env::Word(first + dimension as u16))
    }

    /// One of the two local sizes, which is in the key if `is_keyed`.
    fn local_word(&mut self, first: u16, dimension: usize, is_keyed: bool) -> Value {
        match self.key.local.filter(|_| is_keyed) {
            Some(local) => self.out.constant(self.ty, local[dimension].into()),
            None => Env::Word(first + dimension as u16).read_up_to(self.out, self.ty, MAX_GROUP_SIZE),
        }
    }

    fn has_groups(&self) -> bool {
        self.key.layout == Layout::Groups
    }

    fn enqueued_size(&mut self, dimension: usize) -> Value {
        self.local_word(word::ENQUEUED_LOCAL_SIZE, dimension, self.key.uniform || !self.has_groups())
    }

    fn local_size(&mut self, dimension: usize) -> Value {
        if self.key.uniform || self.has_groups() {
            return self.local_word(word::LOCAL_SIZE, dimension, true);
        }
        let index = self.out.constant(Type::I32, dimension as u64);
        let group = self.out.push(Op::Geometry(Geometry::GroupId), Type::I64, &[index]);
        let group = self.out.resize(group, self.ty, true);
        let (enqueued, global) = (self.enqueued_size(dimension), self.word(word::GLOBAL_SIZE, dimension));
        let start = self.out.binary(Mul, group, enqueued);
        let left = self.out.binary(Sub, global, start);
        self.out.binary(UMin, left, enqueued)
    }

    fn offset(&mut self, dimension: usize) -> Value {
        if self.key.zero_offset { self.out.constant(self.ty, 0) } else { self.word(word::GLOBAL_OFFSET, dimension) }
    }

    /// A figure for a dimension from 0 to 2.
    fn figure(&mut self, op: Geometry, dimension: usize) -> Value {
        let narrow = match op {
            Geometry::GlobalSize => self.word(word::GLOBAL_SIZE, dimension),
            Geometry::NumGroups => self.word(word::NUM_GROUPS, dimension),
            Geometry::GlobalOffset => self.offset(dimension),
            Geometry::LocalSize => self.local_size(dimension),
            Geometry::EnqueuedLocalSize => self.enqueued_size(dimension),
            Geometry::GlobalId | Geometry::LocalId | Geometry::GroupId => {
                let index = self.out.constant(Type::I32, dimension as u64);
                return self.out.push(Op::Geometry(op), Type::I64, &[index]);
            }
        };
        self.out.resize(narrow, Type::I64, true)
    }

    /// Without groups: the first lane's global id less the offset, and what each lane adds to it.
    fn range_position(&mut self, lane_dimension: usize, dimension: usize) -> [Value; 2] {
        let axis = axes(lane_dimension).iter().position(|&d| d == dimension).unwrap_or(0);
        [self.read(Env::Position(axis)), lane_id(self.out, if axis == 0 { self.lanes } else { 1 }, self.ty)]
    }

    /// With groups: the first lane's linear local id, and what each lane adds to it.
    fn linear_id(&mut self) -> [Value; 2] {
        let items = self.key.local.map_or(MAX_GROUP_SIZE, |local| local.iter().product::<u32>().into());
        let vector = Env::Vector.read_up_to(self.out, self.ty, (items - 1) / u64::from(self.lanes));
        [self.out.binary_const(Mul, vector, self.lanes.into()), lane_id(self.out, self.lanes, self.ty)]
    }

    /// The quotient and remainder of a position by a size. If no vector straddles a multiple, the quotient is uniform.
    fn divide(&mut self, [first, lane]: [Value; 2], size: Value) -> [Value; 2] {
        let aligned = self.out.function.as_const(size).is_some_and(|size| size.is_multiple_of(self.lanes.into()));
        let dividend = if aligned { first } else { self.out.binary(Add, first, lane) };
        let [quotient, remainder] = [UDiv, URem].map(|op| self.out.binary(op, dividend, size));
        [quotient, if aligned { self.out.binary(Add, remainder, lane) } else { remainder }]
    }

    fn local_id(&mut self, dimension: usize) -> Value {
        let linear = self.linear_id();
        if matches!(self.key.local, Some([_, 1, 1])) {
            return if dimension == 0 {
                self.out.binary(Add, linear[0], linear[1])
            } else {
                self.out.constant(self.ty, 0)
            };
        }
        let (width, height) = (self.local_size(0), self.local_size(1));
        let [row, x] = self.divide(linear, width);
        if dimension == 0 { x } else { self.out.binary(if dimension == 1 { URem } else { UDiv }, row, height) }
    }

    fn id(&mut self, op: Geometry, dimension: usize) -> Value {
        let size = self.enqueued_size(dimension);
        let [base, step] = match (self.key.layout, op) {
            (Layout::Groups, Geometry::GroupId) => return self.read(Env::Position(dimension)),
            (Layout::Groups, Geometry::LocalId) => return self.local_id(dimension),
            (Layout::Groups, _) => {
                let start = self.read(Env::Position(dimension));
                let start = self.out.binary(Mul, start, size);
                // The product is below the global size, which bounds on its factors cannot show.
                [
                    if self.key.fits_32_bits { self.out.binary_const(And, start, 2 * SMALL_ID - 1) } else { start },
                    self.local_id(dimension),
                ]
            }
            (Layout::Range { dimension: lanes_along, .. }, _) => {
                let position = self.range_position(lanes_along, dimension);
                if op != Geometry::GlobalId {
                    return self.divide(position, size)[usize::from(op == Geometry::LocalId)];
                }
                position
            }
        };
        let offset = self.offset(dimension);
        let base = self.out.binary(Add, base, offset);
        self.out.binary(Add, base, step)
    }

    /// The first lane's id, as [`lanecl_abi::check::trace::local_id_bits`] describes it.
    fn first_traced_id(&mut self) -> Value {
        let Layout::Range { dimension, .. } = self.key.layout else {
            let [first, _] = self.linear_id();
            return self.out.resize(first, Type::I64, false);
        };
        let zero = self.out.constant(Type::I64, 0);
        axes(dimension).into_iter().enumerate().rev().fold(zero, |outer, (axis, dimension)| {
            let figures = [self.word(word::GLOBAL_SIZE, dimension), self.read(Env::Position(axis))];
            let [size, position] = figures.map(|figure| self.out.resize(figure, Type::I64, false));
            let start = self.out.binary(Mul, outer, size);
            self.out.binary(Add, start, position)
        })
    }

    /// Whether a lane holds a work-item, unless every lane does.
    fn lane_is_live(&mut self) -> Option<Value> {
        let ([first, lane], end) = match (self.key.layout, self.key.local) {
            _ if self.lanes == 1 => return None,
            (Layout::Range { ragged: false, .. }, _) => return None,
            (Layout::Range { dimension, .. }, _) => {
                (self.range_position(dimension, dimension), self.word(word::GLOBAL_SIZE, dimension))
            }
            (Layout::Groups, Some(local)) if local.iter().product::<u32>().is_multiple_of(self.lanes) => return None,
            (Layout::Groups, _) => {
                let [x, y, z] = [0, 1, 2].map(|dimension| self.local_size(dimension));
                let area = self.out.binary(Mul, x, y);
                (self.linear_id(), self.out.binary(Mul, area, z))
            }
        };
        // Counting what is left keeps the test in 32 bits and clear of overflow.
        let left = self.out.binary(Sub, end, first);
        let left = self.out.binary_const(UMin, left, self.lanes.into());
        let [lane, left] = [lane, left].map(|value| self.out.resize(value, Type::I32, true));
        Some(self.out.compare(Compare::SLt, lane, left))
    }
}

pub fn bind_sizes(function: &mut Function, key: &Key, sub_group_size: u32) {
    ssa::expand_insts(function, |builder, value| {
        let op = match builder.function[value].op {
            Op::Geometry(op) => op,
            Op::Query(Query::WorkDim) => return Some(Env::Word(word::WORK_DIM).read_up_to(builder, Type::I32, 3)),
            Op::Query(Query::MaxSubGroupSize) => return Some(builder.constant(Type::I32, sub_group_size.into())),
            _ => return None,
        };
        use Geometry::*;
        let dimension = builder.function[value].args[0];
        let beyond =
            builder.constant(Type::I64, matches!(op, GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups).into());
        let mut figures = Figures::new(builder, key, 1);
        Some(match figures.out.function.as_const(dimension) {
            Some(known @ 0..3) => figures.figure(op, known as usize),
            Some(_) => beyond,
            None => (0..3).fold(beyond, |others, candidate| {
                let figure = figures.figure(op, candidate);
                let is_asked = figures.out.compare_const(Compare::Eq, dimension, candidate as u64);
                figures.out.select(is_asked, figure, others)
            }),
        })
    });
}

pub fn bind_ids(function: &mut Function, key: &Key, lanes: u32) {
    ssa::expand_insts(function, |builder, value| match builder.function[value].op {
        Op::Geometry(op) => {
            let dimension =
                builder.function.as_const(builder.function[value].args[0]).expect("`bind_sizes` made it constant");
            let id = Figures::new(builder, key, lanes).id(op, dimension as usize);
            Some(builder.resize(id, Type::I64, true))
        }
        Op::Query(Query::SubGroupId) => Some(Env::Vector.read_up_to(builder, Type::I32, MAX_GROUP_SIZE)),
        Op::Query(Query::SubGroupLocalId) => Some(lane_id(builder, lanes, Type::I32)),
        Op::Simd(Simd::Trace) => {
            builder.function[value].args[3] = Figures::new(builder, key, lanes).first_traced_id();
            None
        }
        _ => None,
    });
}

/// Makes lanes that hold no work-item return at once.
pub fn guard_lanes(kernel: &mut Function, key: &Key, lanes: u32) {
    let entry = &mut kernel[Function::ENTRY];
    let first = BlockData {
        body: std::mem::take(&mut entry.body),
        end: std::mem::take(&mut entry.end),
        ..BlockData::default()
    };
    let first = kernel.blocks.push(first);
    let exit = kernel.blocks.push(BlockData { end: Terminator::Return(None), ..BlockData::default() });
    let mut builder = Builder::new(kernel, Function::ENTRY);
    match Figures::new(&mut builder, key, lanes).lane_is_live() {
        Some(is_live) => builder.branch(is_live, first, exit),
        None => builder.jump(first, &[]),
    }
}
