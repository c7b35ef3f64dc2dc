use std::borrow::Cow;

use crate::hint::{FormatSetting, Hint, append_hint};

/// The result of a pipeline operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training, prediction or evaluation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Settings conflict with each other, with the data or with the model, or exceed a limit.
    #[error("{0}")]
    InvalidConfig(Hint),
    /// A value cannot be parsed, or does not apply to the data or the model.
    #[error("{0}")]
    InvalidInput(String),
    /// [`Monitor::cancel`](crate::Monitor::cancel) was called.
    #[error("the operation was cancelled")]
    Cancelled,
    /// A table could not be read.
    #[error(transparent)]
    Table(#[from] table::Error),
    /// A learner or a model file failed.
    #[error(transparent)]
    Learner(#[from] stacking::Error),
    /// Resampling failed.
    #[error(transparent)]
    Bootstrap(#[from] bootstrap::Error),
    /// A plot could not be drawn.
    #[error(transparent)]
    Report(#[from] report::Error),
    /// An output could not be written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn invalid_config(template: impl Into<Cow<'static, str>>) -> Self {
        Self::InvalidConfig(Hint::new(template))
    }

    /// The message, with each setting that it names formatted by `format_setting`.
    pub fn format(&self, format_setting: FormatSetting<'_>) -> String {
        match self {
            Self::InvalidConfig(hint) => hint.format(format_setting),
            Self::Table(error) => {
                append_hint(error.to_message(), error.hint().map(Hint::from), format_setting)
            }
            _ => self.to_string(),
        }
    }
}

/// Fails with [`Error::InvalidConfig`] unless `condition` holds.
pub(crate) fn require(condition: bool, template: impl Into<Cow<'static, str>>) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::invalid_config(template)) }
}
