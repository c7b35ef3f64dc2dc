//! The bags that each resampling scheme gives to the members.

use std::sync::{Arc, Mutex};

use ensemble::bootstrap::{Replacement, Resampling};
use ensemble::metrics::Metric;
use ensemble::ndarray::Array2;
use ensemble::{
    Bagging, Cart, Data, Dataset, Influence, Learner, Result, Sample, Seed, Shared, Trainer,
    from_fn, laws,
};

/// The counts that 60 members of such an ensemble are fitted to, in ascending order.
macro_rules! bags {
    ($data:expr, $sample:expr $(, $setting:ident($value:expr))*) => {{
        let seen = Arc::new(Mutex::new(Vec::new()));
        let bagging = Bagging::new(build_recorder(seen.clone())).size(60)$(.$setting($value))*;
        let trainer = bagging.prepare($data, &mut Shared::new());
        trainer.and_then(|trainer| trainer.train(&$sample, Seed::new(1))).map(|_| {
            let mut bags = seen.lock().unwrap().clone();
            bags.sort();
            bags
        })
    }};
}

fn build_recorder(seen: Arc<Mutex<Vec<Vec<u32>>>>) -> impl Learner {
    from_fn(move |data: &Data, sample: &Sample, seed| {
        seen.lock().unwrap().push(sample.counts().to_vec());
        Cart::new().max_depth(1).prepare(data, &mut Shared::new())?.train(sample, seed)
    })
}

#[test]
fn bags_keep_groups_together_unless_disabled() -> Result<()> {
    let data = laws::table(30, None, 1)?.with_groups((0..30).map(|row| row % 10))?;
    let all = Sample::all(30);
    let keeps_groups_together = |bag: &Vec<u32>| bag[..20] == bag[10..];
    let bags = bags!(&data, all)?;
    assert!(bags.iter().all(|bag| keeps_groups_together(bag) && bag.iter().sum::<u32>() == 30));
    assert!(bags.is_sorted_by(|a, b| a < b));
    assert!(!bags!(&data, all, whole_groups(false))?.iter().any(keeps_groups_together));

    for bag in bags!(&data, all.without([0, 10, 20, 1]), bootstrap(false), max_samples(0.5))? {
        assert_eq!((bag[0], bag[1], bag[10], bag[11]), (0, 0, 0, bag[21]));
        assert_eq!(bag[20..].iter().filter(|&&count| count == 1).count(), 5, "half of 9 groups");
    }
    Ok(())
}

#[test]
fn oob_score_is_unbiased_with_grouped_duplicates() -> Result<()> {
    let draw = |row: usize, stream| Seed::new(row as u64 / 10).child(stream).below(1_000);
    let x = Array2::from_shape_fn((2_000, 3), |(row, column)| draw(row, column as u64) as f64);
    let data = Dataset::classification(x, (0..2_000).map(|row| draw(row, 3) % 2))?;
    let data = data.with_groups((0..2_000).map(|row| row / 10))?;
    let (_, held_out) = Bagging::forest().size(30).fit_out_of_bag(&data, 1)?;
    let accuracy = held_out.metrics(&data).get(Metric::Accuracy).unwrap();
    assert!((0.38..0.62).contains(&accuracy) && held_out.coverage() == 1.0, "{accuracy}");
    Ok(())
}

#[test]
fn stratified_bags_preserve_stratum_sizes() -> Result<()> {
    let data = laws::table(20, None, 1)?;
    let strata = || (0..20).map(|row| row < 4);
    let sizes = |bag: Vec<u32>| [&bag[..4], &bag[4..]].map(|part| part.iter().sum::<u32>());
    let all = Sample::all(20);
    assert!(bags!(&data, all, strata(strata()))?.into_iter().all(|bag| sizes(bag) == [4, 16]));
    let halves = bags!(&data, all, strata(strata()), max_samples(0.5))?;
    assert!(halves.into_iter().all(|bag| sizes(bag) == [2, 8]));
    Ok(())
}

