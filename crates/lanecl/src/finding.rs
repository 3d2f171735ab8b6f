//! What checked mode finds.

use std::fmt;

use lanecl_runtime::check as rt;

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A kind of fault in a kernel. It displays as reports name it, such as `out-of-bounds`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])* $name,)*
        }

        impl Kind {
            /// Every kind that this release looks for.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            fn new(kind: rt::Kind) -> Self {
                match kind {
                    $(rt::Kind::$name => Self::$name,)*
                }
            }

            pub(crate) fn inner(self) -> rt::Kind {
                match self {
                    $(Self::$name => rt::Kind::$name,)*
                }
            }
        }
    };
}

kinds! {
    /// An access outside the object that its pointer came from, or through a null or freed pointer.
    OutOfBounds,
    /// Two work-items' accesses to one byte, one of them a write, with nothing to order them.
    DataRace,
    /// A barrier or a collective function that only some work-items reach.
    BarrierDivergence,
    /// A value that was never set reaches a branch, an address or global memory.
    Uninitialized,
    /// An access below its type's alignment.
    Misaligned,
    /// A write to read-only memory, a read of write-only memory, or use of a mapped buffer.
    Access,
    /// An integer division by zero, or one that overflows.
    Arithmetic,
    /// A byte that was written through one argument is used through another, though one of them is `restrict`.
    Restrict,
    /// Two commands that touch the same bytes with nothing to order them, or a host that changes what it has lent to one.
    /// This crate orders its commands itself, so only a program that uses the C ABI can have it.
    HostRace,
    /// In strict mode, a call of the C ABI that fails.
    FailedCall,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.inner().name())
    }
}

/// The faults of one kind at one place in a kernel, with the details of one of them.
///
/// It displays as a report of several lines, which starts `FILE:LINE:COLUMN: error: KIND: `.
///
/// ```
/// use lanecl::{Device, Kind, args};
///
/// let source = "kernel void shift(global int *x) {
///     x[get_global_id(0) + 1] = 1;
/// }";
/// let findings = Device::new().build(source)?.kernel("shift")?.launch_checked(4, args![&mut [0; 4]])?;
/// let [finding] = &findings[..] else { panic!("{findings:?}") };
/// assert_eq!((finding.kind, finding.location.line, finding.work_item), (Kind::OutOfBounds, 2, [3, 0, 0]));
/// assert_eq!(finding.object.as_ref().map(|object| object.offset), Some(16));
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of fault.
    pub kind: Kind,
    /// What happened. It is for people, and its wording may change.
    pub message: String,
    /// Where it happened.
    pub location: Location,
    /// The name of the kernel that was launched.
    pub kernel: String,
    /// The work-item's global id. Unused dimensions are 0.
    pub work_item: [u64; 3],
    /// What was accessed, for a fault in an access.
    pub object: Option<Object>,
    /// A second place that has a part in the fault.
    pub note: Option<Note>,
    /// The cure, if one is known. Where it has a location, that is the cause.
    pub help: Option<Note>,
    /// How often it happened in the launch.
    pub count: u64,
}

/// A place in a program's source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// `<source>` for the text that the program was built from, or a name from `#include` or `#line`.
    pub file: String,
    /// From 1, or 0 if it is not known.
    pub line: u32,
    /// In bytes from 1, or 0 if it is not known.
    pub column: u32,
    /// The text of the line, if it is known.
    pub text: Option<String>,
}

/// A buffer or a variable, and where in it an access fell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object {
    /// The name of the argument or the variable.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// The bytes from its start to the access.
    pub offset: i64,
}

/// The other access of a race, the other barrier, the origin of a value that was never set, or a cure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What happened there. It is for people, and its wording may change.
    pub message: String,
    /// The place, if it is in the source.
    pub location: Option<Location>,
    /// The global id of the other work-item, if there is one.
    pub work_item: Option<[u64; 3]>,
}

impl Finding {
    pub(crate) fn new(finding: rt::Finding) -> Self {
        let rt::Finding { kind, message, location, kernel, work_item, target, note, help, count, on_host: _ } = finding;
        let object = target.map(|rt::Target { name, size, offset }| Object { name, size, offset });
        let [note, help] = [note, help].map(|note| note.map(Note::new));
        Self {
            kind: Kind::new(kind),
            message,
            location: Location::new(location),
            kernel,
            work_item,
            object,
            note,
            help,
            count,
        }
    }

    fn into_inner(self) -> rt::Finding {
        let Self { kind, message, location, kernel, work_item, object, note, help, count } = self;
        let target = object.map(|Object { name, size, offset }| rt::Target { name, size, offset });
        let [note, help] = [note, help].map(|note| note.map(Note::into_inner));
        let (kind, location) = (kind.inner(), location.into_inner());
        rt::Finding { kind, message, location, kernel, work_item, target, note, help, count, on_host: false }
    }
}

impl Note {
    fn new(rt::Note { message, location, work_item }: rt::Note) -> Self {
        Self { message, location: location.map(Location::new), work_item }
    }

    fn into_inner(self) -> rt::Note {
        rt::Note { message: self.message, location: self.location.map(Location::into_inner), work_item: self.work_item }
    }
}

impl Location {
    fn new(rt::Location { file, line, column, text }: rt::Location) -> Self {
        Self { file, line, column, text }
    }

    fn into_inner(self) -> rt::Location {
        rt::Location { file: self.file, line: self.line, column: self.column, text: self.text }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.clone().into_inner().fmt(formatter)
    }
}
