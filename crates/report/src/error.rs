use std::path::PathBuf;

use plotters::drawing::DrawingAreaErrorKind;

/// The result of drawing or saving a figure.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a figure could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it and its fields")]
pub enum Error {
    #[error("cannot plot {value:?} on the axis {axis:?}; it must be {allowed}")]
    OutOfRange { axis: String, value: f64, allowed: &'static str },
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: std::io::Error },
    #[error("cannot draw the figure: {0}")]
    Drawing(String),
}

impl From<DrawingAreaErrorKind<std::io::Error>> for Error {
    fn from(error: DrawingAreaErrorKind<std::io::Error>) -> Self {
        Self::Drawing(error.to_string())
    }
}
