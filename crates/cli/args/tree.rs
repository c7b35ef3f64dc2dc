//! Flags for the hyperparameters of trees and of bagging.

use pipeline::{
    BaggingParams, ClassSampling, ClassWeightRule, ColumnCount, CriterionKind, PruningRule,
    SampleSize, TreeParams,
};

use crate::args::parsers::build_count_parser;

#[derive(clap::Args)]
#[command(next_help_heading = "Trees")]
pub struct TreeArgs {
    /// Columns sampled for each split; in a stack, for its forest [default: in classification, sqrt
    /// for a forest or extra trees; in regression, a third for a forest; otherwise all]
    #[arg(long, value_name = "all|sqrt|N|0.33")]
    max_features: Option<ColumnCount>,
    /// Columns sampled once for each tree [default: all]
    #[arg(long, value_name = "all|sqrt|N|0.33")]
    subspace: Option<ColumnCount>,
    /// The maximum number of splits from root to leaf [default: no limit]
    #[arg(long, value_name = "N", value_parser = build_count_parser(1))]
    max_depth: Option<usize>,
    /// The minimum number of rows in a leaf [default: 1; 2 or 3 in the default regression stack;
    /// 5 with --quantiles]
    #[arg(long, value_name = "N", value_parser = build_count_parser(1))]
    min_samples_leaf: Option<usize>,
    /// The maximum number of leaves, grown best first [default: no limit]
    #[arg(long, value_name = "N", value_parser = build_count_parser(1))]
    max_leaf_nodes: Option<usize>,
    /// The impurity that splits minimize [default: gini, or squared-error]
    #[arg(long)]
    criterion: Option<CriterionKind>,
    /// Prune trees: to the minimum cross-validated error, to within one standard error of that, or
    /// with this cost for each leaf
    #[arg(long, value_name = "best|1se|ALPHA")]
    prune: Option<PruningRule>,
    /// Give all classes the same total weight, or weight one class; the latter may be repeated
    #[arg(long, value_name = "balanced|CLASS=W", allow_hyphen_values = true)]
    class_weight: Vec<ClassWeightRule>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Bagging")]
pub struct BaggingArgs {
    /// Trees in each forest or bagged model [default: 100]
    #[arg(long, value_name = "N", value_parser = build_count_parser(1))]
    trees: Option<usize>,
    /// Rows sampled for each tree: a number, or with a decimal point a fraction [default: 1.0;
    /// 0.632 without replacement; 0.8 without replacement in the default regression stack]
    #[arg(long, value_name = "N|0.5")]
    max_samples: Option<SampleSize>,
    /// Sample rows without replacement
    #[arg(long)]
    no_replacement: bool,
    /// Sample each class separately
    #[arg(long, value_name = "HOW")]
    bag_classes: Option<ClassSampling>,
}

impl TreeArgs {
    pub fn to_params(&self) -> TreeParams {
        TreeParams {
            max_features: self.max_features,
            subspace: self.subspace,
            max_depth: self.max_depth,
            min_samples_leaf: self.min_samples_leaf,
            max_leaf_nodes: self.max_leaf_nodes,
            criterion: self.criterion,
            prune: self.prune,
            class_weight: self.class_weight.clone(),
            cardinality_penalty: None,
        }
    }
}

impl BaggingArgs {
    pub fn to_params(&self) -> BaggingParams {
        BaggingParams {
            trees: self.trees,
            max_samples: self.max_samples,
            replacement: self.no_replacement.then_some(false),
            bag_classes: self.bag_classes,
        }
    }
}
