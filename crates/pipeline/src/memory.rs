//! Estimates the peak memory of a fit, and rejects a fit that would exceed the available memory.
//!
//! The constants come from measurements of peak usage; docs/limits.md has the method.

use stacking::{Data, Linear, Scheme};

use crate::config::learner_spec::{LearnerKind, LearnerSpec};
use crate::error::{Result, require};
use crate::format::format_bytes;
use crate::plan::TrainingPlan;
use crate::system_memory::read_tightest_limit;
use crate::tree_size::{SERIALIZED_VALUE_LEAF_BYTES, TreeSize};

const FIXED_BYTES: f64 = 6e6;
/// Samples, fold assignments, metrics and the calibration of intervals.
const ROW_BYTES: f64 = 220.0;
/// A tree builder's buffers, for each row and thread.
const BUILDER_ROW_BYTES: f64 = 96.0;
/// A leaf and its split.
const LEAF_BYTES: f64 = 32.0;
/// A tree's headers, in memory and in its serialized copy.
const TREE_BYTES: f64 = 400.0;
/// Serialization buffers grow by doubling, so they have spare capacity.
const BUFFER_GROWTH_FACTOR: f64 = 2.0;

/// The dimensions that determine a fit's memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FitShape {
    /// Training rows.
    pub row_count: usize,
    /// Input columns.
    pub column_count: usize,
    /// The number of classes, or 1 in regression.
    pub output_count: usize,
    /// Worker threads.
    pub thread_count: usize,
    /// The refits of one pass over the folds, or 0 if the held-out score needs none.
    pub refit_count: usize,
    /// The members of a stack, or the single learner.
    pub members: Vec<MemberShape>,
}

/// The dimensions of one member. Those that do not apply to it are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct MemberShape {
    /// Trees.
    pub tree_count: usize,
    /// The fitted model's size in memory.
    pub model_bytes: f64,
    /// Its size in the model file.
    pub serialized_bytes: f64,
    /// The temporary memory of one fit or held-out score, such as a linear model's Gram matrices.
    pub scratch_bytes: f64,
}

impl FitShape {
    /// The peak bytes of fitting, scoring and saving, beyond those of the table itself.
    pub fn estimate_peak_bytes(&self) -> u64 {
        let sum = |get: fn(&MemberShape) -> f64| self.members.iter().map(get).sum::<f64>();
        let (row_count, tree_count) =
            (self.row_count as f64, sum(|member| member.tree_count as f64));
        let (model_bytes, scratch_bytes) =
            (sum(|member| member.model_bytes), sum(|member| member.scratch_bytes));
        let parallel_refit_count = self.refit_count.min(self.thread_count) as f64;
        let training_fraction = 1.0 - 1.0 / self.refit_count.max(2) as f64;

        // Each member's held-out scores, and those of the stack and of its best member.
        let score_bytes = 8.0 * row_count * (self.output_count * (self.members.len() + 2)) as f64;
        // In-bag masks have a bit for each row and tree, and are copied once when they are joined.
        let mask_bytes = 2.0 * tree_count * row_count / 8.0;
        let rank_bytes = 4.0 * row_count * self.column_count as f64;
        let builder_bytes = BUILDER_ROW_BYTES * row_count * self.thread_count as f64;
        let tree_learner_bytes = if tree_count > 0.0 { rank_bytes + builder_bytes } else { 0.0 };

        let refit_bytes = training_fraction * (model_bytes + score_bytes + mask_bytes);
        let scoring_bytes =
            (mask_bytes + scratch_bytes).max(parallel_refit_count * (refit_bytes + scratch_bytes));
        let saving_bytes = BUFFER_GROWTH_FACTOR * sum(|member| member.serialized_bytes);
        let retained_bytes = ROW_BYTES * row_count + tree_learner_bytes + model_bytes + score_bytes;
        (FIXED_BYTES + retained_bytes + scoring_bytes.max(saving_bytes)) as u64
    }
}

impl MemberShape {
    /// Trees that each have `leaf_count` leaves and serialize to `serialized_tree_bytes`.
    pub fn from_trees(tree_count: usize, leaf_count: f64, serialized_tree_bytes: f64) -> Self {
        // Class fractions and category sets take 16 bytes in memory for about 10 in the file.
        let extra_bytes = (serialized_tree_bytes - SERIALIZED_VALUE_LEAF_BYTES * leaf_count) * 1.6;
        let tree_bytes = TREE_BYTES + LEAF_BYTES * leaf_count + extra_bytes.max(0.0);
        Self {
            tree_count,
            model_bytes: tree_count as f64 * tree_bytes,
            serialized_bytes: tree_count as f64 * (TREE_BYTES + serialized_tree_bytes),
            scratch_bytes: 0.0,
        }
    }
}

