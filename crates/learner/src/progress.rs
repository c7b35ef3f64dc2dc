//! Progress reporting and cancellation.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result};

/// A callback that is invoked, from any thread, after each bagged member and each refit, with an
/// optional cancellation flag.
#[derive(Clone, Default)]
pub struct Progress {
    on_step: Option<Arc<dyn Fn() + Send + Sync>>,
    is_cancelled: Option<Arc<AtomicBool>>,
}

impl Progress {
    /// Calls `on_step` after each step.
    pub fn new(on_step: impl Fn() + Send + Sync + 'static) -> Self {
        Self { on_step: Some(Arc::new(on_step)), is_cancelled: None }
    }

    /// Makes a fit fail with [`Error::Cancelled`] before its next step, once the flag is set.
    pub fn with_cancellation(self, is_cancelled: Arc<AtomicBool>) -> Self {
        Self { is_cancelled: Some(is_cancelled), ..self }
    }

    /// Fails if the cancellation flag is set. Call it before each step.
    pub fn check_cancelled(&self) -> Result<()> {
        let is_cancelled = self.is_cancelled.as_ref().is_some_and(|flag| flag.load(Relaxed));
        if is_cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Reports one finished step.
    pub fn step(&self) {
        if let Some(on_step) = &self.on_step {
            on_step();
        }
    }
}
