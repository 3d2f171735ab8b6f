//! Runs a kernel in every configuration and checks its output. `README.md` describes the files.

mod case;
pub mod generator;
mod reference;

use std::sync::Arc;

use lanecl_runtime::check::{Checks, Kind};
use lanecl_runtime::*;

pub use case::Case;
use case::Launch;

/// A seeded source of random bits (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

fn input() -> Vec<u32> {
    let mut random = Random(1);
    (0..1 << 16).map(|_| random.bits() as u32).collect()
}

fn configurations(case: &Case) -> Vec<Config> {
    let mechanisms: &[_] = if case.pauses() { &[Some(Barriers::Fibers), Some(Barriers::Regions)] } else { &[None] };
    let base = Config { dump: Settings::get().config.dump, ..Config::default() };
    let tuned = Config { tuning: Tuning::Everything, ..base };
    let mut all = vec![base, tuned, Config { lanes: Some(4), ..tuned }];
    for (optimise, lanes) in [(true, 1), (true, 4), (true, 16), (false, 1), (false, 8)] {
        all.extend(mechanisms.iter().map(|&barriers| Config { optimise, barriers, lanes: Some(lanes), ..base }));
    }
    if !case.is_faulty {
        let bounded = Config { checks: Checks::from_iter([Kind::OutOfBounds]), ..base };
        all.extend([Config { checks: Checks::ALL, ..base }, bounded, Config { confined: true, ..bounded }]);
    }
    let backends = [Backend::X64, Backend::Cranelift].into_iter().filter(|backend| backend.is_available());
    backends.flat_map(|backend| all.iter().map(move |&config| Config { backend, ..config })).collect()
}

/// Checks a kernel file's text in every configuration.
pub fn check(source: &str) -> Result<(), String> {
    let (case, input) = (Case::parse(source)?, input());
    let expected = match case.expected.is_empty() {
        true => reference::run(&case, &input)?,
        false => vec![case.expected.clone(); case.launches.len()],
    };
    for config in configurations(&case) {
        let context = Context::with_config(config);
        let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
        let program = Program::from_source(context.clone(), source.as_bytes());
        program.build_with(&case.options, config).map_err(|error| format!("{error}\n{}", program.build_info().log))?;
        for (launch, expected) in case.launches.iter().zip(&expected) {
            let blame = |fault: String| format!("{fault}\n  in {launch:?}\n  with {config:?}");
            let words = (case.outputs * launch.items()).max(expected.len());
            let (output, event) =
                run(&program, &queue, launch, &input, words).map_err(|error| blame(error.to_string()))?;
            check_strategy(&case, &config, event.strategy().expect("the command was a launch")).map_err(blame)?;
            if let Some(finding) = event.findings().first() {
                return Err(blame(finding.to_string()));
            }
            if let Some(at) = expected.iter().zip(&output).position(|(expected, found)| expected != found) {
                return Err(blame(format!(
                    "out[{at}] is {:#x} ({}), not {:#x}",
                    output[at], output[at] as i32, expected[at]
                )));
            }
        }
    }
    Ok(())
}

fn check_strategy(case: &Case, config: &Config, used: Strategy) -> Result<(), String> {
    let lanes_are_right =
        if case.waits { used.lanes == 1 } else { config.lanes.is_none_or(|lanes| lanes == used.lanes) };
    let barriers_are_right =
        config.barriers.map_or(used.barriers.is_some() == case.pauses(), |asked| used.barriers == Some(asked));
    if config.checks.any() || (lanes_are_right && barriers_are_right) {
        Ok(())
    } else {
        Err(format!("it ran as {used:?}"))
    }
}

fn buffer(context: &Arc<Context>, words: &[u32]) -> Result<Arc<Memory>> {
    let memory = Memory::zeroed(context.clone(), size_of_val(words))?;
    // SAFETY: the buffer is new, and has room for the words.
    unsafe { memory.start().cast::<u32>().copy_from(words.as_ptr(), words.len()) };
    Ok(memory)
}

fn run(
    program: &Program,
    queue: &Queue,
    launch: &Launch,
    input: &[u32],
    words: usize,
) -> Result<(Vec<u32>, Arc<Event>)> {
    let kernel = Kernel::new(program, "test")?;
    let buffers = [Memory::zeroed(program.context().clone(), 4 * words)?, buffer(program.context(), input)?];
    for (index, buffer) in buffers.iter().enumerate().take(kernel.facts().info.args.len()) {
        kernel.set_argument(index, Argument::Memory(buffer))?;
    }
    let grid = Grid { offset: launch.offset.as_deref(), global: &launch.global, local: launch.local.as_deref() };
    // SAFETY: a test's kernel stays within its two buffers.
    let event = queue.enqueue(unsafe { kernel.launch(queue, grid) }?, &[])?;
    event.wait()?;
    // SAFETY: the launch has ended, and the buffer has this many words.
    let output = unsafe { std::slice::from_raw_parts(buffers[0].start().cast::<u32>(), words) };
    Ok((output.to_vec(), event))
}
