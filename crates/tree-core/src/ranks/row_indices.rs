//! Row indices that have been checked against a row count.

use fearless_simd::prelude::*;
use learner::{Error, Result};
use simd::min_max;

/// A slice of row indices that are all below a row count. They are checked once, so that the
/// gathers of any number of columns need no bounds check for each row.
#[derive(Debug, Clone, Copy)]
pub struct RowIndices<'a> {
    indices: &'a [u32],
    row_count: usize,
}

impl<'a> RowIndices<'a> {
    /// Returns an error unless every index is below `row_count`.
    #[inline(always)]
    pub fn new(indices: &'a [u32], row_count: usize) -> Result<Self> {
        Self::with_max_index(indices, indices.iter().copied().fold(0, u32::max), row_count)
    }

    /// [`new`](Self::new) for a SIMD kernel, where it takes a few instructions on short, padded slices.
    #[inline(always)]
    pub fn new_vectorized<S: Simd>(simd: S, indices: &'a [u32], row_count: usize) -> Result<Self> {
        let remainder = indices.chunks_exact(S::u32s::LEN).remainder();
        let max_index = remainder.iter().copied().fold(min_max(simd, indices).1, u32::max);
        Self::with_max_index(indices, max_index, row_count)
    }

    #[inline(always)]
    fn with_max_index(indices: &'a [u32], max_index: u32, row_count: usize) -> Result<Self> {
        match (max_index as usize) < row_count || indices.is_empty() {
            true => Ok(Self { indices, row_count }),
            false => Err(describe_invalid_index(max_index, row_count)),
        }
    }

    /// The indices.
    #[inline(always)]
    pub fn as_slice(self) -> &'a [u32] {
        self.indices
    }

    /// The indices, for unchecked reads of a table of `row_count` rows. Panics if they could exceed it.
    #[inline(always)]
    pub(super) fn for_table(self, row_count: usize) -> &'a [u32] {
        assert!(self.row_count <= row_count, "the row indices were checked against a larger table");
        self.indices
    }
}

#[cold]
fn describe_invalid_index(index: u32, row_count: usize) -> Error {
    Error::invalid("a row index", index, format!("below {row_count}"))
}
