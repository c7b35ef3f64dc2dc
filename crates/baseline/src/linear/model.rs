//! Prediction and serialization of a linear model.

use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::ndarray::aview_mut1;
use learner::{AnyModel, Description, Error, Model, Result, Schema};
use serde::{Deserialize, Serialize};

use crate::linear::encoding::FeatureEncoder;
use crate::linear::softmax::exponentiate_from_max;
use crate::scaler::MAX_ABS_PREDICTION;

/// A fitted [`Linear`](super::Linear) or [`Logistic`](super::Logistic).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LinearModel {
    pub(super) encoder: Arc<FeatureEncoder>,
    pub(super) alpha: f64,
    /// One for each output. Minus infinity marks a class that is absent from the sample.
    pub(super) intercepts: Vec<f64>,
    /// A row-major matrix of shape (features, outputs).
    pub(super) coefficients: Vec<f64>,
    pub(super) link: Link,
}

/// The inverse link function, from linear predictors to scores.
// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Link {
    Identity {
        origin: f64,
        scale: f64,
    },
    Softmax,
    /// The softmax of sums that were fitted to the log-loss.
    Logistic,
}

impl Link {
    pub fn apply(self, sums: &mut [f64]) {
        match self {
            Self::Identity { origin, scale } => {
                sums[0] = (origin + scale * sums[0]).clamp(-MAX_ABS_PREDICTION, MAX_ABS_PREDICTION);
            }
            Self::Softmax | Self::Logistic => {
                exponentiate_from_max(aview_mut1(sums));
                let total: f64 = sums.iter().sum();
                sums.iter_mut().for_each(|sum| *sum /= total);
            }
        }
    }
}

impl LinearModel {
    pub(crate) const KIND: &str = "linear";

    /// The penalty that it was fitted with.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, _: &Kinds) -> Result<AnyModel> {
        let model: Self = part.state()?;
        let is_valid = model.encoder.is_valid_for(schema.columns().len())
            && model.intercepts.len() == schema.outputs()
            && model.coefficients.len() == model.encoder.feature_count() * schema.outputs()
            && matches!(model.link, Link::Identity { .. }) == schema.classes().is_none();
        Error::check_intact(is_valid, "a linear model does not match the schema")?;
        Ok(AnyModel::new(model))
    }
}

impl Model for LinearModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        scores.copy_from_slice(&self.intercepts);
        if let [sum] = scores {
            self.encoder
                .for_each_feature(row, |feature, value| *sum += value * self.coefficients[feature]);
        } else {
            self.encoder.for_each_feature(row, |feature, value| {
                let coefficients = &self.coefficients[feature * scores.len()..];
                scores
                    .iter_mut()
                    .zip(coefficients)
                    .for_each(|(sum, coefficient)| *sum += value * coefficient);
            });
        }
        self.link.apply(scores);
    }

    fn describe(&self) -> Description {
        let kind = if self.link == Link::Logistic { "logistic" } else { Self::KIND };
        Description::new(kind).with("terms", self.encoder.feature_count()).with("alpha", self.alpha)
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(Self::KIND, self, Vec::new())
    }
}
