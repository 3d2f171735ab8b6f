//! What compiled code knows of its launch: the figures behind `Op::Env`, and the block of words that holds them.
//!
//! The arena is laid out as: padding, local variables, local arguments, their shadow in checked mode, a frame for each vector of work-items that is
//! alive at once (its private variables, then what it saves across barriers), and padding.

use lanecl_ir::{ArgKind, Builder, KernelInfo, Op, Space, Type, Value};

/// The arena's padding, which lets a vector that straddles an end of local or private memory be read whole.
pub const ARENA_PADDING: u64 = 16 << 10;
/// The alignment of each local argument and each frame: that of the widest OpenCL type.
pub const OBJECT_ALIGN: u64 = 128;

/// Indices into the launch block. Those that are for a dimension have three words.
pub mod word {
    pub const GLOBAL_SIZE: u16 = 0;
    pub const LOCAL_SIZE: u16 = 3;
    pub const ENQUEUED_LOCAL_SIZE: u16 = 6;
    pub const NUM_GROUPS: u16 = 9;
    pub const GLOBAL_OFFSET: u16 = 12;
    pub const WORK_DIM: u16 = 15;
    /// How many vectors a work-group has.
    pub const VECTORS: u16 = 16;
    /// The arena's offset of the first frame.
    pub const FRAMES: u16 = 17;
    pub const ARENA_BYTES: u16 = 18;
    /// The address of a byte that is set when the launch is to end.
    pub const STOP_FLAG: u16 = 19;
    /// In checked mode, the distance from a byte of local memory to its shadow, or 0.
    pub const LOCAL_SHADOW: u16 = 20;
    pub const ARGS: u16 = 21;
}

/// The words that an argument takes. A local pointer is an offset into the arena, and an image its descriptor.
pub fn arg_words(kind: ArgKind) -> usize {
    match kind {
        ArgKind::Value { size } | ArgKind::Aggregate { size, .. } => size.div_ceil(8) as usize,
        ArgKind::Image(_) => size_of::<lanecl_ir::abi::ImageDescriptor>() / 8,
        ArgKind::Pointer(_) | ArgKind::Sampler | ArgKind::Pipe => 1,
    }
}

/// The index of each argument's first word.
pub fn arg_positions(kernel: &KernelInfo) -> impl Iterator<Item = usize> {
    kernel
        .args
        .iter()
        .scan(word::ARGS.into(), |next: &mut usize, arg| Some(std::mem::replace(next, *next + arg_words(arg.kind))))
}

/// Adds room for a value to a frame of this size, and gives its offset.
pub fn allocate_in_frame(frame_bytes: &mut u64, ty: Type) -> i64 {
    let bytes = u64::from(ty.bytes());
    let offset = frame_bytes.next_multiple_of(bytes.next_power_of_two().min(64));
    *frame_bytes = offset + bytes;
    offset as i64
}

/// The address at an offset in the running vector's frame.
pub fn in_frame(builder: &mut Builder, offset: i64) -> Value {
    let frame = Env::Frame.read(builder, Type::ptr(Space::Private));
    builder.offset(frame, offset)
}

/// A figure that is the same for all lanes of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Env {
    /// The worker's arena.
    Arena,
    /// A pointer that the host's functions take.
    Context,
    /// The work-group's id along an axis, or without groups, the first lane's id less the offset.
    Position(usize),
    /// Which of its work-group's vectors this is.
    Vector,
    /// This vector's frame.
    Frame,
    Word(u16),
}

impl Env {
    const FIRST_WORD: u16 = 7;
    /// The most words of a launch block that code can name.
    pub const MAX_WORDS: usize = (u16::MAX - Self::FIRST_WORD) as usize;

    pub fn of(op: &Op) -> Option<Self> {
        let &Op::Env(number) = op else { return None };
        Some(match number {
            0 => Self::Arena,
            1 => Self::Context,
            2..=4 => Self::Position(usize::from(number) - 2),
            5 => Self::Vector,
            6 => Self::Frame,
            _ => Self::Word(number - Self::FIRST_WORD),
        })
    }

    pub fn op(self) -> Op {
        Op::Env(match self {
            Self::Arena => 0,
            Self::Context => 1,
            Self::Position(axis) => 2 + axis as u16,
            Self::Vector => 5,
            Self::Frame => 6,
            Self::Word(index) => Self::FIRST_WORD + index,
        })
    }

    pub fn read(self, builder: &mut Builder, ty: Type) -> Value {
        builder.push(self.op(), ty, &[])
    }

    /// Reads it with the promise that it is between 0 and `largest`.
    pub fn read_up_to(self, builder: &mut Builder, ty: Type, largest: u64) -> Value {
        let largest = builder.constant(ty, largest);
        builder.push(self.op(), ty, &[largest])
    }
}
