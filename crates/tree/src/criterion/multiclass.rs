//! Gini impurity or entropy of any number of classes. Only the classes present in a node cost time.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::{load, padded_len, prefix_sum, scatter_add, store, u52_to_f64};
use tree_core::memory::ensure_len;
use tree_core::ranks::{HistogramBuilder, RowIndices};

use super::class_impurity::ClassImpurity;
use super::class_ranges::ClassRanges;
use super::masked::MaskedCriterion;
use super::traits::{
    BinMapping, HistogramCosts, HistogramCriterion, INVALID_GAIN, NodeImpurity, SplitCriterion,
};
use super::weights::QuantizedWeights;
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{CategoryClassWeight, MulticlassCategoryScorer};

#[derive(Default)]
pub struct MulticlassBuffers {
    bin_indices: Vec<u32>,
    /// A histogram of weights for each local class, `stride` apart. A scan turns them into prefix sums.
    histograms: Vec<u64>,
    stride: usize,
    /// Each local class's weight left of the current split.
    left_class_weights: Vec<u64>,
    category_scorer: MulticlassCategoryScorer,
    /// The fields of [`ChildStats`] for each split of sorted rows.
    split_stats: [Vec<f64>; 3],
}

pub struct MulticlassCriterion<'a, I> {
    buffers: &'a mut MulticlassBuffers,
    pub(super) classes: &'a ClassRanges,
    pub(super) weights: &'a QuantizedWeights,
    pub(super) node_proxy_gain: f64,
    pub(super) impurity: NodeImpurity,
    formula: PhantomData<I>,
}

/// Both children of a vector of splits.
#[derive(Clone, Copy)]
struct ChildStats<S: Simd> {
    left_weight: S::f64s,
    left_terms: S::f64s,
    right_terms: S::f64s,
}

impl<S: Simd> ChildStats<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = S::f64s::splat(simd, 0.0);
        Self { left_weight: zero, left_terms: zero, right_terms: zero }
    }

    #[inline(always)]
    fn add_class<I: ClassImpurity>(&mut self, simd: S, left_weight: S::f64s, class_weight: f64) {
        self.left_weight += left_weight;
        self.left_terms += I::compute_term(simd, left_weight);
        self.right_terms += I::compute_term(simd, S::f64s::splat(simd, class_weight) - left_weight);
    }
}

fn add_weights(sum: u64, weight: u64) -> u64 {
    sum + weight
}

impl<'a, I: ClassImpurity> MulticlassCriterion<'a, I> {
    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        buffers: &'a mut MulticlassBuffers,
        classes: &'a ClassRanges,
        weights: &'a QuantizedWeights,
        min_gain: f64,
    ) -> Self {
        let mut term_sum = S::f64s::splat(simd, 0.0);
        for range in classes.as_slice() {
            term_sum += I::compute_term(simd, S::f64s::splat(simd, range.weight));
        }
        let total = S::f64s::splat(simd, weights.total);
        let node_proxy_gain = I::compute_proxy_gain(simd, term_sum, total).as_slice()[0];
        let impurity = NodeImpurity {
            weighted_impurity: I::compute_pure_proxy_gain(simd, total).as_slice()[0]
                - node_proxy_gain,
            error_scale: weights.total * I::ERROR_SCALE,
            min_gain: min_gain * I::GAIN_SCALE,
        };
        Self { buffers, classes, weights, node_proxy_gain, impurity, formula: PhantomData }
    }

    /// The proxy gains of the left and right child, and the split's gain.
    #[inline(always)]
    fn compute_gains<S: Simd>(&self, simd: S, stats: ChildStats<S>) -> [S::f64s; 3] {
        let right_weight = S::f64s::splat(simd, self.weights.total) - stats.left_weight;
        let left = I::compute_proxy_gain(simd, stats.left_terms, stats.left_weight);
        let right = I::compute_proxy_gain(simd, stats.right_terms, right_weight);
        let is_valid = stats.left_weight.min(right_weight).simd_ge(self.weights.min_child_weight);
        [
            left,
            right,
            is_valid
                .select(left + right - self.node_proxy_gain, S::f64s::splat(simd, INVALID_GAIN)),
        ]
    }

    #[inline(always)]
    fn fill_histograms<S: Simd>(&mut self, simd: S, keys: &[u32], bins: BinMapping) {
        let MulticlassBuffers { bin_indices, histograms, stride, .. } = &mut *self.buffers;
        *stride = bins.bin_count.next_multiple_of(8);
        let indices = bins.compute_indices(
            simd,
            (keys, self.weights.row_count),
            (self.classes.local_classes(), *stride),
            bin_indices,
        );
        let histograms = ensure_len(histograms, self.classes.class_count() * *stride);
        histograms.fill(0);
        scatter_add(histograms, indices, self.weights.as_integers(), add_weights);
    }

    /// The children of the splits after the next vector of bins, which starts at `offset`.
    #[inline(always)]
    fn accumulate_bins<S: Simd>(&mut self, simd: S, offset: usize) -> ChildStats<S> {
        let MulticlassBuffers { histograms, stride, left_class_weights, .. } = &mut *self.buffers;
        let mut stats = ChildStats::new(simd);
        for (local_class, (range, carry)) in
            self.classes.as_slice().iter().zip(left_class_weights).enumerate()
        {
            let bins = &mut histograms[local_class * *stride + offset..][..S::f64s::LEN];
            let left_weight = prefix_sum(S::u64s::from_slice(simd, bins)) + *carry;
            left_weight.store_slice(bins);
            *carry = bins[S::f64s::LEN - 1];
            stats.add_class::<I>(simd, u52_to_f64(left_weight), range.weight);
        }
        stats
    }

    #[inline(never)]
    pub(super) fn project_categories(
        &mut self,
        categories: &[u32],
        scores: &mut [f64],
    ) -> SumsOfSquares {
        let rows =
            categories.iter().zip(self.classes.local_classes()).zip(self.weights.as_integers());
        let rows = rows.map(|((&category, &class), &weight)| CategoryClassWeight {
            category,
            class,
            weight: weight as i64 as f64,
        });
        self.buffers.category_scorer.compute_scores(
            rows,
            self.classes.as_slice().iter().map(|range| range.weight),
            scores,
        )
    }
}

