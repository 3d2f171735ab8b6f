//! `lanecl debug`: runs a program under gdb, with its kernels in view.

use std::ffi::OsString;
use std::process::Command;

use crate::os::Supervisor;
use crate::{Failure, exec, library};

/// Run a program under gdb, to stop in its kernels and step through them
#[derive(clap::Args)]
#[command(after_help = "\
A location is a kernel's name, or FILE:LINE. Text that the program builds from is in a file named KERNEL.cl.
With --break or --check the program starts at once. In gdb, `break-item LOCATION X [Y [Z]]` stops one work-item.")]
pub struct Options {
    /// Stop here
    #[arg(long = "break", short, value_name = "LOCATION")]
    breaks: Vec<String>,
    /// Stop there only in the work-item with this global id
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "breaks", value_parser = condition)]
    work_item: Option<String>,
    /// Check the kernels, and stop at each finding
    #[arg(long)]
    check: bool,
    /// Then give gdb this command
    #[arg(long, value_name = "COMMAND")]
    ex: Vec<OsString>,
    /// End when those commands are done
    #[arg(long)]
    batch: bool,
    /// The debugger: gdb, or one that takes its options
    #[arg(long, value_name = "PROGRAM", default_value = "gdb")]
    gdb: OsString,
    /// The program and its arguments. For a script, name its interpreter first
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

/// From a global id to a breakpoint's condition.
fn condition(text: &str) -> Result<String, &'static str> {
    let ids = text.split(',').map(|id| id.trim().parse().ok()).collect::<Option<Vec<u64>>>();
    let ids = ids.filter(|ids| ids.len() <= 3).ok_or("expected one to three numbers, with commas between them")?;
    let tests = ids.iter().enumerate().map(|(axis, id)| format!("work_item.global_id[{axis}] == {id}"));
    Ok(format!("if {}", Vec::from_iter(tests).join(" && ")))
}

/// The library may have no debug information, so the arguments of `lanecl_finding` are read from their registers.
fn script(checks: bool) -> String {
    let registers = if cfg!(target_arch = "aarch64") { ["x0", "x1", "x2"] } else { ["rdi", "rsi", "rdx"] };
    let arguments = ["report", "ranges", "count"].into_iter().zip(registers);
    let arguments = String::from_iter(arguments.map(|(name, register)| format!("set $lanecl_{name} = ${register}\n")));
    let (checks, rest) = (u8::from(checks), include_str!("debug.gdb"));
    format!("set $lanecl_checks = {checks}\ndefine lanecl-arguments\n{arguments}end\n{rest}")
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    if !cfg!(target_os = "linux") {
        return Err(Failure::new("debugging kernels is built only for Linux".into()));
    }
    let (mut supervisor, scratch) = (Supervisor::new(), library::scratch()?);
    let (mut gdb, setup) = (Command::new(&options.gdb), scratch.path().join("setup.gdb"));
    std::fs::write(&setup, script(options.check)).map_err(Failure::cannot("write", &setup))?;
    gdb.args(["-q", "-x"]).arg(setup).args(options.batch.then_some("-batch"));
    let condition = options.work_item.as_deref().unwrap_or_default();
    let breaks = options.breaks.iter().map(|location| format!("break {location} {condition}").into());
    let start = (options.check || !options.breaks.is_empty()).then(|| "run".into());
    for command in breaks.chain(start).chain(options.ex.iter().cloned()) {
        gdb.arg("-ex").arg::<OsString>(command);
    }
    // On one thread, work-groups reach a breakpoint in order, and no other interrupts a step.
    gdb.arg("--args").args(&options.command).env("LANECL_DEBUG", "1").env("LANECL_THREADS", "1");
    if options.check && std::env::var_os("LANECL_CHECK").is_none() {
        gdb.env("LANECL_CHECK", "1");
    }
    let exit_code = exec::on_device(&mut gdb, &options.emulation, scratch.path(), &mut supervisor);
    drop(scratch);
    supervisor.finish();
    exit_code
}
