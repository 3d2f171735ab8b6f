//! The files of a checked program, for `lanecl check`. One that was given as text is not on any disk, so it is sent too.

use std::collections::BTreeMap;
use std::sync::Arc;

use lanecl_ir::{EntityRef, Module};

use super::journal::{self, SourceFile};
use super::{Finding, Mark};

/// The name of the text that a program was built from.
pub const TEXT: &str = lanecl_frontend::Unit::NAME;

/// By the module's numbers for them.
pub(crate) struct Sources(Vec<SourceFile>);

impl Sources {
    pub(crate) fn new(module: &Module) -> Self {
        let mut lines: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
        for (&(file, line), text) in module.lines.iter().filter(|((file, _), _)| module.files[*file] == TEXT) {
            // `#line` can name any number.
            if let Some(index) =
                (line as usize).checked_sub(1).filter(|&index| index < 16 * module.lines.len() + 100_000)
            {
                let own = lines.entry(file.index()).or_default();
                own.resize(own.len().max(index + 1), "");
                own[index] = text;
            }
        }
        let text = |file: usize| Some(Arc::from(lines.get(&file)?.join("\n") + "\n"));
        Self(
            module
                .files
                .iter()
                .map(|(file, name)| SourceFile { name: name.clone(), text: text(file.index()) })
                .collect(),
        )
    }

    #[cfg(feature = "debugging")]
    pub(crate) fn files(&self) -> &[SourceFile] {
        &self.0
    }

    /// The text that a finding's places are in, if any is.
    pub(crate) fn text_of(&self, finding: &Finding) -> Option<&Arc<str>> {
        let location = finding.locations().find(|location| location.file == TEXT)?;
        let mut texts = self.0.iter().filter_map(|file| file.text.as_ref());
        let has_it =
            |text: &&Arc<str>| text.lines().nth((location.line as usize).wrapping_sub(1)) == location.text.as_deref();
        texts.clone().find(has_it).or_else(|| texts.next())
    }

    pub(crate) fn add_coverage(&self, counts: impl IntoIterator<Item = (Mark, u64)>) {
        let mut by_file: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        for (Mark { file, line, branch }, count) in counts {
            by_file.entry(file).or_default().push(((line, branch), count));
        }
        by_file.into_iter().for_each(|(file, counts)| journal::add_coverage(&self.0[file as usize], counts));
    }
}
