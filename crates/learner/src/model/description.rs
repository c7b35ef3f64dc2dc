//! Summaries of models, for display and for JSON.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::escape::escape_text;

/// A summary of a model. It prints as an indented list, with [escaped](crate::escape) text, and
/// serializes as a map.
///
/// Members that all have a `name` print as a table of their facts.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Description {
    /// Such as `tree` or `stack`.
    pub kind: String,
    /// Names in `snake_case`, with their values.
    #[serde(flatten, serialize_with = "serialize_as_map")]
    pub facts: Vec<(String, Fact)>,
    /// The nested models to list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Description>,
}

/// One value in a [`Description`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Fact {
    /// A count.
    Count(usize),
    /// A measurement.
    Number(f64),
    /// A name or a phrase.
    Text(String),
}

impl Description {
    /// A description with no facts yet.
    pub fn new(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), facts: Vec::new(), members: Vec::new() }
    }

    /// Adds a fact.
    pub fn with(mut self, name: impl Into<String>, fact: impl Into<Fact>) -> Self {
        self.facts.push((name.into(), fact.into()));
        self
    }

    /// The fact with this name.
    pub fn get(&self, name: &str) -> Option<&Fact> {
        self.facts.iter().find(|(known, _)| known == name).map(|(_, fact)| fact)
    }

    fn write_indented(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        write!(f, "{:indent$}{}", "", escape_text(&self.kind))?;
        for (index, (name, fact)) in self.facts.iter().enumerate() {
            let separator = if index == 0 { ':' } else { ',' };
            write!(f, "{separator} {} {fact}", format_name(name))?;
        }
        if self.members.iter().all(|member| member.get("name").is_some()) {
            return write_table(f, &self.members, indent + 2);
        }
        self.members.iter().try_for_each(|member| {
            writeln!(f)?;
            member.write_indented(f, indent + 2)
        })
    }
}

/// One line for each description under a header, with text left-aligned and numbers right-aligned.
fn write_table(f: &mut fmt::Formatter<'_>, rows: &[Description], indent: usize) -> fmt::Result {
    let Some(widest_row) = rows.iter().max_by_key(|row| row.facts.len()) else { return Ok(()) };
    let mut lines = vec![String::new(); rows.len() + 1];
    for (name, example) in &widest_row.facts {
        let format_cell = |row: &Description| row.get(name).map_or("-".to_owned(), Fact::to_string);
        let cells: Vec<_> =
            [format_name(name)].into_iter().chain(rows.iter().map(format_cell)).collect();
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            let padding = " ".repeat(width - cell.chars().count());
            line.extend(match example {
                Fact::Text(_) => [&cell, &padding, "  "],
                _ => [&padding, &cell, "  "],
            });
        }
    }
    lines.iter().try_for_each(|line| write!(f, "\n{:indent$}{}", "", line.trim_end()))
}

fn format_name(name: &str) -> String {
    escape_text(&name.replace('_', " "))
}

fn serialize_as_map<S: Serializer>(
    facts: &[(String, Fact)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(facts.iter().map(|(name, fact)| (name, fact)))
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_indented(f, 0)
    }
}

impl Fact {
    /// The value, unless it is text.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Count(count) => Some(count as f64),
            Self::Number(number) => Some(number),
            Self::Text(_) => None,
        }
    }
}

/// Numbers print with four significant digits, and honour width and alignment as text does.
impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Count(count) => f.pad(&count.to_string()),
            Self::Number(number) if !number.is_normal() => f.pad(&format!("{number:?}")),
            Self::Number(number) => f.pad(&match number.abs().log10().floor() as i32 {
                magnitude @ -4..=8 => format!("{number:.*}", (3 - magnitude).max(0) as usize),
                _ => format!("{number:.3e}"),
            }),
            Self::Text(ref text) => f.pad(&escape_text(text)),
        }
    }
}

impl From<usize> for Fact {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Fact {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<String> for Fact {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Fact {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
