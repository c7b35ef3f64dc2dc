//! Groups, strata, repeats and time.

use proptest::prelude::*;
use stacking::metrics::Metric;
use stacking::ndarray::Axis;
use stacking::{
    AnyLearner, Bagging, Cart, Constant, Data, Dataset, Folds, HeldOutKind, Influence, Learner,
    Linear, Logistic, Neighbours, Scheme, Seed, Stacking, Subset, Target, Weighting,
    cross_validate, laws,
};

use crate::{build_proptest_config, generate_uniform, record_fits};

/// Each kind of shortcut, and a stack of them all.
fn build_learners() -> Vec<AnyLearner> {
    let mut learners = vec![
        AnyLearner::new(Cart::new()),
        AnyLearner::new(Linear::new()),
        AnyLearner::new(Logistic::new()),
        AnyLearner::new(Neighbours::new()),
        AnyLearner::new(Constant),
        AnyLearner::new(Bagging::forest().size(4)),
        AnyLearner::new(Subset::new(Bagging::extra_trees().size(3).bootstrap(false), [0, 2])),
    ];
    let add = |all: Stacking, (index, item): (usize, &AnyLearner)| {
        all.member(index.to_string(), item.clone())
    };
    let stacking = learners.iter().enumerate().fold(Stacking::new(), add);
    learners.push(AnyLearner::new(stacking.scheme(Scheme::ShortcutOrFolds(2))));
    learners
}

/// Flips the binary label of the chosen rows.
fn flip_labels(data: &Data, is_chosen: impl Fn(usize) -> bool) -> Data {
    let Target::Classes(codes) = data.target() else { unreachable!() };
    let codes = codes.iter().enumerate().map(|(row, code)| code ^ u32::from(is_chosen(row)));
    data.clone().with_target(Target::Classes(codes.collect())).unwrap()
}

proptest! {
    #![proptest_config(build_proptest_config(32))]

    #[test]
    fn held_out_scores_are_independent_of_group_targets(
        groups in prop::collection::vec(0..7usize, 16),
        scheme in prop::sample::select(vec![
            Scheme::LeaveOneOut,
            Scheme::ShortcutOrFolds(3),
            Scheme::Folds(2),
            Scheme::LeaveOneGroupOut,
            Scheme::Repeated { folds: 2, repeats: 2, stratified: false },
        ]),
        seed: u64,
    ) {
        let data = laws::table(16, Some(2), seed)?.with_groups(&groups)?;
        let changed = flip_labels(&data, |row| groups[row] == groups[0]);
        let mut others_changed = false;
        for learner in build_learners() {
            let before = cross_validate(&learner, &data, scheme, seed)?;
            let after = cross_validate(&learner, &changed, scheme, seed)?;
            prop_assert_eq!((before.get(0), before.coverage()), (after.get(0), 1.0));
            others_changed |= before != after;
        }
        prop_assert!(others_changed);
    }

    #[test]
    fn held_out_scores_are_independent_of_later_targets(
        times in prop::collection::vec(0..9usize, 24),
        has_groups: bool,
        scheme in prop::sample::select(vec![Scheme::LeaveOneOut, Scheme::Folds(2), Scheme::Forward(1)]),
        seed: u64,
    ) {
        let group = |row: usize| if has_groups { row / 2 } else { row };
        let data = laws::table(24, Some(2), seed)?.with_times(&times)?.with_groups((0..24).map(group))?;
        for learner in build_learners() {
            let before = cross_validate(&learner, &data, scheme, seed)?;
            let (row, scores) = before.iter().next().unwrap();
            let changed = flip_labels(&data, |other| times[other] >= times[row] || group(other) == group(row));
            let after = cross_validate(&learner, &changed, scheme, seed)?;
            prop_assert_eq!(Some(scores), after.get(row));
        }
    }

    #[test]
    fn stratified_folds_balance_each_class_within_one_row(
        row_count in 8..80usize,
        count in 2..8usize,
        seed: u64,
    ) {
        let data = laws::table(row_count, Some(5), seed)?;
        let Target::Classes(codes) = data.target() else { unreachable!() };
        let folds = Folds::stratified(&data, &data.sample(), count, Seed::new(seed));
        for classes in (0..5).map(|class| class..class + 1).chain(Some(0..5)) {
            let size = |fold| folds.rows(fold).iter().filter(|&&row| classes.contains(&codes[row])).count();
            let sizes = || (0..count).map(size);
            prop_assert!(sizes().max().unwrap() - sizes().min().unwrap() <= 1);
        }
    }
}

