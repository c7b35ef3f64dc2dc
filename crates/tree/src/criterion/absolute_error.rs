//! Absolute error. A node's rows are sorted by target, so medians need no sort.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use simd::pow2_scale;
use tree_core::memory::ensure_len;

use super::masked::MaskedCriterion;
use super::scalar::compute_median;
use super::traits::{INVALID_GAIN, NodeImpurity, SplitCriterion};
use super::weights::QuantizedWeights;
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{WeightedSum, compute_mean_scores};

#[derive(Clone, Copy, Default)]
struct WeightedTarget {
    /// Centered on the node's median.
    target: f64,
    weight: f64,
}

#[derive(Default)]
pub struct AbsoluteErrorCriterion {
    /// Local row `i` is at index `i + 1`, with a sentinel of weight 0 at each end.
    rows: Vec<WeightedTarget>,
    row_count: usize,
    total_weight: f64,
    min_child_weight: f64,
    impurity: NodeImpurity,
    /// The linked lists of both children.
    links: [Vec<[u32; 2]>; 2],
    right_errors: Vec<f64>,
    signed_weights: Vec<WeightedSum>,
    category_sums: Vec<WeightedSum>,
}

impl AbsoluteErrorCriterion {
    /// Returns the median of `targets`.
    #[inline(never)]
    pub fn init_node(&mut self, targets: &[f64], weights: &QuantizedWeights, min_gain: f64) -> f64 {
        let (targets, row_count) = (&targets[..weights.row_count], weights.row_count);
        let pairs = targets
            .iter()
            .zip(weights.as_integers())
            .map(|(&target, &weight)| (target, weight as i64 as f64));
        let (median, scale) =
            (compute_median(pairs.clone()), pow2_scale(targets[row_count - 1] - targets[0]));
        let (rows, mut weighted_impurity) = (ensure_len(&mut self.rows, row_count + 2), 0.0);
        for (row, (target, weight)) in rows[1..].iter_mut().zip(pairs) {
            *row = WeightedTarget { target: (target - median) * scale, weight };
            weighted_impurity += weight * row.target.abs();
        }
        rows[row_count + 1] = WeightedTarget::default();
        (self.row_count, self.total_weight, self.min_child_weight) =
            (row_count, weights.total, weights.min_child_weight);
        self.impurity = NodeImpurity {
            weighted_impurity,
            error_scale: 4.0 * weighted_impurity,
            min_gain: min_gain * scale,
        };
        median
    }
}

/// A child's rows as a doubly linked list in target order, with their median.
///
/// Deleting from the list takes constant time, where inserting would need a search. So a child starts with
/// all rows, and its median moves by about one step for each deletion.
struct RunningMedian<'a> {
    rows: &'a [WeightedTarget],
    /// Each row's previous and next index.
    links: &'a mut [[u32; 2]],
    median_index: usize,
    /// The weight from the median on, minus the weight before it.
    weight_balance: f64,
    /// The same difference of weight times target.
    sum_balance: f64,
}

impl<'a> RunningMedian<'a> {
    #[inline(always)]
    fn new(rows: &'a [WeightedTarget], links: &'a mut Vec<[u32; 2]>, total_weight: f64) -> Self {
        let links = ensure_len(links, rows.len());
        (0_u32..)
            .zip(&mut *links)
            .for_each(|(index, link)| *link = [index.saturating_sub(1), index + 1]);
        let (mut median_index, mut weight_balance) = (1, total_weight);
        while weight_balance > 2.0 * rows[median_index].weight {
            weight_balance -= 2.0 * rows[median_index].weight;
            median_index += 1;
        }
        let sum_targets =
            |rows: &[WeightedTarget]| rows.iter().map(|row| row.weight * row.target).sum::<f64>();
        let sum_balance = sum_targets(&rows[median_index..]) - sum_targets(&rows[..median_index]);
        Self { rows, links, median_index, weight_balance, sum_balance }
    }

    /// Deletes a row, which must not be the only one, and returns the absolute error of the others.
    #[inline(always)]
    fn remove_row(&mut self, local_row: u32) -> f64 {
        let index = local_row as usize + 1;
        let (row, [previous, next]) = (self.rows[index], self.links[index]);
        (self.links[previous as usize][1], self.links[next as usize][0]) = (next, previous);
        self.update_balances(row, select_unpredictable(index < self.median_index, 1.0, -1.0));
        self.median_index =
            if index == self.median_index { next as usize } else { self.median_index };
        // Whether the median moves is unpredictable, so its first step is branchless.
        self.step_median();
        while self.weight_balance <= 0.0
            || self.weight_balance > 2.0 * self.rows[self.median_index].weight
        {
            self.step_median();
        }
        self.sum_balance - self.weight_balance * self.rows[self.median_index].target
    }

