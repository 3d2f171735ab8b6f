//! Work that no command waits for. It takes one of the pool's threads, and commands go on without that.
//!
//! The host cannot know of such work, or wait for it before a `fork`. So it must take no lock that a child could need,
//! and a child must do without its result.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};

use crate::pool::{Job, Pool, Pusher, Wake};
use crate::sync::Lock;
use crate::{host, threads};

/// Past this many chores that are not done, the thread that adds one does the oldest.
const MOST_CHORES: usize = 16;

struct Background<F>(Lock<Option<F>>);

impl<F: FnOnce() + Send> Job for Background<F> {
    fn is_open(&self) -> bool {
        self.0.lock().is_some()
    }

    fn holds_off_fork(&self) -> bool {
        false
    }

    fn run(self: Arc<Self>) {
        let work = self.0.lock().take();
        work.into_iter().for_each(|work| work());
    }
}

fn job(work: impl FnOnce() + Send + 'static) -> Arc<dyn Job> {
    Arc::new(Background(Lock::new(Some(work))))
}

/// If no other thread can start, this one does the work, so it may hold no lock.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) {
    let job = job(work);
    let push = move || Pool::get().push(job.clone(), 1, Wake::Now, Pusher::Other);
    // Starting the pool's threads takes longer than a little work does, so that is left to one more thread.
    if has_threads() || !threads::spawn("lanecl-start", push.clone()) {
        push();
    }
}

pub(crate) fn has_threads() -> bool {
    Pool::get().has_threads()
}

/// Has the pool's threads started while this one gets on, so that no launch waits for that.
pub(crate) fn start_threads() {
    if !has_threads() {
        spawn(|| {});
    }
}

/// A result that the first thread to want it computes, while any others wait.
pub(crate) struct Shared<T> {
    /// The id of the process in which it was begun, or 0.
    process: AtomicU32,
    result: OnceLock<T>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { process: AtomicU32::new(0), result: OnceLock::new() }
    }
}

impl<T> Shared<T> {
    pub(crate) fn is_begun(&self) -> bool {
        self.process.load(Relaxed) != 0
    }

    /// `None` in a child of `fork` whose parent was in the middle of it, since no thread would finish it.
    pub(crate) fn get_or_init(&self, compute: impl FnOnce() -> T) -> Option<&T> {
        self.result.get().or_else(|| {
            let own = std::process::id();
            let first = self.process.compare_exchange(0, own, Relaxed, Relaxed).err().unwrap_or(own);
            (first == own).then(|| self.result.get_or_init(compute))
        })
    }
}

struct Chore {
    work: Lock<Option<Box<dyn FnOnce() + Send>>>,
    done: Shared<()>,
}

impl Chore {
    fn finish(&self) {
        self.done.get_or_init(|| self.work.lock().take().into_iter().for_each(|work| work()));
    }
}

/// Only calls into the library lock it, and a `fork` waits for those.
static CHORES: Mutex<Vec<Arc<Chore>>> = Mutex::new(Vec::new());

/// For work that should delay nothing: a worker does it when it has no other, or else the process does as it exits.
pub(crate) fn defer(work: impl FnOnce() + Send + 'static) {
    static AT_EXIT: Once = Once::new();
    AT_EXIT.call_once(|| host::on_exit(finish_chores));
    let chore = Arc::new(Chore { work: Lock::new(Some(Box::new(work))), done: Shared::default() });
    let mut chores = CHORES.lock().unwrap_or_else(PoisonError::into_inner);
    chores.retain(|chore| chore.done.result.get().is_none());
    chores.push(chore.clone());
    let oldest = (chores.len() > MOST_CHORES).then(|| chores.remove(0));
    drop(chores);
    oldest.iter().for_each(|chore| chore.finish());
    if has_threads() {
        Pool::get().push(job(move || chore.finish()), 1, Wake::Later, Pusher::Other);
    }
}

extern "C" fn finish_chores() {
    let chores = CHORES.try_lock().map(|mut chores| std::mem::take(&mut *chores));
    chores.iter().flatten().for_each(|chore| chore.finish());
}

#[test]
fn a_result_is_computed_once_and_a_child_does_not_wait_for_its_parent() {
    let shared = Shared::default();
    assert_eq!([1, 2].map(|value| shared.get_or_init(|| value).copied()), [Some(1); 2]);
    let inherited = Shared { process: AtomicU32::new(std::process::id() + 1), result: OnceLock::new() };
    assert_eq!(inherited.get_or_init(|| 3), None);
}
