//! Duplicate rows and aggregated tables.

use pipeline::{EvaluationOptions, ModelKind, Monitor, Warning, evaluate};
use stacking::IntervalModel;
use stacking::metrics::Metric;
use stacking::ndarray::{Array2, array};
use table::{CsvSource, TestTable};

use crate::{Random, build_config, fit, generate_csv, get_score, repeat_row};

fn draw_continuous_row(random: &mut Random, class: usize) -> String {
    format!("{:.4},{:.4},{class}", random.draw_uniform(), random.draw_uniform())
}

#[test]
fn copies_of_coin_flips_score_at_chance() {
    type CopyCount = fn(usize) -> usize;
    let copy_counts: [CopyCount; 3] =
        [|_| 2, |row| 1 + row % 4, |row| 1 + usize::from(row % 3 == 0)];
    for get_copy_count in copy_counts {
        let csv = generate_csv("a,b,y", 500, 1, |row, random| {
            let class = random.draw_index(2);
            repeat_row(draw_continuous_row(random, class), get_copy_count(row))
        });
        let row_count: usize = (0..500).map(get_copy_count).sum();
        for model in [ModelKind::Stack, ModelKind::Forest, ModelKind::Tree] {
            let summary = fit(&build_config(model), &csv).summary;
            assert_eq!((summary.row_count, summary.duplicate_count), (row_count, row_count - 500));
            assert!((get_score(&summary.held_out.metrics) - 0.5).abs() < 0.08, "{summary}");
        }
    }
}

#[test]
fn copies_of_discrete_rows_are_detected() {
    for column_count in [6, 12] {
        let header = String::from_iter((0..column_count).map(|column| format!("x{column},"))) + "y";
        let csv = generate_csv(&header, 300, 2, |_, random| {
            let bits = Vec::from_iter((0..=column_count).map(|_| random.draw_index(2).to_string()));
            repeat_row(bits.join(","), 2)
        });
        let summary = fit(&build_config(ModelKind::Forest), &csv).summary;
        assert!(
            summary.duplicate_count >= 300 && get_score(&summary.held_out.metrics) < 0.58,
            "{summary}"
        );
    }
}

#[test]
fn oversampled_class_scores_at_chance() {
    let csv = generate_csv("a,b,y", 1_000, 3, |row, random| {
        let is_rare = row % 10 == 0;
        let copy_count = if is_rare { 1 + random.draw_index(17) } else { 1 };
        repeat_row(draw_continuous_row(random, is_rare.into()), copy_count)
    });
    let summary = fit(&build_config(ModelKind::Forest), &csv).summary;
    assert!((summary.held_out.metrics.get(Metric::Auc).unwrap() - 0.5).abs() < 0.1, "{summary}");
}

#[test]
fn natural_repeats_are_left_alone() {
    let few_patterns = generate_csv("a,b,y", 20_000, 4, |_, random| {
        format!("{},{},{}", random.draw_index(3), random.draw_index(4), random.draw_index(2))
    });
    let correlated_votes = generate_csv("a,b,c,d,e,f,g,h,i,j,y", 600, 5, |_, random| {
        let party = random.draw_index(2);
        let votes =
            (0..10).map(|_| format!("{},", party ^ usize::from(random.draw_uniform() < 0.15)));
        String::from_iter(votes) + &party.to_string()
    });
    let price_list =
        generate_csv("city,y", 460, 6, |row, _| format!("city{},{}.5", row % 46, row % 46 * 7));
    let rows_of_zeros = generate_csv("a,b,y", 600, 7, |row, random| match row % 3 {
        0 => "0,0,0".to_owned(),
        class => draw_continuous_row(random, class - 1),
    });
    for csv in [few_patterns, correlated_votes, price_list, rows_of_zeros] {
        let summary = fit(&build_config(ModelKind::Forest), &csv).summary;
        assert_eq!(summary.duplicate_count, 0, "{summary}");
    }
}

