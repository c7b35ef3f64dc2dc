//! Mergeable statistics of weighted targets.

use learner::{Data, Target};
use serde::{Deserialize, Serialize};

/// The total weight of some rows of one class. In regression the class is 0, and `mean` is used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TargetStats {
    pub class: u32,
    pub weight: f64,
    pub mean: f64,
}

impl TargetStats {
    pub fn from_row(data: &Data, row: usize, weight: f64) -> Self {
        match data.target() {
            Target::Values(values) => Self { class: 0, weight, mean: values[row] },
            Target::Classes(codes) => Self { class: codes[row], weight, mean: 0.0 },
        }
    }

    /// Updates the mean of the larger weight, so that equal targets stay exact.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        let (larger, smaller) =
            if self.weight < other.weight { (other, self) } else { (self, other) };
        let weight = larger.weight + smaller.weight;
        let fraction = smaller.weight / weight.max(f64::MIN_POSITIVE);
        Self { weight, mean: larger.mean + fraction * (smaller.mean - larger.mean), ..larger }
    }

    /// Writes the weighted mean, or each class's fraction of the weight.
    pub fn write_scores(
        target_stats: impl IntoIterator<Item = Self>,
        is_regression: bool,
        scores: &mut [f64],
    ) {
        if is_regression {
            scores[0] = target_stats.into_iter().fold(Self::default(), Self::merge).mean;
        } else {
            scores.fill(0.0);
            target_stats.into_iter().for_each(|stats| scores[stats.class as usize] += stats.weight);
            let total: f64 = scores.iter().sum();
            scores.iter_mut().for_each(|score| *score /= total);
        }
    }

    /// Visits each index of `row_stats`, with the per-class statistics of all other entries.
    ///
    /// It merges a prefix with a suffix. Subtracting an outlier from the total would leave only
    /// rounding error.
    pub fn for_each_leave_one_out(row_stats: &[Self], mut visit: impl FnMut(usize, &[Self])) {
        let mut classes: Vec<u32> = row_stats.iter().map(|row| row.class).collect();
        classes.sort_unstable();
        classes.dedup();
        let class_index = |row: &Self| classes.partition_point(|&class| class < row.class);
        let mut target_stats: Vec<_> =
            classes.iter().map(|&class| Self { class, ..Self::default() }).collect();
        let mut suffix_stats = target_stats.clone();
        let add = |row: &Self| {
            let stats = &mut target_stats[class_index(row)];
            std::mem::replace(stats, stats.merge(*row))
        };
        let prefix_stats: Vec<Self> = row_stats.iter().map(add).collect();
        for (index, row) in row_stats.iter().enumerate().rev() {
            let class_index = class_index(row);
            let class_total = std::mem::replace(
                &mut target_stats[class_index],
                prefix_stats[index].merge(suffix_stats[class_index]),
            );
            visit(index, &target_stats);
            target_stats[class_index] = class_total;
            suffix_stats[class_index] = suffix_stats[class_index].merge(*row);
        }
    }
}
