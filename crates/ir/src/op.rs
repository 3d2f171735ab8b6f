//! The operations and their meaning. Unless a variant says otherwise, it works lane by lane.

use std::sync::Arc;

use crate::abi::MathFunction;
use crate::{FunctionId, GlobalId, Space, Variable, named_enum};

named_enum! {
    /// `(x)`, of the result's type.
    Unary {
        /// The most negative number stays itself, which is its magnitude read as unsigned.
        Abs = "abs",
        /// Zero gives the lane's width.
        Clz = "clz",
        /// Zero gives the lane's width.
        Ctz = "ctz",
        Popcount = "popcount",
        FNeg = "fneg",
        FAbs = "fabs",
        /// Correctly rounded.
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        RoundToZero = "ftrunc",
        RoundToEven = "rint",
    }
}

named_enum! {
    /// `(x, y)`, both of the result's type. Integers wrap. `and`, `or` and `xor` also take `bool`.
    Binary {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// Dividing by zero, or the most negative number by -1, divides by 1 instead. So do the other three.
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        SMulHi = "smulhi",
        UMulHi = "umulhi",
        And = "and",
        Or = "or",
        Xor = "xor",
        /// Shifts and rotations take their count modulo the lane's width.
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        RotL = "rotl",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// `y < x || x is NaN ? y : x`, which is OpenCL's `fmin`.
        FMin = "fmin",
        /// `x < y || x is NaN ? y : x`, which is OpenCL's `fmax`.
        FMax = "fmax",
    }
}

impl Binary {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FMin | Self::FMax)
    }

    pub const fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | SMulHi | UMulHi | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul)
    }
}

named_enum! {
    /// `(x, y)` of one type, giving `bool` lanes. The integer ones also take pointers; `eq` and `ne` also `bool`.
    /// Write "greater" by swapping the operands. With a NaN, only `fne` and `funordered` hold.
    Compare {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        ULt = "ult",
        ULe = "ule",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        FUnordered = "funordered",
    }
}

impl Compare {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe | Self::FUnordered)
    }
}

named_enum! {
    /// `(x)`, converted to the result's type.
    Cast {
        /// To a narrower integer. Make a `bool` by comparing.
        Trunc = "trunc",
        /// From `bool` or a narrower integer.
        ZExt = "zext",
        /// From `bool` (true gives -1) or a narrower integer.
        SExt = "sext",
        /// Between any two float types, rounding once to nearest even.
        FloatResize = "fresize",
        /// From any integer to any float type, rounding once to nearest even.
        SToF = "stof",
        UToF = "utof",
        /// From any float type to any integer: towards zero, saturating, and NaN gives 0.
        FToS = "ftos",
        FToU = "ftou",
        /// Between integer and float types of the same total size. The lane counts may differ.
        Bitcast = "bitcast",
        /// To `i64`.
        PtrToInt = "ptr_to_int",
        /// From `i64`.
        IntToPtr = "int_to_ptr",
        /// To another address space.
        Space = "space_cast",
    }
}

named_enum! {
    /// `(pointer, operands.., order: i32, scope: i32)` on an integer scalar, giving the old value.
    /// The order and scope are [`abi::order`](crate::abi::order) and [`abi::scope`](crate::abi::scope).
    Atomic {
        /// No operand.
        Load = "atomic_load",
        /// No result.
        Store = "atomic_store",
        Exchange = "atomic_exchange",
        /// Two operands, the expected value and the new one. It never fails spuriously.
        CompareExchange = "atomic_compare_exchange",
        Add = "atomic_add",
        Sub = "atomic_sub",
        And = "atomic_and",
        Or = "atomic_or",
        Xor = "atomic_xor",
        SMin = "atomic_smin",
        SMax = "atomic_smax",
        UMin = "atomic_umin",
        UMax = "atomic_umax",
        /// On the bits of a float or a double. Only the JIT makes it, from a compare-and-swap.
        FAdd = "atomic_fadd",
    }
}

