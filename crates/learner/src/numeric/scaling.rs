//! Scale factors of values and of weights.

/// The largest magnitude, rounded down to a normal power of two. Dividing by it is exact, and
/// leaves every magnitude below 2. It is infinite if a value is not finite.
pub fn floor_pow2(values: impl IntoIterator<Item = f64>) -> f64 {
    let exponent = |value: f64| value.to_bits() & f64::INFINITY.to_bits();
    f64::from_bits(values.into_iter().map(exponent).fold(f64::MIN_POSITIVE.to_bits(), u64::max))
}

/// Kish's effective sample size: the number of equal weights that would estimate a mean as
/// precisely.
pub fn compute_effective_sample_size(weights: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, squares): (f64, f64), weight| (sum + weight, squares + weight * weight);
    let (sum, squares) = weights.into_iter().fold((0.0, 0.0), add);
    sum * sum / squares
}
