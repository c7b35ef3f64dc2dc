//! Exact partial dependence, from one [traversal](traverse) of each tree for all rows and grid points.

mod quantize;
mod traverse;

use learner::Rows;
use learner::numeric::sum_over_blocks;
use learner::parallel::map_indices;
use rayon::prelude::*;
use simd::{detect_level, dispatch};

use self::quantize::{QuantizedColumn, WORD_BITS};
use self::traverse::{DependenceQuery, DependenceTraversal};
use crate::memory::BufferPool;
use crate::tree::Tree;

/// Bounds the number of values that are copied at a time.
const MAX_BLOCK_VALUES: usize = 1 << 23;

/// Row masks accumulate along a path, so a block's row count times the tree depth is bounded too.
const MAX_BLOCK_STEPS: usize = 1 << 28;

/// Writes the mean score over trees and rows, for each value of `column` in `grid` and each output.
pub fn compute_partial_dependence(
    trees: &[Tree],
    rows: Rows<'_>,
    column: usize,
    grid: &[f64],
    means: &mut [f64],
) {
    let (output_count, row_weight) =
        (means.len() / grid.len(), 1.0 / (rows.len() * trees.len()) as f64);
    let (schema_columns, traversals) =
        (trees[0].schema().columns(), BufferPool::<DependenceTraversal>::default());
    let max_depth = trees.iter().fold(1, |depth, tree| tree.depth().max(depth));
    let block_len =
        MAX_BLOCK_VALUES.div_ceil(rows.width()).min(MAX_BLOCK_STEPS.div_ceil(max_depth));
    means.fill(0.0);
    for block in sort_rows_by_leaf(&trees[0], rows, column, grid[grid.len() / 2]).chunks(block_len)
    {
        let quantize_column = |column: usize| {
            QuantizedColumn::new(
                block.iter().map(|&row| rows.row(row)[column]).collect(),
                &schema_columns[column],
            )
        };
        let columns = map_indices(schema_columns.len(), quantize_column);
        for (grid, means) in grid.chunks(WORD_BITS).zip(means.chunks_mut(WORD_BITS * output_count))
        {
            let grid = &QuantizedColumn::new(grid.to_vec(), &schema_columns[column]);
            let query =
                DependenceQuery { columns: &columns, column, grid, output_count, row_weight };
            let sums = sum_over_blocks((1, means.len()), trees.len(), 1, |tree_range, sums| {
                let (structure, mut traversal) =
                    (trees[tree_range.start].structure(), traversals.take().unwrap_or_default());
                let sums = sums.as_slice_mut().expect("a single row is contiguous");
                dispatch!(detect_level(), simd => traversal.add_tree(simd, structure, query, sums));
                traversals.put(traversal);
            });
            means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean += sum);
        }
    }
}

/// Sorts the rows by their leaf with `column` set to `grid_value`, then by their actual leaf. Similar rows
/// become adjacent, so in all trees a node's rows lie in few mask words.
fn sort_rows_by_leaf(tree: &Tree, rows: Rows<'_>, column: usize, grid_value: f64) -> Vec<usize> {
    let (trees, block_len) =
        (std::slice::from_ref(tree), Rows::block_len(rows.len(), rows.width(), 1));
    let mut keys = Vec::from_iter((0..rows.len()).map(|row| (0_u64, row)));
    keys.par_chunks_mut(block_len).for_each(|keys| {
        let values = &rows.values()[keys[0].1 * rows.width()..][..keys.len() * rows.width()];
        let mut modified = values.to_vec();
        modified.chunks_exact_mut(rows.width()).for_each(|row| row[column] = grid_value);
        for values in [&modified, values] {
            Tree::for_each_leaf(
                trees,
                Rows::new(values, keys.len(), rows.width()),
                |_, row, leaf_index| {
                    keys[row].0 = keys[row].0 << 32 | leaf_index as u64;
                },
            );
        }
    });
    keys.par_sort_unstable();
    keys.into_iter().map(|(_, row)| row).collect()
}
