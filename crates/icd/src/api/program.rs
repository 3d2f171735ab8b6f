//! Programs. A build runs inside its call, and its callback comes before that returns.

use lanecl_runtime::{BinaryKind, BuildStatus, Header};

use super::prelude::*;

type Devices = In<Raw<Device>>;

pub struct Program {
    pub inner: rt::Program,
    pub devices: Vec<Ref<Device>>,
    pub context: Ref<Context>,
}
object!(Program, InvalidProgram, "program");

impl Program {
    /// One of the program's devices, or a sub-device of one.
    pub fn check_device(&self, device: &Ref<Device>) -> Result<()> {
        let mut lineage = std::iter::successors(Some(device), |device| device.parent.as_ref());
        ensure!(lineage.any(|device| self.devices.contains(device)), InvalidDevice, "the device is not the program's");
        Ok(())
    }

    fn check_build_call(&self, count: u32, devices: Devices, notify: Notify<Self>, data: UserData) -> Result<()> {
        for device in devices.list(count, Code::InvalidValue, "device_list")? {
            self.check_device(&device.get()?)?;
        }
        check_callback(notify, data)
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
        source.extend(bytes.ok_or_else(|| error!(InvalidValue, "string {index} is null"))?);
        // Many programs count the terminator in the length.
        while source.pop_if(|byte| *byte == 0).is_some() {}
    }
    let inner = rt::Program::from_source(context.inner.clone(), &source);
    Ok(Program { inner, devices: context.devices.clone(), context })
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
    let load = |(binary, &length): (&In<u8>, &usize)| match binary.slice(length) {
        None | Some([]) => Err(error!(InvalidValue, "a binary is null or empty")),
        Some(bytes) => rt::Program::from_binary(context.inner.clone(), bytes),
    };
    let loaded: Vec<_> = given.map(load).collect();
    let status = |outcome: &Result<_>| outcome.as_ref().map_or_else(|error| error.code() as i32, |_| 0);
    statuses.write_all(&loaded.iter().map(status).collect::<Vec<_>>());
    // The devices are one CPU, so the first binary serves them all.
    let inner = loaded.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
    Ok(Program { inner, devices, context })
}

pub fn with_built_in_kernels(context: Raw<Context>, count: u32, devices: Devices, names: Text) -> Result<Program> {
    devices_of(&*context.get()?, devices.nonempty(count, "device_list")?)?;
    bail!(InvalidValue, "the device has no built-in kernels, so not {:?}", names.string().unwrap_or_default())
}

pub fn with_il(context: Raw<Context>, il: In<u8>, length: usize) -> Result<Program> {
    let context = context.get()?;
    let Some(bytes) = il.slice(length) else { bail!(InvalidValue, "il is null") };
    Ok(Program {
        inner: rt::Program::from_il(context.inner.clone(), bytes)?,
        devices: context.devices.clone(),
        context,
    })
}

pub fn specialize(program: Raw<Program>, id: u32, size: usize, value: In<u8>) -> Result<()> {
    let program = program.get()?;
    ensure!(program.inner.il().is_some(), InvalidProgram, "the program was not made from SPIR-V");
    program.inner.specialize(id, value.slice(size).ok_or_else(|| error!(InvalidValue, "spec_value is null"))?)
}

pub fn on_release(program: Raw<Program>, _: Notify<Program>, _: UserData) -> Result<()> {
    program.get()?;
    bail!(InvalidOperation, "the device has no destructors of program-scope variables")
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
    object.check_build_call(count, devices, notify, data)?;
    conclude(object.inner.build(&options.string().unwrap_or_default()), program, notify, data)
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
    object.check_build_call(count, devices, notify, data)?;
    let names = names.list(header_count, Code::InvalidValue, "header_include_names")?;
    let mut held = Vec::new();
    for (header, name) in headers.list(header_count, Code::InvalidValue, "input_headers")?.iter().zip(names) {
        let header = header.get()?;
        object.context.inner.check_owns(&header.context.inner, "a header")?;
        held.push((header, name.string().ok_or_else(|| error!(InvalidValue, "a header's name is null"))?));
    }
    let headers = held.iter().map(|(header, name)| match header.inner.source() {
        Some(source) => Ok(Header { name, source }),
        None => Err(error!(InvalidOperation, "the program for header {name:?} has no source")),
    });
    let outcome = object.inner.compile(&options.string().unwrap_or_default(), &headers.collect::<Result<Vec<_>>>()?);
    conclude(outcome, program, notify, data)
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
    let inputs: Vec<_> = inputs.iter().map(|input| &input.inner).collect();
    let (inner, outcome) = rt::Program::link(context.inner.clone(), &inputs, &options.string().unwrap_or_default())?;
    *linked = Ref::new(Program { inner, devices, context }).into_raw();
    conclude(outcome, *linked, notify, data)
}

pub fn info(program: Raw<Program>, name: u32, capacity: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
    let (program, reply) = (program.get()?, Reply { capacity, value, size });
    let devices = program.devices.len();
    reply.send(match name {
        CL_PROGRAM_REFERENCE_COUNT => program.reference_count().into(),
        CL_PROGRAM_CONTEXT => (&program.context).into(),
        CL_PROGRAM_NUM_DEVICES => (devices as u32).into(),
        CL_PROGRAM_DEVICES => Info::list(&program.devices),
        CL_PROGRAM_SOURCE => Info::text(program.inner.source().unwrap_or_default()),
        CL_PROGRAM_IL => program.inner.il().unwrap_or_default().into(),
        CL_PROGRAM_BINARY_SIZES => Info::list(vec![program.inner.binary()?.len(); devices]),
        CL_PROGRAM_BINARIES => return send_binaries(&program, reply),
        CL_PROGRAM_NUM_KERNELS => program.inner.kernel_names()?.len().into(),
        CL_PROGRAM_KERNEL_NAMES => program.inner.kernel_names()?.join(";").into(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => false.into(),
        _ => return Err(unknown(name)),
    })
}

/// This one query reads its `param_value`, which lists where each device's binary goes.
fn send_binaries(program: &Program, reply: Reply) -> Result<()> {
    reply.reserve(program.devices.len() * size_of::<usize>())?;
    if let Some(places) = In(reply.value.0.cast_const().cast::<Out<u8>>()).slice(program.devices.len()) {
        let binary = program.inner.binary()?;
        places.iter().for_each(|place| place.write_all(&binary));
    }
    Ok(())
}

pub fn build_info(program: Raw<Program>, device: Raw<Device>, name: u32) -> Result<Info> {
    let program = program.get()?;
    program.check_device(&device.get()?)?;
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => match program.inner.build_info().status {
            BuildStatus::None => CL_BUILD_NONE.into(),
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS.into(),
            BuildStatus::Error => CL_BUILD_ERROR.into(),
            BuildStatus::Success => CL_BUILD_SUCCESS.into(),
        },
        CL_PROGRAM_BUILD_OPTIONS => program.inner.build_info().options.into(),
        CL_PROGRAM_BUILD_LOG => program.inner.build_info().log.into(),
        CL_PROGRAM_BINARY_TYPE => match program.inner.binary_kind() {
            None => CL_PROGRAM_BINARY_TYPE_NONE.into(),
            Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT.into(),
            Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY.into(),
            Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE.into(),
        },
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => (program.inner.global_variable_bytes() as usize).into(),
        _ => return Err(unknown(name)),
    })
}
