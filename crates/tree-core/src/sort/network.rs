//! Bitonic sorting networks. They have no data-dependent branch.
//!
//! ```text
//! sort each block
//! for runs of 2, 4, 8, … blocks:
//!     compare the first half of each run with the mirror of its second half
//!     compare at half the distance, repeatedly, down to adjacent elements
//! ```
//!
//! Every comparison puts the smaller value first, so blocks past the end can simply be skipped.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

/// The number of independent lists that [`sort_lanewise`] sorts, one in each lane.
pub const BATCH_LANES: usize = 8;

/// One element of each of those lists.
pub type LaneRow = [u32; BATCH_LANES];

/// Sorts `values`, whose length must be a multiple of the lane count.
#[inline(always)]
pub fn network_sort<S: Simd>(simd: S, values: &mut [u32]) {
    for values in values.chunks_exact_mut(S::u32s::LEN) {
        sort_vector(simd, S::u32s::from_slice(simd, values)).store_slice(values);
    }
    merge_blocks(
        (values, S::u32s::LEN),
        #[inline(always)]
        |lower, upper, is_mirrored| {
            let (a, b) = (S::u32s::from_slice(simd, lower), S::u32s::from_slice(simd, upper));
            a.min(if is_mirrored { b.reverse() } else { b }).store_slice(lower);
            b.max(if is_mirrored { a.reverse() } else { a }).store_slice(upper);
        },
        #[inline(always)]
        |values| merge_lanes::<S, 16>(simd, S::u32s::from_slice(simd, values)).store_slice(values),
    );
}

/// Compare-exchanges these pairs of a block's eight rows. A loop would not keep the rows in registers.
macro_rules! exchange_pairs {
    ($simd:ident, $block:ident: $($a:literal $b:literal),*) => {{
        let mut rows = [u32x8::splat($simd, 0); 8];
        for index in 0..8 {
            rows[index] = u32x8::load_array($simd, $block[index]);
        }
        $((rows[$a], rows[$b]) = (rows[$a].min(rows[$b]), rows[$a].max(rows[$b]));)*
        for index in 0..8 {
            $block[index] = rows[index].to_array();
        }
    }};
}

/// Sorts each lane independently, which needs no shuffle. The row count must be a multiple of eight.
#[inline(always)]
pub fn sort_lanewise<S: Simd>(simd: S, rows: &mut [LaneRow]) {
    for block in rows.chunks_exact_mut(8) {
        exchange_pairs!(simd, block:
            0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7, 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6
        );
    }
    merge_blocks(
        (rows, 8),
        #[inline(always)]
        |lower, upper, is_mirrored| {
            for index in 0..8 {
                let (a, b) =
                    (&mut lower[index], &mut upper[if is_mirrored { 7 - index } else { index }]);
                let [x, y] = [u32x8::load_array(simd, *a), u32x8::load_array(simd, *b)];
                (*a, *b) = (x.min(y).to_array(), x.max(y).to_array());
            }
        },
        #[inline(always)]
        |block| exchange_pairs!(simd, block: 0 4, 1 5, 2 6, 3 7, 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7),
    );
}

/// Merges sorted blocks. `exchange_blocks` compare-exchanges two of them, the second optionally
/// mirrored, and `sort_bitonic` sorts a bitonic block.
#[inline(always)]
fn merge_blocks<T>(
    (values, block): (&mut [T], usize),
    exchange_blocks: impl Fn(&mut [T], &mut [T], bool),
    sort_bitonic: impl Fn(&mut [T]),
) {
    let (len, mut half) = (values.len(), block);
    while half < len {
        let mut upper = half;
        while upper < len {
            let (below, above) = values.split_at_mut(upper);
            exchange_blocks(
                &mut below[upper ^ (2 * half - block)..][..block],
                &mut above[..block],
                true,
            );
            upper = (upper + block) | half;
        }
        let mut distance = half / 2;
        while distance >= block {
            let mut upper = distance;
            while upper < len {
                let (below, above) = values.split_at_mut(upper);
                exchange_blocks(
                    &mut below[upper - distance..][..block],
                    &mut above[..block],
                    false,
                );
                upper = (upper + block) | distance;
            }
            distance /= 2;
        }
        for values in values.chunks_exact_mut(block) {
            sort_bitonic(values);
        }
        half *= 2;
    }
}

#[inline(always)]
fn sort_vector<S: Simd>(simd: S, vector: S::u32s) -> S::u32s {
    let mut vector = exchange_lanes::<S, 1>(simd, vector);
    vector = merge_lanes::<S, 2>(simd, exchange_lanes::<S, 3>(simd, vector));
    if S::u32s::LEN >= 8 {
        vector = merge_lanes::<S, 4>(simd, exchange_lanes::<S, 7>(simd, vector));
    }
    if S::u32s::LEN >= 16 {
        vector = merge_lanes::<S, 8>(simd, exchange_lanes::<S, 15>(simd, vector));
    }
    vector
}

/// Sorts each bitonic run of `RUN` lanes.
#[inline(always)]
fn merge_lanes<S: Simd, const RUN: usize>(simd: S, mut vector: S::u32s) -> S::u32s {
    if RUN.min(S::u32s::LEN) >= 16 {
        vector = exchange_lanes::<S, 8>(simd, vector);
    }
    if RUN.min(S::u32s::LEN) >= 8 {
        vector = exchange_lanes::<S, 4>(simd, vector);
    }
    if RUN >= 4 {
        vector = exchange_lanes::<S, 2>(simd, vector);
    }
    exchange_lanes::<S, 1>(simd, vector)
}

/// Compare-exchanges each lane `i` with lane `i ^ FLIP`.
#[inline(always)]
fn exchange_lanes<S: Simd, const FLIP: usize>(simd: S, vector: S::u32s) -> S::u32s {
    let partners = S::u32s::from_fn(simd, |lane| vector[(lane ^ FLIP) % S::u32s::LEN]);
    let is_upper = S::u32s::from_fn(simd, |lane| (lane ^ FLIP < lane).into()).simd_gt(0);
    is_upper.select(vector.max(partners), vector.min(partners))
}
