//! Flags and value parsers that several commands share. Comments on fields are the help text.

pub mod columns;
pub mod csv;
pub mod fit;
pub mod parsers;
pub mod threshold;
pub mod tree;
