//! What one thread keeps while it runs some of a checked launch.

use lanecl_abi::block::{Words, word};

use crate::follower::Follower;
use crate::pointers::Pointers;
use crate::session::{LOCAL_BASE, Object, OutOfMemory, Session, Started};
use crate::trace::Trace;

pub struct Checker<'a> {
    pub(crate) session: &'a Session,
    pub(crate) started: &'a Started,
    pub(crate) pointers: Pointers,
    /// Only if the code has one.
    trace: Option<(Trace, Box<Follower<'a>>)>,
}

impl<'a> Checker<'a> {
    /// `None` if the session has not been started.
    pub fn new(session: &'a Session) -> Option<Self> {
        let started = session.started.get()?;
        let trace = session
            .checks
            .traces()
            .then(|| (Trace::new(session.is_immediate), Box::new(Follower::new(session, started))));
        Some(Self { session, started, pointers: Pointers::default(), trace })
    }

    /// The launch block, with the arguments' extents.
    pub fn words(&self) -> &'a Words {
        &self.started.words
    }

    /// Called before each run of one variant's code, with this thread's copy of the launch block.
    pub fn start_variant(&mut self, words: &mut Words) {
        self.pointers.forget_arena();
        words[usize::from(word::TRACE)] = self.trace.as_ref().map_or(0, |(trace, _)| trace.address() as u64);
    }

    /// Whether it must be told of each work-group.
    pub fn minds_groups(&self) -> bool {
        self.trace.is_some() || self.local_shadow() > 0
    }

    /// The distance from local memory to its shadow.
    fn local_shadow(&self) -> usize {
        self.started.words[usize::from(word::LOCAL_SHADOW)] as usize
    }

    /// # Safety
    /// The arena must be this launch's, and this thread's.
    pub unsafe fn start_group(&mut self, position: [u64; 3], items: u32, arena: *mut u8) {
        if let Some((_, follower)) = &mut self.trace {
            follower.start_group(self.session.ids.linear_group(position), items, arena.addr());
        }
        for Object { region, .. } in self.started.locals().filter(|_| self.local_shadow() > 0) {
            // SAFETY: the launch has a shadow of each local object at this distance from it.
            unsafe { arena.add(region.start - LOCAL_BASE + self.local_shadow()).write_bytes(0xff, region.bytes) };
        }
    }

    pub(crate) fn drain(&mut self) {
        if let Some((trace, follower)) = &mut self.trace {
            follower.read(trace.take());
        }
    }

    /// Ends a work-group, or a run of work-items that have none. It fails if the checks had to give up.
    pub fn end_group(&mut self) -> Result<(), OutOfMemory> {
        self.drain();
        self.trace.iter_mut().for_each(|(_, follower)| follower.end_group());
        match &self.trace {
            Some((_, follower)) if follower.is_out_of_memory => {
                self.session.give_up_races();
                Err(OutOfMemory("the race detector"))
            }
            _ if self.pointers.is_out_of_memory => Err(OutOfMemory("the table of stored pointers")),
            _ => Ok(()),
        }
    }

    /// How many bytes from `address` on `printf` may read as a string, if the kernel is confined.
    pub fn string_limit(&self, address: usize) -> Option<usize> {
        let is_readable = |object: &Object| self.session.rights(&object.region)[0];
        let object = || self.session.find(self.started, address).filter(is_readable);
        self.session.confined.then(|| object().map_or(0, |Object { region, .. }| region.start + region.bytes - address))
    }
}
