//! What compiled code knows of its launch: the figures behind `Op::Env`.

pub use lanecl_abi::block::word;
use lanecl_ir::{Builder, Op, Space, Type, Value};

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
