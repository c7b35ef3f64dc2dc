//! Held-out scores of any learner, by refits and by shortcuts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use stacking::ndarray::Array2;
use stacking::{
    Bagging, Cart, Constant, Dataset, HeldOutKind, Learner, Linear, Progress, Scheme, Seed, Shared,
    Stacking, Subset, Target, Trainer, cross_validate, cross_validate_prepared, laws,
};

use crate::{build_proptest_config, record_fits};

fn assert_close(a: &[f64], b: &[f64]) {
    assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-8), "{a:?} for {b:?}");
}

proptest! {
    #![proptest_config(build_proptest_config(48))]

    #[test]
    fn refits_match_exact_leave_one_out(
        row_count in 2..25usize,
        class_count in prop::option::of(2..4usize),
        seed: u64,
    ) {
        let data = laws::table(row_count, class_count, seed)?;
        let refitted = cross_validate(&record_fits(Linear::new()).0, &data, Scheme::default(), seed)?;
        let shortcut = cross_validate(&Linear::new(), &data, Scheme::default(), seed)?;
        prop_assert_eq!((refitted.kind(), refitted.coverage()), (shortcut.kind(), 1.0));
        refitted.iter().zip(shortcut.iter()).for_each(|(a, b)| assert_close(a.1, b.1));
    }

    #[test]
    fn folds_are_balanced_disjoint_and_share_a_seed(
        (row_count, folds) in (2..40usize).prop_flat_map(|row_count| (Just(row_count), 2..=row_count)),
        seed: u64,
    ) {
        let (learner, calls) = record_fits(Constant);
        let held_out = cross_validate(&learner, &laws::table(row_count, None, 0)?, Scheme::Folds(folds), seed)?;
        prop_assert_eq!((held_out.kind(), held_out.coverage()), (HeldOutKind::Folds(folds), 1.0));
        let calls = calls.lock().unwrap();
        prop_assert_eq!(calls.len(), folds);
        prop_assert!(calls.iter().all(|(_, used)| *used == Seed::new(seed)));
        prop_assert!(calls.iter().all(|(sample, _)| (row_count - sample.size()).abs_diff(row_count / folds) <= 1));
        let absences = |row| calls.iter().filter(|(sample, _)| !sample.contains(row)).count();
        prop_assert!((0..row_count).all(|row| absences(row) == 1));
    }

    #[test]
    fn stack_held_out_score_is_independent_of_row_target(
        row in 0..12usize,
        scheme in prop::sample::select(vec![Scheme::LeaveOneOut, Scheme::Folds(3), Scheme::ShortcutOrFolds(4)]),
        seed: u64,
    ) {
        let stacking = Stacking::new()
            .member("linear", Linear::new())
            .member("bagged", Bagging::new(Linear::new()).size(5))
            .member("plain", record_fits(Constant).0)
            .scheme(scheme);
        let data = laws::table(12, None, seed)?;
        let mut target = data.target().clone();
        let Target::Values(values) = &mut target else { unreachable!() };
        values[row] += 100.0;
        let before = cross_validate(&stacking, &data, scheme, seed)?;
        let after = cross_validate(&stacking, &data.with_target(target)?, scheme, seed)?;
        prop_assert_eq!(before.get(row).unwrap(), after.get(row).unwrap());
        prop_assert_ne!(before, after);
    }
}

#[test]
fn singleton_class_keeps_its_probability_column() {
    let data = Dataset::classification(Array2::<f64>::zeros((7, 1)), "aaabccc".chars()).unwrap();
    for held_out in [
        cross_validate(&Constant, &data, Scheme::LeaveOneOut, 0),
        cross_validate(&record_fits(Constant).0, &data, Scheme::LeaveOneOut, 0),
    ] {
        assert_eq!(held_out.unwrap().get(3), Some(&[0.5, 0.0, 0.5][..]));
    }
}

