//! Flags for a decision threshold.

use pipeline::DecisionThreshold;

use crate::args::parsers::parse_probability;

#[derive(clap::Args)]
pub struct ThresholdArgs {
    /// Predict this class exactly when its probability reaches the threshold
    #[arg(long, value_name = "CLASS", requires = "threshold", allow_negative_numbers = true)]
    positive: Option<String>,
    /// The probability that the positive class needs
    #[arg(long, value_name = "P", requires = "positive", value_parser = parse_probability)]
    threshold: Option<f64>,
}

impl ThresholdArgs {
    pub fn to_threshold(&self) -> Option<DecisionThreshold> {
        Some(DecisionThreshold { positive: self.positive.clone()?, probability: self.threshold? })
    }
}
