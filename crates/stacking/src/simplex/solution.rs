//! The result of every solver in this module.

/// The optimal weights, with their loss and a bound on its suboptimality.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// One for each member. Members outside the blend have exactly 0.
    pub weights: Vec<f64>,
    /// The blend's mean squared error, or its log-loss. It is infinite if that overflows `f64`.
    pub loss: f64,
    /// No weights have a loss that is lower by more than this, to rounding.
    pub gap: f64,
}
