//! Expected outputs from the system's C compiler, which shares no code with ours.
//!
//! OpenCL C has a 64-bit `long` and C on Windows has not, and an emulator may be unable to start a compiler. So a run on
//! Linux can keep its outputs for those, in the folder that `TEST_REFERENCES` names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use crate::{Case, Outputs};

const HEADER: &str = include_str!("reference.h");

/// The output of each of a case's launches.
pub fn run(case: &Case, input: &[u32]) -> Result<Outputs, String> {
    let Some(folder) = std::env::var_os("TEST_REFERENCES") else { return compute(case, input) };
    let mut hasher = DefaultHasher::new();
    (HEADER, case.source, input).hash(&mut hasher);
    let path = Path::new(&folder).join(format!("{:016x}", hasher.finish()));
    if let Some(kept) = std::fs::read(&path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(kept);
    }
    let outputs = compute(case, input)?;
    let bytes = postcard::to_allocvec(&outputs).map_err(|error| error.to_string())?;
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, bytes)).map_err(|error| error.to_string())?;
    Ok(outputs)
}

fn compute(case: &Case, input: &[u32]) -> Result<Outputs, String> {
    if cfg!(not(target_os = "linux")) {
        return Err("the expected outputs come from Linux: see TEST_REFERENCES in tests/README.md".into());
    }
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let [source, program, words] = ["test.c", "test", "input"].map(|name| folder.path().join(name));
    let text = format!("{HEADER}\n#line 1\n{}\n{}", case.source, "void (*entry)() = test;");
    std::fs::write(&source, text)
        .and(std::fs::write(&words, bytemuck::cast_slice(input)))
        .map_err(|error| error.to_string())?;
    let flags = ["-std=gnu11", "-w", "-fno-strict-aliasing", "-ffp-contract=off", "-fsigned-char", "-lm"];
    output_of(Command::new("cc").arg(&source).arg("-o").arg(&program).args(flags))?;
    let one = |launch: &crate::Launch| {
        let mut command = Command::new(&program);
        command.arg(&words).arg((case.outputs * launch.items()).to_string()).arg(launch.global.len().to_string());
        for (sizes, unused) in [(Some(&launch.global), 1), (launch.local.as_ref(), 1), (launch.offset.as_ref(), 0)] {
            command.args((0..3).map(|d| sizes.and_then(|sizes| sizes.get(d)).unwrap_or(&unused).to_string()));
        }
        Ok(output_of(&mut command)?.chunks(4).map(bytemuck::pod_read_unaligned).collect())
    };
    case.launches.iter().map(one).collect()
}

fn output_of(command: &mut Command) -> Result<Vec<u8>, String> {
    let done = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if done.status.success() {
        Ok(done.stdout)
    } else {
        Err(format!("the reference: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr)))
    }
}
