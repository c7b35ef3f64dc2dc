//! `TreeBuilder` and the loader reject every invalid node.

use learner::{Model, Result};
use tree_core::{LeafKind, Node, Tree, TreeBuilder, to_ordered_bits};

use crate::fixtures::{categorical_rule, make_schema, threshold_rule};

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn checked_methods_reject_invalid_arguments() -> Result<()> {
    assert_error(
        TreeBuilder::new(&make_schema(Some(3)), LeafKind::BinaryProbability),
        "the leaf kind",
    );
    let mut builder = TreeBuilder::new(&make_schema(Some(3)), LeafKind::ClassDistribution)?;
    assert_error(builder.split_leaf(1, &threshold_rule(0, 1.0)), "node_index is 1");
    assert_error(builder.split_leaf(0, &threshold_rule(3, 1.0)), "below 3");
    assert_error(builder.split_leaf(0, &threshold_rule(0, f64::NAN)), "is NaN");
    assert_error(builder.split_leaf(0, &threshold_rule(1, 1.0)), "numeric");
    assert_error(builder.split_leaf(0, &categorical_rule(0, &[0])), "categorical");
    for categories in [&[][..], &[5], &[2, 1], &[1, 1]] {
        assert_error(
            builder.split_leaf(0, &categorical_rule(1, categories)),
            "strictly ascending and below 5",
        );
    }
    assert_error(builder.set_leaf_value(0, 1.0), "Scalar");
    assert_error(builder.set_leaf_probabilities(0, &[(3, 1.0)]), "below 3");
    assert_error(builder.set_leaf_probabilities(0, &[(0, 1.5)]), "from 0 to 1");
    builder.split_leaf(0, &threshold_rule(0, 1.0))?;
    assert_error(builder.split_leaf(0, &threshold_rule(0, 1.0)), "the index of a leaf");
    assert_eq!(builder.finish()?.leaves(), 2);

    let mut builder = TreeBuilder::new(&make_schema(None), LeafKind::Scalar)?;
    assert_error(builder.set_leaf_value(0, f64::INFINITY), "finite");
    assert_error(builder.set_leaf_probabilities(0, &[(0, 1.0)]), "the leaf kind is Scalar");
    Ok(())
}

#[test]
fn finish_rejects_invalid_packed_nodes() -> Result<()> {
    let mut stump = TreeBuilder::new(&make_schema(Some(3)), LeafKind::ClassDistribution)?;
    stump.split_leaf(0, &threshold_rule(0, 1.0))?;
    let finish_with_node = |node_index, node| {
        let mut builder = stump.clone();
        builder.set_node(node_index, node);
        builder.finish()
    };
    let make_split =
        |column, left_child| Node::new_threshold(column, to_ordered_bits(1.0), false, left_child);
    assert_error(finish_with_node(0, make_split(0, 2)), "two later nodes");
    assert_error(finish_with_node(2, make_split(0, 0)), "two later nodes");
    assert_error(finish_with_node(1, make_split(0, 1)), "children follow");
    assert_error(finish_with_node(0, make_split(3, 1)), "below 3");
    for column in [1, 2] {
        let foreign_node = stump.clone().encode_categorical_split(column, &[1], true, 1);
        assert_error(finish_with_node(0, foreign_node), "this builder encoded");
    }
    for payload in [3, 1 << 32] {
        let mut builder = stump.clone();
        builder.set_leaf_payload(1, payload);
        assert_error(builder.finish(), "the class list of a leaf");
    }
    stump.add_leaves([0, 0]);
    assert_error(stump.finish(), "the child of an earlier node");
    Ok(())
}

#[test]
fn view_and_loader_return_the_nodes_that_were_built() -> Result<()> {
    let schema = make_schema(Some(3));
    let mut builder = TreeBuilder::new(&schema, LeafKind::ClassDistribution)?;
    let (rules, probabilities) =
        ([categorical_rule(2, &[7, 99]), categorical_rule(1, &[4])], [(0, 0.25), (2, 0.75)]);
    let [left, right] = builder.split_leaf(TreeBuilder::ROOT, &rules[0])?;
    builder.split_leaf(right, &rules[1])?;
    builder.set_leaf_probabilities(left, &probabilities)?;
    let tree = builder.finish()?;
    let part = tree.to_part()?;
    for tree in [Tree::restore(&part, &schema)?, tree] {
        let [left, right] = tree.root().children().unwrap();
        assert_eq!((tree.depth(), tree.leaves()), (2, 3));
        assert_eq!([tree.root(), right].map(|node| node.split_rule().unwrap()), rules);
        assert_eq!(
            (left.leaf_probabilities(), left.leaf_value()),
            (Some(probabilities.to_vec()), None)
        );
    }
    for len in 0..part.state.len() {
        let mut truncated = part.clone();
        truncated.state.truncate(len);
        assert!(Tree::restore(&truncated, &schema).is_err(), "{len} bytes");
    }
    assert_error(Tree::restore(&part, &make_schema(Some(2))), "invalid node");
    Ok(())
}
