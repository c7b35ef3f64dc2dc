//! Stacks: their weights, their scores, their summary and their file.

use proptest::prelude::*;
use stacking::metrics::Metric;
use stacking::ndarray::{Array2, array};
use stacking::{
    AnyTask, Bagging, Cart, Constant, Data, Dataset, Error, HeldOutKind, Learner, Linear, Model,
    Rows, Sample, Scheme, Stack, Stacking, Subset, Target, Trainer, Weighting, from_fn, kinds,
    laws, simplex,
};

use crate::build_proptest_config;

/// A model that scores every row in the same way, whatever it was fitted to.
#[derive(Clone, Copy)]
struct FixedModel(fn(&[f64]) -> f64);

impl Model for FixedModel {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        scores[0] = self.0(row);
    }
}

fn build_fixed_learner(score: fn(&[f64]) -> f64) -> impl Learner {
    from_fn(move |_: &Data, _: &Sample, _| Ok(FixedModel(score)))
}

fn build_mixed_stack() -> Stacking {
    Stacking::new()
        .member("smooth", Subset::new(Linear::new(), [0]))
        .member("bagged", Bagging::new(Subset::new(Linear::new(), [1, 2])).size(6))
        .member("constant", Constant)
}

fn table(row_count: usize, class_count: Option<usize>) -> Dataset<AnyTask> {
    laws::table(row_count, class_count, 4).unwrap().into()
}

#[test]
fn stacks_pass_learner_checks() {
    let nested =
        Stacking::new().member("inner", build_mixed_stack()).member("linear", Linear::ridge(50.0));
    let weighted = [Weighting::Simplex, Weighting::Best, Weighting::NonNegative, Weighting::Equal];
    let weighted = weighted.map(|weighting| build_mixed_stack().weighting(weighting));
    for stacking in weighted.into_iter().chain([nested.scheme(Scheme::Folds(5))]) {
        for class_count in [None, Some(1), Some(2), Some(4)] {
            laws::check_all(&stacking, &table(90, class_count)).unwrap();
            laws::survives_the_model_file(&stacking, &table(90, class_count), &kinds()).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(build_proptest_config(64))]

    #[test]
    fn stack_weights_and_scores_match_explicit_problem(
        row_count in 20..700usize,
        class_count in prop::option::of(2..6usize),
        seed: u64,
    ) {
        let weights = (0..row_count).map(|row| (row % 5) as f64).collect();
        let data = Dataset::from(laws::table(row_count, class_count, seed)?.with_weights(weights)?);
        let stack = build_mixed_stack().fit_seeded(&data, seed)?;
        let (members, output_count) = (stack.held_out().unwrap(), data.schema().outputs());
        let elements: Vec<_> = members[1].iter().flat_map(|(row, _)| (0..output_count).map(move |k| (row, k))).collect();
        let score = |(element, member): (usize, usize)| members[member].get(elements[element].0).unwrap()[elements[element].1];
        let y = elements.iter().map(|&(row, output)| match data.target() {
            Target::Values(values) => values[row],
            Target::Classes(codes) => f64::from(codes[row] as usize == output),
        });
        let predictions = Array2::from_shape_fn((elements.len(), 3), score);
        let weights = elements.iter().map(|&(row, _)| data.weight(row));
        let expected = simplex::weighted_least_squares(predictions, y, weights)?.weights;
        prop_assert!(stack.weights().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9));

        let metrics = members[1].metrics(&data);
        let loss = metrics.get(Metric::Brier).or(metrics.get(Metric::Rmse).map(|rmse| rmse * rmse));
        prop_assert!((stack.members()[1].loss.unwrap().mean - loss.unwrap()).abs() < 1e-12);

        let scores = |model: &dyn Model| {
            let mut scores = vec![0.0; output_count];
            Rows::with_training_rows(&data, &[0], |rows| model.score_rows(rows, &mut scores));
            scores
        };
        let mut remainder = scores(&*stack);
        for member in stack.members() {
            prop_assert_eq!(stack.model(&member.name).is_some(), member.weight > 0.0);
            let member_scores = stack.model(&member.name).into_iter().flat_map(|model| scores(model));
            remainder.iter_mut().zip(member_scores).for_each(|(remainder, member_scores)| *remainder -= member.weight * member_scores);
        }
        prop_assert!(remainder.iter().all(|remainder| remainder.abs() < 1e-14));
    }
}

