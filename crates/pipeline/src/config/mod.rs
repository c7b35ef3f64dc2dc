//! The serializable description of a training run.

pub(crate) mod columns;
pub(crate) mod learner_spec;
pub(crate) mod params;
pub(crate) mod training;
