//! `lanecl run`: launches one kernel of a file, with arguments from the command line.

mod argument;
mod element;
mod npy;

use std::ffi::c_int;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argument::{Array, Assignment, Value};
use lanecl_runtime::check::{Checks, Finding};
use lanecl_runtime::{
    ArgKind, Argument, Code, Context, Grid, Kernel, KernelArg, Memory, Program, Queue, Settings, Space,
};

use crate::program::{self, Sizes, Source};
use crate::{Failure, say, show};

/// Launch a kernel, and print or save its results
#[derive(clap::Args)]
#[command(after_help = "\
A VALUE takes its type from the kernel's signature, or from NAME:TYPE=VALUE:
  a=2.5  x=1,2,3,4   numbers, for a scalar, a vector or a buffer
  y=zeros:64,64      a buffer of zeroes, with this shape
  x=range:1000       a buffer of 0, 1, 2 and so on
  x=input.npy        a NumPy file
  tile=256           this many elements of local memory

Example: lanecl run saxpy.cl --global 4 a=2 x=range:4 y=1,1,1,1")]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Each argument of the kernel, by its name or its position from 0
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<Assignment>,
    /// The kernel, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items
    #[arg(long, value_name = "X[,Y[,Z]]")]
    global: Sizes,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]")]
    local: Option<Sizes>,
    /// Write a buffer to a .npy file, in place of printing it
    #[arg(long, value_name = "NAME=FILE")]
    save: Vec<Assignment>,
    /// Launch this many times, on the same input, and report the best time
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Look for bugs in the kernel, and exit with 1 if there is one
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<u8, Failure> {
    let mut settings = Settings { quiet: true, ..*Settings::get() };
    if options.check {
        settings.config.checks = Checks::ALL;
    }
    let start = Instant::now();
    let program = options.source.build(Context::with_settings(settings))?;
    let mut times = Times { build: start.elapsed(), launch: Duration::MAX };
    let kernel = options.choose_kernel(&program)?;
    let buffers = options.bind(&program, &kernel)?;

    explain_crashes();
    let (queue, grid) = (program::queue(&program), program::grid(&options.global, options.local.as_ref()));
    let mut findings = Vec::new();
    for _ in 0..options.repeat.get() {
        buffers.iter().for_each(Buffer::reset);
        findings = launch(&kernel, &queue, grid, &mut times)?;
        if !findings.is_empty() {
            break;
        }
    }
    findings.iter().for_each(|finding| say(finding.to_string().trim_end()));
    buffers.iter().try_for_each(|buffer| buffer.report(&kernel))?;
    say(format_args!("lanecl: built in {:.1?}, ran in {:.1?}", times.build, times.launch));
    Ok(findings.len().min(1) as u8)
}

struct Times {
    /// From the source to machine code.
    build: Duration,
    /// The best so far.
    launch: Duration,
}

fn launch(kernel: &Kernel, queue: &Queue, grid: Grid, times: &mut Times) -> Result<Vec<Finding>, Failure> {
    let start = Instant::now();
    // SAFETY: the user vouches for the kernel, as for any program of theirs, and this process does nothing else.
    let command = unsafe { kernel.launch(queue, grid) }?;
    if times.launch == Duration::MAX {
        times.build += start.elapsed();
    }
    let event = queue.enqueue(command, &[])?;
    if let Err(error) = event.wait() {
        event.findings().iter().for_each(|finding| say(finding.to_string().trim_end()));
        return Err(error.into());
    }
    let profile = event.profile()?;
    times.launch = times.launch.min(Duration::from_nanos(profile.ended - profile.started));
    Ok(event.findings())
}

impl Options {
    fn choose_kernel(&self, program: &Program) -> Result<Kernel, Failure> {
        match (&self.kernel, &program.kernel_names()?[..]) {
            (Some(name), _) | (None, [name]) => Kernel::new(program, name).map_err(Failure::misuse),
            (None, []) => Err(self.source.failure("it has no kernel")),
            (None, names) => Err(Failure::usage(format!("choose a kernel with --kernel: {}", names.join(", ")))),
        }
    }

