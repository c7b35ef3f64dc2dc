//! Small inputs that tree libraries get wrong, each with its expected result.

use rand::RngExt;
use tree::ndarray::{Array2, array};
use tree::{
    Cart, Criterion, Dataset, Error, Fitted, Learner, MaxFeatures, Regression, Seed, Splitter,
    Tree, laws,
};

use crate::fixtures::{make_column, make_index_column};

const NAN: f64 = f64::NAN;

fn fit_tree(x: &[f64], y: &[f64]) -> Fitted<Tree, Regression> {
    Cart::new().fit(&Dataset::regression(make_column(x.to_vec()), y).unwrap()).unwrap()
}

fn predict_values(tree: &Fitted<Tree, Regression>, x: &[f64]) -> Vec<f64> {
    tree.predict(make_column(x.to_vec())).unwrap()
}

#[test]
fn cart_passes_learner_checks() {
    for classes in [None, Some(2), Some(5)] {
        let data = laws::table(300, classes, 1).unwrap();
        let criterion = if classes.is_some() { Criterion::Entropy } else { Criterion::Poisson };
        let limited = Cart::new().criterion(criterion).min_samples_leaf(4);
        let extra = Cart::new().splitter(Splitter::Random);
        for params in [Cart::new(), limited.max_features(MaxFeatures::Sqrt), extra] {
            laws::check_all(&params, &data).unwrap();
            laws::survives_the_model_file(&params, &data, &tree::kinds()).unwrap();
        }
    }
}

#[test]
fn parallel_tree_has_same_bytes() {
    for classes in [None, Some(4)] {
        let data = laws::table(80_000, classes, 2).unwrap().into();
        let bytes = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Cart::new().min_samples_leaf(3).fit(&data).unwrap().to_bytes().unwrap())
        };
        assert!(bytes(1) == bytes(2) && bytes(1) == bytes(8));
    }
}

#[test]
fn random_threshold_is_uniform_and_best_column_wins() {
    let x = Array2::from_shape_fn((101, 2), |(row, column)| [row, row * 37 % 101][column] as f64);
    let data = Dataset::regression(&x, x.column(0).to_vec()).unwrap();
    let stump = Cart::new().splitter(Splitter::Random).max_depth(1);
    let stumps = || (0..1000).map(|seed| stump.fit_seeded(&data, seed).unwrap());
    assert!(stumps().filter(|stump| stump.root_column() == Some(0)).count() > 950);

    let data = Dataset::regression(make_index_column(101), x.column(0).to_vec()).unwrap();
    let mut quarters = [0; 4];
    for seed in 0..1000 {
        let left_mean =
            stump.fit_seeded(&data, seed).unwrap().predict(make_index_column(1)).unwrap()[0];
        quarters[(left_mean / 12.5) as usize] += 1;
    }
    assert!(quarters.iter().all(|count| (200..300).contains(count)), "{quarters:?}");
}

#[test]
fn random_subset_separates_category_pairs_equally_often() {
    let stump = Cart::new().splitter(Splitter::Random).max_depth(1);
    let data =
        Dataset::regression(make_index_column(8), (0..8).map(|category| f64::from(1 << category)))
            .unwrap();
    let data = data.with_categorical("x0", 0..8).unwrap();
    let sides: Vec<Vec<f64>> = (0..1000)
        .map(|seed| stump.fit_seeded(&data, seed).unwrap().predict(make_index_column(8)).unwrap())
        .collect();
    for (a, b) in (0..8).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let separated_count = sides.iter().filter(|side| side[a] != side[b]).count();
        assert!((340..500).contains(&separated_count), "{a} and {b}: {separated_count}");
    }
}

#[test]
fn random_splits_separate_infinite_and_extreme_values() {
    let x = make_column([f64::NEG_INFINITY, f64::MIN, -0.0, 5e-324, f64::MAX, f64::INFINITY, NAN]);
    let data = Dataset::classification(&x, 0..7).unwrap();
    for seed in 0..50 {
        let tree = Cart::new().splitter(Splitter::Random).fit_seeded(&data, seed).unwrap();
        assert_eq!(tree.predict(&x).unwrap(), Vec::from_iter(0..7));
    }
}

