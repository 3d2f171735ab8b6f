//! Copies and fills of memory, as loads and stores that vectorise like any other.

use lanecl_ir::*;
use lanecl_opt::ssa;

/// A copy of more pieces than this becomes a loop.
const MOST_PIECES: u64 = 8;

pub fn expand(function: &mut Function) -> bool {
    ssa::expand_insts(function, |builder, value| {
        let (Op::Copy(access) | Op::Fill(access)) = builder.function[value].op else { return None };
        let args = builder.function[value].args.clone();
        let length = builder.function.as_const(args[2]);
        // Lanes of the data's own size keep a private array's layout by lane possible.
        let unit = length.map_or(1, |length| 1 << (length | u64::from(access.align.max(1)) | 8).trailing_zeros());
        let scalar = Scalar::int(8 * unit as u32).expect("a power of two up to 8");
        let transfer = Transfer { to: args[0], from: args[1], access: Access { align: unit as u32, ..access } };
        let Some(length) = length else {
            transfer.repeat(builder, Type::I8, args[2]);
            return Some(value);
        };
        let piece = Type::new(scalar, (16 / unit).min(4) as u16);
        let mut done = 0;
        if length / u64::from(piece.bytes()) > MOST_PIECES {
            let count = builder.constant(Type::I64, length / u64::from(piece.bytes()));
            transfer.repeat(builder, piece, count);
            done = length - length % u64::from(piece.bytes());
        }
        while done < length {
            let ty = piece.with_lanes(((length - done) / unit).min(piece.lanes.into()) as u16);
            let offset = builder.constant(Type::I64, done);
            transfer.one(builder, ty, offset, 1);
            done += u64::from(ty.bytes());
        }
        Some(value)
    })
}

struct Transfer {
    to: Value,
    /// A pointer, or the byte to fill with.
    from: Value,
    access: Access,
}

impl Transfer {
    fn one(&self, builder: &mut Builder, ty: Type, index: Value, scale: i64) {
        let x = if builder.ty(self.from).is_ptr() {
            let from = builder.ptr_add(self.from, index, scale);
            builder.push(Op::Load(self.access), ty, &[from])
        } else {
            let byte = builder.resize(self.from, ty.lane(), false);
            let lane = builder.binary_const(Binary::Mul, byte, u64::MAX / 0xff);
            builder.splat(lane, ty.lanes)
        };
        let to = builder.ptr_add(self.to, index, scale);
        builder.push(Op::Store(self.access), Type::VOID, &[to, x]);
    }

    fn repeat(&self, builder: &mut Builder, ty: Type, count: Value) {
        let [round, after] = [(); 2].map(|()| builder.function.add_block());
        let zero = builder.constant(Type::I64, 0);
        let any = builder.compare(Compare::Ne, count, zero);
        builder.branch(any, Edge::new(round, &[zero]), after);
        builder.block = round;
        let index = builder.function.add_param(round, Type::I64);
        self.one(builder, ty, index, ty.bytes().into());
        let next = builder.binary_const(Binary::Add, index, 1);
        let more = builder.compare(Compare::ULt, next, count);
        builder.branch(more, Edge::new(round, &[next]), after);
        builder.block = after;
    }
}
