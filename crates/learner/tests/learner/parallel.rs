//! The parallel loops against their sequential definitions.

use std::cmp::Ordering;

use learner::{Error, parallel};

#[test]
fn try_map_indices_returns_results_in_order_or_the_lowest_error() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    for first_failure in [0, 1, 499, 999, 1_000] {
        let map = |index| {
            if index < first_failure { Ok(index) } else { Err(Error::other(format!("{index}"))) }
        };
        let result = pool.install(|| parallel::try_map_indices(1_000, map));
        let expected: Result<Vec<usize>, Error> = (0..1_000).map(map).collect();
        assert_eq!(format!("{result:?}"), format!("{expected:?}"));
    }
}

#[test]
fn for_each_chunk_mut_passes_each_chunk_with_its_index() {
    let mut values = [0.0; 7];
    parallel::for_each_chunk_mut(&mut values, 3, &|index, chunk| chunk.fill(index as f64 + 1.0));
    assert_eq!(values, [1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0]);
}

#[test]
fn argsort_is_stable_and_treats_both_zeros_as_equal() {
    let keys = [1.0, 0.0, -0.0, -2.0, 1.0];
    assert_eq!(parallel::argsort(&keys, &|_, _| Ordering::Equal), [3, 1, 2, 0, 4]);
    assert_eq!(parallel::argsort(&keys, &|a, b| b.cmp(&a)), [3, 2, 1, 4, 0]);
}
