//! Bagged trees, on the inputs where forests commonly go wrong.

use ensemble::metrics::Metric;
use ensemble::ndarray::{Array2, array};
use ensemble::{
    Bagged, Bagging, Cart, ClassWeight, Criterion, Data, Dataset, Learner, MaxFeatures, Model,
    Result, Rows, Sample, Seed, Shared, Splitter, Trainer, Tree, Vote, from_fn, laws,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A tree without its batched scoring.
struct UnbatchedTree(Tree);

impl Model for UnbatchedTree {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        self.0.score_row(row, scores);
    }
}

fn generate_noise(row_count: usize, column_count: usize) -> Array2<f64> {
    let input =
        |(row, column)| Seed::new(9).child((row * column_count + column) as u64).below(1 << 30);
    Array2::from_shape_fn((row_count, column_count), |index| input(index) as f64)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn batched_tree_scoring_matches_individual_scoring(
        row_count in 1..200usize,
        class_count in prop::option::of(2..6usize),
        vote in prop_oneof![Just(Vote::Soft), Just(Vote::Hard)],
        size in 1..40usize,
        min_samples_leaf in 1..8usize,
        seed: u64,
    ) {
        let data = Dataset::from(laws::table(row_count, class_count, seed)?);
        let cart = move || Cart::new().max_features(MaxFeatures::Sqrt).min_samples_leaf(min_samples_leaf);
        let unbatched = from_fn(move |data: &Data, sample: &Sample, seed| {
            cart().prepare(data, &mut Shared::new())?.train(sample, seed).map(UnbatchedTree)
        });
        let fast = Bagging::new(cart()).size(size).vote(vote).fit_out_of_bag(&data, seed)?;
        let naive = Bagging::new(unbatched).size(size).vote(vote).fit_out_of_bag(&data, seed)?;
        let x = laws::inputs(&laws::table(70, None, !seed)?);
        prop_assert_eq!(fast.0.scores(&x)?, naive.0.scores(&x)?);
        prop_assert_eq!(fast.1, naive.1);
    }
}

#[test]
fn forest_setters_match_cart_setters() -> Result<()> {
    let cart = Cart::new()
        .criterion(Criterion::Entropy)
        .splitter(Splitter::Random)
        .max_depth(5)
        .min_samples_split(7)
        .min_samples_leaf(3)
        .min_impurity_decrease(1e-4)
        .max_features(MaxFeatures::Sqrt)
        .max_leaf_nodes(12)
        .class_weight(ClassWeight::Balanced)
        .ccp_alpha(1e-3)
        .category_charge(0.5);
    let forest = Bagging::forest()
        .criterion(Criterion::Entropy)
        .splitter(Splitter::Random)
        .max_depth(5)
        .min_samples_split(7)
        .min_samples_leaf(3)
        .min_impurity_decrease(1e-4)
        .max_features(MaxFeatures::Sqrt)
        .max_leaf_nodes(12)
        .class_weight(ClassWeight::Balanced)
        .ccp_alpha(1e-3)
        .category_charge(0.5);
    let expected = Bagging::new(cart);
    assert_eq!(format!("{forest:?}"), format!("{expected:?}"));
    let data = Dataset::from(laws::table(100, Some(3), 1)?);
    assert_eq!(forest.size(5).fit(&data)?.to_bytes()?, expected.size(5).fit(&data)?.to_bytes()?);
    Ok(())
}

#[test]
fn forest_passes_learner_checks() -> Result<()> {
    for (class_count, vote) in [(None, Vote::Soft), (Some(2), Vote::Soft), (Some(4), Vote::Hard)] {
        let data = laws::table(150, class_count, 2)?;
        let forest = Bagging::forest().size(21).vote(vote);
        laws::check_all(&forest, &data)?;
        laws::survives_the_model_file(&forest, &data, &ensemble::kinds())?;
    }
    Ok(())
}

#[test]
fn loaded_forest_downcasts_to_its_type() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let (data, path) = (laws::table(50, None, 0)?.into(), directory.path().join("model"));
    Bagging::forest().size(5).fit(&data)?.save(&path)?;
    let loaded = ensemble::load(&path)?;
    assert_eq!(loaded.downcast::<Bagged<Tree>>().map(|forest| forest.members().len()), Some(5));

    Cart::new().fit(&data)?.save(&path)?;
    assert!(ensemble::load(&path)?.downcast::<Tree>().is_some());
    Ok(())
}

