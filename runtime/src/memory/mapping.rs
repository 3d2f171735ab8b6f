//! Mappings. They copy only when the device's memory is separate from the host's.

use std::ops::Range;
use std::sync::Arc;

use super::{Backing, Memory, Window};
use crate::check::Mapped;
use crate::{Command, Result, bail};

/// What the host maps memory for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Reading,
    /// Writing, and perhaps reading.
    Writing,
    /// Writing, with no need for what was there.
    Overwriting,
}

impl Purpose {
    pub(crate) fn mapped(self) -> Mapped {
        if self == Self::Reading { Mapped::ForReading } else { Mapped::ForWriting }
    }
}

/// A box of a memory object that the host has mapped. For the checks, it lasts from its map command until it is
/// dropped, which the end of its unmap command does.
pub struct Mapping {
    /// Neither owns the object, which owns this.
    device: Window,
    host: Window,
    pub(super) purpose: Purpose,
}

impl Mapping {
    /// Where the host finds the box.
    pub fn address(&self) -> usize {
        self.host.start() as usize
    }

    pub(super) fn bounds(&self) -> Range<usize> {
        self.device.bounds()
    }

    fn is_copy(&self) -> bool {
        self.host.start() != self.device.start()
    }
}

impl Memory {
    /// Where the host sees the first byte.
    pub fn host_start(&self) -> *mut u8 {
        match &self.backing {
            Backing::Separate { host, .. } => host.start(),
            Backing::View { parent, offset } => parent.host_start().wrapping_add(*offset),
            Backing::Owned(_) | Backing::Borrowed(_) => self.start(),
        }
    }

    /// The command that maps a box of this object. Once it is enqueued, pass the mapping to [`Memory::add_mapping`].
    pub fn map(self: &Arc<Self>, window: &Window, purpose: Purpose) -> (Command, Arc<Mapping>) {
        let host = self.host_start().wrapping_add(window.start() as usize - self.start() as usize);
        let mapping = Arc::new(Mapping { device: window.at(window.start()), host: window.at(host), purpose });
        if !mapping.is_copy() && self.shadow.is_none() {
            return (Command::hold(self.clone()), mapping);
        }
        let (memory, opened) = (self.clone(), mapping.clone());
        let open = move || {
            if opened.is_copy() && purpose != Purpose::Overwriting {
                // SAFETY: the two boxes have one shape, and `memory` keeps both alive.
                unsafe { opened.device.copy_to(&opened.host) };
            }
            if let Some(shadow) = &memory.shadow {
                shadow.add_mapping(&opened);
                if purpose != Purpose::Reading {
                    shadow.set(opened.bounds());
                }
            }
        };
        (Command::call(open), mapping)
    }

    /// The command that ends a mapping, which [`Memory::remove_mapping`] gave.
    pub fn unmap(self: &Arc<Self>, mapping: Arc<Mapping>) -> Command {
        let memory = self.clone();
        if !mapping.is_copy() || mapping.purpose == Purpose::Reading {
            return Command::hold((memory, mapping));
        }
        Command::call(move || {
            // SAFETY: the two boxes have one shape, and `memory` keeps both alive.
            unsafe { mapping.host.copy_to(&mapping.device) };
            drop(memory);
        })
    }

    pub fn add_mapping(&self, mapping: Arc<Mapping>) {
        self.mappings.lock().push(mapping);
    }

    /// Takes the newest mapping at `address`.
    pub fn remove_mapping(&self, address: usize) -> Result<Arc<Mapping>> {
        let mut mappings = self.mappings.lock();
        let Some(index) = mappings.iter().rposition(|mapping| mapping.address() == address) else {
            bail!(InvalidValue, "{address:#x} is not a mapping of this memory object");
        };
        Ok(mappings.remove(index))
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }
}
