//! Copies and fills. Buffers, rectangles, images and host memory all come down to a [`Window`].

use std::ops::Range;
use std::sync::Arc;

use super::{Memory, Shadow, uses};
use crate::check::{Finding, Uses};
use crate::graph::Task;
use crate::{Command, Result, ensure, error};

/// A box of bytes: `extent[2]` slices of `extent[1]` rows of `extent[0]` bytes, in rising order of address.
pub struct Window {
    start: *mut u8,
    extent: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    /// Keeps the bytes alive. Without one they are the host's, under the promise made to [`Window::host`].
    pub(super) owner: Option<Arc<Memory>>,
}

// SAFETY: the bytes are valid from any thread until the command ends, and ordering accesses is the user's duty.
unsafe impl Send for Window {}
// SAFETY: as above.
unsafe impl Sync for Window {}

/// Where a box lies in linear memory. All of it is in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    offset: usize,
    extent: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    /// One past the last byte.
    end: usize,
}

impl Rect {
    /// `size` bytes in a row.
    pub fn span(offset: usize, size: usize) -> Result<Self> {
        let end = offset.checked_add(size).ok_or_else(|| error!(InvalidValue, "{size} bytes at {offset} overflow"))?;
        Ok(Self { offset, extent: [size, 1, 1], row_pitch: size, slice_pitch: size, end })
    }

    /// A box at `origin`, in bytes, rows and slices. A pitch of 0 means no padding.
    pub fn new(origin: [usize; 3], extent: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        ensure!(!extent.contains(&0), InvalidValue, "region {extent:?} is empty");
        let overflow = || error!(InvalidValue, "region {extent:?} at {origin:?} overflows");
        let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch };
        ensure!(row_pitch >= extent[0], InvalidValue, "row pitch {row_pitch} is less than a row's {} bytes", extent[0]);
        let slice = row_pitch.checked_mul(extent[1]).ok_or_else(overflow)?;
        let slice_pitch = if slice_pitch == 0 { slice } else { slice_pitch };
        ensure!(slice_pitch >= slice, InvalidValue, "slice pitch {slice_pitch} is less than a slice's {slice} bytes");
        let linear =
            |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row_pitch)?)?.checked_add(z.checked_mul(slice_pitch)?);
        let offset = linear(origin).ok_or_else(overflow)?;
        let end = linear([extent[0], extent[1] - 1, extent[2] - 1]).and_then(|size| size.checked_add(offset));
        Ok(Self { offset, extent, row_pitch, slice_pitch, end: end.ok_or_else(overflow)? })
    }

    /// One past its last byte.
    pub fn end(&self) -> usize {
        self.end
    }

    /// The row pitch and the slice pitch.
    pub fn pitches(&self) -> (usize, usize) {
        (self.row_pitch, self.slice_pitch)
    }
}

impl Window {
    /// A box in the host's memory.
    ///
    /// # Safety
    /// Its bytes must be valid for the command that gets the window, until that command ends.
    pub unsafe fn host(base: *mut u8, rect: Rect) -> Self {
        let Rect { offset, extent, row_pitch, slice_pitch, .. } = rect;
        Self { start: base.wrapping_add(offset), extent, row_pitch, slice_pitch, owner: None }
    }