#[test]
fn tiny_gaps_are_split() {
    let x = make_column([0.0, 1e-9, 2e-9, 3e-9]);
    let tree = Cart::new().fit(&Dataset::classification(&x, "aabb".chars()).unwrap()).unwrap();
    assert_eq!((tree.leaves(), tree.predict(&x).unwrap()), (2, vec!['a', 'a', 'b', 'b']));
}

#[test]
fn thresholds_between_huge_values_are_finite() {
    let tree = fit_tree(&[1.2e308, 1.6e308], &[0.0, 1.0]);
    assert_eq!(predict_values(&tree, &[1.39e308, 1.41e308]), [0.0, 1.0]);
    let tree = fit_tree(&[-1.6e308, 1.6e308], &[0.0, 1.0]);
    assert_eq!(predict_values(&tree, &[0.0, 1e-300]), [0.0, 1.0]);
}

#[test]
fn adjacent_doubles_are_separated_but_signed_zeros_are_not() {
    for low in [1.0, 1.0_f64.next_up(), -5e-324, 0.0, f64::MAX, f64::NEG_INFINITY] {
        let x = [low, low.next_up()];
        assert_eq!(predict_values(&fit_tree(&x, &[0.0, 1.0]), &x), [0.0, 1.0]);
    }
    assert_eq!(fit_tree(&[-0.0, 0.0], &[0.0, 1.0]).leaves(), 1);
}

#[test]
fn splits_are_invariant_to_target_scale() {
    let x = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    for scale in [5e-324, 2.0_f64.powi(-600), 2.0_f64.powi(600), 1e289] {
        let tree = fit_tree(&x, &[1.0, 1.0, 1.0, 5.0, 5.0, 5.0].map(|y| y * scale));
        assert_eq!(
            (tree.leaves(), predict_values(&tree, &[3.5, 3.6])),
            (2, vec![scale, 5.0 * scale])
        );
    }
}

#[test]
fn small_steps_are_found_beside_huge_step() {
    let y = [0.0, 0.0, 1.0, 1.0, 1e12, 1e12, 1e12 + 1.0, 1e12 + 1.0];
    let tree = Cart::new().fit(&Dataset::regression(make_index_column(8), y).unwrap()).unwrap();
    assert_eq!((tree.leaves(), tree.predict(make_index_column(8)).unwrap()), (4, y.to_vec()));
}

#[test]
fn constant_target_gives_one_exact_leaf() {
    let tree =
        Cart::new().fit(&Dataset::regression(make_index_column(10), [0.7; 10]).unwrap()).unwrap();
    assert_eq!((tree.leaves(), predict_values(&tree, &[3.0])), (1, vec![0.7]));
}

#[test]
fn node_of_exactly_min_samples_split_rows_is_split() {
    let values = Dataset::regression(make_index_column(4), [0.0, 0.0, 1.0, 1.0]).unwrap();
    let classes = Dataset::classification(make_index_column(4), [0, 0, 1, 1]).unwrap();
    for (limit, leaves) in [(4, 2), (5, 1)] {
        let params = Cart::new().min_samples_split(limit);
        assert_eq!(params.fit(&values).unwrap().leaves(), leaves);
        assert_eq!(params.fit(&classes).unwrap().leaves(), leaves);
    }
}

