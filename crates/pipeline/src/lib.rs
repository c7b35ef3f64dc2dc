//! Everything that `bagstack fit`, `predict` and `evaluate` decide, as a library.
//!
//! ```
//! use pipeline::{Monitor, TrainingConfig, train};
//! use stacking::metrics::Metric;
//!
//! let data = stacking::laws::table(200, Some(2), 0)?;
//! let result = train(&TrainingConfig::default(), data, &Monitor::default())?;
//! println!("{}", result.summary);
//! assert!(result.summary.held_out.metrics.get(Metric::Accuracy) > Some(0.7));
//! # Ok::<(), pipeline::Error>(())
//! ```
//!
//! A [`TrainingConfig`] is plain, serializable data, and the command only parses its flags into
//! one. So the same table and configuration give the same model bytes from every interface.
//! Nothing here prints: results carry typed [`Warning`]s, and a [`Monitor`] receives progress and
//! can cancel.

mod config;
mod default_stack;
mod drift;
mod error;
mod evaluate;
pub mod format;
mod held_out_csv;
mod hint;
mod importance;
mod input;
mod inspection;
mod limits;
pub mod memory;
mod metric_intervals;
mod metric_values;
mod monitor;
mod plan;
mod predict;
mod prepare;
mod report;
mod scoring;
mod shards;
mod structure;
mod summary;
mod summary_text;
pub mod system_memory;
mod threshold;
mod train;
mod tree_size;
mod warning;

pub use crate::config::columns::{ColumnConfig, TaskKind};
pub use crate::config::learner_spec::LearnerSpec;
pub use crate::config::params::{
    BaggingParams, ClassSampling, ClassWeightRule, ColumnCount, CriterionKind, PruningRule,
    SampleSize, TreeParams,
};
pub use crate::config::training::{ModelKind, StackLoss, TrainingConfig, WeightConstraint};
pub use crate::drift::check_inputs;
pub use crate::error::{Error, Result};
pub use crate::evaluate::{Evaluation, EvaluationOptions, EvaluationSeconds, evaluate};
pub use crate::hint::{FormatSetting, Hint};
pub use crate::importance::ImportanceTable;
pub use crate::input::TrainingInput;
pub use crate::inspection::{ImportanceMethod, Inspection, InspectionOptions};
pub use crate::metric_intervals::MetricEstimate;
pub use crate::metric_values::{MetricValues, compute_baseline_metrics};
pub use crate::monitor::{Monitor, ProgressEvent, Stage};
pub use crate::predict::{PredictionOptions, Predictor};
pub use crate::shards::{MergedShards, ShardIndex, train_shard};
pub use crate::structure::candidates::StructureKind;
pub use crate::summary::{
    HeldOutScore, LossEstimate, MemberScore, MemberSummary, Seconds, TrainingSummary,
};
pub use crate::threshold::{DecisionThreshold, ThresholdMetrics};
pub use crate::train::{TrainingResult, train, train_csv};
pub use crate::warning::{FormattedWarning, Warning};
