//! The prepared form of a statistic that is a function of a few sums over the rows.
//!
//! Terms are summed by unit once, so a replicate costs one pass over the clusters, not the rows.

use std::ops::Range;

use crate::analytic::mean::{MeanSample, UnitMean, has_rare_events};
use crate::analytic::model::SampleSummary;
use crate::error::Result;
use crate::resample::buffer::Resample;
use crate::resample::sampler::Sampler;
use crate::statistic::prepared::{PreparedStatistic, SampleSlice};
use crate::statistic::value::UndefinedReason;
use crate::statistic::weighted_sums::compute_weighted_sums;

/// Determines which default intervals apply to a statistic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MomentKind {
    Mean {
        has_amounts: bool,
    },
    /// A mean of the units' ratios, weighted by their denominators, which are the last sum.
    Ratio {
        has_amounts: bool,
    },
    Dispersion,
    Correlation,
}

/// A function of the number of rows and of `K` sums.
pub struct MomentStatistic<F, const K: usize> {
    kind: MomentKind,
    /// The contiguous range of units that contains all the rows.
    units: Range<usize>,
    /// The number of rows in each of those units, or `None` if each has one.
    unit_sizes: Option<Vec<f64>>,
    columns: [Vec<f64>; K],
    finalize: F,
    undefined_reason: &'static str,
}

impl<F: Fn(f64, [f64; K]) -> f64, const K: usize> MomentStatistic<F, K> {
    pub fn new(
        slice: SampleSlice<'_>,
        kind: MomentKind,
        terms: impl Iterator<Item = [f64; K]>,
        undefined_reason: &'static str,
        finalize: F,
    ) -> Self {
        let unit_of_row = slice.rows().map(|row| slice.sampler.get_unit(row));
        let (first, last) = (unit_of_row.clone().min(), unit_of_row.clone().max());
        let units = first.unwrap_or(0)..last.map_or(0, |last| last + 1);
        let mut unit_sizes = vec![0.0; units.len()];
        let mut columns = [(); K].map(|()| vec![0.0; units.len()]);
        for (unit, terms) in unit_of_row.map(|unit| unit - units.start).zip(terms) {
            unit_sizes[unit] += 1.0;
            columns.iter_mut().zip(terms).for_each(|(column, term)| column[unit] += term);
        }
        let unit_sizes = unit_sizes.iter().any(|&size| size != 1.0).then_some(unit_sizes);
        Self { kind, units, unit_sizes, columns, finalize, undefined_reason }
    }

    /// The statistic of each unit alone, if the statistic is a weighted mean of those.
    fn unit_means(&self) -> Option<impl Iterator<Item = UnitMean> + Clone> {
        let to_unit_mean = |offset: usize| {
            let row_count = self.unit_sizes.as_ref().map_or(1.0, |unit_sizes| unit_sizes[offset]);
            let sums: [f64; K] = std::array::from_fn(|index| self.columns[index][offset]);
            let weight =
                if matches!(self.kind, MomentKind::Ratio { .. }) { sums[K - 1] } else { row_count };
            let is_empty = weight == 0.0 && sums[0] == 0.0;
            let value = (self.finalize)(row_count, sums);
            (!is_empty).then_some(UnitMean { unit: self.units.start + offset, value, weight })
        };
        let is_mean = matches!(self.kind, MomentKind::Mean { .. } | MomentKind::Ratio { .. });
        is_mean.then(|| (0..self.units.len()).filter_map(to_unit_mean))
    }

    fn compute_sums(&self, weights: &[f32]) -> (f64, [f64; K]) {
        let (units, sums) =
            compute_weighted_sums(weights, self.columns.each_ref().map(Vec::as_slice));
        (
            self.unit_sizes
                .as_ref()
                .map_or(units, |unit_sizes| compute_weighted_sums(weights, [unit_sizes]).1[0]),
            sums,
        )
    }
}

impl<F: Fn(f64, [f64; K]) -> f64 + Sync, const K: usize> PreparedStatistic
    for MomentStatistic<F, K>
{
    type Value = f64;
    type Scratch = ();

    fn evaluate(&self, resample: &mut Resample<'_>, (): &mut ()) -> Result<f64, UndefinedReason> {
        let (size, sums) = self.compute_sums(&resample.weights()[self.units.clone()]);
        let value = (self.finalize)(size, sums);
        if value.is_finite() { Ok(value) } else { Err(self.undefined_reason.into()) }
    }

    fn leave_one_out(&self, counts: &[f32]) -> Option<Vec<f64>> {
        let mut local_counts = counts[self.units.clone()].to_vec();
        let (size, sums) = self.compute_sums(&local_counts);
        let mut values = vec![(self.finalize)(size, sums); counts.len()];
        let local_values = &mut values[self.units.clone()];
        for (unit, value) in local_values.iter_mut().enumerate() {
            let unit_size = self.unit_sizes.as_ref().map_or(1.0, |unit_sizes| unit_sizes[unit]);
            let remaining_sums =
                std::array::from_fn(|index| sums[index] - self.columns[index][unit]);
            *value = (self.finalize)(size - unit_size, remaining_sums);
        }
        // Subtracting a term that dominates its sum cancels catastrophically, so sum the other
        // terms again.
        for (column, sum) in self.columns.iter().zip(sums) {
            let dominates_sum = |&unit: &usize| {
                (sum - column[unit]).abs() < 1e-4 * sum.abs()
                    && counts[self.units.start + unit] > 0.0
            };
            for unit in (0..column.len()).filter(dominates_sum).take(2) {
                local_counts[unit] -= 1.0;
                let (size, sums) = self.compute_sums(&local_counts);
                local_counts[unit] += 1.0;
                local_values[unit] = (self.finalize)(size, sums);
            }
        }
        Some(values)
    }

    fn has_jackknife_error(&self) -> bool {
        true
    }

    fn studentized_lower_limit(&self) -> Option<f64> {
        match self.kind {
            MomentKind::Mean { .. } | MomentKind::Ratio { .. } => Some(f64::NEG_INFINITY),
            MomentKind::Dispersion => Some(0.0),
            // A correlation's standard error is too unstable for studentizing.
            MomentKind::Correlation => None,
        }
    }

    fn is_sparse(&self, _: &Sampler) -> bool {
        self.unit_means().is_some_and(|units| has_rare_events(units.map(|unit| unit.value)))
    }

    fn summarize(&self, _: &Sampler) -> Option<SampleSummary> {
        let (MomentKind::Mean { has_amounts } | MomentKind::Ratio { has_amounts }) = self.kind
        else {
            return None;
        };
        let units = Vec::from_iter(self.unit_means()?);
        let is_valid = units.iter().all(|unit| unit.weight > 0.0 && unit.value.is_finite());
        is_valid.then_some(SampleSummary::Mean(MeanSample { units, has_amounts }))
    }
}
