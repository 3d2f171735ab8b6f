//! Programs, kernels and launches.

use super::*;

impl Fixture {
    pub(super) fn log(&self, program: Raw<Program>) -> String {
        String::from_utf8(query!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG))).unwrap()
    }

    pub(super) fn load(&self, binary: &[u8]) -> Result<Raw<Program>, i32> {
        let (length, bytes) = (binary.len(), In(binary.as_ptr()));
        create!(clCreateProgramWithBinary(self.context, 1, In(&self.device), In(&length), In(&bytes), nowhere()))
    }

    /// Runs the kernel `k(global int *)` over four work-items.
    pub(super) fn run(&self, program: Raw<Program>) -> Vec<i32> {
        let (kernel, buffer) = (kernel(program), self.buffer(&[0; 4]));
        assert_eq!(set(kernel, 0, &buffer), 0);
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(self.queue, kernel, 1, none(), In(&4), none())), 0);
        assert_eq!(unsafe { clReleaseKernel(kernel) }, 0);
        self.read(buffer, 4)
    }

    pub(super) fn built(&self, source: &str, options: &CStr) -> Raw<Program> {
        let program = self.source(source);
        assert_eq!(build(program, options), 0, "{}", self.log(program));
        program
    }
}

pub(super) fn build(program: Raw<Program>, options: &CStr) -> i32 {
    unsafe { clBuildProgram(program, 0, none(), Text(options.as_ptr()), None, NO_DATA) }
}

pub(super) fn kernel(program: Raw<Program>) -> Raw<Kernel> {
    create!(clCreateKernel(program, Text(c"k".as_ptr()))).unwrap()
}

pub(super) fn set<T>(kernel: Raw<Kernel>, index: u32, value: &T) -> i32 {
    unsafe { clSetKernelArg(kernel, index, size_of::<T>(), In(std::ptr::from_ref(value).cast())) }
}

pub(super) fn binary(program: Raw<Program>) -> Vec<u8> {
    let mut bytes =
        vec![0; usize::from_ne_bytes(query!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES)).try_into().unwrap())];
    let mut place = bytes.as_mut_ptr();
    assert_eq!(
        unsafe { clGetProgramInfo(program, CL_PROGRAM_BINARIES, 8, Out((&raw mut place).cast()), nowhere()) },
        0
    );
    bytes
}

const SCALED: &str = "kernel void k(global int *x) { x[get_global_id(0)] = N * get_global_id(0); }";

#[test]
fn a_failed_build_has_a_log_and_can_be_retried() {
    let fixture = Fixture::new();
    let program = fixture.source(SCALED);
    assert_eq!(build(program, c"-nonsense"), Code::InvalidBuildOptions as i32);
    assert_eq!(build(program, c""), Code::BuildProgramFailure as i32);
    assert!(fixture.log(program).contains(":1:54: error: "), "{}", fixture.log(program));
    assert_eq!(build(program, c"-DN=3"), 0);
    assert_eq!(fixture.run(program), [0, 3, 6, 9]);
    kernel(program);
    assert_eq!(build(program, c"-DN=4"), Code::InvalidOperation as i32);
}

#[test]
fn a_binary_rebuilds_the_program_without_applying_macros_twice() {
    let fixture = Fixture::new();
    let source = "kernel void k(global int *x) {\n#undef a\nint a = 2; x[get_global_id(0)] = a * N; }";
    let loaded = fixture.load(&binary(fixture.built(source, c"-Da=7 -DN=5"))).unwrap();
    assert_eq!(build(loaded, c""), 0, "{}", fixture.log(loaded));
    assert_eq!(fixture.run(loaded), [10; 4]);
    assert_eq!(fixture.load(b"\x7fELF and so on").err(), Some(Code::InvalidBinary as i32));
}

/// Every release must go on opening these files.
#[test]
fn a_stored_binary_of_each_format_version_still_runs() {
    let fixture = Fixture::new();
    for sample in [&include_bytes!("binary-v1.bin")[..], include_bytes!("binary-v2.bin")] {
        let program = fixture.load(sample).unwrap();
        assert_eq!(build(program, c""), 0, "{}", fixture.log(program));
        assert_eq!(fixture.run(program), [100, 111, 122, 133]);
    }
}

#[test]
fn objects_and_libraries_link_through_binaries() {
    let fixture = Fixture::new();
    let (header, name) = (fixture.source("int scale(int);"), Text(c"dir/scale.h".as_ptr()));
    let compile = |source: &str| {
        let object = fixture.source(&format!("#include \"dir/scale.h\"\n{source}"));
        let code =
            unsafe { clCompileProgram(object, 0, none(), Text(null()), 1, In(&header), In(&name), None, NO_DATA) };
        assert_eq!(code, 0, "{}", fixture.log(object));
        fixture.load(&binary(object)).unwrap()
    };
    let link = |inputs: &[Raw<Program>], options: &CStr| {
        let (options, count, mut code) = (Text(options.as_ptr()), inputs.len() as u32, 1);
        let inputs = In(inputs.as_ptr());
        (
            unsafe { clLinkProgram(fixture.context, 0, none(), options, count, inputs, None, NO_DATA, Out(&mut code)) },
            code,
        )
    };
    let main = compile("kernel void k(global int *x) { int i = get_global_id(0); x[i] = 100 + scale(i); }");
    let (library, code) =
        link(&[compile("constant int by[] = {11}; int scale(int i) { return i * by[0]; }")], c"-create-library");
    assert_eq!(code, 0);
    let (program, code) = link(&[main, fixture.load(&binary(library)).unwrap()], c"");
    assert_eq!((code, fixture.run(program)), (0, vec![100, 111, 122, 133]));
    let (failed, code) = link(&[main], c"");
    assert_eq!(code, Code::LinkProgramFailure as i32);
    assert!(fixture.log(failed).contains("scale"), "{}", fixture.log(failed));
}

