//! The host's side of checked mode: where findings go.

mod call_site;
pub mod journal;
mod report;
mod sources;
mod uses;

pub(crate) use call_site::CallSite;
pub use lanecl_check::{
    Checks, Finding, Footprint, HostMemory, Kind, Location, Mapped, Mark, Note, Region, Target, Written, printable,
};
pub(crate) use report::{
    add_source_lines, report_failed_launch, report_findings, report_on_host, report_settings, report_timeout, warn,
};
pub use report::{print, report_failed_call, report_missing_gpu};
pub(crate) use sources::Sources;
pub use sources::TEXT;
pub(crate) use uses::HostUse;
pub use uses::{Counted, Launch, Uses};

#[cfg(test)]
mod tests;