    /// Sets every argument, and gives the buffers among them.
    fn bind(&self, program: &Program, kernel: &Kernel) -> Result<Vec<Buffer<'_>>, Failure> {
        let (given, saved) = (by_position(kernel, &self.arguments)?, by_position(kernel, &self.save)?);
        let mut buffers = Vec::new();
        for (index, parameter) in kernel.facts().info.args.iter().enumerate() {
            let blame = |reason: &str| Failure::misuse(kernel.blame(index, Code::InvalidArgValue, reason));
            let missing = || blame(&format!("it has no value: add {}=VALUE", label(index, parameter)));
            let value = given[index].ok_or_else(missing)?.value_for(parameter).map_err(|reason| blame(&reason))?;
            let file = saved[index].map(|assignment| assignment.value.as_str());
            match value {
                Value::Buffer(input) => {
                    let memory = Memory::zeroed(program.context().clone(), input.bytes.len());
                    let memory = memory.map_err(|error| blame(error.message()))?;
                    kernel.set_argument(index, Argument::Memory(&memory))?;
                    buffers.push(Buffer { index, input, memory, file });
                }
                _ if file.is_some() => return Err(blame("only a buffer can be saved")),
                Value::Bytes(bytes) => kernel.set_argument(index, Argument::Bytes(&bytes)).map_err(Failure::misuse)?,
                Value::Local(bytes) => kernel.set_argument(index, Argument::Local(bytes))?,
            }
        }
        Ok(buffers)
    }
}

/// A SPIR-V module may have no names.
fn label(index: usize, parameter: &KernelArg) -> String {
    if parameter.name.is_empty() { index.to_string() } else { parameter.name.clone() }
}

/// For each parameter of the kernel, the assignment that names it.
fn by_position<'a>(kernel: &Kernel, assignments: &'a [Assignment]) -> Result<Vec<Option<&'a Assignment>>, Failure> {
    let facts = kernel.facts();
    let labels: Vec<_> = facts.info.args.iter().enumerate().map(|(index, parameter)| label(index, parameter)).collect();
    let mut places = vec![None; labels.len()];
    for assignment in assignments {
        let name = &assignment.name;
        let index = name.parse().ok().or_else(|| labels.iter().position(|label| label == name));
        let place = index.and_then(|index: usize| places.get_mut(index)).ok_or_else(|| {
            Failure::usage(format!("kernel {}({}) has no argument '{name}'", facts.name, labels.join(", ")))
        })?;
        if place.replace(assignment).is_some() {
            return Err(Failure::usage(format!("argument '{name}' is given twice")));
        }
    }
    Ok(places)
}

/// A buffer argument. Its methods are called only between launches.
struct Buffer<'a> {
    index: usize,
    input: Array,
    memory: Arc<Memory>,
    /// Where to save it.
    file: Option<&'a str>,
}

impl Buffer<'_> {
    fn reset(&self) {
        // SAFETY: the buffer has the input's size, and no kernel is running.
        unsafe { self.memory.start().copy_from_nonoverlapping(self.input.bytes.as_ptr(), self.input.bytes.len()) };
    }

    fn report(&self, kernel: &Kernel) -> Result<(), Failure> {
        // SAFETY: these are the buffer's bytes, and no kernel is running.
        let bytes = unsafe { std::slice::from_raw_parts(self.memory.start(), self.memory.size()) };
        let parameter = kernel.parameter(self.index)?;
        match self.file {
            Some(file) => std::fs::write(file, npy::encode(&self.input.header, bytes))
                .map_err(Failure::cannot("write", file.as_ref())),
            None if parameter.is_const || parameter.kind == ArgKind::Pointer(Space::Constant) => Ok(()),
            None => show(format_args!("{} = {}", label(self.index, parameter), self.input.format(bytes))),
        }
    }
}

/// A kernel that strays from its buffers may take the process with it, and should leave a word of advice.
fn explain_crashes() {
    extern "C" fn handle(_: c_int) {
        const ADVICE: &str = "lanecl: error: the kernel made a bad memory access: --check shows where\n";
        // SAFETY: a handler may make this call. On return, the access is made again, and ends the process.
        unsafe { libc::write(libc::STDERR_FILENO, ADVICE.as_ptr().cast(), ADVICE.len()) };
    }
    // SAFETY: zeroes are a valid action, and the handler does only what a handler may.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_RESETHAND | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    }
}
