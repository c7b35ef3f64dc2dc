//! The node order and the leaf labels that all export formats use.

use learner::Fact;

use crate::inspect::condition::QuotedName;
use crate::tree::Tree;

/// The parent, index and depth of each node, in preorder.
pub fn preorder_with_parents(tree: &Tree) -> impl Iterator<Item = (Option<usize>, usize, usize)> {
    let mut ancestors = Vec::new();
    tree.structure().preorder().map(move |(node_index, depth)| {
        ancestors.truncate(depth);
        let parent = ancestors.last().copied();
        ancestors.push(node_index);
        (parent, node_index, depth)
    })
}

/// A leaf's value, or its most probable class with its probability if that is below 1.
pub fn format_leaf(tree: &Tree, node_index: usize) -> String {
    let payload = tree.structure().nodes[node_index].payload();
    let Some(classes) = tree.schema().classes().filter(|_| tree.predicts_target()) else {
        return learner::text::format_number(f64::from_bits(payload), 6);
    };
    let (mut top_class, mut top_probability) = (0, 0.0);
    tree.structure().for_each_score(payload, |class, probability| {
        if probability > top_probability {
            (top_class, top_probability) = (class, probability);
        }
    });
    let name = QuotedName(&classes.names()[top_class]);
    if top_probability == 1.0 {
        name.to_string()
    } else {
        format!("{name} ({})", Fact::Number(top_probability))
    }
}
