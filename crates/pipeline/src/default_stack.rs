//! The members of the default stack. docs/performance-stacking.md has their test losses.

use stacking::{Data, Linear};

use crate::config::learner_spec::{LearnerKind, LearnerSpec};
use crate::config::params::SampleSize;
use crate::config::training::TrainingConfig;
use crate::warning::Warning;

/// Logistic regression is iterative and is refitted on folds. Beyond this many terms, or this many
/// rows times terms times classes, it would take much longer than the trees.
const MAX_LOGISTIC_TERMS: usize = 256;
const MAX_LOGISTIC_WORK: usize = 5_000_000;

/// Rare categories get linear terms up to this many rows times squared terms.
const MAX_LINEAR_WORK: usize = 200_000_000;

/// A column with at most this many categories seldom wins a split by chance.
const MAX_UNPENALIZED_CATEGORIES: usize = 16;

/// A regression leaf of one row would store that row's target. Leaf sizes count copies, so the trees
/// sample without replacement.
const MIN_REGRESSION_LEAF_ROWS: usize = 2;
const REGRESSION_SAMPLE_FRACTION: f64 = 0.8;

/// The linear members extrapolate along `time_column` only.
pub(crate) fn select_members(
    config: &TrainingConfig,
    data: &Data,
    time_column: Option<usize>,
    warnings: &mut Vec<Warning>,
) -> Vec<LearnerSpec> {
    let mut members = match data.schema().classes() {
        Some(_) => ["forest", "bagging", "extra-trees:features=all"].map(parse_member).into(),
        None => select_regression_trees(config, data),
    };
    let clamp = |kind, max_term_count| {
        let mut member = LearnerSpec::from_kind(kind);
        member.params.max_term_count = Some(max_term_count);
        member.params.is_clamped = true;
        member.params.extrapolated_column = time_column;
        member
    };
    let (term_count, max_term_count) = (Linear::new().max_terms(0).terms(data), Linear::MOST_TERMS);
    if term_count <= max_term_count {
        members.push(clamp(LearnerKind::Linear, (MAX_LINEAR_WORK / data.rows()).isqrt()));
    } else {
        warnings.push(Warning::LinearMemberOmitted { term_count, max_term_count });
    }
    // One term is the intercept.
    let affordable_terms =
        (MAX_LOGISTIC_WORK / data.rows() / data.schema().outputs()).saturating_sub(1);
    let max_logistic_terms = affordable_terms.min(MAX_LOGISTIC_TERMS);
    if data.schema().classes().is_some() && term_count <= max_logistic_terms {
        members.push(clamp(LearnerKind::Logistic, max_logistic_terms));
    }
    members
}

fn select_regression_trees(config: &TrainingConfig, data: &Data) -> Vec<LearnerSpec> {
    let columns = data.schema().columns().iter();
    let max_category_count = columns.filter_map(|column| Some(column.levels()?.len())).max();
    // Bagging does best on tables with little noise. There, even small nodes gain from categorical
    // splits that the cardinality penalty would suppress.
    let has_few_categories =
        max_category_count.is_some_and(|count| (3..=MAX_UNPENALIZED_CATEGORIES).contains(&count));
    let bagging = if has_few_categories { "bagging:charge=0" } else { "bagging" };
    let forest = if config.tree.min_samples_leaf.is_some() { "forest" } else { "forest:leaf=3" };
    let mut members = Vec::from([forest, bagging, "extra-trees:features=0.5"].map(parse_member));
    for LearnerSpec { params, .. } in &mut members {
        params
            .tree
            .min_samples_leaf
            .get_or_insert(config.tree.min_samples_leaf.unwrap_or(MIN_REGRESSION_LEAF_ROWS));
        if config.bagging.max_samples.is_none() && config.bagging.replacement.is_none() {
            params.bagging.replacement = Some(false);
            params.bagging.max_samples = Some(SampleSize::Fraction(REGRESSION_SAMPLE_FRACTION));
        }
    }
    members
}

fn parse_member(text: &str) -> LearnerSpec {
    text.parse().expect("the default members are valid")
}
