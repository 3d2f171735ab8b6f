//! The commands that a kernel enqueues.
//!
//! While a launch runs, its [`Spawner`] only checks and records what it is asked, since a work-item has little stack and
//! must not wait for the compiler. When the launch has ended, the records become commands of the graph, and the launch's
//! own event ends after theirs. That order satisfies all three of the specification's enqueue flags.

mod events;
mod family;
mod series;

use std::sync::Arc;

use events::{Handle, Timing};
pub(crate) use family::Lineage;
use family::{Family, Outlet};
use lanecl_ir::abi::enqueue::{self as code, Question, Request};
use lanecl_ir::{ArgKind, KernelArg, Service};
use series::{Plain, Series};
use smallvec::SmallVec;

use super::{Argument, Kernel, OwnedGrid};
use crate::execute::Enqueuer;
use crate::graph::Sequel;
use crate::pool::Pool;
use crate::{Code, Command, DeviceQueue, Event, Lock, Queue, Result, Status, limits};

/// A failure is one of the `CLK_*` codes.
type Answer<T = i64> = std::result::Result<T, i64>;
type WaitList = Vec<Arc<Event>>;

enum Action {
    Launch(Box<Child>),
    Plain(Plain),
    /// Its event already has its edges.
    Marker(Arc<Event>),
    SetStatus(Arc<Event>, Status),
}

struct Child {
    kernel: Kernel,
    grid: OwnedGrid,
    wait_list: WaitList,
    lineage: Arc<Lineage>,
    /// What kernels know it by, if it has an event. That ends after the command.
    handle: Option<(Arc<Event>, Arc<Timing>)>,
}

/// One for each launch of a kernel that uses device queues.
pub(crate) struct Spawner {
    /// The launch's own, without arguments.
    kernel: Kernel,
    family: Arc<Family>,
    records: Lock<Records>,
    /// Those that work-items are putting together. A list's number is its index plus 1.
    wait_lists: Lock<Vec<WaitList>>,
}

#[derive(Default)]
struct Records {
    /// That of the running launch, unless it is the host's.
    lineage: Option<Arc<Lineage>>,
    /// For the queue that was used last.
    outlet: Option<Arc<Outlet>>,
    /// The last few kernels and ranges that were found to suit a [`Plain`] child.
    plain: Vec<(usize, OwnedGrid)>,
    actions: Vec<Action>,
}

impl Spawner {
    pub(super) fn new(kernel: &Kernel, queue: &Queue, lineage: Option<Arc<Lineage>>) -> Self {
        let family = lineage.as_ref().map_or_else(|| Arc::new(Family::new(kernel, queue)), |own| own.family().clone());
        Self::in_family(kernel, family, lineage)
    }

    fn in_family(kernel: &Kernel, family: Arc<Family>, lineage: Option<Arc<Lineage>>) -> Self {
        Self {
            kernel: kernel.sibling(kernel.index),
            family,
            records: Lock::new(Records { lineage, ..Records::default() }),
            wait_lists: Lock::default(),
        }
    }

    fn add_wait(&self, list: i64, event: u64) -> Answer {
        let event = self.family.events.get(event).ok_or(code::INVALID_EVENT_WAIT_LIST)?.event;
        let mut lists = self.wait_lists.lock();
        if list == 0 {
            lists.try_reserve(1).map_err(|_| code::OUT_OF_RESOURCES)?;
            lists.push(Vec::new());
        }
        let number = if list == 0 { lists.len() } else { list as usize };
        lists.get_mut(number - 1).ok_or(code::INVALID_EVENT_WAIT_LIST)?.push(event);
        Ok(number as i64)
    }

    fn take_wait_list(&self, list: i64) -> Answer<WaitList> {
        match list {
            ..0 => Err(list),
            0 => Ok(Vec::new()),
            _ => self
                .wait_lists
                .lock()
                .get_mut(list as usize - 1)
                .map(std::mem::take)
                .ok_or(code::INVALID_EVENT_WAIT_LIST),
        }
    }

    /// The index of the block's kernel, and the range.
    fn target(&self, request: &Request) -> Answer<(usize, OwnedGrid)> {
        let &index = self.kernel.executable.blocks.get(&(request.block as u32)).ok_or(code::ENQUEUE_FAILURE)?;
        let &Request { offset, global, local, .. } = request;
        let (dimensions, local) = (request.dimensions as usize, (local[0] != 0).then_some(local));
        Ok((index, OwnedGrid { dimensions, offset, global, local }))
    }

    fn check(&self, kernel: &Kernel, grid: &OwnedGrid) -> Answer<()> {
        let is_valid = (1..=3).contains(&grid.dimensions);
        match is_valid.then(|| kernel.check_launch(&self.family.queue, grid.get()).map_err(|error| error.code())) {
            Some(Ok(())) => Ok(()),
            Some(Err(Code::OutOfResources)) => Err(code::OUT_OF_RESOURCES),
            _ => Err(code::INVALID_NDRANGE),
        }
    }

