//! Placing private variables in a vector's frame.
//!
//! A variable whose every access has one element size is laid out by lane: all the work-items' element 0, then their
//! element 1. A uniform index is then one vector access. Any other has a whole copy for each work-item.

use lanecl_ir::*;
use lanecl_opt::analysis;
use lanecl_opt::analysis::alias::root;
use lanecl_opt::ssa::{self, Replacements};

use crate::env::Env;

/// How a variable is reached.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Unused,
    /// Only by loads and stores of lanes of this size.
    Elements(u32),
    Bytes,
}

fn variable_of(function: &Function, pointer: Value) -> Option<Variable> {
    analysis::variable_at(function, root(function, pointer))
}

fn find_reaches(function: &Function, order: &[Block]) -> Vec<Reach> {
    let mut reaches = vec![Reach::Unused; function.variables.len()];
    // For each variable, all the bits that are set in any step from one of its pointers to another.
    let mut steps = vec![0u64; reaches.len()];
    for &block in order {
        for (value, inst) in function[block].body.iter().map(|&value| (value, &function[value])) {
            for (position, &arg) in inst.args.iter().enumerate() {
                let Some(variable) = variable_of(function, arg).map(Variable::index) else { continue };
                let reach = match (&inst.op, position) {
                    (Op::Load(_), 0) => Reach::Elements(inst.ty.lane_bytes()),
                    (Op::Store(_), 0) => Reach::Elements(function.ty(inst.args[1]).lane_bytes()),
                    // The result is too many steps from the variable to be traced back to it.
                    (Op::PtrAdd(_) | Op::Cast(Cast::Space), 0) if variable_of(function, value).is_none() => {
                        Reach::Bytes
                    }
                    (Op::PtrAdd(scale), 0) => {
                        steps[variable] |= function.as_const(inst.args[1]).unwrap_or(1).wrapping_mul(*scale as u64);
                        continue;
                    }
                    (Op::Cast(Cast::Space), _) => continue,
                    _ => Reach::Bytes,
                };
                reaches[variable] =
                    if [Reach::Unused, reach].contains(&reaches[variable]) { reach } else { Reach::Bytes };
            }
        }
        for variable in function[block].end.uses().filter_map(|value| variable_of(function, value)) {
            reaches[variable.index()] = Reach::Bytes;
        }
    }
    let checked = |(reach, steps): (Reach, u64)| match reach {
        Reach::Elements(size) if !steps.is_multiple_of(size.into()) => Reach::Bytes,
        Reach::Unused if steps != 0 => Reach::Bytes,
        _ => reach,
    };
    reaches.into_iter().zip(steps).map(checked).collect()
}

/// Places a function's variables from `frame_bytes` on, and moves that past them. Says whether there were any.
pub fn place(function: &mut Function, lanes: u16, frame_bytes: &mut u64) -> bool {
    let order = cfg::reverse_post_order(function);
    let reaches = find_reaches(function, &order);
    let element = |function: &Function, pointer: Value| match reaches[variable_of(function, pointer)?.index()] {
        Reach::Elements(size) if lanes > 1 => Some(i64::from(size)),
        _ => None,
    };
    let addresses = function.insts.keys().filter(|&value| matches!(function[value].op, Op::VariableAddr(_)));
    let addresses: Vec<Value> = addresses.collect();
    let mut replacements = Replacements::new(function);
    let mut placed = Vec::new();
    for address in addresses {
        let variable = variable_of(function, address).expect("it is a variable's address");
        if reaches[variable.index()] == Reach::Unused {
            replacements.set(address, function.constant(Type::ptr(Space::Private), 0));
            continue;
        }
        let VariableData { size, align, .. } = function.variables[variable];
        let size = size.next_multiple_of(align.into());
        let offset = frame_bytes.next_multiple_of(u64::from(align).max(if lanes > 1 { 64 } else { 1 }));
        *frame_bytes = offset + size * u64::from(lanes);
        placed.push((address, offset, element(function, address).unwrap_or(size as i64)));
    }
    if !placed.is_empty() {
        spread_elements(function, lanes, &element);
    }
    let body = std::mem::take(&mut function[Function::ENTRY].body);
    let mut builder = Builder::new(function, Function::ENTRY);
    for &(address, offset, stride) in &placed {
        let frame = Env::Frame.read(&mut builder, Type::ptr(Space::Private));
        let lane = super::geometry::lane_id(&mut builder, lanes.into(), Type::I64);
        let own = builder.ptr_add(frame, lane, stride);
        replacements.set(address, builder.offset(own, offset as i64));
    }
    function[Function::ENTRY].body.extend(body);
    replacements.apply(function, &order);
    !placed.is_empty()
}

/// Scales the offsets into variables that are laid out by lane, and splits their vector accesses into elements.
fn spread_elements(function: &mut Function, lanes: u16, element: &dyn Fn(&Function, Value) -> Option<i64>) {
    ssa::expand_insts(function, |builder, value| {
        let Inst { op, ty, args, .. } = builder.function[value].clone();
        let step = element(builder.function, *args.first()?)? * i64::from(lanes);
        match op {
            Op::PtrAdd(scale) => Some(builder.ptr_add(args[0], args[1], scale.wrapping_mul(lanes.into()))),
            Op::Load(_) if ty.is_vector() => {
                let load = |at: u16| {
                    let pointer = builder.offset(args[0], step * i64::from(at));
                    builder.push(op.clone(), ty.lane(), &[pointer])
                };
                let components: Values = (0..ty.lanes).map(load).collect();
                Some(builder.build(&components))
            }
            Op::Store(_) if builder.ty(args[1]).is_vector() => {
                for at in 0..builder.ty(args[1]).lanes {
                    let args = [builder.offset(args[0], step * i64::from(at)), builder.extract(args[1], at)];
                    builder.push(op.clone(), ty, &args);
                }
                Some(value)
            }
            _ => None,
        }
    });
}
