use std::fmt;

use crate::analytic::model::{AnalyticModel, SampleBounds};

/// The method that computes an interval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The method that suits the statistic and the data, which [`Interval::method`] names.
    ///
    /// For built-in statistics that is [`Beta`](Self::Beta) for rare events,
    /// [`OrderStatistic`](Self::OrderStatistic) for a quantile with few units beyond it, and
    /// [`Studentized`](Self::Studentized) for small samples. Otherwise it is BCa if the scheme allows
    /// it, else the percentile interval.
    #[default]
    Auto,
    /// The quantiles of the replicates.
    Percentile,
    /// Those quantiles, reflected about the estimate.
    Basic,
    /// The estimate minus its bias, plus or minus a normal multiple of the standard error.
    Normal,
    /// Quantiles that are shifted by the fraction of replicates below the estimate.
    BiasCorrected,
    /// Bias-corrected and accelerated (Efron, 1987), which also allows for skew. It is for the
    /// ordinary and balanced schemes, with or without strata and clusters.
    Bca,
    /// The bootstrap-t: quantiles of each replicate's deviation over its own standard error. It
    /// needs [`studentize`](crate::Bootstrap::studentize) or [`WithError`](crate::WithError).
    Studentized,
    /// The Clopper-Pearson interval, generalized to amounts and clusters. It is available where
    /// [`Auto`](Self::Auto) selects it: for a mean or a ratio of sums in which at least half of the
    /// units have one value and fewer than 100 differ.
    Beta,
    /// The distribution-free interval between two order statistics. It is available where
    /// [`Auto`](Self::Auto) selects it: for a quantile with fewer than 50 units on one side.
    OrderStatistic,
    /// The estimate plus or minus a Student's t multiple of the jackknife standard error. It is
    /// available for small samples, where it replaces a studentized interval that is undefined.
    StudentT,
}

impl Method {
    pub(crate) fn from_model(model: &AnalyticModel) -> Self {
        match model.first {
            SampleBounds::Mean(_) => Self::Beta,
            SampleBounds::Quantile(_) => Self::OrderStatistic,
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Auto => "automatic",
            Self::Percentile => "percentile",
            Self::Basic => "basic",
            Self::Normal => "normal",
            Self::BiasCorrected => "bias-corrected",
            Self::Bca => "BCa",
            Self::Studentized => "studentized",
            Self::Beta => "beta",
            Self::OrderStatistic => "order-statistic",
            Self::StudentT => "t",
        })
    }
}

/// A confidence interval. The open end of a one-sided interval is infinite, and so is an end that
/// the data cannot bound.
///
/// ```
/// use bootstrap::{Bootstrap, Mean, Method};
///
/// let mean = Bootstrap::new(1_999).run(&[3.0, 5.0, 4.0, 9.0, 6.0, 4.0], Mean)?;
/// let interval = mean.interval(Method::Percentile, 0.9)?;
/// assert!(interval.low < 5.0 && 5.0 < interval.high);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The Monte Carlo error of `low`: its standard deviation from one seed to another.
    pub low_error: f64,
    /// The same for `high`.
    pub high_error: f64,
    /// A lower bound was requested, but the data give none, so `low` is negative infinity.
    pub low_unbounded: bool,
    /// An upper bound was requested, but the data give none, so `high` is infinity.
    pub high_unbounded: bool,
    /// The method that was used, so never [`Method::Auto`].
    pub method: Method,
    /// All replicates were equal, so the interval is a point and says nothing of the uncertainty.
    pub degenerate: bool,
    /// BCa's [acceleration](crate::Replicates::acceleration) is undefined, and was taken as 0.
    pub unaccelerated: bool,
    /// An end lies among the outermost two replicates, so the level needs more of them.
    pub extreme: bool,
}

impl Interval {
    /// Whether the value lies between the ends, or on one.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}
