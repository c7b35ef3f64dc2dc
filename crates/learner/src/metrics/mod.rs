//! Metrics of how well scores match their targets.

pub mod loss;

use bootstrap::Sample;

use crate::data::target::Target;
use crate::data::task::top_class;
use crate::metrics::loss::compute_brier_score;

/// Log-loss clamps probabilities to at least this, so that it stays finite.
pub const MIN_PROBABILITY: f64 = 1e-15;

/// A measure of fit. With two classes, the second is the positive one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The coefficient of determination: the fraction of the targets' variance that is explained.
    R2,
    /// The root of the mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The fraction of rows whose top class is correct.
    Accuracy,
    /// The squared error of the probabilities, summed over classes; for two classes, of one of
    /// them.
    Brier,
    /// The mean of minus the natural logarithm of the true class's probability.
    LogLoss,
    /// The area under the ROC curve, for two classes.
    Auc,
    /// The precision at each positive row, averaged, for two classes.
    AveragePrecision,
}

impl Metric {
    /// The metric's key in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::R2 => "r2",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::Accuracy => "accuracy",
            Self::Brier => "brier",
            Self::LogLoss => "log_loss",
            Self::Auc => "auc",
            Self::AveragePrecision => "average_precision",
        }
    }
}

#[derive(Debug, Clone)]
struct RegressionError {
    row: usize,
    target: f64,
    error: f64,
}

#[derive(Debug, Clone)]
struct ClassificationError {
    row: usize,
    is_correct: bool,
    brier: f64,
    log_loss: f64,
    is_positive: bool,
    positive_score: f64,
}

#[derive(Debug, Clone)]
enum RowErrors {
    Values(Vec<(f64, RegressionError)>),
    /// For two classes, in descending order of the positive score.
    Classes(Vec<(f64, ClassificationError)>, usize),
}

/// The error of each scored row, from which any [`Metric`] is computed in one or two passes.
///
/// ```
/// use learner::Target;
/// use learner::metrics::{Metric, Metrics};
///
/// let scores = [[0.9, 0.1], [0.4, 0.6], [0.2, 0.8], [0.7, 0.3]];
/// let rows = scores.iter().map(|scores| &scores[..]).enumerate();
/// let metrics = Metrics::new(&Target::Classes(vec![0, 0, 1, 1]), None, rows);
/// assert_eq!(metrics.get(Metric::Accuracy), Some(0.5));
/// assert_eq!(metrics.get(Metric::Auc), Some(0.75));
/// assert_eq!(metrics.get(Metric::R2), None);
/// ```
#[derive(Debug, Clone)]
pub struct Metrics(RowErrors);

impl Metrics {
    /// Compares the scores of some rows with their targets. Rows of weight 0 are left out.
    ///
    /// A class beyond the scores, such as one that only a test set has, is given probability 0.
    pub fn new<'a>(
        target: &Target,
        weights: Option<&[f64]>,
        scores: impl IntoIterator<Item = (usize, &'a [f64])>,
    ) -> Self {
        let attach_weight =
            |(row, scores)| (row, weights.map_or(1.0, |weights| weights[row]), scores);
        let rows = scores.into_iter().map(attach_weight).filter(|&(_, weight, _)| weight > 0.0);
        Self(match target {
            Target::Values(values) => {
                let error = |(row, w, scores): (usize, f64, &[f64])| {
                    (
                        w,
                        RegressionError {
                            row,
                            target: values[row],
                            error: scores[0] - values[row],
                        },
                    )
                };
                RowErrors::Values(rows.map(error).collect())
            }
            Target::Classes(codes) => {
                let mut rows = rows.peekable();
                let class_count = rows.peek().map_or(0, |(.., scores)| scores.len());
                let error = |(row, w, scores)| {
                    (w, ClassificationError::new(row, codes[row] as usize, scores))
                };
                let mut errors: Vec<_> = rows.map(error).collect();
                if class_count == 2 {
                    errors.sort_by(|(_, a), (_, b)| b.positive_score.total_cmp(&a.positive_score));
                }
                RowErrors::Classes(errors, class_count)
            }
        })
    }

    /// Applies a non-decreasing function to the scores that rank metrics sort by.
    pub(crate) fn map_ranking_scores(mut self, map: impl Fn(f64) -> f64) -> Self {
        if let RowErrors::Classes(errors, 2) = &mut self.0 {
            for (_, error) in errors {
                error.positive_score = map(error.positive_score);
            }
        }
        self
    }

    /// The number of rows compared.
    pub fn rows(&self) -> usize {
        match &self.0 {
            RowErrors::Values(errors) => errors.len(),
            RowErrors::Classes(errors, _) => errors.len(),
        }
    }

    /// The row behind each count that [`resampled`](Self::resampled) takes.
    pub fn order(&self) -> Vec<usize> {
        match &self.0 {
            RowErrors::Values(errors) => errors.iter().map(|(_, error)| error.row).collect(),
            RowErrors::Classes(errors, _) => errors.iter().map(|(_, error)| error.row).collect(),
        }
    }

