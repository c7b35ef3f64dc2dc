//! Prediction intervals, and inspection through wrapper models.

use stacking::ndarray::{Array1, Array2, s};
use stacking::{
    Bagging, Cart, Dataset, IntervalModel, Intervals, Learner, Linear, Model, Neighbours, Result,
    Stack, Stacking, Subset, Subspace, laws,
};

use crate::generate_uniform;

/// The noise is skewed, and ten times as large where the second column is positive.
fn generate_heteroscedastic(row_count: usize, seed: u64) -> (Array2<f64>, Array1<f64>) {
    let inputs = generate_uniform(row_count, 4, seed);
    let y = inputs
        .rows()
        .into_iter()
        .map(|x| 3.0 * x[0] + (2.0 * x[3]).exp() * if x[1] > 0.0 { 1.0 } else { 0.1 });
    (inputs.slice(s![.., ..3]).to_owned(), y.collect())
}

#[test]
fn intervals_cover_under_heteroscedastic_noise() -> Result<()> {
    let ((x, y), (test_inputs, test_targets)) =
        (generate_heteroscedastic(4_000, 1), generate_heteroscedastic(8_000, 2));
    let stack = Stacking::new()
        .member("forest", Bagging::forest().size(30))
        .member("linear", Linear::new());
    let model = Intervals::new(stack).fit(&Dataset::regression(x, y)?)?;
    let bounds = model.interval(&test_inputs, 0.9)?;
    let [quiet, noisy] = [false, true].map(|is_noisy| {
        let rows =
            Vec::from_iter((0..8_000).filter(|&row| (test_inputs[[row, 1]] > 0.0) == is_noisy));
        let covered = rows
            .iter()
            .filter(|&&row| (bounds[[row, 0]]..=bounds[[row, 1]]).contains(&test_targets[row]));
        let widths = rows.iter().map(|&row| bounds[[row, 1]] - bounds[[row, 0]]);
        (covered.count() as f64 / rows.len() as f64, widths.sum::<f64>())
    });
    assert!((0.88..0.93).contains(&((quiet.0 + noisy.0) / 2.0)), "{quiet:?} {noisy:?}");
    assert!(quiet.0.min(noisy.0) > 0.85 && noisy.1 > 4.0 * quiet.1, "{quiet:?} {noisy:?}");

    let loaded = stacking::kinds().load_bytes(&model.to_bytes()?)?;
    assert_eq!(loaded.downcast::<IntervalModel>().unwrap().interval(&test_inputs, 0.9)?, bounds);
    assert_eq!(loaded.downcast::<Stack>().unwrap().members().len(), 2);
    Ok(())
}

#[test]
fn row_interval_matches_batch_and_allocates_nothing() -> Result<()> {
    let (x, y) = generate_heteroscedastic(300, 1);
    let data = Dataset::regression(&x, y)?;
    let stack = Stacking::new()
        .member("forest", Bagging::forest().size(20))
        .member("linear", Linear::new())
        .member("neighbours", Neighbours::new())
        .weighting(stacking::Weighting::Equal);
    for data in [data.clone(), data.with_times(x.column(2))?] {
        let model = Intervals::new(stack.clone()).fit(&data)?;
        let test_inputs = generate_heteroscedastic(50, 2).0 * 1.5;
        let expected = model.interval(&test_inputs, 0.9)?;
        let loaded = stacking::kinds().load_bytes(&model.to_bytes()?)?;
        let (mut fitted_row, mut loaded_row) = (model.row(), loaded.row());
        for (inputs, expected) in test_inputs.rows().into_iter().zip(expected.rows()) {
            let (inputs, expected) = (inputs.to_vec(), [expected[0], expected[1]]);
            assert_eq!(fitted_row.set_all(&inputs)?.interval(0.9)?, expected);
            assert_eq!(loaded_row.set_all(&inputs)?.interval(0.9)?, expected);
        }
        loaded_row.set("x0", 0.5)?.interval(0.9)?;
        let allocations = allocation_counter::measure(|| {
            loaded_row.set("x0", 0.5).unwrap().interval(0.9).unwrap();
        });
        assert_eq!(allocations.count_total, 0);
        assert!(loaded_row.interval(1.0).is_err());
    }
    Ok(())
}

#[test]
fn row_interval_fails_without_intervals() -> Result<()> {
    let model = Linear::new().fit(&laws::table(30, None, 1)?.into())?;
    let error = model.erased().row().interval(0.9).unwrap_err();
    assert_eq!(error.to_string(), "the model was fitted without prediction intervals");
    Ok(())
}

#[test]
fn confidence_level_requires_enough_residuals() -> Result<()> {
    let interval = |row_count, confidence_level| {
        let (x, y) = generate_heteroscedastic(row_count, 1);
        Intervals::new(Linear::new())
            .fit(&Dataset::regression(&x, y)?)?
            .interval(&x, confidence_level)
    };
    assert!(interval(19, 0.9).is_ok());
    assert!(interval(18, 0.9).unwrap_err().to_string().contains("at most 0.894"));
    assert!(
        [0.0, 1.0, f64::NAN, 95.0]
            .iter()
            .all(|&confidence_level| interval(100, confidence_level).is_err())
    );
    assert!(Intervals::new(Linear::new()).fit(&laws::table(30, Some(2), 1)?.into()).is_err());
    Ok(())
}

#[test]
fn exact_model_has_zero_width_intervals() -> Result<()> {
    let x = generate_uniform(50, 2, 1);
    let model = Intervals::new(Cart::new()).fit(&Dataset::regression(&x, [7.0; 50])?)?;
    assert!(model.interval(&x, 0.8)?.iter().all(|&bound| bound == 7.0));
    Ok(())
}

#[test]
fn intervals_and_subspaces_pass_learner_checks() -> Result<()> {
    let data = laws::table(120, None, 1)?;
    let (intervals, subspaces) =
        (Intervals::new(Cart::new()), Bagging::new(Subspace::new(Neighbours::new(), 2)).size(8));
    laws::check_all(&intervals, &data)?;
    laws::check_all(&subspaces, &data)?;
    laws::survives_the_model_file(&intervals, &data, &stacking::kinds())?;
    laws::survives_the_model_file(&subspaces, &data, &stacking::kinds())
}

#[test]
fn stack_dependence_matches_mean_prediction() -> Result<()> {
    for class_count in [None, Some(3)] {
        let data = Dataset::from(laws::table(150, class_count, 1)?);
        let stack = Stacking::new()
            .member("forest", Bagging::forest().size(20))
            .member("part", Subset::new(Cart::new(), [2, 0]))
            .member("linear", Linear::new())
            .weighting(stacking::Weighting::Equal)
            .fit(&data)?;
        assert_eq!(stack.describe().members.len(), 3);
        for (column_index, name) in ["smooth", "tied", "colour"].into_iter().enumerate() {
            let mut x = laws::inputs(&data);
            let dependence = stack.partial_dependence(&x, name)?;
            assert_eq!(dependence.grid.len(), [50, 6, 4][column_index]);
            for (&value, found) in dependence.grid.iter().zip(dependence.scores.rows()) {
                x.column_mut(column_index).fill(value);
                let mean = stack.scores(&x)?.sum_axis(stacking::ndarray::Axis(0)) / 150.0;
                assert!((mean - found).iter().all(|difference| difference.abs() < 1e-12));
            }
        }
    }
    Ok(())
}
