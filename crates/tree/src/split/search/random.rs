//! One random split for each sampled column: extremely randomized trees (Geurts, Ernst and Wehenkel, 2006).
//!
//! Each column has a single candidate, so here the vector lanes are columns.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};
use fearless_simd_macros::simd;
use learner::Seed;
use simd::{load, store};
use tree_core::memory::ensure_len;

use crate::context::NodeContext;
use crate::criterion::masked::{PerColumn, RANDOM_COLUMNS};
use crate::criterion::traits::{INVALID_GAIN, SplitCriterion};
use crate::seeds::derive_random_split_seed;
use crate::split::best_split::BestSplitTracker;
use crate::split::column_sampler::ConstantColumns;
use crate::split::split_info::{KeyEncoding, MissingPosition, SampledColumn, SplitInfo};

#[derive(Default)]
pub struct RandomSplitSearch {
    columns: [SampledColumn; RANDOM_COLUMNS],
    column_count: usize,
    /// The values of each local row.
    rows: Vec<PerColumn>,
    thresholds: PerColumn,
    /// A bit for each column that has a NaN in the node.
    missing_mask: u64,
    pub best_threshold: f64,
}

impl RandomSplitSearch {
    /// Draws a threshold between the node's minimum and maximum for each of up to eight columns.
    #[simd]
    pub fn draw_thresholds<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        columns: &[SampledColumn],
        constant: &mut ConstantColumns,
    ) {
        self.column_count = columns.len();
        let (mut values, [mut fractions, mut hash_factors]) =
            ([&[][..]; RANDOM_COLUMNS], [[0.0; RANDOM_COLUMNS]; 2]);
        for (lane, &sampled) in (0..RANDOM_COLUMNS).zip(columns) {
            let seed = derive_random_split_seed(node.seed, sampled.column);
            if node.context.ranked_column(sampled.column).is_categorical() {
                hash_factors[lane] = 1.0 + draw_uniform(seed.child(0));
            }
            (self.columns[lane], fractions[lane]) = (sampled, draw_uniform(seed));
            values[lane] = node.context.data.column(sampled.column as usize);
        }
        let (rows, indices) =
            (ensure_len(&mut self.rows, node.rows.distinct_count), node.rows.indices.as_slice());
        match self.column_count {
            1 => gather_values::<S, 1>(simd, &values, indices, rows),
            2..=4 => gather_values::<S, 4>(simd, &values, indices, rows),
            _ => gather_values::<S, RANDOM_COLUMNS>(simd, &values, indices, rows),
        }
        let hash_factors = f64x8::load_array(simd, hash_factors);
        if hash_factors.simd_gt(0.0).any_true() {
            hash_categories(hash_factors, rows);
        }

        let (min, max, has_no_nan) = find_ranges(simd, rows);
        let constant_mask = (min.simd_eq(max) & has_no_nan).to_bitmask();
        for (lane, sampled) in columns.iter().enumerate() {
            constant.insert_if(sampled.column, constant_mask >> lane & 1 == 1);
        }
        // Unused lanes get a NaN threshold, which sends no row left and so is invalid.
        let is_used = f64x8::from_fn(simd, |lane| lane as f64).simd_lt(self.column_count as f64);
        let thresholds = interpolate_thresholds(min, max, f64x8::load_array(simd, fractions));
        self.thresholds = is_used.select(thresholds, f64x8::splat(simd, f64::NAN)).to_array();
        self.missing_mask = (is_used & !has_no_nan).to_bitmask();
    }

    /// Submits the drawn splits, with missing values on either side. If one becomes the best, `keys` is set
    /// to 0 for the rows that go left and to 1 for the others.
    #[inline(always)]
    pub fn submit_splits<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeContext<'_>,
        criterion: &dyn SplitCriterion<S>,
        tracker: &mut BestSplitTracker,
        keys: &mut [u32],
    ) {
        let (rows, thresholds) = (&mut self.rows[..node.rows.distinct_count], &self.thresholds);
        for missing_left in [false, true] {
            if missing_left {
                if self.missing_mask == 0 {
                    return;
                }
                // `max` replaces NaN by negative infinity.
                rows.as_flattened_mut()
                    .iter_mut()
                    .for_each(|value| *value = value.max(f64::NEG_INFINITY));
            }
            let mut gains = [INVALID_GAIN; RANDOM_COLUMNS];
            criterion.compute_threshold_gains(
                simd,
                rows,
                thresholds,
                self.column_count,
                &mut gains,
            );
            for offset in (0..self.column_count).step_by(S::f64s::LEN) {
                let mut vector: S::f64s = load(simd, &gains, offset);
                if node.context.needs_key_clamping() {
                    let is_valid =
                        check_child_sizes(simd, node, rows, load(simd, thresholds, offset), offset);
                    vector = is_valid.select(vector, S::f64s::splat(simd, INVALID_GAIN));
                }
                tracker.has_valid_split |= vector.simd_gt(INVALID_GAIN).any_true();
                store(
                    tracker.penalize_gains(simd, KeyEncoding::default(), vector),
                    &mut gains,
                    offset,
                );
            }
            let gains = f64x8::load_array(simd, gains);
            let max_gain = gains.reduce_max();
            let lane = gains.simd_ge(max_gain - tracker.tolerance).to_bitmask().trailing_zeros()
                as usize
                % RANDOM_COLUMNS;
            if tracker.update_best_gain(max_gain, self.columns[lane].draw_index).is_some() {
                let missing = match self.missing_mask >> lane & 1 {
                    0 => MissingPosition::Absent,
                    _ => MissingPosition::AtKey((!missing_left).into()),
                };
                tracker.best = SplitInfo {
                    encoding: KeyEncoding {
                        missing,
                        ..KeyEncoding::from_ranks(self.columns[lane])
                    },
                    threshold: 0,
                };
                let threshold = thresholds[lane];
                self.best_threshold = threshold;
                for (key, values) in keys.iter_mut().zip(&*rows) {
                    *key = 1 - u32::from(values[lane] <= threshold);
                }
            }
        }
    }
}

