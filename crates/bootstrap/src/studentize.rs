//! Computes a standard error for each resample, if the statistic provides none.

use crate::error::{Error, Result};
use crate::jackknife::JackknifeMoments;
use crate::resample::buffer::Resample;
use crate::resample::random::fill_uniform;
use crate::resample::ranges::to_ranges;
use crate::resample::sampler::Sampler;
use crate::resample::scheme::Resampling;
use crate::seed::Seed;
use crate::statistic::prepared::PreparedStatistic;
use crate::statistic::value::Value;
use crate::summary::MeanStd;

/// Nested resamples per resample. Their noise, a tenth of the standard error, barely widens the
/// pivots.
const INNER_RESAMPLE_COUNT: usize = 50;

/// The standard error on the data scales the whole interval, so it must have less noise.
const DATA_RESAMPLE_COUNT: usize = 2_000;

/// The child of a replicate's seed from which its nested resamples are drawn.
const INNER_RESAMPLE_STREAM: u64 = u64::MAX;

pub struct Studentizer<'a, E> {
    prepared: &'a E,
    sampler: &'a Sampler,
    output_count: usize,
}

impl<'a, E: PreparedStatistic> Studentizer<'a, E> {
    pub fn new(prepared: &'a E, sampler: &'a Sampler, estimate: &[f64]) -> Result<Self> {
        let reason = match sampler.scheme {
            Resampling::Bayesian => Resampling::REASON_IS_POSTERIOR,
            scheme if scheme.block_length().is_some() => {
                "with blocks, the statistic must return `WithError`, allowing for the dependence"
            }
            _ => return Ok(Self { prepared, sampler, output_count: estimate.len() }),
        };
        Err(Error::Unsupported { what: "a standard error for each resample", reason })
    }

    pub fn compute_data_errors(&self, seed: Seed) -> Vec<f64> {
        let (full_sample, scratch) =
            (&mut Resample::from_all_rows(self.sampler), &mut Default::default());
        let stratum_sizes = self.sampler.stratum_ranges().map(|units| units.len());
        self.compute_jackknife_errors(full_sample, scratch).unwrap_or_else(|| {
            self.compute_nested_errors(
                full_sample,
                scratch,
                stratum_sizes,
                DATA_RESAMPLE_COUNT,
                seed,
            )
        })
    }

    /// Materializes the resample's units, so that the value computed next corresponds to these
    /// errors.
    pub fn compute_errors(
        &self,
        resample: &mut Resample<'_>,
        scratch: &mut E::Scratch,
        seed: Seed,
    ) -> Vec<f64> {
        let stratum_sizes = self.sampler.strata.iter().map(|stratum| stratum.draw_count);
        self.compute_jackknife_errors(resample, scratch).unwrap_or_else(|| {
            self.compute_nested_errors(resample, scratch, stratum_sizes, INNER_RESAMPLE_COUNT, seed)
        })
    }

    fn compute_jackknife_errors(
        &self,
        resample: &mut Resample<'_>,
        scratch: &mut E::Scratch,
    ) -> Option<Vec<f64>> {
        if !self.prepared.has_jackknife_error() {
            return None;
        }
        let value =
            self.prepared.evaluate(resample, scratch).map_or(f64::NAN, |value| value.numbers()[0]);
        let counts = resample.weights();
        let mut values = self.prepared.leave_one_out(counts)?;
        // The value of a unit that was not drawn is meaningless. A separate pass replaces it
        // without branches.
        for (left_out_value, &count) in values.iter_mut().zip(counts) {
            *left_out_value = if count > 0.0 { *left_out_value } else { value };
        }
        let strata = self.sampler.stratum_ranges();
        Some(vec![
            JackknifeMoments::new(value, &values, |unit| counts[unit].into(), strata)
                .standard_error,
        ])
    }

    /// `stratum_sizes` is the resample's number of units from each stratum.
    fn compute_nested_errors(
        &self,
        resample: &mut Resample<'_>,
        scratch: &mut E::Scratch,
        stratum_sizes: impl Iterator<Item = usize> + Clone,
        count: usize,
        seed: Seed,
    ) -> Vec<f64> {
        let (units, mut rng) = (resample.units(), seed.child(INNER_RESAMPLE_STREAM).rng());
        let (mut inner, mut indices) = (Resample::new(self.sampler), vec![0; units.len()]);
        let mut columns = vec![Vec::with_capacity(count); self.output_count];
        for _ in 0..count {
            for range in to_ranges(stratum_sizes.clone()) {
                fill_uniform(&mut rng, range.start as u32, range.len() as u32, &mut indices[range]);
            }
            inner.set_units(indices.iter().map(|&index| units[index as usize]));
            if let Ok(value) = self.prepared.evaluate(&mut inner, scratch) {
                let defined = columns
                    .iter_mut()
                    .zip(value.numbers())
                    .filter(|(_, number)| number.is_finite());
                defined.for_each(|(column, &number)| column.push(number));
            }
        }
        columns.iter().map(|column| MeanStd::from_values(column).standard_deviation).collect()
    }
}
