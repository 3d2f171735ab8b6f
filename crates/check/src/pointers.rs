//! Finding a pointer's object again after it has been stored, or made an integer. Memory keeps its layout, so what
//! goes with the pointer is kept here.

use std::collections::BTreeMap;

use lanecl_abi::check::catalogue::{Extent, UNBOUNDED, id};
use rustc_hash::FxHashMap;

use crate::session::{Session, Started};

/// No object lies below this, so such an address comes from null.
const FIRST_PAGE: u64 = 4096;

/// The pointers that have passed through one thread.
#[derive(Default)]
pub struct Pointers {
    /// By where each was stored: its value and its extent. This is exact, even for one that has left its object.
    stored: FxHashMap<u64, (u64, Extent<u64>)>,
    /// The objects that any pointed into, by their start, for pointers that were copied as bytes or computed.
    objects: BTreeMap<u64, Extent<u64>>,
    pub is_out_of_memory: bool,
}

fn moved(extent: Extent<u64>, bytes: u64) -> Extent<u64> {
    Extent { offset: extent.offset.wrapping_add(bytes), shadow: extent.shadow.wrapping_add(bytes), ..extent }
}

fn size(extent: &Extent<u64>) -> u64 {
    extent.readable.max(extent.writable)
}

impl Pointers {
    /// `place` is where it is stored, or 0.
    pub fn expose(&mut self, place: u64, pointer: u64, extent: Extent<u64>) {
        if place != 0 && !self.is_out_of_memory {
            if self.stored.try_reserve(1).is_err() {
                *self = Self { is_out_of_memory: true, ..Self::default() };
                return;
            }
            self.stored.insert(place, (pointer, extent));
        }
        // The session knows what lies in the host's memory.
        if extent.object as u32 & id::GLOBAL == 0 && (1..UNBOUNDED).contains(&size(&extent)) {
            self.objects.insert(pointer.wrapping_sub(extent.offset), moved(extent, extent.offset.wrapping_neg()));
        }
    }

    /// Forgets local and private objects, since other code lays the arena out in its own way, or has another.
    pub fn forget_arena(&mut self) {
        self.stored.retain(|_, (_, extent)| extent.object as u32 & id::GLOBAL != 0);
        self.objects.clear();
    }

    pub fn recover(&self, session: &Session, started: &Started, place: u64, pointer: u64) -> Extent<u64> {
        if let Some(&(_, extent)) = self.stored.get(&place).filter(|(value, _)| *value == pointer) {
            return extent;
        }
        if pointer < FIRST_PAGE {
            return Extent { offset: pointer, ..Extent::default() };
        }
        let reach = if session.confined { 0 } else { UNBOUNDED };
        let (offset, readable, writable) = (UNBOUNDED / 2 + pointer % FIRST_PAGE, reach, reach);
        let unknown = Extent { object: id::TRUSTED.into(), offset, readable, writable, ..Extent::default() };
        let nearest = self.objects.range(..=pointer).rev().take(2);
        let mut reaching = nearest.filter(|(start, extent)| pointer - *start <= size(extent));
        let known = || session.find(started, pointer as usize).map(|object| session.extent(&object, pointer as usize));
        match [reaching.next(), reaching.next()] {
            [Some((start, &extent)), None] if pointer - start < size(&extent) => moved(extent, pointer - start),
            [Some((start, &extent)), None] => known().unwrap_or(moved(extent, pointer - start)),
            // It is the start of one object and the end of another.
            [Some((start, &extent)), Some(_)] => moved(extent, pointer - start),
            _ => known().unwrap_or(unknown),
        }
    }
}
