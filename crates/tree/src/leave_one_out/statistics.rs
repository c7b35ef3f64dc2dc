//! A node's sufficient statistics, from which one row can be subtracted.
//!
//! The best split is the one whose children have the largest sum of [proxy gains](SumImpurity). A
//! *weighted sum* is a class's weight or, for squared error, the weighted sum of the centered targets.

use fearless_simd::Simd;
use learner::Target;
use simd::pow2_scale;
use tree_core::memory::ensure_len;

use crate::context::TrainContext;
use crate::criterion::class_impurity::{ClassImpurity, Entropy};
use crate::criterion::class_ranges::{ClassRange, ClassRanges};
use crate::criterion::scalar::{SumImpurity, compute_tolerance};
use crate::criterion::targets::{NodeTargets, TargetStats};
use crate::criterion::weights::QuantizedWeights;
use crate::params::enums::Criterion;
use crate::partition::NodeRows;

/// A proxy gain that cancellation has made meaningless.
pub const UNRELIABLE: f64 = f64::INFINITY;

/// The sums of one row, or of several rows of one class.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RowSums {
    pub sample_count: u32,
    pub local_class: u32,
    pub weight: f64,
    pub weighted_sum: f64,
}

/// The sums of a set of rows, such as a child.
#[derive(Clone, Copy, Default)]
pub struct ChildSums {
    pub sample_count: u32,
    pub weight: f64,
    pub term_sum: f64,
    /// The weighted sum of one class: the last one added, until a left-out row's class is looked up.
    pub class_sum: f64,
}

/// A node without one of its rows.
#[derive(Clone, Copy)]
pub struct RemainingNode {
    pub proxy_gain: f64,
    pub weighted_impurity: f64,
    /// The regular search's tolerance for ties in this node.
    pub tolerance: f64,
}

#[derive(Default)]
pub struct NodeSums {
    pub impurity: SumImpurity,
    /// Indexed by local row.
    pub rows: Vec<RowSums>,
    pub total: ChildSums,
    /// Empty for regression.
    pub class_ranges: Vec<ClassRange>,
    /// The size of the sums whose rounding errors reach a proxy gain.
    error_scale: f64,
    /// Both this search and the regular one distinguish proxy gains that differ by more.
    pub ambiguity_margin: f64,
    /// The factor from a gain in the user's units to a proxy gain.
    pub gain_scale: f64,
    /// A centered target is `(target - target_origin) * target_scale`.
    target_origin: f64,
    target_scale: f64,
    weights: QuantizedWeights,
    targets: NodeTargets,
    range_finder: ClassRanges,
}

impl RowSums {
    #[inline(always)]
    pub fn negate(self) -> Self {
        Self {
            sample_count: self.sample_count.wrapping_neg(),
            weight: -self.weight,
            weighted_sum: -self.weighted_sum,
            ..self
        }
    }

    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        let (weight, weighted_sum) =
            (self.weight + other.weight, self.weighted_sum + other.weighted_sum);
        Self {
            sample_count: self.sample_count.wrapping_add(other.sample_count),
            weight,
            weighted_sum,
            ..other
        }
    }
}

impl ChildSums {
    /// `self.class_sum` must be that of the class of `rows`.
    #[inline(always)]
    pub fn add_rows(self, impurity: SumImpurity, rows: RowSums) -> Self {
        let class_sum = self.class_sum + rows.weighted_sum;
        let other_terms = if impurity == SumImpurity::SquaredError {
            0.0
        } else {
            self.term_sum - impurity.compute_term(self.class_sum)
        };
        Self {
            sample_count: self.sample_count.wrapping_add(rows.sample_count),
            weight: self.weight + rows.weight,
            term_sum: other_terms + impurity.compute_term(class_sum),
            class_sum,
        }
    }
}

