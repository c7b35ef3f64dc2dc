//! Prediction, inspection and serialization of a stack.

use std::fmt;
use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::ndarray::Array2;
use learner::{
    AnyModel, Data, Description, Error, HeldOut, Model, Result, Rows, Schema, Seed, weighted_mean,
};
use serde::{Deserialize, Serialize};

use crate::cross_fit::cross_fit_weights;
use crate::member::{Member, Timing};
use crate::out_of_fold::OutOfFoldPredictions;
use crate::weighting::{Loss, Weighting};

/// A weighted blend of models, as [`Stacking`](crate::Stacking) fits it. It prints as a table.
///
/// ```
/// use stacking::metrics::Metric;
/// use stacking::{Constant, Dataset, Learner, Linear, Stacking, laws};
///
/// let data = Dataset::from(laws::table(200, Some(2), 1)?);
/// let stack = Stacking::new().member("linear", Linear::new()).member("prior", Constant).fit(&data)?;
/// let brier = |held_out: &stacking::HeldOut| held_out.metrics(&data).get(Metric::Brier);
/// let prior = &stack.held_out().expect("it was not loaded from a file")[1];
/// assert!(brier(&stack.cross_fitted(&data)?) < brier(prior));
/// # Ok::<(), stacking::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Stack {
    state: StackState,
    /// For each member, its model, unless its weight is 0.
    models: Vec<Option<AnyModel>>,
    is_classification: bool,
    /// The sum of the weights if it is unconstrained, and otherwise exactly 1.
    scale: f64,
    diagnostics: Option<Arc<FitDiagnostics>>,
}

/// A stack's state in the model file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StackState {
    pub weighting: Weighting,
    /// The number of rows that the weights were fitted to.
    pub rows: usize,
    pub members: Vec<Member>,
}

/// What the weights were fitted to. It discloses the training rows, so it is not saved.
#[derive(Debug)]
pub(crate) struct FitDiagnostics {
    pub held_out: Vec<HeldOut>,
    pub timings: Option<Vec<Timing>>,
    pub seed: Seed,
}

impl Stack {
    pub(crate) const KIND: &str = "stack";

    pub(crate) fn new(
        state: StackState,
        models: Vec<Option<AnyModel>>,
        schema: &Schema,
        diagnostics: Option<FitDiagnostics>,
    ) -> Self {
        let is_classification = schema.classes().is_some();
        let weights = state.members.iter().map(|member| member.weight);
        let scale = state.weighting.scale(is_classification, weights);
        Self { state, models, is_classification, scale, diagnostics: diagnostics.map(Arc::new) }
    }

    /// Every member, in the order in which they were added.
    pub fn members(&self) -> &[Member] {
        &self.state.members
    }

    /// The member with the lowest held-out loss. A tie goes to the first.
    pub fn best_member(&self) -> &Member {
        let loss = |member: &Member| member.loss.map_or(f64::INFINITY, |loss| loss.mean);
        let best = self.members().iter().min_by(|a, b| loss(a).total_cmp(&loss(b)));
        best.expect("a stack has a member")
    }

    /// The weight of every member.
    pub fn weights(&self) -> Vec<f64> {
        self.members().iter().map(|member| member.weight).collect()
    }

    /// The model of the member with this name, unless its weight is 0.
    pub fn model(&self, name: &str) -> Option<&AnyModel> {
        self.models[self.members().iter().position(|member| member.name == name)?].as_ref()
    }

    /// The held-out scores of every member, if the stack was fitted to all rows and does not come
    /// from a file.
    pub fn held_out(&self) -> Option<&[HeldOut]> {
        Some(&self.diagnostics.as_ref()?.held_out)
    }

    /// The rows that every member has [scored](Self::held_out), and a matrix with a row for each:
    /// every member's prediction or, in classification, every member's probabilities side by side.
    ///
    /// ```
    /// use stacking::{Cart, Dataset, Learner, Linear, Stacking, laws, simplex};
    ///
    /// let x = laws::inputs(&laws::table(100, None, 1)?);
    /// let y = x.column(0).pow2();
    /// let stacking = Stacking::new().member("tree", Cart::new()).member("linear", Linear::new());
    /// let stack = stacking.fit(&Dataset::regression(&x, &y)?)?;
    /// let (rows, matrix) = stack.held_out_matrix().expect("it was not loaded from a file");
    /// let solution = simplex::least_squares(&matrix, rows.iter().map(|&row| y[row]))?;
    /// assert!((solution.weights[0] - stack.weights()[0]).abs() < 1e-9);
    /// # Ok::<(), stacking::Error>(())
    /// ```
    pub fn held_out_matrix(&self) -> Option<(Vec<usize>, Array2<f64>)> {
        let members = self.held_out()?;
        let get_row_scores = |row| members.iter().map(move |member| member.get(row));
        let rows = members[0].iter().map(|(row, _)| row);
        let rows: Vec<usize> =
            rows.filter(|&row| get_row_scores(row).all(|scores| scores.is_some())).collect();
        let values: Vec<f64> =
            rows.iter().flat_map(|&row| get_row_scores(row).flatten().flatten().copied()).collect();
        let shape = (rows.len(), values.len().checked_div(rows.len()).unwrap_or(0));
        Some((rows, Array2::from_shape_vec(shape, values).ok()?))
    }

