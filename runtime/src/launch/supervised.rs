//! A launch with checks, a shuffled order or a time limit. It wraps a plain one, which so pays nothing for them.

use std::ops::Range;
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use lanecl_check::Session;

use super::KernelTask;
use super::checked_memory::{self, LaunchMemory, Pointee};
use super::shuffle::Shuffle;
use crate::alarm::Alarm;
use crate::check::journal::{self, Pending, Timeout};
use crate::check::{self, Counted, Finding, Footprint, Kind, Location, Sources, Uses, printable};
use crate::error::out_of_memory;
use crate::graph::{Sequel, Task};
use crate::program::Compiled;
use crate::{Command, Context, Error, Lock, Result, bail, contain_panic};

/// A faulty read gives zero, which can keep a loop from ending. A launch that runs this long after one is suspect.
const PATIENCE_AFTER_FAULT: Duration = Duration::from_secs(3);

pub(super) struct Supervised {
    /// Set when the first thread arrives. First, so that the alarm lets go of `shared` before this does.
    started: OnceLock<Result<Started>>,
    shared: Arc<Shared>,
    /// The arguments, if the kernel was compiled with checks.
    checked: Option<Vec<Pointee>>,
    shuffle: Option<Shuffle>,
    /// Where a timeout is reported, if there is a limit.
    location: Option<Location>,
    failure_is_reported: Once,
    pending: Option<Pending>,
}

/// What the alarms share with the threads that run the launch.
struct Shared {
    task: KernelTask,
    kernel: String,
    sources: Option<Arc<Sources>>,
    /// A debugger may hold it up for any time, and stops at its findings.
    is_debugged: bool,
    stop: OnceLock<Stop>,
    findings: OnceLock<Vec<Finding>>,
    after_fault: Lock<Option<Alarm>>,
    context: Arc<Context>,
}

#[derive(Clone, Copy)]
enum Stop {
    TimeLimit(Duration),
    AfterFault,
}

struct Started {
    is_serial: bool,
    _alarm: Option<Alarm>,
}

impl Shared {
    fn session(&self) -> Option<&Session> {
        self.task.launch.session()
    }

    fn findings(&self) -> &[Finding] {
        let conclude = |session: &Session| {
            if let Err(lack) = session.conclude() {
                self.report_failure(&out_of_memory(lack.0));
            }
            let mut findings = session.take_findings();
            findings.iter_mut().for_each(check::add_source_lines);
            findings.retain(|finding| !finding.is_ignored());
            findings
        };
        self.findings.get_or_init(|| self.session().map(conclude).unwrap_or_default())
    }

    fn report_failure(&self, error: &Error) {
        if !check::report_failed_launch(&self.kernel, error) && !self.context.settings().quiet {
            let (kernel, reason) = (printable(&self.kernel), error.message());
            check::print(format_args!("lanecl: error: kernel '{kernel}' was not checked to its end: {reason}\n"));
        }
    }

    fn stop(&self, reason: Stop) {
        self.stop.get_or_init(|| reason);
        // Work-items that are cut short miss barriers and leave values unset, which is no fault of the kernel's.
        self.findings();
        self.task.launch.stop();
    }

    /// Makes sure that a fault is heard of, even if the launch never ends.
    fn notice(self: Arc<Self>, finding: &Finding) {
        if journal::is_wanted() {
            let mut sighting = Finding { count: 0, ..finding.clone() };
            check::add_source_lines(&mut sighting);
            if !sighting.is_ignored() {
                journal::append_finding(&sighting, self.sources.as_ref().and_then(|sources| sources.text_of(finding)));
            }
        }
        if self.is_debugged {
            #[cfg(feature = "debugging")]
            if !finding.is_ignored() {
                crate::debugger::stop_at_finding(&finding.to_string());
            }
            return;
        }
        let mut alarm = self.after_fault.lock();
        if alarm.is_none() && matches!(finding.kind, Kind::OutOfBounds | Kind::Access) {
            let (shared, fault) = (self.clone(), format!("{}: {}", finding.location, printable(&finding.message)));
            *alarm = Alarm::after(PATIENCE_AFTER_FAULT, move || shared.linger(&fault)).ok();
        }
    }

    fn linger(&self, fault: &str) {
        if self.context.settings().stops_after_fault {
            return self.stop(Stop::AfterFault);
        }
        let kernel = printable(&self.kernel);
        check::print(format_args!("lanecl: warning: kernel '{kernel}' is still running after a fault at {fault}\n"));
    }
}

impl Supervised {
    /// It is never run inside the call that enqueues it, since checks make even a tiny kernel's time uncertain.
    pub(super) fn command(
        task: KernelTask,
        program: &Compiled,
        index: usize,
        checked: Option<Vec<Pointee>>,
        context: &Arc<Context>,
    ) -> Result<Command> {
        let (units, strategy, cost_ns) = (task.launch.units(), task.launch.strategy(), task.cost_ns());
        let (kernel, emulation) = (program.kernels()[index].name.clone(), &context.settings().emulation);
        let pending = if checked.is_some() { Pending::new(&kernel)? } else { None };
        let (stop, findings, after_fault) = Default::default();
        let supervised = Self {
            started: OnceLock::new(),
            shared: Arc::new(Shared {
                task,
                kernel,
                sources: program.sources.clone(),
                is_debugged: program.compiler.config.debug,
                stop,
                findings,
                after_fault,
                context: context.clone(),
            }),
            checked,
            shuffle: emulation.shuffle.map(|seed| Shuffle::new(seed, units)),
            location: emulation.time_limit.map(|_| program.kernel_location(index)),
            failure_is_reported: Once::new(),
            pending,
        };
        let mut command = Command::new(supervised, units, cost_ns);
        command.strategy = Some(strategy);
        Ok(command)
    }

