//! Linear models on inputs unlike their training rows, and on many categories.

use baseline::ndarray::{Array2, array};
use baseline::{
    Clamped, Dataset, Learner, Linear, Logistic, Neighbours, Result, Seed, Shared, Trainer, kinds,
    laws,
};

fn draw_noise(row: usize) -> f64 {
    Seed::new(row as u64).below(1_000) as f64 / 1_000.0 - 0.5
}

#[test]
fn column_that_varies_only_by_rounding_is_constant() -> Result<()> {
    let single_precision = f64::from(0.3_f32);
    for variants in
        [[0.3, 0.1 + 0.2], [0.3, single_precision], [0.3, 0.299_999_98], [-7e9, -7e9 - 1e-6]]
    {
        let x = Array2::from_shape_fn((100, 2), |(row, column)| {
            [row as f64, variants[row % 2]][column]
        });
        let data = Dataset::regression(x, (0..100).map(|row| row as f64 + draw_noise(row)))?;
        let new_row = array![[50.0, variants[0] * 1.03]];
        let linear = Linear::new().fit(&data)?.predict(&new_row)?[0];
        let neighbors = Neighbours::new().fit(&data)?.predict(&new_row)?[0];
        assert!((linear - 50.0).abs() < 1.0 && (neighbors - 50.0).abs() < 1.0, "{variants:?}");
    }
    Ok(())
}

#[test]
fn large_integers_that_differ_by_one_are_not_rounding() -> Result<()> {
    let data = Dataset::regression(array![[1e15], [1e15 + 1.0], [1e15 + 2.0]], [0.0, 1.0, 2.0])?;
    let prediction = Linear::least_squares().fit(&data)?.predict(array![[1e15 + 2.0]])?[0];
    assert!((prediction - 2.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn every_category_gets_a_coefficient_within_the_feature_limit() -> Result<()> {
    let codes = Array2::from_shape_fn((460, 1), |(row, _)| (row % 46) as f64);
    let targets = codes.column(0).mapv(|code| code * 10.0);
    let data = Dataset::regression(&codes, &targets)?.with_categorical("x0", 0..46)?;
    let predictions = Linear::new().fit(&data)?.predict(&codes)?;
    assert!(
        predictions.iter().zip(&targets).all(|(found, expected)| (found - expected).abs() < 3.0)
    );
    assert_eq!([40, 0].map(|limit| Linear::new().max_terms(limit).terms(&data)), [40, 32]);

    let labels = Vec::from_iter((0..460).map(|row| row % 2 == 0));
    let data = Dataset::classification(&codes, labels.clone())?.with_categorical("x0", 0..46)?;
    assert_eq!(Logistic::new().fit(&data)?.predict(&codes)?, labels);
    Ok(())
}

#[test]
fn clamped_model_is_bounded_except_along_its_free_column() -> Result<()> {
    let x = Array2::from_shape_fn((100, 2), |(row, column)| [row, row * 7 % 10][column] as f64);
    let data = Dataset::regression(&x, x.rows().into_iter().map(|row| row[0] + row[1]))?;
    let learner = Clamped::new(Linear::least_squares());
    let new_rows = array![[50.0, 5.0], [50.0, 9999.0], [-9999.0, -9999.0], [1000.0, 5.0]];
    let bounded = learner.clone().fit(&data)?.predict(&new_rows)?;
    assert!((bounded[0] - 55.0).abs() < 1e-9 && bounded[1] < 70.0);
    assert!(bounded.iter().all(|prediction| (-27.0..=135.0).contains(prediction)), "{bounded:?}");
    let trending = learner.extrapolate(0).fit(&data)?.predict(&new_rows)?;
    assert!((trending[3] - 1005.0).abs() < 1e-6 && trending[1] == bounded[1]);
    Ok(())
}

#[test]
fn clamped_passes_learner_checks() -> Result<()> {
    for class_count in [None, Some(3)] {
        let (learner, data) =
            (Clamped::new(Linear::new()).extrapolate(0), laws::table(60, class_count, 1)?);
        laws::check_all(&learner, &data)?;
        laws::survives_the_model_file(&learner, &data, &kinds())?;
    }
    Ok(())
}

#[test]
fn shared_cache_is_not_reused_for_another_table_of_the_same_shape() -> Result<()> {
    let (first, second) = (laws::table(50, None, 1)?, laws::table(50, None, 2)?);
    let mut shared = Shared::new();
    Neighbours::new().prepare(&first, &mut shared)?;
    let model =
        Neighbours::new().prepare(&second, &mut shared)?.train(&second.sample(), Seed::new(0))?;
    let expected = Neighbours::new().fit(&second.clone().into())?;
    assert_eq!(expected.with_model(model).to_bytes()?, expected.to_bytes()?);
    Ok(())
}
