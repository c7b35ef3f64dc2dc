//! Ranks, gathers and histograms against the values of the table.

use learner::ndarray::Array2;
use learner::{Dataset, Seed};
use proptest::prelude::*;
use rand::RngExt;
use simd::{MAX_LANES, dispatch};
use tree_core::ranks::{HistogramBuilder, RankMatrix, RowIndices};

use crate::fixtures::{list_simd_levels, seeded_config};

fn rank_table(x: &Array2<f64>) -> RankMatrix {
    RankMatrix::new(&Dataset::regression(x, vec![0.0; x.nrows()]).unwrap())
}

proptest! {
    #![proptest_config(seeded_config(40))]

    #[test]
    fn gathered_ranks_and_histograms_match_values(row_count in 1..3_000_usize, chunk_count in 1..20_usize, seed: u64) {
        let mut rng = Seed::new(seed).rng();
        let x = Array2::from_shape_fn((row_count, 3), |(_, column)| f64::from(rng.random_range(0..[3, 200, 1 << 30][column])));
        let (ranks, indices) = (rank_table(&x), Vec::from_iter((0..chunk_count * MAX_LANES).map(|_| rng.random_range(0..row_count as u32))));
        let rows = RowIndices::new(&indices, row_count)?;
        let (subset, histograms, mut bins) = (ranks.select_rows(rows), HistogramBuilder::new(&ranks, 0..2, 8), Vec::new());
        histograms.fill(&mut bins, rows, [indices.len()].into_iter(), &vec![1; indices.len()], |sum, count| sum + count);
        for column in 0..3 {
            let values = ranks.column(column).values();
            let expected = Vec::from_iter(indices.iter().map(|&row| values.partition_point(|&value| value < x[[row as usize, column]]) as u32));
            prop_assert!(values.is_sorted_by(|a, b| a < b));
            prop_assert!(ranks.gather_rows(column, indices.iter().copied()).eq(expected.iter().copied()));
            prop_assert!(subset.gather_rows(column, 0..indices.len() as u32).eq(expected.iter().copied()));
            for simd_level in list_simd_levels() {
                let mut gathered = vec![0; indices.len()];
                dispatch!(simd_level, simd => ranks.gather::<_, MAX_LANES>(simd, column, rows, &mut gathered));
                prop_assert_eq!(&gathered, &expected);
            }
            if column < 2 {
                let counts = (0..values.len() as u32).map(|rank| expected.iter().filter(|&&other| other == rank).count());
                prop_assert!(counts.eq(bins[histograms.bin_range(column)].iter().copied()));
            }
        }
    }
}

#[test]
fn row_indices_reject_an_out_of_range_index_at_any_offset() {
    for offset in 0..19 {
        let mut indices = [3; 19];
        indices[offset] = 4;
        for simd_level in list_simd_levels() {
            assert!(
                dispatch!(simd_level, simd => RowIndices::new_vectorized(simd, &indices, 4))
                    .is_err()
            );
            assert!(
                dispatch!(simd_level, simd => RowIndices::new_vectorized(simd, &indices, 5))
                    .is_ok()
            );
        }
        assert_eq!(
            RowIndices::new(&indices, 4).unwrap_err().to_string(),
            "a row index is 4; it must be below 4"
        );
        assert_eq!(RowIndices::new(&indices, 5).unwrap().as_slice(), indices);
    }
}

#[test]
#[should_panic(expected = "checked against a larger table")]
fn select_rows_rejects_indices_of_a_larger_table() {
    rank_table(&Array2::zeros((4, 1))).select_rows(RowIndices::new(&[7], 8).unwrap());
}

#[test]
#[should_panic(expected = "out of range")]
fn gather_rows_rejects_an_out_of_range_row() {
    rank_table(&Array2::zeros((4, 1))).gather_rows(0, 0..5).for_each(drop);
}
