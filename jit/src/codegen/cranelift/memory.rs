//! Loads, stores and atomics.

use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use lanecl_ir::*;
use smallvec::smallvec;

use super::function::{Lowering, REGISTER_BYTES, Reg, Regs, filled, lane_type, reg_count, reg_type};

const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// The integers that cover the last `bytes` of a vector, fewer than a register's, as offsets and types.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, clif::Type)> {
    let sizes = [types::I64, types::I32, types::I16, types::I8].into_iter().filter(move |ty| bytes & ty.bytes() != 0);
    sizes.map(move |ty| (bytes & !(2 * ty.bytes() - 1), ty))
}

impl Lowering<'_> {
    pub fn memory(&mut self, inst: &Inst) -> Regs {
        if inst.op == Op::Fence {
            self.out.ins().fence();
            return Regs::new();
        }
        let pointer = self.scalar(inst.args[0]);
        match inst.op {
            Op::Load(_) => return self.load(inst.ty, pointer),
            Op::Store(_) => self.store(inst.args[1], pointer),
            Op::Atomic(Atomic::Store) => {
                let x = self.scalar(inst.args[1]);
                self.out.ins().atomic_store(FLAGS, x, pointer);
            }
            Op::Atomic(op) => return smallvec![self.atomic(op, inst, pointer)],
            ref op => unreachable!("{op:?} is lowered before the back end"),
        }
        Regs::new()
    }

    /// A scalar load together with its only use, where that is cheaper than the two apart. Cranelift would join them
    /// only if nothing that follows from them had two uses. It gives both values, since a later instruction may look
    /// through the use to the load.
    pub fn load_for(&mut self, load: Value, user: Value) -> Option<(Reg, Regs)> {
        let (inst, next) = (&self.source[load], &self.source[user]);
        let is_word = matches!(inst.op, Op::Load(_)) && matches!(inst.ty, Type::I32 | Type::I64);
        (is_word && self.is_last_use[load.index()] && next.args[..] == [load]).then_some(())?;
        match next.op {
            Op::Cast(Cast::SExt) => {
                let pointer = self.scalar(inst.args[0]);
                let wide = self.out.ins().sload32(FLAGS, pointer, 0);
                Some((self.out.ins().ireduce(types::I32, wide), smallvec![wide]))
            }
            // As a float it goes straight to a vector register.
            Op::Splat => {
                let (pointer, float) =
                    (self.scalar(inst.args[0]), if inst.ty == Type::I32 { types::F32 } else { types::F64 });
                let scalar = self.out.ins().load(float, FLAGS, pointer, 0);
                let vector = self.out.ins().splat(filled(float), scalar);
                let copies = smallvec![self.bitcast(vector, reg_type(next.ty)); reg_count(next.ty)];
                Some((self.bitcast(scalar, lane_type(inst.ty)), copies))
            }
            _ => None,
        }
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
            last = Some(match last.map(|reg| self.bitcast(reg, filled(piece))) {
                Some(reg) => self.out.ins().insertlane(reg, scalar, (at / piece.bytes()) as u8),
                None => self.first_lane(scalar),
            });
        }
        regs.extend(last.map(|reg| self.bitcast(reg, reg_type(ty))));
        regs
    }

    fn store(&mut self, x: Value, pointer: Reg) {
        let (ty, regs) = (self.source.ty(x), self.regs(x));
        let rest = if ty.is_vector() { ty.bytes() % REGISTER_BYTES } else { 0 };
        let (whole, last) = regs.split_at(regs.len() - usize::from(rest > 0));
        for (at, &reg) in (0..).step_by(16).zip(whole) {
            self.out.ins().store(FLAGS, reg, pointer, at);
        }
        for (at, piece) in pieces(rest) {
            let reg = self.bitcast(last[0], filled(piece));
            let scalar = self.out.ins().extractlane(reg, (at / piece.bytes()) as u8);
            self.out.ins().store(FLAGS, scalar, pointer, (ty.bytes() - rest + at) as i32);
        }
    }

    fn atomic(&mut self, op: Atomic, inst: &Inst, pointer: Reg) -> Reg {
        let (ty, x) = (lane_type(inst.ty), self.scalar(inst.args[1]));
        let update = match op {
            Atomic::Load => return self.out.ins().atomic_load(ty, FLAGS, pointer),
            Atomic::CompareExchange => {
                let new = self.scalar(inst.args[2]);
                return self.out.ins().atomic_cas(FLAGS, pointer, x, new);
            }
            Atomic::Exchange | Atomic::Store => AtomicRmwOp::Xchg,
            Atomic::Add => AtomicRmwOp::Add,
            Atomic::Sub => AtomicRmwOp::Sub,
            Atomic::And => AtomicRmwOp::And,
            Atomic::Or => AtomicRmwOp::Or,
            Atomic::Xor => AtomicRmwOp::Xor,
            Atomic::SMin => AtomicRmwOp::Smin,
            Atomic::SMax => AtomicRmwOp::Smax,
            Atomic::UMin => AtomicRmwOp::Umin,
            Atomic::UMax => AtomicRmwOp::Umax,
            Atomic::FAdd => unreachable!("it was legalised"),
        };
        self.out.ins().atomic_rmw(ty, FLAGS, update, pointer, x)
    }
}
