//! The settings of ridge regression and linear discriminant analysis.

use learner::{Data, Error, Learner, Result, Shared};

use crate::linear::design::DesignMatrix;
use crate::linear::encoding::{CategoryLimit, FeatureEncoder, MAX_FEATURES};
use crate::linear::trainer::LinearTrainer;

/// Ridge or least squares for regression, and shrunken linear discriminant analysis for
/// classification.
///
/// Numeric columns are standardized, so their scale does not matter. A missing or infinite value is
/// imputed by its column's mean and sets an indicator feature. Categories are one-hot encoded,
/// within the limit on features; unseen and missing categories score alike.
///
/// ```
/// use baseline::ndarray::array;
/// use baseline::{Dataset, Learner, Linear};
///
/// let data = Dataset::regression(array![[1.0], [2.0], [3.0]], [3.0, 5.0, 7.0])?;
/// let model = Linear::least_squares().fit(&data)?;
/// assert!((model.predict(&array![[10.0]])?[0] - 21.0).abs() < 1e-9);
/// # Ok::<(), baseline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Linear {
    alpha: AlphaPolicy,
    category_limit: CategoryLimit,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum AlphaPolicy {
    FromColumnCount,
    Fixed(f64),
    Tuned,
}

impl Linear {
    /// The maximum number of features. Memory grows with its square, and time with its cube.
    pub const MOST_TERMS: usize = MAX_FEATURES;

    /// Ridge with a penalty of a tenth of the number of columns. That is the Bayesian choice if the
    /// columns explain about nine tenths of the variance, and it never looks at the targets.
    pub fn new() -> Self {
        Self {
            alpha: AlphaPolicy::FromColumnCount,
            category_limit: CategoryLimit::TotalFeatures(Self::MOST_TERMS),
        }
    }

    /// No penalty. Of equally good fits to collinear columns, it takes the one of least norm.
    pub fn least_squares() -> Self {
        Self::ridge(0.0)
    }

    /// Adds `alpha` times the squared standardized coefficients to the sum of squared errors. In
    /// classification, adds `alpha` rows of unit variance to the pooled covariance.
    pub fn ridge(alpha: f64) -> Self {
        Self { alpha: AlphaPolicy::Fixed(alpha), ..Self::new() }
    }

    /// Each fit selects the `alpha` with the lowest leave-one-out loss on its sample. Its held-out
    /// scores use that `alpha`, and [declare it](learner::HeldOut::influence).
    ///
    /// ```
    /// use baseline::{Dataset, Learner, Linear, laws};
    ///
    /// let model = Linear::tuned().fit(&Dataset::from(laws::table(100, None, 1)?))?;
    /// assert!(model.alpha() < 30.0);
    /// # Ok::<(), baseline::Error>(())
    /// ```
    #[doc(alias = "RidgeCV")]
    pub fn tuned() -> Self {
        Self { alpha: AlphaPolicy::Tuned, ..Self::new() }
    }

    /// Gives only the `max_levels` most frequent categories of each column a feature.
    pub fn max_levels(self, max_levels: usize) -> Self {
        Self { category_limit: CategoryLimit::PerColumn(max_levels), ..self }
    }

    /// Gives as many categories a feature as fit within `max_terms` features, but at least 32 of
    /// each column. The default is [`MOST_TERMS`](Self::MOST_TERMS).
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self {
            category_limit: CategoryLimit::TotalFeatures(max_terms.min(Linear::MOST_TERMS)),
            ..self
        }
    }

    /// The number of features for `data`. More than [`MOST_TERMS`](Self::MOST_TERMS) is an error.
    pub fn terms(&self, data: &Data) -> usize {
        FeatureEncoder::new(data, self.category_limit).feature_count()
    }
}

impl Default for Linear {
    fn default() -> Self {
        Self::new()
    }
}

impl Learner for Linear {
    type Trainer = LinearTrainer;

    fn prepare(&self, data: &Data, _: &mut Shared) -> Result<LinearTrainer> {
        let alpha = match self.alpha {
            AlphaPolicy::FromColumnCount => Some(data.width().max(1) as f64 / 10.0),
            AlphaPolicy::Tuned => None,
            AlphaPolicy::Fixed(alpha) if (0.0..=1e100).contains(&alpha) => Some(alpha),
            AlphaPolicy::Fixed(alpha) => {
                return Err(Error::invalid("alpha", format!("{alpha:?}"), "from 0 to 1e100"));
            }
        };
        Ok(LinearTrainer::new(DesignMatrix::new(data, self.category_limit)?, alpha))
    }
}