impl<I: ClassImpurity> MaskedCriterion for MulticlassCriterion<'_, I> {
    #[inline(always)]
    fn compute_masked_gains<S: Simd, const N: usize>(
        &self,
        simd: S,
        row_count: usize,
        goes_left: impl Fn(usize, usize) -> S::mask64s,
    ) -> [S::f64s; N] {
        let (mut stats, mut start) = ([ChildStats::new(simd); N], 0);
        let weights = &self.weights.as_integers()[..row_count];
        for range in self.classes.as_slice() {
            let mut left_weights = [S::u64s::splat(simd, 0); N];
            for (row, &weight) in (start..range.end.min(row_count)).map(|row| (row, &weights[row]))
            {
                for (index, left_weight) in left_weights.iter_mut().enumerate() {
                    *left_weight =
                        goes_left(row, index).select(*left_weight + weight, *left_weight);
                }
            }
            for index in 0..N {
                stats[index].add_class::<I>(simd, u52_to_f64(left_weights[index]), range.weight);
            }
            start = range.end;
        }
        let mut gains = [S::f64s::splat(simd, 0.0); N];
        for index in 0..N {
            gains[index] = self.compute_gains(simd, stats[index])[2];
        }
        gains
    }
}

impl<S: Simd, I: ClassImpurity> SplitCriterion<S> for MulticlassCriterion<'_, I> {
    fn node_impurity(&self) -> NodeImpurity {
        self.impurity
    }

    fn scan_sorted_rows(&mut self, simd: S, local_rows: &[u32], gains: &mut [f64]) {
        self.scan_bin_rows(simd, local_rows, 0, gains);
    }

    fn compute_category_scores(&mut self, categories: &[u32], scores: &mut [f64]) -> SumsOfSquares {
        self.project_categories(categories, scores)
    }

    fn as_histogram_criterion(&mut self) -> Option<&mut dyn HistogramCriterion<S>> {
        Some(self)
    }
}

