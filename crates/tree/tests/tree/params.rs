//! Criteria, class weights, pruning, subspaces and exports.

use tree::ndarray::array;
use tree::{
    Cart, ClassWeight, Column, ColumnKind, Criterion, Data, Dataset, DateOrder, Learner,
    MaxFeatures, Pruning, Result, Schema, Target, laws,
};

use crate::fixtures::make_index_column;

#[track_caller]
fn assert_fit_error(params: Cart, data: &Data, message: &str) {
    let error = params.fit(&data.clone().into()).expect_err(message).to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn all_parameters_pass_learner_checks() -> Result<()> {
    let common_params = [
        Cart::new().max_leaf_nodes(9),
        Cart::new().ccp_alpha(1e-3),
        Cart::new().pruning(Pruning::OneStandardError),
        Cart::new().subspace(MaxFeatures::Count(2)),
    ];
    let regression_params =
        [Criterion::AbsoluteError, Criterion::Poisson].map(|option| Cart::new().criterion(option));
    let weights = [ClassWeight::Balanced, ClassWeight::given([(1, 3.0)])];
    for (classes, task_params) in [
        (None, regression_params),
        (Some(3), weights.map(|option| Cart::new().class_weight(option))),
    ] {
        let data = laws::table(200, classes, 1)?;
        for params in common_params.iter().chain(&task_params) {
            laws::check_all(params, &data)?;
            laws::survives_the_model_file(params, &data, &tree::kinds())?;
        }
    }
    Ok(())
}

#[test]
fn absolute_error_is_robust_to_outlier() -> Result<()> {
    let data =
        Dataset::regression(make_index_column(8), [1.0, 1e9, 2.0, 3.0, 50.0, 52.0, 51.0, 53.0])?;
    let stump = Cart::new().criterion(Criterion::AbsoluteError).max_depth(1).fit(&data)?;
    assert_eq!(stump.predict(array![[0.0], [7.0]])?, [2.5, 51.5]);
    Ok(())
}

#[test]
fn poisson_leaves_are_positive() -> Result<()> {
    let poisson = Cart::new().criterion(Criterion::Poisson);
    let counts =
        Dataset::regression(make_index_column(100), (0..100).map(|row| f64::from(row % 7 / 5)))?;
    assert!(poisson.fit(&counts)?.predict(make_index_column(100))?.iter().all(|&rate| rate > 0.0));
    assert_eq!(
        poisson
            .fit(&Dataset::regression(make_index_column(3), [0.0; 3])?)?
            .predict(make_index_column(1))?,
        [0.0]
    );
    assert_fit_error(
        poisson,
        &*Dataset::regression(make_index_column(2), [1.0, -1.0])?,
        "row 1 is -1",
    );
    Ok(())
}

#[test]
fn pruned_splits_are_invariant_to_target_scale() -> Result<()> {
    let data = laws::table(300, None, 4)?;
    let (x, y) = (laws::inputs(&data), data.values("this test")?);
    for criterion in [Criterion::SquaredError, Criterion::AbsoluteError, Criterion::Poisson] {
        let params =
            Cart::new().criterion(criterion).max_leaf_nodes(40).pruning(Pruning::LeastError);
        let leaves = |scale: f64| {
            params.fit(&Dataset::regression(&x, y.iter().map(|y| y * scale))?)?.apply(&x)
        };
        assert!(
            leaves(1.0)? == leaves(2_f64.powi(-900))? && leaves(1.0)? == leaves(2_f64.powi(900))?
        );
    }
    Ok(())
}

#[test]
fn class_weights_act_as_row_weights() -> Result<()> {
    let data = Dataset::classification(
        make_index_column(10),
        (0..10).map(|row| if row < 9 { "no" } else { "yes" }),
    )?;
    let root = |weight| {
        Cart::new().max_depth(0).class_weight(weight).fit(&data)?.scores(make_index_column(1))
    };
    assert!((root(ClassWeight::Balanced)?[[0, 1]] - 0.5).abs() < 1e-12);
    assert!((root(ClassWeight::given([("yes", 27.0)]))?[[0, 1]] - 0.75).abs() < 1e-12);
    Ok(())
}

#[test]
fn pruning_finds_step_in_noise() -> Result<()> {
    let y = (0..400).map(|row| f64::from(row / 200) * 3.0 + f64::from(row * row).sin());
    let data = Dataset::regression(make_index_column(400), y)?;
    let params = Cart::new().pruning(Pruning::OneStandardError);
    assert_eq!(params.fit(&data)?.leaves(), 2);
    assert_eq!(params.fit(&data.with_groups((0..400).map(|row| row % 40))?)?.leaves(), 2);
    assert_eq!(
        params
            .fit(&Dataset::regression(make_index_column(1), [5.0])?)?
            .predict(make_index_column(1))?,
        [5.0]
    );
    Ok(())
}

#[test]
fn tree_uses_only_its_subspace() -> Result<()> {
    let (data, params) =
        (Dataset::from(laws::table(200, None, 1)?), Cart::new().subspace(MaxFeatures::Count(1)));
    let mut roots = [0; 3];
    for seed in 0..30 {
        let tree = params.fit_seeded(&data, seed)?;
        let root = tree.root_column().expect("every column can split");
        assert_eq!(params.impurity_importance(&tree, &data)?[root].value, 1.0);
        roots[root] += 1;
    }
    assert!(roots.iter().all(|&count| count > 3), "{roots:?}");
    Ok(())
}

#[test]
fn invalid_parameters_are_rejected() -> Result<()> {
    let (values, classes) = (laws::table(20, None, 1)?, laws::table(20, Some(2), 1)?);
    let with_class_weight =
        |class, weight| Cart::new().class_weight(ClassWeight::given([(class, weight)]));
    assert_fit_error(Cart::new().criterion(Criterion::Entropy), &values, "for regression");
    assert_fit_error(Cart::new().criterion(Criterion::Poisson), &classes, "for classification");
    assert_fit_error(
        Cart::new().class_weight(ClassWeight::Balanced),
        &values,
        "Equal for regression",
    );
    assert_fit_error(with_class_weight(7, 1.0), &classes, "one of the target's");
    assert_fit_error(with_class_weight(1, 0.0), &classes, "above 0");
    assert_fit_error(Cart::new().max_leaf_nodes(0), &values, "at least 1");
    assert_fit_error(Cart::new().ccp_alpha(f64::NAN), &values, "ccp_alpha is NaN");
    assert_fit_error(Cart::new().subspace(MaxFeatures::Count(4)), &values, "subspace is 4");
    Ok(())
}

#[test]
fn exports_escape_names() -> Result<()> {
    let data = Dataset::classification(array![[0.0], [1.0], [2.0]], ["a\nb", "&lt;", "&lt;"])?
        .with_names(["x\"]; evil [\\N"])?
        .with_categorical("x\"]; evil [\\N", ["p, q", "r", "s"])?;
    let tree = Cart::new().fit(&data)?;
    let text = r#""x\"]; evil [\\N" in {"p, q"}: "a\nb" [leaf "#;
    assert!(
        tree.to_text().lines().count() == 2 && tree.to_text().contains(text),
        "{}",
        tree.to_text()
    );
    let dot = tree.to_graphviz();
    assert!(dot.contains(r#"0 [label="\"x\\\"]; evil [\\\\N\" "#), "{dot}");
    assert!(dot.contains(r#"[label="\"&amp;lt;\"""#) && dot.contains(r#"\"a\\nb\""#), "{dot}");
    Ok(())
}

#[test]
fn text_export_formats_dates_and_missing_values() -> Result<()> {
    let text = |values: Vec<f64>| -> Result<String> {
        let column = Column { name: "day".into(), kind: ColumnKind::Date(DateOrder::YearFirst) };
        let schema = Schema::new(vec![column], "y".into(), None)?;
        let data = Data::new(schema, vec![values], Target::Values(vec![1.0, 2.5]))?;
        Ok(Cart::new().fit(&data.into())?.to_text())
    };
    let by_date = "day <= 1970-02-01 or missing: 1 [leaf 0]\nday > 1970-02-01: 2.5 [leaf 1]\n";
    assert_eq!(text(vec![30.0, 32.0])?, by_date);
    assert_eq!(
        text(vec![0.0, f64::NAN])?,
        "day is not missing: 1 [leaf 0]\nday is missing: 2.5 [leaf 1]\n"
    );
    assert_eq!(text(vec![0.0, 0.0])?, "1.75 [leaf 0]\n");
    Ok(())
}

#[test]
fn text_export_size_is_linear_in_depth() -> Result<()> {
    let data = Dataset::classification(make_index_column(2_000), (0..2_000).map(|row| row % 2))?;
    let tree = Cart::new().fit(&data)?;
    assert!(tree.depth() > 1_000 && tree.to_text().len() < 250 * 4_000);
    Ok(())
}

#[test]
fn extreme_values_keep_importance_and_rules() -> Result<()> {
    for scale in [1e-200, 1e200] {
        let data = Dataset::regression(make_index_column(2) + 1.7e15, [scale, 3.0 * scale])?;
        let tree = Cart::new().fit(&data)?;
        assert_eq!(Cart::new().impurity_importance(&tree, &data)?[0].value, 1.0);
        assert!(tree.to_text().starts_with("x0 <= 1700000000000000.5 "), "{}", tree.to_text());
    }
    Ok(())
}

#[test]
fn text_apply_and_path_agree_on_leaves() -> Result<()> {
    let data = Dataset::classification(array![[1.0], [2.0], [4.0]], ["cub", "cub", "old lion"])?;
    let expected = "age <= 3 or missing: cub [leaf 0]\nage > 3: \"old lion\" [leaf 1]\n";
    assert_eq!(Cart::new().fit(&data.with_names(["age"])?)?.to_text(), expected);

    let data = Dataset::regression(array![[1.0], [2.0], [4.0]], [1.0, 2.0, 9.0])?;
    let tree = Cart::new().fit(&data.with_names(["age"])?)?;
    assert_eq!(tree.apply(array![[0.0], [2.5], [7.0]])?, [0, 1, 2]);
    let path = tree.path(&[2.5])?;
    assert_eq!(format!("{} and {}", path[0], path[1]), "age <= 3 or missing and age > 1.5");
    Ok(())
}
