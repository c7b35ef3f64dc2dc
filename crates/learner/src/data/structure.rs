//! The groups and times of a table's rows.

use std::cmp::Ordering;

use bootstrap::Sample;

use crate::data::table::Data;
use crate::error::{Error, Result};

impl Data {
    /// Sets each row's group. Folds, bags and held-out scores then never split a group.
    pub fn with_groups(self, labels: impl IntoIterator<Item = impl Ord>) -> Result<Self> {
        let (codes, distinct) = compute_dense_ranks(labels);
        Error::check_length("group labels", codes.len(), self.rows())?;
        Ok(Self { groups: (distinct.len() < codes.len()).then(|| codes.into()), ..self })
    }

    /// Sets each row's time. Cross-validation then scores rows by earlier ones only.
    pub fn with_times(self, times: impl IntoIterator<Item = impl PartialOrd>) -> Result<Self> {
        let times: Vec<_> = times.into_iter().collect();
        Error::check_length("times", times.len(), self.rows())?;
        if let Some(row) = times.iter().position(|time| time.partial_cmp(time).is_none()) {
            return Err(Error::invalid(format!("the time of row {row}"), "NaN", "a known time"));
        }
        Ok(Self { times: Some(compute_dense_ranks(times).0.into()), ..self })
    }

    /// The group of each row, numbered from 0 without gaps, or `None` if no two rows share one.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// The group of one row, which is below [`rows`](Self::rows). Without groups, it is the row.
    #[inline]
    pub fn group(&self, row: usize) -> usize {
        self.groups().map_or(row, |groups| groups[row] as usize)
    }

    /// The number of groups that have weight in a sample. Without groups, its distinct rows.
    pub fn count_groups(&self, sample: &Sample) -> usize {
        let mut is_present = vec![false; self.rows()];
        self.weighted_rows(sample).for_each(|(row, _)| is_present[self.group(row)] = true);
        is_present.into_iter().filter(|&is_present| is_present).count()
    }

    /// The rank of each row's time among the distinct times, if the rows have any.
    pub fn times(&self) -> Option<&[u32]> {
        self.times.as_deref()
    }

    /// The rank of one row's time. Without times, it is the row.
    #[inline]
    pub fn time(&self, row: usize) -> usize {
        self.times().map_or(row, |times| times[row] as usize)
    }

    /// The first input column whose values are in the same order as the [times](Self::times).
    pub fn find_time_column(&self) -> Option<usize> {
        let times = self.times()?;
        (0..self.width()).filter(|&index| self.schema.columns()[index].levels().is_none()).find(
            |&index| {
                let mut value_by_rank = vec![None; self.rows()];
                let mut pairs = times.iter().zip(self.column(index));
                pairs.all(|(&rank, &value)| {
                    *value_by_rank[rank as usize].get_or_insert(value) == value
                }) && value_by_rank.iter().flatten().is_sorted_by(|a, b| a < b)
            },
        )
    }

    /// Whether the groups are observed side by side over time: three quarters of the rows belong to
    /// groups that start within the earliest sixth of the rows.
    ///
    /// Too few groups then start later to validate on new ones, so forward validation scores the
    /// same groups at later times.
    pub fn is_panel(&self) -> bool {
        let (Some(groups), Some(times)) = (self.groups(), self.times()) else { return false };
        let mut start_times = vec![u32::MAX; self.rows()];
        for (&group, &time) in groups.iter().zip(times) {
            start_times[group as usize] = time.min(start_times[group as usize]);
        }
        let early_time = *times.to_vec().select_nth_unstable((self.rows() - 1) / 6).1;
        let early_rows = groups.iter().filter(|&&group| start_times[group as usize] <= early_time);
        4 * early_rows.count() >= 3 * self.rows()
    }

    pub(crate) fn without_groups(&self) -> Self {
        Self { groups: None, ..self.clone() }
    }
}

/// The rank of each item among the distinct items, and those in ascending order.
fn compute_dense_ranks<T: PartialOrd>(items: impl IntoIterator<Item = T>) -> (Vec<u32>, Vec<T>) {
    let mut items: Vec<_> = items.into_iter().enumerate().collect();
    items.sort_unstable_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    let (mut ranks, mut distinct) = (vec![0; items.len()], Vec::new());
    for (row, item) in items {
        if distinct.last() != Some(&item) {
            distinct.push(item);
        }
        ranks[row] = (distinct.len() - 1) as u32;
    }
    (ranks, distinct)
}
