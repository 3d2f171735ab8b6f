//! Masked accesses, gathers and scatters as plain accesses, for a back end that lacks them or can do without.

use lanecl_ir::*;
use lanecl_opt::ssa;

/// The smallest page of any supported system. If one byte of a page can be read, all can.
const PAGE: u64 = 4096;
/// A gather fills this many bytes of a register at a time.
const GROUP: u32 = 16;

/// Expands these operations, except those that `is_native` picks. It is given the operation, the bytes of one lane's
/// share, and whether it is a gather or a scatter that runs often and has no mask, or a constant one.
pub fn expand(function: &mut Function, has_fast_masked_stores: bool, is_native: &dyn Fn(Simd, u32, bool) -> bool) {
    let mut slots = [None; 2];
    ssa::expand_insts(function, |out, value| {
        let inst = &out.function[value];
        let op = match inst.op {
            Op::Simd(op @ (Simd::MaskedLoad | Simd::MaskedStore | Simd::Gather | Simd::Scatter)) => op,
            _ => return None,
        };
        let Inst { ty, args, .. } = inst.clone();
        let (data, items) = match op {
            Simd::MaskedStore => (out.ty(args[1]), args[2]),
            Simd::Scatter => (out.ty(args[3]), args[1]),
            _ => (ty, args[1]),
        };
        let lanes = out.ty(items).lanes;
        let share = data.with_lanes(data.lanes / lanes);
        let has_no_mask = match (op, args.len()) {
            (Simd::Gather, 3) | (Simd::Scatter, 4) => true,
            _ => op == Simd::Scatter && out.function.const_lane(args[4], 0).is_some(),
        };
        let native = is_native(op, share.bytes(), has_no_mask && !out.function[out.block].cold);
        let mut expander = Expander { out, slots: &mut slots, lanes, share };
        match op {
            Simd::MaskedStore if !(native && has_fast_masked_stores) => {
                expander.masked_store(args[0], args[1], args[2], native)
            }
            _ if native => return None,
            Simd::MaskedLoad => return Some(expander.masked_load(ty, args[0], args[1])),
            Simd::Gather => return Some(expander.gather(ty, &args)),
            _ => expander.scatter(&args),
        }
        Some(value)
    });
}

/// Stack space that all of a function's expansions share.
#[derive(Clone, Copy)]
enum Slot {
    Indices,
    Data,
}

struct Expander<'a, 'f> {
    out: &'a mut Builder<'f>,
    slots: &'a mut [Option<Value>; 2],
    lanes: u16,
    /// What one lane moves.
    share: Type,
}

/// The addresses of a gather or a scatter.
struct Addresses {
    base: Value,
    scale: i64,
    indices: Value,
    /// The indices in memory, from where they load faster than they extract. Constant ones need not be.
    spilled: Option<Value>,
}

impl Expander<'_, '_> {
    fn is_cold(&self) -> bool {
        self.out.function[self.out.block].cold
    }

    fn add_block(&mut self, cold: bool) -> Block {
        let cold = cold || self.is_cold();
        self.out.function.blocks.push(BlockData { cold, ..BlockData::default() })
    }

    fn slot(&mut self, which: Slot, bytes: u32) -> Value {
        let function = &mut *self.out.function;
        let slot = *self.slots[which as usize].get_or_insert_with(|| function.add_variable("", 0, 32));
        if let Op::VariableAddr(variable) = function[slot].op {
            function.variables[variable].size = function.variables[variable].size.max(bytes.into());
        }
        slot
    }

    fn spill(&mut self, which: Slot, vector: Value) -> Value {
        let slot = self.slot(which, self.out.ty(vector).bytes());
        self.out.store(slot, vector);
        slot
    }

    fn test(&mut self, op: Simd, mask: Value) -> Value {
        self.out.push(Op::Simd(op), if op == Simd::MaskBits { Type::I64 } else { Type::BOOL }, &[mask])
    }

    /// The type that moves a share in the fewest steps.
    fn piece(&self) -> Type {
        Scalar::int(8 * self.share.bytes()).map_or(self.share, |scalar| Type::new(scalar, 1))
    }

    fn share_at(&mut self, start: Value, lane: Value) -> Value {
        self.out.ptr_add(start, lane, self.share.bytes().into())
    }

    fn copy_share(&mut self, to: Value, from: Value) {
        let share = self.out.load(self.piece(), from);
        self.out.store(to, share);
    }

