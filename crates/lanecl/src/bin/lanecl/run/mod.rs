//! `lanecl run`: launches one kernel of a file, with arguments from the command line.

mod argument;
mod element;
mod layout;
mod npy;
mod picture;
mod python;

use std::ffi::c_int;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argument::{Array, Assignment, Value};
use lanecl_runtime::check::{Checks, Finding};
use lanecl_runtime::{
    AccessQualifier, ArgKind, Argument, Code, Context, Grid, Kernel, KernelArg, Memory, Program, Queue, Sampler,
    Settings, Space,
};
use picture::Picture;

use crate::output::Output;
use crate::program::{self, Sizes, Source};
use crate::{Failure, os, say, show};

/// Launch a kernel, and print or save its results
#[derive(clap::Args)]
#[command(after_help = "\
A VALUE takes its type from the kernel's signature, or from NAME:TYPE=VALUE:
  a=2.5  x=1,2,3,4   numbers, for a scalar, a vector or a buffer
  y=zeros:64,64      a buffer of zeroes, with this shape
  x=range:1000       a buffer of 0, 1, 2 and so on
  x=input.npy        a NumPy file
  tile=256           this many elements of local memory
  in=photo.png       an image
  out=blank:640x480  an empty image of this width and height
  s=linear,clamp     a sampler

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
    /// Write a buffer or an image to a .npy file, or an image to a .png file, in place of printing it
    #[arg(long, value_name = "NAME=FILE")]
    save: Vec<Assignment>,
    /// Launch this many times, on the same input, and report the best time
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Look for all kinds of bug in the kernel, and not only for accesses out of bounds
    #[arg(long)]
    check: bool,
    /// Run at full speed, for timing. A stray access then gives wrong results or a crash
    #[arg(long, conflicts_with = "check")]
    unchecked: bool,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    let (settings, start) = (options.settings()?, Instant::now());
    let program = options.source.build(Context::with_settings(settings))?;
    let mut times = Times { build: start.elapsed(), launch: Duration::MAX };
    let kernel = options.choose_kernel(&program)?;
    let bound = options.bind(&program, &kernel)?;

    if options.unchecked {
        explain_crashes();
    }
    let findings = options.repeat(&program, kernel.clone(), &bound, &mut times)?;
    findings.iter().for_each(|finding| say(finding.to_string().trim_end()));
    if lanecl_runtime::stdout_has_failed() {
        return Err(Failure::new("the kernel's output is not whole".into()));
    }
    bound.buffers.iter().try_for_each(|buffer| buffer.print(&kernel))?;
    match findings.is_empty() {
        true => save(&bound.buffers)?,
        false if options.save.is_empty() => {}
        false => say("lanecl: nothing is saved after a fault"),
    }
    let how = if settings.config.checks.any() { " with checks" } else { "" };
    say(format_args!("lanecl: built in {:.1?}, ran in {:.1?}{how}", times.build, times.launch));
    Ok(findings.len().min(1) as i32)
}

/// No file is replaced until all are on the disk.
fn save(buffers: &[Buffer]) -> Result<(), Failure> {
    let mut staged = Vec::new();
    for buffer in buffers {
        if let Some(file) = &buffer.file {
            staged.push(match buffer.as_png {
                Some(picture) => file
                    .stage(&[&picture.encode(buffer.bytes()).map_err(|reason| Failure::new(reason.to_string()))?])?,
                None => file.stage(&[&buffer.input.header.encode(buffer.bytes()), buffer.bytes()])?,
            });
        }
    }
    staged.into_iter().try_for_each(|staged| staged.commit())
}

/// While this lives, the C library's standard output goes nowhere. It holds a descriptor for the real one.
struct Muted(c_int);

impl Muted {
    fn new() -> std::io::Result<Self> {
        let opened = |descriptor| if descriptor < 0 { Err(std::io::Error::last_os_error()) } else { Ok(descriptor) };
        // SAFETY: the name is a C string, and the calls touch no other memory.
        unsafe {
            let muted = Self(opened(libc::dup(1))?);
            Self::redirect(opened(libc::open(os::files::NOWHERE.as_ptr(), libc::O_WRONLY))?);
            Ok(muted)
        }
    }

