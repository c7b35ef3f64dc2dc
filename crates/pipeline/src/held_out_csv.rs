//! Held-out predictions as CSV.

use std::io::Write;

use stacking::{HeldOut, Stack, Target};
use table::write::{self, RecordWriter};

use crate::error::Result;
use crate::predict::write_prediction;
use crate::train::TrainingResult;

impl TrainingResult {
    /// Writes a record for each row of the source table: the target, the held-out prediction, its
    /// probabilities, and each member's scores. Fields are empty where a row has no target or score.
    /// Returns the number of fields that were escaped as spreadsheet formulas.
    pub fn write_held_out(&self, out: &mut dyn Write) -> Result<usize> {
        let (data, held_out) = (&self.input.data, self.held_out());
        let schema = data.schema();
        let mut score_sets = Vec::from_iter(schema.classes().map(|_| ("p", held_out)));
        if let Some(stack) = self.model.downcast::<Stack>() {
            let names = stack.members().iter().map(|member| member.name.as_str());
            score_sets.extend(names.zip(stack.held_out().unwrap_or_default()));
        }
        let names = self.get_held_out_header(&score_sets);
        let escaped_name_count = write::header(out, &names)?;

        let write_empty =
            |record: &mut RecordWriter, count| (0..count).for_each(|_| _ = record.text(""));
        let escaped_field_count = write::rows(out, self.input.row_map.len(), |index, record| {
            let Some(row) = self.input.row_map[index].map(|row| row as usize) else {
                return write_empty(record, names.len());
            };
            match (data.target(), schema.classes()) {
                (Target::Values(values), _) => record.number(values[row]),
                (Target::Classes(codes), classes) => {
                    record.text(classes.map_or("", |classes| &classes.names()[codes[row] as usize]))
                }
            };
            match held_out.get(row) {
                Some(scores) => write_prediction(record, schema, scores),
                None => write_empty(record, 1),
            }
            for (_, held_out) in &score_sets {
                match held_out.get(row) {
                    Some(scores) => _ = record.numbers(scores),
                    None => write_empty(record, schema.outputs()),
                }
            }
        })?;
        Ok(escaped_name_count + escaped_field_count)
    }

    fn get_held_out_header(&self, score_sets: &[(&str, &HeldOut)]) -> Vec<String> {
        let schema = self.model.schema();
        let mut names = vec!["prediction".to_owned()];
        for (prefix, _) in score_sets {
            match schema.classes() {
                Some(classes) => {
                    names.extend(classes.names().iter().map(|class| format!("{prefix}_{class}")));
                }
                None => names.push((*prefix).to_owned()),
            }
        }
        let has_collision = names.iter().any(|name| name == schema.target());
        names.insert(0, if has_collision { "target" } else { schema.target() }.to_owned());
        names
    }
}
