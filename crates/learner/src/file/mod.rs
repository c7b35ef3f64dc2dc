//! The model file: a version, the schema, a tree of [`Part`]s and a checksum.
//!
//! | bytes | content |
//! |---|---|
//! | 8 | `bagstack` |
//! | 4 | the format's version, little-endian |
//! | any | in postcard: the schema, then each part's kind, state length and number of members |
//! | any | each part's state |
//! | 4 | the CRC-32 of all that precedes it, little-endian |
//!
//! Parts are listed parent first. This crate cannot name the models above it, so a loader is a list
//! of [`Kinds`], to which you can add your own.

pub(crate) mod codec;
mod format1;
pub(crate) mod part;

pub use self::codec::{MAX_FILE_BYTES, VERSION, write};
pub use self::part::{Part, StateReader};
pub use crate::fitted::registry::{Kinds, Restore};
