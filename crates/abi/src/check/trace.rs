//! The trace: what a vector of work-items did that may concern others, in the order in which one thread did it.
//!
//! Code appends to it with a few stores and no call. Its first word is the address of the next record, and the second
//! a limit. Code that has passed the limit calls [`crate::CheckCall::Drain`].

/// The room past the limit, in words. It holds the longest record: 64 lanes, each with a key and a `long16`.
pub const SLACK_WORDS: usize = HEADER_WORDS + 64 * (1 + 16);
/// A record has a word each for the first lane's key, the active lanes, the first lane's id, its label, and its
/// [`Shape`]. All the lanes' values may follow, and then their keys. The label is a [`Tag`] below an object's id.
pub const HEADER_WORDS: usize = 5;

/// For an access, the key is its address. If its shape has no size, that is operand 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Read,
    /// It has the values, unless they are large.
    Write,
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
    /// The lanes come out of a barrier. The key has its flags in the lowest byte, its scope in the next, and in its high
    /// half a hash of the calls and loop iterations that led there.
    Barrier,
    SubGroupBarrier,
    Fence,
    /// The key belongs to the next record that is not an operand, and the site says in which place.
    Operand,
    /// The key is such a hash, and it has [`COPY_OPERANDS`].
    AsyncCopy,
    /// The key is such a hash, and operand 0 is the event.
    AsyncWait,
    /// For coverage. The site is the number of a counter.
    Count,
    /// For the profiler. The site is an index into the catalogue's work.
    Work,
    /// For the profiler. The key is 1 for a lane that takes the branch, and 0 for any other.
    Branch,
}

/// The target and the source, their steps, an element's bytes, their number, the event, and how many watched bytes the
/// target and the source have left.
pub const COPY_OPERANDS: usize = 9;

/// A site in the low bits, and fields at these positions.
#[derive(Clone, Copy)]
pub struct Tag(pub u32);

impl Tag {
    pub const SITE_BITS: u32 = 21;
    pub const LAST_SITE: u32 = (1 << Self::SITE_BITS) - 1;
    const EVENT: u32 = Self::SITE_BITS;
    /// A bit that is set for local memory.
    pub const LOCAL: u32 = 25;
    /// Three bits each.
    pub const ORDER: u32 = 26;
    pub const SCOPE: u32 = 29;

    pub fn of(event: Event) -> u32 {
        (event as u32) << Self::EVENT
    }

    #[inline]
    pub fn site(self) -> u32 {
        self.0 & Self::LAST_SITE
    }

    #[inline]
    pub fn event(self) -> Event {
        use Event::*;
        const ALL: [Event; 14] = [
            Read,
            Write,
            AtomicRead,
            AtomicWrite,
            AtomicUpdate,
            Barrier,
            SubGroupBarrier,
            Fence,
            Operand,
            AsyncCopy,
            AsyncWait,
            Count,
            Work,
            Branch,
        ];
        ALL.get((self.0 >> Self::EVENT & 15) as usize).copied().unwrap_or(Count)
    }

    #[inline]
    pub fn is_local(self) -> bool {
        self.0 >> Self::LOCAL & 1 != 0
    }

    pub fn field(self, position: u32) -> u32 {
        self.0 >> position & 7
    }
}

/// What is constant about a record.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Its whole length.
    pub words: u16,
    /// How many bytes each lane accesses.
    pub bytes: u16,
    /// The step from one lane's key to the next, if the keys are not listed.
    pub stride: i16,
    /// How many keys are listed, and how many values: one for each lane, or none.
    pub keys: u8,
    pub values: u8,
}

impl Shape {
    pub fn to_bits(self) -> u64 {
        let Self { words, bytes, stride, keys, values } = self;
        let low = u64::from(words) | u64::from(bytes) << 16;
        low | u64::from(stride as u16) << 32 | u64::from(keys) << 48 | u64::from(values) << 56
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        let (words, bytes, stride) = (bits as u16, (bits >> 16) as u16, (bits >> 32) as i16);
        Self { words, bytes, stride, keys: (bits >> 48) as u8, values: (bits >> 56) as u8 }
    }
}

/// How many ids a work-group has beyond its work-items'. They stand for its async copies.
pub const COPY_IDS: u64 = 16;

/// In a launch that runs by work-groups, an id is a local one. Otherwise it counts through the whole range, along the
/// axes of its layout.
pub fn local_id_bits(group_size: u64) -> u32 {
    (group_size + COPY_IDS).next_power_of_two().ilog2()
}