#[test]
fn model_bytes_are_independent_of_threads_and_oob() -> Result<()> {
    let (data, forest) = (laws::table(2_000, Some(3), 0)?.into(), Bagging::forest().size(20));
    let (model, held_out) = forest.fit_out_of_bag(&data, 5)?;
    let bytes = model.to_bytes()?;
    for thread_count in [1, 2, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        assert!(pool.install(|| forest.fit_seeded(&data, 5)?.to_bytes())? == bytes);
        let again = pool.install(|| forest.fit_out_of_bag(&data, 5))?;
        assert!(again.0.to_bytes()? == bytes && again.1 == held_out);
    }
    Ok(())
}

#[test]
fn identical_columns_are_chosen_uniformly() -> Result<()> {
    let x = Array2::from_shape_fn((40, 8), |(row, _)| row as f64);
    let data = Dataset::classification(x, (0..40).map(|row| row < 20))?;
    let stumps = Bagging::new(Cart::new().max_depth(1)).size(4_000).fit(&data)?;
    let mut roots = [0; 8];
    stumps.members().iter().for_each(|stump| roots[stump.root_column().unwrap()] += 1);
    assert!(roots.iter().all(|count| (400..=600).contains(count)), "{roots:?}");
    Ok(())
}

#[test]
fn rare_class_keeps_its_probability_column() -> Result<()> {
    let x = Array2::from_shape_fn((41, 1), |(row, _)| row as f64);
    let data = Dataset::classification(&x, (0..41).map(|row: i32| (row - 20).signum()))?;
    for vote in [Vote::Soft, Vote::Hard] {
        let scores = Bagging::forest().vote(vote).fit(&data)?.scores(&x)?;
        assert!(scores.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-12));
        assert_eq!([scores.row(0), scores.row(40)], [array![1.0, 0.0, 0.0], array![0.0, 0.0, 1.0]]);
        assert!((0.5..0.8).contains(&scores[[20, 1]]));
    }
    Ok(())
}

#[test]
fn forest_applies_sample_weights_once() -> Result<()> {
    let x = Array2::<f64>::zeros((3, 1));
    let data = Dataset::regression(&x, [0.0, 0.0, 12.0])?.with_weights([1.0, 1.0, 4.0])?;
    assert_eq!(Cart::new().fit(&data)?.predict(&x)?[0], 8.0);
    assert_eq!(Bagging::new(Cart::new()).bootstrap(false).fit(&data)?.predict(&x)?[0], 8.0);

    // Uniform draws take the row of weight 4 once, twice or three times with these probabilities.
    let expected = (12.0 * 8.0 + 6.0 * (96.0 / 9.0) + 1.0 * 12.0) / 27.0;
    let found = Bagging::new(Cart::new()).size(4_000).fit(&data)?.predict(&x)?[0];
    assert!((found - expected).abs() < 0.25, "{found}");
    Ok(())
}

#[test]
fn forest_predicts_constant_target_exactly() -> Result<()> {
    let x = generate_noise(10, 2);
    let model = Bagging::forest().fit(&Dataset::regression(&x, [0.7; 10])?)?;
    assert_eq!(model.predict(&x)?, [0.7; 10]);
    Ok(())
}

#[test]
fn rows_without_oob_are_excluded_from_metrics_and_coverage() -> Result<()> {
    let data = Dataset::regression(generate_noise(50, 2), [100.0; 50])?;
    let (_, held_out) = Bagging::forest().size(3).fit_out_of_bag(&data, 0)?;
    let unscored_count = (0..50).filter(|&row| held_out.get(row).is_none()).count();
    assert!((8..=18).contains(&unscored_count), "{unscored_count}");
    assert_eq!(held_out.coverage(), (50 - unscored_count) as f64 / 50.0);
    assert_eq!(held_out.metrics(&data).get(Metric::Rmse), Some(0.0));
    Ok(())
}

#[test]
fn oob_accuracy_is_at_chance_on_random_labels() -> Result<()> {
    let x = generate_noise(2_000, 4);
    let labels: Vec<usize> = (0..2_000).map(|row| Seed::new(1).child(row).below(2)).collect();
    let data = Dataset::classification(&x, labels.clone())?;
    let (model, held_out) = Bagging::forest().fit_out_of_bag(&data, 0)?;
    assert!(model.predict(&x)? == labels);
    let accuracy = held_out.metrics(&data).get(Metric::Accuracy).unwrap();
    assert!((accuracy - 0.5).abs() < 0.04, "{accuracy}");
    Ok(())
}

