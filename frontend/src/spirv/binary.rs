//! A module's words, and the instructions in them.

use ::spirv::{Decoration, MAGIC_NUMBER, Op};

use super::{Error, Result, VERSIONS, refuse};

const HEADER_WORDS: usize = 5;

/// A module whose header and framing are sound.
#[derive(Clone, Debug)]
pub struct Spirv {
    words: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecializeError {
    #[error("the module has no specialization constant with this id")]
    UnknownId,
    #[error("the value does not have the size of the specialization constant")]
    WrongSize,
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub op: Op,
    /// All but the first word.
    pub words: &'a [u32],
    /// The index of its first word in the module.
    pub at: usize,
}

impl Spirv {
    /// Takes a module in either byte order.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (chunks, rest) = bytes.as_chunks();
        let mut words: Vec<u32> = chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect();
        if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if !rest.is_empty() || words.len() <= HEADER_WORDS || words[0] != MAGIC_NUMBER {
            refuse!("the bytes are not a module");
        }
        let version = (words[1] >> 16, words[1] >> 8 & 0xFF);
        if !VERSIONS.contains(&version) {
            refuse!("version {}.{} is not supported", version.0, version.1);
        }
        let mut at = HEADER_WORDS;
        while let Some(first) = words.get(at) {
            let length = (first >> 16) as usize;
            if length == 0 || at + length > words.len() {
                refuse!("the instruction at word {at} has a wrong length");
            }
            at += length;
        }
        Ok(Self { words })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = Result<Instruction<'_>>> {
        let mut next = HEADER_WORDS;
        std::iter::from_fn(move || {
            let (at, first) = (next, *self.words.get(next)?);
            next += (first >> 16) as usize;
            let op = Op::from_u32(first & 0xFFFF).ok_or_else(|| Error(format!("unknown opcode {}", first & 0xFFFF)));
            Some(op.map(|op| Instruction { op, words: &self.words[at + 1..next], at }))
        })
    }

    /// Makes `value` the default of each specialization constant with this id.
    pub fn specialize(&mut self, id: u32, value: &[u8]) -> std::result::Result<(), SpecializeError> {
        let (mut targets, mut sizes, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for Instruction { op, words, at } in self.instructions().flatten().take_while(|inst| inst.op != Op::Function) {
            match (op, words) {
                (Op::Decorate, &[target, kind, own]) if kind == Decoration::SpecId as u32 && own == id => {
                    targets.push(target);
                }
                (Op::GroupDecorate, [group, members @ ..]) if targets.contains(group) => targets.extend(members),
                (Op::TypeInt | Op::TypeFloat, &[ty, bits, ..]) => sizes.push((ty, bits.div_ceil(8) as usize)),
                (Op::SpecConstantTrue | Op::SpecConstantFalse, [_, result]) if targets.contains(result) => {
                    found.push((at, None, 1));
                }
                (Op::SpecConstant, [ty, result, bits @ ..]) if targets.contains(result) => {
                    let size = sizes.iter().find(|(own, _)| own == ty).map_or(0, |&(_, size)| size);
                    found.push((at, Some(bits.len()), size));
                }
                _ => {}
            }
        }
        if found.is_empty() {
            return Err(SpecializeError::UnknownId);
        }
        if found.iter().any(|&(.., size)| size != value.len()) {
            return Err(SpecializeError::WrongSize);
        }
        for (at, length, _) in found {
            let Some(length) = length else {
                self.words[at] =
                    3 << 16 | if value[0] != 0 { Op::SpecConstantTrue } else { Op::SpecConstantFalse } as u32;
                continue;
            };
            for (word, bytes) in self.words[at + 3..][..length].iter_mut().zip(value.chunks(4)) {
                *word = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
            }
        }
        Ok(())
    }
}

impl<'a> Instruction<'a> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.words.get(index).copied().ok_or_else(|| Error("an operand is missing".into()))
    }

    /// The words from `index` on, if any.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// An operand of an instruction that starts with its result's type and id.
    pub fn arg(&self, index: usize) -> Result<u32> {
        self.word(index + 2)
    }

    /// Says in an error which instruction it is about.
    pub fn blame(&self, error: Error) -> Error {
        Error(format!("Op{:?} at word {}: {}", self.op, self.at, error.0))
    }
}

/// The string that `words` start with, and the words after it.
pub(super) fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), words.get(bytes.len() / 4 + 1..).unwrap_or_default())
}

/// A literal of one or two words.
pub(super) fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rfold(0, |bits, &word| bits << 32 | u64::from(word))
}
