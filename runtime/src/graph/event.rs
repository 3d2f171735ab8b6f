//! Events: the nodes of the command graph.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use lanecl_jit::Strategy;
use smallvec::SmallVec;

use super::callbacks::{self, Callback};
use super::command::{Command, Sequel, Task};
use super::execution::{Execution, Finished};
use super::{Profile, Status, Witness, make_room, no_room};
use crate::check::Finding;
use crate::pool::{Job, Pool, Pusher, Wake};
use crate::threads::{Activity, AtomicI32, AtomicUsize, Guard, Signal, now_ns, run_on};
use crate::{Code, Error, Lock, Result, bail, contain_panic, ensure, error};

/// Where a command is enqueued.
#[derive(Default)]
pub(crate) struct Placement {
    pub(crate) context_id: u64,
    /// Held until the command ends, which keeps shared virtual memory alive for it.
    pub(crate) context: Option<Arc<dyn Send + Sync>>,
    /// The most threads that may run it.
    pub(crate) compute_units: u32,
    /// The CPUs on which it runs if it is large. Empty for any.
    pub(crate) cpus: &'static [usize],
    /// Whether it is held back until [`Event::demand`].
    pub(crate) is_late: bool,
}

type Events = SmallVec<[Arc<Event>; 2]>;

/// An enqueued command, or a user event.
pub struct Event {
    pub(crate) context_id: u64,
    /// Written only with `state` locked.
    status: AtomicI32,
    /// Events that must end first, plus one until all edges are added.
    blockers: AtomicUsize,
    pub(super) execution: Execution,
    cpus: &'static [usize],
    bounded: bool,
    pub(super) calls_host: bool,
    is_user: bool,
    is_late: bool,
    is_profiled: bool,
    strategy: Option<Strategy>,
    /// Only in checked mode.
    pub(crate) witness: OnceLock<Arc<dyn Witness>>,
    state: Lock<State>,
    ended: Signal,
}

#[derive(Default)]
struct State {
    /// Until the command is ready, when the execution gets it.
    task: Option<Arc<dyn Task>>,
    /// Dropping it may run the host's callbacks.
    context: Option<Arc<dyn Send + Sync>>,
    /// From when the command is ready until it has ended.
    activity: Option<Activity>,
    /// The edges in both directions. Both are dropped by the end, so a long chain is never freed recursively.
    waits_for: Events,
    dependents: Events,
    /// Those that wait for a status which has not been reached.
    callbacks: Vec<Callback>,
    /// The work is done, and the end waits only for the destructor callbacks of the command's objects.
    awaits_destructors: bool,
    has_sleepers: bool,
    /// It is late, and has all its edges, but has not been submitted.
    is_held: bool,
    error: Option<Error>,
    findings: Vec<Finding>,
    profile: Profile,
}

impl Event {
    /// It starts once it has been [submitted](Event::submit).
    pub(crate) fn new(command: Command, placement: Placement, is_profiled: bool) -> Self {
        let profile = Profile { queued: if is_profiled { now_ns() } else { 0 }, ..Profile::default() };
        Self {
            context_id: placement.context_id,
            status: AtomicI32::new(Status::QUEUED.0),
            blockers: AtomicUsize::new(1),
            execution: Execution::new(command.units, command.cost_ns, placement.compute_units),
            cpus: placement.cpus,
            bounded: command.bounded,
            calls_host: command.calls_host,
            is_user: false,
            is_late: placement.is_late,
            is_profiled,
            strategy: command.strategy,
            witness: OnceLock::new(),
            state: Lock::new(State { task: command.task, context: placement.context, profile, ..State::default() }),
            ended: Signal::default(),
        }
    }

    pub(crate) fn user_in(context_id: u64) -> Arc<Self> {
        let event = Self::new(Command::nothing(), Placement { context_id, ..Placement::default() }, false);
        Arc::new(Self { status: AtomicI32::new(Status::SUBMITTED.0), is_user: true, ..event })
    }

    #[inline]
    pub fn status(&self) -> Status {
        Status(self.status.load(Acquire))
    }

    /// The status, for a host that may be polling it: the command is started without a wait.
    pub fn poll(self: &Arc<Self>) -> Status {
        self.demand();
        let status = self.status();
        if status.has_ended() {
            self.note_seen();
        } else if !self.is_user {
            Pool::get().flush();
        }
        status
    }

    #[inline]
    pub(super) fn note_seen(&self) {
        self.witness.get().into_iter().for_each(|witness| witness.seen());
    }

    /// How the kernel was compiled, if this is a launch.
    pub fn strategy(&self) -> Option<Strategy> {
        self.strategy
    }

    /// What the checks found, if this is a launch that has ended.
    pub fn findings(&self) -> Vec<Finding> {
        self.state.lock().findings.clone()
    }