    /// The time that each member took, if the stack was [timed](crate::Stacking::timed) and has its
    /// [held-out scores](Self::held_out).
    pub fn timings(&self) -> Option<&[Timing]> {
        self.diagnostics.as_ref()?.timings.as_deref()
    }

    /// The name of the loss, such as `Brier score`.
    pub fn loss_name(&self) -> &'static str {
        match self.state.weighting {
            Weighting::LogLoss => "log-loss",
            _ if self.is_classification => "Brier score",
            _ => "mean squared error",
        }
    }

    /// The loss of any held-out scores of `data`, measured as [`Member::loss`] is.
    pub fn loss(&self, held_out: &HeldOut, data: &Data) -> Result<Option<Loss>> {
        held_out.check_shape(data)?;
        self.state.weighting.check(data)?;
        let predictions =
            OutOfFoldPredictions::new(data, &data.sample(), std::slice::from_ref(held_out));
        Ok(predictions.loss(0, self.state.weighting))
    }

    /// A cheap estimate of the stack's own held-out scores on `data`, which it was fitted to.
    ///
    /// Each of five folds blends the members' held-out scores with weights fitted to the other
    /// four. Those rows' scores came from models that saw the fold, so with few rows and many
    /// members this is optimistically biased. [`cross_validate`](crate::cross_validate()) is not,
    /// but it refits.
    ///
    /// With times, five periods each take weights from the rows before them, and the earliest rows
    /// get no scores.
    pub fn cross_fitted(&self, data: &Data) -> Result<HeldOut> {
        let missing_scores_error =
            || Error::other("a stack from a file or a resample has no held-out scores");
        let FitDiagnostics { held_out, seed, .. } =
            self.diagnostics.as_deref().ok_or_else(missing_scores_error)?;
        cross_fit_weights(held_out, self.state.weighting, data, *seed)
    }

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
        let state: StackState = part.state()?;
        let weights = state.members.iter().map(|member| member.weight);
        let scale = state.weighting.scale(schema.classes().is_some(), weights.clone());
        let is_valid = !state.members.is_empty()
            && weights.clone().all(|weight| weight >= 0.0 && weight.is_finite())
            && weights.clone().filter(|&weight| weight > 0.0).count() == part.members.len()
            && (weights.clone().sum::<f64>() - scale).abs() < 1e-9;
        Error::check_intact(is_valid, "a stack's weights do not match its members")?;
        let mut stored = part.members.iter().map(|member| kinds.restore(member, schema));
        let models = weights.map(|weight| if weight > 0.0 { stored.next() } else { None });
        let models = models.map(Option::transpose).collect::<Result<_>>()?;
        Ok(AnyModel::new(Self::new(state, models, schema, None)))
    }

    fn weighted_models(&self) -> impl Iterator<Item = (f64, &AnyModel)> {
        let members = self.members().iter().zip(&self.models);
        members.filter_map(|(member, model)| Some((member.weight, model.as_ref()?)))
    }
}

impl Model for Stack {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        weighted_mean(self.weighted_models(), self.scale, scores, |model, scores| {
            model.score_row(row, scores)
        });
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        weighted_mean(self.weighted_models(), self.scale, scores, |model, scores| {
            model.score_rows(rows, scores)
        });
    }

    fn prepare_single_row(&self) {
        self.models.iter().flatten().for_each(Model::prepare_single_row);
    }

    fn dependence(&self, rows: Rows<'_>, column: usize, grid: &[f64], means: &mut [f64]) {
        weighted_mean(self.weighted_models(), self.scale, means, |model, means| {
            model.dependence(rows, column, grid, means)
        });
    }

    fn describe(&self) -> Description {
        let describe = |(index, member): (usize, &Member)| {
            let mut description = Description::new("member").with("name", &*member.name);
            if let Some(Loss { mean, standard_error }) = member.loss {
                description = description.with("loss", mean).with("standard_error", standard_error);
            }
            description =
                description.with("held_out", member.label()).with("weight", member.weight);
            if let Some(timings) = self.timings() {
                description = description.with("seconds", timings[index].total().as_secs_f64());
            }
            description.members.extend(self.models[index].iter().map(Model::describe));
            description
        };
        let stack = Description::new(Self::KIND)
            .with("weighting", self.state.weighting.name())
            .with("loss", self.loss_name())
            .with("rows", self.state.rows);
        let members = self.members().iter().enumerate().map(describe).collect();
        Description { members, ..stack }
    }

    fn to_part(&self) -> Result<Part> {
        let members = self.models.iter().flatten().map(Model::to_part);
        Part::new(Self::KIND, &self.state, members.collect::<Result<_>>()?)
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe().fmt(f)
    }
}
