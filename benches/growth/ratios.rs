//! Measuring each shape at two sizes.

use std::process::{Command, ExitCode};

use lanecl_runtime::*;
use lanecl_tests::INPUT;
use lanecl_tests::generator::shapes::Shape;

const CHECKS: [&str; 3] = ["0", "out-of-bounds", "1"];
const LARGEST_RATIO: f64 = 20.0;
/// A case whose ratios are below this is measured once, and any other several times.
const CLEAR_RATIO: f64 = 15.0;
const FEWEST_STEPS: usize = 30;
const TRIES: usize = 3;
const ADDRESS_SPACE: u64 = 2 << 30;

/// The process's CPU time in milliseconds.
fn cpu_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// A figure of the process's memory, in mebibytes.
fn memory(name: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("the system is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix(name)).expect("it has the figure");
    line.trim_end_matches("kB").trim().parse::<f64>().expect("it is a number") / 1024.0
}

fn first_result(source: &str) -> Result<()> {
    let context = Context::new();
    let program = Program::from_source(context.clone(), source.as_bytes());
    program.build("-cl-std=CL3.0")?;
    let (kernel, queue) =
        (Kernel::new(&program, "test")?, Queue::new(context.clone(), Device::root(), QueueMode::default()));
    let out = Memory::zeroed(context.clone(), 4 * 64 * 64)?;
    // SAFETY: the input has this many bytes.
    let input =
        unsafe { Memory::buffer(context, Usage::ALL, 4 * INPUT.len(), Contents::Copied(INPUT.as_ptr().cast())) }?;
    kernel.set_argument(0, Argument::Memory(&out))?;
    kernel.set_argument(1, Argument::Memory(&input))?;
    // SAFETY: every shape stays within the buffers.
    let launch = unsafe { kernel.launch(&queue, Grid { offset: None, global: &[64], local: Some(&[64]) }) }?;
    queue.enqueue(launch, &[])?.wait()
}

/// What a child does: prints the milliseconds and mebibytes of one shape at one size.
fn measure(name: &str, steps: usize) -> Result<()> {
    let limit = libc::rlimit { rlim_cur: ADDRESS_SPACE, rlim_max: ADDRESS_SPACE };
    // SAFETY: the pointer is to a live value.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    let shape = Shape::all().find(|shape| shape.name == name).expect("the shape exists");
    // The first build of a process pays for loading the compiler.
    first_result(&shape.source(1))?;
    let source = shape.source(steps);
    // SAFETY: the call touches only free memory. The measured build would otherwise reuse that for nothing.
    unsafe { libc::malloc_trim(0) };
    let (resident, started) = (memory("VmRSS:"), cpu_time());
    first_result(&source)?;
    println!("{} {}", cpu_time() - started, memory("VmHWM:") - resident);
    Ok(())
}

fn in_new_process(name: &str, steps: usize, checks: &str) -> Result<[f64; 2], String> {
    let mut command = Command::new(std::env::current_exe().expect("the program has a path"));
    let output = command.env("GROWTH_CASE", format!("{name} {steps}")).env("LANECL_CHECK", checks).output();
    let output = output.expect("it starts");
    let text = String::from_utf8_lossy(&output.stdout);
    match Vec::from_iter(text.split_whitespace().flat_map(str::parse::<f64>))[..] {
        [time, memory] if output.status.success() => Ok([time, memory]),
        _ => Err(format!("{steps} steps: {}: {}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

/// Time and memory at the shape's size and at ten times that. Noise only adds, so each is the least of its tries.
fn figures(name: &str, steps: usize, checks: &str) -> Result<[[f64; 2]; 2], String> {
    let mut least = [[f64::MAX; 2]; 2];
    for _ in 0..TRIES {
        for (least, steps) in least.iter_mut().zip([steps, 10 * steps]) {
            let found = in_new_process(name, steps, checks)?;
            *least = [0, 1].map(|figure| least[figure].min(found[figure]));
        }
        if (0..2).all(|figure| least[1][figure] < CLEAR_RATIO * least[0][figure]) {
            break;
        }
    }
    Ok(least)
}

/// Prints a row of the table, and says whether it is within the limit.
fn row(Shape { name, steps, .. }: &Shape, checks: &str) -> bool {
    // Checks make about ten times the code from each step.
    let steps = if checks == "0" { *steps } else { (steps / 3).max(FEWEST_STEPS) };
    let figures = figures(name, steps, checks).inspect_err(|error| println!("{name:22} {checks:13} {error}"));
    let Ok([[time, memory], [more_time, more_memory]]) = figures else { return false };
    let [time_ratio, memory_ratio] = [more_time / time, more_memory / memory];
    let is_within = time_ratio.max(memory_ratio) <= LARGEST_RATIO;
    println!(
        "{name:22} {checks:13} {steps:5} {time:7.1} {more_time:7.1} {time_ratio:5.1} {memory:6.1} {more_memory:6.1} {memory_ratio:5.1}{}",
        if is_within { "" } else { " over" }
    );
    is_within
}

pub fn main() -> Result<ExitCode> {
    if let Some((name, steps)) = std::env::var("GROWTH_CASE").ok().as_ref().and_then(|case| case.split_once(' ')) {
        return measure(name, steps.parse().expect("it is a number")).map(|()| ExitCode::SUCCESS);
    }
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("{:22} {:13} steps      ms     x10 ratio    MiB    x10 ratio", "", "checks");
    let chosen = Shape::all().filter(|shape| shape.name.contains(&filter));
    let failures =
        chosen.flat_map(|shape| CHECKS.map(|checks| row(&shape, checks))).filter(|is_within| !is_within).count();
    println!("{failures} over {LARGEST_RATIO} times or failed");
    Ok(ExitCode::from(u8::from(failures > 0)))
}
