//! Held-out scores, importance and intervals on tables where the plain methods are biased.

use stacking::metrics::Metric;
use stacking::ndarray::{Array2, s};
use stacking::{
    Bagging, Cart, Constant, Dataset, IntervalModel, Intervals, Learner, Result, Scheme, Seed,
    Shared, Trainer, cross_validate, laws,
};

use crate::generate_uniform;

/// A random walk, with the time and a noise column as inputs.
fn generate_random_walk(row_count: usize, seed: u64) -> (Array2<f64>, Vec<f64>) {
    let mut x = generate_uniform(row_count, 2, seed);
    let positions = x.column(0).into_iter().scan(0.0, |position, step| {
        *position += step;
        Some(*position)
    });
    let y = positions.collect();
    x.column_mut(0).iter_mut().zip(0..).for_each(|(time, index)| *time = f64::from(index));
    (x, y)
}

#[test]
fn held_out_auc_of_a_model_with_ties_matches_new_rows() -> Result<()> {
    let draws = generate_uniform(2_000, 2, 1);
    let x = draws.slice(s![.., ..1]).mapv(f64::signum);
    // The positive class has probability 0.7 or 0.3, so the AUC on new rows is 0.7.
    let data = Dataset::classification(
        &x,
        draws.rows().into_iter().map(|row| row[1] < 0.4 * row[0].signum()),
    )?;
    let stump = Cart::new().max_depth(1);
    let leave_one_out = cross_validate(&stump, &data, Scheme::LeaveOneOut, 0)?;
    let (_, out_of_bag) = Bagging::new(stump).fit_out_of_bag(&data, 0)?;
    for held_out in [leave_one_out, out_of_bag] {
        let auc = held_out.metrics(&data).get(Metric::Auc).unwrap();
        assert!((auc - 0.7).abs() < 0.03, "{}: {auc}", held_out.label());
    }
    let constant = cross_validate(&Constant, &data, Scheme::LeaveOneOut, 0)?;
    assert_eq!(constant.metrics(&data).get(Metric::Auc), Some(0.5));
    Ok(())
}

#[test]
fn panel_is_scored_on_the_same_groups_at_later_times() -> Result<()> {
    let (groups, times) = ((0..420).map(|row| row / 7), (0..420).map(|row| row % 7));
    let x = Array2::from_shape_fn((420, 1), |(row, _)| (row % 7) as f64);
    let data = Dataset::regression(&x, &x)?.with_groups(groups)?.with_times(times)?;
    let held_out = cross_validate(&Cart::new(), &data, Scheme::ShortcutOrFolds(5), 0)?;
    assert_eq!(held_out.label(), "5 periods forward in time, on the same groups");
    assert!(
        held_out.coverage() > 0.7 && held_out.iter().all(|(row, scores)| scores[0] < x[[row, 0]])
    );
    Ok(())
}

#[test]
fn importance_with_times_gives_the_time_column_none() -> Result<()> {
    let (x, walk) = generate_random_walk(300, 1);
    let y = walk.iter().zip(x.column(1)).map(|(position, signal)| position + 5.0 * signal);
    let data = Dataset::regression(&x, y)?;
    let compute_importance = |data| Bagging::new(Cart::new()).size(20).grow(data, 0)?.importance();
    assert!(compute_importance(&data)?[0].value > 1.0);
    let timed = data.clone().with_times(0..300)?;
    let forward = compute_importance(&timed)?;
    assert!(forward[0].value == 0.0 && forward[1].value > 1.0, "{forward:?}");
    Ok(())
}

#[test]
fn forecast_intervals_widen_with_the_horizon_and_cover() -> Result<()> {
    for slope in [0.0, 0.1] {
        let mut covered_count = 0;
        for seed in 0..30 {
            let (x, mut y) = generate_random_walk(360, seed);
            y.iter_mut().zip(x.column(0)).for_each(|(target, time)| *target += slope * time);
            let data =
                Dataset::regression(x.slice(s![..300, ..]), &y[..300])?.with_times(0..300)?;
            let bytes =
                Intervals::new(Bagging::new(Cart::new()).size(10)).fit(&data)?.to_bytes()?;
            let loaded = stacking::kinds().load_bytes(&bytes)?;
            let model: &IntervalModel = loaded.downcast().unwrap();
            let bounds = model.interval(x.slice(s![300.., ..]), 0.9)?;
            let pairs = bounds.rows().into_iter().zip(&y[300..]);
            covered_count +=
                pairs.filter(|(bounds, y)| (bounds[0]..=bounds[1]).contains(y)).count();
            let bounds =
                model.interval(stacking::ndarray::array![[300.0, 0.0], [360.0, 0.0]], 0.9)?;
            assert!(bounds[[1, 1]] - bounds[[1, 0]] > 1.2 * (bounds[[0, 1]] - bounds[[0, 0]]));
        }
        assert!(covered_count >= 30 * 60 * 8 / 10, "slope {slope}: {covered_count} of 1800");
    }
    Ok(())
}

#[test]
fn shared_ranks_are_not_reused_for_another_table_of_the_same_shape() -> Result<()> {
    let (first, second) = (laws::table(50, None, 1)?, laws::table(50, None, 2)?);
    let mut shared = Shared::new();
    Cart::new().prepare(&first, &mut shared)?;
    let tree = Cart::new().prepare(&second, &mut shared)?.train(&second.sample(), Seed::new(0))?;
    let expected = Cart::new().fit(&second.into())?;
    assert_eq!(tree.to_text(), expected.to_text());
    Ok(())
}
