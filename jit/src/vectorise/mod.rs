//! The whole-function vectoriser: from code for one work-item to code for a vector of them.
//!
//! A uniform or strided value stays one scalar, its first lane's. A varying one gets a lane for each work-item; if
//! it is a vector already, [`Lanes`] says how its components lie.

mod all_lanes;
mod atomics;
mod linearise;
mod memory;
mod nest;
mod patterns;
mod per_lane;
mod speculate;
mod sub_group;
mod trace;

use lanecl_ir::*;
use lanecl_opt::analysis::alias::Origins;
use lanecl_opt::analysis::divergence::{Divergence, Shape, UNIFORM, lanes};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::{Budget, analysis, loops};
use rustc_hash::FxHashMap;

use crate::assumptions::Assumptions;
use crate::functions::Functions;
use crate::lower::private;
use crate::plan::Lanes;
use crate::remarks::{Remark, Remarks};
use memory::Indexed;
use speculate::SpeculatedStride;

/// A function gets at most this many copies that are fitted to its callers.
const MOST_INSTANCES: usize = 3;

/// A vectorised copy of a function.
#[derive(Clone, PartialEq)]
struct Instance {
    source: FunctionId,
    params: Vec<Shape>,
    /// It takes the active lanes as its last parameter.
    masked: bool,
}

/// The copies that have been asked for.
#[derive(Default)]
struct Instances {
    /// A copy's id is its index.
    all: Vec<Instance>,
    by_source: FxHashMap<FunctionId, Vec<FunctionId>>,
}

impl Instances {
    fn request(&mut self, mut wanted: Instance) -> (FunctionId, Instance) {
        let siblings = self.by_source.entry(wanted.source).or_default();
        let find = |all: &[Instance], wanted: &Instance| siblings.iter().copied().find(|id| all[id.index()] == *wanted);
        if siblings.len() >= MOST_INSTANCES && find(&self.all, &wanted).is_none() {
            wanted.params.fill(Shape::Varying);
            wanted.masked = true;
        }
        let id = find(&self.all, &wanted).unwrap_or_else(|| {
            siblings.push(FunctionId::new(self.all.len()));
            self.all.push(wanted.clone());
            FunctionId::new(self.all.len() - 1)
        });
        (id, wanted)
    }
}

/// Vectorises a kernel, the first function, and all that it calls. `frame_bytes` grows by what that adds to a frame.
pub fn vectorise(
    mut functions: Functions,
    layout: Lanes,
    assumptions: Assumptions,
    frame_bytes: &mut u64,
    remarks: &mut Remarks,
) -> Functions {
    let Lanes { count: lanes, packed, .. } = layout;
    let (kernel, mut instances) = (FunctionId::new(0), Instances::default());
    instances.request(Instance {
        source: kernel,
        params: vec![UNIFORM; functions[kernel].params().len()],
        masked: false,
    });
    let mut done = Functions::new();
    while let Some(instance) = instances.all.get(done.len()).cloned() {
        let source = &mut functions[instance.source];
        let forest = loops::canonicalise_for_divergence(source);
        // Closing loops may have left values in variables.
        if forest
            .order
            .iter()
            .flat_map(|&block| analysis::uses(source, block))
            .any(|used| analysis::variable_at(source, used).is_some())
        {
            private::place(source, lanes, frame_bytes);
        }
        let divergence = lanes::analyse(source, &forest, &instance.params, assumptions.small_objects);
        let mut output = Function::new(&source.name, Linkage::Internal, &[], Type::VOID);
        (output.places, output.remarks) = (source.places.clone(), source.remarks.clone());
        let count = source.insts.len();
        let mut used = EntitySet::with_capacity(count);
        used.extend(forest.order.iter().flat_map(|&block| analysis::uses(source, block)));
        let mut vectoriser = Vectoriser {
            source,
            origins: Origins::new(source, &forest.cfg),
            forest: &forest,
            divergence: &divergence,
            instances: &mut instances,
            remarks,
            frame_bytes,
            lanes,
            packed,
            assumptions,
            is_kernel: done.is_empty() && source.kernel.is_some(),
            out: Builder::new(&mut output, Function::ENTRY),
            mask: None,
            used,
            values: vec![None; count],
            speculated: vec![None; count],
            indexed: vec![None; count],
        };
        vectoriser.function(&instance);
        done.push(output);
    }
    done
}

struct Vectoriser<'a> {
    source: &'a Function,
    forest: &'a Forest,
    divergence: &'a Divergence,
    origins: Origins,
    instances: &'a mut Instances,
    remarks: &'a mut Remarks,
    frame_bytes: &'a mut u64,
    lanes: u16,
    packed: bool,
    assumptions: Assumptions,
    is_kernel: bool,
    out: Builder<'a>,
    /// The active lanes, unless all are.
    mask: Option<Value>,
    /// For each value of the source: whether it is used, what it became, and what else is known of it.
    used: EntitySet<Value>,
    values: Vec<Option<Value>>,
    speculated: Vec<Option<SpeculatedStride>>,
    indexed: Vec<Option<Indexed>>,
}

