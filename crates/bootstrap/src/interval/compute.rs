//! Selects the method, and computes one endpoint at a time: the value that the true value lies
//! below with a given probability.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::analytic::model::AnalyticModel;
use crate::analytic::side::Side;
use crate::error::{Error, Result};
use crate::interval::default::DefaultInterval;
use crate::interval::endpoint::Endpoint;
use crate::interval::method::{Interval, Method};
use crate::replicates::Replicates;
use crate::resample::scheme::Resampling;
use crate::resample::unit_counts::UnitCounts;
use crate::warning::Warning;

/// A smaller sample is likely to miss the tails of a skewed population.
const MIN_UNITS_WITHOUT_WARNING: usize = 20;

impl Replicates {
    /// The two-sided interval at a confidence level such as 0.95, with equal tails.
    pub fn interval(&self, method: Method, level: f64) -> Result<Interval> {
        self.compute_interval(method, level, [Some((1.0 - level) / 2.0), Some((1.0 + level) / 2.0)])
    }

    /// The one-sided interval that is open above.
    pub fn lower_bound(&self, method: Method, level: f64) -> Result<Interval> {
        self.compute_interval(method, level, [Some(1.0 - level), None])
    }

    /// The one-sided interval that is open below.
    pub fn upper_bound(&self, method: Method, level: f64) -> Result<Interval> {
        self.compute_interval(method, level, [None, Some(level)])
    }

    /// The reasons to read `interval`, which came from these replicates, with care.
    pub fn warnings(&self, interval: &Interval) -> Vec<Warning> {
        let UnitCounts { smallest_sample, shared, clustered } = self.unit_counts;
        let analytic_model = self.analytic_model(interval.method);
        let is_resampled = analytic_model.is_none();
        let few_units = Warning::FewUnits { unit_count: smallest_sample, clustered };
        let is_exact = interval.method == Method::OrderStatistic && !clustered;
        let conditions = [
            (interval.degenerate, Warning::Degenerate),
            (smallest_sample < MIN_UNITS_WITHOUT_WARNING && !is_exact, few_units),
            (self.undefined() > 0 && is_resampled, Warning::UndefinedReplicates(self.undefined())),
            (interval.extreme, Warning::TooFewReplicates),
            (interval.unaccelerated && !interval.degenerate, Warning::Unaccelerated),
            (shared > 0, Warning::SharedClusters(shared)),
            (interval.low_unbounded, Warning::UnboundedBelow),
            (interval.high_unbounded, Warning::UnboundedAbove),
            (analytic_model.is_some_and(AnalyticModel::assumes_binary), Warning::AssumedBinary),
        ];
        conditions.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
    }

