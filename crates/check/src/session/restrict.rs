//! Arguments that overlap though one is `restrict`.
//!
//! A compiler may then move an access through one past an access through the other. That changes the result if a byte
//! that was written through one is then touched through the other. Reading a byte and then overwriting it, as a kernel
//! that runs in place does, is safe on real devices when the new value depends on the old, so only strict mode reports it.

use std::collections::hash_map::Entry;

use bytemuck::allocation::zeroed_box;
use lanecl_abi::check::Kind;
use lanecl_abi::check::catalogue::id;
use rustc_hash::FxHashMap;

use super::Session;
use crate::bytes::{PAGE, by_pages};
use crate::finding::Note;
use crate::races::{Party, Run};

/// For each byte, the objects through which it was last written and last read. They are arguments, with small ids.
type Users = [[u8; 2]; PAGE];

#[derive(Default)]
pub struct Aliases {
    pages: FxHashMap<usize, Box<Users>>,
}

impl Aliases {
    /// The launch must run on one thread. `None` if memory has run out.
    pub fn add(&mut self, session: &Session, object: u32, run: &Run) -> Option<()> {
        let Some(own) = u8::try_from(object & (id::INDEX | id::FOUND)).ok().filter(|_| session.is_aliased(object))
        else {
            return Some(());
        };
        for index in 0..run.count {
            let (address, mut clash) = (run.address(index), None);
            for part in by_pages(address..address + run.bytes) {
                let page = match self.pages.entry(part.start / PAGE) {
                    Entry::Occupied(page) => page.into_mut(),
                    Entry::Vacant(page) => page.insert(crate::take_room(size_of::<Users>()).map(|()| zeroed_box())?),
                };
                for users in &mut page[part.start % PAGE..][..part.len()] {
                    let counted = 1 + usize::from(run.class.writes() && session.checks.strict);
                    let is_rival = |&side: &usize| users[side] != 0 && session.must_be_apart(own, users[side]);
                    clash = clash.or((0..counted).find(is_rival).map(|side| (users[side], side == 0)));
                    users[usize::from(!run.class.writes())] = own;
                }
            }
            if let Some((other, wrote)) = clash {
                report(session, Party::new(run.stamp_at(index.into()), run.class), [own, other], wrote, address);
            }
        }
        Some(())
    }
}

#[cold]
fn report(session: &Session, party: Party, objects: [u8; 2], wrote: bool, address: usize) {
    session.report(Kind::Restrict, session.ids.agent(party.id).item, party.site, |finding| {
        let [own, other] = objects.map(|object| session.object(object.into()));
        let (what, earlier) =
            (if party.class.writes() { "write" } else { "read" }, if wrote { "written" } else { "read" });
        finding.message = format!(
            "{what} through '{}' of what was {earlier} through '{}', though restrict promises that they are apart",
            own.name, other.name
        );
        finding.target = own.target(address.wrapping_sub(own.region.start) as u64);
        finding.help = Some(Note::new("pass separate buffers, or remove restrict", None));
    });
}