#[test]
fn invalid_fold_counts_are_rejected_before_fitting() {
    let data = Dataset::from(laws::table(6, None, 0).unwrap());
    for (scheme, expected_text) in [
        (Scheme::Folds(20), "folds is 20; it must be at most the number of rows, which is 6"),
        (Scheme::Folds(1), "folds is 1"),
        (Scheme::ShortcutOrFolds(0), "folds is 0"),
    ] {
        let (learner, calls) = record_fits(Constant);
        let direct_error = cross_validate(&learner, &data, scheme, 0).unwrap_err();
        let stack_error =
            Stacking::new().member("a", learner).scheme(scheme).fit(&data).unwrap_err();
        assert!(
            [direct_error, stack_error]
                .iter()
                .all(|error| error.to_string().contains(expected_text))
        );
        assert!(calls.lock().unwrap().is_empty());
    }
}

#[test]
fn shortcuts_are_used_unless_folds_are_requested() {
    let data = laws::table(8, None, 0).unwrap();
    let kinds = |scheme| {
        let stacking = Stacking::new()
            .member("linear", Subset::new(Linear::new(), [0]))
            .member("tree", Cart::new())
            .member("bagged", Bagging::new(Constant).size(20))
            .member("plain", record_fits(Constant).0);
        let stack = stacking.scheme(scheme).fit(&data.clone().into()).unwrap();
        stack.members().iter().map(|member| member.kind).collect::<Vec<_>>()
    };
    use HeldOutKind::{Folds, LeaveOneOut, OutOfBag};
    assert_eq!(kinds(Scheme::LeaveOneOut), [LeaveOneOut, LeaveOneOut, OutOfBag, LeaveOneOut]);
    assert_eq!(kinds(Scheme::Folds(4)), [Folds(4); 4]);
    assert_eq!(kinds(Scheme::ShortcutOrFolds(10)), [LeaveOneOut, LeaveOneOut, OutOfBag, Folds(8)]);
}

#[test]
fn prepared_cross_validation_matches_and_reports_progress() {
    let data = laws::table(30, Some(3), 0).unwrap();
    let data = data.with_weights((0..30).map(|row| f64::from(row % 3)).collect()).unwrap();
    let (learner, seed) = (record_fits(Linear::new()).0, Seed::new(5));
    let trainer = learner.prepare(&data, &mut Shared::new()).unwrap();
    let model = trainer.train(&data.sample(), seed).unwrap();
    for (scheme, refits) in [(Scheme::LeaveOneOut, 20), (Scheme::ShortcutOrFolds(4), 4)] {
        let steps = Arc::new(AtomicUsize::new(0));
        let counter = steps.clone();
        let progress = Progress::new(move || _ = counter.fetch_add(1, Ordering::Relaxed));
        let held_out = cross_validate_prepared(&trainer, &model, &data, scheme, seed, &progress);
        assert_eq!(held_out.unwrap(), cross_validate(&learner, &data, scheme, 5).unwrap());
        assert_eq!(steps.load(Ordering::Relaxed), refits);
    }
}

#[test]
fn bagged_stack_holds_out_all_copies_of_a_row() {
    for scheme in [Scheme::LeaveOneOut, Scheme::Folds(3)] {
        let (learner, calls) = record_fits(Constant);
        let stacking = Stacking::new().member("plain", learner).scheme(scheme);
        Bagging::new(stacking).size(1).fit(&laws::table(30, None, 0).unwrap().into()).unwrap();
        let calls = calls.lock().unwrap();
        let samples = || calls.iter().map(|(sample, _)| sample);
        let bag = samples().max_by_key(|sample| sample.size()).unwrap();
        assert!(bag.rows().any(|(_, multiplicity)| multiplicity > 1));
        for (row, multiplicity) in bag.rows() {
            let others =
                samples().map(|sample| sample.counts()[row]).filter(|&n| n != multiplicity);
            assert!(others.eq([0]));
        }
    }
}

#[test]
fn rows_without_oob_are_scored_by_extra_members() {
    let data = laws::table(90, None, 0).unwrap();
    for bagging in [Bagging::forest().size(3), Bagging::forest().size(30).bootstrap(false)] {
        let held_out = cross_validate(&bagging, &data, Scheme::LeaveOneOut, 0).unwrap();
        assert!(matches!(held_out.kind(), HeldOutKind::ExtraBags(1..)), "{}", held_out.kind());
        assert_eq!(held_out.coverage(), 1.0);
        laws::check_no_leakage(&bagging, &data).unwrap();
    }
}
