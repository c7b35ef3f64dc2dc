//! The schema of a model's inputs and target.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::schema::column::{Column, DEFAULT_TEXT_FORMAT};
use crate::schema::levels::Levels;
use crate::schema::profile::TrainingProfile;
use crate::schema::text_format::TextFormat;

/// The names and kinds of a model's inputs and target. A model file carries its schema, so new rows
/// are read as the training rows were.
///
/// ```
/// let data = learner::laws::table(10, Some(2), 1)?;
/// let colour = &data.schema().columns()[data.schema().position("colour")?];
/// assert_eq!((colour.parse_value("blue")?, colour.format_value(2.0)), (Some(2.0), "blue".into()));
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Schema {
    columns: Vec<Column>,
    target: String,
    classes: Option<Levels>,
    profile: Option<TrainingProfile>,
    /// The formats that differ from the default, by column name.
    text_formats: BTreeMap<String, TextFormat>,
    #[serde(skip)]
    indices: OnceLock<HashMap<String, usize>>,
}

impl Schema {
    /// A schema for classification if there are `classes`, else for regression.
    pub fn new(columns: Vec<Column>, target: String, classes: Option<Levels>) -> Result<Self> {
        Levels::distinct("columns", columns.iter().map(|column| &column.name))?;
        Ok(Self {
            columns,
            target,
            classes,
            profile: None,
            text_formats: BTreeMap::new(),
            indices: OnceLock::new(),
        })
    }

    /// The inputs, in the order that rows hold them.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index of the column with this name.
    pub fn position(&self, name: &str) -> Result<usize> {
        let names = self.columns.iter().map(|column| column.name.clone());
        let indices = self.indices.get_or_init(|| names.zip(0..).collect());
        indices.get(name).copied().ok_or_else(|| Error::UnknownColumn(name.to_owned()))
    }

    /// The name of the target.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The classes, unless the task is regression.
    pub fn classes(&self) -> Option<&Levels> {
        self.classes.as_ref()
    }

    /// Statistics of the training table, if they were recorded. They do not affect equality.
    pub fn profile(&self) -> Option<&TrainingProfile> {
        self.profile.as_ref()
    }

    /// Records statistics of the training table.
    pub fn with_profile(self, profile: TrainingProfile) -> Result<Self> {
        Error::check_length("column profiles", profile.columns.len(), self.columns.len())?;
        Ok(Self { profile: Some(profile), ..self })
    }

    /// The parsing rules of the input, target or group column with this name.
    pub fn text_format(&self, name: &str) -> &TextFormat {
        self.text_formats.get(name).unwrap_or(&DEFAULT_TEXT_FORMAT)
    }

    /// Records the parsing rules of the column with this name. They do not affect equality.
    pub fn set_text_format(&mut self, name: &str, format: TextFormat) {
        if format == DEFAULT_TEXT_FORMAT {
            self.text_formats.remove(name);
        } else {
            self.text_formats.insert(name.to_owned(), format);
        }
    }

    /// The number of scores for each row: one for each class, or 1 in regression.
    pub fn outputs(&self) -> usize {
        self.classes().map_or(1, Levels::len)
    }

    /// Fails unless `other` has the same columns, in the same order, with the same categories.
    pub fn check_columns(&self, other: &Self) -> Result<()> {
        Error::check_length("columns", other.columns.len(), self.columns.len())?;
        let Some((expected, found)) = self.columns.iter().zip(&other.columns).find(|(a, b)| a != b)
        else {
            return Ok(());
        };
        Err(Error::other(match expected.name == found.name {
            true => format!("column {:?} has another kind, or other categories", expected.name),
            false => format!("got column {:?} instead of {:?}", found.name, expected.name),
        }))
    }

    /// Fails unless it also has the same target, with the same classes.
    pub fn check_same(&self, other: &Self) -> Result<()> {
        self.check_columns(other)?;
        // The same text would be a different date for each.
        let has_other_century = |column: &&Column| {
            self.text_format(&column.name).first_year != other.text_format(&column.name).first_year
        };
        if let Some(Column { name, .. }) = self.columns.iter().find(has_other_century) {
            return Err(Error::other(format!(
                "column {name:?} reads two-digit years in another century"
            )));
        }
        let (expected, name) = (&self.target, &other.target);
        match (expected == name, self.classes == other.classes) {
            (true, true) => Ok(()),
            (true, false) => Err(Error::other(format!("the classes of {expected:?} differ"))),
            _ => Err(Error::other(format!("got the target {name:?} instead of {expected:?}"))),
        }
    }

    /// The schema of the columns at these indices.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        let count = self.columns.len();
        let column = |&index: &usize| {
            let out_of_range =
                || Error::invalid("a column's index", index, format!("below {count}"));
            self.columns.get(index).cloned().ok_or_else(out_of_range)
        };
        self.with_columns(indices.iter().map(column).collect::<Result<_>>()?)
    }

    /// A schema with other inputs and no profile. It keeps the target, the classes and the text
    /// formats.
    pub fn with_columns(&self, columns: Vec<Column>) -> Result<Self> {
        let schema = Self::new(columns, self.target.clone(), self.classes.clone())?;
        Ok(Self { text_formats: self.text_formats.clone(), ..schema })
    }

    /// A copy in which the inputs and the target have these names and keep their text formats.
    pub(crate) fn rename(&self, names: Vec<String>, target: String) -> Result<Self> {
        let rename = |(column, name): (&Column, _)| Column { name, kind: column.kind.clone() };
        let columns = self.columns.iter().zip(names.iter().cloned()).map(rename).collect();
        let mut renamed = Self::new(columns, target.clone(), self.classes.clone())?;
        let old_names = self.columns.iter().map(|column| &column.name).chain([&self.target]);
        for (old_name, name) in old_names.zip(names.iter().chain([&target])) {
            renamed.set_text_format(name, self.text_format(old_name).clone());
        }
        Ok(renamed)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        (&self.columns, &self.target, &self.classes)
            == (&other.columns, &other.target, &other.classes)
    }
}
