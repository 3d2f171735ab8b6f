//! Events: the nodes of the command graph.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use lanecl_jit::Strategy;
use smallvec::SmallVec;

use super::callbacks::{self, Callback};
use super::command::{Command, SMALL_NS, Task};
use super::pool::{Runner, Scheduler};
use super::shares::Shares;
use super::{make_room, no_room};
use crate::check::Finding;
use crate::threads::{Activity, AtomicI32, AtomicU32, AtomicUsize, Guard, Signal, now_ns};
use crate::{Code, Context, Error, Lock, Result, bail, contain_panic, ensure, error};

/// How far a command has come. The numbers are the specification's: they fall, and a negative one is a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Status(pub i32);

impl Status {
    pub const QUEUED: Self = Self(3);
    pub const SUBMITTED: Self = Self(2);
    pub const RUNNING: Self = Self(1);
    pub const COMPLETE: Self = Self(0);

    pub fn has_ended(self) -> bool {
        self <= Self::COMPLETE
    }
}

/// When a command reached each status, on the clock of [`crate::now_ns`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

/// A thread runs about this long between looks at its share, which bounds the imbalance at the end.
const SLICE_NS: u64 = 25_000;

type Events = SmallVec<[Arc<Event>; 2]>;

/// An enqueued command, or a user event.
pub struct Event {
    pub(super) context_id: u64,
    /// Written only with `state` locked.
    status: AtomicI32,
    /// Events that must end first, plus one until all edges are added.
    blockers: AtomicUsize,
    /// Threads that could still take a seat: zero until the command is ready, and again once its units are all taken.
    /// Written only with `state` locked.
    vacancies: AtomicU32,
    units: u64,
    seats: u32,
    cost_ns: u64,
    bounded: bool,
    pub(super) calls_host: bool,
    is_user: bool,
    is_profiled: bool,
    strategy: Option<Strategy>,
    state: Lock<State>,
    ended: Signal,
}

#[derive(Default)]
struct State {
    task: Option<Arc<dyn Task>>,
    /// Keeps shared virtual memory alive for the task. Dropping it may run the host's callbacks.
    context: Option<Arc<Context>>,
    shares: Option<Shares>,
    /// From when the command is ready until it has ended.
    activity: Option<Activity>,
    /// The edges in both directions. Both are dropped by the end, so a long chain is never freed recursively.
    waits_for: Events,
    dependents: Events,
    /// Those that wait for a status which has not been reached.
    callbacks: Vec<Callback>,
    /// The work is done, and the end waits only for the destructor callbacks of the command's objects.
    awaits_destructors: bool,
    host_is_seated: bool,
    workers_seated: u32,
    /// Threads that are running units now.
    present: u32,
    busy_ns: u64,
    has_sleepers: bool,
    error: Option<Error>,
    findings: Vec<Finding>,
    profile: Profile,
}

impl Event {
    pub(super) fn new(context: &Arc<Context>, command: Command, compute_units: u32, is_profiled: bool) -> Self {
        let profile = Profile { queued: if is_profiled { now_ns() } else { 0 }, ..Profile::default() };
        let held = command.task.is_some().then(|| context.clone());
        Self {
            context_id: context.id,
            status: AtomicI32::new(Status::QUEUED.0),
            blockers: AtomicUsize::new(1),
            vacancies: AtomicU32::new(0),
            units: command.units,
            seats: command.units.min(compute_units.into()) as u32,
            cost_ns: command.cost_ns,
            bounded: command.bounded,
            calls_host: command.calls_host,
            is_user: false,
            is_profiled,
            strategy: command.strategy,
            state: Lock::new(State { task: command.task, context: held, profile, ..State::default() }),
            ended: Signal::default(),
        }
    }

