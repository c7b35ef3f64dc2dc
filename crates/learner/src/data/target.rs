//! Targets, and their validation against a schema.

use crate::error::{Error, Result};
use crate::schema::definition::Schema;

pub(super) const MAX_ABS_TARGET: f64 = 1e290;

/// The target of each row.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Target {
    /// Finite numbers, in regression.
    Values(Vec<f64>),
    /// Codes of the schema's classes, in classification.
    Classes(Vec<u32>),
}

pub(super) fn check_target(schema: &Schema, target: &Target) -> Result<()> {
    let name = |row| format!("the target of row {row}");
    match (target, schema.classes()) {
        (Target::Values(values), None) => {
            let is_invalid = |value: &f64| value.is_nan() || value.abs() > MAX_ABS_TARGET;
            values.iter().position(is_invalid).map_or(Ok(()), |row| {
                let allowed = format!("a number within ±{MAX_ABS_TARGET:e}");
                Err(Error::invalid(name(row), format!("{:e}", values[row]), allowed))
            })
        }
        (Target::Classes(codes), Some(classes)) => {
            codes.iter().position(|&code| code as usize >= classes.len()).map_or(Ok(()), |row| {
                Err(Error::invalid(name(row), codes[row], format!("below {}", classes.len())))
            })
        }
        (Target::Values(_), Some(_)) => Err(Error::invalid(
            "the target's task",
            "regression",
            "classification, as in the schema",
        )),
        (Target::Classes(_), None) => Err(Error::invalid(
            "the target's task",
            "classification",
            "regression, as in the schema",
        )),
    }
}
