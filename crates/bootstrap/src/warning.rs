use std::fmt;

/// A reason to read an interval with care. See [`Replicates::warnings`](crate::Replicates::warnings).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// All replicates are equal, so the interval is a point.
    Degenerate,
    /// The smallest sample has so few units that it may misrepresent the population's tails.
    FewUnits {
        /// The number of units in that sample.
        unit_count: usize,
        /// Whether the units are clusters rather than rows.
        clustered: bool,
    },
    /// The statistic has no value on this many resamples, which were excluded.
    UndefinedReplicates(usize),
    /// An end lies among the outermost two replicates.
    TooFewReplicates,
    /// BCa's acceleration has no value, and was taken as 0.
    Unaccelerated,
    /// This many clusters have rows in two samples, so the samples were resampled together.
    SharedClusters(usize),
    /// The data give no lower bound at this confidence level.
    UnboundedBelow,
    /// The data give no upper bound at this confidence level.
    UnboundedAbove,
    /// All values are 0, or all are 1, and the interval is that of a proportion.
    AssumedBinary,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unbounded = |side| format!("the data give no {side} bound at this confidence level");
        formatter.pad(&match *self {
            Self::Degenerate => "all resamples agree, so the interval says nothing".into(),
            Self::FewUnits { unit_count, clustered } => {
                let noun = if clustered { "group" } else { "row" };
                let plural = if unit_count == 1 { "" } else { "s" };
                format!("from only {unit_count} {noun}{plural}, the interval may be too narrow")
            }
            Self::UndefinedReplicates(count) => {
                format!("excluded {count} resamples on which the statistic is undefined")
            }
            Self::TooFewReplicates => {
                "an end is among the outermost replicates; draw more replicates".into()
            }
            Self::Unaccelerated => "BCa's acceleration is undefined here, and was taken as 0".into(),
            Self::SharedClusters(count) => {
                let subject = if count == 1 { "group has" } else { "groups have" };
                format!("{count} {subject} rows in both arms, so groups are drawn from the arms together")
            }
            Self::UnboundedBelow => unbounded("lower"),
            Self::UnboundedAbove => unbounded("upper"),
            Self::AssumedBinary => {
                "all values are equal, so the interval assumes that each is either 0 or 1".into()
            }
        })
    }
}
