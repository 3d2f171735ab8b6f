//! Programs. A build runs inside its call, and its callback comes before that returns.

use lanecl_runtime::{BinaryKind, BuildStatus, Header};

use super::builds::Builds;
use super::prelude::*;

type Devices = In<Raw<Device>>;

pub struct Program {
    pub builds: Builds,
    /// The source or the IL, if it has one. This is never built.
    origin: Arc<rt::Program>,
    pub devices: Vec<Ref<Device>>,
    pub context: Ref<Context>,
}
object!(Program, InvalidProgram, "program");

impl Program {
    fn new(origin: rt::Program, context: Ref<Context>) -> Self {
        let (origin, devices) = (Arc::new(origin), context.devices.clone());
        let builds = Builds::new(devices.iter().map(|device| (device.clone(), origin.clone())));
        Self { builds, origin, devices, context }
    }

    /// `builds` has one for each device, and there is at least one.
    fn with_builds(builds: Vec<Arc<rt::Program>>, devices: Vec<Ref<Device>>, context: Ref<Context>) -> Self {
        let origin = Arc::new(builds[0].fork());
        Self { builds: Builds::new(devices.iter().cloned().zip(builds)), origin, devices, context }
    }

    /// The devices that a build or a compile is for.
    fn targets(&self, count: u32, devices: Devices) -> Result<Vec<Ref<Device>>> {
        let own = |device: &Raw<Device>| device.get().and_then(|device| self.builds.of(&device).map(|_| device));
        match devices.list(count, Code::InvalidValue, "device_list")? {
            [] => Ok(self.builds.devices()),
            listed => listed.iter().map(own).collect(),
        }
    }

    /// A kernel that has the same arguments in every build.
    pub fn kernel(builds: &[Arc<rt::Program>], name: &str) -> Result<rt::Kernel> {
        let mut made = builds.iter().map(|build| rt::Kernel::new(build, name));
        let kernel = made.find(Result::is_ok).unwrap_or_else(|| rt::Kernel::new(&builds[0], name))?;
        if builds.len() > 1 {
            builds.iter().try_for_each(|build| kernel.in_build(build).map(drop))?;
        }
        Ok(kernel)
    }

    /// The names of the kernels that can be made.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let builds = self.builds.executables()?;
        let mut names = builds[0].kernel_names()?;
        names.retain(|name| builds.len() == 1 || Self::kernel(&builds, name).is_ok());
        Ok(names)
    }

    /// Each device's binary, which is empty if it has none.
    fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        self.devices.iter().map(|device| self.builds.of(device)?.binary()).collect()
    }

    /// Whether some build has initializers, and whether some has finalizers.
    fn has_constructors(&self) -> Result<[bool; 2]> {
        let each =
            self.builds.executables()?.iter().map(|build| build.has_constructors()).collect::<Result<Vec<_>>>()?;
        Ok([0, 1].map(|kind| each.iter().any(|has| has[kind])))
    }
}

fn check_callback(notify: Notify<Program>, data: UserData) -> Result<()> {
    ensure!(notify.is_some() || data.0.is_null(), InvalidValue, "user_data is given without pfn_notify");
    Ok(())
}

/// Calls the callback, unless the call was refused before the compiler began.
fn conclude(outcome: Result<()>, program: Raw<Program>, notify: Notify<Program>, data: UserData) -> Result<()> {
    use Code::{BuildProgramFailure, CompileProgramFailure, LinkProgramFailure};
    let code = outcome.as_ref().err().map(rt::Error::code);
    if let (Some(notify), None | Some(BuildProgramFailure | CompileProgramFailure | LinkProgramFailure)) =
        (notify, code)
    {
        notify(program, data);
    }
    outcome
}

fn devices_of(context: &Context, devices: &[Raw<Device>]) -> Result<Vec<Ref<Device>>> {
    devices.iter().map(|&device| context.device(device)).collect()
}