impl NodeSums {
    #[inline(always)]
    pub fn init_node<S: Simd>(&mut self, simd: S, context: &TrainContext, rows: NodeRows<'_>) {
        self.weights.init_node(simd, rows, context.data.weights(), 1);
        let to_row_sums = |(&sample_count, &weight): (&u32, &u64)| {
            let weight = weight as i64 as f64;
            RowSums { sample_count, local_class: 0, weight, weighted_sum: weight }
        };
        self.rows.clear();
        self.rows.extend(
            rows.multiplicities[..rows.distinct_count]
                .iter()
                .zip(self.weights.as_integers())
                .map(to_row_sums),
        );
        self.class_ranges.clear();
        self.gain_scale = self.weights.scale;
        match context.data.target() {
            Target::Values(values) => {
                let TargetStats { mean, range, .. } =
                    self.targets.gather_targets(simd, rows, &self.weights, values);
                self.center_targets(mean, range, |local_row| {
                    values[rows.indices.as_slice()[local_row] as usize]
                });
                self.gain_scale *= self.target_scale * self.target_scale;
            }
            Target::Classes(classes) => {
                self.range_finder.init_node(simd, rows, &self.weights, classes);
                self.class_ranges.extend(self.range_finder.as_slice());
                self.init_classes(context.params.criterion);
            }
        }
        let (mut total, mut local_class) = (ChildSums::default(), 0);
        for &row in &self.rows {
            total.class_sum = if row.local_class == local_class { total.class_sum } else { 0.0 };
            (total, local_class) = (total.add_rows(self.impurity, row), row.local_class);
        }
        self.total = total;
        self.ambiguity_margin = 16.0 * compute_tolerance(self.error_scale, rows.sample_count);
    }

    fn init_classes(&mut self, criterion: Criterion) {
        let total_weight = self.weights.total;
        match (&self.class_ranges[..], criterion) {
            ([_], _) => return self.center_targets(1.0, 0.0, |_| 1.0),
            (_, Criterion::Entropy) => {
                (self.impurity, self.error_scale) =
                    (SumImpurity::Entropy, total_weight * Entropy::ERROR_SCALE);
                self.gain_scale *= Entropy::GAIN_SCALE;
            }
            (&[first, _], _) => {
                self.gain_scale /= 2.0;
                return self.center_targets(first.weight / total_weight, 1.0, |local_row| {
                    f64::from(local_row < first.end)
                });
            }
            _ => (self.impurity, self.error_scale) = (SumImpurity::Gini, total_weight),
        }
        let mut start = 0;
        for (local_class, range) in (0..).zip(&self.class_ranges) {
            self.rows[start..range.end].iter_mut().for_each(|row| row.local_class = local_class);
            start = range.end;
        }
    }

    #[inline]
    fn center_targets(&mut self, mean: f64, range: f64, get_target: impl Fn(usize) -> f64) {
        // An origin that differs from a target by few bits keeps sums of integers exact, and so their ties.
        const ROUNDING_BIAS: f64 = (3_u64 << 31) as f64;
        let scale = pow2_scale(range);
        let origin = get_target(0)
            + ((mean - get_target(0)) * scale + ROUNDING_BIAS - ROUNDING_BIAS) / scale;
        let mut squared_sum = 0.0;
        for (local_row, row) in self.rows.iter_mut().enumerate() {
            let centered = (get_target(local_row) - origin) * scale;
            row.weighted_sum = row.weight * centered;
            squared_sum += row.weighted_sum * centered;
        }
        (self.impurity, self.error_scale) = (SumImpurity::SquaredError, squared_sum);
        (self.target_origin, self.target_scale) = (origin, scale);
    }

    pub fn is_pure(&self) -> bool {
        self.error_scale == 0.0
    }

    #[inline(always)]
    pub fn is_squared_error(&self) -> bool {
        self.impurity == SumImpurity::SquaredError
    }

    /// The node's weighted sum of the class of `row`.
    #[inline]
    pub fn get_class_sum(&self, row: RowSums) -> f64 {
        if self.is_squared_error() {
            self.total.class_sum
        } else {
            self.class_ranges[row.local_class as usize].weight
        }
    }

    #[inline(always)]
    pub fn compute_proxy_gain(&self, child: ChildSums) -> f64 {
        self.impurity.compute_proxy_gain(child.term_sum, child.weight)
    }

    /// `child.class_sum` must be that of the class of `left_out`.
    #[inline(always)]
    pub fn compute_proxy_gain_without(&self, child: ChildSums, left_out: RowSums) -> f64 {
        let remaining = child.add_rows(self.impurity, left_out.negate());
        // Subtracting a row that has nearly all of a child's weight leaves only rounding error.
        if self.impurity == SumImpurity::Gini
            && child.term_sum > 4.0 * self.error_scale * remaining.weight
        {
            return UNRELIABLE;
        }
        self.compute_proxy_gain(remaining)
    }

