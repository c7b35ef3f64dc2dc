//! The local scale of a model's residuals, and their distribution relative to that scale.

use baseline::Constant;
use ensemble::Bagging;
use learner::bootstrap::{Population, Replacement};
use learner::numeric::compute_effective_sample_size;
use learner::{
    AnyModel, Column, ColumnKind, Data, Error, HeldOut, Learner, Model, Result, Rows, Sample,
    Schema, Seed, Shared, Target, Trainer, scratch,
};
use serde::{Deserialize, Serialize};

use crate::intervals::horizon::ForwardErrors;

/// This many residuals estimate a coverage of 90% to within 0.2 points, so more only cost time.
const MAX_CALIBRATION_ROWS: usize = 20_000;
const MAX_CONFORMITY_SCORES: usize = 1_999;
const TREE_COUNT: usize = 32;

#[derive(Debug, Clone)]
pub struct ResidualScaleModel {
    /// Predicts the absolute residual from a row's inputs and its prediction.
    pub forest: AnyModel,
    pub calibration: Calibration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calibration {
    /// Added to the forest's scores, so that a region without errors causes no division by 0.
    floor: f64,
    /// Residuals divided by their scales: equally weighted, in ascending order.
    conformity_scores: Vec<f64>,
}

/// The model's columns and then its prediction, named by index so that no names clash.
pub fn build_scale_schema(model_schema: &Schema) -> Result<Schema> {
    let kinds = model_schema.columns().iter().map(|column| column.kind.clone());
    let column = |(index, kind): (usize, _)| Column { name: index.to_string(), kind };
    let columns = kinds.chain([ColumnKind::Numeric]).enumerate().map(column);
    Schema::new(columns.collect(), "residual_scale".into(), None)
}

impl ResidualScaleModel {
    pub fn fit(
        held_out: &HeldOut,
        data: &Data,
        forward: Option<&ForwardErrors>,
        seed: Seed,
    ) -> Result<Self> {
        let targets = data.values("intervals")?;
        let mut rows: Vec<(usize, f64)> =
            held_out.iter().map(|(row, scores)| (row, scores[0])).collect();
        if rows.len() > MAX_CALIBRATION_ROWS {
            let drawn = Population::all(rows.len())?.draw(
                MAX_CALIBRATION_ROWS,
                Replacement::Without,
                seed,
            )?;
            rows = drawn.rows().map(|(index, _)| rows[index]).collect();
        }
        if rows.is_empty() {
            let forest = Constant.prepare(data, &mut Shared::new())?.train(&data.sample(), seed)?;
            return Ok(Self {
                forest: AnyModel::new(forest),
                calibration: Calibration { floor: 0.0, conformity_scores: vec![] },
            });
        }
        let (rows, predictions): (Vec<usize>, Vec<f64>) = rows.into_iter().unzip();
        let gather = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let compute_residual = |(&row, prediction): (&usize, &f64)| {
            (targets[row] - prediction) / forward.map_or(1.0, |forward| forward.relative_sizes[row])
        };
        let residuals = Vec::from_iter(rows.iter().zip(&predictions).map(compute_residual));
        let absolute_residuals = Vec::from_iter(
            residuals.iter().map(|residual| residual.abs().min(Data::MAX_ABS_TARGET)),
        );
        let floor = (0.01 * absolute_residuals.iter().sum::<f64>() / rows.len() as f64)
            .max(f64::MIN_POSITIVE);

        let inputs = (0..data.width()).map(|column| gather(data.column(column)));
        let mut columns = Vec::from_iter(inputs.chain([predictions]));
        if let Some(forward) = forward {
            // With the time and the prediction as inputs, the random errors of the latest rows
            // would set the scale of all later rows.
            let time_column = forward.growth.map(|growth| growth.time_column);
            for column in time_column.into_iter().chain([data.width()]) {
                columns[column].fill(0.0);
            }
        }
        let schema = build_scale_schema(data.schema())?;
        let scale_data = Data::new(schema, columns, Target::Values(absolute_residuals))?
            .with_weights(rows.iter().map(|&row| data.weight(row)).collect())?
            .with_groups(rows.iter().map(|&row| data.group(row)))?;
        let min_samples_leaf = (rows.len().isqrt() / 6).max(10);

        let bagging = Bagging::forest()
            .min_samples_leaf(min_samples_leaf)
            .size(TREE_COUNT)
            .bootstrap(false)
            .max_samples(0.5);
        let (trainer, full_sample) =
            (bagging.prepare(&scale_data, &mut Shared::new())?, Sample::all(rows.len()));
        let forest = trainer.train(&full_sample, seed)?;

        let scales =
            trainer.held_out(&forest, &full_sample, seed)?.expect("bagging has a shortcut");
        let conformity_score = |(row, scale): (usize, &[f64])| {
            (residuals[row] / (scale[0] + floor), scale_data.weight(row))
        };
        let mut conformity_scores = Vec::from_iter(scales.iter().map(conformity_score));
        if forward.is_some() {
            // A few periods cannot show in which direction later errors will go.
            conformity_scores.extend_from_within(..);
            conformity_scores[..scales.iter().count()]
                .iter_mut()
                .for_each(|(conformity_score, _)| *conformity_score = -*conformity_score);
        }
        let conformity_scores = compute_weighted_quantile_grid(conformity_scores);
        Ok(Self {
            forest: AnyModel::new(forest),
            calibration: Calibration { floor, conformity_scores },
        })
    }

