//! Host memory that must not change for a while. The host's own accesses cannot be seen, so its contents are hashed.

use std::ops::Range;
use std::sync::Arc;

use super::Record;
use crate::check::{Finding, HostUse, Kind, Note};
use crate::host;

pub(super) struct Watch {
    pub command: Arc<Record>,
    pub purpose: HostUse,
    pub bounds: Range<usize>,
    hash: Option<blake3::Hash>,
}

/// `None` if the host has given the memory back to the system.
fn hash(rows: &[Range<usize>], bounds: &Range<usize>) -> Option<blake3::Hash> {
    let mut hasher = host::is_mapped(bounds).then(blake3::Hasher::new)?;
    for row in rows {
        // SAFETY: the host lent these bytes to a command, and their pages are there. A change meanwhile only alters the hash.
        hasher.update(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(row.start), row.len()) });
    }
    Some(hasher.finalize())
}

impl Watch {
    pub fn new(command: &Arc<Record>) -> Option<Self> {
        let (purpose, rows) = command.uses.host.as_ref()?;
        let bounds = Some(rows.first()?.start..rows.last()?.end).filter(|bounds| !bounds.is_empty())?;
        Some(Self { command: command.clone(), purpose: *purpose, hash: hash(rows, &bounds), bounds })
    }

    /// The fault, if the memory has changed.
    pub fn verify(&self) -> Option<Finding> {
        let (_, rows) = self.command.uses.host.as_ref().filter(|_| self.hash.is_some())?;
        (hash(rows, &self.bounds) != self.hash).then_some(())?;
        let (name, wait) = (&self.command.uses.name, "wait for its event first, or make the call blocking");
        let (kind, message, help) = match self.purpose {
            HostUse::Source => {
                (Kind::HostRace, format!("the host changed or freed the source of {name} that was pending"), wait)
            }
            HostUse::Target => {
                (Kind::HostRace, format!("the host changed or freed the target of {name} that was pending"), wait)
            }
            HostUse::ReadMapping => (
                Kind::Access,
                format!("the host wrote through {name} that is only for reading"),
                "map it with CL_MAP_WRITE",
            ),
        };
        Some(Finding { help: Some(Note::new(help, None)), ..self.command.finding(kind, message) })
    }
}
