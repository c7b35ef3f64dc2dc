//! The quadratic search in a node of up to 32 distinct rows, where the batched search does not apply.
//!
//! Each row's key is a threshold in its own vector lane, and every row is added to the lanes in which it
//! goes left. That needs no sort and no branch. Without it, forests take 11% longer to fit by absolute error
//! (Ames, diamonds), and up to 6% longer by Poisson deviance or with weights.

use fearless_simd::prelude::*;
use simd::{lane_indices, load, store};

use crate::criterion::masked::{MAX_ALL_PAIRS_ROWS, PerRow};
use crate::criterion::traits::{INVALID_GAIN, SplitCriterion};
use crate::split::best_split::BestSplitTracker;
use crate::split::column_sampler::ConstantColumns;
use crate::split::split_info::{KeyEncoding, SplitInfo};

/// The maximum number of columns between two submissions.
pub const MAX_COLUMNS: usize = 32;

/// A column with missing values has two encodings.
const MAX_ENCODINGS: usize = 2 * MAX_COLUMNS;

#[repr(align(64))]
pub struct AllPairsSearch {
    keys: [PerRow<u32>; MAX_ENCODINGS],
    gains: [PerRow<f64>; MAX_ENCODINGS],
    encodings: [KeyEncoding; MAX_ENCODINGS],
    encoding_count: usize,
}

impl Default for AllPairsSearch {
    fn default() -> Self {
        Self {
            keys: [[0; MAX_ALL_PAIRS_ROWS]; MAX_ENCODINGS],
            gains: [[0.0; MAX_ALL_PAIRS_ROWS]; MAX_ENCODINGS],
            encodings: [KeyEncoding::default(); MAX_ENCODINGS],
            encoding_count: 0,
        }
    }
}

impl AllPairsSearch {
    /// The buffer for the keys of the next [`push_column`](Self::push_column).
    #[inline(always)]
    pub fn next_keys(&mut self, row_count: usize) -> &mut [u32] {
        &mut self.keys[self.encoding_count][..row_count.next_multiple_of(4)]
    }

    #[inline(always)]
    pub fn push_column(&mut self, encoding: KeyEncoding) {
        self.encodings[self.encoding_count] = encoding;
        self.encoding_count += 1;
    }

    #[inline(always)]
    pub fn mark_constant_columns<S: Simd>(
        &self,
        simd: S,
        row_count: usize,
        constant: &mut ConstantColumns,
    ) {
        for (keys, encoding) in self.keys[..self.encoding_count].iter().zip(&self.encodings) {
            let mut differing_rows = 0;
            for offset in (0..MAX_ALL_PAIRS_ROWS).step_by(S::u32s::LEN) {
                differing_rows |=
                    load::<S, S::u32s>(simd, keys, offset).simd_ne(keys[0]).to_bitmask() << offset;
            }
            constant.insert_if(
                encoding.sampled.column,
                differing_rows.trailing_zeros() as usize >= row_count,
            );
        }
    }

    /// Submits and removes the pushed columns. Returns the keys of one that becomes the best.
    #[inline(always)]
    pub fn submit_splits<S: Simd>(
        &mut self,
        simd: S,
        row_count: usize,
        criterion: &dyn SplitCriterion<S>,
        tracker: &mut BestSplitTracker,
    ) -> Option<&PerRow<u32>> {
        let (count, row_count) =
            (std::mem::take(&mut self.encoding_count), row_count.min(MAX_ALL_PAIRS_ROWS));
        for offset in (0..row_count).step_by(S::u32s::LEN) {
            // Lanes past the last row hold stale keys, and get the first key instead.
            let is_row = lane_indices(simd).simd_lt((row_count - offset) as u32);
            for keys in &mut self.keys[..count] {
                store(
                    is_row.select(load(simd, keys, offset), S::u32s::splat(simd, keys[0])),
                    keys,
                    offset,
                );
            }
        }
        let (gains, encodings) = (&mut self.gains[..count], &self.encodings[..count]);
        criterion.compute_pairwise_gains(simd, row_count, &self.keys[..count], gains);

        let [mut max_gain, mut max_penalized] = [S::f64s::splat(simd, INVALID_GAIN); 2];
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            for (gains, &encoding) in gains.iter_mut().zip(encodings) {
                let gain: S::f64s = load(simd, gains, offset);
                let penalized = tracker.penalize_gains(simd, encoding, gain);
                store(penalized, gains, offset);
                (max_gain, max_penalized) = (max_gain.max(gain), max_penalized.max(penalized));
            }
        }
        tracker.has_valid_split |= max_gain.simd_gt(INVALID_GAIN).any_true();
        let min_tied = tracker
            .update_best_gain(max_penalized.reduce_max(), encodings.first()?.sampled.draw_index)?;

        let mut tied_encodings = 0_u64;
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            for (index, gains) in gains.iter().enumerate() {
                tied_encodings |=
                    u64::from(load::<S, S::f64s>(simd, gains, offset).simd_ge(min_tied).any_true())
                        << index;
            }
        }
        let (best_index, mut tied_rows) = (tied_encodings.trailing_zeros() as usize, 0);
        for offset in (0..row_count).step_by(S::f64s::LEN) {
            tied_rows |=
                load::<S, S::f64s>(simd, &gains[best_index], offset).simd_ge(min_tied).to_bitmask()
                    << offset;
        }
        let mut min_key = S::u32s::splat(simd, u32::MAX);
        for offset in (0..row_count).step_by(S::u32s::LEN) {
            let keys: S::u32s = load(simd, &self.keys[best_index], offset);
            min_key = S::mask32s::from_bitmask(simd, tied_rows >> offset)
                .select(min_key.min(keys), min_key);
        }
        tracker.best =
            SplitInfo { encoding: encodings[best_index], threshold: min_key.reduce_min() };
        Some(&self.keys[best_index])
    }
}
