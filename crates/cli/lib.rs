//! Bagging and stacking for tables, from one dependency: CSV input, the default stack, its held-out
//! score, prediction intervals and the HTML report.
//!
//! ```
//! let config = bagstack::TrainingConfig::new("species");
//! let result = bagstack::train_csv(&config, "examples/data/penguins.csv")?;
//! println!("{}", result.summary);
//! let species = result.model.row().set("island", "Biscoe")?.set("body_mass_g", 5500)?.predict();
//! assert_eq!(species.class(), Some("Gentoo"));
//! # Ok::<(), bagstack::Error>(())
//! ```
//!
//! The names at the top level are those of [`pipeline`], which the `bagstack` command also calls.
//! [`stacking`] has the learners, [`table`] the CSV reader, and [`bootstrap`] the resampling.
//! Set `default-features = false` to build without the command.

pub use pipeline::{
    ColumnConfig, Error, Evaluation, EvaluationOptions, InspectionOptions, ModelKind, Monitor,
    PredictionOptions, Predictor, Result, TrainingConfig, TrainingResult, TrainingSummary, Warning,
    evaluate, train, train_csv,
};
pub use stacking::{Dataset, Loaded, load};
pub use {bootstrap, pipeline, stacking, table};

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/ensembles.md")]
#[doc = include_str!("../../docs/explaining.md")]
#[doc = include_str!("../../docs/library.md")]
#[doc = include_str!("../../docs/own-learner.md")]
#[doc = include_str!("../../docs/serving.md")]
#[doc = include_str!("../../docs/trees.md")]
#[doc = include_str!("../../docs/uncertainty.md")]
struct Manual;
