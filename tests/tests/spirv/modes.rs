//! Execution modes, options and images.

use super::*;

/// A module whose kernel `test(out)` runs `body`. Its kernel `add_seven` changes the variable `%object`.
fn module(modes: &str, parameter: &str, body: &str) -> Vec<u8> {
    let declared =
        if parameter.is_empty() { String::new() } else { format!("%given = OpFunctionParameter {parameter}") };
    assemble(&format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability ImageBasic
        OpCapability SubgroupDispatch
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %test "test"
        OpEntryPoint Kernel %add_seven "add_seven"
        {modes}
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %int2 = OpTypeVector %int 2
        %int4 = OpTypeVector %int 4
        %image = OpTypeImage %void 1 0 0 0 0 0 ReadOnly
        %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer {parameter}
        %bare = OpTypeFunction %void
        %corner = OpConstantNull %int2
        %seven = OpConstant %int 7
        %object = OpVariable %pointer CrossWorkgroup %seven
        %add_seven = OpFunction %void None %bare
        %first = OpLabel
        %old = OpLoad %int %object
        %new = OpIAdd %int %old %seven
        OpStore %object %new
        OpReturn
        OpFunctionEnd
        %test = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer
        {declared}
        %start = OpLabel
        {body}
        OpStore %out %value
        OpReturn
        OpFunctionEnd"#
    ))
}

const READ: &str = "%value = OpLoad %int %object";

fn built(module: &[u8], options: &str) -> Result<Program> {
    let program = Program::from_il(Context::new(), module)?;
    program.build(options).map(|()| program)
}

fn run(program: &Program, items: usize, second: Option<Argument>) -> Result<i32> {
    let context = program.context();
    let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
    let (kernel, out) = (Kernel::new(program, "test")?, Memory::zeroed(context.clone(), 4)?);
    kernel.set_argument(0, Argument::Memory(&out))?;
    second.map(|argument| kernel.set_argument(1, argument)).transpose()?;
    let grid = Grid { offset: None, global: &[items], local: Some(&[items]) };
    // SAFETY: the kernel writes one word.
    queue.enqueue(unsafe { kernel.launch(&queue, grid) }?, &[])?.wait()?;
    // SAFETY: the launch has ended, and the buffer has that word.
    Ok(unsafe { *out.start().cast::<i32>() })
}

#[test]
fn the_version_of_the_language_is_ignored() {
    assert_eq!(run(&built(&module("", "", READ), "-cl-std=CLC++2021").unwrap(), 1, None).unwrap(), 7);
}

#[test]
fn an_initializer_runs_once_before_the_first_launch() {
    let program = built(&module("OpExecutionMode %add_seven Initializer", "", READ), "").unwrap();
    assert_eq!(program.has_constructors().unwrap(), [true, false]);
    assert_eq!([(); 2].map(|()| run(&program, 1, None).unwrap()), [14, 14]);
}

#[test]
fn a_finalizer_waits_for_the_end_of_its_program() {
    let program = built(&module("OpExecutionMode %add_seven Finalizer", "", READ), "").unwrap();
    let (sender, ended) = std::sync::mpsc::channel();
    program.after_finalizers(move || sender.send(()).unwrap()).unwrap();
    assert_eq!([(); 2].map(|()| run(&program, 1, None).unwrap()), [7, 7]);
    assert!(ended.try_recv().is_err());
    drop(program);
    ended.recv().unwrap();
}

#[test]
fn a_required_number_of_sub_groups_binds_the_launch() {
    let modes = "OpExecutionMode %test SubgroupsPerWorkgroup 2\nOpExecutionMode %test SubgroupSize 8";
    let program = built(&module(modes, "", READ), "").unwrap();
    assert_eq!(run(&program, 16, None).unwrap(), 7);
    assert_eq!(run(&program, 8, None).unwrap_err().code(), Code::InvalidWorkGroupSize);
    let impossible = module(&format!("{modes}\nOpExecutionMode %test LocalSize 64 1 1"), "", READ);
    assert!(built(&impossible, "").err().unwrap().message().contains("2 sub-groups"));
}

#[test]
fn the_format_decides_the_sign_of_a_texel() {
    let body = "%texel = OpImageRead %int4 %given %corner\n%value = OpCompositeExtract %int %texel 0";
    let program = built(&module("", "%image", body), "").unwrap();
    // The channel types are CL_SIGNED_INT8, CL_SIGNED_INT16, CL_UNSIGNED_INT8 and CL_UNSIGNED_INT16, in CL_RGBA.
    for (channel, expected) in [(0x10D7, -5), (0x10D8, -5), (0x10DA, 251), (0x10DB, 65531)] {
        let (format, pixel) = (Format { order: 0x10B5, channel }, [-5i16; 4]);
        let request =
            Image { kind: ImageKind::TwoD, format, size: [1; 3], row_pitch: 0, slice_pitch: 0, mip_levels: 0 };
        let contents = Contents::Copied(pixel.as_ptr().cast());
        // SAFETY: the one pixel has at most 8 bytes.
        let image = unsafe { Memory::image(program.context().clone(), Usage::ALL, request, contents) }.unwrap();
        assert_eq!(run(&program, 1, Some(Argument::Memory(&image))).unwrap(), expected);
    }
}
