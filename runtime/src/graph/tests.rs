//! The graph and the scheduler, driven by host functions. A deadline here only turns a hang into a failure.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use crate::graph::*;
use crate::{Code, Context, Device, Lock, Queue, Result, bail};

const DEADLINE: Duration = Duration::from_secs(60);
const OUT_OF_ORDER: QueueMode = QueueMode { out_of_order: true, profiling: false };

fn queue(mode: QueueMode) -> Queue {
    Queue::new(Context::new(), Device::root(), mode)
}

type Trace = Arc<Lock<Vec<u32>>>;

fn note(trace: &Trace, value: u32) -> Command {
    let trace = trace.clone();
    Command::host_call(move || trace.lock().push(value))
}

struct Units<F>(F);

impl<F: Fn(u64) -> Result<()> + Send + Sync> Task for Units<F> {
    fn run(&self, mut units: Range<u64>) -> Result<()> {
        units.try_for_each(&self.0)
    }
}

#[test]
fn an_in_order_queue_keeps_its_order_behind_a_user_event() {
    let (queue, trace) = (queue(QueueMode::default()), Trace::default());
    let gate = Event::user(queue.context().clone());
    let first = queue.enqueue(note(&trace, 0), std::slice::from_ref(&gate)).unwrap();
    (1..500).for_each(|value| drop(queue.enqueue(note(&trace, value), &[]).unwrap()));
    assert_eq!((first.poll(), trace.lock().len()), (Status::QUEUED, 0));
    gate.end_user_event(Status::COMPLETE).unwrap();
    queue.finish();
    assert_eq!(*trace.lock(), (0..500).collect::<Vec<_>>());
    assert_eq!(gate.end_user_event(Status::COMPLETE).unwrap_err().code(), Code::InvalidOperation);
}

#[test]
fn out_of_order_commands_pass_a_blocked_one_but_not_a_barrier() {
    let (queue, trace) = (queue(OUT_OF_ORDER), Trace::default());
    let gate = Event::user(queue.context().clone());
    queue.enqueue(note(&trace, 1), std::slice::from_ref(&gate)).unwrap();
    let marker = queue.enqueue(Command::marker(), &[]).unwrap();
    queue.enqueue(note(&trace, 0), &[]).unwrap().wait().unwrap();
    queue.enqueue(Command::barrier(), &[]).unwrap();
    queue.enqueue(note(&trace, 2), &[]).unwrap();
    assert_eq!(marker.status(), Status::QUEUED);
    gate.end_user_event(Status::COMPLETE).unwrap();
    queue.finish();
    assert_eq!(*trace.lock(), [0, 1, 2]);
}

#[test]
fn out_of_order_commands_overlap() {
    let queue = queue(OUT_OF_ORDER);
    let ((to_b, from_a), (to_a, from_b)) = (mpsc::channel(), mpsc::channel());
    let meet = |tell: mpsc::Sender<()>, hear: mpsc::Receiver<()>| {
        Command::host_call(move || {
            tell.send(()).unwrap();
            hear.recv_timeout(DEADLINE).unwrap();
        })
    };
    if queue.device().compute_units() > 1 {
        let events = [meet(to_b, from_b), meet(to_a, from_a)].map(|command| queue.enqueue(command, &[]).unwrap());
        events.iter().for_each(|event| event.wait().unwrap());
    }
}

#[test]
fn a_small_command_runs_with_nobody_waiting_or_flushing() {
    let (done, heard) = mpsc::channel();
    let task = Units(move |_| {
        done.send(()).unwrap();
        Ok(())
    });
    queue(QueueMode::default()).enqueue(Command::new(task, 1, 1), &[]).unwrap();
    heard.recv_timeout(DEADLINE).unwrap();
}

#[test]
fn a_failure_reaches_all_dependents_and_the_queue_lives_on() {
    let (queue, trace) = (queue(QueueMode::default()), Trace::default());
    let gate = Event::user(queue.context().clone());
    let failing = Command::new(Units(|_| bail!(OutOfResources, "no room")), 100, 1 << 30);
    let failed = queue.enqueue(failing, std::slice::from_ref(&gate)).unwrap();
    let next = queue.enqueue(note(&trace, 1), &[]).unwrap();
    gate.end_user_event(Status::COMPLETE).unwrap();
    assert_eq!(next.wait().unwrap_err().to_string(), "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: no room");
    assert_eq!(failed.status(), Status(Code::OutOfResources as i32));
    assert!(queue.enqueue(note(&trace, 2), &[failed]).unwrap().wait().is_err());
    queue.enqueue(note(&trace, 3), &[]).unwrap().wait().unwrap();
    assert_eq!(*trace.lock(), [3]);
}

