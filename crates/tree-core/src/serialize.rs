//! A tree in the model file: its nodes in preorder.
//!
//! Preorder needs no child indices, and does not depend on the order of the nodes in memory. The
//! part's kind string and the schema determine the [`LeafKind`].

use std::sync::Arc;

use learner::file::Part;
use learner::{Error, Result, Schema};
use serde::{Deserialize, Serialize};

use crate::structure::builder::TreeBuilder;
use crate::structure::leaf::LeafKind;
use crate::structure::rule::SplitRule;
use crate::tree::Tree;

// Postcard numbers variants by position, so new ones go last. A list is the last field of its variant
// and starts with its length, so it is written as a slice, but read as a length and then its elements.
#[derive(Serialize, Deserialize)]
enum NodeRecord<Probabilities = usize, Categories = usize> {
    Value(f64),
    Class(u32),
    Probabilities(Probabilities),
    MissingRight { column: u32, threshold: f64 },
    MissingLeft { column: u32, threshold: f64 },
    Categorical { column: u32, default_left: bool, categories: Categories },
}

pub fn serialize_tree(tree: &Tree) -> Result<Part> {
    let (structure, kind) = (tree.structure(), get_part_kind(tree.schema(), tree.leaf_kind()));
    let mut part = Part::new(kind, &structure.nodes.len(), Vec::new())?;
    let mut probabilities = Vec::new();
    for (node_index, _) in structure.preorder() {
        let (rule, payload) =
            (structure.split_rule(node_index), structure.nodes[node_index].payload());
        let record = match rule {
            None if tree.leaf_kind() == LeafKind::Scalar => {
                NodeRecord::Value(f64::from_bits(payload))
            }
            None => {
                probabilities.clear();
                structure.for_each_score(payload, |class, probability| {
                    probabilities.push((class as u32, probability));
                });
                match probabilities[..] {
                    [(class, 1.0)] => NodeRecord::Class(class),
                    _ => NodeRecord::Probabilities(&probabilities[..]),
                }
            }
            Some(SplitRule::Threshold { column, threshold, missing_left }) => match missing_left {
                true => NodeRecord::MissingLeft { column: column as u32, threshold },
                false => NodeRecord::MissingRight { column: column as u32, threshold },
            },
            Some(SplitRule::Categorical { column, ref categories, default_left }) => {
                NodeRecord::Categorical {
                    column: column as u32,
                    default_left,
                    categories: &categories[..],
                }
            }
        };
        part.append(&record)?;
    }
    Ok(part)
}

fn get_part_kind(schema: &Schema, leaf_kind: LeafKind) -> &'static str {
    if leaf_kind == LeafKind::for_schema(schema) { Tree::KIND } else { Tree::MARGIN_KIND }
}

impl Tree {
    /// The kind, in a model file, of a tree whose leaves are those of [`LeafKind::for_schema`].
    pub const KIND: &str = "tree";

    /// The kind of a tree with scalar leaves under a classification schema.
    pub const MARGIN_KIND: &str = "margin tree";

    /// Deserializes a tree that predicts the schema's target, and checks every node against the schema.
    pub fn restore(part: &Part, schema: &Arc<Schema>) -> Result<Self> {
        Self::restore_with_leaf_kind(part, schema, LeafKind::for_schema(schema))
    }

    /// Deserializes a tree that must have leaves of `leaf_kind`, and checks every node against the schema.
    #[allow(unsafe_code)]
    pub fn restore_with_leaf_kind(
        part: &Part,
        schema: &Arc<Schema>,
        leaf_kind: LeafKind,
    ) -> Result<Self> {
        let expected_kind = get_part_kind(schema, leaf_kind);
        if part.kind != expected_kind || !part.members.is_empty() {
            let (kind, member_count) = (&part.kind, part.members.len());
            return Err(Error::Damaged(format!(
                "expected a {expected_kind:?} without members, but found a {kind:?} with {member_count}"
            )));
        }
        const TRUNCATED: &str = "a tree is truncated";
        let mut reader = part.reader();
        let node_count = reader.read::<u32>()? as usize;
        Error::check_intact(node_count <= part.state.len(), TRUNCATED)?;

        let mut builder = TreeBuilder::new(schema, leaf_kind)?;
        builder.reserve(node_count);
        let (mut probabilities, mut pending) = (Vec::new(), vec![(TreeBuilder::ROOT, 0)]);
        let mut category_buffer = Vec::new();
        let invalid_node = |error| Error::Damaged(format!("a tree has an invalid node: {error}"));
        for _ in 0..node_count {
            let Some((node_index, depth)) = pending.pop() else {
                return Err(Error::Damaged("a tree has nodes after its last leaf".into()));
            };
            builder.record_depth(depth);
            let record: NodeRecord = reader.read()?;
            let rule = match record {
                NodeRecord::Value(value) => {
                    builder.set_leaf_value(node_index, value).map_err(invalid_node)?;
                    continue;
                }
                NodeRecord::Class(class) => {
                    builder
                        .set_leaf_probabilities(node_index, &[(class, 1.0)])
                        .map_err(invalid_node)?;
                    continue;
                }
                NodeRecord::Probabilities(len) => {
                    reader.read_list(len, &mut probabilities)?;
                    builder
                        .set_leaf_probabilities(node_index, &probabilities)
                        .map_err(invalid_node)?;
                    continue;
                }
                NodeRecord::MissingRight { column, threshold }
                | NodeRecord::MissingLeft { column, threshold } => {
                    let missing_left = matches!(record, NodeRecord::MissingLeft { .. });
                    SplitRule::Threshold { column: column as usize, threshold, missing_left }
                }
                NodeRecord::Categorical { column, default_left, categories: len } => {
                    let mut categories = std::mem::take(&mut category_buffer);
                    reader.read_list(len, &mut categories)?;
                    SplitRule::Categorical { column: column as usize, categories, default_left }
                }
            };
            let [left, right] = builder.split_leaf(node_index, &rule).map_err(invalid_node)?;
            pending.extend([(right, depth + 1), (left, depth + 1)]);
            if let SplitRule::Categorical { categories, .. } = rule {
                category_buffer = categories;
            }
        }
        reader.finish()?;
        Error::check_intact(pending.is_empty(), TRUNCATED)?;
        // SAFETY: only the builder's checked methods wrote nodes, and every depth was recorded.
        Ok(unsafe { builder.finish_unchecked() })
    }
}
