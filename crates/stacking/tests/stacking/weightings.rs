//! Non-negative and log-loss weights against their optimality conditions, and row weights in each.

use proptest::prelude::*;
use stacking::metrics::Metric;
use stacking::ndarray::{Array1, Array2, Axis, array, aview1, concatenate};
use stacking::simplex::{log_loss, non_negative_least_squares};
use stacking::{
    Cart, Constant, Data, Dataset, Learner, Linear, Model, Sample, Stacking, Target, Weighting,
    from_fn, kinds, laws,
};

use crate::{build_proptest_config, generate_uniform};

/// From 0 to 3, summing to 1.
fn build_row_weights(row_count: usize) -> Array1<f64> {
    let weights = Array1::from_shape_fn(row_count, |row| ((row + 1) % 4) as f64);
    &weights / weights.sum()
}

proptest! {
    #![proptest_config(build_proptest_config(512))]

    #[test]
    fn nnls_satisfies_kkt_conditions(
        row_count in 1..30usize,
        member_count in 1..12usize,
        bias in -1.0..1.0f64,
        is_coarse: bool,
        seed: u64,
    ) {
        let round = |value: f64| if is_coarse { value.round() } else { value };
        let predictions = (generate_uniform(row_count, member_count, seed) + bias).mapv(round);
        let y = (generate_uniform(row_count, 1, !seed).remove_axis(Axis(1)) + 0.5).mapv(round);
        let solution = non_negative_least_squares(&predictions, &y, build_row_weights(row_count))?;
        let residuals = predictions.dot(&aview1(&solution.weights)) - y;
        let gradient = (&residuals * build_row_weights(row_count)).dot(&predictions);
        for (&weight, slope) in solution.weights.iter().zip(gradient) {
            prop_assert!(weight >= 0.0 && slope > -1e-9 && (weight * slope).abs() < 1e-9, "{solution:?}");
        }
        prop_assert!((solution.loss - residuals.pow2().dot(&build_row_weights(row_count))).abs() < 1e-9);
    }

    #[test]
    fn log_loss_satisfies_optimality_conditions(
        row_count in 1..40usize,
        member_count in 1..8usize,
        power in 1..40i32,
        is_deterministic: bool,
        seed: u64,
    ) {
        let probability = |u: f64| if is_deterministic { u.abs().round() } else { u.abs().powi(power) };
        let true_probabilities = generate_uniform(row_count, member_count, seed).mapv(|u| probability(u).max(1e-15));
        let true_probabilities = concatenate![Axis(1), true_probabilities, true_probabilities];
        let solution = log_loss(&true_probabilities, build_row_weights(row_count))?;
        let (weights, blend) = (aview1(&solution.weights), true_probabilities.dot(&aview1(&solution.weights)));
        prop_assert!(weights.iter().all(|&weight| weight >= 0.0) && (weights.sum() - 1.0).abs() < 1e-12);
        let ratios = (build_row_weights(row_count) / &blend).dot(&true_probabilities);
        prop_assert!(ratios.iter().all(|&ratio| ratio < 1.0 + 1e-8) && solution.gap < 1e-8, "{solution:?}");
        prop_assert!((solution.loss + blend.ln().dot(&build_row_weights(row_count))).abs() < 1e-12);
    }
}

/// Gives one column as the value or, for two classes, as the second's probability.
struct Column(usize);

impl Model for Column {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        scores.fill(1.0 - row[self.0]);
        scores[scores.len() - 1] = row[self.0];
    }
}

fn stack_columns(count: usize, weighting: Weighting) -> Stacking {
    let column = |column_index| from_fn(move |_: &Data, _: &Sample, _| Ok(Column(column_index)));
    let add = |all: Stacking, column_index: usize| {
        all.member(column_index.to_string(), column(column_index))
    };
    (0..count).fold(Stacking::new(), add).weighting(weighting)
}

