//! Resolves each feature column of a training table to its kind and its values.

use std::sync::Arc;

use learner::{Column, ColumnKind, DateOrder, TextFormat};
use rayon::prelude::*;

use crate::column::buffer::{ColumnBuffer, ParseMode};
use crate::column::dates::{center_window, estimate_year_range, is_inferred_century};
use crate::column::dictionary::DictionaryColumn;
use crate::column::format::ValueFormat;
use crate::column::identifier::{
    hashes_prove_identifier, is_numeric_identifier, may_hold_long_codes,
};
use crate::column::infer::InferredType;
use crate::column::inference_error::InferenceError;
use crate::column::notation::Notation;
use crate::error::Result;
use crate::hint::Hint;
use crate::load::missing::report_inferred_tokens;
use crate::load::table::{ColumnRequest, Table};
use crate::warning::Warning;

pub struct FeatureColumn {
    pub index: usize,
    pub type_override: Option<TypeOverride>,
}

/// The type that the options require of a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeOverride {
    Categorical,
    /// A finite number in every row, unless the column is an identifier.
    Finite,
}

/// A column that becomes an input of the model.
pub struct Feature {
    pub column: Column,
    pub text_format: TextFormat,
    pub values: Vec<f64>,
    warnings: Vec<Warning>,
}

enum ColumnResolution {
    Used(Feature),
    Empty,
    Identifier,
    /// Not yet an `Error`, because finding the line takes a pass and only the first is reported.
    Rejected {
        row: usize,
        problem: String,
        hint: Hint,
    },
}

impl FeatureColumn {
    /// The fastest mode that fits the sample.
    pub fn select_mode(&self, table: &Table<'_>) -> ParseMode {
        let (inferrer, sample) = (table.inferrer(), table.sample(self.index));
        match inferrer.infer_type(sample) {
            _ if self.type_override == Some(TypeOverride::Categorical) => ParseMode::Dictionary,
            InferredType::Numeric(format) | InferredType::Date(format, _)
                if !format.text_format.inferred_missing_tokens.is_empty() =>
            {
                ParseMode::Dictionary
            }
            // Only the whole column distinguishes `dd/mm/yy` from `yy/mm/dd`.
            InferredType::Date(format, two_digit_years)
                if two_digit_years.is_none()
                    || format.notation == Notation::Date(DateOrder::MonthFirst) =>
            {
                ParseMode::for_dates(format, sample)
            }
            InferredType::Numeric(_) | InferredType::Empty => {
                ParseMode::Numeric(inferrer.default_format())
            }
            InferredType::Identifier if inferrer.text_format.missing_tokens.is_none() => {
                ParseMode::Hash
            }
            _ => ParseMode::Dictionary,
        }
    }

    fn resolve(
        &self,
        table: &Table<'_>,
        mode: &ParseMode,
        buffer: ColumnBuffer,
    ) -> ColumnResolution {
        match (buffer, mode) {
            (ColumnBuffer::Numeric(values), ParseMode::Numeric(format)) if format.is_date() => {
                let (mut format, years) = (format.clone(), estimate_year_range(&values));
                Arc::make_mut(&mut format.text_format).first_year = center_window(years);
                let warning =
                    has_two_digit_years(table, self.index).then(|| self.report_years(table, years));
                self.resolve_values(table, &format, values, Vec::from_iter(warning))
            }
            (ColumnBuffer::Numeric(values), ParseMode::Numeric(format)) => {
                self.resolve_values(table, format, values, Vec::new())
            }
            (ColumnBuffer::Hashes(_), _) => ColumnResolution::Identifier,
            (buffer, _) => self.resolve_text(table, &buffer.into_dictionary()),
        }
    }

    fn resolve_text(&self, table: &Table<'_>, column: &DictionaryColumn) -> ColumnResolution {
        if self.type_override == Some(TypeOverride::Categorical) {
            return self.resolve_categories(table, column, None);
        }
        let name = table.names()[self.index].clone();
        let reject = |error: InferenceError, hint| ColumnResolution::Rejected {
            row: column.find_row(&error.value),
            problem: error.problem,
            hint: error.hint.unwrap_or(hint),
        };
        let parse = |format: ValueFormat, years: Option<[i16; 2]>| {
            let token_warning = report_inferred_tokens(&name, column, &format.text_format);
            let warnings =
                token_warning.into_iter().chain(years.map(|years| self.report_years(table, years)));
            self.resolve_values(table, &format, column.parse_values(&format), warnings.collect())
        };
        match table.inferrer().infer_type(column) {
            InferredType::Empty => ColumnResolution::Empty,
            InferredType::Identifier => ColumnResolution::Identifier,
            InferredType::Numeric(format) => parse(format, None),
            InferredType::Date(format, two_digit_years) => parse(format, two_digit_years),
            _ if self.type_override == Some(TypeOverride::Finite) => {
                match table.inferrer().infer_number_format(column) {
                    Ok(format) if !column.collect_values(&format.text_format).is_empty() => {
                        parse(format, None)
                    }
                    Ok(format) => reject(
                        InferenceError::unparsable(column.get(0), format.notation),
                        Hint::IgnoreColumn,
                    ),
                    Err(error) => reject(error, Hint::IgnoreColumn),
                }
            }
            InferredType::Categorical => self.resolve_categories(table, column, None),
            InferredType::MixedCategorical(example) => self.resolve_categories(
                table,
                column,
                Some(Warning::MixedCategories { column: name, example }),
            ),
            InferredType::LongCodes(example) => self.resolve_categories(
                table,
                column,
                Some(Warning::LongCodes { column: name, example }),
            ),
            InferredType::Ambiguous(error) => reject(error, Hint::IgnoreOrSetCategorical),
        }
    }

