//! Enough of SPIR-V's assembly language for the modules beside this file.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Maps `(ENUMERATION, NAME)` to its number.
static NUMBERS: LazyLock<HashMap<(&str, String), u32>> = LazyLock::new(|| {
    let mut numbers = HashMap::new();
    macro_rules! add {
        ($($kind:ident)*) => {$(
            let name = |number| Some(format!("{:?}", spirv::$kind::from_u32(number)?));
            numbers.extend((0..7000).filter_map(|number| Some(((stringify!($kind), name(number)?), number))));
        )*};
    }
    add!(Op Capability AddressingModel MemoryModel ExecutionModel ExecutionMode StorageClass Decoration BuiltIn);
    add!(FunctionParameterAttribute LinkageType FPRoundingMode GroupOperation OpenclStd100Op AccessQualifier);
    numbers
});

/// The enumerations whose names may stand among an instruction's operands.
fn enumerations(op: &str) -> &'static [&'static str] {
    match op {
        "Capability" => &["Capability"],
        "MemoryModel" => &["AddressingModel", "MemoryModel"],
        "EntryPoint" => &["ExecutionModel"],
        "ExecutionMode" => &["ExecutionMode"],
        "Decorate" => &["Decoration", "BuiltIn", "FunctionParameterAttribute", "LinkageType", "FPRoundingMode"],
        "TypeImage" | "TypePipe" => &["AccessQualifier"],
        "ExtInst" => &["OpenclStd100Op"],
        "SpecConstantOp" => &["Op"],
        _ => &["StorageClass", "GroupOperation"],
    }
}

/// Strings hold no spaces. A literal has two words if its type, or its switch's selector, is called `%long...`.
pub fn assemble(text: &str) -> Vec<u8> {
    let mut ids = HashMap::new();
    let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0400, 0, 0, 0];
    for line in text.lines() {
        let mut tokens: Vec<&str> = line.split(';').next().unwrap().split_whitespace().collect();
        if let [result, "=", op, ..] = tokens[..] {
            let is_untyped = op.starts_with("OpType") || ["OpLabel", "OpExtInstImport", "OpString"].contains(&op);
            tokens.drain(..2);
            tokens.insert(if is_untyped { 1 } else { 2 }, result);
        }
        let Some((op, operands)) = tokens.split_first() else { continue };
        let (op, start) = (&op[2..], words.len());
        let is_wide = matches!(op, "Constant" | "Switch") && operands[0].starts_with("%long");
        words.push(NUMBERS[&("Op", op.to_owned())]);
        for &operand in operands {
            if operand.starts_with('%') {
                let next = ids.len() as u32 + 1;
                words.push(*ids.entry(operand).or_insert(next));
            } else if let Some(string) = operand.strip_prefix('"') {
                let bytes = [string.trim_end_matches('"').as_bytes(), &[0; 4]].concat();
                words.extend(bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)));
            } else if let Ok(number) = operand.parse::<u64>() {
                words.extend([number as u32].into_iter().chain(is_wide.then_some((number >> 32) as u32)));
            } else if let Ok(number) = operand.parse::<f32>() {
                words.push(number.to_bits());
            } else {
                let named = enumerations(op).iter().find_map(|&kind| NUMBERS.get(&(kind, operand.to_owned())));
                words.push(if operand == "None" { 0 } else { *named.unwrap_or_else(|| panic!("{operand} in {line}")) });
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = ids.len() as u32 + 1;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
