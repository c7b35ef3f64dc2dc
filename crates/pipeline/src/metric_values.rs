//! Metric values for summaries, and the constant baseline that they are compared with.

use serde::{Serialize, Serializer};
use stacking::Target;
use stacking::metrics::{Metric, Metrics};

use crate::format::format_number;

/// Each metric of a task with its value, if that is defined. Serializes as a map by name.
#[derive(Debug, Clone, PartialEq)]
pub struct MetricValues(Vec<(Metric, Option<f64>)>);

impl MetricValues {
    /// The value of one metric.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.0.iter().find(|(known, _)| *known == metric)?.1
    }

    /// The metrics of the task, the headline metric first.
    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.0.iter().map(|&(metric, _)| metric)
    }

    pub(crate) fn format(&self, metric: Metric) -> String {
        format_metric(metric, self.get(metric))
    }
}

impl From<&Metrics> for MetricValues {
    fn from(metrics: &Metrics) -> Self {
        Self(metrics.kinds().iter().map(|&metric| (metric, metrics.get(metric))).collect())
    }
}

impl Serialize for MetricValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(metric, value)| (metric.name(), value)))
    }
}

/// R² is 1 minus a ratio, so near 0 its last digits are rounding error.
pub(crate) fn format_metric(metric: Metric, value: Option<f64>) -> String {
    let is_zero = metric == Metric::R2 && value.is_some_and(|value| value.abs() < 1e-9);
    format_number(if is_zero { Some(0.0) } else { value })
}

/// The metrics of the best constant prediction for `rows`: their mean, or their class frequencies.
pub fn compute_baseline_metrics(
    target: &Target,
    weights: Option<&[f64]>,
    output_count: usize,
    rows: &[usize],
) -> MetricValues {
    let get_weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let total_weight: f64 = rows.iter().copied().map(get_weight).sum();
    let mut scores = vec![0.0; output_count];
    for &row in rows {
        let (output, value) = match target {
            Target::Values(values) => (0, values[row]),
            Target::Classes(codes) => (codes[row] as usize, 1.0),
        };
        // A test file may contain a class that the model lacks.
        if let Some(score) = scores.get_mut(output) {
            *score += get_weight(row) * value;
        }
    }
    scores.iter_mut().for_each(|score| *score /= total_weight);
    (&Metrics::new(target, weights, rows.iter().map(|&row| (row, &scores[..])))).into()
}
