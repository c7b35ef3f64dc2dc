//! The interface of learners.

pub(crate) mod any_learner;
pub(crate) mod from_fn;
pub(crate) mod learner;
pub(crate) mod shared;
