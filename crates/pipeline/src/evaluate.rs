//! Scores a model on test rows, with confidence intervals.

use std::fmt;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use stacking::metrics::Metrics;
use stacking::{Data, Levels, Loaded, Schema, Target, top_class};
use table::TestTable;

use crate::drift::check_inputs;
use crate::error::Result;
use crate::format::{format_count, format_table, format_target, get_positive_class, get_task_name};
use crate::importance::{ImportanceTable, describe_permutation_loss};
use crate::metric_intervals::{
    CONFIDENCE_LEVEL, MetricEstimate, bootstrap_metrics, get_replicate_count, serialize_by_name,
    widen_rare_error_interval,
};
use crate::metric_values::{MetricValues, compute_baseline_metrics};
use crate::monitor::Monitor;
use crate::predict::for_each_batch;
use crate::prepare::counts::Expansion;
use crate::prepare::duplicates::find_originals;
use crate::threshold::{DecisionThreshold, ThresholdClassifier, ThresholdMetrics};
use crate::warning::{Warning, serialize_with_messages};

/// What [`evaluate`] computes beside the metrics.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvaluationOptions {
    /// Accuracy, precision and recall at this threshold.
    pub threshold: Option<DecisionThreshold>,
    /// Permutation importance on the test rows.
    pub importance: bool,
}

/// A model's performance on test rows. It serializes as the JSON of `bagstack evaluate`, and
/// displays as its text.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// `regression` or `classification`.
    pub task: &'static str,
    /// The name of the target.
    pub target: String,
    /// The positive one of two classes.
    pub positive: Option<String>,
    /// The number of test rows, or the sum of their counts.
    #[serde(rename = "rows")]
    pub row_count: usize,
    /// The number of groups that were resampled, if the model has a group column.
    #[serde(rename = "groups")]
    pub group_count: Option<usize>,
    /// Each metric with its confidence interval.
    #[serde(serialize_with = "serialize_by_name")]
    pub metrics: Vec<MetricEstimate>,
    /// The metrics of the best constant prediction for the test rows.
    pub constant: MetricValues,
    /// The confidence level of the intervals.
    #[serde(rename = "level")]
    pub confidence_level: f64,
    /// The number of bootstrap resamples.
    #[serde(rename = "replicates")]
    pub replicate_count: usize,
    /// The time spent.
    pub seconds: EvaluationSeconds,
    /// The metrics at the requested threshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<ThresholdMetrics>,
    /// Permutation importance, if it was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<ImportanceTable>,
    /// Conditions that affect how to read the result.
    #[serde(serialize_with = "serialize_with_messages")]
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    target_description: String,
}

/// Wall-clock time in seconds.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct EvaluationSeconds {
    /// Predicting the test rows.
    pub predict: f64,
    /// Bootstrapping the metrics.
    pub intervals: f64,
}

