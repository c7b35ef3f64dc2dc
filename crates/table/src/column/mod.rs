//! Column buffers, value formats and type inference, independent of the file format.

pub mod buffer;
pub mod dates;
pub mod dictionary;
pub mod format;
pub mod identifier;
pub mod infer;
pub mod inference_error;
pub mod locale;
pub mod missing_words;
pub mod notation;
pub mod row_mask;
pub mod strings;
