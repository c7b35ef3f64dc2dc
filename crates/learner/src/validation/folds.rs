//! Assignment of rows to folds, by group, stratum or time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bootstrap::{Sample, Seed};

use crate::data::table::Data;
use crate::data::target::Target;
use crate::seed_stream;

/// A partition of a sample's rows of positive weight. All copies of a row, and all rows of a
/// [group](Data::groups), are in one fold. No fold is empty, so there may be fewer than requested.
///
/// ```
/// use learner::{Folds, Seed, laws};
///
/// let data = laws::table(6, None, 1)?.with_groups(["a", "b", "a", "c", "c", "b"])?;
/// let folds = Folds::random(&data, &data.sample(), 5, Seed::new(0));
/// assert_eq!(folds.count(), 3);
/// assert!((0..3).any(|fold| folds.rows(fold) == [0, 2]));
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folds(Vec<Vec<usize>>);

/// The rows of one group in a sample.
struct FoldGroup {
    code: usize,
    row_count: usize,
    /// Groups of one stratum are spread evenly over random folds, and kept together in a period.
    stratum: usize,
}

impl Folds {
    /// Folds of about equal size, assigned independently of the targets.
    pub fn random(data: &Data, sample: &Sample, count: usize, seed: Seed) -> Self {
        Self::assign_folds(data, sample, collect_groups(data, sample, |_| 0), count, seed)
    }

    /// Folds with about equal fractions of each class, or of each decile of a regression target. A
    /// group's stratum is its rarest class, or its lowest target.
    pub fn stratified(data: &Data, sample: &Sample, count: usize, seed: Seed) -> Self {
        let rows = data.weighted_rows(sample).map(|(row, _)| row);
        let groups = match data.target() {
            Target::Classes(codes) => {
                let class_count = data.schema().outputs();
                let mut sizes = vec![0; class_count];
                rows.for_each(|row| sizes[codes[row] as usize] += 1);
                let by_rarity = |class: usize| sizes[class] * class_count + class;
                collect_groups(data, sample, |row| by_rarity(codes[row] as usize))
            }
            Target::Values(values) => {
                let mut sorted: Vec<f64> = rows.map(|row| values[row]).collect();
                sorted.sort_unstable_by(f64::total_cmp);
                let count_smaller =
                    |row: usize| sorted.partition_point(|&value| value < values[row]);
                collect_groups(data, sample, |row| count_smaller(row) * 10 / sorted.len())
            }
        };
        Self::assign_folds(data, sample, groups, count, seed)
    }

    /// Successive periods of about equal size, by the data's [times](Data::times) or else in row
    /// order. Equal times share a period, and a group's time is its earliest, except in a
    /// [panel](Data::is_panel), whose groups span the periods.
    pub fn time_series(data: &Data, sample: &Sample, count: usize) -> Self {
        if data.is_panel() {
            return Self::time_series(&data.without_groups(), sample, count);
        }
        let mut groups = collect_groups(data, sample, |row| data.time(row));
        groups.sort_unstable_by_key(|group| group.stratum);
        let time_steps: Vec<&[FoldGroup]> =
            groups.chunk_by(|a, b| a.stratum == b.stratum).collect();
        let count_rows =
            |groups: &[FoldGroup]| groups.iter().map(|group| group.row_count).sum::<usize>();
        let count = count.max(1).min(time_steps.len());
        let (mut period, mut filled, mut remaining) = (0, 0, count_rows(&groups));
        let mut period_of_group = vec![0; data.rows()];
        for (index, time_step) in time_steps.iter().enumerate() {
            let later_period_count = count - period - 1;
            let is_full = filled * later_period_count >= remaining
                || time_steps.len() - index <= later_period_count;
            if filled > 0 && is_full {
                (period, filled) = (period + 1, 0);
            }
            time_step.iter().for_each(|group| period_of_group[group.code] = period);
            (filled, remaining) =
                (filled + count_rows(time_step), remaining - count_rows(time_step));
        }
        Self::collect_folds(data, sample, count, &period_of_group)
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The rows of `fold`, in ascending order. Panics unless it is below [`count`](Self::count).
    pub fn rows(&self, fold: usize) -> &[usize] {
        &self.0[fold]
    }

    /// The training sample for `fold`: all other rows or, for a time series, the earlier ones.
    pub fn train_sample(
        &self,
        data: &Data,
        sample: &Sample,
        fold: usize,
        is_time_series: bool,
    ) -> Sample {
        let rows = self.rows(fold).iter().copied();
        if !is_time_series {
            return sample.without(rows);
        }
        // No row of a period's groups is older than the period, so this keeps groups apart too.
        let start = rows.map(|row| data.time(row)).min();
        sample.without((0..data.rows()).filter(|&row| Some(data.time(row)) >= start))
    }

    /// Assigns each group to the fold with the fewest rows of its stratum, and then in total.
    fn assign_folds(
        data: &Data,
        sample: &Sample,
        mut groups: Vec<FoldGroup>,
        count: usize,
        seed: Seed,
    ) -> Self {
        seed.child(seed_stream::FOLD_ASSIGNMENT).shuffle(&mut groups);
        groups.sort_by_key(|group| group.stratum);
        let mut sizes = vec![0; count.max(1).min(groups.len())];
        let mut fold_of_group = vec![0; data.rows()];
        for stratum in groups.chunk_by(|a, b| a.stratum == b.stratum) {
            let loads = sizes.iter().enumerate().map(|(fold, &size)| Reverse((0, size, fold)));
            let mut loads: BinaryHeap<_> = loads.collect();
            for group in stratum {
                let Reverse((stratum_row_count, _, fold)) =
                    &mut *loads.peek_mut().expect("there is a fold");
                *stratum_row_count += group.row_count;
                sizes[*fold] += group.row_count;
                fold_of_group[group.code] = *fold;
            }
        }
        Self::collect_folds(data, sample, sizes.len(), &fold_of_group)
    }

    fn collect_folds(data: &Data, sample: &Sample, count: usize, fold_of_group: &[usize]) -> Self {
        let mut folds = vec![Vec::new(); count];
        for (row, _) in data.weighted_rows(sample) {
            folds[fold_of_group[data.group(row)]].push(row);
        }
        Self(folds)
    }
}

/// The sample's groups, each with the lowest stratum of its rows.
fn collect_groups(
    data: &Data,
    sample: &Sample,
    stratum: impl Fn(usize) -> usize,
) -> Vec<FoldGroup> {
    let empty = |code| FoldGroup { code, row_count: 0, stratum: usize::MAX };
    let mut groups: Vec<FoldGroup> = (0..data.rows()).map(empty).collect();
    for (row, _) in data.weighted_rows(sample) {
        let group = &mut groups[data.group(row)];
        group.row_count += 1;
        group.stratum = group.stratum.min(stratum(row));
    }
    groups.retain(|group| group.row_count > 0);
    groups
}
