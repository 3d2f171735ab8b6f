//! Moving lanes about: every build, insert and shuffle becomes a list of where each byte comes from. The shuffles here
//! work within each 128 bits, and both extensions have them. Steps are remembered, so a transpose shares its own.

use lanecl_ir::*;
use regalloc2::{RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use super::avx512::opcodes::{VEXTRACTI64X4, VPMOV2M, VPMOVM2};
use super::function::{Lowering, Regs};
use super::machine::Field::{Any, Def, Memory, Use};
use super::machine::*;
use super::opcodes::*;

/// A register and a position in it, or nothing where any value will do.
pub type Pick = Option<(VReg, u8)>;

pub fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    items.fold(SmallVec::new(), |mut found, item| {
        if !found.contains(&item) {
            found.push(item);
        }
        found
    })
}

/// Picks of bytes as picks of whole doublewords, if they are that.
pub fn as_words(picks: &[Pick]) -> Option<SmallVec<[Pick; 16]>> {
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
            Op::Splat => return smallvec![self.splat(inst.args[0], held); self.reg_count(held)],
            Op::Insert(0)
                if inst.ty.is_int() && size >= 4 && held.bytes() <= 16 && self.source[inst.args[0]].op == Op::Undef =>
            {
                let scalar = self.int_operand(inst.args[1], lane.lane_bits());
                return smallvec![self.vex_unary(VMOVD.sized(lane), scalar)];
            }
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
        if self.class(inst.ty) == MASK {
            let to_mask = |reg: VReg| self.compute(MASK, VPMOV2M.of(held), NONE, Use(reg), Immediate::None);
            return regs.into_iter().map(to_mask).collect();
        } else if inst.ty.is_vector() {
            return regs;
        }
        let scalar = self.move_out(inst.ty, regs[0]);
        smallvec![if inst.ty.is_bool() { self.alu_const(AND, Type::I32, scalar, 1) } else { scalar }]
    }

    /// Registers filled with lanes of `size` bytes, each given by its first byte.
    pub fn permute_lanes(&mut self, lanes: &[Pick], size: usize) -> Regs {
        let count = self.width() as usize / size;
        let register = |lanes: &[Pick]| {
            let bytes = lanes
                .iter()
                .flat_map(|lane| (0..size as u8).map(move |byte| lane.map(|(reg, first)| (reg, first + byte))));
            self.permute(&bytes.collect::<SmallVec<[Pick; 64]>>())
        };
        lanes.chunks(count).map(register).collect()
    }

    /// Lists a value's lanes, with those of a `bool` made as wide as `lane`.
    pub fn add_lanes(&mut self, value: Value, lane: Type, lanes: &mut Vec<Pick>) {
        let ty = self.source.ty(value);
        if self.source[value].op == Op::Undef {
            return lanes.extend(std::iter::repeat_n(None, ty.lanes.into()));
        }
        let regs = match ty {
            Type::BOOL => smallvec![self.spread_bool(value)],
            _ => self.at_width(value, lane.lane_bits()),
        };
        let width = self.width() as usize;
        let in_vector = |reg: VReg| match reg.class() {
            MASK => self.vex_unary(VPMOVM2.of(lane.with_lanes(ty.lanes)), Use(reg)),
            _ => self.move_in(ty, reg),
        };
        let regs: Regs = regs.into_iter().map(in_vector).collect();
        let bytes = (0..usize::from(ty.lanes) * lane.bytes() as usize).step_by(lane.bytes() as usize);
        lanes.extend(bytes.map(|byte| Some((regs[byte / width], (byte % width) as u8))));
    }

    fn splat(&mut self, scalar: Value, held: Type) -> VReg {
        if self.source.ty(scalar).is_bool() {
            return self.mask_of_bool(scalar);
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
    pub fn step(&mut self, opcode: Opcode, fields: [Field; 2], immediate: Option<u8>) -> VReg {
        let immediate = immediate.map_or(Immediate::None, Immediate::Byte);
        if let Some(&earlier) = self.rearranged.get(&(opcode, fields, immediate)) {
            return earlier;
        }
        let result = self.new_reg(RegClass::Float);
        let extracts = [VEXTRACTI128, VEXTRACTI128.holding(64), VEXTRACTI64X4].contains(&opcode);
        let all = if extracts { [fields[1], NONE, Def(result)] } else { [Def(result), fields[0], fields[1]] };
        self.push(Action::Plain(opcode, all, immediate), &[], Keep::ForResult);
        self.rearranged.insert((opcode, fields, immediate), result);
        result
    }

    /// A register that starts with these bytes.
    pub fn permute(&mut self, picks: &[Pick]) -> VReg {
        if self.is_avx512() { self.permute_freely(picks) } else { self.permute_by_halves(picks) }
    }

    /// A register that starts with `count` consecutive bytes of another.
    pub fn bytes_of(&mut self, reg: VReg, start: usize, count: usize) -> VReg {
        self.permute(&(start..start + count).map(|byte| Some((reg, byte as u8))).collect::<SmallVec<[Pick; 64]>>())
    }

    /// The doublewords of `second` where a pattern that repeats after eight has its bit, and else those of `first`.
    pub fn blend_words(&mut self, first: VReg, second: VReg, pattern: u8, bytes: u32) -> VReg {
        if !self.is_avx512() {
            return self.step(VPBLENDD.holding(bytes), [Use(first), Any(second)], Some(pattern));
        }
        let mask = self.constant_mask(u64::from(pattern) * 0x101);
        self.blend(Type::I32.with_lanes(bytes.div_ceil(4) as u16), mask, Any(second), first)
    }

    /// Four doublewords, picked in the same way within each 128 bits.
    pub fn shuffle_words(&mut self, words: [Pick; 4], bytes: u32) -> VReg {
        let any = words.iter().flatten().next().copied().expect("something is picked");
        let filled: [(VReg, u8); 4] = std::array::from_fn(|at| words[at].or(words[at ^ 1]).unwrap_or(any));
        let ([a, b, c, d], indices) = (filled.map(|(reg, _)| reg), filled.map(|(_, word)| word));
        let in_place = (0..4).all(|at| words[at].is_none_or(|(_, word)| usize::from(word) == at));
        match distinct([a, b, c, d].into_iter())[..] {
            [only] if in_place => only,
            [only] => self.step(VPSHUFD.holding(bytes), [NONE, Any(only)], Some(selector(indices))),
            [first, second] if in_place => {
                let chosen = (0..4).filter(|&at| filled[at].0 == second).map(|at| 0x11 << at).sum();
                self.blend_words(first, second, chosen, bytes)
            }
            [_, _] if a == b && c == d => self.step(VSHUFPS.holding(bytes), [Use(a), Any(c)], Some(selector(indices))),
            [_, _] if a == c && b == d && matches!(indices, [0, 0, 1, 1] | [2, 2, 3, 3]) => {
                self.step(VUNPCKLPS.plus(indices[0] / 2).holding(bytes), [Use(a), Any(b)], None)
            }
            // Moving whole pairs first lets two results share the work.
            _ => {
                let [low, high] = [[filled[0], filled[1]], [filled[2], filled[3]]].map(|[(x, first), (y, second)]| {
                    self.step(
                        VSHUFPS.holding(bytes),
                        [Use(x), Any(y)],
                        Some(selector([first & 2, first | 1, second & 2, second | 1])),
                    )
                });
                let within = [indices[0] & 1, 2 + (indices[1] & 1), indices[2] & 1, 2 + (indices[3] & 1)];
                self.step(VSHUFPS.holding(bytes), [Use(low), Any(high)], Some(selector(within)))
            }
        }
    }

    /// Any bytes, each from the same 128 bits of one of the sources.
    pub fn shuffle_bytes(&mut self, sources: &[VReg], picks: &[Pick], bytes: u32) -> VReg {
        const ZERO: u8 = 0x80;
        let mut result = None;
        for source in distinct(sources.iter().copied()) {
            let own = |at: usize| {
                picks.get(at).copied().flatten().filter(|&(reg, _)| reg == source).map_or(ZERO, |(_, byte)| byte)
            };
            let pattern = self.in_pool(own);
            let part = self.step(VPSHUFB.holding(bytes), [Use(source), pattern], None);
            result = Some(result.map_or(part, |others| self.vex(VPOR.holding(bytes), others, Use(part))));
        }
        result.expect("something is picked")
    }
}
