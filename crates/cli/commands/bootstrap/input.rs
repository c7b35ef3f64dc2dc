//! The rows of the file that are resampled, arm by arm.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use bootstrap::Labels;
use stacking::text;
use table::{SampleTable, StringColumn, has_totals_row, suggest_name};

use super::BootstrapArgs;
use crate::output::terminal::print_table_warnings;

pub struct BootstrapInput {
    /// The values of each column, with the treatment's rows before the control's.
    pub columns: Vec<Vec<f64>>,
    /// The treatment and the control, or one arm without a name.
    pub arms: Vec<Arm>,
    pub groups: Option<Labels>,
    pub strata: Option<Labels>,
    /// Rows with a missing value in a column that is used.
    pub missing_row_count: usize,
    /// Rows of arms that are not compared.
    pub excluded_row_count: usize,
}

pub struct Arm {
    pub name: String,
    pub rows: Range<usize>,
}

impl BootstrapInput {
    pub fn read(args: &BootstrapArgs) -> Result<Self> {
        let label_columns = [&args.by, &args.group, &args.strata];
        let label_names: Vec<String> = label_columns.into_iter().flatten().cloned().collect();
        let SampleTable { columns, labels, row_count, complete_rows, warnings } =
            SampleTable::read(&args.csv.open(&args.file)?, &args.column, &label_names)?;
        print_table_warnings(&warnings);
        for (name, values) in args.column.iter().zip(&columns) {
            if let Some(row) = values.iter().position(|value| value.is_infinite()) {
                bail!("{name:?} is infinite in row {} below the header", row + 1);
            }
        }
        let &last_row =
            complete_rows.last().context("no row has a value in every column that is used")?;
        ensure!(
            !has_totals_row(&Vec::from_iter(columns.iter().map(|values| &values[..=last_row]))),
            "row {} below the header holds the totals of the others; delete it",
            last_row + 1
        );
        let mut labels = labels.iter();
        let [by, group, strata] =
            label_columns.map(|name| name.as_ref().and_then(|_| labels.next()));
        let (selected_rows, arms) = match by.zip(args.control.as_deref()) {
            Some((by, control)) => {
                select_arms(by, &complete_rows, args.treatment.as_deref(), control)?
            }
            None => (
                complete_rows.clone(),
                vec![Arm { name: String::new(), rows: 0..complete_rows.len() }],
            ),
        };
        Ok(Self {
            columns: columns
                .iter()
                .map(|column| selected_rows.iter().map(|&row| column[row]).collect())
                .collect(),
            arms,
            // Identifiers are case-sensitive, unlike category names.
            groups: group.map(|ids| Labels::new(selected_rows.iter().map(|&row| ids.get(row)))),
            strata: strata.map(|column| {
                Labels::new(
                    selected_rows.iter().map(|&row| text::normalize_category(column.get(row))),
                )
            }),
            missing_row_count: row_count - complete_rows.len(),
            excluded_row_count: complete_rows.len() - selected_rows.len(),
        })
    }

    pub fn row_count(&self) -> usize {
        self.columns[0].len()
    }

    /// One arm's values in one column.
    pub fn values(&self, arm: usize, column: usize) -> &[f64] {
        &self.columns[column][self.arms[arm].rows.clone()]
    }

    pub fn count_groups(&self, arm: &Arm) -> Option<usize> {
        Some(Labels::new(&self.groups.as_ref()?.codes()[arm.rows.clone()]).distinct())
    }
}

/// The rows of the treatment and then those of the control.
fn select_arms(
    by: &StringColumn,
    rows: &[usize],
    treatment: Option<&str>,
    control: &str,
) -> Result<(Vec<usize>, Vec<Arm>)> {
    let arm_labels = Labels::new(rows.iter().map(|&row| text::normalize_category(by.get(row))));
    let rows_with_codes =
        || rows.iter().copied().zip(arm_labels.codes().iter().map(|&code| code as usize));
    let mut names = Vec::new();
    for (row, code) in rows_with_codes() {
        names.extend((code == names.len()).then(|| by.get(row)));
    }
    let find_arm = |name: &str| match names
        .iter()
        .position(|other| text::normalize_category(other) == text::normalize_category(name))
    {
        None => bail!("no complete row is in the arm {name:?}; {}", suggest_name(name, &names)),
        Some(code) => Ok(code),
    };
    let control = find_arm(control)?;
    let treatment = match (treatment, names.len()) {
        (Some(name), _) => find_arm(name)?,
        (None, 1) => bail!("all complete rows are in the control arm"),
        (None, 2) => 1 - control,
        (None, arm_count) => bail!("there are {arm_count} arms; select one with --treatment"),
    };
    ensure!(treatment != control, "the treatment and the control are the same arm");
    let mut selected_rows = Vec::new();
    let arms = [treatment, control].map(|arm| {
        let start = selected_rows.len();
        selected_rows
            .extend(rows_with_codes().filter(|&(_, code)| code == arm).map(|(row, _)| row));
        Arm { name: names[arm].to_owned(), rows: start..selected_rows.len() }
    });
    Ok((selected_rows, arms.into()))
}