    /// An event that the host ends, with [`Event::end_user_event`].
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        let status = AtomicI32::new(Status::SUBMITTED.0);
        Arc::new(Self { status, is_user: true, ..Self::new(&context, Command::nothing(), 0, false) })
    }

    #[inline]
    pub fn status(&self) -> Status {
        Status(self.status.load(Acquire))
    }

    /// The status, for a host that may be polling it: the command will not be left lying.
    pub fn poll(&self) -> Status {
        let status = self.status();
        if !status.has_ended() && !self.is_user {
            Scheduler::get().flush();
        }
        status
    }

    /// How the kernel was compiled, if this is a launch.
    pub fn strategy(&self) -> Option<Strategy> {
        self.strategy
    }

    /// What the checks found, if this is a launch that has ended.
    pub fn findings(&self) -> Vec<Finding> {
        self.state.lock().findings.clone()
    }

    pub fn profile(&self) -> Result<Profile> {
        ensure!(!self.is_user, ProfilingInfoNotAvailable, "a user event has no profile");
        ensure!(self.is_profiled, ProfilingInfoNotAvailable, "the event's queue was made without profiling");
        ensure!(self.poll() == Status::COMPLETE, ProfilingInfoNotAvailable, "the command is not complete");
        Ok(self.state.lock().profile)
    }

    /// The reason why an ended event failed.
    pub(super) fn outcome(&self) -> Result<()> {
        if self.status() == Status::COMPLETE {
            return Ok(());
        }
        self.state.lock().error.clone().map_or(Ok(()), Err)
    }

    /// Calls `callback` once the event has reached `status`: with that status, or with the failure's.
    pub fn on_status(&self, status: Status, callback: impl FnOnce(Status) + Send + 'static) -> Result<()> {
        let (callback, mut state) = ((status, Box::new(callback) as _), self.state.lock());
        let reached = self.status();
        if reached <= status {
            drop(state);
            callbacks::run(in_turn(vec![callback], reached));
        } else {
            make_room(&mut state.callbacks)?;
            state.callbacks.push(callback);
            drop(state);
        }
        self.poll();
        Ok(())
    }

    /// Completes a user event or, with a negative status, fails it and all that depends on it.
    pub fn end_user_event(self: &Arc<Self>, status: Status) -> Result<()> {
        ensure!(self.is_user, InvalidEvent, "the event is not a user event");
        ensure!(status.has_ended(), InvalidValue, "status {} is neither CL_COMPLETE nor negative", status.0);
        if self.blockers.swap(0, AcqRel) == 0 {
            bail!(InvalidOperation, "the user event's status was already set");
        }
        let mut state = self.state.lock();
        if status != Status::COMPLETE {
            state.error = Some(error!(ExecStatusErrorForEventsInWaitList, "a user event was set to {}", status.0));
        }
        self.end(state, status).carry_out(Runner::Host);
        Scheduler::get().flush();
        Ok(())
    }

    /// Makes this command wait for `earlier`, and fail if that fails. Only before [`Event::submit`].
    pub(super) fn depend_on(self: &Arc<Self>, earlier: &Arc<Self>) -> Result<()> {
        if earlier.status() == Status::COMPLETE {
            return Ok(());
        }
        let mut state = earlier.state.lock();
        if earlier.status().has_ended() {
            let error = state.error.clone();
            drop(state);
            self.inherit(error.as_ref());
            return Ok(());
        }
        state.dependents.try_reserve(1).map_err(no_room)?;
        self.blockers.fetch_add(1, Relaxed);
        state.dependents.push(self.clone());
        drop(state);
        let mut state = self.state.lock();
        state.waits_for.try_reserve(1).map_err(no_room)?;
        state.waits_for.push(earlier.clone());
        Ok(())
    }

    fn inherit(&self, error: Option<&Error>) {
        if let Some(error) = error {
            let error = Error::new(Code::ExecStatusErrorForEventsInWaitList, error.message());
            self.state.lock().error.get_or_insert(error);
        }
    }

    /// Says that all edges are added.
    pub(super) fn submit(self: &Arc<Self>) {
        if self.blockers.fetch_sub(1, AcqRel) > 1 {
            if self.is_large() {
                // Small commands ahead of this one must not hold it up.
                Scheduler::get().flush();
            }
            return;
        }
        let runs_here = self.bounded && !self.is_large();
        match self.become_ready((!runs_here).then_some(Runner::Host)) {
            Some(sequel) => sequel.carry_out(Runner::Host),
            None if runs_here => self.take_part(Runner::Host),
            None => {}
        }
    }

    pub(super) fn is_large(&self) -> bool {
        self.cost_ns >= SMALL_NS
    }

    #[inline]
    pub(super) fn vacancies(&self) -> u32 {
        self.vacancies.load(Relaxed)
    }

    /// Whether it is ready, and no thread has taken a seat.
    pub(super) fn is_untouched(&self) -> bool {
        self.seats > 0 && self.vacancies() == self.seats
    }

    /// An event that this one still waits for. Prefers one that a thread could run now.
    pub(super) fn blocker(&self) -> Option<Arc<Self>> {
        const LOOK_AHEAD: usize = 8;
        let mut state = self.state.lock();
        while state.waits_for.last()?.status().has_ended() {
            state.waits_for.pop();
        }
        let open = state.waits_for.iter().rev().take(LOOK_AHEAD).find(|event| event.vacancies() > 0);
        open.or(state.waits_for.last()).cloned()
    }

    /// Blocks until the event has ended.
    pub(super) fn sleep(&self) {
        let mut state = self.state.lock();
        while !self.status().has_ended() {
            state.has_sleepers = true;
            state = self.ended.wait(state);
        }
    }

    /// Opens the seats, and has `poster` put the event on the board. With nothing to run it ends at once instead.
    /// Gives what is then left to do, if anything is.
    fn become_ready(self: &Arc<Self>, poster: Option<Runner>) -> Option<Sequel> {
        let mut state = self.state.lock();
        state.waits_for.clear();
        if self.is_profiled {
            state.profile.submitted = now_ns();
            state.profile.started = state.profile.submitted;
        }
        if self.seats == 0 || state.error.is_some() {
            return Some(self.retire(state));
        }
        state.activity = Some(Activity::hold());
        // The seats come first: a waiter that saw the status without them would sleep instead of taking one.
        self.vacancies.store(self.seats, Relaxed);
        self.status.store(Status::SUBMITTED.0, Release);
        let callbacks = self.take_due_callbacks(&mut state);
        drop(state);
        if let Some(poster) = poster {
            Scheduler::get().post(self.clone(), poster);
        }
        (!callbacks.is_empty()).then(|| Sequel { freed: Events::new(), callbacks })
    }

    /// Takes a seat if one is free, and runs units until none is left. The last thread to leave ends the event.
    pub(super) fn take_part(self: &Arc<Self>, runner: Runner) {
        let mut state = self.state.lock();
        if self.vacancies() > 0 && self.status() == Status::SUBMITTED {
            self.status.store(Status::RUNNING.0, Release);
            let due = self.take_due_callbacks(&mut state);
            // No seat is taken yet, so a callback that blocks leaves the command to other threads.
            if !due.is_empty() {
                drop(state);
                callbacks::run(due);
                state = self.state.lock();
            }
        }
        let (Some(task), vacancies @ 1..) = (&state.task, self.vacancies()) else { return };
        let task = task.clone();
        self.vacancies.store(vacancies - 1, Relaxed);
        let seat = state.choose_seat(runner, self.seats);
        state.present += 1;
        let started = now_ns();
        if vacancies == self.seats {
            state.profile.started = started;
            // A small command is expected to stay on one thread, which should not have to steal it piece by piece.
            let count = if self.is_large() { self.seats } else { 1 };
            state.shares = (self.seats > 1).then(|| Shares::new(self.units, count));
        }
        let shares = state.shares.clone();
        drop(state);

        let outcome = contain_panic(|| match &shares {
            Some(shares) => self.run_share(&*task, shares, seat, started),
            None => task.run(0..self.units),
        });
        if let (Err(_), Some(shares)) = (&outcome, &shares) {
            shares.cancel();
        }
        drop(task);
        let busy_ns = now_ns() - started;

        let mut state = self.state.lock();
        self.vacancies.store(0, Relaxed);
        state.busy_ns += busy_ns;
        state.error = state.error.take().or(outcome.err());
        state.present -= 1;
        if state.present == 0 {
            self.retire(state).carry_out(runner);
        }
    }

    fn run_share(&self, task: &dyn Task, shares: &Shares, seat: u32, started: u64) -> Result<()> {
        let mut most = (SLICE_NS.saturating_mul(self.units) / self.cost_ns.max(1)).max(1);
        let mut has_called_help = self.is_large();
        let mut before = started;
        // The first piece of a small command tests the estimate. If that holds, the rest is run at once.
        while let Some(units) = shares.take(seat, most, has_called_help || before == started) {
            let count = units.end - units.start;
            task.run(units)?;
            let now = now_ns();
            most = (count.saturating_mul(SLICE_NS) / (now - before).max(1)).clamp(1, most.saturating_mul(2));
            before = now;
            if !has_called_help && now - started > SMALL_NS {
                has_called_help = true;
                Scheduler::get().flush();
            }
        }
        Ok(())
    }

    /// Lets go of the task, and then ends the event: a host that sees the end must find its objects released.
    fn retire<'a>(self: &'a Arc<Self>, mut state: Guard<'a, State>) -> Sequel {
        let Some(task) = state.task.take() else { return self.conclude(state) };
        let (busy_ns, context) = (state.busy_ns, state.context.take());
        drop(state);
        let finish = move || {
            let findings = if busy_ns > 0 { task.finish(busy_ns) } else { Vec::new() };
            drop((task, context));
            Ok(findings)
        };
        let (finished, destructors) = callbacks::collect_destructors(|| contain_panic(finish));
        state = self.state.lock();
        match finished {
            Ok(findings) => state.findings = findings,
            Err(error) => state.error = state.error.take().or(Some(error)),
        }
        let Some(destructors) = destructors else { return self.conclude(state) };
        // As a callback of its own, the end comes even if the destructors block.
        state.awaits_destructors = true;
        let event = self.clone();
        let end: Callback = (Status::COMPLETE, Box::new(move |_| _ = event.end_if_only_destructors_are_left()));
        Sequel { freed: Events::new(), callbacks: vec![destructors, end] }
    }

    /// Says whether it did.
    pub(super) fn end_if_only_destructors_are_left(&self) -> bool {
        let mut state = self.state.lock();
        let is_left = std::mem::take(&mut state.awaits_destructors);
        if is_left {
            self.conclude(state).carry_out(Runner::Host);
        }
        is_left
    }

    fn conclude(&self, state: Guard<'_, State>) -> Sequel {
        let status = state.error.as_ref().map_or(Status::COMPLETE, |error| Status(error.code() as i32));
        self.end(state, status)
    }

    fn end(&self, mut state: Guard<'_, State>, status: Status) -> Sequel {
        if self.is_profiled {
            state.profile.ended = now_ns();
        }
        state.activity = None;
        self.status.store(status.0, Release);
        if state.has_sleepers {
            self.ended.notify_all();
        }
        let mut dependents = std::mem::take(&mut state.dependents);
        let callbacks = std::mem::take(&mut state.callbacks);
        let error = state.error.clone();
        drop(state);
        dependents.retain(|dependent| {
            dependent.inherit(error.as_ref());
            dependent.blockers.fetch_sub(1, AcqRel) == 1
        });
        Sequel { freed: dependents, callbacks: in_turn(callbacks, status) }
    }

    fn take_due_callbacks(&self, state: &mut State) -> Vec<Callback> {
        if state.callbacks.is_empty() {
            return Vec::new();
        }
        let status = self.status();
        state.callbacks.extract_if(.., |(awaited, _)| status <= *awaited).collect()
    }
}

