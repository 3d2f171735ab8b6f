//! The functions that checked code calls. None of them may panic.

use std::cell::RefCell;
use std::sync::MutexGuard;

use lanecl_abi::block::Words;
use lanecl_abi::check::catalogue::{self, Extent, id, origin};
use lanecl_abi::check::{Kind, Touch};
use lanecl_abi::{CheckCall, called_by_kernels};
use lanecl_ir::abi::{fence, order};

use crate::arrivals::{Arrivals, Divergence};
use crate::finding::{Note, Target};
use crate::pointers::Pointers;
use crate::races::{Atomicity, Attempt, Race, Races, Stamp, is_wide};
use crate::session::{Object, Session, Started, locked};

/// What the context pointer of compiled code must point to. The host may keep more of its own after this.
pub type Context<'a, 'launch> = Option<&'a RefCell<Checker<'launch>>>;

/// The checks had to give up, for want of memory for the thing that is named.
#[derive(Debug)]
pub struct OutOfMemory(pub &'static str);

/// The function that carries out a call.
pub fn address_of(call: CheckCall) -> *const () {
    match call {
        CheckCall::BadAccess => bad_access as *const (),
        CheckCall::OutsideImage => outside_image as *const (),
        CheckCall::UnsetValue => unset_value as *const (),
        CheckCall::BadDivision => bad_division as *const (),
        CheckCall::LoneCollective => lone_collective as *const (),
        CheckCall::Expose => expose as *const (),
        CheckCall::Recover => recover as *const (),
        CheckCall::Access => access as *const (),
        CheckCall::Atomic => atomic as *const (),
        CheckCall::Fence => fence as *const (),
        CheckCall::Barrier => barrier as *const (),
        CheckCall::SubGroupBarrier => sub_group_barrier as *const (),
    }
}

/// What one thread keeps while it runs some of a checked launch.
pub struct Checker<'a> {
    session: &'a Session,
    started: &'a Started,
    races: Option<MutexGuard<'a, Races>>,
    pointers: Pointers,
    arrivals: Arrivals,
    /// The linear id of the running work-group.
    group: u64,
}

impl<'a> Checker<'a> {
    /// `None` if the session has not been started.
    pub fn new(session: &'a Session) -> Option<Self> {
        let started = session.started.get()?;
        let (pointers, arrivals) = Default::default();
        Some(Self { session, started, races: session.races.as_ref().map(locked), pointers, arrivals, group: 0 })
    }