    /// Returns `None` if too little remains for the subtraction to be accurate, or if the regular search
    /// would switch criteria because a class disappears.
    pub fn subtract_row(&self, left_out: RowSums) -> Option<RemainingNode> {
        let (weight, sample_count) =
            (self.total.weight - left_out.weight, self.total.sample_count - left_out.sample_count);
        let class_sum = self.get_class_sum(left_out);
        let keeps_criterion =
            self.is_squared_error() || self.class_ranges.len() > 3 || class_sum > left_out.weight;
        let proxy_gain =
            self.compute_proxy_gain_without(ChildSums { class_sum, ..self.total }, left_out);
        let squared_sum = if self.is_squared_error() {
            self.error_scale - left_out.weighted_sum.powi(2) / left_out.weight
        } else {
            weight
        };
        let weighted_impurity = self.impurity.compute_weighted_impurity(proxy_gain, squared_sum);
        let error_scale = match self.impurity {
            SumImpurity::SquaredError => weighted_impurity,
            SumImpurity::Gini => weight,
            SumImpurity::Entropy => weight * Entropy::ERROR_SCALE,
        };
        let is_accurate = weight >= left_out.weight && 4.0 * error_scale >= self.error_scale;
        let tolerance = compute_tolerance(error_scale, sample_count as usize);
        (keeps_criterion && is_accurate).then_some(RemainingNode {
            proxy_gain,
            weighted_impurity,
            tolerance,
        })
    }

    /// Writes the node's prediction as a leaf without `left_out_row`. `scores` must be zeroed.
    pub fn write_leaf_scores(&self, left_out_row: usize, scores: &mut [f64]) {
        let RowSums { weight, weighted_sum, .. } = self.rows[left_out_row];
        let (remaining_weight, mut start) = (self.total.weight - weight, 0);
        if self.class_ranges.is_empty() {
            scores[0] = self.target_origin
                + (self.total.class_sum - weighted_sum) / remaining_weight / self.target_scale;
        }
        for range in &self.class_ranges {
            let removed_weight =
                if (start..range.end).contains(&left_out_row) { weight } else { 0.0 };
            (scores[range.class as usize], start) =
                ((range.weight - removed_weight) / remaining_weight, range.end);
        }
    }

    /// Matches [`QuantizedWeights::is_left_majority`], including its allowance for rounding.
    pub fn is_left_majority(&self, left_weight: f64, right_weight: f64) -> bool {
        let allowance = if self.weights.scale == 1.0 { 0 } else { 2 * self.rows.len() };
        left_weight + allowance as f64 >= right_weight
    }
}

/// Prefix and suffix sums of a sequence of [`RowSums`]. Split `i` lies after element `i`.
#[derive(Default)]
pub struct CumulativeSums {
    prefixes: Vec<ChildSums>,
    suffixes: Vec<ChildSums>,
    class_sums: Vec<f64>,
}

impl CumulativeSums {
    /// Sums `elements` in the sequence `order`. Suffixes are summed from the end, because a subtraction
    /// would leave a right child of small weight only rounding error.
    #[inline(always)]
    pub fn compute_sums(&mut self, node: &NodeSums, order: &[u32], elements: &[RowSums]) {
        let elements = order.iter().map(|&index| elements[index as usize]);
        let (prefixes, suffixes) = (
            ensure_len(&mut self.prefixes, order.len()),
            ensure_len(&mut self.suffixes, order.len()),
        );
        let class_sums = ensure_len(&mut self.class_sums, node.class_ranges.len());
        accumulate_sums(node.impurity, class_sums, prefixes.iter_mut().zip(elements.clone()));
        accumulate_sums(node.impurity, class_sums, suffixes.iter_mut().zip(elements).rev());
    }

    #[inline(always)]
    pub fn get_children(&self, split_index: usize) -> [ChildSums; 2] {
        [self.prefixes[split_index], self.suffixes[split_index + 1]]
    }
}

#[inline(always)]
fn accumulate_sums<'a>(
    impurity: SumImpurity,
    class_sums: &mut [f64],
    steps: impl Iterator<Item = (&'a mut ChildSums, RowSums)>,
) {
    let mut sums = ChildSums::default();
    if impurity == SumImpurity::SquaredError {
        for (output, element) in steps {
            sums = sums.add_rows(SumImpurity::SquaredError, element);
            *output = sums;
        }
        return;
    }
    class_sums.fill(0.0);
    for (output, element) in steps {
        let class_sum = &mut class_sums[element.local_class as usize];
        sums = ChildSums { class_sum: *class_sum, ..sums }.add_rows(impurity, element);
        (*output, *class_sum) = (sums, sums.class_sum);
    }
}