named_enum! {
    /// `(dimension: i32)`, giving `i64`: the work-item function of that name, for any dimension.
    Geometry {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        NumGroups = "num_groups",
        GlobalOffset = "global_offset",
    }
}

named_enum! {
    /// `()`, giving `i32`. A sub-group is `max_sub_group_size` consecutive linear local ids, and only a work-group's
    /// last can be smaller. Its other figures follow from that.
    Query {
        WorkDim = "work_dim",
        /// A power of two up to 64, constant once the kernel is built.
        MaxSubGroupSize = "max_sub_group_size",
        SubGroupId = "sub_group_id",
        SubGroupLocalId = "sub_group_local_id",
    }
}

named_enum! {
    /// Operations among the work-items of a sub-group that reach them together (the *active* ones). They run in
    /// lock-step, so these also serve in non-uniform control flow.
    SubGroup {
        /// `(x: any scalar, id: i32)`: the `x` of the work-item `id` modulo the maximum size.
        /// Unspecified if that one is not active.
        Shuffle = "sub_group_shuffle",
        /// `(bool)`, giving `i64`: bit n is set if work-item n is active and passed true.
        Ballot = "sub_group_ballot",
        /// `(flags: i32, scope: i32)`.
        Barrier = "sub_group_barrier",
    }
}

named_enum! {
    /// `(x: a scalar)`, combined over the active work-items of the sub-group by an associative and commutative
    /// [`Binary`], `fmin` or `fmax`. The text name is the prefix and the operation's: `sub_group_reduce_add`.
    Scan {
        Reduce = "sub_group_reduce_",
        Inclusive = "sub_group_inclusive_",
        /// The first gets the operation's identity: infinities for `fmin` and `fmax`.
        Exclusive = "sub_group_exclusive_",
    }
}

named_enum! {
    /// What a kernel asks of the runtime. Each takes up to four operands, which are `i64` or pointers, and gives `i64`.
    /// A negative result is an [error](crate::abi::enqueue).
    Service {
        /// `()`: nanoseconds.
        Clock = "clock",
        /// `()`: 0 if there is none.
        DefaultQueue = "default_queue",
        /// `(list, event)`: a wait list with one more event. The empty list is 0.
        AddWait = "add_wait",
        /// `(request, captures, sizes)`, all pointers: the new command's event, or 0 if it is to have none. `sizes` has
        /// an `i32` for each local argument. See [`Request`](crate::abi::enqueue::Request).
        Enqueue = "enqueue",
        /// `(queue, list)`: its event.
        Marker = "enqueue_marker",
        /// `()`.
        CreateEvent = "create_event",
        /// `(event, change)`: adds to its reference count, and gives 1 if it is valid.
        CountEvent = "count_event",
        /// `(event, status)`.
        SetStatus = "set_event_status",
        /// `(event, pointer)`: where the command's two durations go, once it is complete.
        CaptureProfile = "capture_profile",
        /// `(request, question)`: a [figure](crate::abi::enqueue::Question) of the request's block and range.
        DescribeBlock = "describe_block",
    }
}

named_enum! {
    /// What checked mode or a debugger could not tell from the other operations. Otherwise these do nothing.
    Hint {
        /// `(image: pointer, x, y, z, is_outside)`, all but the first `i32`.
        ImageAccess = "image_access",
        /// `(image: pointer, wanted: i32, held: i32)`: each is 0 for floats, 1 for signed integers or 2 for unsigned ones.
        ImageType = "image_type",
        /// `(index: i64, length: i64)`: a subscript of a member, a row or a vector that is about to be accessed.
        Subscript = "subscript",
        /// `(to, from, to_step, from_step, bytes, count, event)`, all but the pointers `i64`, giving the event: the
        /// function copies `count` elements of `bytes`, which lie so many bytes apart.
        AsyncCopy = "async_copy",
        /// `(event: i64, position in the list: i64)`.
        AsyncWait = "async_wait",
        /// `(is_faulty: bool, which: constant i32)`: a test that the JIT has added.
        Arithmetic = "bad_arithmetic",
        /// `(pointer, number: constant i32)`: for a debugger, the address of one of the function's
        /// [variables](crate::debug::SourceFunction::variables).
        Described = "described",
    }
}

