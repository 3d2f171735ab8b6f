//! `lanecl build`, `run` and `info`.

use std::process::Command;

use tempfile::TempDir;

const SAXPY: &str = "kernel void saxpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}";

/// A folder in which to run shell scripts. `lanecl` is on their path, and `$HOST` and `$LAUNCH` are C programs.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    /// Checks the exit code, and gives standard output and standard error.
    #[track_caller]
    pub fn run(&self, script: &str, code: i32) -> [String; 2] {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("PATH=\"${{0%/*}}:$PATH\"; {script}"), crate::LANECL]);
        let output =
            shell.env("HOST", &*crate::HOST).env("LAUNCH", &*crate::LAUNCH).current_dir(&self.0).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{script}: {texts:?}");
        texts
    }
}

#[test]
fn build_names_the_file_and_finds_headers_beside_it() {
    let source = "\u{feff}#include \"near.h\"\n#include <far.h>\nkernel void k(global T *x) { *x = NEAR + FAR + N; }";
    let folder = Folder::with(&[("a b/k.cl", source), ("a b/near.h", "#define NEAR 1"), ("c/far.h", "#define FAR 2")]);
    let build = "lanecl build 'a b/k.cl' -I c -D 'T=unsigned int'";
    assert_eq!(folder.run(&format!("{build} -DN=3"), 0), ["", ""]);
    let [_, err] = folder.run(build, 1);
    assert!(err.starts_with("a b/k.cl:3:48: error: ") && err.contains("NEAR + FAR + N"), "{err}");
    assert!(folder.run(&format!("{build} --options -cl-typo"), 2)[1].contains("unknown option '-cl-typo'"));
    assert!(folder.run("lanecl build missing.cl", 1)[1].contains("cannot read missing.cl"));
    assert!(folder.run("echo text > k.spv; lanecl build k.spv", 1)[1].contains("k.spv: "));
}

#[test]
fn build_shows_the_code_of_kernels_with_any_arguments() {
    let source = "typedef struct { int a; } S;
        __attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void all(S s, local int *l, sampler_t t, image2d_array_depth_t a, image1d_buffer_t b, image1d_t c,
            image1d_array_t d, image2d_t e, write_only image3d_t f, pipe int p) { l[0] = s.a; }";
    let folder = Folder::with(&[("k.cl", &format!("{SAXPY}\n{source}"))]);
    let [remarks, _] = folder.run("lanecl build k.cl --options -cl-std=CL3.0 --emit remarks", 0);
    assert!(remarks.contains("kernel 'saxpy'") && remarks.contains("kernel 'all'") && !remarks.contains("; after"));
    let [code, _] = folder.run("lanecl build k.cl --options -cl-std=CL3.0 --emit ir,asm --kernel saxpy", 0);
    assert!(code.contains("; after") && code.contains("; saxpy") && !code.contains("; all"), "{code}");
}

#[test]
fn run_prints_saves_and_reads_back() {
    let folder = Folder::with(&[("k.cl", SAXPY)]);
    let [out, err] = folder.run("lanecl run k.cl --global 4 a=-2 x=range:4 y=1,1,1,1 --repeat 3", 0);
    assert_eq!(out, "y = [1.0, -1.0, -3.0, -5.0]\n");
    assert!(err.contains("ran in"), "{err}");
    assert_eq!(folder.run("lanecl run k.cl --global 4 a=3 x=range:4 y=zeros:2,2 --save y=y.npy", 0)[0], "");
    assert_eq!(folder.run("lanecl run k.cl --global 4 0=1 1=y.npy 2=y.npy", 0)[0], "y = [0.0, 6.0, 12.0, 18.0]\n");
}