#[test]
fn a_recorded_command_can_be_executed_many_times_at_once() {
    let (queue, counts) = (queue(OUT_OF_ORDER), Arc::new([const { AtomicU32::new(0) }; 50]));
    let shared = counts.clone();
    let task = Units(move |unit: u64| {
        shared[unit as usize].fetch_add(1, Ordering::Relaxed);
        Ok(())
    });
    let command = Command::new(task, 50, 1 << 20);
    (0..7).for_each(|_| drop(queue.enqueue(command.clone(), &[]).unwrap()));
    queue.finish();
    assert_eq!(counts.each_ref().map(|count| count.load(Ordering::Relaxed)), [7; 50]);
}

#[test]
fn a_command_that_was_wrongly_thought_small_gets_help() {
    let (queue, meeting) = (queue(QueueMode::default()), Arc::new(AtomicU32::new(0)));
    let (count, deadline) = (queue.device().compute_units(), std::time::Instant::now() + DEADLINE);
    let task = Units(move |_| {
        meeting.fetch_add(1, Ordering::Relaxed);
        while meeting.load(Ordering::Relaxed) < count.min(2) {
            assert!(std::time::Instant::now() < deadline, "no second thread came");
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    });
    queue.enqueue(Command::new(task, 2, 1), &[]).unwrap().wait().unwrap();
}

#[test]
fn a_panic_fails_only_its_command() {
    let event = queue(QueueMode::default()).enqueue(Command::host_call(|| panic!("on purpose")), &[]).unwrap();
    assert_eq!(event.wait().unwrap_err().message(), "internal error in lanecl: on purpose");
}

#[test]
fn long_chains_need_no_deep_stack() {
    let chains = || {
        for status in [Status::COMPLETE, Status(-1)] {
            let queue = queue(QueueMode::default());
            let gate = Event::user(queue.context().clone());
            let mut last = gate.clone();
            for index in 0..100_000 {
                let command = if index < 90_000 { Command::marker() } else { Command::host_call(|| ()) };
                last = queue.enqueue(command, &[last]).unwrap();
            }
            gate.end_user_event(status).unwrap();
            assert_eq!(last.wait().is_ok(), status == Status::COMPLETE);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(chains).unwrap().join().unwrap();
}

#[test]
fn callbacks_hear_each_status_and_may_enqueue_and_wait() {
    let (queue, trace) = (Arc::new(queue(QueueMode::default())), Trace::default());
    let gate = Event::user(queue.context().clone());
    let event = queue.enqueue(Command::host_call(|| ()), std::slice::from_ref(&gate)).unwrap();
    let (tell, heard) = mpsc::channel();
    for status in [Status::COMPLETE, Status::RUNNING, Status::SUBMITTED] {
        let (queue, trace, tell) = (queue.clone(), trace.clone(), tell.clone());
        event
            .on_status(status, move |given| {
                if status == Status::COMPLETE {
                    queue.enqueue(note(&trace, 7), &[]).unwrap().wait().unwrap();
                }
                tell.send(given == status).unwrap();
            })
            .unwrap();
    }
    gate.end_user_event(Status::COMPLETE).unwrap();
    assert_eq!([(); 3].map(|()| heard.recv_timeout(DEADLINE).unwrap()), [true; 3]);
    assert_eq!(*trace.lock(), [7]);
}

#[test]
fn every_unit_runs_once_while_many_hosts_enqueue() {
    let context = Context::new();
    let host = |seed: u64| {
        let queue =
            Queue::new(context.clone(), Device::root(), QueueMode { out_of_order: seed % 2 == 1, profiling: true });
        for round in 0..300 {
            let counts: Arc<[_]> = (0..1 + (seed + round) * 37 % 200).map(|_| AtomicU32::new(0)).collect();
            let shared = counts.clone();
            let task = Units(move |unit: u64| {
                shared[unit as usize].fetch_add(1, Ordering::Relaxed);
                Ok(())
            });
            let event = queue.enqueue(Command::new(task, counts.len() as u64, 1 << (round % 24)), &[]).unwrap();
            queue.finish();
            assert!(counts.iter().all(|count| count.load(Ordering::Relaxed) == 1));
            assert_eq!(Arc::strong_count(&counts), 1, "the task outlived its event");
            let Profile { queued, submitted, started, ended, .. } = event.profile().unwrap();
            assert!([1, queued, submitted, started, ended].is_sorted());
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || host(seed)))));
}

fn on_a_small_stack(body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(128 << 10).spawn(body).unwrap().join().unwrap();
}

const LINKS: u32 = 20_000;

#[test]
fn chains_of_callbacks_need_no_deep_stack() {
    fn by_markers(queue: Arc<Queue>, left: u32, tell: mpsc::Sender<()>) {
        let event = queue.enqueue(Command::marker(), &[]).unwrap();
        let next = move |_| if left == 0 { tell.send(()).unwrap() } else { by_markers(queue, left - 1, tell) };
        event.on_status(Status::COMPLETE, next).unwrap();
    }
    fn by_user_events(context: Arc<Context>, tell: mpsc::Sender<()>) {
        let mut next = Event::user(context.clone());
        next.on_status(Status::COMPLETE, move |_| tell.send(()).unwrap()).unwrap();
        for _ in 0..LINKS {
            let after = std::mem::replace(&mut next, Event::user(context.clone()));
            next.on_status(Status::COMPLETE, move |status| after.end_user_event(status).unwrap()).unwrap();
        }
        next.end_user_event(Status::COMPLETE).unwrap();
    }
    fn by_destructors(tell: mpsc::Sender<()>) {
        let mut next = Destructors::default();
        next.push(move || tell.send(()).unwrap()).unwrap();
        for _ in 0..LINKS {
            let after = std::mem::take(&mut next);
            next.push(|| drop(after)).unwrap();
        }
    }
    let (tell, heard) = mpsc::channel();
    on_a_small_stack(move || {
        by_markers(Arc::new(queue(QueueMode::default())), LINKS, tell.clone());
        by_user_events(Context::new(), tell.clone());
        by_destructors(tell);
    });
    (0..3).for_each(|_| heard.recv_timeout(DEADLINE).unwrap());
}

#[test]
fn a_chain_of_failed_commands_with_destructors_needs_no_deep_stack() {
    on_a_small_stack(|| {
        let (queue, trace) = (queue(QueueMode::default()), Trace::default());
        let gate = Event::user(queue.context().clone());
        for index in 0..LINKS {
            let (object, trace) = (Destructors::default(), trace.clone());
            object.push(move || trace.lock().push(index)).unwrap();
            queue.enqueue(Command::hold(object), std::slice::from_ref(&gate)).unwrap();
        }
        gate.end_user_event(Status(-1)).unwrap();
        queue.finish();
        assert_eq!(trace.lock().len(), LINKS as usize);
    });
}

/// Makes more functions than there are cores, none of which returns until all have been called. Nobody waits for them.
fn all_meet(arrange: impl Fn(&Queue, &Arc<Event>, Box<dyn FnMut() + Send>)) {
    let (queue, (tell, heard)) = (queue(OUT_OF_ORDER), mpsc::channel());
    let count = queue.device().compute_units() as usize + 5;
    let (gate, meeting) = (Event::user(queue.context().clone()), Arc::new(Barrier::new(count)));
    for _ in 0..count {
        let (meeting, tell) = (meeting.clone(), tell.clone());
        let meet = move || {
            meeting.wait();
            tell.send(()).unwrap();
        };
        arrange(&queue, &gate, Box::new(meet));
    }
    std::thread::spawn(move || gate.end_user_event(Status::COMPLETE).unwrap());
    (0..count).for_each(|_| heard.recv_timeout(DEADLINE).unwrap());
}

#[test]
fn blocked_functions_of_every_kind_hold_up_no_others() {
    let behind =
        |queue: &Queue, gate: &Arc<Event>, command| queue.enqueue(command, std::slice::from_ref(gate)).unwrap();
    for status in [Status::SUBMITTED, Status::RUNNING, Status::COMPLETE] {
        all_meet(|queue, gate, mut meet| {
            behind(queue, gate, Command::hold(())).on_status(status, move |_| meet()).unwrap()
        });
    }
    all_meet(|_, gate, mut meet| gate.on_status(Status::COMPLETE, move |_| meet()).unwrap());
    all_meet(|queue, gate, meet| drop(behind(queue, gate, Command::host_call(meet))));
    all_meet(|queue, gate, meet| {
        let object = Destructors::default();
        object.push(meet).unwrap();
        behind(queue, gate, Command::hold(object));
        queue.enqueue(Command::barrier(), &[]).unwrap();
    });
}

#[test]
fn a_callback_may_wait_for_its_own_event() {
    for status in [Status::SUBMITTED, Status::RUNNING, Status::COMPLETE] {
        let (queue, (tell, heard)) = (queue(QueueMode::default()), mpsc::channel());
        let gate = Event::user(queue.context().clone());
        let event = queue.enqueue(Command::hold(()), std::slice::from_ref(&gate)).unwrap();
        let own = event.clone();
        event.on_status(status, move |_| tell.send(own.wait().is_ok()).unwrap()).unwrap();
        std::thread::spawn(move || gate.end_user_event(Status::COMPLETE).unwrap());
        assert_eq!(heard.recv_timeout(DEADLINE), Ok(true));
    }
}

#[test]
fn a_native_kernel_has_a_deep_stack_whoever_waits_for_it() {
    on_a_small_stack(|| {
        let deep = || assert_eq!(std::hint::black_box(&mut [1u8; 2 << 20])[0], 1);
        queue(QueueMode::default()).enqueue(Command::host_call(deep), &[]).unwrap().wait().unwrap();
    });
}
