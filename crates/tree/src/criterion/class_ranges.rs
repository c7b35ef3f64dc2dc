//! Finds the range of each class among a node's rows, which are sorted by class.

use fearless_simd::prelude::*;
use simd::{
    MAX_LANES, compress_store, count_true, lane_indices, load, padded_len, prefix_sum,
    prefix_sum_u32, store,
};
use tree_core::memory::ensure_len;

use super::weights::QuantizedWeights;
use crate::partition::NodeRows;

/// A binary search for the end of a range costs as much as reading the classes of this many rows.
const ROWS_PER_BINARY_SEARCH: usize = 32;

/// The rows of one class in a node.
#[derive(Clone, Copy)]
pub struct ClassRange {
    pub class: u32,
    /// The local row after its last.
    pub end: usize,
    pub weight: f64,
}

/// The classes present in a node. An index into its ranges is a *local class*.
#[derive(Default)]
pub struct ClassRanges {
    ranges: Vec<ClassRange>,
    local_classes: Vec<u32>,
    ends: Vec<u32>,
    cumulative_weights: Vec<u64>,
}

impl ClassRanges {
    #[inline(always)]
    pub fn init_node<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<'_>,
        weights: &QuantizedWeights,
        classes: &[u32],
    ) {
        let indices = &rows.indices.as_slice()[..rows.distinct_count];
        let (first_class, last_class) =
            (classes[indices[0] as usize], classes[indices[indices.len() - 1] as usize]);
        self.ranges.clear();
        if indices.len() >= ROWS_PER_BINARY_SEARCH * ((last_class - first_class) as usize + 1) {
            self.search_ranges(indices, weights, classes);
        } else {
            self.scan_ranges(simd, rows, weights, classes);
        }
    }

    /// In ascending order of class.
    #[inline(always)]
    pub fn as_slice(&self) -> &[ClassRange] {
        &self.ranges
    }

    #[inline(always)]
    pub fn class_count(&self) -> usize {
        self.ranges.len()
    }

    /// Each row's local class, padded to full vectors.
    #[inline(always)]
    pub fn local_classes(&self) -> &[u32] {
        &self.local_classes
    }

    #[inline(always)]
    fn search_ranges(&mut self, indices: &[u32], weights: &QuantizedWeights, classes: &[u32]) {
        let (local_classes, mut start) =
            (ensure_len(&mut self.local_classes, padded_len(indices.len())), 0);
        while let Some(&row) = indices.get(start) {
            let class = classes[row as usize];
            let end =
                start + indices[start..].partition_point(|&row| classes[row as usize] == class);
            let weight = weights.as_integers()[start..end].iter().sum::<u64>() as i64 as f64;
            local_classes[start..end].fill(self.ranges.len() as u32);
            self.ranges.push(ClassRange { class, end, weight });
            start = end;
        }
        local_classes[start..].fill(0);
    }

    /// Reads every row's class, without branches.
    #[inline(always)]
    fn scan_ranges<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<'_>,
        weights: &QuantizedWeights,
        classes: &[u32],
    ) {
        let (indices, row_count) = (rows.indices.as_slice(), rows.distinct_count);
        let local_classes = ensure_len(&mut self.local_classes, padded_len(row_count));
        let ends = ensure_len(&mut self.ends, padded_len(row_count) + MAX_LANES);
        let (mut boundary_count, mut previous_class) = (0, classes[indices[0] as usize]);
        for offset in (0..row_count).step_by(S::u32s::LEN) {
            let indices = &indices[offset..offset + S::u32s::LEN];
            let class = S::u32s::from_fn(simd, |lane| classes[indices[lane] as usize]);
            // Classes ascend and the padding repeats the first, so padding starts no range.
            let starts_range = class.simd_gt(class.shift_elements_right::<1>(previous_class));
            let flags = starts_range.select(S::u32s::splat(simd, 1), S::u32s::splat(simd, 0));
            store(prefix_sum_u32(simd, flags) + boundary_count as u32, local_classes, offset);
            compress_store::<S>(
                lane_indices(simd) + offset as u32,
                starts_range,
                ends,
                boundary_count,
            );
            boundary_count += count_true(starts_range);
            previous_class = class.as_slice()[S::u32s::LEN - 1];
        }
        ends[boundary_count] = row_count as u32;

        let (cumulative_weights, mut carry) =
            (ensure_len(&mut self.cumulative_weights, padded_len(row_count)), 0);
        for offset in (0..row_count).step_by(S::u64s::LEN) {
            let sums = prefix_sum(load::<S, S::u64s>(simd, weights.as_integers(), offset));
            store(sums + carry, cumulative_weights, offset);
            carry += sums.as_slice()[S::u64s::LEN - 1];
        }
        let mut previous_sum = 0;
        self.ranges.extend(ends[..=boundary_count].iter().map(|&end| {
            let (end, sum) = (end as usize, cumulative_weights[end as usize - 1]);
            let weight = (sum - std::mem::replace(&mut previous_sum, sum)) as i64 as f64;
            ClassRange { class: classes[indices[end - 1] as usize], end, weight }
        }));
    }
}