/// Reads the first `N` columns. Unused lanes repeat other columns.
#[inline(always)]
fn gather_values<S: Simd, const N: usize>(
    simd: S,
    columns: &[&[f64]; RANDOM_COLUMNS],
    indices: &[u32],
    rows: &mut [PerColumn],
) {
    let first = columns[0];
    let columns: [&[f64]; N] =
        std::array::from_fn(|lane| columns[lane].get(..first.len()).unwrap_or(first));
    for (values, &row) in rows.iter_mut().zip(indices) {
        *values = f64x8::from_fn(simd, |lane| columns[lane % N][row as usize]).to_array();
    }
}

/// Maps each category to a pseudo-random number, so that a threshold selects a random subset. A column whose
/// factor is 0 is numeric, and stays unchanged.
#[inline(always)]
fn hash_categories<S: Simd>(factors: f64x8<S>, rows: &mut [PerColumn]) {
    for values in rows {
        let value = f64x8::load_array_ref(factors.simd, values);
        let product = (value + 1.0) * factors;
        let mantissa = product - product.floor() + 1.0;
        let mixed = mantissa * mantissa * 65_537.0;
        *values = factors.simd_gt(0.0).select(mixed - mixed.floor(), value).to_array();
    }
}

/// Each column's minimum and maximum without NaN, and whether it has no NaN.
#[inline(always)]
fn find_ranges<S: Simd>(simd: S, rows: &[PerColumn]) -> (f64x8<S>, f64x8<S>, mask64x8<S>) {
    let infinity = f64x8::splat(simd, f64::INFINITY);
    let (mut min, mut max, mut has_no_nan) = (infinity, -infinity, infinity.simd_eq(infinity));
    for values in rows {
        let value = f64x8::load_array_ref(simd, values);
        let is_number = value.simd_eq(value);
        min = min.min(is_number.select(value, infinity));
        max = max.max(is_number.select(value, -infinity));
        has_no_nan &= is_number;
    }
    (min, max, has_no_nan)
}

/// A point in `[min, max)`, without computing `max - min`, which could overflow. If the range is empty the
/// result is infinity, which separates numbers from missing values.
#[inline(always)]
fn interpolate_thresholds<S: Simd>(min: f64x8<S>, max: f64x8<S>, fraction: f64x8<S>) -> f64x8<S> {
    let point = min.max(f64::MIN) * (-fraction + 1.0) + max.min(f64::MAX) * fraction;
    let point = (point.simd_ge(min) & point.simd_lt(max)).select(point, min);
    min.simd_lt(max).select(point, f64x8::splat(fraction.simd, f64::INFINITY))
}

/// Masks the columns, from lane `offset` on, in which both children satisfy `min_samples_leaf`.
#[inline(always)]
fn check_child_sizes<S: Simd>(
    simd: S,
    node: &NodeContext<'_>,
    rows: &[PerColumn],
    thresholds: S::f64s,
    offset: usize,
) -> S::mask64s {
    let mut left_count = S::f64s::splat(simd, 0.0);
    for (values, &multiplicity) in rows.iter().zip(node.rows.multiplicities) {
        let is_left = thresholds.simd_ge(load::<S, S::f64s>(simd, values, offset));
        left_count = is_left.select(left_count + f64::from(multiplicity), left_count);
    }
    left_count
        .min(-left_count + node.rows.sample_count as f64)
        .simd_ge(node.context.params.min_samples_leaf as f64)
}

#[inline(always)]
fn draw_uniform(seed: Seed) -> f64 {
    const STEPS: usize = 1 << 31;
    seed.below(STEPS) as u32 as f64 / STEPS as f64
}
