//! A beta distribution on an arbitrary range, fitted by its first two moments.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

/// Above this, the distribution is nearly normal and `beta_reg` may reach its iteration limit.
const MAX_EXACT_SHAPE: f64 = 10_000.0;

/// The value is `low + (high - low) * x`, where `x` has this mean and variance on [0, 1].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScaledBeta {
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    pub variance: f64,
}

impl ScaledBeta {
    /// The distribution on [0, 1] with these shape parameters.
    pub fn from_shapes(alpha: f64, beta: f64) -> Self {
        let mean = alpha / (alpha + beta);
        Self { low: 0.0, high: 1.0, mean, variance: mean * (1.0 - mean) / (alpha + beta + 1.0) }
    }

    pub fn cdf(&self, value: f64) -> f64 {
        self.unit_cdf(((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0))
    }

    /// Bisects the distribution function, which is reliable for any pair of shape parameters.
    pub fn quantile(&self, probability: f64) -> f64 {
        let (mut below, mut above) =
            if self.variance > 0.0 { (0.0, 1.0) } else { (self.mean, self.mean) };
        for _ in 0..80 {
            let middle = f64::midpoint(below, above);
            if self.unit_cdf(middle) < probability {
                below = middle;
            } else {
                above = middle;
            }
        }
        self.low * (1.0 - above) + self.high * above
    }

    fn unit_cdf(&self, x: f64) -> f64 {
        let concentration = self.mean * (1.0 - self.mean) / self.variance - 1.0;
        let (alpha, beta) = (self.mean * concentration, (1.0 - self.mean) * concentration);
        if !(concentration.is_finite() && alpha > 0.0 && beta > 0.0) {
            f64::from(x >= self.mean)
        } else if alpha.min(beta) > MAX_EXACT_SHAPE {
            Normal::standard().cdf((x - self.mean) / self.variance.sqrt())
        } else {
            beta_reg(alpha, beta, x)
        }
    }
}
