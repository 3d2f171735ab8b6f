//! The host's side of checked mode: where findings go.

pub mod journal;
mod report;

pub use lanecl_check::{Checks, Finding, HostMemory, Kind, Location, Mapped, Note, Region, Target, printable};
pub(crate) use report::{
    add_source_lines, report_failed_launch, report_findings, report_settings, report_timeout, warn,
};
pub use report::{print, report_failed_call, report_missing_gpu};

#[cfg(test)]
mod tests;
