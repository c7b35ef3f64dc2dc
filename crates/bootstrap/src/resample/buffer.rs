use std::ops::Range;

use crate::resample::replicate_id::ReplicateId;
use crate::resample::sampler::Sampler;
use crate::resample::stratum::Stratum;
use crate::sample::Sample;
use crate::seed::Seed;

/// One resample, materialized lazily in the form that the statistic requests. Buffers are reused.
pub struct Resample<'a> {
    sampler: &'a Sampler,
    /// A replicate that has not been drawn yet. If `None`, `units` is the resample.
    pending: Option<ReplicateId>,
    units: Vec<u32>,
    /// Single precision holds any count exactly, and halves the memory that a pass reads.
    weights: Vec<f32>,
    has_weights: bool,
    rows: Vec<u32>,
}

impl<'a> Resample<'a> {
    pub fn new(sampler: &'a Sampler) -> Self {
        let (units, weights, rows) = Default::default();
        Self { sampler, pending: None, units, weights, has_weights: false, rows }
    }

    /// The original data.
    pub fn from_all_rows(sampler: &'a Sampler) -> Self {
        let mut resample = Self::new(sampler);
        resample.set_units(0..sampler.unit_count() as u32);
        resample
    }

    /// Selects a random resample, without drawing it yet.
    pub fn set_replicate(&mut self, replicate_id: ReplicateId) {
        (self.pending, self.has_weights) = (Some(replicate_id), false);
    }

    /// Sets the resample to these units.
    pub fn set_units(&mut self, units: impl IntoIterator<Item = u32>) {
        self.units.clear();
        self.units.extend(units);
        (self.pending, self.has_weights) = (None, false);
    }

    /// Sets the resample to all units except `excluded_units`, which must be ascending.
    pub fn set_units_excluding(&mut self, excluded_units: &[u32]) {
        self.set_units([]);
        let mut next = 0;
        for &excluded in excluded_units {
            self.units.extend(next..excluded);
            next = excluded + 1;
        }
        self.units.extend(next..self.sampler.unit_count() as u32);
    }

    /// The seed, if nothing has been drawn from it, for a statistic that samples its value
    /// directly.
    pub fn unused_seed(&self) -> Option<Seed> {
        self.pending.filter(|_| !self.has_weights).map(ReplicateId::seed)
    }

    /// The units in the order drawn, stratum after stratum.
    pub fn units(&mut self) -> &[u32] {
        if let Some(replicate_id) = self.pending.take() {
            let (mut rng, mut drawn_count) = (replicate_id.seed().rng(), 0);
            self.units.resize(self.sampler.unit_count(), 0);
            for stratum in &self.sampler.strata {
                let output = &mut self.units[drawn_count..][..stratum.units.len()];
                stratum.draw_indices(self.sampler.scheme, replicate_id, &mut rng, output);
                drawn_count += stratum.draw_count;
            }
            self.units.truncate(drawn_count);
            self.has_weights = false;
        }
        &self.units
    }

    /// The weight of each unit: its count, in all but the Bayesian scheme.
    pub fn weights(&mut self) -> &[f32] {
        if !self.has_weights {
            let Sampler { scheme, strata, .. } = self.sampler;
            self.weights.resize(self.sampler.unit_count(), 0.0);
            if let Some(replicate_id) = self.pending.filter(|_| Stratum::supports_weights(*scheme))
            {
                let mut rng = replicate_id.seed().rng();
                for stratum in strata {
                    stratum.draw_weights(
                        *scheme,
                        &mut rng,
                        &mut self.weights[stratum.units.clone()],
                    );
                }
            } else {
                self.units();
                self.weights.fill(0.0);
                self.units.iter().for_each(|&unit| self.weights[unit as usize] += 1.0);
            }
            self.has_weights = true;
        }
        &self.weights
    }

    /// The weight of each row.
    pub fn row_weights(&mut self) -> impl Iterator<Item = f32> {
        let (sampler, weights) = (self.sampler, self.weights());
        (0..sampler.row_count).map(|row| weights[sampler.get_unit(row)])
    }

    /// The drawn rows of one sample in draw order, relative to the sample's first row.
    pub fn rows(&mut self, sample_rows: Range<usize>) -> &[u32] {
        self.units();
        let (first_row, row_count) = (sample_rows.start as u32, sample_rows.len() as u32);
        let to_local_row =
            |&row: &u32| Some(row.wrapping_sub(first_row)).filter(|&row| row < row_count);
        self.rows.clear();
        match &self.sampler.cluster_map {
            None if sample_rows.len() == self.sampler.row_count => return &self.units,
            None => self.rows.extend(self.units.iter().filter_map(to_local_row)),
            Some(cluster_map) => {
                for &unit in &self.units {
                    self.rows.extend(
                        cluster_map.rows_of_unit.get(unit as usize).iter().filter_map(to_local_row),
                    );
                }
            }
        }
        &self.rows
    }
}

impl Sampler {
    /// The count of each row in the resample with this seed.
    pub fn sample(&self, seed: Seed) -> Sample {
        let mut counts = vec![0; self.row_count];
        self.order(seed).into_iter().for_each(|row| counts[row] += 1);
        Sample::from_counts(counts)
    }

    /// The rows of that resample in the order drawn, stratum after stratum.
    pub fn order(&self, seed: Seed) -> Vec<usize> {
        let mut resample = Resample::new(self);
        resample.set_replicate(ReplicateId { root_seed: seed, index: 0, count: 1 });
        resample.rows(0..self.row_count).iter().map(|&row| row as usize).collect()
    }
}