    /// The metrics that apply to the task, the primary one first.
    pub fn kinds(&self) -> &'static [Metric] {
        use Metric::*;
        match self.0 {
            RowErrors::Values(_) => &[R2, Rmse, Mae],
            RowErrors::Classes(_, 2) => &[Accuracy, Brier, LogLoss, Auc, AveragePrecision],
            RowErrors::Classes(..) => &[Accuracy, Brier, LogLoss],
        }
    }

    /// A metric, if it applies to the task and is defined: R² is not for a constant target, nor AUC
    /// for one class.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.resampled(metric, &Sample::all(self.rows()))
    }

    /// A metric on a resample of the [compared rows](Self::rows), for the bootstrap.
    pub fn resampled(&self, metric: Metric, sample: &Sample) -> Option<f64> {
        let value = match &self.0 {
            _ if !self.kinds().contains(&metric) => return None,
            RowErrors::Values(errors) => {
                compute_regression_metric(metric, apply_counts(errors, sample))
            }
            RowErrors::Classes(errors, _) => {
                compute_classification_metric(metric, apply_counts(errors, sample))
            }
        };
        value.is_finite().then_some(value)
    }
}

impl ClassificationError {
    fn new(row: usize, class: usize, scores: &[f64]) -> Self {
        let true_probability = scores.get(class).copied().unwrap_or(0.0);
        Self {
            row,
            is_correct: top_class(scores) == class,
            brier: compute_brier_score(class, scores),
            log_loss: -true_probability.max(MIN_PROBABILITY).ln(),
            is_positive: class == 1,
            positive_score: scores.get(1).copied().unwrap_or(0.0),
        }
    }
}

trait WeightedRows<'a, O: 'a>: Iterator<Item = (f64, &'a O)> + Clone {
    fn mean(&self, value: impl Fn(&O) -> f64) -> f64 {
        let add = |(sum, total), (weight, error)| (sum + weight * value(error), total + weight);
        let (sum, total): (f64, f64) = self.clone().fold((0.0, 0.0), add);
        sum / total
    }

    /// Scales by the largest magnitude, so that the squares neither overflow nor underflow.
    fn root_mean_square(&self, value: impl Fn(&O) -> f64) -> f64 {
        let magnitudes = self.clone().map(|(_, error)| value(error).abs());
        let scale = magnitudes.fold(f64::MIN_POSITIVE, f64::max);
        scale * self.mean(|error| (value(error) * scale.recip()).powi(2)).sqrt()
    }
}

impl<'a, O: 'a, I: Iterator<Item = (f64, &'a O)> + Clone> WeightedRows<'a, O> for I {}

fn apply_counts<'a, O>(errors: &'a [(f64, O)], sample: &'a Sample) -> impl WeightedRows<'a, O> {
    let counted = errors.iter().zip(sample.counts());
    counted.map(|((weight, error), &count)| (weight * f64::from(count), error))
}

fn compute_regression_metric<'a>(
    metric: Metric,
    rows: impl WeightedRows<'a, RegressionError>,
) -> f64 {
    match metric {
        Metric::Mae => rows.mean(|row| row.error.abs()),
        Metric::Rmse => rows.root_mean_square(|row| row.error),
        _ => {
            // Differences from one target are exactly 0 if all are equal, which a mean is not.
            let first = rows.clone().find(|&(weight, _)| weight > 0.0);
            let origin = first.map_or(0.0, |(_, row)| row.target);
            let mean = rows.mean(|row| row.target - origin);
            let standard_deviation = rows.root_mean_square(|row| row.target - origin - mean);
            1.0 - (rows.root_mean_square(|row| row.error) / standard_deviation).powi(2)
        }
    }
}

fn compute_classification_metric<'a>(
    metric: Metric,
    rows: impl WeightedRows<'a, ClassificationError>,
) -> f64 {
    match metric {
        Metric::Accuracy => rows.mean(|row| row.is_correct.into()),
        Metric::Brier => rows.mean(|row| row.brier),
        Metric::LogLoss => rows.mean(|row| row.log_loss),
        _ => compute_ranking_metric(metric, rows),
    }
}

/// Sweeps a threshold down through the rows, taking equal scores as one step.
fn compute_ranking_metric<'a>(
    metric: Metric,
    rows: impl WeightedRows<'a, ClassificationError>,
) -> f64 {
    let (mut positives, mut negatives, mut area, mut precision) = (0.0, 0.0, 0.0, 0.0);
    let (mut new_positives, mut new_negatives) = (0.0, 0.0);
    let mut rows = rows.peekable();
    while let Some((weight, row)) = rows.next() {
        new_positives += weight * f64::from(row.is_positive);
        new_negatives += weight * f64::from(!row.is_positive);
        if rows.peek().is_none_or(|(_, next)| next.positive_score != row.positive_score) {
            area += new_negatives * (positives + new_positives / 2.0);
            positives += new_positives;
            negatives += std::mem::take(&mut new_negatives);
            let retrieved = f64::max(positives + negatives, f64::MIN_POSITIVE);
            precision += std::mem::take(&mut new_positives) * positives / retrieved;
        }
    }
    if metric == Metric::Auc { area / (positives * negatives) } else { precision / positives }
}