pub fn with_source(context: Raw<Context>, count: u32, strings: In<Text>, lengths: In<usize>) -> Result<Program> {
    let context = context.get()?;
    let (strings, lengths) = (strings.nonempty(count, "strings")?, lengths.slice(count as usize));
    let mut source = Vec::new();
    for (index, string) in strings.iter().enumerate() {
        let bytes = match lengths.map_or(0, |lengths| lengths[index]) {
            0 => string.bytes(),
            length => In(string.0.cast::<u8>()).slice(length),
        };
        let bytes = bytes.ok_or_else(|| error!(InvalidValue, "string {index} is null"))?;
        source.try_reserve(bytes.len()).map_err(|_| error!(OutOfHostMemory, "no room for the source"))?;
        source.extend(bytes);
        // Many programs count the terminator in the length.
        while source.pop_if(|byte| *byte == 0).is_some() {}
    }
    rt::check_room(source.len(), 1)?;
    Ok(Program::new(rt::Program::from_source(context.inner.clone(), &source), context))
}

pub fn with_binary(
    context: Raw<Context>,
    count: u32,
    devices: Devices,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<i32>,
) -> Result<Program> {
    let context = context.get()?;
    let devices = devices_of(&context, devices.nonempty(count, "device_list")?)?;
    let given = binaries.nonempty(count, "binaries")?.iter().zip(lengths.nonempty(count, "lengths")?);
    // Devices that are given the same bytes share a build.
    let mut last: Option<(&[u8], Arc<rt::Program>)> = None;
    let load = |(binary, &length): (&In<u8>, &usize)| match (binary.slice(length), &last) {
        (None | Some([]), _) => Err(error!(InvalidValue, "a binary is null or empty")),
        (Some(bytes), Some((same, build))) if bytes == *same => Ok(build.clone()),
        (Some(bytes), _) => {
            let build = Arc::new(rt::Program::from_binary(context.inner.clone(), bytes)?);
            Ok(last.insert((bytes, build)).1.clone())
        }
    };
    let loaded: Vec<_> = given.map(load).collect();
    let status = |outcome: &Result<_>| outcome.as_ref().map_or_else(|error| error.code() as i32, |_| 0);
    statuses.write_all(&loaded.iter().map(status).collect::<Vec<_>>());
    Ok(Program::with_builds(loaded.into_iter().collect::<Result<_>>()?, devices, context))
}

pub fn with_built_in_kernels(context: Raw<Context>, count: u32, devices: Devices, names: Text) -> Result<Program> {
    devices_of(&*context.get()?, devices.nonempty(count, "device_list")?)?;
    bail!(InvalidValue, "the device has no built-in kernels, so not {:?}", names.string().unwrap_or_default())
}

pub fn with_il(context: Raw<Context>, il: In<u8>, length: usize) -> Result<Program> {
    let context = context.get()?;
    let Some(bytes) = il.slice(length) else { bail!(InvalidValue, "il is null") };
    Ok(Program::new(rt::Program::from_il(context.inner.clone(), bytes)?, context))
}

pub fn specialize(program: Raw<Program>, id: u32, size: usize, value: In<u8>) -> Result<()> {
    let program = program.get()?;
    ensure!(program.origin.il().is_some(), InvalidProgram, "the program was not made from SPIR-V");
    program.origin.specialize(id, value.slice(size).ok_or_else(|| error!(InvalidValue, "spec_value is null"))?)
}

/// Only a program with finalizers takes a callback. For others, the conformance suite expects the error that a device
/// without destructors gives.
pub fn on_release(program: Raw<Program>, notify: Notify<Program>, data: UserData) -> Result<()> {
    let mut builds = program.get()?.builds.executables().unwrap_or_default();
    builds.retain(|build| matches!(build.has_constructors(), Ok([_, true])));
    ensure!(!builds.is_empty(), InvalidOperation, "the program has no destructors of program-scope variables");
    let Some(notify) = notify else { bail!(InvalidValue, "pfn_notify is null") };
    // The last build to end lets go of the callback.
    let callback = Arc::new(rt::Destructors::default());
    callback.push(move || notify(program, data))?;
    builds.iter().zip(std::iter::repeat(callback)).try_for_each(|(build, held)| build.after_finalizers(|| drop(held)))
}

