//! Dedicated bins for keys that many rows share: a column's mode, and its missing values.
//!
//! In the bounded search, a bin with such a key has too loose an upper bound to be skipped, and is slow to
//! sort. So the key gets its own bin, followed by an empty one whose bound covers the key's only split.
//! Without that, fits on flights and movies take up to 7% longer.
//!
//! ```text
//! uniform bins:     | 0 1 2 3 | 4 5 6 7         | 8 9 …
//! if 5 is frequent: | 0 1 2 3 | 4 | 5 | | 6 7   | 8 9 …
//! ```

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use simd::{load, store};
use tree_core::memory::ensure_len;

use super::split_info::MissingPosition;
use crate::criterion::traits::BinMapping;

const EXTRA_BINS_PER_KEY: usize = 3;

#[derive(Default)]
pub struct FrequentKeys {
    /// In ascending order.
    keys: Vec<u32>,
    row_bins: Vec<u32>,
}

impl FrequentKeys {
    /// Selects the frequent keys within `key_range`.
    #[inline(always)]
    pub fn select_keys(
        &mut self,
        mode_rank: Option<u32>,
        missing: MissingPosition,
        key_range: RangeInclusive<u32>,
    ) {
        let (is_first, is_last) =
            (missing == MissingPosition::First, missing == MissingPosition::Last);
        let mode_key =
            mode_rank.map(|rank| rank + u32::from(is_first)).filter(|key| key_range.contains(key));
        self.keys.clear();
        for key in
            [is_first.then_some(*key_range.start()), mode_key, is_last.then_some(*key_range.end())]
        {
            if let Some(key) = key
                && self.keys.last() != Some(&key)
            {
                self.keys.push(key);
            }
        }
    }

    /// Returns keys and a mapping under which each frequent key has its own bin.
    #[inline(always)]
    pub fn assign_dedicated_bins<'a, S: Simd>(
        &'a mut self,
        simd: S,
        keys: &'a [u32],
        uniform: BinMapping,
    ) -> (&'a [u32], BinMapping) {
        if self.keys.is_empty() {
            return (keys, uniform);
        }
        let bins = ensure_len(&mut self.row_bins, keys.len());
        for offset in (0..keys.len()).step_by(S::u32s::LEN) {
            let key: S::u32s = load(simd, keys, offset);
            let mut bin = (key - uniform.min_key) >> uniform.shift;
            for &frequent in &self.keys {
                bin = key.simd_lt(frequent).select(
                    bin,
                    key.simd_eq(frequent).select(bin + 1, bin + EXTRA_BINS_PER_KEY as u32),
                );
            }
            store(bin, bins, offset);
        }
        (
            bins,
            BinMapping {
                min_key: 0,
                shift: 0,
                bin_count: uniform.bin_count + EXTRA_BINS_PER_KEY * self.keys.len(),
            },
        )
    }

    #[inline(always)]
    pub fn dedicated_bins(&self, uniform: BinMapping) -> impl Iterator<Item = usize> {
        self.keys
            .iter()
            .enumerate()
            .map(move |(index, &key)| uniform.get_bin(key) + EXTRA_BINS_PER_KEY * index + 1)
    }

    /// The smallest key in `bin` or a later bin.
    #[inline(always)]
    pub fn find_first_key(&self, uniform: BinMapping, mut bin: usize) -> u64 {
        let mut min_key = 0;
        for &key in &self.keys {
            match bin.saturating_sub(uniform.get_bin(key)) {
                0 => break,
                1 => return key.into(),
                distance => {
                    (bin, min_key) = (bin - distance.min(EXTRA_BINS_PER_KEY), u64::from(key) + 1)
                }
            }
        }
        min_key.max(u64::from(uniform.min_key) + ((bin as u64) << uniform.shift))
    }
}
