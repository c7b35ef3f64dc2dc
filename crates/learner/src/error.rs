//! The error type.

use std::fmt::Display;
use std::path::PathBuf;

/// The result of building data, fitting, predicting, saving or loading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error, with the invalid value and the allowed ones where that applies.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it and its fields")]
pub enum Error {
    #[error("{name} is {value}; it must be {allowed}")]
    Invalid { name: String, value: String, allowed: String },
    #[error("got {found} {what}, but expected {expected}")]
    Length { what: &'static str, found: usize, expected: usize },
    #[error("there are no rows of positive weight to fit")]
    NoRows,
    #[error("there is no column {0:?}")]
    UnknownColumn(String),
    #[error("two {what} are named {name:?}")]
    RepeatedName { what: &'static str, name: String },
    #[error("member {name:?}: {error}")]
    Member { name: String, error: Box<Error> },
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: Box<Error> },
    #[error("this is not a bagstack model file")]
    NotAModel,
    #[error("the model file is damaged: {0}")]
    Damaged(String),
    #[error("the model file has format {found}, but this release reads formats up to {newest}")]
    Version { found: u32, newest: u32 },
    #[error("the model holds a part of kind {0:?}, which this loader does not know")]
    UnknownKind(String),
    #[error("a model of type {0} cannot be saved; implement `Model::to_part` for it")]
    Unsavable(&'static str),
    #[error("the fit was cancelled")]
    Cancelled,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Resampling(#[from] bootstrap::Error),
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// A setting or an input that is out of range.
    pub fn invalid(name: impl Display, value: impl Display, allowed: impl Display) -> Self {
        Self::Invalid {
            name: name.to_string(),
            value: value.to_string(),
            allowed: allowed.to_string(),
        }
    }

    /// A failure of your own learner: a message, or another error.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }

    /// Fails unless there are as many `what` as expected.
    pub fn check_length(what: &'static str, found: usize, expected: usize) -> Result<()> {
        if found == expected { Ok(()) } else { Err(Self::Length { what, found, expected }) }
    }

    /// Fails with the reason unless a condition on a model file holds.
    pub fn check_intact(condition: bool, reason: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(Self::Damaged(reason.to_owned())) }
    }
}
