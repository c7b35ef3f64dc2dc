//! Statistics of the sorted values. The data are sorted once, and no resample ever is.

use std::ops::Range;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::affine::AffineTransform;
use crate::analytic::model::SampleSummary;
use crate::analytic::quantile::{
    MIN_PAIRED_TAIL_UNITS_FOR_BOOTSTRAP, MIN_TAIL_UNITS_FOR_BOOTSTRAP, QuantileBounds,
};
use crate::error::{Error, Result};
use crate::resample::buckets::Buckets;
use crate::resample::buffer::Resample;
use crate::resample::population::Replacement;
use crate::resample::sampler::Sampler;
use crate::resample::scheme::Resampling;
use crate::statistic::order_statistics::{
    OrderStatistics, SortedExcluding, WeightedSorted, compute_prefix_sums, draw_adjacent_values,
};
use crate::statistic::prepared::{PreparedStatistic, SampleSlice, Statistic};
use crate::statistic::value::UndefinedReason;
use crate::statistic::weighted_sums::compute_weighted_sums;
use crate::summary::interpolate;

/// The [`Quantile`] at 0.5.
#[derive(Debug, Clone, Copy)]
pub struct Median;

/// The quantile at a probability from 0 to 1, interpolated as NumPy and R do by default.
///
/// Under the ordinary scheme a replicate takes constant time, however many rows there are.
#[derive(Debug, Clone, Copy)]
pub struct Quantile(pub f64);

/// The mean after removing this fraction of the rows, rounded down, from each end. The fraction
/// must be below 0.5.
#[derive(Debug, Clone, Copy)]
pub struct TrimmedMean(pub f64);

impl Statistic<&[f64]> for Median {
    type Value = f64;

    fn prepare(
        &self,
        values: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        PreparedOrderStatistic::new(OrderStatisticKind::Quantile(0.5), values, slice)
    }
}

impl Statistic<&[f64]> for Quantile {
    type Value = f64;

    fn prepare(
        &self,
        values: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        if !(0.0..=1.0).contains(&self.0) {
            return Err(Error::invalid("the quantile's probability", self.0, "from 0 to 1"));
        }
        PreparedOrderStatistic::new(OrderStatisticKind::Quantile(self.0), values, slice)
    }
}

impl Statistic<&[f64]> for TrimmedMean {
    type Value = f64;

    fn prepare(
        &self,
        values: &[f64],
        slice: SampleSlice<'_>,
    ) -> Result<impl PreparedStatistic<Value = f64>> {
        if !(0.0..0.5).contains(&self.0) {
            return Err(Error::invalid("the fraction to trim", self.0, "0 or more, and below 0.5"));
        }
        PreparedOrderStatistic::new(OrderStatisticKind::TrimmedMean(self.0), values, slice)
    }
}

#[derive(Clone, Copy)]
enum OrderStatisticKind {
    Quantile(f64),
    TrimmedMean(f64),
}

struct PreparedOrderStatistic {
    kind: OrderStatisticKind,
    values: Vec<f64>,
    affine: AffineTransform,
    /// The transformed values, for a trimmed mean.
    terms: Vec<f64>,
    units: UnitMap,
    /// The size of a resample, if it is independent draws from these values alone.
    draw_count: Option<usize>,
}

/// The unit of each sorted value.
enum UnitMap {
    /// Rows are exchangeable, so sorted value `i` can use the weight of unit `start + i`.
    Contiguous(Range<usize>),
    Explicit(Vec<u32>),
}

impl PreparedOrderStatistic {
    fn new(kind: OrderStatisticKind, values: &[f64], slice: SampleSlice<'_>) -> Result<Self> {
        let (affine, sampler) = (AffineTransform::fit_scale(values)?, slice.sampler);
        let (values, units) = if slice.may_reorder {
            let mut sorted = values.to_vec();
            sorted.par_sort_unstable_by(f64::total_cmp);
            (sorted, UnitMap::Contiguous(slice.rows()))
        } else {
            let units = slice.rows().map(|row| sampler.get_unit(row) as u32);
            let mut rows: Vec<(f64, u32)> = values.iter().copied().zip(units).collect();
            rows.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let (sorted, units) = rows.into_iter().unzip();
            (sorted, UnitMap::Explicit(units))
        };
        let affine = affine.with_origin(values[values.len() / 2]);
        let terms = match kind {
            OrderStatisticKind::Quantile(_) => Vec::new(),
            OrderStatisticKind::TrimmedMean(_) => {
                values.iter().map(|&value| affine.transform(value)).collect()
            }
        };
        let are_independent = slice.may_reorder
            && matches!(
                sampler.scheme,
                Resampling::Ordinary | Resampling::MOutOfN(_, Replacement::With)
            );
        let matching_stratum =
            sampler.strata.iter().find(|stratum| are_independent && stratum.units == slice.rows());
        Ok(Self {
            kind,
            values,
            affine,
            terms,
            units,
            draw_count: matching_stratum.map(|stratum| stratum.draw_count),
        })
    }

