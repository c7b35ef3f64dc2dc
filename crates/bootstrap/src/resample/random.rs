//! Uniform indices and multinomial counts, a vector at a time.
//!
//! The number of lanes is fixed, so every instruction set gives the same draws.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16, u32x16, u64x8};
use rand::{Rng, RngExt};
use simd::{detect_level, dispatch};

use crate::seed::Seed;
use crate::uniform::{Generator, draw_index};

/// Below this many draws, seeding the SIMD generator costs more than it saves.
const MIN_SIMD_DRAWS: usize = 64;

/// Eight xoshiro256++ generators, one per SIMD lane.
struct SimdXoshiro<S: Simd>([u64x8<S>; 4]);

impl<S: Simd> SimdXoshiro<S> {
    #[inline(always)]
    fn new(simd: S, rng: &mut Generator) -> Self {
        let seed = Seed::new(rng.next_u64());
        let words: [u64; 32] = std::array::from_fn(|index| seed.child(index as u64).bits());
        let mut state = [u64x8::splat(simd, 0); 4];
        for (state, words) in state.iter_mut().zip(words.chunks_exact(8)) {
            *state = u64x8::from_slice(simd, words);
        }
        Self(state)
    }

    #[inline(always)]
    fn next(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.0;
        let (sum, c, d) = (a + d, c ^ a, d ^ b);
        self.0 = [a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19)];
        ((sum << 23) | (sum >> 41)) + a
    }
}

/// Fills `indices` with independent uniform numbers from `first` to `first + bound - 1`.
pub fn fill_uniform(rng: &mut Generator, first: u32, bound: u32, indices: &mut [u32]) {
    if indices.len() < MIN_SIMD_DRAWS {
        indices.fill_with(|| first + draw_index(rng, bound as usize) as u32);
    } else {
        dispatch!(detect_level(), simd => fill_uniform_simd(simd, rng, first, bound, indices));
    }
}

/// Lemire's method: the high half of a 32-bit word times `bound`. A word is rejected if the low
/// half shows that it would bias the result.
#[inline(always)]
fn fill_uniform_simd<S: Simd>(
    simd: S,
    rng: &mut Generator,
    first: u32,
    bound: u32,
    output: &mut [u32],
) {
    const LOW: u64 = u32::MAX as u64;
    let (mut lanes, rejection_threshold) =
        (SimdXoshiro::new(simd, rng), bound.wrapping_neg() % bound);
    let (vectors, tail) = output.as_chunks_mut::<16>();
    for indices in vectors {
        let words = lanes.next();
        let (even, odd) = ((words & LOW) * u64::from(bound), (words >> 32) * u64::from(bound));
        let highs: u32x16<S> = ((even >> 32) | (odd & !LOW)).bitcast();
        let lows: u32x16<S> = ((even & LOW) | (odd << 32)).bitcast();
        (highs + first).store_slice(indices);
        let rejected = lows.simd_lt(rejection_threshold);
        if rejected.any_true() {
            redraw_lanes(indices, rejected.to_bitmask(), || {
                first + draw_index(rng, bound as usize) as u32
            });
        }
    }
    tail.fill_with(|| first + draw_index(rng, bound as usize) as u32);
}

#[cold]
#[inline(never)]
fn redraw_lanes<T>(values: &mut [T], mut lane_mask: u64, mut draw: impl FnMut() -> T) {
    while lane_mask != 0 {
        values[lane_mask.trailing_zeros() as usize] = draw();
        lane_mask &= lane_mask - 1;
    }
}

/// The count of each unit in uniform draws with replacement, generated without making the draws one
/// by one.
///
/// Independent Poisson counts, conditional on their total, are distributed as the counts of that
/// many uniform draws. So this draws Poisson counts whose total is slightly too small, and makes
/// the remaining draws individually.
#[derive(Debug, Clone)]
pub struct Multinomial {
    draw_count: usize,
    /// Sixteen random bits above threshold `k` mean a count above `k`.
    thresholds: [i16; THRESHOLD_COUNT],
    /// The cumulative distribution for bits above the last threshold. It covers the larger counts,
    /// and the probability lost by rounding the thresholds.
    remainder: [f64; 24],
}

const THRESHOLD_COUNT: usize = 6;

impl Multinomial {
    /// `None` where single draws cost less.
    pub fn new(unit_count: usize, draw_count: usize) -> Option<Self> {
        if draw_count < 200 || draw_count < unit_count / 4 {
            return None;
        }
        // Two standard deviations short, so that one attempt in 40 overshoots.
        let mean = (draw_count as f64 - 2.0 * (draw_count as f64).sqrt()) / unit_count as f64;
        let (mut thresholds, mut remainder) = ([0; THRESHOLD_COUNT], [0.0; 24]);
        let (mut expected_codes, mut assigned_codes, mut unassigned_codes) =
            (65_536.0 * (-mean).exp(), 0.0, 0.0);
        for (count, remainder) in remainder.iter_mut().enumerate() {
            unassigned_codes += expected_codes;
            if let Some(threshold) = thresholds.get_mut(count) {
                (assigned_codes, unassigned_codes) = (
                    assigned_codes + expected_codes.floor(),
                    unassigned_codes - expected_codes.floor(),
                );
                *threshold = (assigned_codes - 32_769.0) as i16;
            }
            *remainder = unassigned_codes;
            expected_codes *= mean / (count + 1) as f64;
        }
        Some(Self {
            draw_count,
            thresholds,
            remainder: remainder.map(|sum| sum / unassigned_codes),
        })
    }

    pub fn fill(&self, rng: &mut Generator, counts: &mut [f32]) {
        let shortfall = loop {
            let total = dispatch!(detect_level(), simd => self.fill_poisson(simd, rng, counts));
            if let Some(shortfall) = self.draw_count.checked_sub(total) {
                break shortfall;
            }
        };
        add_uniform(rng, shortfall, counts);
    }

