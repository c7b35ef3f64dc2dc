//! Intervals for the cases in which resampling fails.
//!
//! A resample contains only values that were observed. It therefore understates the uncertainty of
//! a rate with few events, and of a quantile with few observations beyond it. The intervals here
//! allow for one more unit at the extreme, and [`Method::Auto`](crate::Method::Auto) selects them.

pub mod beta;
pub mod mean;
pub mod model;
pub mod mover;
pub mod quantile;
pub mod side;
