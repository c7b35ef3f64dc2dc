//! Run-time CPU dispatch and vector helpers for the bagstack crates.
//!
//! A kernel is written once over [`fearless_simd::Simd`], and [`dispatch!`] selects one of its
//! compiled copies.
//!
//! ```
//! use fearless_simd::prelude::*;
//!
//! #[inline(always)]
//! fn count_lanes<S: Simd>(_: S) -> usize {
//!     S::f64s::LEN
//! }
//! assert!(simd::dispatch!(simd::detect_level(), token => count_lanes(token)) >= 2);
//! ```

mod bits;
mod dispatch;
mod math;
mod ops;
mod prefetch;

pub use crate::bits::set_bits;
pub use crate::dispatch::detect_level;
#[doc(hidden)]
pub use crate::dispatch::{AVX2_ENABLED, AVX512_ENABLED, erase_type};
pub use crate::math::{ln, pow2_scale, rel_entr};
pub use crate::ops::{
    F64_BIAS, F64_BIAS_BITS, MAX_LANES, compress_store, count_true, lane_indices, load, min_max,
    padded_len, prefix_sum, prefix_sum_u32, reduce_max, scatter_add, store, u52_to_f64,
};
pub use crate::prefetch::prefetch;
#[doc(hidden)]
pub use fearless_simd;