pub fn build(
    program: Raw<Program>,
    count: u32,
    devices: Devices,
    options: Text,
    notify: Notify<Program>,
    data: UserData,
) -> Result<()> {
    let object = program.get()?;
    let (targets, options) = (object.targets(count, devices)?, options.string().unwrap_or_default());
    check_callback(notify, data)?;
    ensure!(!object.origin.is_linked(), InvalidOperation, "a linked program cannot be built again");
    conclude(object.builds.renew(&targets, |build| build.build(&options)), program, notify, data)
}

pub fn compile(
    program: Raw<Program>,
    count: u32,
    devices: Devices,
    options: Text,
    header_count: u32,
    headers: In<Raw<Program>>,
    names: In<Text>,
    notify: Notify<Program>,
    data: UserData,
) -> Result<()> {
    let object = program.get()?;
    let (targets, options) = (object.targets(count, devices)?, options.string().unwrap_or_default());
    check_callback(notify, data)?;
    let (headers, names) = match object.origin.il() {
        Some(_) => Default::default(),
        None => (
            headers.list(header_count, Code::InvalidValue, "input_headers")?,
            names.list(header_count, Code::InvalidValue, "header_include_names")?,
        ),
    };
    let mut held = Vec::new();
    for (header, name) in headers.iter().zip(names) {
        let header = header.get()?;
        object.context.inner.check_owns(&header.context.inner, "a header")?;
        held.push((header, name.string().ok_or_else(|| error!(InvalidValue, "a header's name is null"))?));
    }
    let headers = held.iter().map(|(header, name)| match header.origin.source() {
        Some(source) => Ok(Header { name, source }),
        None => Err(error!(InvalidOperation, "the program for header {name:?} has no source")),
    });
    let headers = headers.collect::<Result<Vec<_>>>()?;
    let has_source = object.origin.source().or(object.origin.il()).is_some();
    ensure!(has_source, InvalidOperation, "the program has no source or IL");
    conclude(object.builds.renew(&targets, |build| build.compile(&options, &headers)), program, notify, data)
}

pub fn link(
    context: Raw<Context>,
    count: u32,
    devices: Devices,
    options: Text,
    input_count: u32,
    inputs: In<Raw<Program>>,
    notify: Notify<Program>,
    data: UserData,
    linked: &mut Raw<Program>,
) -> Result<()> {
    let context = context.get()?;
    let devices = match devices.list(count, Code::InvalidValue, "device_list")? {
        [] => context.devices.clone(),
        devices => devices_of(&context, devices)?,
    };
    let inputs = inputs.nonempty(input_count, "input_programs")?.iter().map(|input| input.get());
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    check_callback(notify, data)?;
    inputs.iter().try_for_each(|input| context.inner.check_owns(&input.context.inner, "an input program"))?;
    let lists = devices.iter().map(|device| inputs_for(device, &inputs)).collect::<Result<Vec<_>>>()?;
    let has_input = lists.iter().any(|list| !list.is_empty());
    ensure!(has_input, InvalidOperation, "no input program is a compiled object or a library");

    let options = options.string().unwrap_or_default();
    let (mut builds, mut outcome) = (Vec::<Arc<rt::Program>>::new(), Ok(()));
    for (index, list) in lists.iter().enumerate() {
        let same =
            lists[..index].iter().position(|other| other.iter().map(Arc::as_ptr).eq(list.iter().map(Arc::as_ptr)));
        builds.push(match same {
            Some(earlier) => builds[earlier].clone(),
            None if list.is_empty() => Arc::new(rt::Program::unlinked(context.inner.clone())),
            None => {
                let list: Vec<_> = list.iter().map(Arc::as_ref).collect();
                let (build, own) = rt::Program::link(context.inner.clone(), &list, &options)?;
                outcome = outcome.and(own);
                Arc::new(build)
            }
        });
    }
    *linked = Ref::new(Program::with_builds(builds, devices, context)).into_raw();
    conclude(outcome, *linked, notify, data)
}

