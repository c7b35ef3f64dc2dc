//! Resampling: which rows each resample contains.

pub mod block_length;
pub mod buckets;
pub mod buffer;
pub mod labels;
pub mod population;
pub mod random;
pub mod ranges;
pub mod replicate_id;
pub mod sampler;
pub mod scheme;
pub mod stratum;
pub mod unit_counts;
