//! Leaf indices and decision paths of rows.

use learner::ndarray::Array2;
use learner::{Error, Matrix, Result, Rows};

use super::condition::Condition;
use crate::predict::batch::find_leaf_nodes;
use crate::tree::Tree;

impl Tree {
    /// The index of the leaf that each row reaches. Leaves are numbered from 0, in the order of
    /// [`to_text`](Self::to_text).
    pub fn apply(&self, x: impl Matrix) -> Result<Vec<usize>> {
        Ok(Self::apply_all(std::slice::from_ref(self), x)?.into_iter().collect())
    }

    /// [`apply`](Self::apply) for several trees of one schema, such as a forest's, with a column for each.
    pub fn apply_all(trees: &[Self], x: impl Matrix) -> Result<Array2<usize>> {
        let first =
            trees.first().ok_or_else(|| Error::invalid("the number of trees", 0, "at least 1"))?;
        trees.iter().try_for_each(|tree| first.schema().check_columns(tree.schema()))?;
        let leaves = Rows::map_blocks(first.schema(), x, trees.len(), |rows, leaves| {
            Self::for_each_leaf(trees, rows, |tree_index, row, leaf_index| {
                leaves[row * trees.len() + tree_index] = leaf_index as f64;
            });
        });
        Ok(leaves?.mapv(|leaf_index| leaf_index as usize))
    }

    /// Calls `visit(tree_index, row, leaf_index)` for every row, one tree at a time, on this thread.
    ///
    /// # Panics
    /// Unless the rows have a value for each column.
    pub fn for_each_leaf(
        trees: &[Self],
        rows: Rows<'_>,
        mut visit: impl FnMut(usize, usize, usize),
    ) {
        find_leaf_nodes(trees, rows, &mut |tree_index, node_indices| {
            let leaf_indices = trees[tree_index].leaf_indices();
            for (row, &node_index) in node_indices.iter().enumerate() {
                visit(tree_index, row, leaf_indices[node_index as usize] as usize);
            }
        });
    }

    /// The conditions that a row satisfies, from the root to its leaf.
    #[doc(alias = "decision_path")]
    pub fn path(&self, row: &[f64]) -> Result<Vec<Condition<'_>>> {
        Error::check_length("values", row.len(), self.structure().column_count)?;
        let nodes = Vec::from_iter(self.structure().decision_path(|column| row[column]));
        Ok(nodes
            .array_windows()
            .map(|&[parent, child]| Condition::from_edge(self, parent, child))
            .collect())
    }
}
