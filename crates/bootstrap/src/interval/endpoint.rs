//! One end of a bootstrap interval, with its Monte Carlo error.

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::replicates::Replicates;
use crate::summary::{MeanStd, interpolate};

#[derive(Clone, Copy)]
pub struct Endpoint {
    pub value: f64,
    pub error: f64,
    pub is_extreme: bool,
}

impl Endpoint {
    /// An endpoint that does not depend on the seed.
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0, is_extreme: false }
    }

    /// `variance` is one replicate's contribution to the variance of the endpoint's rank. The error
    /// is a quarter of the range of values within two standard deviations of that rank.
    pub fn from_quantile(sorted: &[f64], probability: f64, variance: f64) -> Self {
        let last_rank = (sorted.len() - 1) as f64;
        // Interpolates between order statistics, as NumPy and R do by default.
        let value_at = |rank: f64| {
            let rank = rank.clamp(0.0, last_rank);
            interpolate(sorted[rank as usize], sorted[rank.ceil() as usize], rank.fract())
        };
        let (rank, rank_margin) =
            (probability * last_rank, (2.0 * (variance * last_rank).sqrt()).max(1.0));
        Self {
            value: value_at(rank),
            error: value_at(rank + rank_margin) / 4.0 - value_at(rank - rank_margin) / 4.0,
            is_extreme: rank < 1.0 || rank > last_rank - 1.0,
        }
    }
}

impl Replicates {
    pub(crate) fn compute_normal_endpoint(&self, probability: f64) -> Endpoint {
        let MeanStd { mean, standard_deviation } = MeanStd::from_values(self.values());
        let z = Normal::standard().inverse_cdf(probability);
        // Each replicate's influence on the endpoint, through the mean and the standard deviation.
        let influence = |value: &f64| {
            let score =
                if standard_deviation > 0.0 { (value - mean) / standard_deviation } else { 0.0 };
            (z * (score * score - 1.0) / 2.0 - score).powi(2)
        };
        let error = self.values().iter().map(influence).sum::<f64>().sqrt();
        Endpoint {
            value: self.estimate() - (mean - self.estimate()) + z * standard_deviation,
            error: error / self.values().len() as f64 * standard_deviation,
            is_extreme: false,
        }
    }

    pub(crate) fn compute_corrected_endpoint(
        &self,
        probability: f64,
        acceleration: f64,
    ) -> Endpoint {
        let (sorted, normal) = (self.values(), Normal::standard());
        let below_count = sorted.partition_point(|&value| value < self.estimate());
        let at_most_count = sorted.partition_point(|&value| value <= self.estimate());
        // Ties count half, and an estimate beyond all replicates is taken to tie with the last.
        let split_samples = 2 * sorted.len();
        let fraction_below =
            (below_count + at_most_count).clamp(1, split_samples - 1) as f64 / split_samples as f64;
        let bias = normal.inverse_cdf(fraction_below);
        let z = bias + normal.inverse_cdf(probability);
        // Clamp at the formula's pole, beyond which the endpoint would move back inwards.
        let scale = (1.0 - acceleration * z).max(1e-9).recip();
        let corrected = normal.cdf(bias + z * scale);

        // `fraction_below` is random too, and this is the derivative with respect to it.
        let slope = normal.pdf(bias + z * scale) * (1.0 + scale * scale) / normal.pdf(bias);
        let variance = corrected * (1.0 - corrected)
            + slope * slope * fraction_below * (1.0 - fraction_below)
            - 2.0 * slope * (corrected.min(fraction_below) - corrected * fraction_below);
        Endpoint::from_quantile(sorted, corrected, variance.max(0.0))
    }
}
