//! How the error of a forecast depends on its period, and on its distance from the last training
//! row.
//!
//! Errors within a period are correlated, so forward validation gives only a few independent
//! samples of their size. Each residual is rescaled to the size that is expected for the next
//! period.

use learner::{Data, Folds, HeldOut, HeldOutKind, Sample, ValueRange};
use serde::{Deserialize, Serialize};

/// Limits on the error's relative growth within one period. A few periods cannot show that a trend
/// will hold, so the growth is never 0.
const MIN_GROWTH_PER_PERIOD: f64 = 0.25;
const MAX_GROWTH_PER_PERIOD: f64 = 8.0;

/// Limits the expected error of the next period, relative to the largest so far.
const MAX_SCALE_INCREASE: f64 = 2.5;

/// The structure of the residuals of forward validation.
pub struct ForwardErrors {
    /// For each row, the expected size of its residual relative to that of a new row at horizon 0.
    pub relative_sizes: Vec<f64>,
    /// `None` if the time is not an input.
    pub growth: Option<HorizonGrowth>,
}

/// A linear growth of the error beyond the training times.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct HorizonGrowth {
    pub time_column: usize,
    last_time: f64,
    growth_per_unit: f64,
}

/// The rows of one period, each with its absolute error.
type PeriodErrors = Vec<(usize, f64)>;

impl ForwardErrors {
    /// `None` unless `held_out` comes from forward validation of `sample`.
    pub fn new(held_out: &HeldOut, data: &Data, sample: &Sample, targets: &[f64]) -> Option<Self> {
        let (HeldOutKind::Forward(count) | HeldOutKind::ForwardWithinGroups(count)) =
            held_out.kind()
        else {
            return None;
        };
        let folds = Folds::time_series(data, sample, count + 1);
        let get_error = |&row: &usize| Some((row, (targets[row] - held_out.get(row)?[0]).abs()));
        let list_errors = |period| folds.rows(period).iter().filter_map(get_error).collect();
        let periods: Vec<PeriodErrors> = (1..folds.count()).map(list_errors).collect();
        let scales = Vec::from_iter(
            periods.iter().map(|errors| compute_mean(errors.iter().map(|&(_, error)| error))),
        );
        // A period without errors would otherwise have no logarithm.
        let min_scale = (0.01 * compute_mean(scales.iter().copied())).max(f64::MIN_POSITIVE);
        let scales = Vec::from_iter(scales.iter().map(|scale| scale.max(min_scale)));

        let next_scale = predict_next_scale(&scales);
        let mut relative_sizes = vec![1.0; data.rows()];
        for (errors, scale) in periods.iter().zip(&scales) {
            errors.iter().for_each(|&(row, _)| relative_sizes[row] = scale / next_scale);
        }
        let growth = data.find_time_column().and_then(|time_column| {
            let times = data.column(time_column);
            let find_last_time = |sample: &Sample| {
                Some(
                    ValueRange::from_values(data.weighted_rows(sample).map(|(row, _)| times[row]))?
                        .max,
                )
            };
            let mut points = Vec::new();
            for (index, (errors, scale)) in periods.iter().zip(&scales).enumerate() {
                let origin = find_last_time(&folds.train_sample(data, sample, index + 1, true))?;
                points.extend(
                    errors.iter().map(|&(row, error)| (times[row] - origin, error / scale)),
                );
            }
            let growth_per_unit = fit_growth(&points)?;
            for (&(row, _), (horizon, _)) in periods.iter().flatten().zip(points) {
                relative_sizes[row] *= 1.0 + growth_per_unit * horizon;
            }
            Some(HorizonGrowth { time_column, last_time: find_last_time(sample)?, growth_per_unit })
        });
        Some(Self { relative_sizes, growth })
    }
}

impl HorizonGrowth {
    /// 1 within the training times, or if the time is missing.
    pub fn compute_error_factor(&self, row: &[f64]) -> f64 {
        1.0 + self.growth_per_unit * (row[self.time_column] - self.last_time).max(0.0)
    }

    pub fn is_valid_for(&self, column_count: usize) -> bool {
        self.time_column < column_count && self.growth_per_unit >= 0.0
    }
}

/// The mean error to expect of the next period: the largest of the periods' mean, their trend and
/// their latest change, raised by their scatter about the trend.
fn predict_next_scale(scales: &[f64]) -> f64 {
    let points =
        Vec::from_iter(scales.iter().zip(0..).map(|(scale, index)| (f64::from(index), scale.ln())));
    let (intercept, slope) =
        fit_line(&points).unwrap_or((compute_mean(points.iter().map(|point| point.1)), 0.0));
    let squared_residuals =
        points.iter().map(|(index, value)| (value - intercept - slope * index).powi(2));
    let scatter =
        (squared_residuals.sum::<f64>() / scales.len().saturating_sub(2).max(1) as f64).sqrt();
    let by_trend = (intercept + slope * scales.len() as f64).exp();
    let by_last_change = match *scales {
        [.., a, b, c] if a < b && b < c => c * (c / b),
        _ => 0.0,
    };
    let expected = compute_mean(scales.iter().copied()).max(by_trend).max(by_last_change);
    (expected * scatter.exp()).min(MAX_SCALE_INCREASE * scales.iter().copied().fold(0.0, f64::max))
}

/// The relative growth of the error for each unit of time, from (horizon, relative error) points.
fn fit_growth(points: &[(f64, f64)]) -> Option<f64> {
    let period_length = 2.0 * compute_mean(points.iter().map(|point| point.0));
    let points =
        Vec::from_iter(points.iter().map(|(horizon, error)| (horizon / period_length, *error)));
    let growth = match fit_line(&points) {
        Some((intercept, slope)) => slope / intercept.max(f64::MIN_POSITIVE),
        // All horizons are equal, so the error is assumed to be proportional to the horizon.
        None => MAX_GROWTH_PER_PERIOD,
    };
    let growth_per_unit =
        growth.clamp(MIN_GROWTH_PER_PERIOD, MAX_GROWTH_PER_PERIOD) / period_length;
    growth_per_unit.is_normal().then_some(growth_per_unit)
}

/// The intercept and the slope by least squares, unless the x coordinates are all about equal.
fn fit_line(points: &[(f64, f64)]) -> Option<(f64, f64)> {
    let mean_x = compute_mean(points.iter().map(|point| point.0));
    let mean_y = compute_mean(points.iter().map(|point| point.1));
    let variance = compute_mean(points.iter().map(|(x, _)| (x - mean_x).powi(2)));
    let slope = compute_mean(points.iter().map(|(x, y)| (x - mean_x) * (y - mean_y))) / variance;
    (variance > 1e-4).then_some((mean_y - slope * mean_x, slope))
}

fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.map(|value| value / count).sum()
}