    /// Takes the descriptor over.
    fn redirect(to: c_int) {
        // SAFETY: the descriptor is open, and has no other user.
        unsafe {
            libc::dup2(to, 1);
            libc::close(to);
        }
    }
}

impl Drop for Muted {
    fn drop(&mut self) {
        Self::redirect(self.0);
    }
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
    fn settings(&self) -> Result<Settings, Failure> {
        if self.check && !Settings::complaints().is_empty() {
            return Err(Failure::usage("a kernel is not checked with a bad setting".into()));
        }
        let mut settings = Settings { quiet: true, ..self.emulation.settings()? };
        if !self.unchecked {
            let config = &mut settings.config;
            config.checks = config.checks.union(if self.check { Checks::ALL } else { Checks::BOUNDS });
            (config.confined, config.stoppable, settings.stops_after_fault) = (true, true, true);
        }
        Ok(settings)
    }

    /// Launches on the same input each time, until there is a finding. Only the first launch is heard to print.
    fn repeat(
        &self,
        program: &Program,
        mut kernel: Kernel,
        bound: &Bound,
        times: &mut Times,
    ) -> Result<Vec<Finding>, Failure> {
        let (queue, grid) = (program::queue(program), program::grid(&self.global, self.local.as_ref()));
        let mut _muted = None;
        for round in 0..self.repeat.get() {
            if round == 1 && kernel.facts().prints {
                _muted = Some(Muted::new().map_err(Failure::cannot("redirect", "standard output".as_ref()))?);
            }
            // Only a new program has its variables' first values.
            if round > 0 && program.global_variable_bytes() > 0 {
                kernel = self.choose_kernel(&self.source.rebuild(program)?)?;
                bound.set(&kernel)?;
            }
            bound.buffers.iter().for_each(Buffer::reset);
            let findings = launch(&kernel, &queue, grid, times)?;
            if !findings.is_empty() {
                return Ok(findings);
            }
        }
        Ok(Vec::new())
    }

    fn choose_kernel(&self, program: &Program) -> Result<Kernel, Failure> {
        match (&self.kernel, &program.kernel_names()?[..]) {
            (Some(name), _) | (None, [name]) => Kernel::new(program, name).map_err(Failure::misuse),
            (None, []) => Err(self.source.failure("it has no kernel")),
            (None, names) => Err(Failure::usage(format!("choose a kernel with --kernel: {}", names.join(", ")))),
        }
    }