named_enum! {
    /// Operations that the JIT introduces once it runs work-items in lanes. Front ends never emit them.
    /// A `mask` has a `bool` for each work-item, and one without its bit touches no memory that it could fault on.
    Simd {
        /// `(largest: constant i32)`, giving `i32`: which lane runs this work-item.
        LaneId = "lane_id",
        /// `(mask)`, giving `bool`.
        Any = "any",
        /// `(mask)`, giving `bool`.
        All = "all",
        /// `(bool)`, before vectorising: whether it holds in every active lane.
        InAllLanes = "in_all_lanes",
        /// `(mask)`, giving `i64` with a bit for each lane.
        MaskBits = "mask_bits",
        /// `(pointer, mask)`: a load whose lanes are shared out evenly, in order, among the mask's.
        /// At least one of them is set.
        MaskedLoad = "masked_load",
        /// `(pointer, x, mask)`, likewise.
        MaskedStore = "masked_store",
        /// `(base: pointer, indices, scale: constant i64, [mask])`: for each index, sign-extended, its share of the
        /// result's lanes from `base + index * scale`. At least one lane of the mask is set.
        Gather = "gather",
        /// `(base, indices, scale, x, [mask])`, likewise, in order of lanes.
        Scatter = "scatter",
        /// `(pointer, x)`: a store of whole, aligned registers that bypasses the cache, and is weakly ordered.
        Stream = "stream",
        /// `(pointer)`: asks for a cache line. It never faults.
        Prefetch = "prefetch",
        /// `()`: lets the work-group's other work-items run.
        Yield = "yield",
        /// `(key: pointer or i64, label: i64, bytes: constant i32, first lane's id: i64, [value])`, before vectorising:
        /// adds a record for the active lanes to the checker's trace.
        Trace = "trace",
    }
}

/// How a load or store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment that the source promises, in bytes. Compiled code does not count on it.
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    pub const fn aligned(align: u32) -> Self {
        Self { align, volatile: false }
    }
}

