//! What transfers and mappings touch, for the checks of the host's side.

use std::ops::Range;
use std::sync::Arc;

use super::{Mapping, Memory, Purpose, Shadow, Shape, Window};
use crate::check::{Footprint, HostUse, Uses};

fn noun(memory: Option<&Memory>) -> &'static str {
    match memory.map(Memory::shape) {
        Some(Shape::Image(_)) => "an image",
        Some(_) => "a buffer",
        None => "host memory",
    }
}

impl Uses {
    /// Says that the host gets these bytes of an object.
    fn reading_back(self, shadow: Option<&Arc<Shadow>>, rows: Vec<Range<usize>>) -> Self {
        let search = |shadow: Arc<Shadow>| move || rows.iter().find_map(|row| shadow.first_unset(row.clone()));
        Self { first_unset: shadow.cloned().map(|shadow| Box::new(search(shadow)) as _), ..self }
    }
}

/// Without a source it is a fill.
pub(super) fn of_transfer(source: Option<&Window>, target: &Window) -> Uses {
    let [from, to] = [source.and_then(|it| it.owner.as_deref()), target.owner.as_deref()];
    let (read, written) = (source.map(Window::ranges).unwrap_or_default(), target.ranges());
    let (name, host) = match (source, from, to) {
        (None, ..) => (format!("a fill of {}", noun(to)), None),
        (_, Some(_), Some(_)) => (format!("a copy from {} to {}", noun(from), noun(to)), None),
        (_, Some(_), None) => (format!("a read of {}", noun(from)), Some((HostUse::Target, written.clone()))),
        (_, None, Some(_)) => (format!("a write to {}", noun(to)), Some((HostUse::Source, read.clone()))),
        (_, None, None) => ("a copy of shared memory".into(), Some((HostUse::Source, read.clone()))),
    };
    let (reads, writes) = (read.iter().cloned().collect(), written.into_iter().collect());
    let uses = Uses {
        footprint: Footprint { reads, writes, ..Footprint::default() },
        may_write: vec![target.bounds()],
        // A host updates an object that was made over its own pointer by copying that onto itself.
        host: host.filter(|_| source.is_none_or(|source| !source.overlaps(target))),
        ..Uses::named(name)
    };
    uses.reading_back(source.and_then(Window::shadow).filter(|_| to.is_none()), read)
}

impl Mapping {
    /// For the command that makes it.
    pub(super) fn uses(&self, memory: &Memory) -> Uses {
        let name = format!("a mapping of {}", noun(Some(memory)));
        if self.purpose != Purpose::Reading {
            return self.writing(name);
        }
        let uses = Uses {
            footprint: Footprint { reads: self.device.ranges().into_iter().collect(), ..Footprint::default() },
            may_write: Vec::from_iter(self.is_copy().then(|| self.host.bounds())),
            host: Some((HostUse::ReadMapping, self.host.ranges())),
            ..Uses::named(name)
        };
        uses.reading_back(memory.shadow.as_ref(), self.device.ranges())
    }

    /// For the command that ends it.
    pub(super) fn last_uses(&self, memory: &Memory) -> Uses {
        let name = format!("the unmapping of {}", noun(Some(memory)));
        match self.purpose {
            Purpose::Reading => Uses { unmaps: Some(self.address()), ..Uses::named(name) },
            _ => self.writing(name),
        }
    }

    fn writing(&self, name: String) -> Uses {
        let footprint = Footprint { writes: self.device.ranges().into_iter().collect(), ..Footprint::default() };
        Uses { footprint, may_write: vec![self.device.bounds(), self.host.bounds()], ..Uses::named(name) }
    }
}
