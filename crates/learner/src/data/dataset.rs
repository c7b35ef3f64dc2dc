//! Training data with typed labels.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Deref;

use crate::data::matrix::{Float, Matrix, to_columns};
use crate::data::table::Data;
use crate::data::target::Target;
use crate::data::task::{AnyTask, Classes, Regression};
use crate::error::{Error, Result};
use crate::schema::column::{Column, ColumnKind};
use crate::schema::date::DateOrder;
use crate::schema::definition::Schema;
use crate::schema::levels::Levels;

/// Training data, with the type of their labels.
///
/// Inputs are an `ndarray` matrix of `f32` or `f64` in any layout, with NaN for a missing value.
///
/// ```
/// use learner::Dataset;
/// use learner::ndarray::array;
///
/// let x = array![[39.1, 1.0], [46.5, 0.0], [f64::NAN, 1.0]];
/// let data = Dataset::classification(x, ["Adelie", "Gentoo", "Adelie"])?
///     .with_names(["length", "island"])?
///     .with_categorical("island", ["Biscoe", "Dream"])?
///     .with_weights([1.0, 2.0, 1.0])?
///     .with_groups(["nest 7", "nest 2", "nest 7"])?;
/// assert_eq!(data.groups(), Some(&[1, 0, 1][..]));
/// assert_eq!(data.task().labels(), ["Adelie", "Gentoo"]);
/// # Ok::<(), learner::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dataset<T> {
    data: Data,
    task: T,
}

impl Dataset<Regression> {
    /// Rows whose target is a number.
    pub fn regression(x: impl Matrix, y: impl IntoIterator<Item = impl Float>) -> Result<Self> {
        let target = Target::Values(y.into_iter().map(Float::to_f64).collect());
        Ok(Self { data: build_unnamed_data(&x, target, None)?, task: Regression })
    }
}

impl<L: Ord + Clone + Display> Dataset<Classes<L>> {
    /// Rows whose target is a label. Classes are numbered in the labels' own order.
    pub fn classification(x: impl Matrix, y: impl IntoIterator<Item = L>) -> Result<Self> {
        let y: Vec<L> = y.into_iter().collect();
        let mut codes = BTreeMap::new();
        codes.extend(y.iter().map(|label| (label, 0)));
        codes.values_mut().zip(0..).for_each(|(code, next)| *code = next);

        let target = Target::Classes(y.iter().map(|label| codes[label]).collect());
        let data =
            build_unnamed_data(&x, target, Some(Levels::distinct("classes", codes.keys())?))?;
        Ok(Self { data, task: Classes::new(codes.into_keys().cloned()) })
    }
}

impl From<Data> for Dataset<AnyTask> {
    fn from(data: Data) -> Self {
        Self { data, task: AnyTask }
    }
}

impl<T> Dataset<T> {
    /// Names the columns, which are otherwise `x0`, `x1`, and so on.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Error::check_length("column names", names.len(), self.width())?;
        let schema = self.schema().rename(names, self.schema().target().to_owned())?;
        Ok(Self { data: self.data.with_schema(schema), ..self })
    }

    /// Names the target, which is otherwise `y`. The command finds it by this name in test files.
    pub fn with_target_name(self, name: impl Into<String>) -> Result<Self> {
        let names = self.schema().columns().iter().map(|column| column.name.clone()).collect();
        let schema = self.schema().rename(names, name.into())?;
        Ok(Self { data: self.data.with_schema(schema), ..self })
    }

    /// Declares that a column holds the codes 0, 1, 2, … of these unordered categories.
    pub fn with_categorical(
        self,
        name: &str,
        categories: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Self> {
        let index = self.schema().position(name)?;
        let dataset = self.with_kind(index, ColumnKind::Categorical(Levels::new(categories)?))?;
        dataset.check_codes(index)?;
        Ok(dataset)
    }

    /// Declares that a column holds days since 1970-01-01. The model then parses text such as
    /// `2024-01-31` for it, and prints its thresholds as dates.
    pub fn with_dates(self, name: &str) -> Result<Self> {
        let index = self.schema().position(name)?;
        self.with_kind(index, ColumnKind::Date(DateOrder::YearFirst))
    }

    /// Sets the sample weights. Only their ratios matter, and a row of weight 0 has no effect.
    pub fn with_weights(self, weights: impl IntoIterator<Item = impl Float>) -> Result<Self> {
        let weights = weights.into_iter().map(Float::to_f64).collect();
        Ok(Self { data: self.data.with_weights(weights)?, ..self })
    }

    /// Sets each row's group, such as the patient of a visit, by labels of any type.
    /// Folds, bags and held-out scores then never split a group.
    pub fn with_groups(self, labels: impl IntoIterator<Item = impl Ord>) -> Result<Self> {
        Ok(Self { data: self.data.with_groups(labels)?, ..self })
    }

    /// Sets each row's time, as a number, a date or any other ordered value.
    /// Cross-validation and stacking then score rows by earlier ones alone.
    pub fn with_times(self, times: impl IntoIterator<Item = impl PartialOrd>) -> Result<Self> {
        Ok(Self { data: self.data.with_times(times)?, ..self })
    }

    /// The marker that decodes predictions.
    pub fn task(&self) -> &T {
        &self.task
    }

    fn with_kind(self, index: usize, kind: ColumnKind) -> Result<Self> {
        let mut columns = self.schema().columns().to_vec();
        columns[index].kind = kind;
        let schema = self.schema().with_columns(columns)?;
        Ok(Self { data: self.data.with_schema(schema), ..self })
    }
}

impl<T> Deref for Dataset<T> {
    type Target = Data;

    fn deref(&self) -> &Data {
        &self.data
    }
}

fn build_unnamed_data(x: &impl Matrix, target: Target, classes: Option<Levels>) -> Result<Data> {
    let x = x.view();
    let column = |index| Column { name: format!("x{index}"), kind: ColumnKind::Numeric };
    let schema = Schema::new((0..x.ncols()).map(column).collect(), "y".into(), classes)?;
    let data = Data::new(schema, to_columns(x), target)?;
    // Without columns, only the matrix knows how many rows it has.
    Error::check_length("targets", data.rows(), x.nrows())?;
    Ok(data)
}
