//! Runs a kernel in every configuration and checks its output. `README.md` describes the files.

mod case;
#[cfg(unix)]
pub mod containment;
pub mod differential;
pub mod generator;
mod listings;
mod reference;

use std::sync::{Arc, LazyLock};

use lanecl_runtime::check::{Checks, Kind};
use lanecl_runtime::*;

pub use case::{Case, Launch};
pub use listings::{Listings, with_listings};

/// The words of `out` after each of a case's launches.
pub type Outputs = Vec<Vec<u32>>;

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

/// The words of `in`.
pub static INPUT: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut random = Random(1);
    (0..1 << 16).map(|_| random.bits() as u32).collect()
});

fn configurations(case: &Case) -> Vec<Config> {
    let mechanisms: &[_] = if case.pauses() { &[Some(Barriers::Fibers), Some(Barriers::Regions)] } else { &[None] };
    let base = Config { dump: Settings::get().config.dump, ..Config::default() };
    let tuned = Config { tuning: Tuning::Everything, ..base };
    let mut all = vec![base, tuned, Config { lanes: Some(4), ..tuned }, Config { oldest_cpu: true, ..base }];
    for (optimise, lanes) in [(true, 1), (true, 4), (true, 16), (false, 1), (false, 8)] {
        all.extend(mechanisms.iter().map(|&barriers| Config { optimise, barriers, lanes: Some(lanes), ..base }));
    }
    if !case.is_faulty {
        let bounded = Config { checks: Checks::from_iter([Kind::OutOfBounds]), ..base };
        all.extend([Config { checks: Checks::ALL, ..base }, bounded, Config { confined: true, ..bounded }]);
    }
    let backends = Backend::available();
    backends.flat_map(|backend| all.iter().map(move |&config| Config { backend, ..config })).collect()
}

/// Checks a kernel file's text in every configuration.
pub fn check(source: &str) -> Result<(), String> {
    let case = Case::parse(source)?;
    let expected = match case.expected.is_empty() {
        true => reference::run(&case, &INPUT)?,
        false => vec![case.expected.clone(); case.launches.len()],
    };
    for config in configurations(&case) {
        let uses_every_transform = config.tuning == Tuning::Everything;
        let stages = uses_every_transform.then_some("remarks");
        let (found, listings) =
            with_listings(stages, || outputs(&case, config, |used| check_strategy(&case, &config, used)));
        if let Some(difference) = first_difference(&expected, &found?) {
            return Err(format!("{difference}\n  with {config:?}"));
        }
        let remarks = listings.get("remarks").map_or("", String::as_str);
        if let Some(missing) = case.transforms.iter().find(|&name| uses_every_transform && !remarks.contains(name)) {
            return Err(format!("no launch used '{missing}'\n  with {config:?}\n{remarks}"));
        }
    }
    Ok(())
}

/// What the system's C compiler makes of a kernel file's text.
pub fn outputs_in_c(source: &str) -> Result<Outputs, String> {
    reference::run(&Case::parse(source)?, &INPUT)
}

/// What lanecl makes of a kernel file's text in one configuration.
pub fn outputs_with(source: &str, config: Config) -> Result<Outputs, String> {
    outputs(&Case::parse(source)?, config, |_| Ok(()))
}

pub fn first_difference(expected: &Outputs, found: &Outputs) -> Option<String> {
    expected.iter().zip(found).enumerate().find_map(|(launch, (expected, found))| {
        let at = expected.iter().zip(found).position(|(expected, found)| expected != found)?;
        Some(format!(
            "in launch {launch}, out[{at}] is {:#x} ({}), not {:#x}",
            found[at], found[at] as i32, expected[at]
        ))
    })
}

/// It is an error if a check finds a fault, or if `judge` does not like how a launch ran.
fn outputs(case: &Case, config: Config, judge: impl Fn(Strategy) -> Result<(), String>) -> Result<Outputs, String> {
    let context = Context::with_config(config);
    let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
    let program = Program::from_source(context, case.source.as_bytes());
    program.build_with(&case.options, config).map_err(|error| format!("{error}\n  with {config:?}"))?;
    let output = |launch: &Launch| {
        let (output, event) = run(&program, &queue, launch, case.words(launch)).map_err(|error| error.to_string())?;
        judge(event.strategy().expect("the command was a launch"))?;
        event.findings().first().map_or(Ok(output), |finding| Err(finding.to_string()))
    };
    let blamed = |launch| output(launch).map_err(|fault| format!("{fault}\n  in {launch:?}\n  with {config:?}"));
    case.launches.iter().map(blamed).collect()
}

fn check_strategy(case: &Case, config: &Config, used: Strategy) -> Result<(), String> {
    let lanes_are_right =
        if case.waits { used.lanes == 1 } else { config.lanes.is_none_or(|lanes| lanes == used.lanes) };
    let barriers_are_right =
        config.barriers.map_or(used.barriers.is_none() || case.pauses(), |asked| used.barriers == Some(asked));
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

fn run(program: &Program, queue: &Queue, launch: &Launch, words: usize) -> Result<(Vec<u32>, Arc<Event>)> {
    let kernel = Kernel::new(program, "test")?;
    let buffers = [Memory::zeroed(program.context().clone(), 4 * words)?, buffer(program.context(), &INPUT)?];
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
