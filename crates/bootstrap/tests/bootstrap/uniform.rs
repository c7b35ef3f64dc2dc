//! Bounded integers, shuffles and subsets, whose bits must not depend on rand's features.

use std::collections::HashMap;
use std::convert::Infallible;

use bootstrap::rand::seq::{IteratorRandom, SliceRandom};
use bootstrap::rand::{RngExt, TryRng};
use bootstrap::{Seed, draw_index};

/// rand's two variants differ once in 2³² draws, so this holds with either on these seeds.
#[test]
#[allow(clippy::disallowed_methods, reason = "rand is the reference implementation")]
fn primitives_match_rand() {
    for len in (0..40).chain([1_000, 70_000]) {
        let seed = Seed::new(len as u64);
        let (mut actual, mut expected) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
        seed.shuffle(&mut actual);
        expected.shuffle(&mut seed.rng());
        assert_eq!(actual, expected);
        assert_eq!(seed.choose_indices(len, 7), (0..len).sample(&mut seed.rng(), 7));
    }
    for bound in [1, 2, 7, 3 << 30, u32::MAX as usize, usize::MAX / 3 * 2] {
        let (mut rng, mut reference_rng) = (Seed::new(1).rng(), Seed::new(1).rng());
        for _ in 0..1_000 {
            assert_eq!(draw_index(&mut rng, bound), reference_rng.random_range(0..bound));
        }
    }
}

/// Replays a list of 32-bit words.
struct ScriptedRng(std::vec::IntoIter<u32>);

impl TryRng for ScriptedRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.next().expect("the script has another word"))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        unreachable!("a 32-bit bound draws 32-bit words")
    }

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Infallible> {
        unreachable!("a 32-bit bound draws 32-bit words")
    }
}

/// On these words, rand's `unbiased` feature draws the third one and returns 1.
#[test]
fn draw_index_reads_at_most_two_words() {
    let mut rng = ScriptedRng(vec![0x5555_5555, 0x5555_5555, u32::MAX].into_iter());
    assert_eq!((draw_index(&mut rng, 3), rng.0.len()), (0, 1));
}

#[test]
fn permutations_and_subsets_are_uniform() {
    let (mut permutation_counts, mut subset_counts) = (HashMap::new(), HashMap::new());
    for seed in (0..24_000).map(Seed::new) {
        let mut items = [0, 1, 2, 3];
        seed.shuffle(&mut items);
        *permutation_counts.entry(items).or_insert(0) += 1;
        let mut subset = seed.choose_indices(5, 2);
        subset.sort_unstable();
        *subset_counts.entry(subset).or_insert(0) += 1;
    }
    assert_eq!((permutation_counts.len(), subset_counts.len()), (24, 10));
    assert!(permutation_counts.values().all(|count| (880..1_120).contains(count)));
    assert!(subset_counts.values().all(|count| (2_220..2_580).contains(count)));
}
