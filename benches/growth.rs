//! `cargo bench -p lanecl-benches --bench growth [NAME]`: how time and memory grow when a source grows tenfold.
//!
//! Each figure is the least of three new processes. The time is from source to the first result, and the memory is what
//! that adds to the resident peak.

use std::process::Command;
use std::time::Instant;

use lanecl_runtime::*;

/// A name, the smaller count, and what each step adds before the kernel and in it. `#` stands for the step's number,
/// and `@` for the one before.
const SHAPES: &[(&str, usize, &str, &str)] = &[
    ("statements", 2000, "", "x = x * 3 + y; y ^= x >> # % 31;"),
    ("accesses", 500, "", "x += p[i + 64 * (# % 50)]; p[i + 64 * (# % 7)] = x;"),
    ("branches", 500, "", "if (x & 1 << # % 31) p[i] += y; else y = y * 3 + x;"),
    ("variables", 500, "", "uint v# = x * #u ^ y; if (v# % 5 == 0) y += p[v# % 64]; x += v#;"),
    ("loops", 200, "", "for (uint k = 0; k < x % 3; k++) y = y * 3 + p[k]; x += y;"),
    ("calls_of_built_ins", 200, "", "x += as_uint(sin((float)y)); y += #;"),
    ("functions", 300, "uint f#(uint a, uint b) { return a % 3 ? a * #u + b : b ^ a >> 3; }", "x = f#(x, y); y += x;"),
    ("chained_functions", 300, "uint f#(uint a, uint b) { return f@(a * #u + b, b ^ a) + 1; }", ""),
    ("unused_functions", 2000, "uint f#(uint a, uint b) { return a % 3 ? a * #u + b : b; }", ""),
    ("kernels", 500, "kernel void k#(global uint *p) { p[get_global_id(0)] += f0(#, p[0]); }", ""),
    ("barriers", 100, "", "shared[i] = x; barrier(1); x += shared[(i + #) % 64]; barrier(1);"),
    (
        "barriers_in_branches",
        100,
        "",
        "if (p[# % 64] == 0) { shared[i] = x; barrier(1); x += shared[63 - i]; barrier(1); }",
    ),
    (
        "barriers_in_loops",
        50,
        "",
        "for (uint k = 0; k <= p[# % 64]; k++) { shared[i] = x; barrier(1); x += shared[63 - i]; barrier(1); }",
    ),
    ("macros", 2000, "\n%define M#(a) ((a) * 3 + #u)\n", "x = M#(x) ^ y;"),
];

fn source(count: usize, before: &str, inside: &str) -> String {
    let repeat = |text: &str| -> String {
        let step = |n: usize| text.replace('#', &n.to_string()).replace('@', &(n - 1).to_string()) + "\n";
        (1..=count).map(step).collect::<String>().replace("%define", "#define")
    };
    let last = if before.contains('@') { count } else { 0 };
    format!(
        "uint f0(uint a, uint b) {{ return a + b; }}\n{}\nkernel void run(global uint *p) {{\n\
         local uint shared[64]; uint i = get_global_id(0), x = i, y = p[i];\n{}\np[64 + i] = f{last}(x, y);\n}}\n",
        repeat(before),
        repeat(inside)
    )
}

fn peak_kib() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("the system is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("it has the peak");
    line.trim_end_matches("kB").trim().parse().expect("it is a number")
}

/// Gives milliseconds and mebibytes.
fn measure(source: &str) -> Result<[f64; 2]> {
    let (before, started) = (peak_kib(), Instant::now());
    let context = Context::new();
    let (program, buffer) =
        (Program::from_source(context.clone(), source.as_bytes()), Memory::zeroed(context.clone(), 1 << 16)?);
    program.build("")?;
    let (kernel, queue) = (Kernel::new(&program, "run")?, Queue::new(context, Device::root(), QueueMode::default()));
    kernel.set_argument(0, Argument::Memory(&buffer))?;
    // SAFETY: every shape stays within the buffer.
    let launch = unsafe { kernel.launch(&queue, Grid { offset: None, global: &[64], local: Some(&[64]) }) }?;
    queue.enqueue(launch, &[])?.wait()?;
    Ok([started.elapsed().as_secs_f64() * 1e3, (peak_kib() - before) / 1024.0])
}

fn least_of_three(shape: usize, count: usize) -> [f64; 2] {
    let once = || {
        let mut command = Command::new(std::env::current_exe().expect("the program has a path"));
        let output = command.env("GROWTH_CASE", format!("{shape} {count}")).output().expect("it starts");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Vec::from_iter(String::from_utf8_lossy(&output.stdout).split_whitespace().flat_map(str::parse::<f64>))
    };
    let tries = [once(), once(), once()];
    [0, 1].map(|figure| tries.iter().map(|figures| figures[figure]).fold(f64::MAX, f64::min))
}

fn main() -> Result<()> {
    if let Ok(case) = std::env::var("GROWTH_CASE") {
        let numbers = Vec::from_iter(case.split(' ').flat_map(str::parse::<usize>));
        let (_, _, before, inside) = SHAPES[numbers[0]];
        // The first build of a process pays for loading the compiler.
        measure(&source(1, before, inside))?;
        let [time, memory] = measure(&source(numbers[1], before, inside))?;
        println!("{time} {memory}");
        return Ok(());
    }
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!(
        "{:22} {:>6} {:>8} {:>8} {:>6} {:>7} {:>7} {:>6}",
        "", "count", "ms", "x10: ms", "ratio", "MiB", "x10", "ratio"
    );
    for (shape, &(name, count, ..)) in SHAPES.iter().enumerate().filter(|(_, shape)| shape.0.contains(&filter)) {
        let [[time, memory], [more_time, more_memory]] = [count, 10 * count].map(|count| least_of_three(shape, count));
        let ratios = [more_time / time, more_memory / memory];
        println!(
            "{name:22} {count:6} {time:8.1} {more_time:8.1} {:6.1} {memory:7.1} {more_memory:7.1} {:6.1}",
            ratios[0], ratios[1]
        );
    }
    Ok(())
}
