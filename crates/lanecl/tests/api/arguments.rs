//! Arguments and ranges, right and wrong.

use lanecl::{Arg, Device, Kernel, Profile, Range, args};

use crate::{fails, kernel};

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Body {
    mass: f32,
    count: i32,
    id: u32,
}

fn taking(parameter: &str) -> Kernel {
    let types = "typedef float real; typedef struct { float mass; int count; uint id; } body; struct hidden;";
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{types} kernel void k({parameter}) {{}}");
    Device::new().build(lanecl::Source::c(&source).options("-cl-std=CL3.0")).unwrap().kernel("k").unwrap()
}

#[test]
fn values_of_each_sort_arrive() {
    let parameters = "global double *out, char a, ulong b, float3 c, struct { float mass; int count; uint id; } d, \
                      constant short *e, global int *f";
    let body = "vstore8((double8)(a, b, c.z, d.mass, d.count, d.id, e[1], f == 0), 0, out);";
    let (mut out, d) = ([0.0f64; 8], Arg::value(Body { mass: 0.5, count: -6, id: 7 }));
    let args = args![&mut out, -1i8, 1u64 << 40, [1.0f32, 2.0, 3.0, 0.0], d, &[0i16, -9], Arg::null()];
    kernel(&Device::new(), parameters, body).launch(1, args).unwrap();
    assert_eq!(out, [-1.0, 2f64.powi(40), 3.0, 0.5, -6.0, 7.0, -9.0, 1.0]);
}

#[test]
fn a_slice_is_used_in_place_on_every_profile() {
    for profile in [Profile::Cpu, Profile::Nvidia] {
        let device = Device::builder().profile(profile).build();
        let addresses = kernel(&device, "global ulong *out, global const uchar *in", "*out = (ulong)in;");
        let (mut out, input) = ([0u64], [0u8; 9]);
        addresses.launch(1, args![&mut out, &input[1..]]).unwrap();
        assert_eq!(out[0], input[1..].as_ptr() as u64);
    }
}

#[test]
fn vectors_need_only_their_scalars_alignment() {
    let twice = kernel(&Device::new(), "global float4 *x", "x[i] *= 2;");
    for start in 0..4 {
        let mut x = vec![1.0f32; 404];
        twice.launch(100, args![&mut x[start..][..400]]).unwrap();
        // SAFETY: there are 100 vectors.
        unsafe { twice.launch_unchecked(100, args![&mut x[start..][..400]]) }.unwrap();
        assert_eq!(x, [vec![1.0; start], vec![4.0; 400], vec![1.0; 4 - start]].concat());
    }
}

#[test]
fn types_that_agree_are_taken() {
    let body = Body { mass: 0.0, count: 0, id: 0 };
    let bodies = [body];
    for (parameter, arg) in [
        ("global real *x", Arg::from(&[0f32])),
        ("global float *x", Arg::from(&[[0f32; 3]])),
        ("global float3 *x", Arg::from(&[[0f32; 4]])),
        ("global float (*x)[5]", Arg::from(&[0f32; 5])),
        ("global half *x", Arg::from(&[0u16])),
        ("global atomic_uint *x", Arg::from(&[0u32])),
        ("global void *x", Arg::from(&bodies)),
        ("global struct hidden *x", Arg::from(&[0u8])),
        ("global body *x", Arg::from(&bodies)),
        ("global body *x", Arg::from(&[0u8]).untyped()),
        ("local int2 *x", Arg::local::<i32>(2)),
        ("ulong x", Arg::from(1usize)),
        ("body x", Arg::value(body)),
    ] {
        taking(parameter).launch(1, [arg]).unwrap_or_else(|error| panic!("{parameter}: {error}"));
    }
}

#[test]
fn a_wrong_argument_is_named_with_both_types() {
    let foreign = Device::new().buffer::<i32>(1).unwrap();
    let bodies = [Body { mass: 0.0, count: 0, id: 0 }];
    for (parameter, arg, text) in [
        ("global int *x", Arg::from(&[0f32]), "argument 0 (int* x) of kernel k: it takes int, which is i32, not f32"),
        ("global uint *x", Arg::from(&[0]), "it takes uint, which is u32, not i32"),
        ("global real *x", Arg::from(&[0]), "(real* x) of kernel k: it takes float, which is f32, not i32"),
        ("global float3 *x", Arg::from(&[[0f32; 3]]), "it takes float3, which is [f32; 4], not [f32; 3]"),
        ("global int2 *x", Arg::from(&[0i64]), "it takes int2, which is [i32; 2], not i64"),
        ("global body *x", Arg::from(&[0f32; 3]), "it takes a type of 12 bytes, not f32 of 4 bytes"),
        ("global int *x", Arg::from(&bodies), "Body of 12 bytes"),
        ("local float *x", Arg::local::<u32>(1), "it takes float, which is f32, not u32"),
        ("float x", Arg::from(1.0), "it takes float, which is f32, not f64"),
        ("float4 x", Arg::from(1f32), "it takes float4, which is [f32; 4], not f32"),
        ("int x", Arg::from(1u8).untyped(), "it has 4 bytes, not 1"),
        ("global int *x", Arg::from([0, 0]), "it takes a slice or a Buffer, not a value"),
        ("int x", Arg::from(&[0]), "it takes a value, not a slice or a Buffer"),
        ("local int *x", Arg::null(), "it takes Arg::local, not"),
        ("read_only image2d_t x", Arg::from(&[0]), "it takes an Image, not"),
        ("read_only pipe int x", Arg::null(), "it takes a Pipe, not a slice"),
        ("global int *x", Arg::from(&foreign), "another device made this memory"),
        ("local int *x", Arg::local::<i32>(usize::MAX), "bytes of local memory"),
    ] {
        fails(taking(parameter).launch(1, [arg]), text);
    }
    fails(taking("global int *x, real y").launch(1, args![&[0]]), "kernel k(int* x, real y) takes 2 arguments, not 1");
}

#[test]
fn a_range_has_a_size_groups_and_an_offset() {
    let body = "x[get_global_linear_id()] = 100 * get_global_id(1) + 10 * i + get_group_id(0);";
    let (ids, mut x) = (kernel(&Device::new(), "global int *x", body), [0; 8]);
    ids.launch(Range::new([4, 2]).local([2, 1]).offset([1, 5]), args![&mut x]).unwrap();
    assert_eq!(x, [510, 520, 531, 541, 610, 620, 631, 641]);

    ids.launch(0, args![&mut x[..0]]).unwrap();
    fails(ids.launch([1; 4], args![&mut x]), "a range has 1 to 3 dimensions, not 4");
    fails(ids.launch([usize::MAX, 2], args![&mut x]), "more than 2^64 work-items");
    let old = Device::new().build("kernel void k() {}").unwrap().kernel("k").unwrap();
    fails(old.launch(Range::new([100]).local([48]), []), "local size 48 does not divide global size 100");
}
