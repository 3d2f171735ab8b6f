//! Rights to read and write.

/// What one side may do with a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub read: bool,
    pub write: bool,
}

impl Access {
    pub const NONE: Self = Self { read: false, write: false };
    pub const READ: Self = Self { read: true, write: false };
    pub const WRITE: Self = Self { read: false, write: true };
    pub const ALL: Self = Self { read: true, write: true };

    pub(crate) fn allows(self, wanted: Self) -> bool {
        self.read >= wanted.read && self.write >= wanted.write
    }
}

impl std::fmt::Display for Access {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match *self {
            Self::NONE => "no access",
            Self::READ => "read access",
            Self::WRITE => "write access",
            Self::ALL => "read and write access",
        })
    }
}
