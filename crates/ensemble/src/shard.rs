//! Fitting an ensemble in shards, and merging them.

use std::fmt::Debug;
use std::sync::Arc;

use learner::file::Part;
use learner::{
    Data, Dataset, Description, Error, Fitted, Learner, Model, ModelOf, Result, Schema, Seed,
    Shared, Task,
};
use serde::{Deserialize, Serialize};

use crate::bagged::{Bagged, RestoreMember};
use crate::bagging::Bagging;

pub(crate) const KIND: &str = "shard";

/// A range of the members of an ensemble, fitted separately, for example on another machine.
///
/// ```
/// use ensemble::{Bagging, Dataset, Learner, Shard, laws};
///
/// let (forest, data) = (Bagging::forest(), Dataset::from(laws::table(100, Some(2), 1)?));
/// let first = forest.fit_shard(&data, 42, 1, 2)?;
/// let file = forest.fit_shard(&data, 42, 2, 2)?.to_bytes()?;
/// let second = ensemble::kinds().load_bytes(&file)?;
/// let merged = Shard::merge([&*first, second.downcast().expect("it is a shard of trees")])?;
/// assert_eq!(first.with_model(merged).to_bytes()?, forest.fit_seeded(&data, 42)?.to_bytes()?);
/// # Ok::<(), ensemble::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Shard<M> {
    members: Bagged<M>,
    metadata: ShardMetadata,
}

/// A shard's state in the model file.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct ShardMetadata {
    number: usize,
    count: usize,
    seed: u64,
    data_checksum: u32,
    settings_checksum: u32,
    attachment: Vec<u8>,
}

impl<L: Learner + Debug> Bagging<L> {
    /// Fits shard `number` of `count`, from 1, of the members that
    /// [`fit_seeded`](Learner::fit_seeded) would fit. Settings are compared by their `Debug` text,
    /// which must show all of them.
    pub fn fit_shard<T: Task>(
        &self,
        data: &Dataset<T>,
        seed: u64,
        number: usize,
        count: usize,
    ) -> Result<Fitted<Shard<ModelOf<L>>, T>> {
        let trainer = self.prepare(data, &mut Shared::new())?;
        if !(1..=self.size).contains(&count) {
            let allowed = format!("from 1 to the number of members, {}", self.size);
            return Err(Error::invalid("the number of shards", count, allowed));
        }
        if !(1..=count).contains(&number) {
            return Err(Error::invalid("the shard's number", number, format!("from 1 to {count}")));
        }
        let get_shard_end =
            |number: usize| (number as u64 * self.size as u64 / count as u64) as usize;
        let sampler = trainer.build_sampler(&data.sample(), Seed::new(seed))?;
        let members =
            trainer.fit_members(&sampler, get_shard_end(number - 1)..get_shard_end(number))?;

        // Another release may fit other members from the same settings.
        let settings = format!("{} {self:?}", env!("CARGO_PKG_VERSION"));
        let (data_checksum, settings_checksum) =
            (data.checksum()?, crc32fast::hash(settings.as_bytes()));
        let metadata = ShardMetadata {
            number,
            count,
            seed,
            data_checksum,
            settings_checksum,
            attachment: Vec::new(),
        };
        Ok(Fitted::new(
            Shard { members: Bagged::new(members, self.vote, data.schema()), metadata },
            data,
        ))
    }
}

impl<M: Model> Shard<M> {
    /// Joins all shards of an ensemble, in any order, into the model that one fit would have given.
    pub fn merge<'a>(shards: impl IntoIterator<Item = &'a Self>) -> Result<Bagged<M>>
    where
        M: Clone,
    {
        let mut shards = Vec::from_iter(shards);
        shards.sort_by_key(|shard| shard.metadata.number);
        let first =
            *shards.first().ok_or(Error::invalid("the number of shards", 0, "at least 1"))?;
        shards.iter().try_for_each(|shard| first.check_compatible(shard))?;
        if let Some([duplicate, _]) = shards.array_windows().find(|[a, b]| a.number() == b.number())
        {
            return Err(Error::other(format!("shard {} is given twice", duplicate.number())));
        }
        let is_absent =
            |&number: &usize| shards.get(number - 1).is_none_or(|shard| shard.number() != number);
        if let Some(number) = (1..=first.count()).find(is_absent) {
            return Err(Error::other(format!("shard {number} of {} is missing", first.count())));
        }
        let members = shards.iter().flat_map(|shard| shard.members.members()).cloned();
        Ok(Bagged::new(members.collect(), first.members.vote(), first.members.schema()))
    }

    /// Which shard this is, from 1.
    pub fn number(&self) -> usize {
        self.metadata.number
    }

    /// The total number of shards.
    pub fn count(&self) -> usize {
        self.metadata.count
    }

    /// Fails unless `data` are those that the shard was fitted to.
    pub fn check_data(&self, data: &Data) -> Result<()> {
        match data.checksum()? == self.metadata.data_checksum {
            true => Ok(()),
            false => Err(Error::other("the shards were fitted to different data")),
        }
    }

    /// The same shard with bytes of your own, which are saved with it and left out of a merge.
    pub fn with_attachment(&self, attachment: Vec<u8>) -> Self {
        Self {
            members: self.members.clone(),
            metadata: ShardMetadata { attachment, ..self.metadata },
        }
    }

    /// The bytes of [`with_attachment`](Self::with_attachment).
    pub fn attachment(&self) -> &[u8] {
        &self.metadata.attachment
    }

    pub(crate) fn restore(
        part: &Part,
        schema: &Arc<Schema>,
        restore_member: &RestoreMember<'_, M>,
    ) -> Result<Self> {
        let metadata: ShardMetadata = part.state()?;
        Error::check_intact(
            (1..=metadata.count).contains(&metadata.number),
            "a shard's number is out of range",
        )?;
        Ok(Self {
            members: Bagged::restore(part.only_member()?, schema, restore_member)?,
            metadata,
        })
    }

    fn check_compatible(&self, other: &Self) -> Result<()> {
        let (a, b) = (&self.metadata, &other.metadata);
        let same_schema = self.members.schema() == other.members.schema();
        let differences = [
            ("different data", a.data_checksum != b.data_checksum || !same_schema),
            ("different settings or releases", a.settings_checksum != b.settings_checksum),
            ("different seeds", a.seed != b.seed),
            ("different numbers of shards", a.count != b.count),
        ];
        differences.iter().find(|(_, differs)| *differs).map_or(Ok(()), |(what, _)| {
            Err(Error::other(format!("shards {} and {} come from {what}", a.number, b.number)))
        })
    }
}

impl<M: Model> Model for Shard<M> {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.members.score_row(row, scores);
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.members)
    }

    fn describe(&self) -> Description {
        let shard = Description::new(KIND).with("number", self.number()).with("of", self.count());
        Description { members: vec![self.members.describe()], ..shard }
    }

    fn to_part(&self) -> Result<Part> {
        Part::new(KIND, &self.metadata, vec![self.members.to_part()?])
    }
}
