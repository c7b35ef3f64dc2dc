//! The Gram matrix of the members' residuals, and the minimum-norm problem on it.

use std::ops::Range;

use learner::ndarray::{Array1, Array2, ArrayView2, aview1};
use learner::numeric::{self, chunk_ranges, floor_pow2};
use learner::{Error, Float, Result, parallel};

use crate::simplex::active_set::solve_active_set;
use crate::simplex::solution::Solution;

/// The Gram matrix of the members' residuals, as norms and cosines. In this form one member with
/// very large errors costs the others no precision.
pub(crate) struct NormalizedGram {
    norms: Vec<f64>,
    cosines: Array2<f64>,
}

/// Weights, with the norm of their blend of the residuals.
pub(crate) struct MinNormPoint {
    pub weights: Vec<f64>,
    pub norm: f64,
    /// No other weights have a squared norm that is lower by more than this fraction.
    pub relative_gap: f64,
}

/// Writes one member's residuals for a block of rows into a zeroed slice.
type FillResiduals<'a> = dyn Fn(usize, Range<usize>, &mut [f64]) + Sync + 'a;

impl NormalizedGram {
    /// `fill(member, block, residuals)` writes `residuals_per_row` residuals for each row of
    /// `block`.
    pub fn from_residuals(
        member_count: usize,
        row_count: usize,
        residuals_per_row: usize,
        fill: &FillResiduals<'_>,
    ) -> Result<Self> {
        const BLOCK_ELEMENTS: usize = 512;
        check_member_count(member_count)?;
        let block_len = BLOCK_ELEMENTS.div_ceil(residuals_per_row);
        let build_block = |members: Range<usize>, block: Range<usize>| {
            let mut matrix = Array2::zeros((members.len(), block.len() * residuals_per_row));
            for (member, residuals) in members.zip(matrix.rows_mut()) {
                fill(
                    member,
                    block.clone(),
                    residuals.into_slice().expect("the matrix is contiguous"),
                );
            }
            matrix
        };
        const MAX_TASKS: usize = 64;
        let task_len = row_count.div_ceil(MAX_TASKS).max(1).next_multiple_of(block_len);
        let task_ranges = Vec::from_iter(chunk_ranges(0..row_count, task_len));
        let task_scales = parallel::map_indices(task_ranges.len(), |task| {
            let mut scales = vec![0.0_f64; member_count];
            for block in chunk_ranges(task_ranges[task].clone(), block_len) {
                for (scale, residuals) in
                    scales.iter_mut().zip(build_block(0..member_count, block).rows())
                {
                    *scale = scale.max(floor_pow2(residuals.iter().copied()));
                }
            }
            scales
        });
        let find_max_scale =
            |member| task_scales.iter().map(|scales| scales[member]).fold(0.0, f64::max);
        let scales: Vec<f64> = (0..member_count).map(find_max_scale).collect();

        if let Some(member) = scales.iter().position(|scale| scale.is_infinite()) {
            let residuals = build_block(member..member + 1, 0..row_count).into_iter().enumerate();
            let (index, residual) = { residuals }.find(|(_, r)| !r.is_finite()).unwrap_or_default();
            let name = format!("the error of member {member} in row {}", index / residuals_per_row);
            return Err(Error::invalid(name, residual, "a finite number"));
        }
        let inverse_scale =
            Array2::from_shape_fn((member_count, 1), |(member, _)| scales[member].recip());
        let scaled = |block| build_block(0..member_count, block) * &inverse_scale;
        let mut gram = Self::normalize(numeric::gram(member_count, row_count, block_len, scaled));
        gram.norms.iter_mut().zip(scales).for_each(|(norm, scale)| *norm *= scale);
        Ok(gram)
    }

    pub fn from_products(products: ArrayView2<'_, impl Float>) -> Result<Self> {
        // Wide enough for products that were summed in `f32`.
        const TOLERANCE: f64 = 1e-4;
        Error::check_length("columns", products.ncols(), products.nrows())?;
        check_member_count(products.nrows())?;
        let mut gram = Self::normalize(products.mapv(Float::to_f64));
        for row in 0..products.nrows() {
            for column in (0..=row).rev() {
                let (below, above) = (gram.cosines[[row, column]], gram.cosines[[column, row]]);
                if !(below.abs() <= 1.0 + TOLERANCE && (below - above).abs() <= TOLERANCE) {
                    let name = format!("entry ({row}, {column}) of the Gram matrix");
                    let allowed = "that of a finite, symmetric, positive semidefinite matrix";
                    return Err(Error::invalid(name, products[[row, column]].to_f64(), allowed));
                }
                gram.cosines[[column, row]] = below;
            }
        }
        Ok(gram)
    }

