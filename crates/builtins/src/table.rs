//! A map from names to texts that needs no work, and no relocation, when the library loads.

pub(crate) struct Table {
    /// Each entry is its key on one line, and then its value.
    pub text: &'static str,
    /// Where each entry starts and ends, in order of keys.
    pub spans: &'static [[u32; 2]],
}

impl Table {
    pub fn get(&self, key: &str) -> Option<&'static str> {
        let index = self.spans.binary_search_by(|&span| self.entry(span).0.cmp(key)).ok()?;
        Some(self.entry(self.spans[index]).1)
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.spans.iter().map(|&span| self.entry(span).0)
    }

    fn entry(&self, [start, end]: [u32; 2]) -> (&'static str, &'static str) {
        self.text[start as usize..end as usize].split_once('\n').unwrap_or_default()
    }
}
