//! The pool's parts: whom a thief chooses, what it takes, and when workers come.

use std::sync::Arc;

use shuttle::thread;

use crate::Queue;
use crate::counts::{launch, simulate};
use crate::pool::{CoreSet, Units};
use crate::{Command, Lock, Status, below, clock, explore, queue};

#[test]
fn the_nearest_member_has_the_least_xor() {
    simulate(1, |_| {
        for (cores, origin) in [(1, 0), (7, 5), (128, 77), (1000, 999), (4096, 2049)] {
            let (set, mut members) = (CoreSet::new(cores, cores), Vec::from_iter(0..cores));
            members.sort_by_key(|member| member ^ origin);
            assert_eq!(Vec::from_iter(std::iter::from_fn(|| set.take_nearest(origin))), members);
            set.insert(0);
            assert_eq!((set.nearest(origin), set.remove(0), set.remove(0)), (Some(0), true, false));
        }
        0
    });
}

/// The other scenarios have too few cores for a set to have two groups.
#[test]
fn a_member_is_not_lost_while_a_search_finds_its_group_empty() {
    explore(|| {
        let (set, member) = (Arc::new(CoreSet::new(64, 0)), 16 + below(48));
        set.insert(member);
        set.remove(member);
        let searched = set.clone();
        let searcher = thread::spawn(move || searched.nearest(0));
        set.insert(member);
        searcher.join().unwrap();
        assert_eq!(set.nearest(0), Some(member));
    });
}

#[test]
fn a_thread_takes_its_own_range_and_then_steals_back_halves_nearest_first() {
    simulate(4, |_| {
        let units = Units::new(16, 4);
        units.divide();
        let mut taker = units.taker();
        let taken = Vec::from_iter(std::iter::from_fn(|| taker.take(99, false)));
        assert_eq!(taken, [0..4, 6..8, 5..6, 4..5, 10..12, 9..10, 8..9, 14..16, 13..14, 12..13]);
        0
    });
}

#[test]
fn cancelled_units_are_not_taken() {
    simulate(4, |_| {
        for is_divided in [false, true] {
            let units = Units::new(64, 4);
            let mut taker = units.taker();
            assert_eq!(taker.take(99, true), Some(0..16));
            if is_divided {
                units.divide();
                assert_eq!(taker.take(2, true), Some(16..18));
            }
            units.cancel();
            assert_eq!(taker.take(99, false), None);
        }
        0
    });
}

#[test]
fn stale_tickets_do_not_pile_up() {
    simulate(4, |_| {
        let queue = queue(false);
        let run = |_| {
            let event = launch(&queue, 2, |_| 100);
            event.wait().unwrap();
            Arc::downgrade(&event)
        };
        let events = Vec::from_iter((0..100).map(run));
        assert!(events.iter().filter(|event| event.strong_count() > 0).count() <= 8);
        0
    });
}

#[test]
fn a_small_command_waits_for_a_flush_or_the_watcher_and_a_large_one_does_not() {
    simulate(4, |_| {
        let queue = queue(true);
        let status_after = |event: &crate::Event, ns| (clock::pass(ns), event.status()).1;
        assert_eq!(status_after(&launch(&queue, 1, |_| 30_000), 50_000), Status::COMPLETE);
        let flushed = launch(&queue, 1, |_| 100);
        assert_eq!(status_after(&flushed, 50_000), Status::SUBMITTED);
        Queue::flush_all();
        assert_eq!(status_after(&flushed, 50_000), Status::COMPLETE);
        // The second time the watcher is asleep, and the third time it has ended.
        for idle_ns in [0, 50_000_000, 30_000_000_000] {
            clock::pass(idle_ns);
            assert_eq!(status_after(&launch(&queue, 1, |_| 100), 5_000_000), Status::COMPLETE);
        }
        0
    });
}

#[test]
fn a_core_is_kept_for_the_host_until_the_watcher_hands_it_out() {
    simulate(4, |_| {
        let queue = queue(true);
        let events = [(); 6].map(|()| launch(&queue, 1, |_| 50_000_000));
        let running_after = |ns| (clock::pass(ns), events.iter().filter(|it| it.status() == Status::RUNNING).count()).1;
        assert_eq!([100_000, 10_000_000].map(running_after), [3, 4]);
        0
    });
}

#[test]
fn a_worker_goes_on_to_a_small_command_that_it_has_enqueued() {
    simulate(4, |_| {
        let (queue, small) = (queue(true), Arc::new(Lock::new(None)));
        let (inner, place) = (queue.clone(), small.clone());
        queue.enqueue(Command::call(move || *place.lock() = Some(launch(&inner, 1, |_| 100))), &[]).unwrap();
        clock::pass(50_000);
        assert_eq!(small.lock().as_ref().map(|event| event.status()), Some(Status::COMPLETE));
        0
    });
}