    /// A loop over the active lanes, which is slow but short.
    fn for_lanes(&mut self, mask: Option<Value>, body: impl FnOnce(&mut Self, Value)) {
        let bits = match mask {
            Some(mask) => self.test(Simd::MaskBits, mask),
            None => self.out.constant(Type::I64, u64::MAX >> (64 - self.lanes)),
        };
        let (round, after) = (self.add_block(false), self.add_block(false));
        self.out.jump(round, &[bits]);
        self.out.block = round;
        let left = self.out.function.add_param(round, Type::I64);
        let lane = self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[left]);
        body(self, lane);
        let below = self.out.binary_const(Binary::Add, left, u64::MAX);
        let rest = self.out.binary(Binary::And, left, below);
        let more = self.out.compare_const(Compare::Ne, rest, 0);
        self.out.branch(more, Edge::new(round, &[rest]), after);
        self.out.block = after;
    }

    fn copy_lanes(&mut self, to: Value, from: Value, mask: Value) {
        self.for_lanes(Some(mask), |this, lane| {
            let [to, from] = [to, from].map(|start| this.share_at(start, lane));
            this.copy_share(to, from);
        });
    }

    /// A load that stays within one page cannot fault, because an active lane is in that page, so it is done whole.
    fn masked_load(&mut self, ty: Type, pointer: Value, mask: Value) -> Value {
        let (crossing, partial, load) = (self.add_block(true), self.add_block(true), self.add_block(false));
        let source = self.out.function.add_param(load, self.out.ty(pointer));
        let address = self.out.cast(Cast::PtrToInt, pointer, Type::I64);
        let in_page = self.out.binary_const(Binary::And, address, PAGE - 1);
        let fits = self.out.compare_const(Compare::SLe, in_page, PAGE.wrapping_sub(ty.bytes().into()));
        self.out.branch(fits, Edge::new(load, &[pointer]), crossing);

        self.out.block = crossing;
        let all = self.test(Simd::All, mask);
        self.out.branch(all, Edge::new(load, &[pointer]), partial);

        self.out.block = partial;
        let copy = self.slot(Slot::Data, ty.bytes());
        self.copy_lanes(copy, pointer, mask);
        self.out.jump(load, &[copy]);

        self.out.block = load;
        self.out.load(ty, source)
    }

    /// Without mask registers, a plain store is much faster than a masked one.
    fn masked_store(&mut self, pointer: Value, x: Value, mask: Value, native: bool) {
        let (whole, partial, after) = (self.add_block(false), self.add_block(true), self.add_block(false));
        let all = self.test(Simd::All, mask);
        self.out.branch(all, whole, partial);

        self.out.block = whole;
        self.out.store(pointer, x);
        self.out.jump(after, &[]);

        self.out.block = partial;
        if native {
            self.out.push(Op::Simd(Simd::MaskedStore), Type::VOID, &[pointer, x, mask]);
        } else {
            let data = self.spill(Slot::Data, x);
            self.copy_lanes(pointer, data, mask);
        }
        self.out.jump(after, &[]);
        self.out.block = after;
    }

    fn addresses(&mut self, args: &[Value], must_spill: bool) -> Addresses {
        let (indices, scale) = (args[1], self.out.function.as_const(args[2]).expect("the scale is a constant") as i64);
        let spilled = (must_spill || self.out.function.const_lane(indices, 0).is_none())
            .then(|| self.spill(Slot::Indices, indices));
        Addresses { base: args[0], scale, indices, spilled }
    }

    fn index_at(&mut self, addresses: &Addresses, lane: Value) -> Value {
        let ty = self.out.ty(addresses.indices).lane();
        let Some(spilled) = addresses.spilled else {
            let known = self
                .out
                .function
                .as_const(lane)
                .and_then(|lane| self.out.function.const_lane(addresses.indices, lane as usize));
            return self.out.constant(Type::I64, ty.signed(known.expect("both are constants")) as u64);
        };
        let pointer = self.out.ptr_add(spilled, lane, ty.bytes().into());
        self.out.load(ty, pointer)
    }

    fn address_at(&mut self, addresses: &Addresses, lane: Value) -> Value {
        let index = self.index_at(addresses, lane);
        let index = self.out.resize(index, Type::I64, true);
        self.out.ptr_add(addresses.base, index, addresses.scale)
    }

    fn gather(&mut self, ty: Type, args: &[Value]) -> Value {
        let (mask, cold) = (args.get(3).copied(), self.is_cold());
        let addresses = self.addresses(args, cold || mask.is_some());
        if cold {
            let data = self.slot(Slot::Data, ty.bytes());
            self.for_lanes(mask, |this, lane| {
                let (far, near) = (this.address_at(&addresses, lane), this.share_at(data, lane));
                this.copy_share(near, far);
            });
            return self.out.load(ty, data);
        }
        if let Some(mask) = mask {
            self.follow_first_active(&addresses, mask);
        }
        let piece = self.piece();
        let per_group = (GROUP / piece.bytes()).clamp(1, self.lanes.into()) as u16;
        let mut groups = Vec::new();
        for lane in 0..self.lanes {
            let number = self.out.constant(Type::I64, lane.into());
            let pointer = self.address_at(&addresses, number);
            let mut loaded = self.out.load(piece, pointer);
            if per_group > 1 {
                let group = piece.with_lanes(per_group);
                let partial =
                    groups.pop_if(|_| lane % per_group != 0).unwrap_or_else(|| self.out.function.undef(group));
                loaded = self.out.push(Op::Insert(lane % per_group), group, &[partial, loaded]);
            }
            groups.push(loaded);
        }
        let all = self.out.build(&groups);
        self.out.cast(if ty.is_ptr() { Cast::IntToPtr } else { Cast::Bitcast }, all, ty)
    }

    /// Gives the inactive lanes an active one's index, so that all may load.
    fn follow_first_active(&mut self, addresses: &Addresses, mask: Value) {
        let bits = self.test(Simd::MaskBits, mask);
        let first = self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[bits]);
        let safe = self.index_at(addresses, first);
        let safe = self.out.splat(safe, self.lanes);
        let chosen = self.out.select(mask, addresses.indices, safe);
        self.spill(Slot::Indices, chosen);
    }

    fn scatter(&mut self, args: &[Value]) {
        let mask = args.get(4).copied();
        let is_active =
            |function: &Function, lane: u16| mask.map_or(Some(1), |mask| function.const_lane(mask, lane.into()));
        let in_loop = is_active(self.out.function, 0).is_none() || self.is_cold();
        let (addresses, data) = (self.addresses(args, in_loop), self.spill(Slot::Data, args[3]));
        let one = |this: &mut Self, lane: Value| {
            let (far, near) = (this.address_at(&addresses, lane), this.share_at(data, lane));
            this.copy_share(far, near);
        };
        if in_loop {
            return self.for_lanes(mask, one);
        }
        for lane in 0..self.lanes {
            if is_active(self.out.function, lane) == Some(1) {
                let number = self.out.constant(Type::I64, lane.into());
                one(self, number);
            }
        }
    }
}