#[test]
fn min_impurity_decrease_is_in_units_of_mean_impurity() {
    let splits = |params: Cart, min_decrease, data| {
        params.min_impurity_decrease(min_decrease).fit(data).unwrap().leaves() > 1
    };
    let table = |data: &tree::Data| Dataset::from(data.clone());
    let values = table(&Dataset::regression(make_index_column(4), [0.0, 0.0, 6.0, 6.0]).unwrap());
    let two = Dataset::classification(make_index_column(4), [0, 0, 1, 1]).unwrap();
    let weighted = table(&two.clone().with_weights([1.0, 3.0, 2.0, 2.0]).unwrap());
    let (two, four) =
        (table(&two), table(&Dataset::classification(make_index_column(4), [0, 1, 2, 3]).unwrap()));
    let entropy = Cart::new().criterion(Criterion::Entropy);
    let gains = [
        (Cart::new(), &values, 9.0),
        (Cart::new(), &two, 0.5),
        (Cart::new(), &weighted, 0.5),
        (Cart::new(), &four, 0.25),
        (entropy, &two, 1.0),
    ];
    for (params, data, gain) in gains {
        assert!(splits(params.clone(), gain, data) && !splits(params, gain * 1.000_001, data));
    }
}

#[test]
fn xor_is_learned_despite_zero_gain_at_root() {
    let (x, y) = (array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], [0, 1, 1, 0]);
    let numeric = Dataset::classification(&x, y).unwrap();
    let categorical = numeric.clone().with_categorical("x0", ["a", "b"]).unwrap();
    for data in [numeric, categorical.with_categorical("x1", ["c", "d"]).unwrap()] {
        for criterion in [Criterion::Gini, Criterion::Entropy] {
            assert_eq!(
                Cart::new().criterion(criterion).fit(&data).unwrap().predict(&x).unwrap(),
                y
            );
        }
    }
}

#[test]
fn column_sampling_continues_past_constant_columns() {
    for rows in [10, 100] {
        let x = Array2::from_shape_fn(
            (rows, 200),
            |(row, column)| if column == 57 { row as f64 } else { 1.0 },
        );
        let data = Dataset::classification(x, (0..rows).map(|row| row < 5)).unwrap();
        let tree = Cart::new().max_features(MaxFeatures::Count(1)).fit(&data).unwrap();
        assert_eq!(tree.root_column(), Some(57));
    }
}

#[test]
fn missing_values_take_best_direction() {
    for sign in [1.0, -1.0] {
        let tree = fit_tree(
            &[NAN, NAN, 10.0, 20.0, 30.0, 40.0].map(|x| x * sign),
            &[5.0, 5.0, 5.0, 5.0, 9.0, 9.0],
        );
        assert_eq!(tree.leaves(), 2);
        assert_eq!(predict_values(&tree, &[NAN, 24.9, 25.1].map(|x| x * sign)), [5.0, 5.0, 9.0]);
    }
    let tree = fit_tree(&[NAN, 1.0, 2.0], &[7.0, 0.0, 0.0]);
    assert_eq!(predict_values(&tree, &[NAN, -1e300, f64::INFINITY]), [7.0, 0.0, 0.0]);
}

#[test]
fn unseen_category_goes_to_child_of_larger_weight() {
    for categories in [["oak", "ash"], ["ash", "oak"]] {
        let oak = f64::from(categories[1] == "oak");
        let x = make_column((0..100).map(|row| if row < 70 { oak } else { 1.0 - oak }));
        let data = Dataset::regression(x, (0..100).map(|row| if row < 70 { 1.0 } else { 9.0 }));
        let tree =
            Cart::new().fit(&data.unwrap().with_categorical("x0", categories).unwrap()).unwrap();
        let mut row = tree.row();
        assert_eq!(row.set("x0", "yew").unwrap().predict(), 1.0);
        assert!(row.unseen().eq(["x0"]));
        assert_eq!(row.set("x0", "ash").unwrap().predict(), 9.0);
    }
}

#[test]
fn categorical_split_handles_any_cardinality() {
    for (categories, classes) in
        [(33, 2), (63, 2), (64, 2), (65, 2), (257, 2), (70_000, 2), (257, 50), (70_000, 50)]
    {
        let y: Vec<usize> = (0..categories).map(|category| category % classes).collect();
        let data = Dataset::classification(make_index_column(categories), y.clone()).unwrap();
        let tree = Cart::new().fit(&data.with_categorical("x0", 0..categories).unwrap()).unwrap();
        assert_eq!(tree.leaves(), classes);
        assert!(tree.predict(make_index_column(categories)).unwrap() == y);
    }
}

