//! The four aggregators, against sorting and known answers.

use ensemble::ndarray::{Array2, ArrayView2};
use ensemble::vote::{self, CountMatrix};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The winner by each aggregator that takes class codes.
fn winners(votes: &[u32], class_count: usize) -> [Option<u32>; 4] {
    let one_row = ArrayView2::from_shape((votes.len(), 1), votes).unwrap();
    [
        vote::dense(votes, class_count).unwrap(),
        vote::hashed(votes).copied(),
        CountMatrix::new(one_row, class_count).unwrap().winners().next().unwrap(),
        vote::by_sorting(&mut votes.to_vec()).copied(),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn vote_aggregators_find_lowest_most_frequent_class(
        votes in prop::collection::vec(0..6u32, 0..40),
        class_count in prop_oneof![6..10usize, 6..20_000usize],
    ) {
        let count = |class: &u32| votes.iter().filter(|&vote| vote == class).count();
        let max_count = votes.iter().map(count).max();
        let expected = votes.iter().copied().filter(|class| Some(count(class)) == max_count).min();
        prop_assert_eq!(winners(&votes, class_count), [expected; 4]);
    }

    #[test]
    fn vote_aggregators_agree_on_long_inputs(
        (class_count, votes) in (1..6u32).prop_flat_map(|class_count| {
            (Just(class_count), prop::collection::vec(0..class_count, 0..2_500))
        }),
    ) {
        let [by_others @ .., by_sorting] = winners(&votes, class_count as usize);
        prop_assert_eq!(by_others, [by_sorting; 3]);
    }

    #[test]
    fn two_class_vote_matches_sorting(
        mut votes in prop::collection::vec(any::<bool>(), 0..700),
    ) {
        prop_assert_eq!(vote::two_classes(&votes), vote::by_sorting(&mut votes).copied());
    }

    #[test]
    fn count_matrix_matches_sorting_in_any_layout(
        row_count in 0..600usize,
        member_count in 0..6usize,
        transposed: bool,
        seed: u64,
    ) {
        let draw_vote = |(a, b)| ensemble::Seed::new(seed).child(a as u64).child(b as u64).below(3) as u32;
        let votes = match transposed {
            true => Array2::from_shape_fn((row_count, member_count), draw_vote).reversed_axes(),
            false => Array2::from_shape_fn((member_count, row_count), draw_vote),
        };
        let sorted = votes.columns().into_iter().map(|row| vote::by_sorting(&mut row.to_vec()).copied());
        prop_assert!(CountMatrix::new(votes.view(), 3)?.winners().eq(sorted));
    }
}

#[test]
fn majority_wins_in_any_order() {
    for (zero, five) in (0..25).map(|pair| (pair / 5, pair % 5)).filter(|(a, b)| a != b) {
        let mut votes = [2; 5];
        (votes[zero], votes[five]) = (0, 5);
        assert_eq!(winners(&votes, 6), [Some(2); 4]);
    }
}

#[test]
fn tie_goes_to_lowest_class_in_any_order() {
    // Each hash table has a seed of its own, as each process does.
    for _ in 0..50 {
        assert_eq!(winners(&[2, 5], 6), [Some(2); 4]);
        assert_eq!(winners(&[5, 2], 6), [Some(2); 4]);
    }
    assert_eq!(vote::two_classes(&[true, false]), Some(false));
    assert_eq!(vote::two_classes(&[false, true]), Some(false));
}

#[test]
fn empty_vote_has_no_winner() {
    assert_eq!(winners(&[], 3), [None; 4]);
    assert_eq!(winners(&[], 0), [None; 4]);
    assert_eq!(vote::two_classes(&[]), None);
}

#[test]
fn long_unanimous_vote_does_not_overflow() {
    assert_eq!(vote::two_classes(&[true; 70_000]), Some(true));
    assert_eq!(winners(&[1; 70_000], 2), [Some(1); 4]);
}

#[test]
fn out_of_range_vote_is_rejected() {
    for class_count in [1, 3, 70_000] {
        let message =
            format!("a vote is 70000; it must be below {class_count}, the number of classes");
        assert_eq!(vote::dense(&[0, 0, 0, 70_000], class_count).unwrap_err().to_string(), message);
        let batch = Array2::from_elem((2, 2), 70_000);
        assert_eq!(CountMatrix::new(batch.view(), class_count).unwrap_err().to_string(), message);
    }
}

#[test]
fn huge_class_count_does_not_exhaust_memory() {
    assert_eq!(vote::dense(&[u32::MAX, 7, u32::MAX], usize::MAX).unwrap(), Some(u32::MAX));
    assert!(CountMatrix::new(Array2::zeros((1, 3)).view(), usize::MAX).is_err());
}
