//! What a build keeps, and what it tells.

use super::programs::{binary, build, kernel};
use super::*;

#[test]
fn each_device_keeps_its_own_build() {
    let (root, mut parts) = (Fixture::new(), [Raw::NULL; 2]);
    // A part may not be given more threads than there are.
    if query!(clGetDeviceInfo(root.device, CL_DEVICE_MAX_COMPUTE_UNITS)) == 1u32.to_ne_bytes() {
        return;
    }
    let counts = [CL_DEVICE_PARTITION_BY_COUNTS as _, 1, 1, 0, 0];
    assert_eq!(
        unsafe { clCreateSubDevices(root.device, In(counts.as_ptr()), 2, Out(parts.as_mut_ptr()), nowhere()) },
        0
    );
    let context = create!(clCreateContext(none(), 2, In(parts.as_ptr()), None, NO_DATA)).unwrap();
    let fixtures = parts.map(|device| {
        let queue = create!(clCreateCommandQueue(context, device, 0)).unwrap();
        Fixture { device, context, queue, ..root }
    });
    let program = fixtures[0].source("kernel void k(global int *x) { x[get_global_id(0)] = N; }");
    let options = [c"-DN=1", c"-DN=2"];
    for (device, options) in parts.iter().zip(options) {
        assert_eq!(
            query!(clGetProgramBuildInfo(program, *device, CL_PROGRAM_BUILD_STATUS)),
            CL_BUILD_NONE.to_ne_bytes()
        );
        assert_eq!(unsafe { clBuildProgram(program, 1, In(device), Text(options.as_ptr()), None, NO_DATA) }, 0);
    }
    for ((fixture, options), value) in fixtures.iter().zip(options).zip([1, 2]) {
        let kept = query!(clGetProgramBuildInfo(program, fixture.device, CL_PROGRAM_BUILD_OPTIONS));
        assert_eq!((&kept[..], fixture.run(program)), (options.to_bytes_with_nul(), vec![value; 4]));
    }
}

#[test]
fn the_source_is_given_back_without_nuls() {
    let (fixture, source) = (Fixture::new(), b"void f() {}\0\nvoid g() {}\0");
    let text = Text(source.as_ptr().cast());
    let program = create!(clCreateProgramWithSource(fixture.context, 1, In(&text), In(&source.len()))).unwrap();
    assert_eq!(query!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)), b"void f() {}\nvoid g() {}\0");
}

#[test]
fn type_names_are_as_declared_without_white_space() {
    let source = "typedef float row[4];
        kernel void k(global float (*a)[4], global uint b[2][3][5], global row *c, global int d[7], unsigned int e) {}";
    let kernel = kernel(Fixture::new().built(source, c"-cl-kernel-arg-info"));
    for (name, index) in [c"float(*)[4]", c"uint(*)[3][5]", c"row*", c"int*", c"uint"].into_iter().zip(0..) {
        assert_eq!(query!(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME)), name.to_bytes_with_nul());
    }
}

#[test]
fn arguments_too_large_for_a_launch_fail_the_build() {
    let fixture = Fixture::new();
    let many: String = (0..10_000).map(|index| format!("int a{index}, ")).collect();
    for parameters in [format!("{many} int last"), "struct { char bytes[1 << 19]; } s".into()] {
        let program = fixture.source(&format!("kernel void k({parameters}) {{}}"));
        assert_eq!(build(program, c""), Code::BuildProgramFailure as i32);
        assert!(fixture.log(program).contains("CL_DEVICE_MAX_PARAMETER_SIZE"));
    }
}

/// The first release let `typeof` drop an address space, so that this source was valid.
#[test]
fn a_binary_of_format_1_keeps_the_meaning_that_it_had() {
    let text = "#pragma lanecl preprocessed
        kernel void k(global int *x) { int own = 7; typeof(*x) *p = &own; x[get_global_id(0)] = *p; }";
    let length = (text.len() as u64).to_le_bytes();
    let body = [&[4, 1, 0, 0, 0, 0][..], &[0; 8], &length, text.as_bytes()].concat();
    let sample = [b"\x7flanecl\n\x01\0\0\0", &lanecl_runtime::checksum(&body).to_le_bytes()[..], &body].concat();
    let fixture = Fixture::new();
    let first = fixture.load(&sample).unwrap();
    for program in [first, fixture.load(&binary(first)).unwrap()] {
        assert_eq!(build(program, c""), 0, "{}", fixture.log(program));
        assert_eq!(fixture.run(program), [7; 4]);
    }
}
