//! The splits of a categorical column, for all left-out rows.
//!
//! Removing a row can move its category in the order, so each row needs its own scan. That scan is over
//! *cells*, the sums of one class in one category, and rows with equal sums share it.

use std::ops::Range;

use tree_core::SplitRule;
use tree_core::memory::ensure_len;

use super::best_split::LooBestSplit;
use super::numeric::SortedColumn;
use super::statistics::{ChildSums, CumulativeSums, NodeSums, RowSums};
use crate::categorical::cardinality_penalty::SumsOfSquares;
use crate::categorical::order::{CategoryClassWeight, CategorySorter, PrincipalComponent};

struct CategorySums {
    code: f64,
    /// Its indices in [`CategoricalLooSearch::cells`].
    cell_range: Range<usize>,
    total: ChildSums,
    squares: SquaredSums,
    /// The last row left out of this category, and the best splits without it, with their proxy gains.
    cached_splits: Option<(RowSums, Vec<(f64, SplitRule)>)>,
}

/// The inputs of the cardinality penalty for a set of rows.
#[derive(Clone, Copy, Default)]
struct SquaredSums {
    /// The sum over classes of the squared weighted sum.
    class_sums: f64,
    /// The sum of the squared row weights, with multiplicity.
    row_weights: f64,
}

impl SquaredSums {
    /// `class_sum` is the set's weighted sum of the class of `left_out`.
    fn subtract_row(self, class_sum: f64, left_out: RowSums) -> Self {
        Self {
            class_sums: self.class_sums - class_sum * class_sum
                + (class_sum - left_out.weighted_sum).powi(2),
            row_weights: self.row_weights
                - left_out.weight.powi(2) / f64::from(left_out.sample_count),
        }
    }
}

#[derive(Default)]
pub struct CategoricalLooSearch {
    /// The sum over categories of their squares, each divided by the category's weight.
    by_category: SquaredSums,
    node_squares: SquaredSums,
    /// [`SumsOfSquares::by_row`] with no row left out.
    by_row: f64,
    categories: Vec<CategorySums>,
    cells: Vec<RowSums>,
    /// The category and the cell of each local row.
    row_to_cell: Vec<(u32, u32)>,
    nonempty_categories: Vec<u32>,
    /// Category scores while ordering, and then proxy gains.
    scores: Vec<f64>,
    component: PrincipalComponent,
    sorter: CategorySorter,
    /// The cells in the order of their categories.
    cell_order: Vec<u32>,
    /// The categories in order, each with the index of its last cell in `cell_order`.
    category_order: Vec<(u32, usize)>,
    sums: CumulativeSums,
}

impl CategoricalLooSearch {
    /// Submits the column's splits to the trackers, which are sorted by class and weighted sum.
    #[inline(never)]
    pub fn search_column(
        &mut self,
        node: &NodeSums,
        column: &SortedColumn<'_>,
        min_samples_leaf: u32,
        trackers: &mut [LooBestSplit],
    ) {
        self.aggregate_cells(node, column);
        let multiway_proxy_gain: f64 =
            self.categories.iter().map(|category| node.compute_proxy_gain(category.total)).sum();
        for tracker in trackers {
            let (category, cell) = self.row_to_cell[tracker.local_row as usize];
            let (category, cell, left_out) = (category as usize, cell as usize, tracker.row_sums);
            let total = ChildSums {
                class_sum: self.cells[cell].weighted_sum,
                ..self.categories[category].total
            };
            let empties_category = total.sample_count == left_out.sample_count;
            let Some(extra_categories) =
                (self.categories.len() - usize::from(empties_category)).checked_sub(2)
            else {
                continue;
            };
            let Some(penalized_count) =
                self.count_penalized_categories(node, category, total.class_sum, left_out)
            else {
                tracker.mark_ambiguous();
                continue;
            };
            let penalty = tracker.penalty_per_category * penalized_count;
            // No subset beats a multiway split with a child for each category.
            let remaining_proxy_gain = if empties_category {
                0.0
            } else {
                node.compute_proxy_gain_without(total, left_out)
            };
            let upper_bound =
                multiway_proxy_gain - node.compute_proxy_gain(total) + remaining_proxy_gain;
            if upper_bound + node.ambiguity_margin < tracker.gain_threshold(penalty) {
                continue;
            }
            // Rounding decides the order if all categories are alike, and a class that disappears changes it.
            let empties_class =
                !node.is_squared_error() && node.get_class_sum(left_out) == left_out.weight;
            if extra_categories > 0
                && (upper_bound <= tracker.node_proxy_gain + node.ambiguity_margin || empties_class)
            {
                tracker.mark_ambiguous();
                continue;
            }
            if self.categories[category]
                .cached_splits
                .as_ref()
                .is_none_or(|(cached_row, _)| *cached_row != left_out)
            {
                let full_cell = self.cells[cell];
                self.cells[cell] = full_cell.merge(left_out.negate());
                self.order_categories(node, empties_category.then_some(category), left_out);
                self.categories[category].cached_splits =
                    Some((left_out, self.find_best_splits(node, column, min_samples_leaf)));
                self.cells[cell] = full_cell;
            }
            for (proxy_gain, rule) in
                self.categories[category].cached_splits.iter().flat_map(|(_, splits)| splits)
            {
                tracker
                    .update_best(*proxy_gain, penalty, column.sampled.draw_index, || rule.clone());
            }
        }
    }

