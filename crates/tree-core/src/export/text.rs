//! Export as indented text.

use super::nodes::{format_leaf, preorder_with_parents};
use crate::inspect::condition::Condition;
use crate::tree::Tree;

/// Deeper lines print their depth as a number, or the text would grow quadratically with the depth.
const MAX_INDENTS: usize = 40;

impl Tree {
    /// The rules as indented text, with a line for each side of each split.
    ///
    /// ```text
    /// age <= 3 or missing: cub [leaf 0]
    /// age > 3: "old lion" [leaf 1]
    /// ```
    #[doc(alias = "export_text")]
    pub fn to_text(&self) -> String {
        let format_line = |(parent, node_index, depth): (Option<usize>, usize, usize)| {
            let describe_leaf = || {
                format!(
                    "{} [leaf {}]",
                    format_leaf(self, node_index),
                    self.leaf_indices()[node_index]
                )
            };
            let leaf = self.structure().is_leaf(node_index).then(describe_leaf);
            let condition =
                parent.map(|parent| Condition::from_edge(self, parent, node_index).to_string());
            let fields = Vec::from_iter(condition.into_iter().chain(leaf));
            let indent = "|   ".repeat(depth.saturating_sub(1).min(MAX_INDENTS));
            let depth_label =
                if depth > MAX_INDENTS + 1 { format!("({depth}) ") } else { String::new() };
            if fields.is_empty() {
                indent
            } else {
                format!("{indent}{depth_label}{}\n", fields.join(": "))
            }
        };
        preorder_with_parents(self).map(format_line).collect()
    }
}
