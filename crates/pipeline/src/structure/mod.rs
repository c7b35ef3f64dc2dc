//! Detects a group or time column that the configuration does not name.
//!
//! Names and values nominate a few columns (`candidates`), and a small forest tests whether holding
//! out by each one really raises the loss (`probe`). A detected column changes how the model is
//! scored, and not how it is fitted.

pub(crate) mod candidates;
mod column_names;
pub(crate) mod comparison;
pub(crate) mod probe;