    fn compute(&self, sorted_sample: &impl OrderStatistics) -> f64 {
        let size = sorted_sample.size();
        match self.kind {
            _ if size <= 0.0 => f64::NAN,
            OrderStatisticKind::Quantile(probability) => {
                compute_quantile(probability, size, |rank| sorted_sample.get_adjacent_values(rank))
            }
            OrderStatisticKind::TrimmedMean(fraction) => {
                // Bayesian weights add up to the number of rows only to single precision.
                let trimmed_count =
                    (fraction * size.round()).floor().min(((size - 1.0) / 2.0).max(0.0));
                self.affine.inverse_transform(
                    sorted_sample.sum(trimmed_count, size - trimmed_count)
                        / (size - 2.0 * trimmed_count),
                )
            }
        }
    }

    fn get_unit(&self, index: usize) -> usize {
        match &self.units {
            UnitMap::Contiguous(units) => units.start + index,
            UnitMap::Explicit(units) => units[index] as usize,
        }
    }
}

fn compute_quantile(
    probability: f64,
    size: f64,
    get_adjacent_values: impl FnOnce(f64) -> (f64, f64),
) -> f64 {
    let fractional_rank = probability * (size - 1.0).max(0.0);
    let rank = fractional_rank as u64 as f64;
    let (below, above) = get_adjacent_values(rank);
    interpolate(below, above, fractional_rank - rank)
}

impl PreparedStatistic for PreparedOrderStatistic {
    type Value = f64;
    type Scratch = Vec<f32>;

    fn evaluate(
        &self,
        resample: &mut Resample<'_>,
        sorted: &mut Vec<f32>,
    ) -> Result<f64, UndefinedReason> {
        let Self { values, terms, .. } = self;
        if let (OrderStatisticKind::Quantile(probability), Some(draw_count), Some(seed)) =
            (self.kind, self.draw_count, resample.unused_seed())
        {
            let (draw_count, seed) = (draw_count as f64, seed.child(self.get_unit(0) as u64));
            return Ok(compute_quantile(probability, draw_count, |rank| {
                draw_adjacent_values(values, draw_count, rank, seed)
            }));
        }
        let weights = match (&self.units, resample.weights()) {
            (UnitMap::Contiguous(units), weights) => &weights[units.clone()],
            (UnitMap::Explicit(units), weights) => {
                sorted.clear();
                sorted.extend(units.iter().map(|&unit| weights[unit as usize]));
                sorted
            }
        };
        Ok(self.compute(&WeightedSorted {
            values,
            terms,
            weights,
            size: compute_weighted_sums(weights, []).0,
        }))
    }

    /// Expands the resample in sorted order. Leaving out a unit then excludes a few indices, which
    /// shifts the ranks.
    fn leave_one_out(&self, counts: &[f32]) -> Option<Vec<f64>> {
        let (mut values, mut terms, mut owner_units) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &value) in self.values.iter().enumerate() {
            let unit = self.get_unit(index);
            for copy in 0..counts[unit] as usize {
                values.push(value);
                terms.extend(self.terms.get(index));
                // Only one copy of a row is left out with its unit. The others go to a sentinel
                // bucket.
                owner_units.push(if copy == 0 { unit } else { counts.len() } as u32);
            }
        }
        let (excluded, prefix_sums) =
            (Buckets::new(&owner_units, counts.len() + 1), compute_prefix_sums(&terms));
        let compute_without = |excluded| {
            self.compute(&SortedExcluding {
                values: &values,
                terms: &terms,
                prefix_sums: &prefix_sums,
                excluded,
            })
        };
        Some(excluded.iter().take(counts.len()).map(compute_without).collect())
    }

    fn has_jackknife_error(&self) -> bool {
        matches!(self.kind, OrderStatisticKind::TrimmedMean(_))
    }

    fn studentized_lower_limit(&self) -> Option<f64> {
        matches!(self.kind, OrderStatisticKind::TrimmedMean(_)).then_some(f64::NEG_INFINITY)
    }

    fn is_sparse(&self, sampler: &Sampler) -> bool {
        let OrderStatisticKind::Quantile(probability) = self.kind else { return false };
        let min_unit_count = match sampler.unit_counts.shared {
            0 => MIN_TAIL_UNITS_FOR_BOOTSTRAP,
            _ => MIN_PAIRED_TAIL_UNITS_FOR_BOOTSTRAP,
        };
        let has_enough_units = |mut sorted_indices: Range<usize>| {
            let mut units = HashSet::default();
            sorted_indices
                .any(|index| units.insert(self.get_unit(index)) && units.len() >= min_unit_count)
        };
        let split = (probability * self.values.len() as f64).round() as usize;
        !(has_enough_units(0..split) && has_enough_units(split..self.values.len()))
    }

    fn summarize(&self, sampler: &Sampler) -> Option<SampleSummary> {
        let OrderStatisticKind::Quantile(probability) = self.kind else { return None };
        let (row_count, block_length) = (self.values.len(), sampler.dependence_length());
        let value_at = |rank: f64| self.values[(rank as usize).min(row_count - 1)];
        let clusters = (0..row_count).map(|index| (self.get_unit(index) / block_length) as u32);
        Some(SampleSummary::Quantile(QuantileBounds {
            estimate: compute_quantile(probability, row_count as f64, |rank| {
                (value_at(rank), value_at(rank + 1.0))
            }),
            probability,
            sorted_values: self.values.clone(),
            clusters: (sampler.unit_counts.clustered || block_length > 1)
                .then(|| clusters.collect()),
        }))
    }
}
