//! `lanecl build`: compiles a file, and shows what the compiler made of it.

use std::sync::{Arc, mpsc};

use lanecl_runtime::check::printable;
use lanecl_runtime::like::Description;
use lanecl_runtime::{
    Addressing, ArgKind, Argument, Contents, Context, Format, Image, ImageKind, Kernel, KernelArg, Memory, Pipe,
    Program, Result, Sampler, Space, Usage,
};
use lanecl_runtime::{Listing, observe_stages};

use crate::program::{self, Sizes, Source};
use crate::{Failure, show};

/// Compile a kernel file, and report its errors and warnings
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Show these on standard output, with commas between them
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    emit: Vec<Emit>,
    /// Show only this kernel
    #[arg(long, value_name = "NAME", requires = "emit")]
    kernel: Option<String>,
    /// Show the code for work-groups of this size
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "emit")]
    local: Option<Sizes>,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// The IR after each stage
    Ir,
    /// The machine code
    Asm,
    /// What was vectorised, by source line
    Remarks,
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    let devices = options.emulation.devices()?;
    let settings = match devices[..] {
        [] => options.emulation.settings()?,
        [(_, device)] => options.emulation.settings_like(Some(device)),
        _ if options.emit.is_empty() => return compare(options, &devices),
        _ => return Err(Failure::usage("--emit is for one device".into())),
    };
    let program = options.source.build(Context::with_settings(settings))?;
    launch_faults(&program)
        .first()
        .map_or(Ok(()), |fault| Err(options.source.failure(fault.trim_start_matches("error: "))))?;
    if options.emit.is_empty() {
        return Ok(0);
    }
    for name in options.kernel.clone().map_or_else(|| program.kernel_names(), |name| Ok(vec![name]))? {
        let kernel = Kernel::new(&program, &name).map_err(Failure::misuse)?;
        let (texts, outcome) =
            listings(&program, &kernel, options.local.clone(), options.emit.iter().map(listing).collect());
        texts.iter().try_for_each(|text| show(text.trim_end()))?;
        outcome?;
    }
    Ok(0)
}

fn listing(emit: &Emit) -> Listing {
    match emit {
        Emit::Ir => Listing::Ir,
        Emit::Asm => Listing::MachineCode,
        Emit::Remarks => Listing::Remarks,
    }
}

/// Compiles a kernel, and gives the listings of the stages that it came through.
pub fn listings(
    program: &Program,
    kernel: &Kernel,
    local: Option<Sizes>,
    wanted: Vec<Listing>,
) -> (Vec<String>, Result<()>) {
    let (sender, texts) = mpsc::channel();
    let observer = move |stage: lanecl_runtime::Stage| {
        if wanted.contains(&stage.listing) {
            let _ = sender.send(stage.text());
        }
    };
    let outcome = observe_stages(observer, || compile(program, kernel, local));
    (texts.try_iter().collect(), outcome)
}

