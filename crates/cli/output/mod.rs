//! Output files, terminal text and the progress bar.

mod backup;
pub mod path;
pub mod progress;
pub mod terminal;
pub mod warnings;
