//! Progress reporting and cancellation.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use stacking::Progress;

use crate::error::{Error, Result};

/// A phase of a long operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Testing whether a column groups the rows or orders them in time.
    Probing,
    /// Fitting the model to all rows.
    Fitting,
    /// Refitting it for held-out scores.
    Scoring,
    /// Predicting batches of rows.
    Predicting,
    /// Bootstrapping the metrics.
    Resampling,
}

impl Stage {
    /// The name in lower case, such as `fitting`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Probing => "probing",
            Self::Fitting => "fitting",
            Self::Scoring => "scoring",
            Self::Predicting => "predicting",
            Self::Resampling => "resampling",
        }
    }
}

/// The state of an operation after a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProgressEvent {
    /// The current phase.
    pub stage: Stage,
    /// The steps completed in this phase.
    pub completed_steps: usize,
    /// The estimated steps of this phase, never below `completed_steps`.
    pub total_steps: usize,
}

type Callback = dyn Fn(ProgressEvent) + Send + Sync;

/// Observes one operation at a time, and can cancel it. Clones share their state.
#[derive(Clone, Default)]
pub struct Monitor {
    callback: Option<Arc<Callback>>,
    is_cancelled: Arc<AtomicBool>,
    /// The current stage and its estimated steps.
    stage: Arc<Mutex<Option<(Stage, usize)>>>,
    completed_steps: Arc<AtomicUsize>,
}

impl Monitor {
    /// Calls `callback` after each step, from any thread.
    pub fn new(callback: impl Fn(ProgressEvent) + Send + Sync + 'static) -> Self {
        Self { callback: Some(Arc::new(callback)), ..Self::default() }
    }

    /// Makes the operation return [`Error::Cancelled`] after the steps that are in progress.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub(crate) fn start_stage(&self, stage: Stage, total_steps: usize) {
        *self.stage.lock().expect("the lock is never poisoned") = Some((stage, total_steps));
        self.completed_steps.store(0, Ordering::Relaxed);
    }

    pub(crate) fn report_step(&self) {
        let completed_steps = self.completed_steps.fetch_add(1, Ordering::Relaxed) + 1;
        let stage = *self.stage.lock().expect("the lock is never poisoned");
        if let (Some(callback), Some((stage, total_steps))) = (&self.callback, stage) {
            let total_steps = total_steps.max(completed_steps);
            callback(ProgressEvent { stage, completed_steps, total_steps });
        }
    }

    /// The hook through which learners report steps and check for cancellation.
    pub(crate) fn to_progress(&self) -> Progress {
        let monitor = self.clone();
        Progress::new(move || monitor.report_step()).with_cancellation(self.is_cancelled.clone())
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Runs an operation, and replaces the error of whichever learner saw a cancellation.
    pub(crate) fn run<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_cancelled()?;
        let result = operation();
        self.check_cancelled().and(result)
    }
}
