//! Tells the linker how to make a library that is a good guest, and that can stand in for the OpenCL loader.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The functions that each version of OpenCL added, which the loaders export with that version. All others have 1.0.
const ADDED: [(&str, &str); 7] = [
    (
        "1.1",
        "clCreateSubBuffer clCreateUserEvent clEnqueueCopyBufferRect clEnqueueReadBufferRect \
        clEnqueueWriteBufferRect clSetEventCallback clSetMemObjectDestructorCallback clSetUserEventStatus",
    ),
    (
        "1.2",
        "clCompileProgram clCreateFromGLTexture clCreateImage clCreateProgramWithBuiltInKernels \
        clCreateSubDevices clEnqueueBarrierWithWaitList clEnqueueFillBuffer clEnqueueFillImage \
        clEnqueueMarkerWithWaitList clEnqueueMigrateMemObjects clGetExtensionFunctionAddressForPlatform \
        clGetKernelArgInfo clLinkProgram clReleaseDevice clRetainDevice clUnloadPlatformCompiler",
    ),
    (
        "2.0",
        "clCreateCommandQueueWithProperties clCreatePipe clCreateSamplerWithProperties clEnqueueSVMFree \
        clEnqueueSVMMap clEnqueueSVMMemFill clEnqueueSVMMemcpy clEnqueueSVMUnmap clGetPipeInfo clSVMAlloc \
        clSVMFree clSetKernelArgSVMPointer clSetKernelExecInfo",
    ),
    (
        "2.1",
        "clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer \
        clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue",
    ),
    ("2.2", "clSetProgramReleaseCallback clSetProgramSpecializationConstant"),
    ("3.0", "clCreateBufferWithProperties clCreateImageWithProperties clSetContextDestructorCallback"),
    ("3.1", "clGetKernelSuggestedLocalWorkSize"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    // `lanecl-embed` learns from this record where the library is.
    println!("cargo::rustc-env=LANECL_LINK_RECORD={}/{}", variable("DEP_LANECL_EMBED_RECORDS"), variable("TARGET"));
    match variable("CARGO_CFG_TARGET_OS").as_str() {
        "linux" => link_for_linux(),
        // A program that was linked against Apple's framework refuses an older version than that has.
        "macos" => pass(&["-Wl,-compatibility_version,1.0.0", "-Wl,-current_version,1.0.0"]),
        _ => {}
    }
}

fn pass(arguments: &[&str]) {
    arguments.iter().for_each(|word| println!("cargo::rustc-cdylib-link-arg={word}"));
}

fn link_for_linux() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let write = |name: &str, text: &str| {
        std::fs::write(out.join(name), text).expect("OUT_DIR is writable");
        out.join(name).display().to_string()
    };
    let probe = write("probe.rs", "#[no_mangle] pub extern \"C\" fn probe() { panic!() }");
    let try_to_pass = |arguments: &[&str], loss: &str| match links(probe.as_ref(), arguments) {
        true => pass(arguments),
        false => println!("cargo::warning=with this linker, {loss}"),
    };

    // The dispatch table must reach our functions, not the loader's of the same names. gdb must find our own list of
    // code, and not that of another compiler in the process.
    pass(&["-Wl,-Bsymbolic"]);
    // Pool threads and thread-local destructors outlive a `dlclose`, so the code has to stay.
    pass(&["-Wl,-z,nodelete"]);

    // LLD takes a version script beside rustc's own, and GNU ld does not. Rust ships LLD, but for Arm does not use it.
    let script = |text: &str| format!("--version-script={}", write("versions.map", text));
    let shipped = format!("-B{}/lib/rustlib/{}/bin/gcc-ld", sysroot(), variable("HOST"));
    let takes_script = |linker: &[&str]| links(probe.as_ref(), &[linker, &["-Xlinker", &script("V {};")]].concat());
    if let Some(linker) = [&[][..], &["-fuse-ld=lld", &shipped]].into_iter().find(|linker| takes_script(linker)) {
        pass(linker);
        pass(&["-Xlinker", &script(&version_script())]);
        println!("cargo::rustc-cfg=symbol_versions");
    } else {
        println!("cargo::warning=with this linker, lanecl as libOpenCL.so.1 lacks the loaders' symbol versions");
    }

    // The standard library asks for the shared unwinder. This script is found first, and gives it the static one.
    write("libgcc_s.so", "GROUP(-lgcc_eh -lgcc)\n");
    try_to_pass(&[&format!("-L{}", out.display())], "lanecl needs libgcc_s at run time");
}

fn version_script() -> String {
    let mut script = String::from("OPENCL_1.0 { global: cl[A-Z]*; };\n");
    let mut previous = "1.0";
    for (version, names) in ADDED {
        script += &format!("OPENCL_{version} {{ global: {}; }} OPENCL_{previous};\n", names.replace(' ', "; "));
        previous = version;
    }
    script
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn sysroot() -> String {
    let output = Command::new(variable("RUSTC")).arg("--print=sysroot").output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).trim_end().into()).unwrap_or_default()
}

/// Whether `source` links as a shared library with these arguments, and with the flags of this build.
fn links(source: &Path, arguments: &[&str]) -> bool {
    let library = source.with_extension("so");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).args(["--crate-type=cdylib", "--target", &variable("TARGET"), "-o"]).arg(&library);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    let is_linked = rustc.output().is_ok_and(|output| output.status.success());
    let _ = std::fs::remove_file(library);
    is_linked
}
