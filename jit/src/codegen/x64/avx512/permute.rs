//! Permutations. Any elements of two registers take one lookup, but that needs its indices loaded and is slow to give
//! its result. So the shuffles that have an immediate pattern come first.

use lanecl_ir::{Scalar, Type};
use regalloc2::{RegClass, VReg};
use smallvec::SmallVec;

use super::opcodes::*;
use crate::codegen::x64::function::Lowering;
use crate::codegen::x64::machine::Field::{Any, Update, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;
use crate::codegen::x64::rearrange::{Pick, as_words, distinct};

type Picks = SmallVec<[Pick; 64]>;

fn sources(picks: &[Pick]) -> SmallVec<[VReg; 4]> {
    distinct(picks.iter().flatten().map(|&(reg, _)| reg))
}

/// The register and the position from which these are consecutive bytes.
fn run(picks: &[Pick]) -> Pick {
    let mut starts = (0..).zip(picks).filter_map(|(at, pick)| pick.map(|(reg, byte)| (reg, byte.wrapping_sub(at))));
    let first = starts.next()?;
    (first.1 < 64 && starts.all(|start| start == first)).then_some(first)
}

/// The picks as the widest whole elements: their size, and where each starts.
fn as_elements(picks: &[Pick]) -> (usize, Picks) {
    let of_size = |size: usize| {
        let element = |bytes: &[Pick]| match run(bytes) {
            Some((_, start)) if usize::from(start) % size != 0 => None,
            None => bytes.iter().all(Option::is_none).then_some(None),
            whole => Some(whole),
        };
        Some((size, picks.chunks(size).map(element).collect::<Option<_>>()?))
    };
    [8, 4, 2].into_iter().find_map(of_size).unwrap_or_else(|| (1, picks.into()))
}

fn vector_of(size: usize, bytes: usize) -> Type {
    Type::new(Scalar::int(8 * size as u32).expect("an element's size"), bytes.div_ceil(size) as u16)
}

impl Lowering<'_> {
    pub fn permute_freely(&mut self, picks: &[Pick]) -> VReg {
        let regs = sources(picks);
        match (run(picks), picks.len()) {
            _ if regs.is_empty() => self.set(RegClass::Float, 0),
            (Some((reg, 0)), _) => reg,
            (Some((reg, 16)), ..=16) => self.step(VEXTRACTI128, [NONE, Use(reg)], Some(1)),
            (Some((reg, at @ (32 | 48))), ..=16) => {
                self.step(VEXTRACTI128.holding(64), [NONE, Use(reg)], Some(at / 16))
            }
            (Some((reg, 32)), ..=32) => self.step(VEXTRACTI64X4, [NONE, Use(reg)], Some(1)),
            _ => self
                .within_128_bits(picks, &regs)
                .or_else(|| self.joined_halves(picks, regs.len()))
                .unwrap_or_else(|| self.by_elements(picks, &regs)),
        }
    }

    fn within_128_bits(&mut self, picks: &[Pick], regs: &[VReg]) -> Option<VReg> {
        let stays = |(at, pick): (usize, &Pick)| pick.is_none_or(|(_, byte)| usize::from(byte) / 16 == at / 16);
        picks.iter().enumerate().all(stays).then_some(())?;
        let pattern = as_words(picks).and_then(|words| {
            let mut pattern = [None; 4];
            for (at, pick) in words.iter().enumerate().filter_map(|(at, pick)| Some((at, (*pick)?))) {
                let within = (pick.0, pick.1 % 4);
                (*pattern[at % 4].get_or_insert(within) == within).then_some(())?;
            }
            Some(pattern)
        });
        match pattern {
            Some(pattern) => Some(self.shuffle_words(pattern, picks.len() as u32)),
            None => (regs.len() == 1).then(|| self.shuffle_bytes(regs, picks, picks.len() as u32)),
        }
    }

    /// Where the two halves come from different registers, makes each by itself and joins them.
    fn joined_halves(&mut self, picks: &[Pick], source_count: usize) -> Option<VReg> {
        let half = picks.len().next_power_of_two() / 2;
        let (low, high) = picks.split_at_checked(half).filter(|_| half >= 16)?;
        let is_concatenation = [low, high].iter().all(|side| matches!(run(side), Some((_, 0))));
        let are_apart = source_count > 2 && sources(low).len() + sources(high).len() == source_count;
        (is_concatenation || are_apart).then(|| {
            let [low, high] = [low, high].map(|side| self.permute(side));
            self.step(if half == 32 { VINSERTI64X4 } else { VINSERTI128 }, [Use(low), Any(high)], Some(1))
        })
    }

    fn by_elements(&mut self, picks: &[Pick], regs: &[VReg]) -> VReg {
        let (size, elements) = as_elements(picks);
        let in_place = (0..).zip(picks).all(|(at, pick)| pick.is_none_or(|(_, byte)| byte == at));
        if regs.len() <= 2 && !in_place {
            return if size == 1 && !self.has_vbmi {
                self.bytes_by_words(picks)
            } else {
                self.look_up(size, &elements, regs)
            };
        }
        let earlier = &regs[..regs.len().next_power_of_two() / 2];
        let is_later = |pick: &Pick| pick.is_some_and(|(reg, _)| !earlier.contains(&reg));
        let [first, second] = [false, true].map(|later| {
            self.permute(&picks.iter().map(|pick| pick.filter(|_| is_later(pick) == later)).collect::<Picks>())
        });
        let mask =
            self.constant_mask(elements.iter().enumerate().map(|(at, pick)| u64::from(is_later(pick)) << at).sum());
        self.blend(vector_of(size, picks.len()), mask, Any(second), first)
    }

    fn look_up(&mut self, size: usize, elements: &[Pick], regs: &[VReg]) -> VReg {
        let farthest = elements.iter().flatten().map(|&(_, start)| usize::from(start) + size).fold(0, usize::max);
        // The lookups of doublewords and quadwords in one register have no 128-bit form.
        let bytes = farthest.max(size * elements.len()).max(32).next_power_of_two();
        let index = |at: usize| match elements.get(at / size) {
            Some(&Some((reg, start))) if at.is_multiple_of(size) => {
                ((usize::from(reg != regs[0]) * bytes + usize::from(start)) / size) as u8
            }
            _ => 0,
        };
        let (ty, indices) = (vector_of(size, bytes), self.in_pool(index));
        let &[first, second] = regs else {
            let indices = self.step(VMOVUPS.spanning(ty), [NONE, indices], None);
            return self.step(VPERM.of(ty), [Use(indices), Any(regs[0])], None);
        };
        let (indices, result) = (self.in_reg(indices, ty), self.new_reg(RegClass::Float));
        let action = Action::Plain(VPERMI2.of(ty), [Update(indices, result), Use(first), Any(second)], Immediate::None);
        self.push(action, &[], Keep::ForResult);
        result
    }

    /// Fetches the word that holds each even byte, and the one that holds each odd byte, and picks the bytes from those.
    fn bytes_by_words(&mut self, picks: &[Pick]) -> VReg {
        let sides = [0, 1].map(|parity: usize| {
            let holder = |at: usize| picks.get(at & !1 | parity)?.map(|(reg, byte)| (reg, byte & !1 | at as u8 & 1));
            self.permute(&(0..picks.len().next_multiple_of(2)).map(holder).collect::<Picks>())
        });
        let near = |(at, pick): (usize, &Pick)| pick.map(|(_, byte)| (sides[at % 2], at as u8 & !1 | byte & 1));
        self.shuffle_bytes(&sides, &picks.iter().enumerate().map(near).collect::<Picks>(), picks.len() as u32)
    }
}
