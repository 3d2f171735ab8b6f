//! Moving lanes about: every build, insert and shuffle becomes a list of where each byte comes from.
//!
//! Most of the machine's shuffles work within each 128-bit half. So a permutation first lines up the halves that it
//! needs, or else shuffles first and exchanges halves last. Steps are remembered, so a transpose shares its own.

use lanecl_ir::*;
use regalloc2::{RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use super::function::{Lowering, Regs, reg_count};
use super::machine::Field::{Any, Def, Memory, Use};
use super::machine::*;
use super::opcodes::*;

/// A register and a position in it, or nothing where any value will do.
pub type Pick = Option<(VReg, u8)>;
/// A register and which half of it.
type Half = (VReg, u8);

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    items.fold(SmallVec::new(), |mut found, item| {
        if !found.contains(&item) {
            found.push(item);
        }
        found
    })
}

/// Picks of bytes as picks of whole doublewords, if they are that.
fn as_words(picks: &[Pick]) -> Option<SmallVec<[Pick; 8]>> {
    let word = |bytes: &[Pick]| match bytes[0] {
        None => bytes.iter().all(Option::is_none).then_some(None),
        Some((reg, first)) => {
            let follows = (first..).zip(bytes).all(|(at, pick)| pick.is_none_or(|pick| pick == (reg, at)));
            (follows && first % 4 == 0).then_some(Some((reg, first / 4)))
        }
    };
    picks.chunks(4).map(word).collect()
}

fn selector(words: impl IntoIterator<Item = u8>) -> u8 {
    words.into_iter().zip((0..8).step_by(2)).map(|(word, shift)| (word & 3) << shift).sum()
}

