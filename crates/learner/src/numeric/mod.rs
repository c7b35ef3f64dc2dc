//! Arithmetic for learners that neither overflows nor depends on the number of threads.

pub(crate) mod block_sum;
pub(crate) mod scaling;
pub mod scratch;
pub(crate) mod weighted_mean;

pub use self::block_sum::{chunk_ranges, gram, sum_over_blocks};
pub use self::scaling::{compute_effective_sample_size, floor_pow2};
