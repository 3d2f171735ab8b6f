//! Runs the user's program, and outlives it: a run that is interrupted still gets its report.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

use super::job;
use crate::Failure;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Supervisor(());

impl Supervisor {
    /// From here on Ctrl-C does not end this process, so that it can always clean up. The console tells the child too.
    pub fn new() -> Self {
        extern "system" fn handle(event: u32) -> i32 {
            IS_INTERRUPTED.store(true, Relaxed);
            matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT).into()
        }
        // SAFETY: the handler stays for the life of the process.
        unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
        job::adopt_orphans();
        Self(())
    }

    /// Gives the exit code, which for a crash is the exception's.
    pub fn run(&mut self, command: &mut Command) -> Result<i32, Failure> {
        let mut child = command.spawn().map_err(Failure::cannot_run(command))?;
        let status = child.wait().map_err(|reason| Failure::new(format!("cannot wait for the command: {reason}")))?;
        Ok(status.code().unwrap_or(1))
    }

    /// Waits for at most so long.
    pub fn pause(&mut self, patience: Duration) {
        std::thread::sleep(patience);
    }

    /// What has asked this process to end, if anything has.
    pub fn interruption(&self) -> Option<String> {
        IS_INTERRUPTED.load(Relaxed).then(|| "Ctrl-C".into())
    }

    /// Call it last.
    pub fn finish(self) {}
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        job::release();
    }
}