#[test]
fn group_aware_shortcuts_do_not_leak() {
    let data = laws::table(40, Some(2), 0).unwrap().with_groups((0..40).map(|row| row % 9));
    let data = data.unwrap();
    build_learners().iter().for_each(|learner| laws::check_no_leakage(learner, &data).unwrap());
}

#[test]
fn grouped_random_labels_score_at_chance() {
    let stacking = Stacking::new()
        .member("forest", Bagging::forest().size(10))
        .member("tree", Cart::new())
        .scheme(Scheme::ShortcutOrFolds(3));
    let patients: Vec<usize> = (0..500).map(|row| row / 10).collect();
    let accuracy = |learner: &AnyLearner, groups: &[usize]| {
        let compute_accuracy = |seed| {
            let x = generate_uniform(50, 4, seed).select(Axis(0), &patients);
            let draws = generate_uniform(50, 1, !seed).select(Axis(0), &patients);
            let data = Dataset::classification(x, draws.iter().map(|&draw| draw > 0.0)).unwrap();
            let data = data.with_groups(groups).unwrap();
            let held_out = cross_validate(learner, &data, Scheme::ShortcutOrFolds(5), seed);
            held_out.unwrap().metrics(&data).get(Metric::Accuracy).unwrap()
        };
        (0..10).map(compute_accuracy).sum::<f64>() / 10.0
    };
    for learner in [AnyLearner::new(Bagging::forest().size(30)), AnyLearner::new(stacking)] {
        let by_patient = accuracy(&learner, &patients);
        assert!((0.42..0.56).contains(&by_patient), "{by_patient}");
        assert!(accuracy(&learner, &Vec::from_iter(0..500)) > 0.95);
    }
}

#[test]
fn held_out_label_describes_scheme() {
    let base = laws::table(24, None, 0).unwrap();
    let grouped = base.clone().with_groups((0..24).map(|row| row / 2)).unwrap();
    let timed = base.clone().with_times(0..24).unwrap();
    let repeated = |stratified| Scheme::Repeated { folds: 3, repeats: 2, stratified };
    for (data, scheme, label) in [
        (&base, Scheme::LeaveOneGroupOut, "leave-one-out"),
        (&base, Scheme::Stratified(4), "4 folds, stratified by the targets"),
        (&base, repeated(true), "2 times 3 folds, stratified by the targets"),
        (&base, Scheme::Forward(1), "1 period forward in time"),
        (&grouped, Scheme::LeaveOneOut, "10 folds by group"),
        (&grouped, Scheme::LeaveOneGroupOut, "leave-one-group-out"),
        (&grouped, Scheme::ShortcutOrFolds(50), "12 folds by group"),
        (&grouped, repeated(false), "2 times 3 folds by group"),
        (&timed, Scheme::LeaveOneOut, "10 periods forward in time"),
        (&timed, Scheme::Folds(3), "3 periods forward in time"),
    ] {
        let (learner, calls) = record_fits(Constant);
        assert_eq!(cross_validate(&Constant, data, scheme, 0).unwrap().label(), label);
        assert_eq!(cross_validate(&learner, data, scheme, 0).unwrap().label(), label);
        let calls = calls.lock().unwrap();
        let refits = calls.iter().filter(|(sample, _)| sample.size() < 24).count();
        assert_eq!(refits, scheme.refits(data));
    }
    let stacking = Stacking::new().member("mean", Constant).scheme(Scheme::Stratified(4));
    assert_eq!(stacking.fit(&base.into()).unwrap().members()[0].influence, Some(Influence::Strata));
}

