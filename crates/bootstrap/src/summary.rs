//! Summaries of a list of numbers that work at any scale.

use crate::affine::AffineTransform;

/// The mean and standard deviation of some numbers, at any scale.
pub struct MeanStd {
    pub mean: f64,
    pub standard_deviation: f64,
}

impl MeanStd {
    /// Both are NaN unless there are two or more numbers, all finite.
    pub fn from_values(values: &[f64]) -> Self {
        let (Ok(affine), [first, _, ..]) = (AffineTransform::fit_scale(values), values) else {
            return Self { mean: f64::NAN, standard_deviation: f64::NAN };
        };
        let (affine, count) = (affine.with_origin(*first), values.len() as f64);
        let terms = values.iter().map(|&value| affine.transform(value));
        let mean = terms.clone().sum::<f64>() / count;
        let sum_of_squares: f64 = terms.map(|term| (term - mean).powi(2)).sum();
        Self {
            mean: affine.inverse_transform(mean),
            standard_deviation: (sum_of_squares / (count - 1.0)).sqrt() * affine.scale,
        }
    }
}

/// Interpolates linearly from `low` to `high`, even if their difference overflows.
pub fn interpolate(low: f64, high: f64, fraction: f64) -> f64 {
    match high - low {
        _ if fraction == 0.0 => low,
        distance if distance.is_finite() => low + distance * fraction,
        _ => low * (1.0 - fraction) + high * fraction,
    }
}
