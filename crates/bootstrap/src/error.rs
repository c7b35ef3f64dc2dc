use std::fmt::Display;

/// The result of a resampling.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of resampling, or of computing an interval.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to draw from.
    #[error("there are no rows to draw from")]
    NoRows,
    /// Rows are numbered and counted in 32 bits.
    #[error("{0} rows are too many to resample; the limit is {limit}", limit = u32::MAX)]
    TooManyRows(usize),
    /// A draw without replacement is larger than its population.
    #[error("cannot draw {size} of {row_count} rows without replacement")]
    DrawTooLarge {
        /// The requested number of rows.
        size: usize,
        /// The number of rows in the population.
        row_count: usize,
    },
    /// Labels or a paired column do not match the rows.
    #[error("{what}: {found} given for {row_count} rows")]
    Length {
        /// The argument that has the wrong length.
        what: &'static str,
        /// Its length.
        found: usize,
        /// The number of rows in the data.
        row_count: usize,
    },
    /// A cluster has rows in two strata.
    #[error("the cluster of row {row} has rows in two strata; each cluster must lie in one")]
    SplitCluster {
        /// The first row that is not in the stratum of its cluster's first, counted from 0.
        row: usize,
    },
    /// A built-in statistic was given NaN or an infinity.
    #[error("row {row} is {value}; values must be finite, so remove missing values first")]
    NotFinite {
        /// The row within its sample, counted from 0.
        row: usize,
        /// The value.
        value: f64,
    },
    /// A setting is out of its range.
    #[error("{name} is {value}; it must be {allowed}")]
    Invalid {
        /// The setting.
        name: &'static str,
        /// The given value.
        value: String,
        /// The allowed values.
        allowed: String,
    },
    /// The scheme or the statistic does not support the request.
    #[error("{what} is not available: {reason}")]
    Unsupported {
        /// The request.
        what: &'static str,
        /// Why the result would be invalid.
        reason: &'static str,
    },
    /// The statistic is undefined on the original data, for this reason.
    #[error("the statistic is undefined on the data: {0}")]
    UndefinedEstimate(String),
    /// A jackknife needs the statistic without each row or cluster.
    #[error("the statistic is undefined without row {row}, or without that row's cluster")]
    UndefinedWithout {
        /// The row, counted from 0.
        row: usize,
    },
    /// A standard error needs at least two replicates.
    #[error(
        "the statistic is defined in {defined_count} of {replicate_count} replicates; at least 2 are needed"
    )]
    TooFewReplicates {
        /// The number of replicates with a finite value.
        defined_count: usize,
        /// The number of replicates drawn.
        replicate_count: usize,
    },
    /// The confidence level is not strictly between 0 and 1.
    #[error("the confidence level is {0}; it must lie between 0 and 1, as in 0.95")]
    Level(f64),
}

impl Error {
    pub(crate) fn invalid(name: &'static str, value: impl Display, allowed: impl Display) -> Self {
        Self::Invalid { name, value: value.to_string(), allowed: allowed.to_string() }
    }
}
