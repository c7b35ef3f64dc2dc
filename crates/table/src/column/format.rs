//! The complete parsing rules of a numeric or date column.

use std::sync::Arc;

use learner::TextFormat;

use crate::column::notation::Notation;

/// A notation, which belongs to one file, with the rules that a model stores.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueFormat {
    pub notation: Notation,
    pub text_format: Arc<TextFormat>,
}

impl ValueFormat {
    pub fn new(notation: Notation, text_format: impl Into<Arc<TextFormat>>) -> Self {
        Self { notation, text_format: text_format.into() }
    }

    pub fn is_date(&self) -> bool {
        matches!(self.notation, Notation::Date(_))
    }

    /// The value, NaN for a missing value, or `None` if `text` is neither.
    pub fn parse(&self, text: &str) -> Option<f64> {
        match self.notation {
            Notation::Date(order) => self.text_format.parse_days(order, text),
            notation => match notation.read(text) {
                Some(number) => Some(self.mask_sentinel(number)),
                None => self.text_format.parse_word(text),
            },
        }
    }

    /// Applies numeric missing-value tokens, such as `-999`, to numbers from a fast parser.
    pub fn mask_sentinels(&self, numbers: &mut [f64]) {
        let tokens = self.text_format.missing_tokens.iter().flatten().filter(|_| !self.is_date());
        for sentinel in tokens.filter_map(|token| self.parse_token(token)) {
            numbers
                .iter_mut()
                .filter(|number| **number == sentinel)
                .for_each(|number| *number = f64::NAN);
        }
    }

    /// The format that a model stores for a column with these training `values`.
    pub fn to_stored(&self, values: &[f64]) -> TextFormat {
        let mut format = TextFormat::clone(&self.text_format);
        format.is_boolean = !self.is_date()
            && values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
        format
    }

    fn mask_sentinel(&self, number: f64) -> f64 {
        let mut tokens = self.text_format.missing_tokens.iter().flatten();
        if tokens.any(|token| self.parse_token(token) == Some(number)) { f64::NAN } else { number }
    }

    fn parse_token(&self, token: &str) -> Option<f64> {
        self.notation.read(token).or_else(|| Notation::Point.read(token))
    }
}
