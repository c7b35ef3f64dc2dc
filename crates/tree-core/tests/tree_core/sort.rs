//! `KeySorter` against the standard library's stable sort.

use learner::Seed;
use proptest::prelude::*;
use rand::RngExt;
use simd::{dispatch, padded_len};
use tree_core::sort::KeySorter;

use crate::fixtures::{list_simd_levels, seeded_config};

proptest! {
    #![proptest_config(seeded_config(80))]

    #[test]
    fn key_sorter_matches_stable_sort(len in 1..9_000_usize, key_bits in 1..31_u32, contains_all: bool, seed: u64) {
        let mut rng = Seed::new(seed).rng();
        let keys: Vec<u32> = (0..padded_len(len)).map(|_| rng.random_range(0..1 << key_bits)).collect();
        let range = if contains_all { 0..=(1 << key_bits) - 1 } else { keys[0].min(keys[1])..=keys[0].max(keys[1]) };
        let mut expected: Vec<u32> = (0..len as u32).filter(|&index| range.contains(&keys[index as usize])).collect();
        expected.sort_by_key(|&index| keys[index as usize]);
        for simd_level in list_simd_levels() {
            let mut sorter = KeySorter::default();
            let sorted = dispatch!(simd_level, simd => sorter.sort(simd, &keys, len, range.clone(), contains_all));
            prop_assert_eq!(sorted.indices, &expected);
            prop_assert!(sorted.keys.iter().copied().eq(expected.iter().map(|&index| keys[index as usize])));
        }
    }
}
