//! How a stack chooses its weights.

use learner::{Data, Error, Result};
use serde::{Deserialize, Serialize};

/// How a stack chooses its weights. Row weights count in each.
///
/// The loss is the squared error, which in classification is the Brier score, except in `LogLoss`.
///
/// ```
/// use stacking::{Constant, Dataset, Learner, Linear, Stacking, Weighting, laws};
///
/// let data = Dataset::from(laws::table(200, Some(3), 1)?);
/// let stacking = Stacking::new().member("linear", Linear::new()).member("prior", Constant);
/// assert!(stacking.clone().weighting(Weighting::LogLoss).fit(&data)?.weights()[0] > 0.9);
/// assert_eq!(stacking.weighting(Weighting::Equal).fit(&data)?.weights(), [0.5, 0.5]);
/// # Ok::<(), stacking::Error>(())
/// ```
// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Weighting {
    /// The lowest held-out loss among weights that are non-negative and sum to 1.
    #[default]
    Simplex,
    /// All weight on the member with the lowest held-out loss. A tie goes to the first.
    Best,
    /// The lowest loss among non-negative weights of any sum. In classification they are then
    /// scaled to sum to 1, as probabilities must.
    NonNegative,
    /// The lowest log-loss among weights that are non-negative and sum to 1. Classification only.
    LogLoss,
    /// The mean of the members.
    Equal,
}

/// A mean loss over held-out rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// The mean squared error, the Brier score or the log-loss.
    pub mean: f64,
    /// From the variance of the losses, treating groups, or else rows, as independent.
    pub standard_error: f64,
}

impl Weighting {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Simplex | Self::LogLoss => "simplex",
            Self::Best => "best member",
            Self::NonNegative => "non-negative",
            Self::Equal => "equal",
        }
    }

    /// The sum of the weights.
    pub(crate) fn scale(self, is_classification: bool, weights: impl Iterator<Item = f64>) -> f64 {
        if self == Self::NonNegative && !is_classification { weights.sum() } else { 1.0 }
    }

    pub(crate) fn check(self, data: &Data) -> Result<()> {
        match (self, data.schema().classes()) {
            (Self::LogLoss, None) => {
                Err(Error::invalid("the task", "regression", "classification for log-loss"))
            }
            _ => Ok(()),
        }
    }
}