/// What a link takes for one device: an object or a library from each input, or from none.
fn inputs_for(device: &Ref<Device>, inputs: &[Ref<Program>]) -> Result<Vec<Arc<rt::Program>>> {
    let found: Vec<_> = inputs.iter().map(|input| input.builds.linkable(device)).collect();
    if let Some(index) = found.iter().position(Option::is_none).filter(|_| found.iter().any(Option::is_some)) {
        bail!(InvalidOperation, "input program {index} is neither a compiled object nor a library");
    }
    Ok(found.into_iter().flatten().collect())
}

pub fn info(program: Raw<Program>, name: u32, capacity: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
    let (program, reply) = (program.get()?, Reply { capacity, value, size });
    reply.send(match name {
        CL_PROGRAM_REFERENCE_COUNT => program.reference_count().into(),
        CL_PROGRAM_CONTEXT => (&program.context).into(),
        CL_PROGRAM_NUM_DEVICES => (program.devices.len() as u32).into(),
        CL_PROGRAM_DEVICES => Info::list(&program.devices),
        CL_PROGRAM_SOURCE => {
            let source = program.origin.source().unwrap_or_default();
            rt::check_room(source.len(), 5)?;
            Info::text(&source.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>())
        }
        CL_PROGRAM_IL => {
            let il = program.origin.il().unwrap_or_default();
            rt::check_room(il.len(), 1).map(|()| il.into())?
        }
        CL_PROGRAM_BINARY_SIZES => Info::list(program.binaries()?.iter().map(Vec::len)),
        CL_PROGRAM_BINARIES => return send_binaries(&program, reply),
        CL_PROGRAM_NUM_KERNELS => program.kernel_names()?.len().into(),
        CL_PROGRAM_KERNEL_NAMES => program.kernel_names()?.join(";").into(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => program.has_constructors()?[0].into(),
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => program.has_constructors()?[1].into(),
        _ => return Err(unknown(name)),
    })
}

/// This one query reads its `param_value`, which lists where each device's binary goes.
fn send_binaries(program: &Program, reply: Reply) -> Result<()> {
    reply.reserve(program.devices.len() * size_of::<usize>())?;
    if let Some(places) = In(reply.value.0.cast_const().cast::<Out<u8>>()).slice(program.devices.len()) {
        places.iter().zip(program.binaries()?).for_each(|(place, binary)| place.write_all(&binary));
    }
    Ok(())
}

pub fn build_info(program: Raw<Program>, device: Raw<Device>, name: u32) -> Result<Info> {
    let build = program.get()?.builds.of(&device.get()?)?;
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => match build.build_info().status {
            BuildStatus::None => CL_BUILD_NONE.into(),
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS.into(),
            BuildStatus::Error => CL_BUILD_ERROR.into(),
            BuildStatus::Success => CL_BUILD_SUCCESS.into(),
        },
        CL_PROGRAM_BUILD_OPTIONS => build.build_info().options.into(),
        CL_PROGRAM_BUILD_LOG => build.build_info().log.into(),
        CL_PROGRAM_BINARY_TYPE => match build.binary_kind() {
            None => CL_PROGRAM_BINARY_TYPE_NONE.into(),
            Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT.into(),
            Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY.into(),
            Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE.into(),
        },
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => (build.global_variable_bytes() as usize).into(),
        _ => return Err(unknown(name)),
    })
}
