//! The syntax of numbers and dates.

use learner::DateOrder;

/// The decimal separator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl DecimalMark {
    pub(crate) fn to_char(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub(crate) fn to_opposite(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    pub(crate) fn to_ungrouped(self) -> Notation {
        if self == Self::Point { Notation::Point } else { Notation::Comma }
    }
}

/// How a column writes its numbers or dates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Point,
    Comma,
    /// With this decimal separator, and optional thousands separators.
    Grouped(DecimalMark),
    Date(DateOrder),
}

impl Notation {
    /// Parses a number. Missing-value tokens and dates give `None`; `ValueFormat` parses those.
    pub fn read(self, text: &str) -> Option<f64> {
        match self {
            Self::Point => text.trim().parse().ok(),
            Self::Comma if text.contains('.') => None,
            Self::Comma => Self::Point.read(&text.replace(',', ".")),
            Self::Grouped(separator) => {
                let ungrouped = separator.to_ungrouped();
                ungrouped
                    .read(text)
                    .or_else(|| ungrouped.read(&remove_grouping(text, separator.to_char())?))
            }
            Self::Date(_) => None,
        }
    }

    /// Describes the accepted text, for error messages.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Point | Self::Grouped(DecimalMark::Point) => "a plain number such as 1234.5",
            Self::Comma | Self::Grouped(DecimalMark::Comma) => "a plain number such as 1234,5",
            Self::Date(order) => order.expected(),
        }
    }
}

/// Removes the thousands separators, if the integer part is in groups of three digits.
fn remove_grouping(text: &str, decimal_separator: char) -> Option<String> {
    let integer = text.trim_start_matches(['-', '+']).split(decimal_separator).next()?;
    let separator = integer.chars().find(|c| ",.'’ \u{a0}\u{202f}".contains(*c))?;
    let (first_group, other_groups) = integer.split_once(separator)?;
    let is_grouped = (1..=3).contains(&first_group.len())
        && !first_group.starts_with('0')
        && other_groups.split(separator).all(|group| group.len() == 3)
        && integer.chars().all(|c| c == separator || c.is_ascii_digit());
    is_grouped.then(|| text.replacen(separator, "", integer.matches(separator).count()))
}

/// Whether `separator` could be a thousands separator in `number`, as in `1,234` but not `0,123`.
pub fn may_separate_thousands(number: &str, separator: char) -> bool {
    number.trim_start_matches(['-', '+']).split_once(separator).is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
    })
}

/// Whether `text` is an integer with a leading zero, such as `07`.
pub fn is_zero_padded(text: &[u8]) -> bool {
    text.len() > 1 && text[0] == b'0' && text.iter().all(u8::is_ascii_digit)
}

/// Whether `text` is a number with a currency or a unit, such as `$1,234.50`, `45%` or `12 kg`.
pub fn is_formatted_number(text: &str) -> bool {
    let is_currency = |c: char| "$€£¥₹".contains(c);
    let text = text.trim_start_matches(|c: char| is_currency(c) || "-−(<>~ ".contains(c));
    let unit = text
        .trim_start_matches(|c: char| c.is_numeric() || c.is_whitespace() || ".,'’".contains(c));
    let number = &text[..text.len() - unit.len()];
    // A quarter or a week, as in `1981 Q1`, is not a unit, though `m2` is.
    let is_period = unit.starts_with(char::is_uppercase) && unit.ends_with(char::is_numeric);
    let is_unit_word = number.ends_with(char::is_whitespace)
        && !unit.contains(' ')
        && unit.len() <= 8
        && !is_period;
    let is_version =
        number.matches('.').count() > 1 && number.split('.').skip(1).any(|part| part.len() < 3);
    number.starts_with(char::is_numeric)
        && !is_version
        && (is_unit_word || unit.chars().all(|c| is_currency(c) || "%)".contains(c)))
}
