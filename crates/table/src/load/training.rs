//! Reads a training table.

use learner::{Column, Data, Schema, TextFormat};
use rayon::prelude::*;

use crate::column::buffer::ParseMode;
use crate::csv::bytes::CsvSource;
use crate::error::Result;
use crate::load::features::{resolve_columns, verify_fast_parses};
use crate::load::group_time::{read_groups, read_ignored_columns, read_times};
use crate::load::options::ReadOptions;
use crate::load::roles::ColumnRoles;
use crate::load::table::Table;
use crate::load::target::TargetColumn;
use crate::load::weights::parse_weights;
use crate::warning::Warning;

/// The contents of a training table.
#[derive(Debug)]
pub struct TrainingTable {
    /// The rows that have a target.
    pub data: Data,
    /// For each row of the file, whether it is in `data`.
    pub used: Vec<bool>,
    /// What was left out, or read in a way that the caller may not expect.
    pub warnings: Vec<Warning>,
    /// The weight column as written, for the rows in `data`, which rescales its own weights.
    pub raw_weights: Option<Vec<f64>>,
    /// The ignored columns that hold dates, or repeated categories or integers, for the rows in `data`.
    pub ignored_columns: Vec<(Column, Vec<f64>)>,
}

impl ReadOptions {
    /// Reads a table with these options.
    pub fn read(&self, source: &CsvSource) -> Result<TrainingTable> {
        let expected_names = [&self.target]
            .into_iter()
            .chain([&self.weight, &self.group, &self.time].into_iter().flatten())
            .chain(&self.ignored)
            .chain(&self.categorical);
        let mut table =
            Table::open(source, &expected_names.map(String::as_str).collect::<Vec<_>>())?;
        let roles = ColumnRoles::resolve(self, &mut table)?;

        let select_mode =
            |index: usize| (roles.features[index].index, roles.features[index].select_mode(&table));
        let mut requests: Vec<_> =
            (0..roles.features.len()).into_par_iter().map(select_mode).collect();
        requests.extend(
            roles
                .weight
                .map(|index| (index, ParseMode::Numeric(table.inferrer().default_format()))),
        );
        requests.push((roles.target, TargetColumn::select_mode(&table, roles.target, roles.task)));
        let mut buffers = table.read_columns(&requests)?;
        let target_buffer = buffers.swap_remove(requests.len() - 1);
        let mut target = TargetColumn::infer(&mut table, roles.target, target_buffer, roles.task)?;
        target.drop_missing_rows(&mut table, &mut buffers)?;
        self.positive.iter().try_for_each(|class| target.set_positive_class(&table, class))?;

        verify_fast_parses(&table, &requests, &mut buffers[..roles.features.len()]);
        table.reparse_failed_columns(&requests, &mut buffers)?;
        let raw_weights = roles
            .weight
            .and_then(|index| Some(parse_weights(&table, index, buffers.pop()?)))
            .transpose()?;
        let groups = roles.group.map(|index| read_groups(&mut table, index)).transpose()?;
        let times = roles.time.map(|index| read_times(&mut table, index)).transpose()?;
        let features = resolve_columns(&mut table, &roles.features, &requests, buffers)?;
        let ignored_columns = read_ignored_columns(&mut table, &roles.ignored)?;

        let build_data = || {
            let target_name = &table.names()[roles.target];
            let columns = features.iter().map(|feature| feature.column.clone()).collect();
            let mut schema = Schema::new(columns, target_name.clone(), target.classes.clone())?;
            for &index in roles.group.iter().chain(&roles.ignored) {
                schema.set_text_format(
                    &table.names()[index],
                    TextFormat::clone(&table.inferrer().text_format),
                );
            }
            schema.set_text_format(target_name, target.text_format.clone());
            let mut values = Vec::new();
            for feature in features {
                schema.set_text_format(&feature.column.name, feature.text_format);
                values.push(feature.values);
            }
            let data = Data::new(schema, values, target.into_target())?;
            let data = raw_weights.iter().cloned().try_fold(data, Data::with_weights)?;
            let data = groups.into_iter().try_fold(data, Data::with_groups)?;
            times.into_iter().try_fold(data, Data::with_times)
        };
        let data = build_data().map_err(|error| table.file_error(&error.to_string()))?;
        let used = table.row_mask.as_ref().map_or_else(Vec::new, |mask| mask.as_slice().to_vec());
        Ok(TrainingTable {
            data,
            used,
            warnings: table.collect_warnings(),
            raw_weights,
            ignored_columns,
        })
    }
}
