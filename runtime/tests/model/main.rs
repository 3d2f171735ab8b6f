//! The scheduler's own source under `shuttle`, which tries seeded interleavings and fails on a deadlock or a livelock.
//! `LANECL_SCHEDULES` sets how many. All atomics act as if sequentially consistent.

// The source is the same on every system, and `shuttle` cannot unwind its threads under MinGW.
#![cfg(unix)]

mod clock;
mod counts;
#[allow(dead_code, unused_imports)]
#[path = "../../src/graph/mod.rs"]
mod graph;
#[allow(dead_code)]
#[path = "../../src/pool/mod.rs"]
mod pool;
#[allow(dead_code)]
#[path = "../../src/queue.rs"]
mod queue;
mod stealing;
mod sync;
mod threads;

use std::ops::Range;
use std::sync::Arc;

use graph::{Backlogs, Command, Destructors, Event, QueueMode, Status, Task};
pub use lanecl_runtime::{Code, Error, Result, bail, check, ensure, error};
use queue::Queue;
use shuttle::rand::Rng;
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler};
use shuttle::thread;
use sync::Lock;
use threads::{WORLD, World};

#[derive(Default)]
pub struct Context {
    id: u64,
    backlogs: Backlogs,
    is_late: bool,
}

mod recording {
    pub fn is_wanted() -> bool {
        false
    }

    pub fn timed(command: crate::Command, _: u64) -> crate::Command {
        command
    }
}

/// The alarm may ring at any time.
mod overdue {
    pub fn set_alarm(event: &std::sync::Arc<crate::Event>) {
        let event = event.clone();
        shuttle::thread::spawn(move || {
            event.demand();
            crate::pool::Pool::get().flush();
        });
    }
}

impl Context {
    fn runs_commands_late(&self) -> bool {
        self.is_late
    }

    fn observe_queue(&self, _: QueueMode) -> Option<Box<dyn graph::Observer>> {
        None
    }

    fn observe_user_event(&self) -> Option<Arc<dyn graph::Witness>> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Device;

impl Device {
    fn root() -> Self {
        Self
    }

    fn compute_units(self) -> u32 {
        WORLD.get().threads
    }

    fn cpus(self) -> &'static [usize] {
        &[]
    }
}

struct Settings;

impl Settings {
    fn get() -> World {
        WORLD.get()
    }
}

/// A failed assertion must reach the checker.
fn contain_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    body()
}

fn below(limit: u32) -> u32 {
    shuttle::rand::thread_rng().gen_range(0..limit)
}

fn explore(scenario: fn()) {
    let schedules = std::env::var("LANECL_SCHEDULES").map_or(1500, |count| count.parse().unwrap());
    explore_with(RandomScheduler::new_from_seed(1, schedules), scenario);
    // A random choice at each step hardly ever holds one thread back for long. Priorities do.
    explore_with(PctScheduler::new_from_seed(1, 4, schedules), scenario);
}

fn explore_with(scheduler: impl Scheduler + 'static, scenario: fn()) {
    let mut config = shuttle::Config::new();
    (config.silence_warnings, config.stack_size) = (true, 256 << 10);
    shuttle::Runner::new(scheduler, config).run(move || {
        let (starts_workers, starts_watcher) = (below(5) > 0, below(5) > 0);
        threads::begin(World { threads: 1 + below(4), starts_workers, starts_watcher, has_deep_stacks: below(2) > 0 });
        scenario();
    });
}

type Trace = Arc<Lock<Vec<u64>>>;

/// Notes `first` plus each unit.
struct Units {
    trace: Trace,
    first: u64,
}

impl Task for Units {
    fn run(&self, units: Range<u64>) -> Result<()> {
        units.for_each(|unit| self.trace.lock().push(self.first + unit));
        Ok(())
    }
}

