//! Giving a file to each place in the text that a program was built from: the project's own, or else a saved copy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lanecl_runtime::check::journal::{Coverage, Located, SourceFile, Summary};
use lanecl_runtime::check::{Location, TEXT};
use lanecl_runtime::checksum;

use super::project::{self, Project};

/// The folder for the copies, beside the report.
pub const FOLDER: &str = "lanecl-sources";

/// A path as a compiler that ran in `folder` would name it.
fn name(path: &Path, folder: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned()
}

fn texts(summary: &Summary) -> BTreeSet<Arc<str>> {
    let of_findings = summary.findings.iter().map(|found| &found.text);
    of_findings.chain(summary.coverage.keys().map(|file| &file.text)).flatten().cloned().collect()
}

fn move_location(location: &mut Location, project: &Project, text: &str, folder: &Path) -> Option<()> {
    let old = location.text.as_deref().filter(|_| location.file == TEXT)?;
    let (path, line, new) = project.place(text, location.line, old)?;
    let [before, after] = [old, new].map(|line| line.find(project::words(line)).unwrap_or(0) as u32);
    let column = if location.column == 0 { 0 } else { (location.column + after).saturating_sub(before).max(1) };
    *location = Location { file: name(path, folder), line, column, text: Some(new.into()) };
    Some(())
}

/// Adds the counts of each file to those that `destination` gives its lines. Branches keep their numbers.
fn move_coverage(coverage: &mut Coverage, mut destination: impl FnMut(&str, u32, &str) -> Option<(PathBuf, u32)>) {
    for (file, counts) in std::mem::take(coverage) {
        let lines: Vec<&str> = file.text.iter().flat_map(|text| text.lines()).collect();
        for ((line, branch), count) in counts {
            let own = file.text.as_deref().zip(lines.get((line as usize).wrapping_sub(1)));
            let (file, line) = match own.and_then(|(text, own)| destination(text, line, own)) {
                Some((path, line)) => (SourceFile { name: path.to_string_lossy().into_owned(), text: None }, line),
                None => (file.clone(), line),
            };
            *coverage.entry(file).or_default().entry((line, branch)).or_default() += count;
        }
    }
}

pub fn point_at_project(summary: &mut Summary) {
    let project = Project::search(&project::root(), &Vec::from_iter(&texts(summary)));
    for Located { item, folder, text, .. } in &mut summary.findings {
        let Some(text) = text else { continue };
        item.locations_mut().for_each(|location| _ = move_location(location, &project, text, folder));
    }
    move_coverage(&mut summary.coverage, |text, number, line| {
        project.place(text, number, line).map(|(path, number, _)| (path.into(), number))
    });
}

/// Saves the texts that are still pointed at, in a folder beside `report`. A text's name comes from its contents.
pub fn save_copies(summary: &mut Summary, report: &Path) {
    let folder = std::path::absolute(report).unwrap_or_default().with_file_name(FOLDER);
    let (warnings, mut saved) = (&mut summary.warnings, Vec::<(String, Option<PathBuf>)>::new());
    let mut save = |text: &str| {
        if let Some((_, path)) = saved.iter().rev().find(|(known, _)| known == text) {
            return path.clone();
        }
        let path = folder.join(format!("{:016x}.cl", checksum(text.as_bytes())));
        let outcome = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, text));
        let refusal =
            outcome.err().map(|reason| format!("cannot save a kernel's source in {}: {reason}", folder.display()));
        let path = refusal.is_none().then_some(path);
        warnings.extend(refusal);
        saved.push_mut((text.into(), path)).1.clone()
    };
    for Located { item, folder, text, .. } in &mut summary.findings {
        for location in item.locations_mut().filter(|location| location.file == TEXT) {
            if let Some(path) = text.as_deref().and_then(&mut save) {
                location.file = name(&path, folder);
            }
        }
    }
    move_coverage(&mut summary.coverage, |text, line, _| Some((save(text)?, line)));
}