    pub fn restore(forest: AnyModel, calibration: Calibration) -> Result<Self> {
        let is_valid = calibration.floor >= 0.0 && calibration.conformity_scores.is_sorted();
        Error::check_intact(is_valid, "the residuals of intervals are out of order")?;
        Ok(Self { forest, calibration })
    }

    /// The lower and upper quantile. A new score is equally likely to fall in any gap between the
    /// known ones, or beyond either end.
    pub fn get_score_quantiles(&self, confidence_level: f64) -> Result<[f64; 2]> {
        let conformity_scores = &self.calibration.conformity_scores;
        let gap_count = (conformity_scores.len() + 1) as f64;
        let tail_count = ((1.0 - confidence_level) / 2.0 * gap_count + 1e-9) as usize;
        if confidence_level > 0.0 && tail_count > 0 {
            return Ok([
                conformity_scores[tail_count - 1],
                conformity_scores[conformity_scores.len() - tail_count],
            ]);
        }
        let max_level = (1e3 - 2e3 / gap_count + 1e-6).floor().max(0.0) / 1e3;
        let allowed =
            format!("above 0 and at most {max_level}, for the residuals that this model has");
        Err(Error::invalid("the interval's confidence level", confidence_level, allowed))
    }

    pub fn predict_scales(&self, rows: Rows<'_>, predictions: &[f64], scales: &mut [f64]) {
        let column_count = rows.width() + 1;
        scratch::with_buffer(rows.len() * column_count, |values: &mut [f64]| {
            for ((values, row), &prediction) in
                values.chunks_mut(column_count).zip(rows.iter()).zip(predictions)
            {
                values[..row.len()].copy_from_slice(row);
                values[row.len()] = prediction;
            }
            self.forest.score_rows(Rows::new(values, rows.len(), column_count), scales);
        });
        scales.iter_mut().for_each(|scale| *scale += self.calibration.floor);
    }
}

/// Evenly spaced quantiles of weighted values: as many as the effective sample size, up to a limit.
fn compute_weighted_quantile_grid(mut values: Vec<(f64, f64)>) -> Vec<f64> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = values.iter().map(|&(_, weight)| weight).sum();
    let effective_size = compute_effective_sample_size(values.iter().map(|&(_, weight)| weight));
    let count = (effective_size.round() as usize).min(MAX_CONFORMITY_SCORES);
    let (mut quantiles, mut cumulative_weight) = (Vec::new(), 0.0);
    for (value, weight) in values {
        cumulative_weight += weight;
        quantiles.resize((cumulative_weight / total * count as f64).round() as usize, value);
    }
    quantiles
}
