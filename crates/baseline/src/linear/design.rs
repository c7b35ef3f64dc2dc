//! The encoded inputs that all fits of a linear learner share.

use std::sync::Arc;

use learner::{Data, Error, Result};

use crate::linear::encoding::{CategoryLimit, FeatureEncoder, MAX_FEATURES};

#[derive(Debug, Clone)]
pub(super) struct DesignMatrix {
    pub data: Data,
    pub encoder: Arc<FeatureEncoder>,
    /// The number of rows of positive weight.
    pub row_count: f64,
    /// The unit of penalties, which makes them independent of the scale of the weights.
    pub mean_weight: f64,
}

impl DesignMatrix {
    pub fn new(data: &Data, category_limit: CategoryLimit) -> Result<Self> {
        let encoder = Arc::new(FeatureEncoder::new(data, category_limit));
        if encoder.feature_count() > MAX_FEATURES {
            let allowed = format!("at most {MAX_FEATURES}; use fewer columns or categories");
            return Err(Error::invalid(
                "the number of linear features",
                encoder.feature_count(),
                allowed,
            ));
        }
        let sample = data.sample();
        let row_count = sample.size() as f64;
        let mean_weight =
            data.weighted_rows(&sample).map(|(_, weight)| weight).sum::<f64>() / row_count;
        Ok(Self { data: data.clone(), encoder, row_count, mean_weight })
    }
}
