//! A faulty kernel in a safe launch leaves the host's memory alone.

use lanecl::{Addressing, Channel, Device, Filter, Kind, Order, Result, Sampler, Shape, Source, args};

use crate::kernel;

#[track_caller]
fn kinds(result: Result<()>) -> Vec<Kind> {
    result.unwrap_err().findings().iter().map(|finding| finding.kind).collect()
}

#[test]
fn the_neighbours_of_a_slice_are_neither_written_nor_read() {
    let device = Device::new();
    let mut x = [7; 100];
    let fill = kernel(&device, "global int *x", "x[(long)i - 30] = 1;");
    assert_eq!(kinds(fill.launch(100, args![&mut x[30..70]])), [Kind::OutOfBounds]);
    assert_eq!(x[..], [&[7; 30][..], &[1; 40], &[7; 30]].concat());
    assert_eq!(kinds(fill.launch(100, args![&mut x[30..30]])), [Kind::OutOfBounds]);

    let mut out = [9; 4];
    let copy = kernel(&device, "global int *out, global const int *in", "out[i] = in[i];");
    assert_eq!(kinds(copy.launch(4, args![&mut out, &x[..2]])), [Kind::OutOfBounds]);
    assert_eq!(out, [7, 7, 0, 0]);
}

#[test]
fn a_shared_slice_is_read_only() {
    static FIXED: [i32; 2] = [5, 6];
    for body in ["x[i] = 0;", "atomic_inc(x);", "*(global int *)(ulong)x = 0;", "vstore2((int2)0, 0, x);"] {
        let (write, x) = (kernel(&Device::new(), "global int *x", body), vec![5, 6]);
        assert_eq!(kinds(write.launch(2, args![&x])), [Kind::Access], "{body}");
        assert_eq!(kinds(write.enqueue(2, args![&FIXED], &[]).unwrap().wait()), [Kind::Access], "{body}");
        assert_eq!(x, [5, 6]);
    }
}

#[test]
fn an_address_passed_as_a_number_is_out_of_bounds() {
    let (write, mut x) = (kernel(&Device::new(), "ulong address", "*(global int *)address = 0;"), [5]);
    assert_eq!(kinds(write.launch(1, args![x.as_mut_ptr() as u64])), [Kind::OutOfBounds]);
    assert_eq!(write.launch_checked(1, args![x.as_mut_ptr() as u64]).unwrap()[0].kind, Kind::OutOfBounds);
    assert_eq!(std::hint::black_box(x), [5]);
}

#[test]
fn a_pointer_kept_from_an_earlier_launch_is_out_of_bounds() {
    let source = "global int *global kept;
        kernel void keep(global int *x) { kept = x; }
        kernel void use() { *kept = 0; }";
    let (program, mut x) = (Device::new().build(Source::c(source).options("-cl-std=CL3.0")).unwrap(), [5]);
    program.kernel("keep").unwrap().launch(1, args![&mut x]).unwrap();
    assert_eq!(kinds(program.kernel("use").unwrap().launch(1, [])), [Kind::OutOfBounds]);
    assert_eq!(std::hint::black_box(x), [5]);
}

#[test]
fn private_and_local_arrays_are_bounded_too() {
    for body in ["int a[4] = {0}; a[n] = 1; *x = a[0];", "local int a[4]; a[n] = 1; *x = 0;"] {
        let write = kernel(&Device::new(), "global int *x, int n", body);
        write.launch(1, args![&mut [0], 3]).unwrap();
        assert_eq!(kinds(write.launch(1, args![&mut [0], 1 << 28])), [Kind::OutOfBounds]);
    }
}

