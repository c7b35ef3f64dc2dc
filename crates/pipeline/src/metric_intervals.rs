//! Bootstrap confidence intervals of metrics.

use bootstrap::{Bootstrap, Interval, Mean, Method, Sample};
use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};
use stacking::metrics::{Metric, Metrics};

use crate::error::Result;
use crate::format::format_number;
use crate::metric_values::{MetricValues, format_metric};
use crate::monitor::{Monitor, Stage};
use crate::warning::Warning;

pub(crate) const CONFIDENCE_LEVEL: f64 = 0.95;

/// A metric with its 95% confidence interval.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MetricEstimate {
    /// Which metric this is.
    pub metric: Metric,
    /// `None` if the metric is undefined on these rows.
    pub value: Option<f64>,
    /// `None` if the metric is undefined on too many resamples.
    pub interval: Option<Interval>,
}

impl MetricEstimate {
    /// The name, the value, the interval and the baseline's value.
    pub(crate) fn to_fields(&self, baseline: &MetricValues) -> [String; 4] {
        let interval = match &self.interval {
            None => format_number(None),
            Some(interval) if interval.degenerate => "none: all resamples agree".into(),
            Some(interval) => [interval.low, interval.high].map(format_number).join(" to "),
        };
        let value = format_metric(self.metric, self.value);
        [self.metric.name().into(), value, interval, baseline.format(self.metric)]
    }
}

impl Serialize for MetricEstimate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("MetricEstimate", 3)?;
        fields.serialize_field("value", &self.value)?;
        fields.serialize_field("low", &self.interval.map(|interval| interval.low))?;
        fields.serialize_field("high", &self.interval.map(|interval| interval.high))?;
        fields.end()
    }
}

pub(crate) fn serialize_by_name<S: Serializer>(
    estimates: &[MetricEstimate],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(estimates.len()))?;
    estimates.iter().try_for_each(|entry| map.serialize_entry(entry.metric.name(), entry))?;
    map.end()
}

/// More rows narrow an interval, and the Monte Carlo error of its ends with it.
pub(crate) fn get_replicate_count(row_count: usize) -> usize {
    (40_000_000 / row_count.max(1)).clamp(200, 2_000)
}

/// Estimates all metrics from the same resamples. `clusters` has a label for each table row, and
/// rows with equal labels are resampled together.
pub(crate) fn bootstrap_metrics(
    metrics: &Metrics,
    clusters: Option<&[usize]>,
    monitor: &Monitor,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<MetricEstimate>> {
    let replicate_count = get_replicate_count(metrics.rows());
    let is_defined = |&metric: &Metric| metrics.get(metric).is_some();
    let defined: Vec<Metric> = metrics.kinds().iter().copied().filter(is_defined).collect();
    let statistic = |sample: &Sample| -> Vec<f64> {
        let compute = |&metric| metrics.resampled(metric, sample).unwrap_or(f64::NAN);
        defined.iter().map(compute).collect()
    };
    monitor.start_stage(Stage::Resampling, replicate_count);
    let progress = monitor.to_progress();
    let mut bootstrap = Bootstrap::new(replicate_count).progress(move || progress.step());
    if let Some(clusters) = clusters {
        bootstrap = bootstrap.clusters(metrics.order().into_iter().map(|row| clusters[row]));
    }
    let results = bootstrap.run_on_counts(metrics.rows(), statistic)?;

    for (metric, result) in defined.iter().zip(&results) {
        if let undefined_count @ 1.. = result.undefined() {
            let metric = metric.name();
            warnings.push(Warning::UndefinedMetric { metric, undefined_count, replicate_count });
        }
    }
    let estimate = |&metric: &Metric| {
        let index = defined.iter().position(|&known| known == metric);
        let interval =
            index.and_then(|index| results[index].interval(Method::Bca, CONFIDENCE_LEVEL).ok());
        MetricEstimate { metric, value: metrics.get(metric), interval }
    };
    Ok(metrics.kinds().iter().map(estimate).collect())
}

/// Replaces the accuracy's interval by the beta interval if errors are few. Resamples of few errors
/// understate the uncertainty, and without any errors they all agree. `hits` has 1 for a correct row.
pub(crate) fn widen_rare_error_interval(
    accuracy: &mut MetricEstimate,
    hits: &[f64],
    clusters: Option<&[usize]>,
) -> Result<()> {
    const MAX_RARE_ERRORS: usize = 50;
    if hits.iter().filter(|&&hit| hit == 0.0).count() <= MAX_RARE_ERRORS {
        // The beta interval does not depend on the replicates.
        let bootstrap =
            clusters.into_iter().fold(Bootstrap::new(99).jackknife(false), Bootstrap::clusters);
        let interval = bootstrap.run(hits, Mean)?.interval(Method::Beta, CONFIDENCE_LEVEL);
        accuracy.interval = interval.ok().or(accuracy.interval);
    }
    Ok(())
}
