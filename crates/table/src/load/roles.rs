//! Resolves the column names in the options to the role of each column.

use crate::column::infer::InferredType;
use crate::error::Result;
use crate::load::features::{FeatureColumn, TypeOverride};
use crate::load::options::{ReadOptions, TaskKind};
use crate::load::table::Table;
use crate::warning::Warning;

/// Column indices by role.
pub struct ColumnRoles {
    pub target: usize,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub features: Vec<FeatureColumn>,
    pub ignored: Vec<usize>,
    /// The task, if the options determine it.
    pub task: Option<TaskKind>,
}

impl ColumnRoles {
    pub fn resolve(options: &ReadOptions, table: &mut Table<'_>) -> Result<Self> {
        let column_count = table.names().len();
        let target = table.find_column(&options.target)?;
        let find =
            |name: &Option<String>| name.as_deref().map(|name| table.find_column(name)).transpose();
        let (weight, group, time) =
            (find(&options.weight)?, find(&options.group)?, find(&options.time)?);
        let build_mask = |names: &[String]| -> Result<Vec<bool>> {
            let mut mask = vec![false; column_count];
            for name in names {
                table.find_all_columns(name)?.into_iter().for_each(|index| mask[index] = true);
            }
            Ok(mask)
        };
        let (is_ignored, is_categorical) =
            (build_mask(&options.ignored)?, build_mask(&options.categorical)?);
        if [weight, group, time].contains(&Some(target)) || is_ignored[target] {
            let problem = "the target can't also be ignored or be the weight, group or time";
            return Err(table.column_error(target, problem));
        }
        let is_feature = |&index: &usize| {
            ![Some(target), weight, group].contains(&Some(index)) && !is_ignored[index]
        };
        let mut features = Vec::new();
        for index in (0..column_count).filter(is_feature) {
            if !table.names()[index].is_empty() {
                // Rejects a duplicate name.
                table.find_column(&table.names()[index])?;
                let type_override = (is_categorical[index].then_some(TypeOverride::Categorical))
                    .or(options.numbers_only.then_some(TypeOverride::Finite));
                features.push(FeatureColumn { index, type_override });
            } else if table.inferrer().infer_type(table.sample(index)) != InferredType::Empty {
                table.warnings.push(Warning::UnnamedColumn { column_number: index + 1 });
            }
        }
        let task = options.task.or(is_categorical[target].then_some(TaskKind::Classification));
        let ignored = (0..column_count).filter(|&index| is_ignored[index]).collect();
        Ok(Self { target, weight, group, time, features, ignored, task })
    }
}
