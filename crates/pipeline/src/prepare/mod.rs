//! Changes to a training table that keep its held-out scores honest and its rows private.

pub(crate) mod counts;
pub(crate) mod duplicates;
pub(crate) mod rare_categories;
pub(crate) mod row_hashes;