    /// The launch block, with the arguments' extents.
    pub fn words(&self) -> &'a Words {
        &self.started.words
    }

    /// Called before each run of one variant's code.
    pub fn start_variant(&mut self) {
        self.pointers.forget_arena();
    }

    /// # Safety
    /// The arena must be this launch's, and this thread's.
    pub unsafe fn start_group(&mut self, [x, y, z]: [u64; 3], items: usize, arena: *mut u8) {
        let [width, height, _] = self.group_counts();
        self.group = (z * height + y) * width + x;
        self.arrivals.start_group(items);
        self.races.iter_mut().for_each(|races| races.order.start_group(self.group, items));
        // SAFETY: the caller's promise.
        unsafe { self.session.unset_local_memory(self.started, arena) };
    }

    /// Ends a work-group, or a run of work-items that have none. It fails if the checks had to give up.
    pub fn end_group(&mut self) -> Result<(), OutOfMemory> {
        let divergence = self.arrivals.end_round();
        divergence.into_iter().for_each(|divergence| self.report_divergence(divergence));
        match &self.races {
            Some(races) if races.order.is_full => Err(OutOfMemory("the race detector")),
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

    fn group_counts(&self) -> [u64; 3] {
        [0, 1, 2].map(|d| self.session.range.global[d].div_ceil(self.session.range.local[d]))
    }

    /// A work-item's linear global id, from its work-group's linear id and its own in that.
    fn global_item(&self, mut group: u64, item: u32) -> u64 {
        let (range, mut item, mut linear, mut stride) = (&self.session.range, u64::from(item), 0, 1u64);
        for (d, count) in self.group_counts().into_iter().enumerate() {
            let start = group % count * range.local[d];
            let size = range.local[d].min(range.global[d] - start);
            linear += (start + item % size) * stride;
            (group, item, stride) = (group / count, item / size, stride.wrapping_mul(range.global[d]));
        }
        linear
    }

    fn report_divergence(&self, Divergence { trail, item, present, items, other }: Divergence) {
        let session = self.session;
        session.report(Kind::BarrierDivergence, self.global_item(self.group, item), trail as u32, |finding| {
            finding.message =
                format!("only {present} of the work-group's {items} work-items reach this barrier or collective");
            finding.note = other.map(|(trail, item)| Note {
                message: "meanwhile this one is reached".into(),
                location: session.location(trail as u32),
                work_item: Some(session.global_id(self.global_item(self.group, item))),
            });
        });
    }

    #[inline(always)]
    fn watch(&mut self, item: u64, site: u64, object: u64, offset: u64, touch: Touch, atomicity: Atomicity) {
        let address = self.session.start_of(self.started, object as u32).wrapping_add(offset as usize);
        let (writes, is_local) = (touch.has(Touch::WRITES), object as u32 & id::GLOBAL == 0);
        let attempt = Attempt {
            item: item as u32,
            site: site as u32,
            address,
            bytes: touch.bytes() as usize,
            writes,
            atomicity,
            is_local,
        };
        if let Some(race) = self.races.as_mut().and_then(|races| races.access(&attempt)) {
            self.report_race(&attempt, object as u32, touch, race);
        }
    }

    /// What looks as if it ordered two accesses, and why it does not.
    fn near_miss(&self, attempt: &Attempt, earlier: Stamp, its_group: u64) -> Option<String> {
        if its_group != self.group {
            let are_atomic = ![attempt.atomicity, earlier.atomicity()].contains(&Atomicity::Plain);
            return are_atomic.then(|| "; an atomic between work-groups needs memory_scope_device".into());
        }
        let site = self.races.as_ref()?.order.barrier_since(earlier.time(), earlier.item(), attempt.item)?;
        let line = self.session.location(site).map(|location| location.line).filter(|&line| line != 0);
        let at = line.map(|line| format!(", on line {line},")).unwrap_or_default();
        let flag = if attempt.is_local { "CLK_LOCAL_MEM_FENCE" } else { "CLK_GLOBAL_MEM_FENCE" };
        Some(format!("; the barrier between them{at} lacks {flag}"))
    }

    #[cold]
    fn report_race(&self, attempt: &Attempt, object: u32, touch: Touch, Race { earlier, wrote, address }: Race) {
        let (session, item) = (self.session, self.global_item(self.group, attempt.item));
        session.report(Kind::DataRace, item, attempt.site, |finding| {
            let object = session.object(object);
            let (group, _) = self.races.as_ref().map_or((0, 0), |races| races.order.group_at(earlier.time()));
            let who = if group == self.group { "work-item" } else { "work-group" };
            let atomic = |atomicity: Atomicity| if atomicity == Atomicity::Plain { "" } else { "atomic " };
            let other = format!("{}{}", atomic(earlier.atomicity()), if wrote { "write" } else { "read" });
            finding.message = format!(
                "{}{} of '{}' races with another {who}'s {other}{}",
                atomic(attempt.atomicity),
                touch.describe(),
                object.name,
                self.near_miss(attempt, earlier, group).unwrap_or_default()
            );
            finding.target = target(&object, address.wrapping_sub(object.region.start) as u64);
            let other_item = Some(self.global_item(group, earlier.item())).filter(|&other| other != item);
            finding.note = Some(Note {
                message: format!("the other {other}"),
                location: earlier.site().and_then(|site| session.location(site)),
                work_item: other_item.map(|other| session.global_id(other)),
            });
        });
    }
}

/// `None` for an object whose bounds are unknown.
fn target(object: &Object, offset: u64) -> Option<Target> {
    let size = object.region.bytes as u64;
    (size < catalogue::UNBOUNDED).then(|| Target { name: object.name.clone(), size, offset: offset as i64 })
}

#[inline(always)]
fn with_checker(context: &Context, work: impl FnOnce(&mut Checker)) {
    if let Some(mut checker) = context.and_then(|checker| checker.try_borrow_mut().ok()) {
        work(&mut checker);
    }
}

/// What is wrong with an access, if anything is.
fn access_fault(session: &Session, object: &Object, offset: u64, touch: Touch) -> Option<(Kind, String)> {
    let Object { name, region, .. } = object;
    let (size, align) = (region.bytes as u64, touch.align());
    let [may_read, may_write] = session.rights(region);
    let lacks_right = (touch.has(Touch::READS) && !may_read) || (touch.has(Touch::WRITES) && !may_write);
    Some(match () {
        () if touch.bytes() == 0 => return None,
        () if size == 0 && region.start == 0 => (Kind::OutOfBounds, "through a null pointer".into()),
        () if session.confined && object.id == id::TRUSTED => {
            (Kind::OutOfBounds, "through a pointer into none of the kernel's objects".into())
        }
        () if region.freed => (Kind::OutOfBounds, format!("of '{name}', which has been freed")),
        () if (offset as i64) < 0 => (Kind::OutOfBounds, format!("before the start of '{name}'")),
        () if offset > size || touch.bytes() > size - offset => {
            (Kind::OutOfBounds, format!("past the end of '{name}'"))
        }
        () if lacks_right && touch.has(Touch::WRITES) && !region.writable => {
            (Kind::Access, format!("to '{name}', which is read-only"))
        }
        () if lacks_right && touch.has(Touch::READS) && !region.readable => {
            (Kind::Access, format!("of '{name}', which is write-only"))
        }
        () if lacks_right => (Kind::Access, format!("of '{name}', which the host has mapped")),
        () if !offset.is_multiple_of(align) => {
            (Kind::Misaligned, format!("of '{name}' is not aligned to {align} bytes"))
        }
        () => return None,
    })
}

called_by_kernels! {
    fn bad_access(context: &Context, item: u64, site: u64, object: u64, offset: u64, touch: Touch) {
        with_checker(context, |Checker { session, .. }| {
            let object = session.object(object as u32);
            let Some((kind, fault)) = access_fault(session, &object, offset, touch) else { return };
            session.report(kind, item, site as u32, |finding| {
                (finding.message, finding.target) = (format!("{} {fault}", touch.describe()), target(&object, offset));
            });
        });
    }

    fn outside_image(context: &Context, item: u64, site: u64, object: u64, place: u64, z: u64) {
        with_checker(context, |Checker { session, .. }| {
            session.report(Kind::OutOfBounds, item, site as u32, |finding| {
                let Object { name, pixels: [width, height, depth], .. } = session.object(object as u32);
                let (x, y, z) = (place as i32, (place >> 32) as i32, z as i32);
                finding.message =
                    format!("pixel ({x}, {y}, {z}) is outside the image '{name}' of {width} x {height} x {depth}");
            });
        });
    }

    fn unset_value(context: &Context, item: u64, site: u64, how: u64, code: u64) {
        with_checker(context, |Checker { session, started, .. }| {
            session.report(Kind::Uninitialized, item, site as u32, |finding| {
                let fate = ["decides a branch", "is used as an address", "is written to global memory"][how as usize % 3];
                finding.message = format!("a value that was never set {fate}");
                let variable = session.catalogue.origin(code as u8);
                let argument = || {
                    started
                        .objects
                        .iter()
                        .find(|object| u64::from(object.origin) == code && code < origin::FIRST_VARIABLE.into())
                };
                let message = match (variable, argument()) {
                    (Some(variable), _) if !variable.name.is_empty() => format!("it comes from '{}'", variable.name),
                    (_, Some(object)) => format!("it comes from '{}', where nothing has been written", object.name),
                    _ if code == origin::ANY_BUFFER.into() => {
                        "it was copied from a buffer, where nothing has been written".into()
                    }
                    _ => "it comes from a variable".into(),
                };
                let location = variable.and_then(|variable| session.location(variable.declared?));
                finding.note = Some(Note { message, location, work_item: None });
            });
        });
    }

    fn bad_division(context: &Context, item: u64, site: u64, by_zero: u64) {
        let message =
            if by_zero == 0 { "division of the most negative integer by -1 overflows" } else { "integer division by zero" };
        with_checker(context, |checker| {
            checker.session.report(Kind::Arithmetic, item, site as u32, |finding| finding.message = message.into())
        });
    }

    fn lone_collective(context: &Context, item: u64, site: u64, present: u64, members: u64) {
        with_checker(context, |Checker { session, .. }| {
            session.report(Kind::BarrierDivergence, item, site as u32, |finding| {
                finding.message =
                    format!("only {present} of the sub-group's {members} work-items reach this barrier or collective");
            });
        });
    }

    fn expose(context: &Context, place: u64, pointer: u64, extent: &Extent<u64>) {
        with_checker(context, |checker| checker.pointers.expose(place, pointer, *extent));
    }

    fn recover(context: &Context, place: u64, pointer: u64, extent: &mut Extent<u64>) {
        with_checker(context, |checker| {
            *extent = checker.pointers.recover(checker.session, checker.started, place, pointer)
        });
    }

    fn access(context: &Context, item: u64, site: u64, object: u64, offset: u64, touch: Touch) {
        with_checker(context, |checker| checker.watch(item, site, object, offset, touch, Atomicity::Plain));
    }

    /// An atomic acquires before it is compared with earlier accesses, and releases afterwards.
    fn atomic(context: &Context, item: u64, site: u64, object: u64, offset: u64, touch: Touch) {
        let (how, within) = (touch.field(Touch::ORDER), touch.field(Touch::SCOPE));
        with_checker(context, |checker| {
            let address = checker.session.start_of(checker.started, object as u32).wrapping_add(offset as usize);
            if let Some(races) = checker.races.as_mut().filter(|_| touch.has(Touch::READS)) {
                races.order.atomic_read(item as u32, address, how, within);
            }
            checker.watch(
                item,
                site,
                object,
                offset,
                touch,
                if is_wide(within) { Atomicity::WideAtomic } else { Atomicity::NarrowAtomic },
            );
            if let Some(races) = checker.races.as_mut().filter(|_| touch.has(Touch::WRITES)) {
                races.order.atomic_write(item as u32, address, how, within);
            }
        });
    }

    fn fence(context: &Context, item: u64, _trail: u64, _flags: u64, how: u64, within: u64) {
        with_checker(context, |checker| {
            checker.races.iter_mut().for_each(|races| races.order.fence(item as u32, how as u32, within as u32))
        });
    }

    /// Called as a work-item comes out of the barrier, by when all have gone in.
    fn barrier(context: &Context, item: u64, trail: u64, flags: u64, within: u64) {
        with_checker(context, |checker| {
            let (is_first, divergence) = checker.arrivals.pass(item as u32, trail);
            divergence.into_iter().for_each(|divergence| checker.report_divergence(divergence));
            let Some(Races { order, .. }) = checker.races.as_deref_mut() else { return };
            if is_first {
                order.barrier(trail as u32, flags as u32, None);
            }
            if is_wide(within as u32) && flags as u32 & fence::GLOBAL != 0 {
                order.fence(item as u32, order::ACQ_REL, within as u32);
            }
        });
    }

    fn sub_group_barrier(context: &Context, item: u64, trail: u64, flags: u64, _within: u64) {
        with_checker(context, |checker| {
            checker.races.iter_mut().for_each(|races| races.order.barrier(trail as u32, flags as u32, Some(item as u32)))
        });
    }
}
