//! Iteration over the set bits of a word.

/// The indices of the set bits, in ascending order.
///
/// ```
/// assert!(simd::set_bits(0b1010_0001).eq([0, 5, 7]));
/// ```
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let index = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}
