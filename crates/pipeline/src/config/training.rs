//! The model to fit and how to score it.

use serde::{Deserialize, Serialize};
use stacking::{Scheme, Weighting};

use crate::config::columns::ColumnConfig;
use crate::config::learner_spec::{LearnerKind, LearnerSpec};
use crate::config::params::{BaggingParams, ClassSampling, ClassWeightRule, TreeParams};
use crate::error::{Error, Result, require};

const DEFAULT_FOLD_COUNT: usize = 5;

/// Everything that determines a fitted model and its scores, apart from the data.
///
/// It is plain data, and the same configuration and table give the same model bytes everywhere.
///
/// ```
/// use pipeline::{ModelKind, TrainingConfig};
///
/// let mut config = TrainingConfig::new("price");
/// config.model = ModelKind::Forest;
/// config.tree.min_samples_leaf = Some(5);
/// let json = serde_json::to_string(&config)?;
/// assert_eq!(serde_json::from_str::<TrainingConfig>(&json)?, config);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingConfig {
    /// The roles of the columns.
    pub columns: ColumnConfig,
    /// The kind of model.
    pub model: ModelKind,
    /// The members of a stack. If there are none, the default stack is used.
    pub members: Vec<LearnerSpec>,
    /// The loss that a stack's weights minimize.
    pub loss: Option<StackLoss>,
    /// The constraint on a stack's weights.
    pub weighting: Option<WeightConstraint>,
    /// Hyperparameters of all trees, where a member does not set its own.
    pub tree: TreeParams,
    /// Hyperparameters of all bagged members, where a member does not set its own.
    pub bagging: BaggingParams,
    /// Stores the targets of each leaf of a forest, for quantile predictions.
    pub quantiles: bool,
    /// Scores the model by refitting it on this many folds.
    pub folds: Option<usize>,
    /// Stratifies those folds by the target.
    pub stratify: bool,
    /// Repeats the cross-validation this many times.
    pub repeats: Option<usize>,
    /// The random seed.
    pub seed: u64,
}

/// The kind of model to fit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are standard, and clap would print the comments")]
pub enum ModelKind {
    #[default]
    Stack,
    Forest,
    Bagging,
    ExtraTrees,
    Tree,
}

/// The loss that a stack's weights minimize.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum StackLoss {
    /// The squared error, or in classification the Brier score
    #[default]
    Squared,
    /// Log-loss, in classification
    Log,
}

/// The constraint on a stack's weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum WeightConstraint {
    /// Non-negative, and summing to 1
    #[default]
    Simplex,
    /// Non-negative
    NonNegative,
    /// All weight on the best member
    Best,
    /// Equal weights
    Equal,
}

impl TrainingConfig {
    /// The default stack for the column `target`.
    pub fn new(target: impl Into<String>) -> Self {
        let columns = ColumnConfig { target: target.into(), ..ColumnConfig::default() };
        Self { columns, ..Self::default() }
    }

    /// Rejects settings that the model would ignore. It needs no data, so call it before reading any.
    pub fn validate(&self) -> Result<()> {
        let Self { tree, bagging, .. } = self;
        let columns = &self.columns;
        require(
            columns.count.is_none() || columns.weight.is_none(),
            "`count` cannot be combined with `weight`",
        )?;
        let is_stack = self.model == ModelKind::Stack;
        let stack_settings = [
            ("member", !self.members.is_empty()),
            ("loss", self.loss.is_some()),
            ("weighting", self.weighting.is_some()),
        ];
        require_for(&stack_settings, is_stack, "`model=stack`")?;
        self.resolve_weighting()?;
        // A stack's weights would go to whichever member best undoes the reweighting.
        let reweights_classes =
            !tree.class_weight.is_empty() || bagging.bag_classes == Some(ClassSampling::Equal);
        require(
            !(is_stack && reweights_classes),
            "`class_weight` and `bag_classes=equal` need another `model` than stack; \
             for a stack, give rows a `weight`, or set `threshold` when predicting",
        )?;
        require(
            tree.class_weight.len() < 2 || !tree.class_weight.contains(&ClassWeightRule::Balanced),
            "`class_weight=balanced` cannot be combined with another `class_weight`",
        )?;
        self.require_forest("quantiles", self.quantiles)?;
        let bagging_settings = [
            ("trees", bagging.trees.is_some()),
            ("max_samples", bagging.max_samples.is_some()),
            ("no_replacement", bagging.replacement.is_some()),
            ("bag_classes", bagging.bag_classes.is_some()),
        ];
        let is_bagged = self.has_member(LearnerKind::is_bagged);
        require_for(&bagging_settings, is_bagged, "a forest, bagging or extra-trees")?;
        require(
            *tree == TreeParams::default() || self.has_member(LearnerKind::has_trees),
            "`max_depth` and the other tree settings need a member with trees",
        )
    }

