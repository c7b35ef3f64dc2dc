//! Rejects a fit that exceeds a size limit or the available memory, before the work starts.

use stacking::Data;

use crate::config::learner_spec::LearnerSpec;
use crate::error::{Result, require};
use crate::memory::check_memory;
use crate::plan::TrainingPlan;
use crate::tree_size::TreeSize;

/// Held-out scores take 8 bytes for each row and class, for each member.
const MAX_SCORE_COUNT: usize = 1 << 28;

/// A leaf and its split take 32 bytes, so this is 64 GiB.
const MAX_LEAF_COUNT: f64 = (1_u64 << 31) as f64;

/// With `shard_count`, memory is checked for one shard of that many.
pub(crate) fn check_limits(
    plan: &TrainingPlan,
    data: &Data,
    shard_count: Option<usize>,
) -> Result<()> {
    // No amount of memory lifts the limits on the table, so their errors come first.
    check_table_size(data)?;
    check_memory(plan, data, shard_count)?;
    check_leaf_count(data, &plan.members)
}

fn check_table_size(data: &Data) -> Result<()> {
    let (row_count, class_count) = (data.rows(), data.schema().outputs());
    require(data.sample().size() > 1, "one row is too few to fit and score a model")?;
    require(
        class_count == 1 || row_count * class_count <= MAX_SCORE_COUNT,
        format!(
            "{class_count} classes are too many for {row_count} rows; \
             their product may be {MAX_SCORE_COUNT}"
        ),
    )
}

fn check_leaf_count(data: &Data, members: &[LearnerSpec]) -> Result<()> {
    let tree_count: usize = members.iter().map(LearnerSpec::bagged_tree_count).sum();
    if tree_count as f64 * data.rows() as f64 <= MAX_LEAF_COUNT {
        return Ok(());
    }
    // One tree of each member predicts the size of the others.
    let mut leaf_count = 0.0;
    for member in members.iter().filter(|member| member.kind.is_bagged()) {
        leaf_count +=
            TreeSize::measure(member, data)?.leaf_count * member.bagged_tree_count() as f64;
    }
    require(
        leaf_count <= MAX_LEAF_COUNT,
        format!(
            "the model would have about {leaf_count:.1e} leaves, and may have {MAX_LEAF_COUNT}; \
             lower `trees`, or raise `min_samples_leaf`"
        ),
    )
}