#[test]
fn cardinality_penalty_keeps_noise_column_from_root() {
    let mut rng = Seed::new(0).rng();
    let x = Array2::from_shape_fn((1_000, 2), |(_, column)| {
        f64::from(rng.random_range(0..[2, 500][column]))
    });
    let y: Vec<f64> = x.column(0).iter().map(|signal| signal + 3.0 * rng.random::<f64>()).collect();
    let data = Dataset::regression(x, y).unwrap().with_categorical("x1", 0..500).unwrap();
    assert_eq!(Cart::new().fit(&data).unwrap().root_column(), Some(0));
    assert_eq!(Cart::new().category_charge(0.0).fit(&data).unwrap().root_column(), Some(1));
}

#[test]
fn threshold_tie_goes_to_lowest_at_any_weight() {
    for weight in [1.0, 0.3, 1e-12] {
        let data =
            Dataset::regression(make_index_column(6), [0.0, 3.0, 3.0, 3.0, 3.0, 0.0]).unwrap();
        let stump = Cart::new().max_depth(1).fit(&data.with_weights([weight; 6]).unwrap()).unwrap();
        assert_eq!(predict_values(&stump, &[0.5, 0.6, 5.0]), [0.0, 2.4, 2.4]);
    }
}

#[test]
fn zero_weight_rows_are_ignored_and_invalid_weights_are_errors() {
    let data = Dataset::regression(make_column([0.0, 4.0, 10.0]), [0.0, 5.0, 1.0]).unwrap();
    let tree = Cart::new().fit(&data.clone().with_weights([1.0, 0.0, 1.0]).unwrap()).unwrap();
    assert_eq!(predict_values(&tree, &[5.0, 5.1]), [0.0, 1.0]);
    for weights in [[1.0, -1.0, 1.0], [1.0, NAN, 1.0], [0.0; 3]] {
        assert!(data.clone().with_weights(weights).is_err());
    }
}

#[test]
fn tiny_weights_neither_vanish_nor_dominate() {
    for rows in [20, 100, 2_000] {
        let weights = (0..rows).map(|row| if row % 5 == 4 { 1e-30 } else { 1.0 });
        let y: Vec<usize> =
            (0..rows).map(|row| if row % 5 == 4 { 2 } else { 2 * row / rows }).collect();
        let data = Dataset::classification(make_index_column(rows), y.clone())
            .unwrap()
            .with_weights(weights)
            .unwrap();
        let stump = Cart::new().max_depth(1).fit(&data).unwrap();
        assert_eq!(
            stump.predict(make_column([rows as f64 / 2.0 - 2.0, rows as f64 / 2.0])).unwrap(),
            [0, 1]
        );
        assert!(Cart::new().fit(&data).unwrap().predict(make_index_column(rows)).unwrap() == y);
    }
}

