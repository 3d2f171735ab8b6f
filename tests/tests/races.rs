//! The race detector agrees with plain vector clocks on generated kernels, with races and without.
//! `LANECL_RACE_SEEDS` sets how many.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use lanecl_runtime::check::{Checks, Finding, Kind};
use lanecl_runtime::*;
use lanecl_tests::Random;

/// Of each of the two arrays: the global one, and the local one.
const BYTES: usize = 32 << 10;
const FLAGS: [&str; 2] = ["CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE"];
/// The line of the first step.
const FIRST_LINE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Read,
    Write,
    /// Of one constant.
    Raise,
    Atomic,
}

/// The element `((id ^ flip) * stride + offset) % elements`, by the work-items whose local id passes a test.
#[derive(Clone, Copy)]
struct Pattern {
    bytes: usize,
    flip: usize,
    stride: usize,
    offset: usize,
    every: usize,
    below: usize,
}

#[derive(Clone, Copy)]
enum Step {
    Access { space: usize, deed: Deed, at: Pattern },
    Barrier([bool; 2]),
}

struct Sample {
    groups: usize,
    size: usize,
    /// Strict mode minds writes of one value. Otherwise all accesses are words, so that other writes never agree.
    is_strict: bool,
    steps: Vec<Step>,
}

/// Each phase is sound by itself, and a barrier follows it. A race is planted by spoiling either.
fn generate(random: &mut Random) -> Sample {
    let (groups, size, is_strict) = (random.pick(&[1, 3, 4]), random.pick(&[8, 24, 64, 128]), random.below(2) == 0);
    let (mut steps, spoils) = (Vec::new(), random.pick(&[usize::MAX, 4, 2]));
    let pattern = |random: &mut Random| Pattern {
        bytes: if is_strict { random.pick(&[1, 4, 4, 16]) } else { 4 },
        flip: random.pick(&[0, 0, 1, 5, 7]),
        stride: random.pick(&[1, 1, 3, 2047, 65]),
        offset: random.pick(&[0, 0, 1, 1000]),
        every: random.pick(&[1, 1, 2, 3]),
        below: random.pick(&[size, size, 5, 1]),
    };
    let in_global = pattern(random);
    for _ in 0..2 + random.below(5) {
        let (space, kind) = (random.below(2), random.below(6));
        let own = if space == 0 { Pattern { flip: random.below(8), ..in_global } } else { pattern(random) };
        for _ in 0..1 + random.below(3) {
            let at = if random.below(spoils) == 0 { pattern(random) } else { own };
            let (deed, at) = match kind {
                0 if space == 1 => (Deed::Atomic, Pattern { bytes: 4, stride: random.below(3), ..at }),
                1 if space == 1 && !is_strict => (Deed::Raise, Pattern { stride: random.below(2), ..at }),
                2 if random.below(spoils) == 0 => (Deed::Atomic, Pattern { bytes: 4, ..at }),
                _ => (random.pick(&[Deed::Read, Deed::Write]), at),
            };
            steps.push(Step::Access { space, deed, at });
        }
        let flags = [(); 2].map(|()| random.below(spoils) != 0);
        steps.extend(flags.contains(&true).then_some(Step::Barrier(flags)));
    }
    // A kernel without barriers is followed in another way.
    steps.truncate(steps.iter().rposition(|step| matches!(step, Step::Access { .. })).unwrap() + 1);
    Sample { groups, size, is_strict, steps }
}

fn source(sample: &Sample) -> String {
    let mut text = format!(
        "kernel void test(global uchar *far, global uint *sums) {{ local uint4 tile[{}]; local uchar *near = (local uchar *)tile;\n\
        uint g = get_global_id(0), l = get_local_id(0), sum = 0;\n",
        BYTES / 16
    );
    for (number, &step) in sample.steps.iter().enumerate() {
        let Step::Access { space, deed, at: Pattern { bytes, flip, stride, offset, every, below } } = step else {
            let Step::Barrier(flags) = step else { unreachable!() };
            let flags = Vec::from_iter(FLAGS.into_iter().zip(flags).filter(|flag| flag.1).map(|flag| flag.0));
            writeln!(text, "barrier({});", flags.join(" | ")).unwrap();
            continue;
        };
        let ty = [(1, "uchar"), (4, "uint"), (16, "uint4")].into_iter().find(|ty| ty.0 == bytes).unwrap().1;
        let (qualifier, array, id) = [("global", "far", "g"), ("local", "near", "l")][space];
        let place =
            format!("(({qualifier} {ty} *){array})[(({id} ^ {flip}) * {stride} + {offset}) % {}]", BYTES / bytes);
        let action = match deed {
            Deed::Read if bytes == 16 => format!("{{ uint4 all = {place}; sum += all.x + all.w; }}"),
            Deed::Read => format!("sum += {place}"),
            Deed::Write => format!("{place} = ({ty})(g * 64 + {number})"),
            Deed::Raise => format!("{place} = ~0u"),
            Deed::Atomic => format!("atomic_inc(&{place})"),
        };
        writeln!(text, "if (l % {every} == 0 && l < {below}) {action};").unwrap();
    }
    text + "sums[g] = sum; }"
}

