//! The scalar impurity formulas, for all code outside the vectorized split kernels.
//!
//! [`SumImpurity`] works on sufficient statistics, from which a row can be subtracted. The functions work
//! on rows and a node's value, which avoids cancellation where an impurity is reported to the user.

use simd::rel_entr;

use crate::params::enums::Criterion;

/// An impurity as a function of the weight and of one weighted sum for each class, in the
/// [proxy gain](super::class_impurity) form. Squared error has one sum: that of the centered targets.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SumImpurity {
    /// Also serves two classes coded as 1 and 0, whose squared error is half their Gini impurity.
    #[default]
    SquaredError,
    Gini,
    Entropy,
}

impl SumImpurity {
    #[inline(always)]
    pub fn compute_term(self, weighted_sum: f64) -> f64 {
        weighted_sum * if self == Self::Entropy { weighted_sum.max(1.0).ln() } else { weighted_sum }
    }

    /// `weight` must be an integer.
    #[inline(always)]
    pub fn compute_proxy_gain(self, term_sum: f64, weight: f64) -> f64 {
        if self == Self::Entropy {
            term_sum - self.compute_term(weight)
        } else {
            term_sum / weight.max(1.0)
        }
    }

    /// Weight times impurity. `squared_sum` is the weighted sum of the squared targets, which for
    /// one-hot classes is the weight.
    #[inline(always)]
    pub fn compute_weighted_impurity(self, proxy_gain: f64, squared_sum: f64) -> f64 {
        if self == Self::Entropy { -proxy_gain } else { squared_sum - proxy_gain }
    }
}

/// A regression row's loss in a node that predicts `value`.
#[inline]
pub fn compute_regression_loss(criterion: Criterion, target: f64, value: f64) -> f64 {
    match criterion {
        Criterion::AbsoluteError => (target - value).abs(),
        Criterion::Poisson => rel_entr(target, value) - target + value,
        _ => (target - value).powi(2),
    }
}

/// The total loss of one class's rows in a node of weight `total_weight`.
#[inline]
pub fn compute_class_loss(criterion: Criterion, class_weight: f64, total_weight: f64) -> f64 {
    match criterion {
        Criterion::Entropy => -rel_entr(class_weight, total_weight) / std::f64::consts::LN_2,
        _ => class_weight * (1.0 - class_weight / total_weight),
    }
}

/// The weighted mean of `(target, weight)` pairs, clamped to the range of the targets.
pub fn compute_mean(rows: impl Iterator<Item = (f64, f64)>, total_weight: f64) -> f64 {
    let (mut sum, mut min, mut max) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
    for (target, weight) in rows {
        sum += target * (weight / total_weight);
        (min, max) = (min.min(target), max.max(target));
    }
    sum.clamp(min, max) + 0.0
}

/// The weighted median of `(target, weight)` pairs in ascending order. If two halves have equal weight, it
/// is the midpoint between them.
pub fn compute_median(rows: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let total_weight: f64 = rows.clone().map(|(_, weight)| weight).sum();
    let find_quantile = |probability: f64| {
        let mut remaining_weight = probability * total_weight;
        let exceeds_remaining = |&(_, weight): &(f64, f64)| {
            remaining_weight -= weight;
            remaining_weight < 0.0
        };
        rows.clone().find(exceeds_remaining).expect("the total weight is positive").0
    };
    // Halves that differ only by rounding count as equal.
    let [lower, upper] = [0.5 - 1e-11, 0.5 + 1e-11].map(find_quantile);
    lower + (upper - lower) * 0.5 + 0.0
}

/// A bound on the rounding error of a gain that sums `sample_count` rows, in sums of size `error_scale`.
#[inline(always)]
pub fn compute_tolerance(error_scale: f64, sample_count: usize) -> f64 {
    error_scale * (8.0 * f64::EPSILON) * (sample_count as f64).sqrt()
}