    /// Rejects `setting`, if it `is_set`, unless the model is one bagged ensemble of trees.
    pub(crate) fn require_forest(&self, setting: &str, is_set: bool) -> Result<()> {
        let is_forest = !matches!(self.model, ModelKind::Stack | ModelKind::Tree);
        require_for(&[(setting, is_set)], is_forest, "`model=forest`, bagging or extra-trees")
    }

    /// Whether a member's kind satisfies `predicate`. The default stack always has a forest.
    pub(crate) fn has_member(&self, predicate: fn(LearnerKind) -> bool) -> bool {
        match self.get_explicit_members() {
            Some(members) => members.iter().any(|member| predicate(member.kind)),
            None => predicate(LearnerKind::Forest),
        }
    }

    /// `None` for the default stack. A model that is not a stack is its own only member.
    pub(crate) fn get_explicit_members(&self) -> Option<Vec<LearnerSpec>> {
        let kind = match self.model {
            ModelKind::Stack => return (!self.members.is_empty()).then(|| self.members.clone()),
            ModelKind::Forest => LearnerKind::Forest,
            ModelKind::Bagging => LearnerKind::Bagging,
            ModelKind::ExtraTrees => LearnerKind::ExtraTrees,
            ModelKind::Tree => LearnerKind::Tree,
        };
        Some(vec![LearnerSpec::from_kind(kind)])
    }

    pub(crate) fn resolve_weighting(&self) -> Result<Weighting> {
        Ok(match (self.weighting.unwrap_or_default(), self.loss.unwrap_or_default()) {
            (WeightConstraint::Simplex, StackLoss::Log) => Weighting::LogLoss,
            (_, StackLoss::Log) => {
                return Err(Error::invalid_config("`loss=log` needs `weighting=simplex`"));
            }
            (WeightConstraint::Simplex, _) => Weighting::Simplex,
            (WeightConstraint::NonNegative, _) => Weighting::NonNegative,
            (WeightConstraint::Best, _) => Weighting::Best,
            (WeightConstraint::Equal, _) => Weighting::Equal,
        })
    }

    pub(crate) fn fold_count(&self) -> usize {
        self.folds.unwrap_or(DEFAULT_FOLD_COUNT)
    }

    /// The cross-validation scheme for the model as a whole.
    pub(crate) fn resolve_scheme(&self) -> Scheme {
        let (folds, stratified) = (self.fold_count(), self.stratify);
        match (self.folds, self.repeats) {
            (_, Some(repeats)) => Scheme::Repeated { folds, repeats, stratified },
            _ if stratified => Scheme::Stratified(folds),
            (Some(_), None) => Scheme::Folds(folds),
            (None, None) => Scheme::ShortcutOrFolds(folds),
        }
    }
}

/// Each setting comes with whether it is set.
pub(crate) fn require_for(
    settings: &[(&str, bool)],
    is_met: bool,
    requirement: &str,
) -> Result<()> {
    match settings.iter().find(|&&(_, is_set)| is_set && !is_met) {
        Some((name, _)) => Err(Error::invalid_config(format!("`{name}` needs {requirement}"))),
        None => Ok(()),
    }
}
