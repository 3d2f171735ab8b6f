//! Programs from each sort of source.

use lanecl::{Device, Kind, Source, args};

use crate::fails;

const SCALE: &[u8] = include_bytes!("../scale.spv");

fn scaled(source: Source) -> lanecl::Result<[i32; 2]> {
    let mut x = [1, -3];
    Device::new().build(source)?.kernel("scale")?.launch(2, args![&mut x]).map(|()| x)
}

#[test]
fn a_failed_build_gives_the_line_and_a_good_one_its_warnings() {
    let device = Device::new();
    fails(device.build(Source::c_named(r#"a\"b.cl"#, "\nkernel void k() { oops; }")), r#"a\"b.cl:2:19: error: "#);
    fails(device.build(Source::c("").options("-made-up")), "CL_INVALID_BUILD_OPTIONS");
    let program = device.build("#warning careful\nkernel void k() {}").unwrap();
    assert!(program.log().contains("careful"));
    fails(program.kernel("other"), r#"no kernel "other", only ["k"]"#);
}

#[test]
fn a_finding_quotes_its_file() {
    let source = Source::c_named("src/k.cl", "kernel void k(global int *x) {\nx[1] = 0;\n}");
    let error = Device::new().build(source).unwrap().kernel("k").unwrap().launch(1, args![&mut [0]]).unwrap_err();
    let at = &error.findings()[0].location;
    assert_eq!((&*at.file, at.line, at.text.as_deref()), ("src/k.cl", 2, Some("x[1] = 0;")));
}

#[test]
fn spirv_is_specialised_typed_and_bounded() {
    assert_eq!(scaled(Source::spirv(SCALE)).unwrap(), [2, -6]);
    assert_eq!(scaled(Source::spirv(SCALE).constant(7, -5)).unwrap(), [-5, 15]);
    fails(scaled(Source::spirv(SCALE).constant(8, 1)), "no specialisation constant 8");
    fails(scaled(Source::spirv(SCALE).constant(7, 1u8)), "constant 7 does not have 1 bytes");
    fails(scaled(Source::c("").constant(7, 1)), "not made from SPIR-V");
    assert!((0..SCALE.len()).step_by(7).all(|len| scaled(Source::spirv(&SCALE[..len])).is_err()));

    let scale = Device::new().build(Source::spirv(SCALE)).unwrap().kernel("scale").unwrap();
    fails(scale.launch(1, args![&mut [0f32]]), "it takes int, which is i32 or u32, not f32");
    assert_eq!(scale.launch(2, args![&mut [0u32]]).unwrap_err().findings()[0].kind, Kind::OutOfBounds);
}

#[test]
fn a_binary_keeps_options_and_constants() {
    let text = "kernel void scale(global int *x) { x[get_global_id(0)] *= A * B; }";
    for source in [Source::c(text).options("-D A=2").options("-D B=3"), Source::spirv(SCALE).constant(7, 6)] {
        let binary = Device::new().build(source).unwrap().binary().unwrap();
        assert_eq!(scaled(Source::binary(&binary)).unwrap(), [6, -18]);
        fails(scaled(Source::binary(&binary[..binary.len() - 1])), "CL_INVALID_BINARY");
    }
}

#[test]
fn every_sort_of_launch_sees_the_same_variables() {
    let source = "global int count = 10; kernel void next(global int *x) { *x = ++count; }";
    let device = Device::new();
    let build = || device.build(Source::c(source).options("-cl-std=CL3.0")).unwrap().kernel("next").unwrap();
    let (next, mut x) = (build(), [0; 5]);
    next.launch(1, args![&mut x[0..]]).unwrap();
    // SAFETY: the kernel writes one element.
    unsafe { next.launch_unchecked(1, args![&mut x[1..]]) }.unwrap();
    assert_eq!(next.launch_checked(1, args![&mut x[2..]]).unwrap(), []);
    for _ in 0..100 {
        drop(next.enqueue(1, args![&device.buffer::<i32>(1).unwrap()], &[]).unwrap());
    }
    next.launch(1, args![&mut x[3..]]).unwrap();
    build().launch(1, args![&mut x[4..]]).unwrap();
    assert_eq!(x, [11, 12, 13, 114, 11]);
}
