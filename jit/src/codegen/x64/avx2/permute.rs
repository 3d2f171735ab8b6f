//! Permutations. Most of the machine's shuffles work within each 128-bit half. So a permutation first lines up the
//! halves that it needs, or else shuffles first and exchanges halves last.

use regalloc2::{RegClass, VReg};
use smallvec::SmallVec;

use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Any, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;
use crate::codegen::x64::rearrange::{Pick, as_words, distinct};

/// A register and which half of it.
type Half = (VReg, u8);

impl Lowering<'_> {
    pub fn high_half(&mut self, reg: VReg) -> VReg {
        self.step(VEXTRACTI128, [NONE, Use(reg)], Some(1))
    }

    /// A register of these two halves.
    fn pair(&mut self, low: Option<Half>, high: Option<Half>) -> VReg {
        match (low, high) {
            (Some((reg, 0)), None) | (None, Some((reg, 1))) => reg,
            (Some((reg, _)), None) => self.high_half(reg),
            (Some((a, 0)), Some((b, 1))) if a == b => a,
            (Some((a, 0)), Some((b, 1))) => self.step(VPBLENDD.l(true), [Use(a), Any(b)], Some(0xf0)),
            (None | Some((_, 0)), Some((b, 0))) => {
                self.step(VINSERTI128, [Use(low.map_or(b, |(a, _)| a)), Any(b)], Some(1))
            }
            (Some((a, first)), Some((b, second))) => {
                self.step(VPERM2I128, [Use(a), Any(b)], Some(first | (2 + second) << 4))
            }
            (None, _) => self.set(RegClass::Float, 0),
        }
    }

    /// A register that starts with these bytes.
    pub fn permute_by_halves(&mut self, picks: &[Pick]) -> VReg {
        let (low, high) = picks.split_at(picks.len().min(16));
        let halves = [low, high].map(|side| distinct(side.iter().flatten().map(|&(reg, byte)| (reg, byte / 16))));
        let count = halves[0].len().max(halves[1].len());
        // The same picks, from registers that are numbered by their halves' order on each side.
        let numbered = |side: usize| -> SmallVec<[Option<(usize, u8)>; 16]> {
            let number = |(reg, byte): (VReg, u8)| {
                (halves[side].iter().position(|&half| half == (reg, byte / 16)).unwrap_or(0), byte % 16)
            };
            [low, high][side].iter().map(|pick| pick.map(number)).collect()
        };
        let patterns = [numbered(0), numbered(1)];
        let alike = patterns[0].iter().zip(&patterns[1]).all(|(a, b)| b.is_none() || a == b);
        if let Some(words) = as_words(picks).filter(|_| !alike) {
            return self.permute_words(&words);
        }
        let sources: Regs =
            (0..count.max(1)).map(|at| self.pair(halves[0].get(at).copied(), halves[1].get(at).copied())).collect();
        let bytes = if halves[1].is_empty() { 16 } else { 32 };
        let lined_up: SmallVec<[Pick; 32]> =
            patterns.iter().flatten().map(|pick| pick.map(|(at, byte)| (sources[at], byte))).collect();
        let in_place =
            lined_up.iter().enumerate().all(|(at, pick)| pick.is_none_or(|pick| pick == (sources[0], at as u8 % 16)));
        match as_words(&lined_up[..low.len()]).filter(|_| alike) {
            _ if in_place => sources[0],
            Some(words) => self.shuffle_words(std::array::from_fn(|at| words.get(at).copied().flatten()), bytes),
            None => self.shuffle_bytes(&sources, &lined_up, bytes),
        }
    }

    /// Doublewords in a pattern that differs between the halves.
    fn permute_words(&mut self, words: &[Pick]) -> VReg {
        let sources = distinct(words.iter().flatten().map(|&(reg, _)| reg));
        let sides: SmallVec<[_; 2]> =
            words.chunks(4).map(|side| distinct(side.iter().flatten().map(|&(_, word)| word / 4))).collect();
        if sources.len() > 1 && sides.iter().all(|side| side.len() == 1) {
            let [low, high] = [0, 1].map(|side| {
                let within = std::array::from_fn(|at| {
                    words.get(4 * side + at).copied().flatten().map(|(reg, word)| (reg, word % 4))
                });
                Some((self.shuffle_words(within, 32), sides[side][0]))
            });
            return self.pair(low, high);
        }
        let mut result = None;
        for source in sources {
            let own =
                |at: usize| words.get(at).copied().flatten().filter(|&(reg, _)| reg == source).map(|(_, word)| word);
            let mut moved = source;
            if (0..8).any(|at| own(at).is_some_and(|word| usize::from(word) != at)) {
                let indices = self.in_pool(|byte| if byte % 4 == 0 { own(byte / 4).unwrap_or(0) } else { 0 });
                let indices = self.step(VMOVUPS.l(true), [NONE, indices], None);
                moved = self.step(VPERMD, [Use(indices), Any(source)], None);
            }
            let chosen = (0..8).filter(|&at| own(at).is_some()).map(|at| 1 << at).sum();
            result = Some(
                result.map_or(moved, |others| self.step(VPBLENDD.l(true), [Use(others), Any(moved)], Some(chosen))),
            );
        }
        result.expect("something is picked")
    }
}
