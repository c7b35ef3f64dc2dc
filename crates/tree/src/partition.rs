//! The rows of all pending nodes, partitioned by node, as a stack.
//!
//! The node being split is always on top, so full vectors can be read and written past its end.

use fearless_simd::prelude::*;
use simd::{MAX_LANES, compress_store, count_true, lane_indices, load, padded_len, store};
use tree_core::LeafPayload;
use tree_core::memory::ensure_len;
use tree_core::ranks::{RankMatrix, RowIndices};

/// A row's index, and its multiplicity in the sample.
pub type SampledRow = (u32, u32);

/// The distinct rows of one node. An index into them is a *local row*.
///
/// Both slices are padded to full vectors with copies of the first row, of multiplicity 0.
#[derive(Clone, Copy)]
pub struct NodeRows<'a> {
    pub indices: RowIndices<'a>,
    pub multiplicities: &'a [u32],
    pub distinct_count: usize,
    /// The sum of the multiplicities.
    pub sample_count: usize,
}

/// A row of a small node, stored outside the partition.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct PackedRow {
    pub index: u32,
    pub multiplicity: u32,
    /// The row's target, encoded as a leaf of this row alone.
    pub leaf_payload: LeafPayload,
}

/// The location and size of a node in a [`RowPartition`].
#[derive(Clone, Copy)]
pub struct RowRange {
    pub start: usize,
    pub distinct_count: usize,
    /// The sum of the multiplicities.
    pub sample_count: usize,
}

pub struct PartitionResult {
    pub left: RowRange,
    pub right: RowRange,
    pub min_right_key: u32,
}

#[derive(Default)]
pub struct RowPartition {
    indices: Vec<u32>,
    multiplicities: Vec<u32>,
    left_indices: Vec<u32>,
    left_multiplicities: Vec<u32>,
}

impl RowPartition {
    /// Makes the rows of positive multiplicity the top node, at `start`.
    pub fn push_node(
        &mut self,
        start: usize,
        rows: impl ExactSizeIterator<Item = SampledRow>,
    ) -> RowRange {
        let capacity = start + rows.len() + 2 * MAX_LANES;
        let indices = &mut ensure_len(&mut self.indices, capacity)[start..];
        let multiplicities = &mut ensure_len(&mut self.multiplicities, capacity)[start..];
        let (mut distinct_count, mut sample_count) = (0, 0);
        for (index, multiplicity) in rows {
            (indices[distinct_count], multiplicities[distinct_count]) = (index, multiplicity);
            distinct_count += usize::from(multiplicity > 0);
            sample_count += multiplicity as usize;
        }
        RowRange { start, distinct_count, sample_count }
    }

    #[inline(always)]
    pub fn iter_rows(
        &self,
        RowRange { start, distinct_count, .. }: RowRange,
    ) -> impl ExactSizeIterator<Item = SampledRow> {
        let multiplicities = self.multiplicities[start..][..distinct_count].iter().copied();
        self.indices[start..][..distinct_count].iter().copied().zip(multiplicities)
    }

    #[inline(always)]
    pub fn first_and_last_row(&self, range: RowRange) -> [usize; 2] {
        [
            self.indices[range.start] as usize,
            self.indices[range.start + range.distinct_count - 1] as usize,
        ]
    }

    /// Pads the top node, which overwrites the entries above it, and checks its rows against `ranks`.
    #[inline(always)]
    pub fn pad_top_node<S: Simd>(
        &mut self,
        simd: S,
        range: RowRange,
        ranks: &RankMatrix,
    ) -> NodeRows<'_> {
        let RowRange { start, distinct_count, sample_count } = range;
        let (indices, multiplicities) =
            (&mut self.indices[start..], &mut self.multiplicities[start..]);
        let (first_row, zero) = (S::u32s::splat(simd, indices[0]), S::u32s::splat(simd, 0));
        // Full vectors are rewritten, because a partial store would stall the next vector load.
        let last_chunk = (distinct_count - 1) / MAX_LANES * MAX_LANES;
        for offset in (0..MAX_LANES).step_by(S::u32s::LEN).map(|lane| last_chunk + lane) {
            let is_row = (lane_indices(simd) + offset as u32).simd_lt(distinct_count as u32);
            store(is_row.select(load(simd, indices, offset), first_row), indices, offset);
            store(is_row.select(load(simd, multiplicities, offset), zero), multiplicities, offset);
        }
        let len = padded_len(distinct_count);
        let indices = RowIndices::new_vectorized(simd, &indices[..len], ranks.row_count())
            .expect("a node's rows are in the table");
        NodeRows { indices, multiplicities: &multiplicities[..len], distinct_count, sample_count }
    }

    /// Stably partitions the padded top node. Rows with a key up to `threshold` go left, and end up on top.
    #[inline(always)]
    pub fn partition_rows<S: Simd>(
        &mut self,
        simd: S,
        range: RowRange,
        keys: &[u32],
        threshold: u32,
    ) -> PartitionResult {
        let RowRange { start, distinct_count, sample_count } = range;
        let (indices, multiplicities) =
            (&mut self.indices[start..], &mut self.multiplicities[start..]);
        let left_indices = ensure_len(&mut self.left_indices, distinct_count + MAX_LANES);
        let left_multiplicities =
            ensure_len(&mut self.left_multiplicities, distinct_count + MAX_LANES);
        let (zero, max_key) = (S::u32s::splat(simd, 0), S::u32s::splat(simd, u32::MAX));
        let (mut left_count, mut right_count, mut left_samples, mut min_right_key) =
            (0, 0, zero, max_key);
        for offset in (0..distinct_count).step_by(S::u32s::LEN) {
            let [key, index, multiplicity]: [S::u32s; 3] = [
                load(simd, keys, offset),
                load(simd, indices, offset),
                load(simd, multiplicities, offset),
            ];
            let (is_row, is_low) = (!multiplicity.simd_eq(0), key.simd_le(threshold));
            let (goes_left, goes_right) = (is_row & is_low, is_row & !is_low);
            compress_store::<S>(index, goes_left, left_indices, left_count);
            compress_store::<S>(multiplicity, goes_left, left_multiplicities, left_count);
            compress_store::<S>(index, goes_right, indices, right_count);
            compress_store::<S>(multiplicity, goes_right, multiplicities, right_count);
            left_count += count_true(goes_left);
            right_count += count_true(goes_right);
            left_samples += goes_left.select(multiplicity, zero);
            min_right_key = min_right_key.min(goes_right.select(key, max_key));
        }
        for offset in (0..left_count).step_by(S::u32s::LEN) {
            store::<S, S::u32s>(load(simd, left_indices, offset), indices, right_count + offset);
            store::<S, S::u32s>(
                load(simd, left_multiplicities, offset),
                multiplicities,
                right_count + offset,
            );
        }
        let left_samples = left_samples.reduce_sum() as usize;
        PartitionResult {
            left: RowRange {
                start: start + right_count,
                distinct_count: left_count,
                sample_count: left_samples,
            },
            right: RowRange {
                start,
                distinct_count: right_count,
                sample_count: sample_count - left_samples,
            },
            min_right_key: min_right_key.reduce_min(),
        }
    }
}
