//! The implementation of each scheme on one stratum.

use std::ops::Range;

use rand::RngExt;
use rand_distr::Exp1;
use simd::{detect_level, dispatch};

use crate::resample::population::Replacement;
use crate::resample::random::{Multinomial, add_uniform, fill_uniform};
use crate::resample::replicate_id::ReplicateId;
use crate::resample::scheme::Resampling;
use crate::seed::Seed;
use crate::uniform::{Generator, draw_index};

/// The child of the root seed that keys the permutation of the balanced scheme.
const BALANCED_STREAM: u64 = u64::MAX;

/// A contiguous range of units that is resampled separately.
#[derive(Debug, Clone)]
pub struct Stratum {
    pub units: Range<usize>,
    pub draw_count: usize,
    multinomial: Option<Box<Multinomial>>,
}

impl Stratum {
    pub fn new(units: Range<usize>, draw_count: usize) -> Self {
        Self {
            multinomial: Multinomial::new(units.len(), draw_count).map(Box::new),
            units,
            draw_count,
        }
    }

    /// Writes the drawn units, in order, to the start of `output`, which has a slot for every unit.
    pub fn draw_indices(
        &self,
        scheme: Resampling,
        replicate_id: ReplicateId,
        rng: &mut Generator,
        output: &mut [u32],
    ) {
        let (first_unit, unit_count) = (self.units.start as u32, self.units.len());
        match scheme {
            Resampling::Ordinary | Resampling::MOutOfN(_, Replacement::With) => {
                fill_uniform(rng, first_unit, unit_count as u32, &mut output[..self.draw_count]);
            }
            Resampling::MOutOfN(_, Replacement::Without) => {
                output.iter_mut().zip(first_unit..).for_each(|(slot, unit)| *slot = unit);
                for index in 0..self.draw_count {
                    output.swap(index, index + draw_index(rng, unit_count - index));
                }
            }
            Resampling::Balanced => self.draw_balanced(replicate_id, output),
            Resampling::Bayesian => {
                unreachable!("statistics that need rows reject the Bayesian scheme")
            }
            _ => {
                let mut unfilled = output;
                self.visit_blocks(scheme, rng, |block| {
                    let slots = unfilled.split_off_mut(..block.len()).unwrap_or_default();
                    let units = first_unit + block.start as u32..;
                    slots.iter_mut().zip(units).for_each(|(slot, unit)| *slot = unit);
                });
            }
        }
    }

    /// Whether [`draw_weights`](Self::draw_weights) supports the scheme. Otherwise the drawn
    /// indices must be counted.
    pub fn supports_weights(scheme: Resampling) -> bool {
        !matches!(scheme, Resampling::Balanced | Resampling::MOutOfN(_, Replacement::Without))
    }

    /// Draws the weight of each of the stratum's units, without listing them.
    pub fn draw_weights(&self, scheme: Resampling, rng: &mut Generator, weights: &mut [f32]) {
        if scheme == Resampling::Bayesian {
            let mut total = 0.0;
            weights.fill_with(|| {
                let weight: f64 = rng.sample(Exp1);
                total += weight;
                weight as f32
            });
            let scale = (weights.len() as f64 / total) as f32;
            weights.iter_mut().for_each(|weight| *weight *= scale);
        } else if scheme.block_length().is_some() {
            weights.fill(0.0);
            self.visit_blocks(scheme, rng, |block| {
                weights[block].iter_mut().for_each(|count| *count += 1.0)
            });
        } else if let Some(multinomial) = &self.multinomial {
            multinomial.fill(rng, weights);
        } else {
            weights.fill(0.0);
            add_uniform(rng, self.draw_count, weights);
        }
    }

    /// Visits blocks until their total length is the stratum's size. A block that wraps around is
    /// visited as two ranges.
    fn visit_blocks(
        &self,
        scheme: Resampling,
        rng: &mut Generator,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let (unit_count, mean_length) = (self.units.len(), scheme.block_length().unwrap_or(1.0));
        let is_moving = matches!(scheme, Resampling::MovingBlocks(_));
        let start_count =
            if is_moving { unit_count + 1 - mean_length as usize } else { unit_count };
        // The floor of an exponential variable is geometric.
        let scale = -(-mean_length.recip()).ln_1p().recip();
        let mut remaining = unit_count;
        while remaining > 0 {
            let start = draw_index(rng, start_count);
            let length = remaining.min(match scheme {
                Resampling::StationaryBlocks(_) => {
                    1 + (scale * rng.sample::<f64, _>(Exp1)) as usize
                }
                _ => mean_length as usize,
            });
            visit(start..unit_count.min(start + length));
            if start + length > unit_count {
                visit(0..start + length - unit_count);
            }
            remaining -= length;
        }
    }

    /// Permutes a table that has one row of all units per replicate, and outputs this replicate's
    /// row.
    ///
    /// The table is never stored. A Feistel network permutes its elements: each round rotates every
    /// column, or every row, by its own random step.
    fn draw_balanced(&self, replicate_id: ReplicateId, output: &mut [u32]) {
        let keys = replicate_id.root_seed.child(BALANCED_STREAM).child(self.units.start as u64);
        let keys = [0, 1, 2, 3].map(|round| keys.child(round));
        let (first_unit, column_count) = (self.units.start as u32, self.units.len() as u32);
        let (index, row_count) = (replicate_id.index as u32, replicate_id.count as u32);
        dispatch!(detect_level(), _simd => {
            for (column, slot) in output.iter_mut().enumerate() {
                let row = rotate(keys[0], index, column as u32, row_count);
                let column = rotate(keys[1], column as u32, row, column_count);
                let row = rotate(keys[2], row, column, row_count);
                *slot = first_unit + rotate(keys[3], column, row, column_count);
            }
        });
    }
}

/// Rotates `index` modulo `modulus` by a hash of `key` and `counter`. The hash has 32 bits so that
/// the calling loop vectorizes.
#[inline(always)]
fn rotate(key: Seed, index: u32, counter: u32, modulus: u32) -> u32 {
    let mix = |bits: u32, factor: u32| (bits ^ (bits >> 16)).wrapping_mul(factor);
    let (low, high) = (key.bits() as u32, (key.bits() >> 32) as u32);
    let hash = mix(mix(mix(counter ^ low, 0x9e37_79b1) ^ high, 0x85eb_ca6b), 0xc2b2_ae35);
    let (step, distance_to_end) =
        (((u64::from(hash) * u64::from(modulus)) >> 32) as u32, modulus - index);
    if step < distance_to_end { index + step } else { step - distance_to_end }
}