/// What an instruction does. Its operands are given in parentheses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A block's parameter. The entry block's are the function's.
    Param,
    /// Floating: these bits in every lane. A pointer's 0 is null.
    Const(u64),
    /// Floating: the bits of each lane, which are not all equal.
    ConstVector(Arc<[u64]>),
    /// Floating: a value that was never set.
    Undef,
    /// Floating: a pointer in the global's space.
    GlobalAddr(GlobalId),
    /// Floating: a private pointer.
    VariableAddr(Variable),

    Unary(Unary),
    Binary(Binary),
    /// `add`, `sub` or `mul`, with the source's promise of no signed overflow. The result wraps all the same.
    NoWrap(Binary),
    /// `(x, y, z)`: `x * y + z`, fused exactly when `has_fma`. Halves are computed as floats, whose product is exact.
    MulAdd,
    /// `(x, y, z)`: `x * y + z`, always fused.
    Fma,
    /// `()`, giving `bool`: whether the CPU fuses. The JIT makes it a constant.
    HasFma,
    Compare(Compare),
    /// `(condition, if_true, if_false)`. The condition is one `bool`, or one for each lane.
    Select,
    Cast(Cast),

    /// `(scalar)`, in every lane.
    Splat,
    /// `(parts..)`: scalars and vectors, joined in order.
    Build,
    /// `(vector)`: one lane.
    Extract(u16),
    /// `(vector, scalar)`: with one lane replaced.
    Insert(u16),
    /// `(parts..)`: these lanes of the parts joined. There are at least two.
    Shuffle(Arc<[u16]>),

    /// `(pointer, index: i64)`: `pointer + index * scale` bytes.
    PtrAdd(i64),
    /// `(pointer)`, giving `bool`: whether it is null or points into this space. For `to_local` and its like.
    InSpace(Space),
    /// `(pointer)`.
    Load(Access),
    /// `(pointer, x)`.
    Store(Access),
    /// `(to, from, bytes: i64)`. The ranges are the same or apart.
    Copy(Access),
    /// `(to, byte: i8, bytes: i64)`.
    Fill(Access),
    /// `(a variable's address)`: it comes into scope, with no value. A variable without these lives throughout.
    LifetimeStart,
    /// `(a variable's address)`.
    LifetimeEnd,
    Atomic(Atomic),
    /// `(flags: i32, order: i32, scope: i32)`.
    Fence,
    /// `(flags: i32, scope: i32)`: the work-group barrier.
    Barrier,

    Geometry(Geometry),
    Query(Query),
    SubGroup(SubGroup),
    Scan(Scan, Binary),

    /// `(arguments..)`.
    Call(FunctionId),
    /// `(vectors..)`: calls a function of scalars on each lane, and gives the vector of its results.
    CallEach(FunctionId),
    /// `(x: f64, y: f64)`, giving `f64`: a slow call on the host. A function of one argument ignores `y`.
    Libm(MathFunction),
    /// `(format: pointer, record: pointer, record_bytes: i64)`, giving `i32`. See [`abi::PrintfArg`](crate::abi::PrintfArg).
    Printf,
    Service(Service),
    Hint(Hint),

    Simd(Simd),
    /// `([largest: constant])`: a figure of the launch or of the running vector, by a number that only the JIT knows.
    Env(u16),
    /// `(number: constant i64, scalars..)`: calls the C function that has this number in the table of host calls.
    CallHost,
}

impl Op {
    /// Whether values of this operation belong to no block.
    pub const fn is_floating(&self) -> bool {
        matches!(
            self,
            Self::Const(_) | Self::ConstVector(_) | Self::Undef | Self::GlobalAddr(_) | Self::VariableAddr(_)
        )
    }

    /// The operation of a `Binary` or a `NoWrap`.
    pub const fn binary(&self) -> Option<Binary> {
        match self {
            Self::Binary(op) | Self::NoWrap(op) => Some(*op),
            _ => None,
        }
    }

    pub const fn callee(&self) -> Option<FunctionId> {
        match self {
            Self::Call(callee) | Self::CallEach(callee) => Some(*callee),
            _ => None,
        }
    }

    /// Whether lane n of the result depends on lane n of the operands alone. A bitcast may not: see its types.
    pub const fn is_lanewise(&self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | NoWrap(_) | MulAdd | Fma | Compare(_) | Select | Cast(_) | PtrAdd(_))
    }

    /// Whether the result depends only on the operands and the work-item, so it may be computed anywhere.
    pub const fn is_pure(&self) -> bool {
        use Op::*;
        self.is_lanewise()
            || self.is_floating()
            || matches!(self, Splat | Build | Extract(_) | Insert(_) | Shuffle(_) | HasFma | InSpace(_))
            || matches!(self, Geometry(_) | Query(_) | Env(_))
            || matches!(self, Simd(self::Simd::LaneId | self::Simd::Any | self::Simd::All | self::Simd::MaskBits))
            || matches!(self, Simd(self::Simd::InAllLanes))
    }

    /// Whether it must run even if nothing uses its result.
    pub const fn has_effect(&self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            Self::SubGroup(op) => matches!(op, SubGroup::Barrier),
            Self::Param | Self::Scan(..) | Self::Libm(_) | Self::Simd(Simd::MaskedLoad | Simd::Gather) => false,
            other => !other.is_pure(),
        }
    }
}
