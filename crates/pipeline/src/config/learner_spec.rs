//! A learner and its hyperparameters, written as `forest` or `forest:leaf=5`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use stacking::{
    AnyLearner, Bagging, Cart, Clamped, Constant, Data, Linear, Logistic, MaxFeatures, Neighbours,
    Splitter,
};

use crate::config::params::{BaggingParams, CriterionKind, TreeParams};
use crate::error::{Error, Result};

/// The built-in learners.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LearnerKind {
    Forest,
    Bagging,
    ExtraTrees,
    Tree,
    Linear,
    Logistic,
    Neighbours,
    Constant,
}

const LEARNER_NAMES: [(&str, LearnerKind); 8] = [
    ("forest", LearnerKind::Forest),
    ("bagging", LearnerKind::Bagging),
    ("extra-trees", LearnerKind::ExtraTrees),
    ("tree", LearnerKind::Tree),
    ("linear", LearnerKind::Linear),
    ("logistic", LearnerKind::Logistic),
    ("neighbours", LearnerKind::Neighbours),
    ("constant", LearnerKind::Constant),
];

const CRITERION_NAMES: [(&str, CriterionKind); 5] = [
    ("gini", CriterionKind::Gini),
    ("entropy", CriterionKind::Entropy),
    ("squared-error", CriterionKind::SquaredError),
    ("absolute-error", CriterionKind::AbsoluteError),
    ("poisson", CriterionKind::Poisson),
];

/// A member of a stack. It parses from, and serializes as, text such as `forest:leaf=5:trees=300`.
///
/// ```
/// let member: pipeline::LearnerSpec = "forest:leaf=5".parse()?;
/// assert_eq!(member.name(), "forest:leaf=5");
/// assert!("linear:leaf=5".parse::<pipeline::LearnerSpec>().is_err());
/// # Ok::<(), pipeline::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct LearnerSpec {
    pub(crate) name: String,
    pub(crate) kind: LearnerKind,
    pub(crate) params: LearnerParams,
}

/// `None` means the learner's default.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct LearnerParams {
    pub tree: TreeParams,
    pub bagging: BaggingParams,
    pub alpha: Option<f64>,
    pub tunes_alpha: bool,
    pub max_term_count: Option<usize>,
    /// Whether a linear learner is wrapped in [`Clamped`].
    pub is_clamped: bool,
    pub extrapolated_column: Option<usize>,
    pub neighbor_count: Option<usize>,
    pub weights_by_distance: bool,
}

impl LearnerKind {
    pub fn is_bagged(self) -> bool {
        matches!(self, Self::Forest | Self::Bagging | Self::ExtraTrees)
    }

    pub fn has_trees(self) -> bool {
        self.is_bagged() || self == Self::Tree
    }
}

impl LearnerSpec {
    /// The text that it was parsed from, which names it in summaries.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn from_kind(kind: LearnerKind) -> Self {
        let entry = LEARNER_NAMES.iter().find(|(_, known)| *known == kind);
        let (name, _) = entry.expect("every kind has a name");
        Self { name: (*name).to_owned(), kind, params: LearnerParams::default() }
    }

    pub(crate) fn to_cart(&self) -> Cart {
        let randomized = Cart::new().max_features(MaxFeatures::Auto);
        self.params.tree.apply_to(match self.kind {
            LearnerKind::Forest => randomized,
            LearnerKind::ExtraTrees => randomized.splitter(Splitter::Random),
            _ => Cart::new(),
        })
    }

    pub(crate) fn to_bagging(&self) -> Bagging<Cart> {
        self.params.bagging.to_bagging(self.to_cart())
    }

    pub(crate) fn to_learner(&self) -> AnyLearner {
        let LearnerParams { alpha, neighbor_count, max_term_count, .. } = self.params;
        match self.kind {
            LearnerKind::Forest | LearnerKind::Bagging | LearnerKind::ExtraTrees => {
                AnyLearner::new(self.to_bagging())
            }
            LearnerKind::Tree => AnyLearner::new(self.to_cart()),
            LearnerKind::Linear => {
                let linear = match self.params.tunes_alpha {
                    true => Linear::tuned(),
                    false => alpha.map_or_else(Linear::new, Linear::ridge),
                };
                self.clamp(AnyLearner::new(
                    max_term_count.into_iter().fold(linear, Linear::max_terms),
                ))
            }
            LearnerKind::Logistic => {
                let logistic = alpha.into_iter().fold(Logistic::new(), Logistic::alpha);
                self.clamp(AnyLearner::new(
                    max_term_count.into_iter().fold(logistic, Logistic::max_terms),
                ))
            }
            LearnerKind::Neighbours => {
                let learner = Neighbours::new().by_distance(self.params.weights_by_distance);
                AnyLearner::new(neighbor_count.into_iter().fold(learner, Neighbours::count))
            }
            LearnerKind::Constant => AnyLearner::new(Constant),
        }
    }

    fn clamp(&self, learner: AnyLearner) -> AnyLearner {
        match self.params.is_clamped {
            true => {
                AnyLearner::new(Clamped::new(learner).extrapolate(self.params.extrapolated_column))
            }
            false => learner,
        }
    }

    /// Whether its held-out scores are expected to need refits. This only sizes progress estimates.
    pub(crate) fn expects_refits(&self, data: &Data) -> bool {
        let holds_out_groups = self.kind.is_bagged() || self.kind == LearnerKind::Logistic;
        (self.kind == LearnerKind::Tree && !self.to_cart().supports_exact_leave_one_out())
            || data.times().is_some()
            || (data.groups().is_some() && !holds_out_groups)
    }

    pub(crate) fn bagged_tree_count(&self) -> usize {
        if self.kind.is_bagged() { self.params.bagging.tree_count() } else { 0 }
    }
}