    /// A box in a memory object.
    pub(super) fn within(memory: &Arc<Memory>, rect: Rect) -> Result<Self> {
        let size = memory.size();
        ensure!(rect.end <= size, InvalidValue, "bytes {}..{} are outside the object's {size}", rect.offset, rect.end);
        // SAFETY: the box is inside the object, which the window keeps alive.
        let window = unsafe { Self::host(memory.start(), rect) };
        Ok(Self { owner: Some(memory.clone()), ..window })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// A box of the same shape at `start`. It keeps nothing alive, and must not be given to a command.
    pub(super) fn at(&self, start: *mut u8) -> Self {
        Self { start, owner: None, ..*self }
    }

    /// Copies on this thread.
    ///
    /// # Safety
    /// Both boxes must be alive, and have the same extent.
    pub(super) unsafe fn copy_to(&self, target: &Self) {
        // SAFETY: each row is inside its box.
        (0..self.rows()).for_each(|row| unsafe { std::ptr::copy(self.row(row), target.row(row), self.extent[0]) });
    }

    pub(super) fn shadow(&self) -> Option<&Arc<Shadow>> {
        self.owner.as_ref()?.shadow.as_ref()
    }

    /// Tells the checks that all of this box has been set.
    fn conclude(&self) {
        self.shadow().filter(|_| self.is_dense()).into_iter().for_each(|shadow| shadow.conclude(self.bounds()));
    }

    /// The addresses of its rows, or of all of it if that has no gaps.
    pub(super) fn ranges(&self) -> Vec<Range<usize>> {
        let row = |index: usize| self.row(index) as usize..self.row(index) as usize + self.extent[0];
        if self.is_dense() { vec![self.bounds()] } else { (0..self.rows()).map(row).collect() }
    }

    /// Bytes, rows and slices.
    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    fn rows(&self) -> usize {
        self.extent[1] * self.extent[2]
    }

    pub fn bytes(&self) -> usize {
        self.extent[0] * self.rows()
    }

    fn row(&self, index: usize) -> *mut u8 {
        let (slice, row) = (index / self.extent[1], index % self.extent[1]);
        self.start.wrapping_add(slice * self.slice_pitch + row * self.row_pitch)
    }

    fn is_dense(&self) -> bool {
        self.bounds().len() == self.bytes()
    }

    /// The same bytes with the rows of `other`, if they have no gaps and are as many as it has.
    pub fn shaped_like(self, other: &Self) -> Self {
        let [width, height, _] = other.extent;
        match self.bytes() == other.bytes() && self.is_dense() {
            true => Self { extent: other.extent, row_pitch: width, slice_pitch: width * height, ..self },
            false => self,
        }
    }

    /// Makes one long row of a dense box.
    fn flatten(&mut self) {
        self.extent = [self.bytes(), 1, 1];
    }

    pub(super) fn bounds(&self) -> Range<usize> {
        self.start as usize..self.row(self.rows() - 1) as usize + self.extent[0]
    }

    /// Whether the two boxes have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        if self.bounds().end <= other.bounds().start || other.bounds().end <= self.bounds().start {
            return false;
        }
        let (mut mine, mut theirs) = (0, 0);
        while mine < self.rows() && theirs < other.rows() {
            let (a, b) = (self.row(mine) as usize, other.row(theirs) as usize);
            if a + self.extent[0] <= b {
                mine += 1;
            } else if b + other.extent[0] <= a {
                theirs += 1;
            } else {
                return true;
            }
        }
        false
    }

    /// Calls `visit` with the row, the offset in it and the length of each piece of the bytes that `units` stand for.
    fn for_each_piece(&self, units: Range<u64>, unit: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let width = self.extent[0];
        let (mut at, end) = (units.start as usize * unit, self.bytes().min(units.end as usize * unit));
        while at < end {
            let len = (width - at % width).min(end - at);
            visit(at / width, at % width, len);
            at += len;
        }
    }

    fn units_and_cost(&self, unit: usize) -> (u64, u64) {
        const BYTES_PER_NS: usize = 16;
        const NS_PER_ROW: usize = 5;
        (self.bytes().div_ceil(unit) as u64, (self.bytes() / BYTES_PER_NS + self.rows() * NS_PER_ROW) as u64)
    }
}

/// The bytes in a unit of work.
const UNIT: usize = 256 << 10;
/// The largest pattern of a fill.
const BLOCK: usize = 128;

impl Command {
    /// Copies between two boxes with the same rows. Only host memory may overlap a memory object: that is how a host
    /// synchronises an object made over its own pointer.
    pub fn copy(source: Window, target: Window) -> Result<Self> {
        let shapes = (source.extent, target.extent);
        let agree = shapes.0[0] == shapes.1[0] && source.rows() == target.rows();
        ensure!(agree, InvalidValue, "the source and the target have different shapes: {shapes:?}");
        let overlaps = source.overlaps(&target);
        let one_side_is_host = source.owner.is_some() != target.owner.is_some();
        ensure!(!overlaps || one_side_is_host, MemCopyOverlap, "the source and the target overlap");
        let unit = if overlaps { source.bytes().max(1) } else { UNIT };
        let copy = Copy::new(source, target, unit);
        let (units, cost) = copy.target.units_and_cost(unit);
        Ok(Self::new(copy, units, cost).bounded())
    }

