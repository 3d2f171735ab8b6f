//! Operations that the host or the arena's layout answers, and those that have nothing left to do.

use lanecl_abi::HostCall;
use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::analysis::alias::Origins;
use lanecl_opt::{eval, ssa};

use crate::env::{Env, word};

pub const HOST_POINTER: Type = Type::ptr(Space::Generic);

/// The first operand is the call's number, for which a back end leaves a relocation.
pub fn call_host(builder: &mut Builder, call: HostCall, ty: Type, args: &[Value]) -> Value {
    let number = builder.constant(Type::I64, u32::from(call).into());
    let args: Values = [number].iter().chain(args).copied().collect();
    builder.push(Op::CallHost, ty, &args)
}

pub fn expand(function: &mut Function, has_fma: bool) {
    let origins = Origins::new(function, &Cfg::new(function));
    ssa::expand_insts(function, |builder, value| {
        let Inst { op, ty, args, .. } = &builder.function[value];
        let (ty, mut args) = (*ty, args.clone());
        match *op {
            Op::LifetimeStart | Op::LifetimeEnd => Some(value),
            Op::HasFma => Some(builder.constant(ty, has_fma.into())),
            Op::Libm(function) => Some(call_host(builder, HostCall::Math(function), ty, &args)),
            Op::Printf => {
                args.insert(0, Env::Context.read(builder, HOST_POINTER));
                Some(call_host(builder, HostCall::Printf, ty, &args))
            }
            Op::Service(service) => {
                args.resize(4, builder.constant(Type::I64, 0));
                args.insert(0, builder.constant(Type::I64, service as u64));
                args.insert(0, Env::Context.read(builder, HOST_POINTER));
                Some(call_host(builder, HostCall::Service, ty, &args))
            }
            Op::InSpace(space) => Some(in_space(builder, args[0], origins.space(builder.function, args[0]), space)),
            // A back end sees from the pointer's type that only this thread can reach the word.
            Op::Atomic(op) if origins.space(builder.function, args[0]) == Space::Local => {
                args[0] = builder.cast(Cast::Space, args[0], Type::ptr(Space::Local));
                Some(builder.push(Op::Atomic(op), ty, &args))
            }
            _ => None,
        }
    });
}

fn in_space(builder: &mut Builder, pointer: Value, known: Space, asked: Space) -> Value {
    let address = builder.cast(Cast::PtrToInt, pointer, Type::I64);
    let inside = if known == Space::Generic {
        let arena = Env::Arena.read(builder, Type::ptr(Space::Local));
        let arena = builder.cast(Cast::PtrToInt, arena, Type::I64);
        let offset = builder.binary(Binary::Sub, address, arena);
        let [is_local, in_arena] = [word::FRAMES, word::ARENA_BYTES].map(|end| {
            let end = Env::Word(end).read(builder, Type::I64);
            builder.compare(Compare::ULt, offset, end)
        });
        match asked {
            Space::Local => is_local,
            Space::Private => builder.binary(Binary::Xor, in_arena, is_local),
            _ => builder.not(in_arena),
        }
    } else {
        builder.constant(Type::BOOL, (known == asked).into())
    };
    let is_null = builder.compare_const(Compare::Eq, address, 0);
    builder.binary(Binary::Or, inside, is_null)
}

/// Sub-group operations when a sub-group is one work-item.
pub fn expand_lone_sub_groups(function: &mut Function) {
    ssa::expand_insts(function, |builder, value| {
        let inst = &builder.function[value];
        let (ty, x) = (inst.ty, *inst.args.first()?);
        match inst.op {
            Op::SubGroup(SubGroup::Ballot) => Some(builder.cast(Cast::ZExt, x, ty)),
            Op::Scan(Scan::Exclusive, op) => Some(builder.constant(ty, eval::identity(op, ty))),
            Op::SubGroup(_) | Op::Scan(..) | Op::Simd(Simd::InAllLanes) => Some(x),
            _ => None,
        }
    });
}