#[test]
fn intervals_cover_new_rows_when_each_training_row_is_doubled() {
    let csv = generate_csv("x,y", 1_000, 8, |_, random| {
        let x = random.draw_uniform();
        repeat_row(format!("{x},{}", 10.0 * x + random.draw_normal()), 2)
    });
    let mut random = Random::new(9);
    let x = Array2::from_shape_simple_fn((5_000, 1), || random.draw_uniform());
    let y = x.column(0).mapv(|x| 10.0 * x + random.draw_normal());
    for model in [ModelKind::Stack, ModelKind::Forest] {
        let result = fit(&build_config(model), &csv);
        let bounds = result.model.downcast::<IntervalModel>().unwrap().interval(&x, 0.9).unwrap();
        let covered = bounds
            .rows()
            .into_iter()
            .zip(&y)
            .filter(|(bounds, y)| (bounds[0]..=bounds[1]).contains(y));
        let coverage = covered.count() as f64 / 5_000.0;
        assert!((0.87..=0.93).contains(&coverage), "{model:?}: {coverage}");
    }
}

#[test]
fn aggregated_table_scores_as_the_rows_that_it_counts() {
    for scale in [1_u64, 1_000_000_000] {
        let cells = [("p", 0, 900), ("p", 1, 100), ("q", 0, 200), ("q", 1, 800), ("r", 1, 0)];
        let csv = generate_csv("a,y,n", cells.len(), 0, |index, _| {
            let (input, class, count) = cells[index];
            format!("{input},{class},{}", count * scale)
        });
        let (mut counted, mut weighted) =
            (build_config(ModelKind::Forest), build_config(ModelKind::Forest));
        (counted.columns.count, weighted.columns.weight) = (Some("n".into()), Some("n".into()));
        for config in [counted, weighted] {
            let result = fit(&config, &csv);
            let summary = &result.summary;
            assert_eq!(summary.row_count as u64, 2_000 * scale);
            assert!((get_score(&summary.held_out.metrics) - 0.85).abs() < 1e-6, "{summary}");
            assert!(
                (summary.held_out.metrics.get(Metric::Auc).unwrap() - 0.8535).abs() < 0.01,
                "{summary}"
            );
            assert!((result.model.scores(array![[1.0]]).unwrap()[[0, 1]] - 0.8).abs() < 0.01);
            let is_announced = summary
                .warnings
                .iter()
                .any(|warning| matches!(warning, Warning::WeightsReadAsCounts { .. }));
            assert_eq!(is_announced, config.columns.weight.is_some());
        }
    }
}

#[test]
fn whole_number_sampling_weights_are_not_counts() {
    let csv = generate_csv("a,b,y,n", 400, 10, |_, random| {
        let class = random.draw_index(2);
        format!("{},{}", draw_continuous_row(random, class), 50 + random.draw_index(50))
    });
    let mut config = build_config(ModelKind::Forest);
    config.columns.weight = Some("n".into());
    let summary = fit(&config, &csv).summary;
    assert!(
        summary.row_count == 400
            && summary.warnings.is_empty()
            && get_score(&summary.held_out.metrics) < 0.58
    );
}

#[test]
fn evaluation_applies_the_count_column_and_bounds_a_perfect_accuracy() {
    let mut config = build_config(ModelKind::Tree);
    config.columns.count = Some("n".into());
    let model = fit(&config, "a,y,n\np,0,90\np,1,10\nq,0,20\nq,1,80\n").model;
    let evaluate_on = |csv: &str| {
        let rows = TestTable::read(&CsvSource::memory("test.csv", csv), model.schema()).unwrap();
        evaluate(&model, &rows, &EvaluationOptions::default(), &Monitor::default()).unwrap()
    };
    let counted = evaluate_on("a,y,n\np,0,900\np,1,100\nq,0,200\nq,1,800\n");
    assert_eq!((counted.row_count, counted.metrics[0].value), (2_000, Some(0.85)));
    // The Clopper-Pearson interval for 100 of 100 starts at 0.025^(1/100).
    let perfect = evaluate_on("a,y,n\np,0,50\nq,1,50\n").metrics[0].interval.unwrap();
    assert!((perfect.low - 0.9638).abs() < 1e-3 && perfect.high == 1.0, "{perfect:?}");
}
