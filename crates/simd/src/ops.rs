//! Vector operations that kernels share.
//!
//! Callers pad their buffers to [`padded_len`], so that no kernel needs a scalar remainder loop.

use fearless_simd::prelude::*;

/// The lane count of the widest vector: 32-bit elements in 512 bits.
pub const MAX_LANES: usize = 16;

/// 2^52. An integer below it is stored exactly in the mantissa of its sum with this value.
pub const F64_BIAS: f64 = (1_u64 << 52) as f64;

/// The bits of [`F64_BIAS`].
pub const F64_BIAS_BITS: u64 = F64_BIAS.to_bits();

/// Converts integers below 2^52 to `f64`, for which AVX2 has no instruction.
#[inline(always)]
pub fn u52_to_f64<S: Simd, F: SimdFloat<S, Element = f64>>(
    integers: impl SimdInt<S, Element = u64, ByteVector = F::ByteVector>,
) -> F {
    (integers | F64_BIAS_BITS).bitcast::<F>() - F64_BIAS
}

/// The inclusive prefix sum across lanes.
#[inline(always)]
pub fn prefix_sum<S: Simd, V: SimdInt<S, Element: Default>>(mut lanes: V) -> V {
    lanes += lanes.shift_elements_right::<1>(Default::default());
    if V::LEN > 2 {
        lanes += lanes.shift_elements_right::<2>(Default::default());
    }
    if V::LEN > 4 {
        lanes += lanes.shift_elements_right::<4>(Default::default());
    }
    if V::LEN > 8 {
        lanes += lanes.shift_elements_right::<8>(Default::default());
    }
    lanes
}

/// [`prefix_sum`] for `u32`, with fewer of the slow shuffles that cross 128-bit blocks.
#[inline(always)]
pub fn prefix_sum_u32<S: Simd>(simd: S, mut lanes: S::u32s) -> S::u32s {
    lanes += (lanes.bitcast::<S::u64s>() << 32).bitcast::<S::u32s>();
    for half in [2, 4, 8] {
        if half < S::u32s::LEN {
            let previous = lanes;
            lanes += S::u32s::from_fn(simd, |lane| {
                if lane & half == 0 { 0 } else { previous[lane / half * half - 1] }
            });
        }
    }
    lanes
}

/// Rounds `len` up to a multiple of [`MAX_LANES`].
#[inline(always)]
pub fn padded_len(len: usize) -> usize {
    len.next_multiple_of(MAX_LANES)
}

/// Loads the vector that starts at `offset`.
#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], offset: usize) -> V {
    V::from_slice(simd, &values[offset..offset + V::LEN])
}

/// Stores a vector at `offset`.
#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], offset: usize) {
    vector.store_slice(&mut values[offset..offset + V::LEN]);
}

/// The vector 0, 1, 2, …
#[inline(always)]
pub fn lane_indices<S: Simd>(simd: S) -> S::u32s {
    load(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0)
}

/// Stores the lanes selected by `mask` contiguously at `offset`. It overwrites a full vector.
#[inline(always)]
pub fn compress_store<S: Simd>(
    vector: S::u32s,
    mask: S::mask32s,
    values: &mut [u32],
    offset: usize,
) {
    store(vector.compress(mask), values, offset);
}

/// The number of true lanes.
#[inline(always)]
pub fn count_true<S: Simd>(mask: impl SimdMask<S>) -> usize {
    mask.to_bitmask().count_ones() as usize
}

/// Adds `items[i]` to `bins[indices[i]]` for each `i`, in order. The loop is unrolled four times.
#[inline(always)]
pub fn scatter_add<T: Copy>(bins: &mut [T], indices: &[u32], items: &[T], add: impl Fn(T, T) -> T) {
    let (item_chunks, last_items) = items[..indices.len()].as_chunks::<4>();
    let (index_chunks, last_indices) = indices.as_chunks::<4>();
    for (&indices, &items) in index_chunks.iter().zip(item_chunks) {
        for (index, item) in indices.into_iter().zip(items) {
            bins[index as usize] = add(bins[index as usize], item);
        }
    }
    for (&index, &item) in last_indices.iter().zip(last_items) {
        bins[index as usize] = add(bins[index as usize], item);
    }
}

/// The minimum and maximum of the full vectors in `values`. Any remainder is ignored.
#[inline(always)]
pub fn min_max<S: Simd>(simd: S, values: &[u32]) -> (u32, u32) {
    let (mut min, mut max) = (S::u32s::splat(simd, u32::MAX), S::u32s::splat(simd, 0));
    for chunk in values.chunks_exact(S::u32s::LEN) {
        let vector = S::u32s::from_slice(simd, chunk);
        (min, max) = (min.min(vector), max.max(vector));
    }
    (min.reduce_min(), max.reduce_max())
}

/// The maximum of `values[..len]`. The padding of the last vector must not exceed it.
#[inline(always)]
pub fn reduce_max<S: Simd>(simd: S, values: &[f64], len: usize) -> f64 {
    let mut max = S::f64s::splat(simd, f64::NEG_INFINITY);
    for offset in (0..len).step_by(S::f64s::LEN) {
        max = max.max(load::<S, S::f64s>(simd, values, offset));
    }
    max.reduce_max()
}
