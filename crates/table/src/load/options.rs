//! The options for reading a training table.

/// The learning task of a target column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskKind {
    /// The target is a number.
    Regression,
    /// The target is a class name, even if it is written as a number.
    Classification,
}

/// How to read a training file. Every column that is not named here is an input, of the kind that
/// its values suggest. The [crate's page](crate) has an example.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub(super) target: String,
    pub(super) task: Option<TaskKind>,
    pub(super) positive: Option<String>,
    pub(super) weight: Option<String>,
    pub(super) group: Option<String>,
    pub(super) time: Option<String>,
    pub(super) ignored: Vec<String>,
    pub(super) categorical: Vec<String>,
    pub(super) numbers_only: bool,
}

impl ReadOptions {
    /// Reads the column of this name as the target.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    /// Without a task, a target of text, of codes or of exactly two values means classification.
    pub fn task(self, task: impl Into<Option<TaskKind>>) -> Self {
        Self { task: task.into(), ..self }
    }

    /// Makes one of two classes the second, which is the one that average precision is about.
    pub fn positive(self, class: impl Into<Option<String>>) -> Self {
        Self { positive: class.into(), ..self }
    }

    /// Takes the rows' weights from a column.
    pub fn weight(self, name: impl Into<Option<String>>) -> Self {
        Self { weight: name.into(), ..self }
    }

    /// Takes the rows' groups from a column, which is then not an input.
    pub fn group(self, name: impl Into<Option<String>>) -> Self {
        Self { group: name.into(), ..self }
    }

    /// Takes the rows' times from a column of numbers or dates, which stays an input unless ignored.
    pub fn time(self, name: impl Into<Option<String>>) -> Self {
        Self { time: name.into(), ..self }
    }

    /// Excludes columns from the inputs.
    pub fn ignore(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.ignored.extend(names.into_iter().map(Into::into));
        self
    }

    /// Reads columns as categories, whatever their values.
    pub fn categorical(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.categorical.extend(names.into_iter().map(Into::into));
        self
    }

    /// Requires a finite number in the target and in every input, as for a table of predictions.
    /// Rows without a target and identifiers are still left out.
    pub fn numbers_only(self) -> Self {
        Self { numbers_only: true, task: Some(TaskKind::Regression), ..self }
    }
}
