//! The target column, which determines the task and the selected rows.

use learner::{Levels, Target, TextFormat};

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::dictionary::{DictionaryColumn, DictionaryEntry, count_rows};
use crate::column::format::ValueFormat;
use crate::column::identifier::may_hold_long_codes;
use crate::column::infer::InferredType;
use crate::column::notation::is_zero_padded;
use crate::column::row_mask::RowMask;
use crate::error::Result;
use crate::hint::Hint;
use crate::load::missing::count_tokens;
use crate::load::options::TaskKind;
use crate::load::table::Table;
use crate::load::totals::has_totals_row;
use crate::message::{quote, suggest_name};
use crate::warning::{TokenCount, Warning};

/// Zero-padded integers are classes up to this many values, or with enough rows for each.
const MAX_SPARSE_CLASS_CODES: usize = 20;

/// More classes than this need enough rows for each, or a fit takes many minutes and learns little.
const MAX_SPARSE_CLASSES: usize = 2_000;

const MIN_MEAN_ROWS_PER_CLASS: usize = 5;

pub struct TargetColumn {
    pub index: usize,
    pub classes: Option<Levels>,
    /// A value or a class code for each row, with NaN for a missing target.
    pub values: Vec<f64>,
    pub text_format: TextFormat,
    /// The column's text, if it was read.
    pub text: Option<DictionaryColumn>,
}

impl TargetColumn {
    /// Classes keep their spelling, so they are read as text.
    pub fn select_mode(table: &Table<'_>, index: usize, task: Option<TaskKind>) -> ParseMode {
        let (inferrer, sample) = (table.inferrer(), table.sample(index));
        match task {
            Some(TaskKind::Regression) => ParseMode::Numeric(inferrer.default_format()),
            None if sample.entries().count() > 3
                && inferrer.infer_number_format(sample).is_ok() =>
            {
                ParseMode::UnpaddedNumeric(inferrer.default_format())
            }
            _ => ParseMode::Dictionary,
        }
    }

    /// Without a `task`, text, codes or exactly two values mean classification.
    pub fn infer(
        table: &mut Table<'_>,
        index: usize,
        buffer: ColumnBuffer,
        task: Option<TaskKind>,
    ) -> Result<Self> {
        let column = match buffer {
            ColumnBuffer::Numeric(values)
                if task.is_some() || !(has_two_values(&values) || may_hold_long_codes(&values)) =>
            {
                return Ok(Self::from_values(index, values, &table.inferrer().default_format()));
            }
            ColumnBuffer::Dictionary(column) => column,
            _ => table.read_column(index, ParseMode::Dictionary)?.into_dictionary(),
        };
        let target = Self::infer_from_text(table, index, &column, task)?;
        Ok(Self { text: Some(column), ..target })
    }

    fn infer_from_text(
        table: &mut Table<'_>,
        index: usize,
        column: &DictionaryColumn,
        task: Option<TaskKind>,
    ) -> Result<Self> {
        let inferrer = table.inferrer().clone();
        let encode_classes = |is_missing: &dyn Fn(&str) -> bool, format: &TextFormat| {
            let (classes, values) = column.encode_categories(is_missing);
            Self { index, classes: Some(classes), values, text_format: format.clone(), text: None }
        };
        let encode_text = || {
            encode_classes(&column.build_missing_test(&inferrer.text_format), &inferrer.text_format)
        };
        // Unlike in a feature, an arbitrary word among numbers is an error, since its rows would be lost.
        let infer_format = || {
            inferrer
                .infer_number_format(column)
                .map_err(|error| table.number_error(index, column, &error))
        };
        let reject =
            |problem| Err(table.column_error(index, problem).with_hint(Hint::SetClassification));
        let inferred = match task {
            Some(TaskKind::Classification) => return Ok(encode_text()),
            Some(TaskKind::Regression) => {
                let format = infer_format()?;
                return Ok(Self::from_values(index, column.parse_values(&format), &format));
            }
            None => inferrer.infer_type(column),
        };
        let (target, example) = match inferred {
            InferredType::Numeric(_) => {
                let format = infer_format()?;
                let (values, entries) =
                    (column.parse_values(&format), column.collect_values(&format.text_format));
                let is_missing = |text: &str| format.parse(text).is_some_and(f64::is_nan);
                match find_padded_code(&entries) {
                    _ if has_two_values(&values) => {
                        return Ok(encode_classes(&is_missing, &format.text_format));
                    }
                    Some(example) => {
                        (encode_classes(&is_missing, &format.text_format), example.to_owned())
                    }
                    None => return Ok(Self::from_values(index, values, &format)),
                }
            }
            InferredType::Ambiguous(error) => {
                return Err(table
                    .inference_error(index, column, &error)
                    .with_hint(Hint::SetClassification));
            }
            InferredType::Identifier | InferredType::Date(..) => {
                return reject("the target holds dates, identifiers or free text");
            }
            _ if is_high_cardinality(&Vec::from_iter(column.entries()), MAX_SPARSE_CLASSES) => {
                return reject(
                    "the target has thousands of values with few rows each, as identifiers do",
                );
            }
            InferredType::LongCodes(example) => (encode_text(), example),
            _ => return Ok(encode_text()),
        };
        table.warnings.push(Warning::ClassCodes { column: table.names()[index].clone(), example });
        Ok(target)
    }