    /// `class_sum` is the category's weighted sum of the class of `left_out`. Returns `None` if that row has
    /// so much of the category's weight that the subtraction is inaccurate.
    fn count_penalized_categories(
        &self,
        node: &NodeSums,
        category: usize,
        class_sum: f64,
        left_out: RowSums,
    ) -> Option<f64> {
        let CategorySums { total, squares, .. } = self.categories[category];
        let empties_category = total.sample_count == left_out.sample_count;
        let category_count = self.categories.len() - usize::from(empties_category);
        if category_count == 2 {
            return Some(0.0);
        }
        let remaining = squares.subtract_row(class_sum, left_out);
        let inverse_weight =
            if empties_category { 0.0 } else { 1.0 / (total.weight - left_out.weight) };
        let node_weight = node.total.weight - left_out.weight;
        let sums_of_squares = SumsOfSquares {
            by_node: self
                .node_squares
                .subtract_row(node.get_class_sum(left_out), left_out)
                .class_sums
                / node_weight,
            by_category: self.by_category.class_sums - squares.class_sums / total.weight
                + remaining.class_sums * inverse_weight,
            by_row: self.by_row - left_out.weighted_sum.powi(2) / left_out.weight,
        };
        let inverse_size_sum = self.by_category.row_weights - squares.row_weights / total.weight
            + remaining.row_weights * inverse_weight;
        (left_out.weight * inverse_weight <= 1e3).then(|| {
            sums_of_squares
                .count_penalized_categories(category_count, inverse_size_sum / node_weight)
        })
    }

    /// Sums the rows into cells. The sort is stable, so each category's rows are sorted by class.
    fn aggregate_cells(&mut self, node: &NodeSums, column: &SortedColumn<'_>) {
        let row_to_cell = ensure_len(&mut self.row_to_cell, column.ranks.len());
        self.categories.clear();
        self.cells.clear();
        self.by_category = SquaredSums::default();
        self.by_row = node.rows.iter().map(|row| row.weighted_sum.powi(2) / row.weight).sum();
        self.node_squares.class_sums = match node.is_squared_error() {
            true => node.total.term_sum,
            false => node.class_ranges.iter().map(|range| range.weight.powi(2)).sum(),
        };
        let (mut remaining_rows, get_sums) =
            (column.local_rows, |local_row: &u32| node.rows[*local_row as usize]);
        for ranks in column.ranks.chunk_by(|a, b| a == b) {
            let rows = remaining_rows.split_off(..ranks.len()).expect("each rank has a row");
            let (first_cell, mut total) = (self.cells.len(), ChildSums::default());
            for cell_rows in
                rows.chunk_by(|a, b| get_sums(a).local_class == get_sums(b).local_class)
            {
                let indices = (self.categories.len() as u32, self.cells.len() as u32);
                cell_rows.iter().for_each(|&local_row| row_to_cell[local_row as usize] = indices);
                let cell = cell_rows.iter().map(get_sums).fold(RowSums::default(), RowSums::merge);
                total = ChildSums { class_sum: 0.0, ..total }.add_rows(node.impurity, cell);
                self.cells.push(cell);
            }
            let squares = SquaredSums {
                class_sums: self.cells[first_cell..]
                    .iter()
                    .map(|cell| cell.weighted_sum.powi(2))
                    .sum(),
                row_weights: rows
                    .iter()
                    .map(get_sums)
                    .map(|row| row.weight.powi(2) / f64::from(row.sample_count))
                    .sum(),
            };
            self.by_category.class_sums += squares.class_sums / total.weight;
            self.by_category.row_weights += squares.row_weights / total.weight;
            let (code, cell_range) =
                (column.ranked.values()[ranks[0] as usize], first_cell..self.cells.len());
            self.categories.push(CategorySums {
                code,
                cell_range,
                total,
                squares,
                cached_splits: None,
            });
        }
    }