/// Scores `model` on rows that it was not fitted to.
pub fn evaluate(
    model: &Loaded,
    rows: &TestTable,
    options: &EvaluationOptions,
    monitor: &Monitor,
) -> Result<Evaluation> {
    let (schema, start) = (model.schema(), Instant::now());
    let classifier = options.threshold.as_ref().map(|it| ThresholdClassifier::new(it, schema));
    let classifier = classifier.transpose()?;
    let output_count = schema.outputs();
    let mut warnings = Vec::from_iter(rows.warnings.iter().cloned().map(Warning::Table));
    warnings.extend(check_inputs(schema, rows.inputs.view(), &rows.warnings));
    let mut data = build_test_data(schema, rows, &mut warnings)?;

    let mut scores = Vec::with_capacity(data.rows() * output_count);
    for_each_batch(&rows.inputs, output_count, monitor, &mut |_, batch| {
        scores.extend(model.scores(batch)?);
        Ok(())
    })?;
    if let Some(Expansion { rows, weights, .. }) = rows.counts.as_deref().map(Expansion::new) {
        data = data.select_rows(&rows)?.with_weights(weights)?;
        scores = rows
            .iter()
            .flat_map(|row| &scores[row * output_count..][..output_count])
            .copied()
            .collect();
    }
    let predict_time = start.elapsed();
    let clusters = match data.groups() {
        Some(_) => Some((0..data.rows()).map(|row| data.group(row)).collect()),
        None => find_originals(&data),
    };
    let metrics =
        Metrics::new(data.target(), data.weights(), scores.chunks(output_count).enumerate());
    let mut metrics = bootstrap_metrics(&metrics, clusters.as_deref(), monitor, &mut warnings)?;
    if let (Target::Classes(codes), None) = (data.target(), data.weights()) {
        let predicted = scores.chunks(output_count).map(top_class);
        let hits = predicted.zip(codes).map(|(class, &code)| f64::from(class == code as usize));
        widen_rare_error_interval(&mut metrics[0], &Vec::from_iter(hits), clusters.as_deref())?;
    }
    let interval_time = start.elapsed() - predict_time;
    monitor.check_cancelled()?;

    let all_rows = Vec::from_iter(0..data.rows());
    Ok(Evaluation {
        task: get_task_name(schema),
        target: schema.target().to_owned(),
        positive: get_positive_class(schema).map(str::to_owned),
        row_count: rows
            .counts
            .as_ref()
            .map_or(data.rows(), |counts| counts.iter().sum::<f64>() as usize),
        group_count: data.groups().map(|_| data.count_groups(&data.sample())),
        metrics,
        constant: compute_baseline_metrics(data.target(), data.weights(), output_count, &all_rows),
        confidence_level: CONFIDENCE_LEVEL,
        replicate_count: get_replicate_count(data.rows()),
        seconds: EvaluationSeconds {
            predict: predict_time.as_secs_f64(),
            intervals: interval_time.as_secs_f64(),
        },
        threshold: match (classifier, data.target()) {
            (Some(classifier), Target::Classes(codes)) => {
                Some(classifier.evaluate(codes, data.weights(), &scores))
            }
            _ => None,
        },
        importance: options.importance.then(|| compute_importance(model, &data)).transpose()?,
        warnings,
        target_description: format_target(schema),
    })
}

/// The test rows, grouped by the model's group column.
fn build_test_data(schema: &Schema, rows: &TestTable, warnings: &mut Vec<Warning>) -> Result<Data> {
    // Classes that the model lacks have the code after its last, which needs a distinct name.
    let classes = schema.classes().map(|known| {
        let unknown = known.names().concat() + "?";
        Levels::new(known.names().iter().map(|name| &**name).chain([&*unknown]))
    });
    let test_schema =
        Schema::new(schema.columns().to_vec(), schema.target().into(), classes.transpose()?)?;
    let columns = rows.inputs.columns().into_iter().map(|column| column.to_vec()).collect();
    let data = Data::new(test_schema, columns, rows.target.clone())?;
    if let Some(groups) = &rows.groups {
        return Ok(data.with_groups(groups)?);
    }
    let group_column = schema.profile().and_then(|profile| profile.group_column.clone());
    warnings.extend(group_column.map(|column| Warning::GroupColumnAbsent { column }));
    Ok(data)
}

fn compute_importance(model: &Loaded, data: &Data) -> Result<ImportanceTable> {
    let title = format!("Importance ({})", describe_permutation_loss(model.schema()));
    Ok(ImportanceTable::new(title, model.importance(data, 0)?))
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self.group_count.map(|count| {
            format!(" in {}, which the intervals resample", format_count(count, "group", "groups"))
        });
        let rows = format_count(self.row_count, "row", "rows") + &groups.unwrap_or_default();
        let metrics = self.metrics.iter().map(|estimate| estimate.to_fields(&self.constant));
        let table = format_table(["", "model", "95% interval", "constant"], metrics);
        write!(f, "Predicted {} on {rows}.\n\n{table}", self.target_description)?;
        self.threshold.iter().try_for_each(|threshold| write!(f, "\n\n{threshold}"))?;
        self.importance.iter().try_for_each(|importance| write!(f, "\n\n{importance}"))
    }
}