    #[inline(always)]
    fn step_median(&mut self) {
        let [previous, next] = self.links[self.median_index].map(|index| index as usize);
        let moves_down = self.weight_balance <= 0.0;
        let moves_up = self.weight_balance > 2.0 * self.rows[self.median_index].weight;
        let crossed_row = self.rows[select_unpredictable(moves_down, previous, self.median_index)];
        self.update_balances(
            crossed_row,
            f64::from(2 * (i8::from(moves_down) - i8::from(moves_up))),
        );
        self.median_index = select_unpredictable(
            moves_down,
            previous,
            select_unpredictable(moves_up, next, self.median_index),
        );
    }

    #[inline(always)]
    fn update_balances(&mut self, row: WeightedTarget, factor: f64) {
        self.weight_balance += factor * row.weight;
        self.sum_balance += factor * (row.weight * row.target);
    }
}

impl MaskedCriterion for AbsoluteErrorCriterion {
    /// A set's absolute error is the sum, over the gaps between adjacent targets, of the gap times the
    /// smaller of the weights below and above it.
    #[inline(always)]
    fn compute_masked_gains<S: Simd, const N: usize>(
        &self,
        simd: S,
        row_count: usize,
        goes_left: impl Fn(usize, usize) -> S::mask64s,
    ) -> [S::f64s; N] {
        let rows = &self.rows[1..=row_count];
        let [mut left_weights, mut left_weights_below, mut gains] =
            [[S::f64s::splat(simd, 0.0); N]; 3];
        for (local_row, row) in rows.iter().enumerate() {
            for (index, left_weight) in left_weights.iter_mut().enumerate() {
                *left_weight =
                    goes_left(local_row, index).select(*left_weight + row.weight, *left_weight);
            }
        }
        let mut below = 0.0;
        for (local_row, [row, next]) in rows.array_windows().enumerate() {
            below += row.weight;
            let (gap, above) = (next.target - row.target, self.total_weight - below);
            for (index, left_below) in left_weights_below.iter_mut().enumerate() {
                *left_below =
                    goes_left(local_row, index).select(*left_below + row.weight, *left_below);
                let left_above = left_weights[index] - *left_below;
                let children =
                    left_below.min(left_above) + (-*left_below + below).min(-left_above + above);
                gains[index] += (-children + below.min(above)) * gap;
            }
        }
        for (gain, left_weight) in gains.iter_mut().zip(left_weights) {
            let is_valid =
                left_weight.min(-left_weight + self.total_weight).simd_ge(self.min_child_weight);
            *gain = is_valid.select(*gain, S::f64s::splat(simd, INVALID_GAIN));
        }
        gains
    }
}

impl<S: Simd> SplitCriterion<S> for AbsoluteErrorCriterion {
    fn node_impurity(&self) -> NodeImpurity {
        self.impurity
    }

    #[simd]
    fn scan_sorted_rows(&mut self, _: S, local_rows: &[u32], gains: &mut [f64]) {
        let (rows, split_count) = (&self.rows[..self.row_count + 2], local_rows.len() - 1);
        let [mut left, mut right] =
            self.links.each_mut().map(|links| RunningMedian::new(rows, links, self.total_weight));
        let right_errors = ensure_len(&mut self.right_errors, split_count);
        // The children are interleaved, so that their loads overlap. `gains` first holds the left errors.
        for index in 0..split_count {
            right_errors[index] = right.remove_row(local_rows[index]);
            gains[split_count - 1 - index] = left.remove_row(local_rows[split_count - index]);
        }
        let mut left_weight = 0.0;
        for ((gain, right_error), &local_row) in gains.iter_mut().zip(right_errors).zip(local_rows)
        {
            left_weight += rows[local_row as usize + 1].weight;
            let is_valid =
                left_weight.min(self.total_weight - left_weight) >= self.min_child_weight;
            *gain = if is_valid {
                self.impurity.weighted_impurity - *gain - *right_error
            } else {
                INVALID_GAIN
            };
        }
        gains[split_count..].fill(INVALID_GAIN);
    }

    /// Scores categories by their medians. Unlike with means, the best subset need not be a prefix.
    fn compute_category_scores(&mut self, categories: &[u32], scores: &mut [f64]) -> SumsOfSquares {
        // The sums of squares are those of the signs of the centered targets.
        let (rows, category_sums) =
            (&self.rows[1..=categories.len()], ensure_len(&mut self.category_sums, scores.len()));
        let get_sign = |row: &WeightedTarget| {
            f64::from(i8::from(row.target > 0.0) - i8::from(row.target < 0.0))
        };
        self.signed_weights.clear();
        self.signed_weights.extend(rows.iter().map(|row| [row.weight, row.weight * get_sign(row)]));
        let by_row = self.signed_weights.iter().map(|[_, sum]| sum.abs()).sum();
        let sums_of_squares =
            compute_mean_scores(categories, &self.signed_weights, by_row, category_sums, scores);
        for (&category, row) in categories.iter().zip(rows) {
            let ([balance, _], score) =
                (&mut category_sums[category as usize], &mut scores[category as usize]);
            *score = if *balance > 0.0 { row.target } else { *score };
            *balance -= 2.0 * row.weight;
        }
        sums_of_squares
    }
}
