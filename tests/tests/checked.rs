//! One test for each kernel under `checked/`: it draws its marked reports and no other, and its sound twin draws none.

use std::path::Path;
use std::sync::Arc;

use lanecl_runtime::check::{Checks, Finding, Kind};
use lanecl_runtime::*;
use libtest_mimic::{Arguments, Trial};

const BYTES: usize = 1024;
const SMALL_BYTES: usize = 256;

/// A line to blame, and pieces of its report.
struct Mark<'a> {
    kind: Kind,
    line: u32,
    pieces: Vec<&'a str>,
}

fn marks(source: &str) -> Vec<Mark<'_>> {
    let mark = |(line, text): (u32, _)| {
        let (name, pieces) = str::split_once(text, "// ")?.1.split_once(':')?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name)?;
        Some(Mark { kind, line, pieces: pieces.split('|').map(str::trim).collect() })
    };
    (1..).zip(source.lines()).filter_map(mark).collect()
}

/// The memory object that a parameter's name asks for.
fn memory(queue: &Queue, name: &str, out: &Arc<Memory>) -> Result<Arc<Memory>> {
    let (context, words) = (queue.context().clone(), Vec::from_iter(0..BYTES as u32 / 4));
    let (usage, counting) = (|kernel| Usage { kernel, ..Usage::ALL }, Contents::Copied(words.as_ptr().cast()));
    // SAFETY: `words` is as large as any of these.
    unsafe {
        match name {
            "out" | "out_again" => Ok(out.clone()),
            "spare" => Memory::zeroed(context, BYTES),
            "in" => Memory::buffer(context, usage(Access::READ), BYTES, counting),
            "sink" => Memory::buffer(context, usage(Access::WRITE), BYTES, counting),
            "fresh" => Memory::buffer(context, Usage::ALL, BYTES, Contents::Unset),
            "part" => Memory::zeroed(context, BYTES)?.sub_buffer(Usage::ALL, 128, 128),
            "mapped_to_read" | "mapped_to_write" => {
                let purpose = if name == "mapped_to_read" { Purpose::Reading } else { Purpose::Writing };
                let buffer = Memory::zeroed(context, BYTES)?;
                let (command, _) = buffer.map(&buffer.bytes(Rect::span(0, BYTES)?)?, purpose)?;
                queue.enqueue(command, &[])?.wait()?;
                Ok(buffer)
            }
            "image" => {
                // `CL_R` and `CL_UNSIGNED_INT32`.
                let (kind, format) = (ImageKind::TwoD, Format { order: 0x10B0, channel: 0x10DC });
                let image = Image { kind, format, size: [8, 8, 1], row_pitch: 0, slice_pitch: 0, mip_levels: 0 };
                Memory::image(context, Usage::ALL, image, counting)
            }
            _ => panic!("no argument is called '{name}'"),
        }
    }
}

/// Shared memory that holds a pointer to a live allocation and one to a freed allocation.
fn links(context: &Context) -> Result<usize> {
    let allocate = || context.allocate_shared(SMALL_BYTES, 0, Sharing::FREELY, None);
    let (links, live, freed) = (allocate()?, allocate()?, allocate()?);
    context.free_shared(freed as usize)?;
    // SAFETY: the allocation is new, aligned and large enough.
    unsafe { links.cast::<[*mut u8; 2]>().write([live, freed]) };
    Ok(links as usize)
}