#[test]
fn forward_scheme_trains_on_all_earlier_periods() {
    let data =
        Dataset::regression(generate_uniform(6, 1, 0), [9.0, 1.0, 3.0, 9.0, 5.0, 7.0]).unwrap();
    let data = data.with_times([2.5, 0.0, 0.5, 2.5, 1.0, 2.0]).unwrap();
    let held_out = cross_validate(&Constant, &data, Scheme::Forward(2), 0).unwrap();
    let scores = held_out.iter().map(|(row, scores)| (row, scores[0]));
    assert_eq!(Vec::from_iter(scores), [(0, 4.0), (3, 4.0), (4, 2.0), (5, 2.0)]);
}

#[test]
fn repeated_scheme_averages_distinct_repeats() {
    let data = Dataset::from(laws::table(50, None, 0).unwrap());
    let scheme = Scheme::Repeated { folds: 3, repeats: 4, stratified: false };
    let stack = Stacking::new().member("tree", Cart::new()).scheme(scheme).fit(&data).unwrap();
    let repeats = stack.held_out().unwrap()[0].repeats();
    assert!(repeats.len() == 4 && repeats.windows(2).all(|pair| pair[0] != pair[1]));
    let losses = repeats.iter().map(|item| item.metrics(&data).get(Metric::Rmse).unwrap().powi(2));
    assert!((stack.members()[0].loss.unwrap().mean - losses.sum::<f64>() / 4.0).abs() < 1e-12);
    assert_eq!(stack.cross_fitted(&data).unwrap().repeats().len(), 4);
}

#[test]
fn grouped_duplicates_do_not_shrink_standard_error() {
    let error = |multiplicity: usize| {
        let rows: Vec<usize> = (0..30 * multiplicity).map(|row| row % 30).collect();
        let x = generate_uniform(30, 1, 0).select(Axis(0), &rows);
        let data = Dataset::regression(&x, x.column(0)).unwrap().with_groups(rows).unwrap();
        let stacking = Stacking::new().member("mean", Constant).scheme(Scheme::LeaveOneGroupOut);
        stacking.fit(&data).unwrap().members()[0].loss.unwrap().standard_error
    };
    assert!((error(1) - error(10)).abs() < 1e-12);
}

#[test]
fn stack_fits_inside_refit_without_held_out_rows() {
    let data = laws::table(9, Some(2), 0).unwrap();
    let timed = data.clone().with_times((0..9).map(|row| row / 3)).unwrap();
    let grouped = data.with_groups((0..9).map(|row| row % 2)).unwrap();
    use Weighting::{Best, Equal, LogLoss, NonNegative, Simplex};
    for weighting in [Best, Equal, LogLoss, NonNegative, Simplex] {
        let stacking = Stacking::new().member("tree", Cart::new()).weighting(weighting);
        let stacking = stacking.member("forest", Bagging::forest().size(3));
        let kind = |data| cross_validate(&stacking, data, Scheme::default(), 0).unwrap().kind();
        assert_eq!(kind(&timed), HeldOutKind::Forward(2));
        assert_eq!(kind(&grouped), HeldOutKind::LeaveOneGroupOut);
    }
}

#[test]
fn schemes_are_rejected_without_enough_groups_or_times() {
    let base = laws::table(12, None, 0).unwrap();
    let grouped = |count| base.clone().with_groups((0..12).map(|row| row % count)).unwrap();
    let timed = |count| base.clone().with_times((0..12).map(|row| row % count)).unwrap();
    let repeated = |repeats| Scheme::Repeated { folds: 2, repeats, stratified: false };
    for (data, scheme, expected_text) in [
        (grouped(3), Scheme::Folds(4), "at most the number of groups, which is 3"),
        (grouped(1), Scheme::LeaveOneOut, "the number of groups is 1"),
        (timed(1), Scheme::LeaveOneOut, "the number of distinct times is 1"),
        (timed(4), Scheme::Forward(4), "below the number of distinct times, which is 4"),
        (timed(4), Scheme::Stratified(2), "forward in time"),
        (timed(4), repeated(2), "forward in time"),
        (base.clone(), repeated(0), "the number of repeats is 0"),
        (base.clone(), Scheme::Forward(0), "at least 1"),
    ] {
        let error = cross_validate(&Constant, &data, scheme, 0).unwrap_err().to_string();
        assert!(error.contains(expected_text), "{error}");
    }
}
