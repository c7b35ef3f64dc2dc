//! The interface that ridge regression and discriminant analysis share.

use std::ops::Range;

use crate::linear::model::LinearModel;

/// Marks a row that needs a refit, because its downdate would be dominated by rounding error.
pub(super) const REFIT: f64 = f64::NAN;

/// A least-squares problem whose scatter matrix is factorized.
pub(super) trait FactorizedProblem: Sync {
    fn to_model(&self, alpha: f64) -> LinearModel;

    /// Writes the leave-one-out scores of a block of the sample's rows, or [`REFIT`].
    fn predict_leave_one_out(&self, block: Range<usize>, scores: &mut [f64]);
}
