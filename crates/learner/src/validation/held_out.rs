//! Held-out scores, and how they were made.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::table::Data;
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use crate::model::interface::Model;
use crate::validation::ties::TiedScores;

/// How rows were held out from the models that scored them.
// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum HeldOutKind {
    /// Each row by the model fitted to all other rows.
    LeaveOneOut,
    /// Each row by the members of a bagged model that did not draw it.
    OutOfBag,
    /// Out of bag, with this many extra members fitted for the rows that were in every bag.
    ExtraBags(usize),
    /// Each of this many folds by the model fitted to the others.
    Folds(usize),
    /// The same, with each group inside one fold.
    GroupFolds(usize),
    /// Each group by the model fitted to all other groups.
    LeaveOneGroupOut,
    /// Each of this many periods by the model fitted to the rows before it.
    Forward(usize),
    /// Each row once in each repeat of k-fold cross-validation.
    Repeated {
        /// The number of folds in one repeat.
        folds: usize,
        /// The number of repeats.
        repeats: usize,
        /// Whether the data had groups, which were never split.
        by_group: bool,
    },
    /// Each row by a blend of held-out scores, with weights that were fitted to other rows.
    CrossFitted,
    /// Each of this many periods by the model fitted to the rows before it, which include earlier
    /// rows of the same groups. See [`Data::is_panel`].
    ForwardWithinGroups(usize),
}

/// A choice that used all targets, so that a row's target slightly influences its held-out scores.
// Model files number the variants by position, so new ones go last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Influence {
    /// Folds or bags were drawn class by class, or by ranges of the target.
    Strata,
    /// A setting, such as a penalty, was chosen on all rows.
    Tuning,
}

impl HeldOutKind {
    /// The kind as text, followed by the influence, if any.
    pub fn label(self, influence: Option<Influence>) -> String {
        match influence {
            None => self.to_string(),
            Some(Influence::Strata) => format!("{self}, stratified by the targets"),
            Some(Influence::Tuning) => format!("{self}, tuned on all targets"),
        }
    }
}

impl fmt::Display for HeldOutKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Self::LeaveOneOut => "leave-one-out".into(),
            Self::OutOfBag => "out-of-bag".into(),
            Self::ExtraBags(members) => format!("out-of-bag, {members} extra"),
            Self::Folds(folds) => format!("{folds} folds"),
            Self::GroupFolds(folds) => format!("{folds} folds by group"),
            Self::LeaveOneGroupOut => "leave-one-group-out".into(),
            Self::Forward(1) => "1 period forward in time".into(),
            Self::Forward(periods) => format!("{periods} periods forward in time"),
            Self::Repeated { folds, repeats, by_group } => {
                let once = if by_group { Self::GroupFolds(folds) } else { Self::Folds(folds) };
                format!("{repeats} times {once}")
            }
            Self::ForwardWithinGroups(periods) => {
                format!("{}, on the same groups", Self::Forward(periods))
            }
            Self::CrossFitted => "cross-fitted weights".into(),
        })
    }
}