impl Vectoriser<'_> {
    fn function(&mut self, instance: &Instance) {
        let source = self.source;
        self.out.function.result = self.wide(source.result);
        for (&param, &shape) in source.params().iter().zip(&instance.params) {
            let ty = self.type_for(source.ty(param), shape);
            self.values[param.index()] = Some(self.out.function.add_param(Function::ENTRY, ty));
        }
        let entry_mask = instance.masked.then(|| self.out.function.add_param(Function::ENTRY, self.mask_type()));
        let budget = Budget::new(analysis::size(source), 8, 12_000);
        match self.divergence.schedule() {
            Some(schedule) if schedule.fits(source, self.forest, budget) => self.linearise(entry_mask),
            _ => self.nest(entry_mask),
        }
    }

    fn wide(&self, ty: Type) -> Type {
        if ty.is_void() { ty } else { ty.with_lanes(ty.lanes * self.lanes) }
    }

    fn type_for(&self, ty: Type, shape: Shape) -> Type {
        if shape == Shape::Varying { self.wide(ty) } else { ty }
    }

    fn mask_type(&self) -> Type {
        self.wide(Type::BOOL)
    }

    /// What a value became, in its own shape.
    fn value(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        match self.values[value.index()] {
            Some(known) => known,
            None => self.out.function.floating(inst.op.clone(), inst.ty),
        }
    }

    /// A value with a lane for each work-item.
    fn vector(&mut self, value: Value) -> Value {
        let own = self.value(value);
        let ty = self.source.ty(value);
        let Shape::Strided(stride) = self.divergence.shape(value) else { return own };
        if self.source[value].op == Op::Undef {
            return self.out.function.undef(self.wide(ty));
        }
        if ty.is_vector() {
            return self.arrange(&[own], ty, |_, component| component);
        }
        let first = match self.source.as_const(value) {
            Some(bits) => self.out.constant(self.wide(ty), bits),
            None => self.out.splat(own, self.lanes),
        };
        if stride == 0 {
            return first;
        }
        let steps = self.steps(ty.as_int(), stride);
        if ty.is_ptr() { self.out.ptr_add(first, steps, 1) } else { self.out.binary(Binary::Add, first, steps) }
    }

    /// The lane of a varying value of this type that holds one work-item's component.
    fn position(&self, ty: Type) -> impl Fn(u16, u16) -> u16 + use<> {
        let (item_step, component_step) = if self.packed { (ty.lanes, 1) } else { (1, self.lanes) };
        move |item, component| item * item_step + component * component_step
    }

    /// A varying value of this type, with each work-item's components from the lanes of `parts` that `source` names.
    fn arrange(&mut self, parts: &[Value], ty: Type, source: impl Fn(u16, u16) -> u16) -> Value {
        let (position, mut lanes) = (self.position(ty), vec![0; usize::from(ty.lanes * self.lanes)]);
        for (item, component) in (0..self.lanes).flat_map(|item| (0..ty.lanes).map(move |component| (item, component)))
        {
            lanes[usize::from(position(item, component))] = source(item, component);
        }
        let scalar = self.out.ty(parts[0]).scalar;
        self.out.push(Op::Shuffle(lanes.into()), self.wide(ty).with_scalar(scalar), parts)
    }

    /// Selects by work-item, in every component.
    fn blend(&mut self, mut mask: Value, ty: Type, new: Value, old: Value) -> Value {
        if ty.is_vector() {
            mask = self.arrange(&[mask], ty, |item, _| item);
        }
        self.out.select(mask, new, old)
    }

    /// 0, `stride`, twice that and so on.
    fn steps(&mut self, ty: Type, stride: i64) -> Value {
        self.out
            .function
            .constant_lanes(self.wide(ty), (0..self.lanes).map(|lane| stride.wrapping_mul(lane.into()) as u64))
    }

    /// A value for a parameter of the given shape.
    fn as_shape(&mut self, value: Value, shape: Shape) -> Value {
        if shape == Shape::Varying { self.vector(value) } else { self.value(value) }
    }

    /// The active lanes, as a value even when all are.
    fn active(&mut self) -> Value {
        self.mask.unwrap_or_else(|| self.out.constant(self.mask_type(), 1))
    }

    /// The active lanes that take each edge of a branch.
    fn split_mask(&mut self, condition: Value) -> [Value; 2] {
        if !self.divergence.is_uniform(condition) {
            self.remark(self.source[condition].place, Remark::Divergent);
        }
        let taken = self.vector(condition);
        let sides = [taken, self.out.not(taken)];
        sides.map(|side| self.mask.map_or(side, |mask| self.out.binary(Binary::And, mask, side)))
    }

    fn simd(&mut self, op: Simd, ty: Type, args: &[Value]) -> Value {
        self.out.push(Op::Simd(op), ty, args)
    }

    fn add_block(&mut self, cold: bool) -> Block {
        let cold = cold || self.out.function[self.out.block].cold;
        self.out.function.blocks.push(BlockData { cold, ..BlockData::default() })
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.source[value];
        self.out.place = inst.place;
        let result = match inst.op {
            Op::Load(_) => self.load(value),
            Op::Store(_) => return self.store(value),
            Op::Simd(Simd::Trace) => return self.trace(inst),
            Op::Atomic(_) => self.atomic(value),
            Op::CallHost => self.per_lane(value),
            Op::Call(callee) => self.call(callee, inst),
            Op::SubGroup(op) => self.sub_group(op, value),
            Op::Scan(scan, op) => self.scan(scan, op, inst.args[0]),
            Op::Simd(Simd::LaneId) => self.out.constant(Type::I32, 0),
            Op::Simd(Simd::InAllLanes) => self.holds_in_all_lanes(inst.args[0]),
            Op::Barrier | Op::Fence => {
                // Their operands only tell how much is ordered, and here everything is.
                let zeros: Values = inst.args.iter().map(|_| self.out.constant(Type::I32, 0)).collect();
                self.out.push(inst.op.clone(), inst.ty, &zeros)
            }
            _ if self.divergence.shape(value) == Shape::Varying => self.varying(value),
            _ => {
                let args: Values = inst.args.iter().map(|&arg| self.first_lane(arg)).collect();
                // The first lane may be inactive, and so has promised nothing.
                let op =
                    inst.op.binary().filter(|_| !self.divergence.is_uniform(value)).map_or(inst.op.clone(), Op::Binary);
                self.out.push(op, inst.ty, &args)
            }
        };
        self.values[value.index()] = Some(result);
    }

    /// An operand of a strided instruction. The only varying one that it can have is a widened index.
    fn first_lane(&mut self, value: Value) -> Value {
        match lanes::narrow_index(self.source, value).filter(|_| self.divergence.shape(value) == Shape::Varying) {
            Some(narrow) => {
                let narrow = self.value(narrow);
                self.out.cast(Cast::SExt, narrow, Type::I64)
            }
            None => self.value(value),
        }
    }

    fn varying(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        if !inst.ty.is_float() && !inst.ty.is_vector() {
            self.speculated[value.index()] = self.speculate_result(inst);
        }
        if inst.ty.is_ptr() {
            self.indexed[value.index()] = self.index_result(inst);
        }
        let args: Values = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        match inst.op {
            Op::Select if self.source.ty(inst.args[0]) == Type::BOOL => self.blend(args[0], inst.ty, args[1], args[2]),
            Op::NoWrap(op) => self.out.binary(op, args[0], args[1]),
            _ if inst.op.is_lanewise() => self.out.push(inst.op.clone(), self.wide(inst.ty), &args),
            _ => self.rearrange(inst, &args),
        }
    }

    /// Does for each work-item what an instruction does to one's components.
    fn rearrange(&mut self, inst: &Inst, args: &[Value]) -> Value {
        // For each component of the operands joined: the first work-item's lane, and the step to the next's.
        let mut components: Vec<(u16, u16)> = Vec::new();
        for ty in inst.args.iter().map(|&arg| self.source.ty(arg)) {
            let (start, position) = (components.len() as u16 * self.lanes, self.position(ty));
            components.extend((0..ty.lanes).map(|component| (start + position(0, component), position(1, 0))));
        }
        self.arrange(args, inst.ty, |item, component| {
            let (first, step) = components[usize::from(match &inst.op {
                Op::Splat => 0,
                Op::Extract(chosen) => *chosen,
                Op::Insert(chosen) if *chosen == component => inst.ty.lanes,
                Op::Shuffle(chosen) => chosen[usize::from(component)],
                _ => component,
            })];
            first + item * step
        })
    }

    fn remark(&mut self, place: Place, remark: Remark) {
        self.remarks.add(self.source, place, remark);
    }

    fn call(&mut self, source: FunctionId, inst: &Inst) -> Value {
        let params = inst.args.iter().map(|&arg| self.divergence.shape(arg)).collect();
        let (callee, instance) = self.instances.request(Instance { source, params, masked: self.mask.is_some() });
        let mut args: Values =
            inst.args.iter().zip(instance.params).map(|(&arg, shape)| self.as_shape(arg, shape)).collect();
        if instance.masked {
            args.push(self.active());
        }
        self.out.push(Op::Call(callee), self.wide(inst.ty), &args)
    }
}
