//! What the cache holds of a kernel: its summary, and for each key the best code so far and what tuning has yet to try.

use std::path::Path;

use lanecl_ir::Module;
use lanecl_jit::{Artifact, Change, Summary, Target};
use serde::{Deserialize, Serialize};

use super::compiler::Compiler;
use super::variant::Variant;
use crate::config::Config;
use crate::{cache, inspect};

/// The most recently stored of a kernel's variants are kept.
const MOST_VARIANTS: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKernel {
    pub(super) summary: Summary,
    /// The newest comes first.
    pub(super) variants: Vec<StoredVariant>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredVariant {
    /// Its changes are those that have not been tried.
    pub(super) artifact: Artifact,
    pub(super) compile_ns: u64,
}

/// It stands for all that shapes a program's code, but for what a launch fixes.
pub(super) fn key(module: &Module, config: &Config, target: Target) -> Option<cache::Key> {
    let inputs = (env!("COMPILER_FINGERPRINT"), module, config.options(), config.tuning, target);
    config.cache.map(|_| cache::Key::of(inputs))
}

impl Compiler {
    /// There is none while anyone watches the compiler, since stored code would leave nothing to show.
    fn cache_entry(&self, kernel: usize) -> Option<(&Path, cache::Key)> {
        let folder = self.config.cache.filter(|_| !inspect::is_watched(self.config.dump))?;
        Some((folder, self.cache_key?.part(kernel)))
    }

    pub(super) fn read_stored(&self, kernel: usize) -> Option<StoredKernel> {
        let (folder, key) = self.cache_entry(kernel)?;
        postcard::from_bytes(&cache::read(folder, key)?).ok()
    }

    /// Adds a variant to those that any process has stored. Of two that do so at once, one loses its addition.
    pub(super) fn store(&self, kernel: usize, variant: &Variant, untried: &[Change]) {
        let Some((folder, key)) = self.cache_entry(kernel) else { return };
        let fresh = || Some(StoredKernel { summary: self.prepare(kernel).ok()?.summary.clone(), variants: Vec::new() });
        let Some(mut stored) = self.read_stored(kernel).or_else(fresh) else { return };
        let mut artifact = variant.artifact.clone();
        artifact.changes = untried.into();
        stored.variants.retain(|other| other.artifact.key != artifact.key);
        stored.variants.insert(0, StoredVariant { artifact, compile_ns: variant.compile_ns });
        stored.variants.truncate(MOST_VARIANTS);
        while let Ok(bytes) = postcard::to_allocvec(&stored) {
            if bytes.len() <= cache::LARGEST_ENTRY || stored.variants.pop().is_none() {
                return cache::write(folder, key, &bytes);
            }
        }
    }
}