/// Fails if training would need more memory than the process has available. With `shard_count`,
/// it checks one shard of that many.
pub(crate) fn check_memory(
    plan: &TrainingPlan,
    data: &Data,
    shard_count: Option<usize>,
) -> Result<()> {
    // This starts the threads, so that their stacks count as used.
    let thread_count = rayon::current_num_threads();
    let Some(limit) = read_tightest_limit() else { return Ok(()) };
    let estimate_bytes = |get_tree_size: &dyn Fn(&LearnerSpec) -> TreeSize| {
        let to_shape = |member| build_member_shape(plan, member, data, shard_count, get_tree_size);
        let shape = FitShape {
            row_count: data.rows(),
            column_count: data.width(),
            output_count: data.schema().outputs(),
            thread_count,
            refit_count: if shard_count.is_some() { 0 } else { count_refits(plan, data) },
            members: plan.members.iter().map(to_shape).collect(),
        };
        shape.estimate_peak_bytes()
    };

    // Ordinary fits pass on an upper bound. Others measure one tree of each member, if that fits.
    let available_bytes = limit.available_bytes();
    let mut needed_bytes = estimate_bytes(&|member| TreeSize::bound(member, data));
    let probe_bytes = FIXED_BYTES
        + data.rows() as f64
            * (4.0 * data.width() as f64 + ROW_BYTES + BUILDER_ROW_BYTES * thread_count as f64);
    if needed_bytes > available_bytes && probe_bytes <= available_bytes as f64 {
        // A member with invalid settings keeps its bound; the fit reports the error.
        needed_bytes = estimate_bytes(&|member| {
            TreeSize::measure(member, data).unwrap_or_else(|_| TreeSize::bound(member, data))
        });
    }
    let has_forest = plan.members.iter().any(|member| member.kind.is_bagged());
    let advice = match has_forest {
        true => "lower `trees` or `threads`, or raise `min_samples_leaf`",
        false => "lower `threads`, or use fewer rows or columns",
    };
    require(
        needed_bytes <= available_bytes,
        format!(
            "the fit needs about {} of memory, but only {} is available under {limit}; {advice}",
            format_bytes(needed_bytes),
            format_bytes(available_bytes),
        ),
    )
}

fn count_refits(plan: &TrainingPlan, data: &Data) -> usize {
    let needs_refits = match plan.is_stack() {
        true => !plan.can_cross_fit(data),
        false => {
            !matches!(plan.config.resolve_scheme(), Scheme::ShortcutOrFolds(_))
                || plan.members[0].expects_refits(data)
        }
    };
    if needs_refits || plan.structure.is_some() { plan.config.fold_count() } else { 0 }
}

fn build_member_shape(
    plan: &TrainingPlan,
    member: &LearnerSpec,
    data: &Data,
    shard_count: Option<usize>,
    get_tree_size: &dyn Fn(&LearnerSpec) -> TreeSize,
) -> MemberShape {
    let row_count = data.rows() as f64;
    if member.kind.has_trees() {
        let tree_count =
            member.bagged_tree_count().max(1).div_ceil(shard_count.unwrap_or(1).max(1));
        let TreeSize { leaf_count, serialized_bytes } = get_tree_size(member);
        let mut shape = MemberShape::from_trees(tree_count, leaf_count, serialized_bytes);
        if plan.config.quantiles {
            // Each leaf lists its rows.
            shape.model_bytes += 12.0 * row_count * tree_count as f64;
            shape.serialized_bytes += 4.0 * row_count * tree_count as f64;
        }
        if member.kind == LearnerKind::Tree && !member.expects_refits(data) {
            // Exact leave-one-out keeps each row's candidate splits.
            shape.scratch_bytes = row_count * (300.0 + 100.0 * data.width().min(10) as f64);
        }
        return shape;
    }
    match member.kind {
        LearnerKind::Linear | LearnerKind::Logistic => {
            // The Gram matrix, its factorization and their copies. More terms are a separate error.
            let linear =
                member.params.max_term_count.into_iter().fold(Linear::new(), Linear::max_terms);
            let term_count = linear.terms(data).min(Linear::MOST_TERMS) as f64;
            let scratch_bytes = 5.0 * 8.0 * term_count * term_count;
            MemberShape { scratch_bytes, ..MemberShape::default() }
        }
        LearnerKind::Neighbours => {
            let model_bytes = 8.0 * row_count * (data.width() + 2) as f64;
            MemberShape { model_bytes, serialized_bytes: model_bytes, ..MemberShape::default() }
        }
        _ => MemberShape::default(),
    }
}
