//! The outcome of training, as data.

use serde::Serialize;
use stacking::{Data, HeldOut, HeldOutKind, Loss, Member, Model, Stack, Timing};

use crate::error::Result;
use crate::format::{format_target, get_positive_class, get_task_name};
use crate::input::TrainingInput;
use crate::metric_values::{MetricValues, compute_baseline_metrics};
use crate::plan::TrainingPlan;
use crate::scoring::ScoredModel;
use crate::warning::{Warning, serialize_with_messages};

/// What was fitted and how well it does. It serializes as the JSON of `bagstack fit`, and displays
/// as its text.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TrainingSummary {
    /// `stack`, `forest`, and so on.
    pub model: String,
    /// `regression` or `classification`.
    pub task: &'static str,
    /// The name of the target.
    pub target: String,
    /// The positive one of two classes.
    pub positive: Option<String>,
    /// The number of training rows with positive weight, including duplicates and counts.
    #[serde(rename = "rows")]
    pub row_count: usize,
    /// The number of those rows that are copies of others, and were held out with them.
    #[serde(rename = "duplicates")]
    pub duplicate_count: usize,
    /// The number of groups, if a group column was given or detected.
    #[serde(rename = "groups")]
    pub group_count: Option<usize>,
    /// The number of input columns.
    #[serde(rename = "columns")]
    pub column_count: usize,
    /// The members of a stack, or else the model itself.
    pub members: Vec<MemberSummary>,
    /// The model's score on rows that it was not fitted to.
    pub held_out: HeldOutScore,
    /// The score on shuffled rows, if `held_out` is the stricter score by a detected column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out_shuffled: Option<HeldOutScore>,
    /// The score of the best constant prediction on the same rows.
    pub constant: MetricValues,
    /// For a stack, the name of the loss that its weights minimize.
    #[serde(rename = "loss", skip_serializing_if = "Option::is_none")]
    pub loss_name: Option<&'static str>,
    /// Beside a stack's nested score, its score by cross-fitted weights.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_fitted: Option<MetricValues>,
    /// For a stack, its best member's score on the same folds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_member: Option<MemberScore>,
    /// The time spent.
    pub seconds: Seconds,
    /// Conditions that affect how to read the result.
    #[serde(serialize_with = "serialize_with_messages")]
    pub warnings: Vec<Warning>,
    /// The rows of the prepared table, which held-out scores can cover.
    #[serde(skip)]
    pub(crate) distinct_row_count: usize,
    #[serde(skip)]
    pub(crate) target_description: String,
    #[serde(skip)]
    pub(crate) model_description: String,
}

/// One member of a model.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MemberSummary {
    /// Its name.
    pub name: String,
    /// Its weight in the prediction.
    pub weight: f64,
    /// How its held-out scores were computed.
    pub held_out: String,
    /// In a stack, the time that it took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<Seconds>,
    /// In a stack, its held-out loss.
    #[serde(flatten)]
    pub loss: Option<LossEstimate>,
}

/// A model's score on held-out rows.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HeldOutScore {
    /// The metrics.
    #[serde(flatten)]
    pub metrics: MetricValues,
    /// How the rows were held out.
    pub kind: String,
    /// The detected group or time column by which they were held out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The number of distinct rows that have a held-out prediction.
    #[serde(rename = "rows")]
    pub row_count: usize,
    /// For a stack, its loss.
    #[serde(flatten)]
    pub loss: Option<LossEstimate>,
    #[serde(skip)]
    pub(crate) is_nested: bool,
}

/// A member's score on the same held-out rows as its stack.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MemberScore {
    /// The metrics.
    #[serde(flatten)]
    pub metrics: MetricValues,
    /// The member's name.
    pub name: String,
    /// Its loss.
    #[serde(flatten)]
    pub loss: LossEstimate,
}

/// A mean loss and its standard error. Both are `None` if there are too few groups.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct LossEstimate {
    /// The mean loss.
    #[serde(rename = "loss")]
    pub mean: Option<f64>,
    /// Its standard error.
    pub standard_error: Option<f64>,
}

/// Wall-clock time in seconds.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Fitting all rows.
    pub fit: f64,
    /// Computing held-out scores, including refits.
    pub held_out: f64,
}

