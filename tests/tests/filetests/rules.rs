//! Tests of the simplifier's rules, one to a line: `add(x, 0) => x`, or `add(x, 1) stays`.

use std::collections::HashMap;

use lanecl_ir::*;
use lanecl_opt::eval;

use crate::{Test, passes};

/// The names that `let` and `def` lines introduce.
#[derive(Default)]
struct Names<'a> {
    params: Vec<(&'a str, Type)>,
    definitions: HashMap<&'a str, &'a str>,
}

impl Names<'_> {
    /// A function of all the parameters that returns the expression.
    fn function(&self, expression: &str) -> Option<Function> {
        let types: Vec<Type> = self.params.iter().map(|&(_, ty)| ty).collect();
        let mut function = Function::new("f", Linkage::Export, &types, Type::VOID);
        let value = self.value(&mut Builder::new(&mut function, Function::ENTRY), expression, Type::I32)?;
        (function.result, function[Function::ENTRY].end) = (function.ty(value), Terminator::Return(Some(value)));
        Some(function)
    }

    /// A literal without a type of its own gets `implied`.
    fn value(&self, out: &mut Builder, text: &str, implied: Type) -> Option<Value> {
        if let Some(definition) = self.definitions.get(text) {
            return self.value(out, definition, implied);
        }
        if let Some(at) = self.params.iter().position(|&(name, _)| name == text) {
            return Some(out.function.params()[at]);
        }
        let (head, operands) = text.split_once('(').unwrap_or((text, ""));
        let (word, ty) = head.split_once(':').map_or((head, None), |(word, ty)| (word, Type::from_name(ty)));
        if operands.is_empty() {
            return literal(out.function, word, ty.unwrap_or(implied));
        }
        let op = operation(word)?;
        let args = self.operands(out, &op, operands.strip_suffix(')')?)?;
        let ty = ty.or_else(|| result_type(out, &op, &args))?;
        Some(out.push(op, ty, &args))
    }

    /// Literals take the type of the last operand that is not one. An index is `i64`.
    fn operands(&self, out: &mut Builder, op: &Op, list: &str) -> Option<Values> {
        let mut depth = 0;
        let is_separator = |letter: char| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        };
        let texts: Vec<&str> = list.split(is_separator).map(str::trim).filter(|text| !text.is_empty()).collect();
        let is_bare = |text: &str| !text.contains(':') && (text == "undef" || !text.starts_with(char::is_alphabetic));
        let (mut implied, mut typed) = (Type::I32, Vec::new());
        for text in &texts {
            let value = if is_bare(text) { None } else { Some(self.value(out, text, implied)?) };
            implied = value.map_or(implied, |value| out.ty(value));
            typed.push(value);
        }
        let implied = if matches!(op, Op::PtrAdd(_)) { Type::I64 } else { implied };
        texts.iter().zip(typed).map(|(text, value)| value.or_else(|| self.value(out, text, implied))).collect()
    }
}

/// `undef`, or a number for all lanes, or one for each with `/` between them.
fn literal(function: &mut Function, word: &str, ty: Type) -> Option<Value> {
    if word == "undef" {
        return Some(function.undef(ty));
    }
    let bits = |lane: &str| match lane.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None if ty.is_float() => lane.parse().ok().map(|number| eval::from_f64(ty, number)),
        None => lane.parse::<i64>().ok().map(|number| number as u64),
    };
    let lanes: Vec<u64> = word.split('/').map(bits).collect::<Option<_>>()?;
    Some(function.constant_lanes(ty, lanes.into_iter().cycle().take(ty.lanes.into())))
}

/// An operation's immediate follows a dot, as in `ptr_add.4`.
fn operation(word: &str) -> Option<Op> {
    let Some((name, immediate)) = word.split_once('.') else { return text::op_from_name(word) };
    Some(match name {
        "ptr_add" => Op::PtrAdd(immediate.parse().ok()?),
        "extract" => Op::Extract(immediate.parse().ok()?),
        "insert" => Op::Insert(immediate.parse().ok()?),
        "shuffle" => Op::Shuffle(immediate.split('/').map(|lane| lane.parse().ok()).collect::<Option<_>>()?),
        _ => return None,
    })
}

fn result_type(out: &Builder, op: &Op, args: &[Value]) -> Option<Type> {
    let first = out.ty(*args.first()?);
    Some(match op {
        Op::Compare(_) => first.with_scalar(Scalar::Bool),
        Op::Select => out.ty(args[1]),
        Op::Extract(_) | Op::Simd(Simd::Any | Simd::All) => first.lane(),
        Op::Shuffle(lanes) => first.with_lanes(lanes.len() as u16),
        Op::Build => first.with_lanes(args.iter().map(|&arg| out.ty(arg).lanes).sum()),
        _ => first,
    })
}

/// What a value computes, with the operands of a commutative operation in a fixed order.
fn tree(function: &Function, value: Value) -> String {
    let Inst { op, ty, args, .. } = &function[value];
    if let Some(at) = function.params().iter().position(|&param| param == value) {
        return format!("#{at}");
    }
    let mut operands: Vec<String> = args.iter().map(|&arg| tree(function, arg)).collect();
    if op.binary().is_some_and(Binary::is_commutative) {
        operands.sort();
    }
    format!("{op:?}:{ty}({})", operands.join(", "))
}

fn check_rule(test: &Test, names: &Names, line: &str) -> Result<(), String> {
    let sides = line.split_once(" => ").or_else(|| line.strip_suffix(" stays").map(|same| (same, same)));
    let functions = sides.and_then(|(input, expected)| names.function(input).zip(names.function(expected)));
    let (mut function, expected) = functions.ok_or("it cannot be read")?;
    lanecl_opt::simplify(&mut function, &passes::facts(test, &PrimaryMap::new())?);
    let [found, expected] = [function, expected].map(|it| tree(&it, it[Function::ENTRY].end.operand().unwrap()));
    if found == expected { Ok(()) } else { Err(format!("it gives {found}")) }
}

pub fn run(test: &Test) -> Result<(), String> {
    let (mut names, mut faults) = (Names::default(), String::new());
    for line in test.source.lines().filter(|line| !line.starts_with(';')) {
        if let Some((params, ty)) = line.strip_prefix("let ").and_then(|rest| rest.split_once(": ")) {
            let ty = Type::from_name(ty).ok_or_else(|| format!("'{ty}' is not a type"))?;
            names.params.extend(params.split(' ').map(|name| (name, ty)));
        } else if let Some((name, definition)) = line.strip_prefix("def ").and_then(|rest| rest.split_once(" = ")) {
            names.definitions.insert(name, definition);
        } else if let Err(fault) = check_rule(test, &names, line) {
            faults += &format!("{line}\n    {fault}\n");
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}
