//! A learner on a random subset of the columns.

use learner::bootstrap::{Population, Replacement};
use learner::{
    Data, Error, Learner, ModelOf, Progress, Result, Sample, Seed, Shared, Trainer, seed_stream,
};

use crate::subset::{Subset, SubsetModel};

/// A learner that uses a random subset of the columns in each fit. Bag it for the random subspace
/// method (Ho, 1998). For trees, `Cart::subspace` is faster.
///
/// ```
/// use baseline::{Dataset, Learner, Neighbours, Subspace, laws};
///
/// let data = Dataset::from(laws::table(50, None, 1)?);
/// assert_eq!(Subspace::new(Neighbours::new(), 2).fit(&data)?.positions().len(), 2);
/// # Ok::<(), baseline::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Subspace<L> {
    learner: L,
    column_count: usize,
}

/// A prepared [`Subspace`]. The learner inside is prepared in each fit, for that fit's columns.
pub struct SubspaceTrainer<L> {
    settings: Subspace<L>,
    data: Data,
    progress: Progress,
}

impl<L: Learner + Clone> Subspace<L> {
    /// Gives `learner` this many columns.
    pub fn new(learner: L, column_count: usize) -> Self {
        Self { learner, column_count }
    }
}

impl<L: Learner + Clone> Learner for Subspace<L> {
    type Trainer = SubspaceTrainer<L>;

    fn prepare(&self, data: &Data, shared: &mut Shared) -> Result<Self::Trainer> {
        if !(1..=data.width()).contains(&self.column_count) {
            let allowed = format!("from 1 to {}", data.width());
            return Err(Error::invalid("the columns of a subspace", self.column_count, allowed));
        }
        let (data, progress) = (data.clone(), shared.progress().clone());
        Ok(SubspaceTrainer { settings: self.clone(), data, progress })
    }
}

impl<L: Learner + Clone> Trainer for SubspaceTrainer<L> {
    type Model = SubsetModel<ModelOf<L>>;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Self::Model> {
        let Subspace { learner, column_count } = self.settings.clone();
        let all = Population::all(self.data.width())?;
        let drawn =
            all.draw(column_count, Replacement::Without, seed.child(seed_stream::MEMBER_SAMPLING))?;
        let subset = Subset::new(learner, drawn.rows().map(|(column_index, _)| column_index));
        let mut shared = Shared::with_progress(self.progress.clone());
        subset.prepare(&self.data, &mut shared)?.train(sample, seed.child(seed_stream::MEMBER_FIT))
    }
}