    /// The size of its captures, if this is a valid range for a kernel that needs nothing else to be launched.
    fn plain_bytes(&self, records: &mut Records, index: usize, grid: &OwnedGrid) -> Option<usize> {
        let (executable, known) = (&self.kernel.executable, &mut records.plain);
        let facts = &executable.code.kernels()[index];
        let [KernelArg { kind: ArgKind::Aggregate { size, .. }, .. }] = facts.info.args[..] else { return None };
        if !known.iter().any(|it| it.0 == index && it.1 == *grid) {
            let is_watched = executable.is_checked || executable.profiled.is_some() || self.kernel.needs_supervision();
            self.check(&self.kernel.sibling(index), grid).ok()?;
            if is_watched || facts.prints || grid.get().global.contains(&0) {
                return None;
            }
            known.truncate(7);
            known.insert(0, (index, *grid));
        }
        Some(size as usize)
    }

    fn room(&self, records: &mut Records, queue: &Arc<DeviceQueue>, captures: usize) -> Answer<Arc<Lineage>> {
        records.outlet.take_if(|outlet| outlet.queue.id != queue.id);
        let new = || Arc::new(Outlet { family: self.family.clone(), queue: queue.clone() });
        Lineage::new(records.outlet.get_or_insert_with(new).clone(), records.lineage.clone(), captures)
    }

    fn record(&self, action: Action) {
        self.records.lock().actions.push(action);
    }

    fn take_actions(&self) -> Vec<Action> {
        std::mem::take(&mut self.records.lock().actions)
    }

    /// # Safety
    /// `captures` and `sizes` are as long as the block needs.
    unsafe fn enqueue(&self, request: &Request, captures: *const u8, sizes: *const u32) -> Answer {
        // Without a queue nothing is read, so a safe launch needs no promise from its kernel.
        let queue = self.family.device_queue(request.queue)?;
        let (wait_list, (index, grid)) = (self.take_wait_list(request.wait_list)?, self.target(request)?);
        if wait_list.is_empty() && request.wants_event == 0 && !captures.is_null() {
            let records = &mut *self.records.lock();
            if let Some(bytes) = self.plain_bytes(records, index, &grid) {
                // SAFETY: the caller's promise.
                let captures = SmallVec::from_slice(unsafe { std::slice::from_raw_parts(captures, bytes) });
                let lineage = self.room(records, queue, bytes)?;
                records.actions.push(Action::Plain(Plain { index, grid, captures, lineage }));
                return Ok(0);
            }
        }
        let (kernel, mut bytes) = (self.kernel.sibling(index), 0);
        for (index, parameter) in kernel.facts().info.args.iter().enumerate() {
            // SAFETY: the caller's promise.
            let argument = unsafe {
                match parameter.kind {
                    ArgKind::Aggregate { size, .. } if captures.is_null() => Argument::Bytes(&vec![0; size as usize]),
                    ArgKind::Aggregate { size, .. } => {
                        Argument::Bytes(std::slice::from_raw_parts(captures, size as usize))
                    }
                    _ => Argument::Local(sizes.add(index - 1).read_unaligned() as usize),
                }
            };
            match argument {
                Argument::Local(0) => return Err(code::INVALID_ARG_SIZE),
                Argument::Bytes(captures) => bytes = captures.len(),
                _ => {}
            }
            kernel.set_argument(index, argument).map_err(|_| code::ENQUEUE_FAILURE)?;
        }
        self.check(&kernel, &grid)?;
        let lineage = self.room(&mut self.records.lock(), queue, bytes)?;
        let handle = (request.wants_event != 0).then(|| Handle::of_launch(&self.family.queue));
        let number = handle.clone().map_or(Ok(0), |handle| self.family.events.add(handle))?;
        let handle = handle.and_then(|Handle { event, timing }| Some((event, timing?)));
        self.record(Action::Launch(Box::new(Child { kernel, grid, wait_list, lineage, handle })));
        Ok(number)
    }

    fn enqueue_marker(&self, queue: u64, list: i64) -> Answer {
        let queue = self.family.device_queue(queue)?;
        let wait_list =
            Some(self.take_wait_list(list)?).filter(|list| !list.is_empty()).ok_or(code::INVALID_EVENT_WAIT_LIST)?;
        let room = self.room(&mut self.records.lock(), queue, 0)?;
        let event = self.family.queue.detached(Command::hold(room), false);
        let number = self.family.events.add(Handle { event: event.clone(), timing: None })?;
        let edges = wait_list.iter().try_for_each(|earlier| event.depend_on(earlier));
        self.record(Action::Marker(event));
        edges.map(|()| number).map_err(|_| code::OUT_OF_RESOURCES)
    }

    fn set_status(&self, event: Option<Handle>, status: Status) {
        event.into_iter().for_each(|handle| self.record(Action::SetStatus(handle.event, status)));
    }

    fn count_event(&self, number: u64, change: i64) -> i64 {
        let (is_valid, released) = self.family.events.count(number, change);
        // If it is a user event with no status, it can never get one. Failing it lets its dependents go.
        self.set_status(
            released.filter(|handle| handle.event.status() == Status::SUBMITTED),
            Status(Code::InvalidEvent as i32),
        );
        is_valid.into()
    }

