//! The report's sections on column importance and partial dependence.

use report::{Axis, Page, Panel};
use stacking::ndarray::Array2;
use stacking::{ColumnKind, Data, Dependence, Loaded, Target};

use crate::error::Result;
use crate::format::format_number;
use crate::importance::ImportanceTable;
use crate::report::sampling::{select_most_frequent, subsample};

const MAX_IMPORTANCE_BARS: usize = 20;
const MAX_PLOTS: usize = 6;
const MAX_DEPENDENCE_ROWS: usize = 1_000;
const MAX_CLASSES: usize = 6;
const MAX_CATEGORIES: usize = 6;

pub(super) fn add_sections(
    page: &mut Page,
    data: &Data,
    model: &Loaded,
    importance: &ImportanceTable,
) -> Result<()> {
    let bars = importance.columns.iter().take(MAX_IMPORTANCE_BARS).map(|entry| {
        let error = entry.standard_error.map(|error| format!(" ± {}", format_number(error)));
        (entry.column.clone(), entry.value, format_number(entry.value) + &error.unwrap_or_default())
    });
    let truncation = (data.width() > MAX_IMPORTANCE_BARS)
        .then(|| format!(", for the first {MAX_IMPORTANCE_BARS} of {} columns", data.width()));
    page.heading("Importance")
        .text(&format!("{}{}.", importance.title, truncation.unwrap_or_default()))
        .bars(bars);

    let rows = subsample(data.sample().rows().map(|(row, _)| row), MAX_DEPENDENCE_ROWS);
    let x = Array2::from_shape_fn((rows.len(), data.width()), |(index, column)| {
        data.column(column)[rows[index]]
    });
    let outputs = select_outputs(data);
    let mut plots = Vec::new();
    for column in importance.columns.iter().take(MAX_PLOTS) {
        plots.extend(DependencePlot::new(model, &x, data.schema().position(&column.column)?)?);
    }
    // A common scale shows which effects are large.
    let scores = plots.iter().flat_map(|plot| {
        outputs.iter().flat_map(|(output, _)| plot.scores.column(*output).to_vec())
    });
    let title = match &outputs[..] {
        _ if data.schema().classes().is_none() => data.schema().target().to_owned(),
        [(_, class)] => format!("probability of {class}"),
        _ => "probability".to_owned(),
    };
    let axis = Axis::linear(title).including(scores);
    page.heading("Partial dependence")
        .text(&format!(
            "The mean prediction for {} training rows, if all had one value in a column.",
            rows.len()
        ))
        .plots(plots.iter().map(|plot| plot.to_panel(axis.clone(), &outputs)))?;
    Ok(())
}

/// The index and the name of each output to plot.
fn select_outputs(data: &Data) -> Vec<(usize, String)> {
    let (Target::Classes(codes), Some(classes)) = (data.target(), data.schema().classes()) else {
        return vec![(0, "prediction".into())];
    };
    let shown = match classes.len() {
        2 => vec![1],
        class_count => {
            select_most_frequent(codes.iter().map(|&code| code as usize), class_count, MAX_CLASSES)
        }
    };
    shown.into_iter().map(|class| (class, classes.names()[class].to_string())).collect()
}

struct DependencePlot {
    name: String,
    axis: Axis,
    /// The x coordinate of each row of `scores`.
    x_values: Vec<f64>,
    is_categorical: bool,
    scores: Array2<f64>,
}

impl DependencePlot {
    /// `None` if the rows have nothing to plot in this column.
    fn new(model: &Loaded, x: &Array2<f64>, column_index: usize) -> Result<Option<Self>> {
        let (column, values) = (&model.schema().columns()[column_index], x.column(column_index));
        let (grid, axis) = match column.levels() {
            None => {
                let grid =
                    Dependence::grid(values.iter().copied().filter(|value| value.abs() < 1e299));
                (grid, Axis::linear(if column.kind == ColumnKind::Numeric { "" } else { "year" }))
            }
            Some(levels) => {
                let codes = values.iter().filter_map(|&value| levels.index_of_value(value));
                let codes = select_most_frequent(codes, levels.len(), MAX_CATEGORIES);
                let title =
                    if codes.len() < levels.len() { "the most frequent categories" } else { "" };
                let axis = Axis::categories(title, codes.iter().map(|&code| &levels.names()[code]));
                (codes.into_iter().map(|code| code as f64).collect(), axis)
            }
        };
        if grid.is_empty() {
            return Ok(None);
        }
        let to_x_value = |(index, &value): (usize, &f64)| match column.kind {
            ColumnKind::Numeric => value,
            ColumnKind::Date(_) => 1970.0 + value / 365.2425,
            ColumnKind::Categorical(_) => index as f64,
        };
        let x_values = grid.iter().enumerate().map(to_x_value).collect();
        let scores = model.partial_dependence_at(x, &column.name, grid)?.scores;
        Ok(Some(Self {
            name: column.name.clone(),
            axis,
            x_values,
            is_categorical: column.levels().is_some(),
            scores,
        }))
    }

    fn to_panel(&self, y: Axis, outputs: &[(usize, String)]) -> Panel {
        outputs.iter().fold(
            Panel::new(&self.name, self.axis.clone(), y),
            |panel, (output, name)| {
                let points =
                    self.x_values.iter().copied().zip(self.scores.column(*output).to_vec());
                let is_scatter = self.is_categorical || self.x_values.len() == 1;
                if is_scatter { panel.points(name, points) } else { panel.line(name, points) }
            },
        )
    }
}
