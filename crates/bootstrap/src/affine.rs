use crate::error::{Error, Result};

/// A shift and scale under which sums of products do not overflow, underflow or cancel.
#[derive(Clone, Copy)]
pub struct AffineTransform {
    /// A power of two near the largest magnitude, so that scaling is exact.
    pub scale: f64,
    /// In units of `scale`.
    origin: f64,
}

impl AffineTransform {
    /// Scales without shifting. Fails unless all values are finite.
    pub fn fit_scale(values: &[f64]) -> Result<Self> {
        if let Some(row) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::NotFinite { row, value: values[row] });
        }
        let exponent = values.iter().map(|value| value.abs().to_bits() >> 52).max();
        Ok(Self { scale: f64::from_bits(exponent.unwrap_or(0).clamp(1, 2045) << 52), origin: 0.0 })
    }

    /// Also shifts by the median of up to 64 evenly spaced values. The mean would be far from every
    /// resample that omits an outlier.
    pub fn fit_centered(values: &[f64]) -> Result<Self> {
        let mut subsample = Vec::from_iter(values.iter().copied().step_by(values.len() / 64 + 1));
        let middle = subsample.len() / 2;
        let median = *subsample.select_nth_unstable_by(middle, f64::total_cmp).1;
        Self::fit_scale(values).map(|affine| affine.with_origin(median))
    }

    pub fn with_origin(self, origin: f64) -> Self {
        Self { origin: origin / self.scale, ..self }
    }

    #[inline]
    pub fn transform(self, value: f64) -> f64 {
        value * self.scale.recip() - self.origin
    }

    #[inline]
    pub fn inverse_transform(self, value: f64) -> f64 {
        (value + self.origin) * self.scale
    }
}
