//! Comparisons of one statistic between two samples.

use crate::analytic::model::AnalyticModel;
use crate::analytic::mover::Contrast;
use crate::data::TwoSamples;
use crate::error::Result;
use crate::resample::buffer::Resample;
use crate::resample::sampler::Sampler;
use crate::statistic::prepared::{PreparedStatistic, SampleSlice, Statistic};
use crate::statistic::value::UndefinedReason;

/// A statistic of the first of [`TwoSamples`], minus that of the second.
///
/// ```
/// use bootstrap::{Difference, Mean, TwoSamples, estimate};
///
/// assert_eq!(estimate(TwoSamples(&[5.0, 7.0], &[4.0]), Difference(Mean))?, 2.0);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Difference<S>(pub S);

/// The [`Difference`] divided by the magnitude of the second sample's statistic, so the control
/// comes second: 0.5 means 50% above it.
///
/// ```
/// use bootstrap::{Mean, RelativeChange, TwoSamples, estimate};
///
/// assert_eq!(estimate(TwoSamples(&[5.0, 7.0], &[4.0]), RelativeChange(Mean))?, 0.5);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct RelativeChange<S>(pub S);

impl<A, B, S> Statistic<TwoSamples<A, B>> for Difference<S>
where
    S: Statistic<A, Value = f64> + Statistic<B, Value = f64>,
{
    type Value = f64;

    fn prepare(
        &self,
        data: TwoSamples<A, B>,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        prepare_comparison(&self.0, data, slice, Contrast::Difference)
    }
}

impl<A, B, S> Statistic<TwoSamples<A, B>> for RelativeChange<S>
where
    S: Statistic<A, Value = f64> + Statistic<B, Value = f64>,
{
    type Value = f64;

    fn prepare(
        &self,
        data: TwoSamples<A, B>,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        prepare_comparison(&self.0, data, slice, Contrast::RelativeChange)
    }
}

fn prepare_comparison<A, B, S: Statistic<A, Value = f64> + Statistic<B, Value = f64>>(
    statistic: &S,
    TwoSamples(a, b): TwoSamples<A, B>,
    slice: SampleSlice<'_>,
    contrast: Contrast,
) -> Result<impl PreparedStatistic<Value = f64>> {
    let (first, second) = slice.split_samples()?;
    Ok(TwoSampleStatistic {
        first: statistic.prepare(a, first)?,
        second: statistic.prepare(b, second)?,
        contrast,
    })
}

struct TwoSampleStatistic<A, B> {
    first: A,
    second: B,
    contrast: Contrast,
}

impl<A: PreparedStatistic<Value = f64>, B: PreparedStatistic<Value = f64>> PreparedStatistic
    for TwoSampleStatistic<A, B>
{
    type Value = f64;
    type Scratch = (A::Scratch, B::Scratch);

    fn evaluate(
        &self,
        resample: &mut Resample<'_>,
        (a, b): &mut Self::Scratch,
    ) -> Result<f64, UndefinedReason> {
        let (first, second) =
            (self.first.evaluate(resample, a)?, self.second.evaluate(resample, b)?);
        if self.contrast == Contrast::RelativeChange && second == 0.0 {
            return Err("the control's value is 0, so the relative change is undefined".into());
        }
        Ok(self.contrast.apply(first, second))
    }

    fn leave_one_out(&self, counts: &[f32]) -> Option<Vec<f64>> {
        let (first, second) =
            (self.first.leave_one_out(counts)?, self.second.leave_one_out(counts)?);
        Some(
            first
                .into_iter()
                .zip(second)
                .map(|(first, second)| self.contrast.apply(first, second))
                .collect(),
        )
    }

    fn has_jackknife_error(&self) -> bool {
        self.first.has_jackknife_error()
    }

    fn studentized_lower_limit(&self) -> Option<f64> {
        let is_non_negative = self.first.studentized_lower_limit()? >= 0.0;
        let is_ratio = is_non_negative && self.contrast == Contrast::RelativeChange;
        Some(if is_ratio { -1.0 } else { f64::NEG_INFINITY })
    }

    fn fit_analytic_model(&self, sampler: &Sampler) -> Option<AnalyticModel> {
        let has_sparse_sample = self.first.is_sparse(sampler) || self.second.is_sparse(sampler);
        if !has_sparse_sample && sampler.unit_counts.shared == 0 {
            return None;
        }
        let summaries = [self.first.summarize(sampler)?, self.second.summarize(sampler)?];
        let block_length = sampler.dependence_length();
        AnalyticModel::from_two_samples(summaries, self.contrast, has_sparse_sample, block_length)
    }
}
