//! The distribution-free interval of a quantile, between two order statistics.
//!
//! A sorted value bounds the quantile if the fraction of rows beyond it is significantly smaller
//! than the quantile's tail. For independent rows that is the exact binomial test. For clusters, the
//! fraction gets the [beta interval](super::mean) of the clusters' own fractions.

use crate::analytic::beta::ScaledBeta;
use crate::analytic::mean::{MeanSample, UnitMean};
use crate::analytic::side::Side;

/// With this many units on each side of a quantile, BCa has its nominal coverage.
pub const MIN_TAIL_UNITS_FOR_BOOTSTRAP: usize = 50;

/// The order-statistic interval ignores the pairing of two samples, which can make it far too wide.
/// It is therefore used for paired samples only with fewer units than this on one side.
pub const MIN_PAIRED_TAIL_UNITS_FOR_BOOTSTRAP: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub struct QuantileBounds {
    pub estimate: f64,
    pub probability: f64,
    pub sorted_values: Vec<f64>,
    /// The cluster or block of each sorted value, or `None` if rows are independent.
    pub clusters: Option<Vec<u32>>,
}

impl QuantileBounds {
    /// The one-sided bound that fails with probability at most `tail_probability`. It is infinite if
    /// not even the most extreme value is such a bound.
    pub fn compute_bound(&self, side: Side, tail_probability: f64) -> f64 {
        let row_count = self.sorted_values.len();
        let tail_fraction = match side {
            Side::Lower => self.probability,
            Side::Upper => 1.0 - self.probability,
        };
        let is_bound = |outside_count| {
            self.fit_outside_fraction(side, outside_count).cdf(tail_fraction)
                >= 1.0 - tail_probability
        };
        if !is_bound(0) {
            return side.sign() * f64::INFINITY;
        }
        let (mut accepted, mut rejected) = (0, row_count);
        while rejected - accepted > 1 {
            let middle = accepted.midpoint(rejected);
            if is_bound(middle) {
                accepted = middle;
            } else {
                rejected = middle;
            }
        }
        match side {
            Side::Lower => self.sorted_values[accepted],
            Side::Upper => self.sorted_values[row_count - 1 - accepted],
        }
    }

    /// The distribution of the upper bound on the population fraction that lies beyond a value,
    /// given that `outside_count` rows do.
    fn fit_outside_fraction(&self, side: Side, outside_count: usize) -> ScaledBeta {
        let inside_count = self.sorted_values.len() - outside_count;
        let independent = ScaledBeta::from_shapes(outside_count as f64 + 1.0, inside_count as f64);
        let Some(clusters) = &self.clusters else { return independent };
        let outside = match side {
            Side::Lower => 0..outside_count,
            Side::Upper => inside_count..clusters.len(),
        };
        let mut counts = vec![[0.0; 2]; clusters.iter().max().map_or(0, |&last| last as usize + 1)];
        for (index, &cluster) in clusters.iter().enumerate() {
            counts[cluster as usize][0] += f64::from(outside.contains(&index));
            counts[cluster as usize][1] += 1.0;
        }
        let to_unit = |(unit, [outside, weight]): (usize, [f64; 2])| {
            (weight > 0.0).then(|| UnitMean { unit, value: outside / weight, weight })
        };
        let units = counts.into_iter().enumerate().filter_map(to_unit).collect();
        let fractions = MeanSample { units, has_amounts: false };
        // Clusters that all have the same fraction show no dependence.
        fractions.fit_bounds(None).map_or(independent, |bounds| bounds.distributions[1])
    }
}
