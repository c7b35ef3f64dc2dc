//! Advice that names configuration settings, which each interface words in its own way.

use std::borrow::Cow;
use std::fmt;

/// Text in which `` `name` `` or `` `name=value` `` stands for a setting. It never contains user data.
///
/// ```
/// let config = pipeline::TrainingConfig { quantiles: true, ..Default::default() };
/// let error = config.validate().unwrap_err();
/// assert!(error.to_string().starts_with("`quantiles` needs"));
/// assert!(error.format(&|name, _| format!("--{name}")).starts_with("--quantiles needs"));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hint(Cow<'static, str>);

/// Formats a setting from its name and optional value, for example as a command-line flag.
pub type FormatSetting<'a> = &'a dyn Fn(&str, Option<&str>) -> String;

impl Hint {
    pub(crate) fn new(template: impl Into<Cow<'static, str>>) -> Self {
        Self(template.into())
    }

    /// The text, with each setting formatted by `format_setting`.
    pub fn format(&self, format_setting: FormatSetting<'_>) -> String {
        let format_segment = |(index, segment): (usize, &str)| match segment.split_once('=') {
            _ if index % 2 == 0 => segment.to_owned(),
            Some((name, value)) => format_setting(name, Some(value)),
            None => format_setting(segment, None),
        };
        self.0.split('`').enumerate().map(format_segment).collect()
    }
}

impl From<table::Hint> for Hint {
    fn from(hint: table::Hint) -> Self {
        Self::new(hint.to_template())
    }
}

pub(crate) fn append_hint(
    message: String,
    hint: Option<Hint>,
    format_setting: FormatSetting<'_>,
) -> String {
    hint.into_iter()
        .fold(message, |message, hint| format!("{message}; {}", hint.format(format_setting)))
}

/// Formats a setting as the library's messages do.
pub(crate) fn format_field(name: &str, value: Option<&str>) -> String {
    value.map_or_else(|| format!("`{name}`"), |value| format!("`{name}={value}`"))
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