    /// Fills a box with a pattern, whose length divides a row's.
    pub fn fill(mut target: Window, pattern: &[u8]) -> Result<Self> {
        let (width, len) = (target.extent[0], pattern.len());
        ensure!(len > 0 && width.is_multiple_of(len), InvalidValue, "size {width} is not a multiple of {len}");
        if !BLOCK.is_multiple_of(len) {
            let run = pattern.repeat(width.min(UNIT).div_ceil(len).max(1));
            let (units, cost) = target.units_and_cost(run.len());
            return Ok(Self::new(OddFill { target, run }, units, cost).bounded());
        }
        if target.is_dense() {
            target.flatten();
        }
        let (units, cost) = target.units_and_cost(UNIT);
        let block = std::array::from_fn(|index| pattern[index & (len - 1)]);
        Ok(Self::new(Fill { target, block }, units, cost).bounded())
    }
}

struct Copy {
    source: Window,
    target: Window,
    unit: usize,
}

impl Copy {
    fn new(mut source: Window, mut target: Window, unit: usize) -> Self {
        if source.is_dense() && target.is_dense() {
            source.flatten();
            target.flatten();
        }
        Self { source, target, unit }
    }
}

impl Task for Copy {
    fn run(&self, units: Range<u64>) -> Result<()> {
        self.target.for_each_piece(units, self.unit, |row, offset, len| {
            let (from, to) = (self.source.row(row).wrapping_add(offset), self.target.row(row).wrapping_add(offset));
            if from != to {
                // SAFETY: the piece is inside both windows, which have the same rows.
                unsafe { std::ptr::copy(from, to, len) };
            }
            match (self.target.shadow(), self.source.shadow()) {
                (Some(target), Some(source)) => target.copy(to as usize..to as usize + len, source, from as usize),
                (Some(target), None) => target.set(to as usize..to as usize + len),
                (None, _) => {}
            }
        });
        Ok(())
    }

    fn finish(&self, _: u64) -> Vec<Finding> {
        if self.source.shadow().is_none_or(|shadow| shadow.is_all_set()) {
            self.target.conclude();
        }
        Vec::new()
    }

    fn uses(&self) -> Uses {
        uses::of_transfer(Some(&self.source), &self.target)
    }
}

struct Fill {
    target: Window,
    /// The pattern, repeated. Every piece starts at a multiple of the pattern's length.
    block: [u8; BLOCK],
}

impl Task for Fill {
    fn run(&self, units: Range<u64>) -> Result<()> {
        // A local copy stays in registers.
        let block = self.block;
        self.target.for_each_piece(units, UNIT, |row, offset, len| {
            let start = self.target.row(row).wrapping_add(offset).cast::<[u8; BLOCK]>();
            // SAFETY: the whole blocks and the tail make up the piece, which is inside the window.
            unsafe {
                (0..len / BLOCK).for_each(|index| start.add(index).write(block));
                std::ptr::copy_nonoverlapping(self.block.as_ptr(), start.add(len / BLOCK).cast(), len % BLOCK);
            }
            self.target.shadow().into_iter().for_each(|shadow| shadow.set(start as usize..start as usize + len));
        });
        Ok(())
    }

    fn finish(&self, _: u64) -> Vec<Finding> {
        self.target.conclude();
        Vec::new()
    }

    fn uses(&self) -> Uses {
        uses::of_transfer(None, &self.target)
    }
}

/// For a pattern of an odd length.
struct OddFill {
    target: Window,
    /// The pattern, repeated to the size of a unit.
    run: Vec<u8>,
}

impl Task for OddFill {
    fn run(&self, units: Range<u64>) -> Result<()> {
        self.target.for_each_piece(units, self.run.len(), |row, offset, len| {
            let start = self.target.row(row).wrapping_add(offset);
            for at in (0..len).step_by(self.run.len()) {
                // SAFETY: the piece is inside the window, and the run is at least as long as this part of it.
                unsafe {
                    std::ptr::copy_nonoverlapping(self.run.as_ptr(), start.add(at), self.run.len().min(len - at))
                };
            }
            self.target.shadow().into_iter().for_each(|shadow| shadow.set(start as usize..start as usize + len));
        });
        Ok(())
    }

    fn uses(&self) -> Uses {
        uses::of_transfer(None, &self.target)
    }
}