#[test]
fn predict_reports_column_count_mismatch() -> Result<()> {
    let model = Bagging::forest().size(2).fit(&laws::table(20, None, 0)?.into())?;
    for column_count in [2, 4] {
        let message = model.predict(generate_noise(5, column_count)).unwrap_err().to_string();
        assert_eq!(message, format!("got {column_count} columns, but expected 3"));
    }
    Ok(())
}

#[test]
fn single_row_scores_match_batches_of_any_length() -> Result<()> {
    for class_count in [None, Some(3)] {
        let model = Bagging::forest().size(37).fit(&laws::table(300, class_count, 0)?.into())?;
        let (x, output_count) =
            (laws::inputs(&laws::table(1_100, None, 1)?), model.schema().outputs());
        let inputs = x.as_slice().unwrap();
        let mut row = model.row();
        let single_row_scores: Vec<f64> = inputs
            .chunks(3)
            .flat_map(|inputs| row.set_all(inputs).unwrap().scores().to_vec())
            .collect();
        for len in (0..70).chain([255, 256, 257, 1_100]) {
            let mut batch = vec![f64::NAN; len * output_count];
            model.score_rows(Rows::new(&inputs[..len * 3], len, 3), &mut batch);
            assert!(batch == single_row_scores[..batch.len()], "{len} rows");
        }
    }
    Ok(())
}

#[test]
fn large_batch_scores_are_independent_of_thread_count() -> Result<()> {
    for class_count in [None, Some(2), Some(5)] {
        let forest = Bagging::new(Cart::new().min_samples_leaf(5)).size(200);
        let model = forest.fit(&laws::table(500, class_count, 0)?.into())?;
        let x = laws::inputs(&laws::table(1_500, None, 1)?);
        let [one, others @ ..] = [1, 2, 3, 8].map(|thread_count| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| model.scores(&x).unwrap())
        });
        assert!(others.iter().all(|scores| *scores == one));
    }
    Ok(())
}

/// The test score of a forest on 2,000 rows of four numbers, with or without a column of 500
/// categories. `target` takes a row's numbers and its category.
fn compute_test_score(
    target: fn(&dyn Fn(u64) -> f64, usize) -> f64,
    is_classification: bool,
    has_categories: bool,
) -> f64 {
    use ensemble::metrics::Metrics;
    use ensemble::{Data, Seed};
    let table = |rows: std::ops::Range<usize>| {
        let draw = |row: usize, column: u64, bound| {
            Seed::new((rows.start + row) as u64).child(column).below(bound)
        };
        let input =
            |row, column| draw(row, column, 500) as f64 / if column == 4 { 1.0 } else { 500.0 };
        let x = ensemble::ndarray::Array2::from_shape_fn((rows.len(), 5), |(row, index)| {
            input(row, index as u64)
        });
        let y = (0..rows.len()).map(|row| target(&|column| input(row, column), draw(row, 4, 500)));
        let data = match is_classification {
            true => Data::clone(
                &Dataset::classification(x, y.map(|y| y as u8))
                    .unwrap()
                    .with_categorical("x4", 0..500)
                    .unwrap(),
            ),
            false => Data::clone(
                &Dataset::regression(x, y).unwrap().with_categorical("x4", 0..500).unwrap(),
            ),
        };
        data.select(&[0, 1, 2, 3, 4][..4 + usize::from(has_categories)]).unwrap()
    };
    let (train, test) = (table(0..2_000), table(2_000..5_000));
    let scores =
        Bagging::forest().size(40).fit(&train.into()).unwrap().scores(laws::inputs(&test)).unwrap();
    let rows = scores.rows().into_iter().map(|row| row.to_slice().unwrap());
    let metrics = Metrics::new(test.target(), None, rows.enumerate());
    metrics.get(Metric::Accuracy).or(metrics.get(Metric::R2)).unwrap()
}

#[test]
fn high_cardinality_noise_barely_lowers_the_score() {
    let score = |has_categories| {
        compute_test_score(|input, _| input(0) + input(1) + input(9), false, has_categories)
    };
    assert!(score(true) > score(false) - 0.02);
}

#[test]
fn high_cardinality_signal_is_used_in_multiclass() {
    let noisy_class = |input: &dyn Fn(u64) -> f64, category: usize| {
        if input(8) < 0.8 { (category % 5) as f64 } else { input(9) * 5.0 }
    };
    assert!(compute_test_score(noisy_class, true, true) > 0.65);
}