    /// Orders the categories as the regular search would. `left_out` is already subtracted from its cell.
    fn order_categories(
        &mut self,
        node: &NodeSums,
        emptied_category: Option<usize>,
        left_out: RowSums,
    ) {
        let Self { categories, cells, nonempty_categories: nonempty, .. } = self;
        nonempty.clear();
        nonempty.extend(
            (0..categories.len() as u32)
                .filter(|&category| Some(category as usize) != emptied_category),
        );
        let scores = ensure_len(&mut self.scores, nonempty.len());
        let get_cells = |category: &u32| &cells[categories[*category as usize].cell_range.clone()];
        if let [first, second] = scores {
            (*first, *second) = (0.0, 1.0);
        } else if node.is_squared_error() {
            let remaining = node.total.add_rows(node.impurity, left_out.negate());
            for (score, cell) in
                scores.iter_mut().zip(nonempty.iter().map(|category| get_cells(category)[0]))
            {
                *score = cell.weighted_sum / cell.weight - remaining.class_sum / remaining.weight;
            }
        } else {
            let entries = (0..).zip(&*nonempty).flat_map(|(index, category)| {
                let to_entry = move |cell: &RowSums| CategoryClassWeight {
                    category: index,
                    class: cell.local_class,
                    weight: cell.weight,
                };
                get_cells(category).iter().map(to_entry)
            });
            let class_weights = (0..).zip(&node.class_ranges).map(|(local_class, range)| {
                range.weight
                    - if local_class == left_out.local_class { left_out.weight } else { 0.0 }
            });
            self.component.compute_scores(entries, class_weights, scores);
        }
        self.cell_order.clear();
        self.category_order.clear();
        for category in self.sorter.sort_by_score(scores, nonempty) {
            self.cell_order
                .extend(categories[category as usize].cell_range.clone().map(|cell| cell as u32));
            self.category_order.push((category, self.cell_order.len() - 1));
        }
    }

    /// The splits of the current order that are within the ambiguity margin of its best, in order.
    fn find_best_splits(
        &mut self,
        node: &NodeSums,
        column: &SortedColumn<'_>,
        min_samples_leaf: u32,
    ) -> Vec<(f64, SplitRule)> {
        self.sums.compute_sums(node, &self.cell_order, &self.cells);
        let order = &self.category_order;
        let proxy_gains = ensure_len(&mut self.scores, order.len() - 1);
        for (proxy_gain, &(_, last_cell)) in proxy_gains.iter_mut().zip(order) {
            let [left, right] = self.sums.get_children(last_cell);
            let sum = node.compute_proxy_gain(left) + node.compute_proxy_gain(right);
            *proxy_gain = if left.sample_count.min(right.sample_count) >= min_samples_leaf {
                sum
            } else {
                f64::NEG_INFINITY
            };
        }
        let gain_threshold =
            proxy_gains.iter().copied().fold(f64::MIN, f64::max) - node.ambiguity_margin;
        let get_code = |&(category, _): &(u32, usize)| self.categories[category as usize].code;
        let missing_index = order.iter().position(|entry| get_code(entry).is_nan());
        let make_rule = |split_index: usize| {
            let [left, right] = self.sums.get_children(order[split_index].1);
            let default_left = missing_index
                .map_or(node.is_left_majority(left.weight, right.weight), |index| {
                    index <= split_index
                });
            let non_default =
                if default_left { &order[split_index + 1..] } else { &order[..=split_index] };
            let mut categories: Vec<u32> =
                non_default.iter().map(|entry| get_code(entry) as u32).collect();
            categories.sort_unstable();
            SplitRule::Categorical {
                column: column.sampled.column as usize,
                categories,
                default_left,
            }
        };
        let near_best =
            proxy_gains.iter().enumerate().filter(|(_, proxy_gain)| **proxy_gain >= gain_threshold);
        near_best.map(|(split_index, &proxy_gain)| (proxy_gain, make_rule(split_index))).collect()
    }
}
