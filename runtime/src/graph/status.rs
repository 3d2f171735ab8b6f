//! What an event tells of its command's progress.

/// How far a command has come. The numbers are the specification's: they fall, and a negative one is a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Status(pub i32);

impl Status {
    pub const QUEUED: Self = Self(3);
    pub const SUBMITTED: Self = Self(2);
    pub const RUNNING: Self = Self(1);
    pub const COMPLETE: Self = Self(0);

    pub fn has_ended(self) -> bool {
        self <= Self::COMPLETE
    }
}

/// When a command reached each status, on the clock of [`crate::now_ns`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
    /// When the commands that it enqueued had ended too.
    pub completed: u64,
}
