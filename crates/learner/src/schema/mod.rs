//! The description of a table's columns, and the parsing of their text.

pub(crate) mod column;
pub(crate) mod date;
pub(crate) mod definition;
pub(crate) mod levels;
pub(crate) mod profile;
pub mod text;
pub(crate) mod text_format;
