//! What a launch would be told of its memory.

use std::sync::Arc;

use super::*;
use crate::launch::checked_memory::{LaunchMemory, Pointee};
use crate::*;

fn queue(checks: Checks) -> Queue {
    Queue::new(Context::with_config(Config { checks, ..Config::default() }), Device::root(), QueueMode::default())
}

fn run(queue: &Queue, command: Command) {
    queue.enqueue(command, &[]).unwrap().wait().unwrap();
}

fn unset_buffer(queue: &Queue, size: usize) -> Arc<Memory> {
    // SAFETY: no pointer is given.
    unsafe { Memory::buffer(queue.context().clone(), Usage::ALL, size, Contents::Unset) }.unwrap()
}

fn span(buffer: &Arc<Memory>, offset: usize, size: usize) -> Window {
    buffer.bytes(Rect::span(offset, size).unwrap()).unwrap()
}

/// The offsets of the bytes that count as set.
fn set_bytes(buffer: &Memory) -> Vec<usize> {
    let region = buffer.region();
    assert_ne!(region.shadow, 0);
    // SAFETY: there is a byte for each of the buffer's, and no command is running.
    let unset = unsafe { std::slice::from_raw_parts(region.shadow as *const u8, region.bytes) };
    (0..region.bytes).filter(|&offset| unset[offset] == 0).collect()
}

#[test]
fn only_a_buffer_without_contents_has_unset_bytes_and_only_for_that_check() {
    assert_eq!(unset_buffer(&queue(Checks::from_iter([Kind::Access])), 8).region().shadow, 0);
    let queue = queue(Checks::ALL);
    assert_eq!(Memory::zeroed(queue.context().clone(), 8).unwrap().region().written, Written::All);
    assert_eq!(set_bytes(&unset_buffer(&queue, 8)), []);
}

#[test]
fn the_rest_of_a_large_buffer_stays_unset_around_what_is_written() {
    let queue = queue(Checks::ALL);
    let buffer = unset_buffer(&queue, 300_001);
    run(&queue, Command::fill(span(&buffer, 65_535, 2), &[7]).unwrap());
    run(&queue, Command::copy(span(&buffer, 65_536, 2), span(&buffer, 299_999, 2)).unwrap());
    assert_eq!(set_bytes(&buffer), [65_535, 65_536, 299_999]);
}

#[test]
fn a_copy_carries_unset_bytes_until_all_are_replaced() {
    let queue = queue(Checks::ALL);
    let (fresh, target) = (unset_buffer(&queue, 8), Memory::zeroed(queue.context().clone(), 6).unwrap());
    run(&queue, Command::fill(span(&fresh, 2, 1), &[7]).unwrap());
    run(&queue, Command::copy(span(&fresh, 0, 4), span(&target, 1, 4)).unwrap());
    assert_eq!((set_bytes(&target), target.region().written), (vec![0, 3, 5], Written::Some));
    run(&queue, Command::fill(span(&target, 0, 6), &[7]).unwrap());
    assert_eq!(target.region().written, Written::All);
}

#[test]
fn transfers_and_mappings_set_exactly_their_bytes() {
    let queue = queue(Checks::ALL);
    let (parent, zeroes) = (unset_buffer(&queue, 256), Memory::zeroed(queue.context().clone(), 8).unwrap());
    let child = parent.sub_buffer(Usage::ALL, 128, 64).unwrap();
    run(&queue, Command::fill(parent.bytes(Rect::new([1, 0, 0], [2, 2, 1], 8, 0).unwrap()).unwrap(), &[7]).unwrap());
    run(&queue, Command::copy(span(&zeroes, 0, 2), span(&child, 4, 2)).unwrap());
    run(&queue, parent.map(&span(&parent, 20, 2), Purpose::Reading).unwrap().0);
    run(&queue, parent.map(&span(&parent, 130, 1), Purpose::Writing).unwrap().0);
    assert_eq!((set_bytes(&parent), set_bytes(&child)), (vec![1, 2, 9, 10, 130, 132, 133], vec![2, 4, 5]));

    let (kind, format) = (ImageKind::OneDBuffer, Format { order: 0x10B0, channel: 0x10DA });
    child
        .image_view(Usage::ALL, Image { kind, format, size: [8, 1, 1], row_pitch: 0, slice_pitch: 0, mip_levels: 0 })
        .unwrap();
    assert_eq!((child.region().shadow, child.region().written), (0, Written::All));
}

