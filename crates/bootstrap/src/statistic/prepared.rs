//! The traits that closures and built-in statistics implement.

use std::ops::Range;

use crate::analytic::model::{AnalyticModel, SampleSummary};
use crate::data::Observations;
use crate::error::{Error, Result};
use crate::resample::buffer::Resample;
use crate::resample::sampler::Sampler;
use crate::resample::scheme::Resampling;
use crate::statistic::value::{UndefinedReason, Value};

/// A built-in statistic, or a closure whose arguments suit the [data](Observations) and which
/// returns an [`Outcome`](crate::Outcome). The closure's arguments need their types written out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a statistic of `{D}`",
    note = "a closure needs the types of its arguments, as in `|values: &[f64]| values[0]`"
)]
pub trait Statistic<D>: Sync {
    /// One number or several.
    type Value: Value;

    /// Precomputes what all resamples share.
    #[doc(hidden)]
    fn prepare(
        &self,
        data: D,
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = Self::Value>>;
}

/// A statistic's value on the data, with no resampling.
///
/// ```
/// assert_eq!(bootstrap::estimate(&[1.0, 2.0, 4.0, 9.0], bootstrap::Median)?, 3.0);
/// # Ok::<(), bootstrap::Error>(())
/// ```
pub fn estimate<D: Observations, S: Statistic<D::View>>(data: D, statistic: S) -> Result<S::Value> {
    compute_estimate(data, &statistic)
}

pub fn compute_estimate<D: Observations, S: Statistic<D::View>>(
    data: D,
    statistic: &S,
) -> Result<S::Value> {
    let (view, sample_sizes) = data.view()?;
    let sampler = Sampler::from_samples(&sample_sizes, Resampling::Ordinary, None, None)?;
    statistic.prepare(view, SampleSlice::from_all_rows(&sampler, &sample_sizes))?.estimate(&sampler)
}

/// A statistic that is prepared for its data.
pub trait PreparedStatistic: Sync {
    type Value: Value;
    /// Buffers that one thread reuses across resamples.
    type Scratch: Default;

    fn evaluate(
        &self,
        resample: &mut Resample<'_>,
        scratch: &mut Self::Scratch,
    ) -> Result<Self::Value, UndefinedReason>;

    /// For each unit with a positive count, the value with that count reduced by 1. `None` unless
    /// this takes linear time.
    fn leave_one_out(&self, _counts: &[f32]) -> Option<Vec<f64>> {
        None
    }

    /// Whether `leave_one_out` gives a valid standard error, which requires a smooth statistic.
    fn has_jackknife_error(&self) -> bool {
        false
    }

    /// The smallest possible value of the statistic, if the studentized interval is its default in
    /// small samples.
    fn studentized_lower_limit(&self) -> Option<f64> {
        None
    }

    /// Whether the result depends on so few extreme units that resampling understates its error.
    fn is_sparse(&self, _sampler: &Sampler) -> bool {
        false
    }

    /// The data of a one-sample statistic that has an analytic interval.
    fn summarize(&self, _sampler: &Sampler) -> Option<SampleSummary> {
        None
    }

    /// The analytic interval, if the data need it instead of a bootstrap interval.
    fn fit_analytic_model(&self, sampler: &Sampler) -> Option<AnalyticModel> {
        let summary = self.is_sparse(sampler).then(|| self.summarize(sampler))??;
        AnalyticModel::from_sample(summary, sampler.dependence_length())
    }

    /// The value on the original data, which must be finite.
    fn estimate(&self, sampler: &Sampler) -> Result<Self::Value> {
        let value = self.evaluate(&mut Resample::from_all_rows(sampler), &mut Default::default());
        let value = value.map_err(|reason| Error::UndefinedEstimate(reason.into_owned()))?;
        match value.numbers().iter().find(|number| !number.is_finite()) {
            Some(number) => Err(Error::UndefinedEstimate(format!("its value is {number}"))),
            None => Ok(value),
        }
    }
}

/// The range of the resampled rows that a statistic's data occupy.
#[derive(Clone, Copy)]
pub struct SampleSlice<'a> {
    pub sampler: &'a Sampler,
    pub first_row: usize,
    /// The number of rows in each of its samples.
    pub sample_sizes: &'a [usize],
    /// The scheme treats rows as exchangeable, so a statistic may reorder them.
    pub may_reorder: bool,
}

impl<'a> SampleSlice<'a> {
    pub fn from_all_rows(sampler: &'a Sampler, sample_sizes: &'a [usize]) -> Self {
        let may_reorder = sampler.cluster_map.is_none() && sampler.scheme.block_length().is_none();
        Self { sampler, first_row: 0, sample_sizes, may_reorder }
    }

    pub fn rows(self) -> Range<usize> {
        self.first_row..self.first_row + self.sample_sizes.iter().sum::<usize>()
    }

    /// Splits a slice of two samples into one slice for each.
    pub fn split_samples(self) -> Result<(Self, Self)> {
        let [first_size, _] = self.sample_sizes else {
            return Err(Error::invalid("the number of samples", self.sample_sizes.len(), "2"));
        };
        let second = Self {
            first_row: self.first_row + first_size,
            sample_sizes: &self.sample_sizes[1..],
            ..self
        };
        Ok((Self { sample_sizes: &self.sample_sizes[..1], ..self }, second))
    }
}
