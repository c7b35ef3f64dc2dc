//! The ranks of one column.

use std::sync::Arc;

/// Ranks are read as four bytes and masked, which avoids an unpredictable branch on their size. Every
/// rank buffer ends in this many extra bytes.
pub const PADDING_BYTES: usize = 3;

/// The dense ranks of one column: equal values have equal ranks, and NaN has the last.
#[derive(Debug)]
pub struct RankedColumn {
    /// Each row's rank in little-endian order, then [`PADDING_BYTES`]. Every rank is below `values.len()`.
    pub(super) bytes: Vec<u8>,
    pub(super) rank_bytes: usize,
    /// The byte offset of this column within a row of the row-major copy.
    pub(super) row_offset: usize,
    pub(super) rank_mask: u32,
    pub(super) values: Arc<Vec<f64>>,
    pub(super) missing_rank: Option<u32>,
    pub(super) mode_rank: Option<u32>,
    pub(super) is_categorical: bool,
}

impl RankedColumn {
    /// The value of each rank, in ascending order.
    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The rank of NaN, if the column has missing values.
    #[inline(always)]
    pub fn missing_rank(&self) -> Option<u32> {
        self.missing_rank
    }

    /// The rank of a number that is frequent in a sample of the rows. It is only a hint for speed.
    #[inline(always)]
    pub fn mode_rank(&self) -> Option<u32> {
        self.mode_rank
    }

    /// Whether the values are category codes.
    #[inline(always)]
    pub fn is_categorical(&self) -> bool {
        self.is_categorical
    }

    /// Whether a split search must order the categories. Two categories have only one split.
    #[inline(always)]
    pub fn needs_category_order(&self) -> bool {
        self.is_categorical && (self.values.len() > 2 || self.missing_rank.is_some())
    }

    /// Whether the ranks serve as sort keys unchanged: no missing value, and no categories to order.
    #[inline(always)]
    pub fn is_directly_ordered(&self) -> bool {
        self.missing_rank.is_none() && !self.needs_category_order()
    }

    /// Whether reading `row_count` scattered rows would use under two ranks of each cache line.
    #[inline(always)]
    pub fn is_sparse_access(&self, row_count: usize) -> bool {
        row_count * 32 < self.bytes.len()
    }
}