    fn from_values(index: usize, values: Vec<f64>, format: &ValueFormat) -> Self {
        Self { index, classes: None, text_format: format.to_stored(&values), values, text: None }
    }

    /// Deselects the rows without a target, in `table` and in the `buffers` that were already read.
    pub fn drop_missing_rows(
        &mut self,
        table: &mut Table<'_>,
        buffers: &mut [ColumnBuffer],
    ) -> Result<()> {
        if let Some(row) = self.values.iter().position(|value| value.is_infinite()) {
            return Err(table.value_error(row, self.index, "the target is infinite"));
        } else if self.values.is_empty() {
            return Err(table.file_error("there are no rows below the header"));
        }
        let mask = RowMask::new(self.values.iter().map(|value| !value.is_nan()).collect());
        if mask.selected_count() == 0 {
            return Err(table.column_error(self.index, "no row has a target"));
        }
        let row_count =
            (self.values.len() - mask.selected_count()).saturating_sub(table.blank_row_count);
        if row_count > 0 {
            let (column, tokens) =
                (table.names()[self.index].clone(), self.count_missing_tokens(table)?);
            table.warnings.push(Warning::MissingTargets { column, row_count, tokens });
        }
        self.text = None;
        mask.apply(&mut self.values);
        buffers.iter_mut().for_each(|buffer| buffer.retain(&mask));
        table.row_mask = Some(mask);
        self.reject_totals_row(table, buffers)
    }

    fn count_missing_tokens(&self, table: &mut Table<'_>) -> Result<Vec<TokenCount>> {
        let rows = (0..self.values.len()).filter(|&row| self.values[row].is_nan());
        if let Some(column) = &self.text {
            return Ok(count_tokens(&mut rows.map(|row| (column.get(row), 1))));
        }
        let column = table.read_column(self.index, ParseMode::Raw)?.into_raw();
        Ok(count_tokens(&mut rows.map(|row| (column.get(row), 1))))
    }

    /// The label of a totals row may be in an unread column, so only the numbers are checked.
    fn reject_totals_row(&self, table: &Table<'_>, buffers: &[ColumnBuffer]) -> Result<()> {
        let last_row = table.row_count() - 1;
        let features = buffers.iter().filter_map(|buffer| match buffer {
            ColumnBuffer::Numeric(values) if !values[last_row].is_nan() => Some(&values[..]),
            _ => None,
        });
        if self.classes.is_none()
            && has_totals_row(&Vec::from_iter(features.chain([&self.values[..]])))
        {
            let problem = "the last row holds the totals of the others; delete it";
            return Err(table.value_error(last_row, self.index, problem));
        }
        Ok(())
    }

    /// Makes the class `name` the second of two.
    pub fn set_positive_class(&mut self, table: &Table<'_>, name: &str) -> Result<()> {
        let Some(classes) = self.classes.as_ref().filter(|classes| classes.len() == 2) else {
            return Err(
                table.column_error(self.index, "a positive class needs a target of two classes")
            );
        };
        let Some(code) = classes.find(name) else {
            let problem =
                format!("it has no class {}; {}", quote(name), suggest_name(name, classes.names()));
            return Err(table.column_error(self.index, &problem));
        };
        if code == 0 {
            self.classes =
                Some(Levels::new(classes.names().iter().rev()).expect("classes are distinct"));
            self.values.iter_mut().for_each(|code| *code = 1.0 - *code);
        }
        Ok(())
    }

    pub fn into_target(self) -> Target {
        match self.classes {
            Some(_) => Target::Classes(self.values.iter().map(|&code| code as u32).collect()),
            None => Target::Values(self.values),
        }
    }
}

/// A zero-padded value, if `entries` are integer codes and not amounts from a fixed-width file.
fn find_padded_code<'a>(entries: &[&'a DictionaryEntry]) -> Option<&'a str> {
    let mut texts = entries.iter().map(|entry| entry.text.as_str());
    let are_codes = texts.clone().all(|text| text.bytes().all(|byte| byte.is_ascii_digit()))
        && entries.len() <= MAX_SPARSE_CLASSES
        && !is_high_cardinality(entries, MAX_SPARSE_CLASS_CODES);
    texts.find(|text| are_codes && is_zero_padded(text.as_bytes()))
}

fn is_high_cardinality(entries: &[&DictionaryEntry], max_class_count: usize) -> bool {
    entries.len() > max_class_count && count_rows(entries) < MIN_MEAN_ROWS_PER_CLASS * entries.len()
}

fn has_two_values(values: &[f64]) -> bool {
    let mut values = values.iter().filter(|value| !value.is_nan());
    let first = values.next();
    let second = values.find(|&value| Some(value) != first);
    second.is_some() && values.all(|value| Some(value) == first || Some(value) == second)
}
