//! The library's allocator: the system's, with a reserve behind it.
//!
//! Rust aborts when an ordinary allocation fails. The reserve lets the call in progress end instead, and calls that
//! would take more memory then fail until the system has some again.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lanecl_runtime::{Lock, Result, ensure};

/// Its pages cost nothing until they are touched.
const BYTES: usize = 16 << 20;
const LARGEST_ALIGN: usize = 4096;
/// A shortage is over once the system can give what it refused, and at least this much.
const RELIEF: usize = 100 << 10;

#[repr(align(4096))]
struct Bytes(UnsafeCell<[u8; BYTES]>);

// SAFETY: each piece has one user at a time, which `SHELVES` decides.
unsafe impl Sync for Bytes {}

/// Pieces have a power of two of bytes, and are never split or joined.
struct Shelves {
    /// The offset of what has never been used.
    untouched: usize,
    /// For each size, one more than the offset of a free piece, whose first word links to the next in the same way.
    free: [usize; usize::BITS as usize],
}

static RESERVE: Bytes = Bytes(UnsafeCell::new([0; BYTES]));
static SHELVES: Lock<Shelves> = Lock::new(Shelves { untouched: 0, free: [0; _] });
/// The bytes that would end the shortage, or 0 if there is none.
static SHORTFALL: AtomicUsize = AtomicUsize::new(0);

fn start() -> *mut u8 {
    RESERVE.0.get().cast()
}

fn piece_size(layout: Layout) -> usize {
    layout.size().max(layout.align()).max(size_of::<usize>()).next_power_of_two()
}

#[cold]
fn borrow(layout: Layout) -> *mut u8 {
    let (size, mut shelves) = (piece_size(layout), SHELVES.lock());
    if size > BYTES / 4 || layout.align() > LARGEST_ALIGN {
        return std::ptr::null_mut();
    }
    SHORTFALL.fetch_max(size.max(RELIEF), Relaxed);
    let free = &mut shelves.free[size.ilog2() as usize];
    if let Some(offset) = free.checked_sub(1) {
        // SAFETY: `give_back` wrote the link in this piece.
        *free = unsafe { start().add(offset).cast::<usize>().read() };
        return start().wrapping_add(offset);
    }
    let offset = shelves.untouched.next_multiple_of(size.min(LARGEST_ALIGN));
    if offset + size > BYTES {
        return std::ptr::null_mut();
    }
    shelves.untouched = offset + size;
    start().wrapping_add(offset)
}

/// # Safety
/// `borrow` gave the piece for this layout, and it is no longer used.
#[cold]
unsafe fn give_back(piece: *mut u8, layout: Layout) {
    let free = &mut SHELVES.lock().free[piece_size(layout).ilog2() as usize];
    // SAFETY: the caller's promise. Every piece has room for a word, and is aligned for one.
    unsafe { piece.cast::<usize>().write(std::mem::replace(free, piece.addr() - start().addr() + 1)) };
}

fn is_borrowed(pointer: *mut u8) -> bool {
    pointer.addr().wrapping_sub(start().addr()) < BYTES
}

struct WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

// SAFETY: each pointer goes back to where it came from, and pieces of the reserve suit their layouts.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let pointer = unsafe { System.alloc(layout) };
        if pointer.is_null() { borrow(layout) } else { pointer }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a piece has at least the layout's size.
        unsafe {
            let mut pointer = System.alloc_zeroed(layout);
            if pointer.is_null() {
                pointer = borrow(layout);
                if !pointer.is_null() {
                    pointer.write_bytes(0, layout.size());
                }
            }
            pointer
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { if is_borrowed(pointer) { give_back(pointer, layout) } else { System.dealloc(pointer, layout) } }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise. A failed `realloc` leaves the old block as it was.
        unsafe {
            let mut new = if is_borrowed(old) { std::ptr::null_mut() } else { System.realloc(old, layout, size) };
            if new.is_null() {
                new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !new.is_null() {
                    new.copy_from_nonoverlapping(old, size.min(layout.size()));
                    self.dealloc(old, layout);
                }
            }
            new
        }
    }
}

/// For the start of a call that makes an object, a command or a callback.
#[inline]
pub fn check_memory() -> Result<()> {
    ensure!(
        SHORTFALL.load(Relaxed) == 0 || is_relieved(),
        OutOfHostMemory,
        "the system has no memory left for this process"
    );
    Ok(())
}

/// Before copying `count` things that the caller has given, which may be more than the reserve could take.
#[inline]
pub fn check_room(count: usize, bytes_each: usize) -> Result<()> {
    let bytes = count.saturating_mul(bytes_each);
    ensure!(
        bytes <= BYTES / 8 || lanecl_runtime::has_room(bytes, 1),
        OutOfHostMemory,
        "there is no room for {bytes} bytes"
    );
    Ok(())
}

#[cold]
fn is_relieved() -> bool {
    let Ok(layout) = Layout::array::<u8>(SHORTFALL.load(Relaxed).max(RELIEF)) else { return false };
    // SAFETY: the layout is not empty.
    let probe = std::hint::black_box(unsafe { System.alloc(layout) });
    if !probe.is_null() {
        // SAFETY: it has just been allocated.
        unsafe { System.dealloc(probe, layout) };
        SHORTFALL.store(0, Relaxed);
    }
    !probe.is_null()
}