/// An access as the reference remembers it.
struct Past {
    item: usize,
    time: u32,
    deed: Deed,
    line: usize,
}

fn conflicts(first: Deed, second: Deed) -> bool {
    first != second || first == Deed::Write
}

/// The pairs of lines that race. Each work-item has a vector clock for each address space, and each byte all its past.
fn reference(sample: &Sample) -> BTreeSet<[usize; 2]> {
    let (items, mut races) = (sample.groups * sample.size, BTreeSet::new());
    let start = |item: usize| Vec::from_iter((0..items).map(|other| u32::from(other == item)));
    let mut clocks = [(); 2].map(|()| Vec::from_iter((0..items).map(start)));
    let mut memory: BTreeMap<(Option<usize>, usize), Vec<Past>> = BTreeMap::new();
    for (line, &step) in (FIRST_LINE..).zip(&sample.steps) {
        let Step::Access { space, deed, at } = step else {
            let Step::Barrier(flags) = step else { unreachable!() };
            let fenced = clocks.iter_mut().zip(flags).filter(|fence| fence.1).map(|fence| fence.0);
            for (group, members) in fenced.flat_map(|all| all.chunks_mut(sample.size).enumerate()) {
                let joined =
                    Vec::from_iter((0..items).map(|other| members.iter().map(|clock| clock[other]).max().unwrap()));
                for (local, clock) in members.iter_mut().enumerate() {
                    clock.clone_from(&joined);
                    clock[group * sample.size + local] += 1;
                }
            }
            continue;
        };
        for item in
            (0..items).filter(|item| (item % sample.size).is_multiple_of(at.every) && item % sample.size < at.below)
        {
            let (owner, id) = [(None, item), (Some(item / sample.size), item % sample.size)][space];
            let (element, clock) =
                (((id ^ at.flip) * at.stride + at.offset) % (BYTES / at.bytes), &clocks[space][item]);
            for byte in element * at.bytes..(element + 1) * at.bytes {
                let past = memory.entry((owner, byte)).or_default();
                let racing = past.iter().filter(|past| conflicts(past.deed, deed) && past.time > clock[past.item]);
                races.extend(racing.map(|past| [past.line, line]));
                past.push(Past { item, time: clock[item], deed, line });
            }
        }
    }
    races
}

fn findings(sample: &Sample, config: Config) -> Result<Vec<Finding>> {
    let context = Context::with_config(config);
    let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
    let program = Program::from_source(context.clone(), source(sample).as_bytes());
    program.build_with("", config)?;
    let (kernel, buffers) =
        (Kernel::new(&program, "test")?, [Memory::zeroed(context.clone(), BYTES)?, Memory::zeroed(context, BYTES)?]);
    (0..2).try_for_each(|index| kernel.set_argument(index, Argument::Memory(&buffers[index])))?;
    let grid = Grid { offset: None, global: &[sample.groups * sample.size], local: Some(&[sample.size]) };
    // SAFETY: each index is taken modulo its array's length.
    let event = queue.enqueue(unsafe { kernel.launch(&queue, grid) }?, &[])?;
    event.wait()?;
    Ok(event.findings())
}

#[test]
fn the_detector_agrees_with_vector_clocks() {
    let seeds = std::env::var("LANECL_RACE_SEEDS").map_or(300, |count| count.parse().unwrap());
    let mut racy = 0;
    for seed in 0..seeds {
        let mut random = Random(seed);
        let (sample, mut checks) = (generate(&mut random), Checks::from_iter([Kind::DataRace]));
        checks.strict = sample.is_strict;
        let config =
            Config { checks, lanes: random.pick(&[None, None, Some(1), Some(4)]), threads: 3, ..Config::default() };
        let (expected, found) = (reference(&sample), findings(&sample, config).unwrap());
        let shown = || {
            format!(
                "seed {seed}\n{}\n{expected:?}\n{}",
                source(&sample),
                String::from_iter(found.iter().map(Finding::to_string))
            )
        };
        assert_eq!(found.is_empty(), expected.is_empty(), "{}", shown());
        for finding in &found {
            let other = finding.note.as_ref().and_then(|note| note.location.as_ref()).unwrap();
            let mut lines = [finding.location.line, other.line].map(|line| line as usize);
            lines.sort_unstable();
            // Where a byte gets several values, the two writes that are shown may yet agree.
            let raises =
                |line: usize| matches!(sample.steps[line - FIRST_LINE], Step::Access { deed: Deed::Raise, .. });
            assert!(expected.contains(&lines) || lines.into_iter().all(raises), "{}", shown());
        }
        if !found.is_empty() {
            assert_eq!(found, findings(&sample, Config { threads: 1, ..config }).unwrap(), "{}", shown());
            racy += 1;
        }
    }
    println!("{racy} of {seeds} kernels have a race");
    assert!((seeds / 5..seeds * 4 / 5).contains(&racy));
}
