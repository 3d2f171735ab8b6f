//! How the traffic between caches grows with the number of threads, on a simulated machine with a core for each.
//! `cargo test --test model counts -- --nocapture` prints the figures.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::clock::{self, Simulator};
use crate::sync::{TRAFFIC, Traffic};
use crate::threads::{self, World};
use crate::{Command, Event, Queue, Result, Task, queue};

/// Long enough that a thread goes back to its range after every work-group, which is the worst case.
const GROUP_NS: u64 = 30_000;

/// The sizes of the machines. `LANECL_SIMULATED_THREADS` sets the largest.
fn machines() -> [u32; 3] {
    [2, 16, std::env::var("LANECL_SIMULATED_THREADS").map_or(128, |count| count.parse().unwrap())]
}

/// Work-groups that take the time which a function gives for their index.
struct Groups<F>(F);

impl<F: Fn(u64) -> u64 + Send + Sync> Task for Groups<F> {
    fn run(&self, groups: Range<u64>) -> Result<()> {
        clock::pass(groups.map(&self.0).sum());
        Ok(())
    }
}

pub fn launch(queue: &Queue, groups: u64, time_ns: impl Fn(u64) -> u64 + Send + Sync + 'static) -> Arc<Event> {
    let cost_ns = (0..groups).map(&time_ns).sum();
    queue.enqueue(Command::new(Groups(time_ns), groups, cost_ns), &[]).unwrap()
}

fn launch_and_wait(groups: u64, time_ns: impl Fn(u64) -> u64 + Send + Sync + 'static) {
    let queue = queue(false);
    launch(&queue, groups, time_ns);
    queue.finish();
}

/// Runs `scenario` while all workers are spinning. Gives the traffic, and the count that the scenario returns.
pub fn simulate(threads: u32, scenario: fn(u64) -> u64) -> (Traffic, u64) {
    let outcome = Arc::new(std::sync::Mutex::new(None));
    let (result, mut config) = (outcome.clone(), shuttle::Config::new());
    (config.silence_warnings, config.stack_size, config.max_steps) = (true, 256 << 10, shuttle::MaxSteps::None);
    shuttle::Runner::new(Simulator::default(), config).run(move || {
        threads::begin(World { threads, starts_workers: true, starts_watcher: true, has_deep_stacks: true });
        launch_and_wait(threads.into(), |_| 3 * GROUP_NS);
        clock::pass(GROUP_NS / 2);
        TRAFFIC.take();
        let count = scenario(threads.into());
        *result.lock().unwrap() = Some((TRAFFIC.get(), count));
    });
    outcome.lock().unwrap().expect("the scenario ran")
}

/// A cost that is linear in the threads rises eightfold from 16 to 128. A bounded one may still rise a little, since a
/// search among more than 16 cores has two levels. Two threads never need to search.
fn assert_level(name: &str, figures: [f64; 3], ceiling: f64) {
    println!("{name}: {figures:.1?} at {:?} threads", machines());
    assert!(figures[2] <= 1.5 * figures[1] + 0.5, "{name} grows: {figures:?}");
    assert!(figures.iter().all(|&figure| figure <= ceiling), "{name} exceeds {ceiling}: {figures:?}");
}

/// Checks the transfers for each of the things that `scenario` counts.
fn check(name: &str, ceiling: f64, scenario: fn(u64) -> u64) {
    let runs = machines().map(|threads| simulate(threads, scenario));
    assert_level(name, runs.map(|(traffic, count)| traffic.transfers as f64 / count as f64), ceiling);
}

fn even_launch(threads: u64) -> u64 {
    launch_and_wait(16 * threads, |_| GROUP_NS);
    16 * threads
}

#[test]
fn a_work_group_of_an_even_launch() {
    check("transfers for a work-group of an even launch", 2.0, even_launch);
}

#[test]
fn a_work_group_of_an_uneven_launch() {
    check("transfers for a work-group of an uneven launch", 3.5, |threads| {
        launch_and_wait(16 * threads, move |group| if group < 4 * threads { 8 * GROUP_NS } else { GROUP_NS });
        16 * threads
    });
}

#[test]
fn a_launch_with_one_work_group_for_each_thread() {
    check("transfers for a work-group that has a thread to itself", 28.0, |threads| {
        let queue = queue(false);
        (0..4).for_each(|_| drop(launch(&queue, threads, |_| GROUP_NS)));
        queue.finish();
        4 * threads
    });
}

#[test]
fn a_command_in_a_chain() {
    check("transfers for a command of two work-groups, in a chain", 48.0, |threads| {
        let queue = queue(false);
        for _ in 0..16 * threads {
            launch(&queue, 2, |_| GROUP_NS / 2);
            queue.finish();
        }
        16 * threads
    });
}

#[test]
fn an_independent_command() {
    check("transfers for an independent command", 18.0, |threads| {
        let queue = queue(true);
        // The time makes commands end at the same rate on each machine.
        (0..8 * threads).for_each(|_| drop(launch(&queue, 1, move |_| threads * GROUP_NS / 2)));
        queue.finish();
        8 * threads
    });
}

fn small_launches_on_many_hosts(threads: u64) -> u64 {
    let host = || {
        let queue = queue(false);
        for _ in 0..64 {
            launch(&queue, 4, |_| 500);
            queue.finish();
        }
    };
    let hosts = Vec::from_iter((0..threads).map(|_| shuttle::thread::spawn(host)));
    hosts.into_iter().for_each(|host| host.join().unwrap());
    64 * threads
}

#[test]
fn a_small_command_on_each_of_many_hosts() {
    check("transfers for a small command, with a host on each core", 0.5, small_launches_on_many_hosts);
}

#[test]
fn no_lock_passes_through_all_threads() {
    let busiest = |scenario| machines().map(|threads| simulate(threads, scenario).0.busiest_lock as f64);
    assert_level("handovers of the busiest lock in a launch", busiest(even_launch), 4.0);
    assert_level("handovers of the busiest lock among hosts", busiest(small_launches_on_many_hosts), 4.0);
}

/// Without this, a scheduler that woke nobody would have the best counts.
#[test]
fn an_uneven_launch_keeps_all_cores_busy() {
    static ELAPSED_NS: AtomicU64 = AtomicU64::new(0);
    for threads in machines() {
        simulate(threads, |threads| {
            let start = clock::now_ns();
            launch_and_wait(32 * threads, move |group| if group < 8 * threads { 5 * GROUP_NS } else { GROUP_NS });
            ELAPSED_NS.store(clock::now_ns() - start, Relaxed);
            0
        });
        let ratio = ELAPSED_NS.load(Relaxed) as f64 / (64 * GROUP_NS) as f64;
        println!("simulated time over the ideal, at {threads} threads: {ratio:.2}");
        assert!(ratio < 1.25, "{ratio} times the ideal time at {threads} threads");
    }
}