    /// Fills in Poisson counts, and returns their total.
    #[inline(always)]
    fn fill_poisson<S: Simd>(&self, simd: S, rng: &mut Generator, counts: &mut [f32]) -> usize {
        let (mut lanes, mut total) = (SimdXoshiro::new(simd, rng), 0);
        let (vectors, tail) = counts.as_chunks_mut::<32>();
        // Within a chunk of this size, no lane's sum can overflow.
        for chunk in vectors.chunks_mut(1024) {
            let mut sums = i16x32::splat(simd, 0);
            for counts in chunk {
                sums += self.draw_block(simd, &mut lanes, rng, counts);
            }
            total += sums.as_slice().iter().map(|&sum| sum as usize).sum::<usize>();
        }
        let mut last_block = [0.0; 32];
        self.draw_block(simd, &mut lanes, rng, &mut last_block);
        tail.copy_from_slice(&last_block[..tail.len()]);
        total + tail.iter().sum::<f32>() as usize
    }

    #[inline(always)]
    fn draw_block<S: Simd>(
        &self,
        simd: S,
        lanes: &mut SimdXoshiro<S>,
        rng: &mut Generator,
        output: &mut [f32; 32],
    ) -> i16x32<S> {
        let bits: i16x32<S> = lanes.next().bitcast();
        let mut counts = i16x32::splat(simd, 0);
        for &threshold in &self.thresholds[..THRESHOLD_COUNT - 1] {
            counts -= bits.simd_gt(threshold).to_vector();
        }
        let rare = bits.simd_gt(self.thresholds[THRESHOLD_COUNT - 1]);
        if rare.any_true() {
            let mut exact = counts.to_array();
            redraw_lanes(&mut exact, rare.to_bitmask(), || {
                let uniform: f64 = rng.random();
                self.remainder.partition_point(|&cumulative| cumulative <= uniform) as i16
            });
            counts = i16x32::from_slice(simd, &exact);
        }
        let (low, high): (i32x16<S>, i32x16<S>) = counts.widen();
        low.to_float::<f32x16<S>>().store_slice(&mut output[..16]);
        high.to_float::<f32x16<S>>().store_slice(&mut output[16..]);
        counts
    }
}

/// Makes uniform draws one by one, and adds each to its count.
pub fn add_uniform(rng: &mut Generator, draw_count: usize, counts: &mut [f32]) {
    let mut batch = [0; 256];
    for completed in (0..draw_count).step_by(batch.len()) {
        let batch = &mut batch[..(draw_count - completed).min(256)];
        fill_uniform(rng, 0, counts.len() as u32, batch);
        batch.iter().for_each(|&unit| counts[unit as usize] += 1.0);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn simd_lane_matches_scalar_generator() {
        dispatch!(detect_level(), simd => {
            let mut lanes = SimdXoshiro::new(simd, &mut Seed::new(1).rng());
            let state = lanes.0.map(|words| words[2].to_le_bytes());
            let mut reference = Generator::from_seed(state.as_flattened().try_into().unwrap());
            assert!((0..100).all(|_| lanes.next()[2] == reference.next_u64()));
        });
    }

    #[test]
    fn draws_match_across_simd_levels() {
        let draw = |level: fearless_simd::Level| {
            let (mut indices, mut counts) = (vec![0; 1_003], vec![0.0; 50_003]);
            let (rng, multinomial) = (&mut Seed::new(2).rng(), Multinomial::new(999, 999).unwrap());
            dispatch!(level, simd => fill_uniform_simd(simd, rng, 5, 3 << 30, &mut indices));
            let total = dispatch!(level, simd => multinomial.fill_poisson(simd, rng, &mut counts));
            (indices, total, counts)
        };
        assert_eq!(draw(detect_level()), draw(fearless_simd::Level::baseline()));
    }

    #[test]
    fn fill_uniform_rejects_biased_words() {
        let mut indices = vec![0; 90_000];
        fill_uniform(&mut Seed::new(3).rng(), 0, 3 << 30, &mut indices);
        let multiple_count = indices.iter().filter(|&index| index % 3 == 0).count();
        assert!((29_400..30_600).contains(&multiple_count), "{multiple_count}");
    }

    #[test]
    fn multinomial_counts_match_binomial_tail() {
        for (unit_count, draw_count) in [(203, 203), (5_001, 5_001), (1_000, 300)] {
            let (multinomial, round_count) =
                (Multinomial::new(unit_count, draw_count).unwrap(), 20_000_000 / unit_count);
            let (mut counts, mut observed, mut last_block) =
                (vec![0.0; unit_count], [0.0; 30], 0.0);
            for round in 0..round_count {
                multinomial.fill(&mut Seed::new(round as u64).rng(), &mut counts);
                assert_eq!(counts.iter().sum::<f32>(), draw_count as f32);
                counts.iter().for_each(|&count| observed[count as usize] += 1.0);
                last_block += f64::from(counts[unit_count - 1]);
            }
            let is_near =
                |observed: f64, mean: f64| (observed - mean).abs() < 4.0 * mean.sqrt() + 1.0;
            assert!(is_near(last_block, (round_count * draw_count / unit_count) as f64));
            let mut expected = (round_count * unit_count) as f64
                * (1.0 - 1.0 / unit_count as f64).powi(draw_count as i32);
            for (count, observed) in observed.into_iter().enumerate() {
                assert!(
                    is_near(observed, expected),
                    "{unit_count}, {count}: {observed} for {expected}"
                );
                expected *= (draw_count - count) as f64 / ((count + 1) * (unit_count - 1)) as f64;
            }
        }
    }
}
