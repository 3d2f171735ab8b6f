use std::io::Write;

use super::writer::Writer;
use super::*;
use crate::check::tests::finding;

fn journal() -> (tempfile::TempDir, Journal, [Writer; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::create(folder.path().join("journal")).unwrap();
    let mut writers = <[Writer; 2]>::default();
    writers.iter_mut().for_each(|writer| writer.open(journal.folder()).unwrap());
    (folder, journal, writers)
}

fn findings(journal: &Journal) -> Vec<Finding> {
    journal.read().findings.into_iter().map(|found| found.item).collect()
}

fn causes(journal: &Journal) -> Vec<Cause> {
    journal.read().gaps.iter().map(|gap| gap.cause).collect()
}

#[test]
fn findings_merge_by_place_and_a_sighting_counts_only_until_its_launch_ends() {
    let (_folder, journal, [mut first, mut second]) = journal();
    let sighting = Finding { work_item: [0; 3], count: 0, ..finding() };
    first.append_finding(&sighting, None).unwrap();
    assert_eq!(findings(&journal), [Finding { count: 1, ..sighting }]);

    let earlier = Finding { work_item: [1, 0, 0], ..finding() };
    let other = Finding { kind: Kind::Access, target: None, note: None, ..finding() };
    [&other, &finding(), &finding()].into_iter().for_each(|finding| first.append_finding(finding, None).unwrap());
    second.append_finding(&earlier, None).unwrap();
    assert_eq!((findings(&journal), causes(&journal)), (vec![Finding { count: 6, ..earlier }, other], vec![]));
}

#[test]
fn two_spellings_of_a_file_are_one_place() {
    let (folder, journal, mut writers) = journal();
    std::fs::write(folder.path().join("k.cl"), "").unwrap();
    for (writer, name) in writers.iter_mut().zip(["k.cl", "journal/../k.cl"]) {
        let location = Location { file: folder.path().join(name).display().to_string(), ..finding().location };
        writer.append_finding(&Finding { location, ..finding() }, None).unwrap();
    }
    assert_eq!(findings(&journal).iter().map(|finding| finding.count).collect::<Vec<_>>(), [4]);
}

#[test]
fn a_launch_is_unfinished_until_it_is_dropped() {
    let (_folder, journal, [mut writer, _]) = journal();
    let [a, b, again] = ["a", "b", "b"].map(|kernel| writer.enqueue(kernel).unwrap());
    writer.start("b").unwrap();
    drop((a, b));
    let summary = journal.read();
    assert_eq!(summary.gaps.iter().map(|gap| gap.kernel.as_deref()).collect::<Vec<_>>(), [Some("b")]);
    assert_eq!((summary.kernels, summary.processes, journal.writers().len()), (["b".into()].into(), 2, 2));
    drop(again);
    assert_eq!(causes(&journal), []);
}

#[test]
fn any_damage_is_a_gap() {
    let damages: [fn(&std::path::Path); 4] = [
        |folder| std::fs::remove_dir_all(folder).unwrap(),
        |folder| std::fs::remove_file(folder.join(INTACT)).unwrap(),
        |folder| std::fs::write(folder.join("short"), "").unwrap(),
        |folder| {
            let path = folder.join(format!("{}.0", std::process::id()));
            std::fs::OpenOptions::new().append(true).open(path).unwrap().write_all(b"\x09\x01\x05ab").unwrap();
        },
    ];
    // Windows lets nobody remove a mapped file.
    for damage in &damages[usize::from(cfg!(windows))..] {
        let (_folder, journal, _) = journal();
        damage(journal.folder());
        assert_eq!(causes(&journal), [Cause::Failure]);
    }
}
