//! Trees grown with a fast path against trees grown without it.

use learner::file::Part;
use learner::{Data, Model, Sample, Schema, Seed, Target};
use proptest::prelude::*;

use super::test_case::{TestCase, seeded_config};
use crate::build::small_nodes::choose_max_small_node_rows;
use crate::context::FastPathThresholds;
use crate::params::cart::Cart;
use crate::params::enums::{ClassWeight, Splitter};

const DISABLED: FastPathThresholds =
    FastPathThresholds { min_parallel_rows: usize::MAX, max_cached_bytes: usize::MAX };

impl TestCase {
    fn grow_with_thresholds(&self, thresholds: FastPathThresholds, thread_count: usize) -> Part {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        let tree =
            pool.install(|| self.grow_with_context(|context| context.thresholds = thresholds));
        let structure = tree.structure();
        assert_eq!(Some(tree.depth()), structure.preorder().map(|(_, depth)| depth).max());
        assert_eq!(structure.preorder().count(), structure.nodes().len());
        assert!(structure.splits().all(|(node_index, node)| node_index < node.left_child()));
        tree.to_part().unwrap()
    }
}

proptest! {
    #![proptest_config(seeded_config(600))]

    #[test]
    fn batched_search_matches_unbatched(row_count in 1..2_500_usize, max_multiplicity in 1..12_u32, seed: u64) {
        let mut case = TestCase::generate_quadratic(row_count, seed, None).map_params(|params| params.max_depth(40));
        let scale_count = |(row, &count): (usize, &u32)| if row % 50 == 0 { count * max_multiplicity } else { count };
        case.sample = Sample::from_counts(case.sample.counts().iter().enumerate().map(scale_count).collect());
        prop_assert!(choose_max_small_node_rows(&case.create_context()) > 0);
        let unbatched = case.grow_with_context(|context| context.fast_paths.batched = false);
        prop_assert!(case.grow_tree().to_part()? == unbatched.to_part()?);
    }
}

proptest! {
    #![proptest_config(seeded_config(150))]

    #[test]
    fn parallel_subtrees_and_compaction_do_not_change_tree(row_count in 100..5_000_usize, min_parallel_rows in 2..200_usize, thread_count in 1..4_usize, seed: u64) {
        let case = TestCase::generate(row_count, seed).with_any_criterion().map_params(|params| params.max_depth(16));
        let is_classification = case.data.schema().classes().is_some();
        let case = case.map_params(|params| match seed % 7 {
            0 => params.splitter(Splitter::Random),
            1 => params.min_impurity_decrease(1e-5),
            2 if is_classification => params.class_weight(ClassWeight::Balanced),
            _ => params,
        });
        let thresholds = FastPathThresholds { min_parallel_rows, max_cached_bytes: 0 };
        prop_assert!(case.grow_with_thresholds(thresholds, thread_count) == case.grow_with_thresholds(DISABLED, 1));
    }
}

#[test]
fn table_without_columns_is_not_compacted() -> learner::Result<()> {
    let target = Target::Values((0..800).map(f64::from).collect());
    let data = Data::new(Schema::new(Vec::new(), "y".into(), None)?, Vec::new(), target)?;
    let sample = Sample::from_counts((0..800).map(|row| u32::from(row < 50)).collect());
    let case = TestCase { data, sample, params: Cart::new(), seed: Seed::new(0) };
    let thresholds = FastPathThresholds { min_parallel_rows: 2, max_cached_bytes: 0 };
    assert!(case.grow_with_thresholds(thresholds, 2) == case.grow_with_thresholds(DISABLED, 1));
    Ok(())
}
