//! `lanecl info`: the device as this process would get it, with its affinity mask and its settings.

use lanecl_runtime::check::Kind;
use lanecl_runtime::{Backend, Device, Settings};

use crate::{Failure, show};

pub fn run(Settings { config, emulation, .. }: &Settings) -> Result<i32, Failure> {
    let (major, minor) = emulation.version();
    let list = |names: Vec<&str>| if names.is_empty() { "none".into() } else { names.join(&format!("\n{:22}", "")) };
    let backend = match config.backend {
        Backend::Avx512 => "x64 (AVX-512)",
        Backend::Avx2 => "x64 (AVX2)",
        Backend::Cranelift => "cranelift",
    };
    let kind = match (emulation.is_cpu, emulation.is_gpu) {
        (true, true) => "CPU and GPU",
        (_, true) => "GPU",
        _ => "CPU",
    };
    let checks = Kind::ALL.into_iter().filter(|&kind| config.checks.contains(kind)).map(Kind::name);
    let rows = [
        ("device", emulation.device_name()),
        ("like", emulation.like.map_or("nothing else", |device| device.name()).into()),
        ("version", format!("OpenCL {major}.{minor} lanecl {}", env!("CARGO_PKG_VERSION"))),
        ("type", kind.into()),
        ("compute units", Device::root().compute_units().to_string()),
        ("back end", backend.into()),
        ("global memory", format!("{} MiB", emulation.global_memory() >> 20)),
        ("largest buffer", format!("{} MiB", emulation.max_allocation() >> 20)),
        ("local memory", format!("{} KiB", emulation.local_memory >> 10)),
        ("largest work-group", emulation.max_group_size.to_string()),
        ("checks", list(checks.collect())),
        ("language features", list(emulation.language_features().collect())),
        ("language extensions", list(emulation.extensions().map(|(name, _)| name).collect())),
    ];
    show(rows.map(|(name, value)| format!("{name:22}{value}")).join("\n"))?;
    Ok(0)
}