impl Lowering<'_> {
    pub fn rearrange(&mut self, value: Value) -> Regs {
        let (inst, held) = (&self.source[value], self.held(value));
        let lane = if inst.ty.is_vector() { held.lane() } else { self.held(inst.args[0]).lane() };
        let size = lane.bytes() as usize;
        match inst.op {
            Op::Splat => return smallvec![self.splat(inst.args[0], held); reg_count(held)],
            Op::Insert(at) if inst.ty.is_int() && held.bytes() <= 16 => {
                let (vector, scalar) = (self.reg(inst.args[0]), self.int_operand(inst.args[1], lane.lane_bits()));
                return smallvec![self.vex_with(VPINSR.of(lane).sized(lane), vector, scalar, at as u8)];
            }
            _ => {}
        }
        let mut lanes: Vec<Pick> = Vec::new();
        inst.args.iter().for_each(|&arg| self.add_lanes(arg, lane, &mut lanes));
        match &inst.op {
            Op::Extract(at) => lanes = vec![lanes[usize::from(*at)]],
            Op::Insert(at) => lanes[usize::from(*at)] = lanes.pop().flatten(),
            Op::Shuffle(picks) => lanes = picks.iter().map(|&pick| lanes[usize::from(pick)]).collect(),
            _ => {}
        }
        let regs = self.permute_lanes(&lanes, size);
        if inst.ty.is_vector() {
            return regs;
        }
        let scalar = self.move_out(inst.ty, regs[0]);
        smallvec![if inst.ty.is_bool() { self.alu_const(AND, Type::I32, scalar, 1) } else { scalar }]
    }

    /// Registers filled with lanes of `size` bytes, each given by its first byte.
    pub fn permute_lanes(&mut self, lanes: &[Pick], size: usize) -> Regs {
        let register = |lanes: &[Pick]| {
            let bytes = lanes
                .iter()
                .flat_map(|lane| (0..size as u8).map(move |byte| lane.map(|(reg, first)| (reg, first + byte))));
            self.permute(&bytes.collect::<SmallVec<[Pick; 32]>>())
        };
        lanes.chunks(32 / size).map(register).collect()
    }

    /// Lists a value's lanes, with those of a `bool` made as wide as `lane`.
    pub fn add_lanes(&mut self, value: Value, lane: Type, lanes: &mut Vec<Pick>) {
        let ty = self.source.ty(value);
        if self.source[value].op == Op::Undef {
            return lanes.extend(std::iter::repeat_n(None, ty.lanes.into()));
        }
        let regs = match ty {
            Type::BOOL => smallvec![self.spread_bool(value)],
            _ => self.at_width(value, lane.lane_bits()).into_iter().map(|reg| self.move_in(ty, reg)).collect::<Regs>(),
        };
        let bytes = (0..usize::from(ty.lanes) * lane.bytes() as usize).step_by(lane.bytes() as usize);
        lanes.extend(bytes.map(|byte| Some((regs[byte / 32], (byte % 32) as u8))));
    }

    fn splat(&mut self, scalar: Value, held: Type) -> VReg {
        if self.source.ty(scalar).is_bool() {
            return self.spread_bool(scalar);
        }
        let source = match self.foldable_load(scalar) {
            Some(address) => Memory(address),
            None => {
                let reg = self.reg(scalar);
                Any(self.move_in(held.lane(), reg))
            }
        };
        self.vex_unary(VPBROADCAST.of(held), source)
    }

    /// A shuffle, unless this block has done it already.
    fn step(&mut self, opcode: Opcode, fields: [Field; 2], immediate: Option<u8>) -> VReg {
        let immediate = immediate.map_or(Immediate::None, Immediate::Byte);
        if let Some(&earlier) = self.rearranged.get(&(opcode, fields, immediate)) {
            return earlier;
        }
        let result = self.new_reg(RegClass::Float);
        let all =
            if opcode == VEXTRACTI128 { [fields[1], NONE, Def(result)] } else { [Def(result), fields[0], fields[1]] };
        self.push(Action::Plain(opcode, all, immediate), &[], Keep::ForResult);
        self.rearranged.insert((opcode, fields, immediate), result);
        result
    }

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
    pub fn permute(&mut self, picks: &[Pick]) -> VReg {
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
        let wide = !halves[1].is_empty();
        let lined_up: SmallVec<[Pick; 32]> =
            patterns.iter().flatten().map(|pick| pick.map(|(at, byte)| (sources[at], byte))).collect();
        let in_place =
            lined_up.iter().enumerate().all(|(at, pick)| pick.is_none_or(|pick| pick == (sources[0], at as u8 % 16)));
        match as_words(&lined_up[..low.len()]).filter(|_| alike) {
            _ if in_place => sources[0],
            Some(words) => self.shuffle_words(std::array::from_fn(|at| words.get(at).copied().flatten()), wide),
            None => self.shuffle_bytes(&sources, &lined_up, wide),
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
                Some((self.shuffle_words(within, true), sides[side][0]))
            });
            return self.pair(low, high);
        }
        let mut result = None;
        for source in sources {
            let own =
                |at: usize| words.get(at).copied().flatten().filter(|&(reg, _)| reg == source).map(|(_, word)| word);
            let mut moved = source;
            if (0..8).any(|at| own(at).is_some_and(|word| usize::from(word) != at)) {
                let indices = Memory(
                    self.pool
                        .add(std::array::from_fn(|byte| if byte % 4 == 0 { own(byte / 4).unwrap_or(0) } else { 0 })),
                );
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

    /// Four doublewords, picked in the same way within each half.
    fn shuffle_words(&mut self, words: [Pick; 4], wide: bool) -> VReg {
        let any = words.iter().flatten().next().copied().expect("something is picked");
        let filled: [(VReg, u8); 4] = std::array::from_fn(|at| words[at].or(words[at ^ 1]).unwrap_or(any));
        let ([a, b, c, d], indices) = (filled.map(|(reg, _)| reg), filled.map(|(_, word)| word));
        let in_place = (0..4).all(|at| words[at].is_none_or(|(_, word)| usize::from(word) == at));
        match distinct([a, b, c, d].into_iter())[..] {
            [only] if in_place => only,
            [only] => self.step(VPSHUFD.l(wide), [NONE, Any(only)], Some(selector(indices))),
            [first, second] if in_place => {
                let chosen = (0..4).filter(|&at| filled[at].0 == second).map(|at| 0x11 << at).sum();
                self.step(VPBLENDD.l(wide), [Use(first), Any(second)], Some(chosen))
            }
            [_, _] if a == b && c == d => self.step(VSHUFPS.l(wide), [Use(a), Any(c)], Some(selector(indices))),
            [_, _] if a == c && b == d && matches!(indices, [0, 0, 1, 1] | [2, 2, 3, 3]) => {
                self.step(VUNPCKLPS.plus(indices[0] / 2).l(wide), [Use(a), Any(b)], None)
            }
            // Moving whole pairs first lets two results share the work.
            _ => {
                let [low, high] = [[filled[0], filled[1]], [filled[2], filled[3]]].map(|[(x, first), (y, second)]| {
                    self.step(
                        VSHUFPS.l(wide),
                        [Use(x), Any(y)],
                        Some(selector([first & 2, first | 1, second & 2, second | 1])),
                    )
                });
                let within = [indices[0] & 1, 2 + (indices[1] & 1), indices[2] & 1, 2 + (indices[3] & 1)];
                self.step(VSHUFPS.l(wide), [Use(low), Any(high)], Some(selector(within)))
            }
        }
    }

    /// Any bytes of the sources' matching halves.
    fn shuffle_bytes(&mut self, sources: &[VReg], picks: &[Pick], wide: bool) -> VReg {
        const ZERO: u8 = 0x80;
        let mut result = None;
        for source in distinct(sources.iter().copied()) {
            let own = |at: usize| {
                picks.get(at).copied().flatten().filter(|&(reg, _)| reg == source).map_or(ZERO, |(_, byte)| byte)
            };
            let pattern = Memory(self.pool.add(std::array::from_fn(own)));
            let part = self.step(VPSHUFB.l(wide), [Use(source), pattern], None);
            result = Some(result.map_or(part, |others| self.vex(VPOR.l(wide), others, Use(part))));
        }
        result.expect("something is picked")
    }
}
