//! Hyperparameters of trees and of their bootstrap samples. `None` means the default.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use stacking::{Bagging, Cart, Criterion, MaxFeatures, Pruning};

use crate::error::{Error, Result};

const DEFAULT_TREE_COUNT: usize = 100;

/// The expected fraction of distinct rows in a bootstrap sample.
const BOOTSTRAP_DISTINCT_FRACTION: f64 = 0.632;

/// Hyperparameters of a tree. Each sets the [`Cart`] method of the same name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TreeParams {
    /// Columns sampled for each split.
    pub max_features: Option<ColumnCount>,
    /// Columns sampled once for each tree.
    pub subspace: Option<ColumnCount>,
    /// The maximum number of splits from the root to a leaf.
    pub max_depth: Option<usize>,
    /// The minimum number of rows in a leaf.
    pub min_samples_leaf: Option<usize>,
    /// The maximum number of leaves, grown best first.
    pub max_leaf_nodes: Option<usize>,
    /// The impurity that splits minimize.
    pub criterion: Option<CriterionKind>,
    /// Cost-complexity pruning.
    pub prune: Option<PruningRule>,
    /// Class weights.
    pub class_weight: Vec<ClassWeightRule>,
    /// The penalty for high-cardinality columns, [`Cart::category_charge`].
    pub cardinality_penalty: Option<f64>,
}

/// Hyperparameters of bagging.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BaggingParams {
    /// The number of trees, 100 by default.
    pub trees: Option<usize>,
    /// Rows sampled for each tree: all by default, or 0.632 without replacement.
    pub max_samples: Option<SampleSize>,
    /// Whether rows are sampled with replacement, as by default.
    pub replacement: Option<bool>,
    /// Samples each class separately.
    pub bag_classes: Option<ClassSampling>,
}

/// A number of columns. Parses from `all`, `sqrt`, `5` or `0.33`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnCount {
    /// Every column.
    All,
    /// The square root of the number of columns.
    Sqrt,
    /// This many.
    Count(usize),
    /// This fraction of the columns.
    Fraction(f64),
}

/// A number of rows. Parses from `1000` or `0.5`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SampleSize {
    /// This many.
    Count(usize),
    /// This fraction of the rows.
    Fraction(f64),
}

/// How the pruning parameter alpha is chosen. Parses from `best`, `1se` or a number.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PruningRule {
    /// The minimum cross-validated error.
    Best,
    /// The smallest tree within one standard error of that minimum.
    OneStandardError,
    /// This cost for each leaf.
    Alpha(f64),
}

/// One class-weight setting. Parses from `balanced` or `CLASS=W`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClassWeightRule {
    /// Every class gets the same total weight.
    Balanced,
    /// The named class gets this weight.
    Class(String, f64),
}

/// The impurity that splits minimize.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are standard, and clap would print the comments")]
pub enum CriterionKind {
    Gini,
    Entropy,
    SquaredError,
    AbsoluteError,
    Poisson,
}

/// How many rows a tree samples from each class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum ClassSampling {
    /// In the data's proportions
    Stratified,
    /// As many from each class as the smallest class has rows
    Equal,
}

impl TreeParams {
    /// These parameters, with those of `defaults` where they are not set.
    pub(crate) fn with_defaults(&self, defaults: &Self) -> Self {
        Self {
            max_features: self.max_features.or(defaults.max_features),
            subspace: self.subspace.or(defaults.subspace),
            max_depth: self.max_depth.or(defaults.max_depth),
            min_samples_leaf: self.min_samples_leaf.or(defaults.min_samples_leaf),
            max_leaf_nodes: self.max_leaf_nodes.or(defaults.max_leaf_nodes),
            criterion: self.criterion.or(defaults.criterion),
            prune: self.prune.or(defaults.prune),
            class_weight: [&defaults.class_weight[..], &self.class_weight].concat(),
            cardinality_penalty: self.cardinality_penalty.or(defaults.cardinality_penalty),
        }
    }

    pub(crate) fn apply_to(&self, cart: Cart) -> Cart {
        let cart =
            self.max_features.map(MaxFeatures::from).into_iter().fold(cart, Cart::max_features);
        let cart = self.subspace.map(MaxFeatures::from).into_iter().fold(cart, Cart::subspace);
        let cart = self.max_depth.into_iter().fold(cart, Cart::max_depth);
        let cart = self.min_samples_leaf.into_iter().fold(cart, Cart::min_samples_leaf);
        let cart = self.max_leaf_nodes.into_iter().fold(cart, Cart::max_leaf_nodes);
        let cart = self.criterion.map(Criterion::from).into_iter().fold(cart, Cart::criterion);
        let cart = self.prune.map(Pruning::from).into_iter().fold(cart, Cart::pruning);
        let cart = self.resolve_class_weight().into_iter().fold(cart, Cart::class_weight);
        self.cardinality_penalty.into_iter().fold(cart, Cart::category_charge)
    }

