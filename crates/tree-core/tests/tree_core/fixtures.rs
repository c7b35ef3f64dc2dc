//! Inputs that several test modules use.

use std::sync::Arc;

use fearless_simd::Level;
use learner::{Column, ColumnKind, Levels, Schema};
use proptest::test_runner::{Config, RngSeed};
use tree_core::SplitRule;

/// A numeric column, and categorical ones of 5 and 100 categories.
pub fn make_schema(class_count: Option<usize>) -> Arc<Schema> {
    let make_levels = |count| Levels::new(0..count).unwrap();
    let kinds = [
        ColumnKind::Numeric,
        ColumnKind::Categorical(make_levels(5)),
        ColumnKind::Categorical(make_levels(100)),
    ];
    let columns = kinds
        .into_iter()
        .enumerate()
        .map(|(index, kind)| Column { name: format!("x{index}"), kind });
    Arc::new(Schema::new(columns.collect(), "y".into(), class_count.map(make_levels)).unwrap())
}

pub fn threshold_rule(column: usize, threshold: f64) -> SplitRule {
    SplitRule::Threshold { column, threshold, missing_left: false }
}

pub fn categorical_rule(column: usize, categories: &[u32]) -> SplitRule {
    SplitRule::Categorical { column, categories: categories.to_vec(), default_left: true }
}

/// The instruction sets that this CPU can run.
pub fn list_simd_levels() -> Vec<Level> {
    let mut levels = vec![Level::baseline(), simd::detect_level()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(simd::detect_level().as_avx2().map(fearless_simd::Simd::level));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

pub fn seeded_config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}
