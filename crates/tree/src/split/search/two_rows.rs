//! The search in a node of two distinct rows: a third of the splits of a full regression tree.
//!
//! Without it, regression forests on diamonds and movies take 7 to 8% longer to fit.

use learner::Seed;

use crate::context::TrainContext;
use crate::partition::SampledRow;
use crate::split::column_sampler::ColumnSampler;
use crate::split::split_info::{KeyEncoding, MissingPosition, SplitInfo};

/// Every split has the same gain, so the first column that separates the rows wins. Also returns their keys.
#[inline(always)]
pub fn find_two_row_split(
    context: &TrainContext,
    node_seed: Seed,
    sampler: &mut ColumnSampler,
    rows: [SampledRow; 2],
) -> Option<(SplitInfo, [u32; 2])> {
    if (rows[0].1.min(rows[1].1) as usize) < context.params.min_samples_leaf {
        return None;
    }
    sampler.reset(&context.columns);
    while sampler.sampled_count() < context.columns.len() {
        let sampled = sampler.sample_column(node_seed);
        let mut ranks =
            context.ranks.gather_rows(sampled.column as usize, rows.iter().map(|&(row, _)| row));
        let (first, second) = (ranks.next()?, ranks.next()?);
        if first != second {
            let has_missing =
                context.ranked_column(sampled.column).missing_rank() == Some(first.max(second));
            let missing = if has_missing { MissingPosition::Last } else { MissingPosition::Absent };
            let encoding = KeyEncoding { missing, ..KeyEncoding::from_ranks(sampled) };
            return Some((SplitInfo { encoding, threshold: first.min(second) }, [first, second]));
        }
    }
    None
}
