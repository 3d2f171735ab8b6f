//! What compiled code gets from the thread that runs it: an arena, fibers and `printf`.

use std::cell::{Cell, RefCell};

use corosensei::{Coroutine, Yielder};
use lanecl_ir::Service;
use memmap2::MmapMut;

use super::printf::{Printer, Strings};
use crate::Result;
use crate::error::out_of_memory;
use crate::host::Stacks;

/// Room on a stack for our own frames and `printf`'s, beside the kernel's.
pub(crate) const STACK_RESERVE: usize = 64 << 10;
/// An arena or a set of stacks larger than this is given back when a much smaller one is asked for.
const KEPT_BYTES: usize = 32 << 20;

/// What a thread keeps from one launch to the next.
#[derive(Default)]
struct Scratch {
    arena: RefCell<Option<MmapMut>>,
    stacks: RefCell<Option<Stacks>>,
}

/// Answers a kernel that uses device queues. It may be called on a fiber, with at least 32 KiB of stack left.
pub(crate) trait Enqueuer {
    /// # Safety
    /// The operands are as the service says.
    unsafe fn serve(&self, service: Service, operands: [u64; 4]) -> i64;
}

pub(crate) fn with_worker<T>(printer: Printer, enqueuer: Option<&dyn Enqueuer>, body: impl FnOnce(&Worker) -> T) -> T {
    thread_local! {
        static SCRATCH: Scratch = Scratch::default();
        static IS_REGISTERED: Cell<bool> = const { Cell::new(false) };
    }
    // glibc aborts if it has no memory to register the destructor.
    IS_REGISTERED.set(IS_REGISTERED.get() || lanecl_ir::has_room(0, 0));
    // A thread's own is gone by the time that its exit handlers run, and those may still launch kernels.
    if !IS_REGISTERED.get() || SCRATCH.try_with(|_| ()).is_err() {
        return body(&Worker { scratch: &Scratch::default(), printer, enqueuer });
    }
    SCRATCH.with(|scratch| body(&Worker { scratch, printer, enqueuer }))
}

/// One fiber's work: it gets its index, and a function that switches to the next fiber.
type FiberBody<'a> = dyn Fn(usize, &dyn Fn()) + 'a;

/// The thread that is running a launch.
pub(crate) struct Worker<'a> {
    scratch: &'a Scratch,
    printer: Printer<'a>,
    pub(super) enqueuer: Option<&'a dyn Enqueuer>,
}

fn suits(have: usize, need: usize) -> bool {
    have >= need && (have <= KEPT_BYTES || have / 8 <= need)
}

impl Worker<'_> {
    /// Memory of at least this size, with any contents. It stays valid and is not otherwise used until the next call.
    pub(crate) fn arena(&self, bytes: usize) -> Result<*mut u8> {
        let mut arena = self.scratch.arena.borrow_mut();
        if let Some(map) = arena.as_mut().filter(|map| suits(map.len(), bytes)) {
            return Ok(map.as_mut_ptr());
        }
        *arena = None;
        // A mapping starts on a page, which is the alignment that compiled code needs.
        let map = bytes.max(1 << 20).checked_next_power_of_two().and_then(|size| MmapMut::map_anon(size).ok());
        Ok(arena.insert(map.ok_or_else(|| out_of_memory("a work-group's arena"))?).as_mut_ptr())
    }

    /// Runs `body` on `count` fibers with stacks of at least `stack_bytes`. Resumes the unfinished ones in order of
    /// their indices, round after round, until all have returned.
    pub(crate) fn run_fibers(&self, count: usize, stack_bytes: usize, body: &FiberBody) -> Result<()> {
        let (mut kept, needed) = (self.scratch.stacks.borrow_mut(), stack_bytes + STACK_RESERVE);
        let fit = |stacks: &Stacks| {
            let (have, each) = (stacks.count(), stacks.bytes_each());
            have >= count && each >= needed && suits(have * each, count * needed)
        };
        let stacks = kept.take().filter(fit).or_else(|| Stacks::new(count.next_power_of_two(), needed));
        let stacks = kept.insert(stacks.ok_or_else(|| out_of_memory("the fibers' stacks"))?);
        let start = |(index, stack)| {
            let fiber = move |yielder: &Yielder<(), ()>, ()| body(index, &|| yielder.suspend(()));
            // SAFETY: each fiber ends, or is dropped, before this function returns and `body` goes away.
            unsafe { Coroutine::with_stack_unchecked(stack, fiber) }
        };
        let mut fibers: Vec<_> = stacks.iter_mut().take(count).enumerate().map(start).collect();
        while !fibers.is_empty() {
            fibers.retain_mut(|fiber| fiber.resume(()).as_yield().is_some());
        }
        Ok(())
    }

    /// Carries out one `printf`, and gives its result. See [`lanecl_ir::abi::PrintfArg`] for the record.
    /// It may be called on a fiber, with at least 32 KiB of stack left, and must not panic.
    pub(super) fn printf(&self, format: &[u8], record: &[u8], strings: Strings) -> i32 {
        self.printer.printf(format, record, strings)
    }
}

#[cfg(test)]
mod tests {
    use super::super::printf::Output;
    use super::*;

    #[test]
    fn fibers_take_turns_and_may_leave_early() {
        let trace = RefCell::new(Vec::new());
        let body = |index: usize, switch: &dyn Fn()| {
            for _ in 0..[3, 1, 2][index] {
                trace.borrow_mut().push(index);
                switch();
            }
        };
        with_worker(Output::default().printer(0), None, |worker| worker.run_fibers(3, 1000, &body)).unwrap();
        assert_eq!(trace.into_inner(), [0, 1, 2, 0, 2, 0]);
    }

    #[test]
    fn an_arena_is_kept_from_launch_to_launch_unless_it_is_far_too_large() {
        // A new mapping holds zeros, so a byte that is left in the arena tells whether it is the same.
        let is_reused = |bytes: usize| {
            // SAFETY: the arena has at least this many bytes.
            let swap = |worker: &Worker| unsafe { worker.arena(bytes).unwrap().add(bytes - 1).replace(1) };
            with_worker(Output::default().printer(0), None, swap) == 1
        };
        assert_eq!([9, 9, KEPT_BYTES, KEPT_BYTES].map(is_reused), [false, true, false, true]);
        assert_eq!([9, 9, KEPT_BYTES].map(is_reused), [false, true, true]);
        assert_eq!([2 * KEPT_BYTES, KEPT_BYTES, 9, 9, KEPT_BYTES].map(is_reused), [false, false, false, true, false]);
    }

    #[test]
    fn an_impossible_arena_is_an_error_and_the_next_one_works() {
        with_worker(Output::default().printer(0), None, |worker| {
            assert_eq!(worker.arena(1 << 60).unwrap_err().code(), crate::Code::OutOfHostMemory);
            assert_eq!(worker.arena(1).unwrap().addr() % lanecl_abi::block::ARENA_ALIGN, 0);
        });
    }
}
