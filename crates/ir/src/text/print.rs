//! Writing the text form. Values and blocks keep their numbers, and those that the entry does not reach are left out.

use std::fmt::{Result, Write};

use super::PLAIN;
use crate::*;

pub fn print(module: &Module) -> String {
    let mut out = String::new();
    write_module(&mut out, module).expect("writing to a string cannot fail");
    out
}

pub fn print_function(id: FunctionId, function: &Function) -> String {
    let mut out = String::new();
    write_function(&mut out, id, function).expect("writing to a string cannot fail");
    out
}

/// A string as one word: bytes that would end it are written `%XX`.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'%' | b',' | b'(' | b')' | ..=b' ' | 127.. => format!("%{byte:02x}"),
        _ => char::from(byte).into(),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn joined<T>(items: impl IntoIterator<Item = T>, separator: &str, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(separator)
}

fn write_module(out: &mut String, module: &Module) -> Result {
    for file in module.files.values() {
        writeln!(out, "file {}", quoted(file))?;
    }
    for (id, global) in &module.globals {
        let Global { size, align, .. } = global;
        let (linkage, space, name) = (global.linkage.name(), global.space.name(), quoted(&global.name));
        write!(out, "global g{} {linkage} {space} {name} size {size} align {align}", id.index())?;
        if !global.bytes.is_empty() {
            write!(out, " bytes {}", joined(&global.bytes[..], "", |byte| format!("{byte:02x}")))?;
        }
        for InitialAddress { offset, target, addend } in &global.addresses {
            write!(out, " address {offset} g{} {addend}", target.index())?;
        }
        out.push('\n');
    }
    module.functions.iter().try_for_each(|(id, function)| write_function(out, id, function))
}

fn params(function: &Function, block: Block) -> String {
    joined(&function[block].params, ", ", |&param| format!("{param}:{}", function.ty(param)))
}

fn write_function(out: &mut String, id: FunctionId, function: &Function) -> Result {
    let (linkage, name, params) = (function.linkage.name(), quoted(&function.name), params(function, Function::ENTRY));
    write!(out, "function f{} {linkage} {name} ({params}) {}", id.index(), function.result)?;
    out.push_str(match function.inline {
        Inline::Auto => "\n",
        Inline::Always => " always_inline\n",
        Inline::Never => " noinline\n",
    });
    if function.linkage == Linkage::Import {
        return Ok(());
    }
    if let Some(kernel) = &function.kernel {
        write_kernel(out, kernel)?;
    }
    for (id, VariableData { name, size, align }) in &function.variables {
        writeln!(out, "  var {id} {} size {size} align {align}", quoted(name))?;
    }
    for place in function.places.values() {
        writeln!(out, "  place {} {} {}{}", place.file.index(), place.line, place.column, at(place.caller))?;
    }
    cfg::reverse_post_order(function).into_iter().try_for_each(|block| write_block(out, function, block))
}

fn write_kernel(out: &mut String, kernel: &KernelInfo) -> Result {
    write!(out, "  kernel {}", quoted(&kernel.attributes))?;
    if let Some([x, y, z]) = kernel.required_group_size {
        write!(out, " group_size {x} {y} {z}")?;
    }
    if let Some(size) = kernel.required_sub_group_size {
        write!(out, " sub_group_size {size}")?;
    }
    if let Some(count) = kernel.required_sub_groups {
        write!(out, " sub_groups {count}")?;
    }
    out.push_str(if kernel.is_initializer { " initializer" } else { "" });
    out.push_str(if kernel.is_finalizer { " finalizer" } else { "" });
    kernel.block.iter().try_for_each(|number| write!(out, " block {number}"))?;
    kernel.max_offsets.iter().try_for_each(|(arg, offset)| write!(out, " max_offset {arg} {offset}"))?;
    out.push('\n');
    for arg in &kernel.args {
        write!(out, "  arg {} {} {} ", quoted(&arg.name), quoted(&arg.type_name), arg.access.name())?;
        match arg.kind {
            ArgKind::Value { size } => write!(out, "value {size}")?,
            ArgKind::Aggregate { size, align } => write!(out, "aggregate {size} {align}")?,
            ArgKind::Pointer(space) => write!(out, "pointer {}", space.name())?,
            ArgKind::Image(image) => write!(out, "image {}", image.name())?,
            ArgKind::Sampler => out.push_str("sampler"),
            ArgKind::Pipe => out.push_str("pipe"),
            ArgKind::Queue => out.push_str("queue"),
        }
        if let Some(ArgElement { class, size, lanes }) = arg.element {
            write!(out, " of {} {size} {lanes}", class.name())?;
        }
        let flags = [(arg.is_const, " const"), (arg.is_restrict, " restrict"), (arg.is_volatile, " volatile")];
        out.extend(flags.iter().filter(|(set, _)| *set).map(|(_, word)| *word));
        out.push('\n');
    }
    Ok(())
}

