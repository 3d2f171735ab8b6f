//! Runs a faulty kernel between guard pages and canaries, in a safe launch and in a checked one.
//!
//! A stray access to a guard page kills the process, so a long run uses another to watch it.

use std::cell::RefCell;
use std::sync::Arc;

use lanecl_runtime::check::{Checks, Kind};
use lanecl_runtime::*;

use crate::{Case, INPUT, Random};

const PAGE: usize = if cfg!(target_arch = "aarch64") { 64 << 10 } else { 4096 };
/// Indices that wrap in 32 bits reach this far, in words.
const GUARD_BYTES: usize = 20 << 30;
const MOST_OPEN_BYTES: usize = 1 << 30;
const CANARY: u8 = 0xa5;

thread_local! {
    /// They are used again because an emulator keeps a record of every page that was ever mapped.
    static SPARE_MAPPINGS: RefCell<Vec<*mut u8>> = const { RefCell::new(Vec::new()) };
}

fn reserve() -> *mut u8 {
    let (bytes, flags) =
        (2 * GUARD_BYTES + MOST_OPEN_BYTES, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
    // SAFETY: the system chooses the address.
    let mapping = unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
    assert_ne!(mapping, libc::MAP_FAILED, "no address space for the guard pages");
    mapping.cast()
}

/// Some words in pages of their own, with canaries in the rest of those, and nothing that can be read for a long way.
struct Guarded {
    mapping: *mut u8,
    open_bytes: usize,
    /// Within the open pages.
    object: std::ops::Range<usize>,
}

impl Guarded {
    /// The words lie against the lower guard, against the upper one, or between canaries.
    fn new(words: &[u32], random: &mut Random) -> Self {
        let bytes = size_of_val(words);
        let open_bytes = bytes.next_multiple_of(PAGE) + PAGE;
        let start = random.pick(&[0, open_bytes - bytes, open_bytes - bytes, PAGE / 2]);
        let mapping = SPARE_MAPPINGS.with_borrow_mut(Vec::pop).unwrap_or_else(reserve);
        assert!(open_bytes <= MOST_OPEN_BYTES);
        // SAFETY: nothing else uses the mapping, and the pages that are written lie in it and have just been opened.
        unsafe {
            let guarded = Self { mapping, open_bytes, object: start..start + bytes };
            assert_eq!(libc::mprotect(guarded.open().cast(), open_bytes, libc::PROT_READ | libc::PROT_WRITE), 0);
            guarded.open().write_bytes(CANARY, open_bytes);
            guarded.open().add(start).cast::<u32>().copy_from(words.as_ptr(), words.len());
            guarded
        }
    }

    fn open(&self) -> *mut u8 {
        self.mapping.wrapping_add(GUARD_BYTES)
    }

    fn buffer(&self, context: &Arc<Context>) -> Result<Arc<Memory>> {
        let contents = Contents::Borrowed(self.open().wrapping_add(self.object.start));
        // SAFETY: `run` keeps this alive until its launch has ended.
        unsafe { Memory::buffer(context.clone(), Usage::ALL, self.object.len(), contents) }
    }

    /// The bytes before the object, of the object, and after it.
    fn parts(&self) -> [&[u8]; 3] {
        // SAFETY: the pages are open, and no launch is running.
        let all = unsafe { std::slice::from_raw_parts(self.open(), self.open_bytes) };
        [&all[..self.object.start], &all[self.object.clone()], &all[self.object.end..]]
    }

    fn has_canaries(&self) -> bool {
        let [before, _, after] = self.parts();
        before.iter().chain(after).all(|&byte| byte == CANARY)
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: the pages are in the mapping, and nothing uses them any more.
        assert_eq!(unsafe { libc::mprotect(self.open().cast(), self.open_bytes, libc::PROT_NONE) }, 0);
        SPARE_MAPPINGS.with_borrow_mut(|spares| spares.push(self.mapping));
    }
}

/// A safe launch and a checked one. Between them they have both back ends and both barrier mechanisms.
fn configurations(random: &mut Random) -> [Config; 2] {
    let bounds = Checks::from_iter([Kind::OutOfBounds]);
    let some = Checks::from_iter(Kind::ALL.into_iter().filter(|_| random.below(2) == 0).chain([Kind::OutOfBounds]));
    let kinds = [random.pick(&[bounds, bounds, bounds, some]), random.pick(&[bounds, bounds, some, Checks::ALL])];
    let (backend, barriers) = (random.below(2), random.below(2));
    [0, 1].map(|which| Config {
        confined: which == 0,
        checks: kinds[which],
        backend: [Backend::best(), Backend::Cranelift][which ^ backend],
        barriers: Some([Barriers::Regions, Barriers::Fibers][which ^ barriers]),
        optimise: random.below(8) > 0,
        lanes: random.pick(&[None, None, None, Some(1), Some(2), Some(4), Some(8), Some(16)]),
        tuning: random.pick(&[Tuning::ByTrial, Tuning::ByTrial, Tuning::Everything]),
        stoppable: random.below(8) == 0,
        dump: Settings::get().config.dump,
        ..Config::default()
    })
}

/// Gives the number of findings, unless the kernel has reached outside its objects.
pub fn stays_inside(source: &str, seed: u64) -> Result<usize, String> {
    let (case, mut random) = (Case::parse(source)?, Random(!seed));
    let outcomes = configurations(&mut random)
        .map(|config| run(&case, config, &mut random).map_err(|fault| format!("{fault}\n  with {config:?}")));
    outcomes.into_iter().sum()
}

fn run(case: &Case, config: Config, random: &mut Random) -> Result<usize, Box<dyn std::error::Error>> {
    let launch = &case.launches[0];
    let inputs = random.pick(&[launch.items(), 1000, 8192]);
    let objects = [&vec![0; case.words(launch)], &INPUT[..inputs], &[0]].map(|words| Guarded::new(words, random));
    let context = Context::with_config(config);
    let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
    let program = Program::from_source(context.clone(), case.source.as_bytes());
    program.build_with(&format!("{} {}", case.options, if config.confined { "-D CONFINED" } else { "" }), config)?;
    let kernel = Kernel::new(&program, "test")?;
    let buffers: Vec<Arc<Memory>> = objects.iter().map(|object| object.buffer(&context)).collect::<Result<_>>()?;
    for (index, buffer) in buffers.iter().enumerate() {
        kernel.set_argument(index, Argument::Memory(buffer))?;
    }
    let grid = Grid { offset: launch.offset.as_deref(), global: &launch.global, local: launch.local.as_deref() };
    // SAFETY: the launch is bounded, which is what this tests.
    let event = queue.enqueue(unsafe { kernel.launch(&queue, grid) }?, &[])?;
    event.wait()?;
    if !objects.iter().all(Guarded::has_canaries) {
        return Err("a write landed outside its buffer".into());
    }
    if objects[2].parts()[1] != [0; 4] {
        return Err("a write landed outside its variable".into());
    }
    Ok(event.findings().len())
}