/// Says for each device whether the file builds there, and why not.
fn compare(options: &Options, devices: &[(&str, &'static Description)]) -> Result<i32, Failure> {
    let (bytes, mut failures) = (options.source.read()?, 0);
    for &(choice, device) in devices {
        let context = Context::with_settings(options.emulation.settings_like(Some(device)));
        let built = options.source.attempt(context, &bytes);
        let reasons = match &built {
            Ok((program, Ok(()))) => launch_faults(program).join("\n"),
            Ok((program, Err(_))) => program.build_info().log,
            Err(error) => format!("error: {}", error.message()),
        };
        let verdict = if reasons.is_empty() { "builds" } else { "FAILS" };
        show(format_args!("{} ({choice}): {verdict}", printable(device.name())))?;
        reasons.lines().try_for_each(|line| show(format_args!("    {line}")))?;
        failures += usize::from(!reasons.is_empty());
    }
    show(format_args!(
        "{} builds on {} of {} devices",
        options.source.file.display(),
        devices.len() - failures,
        devices.len()
    ))?;
    Ok(i32::from(failures > 0))
}

/// Why kernels that have been built for a described device could never be launched there.
fn launch_faults(program: &Program) -> Vec<String> {
    let names = program.kernel_names().ok().filter(|_| program.context().settings().emulation.like.is_some());
    let fault = |name: String| {
        let error = Kernel::new(program, &name).and_then(|kernel| kernel.check_fit()).err()?;
        Some(format!("error: kernel '{name}' cannot be launched: {}", error.message()))
    };
    names.into_iter().flatten().filter_map(fault).collect()
}

/// Machine code is made for a launch, so this readies a typical one, and drops it.
fn compile(program: &Program, kernel: &Kernel, local: Option<Sizes>) -> Result<()> {
    const GROUPS_ALONG_A_SIDE: usize = 16;
    const WORK_ITEMS: usize = 1 << 16;
    let info = &kernel.facts().info;
    let stand_in = |(index, parameter)| set_stand_in(program.context(), kernel, index, parameter);
    let _objects = info.args.iter().enumerate().map(stand_in).collect::<Result<Vec<_>>>()?;
    let local = local.or(info.required_group_size.map(|sizes| Sizes(sizes.map(|size| size as usize).into())));
    let global = Sizes(local.as_ref().map_or(vec![WORK_ITEMS], |local| {
        local.0.iter().map(|size| size.saturating_mul(GROUPS_ALONG_A_SIDE)).collect()
    }));
    // SAFETY: the command is never run.
    unsafe { kernel.launch(&program::queue(program), program::grid(&global, local.as_ref())) }.map(drop)
}

/// Gives the memory object that it made, if any, since the kernel does not keep that alive.
fn set_stand_in(
    context: &Arc<Context>,
    kernel: &Kernel,
    index: usize,
    parameter: &KernelArg,
) -> Result<Option<Arc<Memory>>> {
    const BYTES: usize = 1024;
    let set = |argument: Argument| kernel.set_argument(index, argument).map(|()| None);
    let memory = match parameter.kind {
        ArgKind::Value { size } | ArgKind::Aggregate { size, .. } => {
            return set(Argument::Bytes(&vec![0; size as usize]));
        }
        ArgKind::Pointer(Space::Local) => return set(Argument::Local(BYTES)),
        ArgKind::Sampler => return set(Argument::Sampler(Sampler::new(false, Addressing::ClampToEdge, false))),
        ArgKind::Queue => {
            return set(Argument::Queue(&*context.device_queues.lock().create(lanecl_runtime::Device::root(), 1)?));
        }
        ArgKind::Pointer(_) => Memory::zeroed(context.clone(), BYTES)?,
        ArgKind::Pipe => Memory::pipe(context.clone(), Pipe { packet_size: 4, packets: 1 })?,
        ArgKind::Image(declared) => image(context, declared.name())?,
    };
    set(Argument::Memory(&memory))?;
    Ok(Some(memory))
}

/// One pixel of floats, for a parameter whose type has this name.
fn image(context: &Arc<Context>, name: &str) -> Result<Arc<Memory>> {
    const CL_RGBA: u32 = 0x10B5;
    const CL_DEPTH: u32 = 0x10BD;
    const CL_FLOAT: u32 = 0x10DE;
    let (name, order) = name.strip_suffix("_depth").map_or((name, CL_RGBA), |name| (name, CL_DEPTH));
    let kind = match name {
        "image1d" => ImageKind::OneD,
        "image1d_buffer" => ImageKind::OneDBuffer,
        "image1d_array" => ImageKind::OneDArray,
        "image2d_array" => ImageKind::TwoDArray,
        "image3d" => ImageKind::ThreeD,
        _ => ImageKind::TwoD,
    };
    let request = Image {
        kind,
        format: Format { order, channel: CL_FLOAT },
        size: [1; 3],
        row_pitch: 0,
        slice_pitch: 0,
        mip_levels: 0,
    };
    // SAFETY: no pointer is given.
    unsafe { Memory::image(context.clone(), Usage::ALL, request, Contents::Zeroed) }
}
