//! Tests of the public API, with no tree learner.

mod additive_classifier;
mod builder;
mod fixtures;
mod predict;
mod ranks;
mod sort;
