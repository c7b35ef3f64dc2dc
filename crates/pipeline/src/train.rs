//! The entry point for training.

use std::path::Path;

use stacking::{
    AnyModel, Data, Dataset, Fitted, HeldOut, IntervalModel, Loaded, Target, TrainingProfile,
};
use table::CsvSource;

use crate::config::training::TrainingConfig;
use crate::drift::profile_columns;
use crate::error::Result;
use crate::input::TrainingInput;
use crate::limits::check_limits;
use crate::monitor::Monitor;
use crate::plan::TrainingPlan;
use crate::prepare::counts::expand_counts;
use crate::prepare::duplicates::merge_duplicates;
use crate::prepare::rare_categories::remove_rare_categories;
use crate::scoring::{ScoredModel, fit_and_score};
use crate::structure::candidates::{StructureKind, find_candidates};
use crate::structure::probe::select_structure;
use crate::summary::TrainingSummary;
use crate::warning::Warning;

/// A fitted model with its held-out scores and its training rows.
pub struct TrainingResult {
    /// The model as it is saved. In regression it has prediction intervals.
    pub model: Loaded,
    /// The members, the held-out scores and the warnings.
    pub summary: TrainingSummary,
    pub(crate) plan: TrainingPlan,
    pub(crate) input: TrainingInput,
    pub(crate) scored: ScoredModel,
}

impl TrainingResult {
    /// The held-out predictions behind [`TrainingSummary::held_out`].
    pub fn held_out(&self) -> &HeldOut {
        &self.scored.scores.held_out
    }
}

/// Reads a CSV file and [trains](train) on it.
pub fn train_csv(config: &TrainingConfig, path: impl AsRef<Path>) -> Result<TrainingResult> {
    config.validate()?;
    train(config, config.columns.read(&CsvSource::open(path.as_ref())?)?, &Monitor::default())
}

/// Fits a model, scores it on held-out rows and, in regression, calibrates its intervals.
pub fn train(
    config: &TrainingConfig,
    input: impl Into<TrainingInput>,
    monitor: &Monitor,
) -> Result<TrainingResult> {
    let input = input.into();
    monitor.run(|| TrainingRun::prepare(config, input, None, monitor)?.finish(None, monitor))
}

/// The decisions that precede a fit.
pub(crate) struct TrainingRun {
    pub plan: TrainingPlan,
    pub input: TrainingInput,
    pub warnings: Vec<Warning>,
}

impl TrainingRun {
    pub fn prepare(
        config: &TrainingConfig,
        mut input: TrainingInput,
        shard_count: Option<usize>,
        monitor: &Monitor,
    ) -> Result<Self> {
        config.validate()?;
        let mut warnings = Vec::from_iter(input.read_warnings.drain(..).map(Warning::Table));
        let has_counts = expand_counts(&mut input, config.columns.count.is_some(), &mut warnings)?;
        let count_column =
            config.columns.count.clone().or(config.columns.weight.clone()).filter(|_| has_counts);
        merge_duplicates(&mut input, &mut warnings)?;
        // Candidates keep their rare categories, which still identify groups.
        let candidates = find_candidates(&config.columns, &input);
        let data = remove_rare_categories(input.data, &mut warnings)?;
        if config.columns.task.is_none() {
            warnings.extend(check_target_values(&data));
        }
        let mut plan = TrainingPlan::new(config, &data, None, &mut warnings);
        check_limits(&plan, &data, shard_count)?;

        let mut group_column = config.columns.group.clone();
        if let Some(structure) = select_structure(candidates, &data, plan.seed(), monitor)? {
            if structure.kind == StructureKind::Group {
                group_column = Some(structure.column.clone());
            }
            // The plan's warnings do not depend on the structure, but its refits do.
            plan = TrainingPlan::new(config, &data, Some(structure), &mut Vec::new());
            check_limits(&plan, &data, shard_count)?;
        }
        let profile =
            TrainingProfile { columns: profile_columns(&data), group_column, count_column };
        input.data = data.with_profile(profile)?;
        Ok(Self { plan, input, warnings })
    }

    /// `pretrained` is the plan's model if it was fitted elsewhere, as shards are.
    pub fn finish(self, pretrained: Option<AnyModel>, monitor: &Monitor) -> Result<TrainingResult> {
        let Self { plan, input, mut warnings } = self;
        let data = &input.data;
        let scored = fit_and_score(&plan, data, pretrained, monitor)?;
        if let Some(structure) = plan.structure.as_ref().filter(|_| scored.shuffled.is_some()) {
            warnings.push(Warning::StructureDetected {
                structure: structure.kind,
                column: structure.column.clone(),
            });
        }
        let mut model = scored.model.clone();
        if data.schema().classes().is_none() {
            let held_out = &scored.scores.held_out;
            model = AnyModel::new(IntervalModel::new(model, held_out, &scored.data, plan.seed())?);
        }
        let model = Fitted::new(model, &Dataset::from(data.clone()));
        let summary = TrainingSummary::new(&plan, &input, &scored, warnings)?;
        Ok(TrainingResult { model, summary, plan, input, scored })
    }
}

/// Warns if a regression target has so few whole numbers that they may be class codes.
fn check_target_values(data: &Data) -> Option<Warning> {
    const MAX_CLASS_CODES: usize = 10;
    let Target::Values(targets) = data.target() else { return None };
    let mut distinct = Vec::new();
    for target in targets {
        if !distinct.contains(target) {
            if target.fract() != 0.0 || distinct.len() == MAX_CLASS_CODES {
                return None;
            }
            distinct.push(*target);
        }
    }
    let value_count = distinct.len();
    (value_count > 1 && 2 * value_count <= targets.len())
        .then_some(Warning::FewTargetValues { value_count })
}
