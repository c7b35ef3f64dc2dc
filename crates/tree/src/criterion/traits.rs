//! The interface between split searches and criteria.
//!
//! A *key* orders a node's rows by one column. A split sends the rows with keys up to a threshold left. Its
//! *gain* is the decrease of weight times impurity, or [`INVALID_GAIN`] if a child is too small.
//!
//! The searches take criteria as trait objects, so each search is compiled once for each instruction set.
//! Every call covers at least a whole column of a node.

use fearless_simd::prelude::*;
use simd::{load, store};
use tree_core::memory::ensure_len;
use tree_core::ranks::{HistogramBuilder, RowIndices};

use super::masked::LaneGains;
use crate::categorical::cardinality_penalty::SumsOfSquares;

/// The gain of a split that is not allowed.
pub const INVALID_GAIN: f64 = f64::NEG_INFINITY;

/// A node's impurity, in the units of its gains.
#[derive(Clone, Copy, Default)]
pub struct NodeImpurity {
    /// Weight times impurity.
    pub weighted_impurity: f64,
    /// The size of the sums whose rounding errors reach a gain.
    pub error_scale: f64,
    /// The gain that `min_impurity_decrease` requires.
    pub min_gain: f64,
}

/// Maps a key to the bin `(key - min_key) >> shift`.
#[derive(Clone, Copy)]
pub struct BinMapping {
    pub min_key: u32,
    pub shift: u32,
    pub bin_count: usize,
}

impl BinMapping {
    #[inline(always)]
    pub fn get_bin(self, key: u32) -> usize {
        ((key - self.min_key) >> self.shift) as usize
    }

    /// Each row's index in a table of histograms that are `stride` apart, given its key and its histogram.
    #[inline(always)]
    pub fn compute_indices<'a, S: Simd>(
        self,
        simd: S,
        (keys, row_count): (&[u32], usize),
        (histograms, stride): (&[u32], usize),
        buffer: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let indices = ensure_len(buffer, keys.len());
        for offset in (0..row_count).step_by(S::u32s::LEN) {
            let bin = (load::<S, S::u32s>(simd, keys, offset) - self.min_key) >> self.shift;
            store(
                load::<S, S::u32s>(simd, histograms, offset) * stride as u32 + bin,
                indices,
                offset,
            );
        }
        &indices[..row_count]
    }
}

/// Computes the gains of splits in one node. Slices of keys and gains are padded to full vectors, and the
/// gains in the last vector's padding must be set to [`INVALID_GAIN`].
pub trait SplitCriterion<S: Simd>: LaneGains<S> {
    fn node_impurity(&self) -> NodeImpurity;

    /// Writes the gain of the split after each of `local_rows`, which are all rows in key order.
    fn scan_sorted_rows(&mut self, simd: S, local_rows: &[u32], gains: &mut [f64]);

    /// Given each row's category, scores the categories so that good subsets are prefixes of their order.
    fn compute_category_scores(&mut self, categories: &[u32], scores: &mut [f64]) -> SumsOfSquares;

    /// `None` if gains cannot be computed from histograms, so that rows must be sorted.
    fn as_histogram_criterion(&mut self) -> Option<&mut dyn HistogramCriterion<S>> {
        None
    }
}

/// Constants by which a search chooses between histograms and sorting.
#[derive(Clone, Copy)]
pub struct HistogramCosts {
    /// The cost of one bin, relative to that of sorting one row.
    pub bin_cost: f64,
    /// A histogram built directly from ranks is best up to this fraction of the break-even bin count.
    pub rank_histogram_fraction: f64,
    /// Each column of a [`HistogramBuilder`] must be padded to a multiple of this many bins.
    pub bin_alignment: u8,
}

/// A criterion whose gains follow from sums over bins.
pub trait HistogramCriterion<S: Simd> {
    fn histogram_costs(&self) -> HistogramCosts;

    /// Writes the gain of the split after each bin, where each bin holds one key.
    fn build_and_scan_histogram(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        gains: &mut [f64],
    );

    /// Builds the histograms of several columns from their ranks.
    fn build_histograms(&mut self, builder: &HistogramBuilder<'_>, rows: RowIndices<'_>);

    /// Writes the gain of the split after each of `bin_count` bins of the last histograms, from `first_bin` on.
    fn scan_histogram(&mut self, simd: S, first_bin: usize, bin_count: usize, gains: &mut [f64]);

    /// For each bin, writes a lower bound on the gain of the split after it, and an upper bound on that of
    /// any split within it. An empty bin's upper bound is for the split after it.
    fn compute_gain_bounds(
        &mut self,
        simd: S,
        keys: &[u32],
        bins: BinMapping,
        lower_bounds: &mut [f64],
        upper_bounds: &mut [f64],
    );

    /// Writes the gain of the split after each of `local_rows`: the rows, in key order, of consecutive bins of
    /// the last [`compute_gain_bounds`](Self::compute_gain_bounds), from `first_bin` on.
    fn scan_bin_rows(&mut self, simd: S, local_rows: &[u32], first_bin: usize, gains: &mut [f64]);
}
