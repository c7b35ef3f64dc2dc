//! A split in terms of sort keys.

#[derive(Clone, Copy, Default)]
pub struct SampledColumn {
    pub column: u32,
    /// Its index in the node's random order of the columns.
    pub draw_index: u32,
}

/// Where a node's missing values lie among the keys.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MissingPosition {
    #[default]
    Absent,
    Last,
    /// At key 0, with every other key one above its rank.
    First,
    /// Ordered like any other category, with this key.
    AtKey(u32),
}

/// How a column's ranks were turned into keys.
#[derive(Clone, Copy, Default)]
pub struct KeyEncoding {
    pub sampled: SampledColumn,
    pub missing: MissingPosition,
    /// The number of categories that the [cardinality penalty](crate::categorical::cardinality_penalty) counts.
    pub penalized_categories: f64,
}

impl KeyEncoding {
    /// Keys that equal the ranks, with no missing value.
    #[inline(always)]
    pub fn from_ranks(sampled: SampledColumn) -> Self {
        Self { sampled, ..Self::default() }
    }
}

#[derive(Clone, Copy, Default)]
pub struct SplitInfo {
    pub encoding: KeyEncoding,
    /// The largest key that goes left.
    pub threshold: u32,
}

impl SplitInfo {
    #[inline(always)]
    pub fn column(self) -> u32 {
        self.encoding.sampled.column
    }

    /// The direction of the node's missing values, if it has any.
    #[inline(always)]
    pub fn missing_left(self) -> Option<bool> {
        match self.encoding.missing {
            MissingPosition::Absent => None,
            MissingPosition::Last => Some(false),
            MissingPosition::First => Some(true),
            MissingPosition::AtKey(key) => Some(key <= self.threshold),
        }
    }

    /// No threshold is below every number, so such a split must be mirrored.
    #[inline(always)]
    pub fn has_only_missing_left(self) -> bool {
        self.encoding.missing == MissingPosition::First && self.threshold == 0
    }

    /// The rank of a numeric column's key.
    #[inline(always)]
    pub fn decode_rank(self, key: u32) -> u32 {
        key - u32::from(self.encoding.missing == MissingPosition::First)
    }
}
