//! Prediction and serialization of a bagged model.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use learner::file::Part;
use learner::{
    Dependence, Description, Error, InBagMasks, Model, Result, RowScorer, Rows, Schema, Tally,
    Vote, parallel,
};

use crate::early_exit::predict_with_early_exit;

/// The name of a bagged model in a model file. Its state is the [`Vote`].
pub(crate) const KIND: &str = "bagging";

/// Deserializes one member of an ensemble.
pub(crate) type RestoreMember<'a, M> = dyn Fn(&Part, &Arc<Schema>) -> Result<M> + Sync + 'a;

/// What [`Bagging`](crate::Bagging) fits: members whose scores are averaged, or whose votes are
/// counted.
///
/// ```
/// use ensemble::{Bagged, Bagging, Dataset, Learner, Tree, laws};
///
/// let bytes = Bagging::forest().fit(&Dataset::from(laws::table(50, None, 1)?))?.to_bytes()?;
/// let loaded = ensemble::kinds().load_bytes(&bytes)?;
/// let forest: &Bagged<Tree> = loaded.downcast().expect("the file holds a forest");
/// assert!(forest.members().iter().all(|tree| tree.leaves() > 1));
/// # Ok::<(), ensemble::Error>(())
/// ```
#[derive(Debug)]
pub struct Bagged<M> {
    members: Arc<Vec<M>>,
    vote: Vote,
    schema: Arc<Schema>,
    build_row_scorer: OnceLock<Option<RowScorer>>,
}

/// A clone shares the members.
impl<M> Clone for Bagged<M> {
    fn clone(&self) -> Self {
        let Self { members, vote, schema, build_row_scorer } = self;
        Self {
            members: members.clone(),
            vote: *vote,
            schema: schema.clone(),
            build_row_scorer: build_row_scorer.clone(),
        }
    }
}

impl<M: Model> Bagged<M> {
    pub(crate) fn new(members: Vec<M>, vote: Vote, schema: &Arc<Schema>) -> Self {
        Self {
            members: members.into(),
            vote,
            schema: schema.clone(),
            build_row_scorer: OnceLock::new(),
        }
    }

    /// The members, in the order of their seeds. There is at least one.
    pub fn members(&self) -> &[M] {
        &self.members
    }

    /// How classifiers combine.
    pub fn vote(&self) -> Vote {
        self.vote
    }

    pub(crate) fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub(crate) fn extend(&mut self, members: impl IntoIterator<Item = M>)
    where
        M: Clone,
    {
        self.build_row_scorer.take();
        Arc::make_mut(&mut self.members).extend(members);
    }

    /// Overwrites `scores` with the mean scores of a range of the members.
    fn score_by_members(&self, members: Range<usize>, rows: Rows<'_>, scores: &mut [f64]) {
        Tally::mean(&self.schema, self.vote, members.len(), None, scores, |tally| {
            match (self.build_row_scorer.get(), rows.len()) {
                (Some(Some(build_row_scorer)), 1) => {
                    build_row_scorer.add(rows.row(0), members, tally)
                }
                _ => M::tally(&self.members[members], rows, tally),
            }
        });
    }

    /// The inverse of [`to_part`](Model::to_part).
    pub(crate) fn restore(
        part: &Part,
        schema: &Arc<Schema>,
        restore_member: &RestoreMember<'_, M>,
    ) -> Result<Self> {
        Error::check_intact(part.kind == KIND, "a part is not a bagged model")?;
        Error::check_intact(!part.members.is_empty(), "a bagged model has no members")?;
        let members = parallel::try_map_indices(part.members.len(), |index| {
            restore_member(&part.members[index], schema)
        })?;
        Ok(Self::new(members, part.state()?, schema))
    }
}

impl<M: Model> Model for Bagged<M> {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.score_rows(Rows::one(row), scores);
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        self.score_by_members(0..self.members.len(), rows, scores);
    }

    fn decide_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        if self.schema.classes().is_none() {
            return self.score_rows(rows, scores);
        }
        let score_members = |members, rows: Rows<'_>, scores: &mut [f64]| {
            self.score_by_members(members, rows, scores)
        };
        predict_with_early_exit(self.members.len(), &score_members, rows, scores);
    }

    fn prepare_single_row(&self) {
        self.build_row_scorer.get_or_init(|| {
            self.members.iter().for_each(M::prepare_single_row);
            M::build_row_scorer(self.members.clone())
        });
    }

    fn dependence(&self, rows: Rows<'_>, column: usize, grid: &[f64], means: &mut [f64]) {
        if self.vote == Vote::Hard && self.schema.classes().is_some() {
            return Dependence::by_scoring(self, rows, column, grid, means);
        }
        M::mean_dependence(&self.members, rows, column, grid, means);
    }

    fn describe(&self) -> Description {
        let members =
            parallel::map_indices(self.members.len(), |index| self.members[index].describe());
        summarize_members(&members, self.schema.classes().map(|_| self.vote))
    }

    fn to_part(&self) -> Result<Part> {
        let parts =
            parallel::try_map_indices(self.members.len(), |index| self.members[index].to_part())?;
        Part::new(KIND, &self.vote, parts)
    }
}

/// A [`Bagged`] of any member type, so that the out-of-bag code is compiled once.
pub(crate) trait Ensemble: Sync {
    fn member_count(&self) -> usize;

    /// Scores `rows` by one member, under the ensemble's vote.
    fn score_by_member(&self, index: usize, rows: Rows<'_>, scores: &mut [f64]);

    /// Scores training rows, given with their indices, by the members that did not draw them.
    fn score_out_of_bag(&self, rows: Rows<'_>, bags: (&InBagMasks, &[usize]), scores: &mut [f64]);
}

impl<M: Model> Ensemble for Bagged<M> {
    fn member_count(&self) -> usize {
        self.members.len()
    }

    fn score_by_member(&self, index: usize, rows: Rows<'_>, scores: &mut [f64]) {
        self.score_by_members(index..index + 1, rows, scores);
    }

    fn score_out_of_bag(&self, rows: Rows<'_>, bags: (&InBagMasks, &[usize]), scores: &mut [f64]) {
        let add_members = |tally: &mut Tally<'_>| M::tally(&self.members, rows, tally);
        Tally::mean(&self.schema, self.vote, self.members.len(), Some(bags), scores, add_members);
    }
}

/// Hundreds of members are too many to list, so this gives the means of their numeric facts.
fn summarize_members(members: &[Description], vote: Option<Vote>) -> Description {
    let kinds = Vec::from_iter(BTreeSet::from_iter(members.iter().map(|member| &*member.kind)));
    let mut summary =
        Description::new(KIND).with("size", members.len()).with("member", kinds.join(" or "));
    if let Some(vote) = vote {
        summary = summary.with("vote", vote.name());
    }
    for (name, _) in &members[0].facts {
        let numbers = members.iter().map(|member| member.get(name)?.number());
        if let Some(sum) = numbers.sum::<Option<f64>>() {
            summary = summary.with(format!("mean_{name}"), sum / members.len() as f64);
        }
    }
    summary
}