/// Tiny, small or large, since each takes another way to a thread.
fn units(trace: &Trace, first: u64, count: u64) -> Command {
    let command = |cost_ns| Command::new(Units { trace: trace.clone(), first }, count, cost_ns);
    match below(3) {
        0 => command(1).bounded(),
        1 => command(1),
        _ => command(1 << 30),
    }
}

fn queue(out_of_order: bool) -> Arc<Queue> {
    Arc::new(Queue::new(Arc::default(), Device, QueueMode { out_of_order, profiling: false }))
}

fn sorted(trace: &Trace) -> Vec<u64> {
    let mut all = trace.lock().clone();
    all.sort_unstable();
    all
}

#[test]
fn each_unit_runs_once_and_commands_keep_their_order() {
    explore(|| {
        let (queue, trace) = (queue(false), Trace::default());
        [0, 7].into_iter().for_each(|first| drop(queue.enqueue(units(&trace, first, 7), &[]).unwrap()));
        queue.finish();
        assert!(trace.lock()[..7].iter().all(|&unit| unit < 7));
        assert_eq!((sorted(&trace), Arc::strong_count(&trace)), (Vec::from_iter(0..14), 1));
    });
}

#[test]
fn late_commands_keep_their_order_whoever_starts_them() {
    explore(|| {
        let (context, trace) = (Context { is_late: true, ..Context::default() }, Trace::default());
        let queue = Queue::new(context.into(), Device, QueueMode::default());
        (0..3).for_each(|first| drop(queue.enqueue(units(&trace, first, 1), &[]).unwrap()));
        queue.finish();
        assert_eq!(*trace.lock(), [0, 1, 2]);
    });
}

#[test]
fn hosts_share_a_queue_and_a_barrier_divides_it() {
    explore(|| {
        let (queue, trace) = (queue(true), Trace::default());
        let host = |first: u64| {
            let (queue, trace) = (queue.clone(), trace.clone());
            thread::spawn(move || {
                queue.enqueue(units(&trace, first, 2), &[]).unwrap();
                queue.enqueue(Command::barrier(), &[]).unwrap();
                queue.enqueue(units(&trace, first + 2, 1), &[]).unwrap().wait().unwrap();
                let own = Vec::from_iter(trace.lock().iter().copied().filter(|unit| (first..first + 3).contains(unit)));
                assert_eq!((own.len(), own[2]), (3, first + 2));
            })
        };
        [host(0), host(3)].into_iter().for_each(|host| host.join().unwrap());
    });
}

#[test]
fn a_user_event_ends_while_dependents_are_added() {
    explore(|| {
        let (queue, trace) = (queue(true), Trace::default());
        let (gate, succeeds) = (Event::user(queue.context().clone()), below(2) == 0);
        let opened = gate.clone();
        thread::spawn(move || opened.end_user_event(Status(if succeeds { 0 } else { -1 })).unwrap());
        let sides = [0, 2].map(|first| queue.enqueue(units(&trace, first, 2), std::slice::from_ref(&gate)).unwrap());
        let last = queue.enqueue(units(&trace, 4, 1), &sides).unwrap();
        assert_eq!(last.wait().is_ok(), succeeds);
        assert_eq!(sorted(&trace), Vec::from_iter(0..if succeeds { 5 } else { 0 }));
    });
}

#[test]
fn work_proceeds_with_nobody_waiting_and_a_callback_may_wait() {
    explore(|| {
        let (queue, trace, (tell, heard)) = (queue(false), Trace::default(), shuttle::sync::mpsc::channel());
        let (event, inner) = (queue.enqueue(units(&trace, 0, 3), &[]).unwrap(), trace.clone());
        event
            .on_status(Status::COMPLETE, move |status| {
                queue.enqueue(units(&inner, 3, 3), &[]).unwrap().wait().unwrap();
                tell.send(status).unwrap();
            })
            .unwrap();
        assert_eq!((heard.recv().unwrap(), sorted(&trace)), (Status::COMPLETE, Vec::from_iter(0..6)));
    });
}

