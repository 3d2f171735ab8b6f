//! The processes that the command leaves running. What they do after the report would go unheard.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use lanecl_runtime::check::journal::{Cause, Gap, Journal, Summary};

use crate::os::{Supervisor, adopt_orphans, children};

/// Not for ever, since a build tool's server never ends.
const PATIENCE: Duration = Duration::from_secs(5);
/// After a signal, whoever sent it will not wait long for the report.
const PATIENCE_IF_INTERRUPTED: Duration = Duration::from_millis(500);

pub struct Background {
    /// Children that are not the command's, such as a shell makes for `2> >(tee log)`.
    earlier: BTreeMap<u32, String>,
}

impl Background {
    /// From here on, the command's orphans become children of this process, where the system allows that.
    pub fn watch() -> Self {
        adopt_orphans();
        Self { earlier: children() }
    }

    /// Waits a little for the processes to end, and then reads the journal.
    pub fn settle(self, supervisor: &mut Supervisor, journal: &Journal) -> Summary {
        let start = Instant::now();
        let (orphans, writers) = loop {
            let mut orphans = children();
            orphans.retain(|id, _| !self.earlier.contains_key(id));
            let writers = journal.writers();
            let patience = if supervisor.interruption().is_some() { PATIENCE_IF_INTERRUPTED } else { PATIENCE };
            if orphans.is_empty() && writers.is_empty() || start.elapsed() > patience {
                break (orphans, writers);
            }
            supervisor.pause(Duration::from_millis(50));
        };
        let mut summary = journal.read();
        if writers.is_empty() {
            let warning = |(id, name)| format!("process {id} ({name}) outlived the command, and is no longer checked");
            summary.warnings.extend(orphans.into_iter().map(warning));
        }
        let message =
            |id| format!("process {id} outlived the command with the device open: make the command wait for it");
        summary.gaps.extend(writers.into_iter().map(|id| Gap::new(Cause::BackgroundProcess, message(id))));
        summary
    }
}