#[test]
fn built_in_functions_are_bounded_too() {
    for body in [
        "vstore4((float4)1, 1, x);",
        "vstore_half(1.0f, 4 + n, (global half *)x);",
        "sincos(1.0f, x + n);",
        "atomic_xchg(x - n, 1.0f);",
        "local float tile[4]; event_t e = async_work_group_copy(tile, x, n, 0); wait_group_events(1, &e);",
        "local float t[2]; t[0] = t[1] = 1;
         event_t e = async_work_group_strided_copy(x, t, 2, n, 0); wait_group_events(1, &e);",
    ] {
        let mut x = [7f32; 64];
        let faulty = kernel(&Device::new(), "global float *x, int n", body);
        assert!(kinds(faulty.launch(1, args![&mut x[30..34], 20])).contains(&Kind::OutOfBounds), "{body}");
        assert!(x[..30].iter().chain(&x[34..]).all(|&value| value == 7.0), "{body}");
    }
}

#[test]
fn other_undefined_behaviour_does_no_harm() {
    for body in [
        "int4 v = 0; v[n] = 1; x[0] = v[n + 1];",
        "x[0] = sub_group_broadcast(x[1], n) + work_group_broadcast(x[1], n);",
        "x[0] = n / x[1] + (x[2] - 1 << n);",
        "if (i % 2) barrier(CLK_LOCAL_MEM_FENCE);",
        "global int *unset; *unset = 1;",
        "if (n > 3) __builtin_unreachable(); x[n] = 1;",
        "__builtin_assume(n < 4); x[n] = 1;",
    ] {
        let mut x = [0; 64];
        let faulty = kernel(&Device::new(), "global int *x, int n", body);
        if let Err(error) = faulty.launch(64, args![&mut x[..4], 1 << 28]) {
            assert!(!error.findings().is_empty(), "{body}: {error}");
        }
        assert_eq!(x[4..], [0; 60], "{body}");
    }
}

#[test]
fn coordinates_far_outside_an_image_do_no_harm() {
    let device = Device::new();
    let image = device.image_from(Shape::D2(2, 2), Order::R, Channel::F32, &[1f32; 4]).unwrap();
    let write = kernel(&device, "write_only image2d_t image, int2 at", "write_imagef(image, at, (float4)9);");
    for at in [[2, 0], [0, i32::MAX], [i32::MIN, -1]] {
        assert_eq!(kinds(write.launch(1, args![&image, at])), [Kind::OutOfBounds]);
    }
    assert_eq!(image.to_vec().unwrap(), [1.0; 4]);

    let parameters = "read_only image2d_t image, sampler_t sampler, global const float2 *at, global float *out";
    let read = kernel(&device, parameters, "out[i] = read_imagef(image, sampler, at[i]).x;");
    let far = [[1e9f32, 1e9], [-3e38, 0.0], [f32::NAN, f32::INFINITY], [0.0, -1e7]];
    for addressing in [Addressing::None, Addressing::Clamp, Addressing::Repeat, Addressing::MirroredRepeat] {
        for filter in [Filter::Nearest, Filter::Linear] {
            let (sampler, mut out) = (Sampler::new(addressing, filter).normalized(), [0f32; 4]);
            if let Err(error) = read.launch(4, args![&image, sampler, &far, &mut out]) {
                assert_eq!(error.findings()[0].kind, Kind::OutOfBounds);
            }
            assert!(out.iter().all(|value| value.is_nan() || (0.0..=1.0).contains(value)), "{sampler:?}: {out:?}");
        }
    }
}

#[test]
fn an_unchecked_launch_is_checked_only_on_a_checked_device() {
    let write = kernel(&Device::builder().checks(&[]).build(), "ulong address", "*(global int *)address = 1;");
    let mut target = 0i32;
    // SAFETY: the kernel writes `target`, which nothing else uses meanwhile.
    unsafe { write.launch_unchecked(1, args![(&raw mut target).expose_provenance()]) }.unwrap();
    assert_eq!(target, 1);

    let fill = kernel(&Device::checked(), "global int *x", "x[i] = 1;");
    // SAFETY: the device drops the write past the end.
    assert_eq!(kinds(unsafe { fill.launch_unchecked(2, args![&mut [0]]) }), [Kind::OutOfBounds]);
}
