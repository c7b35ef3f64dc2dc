//! Classification with a probability threshold for one class.

use std::fmt;

use serde::{Deserialize, Serialize};
use stacking::{Levels, Schema, top_class};

use crate::error::{Error, Result, require};
use crate::format::{escape_text, format_number};

/// Predicts a class exactly when its probability reaches a threshold, and otherwise the most
/// probable of the other classes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DecisionThreshold {
    /// The name of the class.
    pub positive: String,
    /// The minimum probability.
    pub probability: f64,
}

/// How a [`DecisionThreshold`] performs on test rows. An undefined metric is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ThresholdMetrics {
    /// The threshold, with the class spelled as in the model.
    #[serde(flatten)]
    pub threshold: DecisionThreshold,
    /// The fraction of rows that are classified correctly.
    pub accuracy: Option<f64>,
    /// The fraction of predicted positives that are positive.
    pub precision: Option<f64>,
    /// The fraction of positives that are predicted positive.
    pub recall: Option<f64>,
}

/// A [`DecisionThreshold`] that is resolved against a model's classes.
pub(crate) struct ThresholdClassifier<'a> {
    classes: &'a Levels,
    positive: usize,
    min_probability: f64,
}

impl<'a> ThresholdClassifier<'a> {
    pub fn new(threshold: &DecisionThreshold, schema: &'a Schema) -> Result<Self> {
        let classes = require_classes("positive", schema)?;
        require(classes.len() > 1, "`positive` needs two classes or more, but this model has one")?;
        let name = &threshold.positive;
        let positive = classes.find(name).ok_or_else(|| {
            let suggestion = table::suggest_name(name, classes.names());
            Error::InvalidInput(format!("the model has no class {name:?}; {suggestion}"))
        })?;
        Ok(Self { classes, positive, min_probability: threshold.probability })
    }

    fn predict_class(&self, probabilities: &[f64]) -> usize {
        let positive = self.positive;
        if probabilities[positive] >= self.min_probability {
            return positive;
        }
        let other =
            top_class(&[&probabilities[..positive], &probabilities[positive + 1..]].concat());
        other + usize::from(other >= positive)
    }

    pub fn predict_name(&self, probabilities: &[f64]) -> &str {
        &self.classes.names()[self.predict_class(probabilities)]
    }

    /// `probabilities` is row-major, with a row for each entry of `true_classes`.
    pub fn evaluate(
        &self,
        true_classes: &[u32],
        weights: Option<&[f64]>,
        probabilities: &[f64],
    ) -> ThresholdMetrics {
        let predicted = probabilities.chunks(self.classes.len()).map(|row| self.predict_class(row));
        let pairs = Vec::from_iter(predicted.zip(true_classes.iter().map(|&code| code as usize)));
        let compute_accuracy = |is_selected: &dyn Fn(usize, usize) -> bool| {
            let (mut correct_weight, mut selected_weight) = (0.0, 0.0);
            for (row, &(predicted, actual)) in pairs.iter().enumerate() {
                if is_selected(predicted, actual) {
                    let weight = weights.map_or(1.0, |weights| weights[row]);
                    selected_weight += weight;
                    correct_weight += weight * f64::from(predicted == actual);
                }
            }
            (selected_weight > 0.0).then(|| correct_weight / selected_weight)
        };
        ThresholdMetrics {
            threshold: DecisionThreshold {
                positive: self.classes.names()[self.positive].to_string(),
                probability: self.min_probability,
            },
            accuracy: compute_accuracy(&|_, _| true),
            precision: compute_accuracy(&|predicted, _| predicted == self.positive),
            recall: compute_accuracy(&|_, actual| actual == self.positive),
        }
    }
}

impl fmt::Display for ThresholdMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (class, probability) =
            (escape_text(&self.threshold.positive), self.threshold.probability);
        let [accuracy, precision, recall] =
            [self.accuracy, self.precision, self.recall].map(format_number);
        write!(
            f,
            "Predicting {class} from a probability of {probability}: \
             accuracy {accuracy}, precision {precision}, recall {recall}."
        )
    }
}

/// The model's classes, or an error that names the `setting` which needs them.
pub(crate) fn require_classes<'a>(setting: &str, schema: &'a Schema) -> Result<&'a Levels> {
    schema.classes().ok_or_else(|| {
        Error::invalid_config(format!(
            "`{setting}` needs a classifier, but this is a regression model"
        ))
    })
}
