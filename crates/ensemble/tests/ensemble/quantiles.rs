//! Quantile forests, against Meinshausen's definition.

use ensemble::{Bagging, Dataset, Learner, QuantileForest, Result, Target, Tree, laws};

#[test]
fn quantiles_match_definition() -> Result<()> {
    let probabilities = [0.0, 0.013, 0.25, 0.5, 0.9, 1.0];
    for seed in 0..12 {
        let row_count = 5 + 60 * seed as usize;
        let mut data = laws::table(row_count, None, seed)?;
        let tied = |y: &f64| if seed % 2 == 0 { (y * 9.0).floor() - 4.0 } else { *y };
        let y = Vec::from_iter(data.values("this test")?.iter().map(tied));
        data = data.with_target(Target::Values(y.clone()))?;
        if seed % 3 == 0 {
            data = data.with_weights((0..row_count).map(|row| (row % 4) as f64 * 0.7).collect())?;
        }
        let learner = [QuantileForest::new(), QuantileForest::of(Bagging::extra_trees().size(7))];
        let model = learner[usize::from(seed % 4 == 1)].fit(&Dataset::from(data.clone()))?;
        let (trees, x) = (model.forest().members(), laws::inputs(&laws::table(20, None, 99)?));
        let training_leaves = Tree::apply_all(trees, laws::inputs(&data))?;
        let mut order = Vec::from_iter((0..row_count).filter(|&row| data.weight(row) > 0.0));
        order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));

        for (leaves, found) in Tree::apply_all(trees, &x)?
            .rows()
            .into_iter()
            .zip(model.quantiles(&x, &probabilities)?.rows())
        {
            let mut row_weights = vec![0.0; row_count];
            for (tree, &leaf) in leaves.iter().enumerate() {
                let leaf_rows = (0..row_count).filter(|&row| training_leaves[[row, tree]] == leaf);
                let total: f64 = leaf_rows.clone().map(|row| data.weight(row)).sum();
                leaf_rows.for_each(|row| {
                    row_weights[row] += data.weight(row) / total / trees.len() as f64
                });
            }
            for (probability, found) in probabilities.iter().zip(found) {
                let mut cumulative_weight = 0.0;
                let first = order.iter().find(|&&row| {
                    cumulative_weight += row_weights[row];
                    cumulative_weight > 0.0 && cumulative_weight >= probability - 1e-10
                });
                assert_eq!(*found, y[*first.unwrap()], "seed {seed}, level {probability}");
            }
        }
    }
    Ok(())
}

#[test]
fn quantile_forest_passes_learner_checks_and_round_trips() -> Result<()> {
    let (data, learner) = (laws::table(150, None, 1)?, QuantileForest::new());
    laws::check_all(&learner, &data)?;
    laws::survives_the_model_file(&learner, &data, &ensemble::kinds())?;
    let (x, model) = (laws::inputs(&data), learner.fit(&data.into())?);
    let loaded = ensemble::kinds().load_bytes(&model.to_bytes()?)?;
    let loaded: &ensemble::QuantileModel = loaded.downcast().unwrap();
    assert_eq!(loaded.quantiles(&x, &[0.2])?, model.quantiles(&x, &[0.2])?);
    assert_eq!(model.quantiles(&x, &[])?.dim(), (150, 0));
    assert!(model.quantiles(&x, &[f64::NAN]).is_err());
    assert!(learner.fit(&laws::table(20, Some(2), 1)?.into()).is_err());
    Ok(())
}
