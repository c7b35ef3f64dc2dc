//! The encoding and decoding of leaves.

use learner::Schema;

/// The 64 bits that a leaf stores. The tree's [`LeafKind`] gives their meaning.
pub type LeafPayload = u64;

/// What the leaves of a tree hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeafKind {
    /// One finite `f64`: a regression value, or a raw margin of an additive classifier.
    Scalar,
    /// One `f64`: the probability of the second of two classes.
    BinaryProbability,
    /// Sparse class probabilities. The payload's low half is the most probable class. Its high half is 0
    /// for a pure leaf, and otherwise 1 plus an offset into the tree's probability table.
    ClassDistribution,
}

/// Reinterprets the payloads of [`Scalar`](LeafKind::Scalar) or
/// [`BinaryProbability`](LeafKind::BinaryProbability) leaves as their numbers.
#[inline(always)]
pub fn as_scalars(payloads: &[LeafPayload]) -> &[f64] {
    bytemuck::cast_slice(payloads)
}

/// An entry of a tree's probability table.
#[derive(Debug, Clone, Copy)]
pub struct ClassProbability {
    probability: f64,
    class: u32,
    /// Marks the last entry of a leaf.
    is_last: bool,
}

impl LeafKind {
    /// The kind whose leaves predict the schema's target directly.
    #[inline]
    pub fn for_schema(schema: &Schema) -> Self {
        match schema.classes().map(|classes| classes.len()) {
            None => Self::Scalar,
            Some(2) => Self::BinaryProbability,
            Some(_) => Self::ClassDistribution,
        }
    }

    /// The payload of a pure leaf of `class`.
    #[inline(always)]
    pub fn encode_class(self, class: u32) -> LeafPayload {
        if self == Self::BinaryProbability { f64::from(class).to_bits() } else { class.into() }
    }

    /// The class of a pure leaf, or `None` for a leaf of several classes.
    #[inline(always)]
    pub(crate) fn decode_single_class(self, payload: LeafPayload) -> Option<usize> {
        let class =
            if self == Self::BinaryProbability { u32::from(payload != 0) } else { payload as u32 };
        (self.encode_class(class) == payload).then_some(class as usize)
    }

    /// Encodes a nonempty list of probabilities in ascending order of class, appending to `table` if needed.
    #[inline]
    pub(super) fn encode_distribution(
        self,
        table: &mut Vec<ClassProbability>,
        probabilities: impl Iterator<Item = (u32, f64)>,
    ) -> LeafPayload {
        if self == Self::BinaryProbability {
            let last = probabilities.last();
            return last
                .map_or(0.0, |(class, probability)| f64::from(class) * probability)
                .to_bits();
        }
        let offset = table.len();
        table.extend(probabilities.map(|(class, probability)| ClassProbability {
            probability,
            class,
            is_last: false,
        }));
        let entries = &mut table[offset..];
        entries[entries.len() - 1].is_last = true;
        let top = entries.iter().fold(entries[0], |top, &next| {
            if next.probability > top.probability { next } else { top }
        });
        (offset as u64 + 1) << 32 | u64::from(top.class)
    }

    /// Calls `visit(output, score)` for each output of a leaf that can be nonzero.
    #[inline(always)]
    pub(super) fn for_each_score(
        self,
        table: &[ClassProbability],
        payload: LeafPayload,
        mut visit: impl FnMut(usize, f64),
    ) {
        match (self, get_table_offset(payload)) {
            (Self::Scalar, _) => visit(0, f64::from_bits(payload)),
            (Self::BinaryProbability, _) => {
                let second = f64::from_bits(payload);
                for (class, probability) in [1.0 - second, second].into_iter().enumerate() {
                    if probability > 0.0 {
                        visit(class, probability);
                    }
                }
            }
            (Self::ClassDistribution, None) => visit(payload as usize, 1.0),
            (Self::ClassDistribution, Some(offset)) => {
                for entry in &table[offset..] {
                    visit(entry.class as usize, entry.probability);
                    if entry.is_last {
                        break;
                    }
                }
            }
        }
    }
}

/// The most probable class of a [`LeafKind::ClassDistribution`] leaf.
#[inline(always)]
pub fn decode_top_class(payload: LeafPayload) -> usize {
    payload as u32 as usize
}

/// Where a [`LeafKind::ClassDistribution`] leaf starts in the probability table, unless it is pure.
#[inline(always)]
pub fn get_table_offset(payload: LeafPayload) -> Option<usize> {
    ((payload >> 32) as usize).checked_sub(1)
}

/// The payload of a [`LeafKind::ClassDistribution`] leaf after its table has moved by `shift` entries.
#[inline(always)]
pub fn shift_table_offset(payload: LeafPayload, shift: usize) -> LeafPayload {
    payload + if get_table_offset(payload).is_some() { (shift as u64) << 32 } else { 0 }
}
