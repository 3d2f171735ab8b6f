//! Compiling a kernel before its first launch, for the kind of launch that most kernels get.

use std::sync::Arc;

use lanecl_abi::check::Kind;
use lanecl_jit::{Change, Key, KnownArgs, Layout, MOST_ROWS, Summary, Transform};

use super::compiler::Compiler;
use super::variant::Variant;

/// A wrong forecast keeps a worker from other work, so a larger kernel gets none.
const MOST_INSTRUCTIONS: usize = 20_000;

impl Compiler {
    pub(crate) fn ignores_groups(&self, kernel: usize, summary: &Summary) -> bool {
        let synchronises = summary.catalogue.as_ref().is_some_and(|catalogue| catalogue.sharing.synchronises);
        let keeps_groups = self.config.keeps_groups || (synchronises && self.config.checks.contains(Kind::DataRace));
        self.kernels[kernel].ignores_groups && !summary.waits && !keeps_groups
    }

    /// The most lanes that a launch over a range is given.
    pub(crate) fn most_lanes(&self) -> u32 {
        self.target.most_lanes()
    }

    /// The key of a large range with round sizes, over separate buffers. There is none if it would need a guess at
    /// the local size or at an image's format.
    fn likely_key(&self, kernel: usize, summary: &Summary) -> Option<Key> {
        let own = &self.kernels[kernel];
        let range = Layout::Range {
            dimension: summary.lane_dimension,
            widest: summary.lanes.unwrap_or(self.most_lanes()),
            ragged: false,
            tallest: if own.has_loops && summary.outer_ids { MOST_ROWS } else { 1 },
        };
        let layout = if self.ignores_groups(kernel, summary) { range } else { Layout::Groups };
        let local = match layout == Layout::Groups || summary.group_geometry {
            true => Some(own.info.required_group_size?.map(|size| size as u32)),
            false => None,
        };
        let [uniform, zero_offset, fits_32_bits, separate, exceeds_cache] = [true; 5];
        let known_args = KnownArgs::new();
        (summary.fixed_args.is_empty() && own.reach(&self.module).instructions <= MOST_INSTRUCTIONS).then_some(Key {
            layout,
            local,
            uniform,
            zero_offset,
            fits_32_bits,
            separate,
            exceeds_cache,
            known_args,
        })
    }

    /// The code for the likely key, unless the cache had some or a launch has come first.
    pub(super) fn forecast(&self, kernel: usize) -> Option<&Arc<Variant>> {
        let compile = || {
            let loaded = self.summary(kernel).ok().filter(|loaded| loaded.variants.is_empty())?;
            self.compile(kernel, self.likely_key(kernel, &loaded.summary)?, self.first_choice()).ok().map(Arc::new)
        };
        self.stages[kernel].forecast.get_or_init(compile)?.as_ref()
    }

    /// The forecast's code, if there is a forecast and it serves this key.
    pub(super) fn forecast_for(&self, kernel: usize, summary: &Summary, key: &Key) -> Option<Arc<Variant>> {
        // The size of the buffers only decides whether tuning tries stores that bypass the cache.
        let is_likely = self.likely_key(kernel, summary) == Some(Key { exceeds_cache: true, ..key.clone() });
        if !self.stages[kernel].forecast.is_begun() {
            self.stages[kernel].forecast.get_or_init(|| None);
        }
        let variant = is_likely.then(|| self.forecast(kernel))??;
        if key.exceeds_cache {
            return Some(variant.clone());
        }
        let mut artifact = variant.artifact.clone();
        artifact.key.exceeds_cache = false;
        artifact.changes.retain(|&change| change != Change::Toggle(Transform::NonTemporalStores));
        self.load(artifact, variant.compile_ns).ok().map(Arc::new)
    }
}
