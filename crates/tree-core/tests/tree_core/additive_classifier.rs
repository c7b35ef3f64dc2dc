//! A model in the style of gradient boosting: the logistic function of a sum of margin trees.

use std::ops::Range;
use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::ndarray::array;
use learner::{AnyModel, Dataset, Fitted, Model, Result, Rows, Schema};
use tree_core::{
    LeafKind, LeafPayload, LeafSink, SplitRule, Tree, TreeBuilder, as_scalars, predict_leaves,
};

use crate::fixtures::{categorical_rule, make_schema, threshold_rule};

struct AdditiveClassifier {
    base_margin: f64,
    trees: Vec<Tree>,
}

struct MarginSums(Vec<f64>);

impl LeafSink for MarginSums {
    fn add_tree(&mut self, _: usize, leaves: &[LeafPayload]) {
        self.0.iter_mut().zip(as_scalars(leaves)).for_each(|(sum, margin)| *sum += margin);
    }

    fn add_row(&mut self, row: usize, _: Range<usize>, leaves: &[LeafPayload]) {
        as_scalars(leaves).iter().for_each(|margin| self.0[row] += margin);
    }
}

impl Model for AdditiveClassifier {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.score_rows(Rows::one(row), scores);
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        let mut sums = MarginSums(vec![self.base_margin; rows.len()]);
        predict_leaves(&self.trees, rows, &mut sums);
        for (scores, margin) in scores.chunks_mut(2).zip(sums.0) {
            scores.copy_from_slice(&[sigmoid(-margin), sigmoid(margin)]);
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(
            "additive",
            &self.base_margin,
            self.trees.iter().map(Tree::to_part).collect::<Result<_>>()?,
        )
    }
}

fn sigmoid(margin: f64) -> f64 {
    1.0 / (1.0 + (-margin).exp())
}

fn restore_classifier(part: &Part, schema: &Arc<Schema>, _: &Kinds) -> Result<AnyModel> {
    let trees = part
        .members
        .iter()
        .map(|member| Tree::restore_with_leaf_kind(member, schema, LeafKind::Scalar));
    Ok(AnyModel::new(AdditiveClassifier {
        base_margin: part.state()?,
        trees: trees.collect::<Result<_>>()?,
    }))
}

fn build_stump(schema: &Arc<Schema>, rule: &SplitRule, margins: [f64; 2]) -> Result<Tree> {
    let mut builder = TreeBuilder::new(schema, LeafKind::Scalar)?;
    for (leaf, margin) in builder.split_leaf(TreeBuilder::ROOT, rule)?.into_iter().zip(margins) {
        builder.set_leaf_value(leaf, margin)?;
    }
    builder.finish()
}

#[test]
fn additive_classifier_builds_predicts_saves_and_loads() -> Result<()> {
    let x = array![[1.0, 0.0], [1.0, 1.0], [5.0, 2.0], [f64::NAN, 1.0]];
    let data = Dataset::classification(&x, ["no", "no", "yes", "yes"])?
        .with_categorical("x1", ["a", "b", "c"])?;
    let trees = vec![
        build_stump(data.schema(), &threshold_rule(0, 3.0), [-2.0, 3.0])?,
        build_stump(data.schema(), &categorical_rule(1, &[1]), [0.25, -1.5])?,
    ];
    let model = Fitted::new(AdditiveClassifier { base_margin: 0.5, trees }, &data);
    let expected = [-1.25, -3.0, 3.75, 2.0].map(sigmoid);
    assert_eq!(model.scores(&x)?.column(1).to_vec(), expected);
    assert_eq!(model.predict(&x)?, ["no", "no", "yes", "yes"]);

    let mut scores = [0.0; 2];
    model.score_row(&[5.0, 2.0], &mut scores);
    assert_eq!(scores[1], expected[2]);

    let bytes = model.to_bytes()?;
    let loaded = Kinds::new().with("additive", restore_classifier).load_bytes(&bytes)?;
    assert_eq!(loaded.scores(&x)?, model.scores(&x)?);
    assert_eq!(loaded.to_bytes()?, bytes);
    Ok(())
}

#[test]
fn margin_tree_is_never_read_as_probabilities() -> Result<()> {
    for class_count in [2, 3] {
        let schema = make_schema(Some(class_count));
        let tree = build_stump(&schema, &threshold_rule(0, 3.0), [-2.0, 3.0])?;
        let (mut scores, part) = (vec![0.0; class_count], tree.to_part()?);
        tree.score_row(&[0.0; 3], &mut scores);
        assert!(scores.iter().all(|score| score.is_nan()), "{scores:?}");
        assert_eq!(tree.to_text(), "x0 <= 3: -2 [leaf 0]\nx0 > 3 or missing: 3 [leaf 1]\n");
        assert_eq!(part.kind, Tree::MARGIN_KIND);
        assert!(Tree::restore(&part, &schema).is_err());
        assert!(Tree::restore(&Part { kind: Tree::KIND.into(), ..part }, &schema).is_err());
    }
    Ok(())
}