#[test]
fn run_takes_vectors_local_memory_and_named_types() {
    let source = "typedef short T;
        kernel void other(global void *p) {}
        kernel void flip(global int3 *x, local int3 *tile, int3 add, T times) {
            size_t i = get_local_id(0);
            tile[i] = x[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            x[i] = tile[1 - i] * times + add;
        }";
    let folder = Folder::with(&[("k.cl", source)]);
    let run = "lanecl run k.cl --global 2 --local 2 --check x=range:2 tile=2 add=10,20,30";
    let [out, _] = folder.run(&format!("{run} --kernel flip times=-1"), 0);
    assert_eq!(out, "x = [(7, 16, 25), (10, 19, 28)]\n");
    assert!(folder.run("lanecl run k.cl --global 1 --kernel other p=1", 2)[1].contains("p:float=1"));
    assert_eq!(folder.run("lanecl run k.cl --global 1 --kernel other p:uchar2=1,2", 0)[0], "p = [(1, 2)]\n");
    assert!(folder.run(run, 2)[1].contains("--kernel: other, flip"));
}

#[test]
fn run_explains_bad_arguments() {
    let folder = Folder::with(&[("k.cl", SAXPY)]);
    folder.run("lanecl run k.cl --global 1 a=1 x=1 y:double=1 --save y=double.npy", 0);
    for (arguments, reason) in [
        ("a=1 x=1", "add y=VALUE"),
        ("a=1 x=1 y=1 z=1", "saxpy(a, x, y) has no argument 'z'"),
        ("a=1 x=1 y=1 0=1", "given twice"),
        ("a=one x=1 y=1", "'one' is not a value of type float"),
        ("a=1e39 x=1 y=1", "out of the range of type float"),
        ("a=1 x=1 y=1 --save y:double=y.npy", "cannot convert"),
        ("a=1,2 x=1 y=1", "it has 4 bytes, not 8"),
        ("a=1 x=double.npy y=1", "it holds double, not float"),
        ("a=1 x=zeros:99999999999,99999999999 y=1", "a buffer has at most"),
        ("a=1 x=1 y=1 --save a=a.npy", "only a buffer"),
    ] {
        let [_, err] = folder.run(&format!("lanecl run k.cl --global 1 {arguments}"), 2);
        assert!(err.contains(reason), "{arguments}: {err}");
    }
}

#[test]
fn run_with_checks_reports_by_line() {
    let [out, err] = Folder::with(&[("k.cl", SAXPY)]).run("lanecl run k.cl --global 2 --check a=1 x=5 y=1,1", 1);
    assert!(out == "y = [6.0, 1.0]\n" && err.starts_with("k.cl:2:") && err.contains("out-of-bounds"), "{out}{err}");
}

#[test]
fn run_is_bounded_unless_told_not_to_be() {
    let folder = Folder::with(&[("k.cl", SAXPY), ("scan.cl", "kernel void k(global int *x) { while (*x != 7) x++; }")]);
    assert!(folder.run("lanecl run k.cl --global 16 a=1 x=range:16 y=16", 1)[1].contains("past the end of 'y'"));
    let [out, err] = folder.run("lanecl run k.cl --global 1 --unchecked a=2 x=3 y=1", 0);
    assert!(out == "y = [7.0]\n" && !err.contains("with checks"), "{out}{err}");
    let [_, err] = folder.run("lanecl run scan.cl --global 1 x=1", 1);
    assert!(err.contains("out-of-bounds") && err.contains("after a fault"), "{err}");
}

#[test]
fn run_repeats_from_the_same_program_variables() {
    let source = "global int next = 4; kernel void k(global int *x, int by) { *x += next; next += by; }";
    let run = "lanecl run k.cl --options -cl-std=CL3.0 --global 1 x=1 by=3 --repeat 3";
    assert_eq!(Folder::with(&[("k.cl", source)]).run(run, 0)[0], "x = [5]\n");
}

#[test]
fn the_compute_units_follow_the_affinity_mask() {
    let script =
        "cpu=$(sed -n 's/^Cpus_allowed_list:\\s*\\([0-9]*\\).*/\\1/p' /proc/self/status); taskset -c $cpu lanecl info";
    let [out, _] = Folder::with(&[]).run(script, 0);
    assert!(out.lines().any(|line| line.split_whitespace().eq(["compute", "units", "1"])), "{out}");
}