/// Scores for training rows, each from a model that never saw that row. Some rows may have none.
///
/// ```
/// use learner::{HeldOut, HeldOutKind, Influence, laws};
///
/// let data = laws::table(4, None, 1)?;
/// let mut held_out = HeldOut::new(HeldOutKind::LeaveOneOut, &data).influenced_by(Influence::Tuning);
/// held_out.set(2, &[0.5]);
/// assert_eq!((held_out.get(2), held_out.get(3)), (Some(&[0.5][..]), None));
/// assert_eq!(held_out.coverage(), 0.25);
/// assert_eq!(held_out.label(), "leave-one-out, tuned on all targets");
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct HeldOut {
    kind: HeldOutKind,
    influence: Option<Influence>,
    output_count: usize,
    scores: Vec<f64>,
    statuses: Vec<RowStatus>,
    /// If there are any, `scores` is their mean.
    repeats: Vec<HeldOut>,
    ties: TiedScores,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum RowStatus {
    ZeroWeight,
    Unscored,
    Scored,
}

impl HeldOut {
    /// An empty set of scores for the rows of `data`.
    pub fn new(kind: HeldOutKind, data: &Data) -> Self {
        let (rows, output_count) = (data.rows(), data.schema().outputs());
        let status =
            |row| if data.weight(row) > 0.0 { RowStatus::Unscored } else { RowStatus::ZeroWeight };
        let (scores, statuses) = (vec![0.0; rows * output_count], (0..rows).map(status).collect());
        Self {
            kind,
            influence: None,
            output_count,
            scores,
            statuses,
            repeats: Vec::new(),
            ties: TiedScores::default(),
        }
    }

    /// Combines one or more repeats on the same rows, and keeps them. A row's scores are their
    /// mean.
    pub fn repeated(mut repeats: Vec<Self>) -> Result<Self> {
        let [first, others @ ..] = &repeats[..] else {
            return Err(Error::invalid("the number of repeats", 0, "at least 1"));
        };
        if others.is_empty() {
            return Ok(repeats.swap_remove(0));
        }
        let mut mean = first.clone();
        for (repeat, count) in others.iter().zip(2..) {
            if (&repeat.statuses, repeat.output_count) != (&mean.statuses, mean.output_count) {
                return Err(Error::other("the repeats do not score the same rows"));
            }
            let scores = mean.scores.iter_mut().zip(&repeat.scores);
            scores.for_each(|(mean, score)| *mean += (score - *mean) / f64::from(count));
        }
        Ok(Self { repeats, ..mean })
    }

    /// The same scores as another kind.
    pub fn with_kind(self, kind: HeldOutKind) -> Self {
        Self { kind, ..self }
    }

    /// Declares that the targets influenced how the scores were made.
    pub fn influenced_by(self, influence: impl Into<Option<Influence>>) -> Self {
        Self { influence: influence.into(), ..self }
    }

    /// Makes AUC and average precision treat rows as tied where `model`, fitted to all of `data`,
    /// ties them. Otherwise those metrics are biased downward for a model with few distinct scores.
    pub fn with_ties_of(self, model: &dyn Model, data: &Data) -> Self {
        Self { ties: TiedScores::find(model, data), ..self }
    }

    /// Sets a row's scores, unless its weight is 0. Panics if `row` or the number of scores does
    /// not match the data.
    pub fn set(&mut self, row: usize, scores: &[f64]) {
        if self.statuses[row] != RowStatus::ZeroWeight {
            self.scores[row * self.output_count..][..self.output_count].copy_from_slice(scores);
            self.statuses[row] = RowStatus::Scored;
        }
    }

    /// [Sets](Self::set) the scores of several rows, given one row after another.
    pub fn set_rows(&mut self, rows: &[usize], scores: &[f64]) {
        for (&row, scores) in rows.iter().zip(scores.chunks_exact(self.output_count)) {
            self.set(row, scores);
        }
    }

    /// Fails unless these scores were made for data with the same numbers of rows and outputs.
    pub fn check_shape(&self, data: &Data) -> Result<()> {
        Error::check_length("rows", data.rows(), self.statuses.len())?;
        Error::check_length("outputs", data.schema().outputs(), self.output_count)
    }

    /// How the rows were held out.
    pub fn kind(&self) -> HeldOutKind {
        self.kind
    }

    /// How the targets influenced the scores. With `None`, a row's scores are independent of its
    /// target.
    pub fn influence(&self) -> Option<Influence> {
        self.influence
    }

    /// The kind and the influence as text.
    pub fn label(&self) -> String {
        self.kind.label(self.influence)
    }

    /// The scores of a row, if it has any.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&[f64]> {
        let is_scored = *self.statuses.get(row)? == RowStatus::Scored;
        is_scored.then(|| &self.scores[row * self.output_count..][..self.output_count])
    }

    /// The rows that have scores, in order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[f64])> + Clone {
        (0..self.statuses.len()).filter_map(|row| Some((row, self.get(row)?)))
    }

    /// The scores of each repeat of a repeated scheme, or else only these scores.
    #[inline]
    pub fn repeats(&self) -> &[Self] {
        if self.repeats.is_empty() { std::slice::from_ref(self) } else { &self.repeats }
    }

    /// One of the [repeats](Self::repeats), or beyond them, their mean.
    #[inline]
    pub fn repeat(&self, index: usize) -> &Self {
        self.repeats.get(index).unwrap_or(self)
    }

    /// The fraction of the rows of positive weight that have scores.
    pub fn coverage(&self) -> f64 {
        let weighted = self.statuses.iter().filter(|&&status| status != RowStatus::ZeroWeight);
        self.iter().count() as f64 / weighted.count() as f64
    }

    /// Compares the scores with the targets, over the rows that have scores. `data` must be the
    /// table that they were made for, or this may panic: see [`check_shape`](Self::check_shape).
    ///
    /// [Repeats](Self::repeats) are evaluated separately: their mean is an ensemble, which would be
    /// optimistically biased.
    pub fn metrics(&self, data: &Data) -> Metrics {
        Metrics::new(data.target(), data.weights(), self.repeats().iter().flat_map(Self::iter))
            .map_ranking_scores(|probability| self.ties.snap(probability))
    }
}
