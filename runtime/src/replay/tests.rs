//! Fusion changes no bit, and happens where it should.

// Each kernel here stays within its buffers, which are read only between launches.
#![allow(clippy::undocumented_unsafe_blocks)]

use super::*;
use crate::{Argument, Context, Device, Program, QueueMode};

const WORDS: usize = 1 << 17;
/// Each takes the buffers `to` and `from`, which may be the same for the first three.
const BODIES: [&str; 9] = [
    "to[i] = from[i] * 3 + 1;",
    "if (i < 30000) to[i] ^= from[i] >> 3;",
    "to[2 * i + 1] += from[2 * i];",
    "to[i] += from[i + 1];",
    "to[i] += from[from[i] % 1000];",
    "to[i] -= from[items - 1 - i];",
    "to[items - 1 - i] += from[i];",
    "uint x = from[i]; for (int j = 0; j < (x & 3); j++) to[i] += x;",
    "to[(ushort)(i * 3)] += from[i];",
];

struct Rig {
    queue: Queue,
    program: Program,
    buffers: Vec<Arc<Memory>>,
}

/// A body, and its two buffers.
type Link = (usize, usize, usize);

impl Rig {
    fn new() -> Self {
        let context = Context::new();
        let head = "int width = get_global_size(0), items = width * get_global_size(1), i = get_global_id(1) * width + get_global_id(0);";
        let kernel =
            |(index, body)| format!("kernel void k{index}(global uint *to, global uint *from) {{ {head} {body} }}");
        let program =
            Program::from_source(context.clone(), String::from_iter(BODIES.iter().enumerate().map(kernel)).as_bytes());
        program.build("").unwrap();
        let buffers = (0..3).map(|_| Memory::zeroed(context.clone(), 4 * WORDS).unwrap()).collect();
        Self { queue: Queue::new(context, Device::root(), QueueMode::default()), program, buffers }
    }

    fn kernel(&self, (body, to, from): Link) -> Kernel {
        let kernel = Kernel::new(&self.program, &format!("k{body}")).unwrap();
        kernel.set_argument(0, Argument::Memory(&self.buffers[to])).unwrap();
        kernel.set_argument(1, Argument::Memory(&self.buffers[from])).unwrap();
        kernel
    }

    /// Gives what `run` makes of the same first contents.
    fn outcome(&self, run: impl FnOnce()) -> Vec<Vec<u32>> {
        let words =
            |buffer: &Arc<Memory>| unsafe { std::slice::from_raw_parts_mut(buffer.start().cast::<u32>(), WORDS) };
        let all = self.buffers.iter().flat_map(words);
        all.zip(0u32..).for_each(|(word, index)| *word = index.wrapping_mul(2_654_435_761) >> 5);
        run();
        self.queue.finish();
        self.buffers.iter().map(|buffer| words(buffer).to_vec()).collect()
    }

    /// Compares a replay with plain launches, and gives its plan.
    fn plan(&self, chain: &[Link], global: &[usize]) -> Arc<Plan> {
        let (commands, grid) = (CommandBuffer::default(), Grid { offset: None, global, local: None });
        for &link in chain {
            let launch = unsafe { RecordedLaunch::new(self.kernel(link), &self.queue, grid) }.unwrap();
            commands.record(Recorded::Launch(launch), 0, &self.queue, &[]).unwrap();
        }
        let launch =
            |&link: &Link| self.queue.enqueue(unsafe { self.kernel(link).launch(&self.queue, grid) }.unwrap(), &[]);
        let replayed = self.outcome(|| drop(commands.enqueue(&[&self.queue], &[]).unwrap()));
        let plain = self.outcome(|| chain.iter().for_each(|link| drop(launch(link).unwrap())));
        assert!(plain == replayed, "{chain:?} over {global:?}");
        commands.0.lock().plan.clone().unwrap()
    }
}

#[test]
fn launches_fuse_only_if_no_work_item_needs_anothers_result() {
    let rig = Rig::new();
    let fused = |chain: &[Link]| rig.plan(chain, &[40_000]).fused;
    assert_eq!(fused(&[(0, 0, 0), (1, 1, 0), (7, 0, 1), (3, 1, 2), (4, 0, 2)]), 4);
    for reader in [2, 3, 4, 5] {
        assert_eq!(fused(&[(0, 0, 0), (reader, 1, 0)]), 0, "{}", BODIES[reader]);
        assert_eq!(fused(&[(reader, 1, 0), (0, 0, 0)]), 0, "{}", BODIES[reader]);
    }
    assert_eq!(fused(&[(6, 0, 1), (5, 2, 0)]), 1);
    assert_eq!(fused(&[(8, 0, 1), (0, 0, 0)]), 0);
}

/// A kernel that has never run has a fixed estimate, so timing has no say here.
#[test]
fn small_launches_are_one_stage() {
    assert_eq!(Rig::new().plan(&[(0, 0, 1); 50], &[8]).stages.len(), 1);
}

#[test]
fn generated_chains_give_the_same_bits() {
    let (rig, mut state, mut fused) = (Rig::new(), 1u64, 0);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for _ in 0..60 {
        let mut link = |_| {
            let (body, to) = (below(BODIES.len()) / (1 + below(2)), below(3));
            (body, to, if body < 3 { below(3) } else { (to + 1 + below(2)) % 3 })
        };
        let chain = Vec::from_iter((0..6).map(&mut link));
        let ranges: [&[usize]; 4] = [&[1 << 15], &[50_001], &[333, 101], &[5000, 7]];
        fused += rig.plan(&chain, ranges[below(4)]).fused;
    }
    assert!(fused > 50, "only {fused} launches were fused");
}
