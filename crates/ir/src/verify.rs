//! Checks that a function is well formed, so that passes may index and match freely.

use cranelift_entity::EntityRef;

use crate::cfg::{Cfg, Dominators};
use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR in '{function}': {reason}")]
pub struct VerifyError {
    pub function: String,
    pub reason: String,
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks a function against the module that its ids refer to.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), VerifyError> {
    check_function(module, function).map_err(|reason| VerifyError { function: function.name.clone(), reason })
}

fn require(holds: bool, reason: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason()) }
}

fn check_function(module: &Module, function: &Function) -> Result<(), String> {
    for edge in function.blocks.values().flat_map(|block| block.end.edges()) {
        require(function.blocks.is_valid(edge.to) && edge.to != Function::ENTRY, || format!("an edge to {}", edge.to))?;
    }
    let arg_count = function.kernel.as_ref().map_or(function.params().len(), |kernel| kernel.args.len());
    require(arg_count == function.params().len(), || "the kernel's arguments are not its parameters".into())?;

    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut defined: Vec<Option<Block>> = vec![None; function.insts.len()];
    for &block in &cfg.order {
        let data = &function[block];
        let check_use = |value: Value, defined: &[Option<Block>]| match function.insts.get(value) {
            Some(inst) if inst.op.is_floating() => check_inst(module, function, value),
            Some(inst)
                if !inst.ty.is_void() && defined[value.index()].is_some_and(|at| dominators.dominates(at, block)) =>
            {
                Ok(())
            }
            _ => Err(format!("{block} uses {value} where it has no value")),
        };
        for (position, &value) in data.params.iter().chain(&data.body).enumerate() {
            let inst = function.insts.get(value).ok_or_else(|| format!("{value} does not exist"))?;
            let in_place = (inst.op == Op::Param) == (position < data.params.len()) && !inst.op.is_floating();
            require(in_place && defined[value.index()].is_none(), || format!("{value} is misplaced in {block}"))?;
            inst.args.iter().try_for_each(|&arg| check_use(arg, &defined))?;
            check_inst(module, function, value)?;
            defined[value.index()] = Some(block);
        }
        data.end.uses().try_for_each(|value| check_use(value, &defined))?;
        require(end_is_typed(function, &data.end), || format!("the end of {block} has the wrong types"))?;
    }
    Ok(())
}

fn end_is_typed(function: &Function, end: &Terminator) -> bool {
    let types = |values: &[Value]| values.iter().map(|&value| function.ty(value)).collect::<Vec<_>>();
    let operand = match end {
        Terminator::Branch(condition, _) => function.ty(*condition) == Type::BOOL,
        Terminator::Return(value) => value.map_or(Type::VOID, |value| function.ty(value)) == function.result,
        _ => true,
    };
    operand && end.edges().iter().all(|edge| types(&edge.args) == types(&function[edge.to].params))
}

fn check_inst(module: &Module, function: &Function, value: Value) -> Result<(), String> {
    let inst = &function[value];
    let args: Vec<Type> = inst.args.iter().map(|&arg| function.ty(arg)).collect();
    let placed = inst.place == Place::NONE || function.places.is_valid(inst.place);
    require(placed && is_typed(module, function, &inst.op, inst.ty, &args), || {
        format!("{value}: {:?} cannot give {} from {args:?}", inst.op, inst.ty)
    })
}

fn is_pointer(ty: Type) -> bool {
    ty.is_ptr() && !ty.is_vector()
}

fn is_storable(ty: Type) -> bool {
    ty.bytes() > 0
}

