//! Statistics that are functions of a few sums over the rows.

use crate::affine::AffineTransform;
use crate::analytic::mean::contains_amounts;
use crate::data::Paired;
use crate::error::Result;
use crate::statistic::moment_statistic::{MomentKind, MomentStatistic};
use crate::statistic::prepared::{PreparedStatistic, SampleSlice, Statistic};

/// The arithmetic mean.
#[derive(Debug, Clone, Copy)]
pub struct Mean;

/// The sample variance, which divides by n − 1.
#[derive(Debug, Clone, Copy)]
pub struct Variance;

/// The square root of the [`Variance`].
#[derive(Debug, Clone, Copy)]
pub struct StandardDeviation;

/// Pearson's correlation, of [`Paired`] columns or of pairs.
#[derive(Debug, Clone, Copy)]
pub struct Correlation;

/// The sum of the first of [`Paired`] columns over that of the second, such as revenue per visit.
#[derive(Debug, Clone, Copy)]
pub struct RatioOfSums;

impl Statistic<&[f64]> for Mean {
    type Value = f64;

    fn prepare(
        &self,
        values: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        let affine = AffineTransform::fit_centered(values)?;
        let terms = values.iter().map(|&value| [affine.transform(value)]);
        let kind = MomentKind::Mean { has_amounts: contains_amounts(values) };
        Ok(MomentStatistic::new(
            slice,
            kind,
            terms,
            "the mean needs at least 1 row",
            move |row_count, [sum]| affine.inverse_transform(sum / row_count),
        ))
    }
}

impl Statistic<&[f64]> for Variance {
    type Value = f64;

    fn prepare(
        &self,
        values: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        prepare_dispersion(values, slice, |variance, scale| variance * scale * scale)
    }
}

impl Statistic<&[f64]> for StandardDeviation {
    type Value = f64;

    fn prepare(
        &self,
        values: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        prepare_dispersion(values, slice, |variance, scale| variance.sqrt() * scale)
    }
}

/// `finalize` receives the variance of the scaled values, and the scale.
fn prepare_dispersion(
    values: &[f64],
    slice: SampleSlice<'_>,
    finalize: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<impl PreparedStatistic<Value = f64>> {
    let affine = AffineTransform::fit_centered(values)?;
    let terms = values.iter().map(|&value| affine.transform(value)).map(|x| [x, x * x]);
    Ok(MomentStatistic::new(
        slice,
        MomentKind::Dispersion,
        terms,
        "the variance needs at least 2 rows, and must be below 1e308",
        move |row_count, [x, xx]| {
            let variance = compute_scatter(row_count, x, xx) / (row_count - 1.0);
            if row_count > 1.0 { finalize(variance, affine.scale) } else { f64::NAN }
        },
    ))
}

/// The sum of squares about the mean. Rounding error among equal values becomes 0.
fn compute_scatter(row_count: f64, sum: f64, sum_of_squares: f64) -> f64 {
    let scatter = sum_of_squares - sum * sum / row_count;
    if scatter > 1e-14 * sum_of_squares { scatter } else { 0.0 }
}

impl Correlation {
    fn prepare_columns(
        x: &[f64],
        y: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64> + use<>> {
        let (x_affine, y_affine) =
            (AffineTransform::fit_centered(x)?, AffineTransform::fit_centered(y)?);
        let pairs = x.iter().zip(y).map(|(&x, &y)| (x_affine.transform(x), y_affine.transform(y)));
        let terms = pairs.map(|(x, y)| [x, y, x * x, y * y, x * y]);
        Ok(MomentStatistic::new(
            slice,
            MomentKind::Correlation,
            terms,
            "a column is constant",
            |row_count, [x, y, xx, yy, xy]| {
                let denominator = compute_scatter(row_count, x, xx).sqrt()
                    * compute_scatter(row_count, y, yy).sqrt();
                if denominator > 0.0 {
                    ((xy - x * y / row_count) / denominator).clamp(-1.0, 1.0)
                } else {
                    f64::NAN
                }
            },
        ))
    }
}

impl RatioOfSums {
    fn prepare_columns(
        x: &[f64],
        y: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64> + use<>> {
        let (x_affine, y_affine) = (AffineTransform::fit_scale(x)?, AffineTransform::fit_scale(y)?);
        let terms = x.iter().zip(y).map(|(&x, &y)| [x_affine.transform(x), y_affine.transform(y)]);
        let scale = x_affine.scale / y_affine.scale;
        let is_success_count = |(x, y): (&f64, &f64)| x.fract() == 0.0 && (0.0..=*y).contains(x);
        let has_amounts = contains_amounts(x) && !x.iter().zip(y).all(is_success_count);
        Ok(MomentStatistic::new(
            slice,
            MomentKind::Ratio { has_amounts },
            terms,
            "the second column sums to 0",
            move |_, [x, y]| x / y * scale,
        ))
    }
}

macro_rules! impl_statistic_for_pairs {
    ($statistic:ty) => {
        impl Statistic<Paired<'_, f64, f64>> for $statistic {
            type Value = f64;

            fn prepare(
                &self,
                Paired(x, y): Paired<'_, f64, f64>,
                slice: SampleSlice<'_>,
            ) -> Result<impl PreparedStatistic<Value = f64>> {
                Self::prepare_columns(x, y, slice)
            }
        }

        impl Statistic<&[(f64, f64)]> for $statistic {
            type Value = f64;

            fn prepare(
                &self,
                pairs: &[(f64, f64)],
                slice: SampleSlice<'_>,
            ) -> Result<impl PreparedStatistic<Value = f64>> {
                let (x, y): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
                Self::prepare_columns(&x, &y, slice)
            }
        }
    };
}

impl_statistic_for_pairs!(Correlation);
impl_statistic_for_pairs!(RatioOfSums);
