//! The `lanecl` command on every operating system, with no shell. The C program is linked as that system's are.

use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

const LANECL: &str = env!("CARGO_BIN_EXE_lanecl");
const DOUBLED: &str = "lanecl: 2 4 6 8\n";

/// An emulator that cannot start a compiler is given the program.
static PROGRAM: LazyLock<String> =
    LazyLock::new(|| std::env::var("SYSTEMS_PROGRAM").unwrap_or_else(|_| compile().display().to_string()));

fn compile() -> PathBuf {
    let folder = Folder(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let program = folder.0.path().join("program").with_extension(EXE_EXTENSION);
    let mut compiler = Command::new(std::env::var_os("TARGET_CC").unwrap_or("cc".into()));
    compiler.args(["tests/systems/program.c", "-o"]).arg(&program);
    if cfg!(windows) {
        // There may be no import library, and GCC takes a DLL in its place.
        folder.run(&["install", "--prefix", "."], 0);
        compiler.arg(folder.0.path().join("lib/lanecl/OpenCL.dll"));
    } else if cfg!(target_os = "macos") {
        compiler.args(["-framework", "OpenCL"]);
    } else {
        compiler.arg("-lOpenCL");
    }
    assert!(compiler.status().unwrap().success());
    let _ = folder.0.keep();
    program
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    #[track_caller]
    fn run(&self, arguments: &[&str], code: i32) -> [String; 2] {
        self.output(Command::new(LANECL).args(arguments), code)
    }

    /// Checks the exit code, and gives standard output and standard error.
    #[track_caller]
    fn output(&self, command: &mut Command, code: i32) -> [String; 2] {
        let output = command.current_dir(&self.0).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap().replace("\r\n", "\n"));
        assert_eq!(output.status.code(), Some(code), "{command:?}: {texts:?}");
        texts
    }

    fn json(&self, name: &str) -> Value {
        std::fs::read_to_string(self.0.path().join(name)).unwrap().parse().unwrap()
    }

    /// The names of all files below it.
    fn files(&self) -> Vec<String> {
        fn below(path: &Path) -> Vec<String> {
            let Ok(entries) = path.read_dir() else { return vec![path.file_name().unwrap().display().to_string()] };
            entries.flat_map(|entry| below(&entry.unwrap().path())).collect()
        }
        below(self.0.path())
    }
}

#[test]
fn exec_runs_a_program_and_gives_its_exit_code() {
    let folder = Folder::new();
    assert_eq!(folder.run(&["exec", &PROGRAM, "x[i] *= 2;"], 0), [DOUBLED, ""]);
    // Cut to a byte, that on Windows would be success.
    let code = if cfg!(windows) { 0x100 } else { 7 };
    folder.run(&["exec", &PROGRAM, "", &code.to_string()], code);
    folder.run(&["exec", "./missing"], 127);
}

#[test]
fn a_kernels_output_keeps_its_place_among_the_hosts() {
    let [out, _] = Folder::new().run(&["exec", &PROGRAM, "if (i == 2) printf(\" %.1f\", 0.5f * x[i]);"], 0);
    assert_eq!(out, "lanecl: 1.5 1 2 3 4\n");
}

#[test]
fn check_passes_a_sound_program_and_reports_a_faulty_one() {
    let folder = Folder::new();
    let check = |body, code| folder.run(&["check", "--json", "report.json", "--", &PROGRAM, body], code);
    assert_eq!(check("x[i] *= 2;", 0), [DOUBLED, ""]);
    assert_eq!(folder.json("report.json")["kernels"], json!(["k"]));
    for (body, kind) in [("x[i + 1] = 1;", "out-of-bounds"), ("x[i / 2] = i;", "data-race")] {
        let ([_, err], report) = (check(body, 1), folder.json("report.json"));
        assert!(err.contains(".cl:2:") && err.contains(kind), "{err}");
        assert_eq!((&report["findings"][0]["kind"], &report["unchecked"]), (&json!(kind), &json!([])));
    }
    let sources = std::fs::read_dir(folder.0.path().join("lanecl-sources")).unwrap();
    assert_eq!([sources.count(), folder.files().len()], [2, 3], "a report, and the two faulty kernels");
}

