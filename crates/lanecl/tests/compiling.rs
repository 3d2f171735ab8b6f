//! Programs that must not compile, each beside a twin that must, and what the compiler says of them.

// It runs `rustc` on this build's libraries, which an emulated machine could not.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::path::{Path, PathBuf};
use std::process::Command;

const KERNEL: &str =
    "#include \"factor.h\"\nkernel void scale(global float *x, int by) {\n    x[0] *= by * FACTOR;\n}\n";

/// The newest, since builds with other features leave theirs too.
fn library(folder: &Path) -> PathBuf {
    let all = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_ours = |path: &PathBuf| path.to_str().is_some_and(|it| it.contains("/liblanecl-") && it.ends_with(".rlib"));
    all.filter(is_ours).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

/// Gives the files that the program depends on, or the errors.
fn compile(kernel: &str, body: &str) -> Result<String, String> {
    let (folder, libraries) = (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap().with_file_name(""));
    let main = format!(
        "lanecl::include_kernels!(\"k.cl\");
        fn main() -> lanecl::Result<()> {{
            let device = lanecl::Device::new();
            let kernels = Kernels::new(&device)?;
            {body}
        }}"
    );
    for (name, text) in [("k.cl", kernel), ("factor.h", "#define FACTOR 2"), ("main.rs", &main)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args(["main.rs", "--edition=2024", "--emit=metadata,dep-info", "-Dwarnings", "-L"]).arg(&libraries);
    let output =
        rustc.arg(format!("--extern=lanecl={}", library(&libraries).display())).current_dir(&folder).output().unwrap();
    match output.status.success() {
        true => Ok(std::fs::read_to_string(folder.path().join("main.d")).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

#[track_caller]
fn refuses(sound: &str, faulty: &str, text: &str) {
    compile(KERNEL, sound).unwrap();
    let errors = compile(KERNEL, faulty).unwrap_err();
    assert!(errors.contains(text), "{errors}");
}

const SOUND: &str = "kernels.scale(1, &mut [1.0], 2).run()";

#[test]
fn a_kernels_error_has_its_file_its_line_and_a_caret() {
    let errors = compile(&KERNEL.replace("by *", "bye *"), SOUND).unwrap_err();
    let lines = Vec::from_iter(errors.lines().skip_while(|line| !line.contains("k.cl:3:13: error: ")).take(3));
    assert!(lines.len() == 3 && lines[1].find("bye") == lines[2].find('^'), "{errors}");
}

#[test]
fn the_file_and_its_headers_are_watched() {
    let watched = compile(KERNEL, SOUND).unwrap();
    assert!(watched.contains("k.cl") && watched.contains("factor.h"), "{watched}");
}

#[test]
fn an_argument_of_the_wrong_type() {
    refuses(SOUND, "kernels.scale(1, &mut [1.0], 2.0).run()", "expected `i32`");
    refuses(SOUND, "kernels.scale(1, &mut [1u32], 2).run()", "`f32`");
    refuses(SOUND, "kernels.scale(1, &[1.0f32], 2).run()", "declare the parameter `const`");
}

#[test]
fn the_wrong_number_of_arguments() {
    refuses(SOUND, "kernels.scale(1, &mut [1.0]).run()", "takes 3 arguments but 2");
}

#[test]
fn a_borrow_that_ends_too_soon() {
    let (declare, launch) = ("let mut x = [1.0];", "scope.enqueue(kernels.scale(1, &mut x, 2)).map(drop)");
    let sound = format!("{declare} device.scope(|scope| {launch})");
    refuses(&sound, &format!("device.scope(|scope| {{ {declare} {launch} }})"), "`x` does not live long enough");
    refuses(
        &sound,
        &format!("{declare} kernels.scale(1, &mut x, 2).enqueue()?.wait()"),
        "`x` does not live long enough",
    );
    refuses(&sound, &format!("{declare} device.scope(|scope| {{ {launch}?; x[0] = 0.0; Ok(()) }})"), "it is borrowed");
}