#[test]
fn tree_of_depth_20_000_needs_no_recursion() {
    let run_checks = || {
        let y: Vec<usize> = (0..20_000).map(|row| row % 2).collect();
        let tree = Cart::new()
            .fit(&Dataset::classification(make_index_column(y.len()), y.clone()).unwrap())
            .unwrap();
        assert!(tree.clone().predict(make_index_column(y.len())).unwrap() == y);
        assert_eq!(tree.to_string(), "tree: leaves 20000, depth 19999");
        assert!(format!("{tree:?}").contains("depth: 19999"));
        let directory = tempfile::tempdir().unwrap();
        tree.save(directory.path().join("chain")).unwrap();
        assert_eq!(
            tree::load(directory.path().join("chain")).unwrap().to_string(),
            tree.to_string()
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run_checks).unwrap().join().unwrap();
}

#[test]
fn degenerate_inputs_give_model_or_typed_error() {
    let generators: [fn(usize) -> f64; 5] = [
        |row| row as f64,
        |_| 1.0,
        |_| NAN,
        |row| [f64::INFINITY, NAN, f64::NEG_INFINITY][row % 3],
        |row| -(row as f64),
    ];
    for (rows, column_count) in
        (0..=70).flat_map(|rows| [0, 1, 3].map(|column_count| (rows, column_count)))
    {
        for generate_value in generators {
            let x = Array2::from_shape_fn((rows, column_count), |(row, _)| generate_value(row));
            assert!(Dataset::regression(&x, vec![0.0; rows + 1]).is_err());
            match Dataset::classification(&x, (0..rows).map(|row| row % 3)) {
                Ok(data) => {
                    assert_eq!(Cart::new().fit(&data).unwrap().predict(&x).unwrap().len(), rows)
                }
                Err(error) => assert!(rows == 0 && matches!(error, Error::NoRows)),
            }
        }
    }
}

#[test]
fn many_classes_and_columns_are_stored_sparsely() {
    let y: Vec<usize> = (0..50_000).map(|row| row * row / 500_000).collect();
    let tree = Cart::new()
        .fit(&Dataset::classification(make_index_column(y.len()), y.clone()).unwrap())
        .unwrap();
    assert!(tree.leaves() == 5_000 && tree.to_bytes().unwrap().len() < 100_000);
    assert!(tree.predict(make_index_column(1_000)).unwrap() == y[..1_000]);

    let mut rng = Seed::new(0).rng();
    let x = Array2::from_shape_simple_fn((60, 200_000), || rng.random::<f32>());
    let data = Dataset::classification(&x, (0..60).map(|row| row % 2)).unwrap();
    let tree = Cart::new().max_features(MaxFeatures::Sqrt).fit(&data).unwrap();
    assert!(tree.predict(&x).unwrap().into_iter().eq((0..60).map(|row| row % 2)));
}

#[test]
fn invalid_parameter_errors_state_allowed_range() {
    let data = Dataset::regression(make_index_column(2), [0.0, 1.0]).unwrap();
    let message = |params: Cart| params.fit(&data).unwrap_err().to_string();
    assert_eq!(
        message(Cart::new().min_samples_leaf(0)),
        "min_samples_leaf is 0; it must be at least 1"
    );
    let too_many = Cart::new().max_features(MaxFeatures::Count(2));
    assert_eq!(message(too_many), "max_features is 2; it must be from 1 to 1");
    assert!(message(Cart::new().min_impurity_decrease(NAN)).contains("is NaN"));
}

#[test]
fn zero_gain_split_is_taken_in_large_node() -> tree::Result<()> {
    let groups = [(0.0, "b", 1), (0.0, "a", 1_383), (1.0, "b", 2), (1.0, "a", 2_766)];
    let rows = groups.iter().flat_map(|&(x, class, rows)| std::iter::repeat_n((x, class), rows));
    let (x, classes): (Vec<f64>, Vec<&str>) = rows.unzip();
    let data = Dataset::classification(Array2::from_shape_vec((x.len(), 1), x).unwrap(), classes)?;
    for splitter in [tree::Splitter::Best, tree::Splitter::Random] {
        assert_eq!(Cart::new().splitter(splitter).fit(&data)?.leaves(), 2);
    }
    Ok(())
}

#[test]
fn column_tie_is_unbiased_with_rare_second_class() -> tree::Result<()> {
    for (rows, is_weighted) in [(3_001, false), (3_001, true), (40_003, false), (47_777, false)] {
        // Either column separates the rare row from the others, one at each end.
        let x = Array2::from_shape_fn((rows, 2), |(row, column)| {
            f64::from((row == 0) == (column == 0))
        });
        let mut data = Dataset::classification(x, (0..rows).map(|row| row == 0))?;
        if is_weighted {
            data = data.with_weights((0..rows).map(|row| 1.0 + (row % 3) as f64))?;
        }
        let root = |seed| Cart::new().fit_seeded(&data, seed).unwrap().root_column();
        let first_column_count = (0..30).filter(|&seed| root(seed) == Some(0)).count();
        assert!(
            (5..=25).contains(&first_column_count),
            "{first_column_count} of 30 on {rows} rows"
        );
    }
    Ok(())
}
