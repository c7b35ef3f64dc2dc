//! Pipeline warnings and summaries, with settings worded as flags.

use pipeline::{TrainingSummary, Warning};
use serde_json::Value;

use crate::output::terminal::{format_flag, print_note};

/// Prints the warnings that neither reading the table nor the summary's text has shown.
pub fn print_training_warnings(warnings: &[Warning], has_text_summary: bool) {
    let is_shown = |warning: &&Warning| {
        matches!(warning, Warning::Table(_)) || (has_text_summary && warning.is_in_summary())
    };
    warnings
        .iter()
        .filter(|warning| !is_shown(warning))
        .for_each(|warning| print_note(warning.format(&format_flag)));
}

pub fn format_summary(summary: &TrainingSummary) -> String {
    summary.format(&format_flag)
}

pub fn warnings_to_json(warnings: &[Warning]) -> Value {
    warnings.iter().map(|warning| serde_json::json!(warning.with_message(&format_flag))).collect()
}
