//! Argsort of a node's rows by their keys.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::{MAX_LANES, compress_store, count_true, lane_indices, load, padded_len, store};

use super::network::network_sort;
use super::radix::radix_sort;
use crate::memory::ensure_len;

/// Above this length the radix sort beats the network.
const MAX_NETWORK_LEN: usize = 4096;

/// A stable argsort of `u32` keys. It keeps its buffers between calls.
#[derive(Debug, Default)]
pub struct KeySorter {
    keys: Vec<u32>,
    indices: Vec<u32>,
    entries: Vec<u64>,
    scratch: Vec<u64>,
}

/// The result of [`KeySorter::sort`].
#[derive(Debug)]
pub struct SortedKeys<'a> {
    /// In ascending order.
    pub keys: &'a [u32],
    /// The input index of each key. Equal keys keep their order.
    pub indices: &'a [u32],
}

impl KeySorter {
    /// Sorts those of the first `len` keys that lie in `range`. `len` must be positive, and `keys` padded
    /// to [`padded_len`]. Setting `contains_all`, if all keys lie in `range`, skips the filter.
    #[inline(never)]
    #[simd]
    pub fn sort<S: Simd>(
        &mut self,
        simd: S,
        keys: &[u32],
        len: usize,
        range: RangeInclusive<u32>,
        contains_all: bool,
    ) -> SortedKeys<'_> {
        let (min_key, max_offset) = (*range.start(), range.end() - range.start());
        let selected = ensure_len(&mut self.keys, padded_len(len) + MAX_LANES);
        let indices = ensure_len(&mut self.indices, padded_len(len) + MAX_LANES);
        let count = if contains_all {
            for offset in (0..len).step_by(S::u32s::LEN) {
                store(load::<S, S::u32s>(simd, keys, offset) - min_key, selected, offset);
                store(lane_indices(simd) + offset as u32, indices, offset);
            }
            len
        } else {
            let count =
                filter_keys(simd, &keys[..padded_len(len)], len, (min_key, max_offset), indices);
            for (key, &index) in selected.iter_mut().zip(&indices[..count]) {
                *key = keys[index as usize] - min_key;
            }
            count
        };

        let (key_bits, index_bits) = (32 - max_offset.leading_zeros(), len.ilog2() + 1);
        if max_offset == 0 {
            selected[..count].fill(min_key);
        } else if count <= MAX_NETWORK_LEN && key_bits + index_bits < 32 {
            let padded_count = count.next_multiple_of(S::u32s::LEN);
            for offset in (0..padded_count).step_by(S::u32s::LEN) {
                let key: S::u32s = load(simd, selected, offset);
                let packed = key << index_bits | load::<S, S::u32s>(simd, indices, offset);
                let is_valid = (lane_indices(simd) + offset as u32).simd_lt(count as u32);
                store(is_valid.select(packed, S::u32s::splat(simd, u32::MAX)), selected, offset);
            }
            network_sort(simd, &mut selected[..padded_count]);
            for offset in (0..padded_count).step_by(S::u32s::LEN) {
                let packed: S::u32s = load(simd, selected, offset);
                store(packed & ((1 << index_bits) - 1), indices, offset);
                store((packed >> index_bits) + min_key, selected, offset);
            }
        } else {
            let pairs = selected[..count].iter().zip(&*indices);
            self.entries.clear();
            self.entries
                .extend(pairs.map(|(&key, &index)| u64::from(key) << 32 | u64::from(index)));
            radix_sort(&mut self.entries, &mut self.scratch, key_bits);
            for ((key, index), entry) in selected.iter_mut().zip(&mut *indices).zip(&self.entries) {
                (*key, *index) = ((entry >> 32) as u32 + min_key, *entry as u32);
            }
        }
        SortedKeys { keys: &selected[..count], indices: &indices[..count] }
    }
}

/// Writes the indices of those of the first `len` keys that are at most `max_offset` above `min_key`,
/// and returns their count.
#[inline(always)]
fn filter_keys<S: Simd>(
    simd: S,
    keys: &[u32],
    len: usize,
    (min_key, max_offset): (u32, u32),
    indices: &mut [u32],
) -> usize {
    let (mut count, mut index) = (0, lane_indices(simd));
    for keys in keys.chunks_exact(S::u32s::LEN) {
        let is_selected = (S::u32s::from_slice(simd, keys) - min_key).simd_le(max_offset);
        compress_store::<S>(index, is_selected, indices, count);
        count += count_true(is_selected);
        index += S::u32s::LEN as u32;
    }
    count - indices[..count].iter().rev().take_while(|&&index| index as usize >= len).count()
}