impl<S: Simd, I: ClassImpurity> HistogramCriterion<S> for MulticlassCriterion<'_, I> {
    fn histogram_costs(&self) -> HistogramCosts {
        HistogramCosts {
            bin_cost: 0.15 + 0.055 * self.classes.class_count() as f64,
            rank_histogram_fraction: 1.0,
            bin_alignment: 8,
        }
    }

    #[simd]
    fn build_and_scan_histogram(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        gains: &mut [f64],
    ) {
        self.fill_histograms(simd, keys, bins);
        self.scan_histogram(simd, 0, bins.bin_count, gains);
    }

    fn build_histograms(&mut self, builder: &HistogramBuilder<'_>, rows: RowIndices<'_>) {
        self.buffers.stride = builder.bin_count();
        let class_ends = self.classes.as_slice().iter().map(|range| range.end);
        builder.fill(
            &mut self.buffers.histograms,
            rows,
            class_ends,
            self.weights.as_integers(),
            add_weights,
        );
    }

    #[inline(never)]
    #[simd]
    fn scan_histogram(&mut self, simd: S, first_bin: usize, bin_count: usize, gains: &mut [f64]) {
        ensure_len(&mut self.buffers.left_class_weights, self.classes.class_count()).fill(0);
        for offset in (0..bin_count).step_by(S::f64s::LEN) {
            let stats = self.accumulate_bins(simd, first_bin + offset);
            store(self.compute_gains(simd, stats)[2], gains, offset);
        }
    }

    /// Adding rows never lowers a child's weighted impurity. So no split within a bin gains more than a
    /// three-way split with the bin's rows as a pure child.
    #[simd]
    fn compute_gain_bounds(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        lower_bounds: &mut [f64],
        upper_bounds: &mut [f64],
    ) {
        self.fill_histograms(simd, keys, bins);
        ensure_len(&mut self.buffers.left_class_weights, self.classes.class_count()).fill(0);
        let mut carry = 0.0;
        for offset in (0..bins.bin_count).step_by(S::f64s::LEN) {
            let stats = self.accumulate_bins(simd, offset);
            let [left, right, gain] = self.compute_gains(simd, stats);
            let pure_left = I::compute_pure_proxy_gain(simd, stats.left_weight);
            let left_impurity = pure_left - left;
            let previous_impurity = left_impurity.shift_elements_right::<1>(carry);
            carry = left_impurity.as_slice()[S::f64s::LEN - 1];
            store(
                pure_left - previous_impurity + right - self.node_proxy_gain,
                upper_bounds,
                offset,
            );
            store(gain, lower_bounds, offset);
        }
    }

    /// Moving a row changes only its class's terms. The right child's terms are summed from the end,
    /// because a subtraction would leave a child of small weight only rounding error.
    #[inline(never)]
    #[simd]
    fn scan_bin_rows(&mut self, simd: S, local_rows: &[u32], first_bin: usize, gains: &mut [f64]) {
        let MulticlassBuffers { histograms, stride, left_class_weights, split_stats, .. } =
            &mut *self.buffers;
        let (ranges, row_count) = (self.classes.as_slice(), local_rows.len());
        let [weights, left_terms, right_terms] =
            split_stats.each_mut().map(|buffer| ensure_len(buffer, padded_len(row_count + 8)));
        let left_class_weights = ensure_len(left_class_weights, ranges.len());
        let mut before = ChildStats::new(simd);
        left_class_weights.fill(0);
        if first_bin > 0 {
            for (local_class, left_weight) in left_class_weights.iter_mut().enumerate() {
                *left_weight = histograms[local_class * *stride + first_bin - 1];
                before.add_class::<I>(
                    simd,
                    S::f64s::splat(simd, *left_weight as f64),
                    *left_weight as f64,
                );
            }
        }
        // The buffers first hold each row's weight, and its class's left and total weight.
        for (index, &local_row) in local_rows.iter().enumerate() {
            let local_class = self.classes.local_classes()[local_row as usize] as usize;
            let weight = self.weights.as_integers()[local_row as usize];
            (weights[index], left_terms[index], right_terms[index]) = (
                f64::from_bits(weight),
                f64::from_bits(left_class_weights[local_class]),
                ranges[local_class].weight,
            );
            left_class_weights[local_class] += weight;
        }
        // Then they hold the changes that each row causes.
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            let [weight, left, total]: [S::f64s; 3] = [
                load(simd, weights, offset),
                load(simd, left_terms, offset),
                load(simd, right_terms, offset),
            ];
            let [weight, left]: [S::f64s; 2] =
                [u52_to_f64(weight.bitcast::<S::u64s>()), u52_to_f64(left.bitcast::<S::u64s>())];
            store(weight, weights, offset);
            store(
                I::compute_term(simd, left + weight) - I::compute_term(simd, left),
                left_terms,
                offset,
            );
            store(
                I::compute_term(simd, total - left) - I::compute_term(simd, total - left - weight),
                right_terms,
                offset,
            );
        }
        let mut after = ChildStats::new(simd);
        for (range, &left_weight) in ranges.iter().zip(&*left_class_weights) {
            after.add_class::<I>(simd, S::f64s::splat(simd, left_weight as f64), range.weight);
        }
        // Last, they hold the cumulative sums of those changes.
        let [mut weight_sum, mut left_sum, mut right_sum] =
            [before.left_weight, before.left_terms, after.right_terms]
                .map(|lanes| lanes.as_slice()[0]);
        let forward = weights[..row_count].iter_mut().zip(&mut left_terms[..row_count]);
        for ((weight, left_term), right_term) in
            forward.zip(right_terms[..row_count].iter_mut().rev())
        {
            (weight_sum, left_sum) = (weight_sum + *weight, left_sum + *left_term);
            (*weight, *left_term) = (weight_sum, left_sum);
            right_sum += std::mem::replace(right_term, right_sum);
        }
        weights[row_count..][..8].fill(0.0);

        let [weights, left_terms, right_terms] = &self.buffers.split_stats;
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            let stats = ChildStats {
                left_weight: load(simd, weights, offset),
                left_terms: load(simd, left_terms, offset),
                right_terms: load(simd, right_terms, offset),
            };
            store(self.compute_gains(simd, stats)[2], gains, offset);
        }
    }
}
