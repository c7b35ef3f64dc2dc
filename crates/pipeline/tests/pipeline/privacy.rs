//! What a model file discloses about single training rows.

use pipeline::{ModelKind, ShardIndex, train_shard};
use table::CsvSource;

use crate::{build_config, fit, generate_csv, repeat_row};

/// Each person has `copy_count` rows. Returns the table and the salaries.
fn generate_salaries(copy_count: usize) -> (String, Vec<f64>) {
    let mut salaries = Vec::new();
    let csv = generate_csv("contact,age,y", 200, 1, |row, random| {
        let age = 20.0 + 40.0 * random.draw_uniform();
        salaries.push(
            30_000.0 + 500.0 * age + 20_000.0 * (age / 3.0).sin() + 1_000.0 * random.draw_normal(),
        );
        let contact = if row < 10 { "office".to_owned() } else { format!("person {}", row % 150) };
        repeat_row(format!("{contact},{age},{}", salaries[row]), copy_count)
    });
    (csv, salaries)
}

fn contains_bytes(bytes: &[u8], needle: &[u8]) -> bool {
    bytes.windows(needle.len()).any(|window| window == needle)
}

#[test]
fn default_regression_model_holds_no_single_target_or_rare_category() {
    for copy_count in [1, 3] {
        let (csv, salaries) = generate_salaries(copy_count);
        let count_disclosed = |model| {
            let bytes = fit(&build_config(model), &csv).model.to_bytes().unwrap();
            assert!(contains_bytes(&bytes, b"office") && !contains_bytes(&bytes, b"person"));
            salaries.iter().filter(|salary| contains_bytes(&bytes, &salary.to_le_bytes())).count()
        };
        assert_eq!(count_disclosed(ModelKind::Stack), 0);
        // A plain forest has leaves of one row, which shows that the search can find them.
        assert!(count_disclosed(ModelKind::Forest) > 100);
    }
}

#[test]
fn shard_holds_no_training_rows() {
    let (csv, salaries) = generate_salaries(1);
    let mut config = build_config(ModelKind::Forest);
    config.tree.max_depth = Some(1);
    let rows = config.columns.read(&CsvSource::memory("train.csv", csv)).unwrap();
    let (shard, _) = train_shard(&config, rows, ShardIndex { number: 1, count: 2 }).unwrap();
    let bytes = shard.to_bytes().unwrap();
    assert!(!salaries.iter().any(|salary| contains_bytes(&bytes, &salary.to_le_bytes())));
}
