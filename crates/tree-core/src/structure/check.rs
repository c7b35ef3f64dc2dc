//! Validation of nodes against a schema, shared by the builder and the model file's loader.

use learner::{Error, Result, Schema};

use super::leaf::{LeafKind, decode_top_class, get_table_offset};
use super::node::{MAX_BITSET_CATEGORIES, Node};
use super::rule::SplitRule;
use super::storage::TreeStructure;

#[inline(always)]
pub fn check_rule(schema: &Schema, rule: &SplitRule) -> Result<()> {
    let Some(column) = schema.columns().get(rule.column()) else {
        let allowed = format!("below {}", schema.columns().len());
        return Err(Error::invalid("the column index of a split", rule.column(), allowed));
    };
    let invalid_column = |allowed| {
        Err(Error::invalid("the column of a split", format!("{:?}", column.name), allowed))
    };
    match (rule, column.levels()) {
        (SplitRule::Threshold { threshold, .. }, None) if threshold.is_nan() => {
            Err(Error::invalid("the threshold of a split", threshold, "a number"))
        }
        (SplitRule::Threshold { .. }, None) => Ok(()),
        (SplitRule::Threshold { .. }, Some(_)) => invalid_column("numeric for a threshold"),
        (SplitRule::Categorical { .. }, None) => invalid_column("categorical for a category set"),
        (SplitRule::Categorical { categories, .. }, Some(levels)) => {
            check_indices("the category list of a split", categories.iter().copied(), levels.len())
        }
    }
}

#[inline(always)]
pub fn check_leaf_value(leaf_kind: LeafKind, value: f64) -> Result<()> {
    if leaf_kind != LeafKind::Scalar {
        return Err(Error::invalid(
            "the leaf kind",
            format!("{leaf_kind:?}"),
            "Scalar for a leaf value",
        ));
    }
    if !value.is_finite() {
        return Err(Error::invalid("the value of a leaf", value, "finite"));
    }
    Ok(())
}

#[inline(always)]
pub fn check_leaf_probabilities(
    schema: &Schema,
    leaf_kind: LeafKind,
    probabilities: &[(u32, f64)],
) -> Result<()> {
    if leaf_kind == LeafKind::Scalar {
        return Err(Error::invalid(
            "the leaf kind",
            "Scalar",
            "a classification kind for class probabilities",
        ));
    }
    check_indices(
        "the class list of a leaf",
        probabilities.iter().map(|&(class, _)| class),
        schema.outputs(),
    )?;
    probabilities.iter().try_for_each(|&(_, probability)| check_probability(probability))
}

#[inline]
fn check_probability(probability: f64) -> Result<()> {
    match (0.0..=1.0).contains(&probability) {
        true => Ok(()),
        false => Err(Error::invalid("a class probability", probability, "from 0 to 1")),
    }
}

#[inline]
fn check_indices(
    name: &str,
    indices: impl Iterator<Item = u32> + Clone,
    limit: usize,
) -> Result<()> {
    if indices.clone().is_sorted_by(|a, b| a < b)
        && indices.clone().last().is_some_and(|last| (last as usize) < limit)
    {
        return Ok(());
    }
    // A damaged file can hold a list of any length.
    let first_indices = Vec::from_iter(indices.take(20));
    Err(Error::invalid(
        name,
        format!("{first_indices:?}"),
        format!("nonempty, strictly ascending and below {limit}"),
    ))
}

/// Checks every node, and that the nodes form one tree. Returns its depth.
///
/// Unchecked traversal relies on this: children are in range, key slots lie within a row's keys, a leaf
/// tests the sentinel column, and `has_categorical_splits` is set if any node is categorical.
pub fn check_structure(structure: &TreeStructure, schema: &Schema) -> Result<usize> {
    let (mut depths, mut probabilities) = (vec![None; structure.nodes.len()], Vec::new());
    depths[0] = Some(0);
    for (node_index, &node) in structure.nodes.iter().enumerate() {
        let invalid_node = |allowed| {
            Err(Error::invalid(format!("node {node_index}"), format!("{node:?}"), allowed))
        };
        let Some(depth) = depths[node_index] else {
            return invalid_node("the child of an earlier node");
        };
        let left = node.left_child();
        if left == node_index {
            if node != Node::new_leaf(node_index, node.payload, structure.column_count) {
                return invalid_node("a split whose children follow it");
            }
            check_leaf(structure, schema, node.payload, &mut probabilities)?;
            continue;
        }
        let Some(children @ [None, None]) = depths.get_mut(left..left + 2) else {
            return invalid_node("the only parent of two later nodes");
        };
        children.fill(Some(depth + 1));
        let category_count = schema
            .columns()
            .get(node.column())
            .and_then(|column| column.levels())
            .map_or(0, |levels| levels.len());
        let is_set_valid = structure.has_categorical_splits
            && node.has_sparse_set() == (category_count > MAX_BITSET_CATEGORIES)
            && (!node.has_sparse_set() || structure.contains_sparse_set(node));
        if node.is_categorical() && !is_set_valid {
            return invalid_node("a categorical split that this builder encoded");
        }
        check_rule(schema, &structure.split_rule(node_index).expect("the node is internal"))?;
    }
    Ok(depths.into_iter().flatten().max().unwrap_or(0))
}

fn check_leaf(
    structure: &TreeStructure,
    schema: &Schema,
    payload: u64,
    probabilities: &mut Vec<(u32, f64)>,
) -> Result<()> {
    let leaf_kind = structure.leaf_kind;
    match leaf_kind {
        LeafKind::Scalar => check_leaf_value(leaf_kind, f64::from_bits(payload)),
        LeafKind::BinaryProbability => check_probability(f64::from_bits(payload)),
        LeafKind::ClassDistribution => {
            probabilities.clear();
            if get_table_offset(payload).is_none_or(|offset| offset < structure.probabilities.len())
            {
                structure.for_each_score(payload, |class, probability| {
                    probabilities.push((class as u32, probability))
                });
            }
            check_leaf_probabilities(schema, leaf_kind, probabilities)?;
            check_leaf_probabilities(schema, leaf_kind, &[(decode_top_class(payload) as u32, 1.0)])
        }
    }
}