/// Its two columns, taken as predictions, blend best at (0.8, 0.2).
fn build_four_row_problem() -> (Stacking, Dataset<stacking::Regression>) {
    let x = array![[2.0, 1.0], [2.0, 4.0], [3.0, 3.0], [4.0, 4.0]];
    let stacking = Stacking::new()
        .member("first", build_fixed_learner(|row| row[0]))
        .member("second", build_fixed_learner(|row| row[1]));
    (stacking, Dataset::regression(x, [1.0, 2.0, 3.0, 4.0]).unwrap())
}

#[test]
fn stack_displays_as_table() {
    let (stacking, data) = build_four_row_problem();
    let expected = "\
stack: weighting simplex, loss mean squared error, rows 4
  name      loss  standard error  held out       weight
  first   0.2500          0.2500  leave-one-out  0.8000
  second   1.000           1.000  leave-one-out  0.2000";
    assert_eq!(stacking.fit(&data).unwrap().to_string(), expected);
}

#[test]
fn timings_are_displayed_but_not_saved() {
    let data = table(60, None);
    let [base, timed] =
        [false, true].map(|timed| build_mixed_stack().timed(timed).fit(&data).unwrap());
    assert!(timed.to_string().contains("seconds") && !base.to_string().contains("seconds"));
    assert_eq!(timed.to_bytes().unwrap(), base.to_bytes().unwrap());
}

#[test]
fn held_out_matrix_has_scored_rows_and_member_columns() {
    let (stacking, data) = build_four_row_problem();
    let stack = stacking.fit(&data.with_weights([1.0, 1.0, 0.0, 1.0]).unwrap()).unwrap();
    let expected = array![[2.0, 1.0], [2.0, 4.0], [4.0, 4.0]];
    assert_eq!(stack.held_out_matrix(), Some((vec![0, 1, 3], expected)));

    let stack = build_mixed_stack().fit(&table(20, Some(2))).unwrap();
    let (_, matrix) = stack.held_out_matrix().unwrap();
    assert_eq!(matrix.row(7).to_vec()[2..4], *stack.held_out().unwrap()[1].get(7).unwrap());
}

#[test]
fn stack_of_equal_predictions_is_exact() {
    let (stacking, data) = build_four_row_problem();
    let x = Array2::from_shape_fn((100, 2), |(row, _)| 0.7 * row as f64);
    assert_eq!(stacking.fit(&data).unwrap().predict(&x).unwrap(), x.column(0).to_vec());
}

#[test]
fn best_weighting_is_one_hot() {
    let (stacking, data) = build_four_row_problem();
    let stacking =
        stacking.member("duplicate", build_fixed_learner(|row| row[0])).weighting(Weighting::Best);
    assert_eq!(stacking.fit(&data).unwrap().weights(), [1.0, 0.0, 0.0]);
}

#[test]
fn zero_weight_member_is_listed_but_not_evaluated_or_saved() {
    let data = table(50, None);
    let useless = build_fixed_learner(|row| if row[0] < 5.0 { 1e3 } else { panic!("it was run") });
    let stacking = Stacking::new().member("useless", useless).member("linear", Linear::new());
    let stack = stacking.weighting(Weighting::Best).fit(&data).unwrap();
    let loaded = kinds().load_bytes(&stack.to_bytes().unwrap()).unwrap();
    let x = array![[9.0, 1.0, 1.0]];
    assert_eq!(stack.scores(&x).unwrap(), Linear::new().fit(&data).unwrap().scores(&x).unwrap());
    let loaded: &Stack = loaded.downcast().unwrap();
    assert_eq!((loaded.members(), loaded.members()[0].name.as_str()), (stack.members(), "useless"));
    assert!(loaded.held_out().is_none() && loaded.cross_fitted(&data).is_err());
}

