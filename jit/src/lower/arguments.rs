//! A kernel's arguments: structs that are passed by value, and values that a variant is specialised on.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::{base_and_offset, root};
use lanecl_opt::ssa::{self, Replacements};

use crate::plan::KnownArg;

/// Gives each work-item its own copy of each struct that it may change. The launch block holds the original.
pub fn copy_structs(kernel: &mut Function, info: &KernelInfo) {
    let order = cfg::reverse_post_order(kernel);
    for (index, arg) in info.args.iter().enumerate() {
        let ArgKind::Aggregate { size, align } = arg.kind else { continue };
        let param = kernel.params()[index];
        let copy = kernel.add_variable(&arg.name, size.into(), align);
        let mut replacements = Replacements::new(kernel);
        let mut builder = Builder::new(kernel, Function::ENTRY);
        let body = std::mem::take(&mut builder.function[Function::ENTRY].body);
        let original =
            builder.function.insts.push(Inst { ty: Type::ptr(Space::Constant), ..builder.function[param].clone() });
        builder.function[Function::ENTRY].params[index] = original;
        if is_only_read(builder.function, &order, &body, param) {
            retype(builder.function, param);
            replacements.set(param, original);
        } else {
            let bytes = builder.constant(Type::I64, size.into());
            builder.push(Op::Copy(Access::aligned(align)), Type::VOID, &[copy, original, bytes]);
            replacements.set(param, copy);
        }
        let added = std::mem::replace(&mut kernel[Function::ENTRY].body, body);
        replacements.apply(kernel, &order);
        kernel[Function::ENTRY].body.splice(0..0, added);
    }
}

fn is_only_read(kernel: &Function, order: &[Block], entry_body: &[Value], param: Value) -> bool {
    let reaches = |value: Value| root(kernel, value) == param;
    let only_reads = |value: Value, inst: &Inst| match inst.op {
        Op::Load(_) => true,
        Op::PtrAdd(_) if reaches(value) => true,
        Op::Copy(_) => !reaches(inst.args[0]),
        _ => !inst.args.iter().any(|&arg| reaches(arg)),
    };
    let mut insts = order.iter().flat_map(|&block| &kernel[block].body).chain(entry_body);
    insts.all(|&value| only_reads(value, &kernel[value]))
        && !order.iter().flat_map(|&block| kernel[block].end.uses()).any(reaches)
}

/// Makes the pointers that come from `param` constant ones.
fn retype(kernel: &mut Function, param: Value) {
    for value in kernel.insts.keys().filter(|&value| root(kernel, value) == param).collect::<Vec<_>>() {
        kernel[value].ty = Type::ptr(Space::Constant);
    }
}

/// Puts constants in place of scalar arguments.
pub fn bind_scalars(kernel: &mut Function, known: &[KnownArg]) {
    let mut replacements = Replacements::new(kernel);
    for &(index, bits) in known {
        let param = kernel.params()[index as usize];
        if kernel.ty(param).is_int() {
            replacements.set(param, kernel.constant(kernel.ty(param), bits));
        }
    }
    if !known.is_empty() {
        replacements.apply(kernel, &cfg::reverse_post_order(kernel));
    }
}

/// Puts constants in place of loads of an image's format.
pub fn bind_formats(kernel: &mut Function, known: &[KnownArg]) {
    if !known.iter().any(|&(index, _)| kernel.ty(kernel.params()[index as usize]).is_ptr()) {
        return;
    }
    ssa::expand_insts(kernel, |builder, value| {
        let (kernel, inst) = (&*builder.function, &builder.function[value]);
        let (Op::Load(_), Type::I32) = (&inst.op, inst.ty) else { return None };
        let (image, offset @ (0 | 4)) = base_and_offset(kernel, inst.args[0]) else { return None };
        let &(_, format) = known.iter().find(|&&(index, _)| kernel.params()[index as usize] == image)?;
        Some(builder.constant(Type::I32, format >> (8 * offset)))
    });
}
