//! Export in the DOT language.

use super::nodes::{format_leaf, preorder_with_parents};
use crate::inspect::condition::Condition;
use crate::tree::Tree;

impl Tree {
    /// The tree in Graphviz's DOT language, which `dot -Tsvg` draws. Rows that satisfy a split's
    /// condition go left.
    #[doc(alias = "export_graphviz")]
    pub fn to_graphviz(&self) -> String {
        let mut dot = String::from("digraph tree {\n  ordering=out;\n");
        dot += "  node [shape=box, fontname=\"Helvetica\"];\n  edge [fontname=\"Helvetica\"];\n";
        // Node indices depend on the threads that grew the tree, so IDs are preorder indices.
        let nodes = self.structure().nodes();
        let mut ids = vec![0; nodes.len()];
        for (id, (parent, node_index, _)) in preorder_with_parents(self).enumerate() {
            ids[node_index] = id;
            let (label, style) = match self.structure().is_leaf(node_index) {
                true => (
                    format_leaf(self, node_index),
                    ", style=\"rounded,filled\", fillcolor=\"#e8eef7\"",
                ),
                false => (
                    format!(
                        "{:.6}",
                        Condition::from_edge(self, node_index, nodes[node_index].left_child())
                    ),
                    "",
                ),
            };
            // Graphviz interprets both backslashes and HTML entities in a label.
            let label = label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            dot += &format!("  {id} [label=\"{label}\"{style}];\n");
            if let Some(parent) = parent {
                let answer = if node_index == nodes[parent].left_child() { "yes" } else { "no" };
                dot += &format!("  {} -> {id} [label=\" {answer}\"];\n", ids[parent]);
            }
        }
        dot + "}\n"
    }
}
