//! Tests of the public interface of `baseline`.

mod extrapolation;
mod learners;
mod leave_one_out;
mod logistic;
mod neighbours;
