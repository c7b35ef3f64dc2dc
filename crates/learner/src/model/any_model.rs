//! The type-erased model.

use std::any::Any;
use std::sync::Arc;

use crate::error::Result;
use crate::file::part::Part;
use crate::model::interface::Model;

/// A model of any type.
#[derive(Clone)]
pub struct AnyModel(Arc<dyn Model>);

impl AnyModel {
    /// Erases a model's type.
    pub fn new(model: impl Model) -> Self {
        Self(Arc::new(model))
    }

    /// The inner model, or one that it [wraps](Model::wrapped), if it has type `M`.
    pub fn downcast<M: Model>(&self) -> Option<&M> {
        let mut layers = std::iter::successors(self.wrapped(), |model| model.wrapped());
        layers.find_map(|model| (model as &dyn Any).downcast_ref())
    }
}

impl Model for AnyModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.0.score_row(row, scores);
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&*self.0)
    }

    fn to_part(&self) -> Result<Part> {
        self.0.to_part()
    }
}

impl std::fmt::Debug for AnyModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.describe().fmt(f)
    }
}
