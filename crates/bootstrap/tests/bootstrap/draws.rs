//! Uniform draws of rows, as bags use them.

use std::collections::HashSet;

use bootstrap::{Error, Population, Replacement, Sample, Seed};
use proptest::prelude::*;

proptest! {
    #![proptest_config(crate::make_proptest_config())]

    #[test]
    fn draw_has_requested_size_and_stays_in_population(
        mut counts in prop::collection::vec(0..4u32, 1..40),
        fraction in 0.01..=1.0f64,
        seed: u64,
    ) {
        counts[0] += 1;
        let sample = Sample::from_counts(counts);
        let population = Population::of(&sample)?;
        let size = (fraction * sample.size() as f64).ceil() as usize;

        let with_replacement = population.draw(size, Replacement::With, seed.into())?;
        prop_assert_eq!(with_replacement.size(), size);
        prop_assert!(with_replacement.rows().all(|(row, _)| sample.contains(row)));
        prop_assert_eq!(with_replacement.rows().count() + with_replacement.out_of_bag().count(), sample.counts().len());

        let without_replacement = population.draw(size, Replacement::Without, seed.into())?;
        prop_assert_eq!(without_replacement.size(), size);
        prop_assert!(without_replacement.rows().all(|(row, count)| count <= sample.counts()[row]));
    }
}

#[test]
fn draw_is_uniform_over_rows() {
    let population = Population::all(7).unwrap();
    for replacement in [Replacement::With, Replacement::Without] {
        let mut totals = [0; 7];
        for index in 0..7_000 {
            let draw = population.draw(3, replacement, Seed::new(0).child(index)).unwrap();
            draw.rows().for_each(|(row, count)| totals[row] += count);
        }
        assert!(totals.iter().all(|total| (2_830..3_170).contains(total)), "{totals:?}");
    }
}

#[test]
fn consecutive_seeds_give_distinct_draws() {
    let population = Population::all(100).unwrap();
    let draws = |seed| -> HashSet<Sample> {
        let draw = |index| population.draw(100, Replacement::With, Seed::new(seed).child(index));
        (0..200).map(draw).collect::<Result<_, _>>().unwrap()
    };
    assert!(draws(1).is_disjoint(&draws(2)));
}

#[test]
fn draw_without_replacement_rejects_size_above_population() {
    let draw = Population::all(3).unwrap().draw(4, Replacement::Without, Seed::new(0));
    assert_eq!(draw, Err(Error::DrawTooLarge { size: 4, row_count: 3 }));
}
