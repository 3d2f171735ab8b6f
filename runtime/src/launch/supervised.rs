//! A launch with checks, a shuffled order or a time limit. It wraps a plain one, which so pays nothing for them.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, OnceLock};

use super::KernelTask;
use super::shuffle::Shuffle;
use super::watchdog::Alarm;
use crate::check::journal::Timeout;
use crate::check::{self, Finding, LaunchMemory, Pointee};
use crate::schedule::Task;
use crate::{Command, Context, Result, bail};

pub(super) struct Supervised {
    /// Set when the first thread arrives. First, so that the alarm lets go of the task before this does.
    started: OnceLock<Result<Started>>,
    task: Arc<KernelTask>,
    kernel: String,
    /// The arguments, if the kernel was compiled with checks.
    checked: Option<Vec<Pointee>>,
    shuffle: Option<Shuffle>,
    outcome: Arc<Outcome>,
    timeout_is_reported: Once,
    context: Arc<Context>,
}

/// What the alarm shares with the threads that run the launch.
#[derive(Default)]
struct Outcome {
    is_overdue: AtomicBool,
    findings: OnceLock<Vec<Finding>>,
}

struct Started {
    is_serial: bool,
    _alarm: Option<Alarm>,
}

impl Supervised {
    /// It is never run inside the call that enqueues it, since checks make even a tiny kernel's time uncertain.
    pub(super) fn command(
        task: KernelTask,
        kernel: &str,
        checked: Option<Vec<Pointee>>,
        context: &Arc<Context>,
    ) -> Command {
        let (units, strategy, cost_ns) = (task.launch.units(), task.launch.strategy(), task.cost_ns());
        let supervised = Self {
            started: OnceLock::new(),
            task: Arc::new(task),
            kernel: kernel.into(),
            checked,
            shuffle: context.settings().emulation.shuffle.map(|seed| Shuffle::new(seed, units)),
            outcome: Arc::default(),
            timeout_is_reported: Once::new(),
            context: context.clone(),
        };
        let mut command = Command::new(supervised, units, cost_ns);
        command.strategy = Some(strategy);
        command
    }

    fn start(&self) -> Result<Started> {
        if let Some(arguments) = &self.checked {
            check::report_launch(&self.kernel);
            self.task.launch.begin_checks(Box::new(LaunchMemory::now(&self.context, arguments)));
        }
        let alarm = self.context.settings().emulation.time_limit.map(|limit| {
            let (task, outcome) = (self.task.clone(), self.outcome.clone());
            Alarm::after(limit, move || {
                outcome.is_overdue.store(true, Ordering::SeqCst);
                // Work-items that are cut short miss barriers and leave values unset, which is no fault of the kernel's.
                outcome.findings.get_or_init(|| task.launch.take_findings());
                task.launch.stop();
            })
        });
        Ok(Started { is_serial: self.task.launch.is_serial(), _alarm: alarm.transpose()? })
    }

    /// The error also makes the scheduler drop the units that are left.
    fn run_in_time(&self, units: Range<u64>) -> Result<()> {
        self.task.run(units)?;
        let settings = self.context.settings();
        if let Some(limit) = settings.emulation.time_limit.filter(|_| self.outcome.is_overdue.load(Ordering::SeqCst)) {
            let timeout = Timeout { kernel: self.kernel.clone(), limit };
            self.timeout_is_reported.call_once(|| check::report_timeout(settings, &timeout));
            bail!(OutOfResources, "{timeout}");
        }
        Ok(())
    }
}

impl Task for Supervised {
    fn run(&self, units: Range<u64>) -> Result<()> {
        let started = self.started.get_or_init(|| self.start()).as_ref().map_err(Clone::clone)?;
        // The thread that gets the first unit of a serial launch runs them all.
        let units = match (started.is_serial, units.start) {
            (false, _) => units,
            (true, 0) => 0..self.task.launch.units(),
            (true, _) => return Ok(()),
        };
        match &self.shuffle {
            Some(shuffle) => units.map(|unit| shuffle.at(unit)).try_for_each(|unit| self.run_in_time(unit..unit + 1)),
            None => self.run_in_time(units),
        }
    }

    fn finish(&self, busy_ns: u64) -> Vec<Finding> {
        self.task.finish(busy_ns);
        if self.checked.is_none() {
            return Vec::new();
        }
        let mut findings = self.outcome.findings.get_or_init(|| self.task.launch.take_findings()).clone();
        findings.iter_mut().for_each(check::add_source_lines);
        check::report_findings(self.context.settings(), &findings);
        findings
    }
}
