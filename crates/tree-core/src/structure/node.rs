//! The packed node: 16 bytes, with the two children adjacent in memory.
//!
//! A row is encoded as two integer keys for each column, so that one traversal step has no branch
//! and still routes every `f64` exactly:
//!
//! | column | key slot 0 | key slot 1 |
//! |---|---|---|
//! | numeric | ordered bits, with NaN last | ordered bits, with NaN first |
//! | categorical | the category's bit, or the last bit | the category |
//!
//! A leaf is its own left child and tests a sentinel column of zeros, so a row stays at its leaf.

use learner::{Error, Result};

/// The ordered bits of NaN, above those of any number.
pub const MISSING_KEY: u64 = u64::MAX;

/// Splits on a column with at most this many categories store their set in the node, as a bitset.
pub const MAX_BITSET_CATEGORIES: usize = 63;

const CATEGORICAL_FLAG: u32 = 1 << 31;

/// Maps numbers to integers of the same order, with NaN last. The two zeros are equal.
#[inline(always)]
pub fn to_ordered_bits(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    let key = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
    if value.is_nan() { MISSING_KEY } else { key }
}

/// The inverse of [`to_ordered_bits`].
#[inline(always)]
pub fn from_ordered_bits(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key })
}

/// Returns an error if a node cannot address `column_count` columns.
pub fn check_column_count(column_count: usize) -> Result<()> {
    const MAX_COLUMNS: usize = (CATEGORICAL_FLAG / 2 - 1) as usize;
    if column_count > MAX_COLUMNS {
        return Err(Error::invalid(
            "the number of columns",
            column_count,
            format!("at most {MAX_COLUMNS}"),
        ));
    }
    Ok(())
}

/// A packed split or leaf. [`NodeView`](crate::NodeView) decodes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    /// A threshold's ordered bits, a category bitset, a sparse category set's offset, or a leaf payload.
    pub(super) payload: u64,
    pub(super) left_child: u32,
    /// The index of the row's key to test, plus [`CATEGORICAL_FLAG`].
    key_slot: u32,
}

impl Node {
    #[inline(always)]
    pub(super) fn new_leaf(node_index: usize, payload: u64, column_count: usize) -> Self {
        Self { payload, left_child: node_index as u32, key_slot: 2 * column_count as u32 }
    }

    /// A numeric split. `payload` is the threshold's [ordered bits](to_ordered_bits).
    #[inline(always)]
    pub fn new_threshold(
        column: usize,
        payload: u64,
        missing_left: bool,
        left_child: usize,
    ) -> Self {
        let key_slot = 2 * column as u32 + u32::from(missing_left);
        Self { payload, left_child: left_child as u32, key_slot }
    }

    #[inline]
    pub(super) fn new_categorical(
        column: usize,
        payload: u64,
        is_sparse: bool,
        left_child: usize,
    ) -> Self {
        let key_slot = CATEGORICAL_FLAG | (2 * column as u32) | u32::from(is_sparse);
        Self { payload, left_child: left_child as u32, key_slot }
    }

    /// A leaf's [`LeafPayload`](crate::LeafPayload), or a split's encoded test.
    #[inline(always)]
    pub fn payload(self) -> u64 {
        self.payload
    }

    /// This node with another payload.
    #[inline(always)]
    pub fn with_payload(self, payload: u64) -> Self {
        Self { payload, ..self }
    }

    /// The index of the left child, or a leaf's own index. The right child follows the left.
    #[inline(always)]
    pub fn left_child(self) -> usize {
        self.left_child as usize
    }

    /// The index of a split's column.
    #[inline(always)]
    pub fn column(self) -> usize {
        self.key_slot() / 2
    }

    #[inline(always)]
    pub(crate) fn key_slot(self) -> usize {
        (self.key_slot & !CATEGORICAL_FLAG) as usize
    }

    /// Equals [`key_slot`](Self::key_slot) in a tree without categorical splits.
    #[inline(always)]
    pub(crate) fn numeric_key_slot(self) -> usize {
        self.key_slot as usize
    }

    #[inline(always)]
    pub(crate) fn is_categorical(self) -> bool {
        self.key_slot & CATEGORICAL_FLAG != 0
    }

    /// Whether a numeric split sends NaN left.
    #[inline(always)]
    pub(crate) fn missing_left(self) -> bool {
        self.key_slot % 2 == 1
    }

    /// Whether this is a categorical split whose set is a sorted list outside the node.
    #[inline(always)]
    pub(crate) fn has_sparse_set(self) -> bool {
        self.key_slot & (CATEGORICAL_FLAG | 1) == CATEGORICAL_FLAG | 1
    }
}
