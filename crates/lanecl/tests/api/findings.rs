//! Checked devices and GPU profiles, as users of the crate see them.

use std::time::Duration;

use lanecl::{Device, Finding, Kind, Profile, Range, Result, args};

use crate::kernel;

/// Runs `body` as a kernel with an array `x` of `len` zeroes.
fn run(device: &Device, body: &str, range: Range<1>, len: usize) -> Result<Vec<i32>> {
    let mut x = vec![0; len];
    kernel(device, "global int *x", body).launch(range, args![&mut x]).map(|()| x)
}

fn device(profile: Profile) -> Device {
    Device::builder().profile(profile).build()
}

#[test]
fn a_race_comes_back_as_a_value_with_both_accesses() {
    let kernel = kernel(&Device::checked(), "global int *x", "*x = get_global_id(0);");
    let launch = |items: usize| kernel.launch_checked(items, args![&mut [0]]).unwrap();
    assert_eq!(launch(1), []);
    let findings = launch(2);
    let [finding @ Finding { kind: Kind::DataRace, location, note: Some(note), .. }] = &findings[..] else {
        panic!("{findings:?}")
    };
    assert_eq!((location.line, location.text.as_deref()), (2, Some("*x = get_global_id(0);")));
    assert!(note.work_item.is_some_and(|other| other != finding.work_item));
    assert_eq!(launch(2), findings);
}

#[test]
fn a_plain_launch_on_a_checked_device_fails_with_the_report() {
    let error = run(&Device::checked(), "x[i] = 1;", Range::new([5]), 4).unwrap_err().to_string();
    assert!(error.contains("\n<source>:2:") && error.contains(": error: out-of-bounds: "), "{error}");
    let device = Device::builder().checks(&[Kind::OutOfBounds]).build();
    assert!(run(&device, "x[0] = i;", Range::new([5]), 4).is_ok());
}

#[test]
fn a_device_without_checks_does_not_pass_a_kernel_as_sound() {
    let kinds = |checks: &[Kind]| {
        let faulty = kernel(&Device::builder().checks(checks).build(), "global int *x", "x[0] = i;\nx[i + 1] = 1 / i;");
        faulty.launch_checked(2, args![&mut [0; 3]]).unwrap().iter().map(|finding| finding.kind).collect::<Vec<_>>()
    };
    assert_eq!(kinds(&[]), [Kind::DataRace, Kind::Arithmetic]);
    assert_eq!(kinds(&[Kind::Arithmetic]), [Kind::Arithmetic]);
}

#[test]
fn a_profile_sets_sub_groups_and_limits() {
    let size =
        |profile| run(&device(profile), "x[i] = get_sub_group_size();", Range::new([64]).local([64]), 64).unwrap()[0];
    assert_eq!([Profile::Amd, Profile::Mobile].map(size), [64, 16]);
    let source = "kernel void k(global int *x) { *x = get_sub_group_size(); }";
    crate::fails(device(Profile::Nvidia).build(source), "needs cl_khr_subgroups");

    let group = |profile| run(&device(profile), "", Range::new([512]).local([512]), 1).map_err(|error| error.code());
    assert_eq!([Profile::Nvidia, Profile::Amd].map(group), [Ok(vec![0]), Err(-55)]);

    let body = "local int big[16000]; big[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[0] = big[x[1]];";
    assert_eq!(run(&device(Profile::Amd), body, Range::new([1]), 2).unwrap(), [1, 0]);
    let source = format!("kernel void k(global int *x) {{ {body} }}");
    crate::fails(device(Profile::Mobile).build(&source), "64000 bytes of local memory, and the device allows 32768");
}

#[test]
fn without_fp64_its_macros_are_gone_and_constants_are_floats() {
    let body = "x[0] = sizeof(1.0);\n#if defined cl_khr_fp64 || defined __opencl_c_fp64\nx[1] = 1;\n#endif";
    let sizes = |profile| run(&device(profile), body, Range::new([1]), 2).unwrap();
    assert_eq!([Profile::Cpu, Profile::Mobile].map(sizes), [[8, 1], [4, 0]]);
}

#[test]
fn shuffled_groups_each_run_once_with_their_work_items_together() {
    let range = Range::new([1001]).local([2]);
    let tickets = run(&device(Profile::Amd), "x[i + 1] = atomic_inc(x);", range, 1002).unwrap();
    let mut sorted = tickets[1..].to_vec();
    sorted.sort_unstable();
    assert!(sorted.into_iter().eq(0..1001));
    // In order, on any number of threads, nearly every group would follow the one before it.
    let firsts: Vec<_> = tickets[1..].iter().step_by(2).collect();
    assert!(firsts.windows(2).filter(|pair| pair[0] > pair[1]).count() > 150);
}

#[test]
fn the_time_limit_ends_endless_loops_and_endless_ranges_and_spares_the_device() {
    for profile in [Profile::Cpu, Profile::Nvidia] {
        let device = Device::builder().profile(profile).time_limit(Duration::from_millis(50)).build();
        for (body, items) in [("for (;;) barrier(CLK_LOCAL_MEM_FENCE);", 256), ("if (i == 7) x[0] = 1;", 1 << 50)] {
            let error = run(&device, body, Range::new([items]).local([64]), 1).unwrap_err();
            assert_eq!(error.to_string(), "CL_OUT_OF_RESOURCES: kernel 'k' was stopped at the time limit of 0.05 s");
        }
        assert_eq!(device.buffer_from(&[3]).unwrap().to_vec().unwrap(), [3]);
    }
}

#[test]
fn a_launch_that_meets_the_time_limit_keeps_its_findings() {
    let device = Device::builder().time_limit(std::time::Duration::from_millis(500)).build();
    let error = kernel(&device, "global int *x", "while (*x != 7) x++;").launch(1, args![&[0]]).unwrap_err();
    assert!(error.to_string().contains("time limit"), "{error}");
    assert_eq!(error.findings()[0].kind, Kind::OutOfBounds);
}
