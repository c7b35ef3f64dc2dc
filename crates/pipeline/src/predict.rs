//! Batch prediction as CSV, with optional probabilities, intervals, quantiles and decision paths.

use std::collections::HashSet;
use std::io::Write;

use serde::{Deserialize, Serialize};
use stacking::ndarray::{Array2, ArrayView2, Axis};
use stacking::{IntervalModel, Loaded, Model, QuantileModel, Schema, Tree, top_class};
use table::PredictionTable;
use table::write::{self, RecordWriter};

use crate::error::{Error, Result, require};
use crate::format::get_probability_names;
use crate::monitor::{Monitor, Stage};
use crate::threshold::{DecisionThreshold, ThresholdClassifier, require_classes};

/// Bounds the memory of one batch's results.
const MAX_BATCH_VALUES: usize = 1 << 22;
const MAX_BATCH_ROWS: usize = 1 << 18;

/// The columns that a [`Predictor`] writes beside `prediction`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PredictionOptions {
    /// Input columns to copy to the output.
    pub keep: Vec<String>,
    /// Adds `p_CLASS` for each class.
    pub probabilities: bool,
    /// Replaces the most probable class as the prediction.
    pub threshold: Option<DecisionThreshold>,
    /// Adds `low` and `high`, a prediction interval at this level.
    pub interval: Option<f64>,
    /// Adds `q_LEVEL` for each level, from a quantile forest.
    pub quantiles: Vec<f64>,
    /// Adds `leaf` and `path`, from a single tree.
    pub path: bool,
}

/// A model with validated [`PredictionOptions`].
pub struct Predictor<'a> {
    model: &'a Loaded,
    options: &'a PredictionOptions,
    classifier: Option<ThresholdClassifier<'a>>,
    interval_model: Option<&'a IntervalModel>,
    quantile_model: Option<&'a QuantileModel>,
    tree: Option<&'a Tree>,
    header: Vec<String>,
}

impl<'a> Predictor<'a> {
    /// Fails if the model does not support an option.
    pub fn new(model: &'a Loaded, options: &'a PredictionOptions) -> Result<Self> {
        let schema = model.schema();
        let (has_interval, has_quantiles) =
            (options.interval.is_some(), !options.quantiles.is_empty());
        require(
            schema.classes().is_none() || !(has_interval || has_quantiles),
            "`interval` and `quantile` need a regression model, but this model predicts classes",
        )?;
        if options.probabilities {
            require_classes("probabilities", schema)?;
        }
        let no_intervals =
            "this model has no intervals: a vote has none, and merged shards need `data`";
        let no_quantiles = "`quantile` needs a forest that was fitted with `quantiles`";
        let classifier = options.threshold.as_ref().map(|it| ThresholdClassifier::new(it, schema));
        let predictor = Self {
            model,
            options,
            classifier: classifier.transpose()?,
            interval_model: downcast_if(has_interval, model, no_intervals)?,
            quantile_model: downcast_if(has_quantiles, model, no_quantiles)?,
            tree: downcast_if(
                options.path,
                model,
                "`path` needs a single tree, from `model=tree`",
            )?,
            header: build_header(options, schema)?,
        };
        // An unsupported level fails here, before any output is written.
        predictor.predict_bounds(Array2::zeros((0, schema.columns().len())).view())?;
        Ok(predictor)
    }

    /// Writes a header, and a record for each of `rows`. Returns the number of fields that were
    /// escaped as spreadsheet formulas.
    pub fn write_csv(
        &self,
        rows: &PredictionTable,
        out: &mut dyn Write,
        monitor: &Monitor,
    ) -> Result<usize> {
        let mut escaped_count = write::header(out, &self.header)?;
        let (schema, output_count) = (self.model.schema(), self.model.schema().outputs());
        let values_per_row = output_count + self.options.quantiles.len();
        for_each_batch(&rows.inputs, values_per_row, monitor, &mut |first_row, batch| {
            let (scores, bounds) = (self.model.scores(batch)?, self.predict_bounds(batch)?);
            let scores = scores.as_slice().expect("scores are row-major");
            let leaves = self.tree.map(|tree| tree.apply(batch)).transpose()?;
            escaped_count += write::rows(out, batch.nrows(), |row, record| {
                let scores = &scores[row * output_count..][..output_count];
                for column in &rows.kept {
                    record.text(column.get(first_row + row));
                }
                match &self.classifier {
                    Some(classifier) => _ = record.text(classifier.predict_name(scores)),
                    None => write_prediction(record, schema, scores),
                }
                if self.options.probabilities {
                    record.numbers(scores);
                }
                for matrix in &bounds {
                    matrix.row(row).for_each(|&bound| _ = record.number(bound));
                }
                if let (Some(tree), Some(leaves)) = (self.tree, &leaves) {
                    let path = tree.path(&batch.row(row).to_vec()).expect("the width is checked");
                    let conditions = Vec::from_iter(path.iter().map(ToString::to_string));
                    record.text(&leaves[row].to_string()).text(&conditions.join("; "));
                }
            })?;
            Ok(())
        })?;
        Ok(escaped_count)
    }

    /// The interval and then the quantiles, as far as they are requested.
    fn predict_bounds(&self, rows: ArrayView2<'_, f64>) -> Result<Vec<Array2<f64>>> {
        let interval = self.interval_model.zip(self.options.interval);
        let interval = interval.map(|(model, level)| model.interval(rows, level));
        let quantiles =
            self.quantile_model.map(|model| model.quantiles(rows, &self.options.quantiles));
        Ok(interval.into_iter().chain(quantiles).collect::<stacking::Result<_>>()?)
    }
}

fn downcast_if<'a, M: Model>(
    is_needed: bool,
    model: &'a Loaded,
    message: &'static str,
) -> Result<Option<&'a M>> {
    is_needed.then(|| model.downcast().ok_or(Error::invalid_config(message))).transpose()
}

fn build_header(options: &PredictionOptions, schema: &Schema) -> Result<Vec<String>> {
    let mut names = options.keep.clone();
    names.push("prediction".into());
    if options.probabilities {
        names.extend(get_probability_names(schema));
    }
    if options.interval.is_some() {
        names.extend(["low", "high"].map(String::from));
    }
    names.extend(options.quantiles.iter().map(|level| format!("q_{level}")));
    if options.path {
        names.extend(["leaf", "path"].map(String::from));
    }
    let mut seen = HashSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => {
            Err(Error::InvalidInput(format!("the output would have two columns named {name:?}")))
        }
        None => Ok(names),
    }
}

/// Calls `visit` with the index of each batch's first row, and the batch.
pub(crate) fn for_each_batch(
    inputs: &Array2<f64>,
    values_per_row: usize,
    monitor: &Monitor,
    visit: &mut dyn FnMut(usize, ArrayView2<'_, f64>) -> Result<()>,
) -> Result<()> {
    let batch_size = (MAX_BATCH_VALUES / values_per_row).clamp(1, MAX_BATCH_ROWS);
    monitor.start_stage(Stage::Predicting, inputs.nrows().div_ceil(batch_size));
    for (index, batch) in inputs.axis_chunks_iter(Axis(0), batch_size).enumerate() {
        monitor.check_cancelled()?;
        visit(index * batch_size, batch)?;
        monitor.report_step();
    }
    Ok(())
}

/// Appends the predicted value, or the name of the most probable class.
pub(crate) fn write_prediction(record: &mut RecordWriter, schema: &Schema, scores: &[f64]) {
    match schema.classes() {
        Some(classes) => record.text(&classes.names()[top_class(scores)]),
        None => record.number(scores[0]),
    };
}
