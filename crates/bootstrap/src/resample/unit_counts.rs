use std::ops::Range;

use crate::resample::labels::Labels;
use crate::resample::ranges::to_ranges;

/// How many independent units the samples have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UnitCounts {
    pub smallest_sample: usize,
    /// The clusters that have rows in two samples.
    pub shared: usize,
    /// Whether the units are clusters rather than rows.
    pub clustered: bool,
}

impl UnitCounts {
    pub fn new(sample_sizes: &[usize], clusters: Option<&Labels>) -> Self {
        let count_units = |rows: Range<usize>| match clusters {
            Some(clusters) if sample_sizes.len() == 1 => clusters.distinct(),
            Some(clusters) => Labels::new(&clusters.codes()[rows]).distinct(),
            None => rows.len(),
        };
        let counts = Vec::from_iter(to_ranges(sample_sizes.iter().copied()).map(count_units));
        Self {
            smallest_sample: counts.iter().copied().min().unwrap_or(0),
            shared: clusters
                .map_or(0, |clusters| counts.iter().sum::<usize>() - clusters.distinct()),
            clustered: clusters.is_some(),
        }
    }
}
