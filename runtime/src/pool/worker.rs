//! Workers. One is woken with a slot and a ticket, runs jobs until the ready queues are empty, spins for a short while
//! in case another ticket comes, and then gives its thread back to rayon, where it sleeps.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::slots::Slot;
use super::{CoreSet, PerCore, Pool, Ticket, per_core, spin_until};
use crate::Lock;
use crate::threads::{self, Activity, AtomicBool, yield_now};

/// The workers that spin, by their slots. Each polls a cache line of its own, so waking one disturbs no other.
pub(super) struct Spinners {
    /// Whoever removes a slot from here, other than its worker, owes that worker a ticket.
    slots: CoreSet,
    wake_ups: PerCore<WakeUp>,
}

#[derive(Default)]
struct WakeUp {
    has_ticket: AtomicBool,
    ticket: Lock<Option<Ticket>>,
}

impl Spinners {
    pub(super) fn new(cores: u32) -> Self {
        Self { slots: CoreSet::new(cores, 0), wake_ups: per_core(cores) }
    }

    pub(super) fn any(&self, core: u32) -> bool {
        self.slots.nearest(core).is_some()
    }

    /// Gives the ticket back if no worker is spinning.
    fn wake(&self, core: u32, ticket: Ticket) -> Result<(), Ticket> {
        let Some(slot) = self.slots.take_nearest(core) else { return Err(ticket) };
        let wake_up = &self.wake_ups[slot as usize];
        *wake_up.ticket.lock() = Some(ticket);
        wake_up.has_ticket.store(true, Release);
        Ok(())
    }

    /// Waits a short while for a ticket, as a worker whose slot is in the set. It is out of the set afterwards.
    fn spin(&self, slot: u32) -> Option<Ticket> {
        let wake_up = &self.wake_ups[slot as usize];
        let has_ticket = || wake_up.has_ticket.load(Acquire);
        if !spin_until(has_ticket) && self.slots.remove(slot) {
            return None;
        }
        while !has_ticket() {
            yield_now();
        }
        wake_up.has_ticket.store(false, Relaxed);
        wake_up.ticket.lock().take()
    }
}

impl Pool {
    pub(super) fn has_idle_worker(&self, core: u32, use_reserved: bool) -> bool {
        self.spinners.any(core) || self.slots.has_one_for_worker(core, use_reserved)
    }

    /// Hands the ticket to a worker that spins, or else to a new one. Gives it back if neither is to be had.
    pub(super) fn wake_worker(&'static self, ticket: Ticket, use_reserved: bool) -> Result<(), Ticket> {
        let core = self.current_core();
        let Err(ticket) = self.spinners.wake(core, ticket) else { return Ok(()) };
        let Some(slot) = self.slots.take_for_worker(core, use_reserved) else { return Err(ticket) };
        if self.start_worker(slot, ticket.clone()) {
            return Ok(());
        }
        if !use_reserved {
            // The host thread may yet run the job, and otherwise the watcher will.
            self.slots.release(slot);
            return Err(ticket);
        }
        // No thread can start and none is expected to come, so this one stands in.
        self.run_jobs(slot, ticket);
        self.retire(slot);
        Ok(())
    }

    fn start_worker(&'static self, slot: Slot, ticket: Ticket) -> bool {
        let work = move || self.work(slot, ticket);
        match slot {
            Slot::Spare => threads::spawn("lanecl-spare", work),
            Slot::Ordinary(_) | Slot::Reserved => self.threads.spawn(self.cores, work),
        }
    }

    fn work(&'static self, slot: Slot, first: Ticket) {
        self.run_jobs(slot, first);
        // Spinning in another kind of slot would keep a core from the host.
        while let Slot::Ordinary(index) = slot
            && let Some(ticket) = self.await_ticket(index)
        {
            self.run_jobs(slot, ticket);
        }
        self.retire(slot);
    }

    /// Runs `first`, and then whatever the ready queues have.
    fn run_jobs(&'static self, slot: Slot, first: Ticket) {
        let mut next = Some(first);
        while let Some(ticket) = next {
            let core = self.current_core();
            let _activity = ticket.job.holds_off_fork().then(Activity::hold);
            self.watcher.note_progress(core);
            self.invite_others(&ticket);
            ticket.job.run();
            next = if self.slots.is_surplus(slot) { None } else { self.ready.pop_own_or_steal(self.current_core()) };
        }
    }

    /// Passes on all of a ticket's invitations but this thread's, in two halves.
    fn invite_others(&'static self, ticket: &Ticket) {
        let others = ticket.threads - 1;
        for threads in [others.div_ceil(2), others / 2] {
            if threads > 0 && ticket.job.is_open() {
                self.offer(Ticket { job: ticket.job.clone(), threads });
            }
        }
    }

    fn await_ticket(&'static self, slot: u32) -> Option<Ticket> {
        self.spinners.slots.insert(slot);
        // A ticket may have been queued since this worker last looked, by a thread that found none idle.
        self.wake_workers();
        self.spinners.spin(slot)
    }

    fn retire(&'static self, slot: Slot) {
        self.slots.release(slot);
        // As above, for a thread that found no free slot.
        self.wake_workers();
    }
}
