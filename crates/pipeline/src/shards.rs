//! Fits part of a forest, and merges the parts.
//!
//! A shard stores its configuration and no training rows. Prediction intervals come from the
//! held-out residuals of the whole forest, so [`MergedShards::finish`] needs the table again.

use stacking::{AnyModel, Data, Dataset, Loaded, Schema, Shard, Target, Tree};

use crate::config::training::TrainingConfig;
use crate::error::{Error, Result};
use crate::input::TrainingInput;
use crate::monitor::Monitor;
use crate::plan::TrainingPlan;
use crate::train::{TrainingResult, TrainingRun};
use crate::warning::Warning;

/// What the command of model format 1 attached to the first shard of a regression forest: its
/// arguments, and the columns, target, weights, groups and times of the training table.
type Format1Attachment =
    (Vec<String>, Vec<Vec<f64>>, Target, Option<Vec<f64>>, [Option<Vec<u32>>; 2]);

/// Which part of a forest to fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShardIndex {
    /// From 1 to `count`.
    pub number: usize,
    /// The number of shards.
    pub count: usize,
}

impl TrainingConfig {
    /// Rejects a configuration whose model cannot be fitted in shards.
    pub fn validate_for_shards(&self) -> Result<()> {
        self.require_forest("shard", true)
    }
}

/// Fits one part of the trees that [`train`](crate::train) would.
pub fn train_shard(
    config: &TrainingConfig,
    input: impl Into<TrainingInput>,
    index: ShardIndex,
) -> Result<(Loaded, Vec<Warning>)> {
    config.validate_for_shards()?;
    let TrainingRun { plan, input, warnings, .. } =
        TrainingRun::prepare(config, input.into(), Some(index.count), &Monitor::default())?;
    let (bagging, data) = (plan.members[0].to_bagging(), Dataset::from(input.data));
    let shard = bagging.fit_shard(&data, config.seed, index.number, index.count)?;
    let attachment = serde_json::to_vec(config).expect("a configuration is valid JSON");
    Ok((shard.with_model(shard.with_attachment(attachment)).erased(), warnings))
}

/// The trees of a complete set of shards.
pub struct MergedShards<'a> {
    /// The forest, without prediction intervals.
    pub model: Loaded,
    /// The number of trees.
    pub tree_count: usize,
    first_shard: &'a Shard<Tree>,
}

impl<'a> MergedShards<'a> {
    /// Merges shards in any order. Fails unless they are all the shards of one fit.
    pub fn new(files: &'a [Loaded]) -> Result<Self> {
        let not_a_shard = || Error::InvalidInput("a model to merge is not a shard".into());
        let shards = files.iter().map(|file| file.downcast().ok_or_else(not_a_shard));
        let shards: Vec<&Shard<Tree>> = shards.collect::<Result<_>>()?;
        let forest = Shard::merge(shards.iter().copied())?;
        let first_shard = shards.into_iter().min_by_key(|shard| shard.number());
        Ok(Self {
            tree_count: forest.members().len(),
            model: files[0].with_model(forest).erased(),
            first_shard: first_shard.expect("merging fails without a shard"),
        })
    }

    /// The configuration that [`train_shard`] stored, if the shards come from it.
    pub fn config(&self) -> Option<TrainingConfig> {
        serde_json::from_slice(self.first_shard.attachment()).ok()
    }

    /// Scores the forest and adds its intervals, which gives the result of [`train`](crate::train).
    /// `input` must be the table that the shards were fitted to.
    pub fn finish(
        &self,
        config: &TrainingConfig,
        input: impl Into<TrainingInput>,
        monitor: &Monitor,
    ) -> Result<TrainingResult> {
        let run = TrainingRun::prepare(config, input.into(), None, monitor)?;
        self.first_shard.check_data(&run.input.data)?;
        monitor.run(|| run.finish(Some(self.get_forest()), monitor))
    }

    /// [Finishes](Self::finish) regression shards of model format 1, which contain their training
    /// rows and their command line. Returns `None` for any other shards.
    pub fn finish_format1(
        &self,
        parse_arguments: &dyn Fn(&[String]) -> Option<TrainingConfig>,
        monitor: &Monitor,
    ) -> Result<Option<TrainingResult>> {
        let attachment = postcard::from_bytes::<Format1Attachment>(self.first_shard.attachment());
        let Ok((arguments, columns, target, weights, [groups, times])) = attachment else {
            return Ok(None);
        };
        let Some(config) = parse_arguments(&arguments) else { return Ok(None) };
        let data = Data::new(Schema::clone(self.model.schema()), columns, target)?;
        let data = weights.into_iter().try_fold(data, Data::with_weights)?;
        let data = groups.into_iter().try_fold(data, Data::with_groups)?;
        let data = times.into_iter().try_fold(data, Data::with_times)?;
        // The trees were fitted to exactly these rows, so they skip `TrainingRun::prepare`.
        let mut warnings = Vec::new();
        let plan = TrainingPlan::new(&config, &data, None, &mut warnings);
        let run = TrainingRun { plan, input: data.into(), warnings };
        monitor.run(|| run.finish(Some(self.get_forest()), monitor)).map(Some)
    }

    fn get_forest(&self) -> AnyModel {
        AnyModel::clone(&self.model)
    }
}