#[test]
fn work_proceeds_after_a_wait_for_an_earlier_command_returns() {
    explore(|| {
        let (queue, trace, (tell, heard)) = (queue(false), Trace::default(), shuttle::sync::mpsc::channel());
        let [first, second] = [0, 1].map(|first| queue.enqueue(units(&trace, first, 1), &[]).unwrap());
        second.on_status(Status::COMPLETE, move |status| tell.send(status).unwrap()).unwrap();
        first.wait().unwrap();
        assert_eq!((heard.recv().unwrap(), sorted(&trace)), (Status::COMPLETE, vec![0, 1]));
    });
}

#[test]
fn work_proceeds_while_another_host_flushes() {
    explore(|| {
        let (queue, trace, (tell, heard)) = (queue(true), Trace::default(), shuttle::sync::mpsc::channel());
        thread::spawn(move || (0..3).for_each(|_| Queue::flush_all()));
        for first in 0..2 {
            let (event, tell) = (queue.enqueue(units(&trace, first, 1), &[]).unwrap(), tell.clone());
            event.on_status(Status::COMPLETE, move |status| tell.send(status).unwrap()).unwrap();
        }
        assert_eq!(Vec::from_iter(heard.iter().take(2)), [Status::COMPLETE; 2]);
        assert_eq!(sorted(&trace), [0, 1]);
    });
}

#[test]
fn a_failed_unit_ends_its_command_and_those_that_depend_on_it() {
    struct Failing;
    impl Task for Failing {
        fn run(&self, units: Range<u64>) -> Result<()> {
            ensure!(!units.contains(&3), OutOfResources, "on purpose");
            Ok(())
        }
    }
    explore(|| {
        let (queue, trace) = (queue(true), Trace::default());
        let failed = queue.enqueue(Command::new(Failing, 8, 1 << 30), &[]).unwrap();
        assert!(queue.enqueue(units(&trace, 0, 2), &[failed]).unwrap().wait().is_err());
        assert_eq!(sorted(&trace), []);
    });
}

/// Makes sure that threads can start, without which nothing can stand in for one that is blocked.
fn allow_threads() {
    WORLD.set(World { starts_workers: true, starts_watcher: true, ..WORLD.get() });
}

#[test]
fn blocked_callbacks_hold_up_no_command() {
    explore(|| {
        allow_threads();
        let (queue, trace) = (queue(false), Trace::default());
        let (gate, opened) = (Event::user(queue.context().clone()), Event::user(queue.context().clone()));
        for first in 0..3 {
            let event = queue.enqueue(units(&trace, first, 1), std::slice::from_ref(&gate)).unwrap();
            let (opened, status) = (opened.clone(), Status(below(3) as i32));
            event.on_status(status, move |_| opened.wait().unwrap()).unwrap();
        }
        queue.enqueue(Command::host_call(move || opened.end_user_event(Status::COMPLETE).unwrap()), &[]).unwrap();
        gate.end_user_event(Status::COMPLETE).unwrap();
        queue.finish();
        assert_eq!(sorted(&trace), [0, 1, 2]);
    });
}

#[test]
fn a_destructor_may_wait_for_the_command_that_held_its_object() {
    explore(|| {
        let (queue, trace, (tell, heard)) = (queue(false), Trace::default(), shuttle::sync::mpsc::channel());
        let (gate, object, inner) = (Event::user(queue.context().clone()), Destructors::default(), queue.clone());
        let destructor = move || {
            inner.finish();
            tell.send(()).unwrap();
        };
        object.push(destructor).unwrap();
        queue.enqueue(Command::hold(object), std::slice::from_ref(&gate)).unwrap();
        queue.enqueue(units(&trace, 0, 2), &[]).unwrap();
        gate.end_user_event(Status(-(below(2) as i32))).unwrap();
        queue.finish();
        heard.recv().unwrap();
    });
}
