//! Bounded random integers whose bits do not depend on rand's cargo features.
//!
//! rand's `unbiased` feature, which any crate in a build can enable, changes `random_range` and so
//! every shuffle and choice of that crate. Seeded results therefore take only raw words from rand.

use rand::Rng;
use rand::rngs::Xoshiro256PlusPlus;

/// The random number generator, whose stream is the same on every platform.
pub type Generator = Xoshiro256PlusPlus;

/// Draws a uniform index in `0..bound`. Panics if `bound` is 0.
///
/// This is Canon's method with two random words, so an index's probability is off by less than
/// 2⁻⁶⁴. Bounds that fit in 32 bits use 32-bit words on every platform.
///
/// ```
/// use bootstrap::{Seed, draw_index};
///
/// let mut rng = Seed::new(1).rng();
/// assert!((0..100).all(|_| draw_index(&mut rng, 6) < 6));
/// ```
#[inline]
pub fn draw_index(rng: &mut impl Rng, bound: usize) -> usize {
    assert!(bound > 0, "cannot draw an index below a bound of 0");
    match u32::try_from(bound) {
        Ok(_) => scale_words::<32>(bound, || rng.next_u32().into()),
        Err(_) => scale_words::<64>(bound, || rng.next_u64()),
    }
}

/// The integer part of `bound` times a random fraction of two `BITS`-bit words. The second word is
/// drawn only if it can carry into the integer part.
#[inline]
fn scale_words<const BITS: u32>(bound: usize, mut next_word: impl FnMut() -> u64) -> usize {
    let bound = bound as u128;
    let mut product = u128::from(next_word()) * bound;
    if product % (1 << BITS) + bound > 1 << BITS {
        product += (u128::from(next_word()) * bound) >> BITS;
    }
    (product >> BITS) as usize
}

/// The Fisher-Yates shuffle. One draw serves as many consecutive swaps as fit in 32 bits: they are
/// the digits of a mixed-radix number.
pub fn shuffle<T>(rng: &mut Generator, items: &mut [T]) {
    let mut batch_start = 1;
    while batch_start < items.len() {
        let (mut batch_end, mut radix_product) = (batch_start + 1, batch_start + 1);
        while let Some(product) = radix_product.checked_mul(batch_end + 1)
            && u32::try_from(product).is_ok()
        {
            (batch_end, radix_product) = (batch_end + 1, product);
        }
        let mut digits = draw_index(rng, radix_product);
        for index in batch_start..batch_end.min(items.len()) {
            items.swap(index, digits % (index + 1));
            digits /= index + 1;
        }
        batch_start = batch_end;
    }
}

/// Reservoir sampling of `count` distinct indices in `0..len`.
pub fn choose_indices(rng: &mut Generator, len: usize, count: usize) -> Vec<usize> {
    let mut reservoir = Vec::from_iter(0..count.min(len));
    for index in count..len {
        if let Some(slot) = reservoir.get_mut(draw_index(rng, index + 1)) {
            *slot = index;
        }
    }
    reservoir
}