    /// Makes every argument, and sets it.
    fn bind(&self, program: &Program, kernel: &Kernel) -> Result<Bound, Failure> {
        let (given, saved) = (by_position(kernel, &self.arguments)?, by_position(kernel, &self.save)?);
        let mut bound = Bound::default();
        for (index, parameter) in kernel.facts().info.args.iter().enumerate() {
            let blame = |reason: &str| Failure::misuse(kernel.blame(index, Code::InvalidArgValue, reason));
            let missing = || blame(&format!("it has no value: add {}=VALUE", label(index, parameter)));
            let value = given[index].ok_or_else(missing)?.value_for(parameter).map_err(|reason| blame(&reason))?;
            if saved[index].is_some_and(|assignment| assignment.element.is_some()) {
                return Err(blame("--save cannot convert it: give the type with its value"));
            }
            let path = saved[index].map(|assignment| Path::new(&assignment.value));
            let is_png = path.and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case("png"));
            let file = path.map(|path| self.output(path, is_png)).transpose()?;
            let (context, blamed) = (program.context().clone(), |error: lanecl_runtime::Error| blame(error.message()));
            match value {
                Value::Image(picture, input) => {
                    let (memory, as_png) = (picture.memory(context).map_err(blamed)?, is_png.then_some(picture));
                    bound.buffers.push(Buffer { index, input, memory, file, as_png });
                }
                Value::Buffer(_) if is_png => return Err(blame("only an image can be saved as PNG")),
                Value::Buffer(input) => {
                    let memory = Memory::zeroed(context, input.bytes.len()).map_err(blamed)?;
                    bound.buffers.push(Buffer { index, input, memory, file, as_png: None });
                }
                _ if file.is_some() => return Err(blame("only a buffer or an image can be saved")),
                Value::Sampler(sampler) => bound.samplers.push((index, sampler)),
                Value::Bytes(bytes) => bound.values.push((index, bytes)),
                Value::Local(bytes) => bound.locals.push((index, bytes)),
            }
        }
        Output::check_distinct(bound.buffers.iter().flat_map(|buffer| &buffer.file))?;
        bound.set(kernel)?;
        Ok(bound)
    }

    /// A file may replace another of its kind, even an input, but not the kernel, a header or any other file by a slip.
    fn output(&self, path: &Path, is_png: bool) -> Result<Output, Failure> {
        let (output, (magic, kind)) =
            (Output::open(path)?, if is_png { (picture::MAGIC, "png") } else { (npy::MAGIC, "npy") });
        let is_alike = |start: Vec<u8>| start.starts_with(magic) || path.extension().is_some_and(|it| it == kind);
        if output.is(&self.source.file) || !output.old_start().is_none_or(is_alike) {
            return Err(Failure::usage(format!("will not save over {}, which is not a .{kind} file", path.display())));
        }
        Ok(output)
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

/// A kernel's arguments, each with its position.
#[derive(Default)]
struct Bound {
    buffers: Vec<Buffer>,
    values: Vec<(usize, Vec<u8>)>,
    locals: Vec<(usize, usize)>,
    samplers: Vec<(usize, Sampler)>,
}

impl Bound {
    fn set(&self, kernel: &Kernel) -> Result<(), Failure> {
        let buffers = self.buffers.iter().map(|buffer| (buffer.index, Argument::Memory(&buffer.memory)));
        let values = self.values.iter().map(|(index, bytes)| (*index, Argument::Bytes(bytes)));
        let locals = self.locals.iter().map(|&(index, bytes)| (index, Argument::Local(bytes)));
        let samplers = self.samplers.iter().map(|&(index, sampler)| (index, Argument::Sampler(sampler)));
        let mut all = buffers.chain(values).chain(locals).chain(samplers);
        all.try_for_each(|(index, argument)| kernel.set_argument(index, argument)).map_err(Failure::misuse)
    }
}

/// A buffer or an image. Its methods are called only between launches.
struct Buffer {
    index: usize,
    input: Array,
    memory: Arc<Memory>,
    /// Where to save it.
    file: Option<Output>,
    as_png: Option<Picture>,
}

impl Buffer {
    fn reset(&self) {
        // SAFETY: the buffer has the input's size, and no kernel is running.
        unsafe { self.memory.start().copy_from_nonoverlapping(self.input.bytes.as_ptr(), self.input.bytes.len()) };
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: these are the buffer's bytes, and no kernel is running.
        unsafe { std::slice::from_raw_parts(self.memory.start(), self.memory.size()) }
    }

    fn print(&self, kernel: &Kernel) -> Result<(), Failure> {
        let parameter = kernel.parameter(self.index)?;
        let is_read = parameter.is_const || parameter.access == AccessQualifier::ReadOnly;
        if self.file.is_some() || is_read || parameter.kind == ArgKind::Pointer(Space::Constant) {
            return Ok(());
        }
        show(format_args!("{} = {}", label(self.index, parameter), self.input.format(self.bytes())))
    }
}

/// A kernel that strays from its buffers may take the process with it, and should leave a word of advice.
fn explain_crashes() {
    extern "C" fn handle(_: c_int) {
        const ADVICE: &str =
            "lanecl: error: the kernel made a bad memory access: a run without --unchecked shows where\n";
        // SAFETY: a handler may make this call.
        unsafe { libc::write(2, ADVICE.as_ptr().cast(), ADVICE.len() as _) };
    }
    os::on_crash(handle);
}