    fn compute_interval(
        &self,
        method: Method,
        level: f64,
        probabilities: [Option<f64>; 2],
    ) -> Result<Interval> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::Level(level));
        }
        if method == Method::Auto {
            return self.compute_default_interval(level, probabilities);
        }
        let get_endpoint = |side: Side, probability: Option<f64>| match probability {
            Some(probability) => self.compute_endpoint(
                method,
                side,
                probability.clamp(f64::EPSILON, 1.0 - f64::EPSILON),
            ),
            None => Ok(Endpoint::exact(side.sign() * f64::INFINITY)),
        };
        let (low, high) = (
            get_endpoint(Side::Lower, probabilities[0])?,
            get_endpoint(Side::Upper, probabilities[1])?,
        );
        let degenerate = self.is_constant() && self.analytic_model(method).is_none();
        Ok(Interval {
            low: low.value,
            high: high.value,
            low_error: low.error,
            high_error: high.error,
            low_unbounded: probabilities[0].is_some() && low.value.is_infinite(),
            high_unbounded: probabilities[1].is_some() && high.value.is_infinite(),
            method,
            degenerate,
            unaccelerated: method == Method::Bca && self.acceleration().is_none(),
            extreme: (low.is_extreme || high.is_extreme) && !degenerate,
        })
    }

    fn compute_default_interval(
        &self,
        level: f64,
        probabilities: [Option<f64>; 2],
    ) -> Result<Interval> {
        let compute = |method| self.compute_interval(method, level, probabilities);
        match &self.default_interval {
            DefaultInterval::Analytic(model) => compute(Method::from_model(model)),
            DefaultInterval::SmallSample { lower_limit, .. }
                if self.pivots.is_some() && !self.is_constant() =>
            {
                let interval =
                    compute(Method::Studentized).or_else(|_| compute(Method::StudentT))?;
                let low = probabilities[0].map_or(interval.low, |_| interval.low.max(*lower_limit));
                Ok(Interval { low, ..interval })
            }
            _ if self.acceleration.is_ok() => compute(Method::Bca),
            _ => compute(Method::Percentile),
        }
    }

    fn is_constant(&self) -> bool {
        self.values().first() == self.values().last()
    }

    /// The model behind `method`, if that is the analytic method that was selected for these data.
    fn analytic_model(&self, method: Method) -> Option<&AnalyticModel> {
        match &self.default_interval {
            DefaultInterval::Analytic(model) if Method::from_model(model) == method => Some(model),
            _ => None,
        }
    }

    fn compute_endpoint(&self, method: Method, side: Side, probability: f64) -> Result<Endpoint> {
        let unsupported = |what, reason| Err(Error::Unsupported { what, reason });
        let quantile_endpoint = |sorted, probability: f64| {
            Endpoint::from_quantile(sorted, probability, probability * (1.0 - probability))
        };
        match method {
            Method::Auto | Method::Percentile => Ok(quantile_endpoint(self.values(), probability)),
            Method::Basic => {
                let endpoint = quantile_endpoint(self.values(), 1.0 - probability);
                Ok(Endpoint {
                    value: self.estimate() - (endpoint.value - self.estimate()),
                    ..endpoint
                })
            }
            Method::Beta | Method::OrderStatistic => {
                let Some(model) = self.analytic_model(method) else {
                    return unsupported(
                        "this interval",
                        "`Method::Auto` does not select it for this statistic and data",
                    );
                };
                // Interpolation and rounding can put the estimate just outside a bound.
                Ok(Endpoint::exact(match side {
                    Side::Lower => model.compute_bound(side, probability).min(self.estimate()),
                    Side::Upper => {
                        model.compute_bound(side, 1.0 - probability).max(self.estimate())
                    }
                }))
            }
            Method::StudentT => match (&self.default_interval, &self.pivots) {
                (
                    &DefaultInterval::SmallSample { degrees_of_freedom, .. },
                    Some((standard_error, _)),
                ) => {
                    let distribution = StudentsT::new(0.0, 1.0, degrees_of_freedom as f64)
                        .expect("there is at least one degree of freedom");
                    Ok(Endpoint::exact(
                        self.estimate() + distribution.inverse_cdf(probability) * standard_error,
                    ))
                }
                _ => {
                    unsupported("the t interval", "it needs a built-in statistic of a small sample")
                }
            },
            Method::Normal => Ok(self.compute_normal_endpoint(probability)),
            Method::BiasCorrected if self.is_rescaled => {
                unsupported("the bias-corrected interval", Resampling::REASON_NEEDS_FULL_SIZE)
            }
            Method::BiasCorrected => Ok(self.compute_corrected_endpoint(probability, 0.0)),
            Method::Bca => match self.acceleration {
                Ok(acceleration) => {
                    Ok(self.compute_corrected_endpoint(probability, acceleration.unwrap_or(0.0)))
                }
                Err(reason) => unsupported("BCa", reason),
            },
            Method::Studentized => {
                let what = "the studentized interval";
                let Some((scale, pivots)) = &self.pivots else {
                    return unsupported(
                        what,
                        "it needs defined standard errors, from `studentize` or `WithError`",
                    );
                };
                let endpoint = quantile_endpoint(pivots, 1.0 - probability);
                let (value, error) =
                    (self.estimate() - scale * endpoint.value, scale * endpoint.error);
                if value.is_finite() && error.is_finite() {
                    Ok(Endpoint { value, error, ..endpoint })
                } else {
                    unsupported(what, "too many resamples have a standard error of 0")
                }
            }
        }
    }
}
