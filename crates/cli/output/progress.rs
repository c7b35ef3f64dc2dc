//! The progress bar.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use pipeline::Monitor;

/// A bar for shorter work would only flicker.
const DISPLAY_DELAY: Duration = Duration::from_millis(400);

/// A bar on standard error, if that is a terminal. Dropping it clears it.
pub struct ProgressReporter(ProgressBar);

impl ProgressReporter {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%, {eta} left");
        Self(ProgressBar::no_length().with_style(style.expect("the template is valid")))
    }

    /// A callback that takes the stage's name, its completed steps and its total steps.
    pub fn to_callback(&self) -> impl Fn(&'static str, usize, usize) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |stage, completed_steps, total_steps| {
            if bar.elapsed() > DISPLAY_DELAY {
                bar.set_message(stage);
                bar.update(|state| {
                    state.set_len(total_steps as u64);
                    state.set_pos(completed_steps as u64);
                });
            }
        }
    }
}

impl Drop for ProgressReporter {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Runs a pipeline operation with a bar that is cleared when it returns.
pub fn with_progress<T>(operation: impl FnOnce(&Monitor) -> T) -> T {
    let reporter = ProgressReporter::new();
    let update = reporter.to_callback();
    operation(&Monitor::new(move |event| {
        update(event.stage.name(), event.completed_steps, event.total_steps);
    }))
}
