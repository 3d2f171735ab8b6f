//! The functions that checked code calls. None of them may panic.

use std::cell::RefCell;

use lanecl_abi::check::catalogue::{Extent, id, origin};
use lanecl_abi::check::{BadArithmetic, Kind, Touch};
use lanecl_abi::{CheckCall, called_by_kernels};

use crate::checker::Checker;
use crate::finding::Note;
use crate::session::{Object, Session};

/// What the context pointer of compiled code must point to. The host may keep more of its own after this.
pub type Context<'a, 'launch> = Option<&'a RefCell<Checker<'launch>>>;

/// The function that carries out a call.
pub fn address_of(call: CheckCall) -> *const () {
    match call {
        CheckCall::BadAccess => bad_access as *const (),
        CheckCall::OutsideImage => outside_image as *const (),
        CheckCall::WrongImageType => wrong_image_type as *const (),
        CheckCall::BadSubscript => bad_subscript as *const (),
        CheckCall::UnsetValue => unset_value as *const (),
        CheckCall::BadArithmetic => bad_arithmetic as *const (),
        CheckCall::LoneCollective => lone_collective as *const (),
        CheckCall::Expose => expose as *const (),
        CheckCall::Recover => recover as *const (),
        CheckCall::Drain => drain as *const (),
    }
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
        () if touch.has(Touch::DANGLES) => (Kind::OutOfBounds, format!("of '{name}', whose block has ended")),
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

fn report_arithmetic(session: &Session, item: u64, site: u32, which: u64) {
    use BadArithmetic::*;
    let messages = [
        (DivisionOverflow, "division of the most negative integer by -1 overflows"),
        (DivisionByZero, "integer division by zero"),
        (SignedOverflow, "signed arithmetic overflows"),
        (WideProduct, "a factor of mul24 or mad24 has more than 24 bits"),
        (Conversion, "a floating-point value is converted to an integer type that cannot hold it"),
        (Shift, "a shift's count is not below the width of its type"),
        (NotANumber, "this makes a NaN from operands that have none"),
    ];
    let message = messages.into_iter().find(|&(own, _)| own as u64 == which).map_or("", |(_, message)| message);
    session.report(Kind::Arithmetic, item, site, |finding| finding.message = message.into());
}

fn describe_origin(session: &Session, from: u32) -> Note {
    let index = from & id::INDEX;
    if from & origin::VARIABLE == 0 {
        let (name, is_local) = (session.object(index).name, from & origin::LOCAL != 0);
        let detail = if is_local { "" } else { ", where nothing has been written, or what was itself never set" };
        return Note::new(format!("it comes from '{name}'{detail}"), None);
    }
    match session.catalogue.variables.get(index as usize).filter(|variable| !variable.name.is_empty()) {
        Some(variable) => {
            let location = variable.declared.and_then(|site| session.location(site));
            Note::new(format!("it comes from '{}'", variable.name), location)
        }
        None => Note::new("it comes from a variable", None),
    }
}

called_by_kernels! {
    fn bad_access(context: &Context, item: u64, site: u64, object: u64, offset: u64, touch: Touch) {
        with_checker(context, |Checker { session, .. }| {
            let object = session.object(object as u32);
            let Some((kind, fault)) = access_fault(session, &object, offset, touch) else { return };
            session.report(kind, item, site as u32, |finding| {
                (finding.message, finding.target) = (format!("{} {fault}", touch.describe()), object.target(offset));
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

    fn wrong_image_type(context: &Context, item: u64, site: u64, object: u64, wanted: u64, held: u64) {
        const CLASSES: [(&str, &str); 3] = [("floats", "f"), ("signed integers", "i"), ("unsigned integers", "ui")];
        let [(wanted, _), (held, suffix)] = [wanted, held].map(|class| CLASSES[class as usize % 3]);
        with_checker(context, |Checker { session, .. }| {
            session.report(Kind::Access, item, site as u32, |finding| {
                let name = session.object(object as u32).name;
                finding.message = format!("the image '{name}' holds {held}, but is used as if it held {wanted}");
                finding.help = Some(Note::new(format!("use read_image{suffix} and write_image{suffix}"), None));
            });
        });
    }

    fn bad_subscript(context: &Context, item: u64, site: u64, index: u64, length: u64) {
        with_checker(context, |Checker { session, .. }| {
            session.report(Kind::OutOfBounds, item, site as u32, |finding| {
                finding.message = format!("index {} is outside a member, row or vector of {length} elements", index as i64);
            });
        });
    }

    fn unset_value(context: &Context, item: u64, site: u64, how: u64, from: u64) {
        let (from, fate) = (from as u32, ["decides a branch", "is used as an address", "is written to global memory"]);
        with_checker(context, |Checker { session, .. }| match from & origin::DIVISION {
            0 => session.report(Kind::Uninitialized, item, site as u32, |finding| {
                finding.message = format!("a value that was never set {}", fate[how as usize % 3]);
                finding.note = Some(describe_origin(session, from));
            }),
            _ => report_arithmetic(session, item, (from - origin::DIVISION) >> 1, (from & 1).into()),
        });
    }

    fn bad_arithmetic(context: &Context, item: u64, site: u64, which: u64) {
        with_checker(context, |checker| report_arithmetic(checker.session, item, site as u32, which));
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

    fn drain(context: &Context) {
        with_checker(context, |checker| checker.drain());
    }
}