#[test]
fn bagged_member_is_fitted_once() {
    let (data, steps) = (table(60, None), std::sync::Arc::new(std::sync::Mutex::new(0)));
    let counter = steps.clone();
    let progress = stacking::Progress::new(move || *counter.lock().unwrap() += 1);
    let trainer =
        build_mixed_stack().prepare(&data, &mut stacking::Shared::with_progress(progress)).unwrap();
    let stack = trainer.train(&data.sample(), 0.into()).unwrap();
    assert!(stack.model("bagged").is_some());
    assert_eq!(
        (*steps.lock().unwrap(), stack.members()[1].kind),
        (6 + 2, HeldOutKind::ExtraBags(2))
    );
}

#[test]
fn member_errors_include_member_name() {
    let failing = from_fn(|_: &Data, _: &Sample, _| Err::<FixedModel, _>(Error::other("no luck")));
    for (stacking, message) in [
        (build_mixed_stack().member("odd", failing), r#"member "odd": no luck"#),
        (
            build_mixed_stack().member("odd", build_fixed_learner(|_| f64::NAN)),
            r#"member "odd": the held-out score of row 0 is NaN"#,
        ),
        (build_mixed_stack().member("odd", Linear::ridge(-1.0)), r#"member "odd": alpha is -1"#),
        (build_mixed_stack().member("smooth", Constant), r#"two members are named "smooth""#),
        (Stacking::new(), "the number of members is 0"),
    ] {
        let error = stacking.fit(&table(20, None)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn single_row_gives_equal_weights_and_no_loss() {
    let stack = build_mixed_stack().fit(&table(1, None)).unwrap();
    assert!(
        stack.members().iter().all(|member| member.weight == 1.0 / 3.0 && member.loss.is_none())
    );
    assert_eq!(stack.cross_fitted(&table(1, None)).unwrap().coverage(), 0.0);
}

#[test]
fn stack_weights_are_invariant_to_target_scale() {
    let data = table(60, None);
    let Target::Values(values) = data.target() else { unreachable!() };
    let weights = |power| {
        let target = Target::Values(values.iter().map(|y| y * 2f64.powi(power)).collect());
        build_mixed_stack()
            .fit(&(*data).clone().with_target(target).unwrap().into())
            .unwrap()
            .weights()
    };
    assert_eq!([weights(-600), weights(600)], [weights(0), weights(0)]);
}

#[test]
fn cross_fitted_weights_exclude_the_scored_row() {
    // Only the second row favours the first member, and only the first row the second.
    let (stacking, data) = build_four_row_problem();
    let blended = stacking.fit(&data).unwrap().cross_fitted(&data).unwrap();
    assert_eq!(blended.kind(), HeldOutKind::CrossFitted);
    assert!(blended.iter().map(|(_, scores)| scores[0]).eq([2.0, 4.0, 3.0, 4.0]));
}

#[test]
fn restore_rejects_weights_that_mismatch_members() {
    let data = table(60, None);
    let mut part = build_mixed_stack().fit(&data).unwrap().to_part().unwrap();
    part.members.pop();
    assert!(matches!(kinds().restore(&part, data.schema()), Err(Error::Damaged(_))));
}

#[test]
fn stack_of_forest_tree_and_linear_passes_learner_checks() {
    let stacking = Stacking::new()
        .member("forest", Bagging::forest().size(30))
        .member("tree", Cart::new().max_depth(3))
        .member("linear", Linear::new());
    for class_count in [None, Some(3)] {
        laws::check_all(&stacking, &table(60, class_count)).unwrap();
        laws::survives_the_model_file(&stacking, &table(60, class_count), &kinds()).unwrap();
    }
}

#[test]
fn overfitted_tree_gets_small_weight() {
    let stacking = Stacking::new().member("tree", Cart::new()).member("linear", Linear::new());
    let weights = stacking.fit(&table(200, None)).unwrap().weights();
    assert!(weights[0] < 0.3, "{weights:?}");
}

#[test]
fn stack_of_resample_stores_no_held_out_scores() {
    let data = table(30, None);
    let trainer = build_mixed_stack().prepare(&data, &mut stacking::Shared::new()).unwrap();
    assert!(trainer.train(&data.sample().without([3]), 0.into()).unwrap().held_out().is_none());
}