#[test]
fn integer_row_weights_match_repeated_rows_in_every_weighting() {
    let x = generate_uniform(40, 3, 0).abs();
    let labels_as_numbers =
        (&x.mean_axis(Axis(1)).unwrap() + &generate_uniform(40, 1, 1).column(0) * 0.3).round();
    // The heavy rows favour the last member.
    let multiplicity =
        |row: usize| if (x[[row, 2]] - labels_as_numbers[row]).abs() < 0.3 { 5 } else { row % 2 };
    let data = |rows: Vec<usize>| {
        let labels = rows.iter().map(|&row| labels_as_numbers[row] > 0.5);
        Dataset::classification(x.select(Axis(0), &rows), labels).unwrap()
    };
    let base = data((0..40).collect());
    let copied = data((0..40).flat_map(|row| vec![row; multiplicity(row)]).collect());
    let weighted = base.clone().with_weights((0..40).map(|row| multiplicity(row) as f64)).unwrap();
    use Weighting::{Best, Equal, LogLoss, NonNegative, Simplex};
    for weighting in [Best, Equal, LogLoss, NonNegative, Simplex] {
        let [base, copied, weighted] = [&base, &copied, &weighted].map(|data| {
            let stack = stack_columns(3, weighting).fit(data).unwrap();
            let losses = stack.members().iter().map(|member| member.loss.unwrap().mean);
            Array1::from_iter(losses.chain(stack.weights()))
        });
        assert!((&weighted - copied).abs().sum() < 1e-9, "{weighting:?}");
        assert!((weighted - base).abs().sum() > 0.01, "{weighting:?}");
    }
}

#[test]
fn non_negative_weights_rescale_predictions_or_are_zero() {
    let x = array![[0.5, 1.0], [1.0, -1.0], [1.5, 0.0]];
    let prediction = |y: [f64; 3]| {
        let data = Dataset::regression(&x, y).unwrap();
        let stack = stack_columns(2, Weighting::NonNegative).fit(&data).unwrap();
        stack.predict(&array![[5.0, 3.0]]).unwrap()[0]
    };
    assert!((prediction([1.0, 2.0, 3.0]) - 10.0).abs() < 1e-12);
    assert_eq!([prediction([-2.0, -1.0, -3.0]), prediction([0.0; 3])], [0.0; 2]);
}

#[test]
fn nnls_is_accurate_with_large_offset() {
    let predictions = array![[2.0, 1.0], [2.0, 4.0], [3.0, 3.0], [4.0, 4.0]] + 1e9;
    let y = array![1.0, 2.0, 3.0, 4.0] + 1e9;
    // A weight of almost 1 in all acts as an intercept, so the residuals count about their mean.
    let solution = non_negative_least_squares(predictions, y, [1.0; 4]).unwrap();
    assert!((solution.weights[0] - 14.0 / 19.0).abs() < 1e-6, "{solution:?}");
}

#[test]
fn log_loss_stack_matches_solver() {
    let data = Dataset::from(laws::table(200, Some(3), 0).unwrap());
    let stacking = Stacking::new()
        .member("tree", Cart::new())
        .member("linear", Linear::new())
        .member("shares", Constant)
        .weighting(Weighting::LogLoss);
    let stack = stacking.fit(&data).unwrap();
    let (members, Target::Classes(codes)) = (stack.held_out().unwrap(), data.target()) else {
        unreachable!()
    };
    let true_probabilities =
        |(row, member): (usize, usize)| members[member].get(row).unwrap()[codes[row] as usize];
    let expected =
        log_loss(Array2::from_shape_fn((200, 3), true_probabilities), [1.0; 200]).unwrap();
    assert!((aview1(&stack.weights()).to_owned() - aview1(&expected.weights)).abs().sum() < 1e-9);
    let loss = members[0].metrics(&data).get(Metric::LogLoss).unwrap();
    assert!((stack.members()[0].loss.unwrap().mean - loss).abs() < 1e-9);
    laws::check_all(&stacking, &data).unwrap();
    laws::survives_the_model_file(&stacking, &data, &kinds()).unwrap();
}

#[test]
fn weighting_errors_name_the_invalid_input() {
    let regression = Dataset::from(laws::table(9, None, 0).unwrap());
    let with_missing = array![[1.0, f64::NAN]];
    for (error, expected_text) in [
        (
            stack_columns(1, Weighting::LogLoss).fit(&regression).err(),
            "classification for log-loss",
        ),
        (log_loss(array![[0.5, 1.5]], [1.0]).err(), "member 1 in row 0 is 1.5"),
        (log_loss(&with_missing, [1.0]).err(), "member 1 in row 0 is NaN"),
        (log_loss(Array2::<f64>::zeros((1, 0)), [1.0]).err(), "members is 0"),
        (non_negative_least_squares(&with_missing, [1.0], [1.0]).err(), "member 1 in row 0 is NaN"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.contains(expected_text), "{message}");
    }
}
