//! The split searches. All but [`random`] are exact, and differ only in speed and rounding.

pub mod all_pairs;
pub mod batched;
pub mod bounded;
pub mod histogram;
pub mod random;
pub mod sorted;
pub mod two_rows;
