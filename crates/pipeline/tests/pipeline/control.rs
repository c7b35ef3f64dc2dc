//! Progress, cancellation and stored configurations.

use std::sync::{Arc, Mutex, OnceLock};

use pipeline::{Error, ModelKind, Monitor, Stage, TrainingConfig, train};
use stacking::laws;

use crate::build_config;

#[test]
fn monitor_receives_every_step_of_each_stage() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let recorded = events.clone();
    let monitor = Monitor::new(move |event| recorded.lock().unwrap().push(event));
    train(&build_config(ModelKind::Stack), laws::table(100, Some(2), 1).unwrap(), &monitor)
        .unwrap();
    let events = events.lock().unwrap();
    for (stage, step_count) in [(Stage::Fitting, 90), (Stage::Scoring, 5 * 91)] {
        let in_stage = Vec::from_iter(events.iter().filter(|event| event.stage == stage));
        assert!(in_stage.len() >= step_count && in_stage[0].total_steps == step_count, "{stage:?}");
    }
}

#[test]
fn cancellation_stops_a_fit_early() {
    let (handle, step_count) = (Arc::new(OnceLock::<Monitor>::new()), Arc::new(Mutex::new(0)));
    let (shared_handle, shared_count) = (handle.clone(), step_count.clone());
    let monitor = handle.get_or_init(|| {
        Monitor::new(move |_| {
            *shared_count.lock().unwrap() += 1;
            shared_handle.get().unwrap().cancel();
        })
    });
    let mut config = build_config(ModelKind::Stack);
    config.bagging.trees = Some(10_000);
    let result = train(&config, laws::table(100, None, 1).unwrap(), monitor);
    assert!(matches!(result, Err(Error::Cancelled)) && *step_count.lock().unwrap() < 1_000);
}

#[test]
fn configuration_parses_from_partial_json_and_rejects_unknown_keys() {
    let json = r#"{"columns": {"target": "y"}, "members": ["forest:leaf=5"], "tree": {"max_features": "sqrt"}}"#;
    let config: TrainingConfig = serde_json::from_str(json).unwrap();
    assert_eq!((config.members[0].name(), config.model), ("forest:leaf=5", ModelKind::Stack));
    assert!(serde_json::from_str::<TrainingConfig>(r#"{"sead": 1}"#).is_err());
    assert!(serde_json::from_str::<TrainingConfig>(r#"{"members": ["oak"]}"#).is_err());
}