    fn resolve_values(
        &self,
        table: &Table<'_>,
        format: &ValueFormat,
        values: Vec<f64>,
        warnings: Vec<Warning>,
    ) -> ColumnResolution {
        let name = table.names()[self.index].clone();
        let kind = match format.notation {
            _ if values.iter().all(|value| value.is_nan()) => return ColumnResolution::Empty,
            Notation::Date(order) => ColumnKind::Date(order),
            _ if is_numeric_identifier(&name, &values) => return ColumnResolution::Identifier,
            _ => ColumnKind::Numeric,
        };
        if self.type_override == Some(TypeOverride::Finite)
            && let Some(row) =
                values.iter().position(|value| !value.is_finite() || format.is_date())
        {
            return ColumnResolution::Rejected {
                row,
                problem: "a finite number is needed".into(),
                hint: Hint::IgnoreColumn,
            };
        }
        let text_format = format.to_stored(&values);
        ColumnResolution::Used(Feature {
            column: Column { name, kind },
            text_format,
            values,
            warnings,
        })
    }

    fn resolve_categories(
        &self,
        table: &Table<'_>,
        column: &DictionaryColumn,
        warning: Option<Warning>,
    ) -> ColumnResolution {
        let text_format = TextFormat::clone(&table.inferrer().text_format);
        let (levels, values) = column.encode_categories(&column.build_missing_test(&text_format));
        if levels.is_empty() {
            return ColumnResolution::Empty;
        }
        let column = Column {
            name: table.names()[self.index].clone(),
            kind: ColumnKind::Categorical(levels),
        };
        ColumnResolution::Used(Feature {
            column,
            text_format,
            values,
            warnings: Vec::from_iter(warning),
        })
    }

    fn report_years(&self, table: &Table<'_>, [earliest, latest]: [i16; 2]) -> Warning {
        Warning::TwoDigitYears { column: table.names()[self.index].clone(), earliest, latest }
    }
}

/// Marks as failed the columns whose fast mode may disagree with inference from their text.
pub fn verify_fast_parses(
    table: &Table<'_>,
    requests: &[ColumnRequest],
    buffers: &mut [ColumnBuffer],
) {
    buffers.par_iter_mut().enumerate().for_each(|(request_index, buffer)| {
        let is_valid = match (&*buffer, &requests[request_index]) {
            (ColumnBuffer::Hashes(hashes), _) => hashes_prove_identifier(hashes),
            (ColumnBuffer::Numeric(days), (index, ParseMode::Numeric(format)))
                if format.is_date() =>
            {
                !has_two_digit_years(table, *index)
                    || is_inferred_century(estimate_year_range(days))
            }
            (ColumnBuffer::Numeric(values), _) => !may_hold_long_codes(values),
            _ => true,
        };
        if !is_valid {
            *buffer = ColumnBuffer::ParseFailed;
        }
    });
}

/// Resolves every feature column, and records a warning for those that are left out.
pub fn resolve_columns(
    table: &mut Table<'_>,
    columns: &[FeatureColumn],
    requests: &[ColumnRequest],
    buffers: Vec<ColumnBuffer>,
) -> Result<Vec<Feature>> {
    let resolve =
        |(index, buffer): (usize, _)| columns[index].resolve(table, &requests[index].1, buffer);
    let resolutions: Vec<_> =
        buffers.into_par_iter().enumerate().with_max_len(1).map(resolve).collect();
    let (mut features, mut empty, mut identifiers) = (Vec::new(), Vec::new(), Vec::new());
    for (&FeatureColumn { index, .. }, resolution) in columns.iter().zip(resolutions) {
        match resolution {
            ColumnResolution::Rejected { row, problem, hint } => {
                return Err(table.value_error(row, index, &problem).with_hint(hint));
            }
            ColumnResolution::Empty => empty.push(table.names()[index].clone()),
            ColumnResolution::Identifier => identifiers.push(table.names()[index].clone()),
            ColumnResolution::Used(mut feature) => {
                table.warnings.append(&mut feature.warnings);
                features.push(feature);
            }
        }
    }
    table.warnings.extend((!empty.is_empty()).then_some(Warning::EmptyColumns { columns: empty }));
    table.warnings.extend(
        (!identifiers.is_empty()).then_some(Warning::IdentifierColumns { columns: identifiers }),
    );
    if features.is_empty() {
        let reasons: String = table
            .collect_warnings()
            .iter()
            .map(|warning| format!("; {}", warning.to_message()))
            .collect();
        return Err(table.file_error(&format!("there is no column to learn from{reasons}")));
    }
    Ok(features)
}

fn has_two_digit_years(table: &Table<'_>, index: usize) -> bool {
    matches!(table.inferrer().infer_type(table.sample(index)), InferredType::Date(_, Some(_)))
}
