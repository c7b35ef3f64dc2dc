//! Resolves a configuration against a table: the learner to fit, and how to score it.

use stacking::{AnyLearner, Data, QuantileForest, Scheme, Seed, Stacking};

use crate::config::learner_spec::{LearnerKind, LearnerSpec};
use crate::config::training::{ModelKind, TrainingConfig};
use crate::default_stack;
use crate::error::Result;
use crate::structure::candidates::{Structure, StructureKind};
use crate::warning::Warning;

/// From this many effective rows, and up to this many members, a stack's cross-fitted score is as
/// accurate as the nested score. docs/stacking.md has the measurements.
const MIN_CROSS_FIT_ROWS: f64 = 50_000.0;
const MAX_CROSS_FIT_MEMBERS: usize = 8;

pub(crate) struct TrainingPlan {
    pub config: TrainingConfig,
    /// With the configuration's hyperparameters filled in. A model that is not a stack has one.
    pub members: Vec<LearnerSpec>,
    /// A detected group or time column, by which the model is also scored.
    pub structure: Option<Structure>,
}

impl TrainingPlan {
    pub fn new(
        config: &TrainingConfig,
        data: &Data,
        structure: Option<Structure>,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let detected_time =
            structure.as_ref().filter(|structure| structure.kind == StructureKind::Time);
        let time_column = match detected_time {
            Some(structure) => data.schema().position(&structure.column).ok(),
            None => data.find_time_column(),
        };
        let mut members = config
            .get_explicit_members()
            .unwrap_or_else(|| default_stack::select_members(config, data, time_column, warnings));
        let has_forest = members.iter().any(|member| member.kind == LearnerKind::Forest);
        for LearnerSpec { kind, params, .. } in &mut members {
            let mut defaults = config.tree.clone();
            // Beside a forest, the other members exist to differ from it in `max_features`.
            defaults.max_features.take_if(|_| has_forest && *kind != LearnerKind::Forest);
            defaults.min_samples_leaf = defaults
                .min_samples_leaf
                .or(config.quantiles.then_some(QuantileForest::DEFAULT_MIN_SAMPLES_LEAF));
            params.tree = params.tree.with_defaults(&defaults);
            params.bagging = params.bagging.with_defaults(config.bagging);
        }
        Self { config: config.clone(), members, structure }
    }

    pub fn seed(&self) -> Seed {
        Seed::new(self.config.seed)
    }

    pub fn is_stack(&self) -> bool {
        self.config.model == ModelKind::Stack
    }

    /// `stack`, or the name of the only member.
    pub fn model_name(&self) -> &str {
        if self.is_stack() { "stack" } else { &self.members[0].name }
    }

    /// The learner of a model that is not a stack.
    pub fn to_single_learner(&self) -> AnyLearner {
        match self.config.quantiles {
            true => AnyLearner::new(QuantileForest::of(self.members[0].to_bagging())),
            false => self.members[0].to_learner(),
        }
    }

    pub fn to_stacking(&self) -> Result<Stacking> {
        let stacking = Stacking::new()
            .scheme(self.member_scheme())
            .weighting(self.config.resolve_weighting()?)
            .timed(true);
        let add_member = |stacking: Stacking, member: &LearnerSpec| {
            stacking.member(&member.name, member.to_learner())
        };
        Ok(self.members.iter().fold(stacking, add_member))
    }

    /// Whether a stack can be scored by cross-fitted weights, without refits.
    pub fn can_cross_fit(&self, data: &Data) -> bool {
        matches!(self.config.resolve_scheme(), Scheme::ShortcutOrFolds(_))
            && data.times().is_none()
            && self.members.len() <= MAX_CROSS_FIT_MEMBERS
            && count_effective_groups(data) >= MIN_CROSS_FIT_ROWS
    }

    /// The progress steps of one fit: one for each bagged tree, and for each refit inside a stack.
    pub fn estimate_fit_steps(&self, data: &Data) -> usize {
        let refit_count = self.member_scheme().refits(data);
        let count_steps = |member: &LearnerSpec| {
            let tree_count = member.bagged_tree_count();
            let is_refitted = self.is_stack() && member.expects_refits(data);
            tree_count + if is_refitted { refit_count * (tree_count + 1) } else { 0 }
        };
        self.members.iter().map(count_steps).sum()
    }

    fn member_scheme(&self) -> Scheme {
        Scheme::ShortcutOrFolds(self.config.fold_count())
    }
}

fn count_effective_groups(data: &Data) -> f64 {
    let mut group_weights = vec![0.0; data.rows()];
    (0..data.rows()).for_each(|row| group_weights[data.group(row)] += data.weight(row));
    stacking::numeric::compute_effective_sample_size(group_weights)
}
