//! Gains with one candidate split in each vector lane, from masks of the rows that go left.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u32x8};
use fearless_simd_macros::simd;
use simd::{F64_BIAS_BITS, load, store};

/// The largest node of the all-pairs search.
pub const MAX_ALL_PAIRS_ROWS: usize = 32;

/// The number of columns that the random search evaluates at once.
pub const RANDOM_COLUMNS: usize = 8;

/// One value for each row of a column.
pub type PerRow<T> = [T; MAX_ALL_PAIRS_ROWS];

/// One value for each column of a row.
pub type PerColumn = [f64; RANDOM_COLUMNS];

/// The kernel that a criterion provides.
pub trait MaskedCriterion {
    /// The gains of `N` vectors of splits. `goes_left(local_row, vector_index)` masks the splits that send
    /// that row left.
    fn compute_masked_gains<S: Simd, const N: usize>(
        &self,
        simd: S,
        row_count: usize,
        goes_left: impl Fn(usize, usize) -> S::mask64s,
    ) -> [S::f64s; N];
}

/// The object-safe uses of [`MaskedCriterion`].
pub trait LaneGains<S: Simd> {
    /// For each column, writes the gain of the split at each row's key.
    fn compute_pairwise_gains(
        &self,
        simd: S,
        row_count: usize,
        keys: &[PerRow<u32>],
        gains: &mut [PerRow<f64>],
    );

    /// Writes the gain of one threshold for each of the first `column_count` columns of `rows`.
    fn compute_threshold_gains(
        &self,
        simd: S,
        rows: &[PerColumn],
        thresholds: &PerColumn,
        column_count: usize,
        gains: &mut PerColumn,
    );
}

impl<S: Simd, C: MaskedCriterion> LaneGains<S> for C {
    #[simd]
    fn compute_pairwise_gains(
        &self,
        simd: S,
        row_count: usize,
        keys: &[PerRow<u32>],
        gains: &mut [PerRow<f64>],
    ) {
        let (row_count, mut keys, mut gains) = (row_count.min(MAX_ALL_PAIRS_ROWS), keys, gains);
        consume_column_blocks::<S, 4>(simd, self, row_count, &mut keys, &mut gains);
        consume_column_blocks::<S, 3>(simd, self, row_count, &mut keys, &mut gains);
        consume_column_blocks::<S, 2>(simd, self, row_count, &mut keys, &mut gains);
        consume_column_blocks::<S, 1>(simd, self, row_count, &mut keys, &mut gains);
    }

    #[simd]
    fn compute_threshold_gains(
        &self,
        simd: S,
        rows: &[PerColumn],
        thresholds: &PerColumn,
        column_count: usize,
        gains: &mut PerColumn,
    ) {
        for offset in (0..column_count.min(RANDOM_COLUMNS)).step_by(S::f64s::LEN) {
            let thresholds: S::f64s = load(simd, thresholds, offset);
            let [vector] = self.compute_masked_gains::<S, 1>(
                simd,
                rows.len(),
                #[inline(always)]
                |row, _| thresholds.simd_ge(load::<S, S::f64s>(simd, &rows[row], offset)),
            );
            store(vector, gains, offset);
        }
    }
}

/// Evaluates as many blocks of `N` columns as there are, and leaves the remaining columns in the slices.
#[inline(always)]
fn consume_column_blocks<S: Simd, const N: usize>(
    simd: S,
    criterion: &impl MaskedCriterion,
    row_count: usize,
    keys: &mut &[PerRow<u32>],
    gains: &mut &mut [PerRow<f64>],
) {
    let (key_blocks, remaining_keys) = keys.as_chunks::<N>();
    let (gain_blocks, remaining_gains) = std::mem::take(gains).as_chunks_mut::<N>();
    for (keys, gains) in key_blocks.iter().zip(gain_blocks) {
        // Keys are widened to `f64`, so that their masks match the lanes of the sums.
        let mut wide_keys = [[0.0; MAX_ALL_PAIRS_ROWS]; N];
        for offset in (0..row_count).step_by(8) {
            for (wide_keys, keys) in wide_keys.iter_mut().zip(keys) {
                let (low, high) = load::<S, u32x8<S>>(simd, keys, offset).widen();
                store((low.combine(high) | F64_BIAS_BITS).bitcast::<f64x8<S>>(), wide_keys, offset);
            }
        }
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            let mut thresholds = [S::f64s::splat(simd, 0.0); N];
            for column in 0..N {
                thresholds[column] = load(simd, &wide_keys[column], offset);
            }
            let vectors = criterion.compute_masked_gains::<S, N>(
                simd,
                row_count,
                #[inline(always)]
                |row, column| thresholds[column].simd_ge(wide_keys[column][row]),
            );
            for (vector, gains) in vectors.into_iter().zip(&mut *gains) {
                store(vector, gains, offset);
            }
        }
    }
    (*keys, *gains) = (remaining_keys, remaining_gains);
}
