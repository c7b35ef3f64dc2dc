//! Scores that order a node's categories. Categories and classes are numbered within the node.

use learner::top_class;
use simd::scatter_add;
use tree_core::memory::ensure_len;
use tree_core::to_ordered_bits;

use super::cardinality_penalty::SumsOfSquares;

/// A weight, and the weighted sum of the targets that it covers.
pub type WeightedSum = [f64; 2];

#[inline(always)]
pub fn add_weighted_sums(a: WeightedSum, b: WeightedSum) -> WeightedSum {
    [a[0] + b[0], a[1] + b[1]]
}

/// The weight of one class in one category.
#[derive(Clone, Copy, Default)]
pub struct CategoryClassWeight {
    pub category: u32,
    pub class: u32,
    pub weight: f64,
}

#[derive(Default)]
pub struct CategorySorter(Vec<u64>);

impl CategorySorter {
    /// Sorts `ids` by their scores. Scores that differ only by rounding are ordered by ID.
    #[inline]
    pub fn sort_by_score(&mut self, scores: &[f64], ids: &[u32]) -> impl Iterator<Item = u32> {
        // The ID replaces the low bits of its score.
        let id_bits = ids.iter().fold((1 << 24) - 1, |bits, &id| bits | id);
        let id_mask = u64::from(u32::MAX >> id_bits.leading_zeros());
        // Scores are centered, so one that should be 0 is pure rounding error.
        let noise = 1e-9 * scores.iter().fold(0.0, |max, score| score.abs().max(max));
        let to_entry = |(&score, &id): (&f64, &u32)| {
            let key = to_ordered_bits(if score.abs() > noise { score } else { 0.0 });
            (key + id_mask / 2) & !id_mask | u64::from(id)
        };
        self.0.clear();
        self.0.extend(scores.iter().zip(ids).map(to_entry));
        self.0.sort_unstable();
        self.0.iter().map(move |entry| (entry & id_mask) as u32)
    }
}

/// The first principal component of the categories' class distributions (Coppersmith, Hong and Hosking,
/// 1999), by a few power iterations.
#[derive(Default)]
pub struct PrincipalComponent {
    direction: Vec<f64>,
    category_weights: Vec<f64>,
}

impl PrincipalComponent {
    /// Writes each category's projection onto the component.
    pub fn compute_scores(
        &mut self,
        entries: impl Iterator<Item = CategoryClassWeight> + Clone,
        class_weights: impl Iterator<Item = f64> + Clone,
        scores: &mut [f64],
    ) -> SumsOfSquares {
        const ITERATIONS: usize = 3;
        let entries = || {
            entries
                .clone()
                .map(|entry| (entry.category as usize, entry.class as usize, entry.weight))
        };
        let category_weights = ensure_len(&mut self.category_weights, scores.len());
        category_weights.fill(0.0);
        scores.fill(0.0);
        entries().for_each(|(category, _, weight)| {
            category_weights[category] += weight;
            scores[category] += weight * weight;
        });
        let total_weight: f64 = category_weights.iter().sum();
        let sums_of_squares = SumsOfSquares {
            by_node: class_weights.clone().map(|weight| weight * weight).sum::<f64>()
                / total_weight,
            by_category: scores
                .iter()
                .zip(&*category_weights)
                .map(|(squares, weight)| squares / weight)
                .sum(),
            by_row: total_weight,
        };

        // The majority class dominates the initial vector. Irregular components for the other classes
        // distinguish the categories that lack it.
        let direction = &mut self.direction;
        direction.clear();
        direction.extend(class_weights.clone().map(|weight| f64::from(weight as f32)));
        let majority_class = top_class(direction);
        for (class, component) in direction.iter_mut().enumerate() {
            const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
            *component =
                if class == majority_class { 4.0 } else { (class as f64 * GOLDEN_RATIO).fract() };
        }
        for iteration in 1..=ITERATIONS {
            let components = class_weights.clone().zip(&*direction);
            let center = components.map(|(weight, component)| weight * component).sum::<f64>()
                / total_weight;
            scores.fill(0.0);
            entries().for_each(|(category, class, weight)| {
                scores[category] += weight * (direction[class] - center)
            });
            scores.iter_mut().zip(&*category_weights).for_each(|(score, weight)| *score /= weight);
            if iteration == ITERATIONS || direction.len() == 2 {
                break;
            }
            direction.fill(0.0);
            entries().for_each(|(category, class, weight)| {
                direction[class] += weight * scores[category]
            });
        }
        sums_of_squares
    }
}

/// Aggregates a node's rows, and scores its categories by their [`PrincipalComponent`].
#[derive(Default)]
pub struct MulticlassCategoryScorer {
    component: PrincipalComponent,
    entries: Vec<CategoryClassWeight>,
    /// For each category, the index of its last entry.
    last_entries: Vec<u32>,
}

impl MulticlassCategoryScorer {
    /// `rows` must be sorted by class, and have integer weights.
    #[inline(always)]
    pub fn compute_scores(
        &mut self,
        rows: impl ExactSizeIterator<Item = CategoryClassWeight>,
        class_weights: impl Iterator<Item = f64> + Clone,
        scores: &mut [f64],
    ) -> SumsOfSquares {
        let last_entries = ensure_len(&mut self.last_entries, scores.len());
        let entries = ensure_len(&mut self.entries, rows.len() + 1);
        last_entries.fill(0);
        // Entry 0 is a sentinel that matches no class.
        entries[0].class = u32::MAX;
        let mut entry_count = 0;
        for row in rows {
            let last_entry = &mut last_entries[row.category as usize];
            if entries[*last_entry as usize].class == row.class {
                entries[*last_entry as usize].weight += row.weight;
            } else {
                entry_count += 1;
                (*last_entry, entries[entry_count as usize]) = (entry_count, row);
            }
        }
        self.component.compute_scores(
            entries[1..=entry_count as usize].iter().copied(),
            class_weights,
            scores,
        )
    }
}

/// Scores each category by its mean target. The best subset is a prefix of that order (Fisher, 1958).
///
/// `categories` and `row_sums` have an element for each row, and `by_row` is the weighted sum of the squared
/// targets. `category_sums` receives each category's totals.
pub fn compute_mean_scores(
    categories: &[u32],
    row_sums: &[WeightedSum],
    by_row: f64,
    category_sums: &mut [WeightedSum],
    scores: &mut [f64],
) -> SumsOfSquares {
    category_sums.fill([0.0; 2]);
    scatter_add(category_sums, categories, row_sums, add_weighted_sums);
    let [mut total_weight, mut total_sum, mut by_category] = [0.0; 3];
    for (score, &[weight, sum]) in scores.iter_mut().zip(&*category_sums) {
        *score = sum / weight;
        (total_weight, total_sum, by_category) =
            (total_weight + weight, total_sum + sum, by_category + *score * sum);
    }
    SumsOfSquares { by_node: total_sum * total_sum / total_weight, by_category, by_row }
}

/// Removes duplicates, keeping first occurrences. `is_seen` is indexed by code, and is all `false` before
/// and after.
pub fn dedup_codes(codes: &mut Vec<u32>, is_seen: &mut [bool]) {
    let mut count = 0;
    for index in 0..codes.len() {
        let code = codes[index];
        codes[count] = code;
        count += usize::from(!std::mem::replace(&mut is_seen[code as usize], true));
    }
    codes.truncate(count);
    codes.iter().for_each(|&code| is_seen[code as usize] = false);
}
