//! A seeded order of work-groups, computed one at a time, since a range may have too many for a table.

/// A permutation of `0..count`.
pub(super) struct Shuffle {
    count: u64,
    /// All ones, over the bits that a number below `count` needs.
    mask: u64,
    keys: [u64; 4],
}

impl Shuffle {
    pub(super) fn new(seed: u64, count: u64) -> Self {
        let key = |round: usize| {
            let mixed = seed.wrapping_add((round as u64 + 1).wrapping_mul(GOLDEN)).wrapping_mul(GOLDEN);
            (mixed ^ mixed >> 32).wrapping_mul(GOLDEN).rotate_right(32)
        };
        Self { count, mask: u64::MAX >> (count.saturating_sub(1) | 1).leading_zeros(), keys: std::array::from_fn(key) }
    }

    /// What comes at `position`, which is below the count.
    pub(super) fn at(&self, position: u64) -> u64 {
        // Following the larger permutation's cycle until it comes back into the range permutes the range.
        let mut value = self.scramble(position);
        while value >= self.count {
            value = self.scramble(value);
        }
        value
    }

    /// A permutation of `0..=mask`: each step can be undone.
    fn scramble(&self, value: u64) -> u64 {
        let half = self.mask.count_ones().div_ceil(2);
        self.keys.iter().fold(value, |value, key| {
            let product = value.wrapping_add(*key).wrapping_mul(key.rotate_right(32) | 1) & self.mask;
            product ^ product >> half
        })
    }
}

/// 2^64 over the golden ratio.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

#[cfg(test)]
mod tests {
    use super::*;

    fn order(seed: u64, count: u64) -> Vec<u64> {
        let shuffle = Shuffle::new(seed, count);
        (0..count).map(|position| shuffle.at(position)).collect()
    }

    #[test]
    fn each_group_comes_once() {
        for (seed, count) in (1..300).chain([1023, 1024, 1025]).map(|count| (count % 7, count)) {
            let mut order = order(seed, count);
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count), "seed {seed}, count {count}");
        }
        assert!(Shuffle::new(1, u64::MAX).at(u64::MAX - 1) < u64::MAX);
    }

    #[test]
    fn seeds_give_different_orders_with_no_trend() {
        assert_ne!(order(1, 100), order(2, 100));
        for seed in 1..20 {
            let rises = order(seed, 1000).windows(2).filter(|pair| pair[0] < pair[1]).count();
            assert!((400..600).contains(&rises), "seed {seed} rises {rises} times");
        }
        assert!((1..20).any(|seed| order(seed, 2) == [1, 0]));
    }
}
