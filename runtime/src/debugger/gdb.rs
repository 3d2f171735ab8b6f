//! The symbols that gdb looks for. Its manual describes them, under "JIT Interface".

use std::cell::UnsafeCell;
use std::ffi::{CString, c_char};
use std::ptr::null_mut;

use crate::Lock;

#[repr(C)]
struct Node {
    next: *mut Node,
    previous: *mut Node,
    file: *const u8,
    bytes: u64,
    /// The rest is ours: the file, and where the code of the program's own functions starts and ends.
    _storage: Vec<u8>,
    ranges: Vec<[u64; 2]>,
}

#[repr(C)]
struct List {
    version: u32,
    action: u32,
    changed: *mut Node,
    first: *mut Node,
}

#[repr(transparent)]
struct Descriptor(UnsafeCell<List>);

// SAFETY: the list is used only with `EDITING` held.
unsafe impl Sync for Descriptor {}

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

static EDITING: Lock<()> = Lock::new(());

#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Descriptor =
    Descriptor(UnsafeCell::new(List { version: 1, action: 0, changed: null_mut(), first: null_mut() }));

/// gdb has a breakpoint here. A naked function is never inlined, or merged with another.
#[unsafe(naked)]
#[unsafe(export_name = "__jit_debug_register_code")]
extern "C" fn tell_gdb() {
    std::arch::naked_asm!("ret")
}

/// `lanecl debug` has a breakpoint here. It prints the report, and goes up to the first frame in one of the ranges.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn lanecl_finding(report: *const c_char, ranges: *const [u64; 2], count: usize) {
    std::arch::naked_asm!("ret")
}

/// A file in gdb's list.
pub(super) struct Entry(*mut Node);

// SAFETY: it owns the node, which is used only with `EDITING` held.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

/// Changes the list, and tells gdb what has become of one node.
fn edit(changed: *mut Node, action: u32, change: impl FnOnce(&mut List)) {
    let _editing = EDITING.lock();
    // SAFETY: the lock is held.
    let list = unsafe { &mut *DESCRIPTOR.0.get() };
    change(list);
    (list.changed, list.action) = (changed, action);
    std::hint::black_box(list);
    tell_gdb();
}

impl Entry {
    pub(super) fn new(file: Vec<u8>, ranges: Vec<[u64; 2]>) -> Self {
        let (next, previous, bytes) = (null_mut(), null_mut(), file.len() as u64);
        let node = Box::into_raw(Box::new(Node { next, previous, file: file.as_ptr(), bytes, _storage: file, ranges }));
        // SAFETY: the nodes of the list are alive.
        edit(node, ADDED, |list| unsafe {
            (*node).next = std::mem::replace(&mut list.first, node);
            (*node).next.as_mut().into_iter().for_each(|next| next.previous = node);
        });
        Self(node)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // SAFETY: the nodes of the list are alive, and this one is freed once it has left.
        unsafe {
            edit(self.0, REMOVED, |list| {
                let Node { next, previous, .. } = *self.0;
                *previous.as_mut().map_or(&mut list.first, |previous| &mut previous.next) = next;
                next.as_mut().into_iter().for_each(|next| next.previous = previous);
            });
            drop(Box::from_raw(self.0));
        }
    }
}

pub(crate) fn stop_at_finding(report: &str) {
    let editing = EDITING.lock();
    // SAFETY: the lock is held, and the nodes of the list are alive.
    let nodes = unsafe { std::iter::successors((*DESCRIPTOR.0.get()).first.as_ref(), |node| node.next.as_ref()) };
    let ranges: Vec<[u64; 2]> = nodes.flat_map(|node| node.ranges.iter().copied()).collect();
    drop(editing);
    let report = CString::new(report.replace('\0', "")).unwrap_or_default();
    lanecl_finding(report.as_ptr(), ranges.as_ptr(), ranges.len());
}
