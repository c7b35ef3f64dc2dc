//! Tests of the public interface of `ensemble`.

mod bagging;
mod forests;
mod quantiles;
mod schemes;
mod vote_counting;
mod voting;
mod warm_start;