    /// All weight on the first of the members with the lowest loss.
    pub fn select_best_member(&self) -> Vec<f64> {
        let best = self.find_best_member();
        (0..self.norms.len()).map(|member| f64::from(member == best)).collect()
    }

    pub fn solve(&self) -> Solution {
        let point = self.solve_min_norm(&vec![1.0; self.norms.len()]);
        let MinNormPoint { weights, norm, relative_gap } =
            point.expect("the constraint is positive");
        Solution { weights, loss: norm * norm, gap: norm * relative_gap * norm }
    }

    /// The blend of minimum norm among the `w ≥ 0` with `constraintᵀw = 1`, if there are any.
    pub fn solve_min_norm(&self, constraint: &[f64]) -> Option<MinNormPoint> {
        let members = 0..constraint.len();
        let get_vertex_norm = |member: usize| self.norms[member] / constraint[member];
        let feasible = members.clone().filter(|&member| constraint[member] > 0.0);
        let best =
            feasible.clone().min_by(|&a, &b| get_vertex_norm(a).total_cmp(&get_vertex_norm(b)))?;
        let min_norm = get_vertex_norm(best);
        if min_norm == 0.0 {
            let weights =
                members.map(|member| if member == best { constraint[best].recip() } else { 0.0 });
            return Some(MinNormPoint { weights: weights.collect(), norm: 0.0, relative_gap: 0.0 });
        }
        // A member of norm 0 now has a non-positive constraint coefficient, so it is excluded.
        let inverse_scale = |norm: f64| if norm > 0.0 { min_norm / norm } else { 0.0 };
        let inverse_scales = aview1(&self.norms).mapv(inverse_scale);
        let scaled_constraint = &inverse_scales * &aview1(constraint);
        let mut coefficients =
            solve_active_set(self.cosines.view(), scaled_constraint.view(), best);
        let total = (&coefficients * &scaled_constraint).sum();
        let weights = (&coefficients * &inverse_scales / total).to_vec();
        coefficients /= total;

        // The loss is convex, so its tangent plane bounds it from below at every vertex.
        let mut products = Array1::zeros(scaled_constraint.len());
        for (member, &coefficient) in
            coefficients.iter().enumerate().filter(|&(_, &coefficient)| coefficient > 0.0)
        {
            products.scaled_add(coefficient, &self.cosines.row(member));
        }
        let loss = coefficients.dot(&products).max(0.0);
        let lowest = feasible
            .map(|member| products[member] / scaled_constraint[member])
            .fold(loss, f64::min);
        let relative_gap = (2.0 * (loss - lowest) / loss).min(1.0);
        Some(MinNormPoint { weights, norm: loss.sqrt() * min_norm, relative_gap })
    }

    fn find_best_member(&self) -> usize {
        let by_norm = |&a: &usize, &b: &usize| self.norms[a].total_cmp(&self.norms[b]);
        (0..self.norms.len()).min_by(by_norm).expect("there is a member")
    }

    fn normalize(products: Array2<f64>) -> Self {
        // The solver reads whole rows, and the matrix is its own transpose.
        let mut cosines =
            if products.is_standard_layout() { products } else { products.reversed_axes() };
        let norms = cosines.diag().sqrt();
        let inverse_scale = norms.mapv(|norm| if norm == 0.0 { f64::MAX } else { norm.recip() });
        for (mut row, row_scale) in cosines.rows_mut().into_iter().zip(&inverse_scale) {
            row.zip_mut_with(&inverse_scale, |product, other| {
                *product = *product * row_scale * other
            });
        }
        Self { norms: norms.to_vec(), cosines }
    }
}

fn check_member_count(member_count: usize) -> Result<()> {
    // The Gram matrix then takes 800 MB.
    const MAX_MEMBERS: usize = 10_000;
    match member_count {
        1..=MAX_MEMBERS => Ok(()),
        _ => Err(Error::invalid(
            "the number of members",
            member_count,
            format!("from 1 to {MAX_MEMBERS}"),
        )),
    }
}
