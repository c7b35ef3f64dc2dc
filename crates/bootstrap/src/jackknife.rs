//! The jackknife: the statistic without each unit in turn.

use std::hash::Hash;
use std::ops::Range;

use crate::data::Observations;
use crate::error::{Error, Result};
use crate::parallel::map_with_state;
use crate::resample::buckets::Buckets;
use crate::resample::buffer::Resample;
use crate::resample::labels::Labels;
use crate::resample::ranges::to_ranges;
use crate::resample::sampler::Sampler;
use crate::resample::scheme::Resampling;
use crate::seed::Seed;
use crate::statistic::prepared::{PreparedStatistic, SampleSlice, Statistic};
use crate::statistic::value::Value;

/// The settings of a jackknife (Quenouille, 1949; Tukey, 1958): recompute a statistic without each
/// row, or without each cluster if there are any.
///
/// Built-in statistics take linear time, and a closure is called once for each row or cluster. The
/// standard error is right only for a smooth statistic, so not for a quantile.
///
/// ```
/// use bootstrap::{Jackknife, Mean};
///
/// let by_patient = Jackknife::new().clusters(["ann", "bo", "ann", "cy"]);
/// let mean = by_patient.run(&[1.0, 5.0, 3.0, 8.0], Mean)?;
/// assert_eq!(mean.values, [6.5, 4.0, 3.0]);
/// # Ok::<(), bootstrap::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Jackknife {
    strata: Option<Labels>,
    clusters: Option<Labels>,
}

/// The result of a [`Jackknife`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LeftOut {
    /// The statistic on all rows.
    pub estimate: f64,
    /// The statistic without each row, or without each cluster in order of first appearance.
    pub values: Vec<f64>,
    /// The estimated bias.
    pub bias: f64,
    /// The estimated standard error.
    pub standard_error: f64,
    /// BCa's acceleration, which has no value if all the values are equal.
    pub acceleration: Option<f64>,
}

impl Jackknife {
    /// A jackknife of independent rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a label for each row. Variation between the labels does not count as error.
    pub fn strata(self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        Self { strata: Some(Labels::new(labels)), ..self }
    }

    /// Takes a label for each row, and leaves out the rows that share one together.
    pub fn clusters(self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        Self { clusters: Some(Labels::new(labels)), ..self }
    }

    /// Gives a [`LeftOut`] for each number of the statistic, which must always have a value.
    pub fn run<D: Observations, S: Statistic<D::View>>(
        &self,
        data: D,
        statistic: S,
    ) -> Result<<S::Value as Value>::Each<LeftOut>> {
        let (view, sample_sizes) = data.view()?;
        let (strata, clusters) = (self.strata.as_ref(), self.clusters.as_ref());
        let sampler = Sampler::from_samples(&sample_sizes, Resampling::Ordinary, strata, clusters)?;
        let slice = SampleSlice {
            may_reorder: false,
            ..SampleSlice::from_all_rows(&sampler, &sample_sizes)
        };
        let prepared = statistic.prepare(view, slice)?;
        let original = prepared.estimate(&sampler)?;
        let output_count = original.numbers().len();
        let JackknifeValues { values, strata } =
            JackknifeValues::new(&prepared, &sampler, output_count, None);

        let mut is_unseen = vec![true; sampler.unit_count()];
        let is_first_row_of_unit =
            |&row: &usize| std::mem::take(&mut is_unseen[sampler.get_unit(row)]);
        let first_rows: Vec<usize> = (0..sampler.row_count).filter(is_first_row_of_unit).collect();
        original.each(|index| {
            let (estimate, values) = (original.numbers()[index], &values[index]);
            let compute_without = |&row: &usize| {
                let value = values[sampler.get_unit(row)];
                value.is_finite().then_some(value).ok_or(Error::UndefinedWithout { row })
            };
            let JackknifeMoments { bias, standard_error, acceleration } =
                JackknifeMoments::new(estimate, values, |_| 1.0, strata.iter().cloned());
            let values = first_rows.iter().map(compute_without).collect::<Result<_>>()?;
            Ok(LeftOut { estimate, values, bias, standard_error, acceleration })
        })
    }
}

/// A closure's jackknife is quadratic, so beyond this many units BCa leaves them out in groups.
const MAX_UNGROUPED_UNITS: usize = 1_000;

/// BCa's acceleration for each number of the estimate.
///
/// Leaving out `g` random groups moves an end by about 1.6/g standard errors, which is small beside
/// the 2.7/√replicates that it moves anyway.
pub fn compute_accelerations(
    prepared: &impl PreparedStatistic,
    sampler: &Sampler,
    estimate: &[f64],
    replicate_count: usize,
    seed: Seed,
) -> Vec<Option<f64>> {
    let groups = (sampler.unit_count() > MAX_UNGROUPED_UNITS)
        .then(|| ((replicate_count / 10).max(100), seed));
    let JackknifeValues { values, strata } =
        JackknifeValues::new(prepared, sampler, estimate.len(), groups);
    let compute_acceleration = |(&estimate, values): (_, &Vec<f64>)| {
        JackknifeMoments::new(estimate, values, |_| 1.0, strata.iter().cloned()).acceleration
    };
    estimate.iter().zip(&values).map(compute_acceleration).collect()
}

