//! A Cholesky factor that supports adding and removing variables.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use learner::ndarray::aview1;
use simd::{detect_level, dispatch};

/// Entering members are solved together, so that each entry of the factor is read once for this
/// many.
pub(super) const ENTERING_BLOCK_LEN: usize = 16;

/// One number for each entering member.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct EnteringBlock(pub [f64; ENTERING_BLOCK_LEN]);

/// The Cholesky factor `L` of a matrix that gains and loses members, each in quadratic time.
#[derive(Default)]
pub(super) struct UpdatableCholesky {
    /// Row `i` has `i + 1` entries.
    rows: Vec<Vec<f64>>,
}

impl UpdatableCholesky {
    /// Appends the next entry to the factor rows of the entering members, given their `products`
    /// with the member at index `rows.len()`.
    pub fn extend_rows(&self, rows: &mut Vec<EnteringBlock>, products: EnteringBlock) {
        let factor_row = &self.rows[rows.len()];
        let solved = dispatch!(detect_level(), simd => weighted_sum(simd, factor_row, rows));
        let inverse_pivot = factor_row[rows.len()].recip();
        rows.push(EnteringBlock(std::array::from_fn(|lane| {
            (products.0[lane] - solved.0[lane]) * inverse_pivot
        })));
    }

    /// Adds an entering member, given its [rows](Self::extend_rows) and its `diagonal` entry,
    /// unless its squared distance from the members' span is below `min_squared_distance`.
    ///
    /// A member within rounding of the span is moved just outside it. The next solution then lies
    /// far along the direction that exchanges it for the members which it duplicates.
    pub fn push(
        &mut self,
        rows: &[EnteringBlock],
        lane: usize,
        diagonal: f64,
        min_squared_distance: f64,
    ) -> bool {
        let mut row = Vec::with_capacity(rows.len() + 1);
        row.extend(rows.iter().map(|entries| entries.0[lane]));
        let distance = diagonal - dot(&row, &row);
        let is_distinct = distance >= min_squared_distance;
        if is_distinct {
            row.push(distance.max(diagonal * f64::EPSILON).sqrt());
            self.rows.push(row);
        }
        is_distinct
    }

    /// Removes a member. Each later row is then one entry too long, which a Givens rotation of two
    /// adjacent columns clears.
    pub fn remove(&mut self, index: usize) {
        self.rows.remove(index);
        for column in index..self.rows.len() {
            let (row, later) = self.rows[column..].split_first_mut().expect("the row exists");
            let (kept, extra) = (row[column], row[column + 1]);
            let norm = (kept * kept + extra * extra).sqrt();
            let (cos, sin) = (kept / norm, extra / norm);
            row[column] = norm;
            row.pop();
            for row in later {
                let (a, b) = (row[column], row[column + 1]);
                (row[column], row[column + 1]) = (cos * a + sin * b, cos * b - sin * a);
            }
        }
    }

    /// The `x` for which `LLᵀx` is `values`.
    pub fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (index, row) in self.rows.iter().enumerate() {
            // Unlike a division, the reciprocal does not depend on the previous values.
            let solved = dot(&row[..index], &values[..index]);
            values[index] = (values[index] - solved) * row[index].recip();
        }
        for (index, row) in self.rows.iter().enumerate().rev() {
            let solved = values[index] * row[index].recip();
            values[index] = solved;
            values[..index].iter_mut().zip(row).for_each(|(value, entry)| *value -= solved * entry);
        }
        values
    }
}

/// Even and odd terms have separate sums, which halves the dependency chain.
#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, weights: &[f64], terms: &[EnteringBlock]) -> EnteringBlock {
    let add = |sums: &mut [f64x8<S>; 2], weight: f64, term: &EnteringBlock| {
        for (sum, half) in sums.iter_mut().zip(term.0.as_chunks().0) {
            *sum += f64x8::load_array_ref(simd, half) * weight;
        }
    };
    let [mut even, mut odd] = [[f64x8::splat(simd, 0.0); 2]; 2];
    let (pairs, last) = terms.as_chunks::<2>();
    for (terms, weights) in pairs.iter().zip(weights.as_chunks::<2>().0) {
        add(&mut even, weights[0], &terms[0]);
        add(&mut odd, weights[1], &terms[1]);
    }
    last.iter().for_each(|term| add(&mut even, weights[terms.len() - 1], term));
    let mut total = EnteringBlock([0.0; ENTERING_BLOCK_LEN]);
    for (half, destination) in total.0.chunks_exact_mut(8).enumerate() {
        (even[half] + odd[half]).store_slice(destination);
    }
    total
}

#[inline]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    aview1(a).dot(&aview1(b))
}
