//! Computes the ranks of one column: by hashing if it has few distinct values, and otherwise by sorting.
//!
//! Hashing runs for up to 4,096 distinct values, with at least eight rows for each. Without it, ranking
//! diamonds, flights or Letter takes 2.4 to 3.3 times as long, and one tree on Letter 44% longer. The table is
//! specialized, because with `foldhash`'s map ranking Letter or diamonds takes up to 18% longer.

use simd::prefetch;

use super::column::{PADDING_BYTES, RankedColumn};
use crate::memory::huge_pages;
use crate::sort::radix_sort;
use crate::structure::node::{MISSING_KEY, from_ordered_bits, to_ordered_bits};

#[derive(Default)]
pub struct RankEncoder {
    ranks: Vec<u32>,
    entries: Vec<u64>,
    scratch: Vec<u64>,
}

impl RankEncoder {
    /// `values` must not be empty.
    pub fn rank_column(&mut self, values: &[f64], is_categorical: bool) -> RankedColumn {
        huge_pages::resize(&mut self.ranks, values.len());
        let values = self.rank_by_hash(values).unwrap_or_else(|| self.rank_by_sort(values));
        let max_rank = values.len() - 1;
        let missing_rank = values[max_rank].is_nan().then_some(max_rank as u32);
        let (rank_bytes, bytes) = match max_rank {
            0..=0xff => (1, self.pack_ranks::<1>()),
            0x100..=0xffff => (2, self.pack_ranks::<2>()),
            0x1_0000..=0xff_ffff => (3, self.pack_ranks::<3>()),
            _ => (4, self.pack_ranks::<4>()),
        };
        RankedColumn {
            bytes,
            rank_bytes,
            row_offset: 0,
            rank_mask: u32::MAX >> (32 - 8 * rank_bytes),
            values: values.into(),
            missing_rank,
            mode_rank: if is_categorical { None } else { self.estimate_mode_rank(missing_rank) },
            is_categorical,
        }
    }

    /// The most frequent non-missing rank in a sample of the rows, if it occurs at least four times.
    fn estimate_mode_rank(&self, missing_rank: Option<u32>) -> Option<u32> {
        const SAMPLED_ROWS: usize = 64;
        let sample = self.ranks.iter().step_by(self.ranks.len().div_ceil(SAMPLED_ROWS));
        let mut sample = Vec::from_iter(sample.copied().filter(|&rank| Some(rank) != missing_rank));
        sample.sort_unstable();
        let longest_run = sample.chunk_by(u32::eq).max_by_key(|run| run.len())?;
        (longest_run.len() >= 4).then_some(longest_run[0])
    }

    fn pack_ranks<const RANK_BYTES: usize>(&self) -> Vec<u8> {
        let mut bytes = huge_pages::allocate_zeroed(self.ranks.len() * RANK_BYTES + PADDING_BYTES);
        for (bytes, rank) in bytes.chunks_exact_mut(RANK_BYTES).zip(&self.ranks) {
            bytes.copy_from_slice(&rank.to_le_bytes()[..RANK_BYTES]);
        }
        bytes
    }

    /// Sorts only the distinct values, and returns them. Returns `None` once they exceed the limit.
    fn rank_by_hash(&mut self, values: &[f64]) -> Option<Vec<f64>> {
        // No value has these ordered bits.
        const EMPTY: u64 = MISSING_KEY - 1;
        const MAX_PROBES: usize = 32;
        let max_distinct = (values.len() / 8).min(4096);
        let slot_count = (8 * max_distinct).max(2).next_power_of_two();
        self.entries.clear();
        self.entries.resize(slot_count + MAX_PROBES, EMPTY);

        let mut distinct = Vec::new();
        for (&value, row_slot) in values.iter().zip(&mut self.ranks) {
            let key = to_ordered_bits(value);
            let hash = (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let first_slot = (hash >> (64 - slot_count.ilog2())) as usize;
            let mut slot = first_slot;
            while self.entries[slot] != key {
                if distinct.len() >= max_distinct || slot + 1 == first_slot + MAX_PROBES {
                    return None;
                } else if self.entries[slot] == EMPTY {
                    self.entries[slot] = key;
                    distinct.push((key, slot));
                } else {
                    slot += 1;
                }
            }
            *row_slot = slot as u32;
        }
        distinct.sort_unstable();
        (0..).zip(&distinct).for_each(|(rank, &(_, slot))| self.entries[slot] = rank);
        self.ranks.iter_mut().for_each(|slot| *slot = self.entries[*slot as usize] as u32);
        Some(distinct.into_iter().map(|(key, _)| from_ordered_bits(key)).collect())
    }

    /// Radix-sorts the rows by the high half of their ordered bits, then resolves the few ties on all
    /// bits. Returns the distinct values.
    fn rank_by_sort(&mut self, values: &[f64]) -> Vec<f64> {
        // `ranks` holds the low halves meanwhile, in half the cache that the values would take.
        let to_entry = |((&value, low_half), row): ((&f64, &mut u32), u64)| {
            *low_half = to_ordered_bits(value) as u32;
            to_ordered_bits(value) >> 32 << 32 | row
        };
        self.entries.clear();
        huge_pages::reserve(&mut self.entries, values.len());
        self.entries
            .extend(values.iter().zip(&mut self.ranks).zip(0..values.len() as u64).map(to_entry));
        radix_sort(&mut self.entries, &mut self.scratch, 32);

        // A separate loop lets the cache misses overlap.
        let (entries, keys) = (&mut self.entries[..], &mut self.scratch);
        keys.clear();
        keys.extend(entries.iter().enumerate().map(|(index, &entry)| {
            prefetch(self.ranks.as_ptr().wrapping_add(get_prefetch_row(entries, index)));
            entry >> 32 << 32 | u64::from(self.ranks[entry as u32 as usize])
        }));
        let (mut index, mut ties) = (1, Vec::new());
        while index < keys.len() {
            if keys[index - 1] > keys[index] {
                let is_tied = |key: &&u64| **key >> 32 == keys[index] >> 32;
                let start = index - keys[..index].iter().rev().take_while(is_tied).count();
                let tied_keys = keys[start..].iter().take_while(is_tied).copied();
                ties.clear();
                ties.extend(tied_keys.zip(entries[start..].iter().copied()));
                ties.sort_unstable();
                for (destination, &tie) in (start..).zip(&ties) {
                    (keys[destination], entries[destination]) = tie;
                }
                index = start + ties.len();
            }
            index += 1;
        }

        let (mut rank, mut previous_key) = (0, keys[0]);
        for index in 0..keys.len() {
            prefetch(self.ranks.as_ptr().wrapping_add(get_prefetch_row(entries, index)));
            rank += usize::from(keys[index] != previous_key);
            previous_key = keys[index];
            (self.ranks[entries[index] as u32 as usize], keys[rank]) = (rank as u32, previous_key);
        }
        huge_pages::collect(keys[..rank + 1].iter().map(|&key| from_ordered_bits(key)))
    }
}

/// The row of an entry far enough past `index` for its prefetch to complete in time.
#[inline(always)]
fn get_prefetch_row(entries: &[u64], index: usize) -> usize {
    entries[(index + 32).min(entries.len() - 1)] as u32 as usize
}
