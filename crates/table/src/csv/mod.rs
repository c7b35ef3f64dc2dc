//! The CSV implementation of [`TableSource`](crate::source::TableSource).

pub mod bytes;
mod chunk;
mod chunk_reader;
mod dialect;
mod encoding;
mod parse_field;
mod parse_float;
pub mod reader;
#[cfg(test)]
mod reference_tests;
mod scan;
mod stray_quotes;
mod tokenizer;