fn at(place: Place) -> String {
    if place == Place::NONE { String::new() } else { format!(" @{}", place.index()) }
}

fn write_block(out: &mut String, function: &Function, block: Block) -> Result {
    let data = &function[block];
    write!(out, "  {block}")?;
    if block != Function::ENTRY && !data.params.is_empty() {
        write!(out, " ({})", params(function, block))?;
    }
    if data.cold {
        out.push_str(" cold");
    }
    match data.unroll {
        Unroll::Auto => out.push('\n'),
        Unroll::Never => out.push_str(" nounroll\n"),
        Unroll::Full => out.push_str(" unroll\n"),
        Unroll::By(count) => writeln!(out, " unroll_by {count}")?,
    }
    let operands = |values: &[Value]| joined(values, ",", |&value| format!(" {}", operand(function, value)));
    for &value in &data.body {
        let inst = &function[value];
        let result = if inst.ty.is_void() { String::new() } else { format!("{value}:{} = ", inst.ty) };
        writeln!(out, "    {result}{}{}{}", op_text(&inst.op), operands(&inst.args), at(inst.place))?;
    }
    let word = match data.end {
        Terminator::Unreachable => "unreachable",
        Terminator::Jump(_) => "jump",
        Terminator::Branch(..) => "branch",
        Terminator::Return(_) => "return",
    };
    write!(out, "    {word}{}", operands(data.end.operand().as_slice()))?;
    for edge in data.end.edges() {
        write!(out, " -> {}", edge.to)?;
        if !edge.args.is_empty() {
            write!(out, " ({})", operands(&edge.args).trim_start())?;
        }
    }
    writeln!(out)
}

fn operand(function: &Function, value: Value) -> String {
    let ty = function.ty(value);
    match &function[value].op {
        Op::Const(bits) => format!("{bits:#x}:{ty}"),
        Op::ConstVector(lanes) => format!("{}:{ty}", joined(lanes.iter(), "/", |bits| format!("{bits:#x}"))),
        Op::Undef => format!("undef:{ty}"),
        Op::GlobalAddr(id) => format!("g{}:{ty}", id.index()),
        Op::VariableAddr(id) => id.to_string(),
        _ => value.to_string(),
    }
}

fn op_text(op: &Op) -> String {
    let access = |name: &str, access: &Access| {
        format!("{}{name} {}", if access.volatile { "volatile_" } else { "" }, access.align)
    };
    match op {
        Op::Unary(op) => op.name().into(),
        Op::Binary(op) => op.name().into(),
        Op::Compare(op) => op.name().into(),
        Op::Cast(op) => op.name().into(),
        Op::Atomic(op) => op.name().into(),
        Op::Geometry(op) => op.name().into(),
        Op::Query(op) => op.name().into(),
        Op::SubGroup(op) => op.name().into(),
        Op::Libm(op) => op.name().into(),
        Op::Service(op) => op.name().into(),
        Op::Hint(op) => op.name().into(),
        Op::Simd(op) => op.name().into(),
        Op::Scan(scan, op) => format!("{}{}", scan.name(), op.name()),
        Op::Extract(lane) => format!("extract {lane}"),
        Op::Insert(lane) => format!("insert {lane}"),
        Op::Shuffle(lanes) => format!("shuffle {}", joined(lanes.iter(), "/", u16::to_string)),
        Op::PtrAdd(scale) => format!("ptr_add {scale}"),
        Op::Load(how) => access("load", how),
        Op::Store(how) => access("store", how),
        Op::Copy(how) => access("copy", how),
        Op::Fill(how) => access("fill", how),
        Op::Call(callee) => format!("call f{}", callee.index()),
        Op::CallEach(callee) => format!("call_each f{}", callee.index()),
        Op::Env(number) => format!("env {number}"),
        _ => PLAIN.iter().find(|(_, plain)| plain == op).map_or_else(|| format!("{op:?}"), |(name, _)| (*name).into()),
    }
}
