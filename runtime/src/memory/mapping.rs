//! Mappings. They copy only when the device's memory is separate from the host's.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::intervals::Intervals;
use super::{Backing, Memory, Shadow, Window};
use crate::check::Mapped;
use crate::{Command, Result, bail, ensure};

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
    pub(super) device: Window,
    pub(super) host: Window,
    pub(super) purpose: Purpose,
    /// Unique, and larger for a later mapping.
    pub(super) id: u64,
    shadow: Option<Arc<Shadow>>,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Some(shadow) = &self.shadow {
            shadow.remove_mapping(self);
        }
    }
}

/// The mappings that the host has asked for and not yet given back.
#[derive(Default)]
pub(super) struct Mappings {
    /// The object's own, by the host's address and their id.
    own: BTreeMap<(usize, u64), Arc<Mapping>>,
    /// Those for writing, of the object and of all its views. A view has none here.
    written: Intervals<Window>,
}

impl Mappings {
    fn take_newest(&mut self, address: usize) -> Option<Arc<Mapping>> {
        let key = *self.own.range((address, 0)..=(address, u64::MAX)).next_back()?.0;
        self.own.remove(&key)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if matches!(self.backing, Backing::View { .. }) {
            let own = std::mem::take(&mut self.mappings.lock().own);
            own.values().for_each(|mapping| self.root().mappings.lock().written.remove(mapping.bounds(), mapping.id));
        } else if let Some(history) = &self.context.history {
            history.forget(self.addresses());
        }
    }
}

impl Mapping {
    /// Where the host finds the box.
    pub fn address(&self) -> usize {
        self.host.start() as usize
    }

    pub(super) fn bounds(&self) -> Range<usize> {
        self.device.bounds()
    }

    pub(super) fn is_copy(&self) -> bool {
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

    /// The command that maps a box of this object. If it is not enqueued, call [`Memory::cancel_mapping`].
    pub fn map(self: &Arc<Self>, window: &Window, purpose: Purpose) -> Result<(Command, Arc<Mapping>)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let host = window.at(self.host_start().wrapping_add(window.start() as usize - self.start() as usize));
        let (id, shadow) = (COUNT.fetch_add(1, Ordering::Relaxed), self.shadow.clone());
        let mapping = Arc::new(Mapping { device: window.at(window.start()), host, purpose, id, shadow });
        self.add_mapping(&mapping)?;
        if !mapping.is_copy() && self.shadow.is_none() {
            return Ok((Command::hold(self.clone()), mapping));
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
        let (memory, opened) = (self.clone(), mapping.clone());
        Ok((Command::call(open).using(move || opened.uses(&memory)), mapping))
    }

    /// The command that ends a mapping, which [`Memory::remove_mapping`] gave.
    pub fn unmap(self: &Arc<Self>, mapping: Arc<Mapping>) -> Command {
        if !mapping.is_copy() && self.shadow.is_none() {
            return Command::hold((self.clone(), mapping));
        }
        let (memory, closed) = (self.clone(), mapping.clone());
        let close = match mapping.is_copy() && mapping.purpose != Purpose::Reading {
            // SAFETY: the two boxes have one shape, and the command keeps the object that has both alive.
            true => Command::call(move || unsafe { closed.host.copy_to(&closed.device) }),
            false => Command::hold(()),
        };
        close.using(move || mapping.last_uses(&memory))
    }

    fn add_mapping(&self, mapping: &Arc<Mapping>) -> Result<()> {
        if mapping.purpose != Purpose::Reading {
            let (window, written) = (&mapping.device, &mut self.root().mappings.lock().written);
            let is_free = !written.meeting(window.bounds()).any(|other| other.overlaps(window));
            ensure!(is_free, InvalidOperation, "the region overlaps one that is already mapped for writing");
            written.insert(window.bounds(), mapping.id, window.at(window.start()));
        }
        self.mappings.lock().own.insert((mapping.address(), mapping.id), mapping.clone());
        Ok(())
    }

    pub fn cancel_mapping(&self, mapping: &Mapping) {
        self.mappings.lock().own.remove(&(mapping.address(), mapping.id));
        self.root().mappings.lock().written.remove(mapping.bounds(), mapping.id);
    }

    /// Takes the newest mapping at `address`.
    pub fn remove_mapping(&self, address: usize) -> Result<Arc<Mapping>> {
        let newest = self.mappings.lock().take_newest(address);
        let Some(mapping) = newest else { bail!(InvalidValue, "{address:#x} is not a mapping of this memory object") };
        self.cancel_mapping(&mapping);
        Ok(mapping)
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().own.len()
    }
}