#[test]
fn stratified_bags_include_rare_class_and_declare_influence() -> Result<()> {
    let x = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
    let data = Dataset::classification(x, (0..20).map(|row| row < 2))?;
    assert!(bags!(&data, Sample::all(20), stratify(true))?.iter().all(|bag| bag[0] + bag[1] == 2));
    let (_, held_out) = Bagging::forest().stratify(true).fit_out_of_bag(&data, 1)?;
    assert_eq!(held_out.influence(), Some(Influence::Strata));
    Ok(())
}

#[test]
fn block_resampling_follows_time_order() -> Result<()> {
    let time = |row: usize| row * 7 % 12;
    let data = laws::table(12, None, 1)?.with_times((0..12).map(time))?;
    // A block of 11 starts at the first time or the second, so it holds all the middle ones.
    for bag in bags!(&data, Sample::all(12), scheme(Resampling::MovingBlocks(11)))? {
        assert!((0..12).all(|row| !(2..11).contains(&time(row)) || bag[row] == 1), "{bag:?}");
    }
    for (scheme, size) in [
        (Resampling::CircularBlocks(5), 12),
        (Resampling::StationaryBlocks(2.5), 12),
        (Resampling::MOutOfN(5, Replacement::Without), 5),
    ] {
        let bags = bags!(&data, Sample::all(12), scheme(scheme))?;
        assert!(bags.iter().all(|bag| bag.iter().sum::<u32>() == size) && bags[0] != bags[59]);
    }
    Ok(())
}

#[test]
fn unsupported_schemes_are_rejected() -> Result<()> {
    let (data, all) = (laws::table(12, None, 1)?, Sample::all(12));
    for (result, reason) in [
        (bags!(&data, all, scheme(Resampling::Balanced)), "depends on all the others"),
        (bags!(&data, all, scheme(Resampling::Bayesian)), "weights, not counts"),
        (bags!(&data, all, scheme(Resampling::MovingBlocks(13))), "block length is 13"),
        (bags!(&data, all, scheme(Resampling::MovingBlocks(3)), max_samples(0.5)), "max_samples"),
        (bags!(&data, all, strata([1, 2])), "2 given for 12 rows"),
        (bags!(&data, all, stratify(true)), "false in regression"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    Ok(())
}

#[test]
fn bags_have_requested_size() -> Result<()> {
    let (data, all) = (laws::table(30, None, 1)?, Sample::all(30));
    let have_size =
        |bags: Vec<Vec<u32>>, size| bags.iter().all(|bag| bag.iter().sum::<u32>() == size);
    assert!(have_size(bags!(&data, all, sample_size(7))?, 7));
    assert!(have_size(bags!(&data, all, max_samples(2.5))?, 75));
    assert!(have_size(
        bags!(&data, all, sample_size(100), strata((0..30).map(|row| row % 4)))?,
        100
    ));
    assert!(have_size(bags!(&data, all.without([0]), sample_size(30), bootstrap(false))?, 29));
    let error = bags!(&data, all, sample_size(31), bootstrap(false)).unwrap_err();
    assert!(error.to_string().contains("from 1 to 30 without replacement"), "{error}");
    assert!(bags!(&data, all, max_samples(1e9)).is_err());
    Ok(())
}

#[test]
fn equal_classes_draws_smallest_class_size() -> Result<()> {
    let data = Dataset::classification(Array2::<f64>::zeros((30, 1)), (0..30).map(|row| row < 4))?;
    let all = Sample::all(30);
    let sizes = |bag: &Vec<u32>| [bag[..4].iter().sum::<u32>(), bag[4..].iter().sum()];
    assert!(bags!(&data, all, equal_classes(true))?.iter().all(|bag| sizes(bag) == [4, 4]));
    let larger = bags!(&data, all, equal_classes(true), sample_size(21))?;
    assert!(larger.iter().all(|bag| sizes(bag) == [10, 10]));
    let distinct = bags!(&data, all, equal_classes(true), bootstrap(false))?;
    assert!(distinct.iter().all(|bag| bag[..4] == [1; 4] && sizes(bag) == [4, 4]));
    let (_, held_out) = Bagging::forest().equal_classes(true).fit_out_of_bag(&data, 0)?;
    assert_eq!(held_out.influence(), Some(Influence::Strata));
    Ok(())
}
