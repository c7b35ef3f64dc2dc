use rand::SeedableRng;

use crate::uniform::{self, Generator};

/// The root of a tree of independent random streams.
///
/// Tasks that may run in any order each take a [`child`](Seed::child) seed instead of sharing one
/// stream.
///
/// ```
/// use bootstrap::Seed;
///
/// assert_eq!(Seed::new(1).child(7), Seed::new(1).child(7));
/// assert_ne!(Seed::new(1).child(1), Seed::new(2).child(0));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seed(u64);

impl Seed {
    /// The seed for a user-supplied number. Consecutive numbers give unrelated seeds.
    pub const fn new(number: u64) -> Self {
        Self(number).child(0)
    }

    /// The seed of subtask `index`: output `index` of SplitMix64 (Steele et al., 2014).
    #[inline]
    pub const fn child(self, index: u64) -> Self {
        let z = self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    /// One uniform index below `bound`, without the cost of seeding a generator.
    #[inline]
    pub const fn below(self, bound: usize) -> usize {
        ((self.0 as u128 * bound as u128) >> 64) as usize
    }

    pub(crate) const fn bits(self) -> u64 {
        self.0
    }

    /// A generator whose stream is the same on every platform.
    pub fn rng(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }

    /// Puts `items` in a uniformly random order.
    ///
    /// Unlike rand's shuffle, the order does not depend on which features of rand are enabled.
    pub fn shuffle<T>(self, items: &mut [T]) {
        uniform::shuffle(&mut self.rng(), items);
    }

    /// Chooses `count` distinct indices in `0..len`, or all of them if there are fewer, in O(`len`)
    /// time. Every subset is equally likely; the order is neither sorted nor uniformly random.
    pub fn choose_indices(self, len: usize, count: usize) -> Vec<usize> {
        uniform::choose_indices(&mut self.rng(), len, count)
    }
}

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self::new(number)
    }
}
