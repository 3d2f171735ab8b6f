//! A module's words, and the instructions in them.

use std::sync::Arc;

use ::spirv::{Capability, Decoration, MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

use super::{Error, Result, VERSIONS, refuse};

const HEADER_WORDS: usize = 5;

/// A module whose header and framing are sound.
#[derive(Clone, Debug)]
pub struct Spirv {
    words: Vec<u32>,
    /// By their `SpecId`. They are found when the first is set.
    spec_constants: Option<Arc<FxHashMap<u32, Vec<SpecConstant>>>>,
}

/// Where the default of a specialization constant is.
#[derive(Debug)]
struct SpecConstant {
    at: usize,
    /// The words of its literal. A `bool` has none, and its opcode is its value.
    literal_words: Option<usize>,
    bytes: usize,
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
        Ok(Self { words, spec_constants: None })
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// Whether it declares the capability for `double`, or the type.
    pub fn needs_fp64(&self) -> bool {
        self.declarations().any(|inst| match (inst.op, inst.words) {
            (Op::Capability, &[number]) => number == Capability::Float64 as u32,
            (op, words) => op == Op::TypeFloat && words.get(1) == Some(&64),
        })
    }

    /// The numbers of the capabilities that it declares.
    pub fn capabilities(&self) -> impl Iterator<Item = u32> {
        self.declarations().filter(|inst| inst.op == Op::Capability).filter_map(|inst| inst.words.first().copied())
    }

    /// Major and minor.
    pub fn version(&self) -> (u32, u32) {
        (self.words[1] >> 16 & 0xff, self.words[1] >> 8 & 0xff)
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

    /// The known instructions before the first function.
    fn declarations(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.instructions().flatten().take_while(|inst| inst.op != Op::Function)
    }

    fn find_spec_constants(&self) -> FxHashMap<u32, Vec<SpecConstant>> {
        let (mut spec_ids, mut sizes) = (FxHashMap::default(), FxHashMap::default());
        let mut found = FxHashMap::<u32, Vec<_>>::default();
        for Instruction { op, words, at } in self.declarations() {
            let mut add = |result, literal_words, bytes| {
                if let Some(&id) = spec_ids.get(result) {
                    found.entry(id).or_default().push(SpecConstant { at, literal_words, bytes });
                }
            };
            match (op, words) {
                (Op::SpecConstantTrue | Op::SpecConstantFalse, [_, result]) => add(result, None, 1),
                (Op::SpecConstant, [ty, result, bits @ ..]) => {
                    add(result, Some(bits.len()), sizes.get(ty).copied().unwrap_or(0));
                }
                (Op::Decorate, &[target, kind, id]) if kind == Decoration::SpecId as u32 => {
                    spec_ids.insert(target, id);
                }
                (Op::GroupDecorate, [group, members @ ..]) => {
                    if let Some(&id) = spec_ids.get(group) {
                        spec_ids.extend(members.iter().map(|&member| (member, id)));
                    }
                }
                (Op::TypeInt | Op::TypeFloat, &[ty, bits, ..]) => _ = sizes.insert(ty, bits.div_ceil(8) as usize),
                _ => {}
            }
        }
        found
    }

    /// Makes `value` the default of each specialization constant with this id.
    pub fn specialize(&mut self, id: u32, value: &[u8]) -> std::result::Result<(), SpecializeError> {
        let all = self.spec_constants.clone().unwrap_or_else(|| Arc::new(self.find_spec_constants()));
        let found = self.spec_constants.insert(all).get(&id).ok_or(SpecializeError::UnknownId)?;
        if found.iter().any(|constant| constant.bytes != value.len()) {
            return Err(SpecializeError::WrongSize);
        }
        for &SpecConstant { at, literal_words, .. } in found {
            let Some(length) = literal_words else {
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
