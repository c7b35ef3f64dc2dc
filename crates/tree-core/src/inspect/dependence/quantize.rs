//! A column quantized to two-byte codes, so that a few instructions test a split on 64 rows.
//!
//! | column | first byte | second byte |
//! |---|---|---|
//! | numeric | the high byte of the [`Quantizer`]'s code | its low byte |
//! | categorical | the byte of a bitset that holds the category | its bit in that byte |
//!
//! Only a number with the same code as the threshold, or a sparse category set, needs the exact value.

use fearless_simd::prelude::*;
use learner::Column;
use simd::{load, set_bits};

use crate::structure::node::{MAX_BITSET_CATEGORIES, Node, from_ordered_bits};
use crate::structure::storage::TreeStructure;

/// The number of rows in a mask word.
pub const WORD_BITS: usize = u64::BITS as usize;

/// The code of NaN. Adding 1 to every high byte wraps it from the largest code to the smallest.
const MISSING_CODE: [i8; 2] = [i8::MAX; 2];

/// Leaves headroom in a number's high byte for that 1, and for a borrow from the low byte.
const MAX_CODE: u16 = 0xfcff;

/// The sample size for estimating a column's range.
const SAMPLED_VALUES: usize = 256;

/// Maps a word's index and a mask of its rows to the mask of those that a split sends left.
pub trait SplitPredicate: Fn(usize, u64) -> u64 {}

impl<F: Fn(usize, u64) -> u64> SplitPredicate for F {}

pub struct QuantizedColumn {
    values: Vec<f64>,
    quantizer: Quantizer,
    blocks: Vec<CodeBlock>,
}

/// The first bytes of 64 codes, then their second bytes.
#[repr(align(64))]
struct CodeBlock([[i8; WORD_BITS]; 2]);

/// A monotonic map from numbers to 16-bit codes, even where it overflows.
#[derive(Clone, Copy)]
struct Quantizer {
    origin: f64,
    codes_per_unit: f64,
}

impl Quantizer {
    /// Outliers would compress the other values into few codes, so the range excludes them.
    fn fit(values: &[f64]) -> Self {
        let sample = values.iter().step_by(values.len().div_ceil(SAMPLED_VALUES));
        let mut sample = Vec::from_iter(sample.copied().filter(|value| value.is_finite()));
        sample.sort_unstable_by(f64::total_cmp);
        let trimmed = &sample[sample.len() / 64..sample.len() - sample.len() / 64];
        let [low, high] = [trimmed.first(), trimmed.last()].map(|end| end.copied().unwrap_or(0.0));
        let span = if high > low { high - low } else { 1.0 };
        Self { origin: low - span, codes_per_unit: f64::from(MAX_CODE) / (3.0 * span) }
    }

    /// Each byte is offset by -128, because signed byte comparisons are the fastest.
    #[inline(always)]
    fn encode(self, value: f64) -> [i8; 2] {
        let code = (((value - self.origin) * self.codes_per_unit) as u16).min(MAX_CODE) ^ 0x8080;
        [(code >> 8) as i8, code as i8]
    }
}

impl QuantizedColumn {
    /// `values` must not be empty.
    pub fn new(values: Vec<f64>, column: &Column) -> Self {
        let quantizer = Quantizer::fit(&values);
        let encode = |value: f64| match column.levels() {
            None if value.is_nan() => MISSING_CODE,
            None => quantizer.encode(value),
            Some(levels) => {
                let bit =
                    levels.index_of_value(value).unwrap_or(usize::MAX).min(MAX_BITSET_CATEGORIES);
                [(bit / 8) as i8, 1 << (bit % 8)]
            }
        };
        let encode_block = |values: &[f64]| {
            let [mut first_bytes, mut second_bytes] = [[0; WORD_BITS]; 2];
            for ((first, second), &value) in
                first_bytes.iter_mut().zip(&mut second_bytes).zip(values)
            {
                [*first, *second] = encode(value);
            }
            CodeBlock([first_bytes, second_bytes])
        };
        Self { blocks: values.chunks(WORD_BITS).map(encode_block).collect(), values, quantizer }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub fn threshold_predicate<S: Simd>(
        &self,
        simd: S,
        structure: &TreeStructure,
        node: Node,
    ) -> impl SplitPredicate {
        let [high, low] = self.quantizer.encode(from_ordered_bits(node.payload()));
        let shift = i8::from(node.missing_left());
        let (high, low) = (S::i8s::splat(simd, high) + shift, S::i8s::splat(simd, low));
        let blocks = &self.blocks[..];
        #[inline(always)]
        move |word_index: usize, rows: u64| {
            let (mut left_rows, mut tied_rows) = (0, 0);
            for offset in (0..WORD_BITS).step_by(S::i8s::LEN) {
                let [first, second] = blocks[word_index].load(simd, offset);
                let (first, limit) = (first + shift, second.simd_lt(low).select(high + 1, high));
                left_rows |= first.simd_lt(limit).to_bitmask() << offset;
                tied_rows |= (first.simd_eq(high) & second.simd_eq(low)).to_bitmask() << offset;
            }
            match tied_rows & rows {
                0 => left_rows & rows,
                tied_rows => {
                    left_rows & rows
                        | self.test_exact_values(structure, node, word_index, tied_rows)
                }
            }
        }
    }

    #[inline(always)]
    pub fn categorical_predicate<S: Simd>(
        &self,
        simd: S,
        structure: &TreeStructure,
        node: Node,
    ) -> impl SplitPredicate {
        let bitset: S::i8s = S::u64s::splat(simd, node.payload().to_le()).bitcast();
        #[inline(always)]
        move |word_index: usize, rows: u64| {
            if node.has_sparse_set() {
                return self.test_exact_values(structure, node, word_index, rows);
            }
            let mut left_rows = 0;
            for offset in (0..WORD_BITS).step_by(S::i8s::LEN) {
                let [byte, bit] = self.blocks[word_index].load(simd, offset);
                let bit = bitset.swizzle_dyn_within_blocks(byte.bitcast::<S::u8s>()) & bit;
                left_rows |= bit.simd_eq(0).to_bitmask() << offset;
            }
            left_rows & rows
        }
    }

    #[inline(always)]
    fn test_exact_values(
        &self,
        structure: &TreeStructure,
        node: Node,
        word_index: usize,
        rows: u64,
    ) -> u64 {
        std::hint::cold_path();
        let (values, mut left_rows) = (&self.values[word_index * WORD_BITS..], 0);
        for bit in set_bits(rows) {
            left_rows |= u64::from(structure.goes_left(node, values[bit])) << bit;
        }
        left_rows
    }
}

impl CodeBlock {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, offset: usize) -> [S::i8s; 2] {
        [load(simd, &self.0[0], offset), load(simd, &self.0[1], offset)]
    }
}
