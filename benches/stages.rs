//! `cargo bench -p lanecl-benches [NAME]`: the time of each compiler stage, and of a launch, for each file in `kernels/`.
//!
//! A file defines `run(global T *out, global const U *in)`, whose buffers have 64 MiB. Its first line is
//! `//! GLOBAL LOCAL`, as in `//! 1024x1024 16x16`. Each figure is the least of several tries, in milliseconds.

use std::cell::RefCell;
use std::error::Error;
use std::rc::Rc;
use std::time::{Duration, Instant};

use lanecl::{Arg, Buffer, Device, Range};

const WORDS: usize = 16 << 20;
const BUILDS: usize = 10;
const RUN_FOR: Duration = Duration::from_millis(300);
const STAGES: [&str; 7] = ["front end", "inline", "optimise", "lower", "vectorise", "barriers", "machine code"];

struct Bench {
    device: Device,
    out: Buffer<u32>,
    input: Buffer<u32>,
}

fn two_sizes(text: &str) -> Result<[usize; 2], Box<dyn Error>> {
    let (x, y) = text.split_once('x').unwrap_or((text, "1"));
    Ok([x.parse()?, y.parse()?])
}

impl Bench {
    fn measure(&self, source: &str) -> Result<Vec<Duration>, Box<dyn Error>> {
        let sizes = source.lines().next().and_then(|line| line.strip_prefix("//!")).ok_or("no sizes")?;
        let (global, local) = sizes.trim().split_once(' ').ok_or("no local size")?;
        let range = Range::new(two_sizes(global)?).local(two_sizes(local)?);
        // SAFETY: the kernels in this folder stay within their buffers.
        let launch = |kernel: &lanecl::Kernel| unsafe {
            kernel.launch_unchecked(range, [&self.out, &self.input].map(|buffer| Arg::from(buffer).untyped()))
        };

        let mut best = vec![Duration::MAX; STAGES.len() + 1];
        for _ in 0..BUILDS {
            let ends = Rc::new(RefCell::new(vec![Instant::now()]));
            let kernel = self.device.build(source)?.kernel("run")?;
            ends.borrow_mut().push(Instant::now());
            let observed = ends.clone();
            lanecl_runtime::observe_stages(move |_| observed.borrow_mut().push(Instant::now()), || launch(&kernel))?;
            for (best, pair) in best[..STAGES.len()].iter_mut().zip(ends.borrow().windows(2)) {
                *best = (pair[1] - pair[0]).min(*best);
            }
        }
        let (kernel, started) = (self.device.build(source)?.kernel("run")?, Instant::now());
        while started.elapsed() < RUN_FOR {
            let before = Instant::now();
            launch(&kernel)?;
            best[STAGES.len()] = before.elapsed().min(best[STAGES.len()]);
        }
        Ok(best)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let device = Device::new();
    // Floats from 0.5 to 1, whose low bits also serve as random integers.
    let words: Vec<u32> =
        (0..WORDS as u32).map(|index| 0x3f00_0000 | index.wrapping_mul(0x9e37_79b9).rotate_left(9) >> 9).collect();
    let bench = Bench { out: device.buffer(WORDS)?, input: device.buffer_from(&words)?, device };
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels"))?;
    let mut paths = folder.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    println!("{:18}{}{:>13}", "", STAGES.map(|name| format!("{name:>13}")).concat(), "launch");
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if name.contains(&wanted) {
            let times = bench.measure(&std::fs::read_to_string(&path)?)?;
            println!(
                "{name:18}{}",
                times.iter().map(|time| format!("{:13.3}", time.as_secs_f64() * 1e3)).collect::<String>()
            );
        }
    }
    Ok(())
}