impl TrainingSummary {
    pub(crate) fn new(
        plan: &TrainingPlan,
        input: &TrainingInput,
        scored: &ScoredModel,
        warnings: Vec<Warning>,
    ) -> Result<Self> {
        let data = &scored.data;
        let (schema, sample) = (data.schema(), data.sample());
        let stack = scored.model.downcast::<Stack>();
        let mut held_out = HeldOutScore::new(&scored.scores.held_out, stack, data)?;
        let structure = plan.structure.as_ref().filter(|_| scored.shuffled.is_some());
        held_out.column = structure.map(|structure| structure.column.clone());
        let shuffled =
            scored.shuffled.as_ref().map(|scores| HeldOutScore::new(scores, stack, &input.data));
        let scored_rows = Vec::from_iter(scored.scores.held_out.iter().map(|(row, _)| row));
        let count_copies = |warning: &Warning| match *warning {
            Warning::DuplicateRows { copy_count, .. } => copy_count,
            _ => 0,
        };
        let only_member = || MemberSummary {
            name: plan.model_name().to_owned(),
            weight: 1.0,
            held_out: held_out.kind.clone(),
            seconds: None,
            loss: None,
        };
        let cross_fitted = stack
            .filter(|_| held_out.is_nested && structure.is_none())
            .map(|stack| stack.cross_fitted(&input.data));
        let best_member = stack.zip(scored.scores.best_member.as_ref());
        Ok(Self {
            model: plan.model_name().to_owned(),
            task: get_task_name(schema),
            target: schema.target().to_owned(),
            positive: get_positive_class(schema).map(str::to_owned),
            row_count: input.represented_row_count,
            duplicate_count: warnings.iter().map(count_copies).sum(),
            distinct_row_count: sample.size(),
            held_out_shuffled: shuffled.transpose()?,
            group_count: data.groups().map(|_| data.count_groups(&sample)),
            column_count: data.width(),
            members: stack.map_or_else(|| vec![only_member()], summarize_members),
            constant: compute_baseline_metrics(
                data.target(),
                data.weights(),
                schema.outputs(),
                &scored_rows,
            ),
            held_out,
            loss_name: stack.map(Stack::loss_name),
            cross_fitted: cross_fitted.transpose()?.map(|scores| (&scores.metrics(data)).into()),
            best_member: best_member
                .map(|(stack, scores)| MemberScore::new(scores, stack, data))
                .transpose()?,
            seconds: Seconds {
                fit: scored.fit_time.as_secs_f64(),
                held_out: scored.held_out_time.as_secs_f64(),
            },
            warnings,
            target_description: format_target(schema),
            model_description: scored.model.describe().to_string(),
        })
    }
}

impl HeldOutScore {
    fn new(held_out: &HeldOut, stack: Option<&Stack>, data: &Data) -> Result<Self> {
        let is_nested = stack.is_some() && held_out.kind() != HeldOutKind::CrossFitted;
        Ok(Self {
            metrics: (&held_out.metrics(data)).into(),
            kind: format!("{}{}", if is_nested { "nested, " } else { "" }, held_out.label()),
            column: None,
            row_count: held_out.iter().count(),
            loss: stack.map(|stack| stack.loss(held_out, data)).transpose()?.map(Into::into),
            is_nested,
        })
    }
}

impl MemberScore {
    fn new(held_out: &HeldOut, stack: &Stack, data: &Data) -> Result<Self> {
        Ok(Self {
            metrics: (&held_out.metrics(data)).into(),
            name: stack.best_member().name.clone(),
            loss: stack.loss(held_out, data)?.into(),
        })
    }
}

impl From<Option<Loss>> for LossEstimate {
    fn from(loss: Option<Loss>) -> Self {
        let (mean, standard_error) = loss.map(|loss| (loss.mean, loss.standard_error)).unzip();
        Self { mean, standard_error }
    }
}

fn summarize_members(stack: &Stack) -> Vec<MemberSummary> {
    let summarize = |(member, timing): (&Member, &Timing)| MemberSummary {
        name: member.name.clone(),
        weight: member.weight,
        held_out: member.label(),
        seconds: Some(Seconds {
            fit: timing.fit.as_secs_f64(),
            held_out: timing.held_out.as_secs_f64(),
        }),
        loss: Some(member.loss.into()),
    };
    let timings = stack.timings().expect("the plan enables timing");
    stack.members().iter().zip(timings).map(summarize).collect()
}
