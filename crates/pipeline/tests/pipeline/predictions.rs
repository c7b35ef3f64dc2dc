//! New rows that are unlike the training rows.

use pipeline::{ModelKind, Warning, check_inputs};
use stacking::ndarray::array;
use table::{CsvSource, PredictionTable};

use crate::{build_config, fit, format_date, generate_csv};

/// The price is about 3 per unit of area minus 1 per year. `rate` varies only by rounding.
fn generate_flats() -> String {
    generate_csv("area,age,rate,kind,y", 400, 1, |row, random| {
        let (area, age) = (30.0 + 100.0 * random.draw_uniform(), 60.0 * random.draw_uniform());
        let (rate, kind) = ([0.3, 0.1 + 0.2][row % 2], ["old", "new"][row / 2 % 2]);
        format!("{area},{age},{rate},{kind},{}", 3.0 * area - age + 10.0 * random.draw_normal())
    })
}

#[test]
fn default_stack_stays_near_the_training_targets() {
    let model = fit(&build_config(ModelKind::Stack), &generate_flats()).model;
    let rows = array![[80.0, 20.0, 0.31, 0.0], [80.0, 9999.0, 0.3, 0.0], [1e12, -1e12, 0.3, 0.0]];
    let predictions = model.scores(rows).unwrap();
    assert!((predictions[[0, 0]] - 220.0).abs() < 10.0, "{predictions}");
    // The targets range from about 20 to 400, and the margin is a quarter of that.
    assert!(
        predictions.iter().all(|prediction| (-75.0..495.0).contains(prediction)),
        "{predictions}"
    );
}

#[test]
fn default_stack_follows_a_trend_along_the_time_column() {
    let csv = generate_csv("day,y", 336, 2, |row, random| {
        format!("{},{}", format_date(row), row as f64 + random.draw_normal())
    });
    let mut config = build_config(ModelKind::Stack);
    config.columns.time = Some("day".into());
    let model = fit(&config, &csv).model;
    let prediction =
        model.row().set("day", &format_date(3 * 336)).unwrap().predict().value().unwrap();
    assert!((prediction - 1_008.0).abs() < 100.0, "{prediction}");
}

#[test]
fn warnings_name_the_column_and_count_the_rows() {
    let model = fit(&build_config(ModelKind::Tree), &generate_flats()).model;
    let check = |rows: &str| {
        let source = CsvSource::memory("new.csv", format!("area,age,rate,kind\n{rows}"));
        let rows = PredictionTable::read(&source, model.schema(), &[]).unwrap();
        Vec::from_iter(
            check_inputs(model.schema(), rows.inputs.view(), &rows.warnings)
                .iter()
                .map(Warning::to_string),
        )
    };
    assert_eq!(check("131,0,0.3,old\n29,61,0.30000000000000004,unseen\n"), [""; 0]);
    assert_eq!(
        check("80,9999,0.3,old\n,-500,0.3,\n80,20,0.3,unseen\n"),
        [
            r#""area" is missing in 1 row, but was never missing in training"#,
            r#""age" is far outside its training range, about 0 to 60, in 2 rows"#,
            r#""kind" is missing in 1 row, but was never missing in training"#,
        ]
    );
}

#[test]
fn few_whole_number_targets_stay_regression_with_a_hint() {
    let csv = generate_csv("x,y", 100, 3, |_, random| {
        format!("{},{}", random.draw_uniform(), [1, 2, 7][random.draw_index(3)])
    });
    let summary = fit(&build_config(ModelKind::Tree), &csv).summary;
    assert!(summary.task == "regression" && summary.to_string().contains("`task=classification`"));
}
