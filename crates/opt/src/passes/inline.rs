//! Replacing calls by their callees' code.

use lanecl_ir::*;
use rustc_hash::FxHashMap;

use crate::analysis;
use crate::ssa::expand_insts;

/// A function of this size costs no more inlined than called.
pub const TINY: usize = 24;
/// No function grows past this by inlining, except by tiny callees.
const LARGEST_CALLER: usize = 60_000;

type Functions = PrimaryMap<FunctionId, Function>;

/// Inlines the chosen callees into one function, and turns every `call_each` into plain code or plain calls.
pub fn inline_calls(functions: &mut Functions, id: FunctionId, choose: &dyn Fn(FunctionId, &Function) -> bool) -> bool {
    let placeholder = Function::new("", Linkage::Import, &[], Type::VOID);
    let mut caller = std::mem::replace(&mut functions[id], placeholder);
    let mut sizes: FxHashMap<FunctionId, usize> = FxHashMap::default();
    let changed = expand_insts(&mut caller, |builder, call| {
        let callee_id = builder.function[call].op.callee()?;
        let inst = builder.function[call].clone();
        let callee = &functions[callee_id];
        let has_room = builder.function.insts.len() < LARGEST_CALLER
            || *sizes.entry(callee_id).or_insert_with(|| analysis::size(callee)) <= TINY;
        let inline = callee.linkage != Linkage::Import && has_room && choose(callee_id, callee);
        if inst.op == Op::Call(callee_id) {
            return inline.then(|| copy_body(builder, callee, &inst.args, 1).unwrap_or(call));
        }
        if inline && can_widen(callee) {
            return copy_body(builder, callee, &inst.args, inst.ty.lanes);
        }
        let one_lane = |lane: u16| {
            let args: Values = inst.args.iter().map(|&arg| builder.extract(arg, lane)).collect();
            let inlined = if inline { copy_body(builder, callee, &args, 1) } else { None };
            inlined.unwrap_or_else(|| builder.push(Op::Call(callee_id), callee.result, &args))
        };
        let results: Vec<Value> = (0..inst.ty.lanes).map(one_lane).collect();
        Some(builder.build(&results))
    });
    functions[id] = caller;
    changed
}

/// Whether giving every value more lanes turns a function of scalars into one of vectors.
fn can_widen(function: &Function) -> bool {
    let entry = &function[Function::ENTRY];
    let is_plain = |value: Value| !function.ty(value).is_vector() && !function.ty(value).is_ptr();
    let widens = |&value: &Value| {
        let inst = &function[value];
        inst.op.is_lanewise() && is_plain(value) && inst.args.iter().all(|&arg| is_plain(arg))
    };
    matches!(entry.end, Terminator::Return(Some(_))) && entry.body.iter().all(widens)
}

/// The copy of a callee that is being made.
struct Inlining<'a> {
    callee: &'a Function,
    values: Vec<Option<Value>>,
    lanes: u16,
}

impl Inlining<'_> {
    fn widen(&self, ty: Type) -> Type {
        ty.with_lanes(ty.lanes * self.lanes)
    }

    fn value(&mut self, caller: &mut Function, value: Value) -> Value {
        let inst = &self.callee[value];
        let ty = self.widen(inst.ty);
        *self.values[value.index()].get_or_insert_with(|| match inst.op {
            Op::VariableAddr(variable) => {
                let VariableData { name, size, align } = &self.callee.variables[variable];
                caller.add_variable(name, *size, *align)
            }
            _ => caller.floating(inst.op.clone(), ty),
        })
    }
}

/// Copies a callee to the builder's position, and leaves the builder after it. Gives the result, if there is one.
fn copy_body(builder: &mut Builder, callee: &Function, args: &[Value], lanes: u16) -> Option<Value> {
    let (site, caller) = (builder.place, &mut *builder.function);
    callee.remarks.iter().for_each(|remark| caller.remark(remark));
    let first_place = caller.places.len();
    let place = |place: Place| if place == Place::NONE { site } else { Place::new(first_place + place.index()) };
    for data in callee.places.values() {
        caller.places.push(PlaceData { caller: place(data.caller), ..*data });
    }
    let mut copy = Inlining { callee, values: vec![None; callee.insts.len()], lanes };
    for (param, &arg) in callee.params().iter().zip(args) {
        copy.values[param.index()] = Some(arg);
    }
    let order = cfg::reverse_post_order(callee);
    let cold = caller[builder.block].cold;
    let mut blocks = vec![builder.block; callee.blocks.len()];
    for &block in &order[1..] {
        let data = BlockData { cold: cold || callee[block].cold, unroll: callee[block].unroll, ..BlockData::default() };
        blocks[block.index()] = caller.blocks.push(data);
        for &param in &callee[block].params {
            copy.values[param.index()] = Some(caller.add_param(blocks[block.index()], callee.ty(param)));
        }
    }
    let mut returns = Vec::new();
    for &block in &order {
        let target = blocks[block.index()];
        for &value in &callee[block].body {
            let inst = &callee[value];
            let args = inst.args.iter().map(|&arg| copy.value(caller, arg)).collect();
            let new = caller.insts.push(Inst {
                op: inst.op.clone(),
                ty: copy.widen(inst.ty),
                args,
                place: place(inst.place),
            });
            caller[target].body.push(new);
            copy.values[value.index()] = Some(new);
        }
        let mut end = callee[block].end.clone();
        end.map_uses(|value| copy.value(caller, value));
        end.edges_mut().iter_mut().for_each(|edge| edge.to = blocks[edge.to.index()]);
        if let Terminator::Return(result) = end {
            returns.push((target, result));
        }
        caller[target].end = end;
    }
    if let [(block, result)] = returns[..] {
        builder.block = block;
        return result;
    }
    let after = caller.blocks.push(BlockData { cold, ..BlockData::default() });
    for (block, result) in returns {
        caller[block].end = Terminator::Jump(Edge::new(after, result.as_slice()));
    }
    builder.block = after;
    (!callee.result.is_void()).then(|| caller.add_param(after, callee.result))
}
