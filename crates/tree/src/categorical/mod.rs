//! Categorical splits. A node [orders](order) its categories by a score, and the splits of that order are
//! the candidate subsets. A column with many categories gets a [penalty](cardinality_penalty).

pub mod cardinality_penalty;
pub mod order;