    pub fn profile(self: &Arc<Self>) -> Result<Profile> {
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
    pub fn on_status(self: &Arc<Self>, status: Status, callback: impl FnOnce(Status) + Send + 'static) -> Result<()> {
        let witness = self.witness.get().filter(|_| status.has_ended()).cloned();
        let callback = move |reached: Status| {
            witness.into_iter().for_each(|witness| witness.seen());
            callback(reached);
        };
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
        self.witness.get().into_iter().for_each(|witness| witness.ending());
        let mut state = self.state.lock();
        if status != Status::COMPLETE {
            state.error = Some(error!(ExecStatusErrorForEventsInWaitList, "a user event was set to {}", status.0));
        }
        self.end(state, status).carry_out(Pusher::Other);
        Pool::get().flush();
        Ok(())
    }

    /// Makes this command wait for `earlier`, and fail if that fails. Only before [`Event::submit`].
    pub(crate) fn depend_on(self: &Arc<Self>, earlier: &Arc<Self>) -> Result<()> {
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
    pub(crate) fn submit(self: &Arc<Self>) {
        match self.is_late {
            true => self.state.lock().is_held = true,
            false => self.release(),
        }
    }

    /// Adds its edges, and submits it. If there is no memory for them, it fails.
    pub(crate) fn submit_after(self: &Arc<Self>, wait_list: &[Arc<Self>]) {
        self.inherit(wait_list.iter().try_for_each(|earlier| self.depend_on(earlier)).err().as_ref());
        self.submit();
    }

    /// For one whose command will never be made.
    pub(crate) fn submit_failed(self: &Arc<Self>) {
        self.inherit(Some(&error!(OutOfResources, "the launch that enqueued it has failed")));
        self.submit();
    }

    /// Lets a late command start, and those that it depends on.
    #[inline]
    pub(crate) fn demand(self: &Arc<Self>) {
        let mut pending = if self.is_late { vec![self.clone()] } else { return };
        while let Some(event) = pending.pop() {
            let mut state = event.state.lock();
            if std::mem::take(&mut state.is_held) {
                pending.extend(state.waits_for.iter().cloned());
                drop(state);
                event.release();
            }
        }
    }

    fn release(self: &Arc<Self>) {
        if self.blockers.fetch_sub(1, AcqRel) > 1 {
            if self.execution.is_large() {
                // Small commands ahead of this one must not hold it up.
                Pool::get().flush();
            }
            return;
        }
        let runs_here = self.bounded && !self.execution.is_large();
        match self.become_ready((!runs_here).then_some(Pusher::Other)) {
            Some(follow_up) => follow_up.carry_out(Pusher::Other),
            None if runs_here => self.join(Pusher::Other),
            None => {}
        }
    }

    /// An event that this one still waits for. Prefers one that a thread could run now.
    pub(super) fn blocker(&self) -> Option<Arc<Self>> {
        const LOOK_AHEAD: usize = 8;
        let mut state = self.state.lock();
        while state.waits_for.last()?.status().has_ended() {
            state.waits_for.pop();
        }
        let open = state.waits_for.iter().rev().take(LOOK_AHEAD).find(|event| event.execution.is_open());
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

    /// Opens the execution, and has `pusher` push the event to the pool. With nothing to run it ends at once instead.
    /// Gives what is then left to do, if anything is.
    fn become_ready(self: &Arc<Self>, pusher: Option<Pusher>) -> Option<FollowUp> {
        let mut state = self.state.lock();
        state.waits_for.clear();
        if self.is_profiled && self.status() == Status::QUEUED {
            state.profile.submitted = now_ns();
            state.profile.started = state.profile.submitted;
        }
        let Some(task) = state.task.take() else { return Some(self.conclude(state)) };
        if self.execution.width() == 0 || state.error.is_some() {
            return Some(self.retire(state, task, 0));
        }
        state.activity = Some(Activity::hold());
        // This comes first: a waiter that saw the status but could not join would go to sleep.
        // SAFETY: there was only one task to take from the state.
        unsafe { self.execution.open(task) };
        self.status.store(Status::SUBMITTED.0, Release);
        let callbacks = self.take_due_callbacks(&mut state);
        drop(state);
        if let Some(pusher) = pusher {
            let wake = if self.execution.is_large() { Wake::Now } else { Wake::Later };
            Pool::get().push(self.clone(), self.execution.width(), wake, pusher);
        }
        (!callbacks.is_empty()).then(|| FollowUp { freed: Events::new(), callbacks })
    }

    /// Joins the execution, which has been opened, if it still has a vacancy. The last thread to leave ends the event,
    /// and pushes its dependents as `pusher`.
    pub(super) fn join(self: &Arc<Self>, pusher: Pusher) {
        if self.status() > Status::RUNNING {
            self.start_running();
        }
        let fail = |error: Error| _ = self.state.lock().error.get_or_insert(error);
        let finished = match self.cpus {
            [_, ..] if self.execution.is_large() => run_on(self.cpus, || self.execution.join(fail)),
            _ => self.execution.join(fail),
        };
        if let Some(Finished { task, started_ns, busy_ns }) = finished {
            let mut state = self.state.lock();
            state.profile.started = started_ns;
            self.retire(state, task, busy_ns.max(1)).carry_out(pusher);
        }
    }

    fn start_running(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if self.status() != Status::SUBMITTED {
            return;
        }
        self.status.store(Status::RUNNING.0, Release);
        let due = self.take_due_callbacks(&mut state);
        drop(state);
        if !due.is_empty() {
            // This thread has not joined yet, so if a callback blocks, another can take its place.
            Pool::get().push(self.clone(), 1, Wake::Later, Pusher::Other);
            callbacks::run(due);
        }
    }

    /// Lets go of the task, and then ends the event: a host that sees the end must find its objects released.
    fn retire<'a>(self: &'a Arc<Self>, mut state: Guard<'a, State>, task: Arc<dyn Task>, busy_ns: u64) -> FollowUp {
        let (context, has_failed) = (state.context.take(), state.error.is_some());
        drop(state);
        let ended = if self.is_profiled { now_ns() } else { 0 };
        let finish = move || {
            let findings = if busy_ns > 0 { task.finish(busy_ns) } else { Vec::new() };
            let sequel = if busy_ns > 0 && !has_failed { task.sequel() } else { Ok(Sequel::default()) };
            drop((task, context));
            Ok((findings, sequel?))
        };
        let (finished, destructors) = callbacks::collect_destructors(|| contain_panic(finish));
        state = self.state.lock();
        match finished {
            Ok((findings, sequel)) if sequel.events.is_empty() => state.findings = findings,
            Ok((findings, Sequel { events, is_own_work })) => {
                (state.findings, state.profile.ended) = (findings, if is_own_work { 0 } else { ended });
                drop(state);
                return FollowUp { freed: self.end_after(&events), callbacks: Vec::from_iter(destructors) };
            }
            Err(error) => state.error = state.error.take().or(Some(error)),
        }
        let Some(destructors) = destructors else { return self.conclude(state) };
        // As a callback of its own, the end comes even if the destructors block.
        state.awaits_destructors = true;
        let event = self.clone();
        let end: Callback = (Status::COMPLETE, Box::new(move |_| _ = event.end_if_only_destructors_are_left()));
        FollowUp { freed: Events::new(), callbacks: vec![destructors, end] }
    }

    /// Makes an event whose task is gone wait once more. Gives it back if that wait is already over.
    fn end_after(self: &Arc<Self>, events: &[Arc<Self>]) -> Events {
        self.blockers.store(1, Relaxed);
        if let Err(error) = events.iter().try_for_each(|event| self.depend_on(event)) {
            self.state.lock().error.get_or_insert(error);
        }
        (self.blockers.fetch_sub(1, AcqRel) == 1).then(|| self.clone()).into_iter().collect()
    }

    /// Says whether it did.
    pub(super) fn end_if_only_destructors_are_left(&self) -> bool {
        let mut state = self.state.lock();
        let is_left = std::mem::take(&mut state.awaits_destructors);
        if is_left {
            self.conclude(state).carry_out(Pusher::Other);
        }
        is_left
    }

    fn conclude(&self, state: Guard<'_, State>) -> FollowUp {
        let status = state.error.as_ref().map_or(Status::COMPLETE, |error| Status(error.code() as i32));
        self.end(state, status)
    }

    fn end(&self, mut state: Guard<'_, State>, status: Status) -> FollowUp {
        if self.is_profiled {
            let Profile { ended, completed, .. } = &mut state.profile;
            *completed = now_ns();
            *ended = if *ended == 0 { *completed } else { *ended };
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
        FollowUp { freed: dependents, callbacks: in_turn(callbacks, status) }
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
struct FollowUp {
    /// The dependents that waited for it alone.
    freed: Events,
    callbacks: Vec<Callback>,
}

impl FollowUp {
    /// A loop and not a recursion, since a chain of markers or failures can be of any length. Callbacks come last,
    /// since one may wait for a dependent.
    fn carry_out(mut self, mut pusher: Pusher) {
        while !self.freed.is_empty() {
            for event in std::mem::take(&mut self.freed) {
                if let Some(follow_up) = event.become_ready(Some(pusher)) {
                    self.freed.extend(follow_up.freed);
                    self.callbacks.extend(follow_up.callbacks);
                }
                if event.execution.width() > 0 {
                    // A free worker can take only one of them next.
                    pusher = Pusher::Other;
                }
            }
        }
        callbacks::run(self.callbacks);
    }
}

impl Job for Event {
    fn is_open(&self) -> bool {
        self.execution.is_open()
    }

    fn run(self: Arc<Self>) {
        self.join(Pusher::FreeWorker);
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