    fn describe(&self, request: &Request, question: Question) -> Answer {
        let (kernel, grid) = self.target(request).map(|(index, grid)| (self.kernel.sibling(index), grid))?;
        let (device, size) = (&kernel.context.settings().emulation, u64::from(kernel.facts().sub_group_size));
        Ok(match question {
            Question::WorkGroupSize => device.kernel_group_size(),
            Question::PreferredMultiple => device.sub_group_size.map_or(limits::WORK_GROUP_MULTIPLE as u64, u64::from),
            Question::MaxSubGroupSize => size,
            Question::SubGroupCount => {
                let range = self
                    .check(&kernel, &grid)
                    .ok()
                    .and_then(|()| kernel.range(&self.family.queue, grid.get(), &[]).ok()?);
                range.map_or(0, |range| range.local.iter().product::<u64>().div_ceil(size))
            }
        } as i64)
    }

    /// Turns the records into commands. One that cannot be made fails, and so do those that wait for it.
    pub(super) fn start_children(&self) -> Result<Sequel> {
        let mut events = Vec::new();
        for action in self.take_actions() {
            match action {
                Action::Launch(child) => events.push(self.start(*child)),
                Action::Plain(child) if child.suits_series(&self.kernel) => {
                    events.push_mut(self.family.queue.detached(Series::command(&self.kernel, child), false)).submit();
                }
                Action::Plain(child) => events.push(self.start(child.into_child(&self.kernel))),
                Action::Marker(event) => events.push_mut(event).submit(),
                Action::SetStatus(event, status) => _ = event.end_user_event(status),
            }
        }
        // This thread goes on to one of them by itself.
        if events.len() > 1 {
            Pool::get().flush();
        }
        Ok(Sequel { events, is_own_work: false })
    }

    /// Gives the last event that has to do with it.
    fn start(&self, Child { kernel, grid, wait_list, lineage, handle }: Child) -> Arc<Event> {
        // SAFETY: the host has vouched for its launch, of which this is a part.
        let readied = unsafe { kernel.ready(&self.family.queue, grid.get(), Some(lineage), false) };
        let command = readied.map_or_else(Command::failure, |readied| readied.into_command());
        let event = self.family.queue.detached(command, handle.is_some());
        event.submit_after(&wait_list);
        let Some((visible, timing)) = handle else { return event };
        timing.follow(event.clone());
        visible.submit_after(&[event]);
        visible
    }
}

impl Enqueuer for Spawner {
    unsafe fn serve(&self, service: Service, [a, b, c, _]: [u64; 4]) -> i64 {
        let pointer = |address: u64| std::ptr::with_exposed_provenance_mut::<u8>(address as usize);
        // SAFETY: it is called only for the services whose first operand is a request, which the library has made.
        let request = || unsafe { pointer(a).cast::<Request>().read_unaligned() };
        let events = &self.family.events;
        let answer = match service {
            Service::Clock => Ok(0),
            Service::DefaultQueue => Ok(self.family.default_queue as i64),
            Service::AddWait => return self.add_wait(a as i64, b).unwrap_or_else(|failure| failure),
            // SAFETY: the caller's promise.
            Service::Enqueue => unsafe { self.enqueue(&request(), pointer(b), pointer(c).cast()) },
            Service::Marker => self.enqueue_marker(a, b as i64),
            Service::CreateEvent => {
                let event = Event::user_in(self.kernel.context.id);
                Ok(events.add(Handle { event, timing: None }).unwrap_or(events::NULL))
            }
            Service::CountEvent => Ok(self.count_event(a, b as i64)),
            Service::SetStatus => {
                self.set_status(events.get(a), Status(b as i32));
                Ok(0)
            }
            Service::CaptureProfile => {
                // SAFETY: the kernel has written there itself, and the family keeps its memory alive.
                events
                    .get(a)
                    .and_then(|handle| handle.timing)
                    .inspect(|timing| unsafe { timing.capture(pointer(b).cast()) });
                Ok(0)
            }
            Service::DescribeBlock => Question::ALL.get(b as usize).map_or(Ok(0), |&it| self.describe(&request(), it)),
        };
        answer.unwrap_or_else(|failure| {
            self.family.warn_once(&self.kernel.facts().name, failure);
            if self.kernel.executable.notes[self.kernel.index].explains_failures {
                failure
            } else {
                code::ENQUEUE_FAILURE
            }
        })
    }
}

impl Drop for Spawner {
    /// A launch that has failed starts nothing, but others may wait for the events that it made.
    fn drop(&mut self) {
        for action in self.take_actions() {
            match action {
                Action::Launch(child) => child.handle.into_iter().for_each(|(event, _)| event.submit_failed()),
                Action::Plain(_) => {}
                Action::Marker(event) => event.submit_failed(),
                Action::SetStatus(event, status) => _ = event.end_user_event(status),
            }
        }
    }
}
