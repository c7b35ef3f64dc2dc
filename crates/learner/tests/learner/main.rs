//! Tests of the public interface of `learner`.

mod datasets;
mod laws;
mod metrics;
mod model_file;
mod parallel;
mod text;
