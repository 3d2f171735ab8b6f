//! Large stacks for work that must not depend on the size of a host thread's.

use std::cell::Cell;

use corosensei::stack::DefaultStack;
use crossbeam_utils::CachePadded;

use crate::host::{FloatMode, current_cpu};
use crate::{Activity, Lock, Result, contain_panic, ensure, error};

/// Four times what the front end's limits on nesting need. Only the pages that are touched cost memory.
const COMPILER_STACK: usize = 64 << 20;

/// Stacks with guard pages, and their sizes.
type Spares = Lock<Vec<(usize, DefaultStack)>>;

/// Runs `body` on this thread, on a stack of at least `bytes`.
pub(crate) fn with_stack<T>(bytes: usize, body: impl FnOnce() -> Result<T>) -> Result<T> {
    // A list for each CPU, since all threads of a launch come here for each slice of it.
    static SPARES: [CachePadded<Spares>; 128] = [const { CachePadded::new(Lock::new(Vec::new())) }; _];
    with_stack_from(&SPARES[current_cpu() % SPARES.len()], bytes, body)
}

fn with_stack_from<T>(list: &Spares, bytes: usize, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut spares = list.lock();
    // One that is too small goes, so there are never more than have been in use at once.
    let index = spares.iter().rposition(|&(size, _)| size >= bytes).or(spares.len().checked_sub(1));
    let spare = index.map(|index| spares.swap_remove(index));
    drop(spares);
    let (size, mut stack) = match spare.filter(|&(size, _)| size >= bytes) {
        Some(spare) => spare,
        None => {
            let size = bytes.next_power_of_two();
            (size, DefaultStack::new(size).map_err(|reason| error!(OutOfHostMemory, "no room for a stack: {reason}"))?)
        }
    };
    let result = corosensei::on_stack(&mut stack, || contain_panic(body));
    list.lock().push((size, stack));
    result
}

/// Runs a part of the compiler. It folds constants, so the host's floating-point mode must not reach it.
pub(crate) fn run_compiler<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    static SPARES: Spares = Lock::new(Vec::new());
    let _activity = Activity::begin()?;
    run_compiler_on(&SPARES, body)
}

/// The same with no lock that another thread could take.
pub(crate) fn run_compiler_unlocked<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static SPARES: Cell<Option<Spares>> = const { Cell::new(None) });
    // A thread has lost its own by the time that it runs exit handlers.
    let spares = SPARES.try_with(Cell::take).ok().flatten().unwrap_or(Lock::new(Vec::new()));
    let result = run_compiler_on(&spares, body);
    let _ = SPARES.try_with(|own| own.set(Some(spares)));
    result
}

fn run_compiler_on<T>(stacks: &Spares, body: impl FnOnce() -> Result<T>) -> Result<T> {
    ensure!(lanecl_ir::has_room(0, 0), OutOfHostMemory, "too little memory is left for the compiler");
    let _mode = FloatMode::standard();
    with_stack_from(stacks, COMPILER_STACK, body)
}