fn findings(source: &str, name: &str, fault: &str, config: Config) -> Result<Vec<Finding>> {
    let context = Context::with_config(config);
    let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
    let program = Program::from_source(context.clone(), source.as_bytes());
    let built = program.build_with(&format!("-cl-std=CL3.0 -D FAULT(faulty,sound)={fault}"), config);
    assert!(built.is_ok(), "{}", program.build_info().log);
    let (kernel, out) = (Kernel::new(&program, name)?, Memory::zeroed(context.clone(), BYTES)?);
    let mut objects = Vec::new();
    for (index, parameter) in kernel.facts().info.args.iter().enumerate() {
        let argument = match parameter.name.as_str() {
            "none" => Argument::Pointer(0),
            "scratch" => Argument::Local(SMALL_BYTES),
            "twelve_bytes" => Argument::Bytes(&[0; 12]),
            "shared" => Argument::Pointer(context.allocate_shared(SMALL_BYTES, 0, Sharing::FREELY, None)? as usize),
            "links" => Argument::Pointer(links(&context)?),
            name => Argument::Memory(objects.push_mut(memory(&queue, name, &out)?)),
        };
        kernel.set_argument(index, argument)?;
    }
    // SAFETY: the kernel's only fault is one that is checked, and so not carried out.
    let launch = unsafe { kernel.launch(&queue, Grid { offset: None, global: &[64], local: Some(&[16]) }) }?;
    let event = queue.enqueue(launch, &[])?;
    event.wait()?;
    Ok(event.findings().to_vec())
}

fn configurations(marks: &[Mark], file: &str) -> Vec<Config> {
    let (mut all, mut marked) = (Checks::ALL, Checks::from_iter(marks.iter().map(|mark| mark.kind)));
    (all.strict, marked.strict) = (file == "strict", file == "strict");
    let base = Config { confined: file == "confined", dump: Settings::get().config.dump, ..Config::default() };
    // With every transform, a proof is tried however short the launch is.
    let portable = Config { backend: Backend::Cranelift, tuning: Tuning::Everything, ..base };
    let bases = [base, portable, Config { optimise: false, barriers: Some(Barriers::Fibers), ..base }];
    bases.into_iter().flat_map(|base| [all, marked].map(|checks| Config { checks, ..base })).collect()
}

fn is_marked(finding: &Finding, mark: &Mark) -> bool {
    let report = finding.to_string();
    // The source line holds the mark itself.
    let report: Vec<&str> = report.lines().filter(|line| !line.contains("// ")).collect();
    let is_reported = |piece: &&str| report.iter().any(|line| line.contains(piece));
    (finding.kind, finding.location.line) == (mark.kind, mark.line) && mark.pieces.iter().all(is_reported)
}

fn check(source: &str, name: &str, file: &str) -> Result<()> {
    let marks = marks(source);
    assert!(!marks.is_empty(), "no line is marked");
    if file == "strict" {
        let found = findings(source, name, "faulty", Config { checks: Checks::ALL, ..Config::default() })?;
        assert_eq!(found, [], "it is not only strict mode that minds");
    }
    for config in configurations(&marks, file) {
        let show =
            |found: &[Finding]| format!("{config:?}\n{}", String::from_iter(found.iter().map(Finding::to_string)));
        let found = findings(source, name, "faulty", config)?;
        let has_mark = |it: &Finding| marks.iter().any(|mark| (mark.kind, mark.line) == (it.kind, it.location.line));
        assert!(found.iter().all(has_mark), "a report has no mark, with {}", show(&found));
        let has_report = |mark| found.iter().any(|finding| is_marked(finding, mark));
        assert!(marks.iter().all(has_report), "a mark has no report, with {}", show(&found));
        let found = findings(source, name, "sound", config)?;
        assert!(found.is_empty(), "the sound twin is blamed, with {}", show(&found));
    }
    Ok(())
}

fn trials(path: &Path) -> Vec<Trial> {
    let file = path.file_stem().unwrap().to_str().unwrap();
    let trial = |source: &str| {
        let (name, _) = source.split_once("kernel void ").and_then(|(_, rest)| rest.split_once('(')).expect(source);
        let (source, name, own_file) = (source.to_owned(), name.to_owned(), file.to_owned());
        Trial::test(format!("{file}/{name}"), move || Ok(check(&source, &name, &own_file)?))
    };
    std::fs::read_to_string(path).unwrap().split("\n\n").map(trial).collect()
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("checked");
    let mut all: Vec<Trial> = folder.read_dir().unwrap().flat_map(|entry| trials(&entry.unwrap().path())).collect();
    all.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), all).exit();
}