#[test]
fn a_mapping_counts_while_its_commands_say_so_and_where_it_overlaps() {
    let queue = queue(Checks::ALL);
    let parent = unset_buffer(&queue, 256);
    let [low, high] = [0, 128].map(|origin| parent.sub_buffer(Usage::ALL, origin, 128).unwrap());
    let states = || [&parent, &low, &high].map(|buffer| buffer.region().mapped);
    let step = |command, before, after| {
        let gate = Event::user(queue.context().clone());
        let event = queue.enqueue(command, std::slice::from_ref(&gate)).unwrap();
        assert_eq!(states(), before);
        gate.end_user_event(Status::COMPLETE).unwrap();
        event.wait().unwrap();
        assert_eq!(states(), after);
    };
    let (command, mapping) = high.map(&span(&high, 0, 4), Purpose::Writing).unwrap();
    let (none, mapped) = ([Mapped::No; 3], [Mapped::ForWriting, Mapped::No, Mapped::ForWriting]);
    step(command, none, mapped);
    let address = mapping.address();
    drop(mapping);
    step(high.unmap(high.remove_mapping(address).unwrap()), mapped, none);
}

#[test]
fn shared_memory_keeps_its_flags_and_is_remembered_when_freed() {
    let queue = queue(Checks::BOUNDS);
    let context = queue.context();
    let sharing = Sharing { kernel: Access::READ, is_coarse: true };
    let start = context.allocate_shared(16, 0, sharing, None).unwrap() as usize;
    let arguments = [Pointee::Address(start + 4), Pointee::Nothing];
    let memory = || LaunchMemory::now(context, &arguments, &lanecl_check::Sharing::default(), |_| {});
    let region = Region { start, bytes: 16, readable: true, ..Region::default() };
    assert_eq!([0, 1, 2].map(|index| memory().argument(index)), [Some(region), None, None]);
    assert_eq!([start + 16, start + 17].map(|address| memory().find(address)), [Some(region), None]);

    run(&queue, Command::map_shared(context, start, 8, Purpose::Writing));
    assert_eq!(memory().argument(0), Some(region));
    run(&queue, Command::map_shared(context, start, 16, Purpose::Reading));
    assert_eq!(memory().argument(0), Some(Region { mapped: Mapped::ForReading, ..region }));
    run(&queue, Command::unmap_shared(context, start));

    context.free_shared(start).unwrap();
    assert_eq!(memory().argument(0), Some(Region { freed: true, ..region }));
    assert!(context.shared_allocation(start).is_none() && context.free_shared(start).is_err());
    // These pages are never touched, so they cost nothing.
    for _ in 0..9 {
        context.free_shared(context.allocate_shared(32 << 20, 0, sharing, None).unwrap() as usize).unwrap();
    }
    assert_eq!(memory().argument(0), None);
}

pub(super) fn finding() -> Finding {
    let location = Location { file: "a\tb%0A.cl".into(), line: 2, column: 3, text: Some("x\n\u{1b}%".into()) };
    Finding {
        kind: Kind::DataRace,
        message: String::new(),
        location: location.clone(),
        kernel: "k".into(),
        work_item: [5, 6, 7],
        target: Some(Target { name: "out".into(), size: 8, offset: -4 }),
        note: Some(Note { message: "other".into(), location: Some(location), work_item: Some([1, 2, 3]) }),
        help: None,
        count: 2,
        on_host: false,
    }
}

#[test]
fn a_missing_line_is_read_from_a_regular_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.cl");
    std::fs::write(&path, "one\r\ntwo\r\n").unwrap();
    let text = |path: &std::path::Path, line| {
        let location = Location { file: path.display().to_string(), line, column: 1, text: None };
        let mut finding = Finding { location, ..finding() };
        add_source_lines(&mut finding);
        finding.location.text
    };
    assert_eq!(
        [text(&path, 2), text(&path, 0), text(&path, 3), text(folder.path(), 1)],
        [Some("two".into()), None, None, None]
    );
}