#[test]
fn arguments_are_checked_even_if_unused() {
    let fixture = Fixture::new();
    let kernel = kernel(fixture.built("kernel void k(global int *x, float3 v, local int *scratch) {}", c""));
    let launch = || enqueue!(clEnqueueNDRangeKernel(fixture.queue, kernel, 1, none(), In(&1), none()));
    assert_eq!(set(kernel, 0, &kernel), Code::InvalidMemObject as i32);
    assert_eq!(set(kernel, 3, &0), Code::InvalidArgIndex as i32);
    assert_eq!(set(kernel, 1, &[0f32; 3]), Code::InvalidArgSize as i32);
    assert!(
        fixture.last_sentence().ends_with("argument 1 (float3 v) of kernel k: it has 16 bytes, but arg_size is 12")
    );
    assert_eq!([set(kernel, 0, &Raw::<Mem>::NULL), set(kernel, 1, &[0f32; 4])], [0; 2]);
    assert_eq!(launch(), Code::InvalidKernelArgs as i32);
    assert_eq!((unsafe { clSetKernelArg(kernel, 2, usize::MAX, none()) }, launch()), (0, Code::OutOfResources as i32));
    assert_eq!((unsafe { clSetKernelArg(kernel, 2, 4, none()) }, launch()), (0, 0));
}

#[test]
fn only_later_languages_allow_a_ragged_last_group() {
    let fixture = Fixture::new();
    let source = "kernel void k(global int *x) { x[get_global_id(0) - 10] = get_local_size(0); }";
    let buffer = fixture.buffer(&[0; 5]);
    let launch = |options| {
        let kernel = kernel(fixture.built(source, options));
        assert_eq!(set(kernel, 0, &buffer), 0);
        enqueue!(clEnqueueNDRangeKernel(fixture.queue, kernel, 1, In(&10), In(&5), In(&3)))
    };
    assert_eq!([launch(c""), launch(c"-cl-std=CL3.0")], [Code::InvalidWorkGroupSize as i32, 0]);
    assert_eq!(fixture.read::<i32>(buffer, 5), [3, 3, 3, 2, 2]);
}

#[test]
fn a_host_thread_with_a_small_stack_builds_and_launches() {
    let work = || {
        let fixture = Fixture::new();
        let nested = format!("{}i{}", "(1 + ".repeat(200), ")".repeat(200));
        let source = format!(
            "kernel void k(global int *x) {{
                int i = get_global_id(0), big[100000];
                for (int j = 0; j < 100000; j++) big[j] = j;
                x[i] = big[{nested}];
            }}"
        );
        fixture.run(fixture.built(&source, c""))
    };
    let result = std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
    assert_eq!(result, [200, 201, 202, 203]);
}

/// SPIR-V for `kernel void k(global int *x) { *x = N; }`, where `N` is specialisation constant 7 and defaults to 1.
fn spirv() -> Vec<u8> {
    let instructions: [(u32, &[u32]); 16] = [
        (17, &[4]),                 // Capability Addresses
        (17, &[6]),                 // Capability Kernel
        (14, &[2, 2]),              // MemoryModel Physical64 OpenCL
        (15, &[6, 1, b'k'.into()]), // EntryPoint Kernel %1 "k"
        (71, &[5, 1, 7]),           // Decorate %5 SpecId 7
        (19, &[2]),                 // %2 = TypeVoid
        (21, &[3, 32, 0]),          // %3 = TypeInt 32
        (32, &[4, 5, 3]),           // %4 = TypePointer CrossWorkgroup %3
        (50, &[3, 5, 1]),           // %5 = SpecConstant %3 1
        (33, &[6, 2, 4]),           // %6 = TypeFunction %2 %4
        (54, &[2, 1, 0, 6]),        // %1 = Function
        (55, &[4, 7]),              // %7 = FunctionParameter
        (248, &[8]),                // %8 = Label
        (62, &[7, 5]),              // Store %7 %5
        (253, &[]),                 // Return
        (56, &[]),                  // FunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, 9, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    bytemuck::cast_slice(&words).to_vec()
}

#[test]
fn spirv_keeps_its_specialisation_in_a_binary() {
    let (fixture, il) = (Fixture::new(), spirv());
    let load = |bytes: &[u8]| create!(clCreateProgramWithIL(fixture.context, In(bytes.as_ptr()), bytes.len()));
    assert_eq!(load(&il[4..]).err(), Some(Code::InvalidValue as i32));
    let program = load(&il).unwrap();
    assert_eq!((build(program, c""), fixture.run(program)[0]), (0, 1));

    let value = 42u32.to_ne_bytes();
    let set = |id, size| unsafe { clSetProgramSpecializationConstant(program, id, size, In(value.as_ptr())) };
    assert_eq!([set(8, 4), set(7, 2), set(7, 4)], [Code::InvalidSpecId as i32, Code::InvalidValue as i32, 0]);
    assert_eq!(build(program, c""), 0);
    assert_eq!(query!(clGetProgramInfo(program, CL_PROGRAM_IL)), il);
    // The second is a stored sample, which every release must go on opening.
    for bytes in [&binary(program)[..], include_bytes!("binary-v1-spirv.bin")] {
        let loaded = fixture.load(bytes).unwrap();
        assert_eq!((build(loaded, c""), fixture.run(loaded)[0]), (0, 42));
    }
}