    fn start(&self) -> Result<Started> {
        let Shared { task, kernel, context, .. } = &*self.shared;
        self.pending.iter().for_each(|pending| pending.start(kernel));
        if let (Some(arguments), Some(session)) = (&self.checked, self.shared.session()) {
            // The launch owns this closure.
            let shared = Arc::downgrade(&self.shared);
            let on_fault = move |finding: &Finding| shared.upgrade().into_iter().for_each(|it| it.notice(finding));
            let memory = LaunchMemory::now(context, arguments, session.sharing(), on_fault);
            let inherited = task.lineage.as_ref().map(|lineage| lineage.objects());
            task.launch.begin_checks(Box::new(memory.inheriting(inherited.unwrap_or_default())));
        }
        let alarm = context.settings().emulation.time_limit.filter(|_| !self.shared.is_debugged).map(|limit| {
            let shared = self.shared.clone();
            Alarm::after(limit, move || shared.stop(Stop::TimeLimit(limit)))
        });
        Ok(Started { is_serial: self.shared.session().is_some_and(Session::is_serial), _alarm: alarm.transpose()? })
    }

    fn run_in_order(&self, units: Range<u64>) -> Result<()> {
        let started = self.started.get_or_init(|| self.start()).as_ref().map_err(Clone::clone)?;
        // The thread that gets the first unit of a serial launch runs them all.
        let units = match (started.is_serial, units.start) {
            (false, _) => units,
            (true, 0) => 0..self.shared.task.launch.units(),
            (true, _) => return Ok(()),
        };
        match &self.shuffle {
            Some(shuffle) => units.map(|unit| shuffle.at(unit)).try_for_each(|unit| self.run_in_time(unit..unit + 1)),
            None => self.run_in_time(units),
        }
    }

    /// The error also makes the scheduler drop the units that are left.
    fn run_in_time(&self, units: Range<u64>) -> Result<()> {
        let Shared { task, kernel, stop, .. } = &*self.shared;
        task.run(units)?;
        match stop.get() {
            Some(&Stop::TimeLimit(limit)) => bail!(OutOfResources, "{}", Timeout { kernel: kernel.clone(), limit }),
            Some(Stop::AfterFault) => {
                bail!(
                    OutOfResources,
                    "kernel '{}' was stopped {PATIENCE_AFTER_FAULT:?} after a fault",
                    printable(kernel)
                )
            }
            None => Ok(()),
        }
    }

    /// Many hosts never look at a launch's status.
    fn report_failure(&self, error: &Error) {
        let Shared { kernel, stop, context, .. } = &*self.shared;
        if let (Some(&Stop::TimeLimit(limit)), Some(location)) = (stop.get(), &self.location) {
            check::report_timeout(context.settings().quiet, &Timeout { kernel: kernel.clone(), limit }, location);
        } else if self.checked.is_some() {
            self.shared.report_failure(error);
        }
    }
}

impl Task for Supervised {
    fn run(&self, units: Range<u64>) -> Result<()> {
        contain_panic(|| self.run_in_order(units))
            .inspect_err(|error| self.failure_is_reported.call_once(|| self.report_failure(error)))
    }

    fn finish(&self, busy_ns: u64) -> Vec<Finding> {
        let (Shared { task, sources, context, .. }, findings) = (&*self.shared, self.shared.findings());
        // The kernel's own text comes first on a terminal.
        task.finish(busy_ns);
        check::report_findings(context.settings().quiet, findings, sources.as_deref());
        if let (Some(sources), Some(session)) = (sources, self.shared.session()) {
            sources.add_coverage(session.coverage());
        }
        findings.to_vec()
    }

    fn sequel(&self) -> Result<Sequel> {
        self.shared.task.sequel()
    }

    fn uses(&self) -> Uses {
        let Shared { kernel, context, .. } = &*self.shared;
        let uses = |(arguments, session): (&Vec<Pointee>, &Session)| {
            checked_memory::uses(context, kernel, session.parameters(), arguments, session.sharing())
        };
        let mut uses = self.checked.as_ref().zip(self.shared.session()).map(uses).unwrap_or_default();
        uses.may_write.extend(self.shared.task.spawner.as_ref().map(|_| 0..usize::MAX));
        uses
    }

    fn launch(&self) -> Option<Counted> {
        Task::launch(&self.shared.task)
    }

    fn footprint(&self) -> Option<Footprint> {
        self.shared.session().map(Session::take_footprint)
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // The alarm holds `shared`, which holds the alarm.
        let alarm = self.shared.after_fault.lock().take();
        drop(alarm);
    }
}