fn is_typed(module: &Module, function: &Function, op: &Op, ty: Type, args: &[Type]) -> bool {
    const I32: Type = Type::I32;
    const I64: Type = Type::I64;
    let joined_lanes = || {
        let alike = !args.is_empty() && args.iter().all(|arg| arg.scalar == ty.scalar);
        alike.then(|| args.iter().map(|arg| u32::from(arg.lanes)).sum::<u32>())
    };
    match (op, args) {
        (Op::Param | Op::Undef, []) => !ty.is_void(),
        (Op::Const(bits), []) => !ty.is_void() && bits & !ty.lane_mask() == 0,
        (Op::ConstVector(lanes), []) => lanes.len() == usize::from(ty.lanes),
        (Op::GlobalAddr(id), []) => module.globals.get(*id).is_some_and(|global| ty == Type::ptr(global.space)),
        (Op::VariableAddr(id), []) => function.variables.is_valid(*id) && ty == Type::ptr(Space::Private),
        (Op::Unary(op), &[x]) => x == ty && if *op <= Unary::Popcount { ty.is_int() } else { ty.is_float() },
        (Op::Binary(op), &[x, y]) => x == ty && y == ty && binary_takes(*op, ty),
        (Op::NoWrap(Binary::Add | Binary::Sub | Binary::Mul), &[x, y]) => x == ty && y == ty && ty.is_int(),
        (Op::MulAdd | Op::Fma, [_, _, _]) => ty.is_float() && args.iter().all(|&arg| arg == ty),
        (Op::HasFma, []) => ty == Type::BOOL,
        (Op::Compare(op), &[x, y]) => {
            let ordered = !x.is_bool() || matches!(op, Compare::Eq | Compare::Ne);
            x == y && ty == x.with_scalar(Scalar::Bool) && op.is_float() == x.is_float() && ordered
        }
        (Op::Select, &[test, x, y]) => {
            x == ty && y == ty && (test == Type::BOOL || test == ty.with_scalar(Scalar::Bool))
        }
        (Op::Cast(op), &[from]) => cast_takes(*op, from, ty),
        (Op::Splat, &[x]) => x == ty.lane() && ty.is_vector(),
        (Op::Build, _) => joined_lanes() == Some(ty.lanes.into()),
        (Op::Extract(lane), &[x]) => x.lane() == ty && *lane < x.lanes && x.is_vector(),
        (Op::Insert(lane), &[x, y]) => x == ty && y == ty.lane() && *lane < x.lanes && x.is_vector(),
        (Op::Shuffle(lanes), _) => {
            let in_range = joined_lanes().is_some_and(|count| lanes.iter().all(|&lane| u32::from(lane) < count));
            in_range && ty.is_vector() && lanes.len() == usize::from(ty.lanes)
        }
        (Op::PtrAdd(_), &[pointer, index]) => pointer == ty && ty.is_ptr() && index == ty.as_int(),
        (Op::InSpace(_), &[pointer]) => is_pointer(pointer) && ty == Type::BOOL,
        (Op::Load(_), &[pointer]) => is_pointer(pointer) && is_storable(ty),
        (Op::Store(_), &[pointer, x]) => is_pointer(pointer) && is_storable(x) && ty.is_void(),
        (Op::Copy(_), &[to, from, I64]) => is_pointer(to) && is_pointer(from) && ty.is_void(),
        (Op::Fill(_), &[to, Type::I8, I64]) => is_pointer(to) && ty.is_void(),
        (Op::LifetimeStart | Op::LifetimeEnd, &[pointer]) => is_pointer(pointer) && ty.is_void(),
        (Op::Atomic(op), &[pointer, ref operands @ .., I32, I32]) => {
            is_pointer(pointer) && atomic_takes(*op, ty, operands)
        }
        (Op::Fence, [I32, I32, I32]) | (Op::Barrier | Op::SubGroup(SubGroup::Barrier), [I32, I32]) => ty.is_void(),
        (Op::Geometry(_), [I32]) | (Op::SubGroup(SubGroup::Ballot), [Type::BOOL]) => ty == I64,
        (Op::Query(_), []) => ty == I32,
        (Op::SubGroup(SubGroup::Shuffle), &[x, I32]) => x == ty && !ty.is_vector() && is_storable(ty),
        (Op::Scan(_, op), &[x]) => x == ty && !ty.is_vector() && is_storable(ty) && binary_takes(*op, ty),
        (Op::Call(callee) | Op::CallEach(callee), _) => module.functions.get(*callee).is_some_and(|callee| {
            let widen = |scalar: Type| if matches!(op, Op::CallEach(_)) { scalar.with_lanes(ty.lanes) } else { scalar };
            widen(callee.result) == ty && callee.param_types().into_iter().map(widen).eq(args.iter().copied())
        }),
        (Op::Libm(_), [Type::F64, Type::F64]) => ty == Type::F64,
        (Op::Printf, &[format, record, I64]) => is_pointer(format) && is_pointer(record) && ty == I32,
        (Op::Service(_), _) => ty == I64 && args.len() <= 4 && args.iter().all(|&arg| arg == I64 || is_pointer(arg)),
        (Op::Hint(hint), _) => hint_takes(*hint, ty, args),
        (Op::Simd(op), _) => simd_takes(*op, ty, args),
        (Op::Env(_), _) => args.is_empty() || args == [ty],
        (Op::CallHost, [I64, rest @ ..]) => rest.iter().all(|arg| !arg.is_vector()),
        _ => false,
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    match op {
        Binary::And | Binary::Or | Binary::Xor => ty.is_int() || ty.is_bool(),
        _ if op.is_float() => ty.is_float(),
        _ => ty.is_int(),
    }
}

fn cast_takes(op: Cast, from: Type, to: Type) -> bool {
    let is_number = |ty: Type| ty.is_int() || ty.is_float();
    match op {
        Cast::Bitcast => is_number(from) && is_number(to) && from.bytes() == to.bytes(),
        _ if from.lanes != to.lanes => false,
        Cast::Trunc => from.is_int() && to.is_int() && to.lane_bits() < from.lane_bits(),
        Cast::ZExt | Cast::SExt => {
            (from.is_int() || from.is_bool()) && to.is_int() && to.lane_bits() > from.lane_bits()
        }
        Cast::FloatResize => from.is_float() && to.is_float() && from != to,
        Cast::SToF | Cast::UToF => from.is_int() && to.is_float(),
        Cast::FToS | Cast::FToU => from.is_float() && to.is_int(),
        Cast::PtrToInt => from.is_ptr() && to.scalar == Scalar::I64,
        Cast::IntToPtr => from.scalar == Scalar::I64 && to.is_ptr(),
        Cast::Space => from.is_ptr() && to.is_ptr(),
    }
}

fn atomic_takes(op: Atomic, ty: Type, operands: &[Type]) -> bool {
    let is_word = |ty: Type| ty.is_int() && !ty.is_vector();
    match (op, operands) {
        (Atomic::Store, &[x]) => ty.is_void() && is_word(x),
        (Atomic::Load, []) => is_word(ty),
        (Atomic::CompareExchange, &[x, y]) => is_word(ty) && x == ty && y == ty,
        (Atomic::Store | Atomic::Load | Atomic::CompareExchange, _) => false,
        _ => is_word(ty) && operands == [ty],
    }
}

fn hint_takes(hint: Hint, ty: Type, args: &[Type]) -> bool {
    match (hint, args) {
        (Hint::ImageAccess, &[image, Type::I32, Type::I32, Type::I32, Type::I32])
        | (Hint::Described, &[image, Type::I32])
        | (Hint::ImageType, &[image, Type::I32, Type::I32]) => is_pointer(image) && ty.is_void(),
        (Hint::Subscript | Hint::AsyncWait, [Type::I64, Type::I64]) | (Hint::Arithmetic, [Type::BOOL, Type::I32]) => {
            ty.is_void()
        }
        (Hint::AsyncCopy, &[to, from, ref rest @ ..]) => {
            is_pointer(to) && is_pointer(from) && rest == [Type::I64; 5] && ty == Type::I64
        }
        _ => false,
    }
}

fn simd_takes(op: Simd, ty: Type, args: &[Type]) -> bool {
    let shares = |x: Type, among: Type| is_storable(x) && x.lanes.is_multiple_of(among.lanes);
    let indexes = |base: Type, index: Type, x: Type, mask: &[Type]| {
        let masked = mask.is_empty() || mask == [index.with_scalar(Scalar::Bool)];
        is_pointer(base) && index.is_int() && shares(x, index) && masked
    };
    match (op, args) {
        (Simd::LaneId, [Type::I32]) => ty == Type::I32,
        (Simd::Any | Simd::All | Simd::InAllLanes, [mask]) => mask.is_bool() && ty == Type::BOOL,
        (Simd::MaskBits, [mask]) => mask.is_bool() && mask.lanes <= 64 && ty == Type::I64,
        (Simd::MaskedLoad, &[pointer, mask]) => is_pointer(pointer) && mask.is_bool() && shares(ty, mask),
        (Simd::MaskedStore, &[pointer, x, mask]) => is_pointer(pointer) && mask.is_bool() && shares(x, mask),
        (Simd::Gather, &[base, index, Type::I64, ref mask @ ..]) => indexes(base, index, ty, mask),
        (Simd::Scatter, &[base, index, Type::I64, x, ref mask @ ..]) => indexes(base, index, x, mask),
        (Simd::Stream, &[pointer, x]) => is_pointer(pointer) && x.is_vector(),
        (Simd::Prefetch, &[pointer]) => is_pointer(pointer),
        (Simd::Yield, []) => ty.is_void(),
        (Simd::Trace, &[key, Type::I64, Type::I32, Type::I64, ref value @ ..]) => {
            (is_pointer(key) || key == Type::I64) && value.len() <= 1 && ty.is_void()
        }
        _ => false,
    }
}
