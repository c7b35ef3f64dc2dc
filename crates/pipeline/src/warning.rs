use std::fmt;

use serde::{Serialize, Serializer};

use crate::format::format_count;
use crate::hint::{FormatSetting, Hint, append_hint, format_field};
use crate::structure::candidates::StructureKind;

/// A condition that did not stop the operation, but that affects how to read its result.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// Copies of rows were merged, so that they are held out together.
    DuplicateRows {
        /// The rows that repeat an earlier one.
        copy_count: usize,
        /// The rows that remain.
        distinct_row_count: usize,
    },
    /// Whole-number weights on an aggregated table were taken as counts.
    WeightsReadAsCounts {
        /// The rows of the table.
        row_count: usize,
        /// The sum of the counts.
        total_count: usize,
    },
    /// Shuffled rows score better than new groups or later times do, so the latter score is reported.
    StructureDetected {
        /// Whether the column holds groups or times.
        structure: StructureKind,
        /// Its name.
        column: String,
    },
    /// Rare categories count as missing, so that the model file does not name them.
    RareCategories {
        /// The column.
        column: String,
        /// The categories that were removed.
        category_count: usize,
        /// Their rows.
        row_count: usize,
        /// The rows that a category needs.
        min_row_count: usize,
    },
    /// A regression target has so few values that they may be class codes.
    FewTargetValues {
        /// The distinct values.
        value_count: usize,
    },
    /// The table is too wide for the default stack's linear member.
    LinearMemberOmitted {
        /// The terms that it would have.
        term_count: usize,
        /// The limit.
        max_term_count: usize,
    },
    /// Rows lie far outside a column's training range.
    OutOfRange {
        /// The column.
        column: String,
        /// The rows.
        row_count: usize,
        /// The approximate training minimum, formatted as the column's values are.
        min: String,
        /// The approximate training maximum.
        max: String,
    },
    /// Rows lack a value that every training row had.
    NewMissingValues {
        /// The column.
        column: String,
        /// The rows.
        row_count: usize,
    },
    /// The test table lacks the model's group column, so its rows were resampled independently.
    GroupColumnAbsent {
        /// The column.
        column: String,
    },
    /// A metric has no value on some bootstrap resamples.
    UndefinedMetric {
        /// Its name.
        metric: &'static str,
        /// The resamples without a value.
        undefined_count: usize,
        /// All resamples.
        replicate_count: usize,
    },
    /// A warning from reading the table.
    #[serde(untagged)]
    Table(table::Warning),
}

impl Warning {
    /// The message, with each setting that it names formatted by `format_setting`.
    pub fn format(&self, format_setting: FormatSetting<'_>) -> String {
        append_hint(self.description(), self.hint(), format_setting)
    }

    /// Whether the text of a [`TrainingSummary`](crate::TrainingSummary) includes it, because it
    /// explains the scores.
    pub fn is_in_summary(&self) -> bool {
        matches!(
            self,
            Self::DuplicateRows { .. }
                | Self::WeightsReadAsCounts { .. }
                | Self::StructureDetected { .. }
                | Self::FewTargetValues { .. }
        )
    }

    /// The message without advice on settings.
    pub fn description(&self) -> String {
        let format_rows = |count: &usize| format_count(*count, "row", "rows");
        match self {
            Self::DuplicateRows { copy_count, distinct_row_count } => format!(
                "{} are duplicates, more than chance explains; each is held out together with its \
                 original, which leaves {distinct_row_count} distinct rows",
                format_rows(copy_count)
            ),
            Self::WeightsReadAsCounts { row_count, total_count } => format!(
                "the table is aggregated and its weights are whole numbers, so its {row_count} rows \
                 are read as counts of {total_count} rows"
            ),
            Self::StructureDetected { structure: StructureKind::Group, column } => format!(
                "rows with the same {column:?} belong together, so the shuffled score holds only \
                 for groups that are in the training table"
            ),
            Self::StructureDetected { structure: StructureKind::Time, column } => format!(
                "rows that are close in {column:?} are alike, so the shuffled score holds only \
                 within the training period"
            ),
            Self::RareCategories { column, category_count, row_count, min_row_count } => format!(
                "{} of {column:?} with fewer than {min_row_count} rows each count as missing, in {}, \
                 so that the model file does not name them",
                format_count(*category_count, "category", "categories"),
                format_rows(row_count)
            ),
            Self::FewTargetValues { value_count } => {
                format!(
                    "the target has only {value_count} whole numbers, and is fitted by regression"
                )
            }
            Self::LinearMemberOmitted { term_count, max_term_count } => format!(
                "left out the linear member: it allows {max_term_count} terms, and this table has {term_count}"
            ),
            Self::OutOfRange { column, row_count, min, max } => format!(
                "{column:?} is far outside its training range, about {min} to {max}, in {}",
                format_rows(row_count)
            ),
            Self::NewMissingValues { column, row_count } => {
                format!(
                    "{column:?} is missing in {}, but was never missing in training",
                    format_rows(row_count)
                )
            }
            Self::GroupColumnAbsent { column } => format!(
                "the table lacks the group column {column:?}, so the intervals assume independent rows"
            ),
            Self::UndefinedMetric { metric, undefined_count, replicate_count } => {
                format!("{metric} is undefined on {undefined_count} of {replicate_count} resamples")
            }
            Self::Table(warning) => warning.to_message(),
        }
    }

    /// The settings that address it, if there are any.
    pub fn hint(&self) -> Option<Hint> {
        Some(Hint::new(match self {
            Self::WeightsReadAsCounts { .. } => "`count` says so explicitly",
            Self::StructureDetected { structure: StructureKind::Group, .. } => {
                "`group` also fits the model for new groups, and `no_group` turns this check off"
            }
            Self::StructureDetected { structure: StructureKind::Time, .. } => {
                "`time` also fits the model for later rows, and `no_time` turns this check off"
            }
            Self::FewTargetValues { .. } => "if they are classes, pass `task=classification`",
            Self::Table(warning) => warning.hint()?.to_template(),
            _ => return None,
        }))
    }
}

/// A warning's fields and its formatted message, as JSON output lists them.
#[derive(Debug, Serialize)]
pub struct FormattedWarning<'a> {
    #[serde(flatten)]
    warning: &'a Warning,
    message: String,
}

impl Warning {
    /// For serialization, with each setting in the message formatted by `format_setting`.
    pub fn with_message(&self, format_setting: FormatSetting<'_>) -> FormattedWarning<'_> {
        FormattedWarning { warning: self, message: self.format(format_setting) }
    }
}

pub(crate) fn serialize_with_messages<S: Serializer>(
    warnings: &[Warning],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(warnings.iter().map(|warning| warning.with_message(&format_field)))
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(&format_field))
    }
}
