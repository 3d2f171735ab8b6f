//! Loads, stores and atomics. Cranelift has no masked access and no gather, so those are built from plain ones.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use lanecl_ir::*;
use smallvec::smallvec;

use super::function::{Lowering, REGISTER_BYTES, Reg, Regs, filled, lane_type, new_slot, reg_type};

const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();
/// The smallest page of any supported system. If one byte of a page can be read, all can.
const PAGE: i64 = 4096;

#[derive(Clone, Copy)]
enum Scratch {
    Indices,
    Data,
}

/// The addresses of a gather or a scatter.
struct Addresses {
    base: Reg,
    scale: i64,
    indices: Value,
    /// The indices in memory, from where they load faster than they extract.
    spilled: Reg,
}

/// The integers that cover the last `bytes` of a vector, fewer than a register's, as offsets and types.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, clif::Type)> {
    let sizes = [types::I64, types::I32, types::I16, types::I8].into_iter().filter(move |ty| bytes & ty.bytes() != 0);
    sizes.map(move |ty| (bytes & !(2 * ty.bytes() - 1), ty))
}

impl Lowering<'_> {
    pub fn memory(&mut self, inst: &Inst) -> Regs {
        if inst.op == Op::Fence {
            return self.fence();
        }
        let (pointer, args) = (self.scalar(inst.args[0]), &inst.args[..]);
        match inst.op {
            Op::Load(_) => return self.load(inst.ty, pointer),
            Op::Simd(Simd::MaskedLoad) => return self.masked_load(inst.ty, pointer, args[1]),
            Op::Simd(Simd::Gather) => return self.gather(inst, pointer),
            Op::Atomic(op) => return self.atomic(op, inst, pointer),
            Op::Store(_) => self.store(args[1], pointer),
            Op::Simd(Simd::MaskedStore) => self.masked_store(args[1], pointer, args[2]),
            Op::Simd(Simd::Scatter) => self.scatter(inst, pointer),
            ref op => unreachable!("{op:?} is lowered before the back end"),
        }
        Regs::new()
    }

    fn load(&mut self, ty: Type, pointer: Reg) -> Regs {
        if !ty.is_vector() {
            return smallvec![self.out.ins().load(lane_type(ty), FLAGS, pointer, 0)];
        }
        let whole = ty.bytes() - ty.bytes() % REGISTER_BYTES;
        let mut regs: Regs =
            (0..whole as i32).step_by(16).map(|at| self.out.ins().load(reg_type(ty), FLAGS, pointer, at)).collect();
        let mut last = None;
        for (at, piece) in pieces(ty.bytes() - whole) {
            let scalar = self.out.ins().load(piece, FLAGS, pointer, (whole + at) as i32);
            last = Some(self.insert(last, scalar, at / piece.bytes()));
        }
        regs.extend(last.map(|reg| self.bitcast(reg, reg_type(ty))));
        regs
    }

    /// Puts a scalar in a lane of its own size. Without a register, the lane is 0.
    fn insert(&mut self, reg: Option<Reg>, scalar: Reg, lane: u32) -> Reg {
        let ty = filled(self.type_of(scalar));
        let Some(reg) = reg else { return self.first_lane(scalar) };
        let reg = self.bitcast(reg, ty);
        self.out.ins().insertlane(reg, scalar, lane as u8)
    }

    fn store(&mut self, x: Value, pointer: Reg) {
        let regs = self.regs(x);
        self.store_bytes(&regs, 0, self.source.ty(x).bytes(), pointer);
    }

    /// Stores some bytes of a value. They start a register, or are a power of two and aligned to that.
    fn store_bytes(&mut self, regs: &[Reg], start: u32, bytes: u32, pointer: Reg) {
        let reg_at = |at: u32| regs[((start + at) / REGISTER_BYTES) as usize];
        if !self.type_of(regs[0]).is_vector() {
            self.out.ins().store(FLAGS, regs[0], pointer, 0);
            return;
        }
        let whole = bytes - bytes % REGISTER_BYTES;
        for at in (0..whole).step_by(16) {
            self.out.ins().store(FLAGS, reg_at(at), pointer, at as i32);
        }
        for (at, piece) in pieces(bytes - whole) {
            let reg = self.bitcast(reg_at(whole), filled(piece));
            let scalar = self.out.ins().extractlane(reg, ((start + at) % REGISTER_BYTES / piece.bytes()) as u8);
            self.out.ins().store(FLAGS, scalar, pointer, (whole + at) as i32);
        }
    }

    fn copy(&mut self, to: Reg, from: Reg, bytes: u32) {
        let whole = bytes - bytes % REGISTER_BYTES;
        let registers = (0..whole).step_by(16).map(|at| (at, types::I8X16));
        for (at, ty) in registers.chain(pieces(bytes - whole).map(|(at, ty)| (whole + at, ty))) {
            let piece = self.out.ins().load(ty, FLAGS, from, at as i32);
            self.out.ins().store(FLAGS, piece, to, at as i32);
        }
    }

    fn scratch(&mut self, which: Scratch, bytes: u32) -> Reg {
        let slot = *self.scratch[which as usize].get_or_insert_with(|| new_slot(&mut self.out, bytes));
        let size = &mut self.out.func.sized_stack_slots[slot].size;
        *size = bytes.next_multiple_of(REGISTER_BYTES).max(*size);
        self.out.ins().stack_addr(types::I64, slot, 0)
    }

    fn spill(&mut self, which: Scratch, regs: &[Reg]) -> Reg {
        let bytes = regs.len() as u32 * REGISTER_BYTES;
        let pointer = self.scratch(which, bytes);
        self.store_bytes(regs, 0, bytes, pointer);
        pointer
    }

    /// Emits a loop over the lanes whose bits are set. There is at least one.
    fn for_lanes(&mut self, bits: Reg, cold: bool, body: impl FnOnce(&mut Self, Reg)) {
        let (round, after) = (self.add_block(cold), self.add_block(cold));
        let left = self.out.append_block_param(round, types::I64);
        self.out.ins().jump(round, &[bits.into()]);
        self.out.switch_to_block(round);
        let lane = self.out.ins().ctz(left);
        body(self, lane);
        let below = self.out.ins().iadd_imm_s(left, -1);
        let rest = self.out.ins().band(left, below);
        self.out.ins().brif(rest, round, &[rest.into()], after, &[]);
        self.out.switch_to_block(after);
    }

    /// Copies the active lanes' shares of `bytes` adjacent bytes.
    fn copy_lanes(&mut self, to: Reg, from: Reg, bytes: u32, mask: Value, cold: bool) {
        let (share, bits) = (bytes / u32::from(self.source.ty(mask).lanes), self.mask_bits(mask));
        self.for_lanes(bits, cold, |this, lane| {
            let [to, from] = [to, from].map(|start| this.indexed(start, lane, share.into()));
            this.copy(to, from, share);
        });
    }

    /// A load that stays within one page cannot fault, because an active lane is in that page, so it is done whole.
    fn masked_load(&mut self, ty: Type, pointer: Reg, mask: Value) -> Regs {
        let (crossing, partial, load) = (self.add_block(true), self.add_block(true), self.add_block(false));
        let source = self.out.append_block_param(load, types::I64);
        let in_page = self.out.ins().band_imm_u(pointer, PAGE - 1);
        let fits = self.out.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, in_page, PAGE - i64::from(ty.bytes()));
        self.out.ins().brif(fits, load, &[pointer.into()], crossing, &[]);

        self.aside = true;
        self.out.switch_to_block(crossing);
        let all = self.all(mask);
        self.out.ins().brif(all, load, &[pointer.into()], partial, &[]);
        self.out.switch_to_block(partial);
        let copy = self.scratch(Scratch::Data, ty.bytes());
        self.copy_lanes(copy, pointer, ty.bytes(), mask, true);
        self.out.ins().jump(load, &[copy.into()]);
        self.aside = false;

        self.out.switch_to_block(load);
        self.load(ty, source)
    }

    fn masked_store(&mut self, x: Value, pointer: Reg, mask: Value) {
        let (whole, partial, after) = (self.add_block(false), self.add_block(true), self.add_block(false));
        let all = self.all(mask);
        self.out.ins().brif(all, whole, &[], partial, &[]);

        self.aside = true;
        self.out.switch_to_block(partial);
        let regs = self.regs(x);
        let data = self.spill(Scratch::Data, &regs);
        self.copy_lanes(pointer, data, self.source.ty(x).bytes(), mask, true);
        self.out.ins().jump(after, &[]);
        self.out.switch_to_block(whole);
        self.store(x, pointer);
        self.out.ins().jump(after, &[]);
        self.aside = false;

        self.out.switch_to_block(after);
    }

    fn addresses(&mut self, inst: &Inst, base: Reg, in_loop: bool) -> Addresses {
        let (indices, scale) =
            (inst.args[1], self.source.as_const(inst.args[2]).expect("the scale is a constant") as i64);
        if self.source.const_lane(indices, 0).is_some() && !in_loop {
            return Addresses { base, scale, indices, spilled: base };
        }
        let regs = self.regs(indices);
        Addresses { base, scale, indices, spilled: self.spill(Scratch::Indices, &regs) }
    }

    fn load_index(&mut self, addresses: &Addresses, lane: Reg) -> Reg {
        let ty = self.source.ty(addresses.indices).lane();
        let pointer = self.indexed(addresses.spilled, lane, ty.bytes().into());
        self.out.ins().load(lane_type(ty), FLAGS, pointer, 0)
    }

    fn at_index(&mut self, addresses: &Addresses, index: Reg) -> Reg {
        let index = self.scalar_cast(Cast::SExt, index, self.source.ty(addresses.indices).lane(), Type::I64);
        self.indexed(addresses.base, index, addresses.scale)
    }

    fn address_of(&mut self, addresses: &Addresses, lane: u32) -> Reg {
        let ty = self.source.ty(addresses.indices);
        if let Some(index) =
            self.source.const_lane(addresses.indices, lane as usize).filter(|_| addresses.spilled == addresses.base)
        {
            return self.out.ins().iadd_imm_s(addresses.base, ty.signed(index).wrapping_mul(addresses.scale));
        }
        let index = self.out.ins().load(lane_type(ty), FLAGS, addresses.spilled, (lane * ty.lane_bytes()) as i32);
        self.at_index(addresses, index)
    }

    /// Moves each active lane's share between the stack and its address, in a loop, which is slow but short.
    fn transfer_in_loop(&mut self, addresses: &Addresses, mask: Option<Value>, data: Reg, share: u32, loads: bool) {
        let bits = match mask {
            Some(mask) => self.mask_bits(mask),
            None => self.int(types::I64, u64::MAX >> (64 - self.source.ty(addresses.indices).lanes)),
        };
        self.for_lanes(bits, false, |this, lane| {
            let index = this.load_index(addresses, lane);
            let (far, near) = (this.at_index(addresses, index), this.indexed(data, lane, share.into()));
            if loads { this.copy(near, far, share) } else { this.copy(far, near, share) }
        });
    }

    fn gather(&mut self, inst: &Inst, base: Reg) -> Regs {
        let (mask, cold) = (inst.args.get(3).copied(), self.source[self.block].cold);
        let addresses = self.addresses(inst, base, cold || mask.is_some());
        let lanes = u32::from(self.source.ty(addresses.indices).lanes);
        let share = inst.ty.bytes() / lanes;
        if cold {
            let data = self.scratch(Scratch::Data, inst.ty.bytes());
            self.transfer_in_loop(&addresses, mask, data, share, true);
            return self.load(inst.ty, data);
        }
        if let Some(mask) = mask {
            self.follow_first_active(&addresses, mask);
        }
        let mut regs = Regs::new();
        for lane in 0..lanes {
            let pointer = self.address_of(&addresses, lane);
            let Some(piece) = clif::Type::int_with_byte_size(share as u16).filter(|_| share < REGISTER_BYTES) else {
                regs.extend(self.load(inst.ty.with_lanes(inst.ty.lanes / lanes as u16), pointer));
                continue;
            };
            let position = lane * share % REGISTER_BYTES / share;
            let partial = if position == 0 { None } else { regs.pop() };
            let partial = partial.map(|reg| self.bitcast(reg, filled(piece)));
            let scalar = self.out.ins().load(piece, FLAGS, pointer, 0);
            regs.push(self.insert(partial, scalar, position));
        }
        regs.into_iter().map(|reg| self.bitcast(reg, reg_type(inst.ty))).collect()
    }

    /// Gives the inactive lanes an active one's index, so that all may load.
    fn follow_first_active(&mut self, addresses: &Addresses, mask: Value) {
        let (ty, bits) = (self.source.ty(addresses.indices), self.mask_bits(mask));
        let first = self.out.ins().ctz(bits);
        let safe = self.load_index(addresses, first);
        let safe = self.out.ins().splat(reg_type(ty), safe);
        let (masks, indices) = (self.at_width(mask, ty.lane_bits()), self.regs(addresses.indices));
        let chosen: Regs = masks.into_iter().zip(indices).map(|(mask, own)| self.blend(mask, own, safe)).collect();
        self.spill(Scratch::Indices, &chosen);
    }

    fn scatter(&mut self, inst: &Inst, base: Reg) {
        let (mask, regs) = (inst.args.get(4).copied(), self.regs(inst.args[3]));
        let in_loop = mask.is_some() || self.source[self.block].cold;
        let addresses = self.addresses(inst, base, in_loop);
        let lanes = u32::from(self.source.ty(addresses.indices).lanes);
        let share = self.source.ty(inst.args[3]).bytes() / lanes;
        if in_loop {
            let data = self.spill(Scratch::Data, &regs);
            return self.transfer_in_loop(&addresses, mask, data, share, false);
        }
        for lane in 0..lanes {
            let pointer = self.address_of(&addresses, lane);
            self.store_bytes(&regs, lane * share, share, pointer);
        }
    }

    fn fence(&mut self) -> Regs {
        self.out.ins().fence();
        Regs::new()
    }

    fn atomic(&mut self, op: Atomic, inst: &Inst, pointer: Reg) -> Regs {
        let (ty, x) = (lane_type(inst.ty), self.scalar(inst.args[1]));
        // A work-group runs on one thread, so its local memory needs no lock.
        let is_local = self.source.ty(inst.args[0]).space() == Some(Space::Local);
        let (update, binary) = match op {
            Atomic::Load if is_local => return self.load(inst.ty, pointer),
            Atomic::Load => return smallvec![self.out.ins().atomic_load(ty, FLAGS, pointer)],
            Atomic::Store => {
                let _ = if is_local {
                    self.out.ins().store(FLAGS, x, pointer, 0)
                } else {
                    self.out.ins().atomic_store(FLAGS, x, pointer)
                };
                return Regs::new();
            }
            Atomic::CompareExchange if !is_local => {
                let new = self.scalar(inst.args[2]);
                return smallvec![self.out.ins().atomic_cas(FLAGS, pointer, x, new)];
            }
            Atomic::Exchange | Atomic::CompareExchange => (AtomicRmwOp::Xchg, None),
            Atomic::Add => (AtomicRmwOp::Add, Some(Binary::Add)),
            Atomic::Sub => (AtomicRmwOp::Sub, Some(Binary::Sub)),
            Atomic::And => (AtomicRmwOp::And, Some(Binary::And)),
            Atomic::Or => (AtomicRmwOp::Or, Some(Binary::Or)),
            Atomic::Xor => (AtomicRmwOp::Xor, Some(Binary::Xor)),
            Atomic::SMin => (AtomicRmwOp::Smin, Some(Binary::SMin)),
            Atomic::SMax => (AtomicRmwOp::Smax, Some(Binary::SMax)),
            Atomic::UMin => (AtomicRmwOp::Umin, Some(Binary::UMin)),
            Atomic::UMax => (AtomicRmwOp::Umax, Some(Binary::UMax)),
        };
        if !is_local {
            return smallvec![self.out.ins().atomic_rmw(ty, FLAGS, update, pointer, x)];
        }
        let old = self.out.ins().load(ty, FLAGS, pointer, 0);
        let new = match binary {
            Some(binary) => self.binary(binary, old, x),
            None if op == Atomic::Exchange => x,
            None => {
                let (expected, new) = (self.out.ins().icmp(IntCC::Equal, old, x), self.scalar(inst.args[2]));
                self.out.ins().select(expected, new, old)
            }
        };
        self.out.ins().store(FLAGS, new, pointer, 0);
        smallvec![old]
    }
}
