//! Order statistics of a resample, without sorting it. Ranks start at 0.

use rand::RngExt;
use rand_distr::{Exp1, Gamma};

use crate::seed::Seed;
use crate::statistic::weighted_sums::{compute_weighted_sums, find_weighted_rank};

/// The operations on a multiset that a quantile or a trimmed mean needs.
pub trait OrderStatistics {
    fn size(&self) -> f64;

    /// The values at this rank and at the next.
    fn get_adjacent_values(&self, rank: f64) -> (f64, f64);

    /// The sum of the terms with ranks in `start_rank..end_rank`.
    fn sum(&self, start_rank: f64, end_rank: f64) -> f64;
}

/// Sorted values with a weight each.
pub struct WeightedSorted<'a> {
    pub values: &'a [f64],
    pub terms: &'a [f64],
    pub weights: &'a [f32],
    pub size: f64,
}

impl OrderStatistics for WeightedSorted<'_> {
    fn size(&self) -> f64 {
        self.size
    }

    fn get_adjacent_values(&self, rank: f64) -> (f64, f64) {
        let (index, weight_before) = find_weighted_rank(self.weights, rank + 0.5);
        let (offset, _) = find_weighted_rank(&self.weights[index..], rank + 1.5 - weight_before);
        (self.values[index], self.values[index + offset])
    }

    fn sum(&self, start_rank: f64, end_rank: f64) -> f64 {
        let (first, weight_before) = find_weighted_rank(self.weights, start_rank);
        // The last index is the one whose cumulative weight reaches `end_rank`, not the first
        // beyond it.
        let (offset, weight_between) =
            find_weighted_rank(&self.weights[first..], (end_rank - weight_before).next_down());
        if offset == 0 {
            return (end_rank - start_rank) * self.terms[first];
        }
        let (last, inside) = (first + offset, first + 1..first + offset);
        let (_, [sum]) =
            compute_weighted_sums(&self.weights[inside.clone()], [&self.terms[inside]]);
        let first_weight = weight_before + f64::from(self.weights[first]) - start_rank;
        first_weight * self.terms[first]
            + sum
            + (end_rank - weight_before - weight_between) * self.terms[last]
    }
}

/// Sorted values with a few indices excluded.
pub struct SortedExcluding<'a> {
    pub values: &'a [f64],
    pub terms: &'a [f64],
    /// Prefix sums of the terms, up to an additive constant.
    pub prefix_sums: &'a [f64],
    /// The excluded indices, in ascending order.
    pub excluded: &'a [u32],
}

impl SortedExcluding<'_> {
    fn find_index(&self, rank: f64) -> usize {
        self.excluded.iter().fold(rank as usize, |index, &excluded_index| {
            index + usize::from(excluded_index as usize <= index)
        })
    }
}

impl OrderStatistics for SortedExcluding<'_> {
    fn size(&self) -> f64 {
        (self.values.len() - self.excluded.len()) as f64
    }

    fn get_adjacent_values(&self, rank: f64) -> (f64, f64) {
        let value = |rank| self.values[self.find_index(rank).min(self.values.len() - 1)];
        (value(rank), value(rank + 1.0))
    }

    fn sum(&self, start_rank: f64, end_rank: f64) -> f64 {
        let span = self.find_index(start_rank)..self.find_index(end_rank - 1.0) + 1;
        let excluded = self
            .excluded
            .iter()
            .map(|&excluded_index| excluded_index as usize)
            .filter(|excluded_index| span.contains(excluded_index));
        self.prefix_sums[span.end]
            - self.prefix_sums[span.start]
            - excluded.map(|excluded_index| self.terms[excluded_index]).sum::<f64>()
    }
}

/// Prefix sums that start from the middle, so that an outlier at either end costs no precision.
pub fn compute_prefix_sums(terms: &[f64]) -> Vec<f64> {
    let (mut prefix_sums, middle) = (vec![0.0; terms.len() + 1], terms.len() / 2);
    (middle..terms.len())
        .for_each(|index| prefix_sums[index + 1] = prefix_sums[index] + terms[index]);
    (0..middle).rev().for_each(|index| prefix_sums[index] = prefix_sums[index + 1] - terms[index]);
    prefix_sums
}

/// The values at a rank and the next among `draw_count` draws with replacement, without making the draws.
///
/// Sorted uniform variables are the prefix sums of `draw_count + 1` exponential spacings divided by
/// their total, and a sum of spacings is one gamma variable.
pub fn draw_adjacent_values(values: &[f64], draw_count: f64, rank: f64, seed: Seed) -> (f64, f64) {
    let mut rng = seed.rng();
    let spacing: f64 = rng.sample(Exp1);
    let mut draw_spacing_sum =
        |count: f64| Gamma::new(count, 1.0).map_or(0.0, |gamma| rng.sample(gamma));
    let (below, above) = (draw_spacing_sum(rank + 1.0), draw_spacing_sum(draw_count - rank - 1.0));
    let scale = values.len() as f64 / (below + spacing + above);
    let value_at =
        |partial_sum: f64| values[((partial_sum * scale) as usize).min(values.len() - 1)];
    (value_at(below), value_at(below + spacing))
}