    fn resolve_class_weight(&self) -> Option<stacking::ClassWeight> {
        let weights = self.class_weight.iter().map(|rule| match rule {
            ClassWeightRule::Balanced => None,
            ClassWeightRule::Class(class, weight) => Some((class.as_str(), *weight)),
        });
        match weights.collect::<Option<Vec<_>>>() {
            None => Some(stacking::ClassWeight::Balanced),
            Some(weights) if weights.is_empty() => None,
            Some(weights) => Some(stacking::ClassWeight::given(weights)),
        }
    }
}

impl BaggingParams {
    /// These parameters, with those of `defaults` where they are not set.
    pub(crate) fn with_defaults(self, defaults: Self) -> Self {
        Self {
            trees: self.trees.or(defaults.trees),
            max_samples: self.max_samples.or(defaults.max_samples),
            replacement: self.replacement.or(defaults.replacement),
            bag_classes: self.bag_classes.or(defaults.bag_classes),
        }
    }

    pub(crate) fn tree_count(self) -> usize {
        self.trees.unwrap_or(DEFAULT_TREE_COUNT)
    }

    pub(crate) fn to_bagging(self, cart: Cart) -> Bagging<Cart> {
        let has_replacement = self.replacement.unwrap_or(true);
        let bagging = Bagging::new(cart)
            .size(self.tree_count())
            .bootstrap(has_replacement)
            .stratify(self.bag_classes == Some(ClassSampling::Stratified))
            .equal_classes(self.bag_classes == Some(ClassSampling::Equal));
        let default_fraction = if has_replacement { 1.0 } else { BOOTSTRAP_DISTINCT_FRACTION };
        match self.max_samples.unwrap_or(SampleSize::Fraction(default_fraction)) {
            SampleSize::Count(count) => bagging.sample_size(count),
            SampleSize::Fraction(fraction) => bagging.max_samples(fraction),
        }
    }
}

impl From<ColumnCount> for MaxFeatures {
    fn from(count: ColumnCount) -> Self {
        match count {
            ColumnCount::All => Self::All,
            ColumnCount::Sqrt => Self::Sqrt,
            ColumnCount::Count(count) => Self::Count(count),
            ColumnCount::Fraction(fraction) => Self::Fraction(fraction),
        }
    }
}

impl From<CriterionKind> for Criterion {
    fn from(kind: CriterionKind) -> Self {
        match kind {
            CriterionKind::Gini | CriterionKind::SquaredError => Self::SquaredError,
            CriterionKind::Entropy => Self::Entropy,
            CriterionKind::AbsoluteError => Self::AbsoluteError,
            CriterionKind::Poisson => Self::Poisson,
        }
    }
}

impl From<PruningRule> for Pruning {
    fn from(rule: PruningRule) -> Self {
        match rule {
            PruningRule::Best => Self::LeastError,
            PruningRule::OneStandardError => Self::OneStandardError,
            PruningRule::Alpha(alpha) => Self::Alpha(alpha),
        }
    }
}

impl FromStr for ColumnCount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse(), text.parse()) {
            ("all", ..) => Ok(Self::All),
            ("sqrt", ..) => Ok(Self::Sqrt),
            (_, Ok(count @ 1..), _) => Ok(Self::Count(count)),
            (_, _, Ok(fraction)) if fraction > 0.0 && fraction <= 1.0 => {
                Ok(Self::Fraction(fraction))
            }
            _ => reject("all, sqrt, a number of columns, or a fraction above 0 and at most 1"),
        }
    }
}

impl FromStr for SampleSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text.parse(), text.parse()) {
            (Ok(count @ 1..), _) => Ok(Self::Count(count)),
            (_, Ok(fraction)) if fraction > 0.0 => Ok(Self::Fraction(fraction)),
            _ => reject("a number of rows, or a fraction above 0 such as 0.5"),
        }
    }
}

impl FromStr for PruningRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse()) {
            ("best", _) => Ok(Self::Best),
            ("1se", _) => Ok(Self::OneStandardError),
            (_, Ok(alpha)) if alpha >= 0.0 => Ok(Self::Alpha(alpha)),
            _ => reject("best, 1se, or a number from 0"),
        }
    }
}

impl FromStr for ClassWeightRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.rsplit_once('=').map(|(class, weight)| (class, weight.trim().parse())) {
            None if text == "balanced" => Ok(Self::Balanced),
            Some((class, Ok(weight))) if weight > 0.0 => Ok(Self::Class(class.into(), weight)),
            _ => reject("balanced, or a class and a weight above 0, such as fraud=20"),
        }
    }
}

fn reject<T>(expected: &str) -> Result<T> {
    Err(Error::InvalidInput(format!("the value must be {expected}")))
}
