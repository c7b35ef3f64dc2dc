//! Tracks a node's best split, and breaks ties.

use fearless_simd::prelude::*;
use simd::{load, reduce_max};

use super::split_info::{KeyEncoding, SplitInfo};
use crate::criterion::scalar::compute_tolerance;
use crate::criterion::traits::{INVALID_GAIN, NodeImpurity};
use crate::params::cart::Cart;

/// Of two splits whose gains differ only by rounding, the one whose column was sampled first wins, so ties
/// favor no column. Within a column the first submitted split wins.
pub struct BestSplitTracker {
    pub best: SplitInfo,
    best_penalized_gain: f64,
    pub tolerance: f64,
    min_gain: f64,
    penalty_per_category: f64,
    /// Whether any column had a valid split, whatever its gain.
    pub has_valid_split: bool,
}

impl BestSplitTracker {
    #[inline(always)]
    pub fn new(impurity: NodeImpurity, sample_count: usize, params: &Cart) -> Self {
        let tolerance = compute_tolerance(impurity.error_scale, sample_count);
        Self {
            best: SplitInfo::default(),
            best_penalized_gain: INVALID_GAIN,
            tolerance,
            min_gain: impurity.min_gain - tolerance,
            penalty_per_category: params
                .compute_category_penalty(impurity.weighted_impurity, sample_count),
            has_valid_split: false,
        }
    }

    /// The gain that a split of this column must exceed to become the best.
    #[inline(always)]
    pub fn gain_threshold(&self, encoding: KeyEncoding) -> f64 {
        (self.best_penalized_gain - self.tolerance + self.compute_penalty(encoding))
            .max(self.min_gain)
    }

    /// Subtracts the column's cardinality penalty, and invalidates gains below the minimum.
    #[inline(always)]
    pub fn penalize_gains<S: Simd>(
        &self,
        simd: S,
        encoding: KeyEncoding,
        gains: S::f64s,
    ) -> S::f64s {
        gains
            .simd_gt(self.min_gain)
            .select(gains - self.compute_penalty(encoding), S::f64s::splat(simd, INVALID_GAIN))
    }

    /// If `penalized_gain` is the new best, returns the smallest value that ties with it. The caller must
    /// then set `best` to the first split that ties.
    #[inline(always)]
    pub fn update_best_gain(&mut self, penalized_gain: f64, draw_index: u32) -> Option<f64> {
        let margin = if draw_index < self.best.encoding.sampled.draw_index {
            -self.tolerance
        } else {
            self.tolerance
        };
        (penalized_gain > self.best_penalized_gain + margin).then(|| {
            self.best_penalized_gain = penalized_gain;
            penalized_gain - self.tolerance
        })
    }

    /// Submits the first `split_count` gains of a column, in threshold order. Returns the largest gain, and
    /// whether the column became the best.
    #[inline(always)]
    pub fn submit_gains<S: Simd>(
        &mut self,
        simd: S,
        gains: &[f64],
        split_count: usize,
        encoding: KeyEncoding,
        get_threshold: impl Fn(usize) -> u32,
    ) -> (f64, bool) {
        let max_gain = reduce_max(simd, gains, split_count);
        self.has_valid_split |= max_gain > INVALID_GAIN;
        let penalized_gain =
            self.penalize_gains(simd, encoding, S::f64s::splat(simd, max_gain)).as_slice()[0];
        let Some(min_tied) = self.update_best_gain(penalized_gain, encoding.sampled.draw_index)
        else {
            return (max_gain, false);
        };
        for offset in (0..split_count).step_by(S::f64s::LEN) {
            let ties = self
                .penalize_gains(simd, encoding, load(simd, gains, offset))
                .simd_ge(min_tied)
                .to_bitmask();
            if ties != 0 {
                self.best = SplitInfo {
                    encoding,
                    threshold: get_threshold(offset + ties.trailing_zeros() as usize),
                };
                break;
            }
        }
        (max_gain, true)
    }

    /// Sampling continues past `max_features` while no split is valid, or the best gain is below its penalty.
    #[inline(always)]
    pub fn can_stop_sampling(&self) -> bool {
        self.has_valid_split
            && (self.best_penalized_gain >= -self.tolerance
                || self.best_penalized_gain == INVALID_GAIN)
    }

    #[inline(always)]
    pub fn best_split(&self) -> Option<SplitInfo> {
        (self.best_penalized_gain > INVALID_GAIN).then_some(self.best)
    }

    #[inline(always)]
    fn compute_penalty(&self, encoding: KeyEncoding) -> f64 {
        self.penalty_per_category * encoding.penalized_categories
    }
}