impl LearnerParams {
    /// Returns false if learners of this kind have no such key.
    fn set(&mut self, kind: LearnerKind, key: &str, value: &str) -> Result<bool> {
        let (tree, bagging) = (&mut self.tree, &mut self.bagging);
        let (has_trees, is_bagged) = (kind.has_trees(), kind.is_bagged());
        let is_linear = matches!(kind, LearnerKind::Linear | LearnerKind::Logistic);
        match key {
            "trees" if is_bagged => bagging.trees = Some(parse_count(key, value)?),
            "samples" if is_bagged => bagging.max_samples = Some(parse_value(key, value)?),
            "depth" if has_trees => tree.max_depth = Some(parse_count(key, value)?),
            "leaf" if has_trees => tree.min_samples_leaf = Some(parse_count(key, value)?),
            "leaves" if has_trees => tree.max_leaf_nodes = Some(parse_count(key, value)?),
            "features" if has_trees => tree.max_features = Some(parse_value(key, value)?),
            "subspace" if has_trees => tree.subspace = Some(parse_value(key, value)?),
            "prune" if has_trees => tree.prune = Some(parse_value(key, value)?),
            "criterion" if has_trees => {
                tree.criterion = Some(parse_choice("a criterion", value, &CRITERION_NAMES)?);
            }
            "charge" if has_trees => tree.cardinality_penalty = Some(parse_penalty(key, value)?),
            "alpha" if kind == LearnerKind::Linear && value == "tuned" => self.tunes_alpha = true,
            "alpha" if is_linear => self.alpha = Some(parse_penalty(key, value)?),
            "k" if kind == LearnerKind::Neighbours => {
                self.neighbor_count = Some(parse_count(key, value)?);
            }
            "vote" if kind == LearnerKind::Neighbours => {
                let choices = [("equal", false), ("distance", true)];
                self.weights_by_distance = parse_choice(key, value, &choices)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl FromStr for LearnerSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut segments = text.split(':');
        let name = match segments.next().unwrap_or_default() {
            "ridge" => "linear",
            "neighbors" | "knn" => "neighbours",
            name => name,
        };
        let kind = parse_choice("a member", name, &LEARNER_NAMES)?;
        let mut params = LearnerParams::default();
        for segment in segments {
            let (key, value) = segment.split_once('=').unwrap_or((segment, ""));
            if !params.set(kind, key, value)? {
                return Err(Error::InvalidInput(format!("{name} has no setting {key:?}")));
            }
        }
        Ok(Self { name: text.to_owned(), kind, params })
    }
}

impl TryFrom<String> for LearnerSpec {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<LearnerSpec> for String {
    fn from(spec: LearnerSpec) -> Self {
        spec.name
    }
}

fn parse_value<T: FromStr<Err = Error>>(key: &str, value: &str) -> Result<T> {
    value.parse().map_err(|error| Error::InvalidInput(format!("for {key}, {error}")))
}

fn parse_count(key: &str, value: &str) -> Result<usize> {
    let count = value.parse::<u32>().ok().filter(|&count| count > 0);
    let error = || Error::InvalidInput(format!("{key} must be a count from 1, but is {value:?}"));
    count.map(|count| count as usize).ok_or_else(error)
}

fn parse_penalty(key: &str, value: &str) -> Result<f64> {
    let error = || Error::InvalidInput(format!("{key} must be a number from 0, but is {value:?}"));
    value.parse().ok().filter(|&penalty: &f64| penalty >= 0.0).ok_or_else(error)
}

fn parse_choice<T: Copy>(subject: &str, value: &str, choices: &[(&str, T)]) -> Result<T> {
    let choice = choices.iter().find(|(name, _)| *name == value);
    choice.map(|&(_, choice)| choice).ok_or_else(|| {
        let expected = match Vec::from_iter(choices.iter().map(|&(name, _)| name))[..] {
            [first, second] => format!("{first} or {second}"),
            ref names => format!("one of {}", names.join(", ")),
        };
        Error::InvalidInput(format!("{subject} must be {expected}, but is {value:?}"))
    })
}