/// The statistic without each unit, or each group of units.
struct JackknifeValues {
    /// For each output, its value (or NaN) without each unit or group.
    values: Vec<Vec<f64>>,
    /// The range of `values` that belongs to each stratum.
    strata: Vec<Range<usize>>,
}

impl JackknifeValues {
    /// `groups` is the approximate number of closure calls allowed, and the seed that assigns units
    /// to groups.
    fn new<E: PreparedStatistic>(
        prepared: &E,
        sampler: &Sampler,
        output_count: usize,
        groups: Option<(usize, Seed)>,
    ) -> Self {
        let units = sampler.stratum_ranges();
        if let Some(values) = prepared.leave_one_out(&vec![1.0; sampler.unit_count()]) {
            return Self { values: vec![values], strata: units.collect() };
        }
        // A small stratum can contribute most of the error, so each gets at least 50 groups.
        let apportion =
            |size: usize, total: usize| (size * total / sampler.unit_count()).max(50).min(size);
        let count_groups = |units: Range<_>| {
            groups.map_or(units.len(), |(total, _)| apportion(units.len(), total))
        };
        let strata = Vec::from_iter(to_ranges(units.clone().map(count_groups)));
        let mut unit_groups = vec![0; sampler.unit_count()];
        for (units, group_range) in units.zip(&strata) {
            let assigned = &mut unit_groups[units];
            assigned
                .iter_mut()
                .zip(group_range.clone().cycle())
                .for_each(|(slot, group)| *slot = group as u32);
            if let Some((_, seed)) = groups {
                seed.child(group_range.start as u64).shuffle(assigned);
            }
        }
        let all_groups = 0..strata.last().map_or(0, |last| last.end);
        let members = Buckets::new(&unit_groups, all_groups.len());
        let compute_without = |(resample, scratch): &mut (Resample<'_>, E::Scratch), group| {
            resample.set_units_excluding(members.get(group));
            prepared.evaluate(resample, scratch).ok()
        };
        let make_buffers = || (Resample::new(sampler), Default::default());
        let results = map_with_state(all_groups.len(), make_buffers, compute_without);
        let collect_column = |index| {
            let get_output =
                |result: &Option<E::Value>| result.as_ref()?.numbers().get(index).copied();
            results.iter().map(|result| get_output(result).unwrap_or(f64::NAN)).collect()
        };
        Self { values: (0..output_count).map(collect_column).collect(), strata }
    }
}

/// The moments of jackknife values. They are NaN if a value with positive multiplicity is.
pub struct JackknifeMoments {
    bias: f64,
    pub standard_error: f64,
    acceleration: Option<f64>,
}

impl JackknifeMoments {
    /// A stratum of one unit never varies, and contributes nothing.
    pub fn new(
        estimate: f64,
        values: &[f64],
        multiplicity: impl Fn(usize) -> f64,
        strata: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let deviation = |index: usize| values[index] - estimate;
        // Dividing by the largest deviation keeps cubes from overflowing or underflowing. The only
        // unit of a stratum may have an undefined value, which must not set the scale.
        let to_magnitude_bits =
            |deviation: f64| if deviation.is_finite() { deviation.abs().to_bits() } else { 0 };
        let scale = (0..values.len()).map(deviation).map(to_magnitude_bits).max().unwrap_or(0);
        let scale = f64::from_bits(scale).max(f64::MIN_POSITIVE);
        let (mut bias, mut variance, mut total_squares, mut total_cubes) = (0.0, 0.0, 0.0, 0.0);
        for stratum in strata {
            let terms =
                stratum.map(|index| (multiplicity(index), deviation(index) * scale.recip()));
            let accumulate = |(size, sum), (multiplicity, deviation)| {
                (size + multiplicity, sum + multiplicity * deviation)
            };
            let (size, sum): (f64, f64) = terms.clone().fold((0.0, 0.0), accumulate);
            if size > 1.0 {
                let (mean, shrinkage) = (sum / size, (size - 1.0) / size);
                let (mut squares, mut cubes) = (0.0, 0.0);
                for (multiplicity, deviation) in terms {
                    let influence = shrinkage * (mean - deviation);
                    squares += multiplicity * influence * influence;
                    cubes += multiplicity * influence * influence * influence;
                }
                (bias, variance) = (bias + (size - 1.0) * mean, variance + squares / shrinkage);
                (total_squares, total_cubes) = (total_squares + squares, total_cubes + cubes);
            }
        }
        let acceleration = total_cubes / (6.0 * total_squares * f64::sqrt(total_squares));
        Self {
            bias: bias * scale,
            standard_error: f64::sqrt(variance) * scale,
            // Rounding error among equal values does not count as variation.
            acceleration: (total_squares > 1e-16).then_some(acceleration),
        }
    }
}
