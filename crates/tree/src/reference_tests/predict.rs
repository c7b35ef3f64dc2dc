//! The joint scores of many trees against the mean of each tree's scores.

use learner::{Learner, Model, Rows, Shared, Tally, Trainer, Vote};
use proptest::prelude::*;
use tree_core::Tree;

use super::test_case::{TestCase, seeded_config};

proptest! {
    #![proptest_config(seeded_config(80))]

    #[test]
    fn joint_scores_match_mean_of_single_trees(
        row_count in 1..1_500_usize,
        max_depth in 0..14_usize,
        vote in prop::sample::select(&[Vote::Soft, Vote::Hard]),
        seed: u64,
    ) {
        let TestCase { data, sample, params, seed } = TestCase::generate(row_count, seed);
        let (trainer, output_count) = (params.max_depth(max_depth).prepare(&data, &mut Shared::new())?, data.schema().outputs());
        let tree_count = if row_count < 100 { 170 } else { 15 };
        let trees: Vec<Tree> = (0..tree_count).map(|index| trainer.train(&sample, seed.child(index)).unwrap()).collect();
        let compute_mean = |row_count: usize, add_trees: &dyn Fn(&mut Tally<'_>)| {
            let mut scores = vec![0.0; row_count * output_count];
            Tally::mean(data.schema(), vote, trees.len(), None, &mut scores, add_trees);
            scores
        };
        Rows::with_training_rows(&data, &Vec::from_iter(0..row_count), |rows| {
            // Values that are not a category, or lie beyond all thresholds.
            let unusual_rows = [0.5, f64::INFINITY, f64::NEG_INFINITY].map(|value| vec![value; rows.width()]);
            let [a, b] = [0, 1].map(|index| seed.child(index).below(trees.len()));
            let row_scorer = Tree::build_row_scorer(trees.clone().into()).unwrap();
            for row in rows.iter().chain(unusual_rows.iter().map(Vec::as_slice)) {
                for range in [0..trees.len(), a.min(b)..a.max(b) + 1] {
                    let expected = compute_mean(1, &|tally| Tree::tally(&trees[range.clone()], Rows::one(row), tally));
                    assert_eq!(compute_mean(1, &|tally| row_scorer.add(row, range.clone(), tally)), expected);
                }
            }
            let batch_scores = compute_mean(row_count, &|tally| Tree::tally(&trees, rows, tally));
            for (row, batch_scores) in rows.iter().zip(batch_scores.chunks(output_count)) {
                let expected = compute_mean(1, &|tally| {
                    let mut scores = vec![f64::NAN; output_count];
                    for tree in &trees {
                        tree.score_row(row, &mut scores);
                        tally.add(0, &scores);
                    }
                });
                assert_eq!(batch_scores, expected);
                assert_eq!(compute_mean(1, &|tally| Tree::tally(&trees, Rows::one(row), tally)), expected);
            }
        });
    }
}
