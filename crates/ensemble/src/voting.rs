//! Weighted voting among fitted models.

use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::{
    AnyModel, Dependence, Description, Error, Fitted, Model, Result, Rows, Schema, Task, Vote,
    scratch, top_class, weighted_mean,
};

/// Fitted models of any kinds, to be combined by a weighted vote. Regression takes the weighted
/// mean.
///
/// ```
/// use ensemble::{Bagging, Cart, Dataset, Learner, Vote, Voting, laws};
///
/// let data = Dataset::from(laws::table(100, Some(3), 1)?);
/// let (forest, stump) = (Bagging::forest().fit(&data)?, Cart::new().max_depth(1).fit(&data)?);
/// let x = laws::inputs(&data);
/// let forest_predictions = forest.predict(&x)?;
/// let voted = Voting::new(Vote::Hard).member(forest, 2.0).member(stump, 1.0).join()?;
/// assert_eq!(voted.predict(&x)?, forest_predictions);
/// # Ok::<(), ensemble::Error>(())
/// ```
#[derive(Debug, Clone)]
#[doc(alias = "VotingClassifier", alias = "VotingRegressor")]
pub struct Voting<T> {
    vote: Vote,
    models: Vec<Fitted<AnyModel, T>>,
    weights: Vec<f64>,
}

impl<T: Task> Voting<T> {
    /// No members yet.
    pub fn new(vote: Vote) -> Self {
        Self { vote, models: Vec::new(), weights: Vec::new() }
    }

    /// Adds a model. Only the ratios of the weights matter, and a weight of 0 leaves the model out.
    pub fn member(mut self, model: Fitted<impl Model, T>, weight: f64) -> Self {
        self.models.push(model.erased());
        self.weights.push(weight);
        self
    }

    /// The combined model. All members must have the same columns, categories, target and classes.
    pub fn join(self) -> Result<Fitted<Voted, T>> {
        let Self { vote, models, weights } = self;
        let first =
            models.first().ok_or(Error::invalid("the number of members", 0, "at least 1"))?;
        for ((model, &weight), number) in models.iter().zip(&weights).zip(1..) {
            let with_member_context =
                |error| Error::Member { name: format!("{number}"), error: Box::new(error) };
            first.schema().check_same(model.schema()).map_err(with_member_context)?;
            if !(0.0..=MAX_WEIGHT).contains(&weight) {
                let allowed = format!("from 0 to {MAX_WEIGHT:e}");
                return Err(with_member_context(Error::invalid(
                    "its weight",
                    format!("{weight:?}"),
                    allowed,
                )));
            }
        }
        let members = weights.into_iter().zip(models.iter().map(|model| AnyModel::clone(model)));
        let members: Vec<_> = members.filter(|&(weight, _)| weight > 0.0).collect();
        if members.is_empty() {
            return Err(Error::invalid("the sum of the weights", 0, "above 0"));
        }
        Ok(first.with_model(Voted::new(members, vote, first.schema())))
    }
}

/// Weights are not normalized, so that integer ones tie exactly. This limit keeps their sum finite.
const MAX_WEIGHT: f64 = 1e290;

/// What [`Voting`] makes.
#[derive(Debug, Clone)]
pub struct Voted {
    members: Vec<(f64, AnyModel)>,
    vote: Vote,
}

impl Voted {
    pub(crate) const KIND: &str = "voting";

    fn new(members: Vec<(f64, AnyModel)>, vote: Vote, schema: &Schema) -> Self {
        Self { members, vote: if schema.classes().is_some() { vote } else { Vote::Soft } }
    }

    /// Each member's weight and model.
    pub fn members(&self) -> impl Iterator<Item = (f64, &AnyModel)> {
        self.members.iter().map(|(weight, model)| (*weight, model))
    }

    pub(crate) fn restore(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
        let (vote, weights): (Vote, Vec<f64>) = part.state()?;
        let is_valid = weights.len() == part.members.len()
            && weights.iter().all(|&weight| weight > 0.0 && weight <= MAX_WEIGHT);
        Error::check_intact(is_valid && !part.members.is_empty(), "a vote's weights are invalid")?;

        let restore = |(weight, part)| Ok((weight, kinds.restore(part, schema)?));
        let members = weights.into_iter().zip(&part.members).map(restore);
        Ok(AnyModel::new(Self::new(members.collect::<Result<_>>()?, vote, schema)))
    }

    fn total_weight(&self) -> f64 {
        self.members().map(|(weight, _)| weight).sum()
    }

    fn combine(&self, row_count: usize, scores: &mut [f64], score: impl Fn(&AnyModel, &mut [f64])) {
        if self.vote == Vote::Soft {
            return weighted_mean(self.members(), 1.0, scores, score);
        }
        let (output_count, total) =
            (scores.len().checked_div(row_count).unwrap_or(1), self.total_weight());
        scores.fill(0.0);
        scratch::with_buffer(scores.len(), |member_scores: &mut [f64]| {
            for (weight, model) in self.members() {
                score(model, member_scores);
                for (votes, member_scores) in scores
                    .chunks_exact_mut(output_count)
                    .zip(member_scores.chunks_exact(output_count))
                {
                    votes[top_class(member_scores)] += weight;
                }
            }
        });
        scores.iter_mut().for_each(|votes| *votes /= total);
    }
}

impl Model for Voted {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.combine(1, scores, |model, scores| model.score_row(row, scores));
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        self.combine(rows.len(), scores, |model, scores| model.score_rows(rows, scores));
    }

    fn prepare_single_row(&self) {
        self.members().for_each(|(_, model)| model.prepare_single_row());
    }

    fn dependence(&self, rows: Rows<'_>, column: usize, grid: &[f64], means: &mut [f64]) {
        match self.vote {
            Vote::Hard => Dependence::by_scoring(self, rows, column, grid, means),
            Vote::Soft => {
                self.combine(1, means, |model, means| model.dependence(rows, column, grid, means))
            }
        }
    }

    fn describe(&self) -> Description {
        let member = |(weight, model): (f64, &AnyModel)| Description {
            members: vec![model.describe()],
            ..Description::new("member").with("weight", weight / self.total_weight())
        };
        let voting = Description::new(Self::KIND).with("vote", self.vote.name());
        Description { members: self.members().map(member).collect(), ..voting }
    }

    fn to_part(&self) -> Result<Part> {
        let parts = self.members().map(|(weight, model)| Ok((weight, model.to_part()?)));
        let (weights, parts): (Vec<f64>, _) = parts.collect::<Result<_>>()?;
        Part::new(Self::KIND, &(self.vote, weights), parts)
    }
}