#[test]
#[cfg(windows)]
fn check_waits_for_a_process_in_the_background() {
    let [_, err] = Folder::new().run(&["check", "--", &PROGRAM, "x[i+1]=1;", "later"], 1);
    assert!(err.contains("out-of-bounds"), "{err}");
}

#[test]
fn a_report_does_not_replace_a_program() {
    let (folder, name) = (Folder::new(), format!("copy{}", std::env::consts::EXE_SUFFIX));
    std::fs::copy(&*PROGRAM, folder.0.path().join(&name)).unwrap();
    assert!(folder.run(&["check", "--json", &name, "--", &PROGRAM, ""], 2)[1].contains("it is a program"));
    assert!(folder.run(&["check", "--json", "a", "--junit", "./a", "--", &PROGRAM, ""], 2)[1].contains("one file"));
}

#[test]
fn an_installation_runs_and_goes_without_trace() {
    let folder = Folder::new();
    let [out, _] = folder.run(&["install", "--prefix", "a prefix"], 0);
    let advice = out.lines().find_map(|line| line.strip_prefix("to use it with no loader, put ")).unwrap();
    let (path, variable) = advice.rsplit_once(" in ").unwrap();
    let mut program = Command::new(&*PROGRAM);
    assert_eq!(folder.output(program.arg("x[i] *= 2;").env(variable, path), 0), [DOUBLED, ""]);
    folder.run(&["uninstall", "--prefix", "a prefix"], 0);
    assert_eq!(folder.files(), [""; 0]);
}

#[test]
fn a_program_that_ends_at_once_still_fills_the_cache() {
    let (folder, mut command) = (Folder::new(), Command::new(LANECL));
    command.args(["exec", &PROGRAM, "x[i] *= 2;"]).env("LANECL_CACHE", "cache");
    assert_eq!([(); 2].map(|()| folder.output(&mut command, 0)), [[DOUBLED, ""]; 2]);
    assert!(matches!(&folder.files()[..], [entry] if entry.ends_with(".lanecl")), "{:?}", folder.files());
}

#[test]
fn run_prints_once_saves_and_explains_a_crash() {
    let folder = Folder::new();
    let source = "kernel void k(global int *x, long far) { x[far] += 1; printf(\"ran\\n\"); }";
    std::fs::write(folder.0.path().join("k.cl"), source).unwrap();
    let run = ["run", "k.cl", "--global", "1"];
    assert_eq!(folder.run(&[&run[..], &["x=4", "far=0", "--repeat", "3"]].concat(), 0)[0], "ran\nx = [5]\n");
    for x in ["x=4", "x=x.npy"] {
        folder.run(&[&run[..], &[x, "far=0", "--save", "x=x.npy"]].concat(), 0);
    }
    assert_eq!(folder.run(&[&run[..], &["x=x.npy", "far=0"]].concat(), 0)[0], "ran\nx = [7]\n");
    let mut stray = Command::new(LANECL);
    let output =
        stray.args(run).args(["x=4", "far=-30000000000000", "--unchecked"]).current_dir(&folder.0).output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("bad memory access"),
        "{output:?}"
    );
}

#[test]
#[cfg(windows)]
#[ignore = "it changes the machine's registry"]
fn the_system_installation_is_in_the_registry() {
    let drivers = || {
        let key = windows_registry::LOCAL_MACHINE.open(r"SOFTWARE\Khronos\OpenCL\Vendors").unwrap();
        let ours = key.values().unwrap().filter(|(name, _)| name.ends_with(r"\lanecl.dll"));
        Vec::from_iter(ours.map(|(name, value)| (Path::new(&name).is_file(), u32::try_from(value).unwrap())))
    };
    Folder::new().run(&["install"], 0);
    assert_eq!(drivers(), [(true, 0)]);
    Folder::new().run(&["uninstall"], 0);
    assert_eq!(drivers(), []);
}