/// What is left to do after an event's status has changed, once its lock is released.
#[must_use]
struct Sequel {
    /// The dependents that waited for it alone.
    freed: Events,
    callbacks: Vec<Callback>,
}

impl Sequel {
    /// A loop and not a recursion, since a chain of markers or failures can be of any length. Callbacks come last,
    /// since one may wait for a dependent.
    fn carry_out(mut self, runner: Runner) {
        while !self.freed.is_empty() {
            for event in std::mem::take(&mut self.freed) {
                if let Some(sequel) = event.become_ready(Some(runner)) {
                    self.freed.extend(sequel.freed);
                    self.callbacks.extend(sequel.callbacks);
                }
            }
        }
        callbacks::run(self.callbacks);
    }
}

impl State {
    /// A host thread gets the first seat and workers fill from the last, so that each tends to meet its data again.
    fn choose_seat(&mut self, runner: Runner, seats: u32) -> u32 {
        if runner == Runner::Host && !self.host_is_seated {
            self.host_is_seated = true;
            return 0;
        }
        self.workers_seated += 1;
        seats - self.workers_seated
    }
}

/// Puts the callbacks for earlier statuses first. After a failure, all are told its status in place of their own.
fn in_turn(mut callbacks: Vec<Callback>, reached: Status) -> Vec<Callback> {
    if !callbacks.is_sorted_by_key(|&(awaited, _)| Reverse(awaited)) {
        callbacks.sort_by_key(|&(awaited, _)| Reverse(awaited));
    }
    if reached < Status::COMPLETE {
        callbacks.iter_mut().for_each(|(told, _)| *told = reached);
    }
    callbacks
}
