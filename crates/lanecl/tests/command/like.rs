//! Behaving like a GPU: its description, and its hazards.

use crate::compile;
use crate::files::Folder;

const NVIDIA: &str = include_str!("../../../../runtime/devices/nvidia.clinfo");

#[test]
fn the_nvidia_profile_accepts_what_the_gpu_did() {
    let script = format!("lanecl exec --profile nvidia {}", compile("../devices/portability").display());
    let [verdicts, _] = Folder::with(&[]).run(&script, 0);
    let pairs = verdicts.lines().zip(include_str!("../devices/nvidia-h100.txt").lines());
    assert_eq!(verdicts.lines().count(), 40);
    assert_eq!(Vec::from_iter(pairs.filter(|(own, real)| own != real).map(|(own, _)| own)), [""; 0]);
}

#[test]
fn nvidia_has_half_arithmetic_and_no_functions_for_it() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half *x) { *x = F(*x * *x); }";
    let folder = Folder::with(&[("k.cl", source)]);
    folder.run("lanecl build k.cl --profile nvidia -DF=-", 0);
    assert!(folder.run("lanecl build k.cl --profile nvidia -DF=sqrt", 1)[1].contains("no 'sqrt' for 'half'"));
}

#[test]
fn a_build_for_several_devices_says_which_refuse_and_why() {
    let source =
        "kernel void k(global double *x) { *x = 1; }\nkernel void s(global int *x) { *x = sub_group_reduce_add(*x); }";
    let folder = Folder::with(&[("k.cl", source), ("gpu.txt", NVIDIA), ("fine.cl", "kernel void k() {}")]);
    let all = "--like gpu.txt --like amd --like mobile";
    let said = folder.run(&format!("lanecl build k.cl --options=-cl-std=CL2.0 {all} 2>&1"), 1)[0].clone();
    assert!(["sub_group_reduce_add", "double", "H100"].iter().all(|part| said.contains(part)), "{said}");
    folder.run(&format!("lanecl build fine.cl {all}"), 0);
}

#[test]
fn the_name_is_the_gpus_only_on_request_and_the_platform_stays_lanecl() {
    let folder = Folder::with(&[("gpu.txt", NVIDIA), ("k.cl", "#ifdef __NV_CL_C_VERSION\n#error\n#endif")]);
    let [own, taken] = ["", "--impersonate"].map(|more| folder.run(&format!("lanecl info --like gpu.txt {more}"), 0));
    assert!(!own[0].contains("NVIDIA Corporation") && taken[0].contains("NVIDIA H100"), "{own:?} {taken:?}");
    folder.run("lanecl build k.cl --like gpu.txt", 0);
    folder.run("lanecl build k.cl --like gpu.txt --impersonate", 1);
}

#[test]
fn a_description_that_cannot_be_used_is_named() {
    let folder = Folder::with(&[("short.txt", &NVIDIA[..600]), ("gpu.txt", NVIDIA), ("other.txt", "hello")]);
    let cases =
        [("short.txt", "cut short"), ("other.txt", "no device"), ("none", "cannot read"), ("gpu.txt:3", "only 0: ")];
    for (choice, cause) in cases {
        assert!(folder.run(&format!("lanecl exec --like {choice} true"), 2)[1].contains(cause), "{choice}");
    }
}

/// The first four results, without the hazard and with it.
fn results(hazard: &str, body: &str) -> [Vec<f32>; 2] {
    let source = format!("kernel void k(global float *in, global float *out) {{ int i = get_global_id(0); {body} }}");
    let folder = Folder::with(&[("k.cl", &source)]);
    ["".into(), format!("--hazards {hazard}")].map(|option| {
        let [printed, _] = folder.run(&format!("lanecl exec {option} $LAUNCH k.cl '' k 4 1 4 1 1"), 0);
        printed.split_whitespace().map(|word| word.parse().unwrap()).collect()
    })
}

#[test]
fn new_buffers_and_local_memory_hold_garbage() {
    for body in ["", "local float t[8]; t[i] = 0; barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[4 + (int)in[i]];"] {
        let [_, garbage] = results("garbage", body);
        assert!(garbage.iter().all(|&number| number != 0.0), "{body}: {garbage:?}");
    }
}

#[test]
fn built_ins_use_the_error_that_they_are_allowed() {
    let [close, loose] = results("precision", "out[i] = pow(in[i] + 1.5f, 3.0f);");
    let error = |results: Vec<f32>| {
        let exact = (0..4).map(|i| (i as f32 + 1.5) * (i as f32 + 1.5) * (i as f32 + 1.5));
        results.iter().zip(exact).map(|(own, exact)| own.to_bits().abs_diff(exact.to_bits())).max().unwrap()
    };
    assert!(error(close) <= 1 && (8..=16).contains(&error(loose)));
}
