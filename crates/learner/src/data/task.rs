//! Conversion of scores to predictions of the user's type.

use std::fmt;
use std::sync::Arc;

use crate::schema::definition::Schema;

/// The type of a model's predictions: [`Regression`], [`Classes`] or [`AnyTask`].
pub trait Task: Clone {
    /// What the user gets for one row.
    type Prediction;

    /// Converts a predicted value, or the code of a predicted class, to the user's type.
    fn decode(&self, schema: &Schema, prediction: f64) -> Self::Prediction;
}

/// Predictions are numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Regression;

impl Task for Regression {
    type Prediction = f64;

    fn decode(&self, _: &Schema, value: f64) -> f64 {
        value
    }
}

/// Predictions are labels of the user's own type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Classes<L> {
    labels: Arc<[L]>,
}

impl<L> Classes<L> {
    pub(crate) fn new(labels: impl IntoIterator<Item = L>) -> Self {
        Self { labels: labels.into_iter().collect() }
    }

    /// The labels in ascending order, which is also the order of the probabilities.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }
}

impl<L: Clone> Task for Classes<L> {
    type Prediction = L;

    fn decode(&self, _: &Schema, code: f64) -> L {
        self.labels[code as usize].clone()
    }
}

/// The task is determined by the schema at run time, as for a loaded model or a CSV file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AnyTask;

impl Task for AnyTask {
    type Prediction = Prediction;

    fn decode(&self, schema: &Schema, prediction: f64) -> Prediction {
        match schema.classes() {
            Some(classes) => Prediction::Class(classes.names()[prediction as usize].clone()),
            None => Prediction::Value(prediction),
        }
    }
}

/// The prediction of a model whose task is known only at run time.
#[derive(Debug, Clone, PartialEq)]
pub enum Prediction {
    /// From a regression model.
    Value(f64),
    /// From a classifier.
    Class(Arc<str>),
}

impl Prediction {
    /// The number, unless this is a class.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(*value),
            Self::Class(_) => None,
        }
    }

    /// The name of the class, unless this is a number.
    pub fn class(&self) -> Option<&str> {
        match self {
            Self::Value(_) => None,
            Self::Class(name) => Some(name),
        }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Class(name) => name.fmt(f),
        }
    }
}

/// The class with the highest score. A tie goes to the lowest class.
#[inline]
pub fn top_class(scores: &[f64]) -> usize {
    let keep_higher = |top: (usize, f64), (class, &score): (usize, &f64)| {
        if score > top.1 { (class, score) } else { top }
    };
    scores.iter().enumerate().fold((0, f64::NEG_INFINITY), keep_higher).0
}

/// The one number that [`Task::decode`] needs of a row's scores.
#[inline]
pub(crate) fn to_prediction(schema: &Schema, scores: &[f64]) -> f64 {
    if schema.classes().is_some() { top_class(scores) as f64 } else { scores[0] }
}
