//! Confidence intervals from replicates.

pub mod compute;
pub mod default;
pub mod endpoint;
pub mod method;
