//! Adding members, merging shards, the out-of-bag curve and importance.

use ensemble::metrics::Metric;
use ensemble::ndarray::Array2;
use ensemble::{Bagged, Bagging, Cart, Dataset, Learner, Result, Seed, Shard, Tree, Vote, laws};

fn draw(row: usize, column: usize, bound: usize) -> f64 {
    Seed::new(row as u64).child(column as u64).below(bound) as f64
}

#[test]
fn resumed_forest_matches_larger_fit() -> Result<()> {
    let (data, forest) = (Dataset::from(laws::table(100, Some(3), 1)?), Bagging::forest());
    let file =
        ensemble::kinds().load_bytes(&forest.clone().size(5).fit_seeded(&data, 9)?.to_bytes()?)?;
    let small: &Bagged<Tree> = file.downcast().unwrap();
    let mut growing = forest.resume(small, &data, 9)?;
    let mut row = growing.model().row().set("smooth", 0.3)?.scores().to_vec();
    growing.add_members(95)?;
    let full_model = forest.fit_seeded(&data, 9)?;
    assert_eq!((growing.model().to_bytes()?, small.members().len()), (full_model.to_bytes()?, 5));
    row.copy_from_slice(growing.model().row().set("smooth", 0.3)?.scores());
    assert_eq!(row, full_model.row().set("smooth", 0.3)?.scores());

    assert!(forest.resume(small, &data, 8).is_err());
    assert!(Bagging::extra_trees().resume(small, &data, 9).is_err());
    assert!(forest.resume(small, &Dataset::from(laws::table(100, Some(3), 2)?), 9).is_err());
    assert!(growing.add_members(usize::MAX).is_err());
    Ok(())
}

#[test]
fn shards_merge_to_full_model_or_are_rejected() -> Result<()> {
    let (data, forest) = (Dataset::from(laws::table(80, None, 1)?), Bagging::forest().size(10));
    let [a, b, c] = [1, 2, 3].map(|number| forest.fit_shard(&data, 4, number, 3).unwrap());
    let merged = a.with_model(Shard::merge([&*c, &*a, &*b])?);
    assert_eq!(merged.to_bytes()?, forest.fit_seeded(&data, 4)?.to_bytes()?);

    let weighted = data.clone().with_weights((0..80).map(|row| 1.0 + f64::from(row / 79)))?;
    for (incompatible, message) in [
        (forest.fit_shard(&weighted, 4, 3, 3)?, "different data"),
        (forest.clone().max_samples(0.9).fit_shard(&data, 4, 3, 3)?, "different settings"),
        (forest.fit_shard(&data, 5, 3, 3)?, "different seeds"),
        (forest.fit_shard(&data, 4, 3, 4)?, "different numbers"),
        (b.clone(), "shard 2 is given twice"),
    ] {
        let error = Shard::merge([&*a, &*b, &*incompatible]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(Shard::merge([&*a, &*c]).unwrap_err().to_string(), "shard 2 of 3 is missing");
    assert!(
        forest.fit_shard(&data, 4, 0, 3).is_err() && forest.fit_shard(&data, 4, 1, 11).is_err()
    );
    Ok(())
}

#[test]
fn oob_curve_matches_smaller_ensembles() -> Result<()> {
    for (class_count, vote) in [(None, Vote::Soft), (Some(2), Vote::Hard), (Some(4), Vote::Soft)] {
        let data = laws::table(150, class_count, 1)?.with_groups((0..150).map(|row| row / 2))?;
        let data =
            Dataset::from(data.with_weights((0..150).map(|row| f64::from(row % 3)).collect())?);
        let forest = Bagging::new(Cart::new().min_samples_leaf(3)).vote(vote);
        for point in forest.clone().size(12).grow(&data, 1)?.out_of_bag_curve()? {
            let (_, held_out) = forest.clone().size(point.members).fit_out_of_bag(&data, 1)?;
            let metrics = held_out.metrics(&data);
            let error_rate = metrics.get(Metric::Accuracy).map(|accuracy| 1.0 - accuracy);
            let error = error_rate.or(metrics.get(Metric::Rmse).map(|rmse| rmse * rmse)).unwrap();
            assert!((point.error.unwrap() - error).abs() < 1e-12);
            assert!((point.coverage - held_out.coverage()).abs() < 0.05);
        }
    }
    Ok(())
}

#[test]
fn only_impurity_importance_favors_high_cardinality_noise() -> Result<()> {
    let x =
        Array2::from_shape_fn((1_000, 2), |(row, column)| draw(row, column, [2, 1 << 20][column]));
    let y = (0..1_000).map(|row| x[[row, 0]] + draw(row, 2, 1_000) / 300.0);
    let forest = Bagging::new(Cart::new()).grow(&Dataset::regression(&x, y)?, 0)?;
    let (by_impurity, by_permutation) = (forest.impurity_importance()?, forest.importance()?);
    assert!(by_impurity[1].value > by_impurity[0].value);
    let [signal, noise] = [0, 1]
        .map(|index| by_permutation[index].value / by_permutation[index].standard_error.unwrap());
    assert!(signal > 5.0 && noise.abs() < 3.0, "{by_permutation:?}");
    Ok(())
}

#[test]
fn importance_standard_error_matches_variation_over_tables() -> Result<()> {
    let compute_importance = |seed| -> Result<_> {
        Ok(Bagging::forest()
            .size(30)
            .grow(&laws::table(300, None, seed)?.into(), 0)?
            .importance()?
            .remove(0))
    };
    let all = (0..40).map(compute_importance).collect::<Result<Vec<_>>>()?;
    let standard_deviation =
        ensemble::ndarray::Array1::from_iter(all.iter().map(|importance| importance.value))
            .std(1.0);
    let mean_standard_error =
        all.iter().map(|importance| importance.standard_error.unwrap()).sum::<f64>() / 40.0;
    assert!(
        (0.5..1.5).contains(&(mean_standard_error / standard_deviation)),
        "{mean_standard_error} for {standard_deviation}"
    );
    Ok(())
}

#[test]
fn inspection_is_independent_of_thread_count() -> Result<()> {
    // With this many rows, threads build parts of the same tree.
    let data = Dataset::from(laws::table(12_000, Some(3), 1)?);
    let run_with_threads = |thread_count| {
        rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap().install(
            || -> Result<_> {
                let forest = Bagging::forest().size(20).grow(&data, 0)?;
                let dependence =
                    forest.model().partial_dependence(laws::inputs(&data), "colour")?;
                let importance = [
                    forest.importance()?,
                    forest.impurity_importance()?,
                    forest.model().importance(&data, 0)?,
                ];
                Ok((importance, forest.out_of_bag_curve()?, dependence))
            },
        )
    };
    assert_eq!(run_with_threads(1)?, run_with_threads(3)?);
    Ok(())
}

#[test]
fn importance_requires_oob_rows() -> Result<()> {
    let forest =
        Bagging::forest().bootstrap(false).size(3).grow(&laws::table(30, None, 1)?.into(), 0)?;
    assert!(forest.importance().is_err() && forest.out_of_bag_curve()?[2].error.is_none());
    Ok(())
}

#[test]
fn importance_is_defined_for_all_zero_targets() -> Result<()> {
    let data = laws::table(100, None, 1)?;
    let model = Bagging::forest().size(5).fit(&data.clone().into())?;
    let test = data.with_target(ensemble::Target::Values(vec![0.0; 100]))?;
    assert!(model.importance(&test, 0)?.iter().all(|column| column.value.abs() < 1.0));
    Ok(())
}
