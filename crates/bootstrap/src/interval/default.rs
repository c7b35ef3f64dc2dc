//! Selection of the default interval method.

use crate::analytic::model::AnalyticModel;
use crate::resample::sampler::Sampler;
use crate::statistic::prepared::PreparedStatistic;

/// With fewer units in a sample, BCa intervals of means and variances are noticeably too narrow.
const MIN_UNITS_FOR_BCA: usize = 100;

/// Resampling understates the variance of a stratum of n units by the factor (n - 1) / n, which only
/// studentizing corrects. This is the smallest mean stratum size at which that is ignored.
const MIN_STRATUM_SIZE_FOR_BCA: usize = 20;

/// What [`Method::Auto`](crate::Method::Auto) uses for a statistic and its data.
#[derive(Debug, Clone, PartialEq)]
pub enum DefaultInterval {
    /// BCa, or the percentile interval if the scheme excludes BCa.
    Bootstrap,
    /// The studentized interval, or Student's t if too many resamples have a standard error of 0.
    SmallSample {
        lower_limit: f64,
        degrees_of_freedom: usize,
    },
    Analytic(Box<AnalyticModel>),
}

impl DefaultInterval {
    /// `has_jackknife` is false if the jackknife is disabled, or invalid for the scheme.
    pub fn select(
        prepared: &impl PreparedStatistic,
        sampler: &Sampler,
        has_jackknife: bool,
    ) -> Self {
        if let Some(model) = prepared.fit_analytic_model(sampler) {
            return Self::Analytic(Box::new(model));
        }
        let (smallest_sample, stratum_count) =
            (sampler.unit_counts.smallest_sample, sampler.strata.len());
        let is_small = smallest_sample < MIN_UNITS_FOR_BCA
            || sampler.unit_count() < stratum_count * MIN_STRATUM_SIZE_FOR_BCA;
        let degrees_of_freedom = (smallest_sample - 1).min(sampler.unit_count() - stratum_count);
        match prepared.studentized_lower_limit() {
            Some(lower_limit) if is_small && has_jackknife && degrees_of_freedom > 0 => {
                Self::SmallSample { lower_limit, degrees_of_freedom }
            }
            _ => Self::Bootstrap,
        }
    }
}
