//! The role of each column of a training table.

use serde::{Deserialize, Serialize};
use table::{CsvSource, ReadOptions, TrainingTable};

use crate::error::Result;

/// Which column is the target, and which have another role than input.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnConfig {
    /// The column to predict.
    pub target: String,
    /// By default, classification if the target is text or has two values.
    pub task: Option<TaskKind>,
    /// The positive one of two classes. By default, the second in sorted order.
    pub positive: Option<String>,
    /// A column of row weights.
    pub weight: Option<String>,
    /// A column that counts how often each row occurred, in an aggregated table.
    pub count: Option<String>,
    /// A column whose equal values keep rows together in folds and bags. It is not an input.
    pub group: Option<String>,
    /// A column of numbers or dates. Rows are then scored by models of earlier rows only.
    pub time: Option<String>,
    /// Turns off the detection of a group column.
    pub no_group: bool,
    /// Turns off the detection of a time column.
    pub no_time: bool,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to read as categories.
    pub categorical: Vec<String>,
}

/// The kind of target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are standard, and clap would print the comments")]
pub enum TaskKind {
    Regression,
    Classification,
}

impl ColumnConfig {
    /// Reads a training table.
    pub fn read(&self, source: &CsvSource) -> Result<TrainingTable> {
        let task = self.task.map(|task| match task {
            TaskKind::Regression => table::TaskKind::Regression,
            TaskKind::Classification => table::TaskKind::Classification,
        });
        let options = ReadOptions::new(&self.target)
            .task(task)
            .positive(self.positive.clone())
            .weight(self.count.clone().or(self.weight.clone()))
            .group(self.group.clone())
            .time(self.time.clone())
            .ignore(&self.ignore)
            .categorical(&self.categorical);
        Ok(options.read(source)?)
    }
}
