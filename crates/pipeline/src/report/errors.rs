//! The report's sections on held-out errors: residuals, or confusion and calibration.

use report::{Axis, Page, Panel};
use stacking::{Data, HeldOut, Levels, Target, top_class};

use crate::error::Result;
use crate::format::get_positive_class;
use crate::report::sampling::{select_most_frequent, subsample};

const MAX_CLASSES: usize = 12;
const MAX_POINTS: usize = 1_500;
const BIN_COUNT: usize = 10;

pub(super) fn add_sections(page: &mut Page, data: &Data, held_out: &HeldOut) -> Result<()> {
    // The mean of several repeats is an ensemble, which would be optimistically biased.
    let held_out = held_out.repeat(0);
    match (data.target(), data.schema().classes()) {
        (Target::Values(values), _) => add_residuals(page, values, held_out),
        (Target::Classes(codes), classes) => {
            classes.into_iter().for_each(|classes| add_confusion(page, classes, codes, held_out));
            add_calibration(page, data, codes, held_out)
        }
    }
}

fn add_residuals(page: &mut Page, values: &[f64], held_out: &HeldOut) -> Result<()> {
    let pairs =
        subsample(held_out.iter().map(|(row, scores)| (scores[0], values[row])), MAX_POINTS);
    let predictions = pairs.iter().map(|pair| pair.0);
    let bounds = [f64::min, f64::max].map(|bound| predictions.clone().reduce(bound).unwrap_or(0.0));
    let panel = |title, y| Panel::new(title, Axis::linear("prediction"), Axis::linear(y));
    let plots = [
        panel("Target by prediction", "target")
            .points("rows", pairs.iter().copied())
            .reference("no error", bounds.map(|bound| (bound, bound))),
        panel("Residual by prediction", "target minus prediction")
            .points(
                "rows",
                pairs.iter().map(|&(prediction, target)| (prediction, target - prediction)),
            )
            .reference("no error", bounds.map(|bound| (bound, 0.0))),
    ];
    let text = format!(
        "Held-out predictions of {} rows, drawn from {}.",
        pairs.len(),
        held_out.iter().count()
    );
    page.heading("Residuals").text(&text).plots(plots)?;
    Ok(())
}

fn add_confusion(page: &mut Page, classes: &Levels, codes: &[u32], held_out: &HeldOut) {
    let shown =
        select_most_frequent(codes.iter().map(|&code| code as usize), classes.len(), MAX_CLASSES);
    let mut names = Vec::from_iter(shown.iter().map(|&class| classes.names()[class].to_string()));
    names.extend((shown.len() < classes.len()).then(|| "all others".to_owned()));
    let to_index = |class: usize| shown.binary_search(&class).unwrap_or(shown.len());
    let mut counts = vec![vec![0; names.len()]; names.len()];
    for (row, scores) in held_out.iter() {
        counts[to_index(codes[row] as usize)][to_index(top_class(scores))] += 1;
    }
    page.heading("Confusion")
        .text("Held-out rows, with a row for each true class and a column for each predicted one.")
        .matrix(&names, &counts);
}

fn add_calibration(page: &mut Page, data: &Data, codes: &[u32], held_out: &HeldOut) -> Result<()> {
    let positive = get_positive_class(data.schema());
    // For each probability bin: the total weight, and the expected and observed weight of the class.
    let mut bins = [[0.0; 3]; BIN_COUNT];
    for (row, scores) in held_out.iter() {
        let (class, weight) = (positive.map_or_else(|| top_class(scores), |_| 1), data.weight(row));
        let [total, expected, observed] =
            &mut bins[((scores[class] * BIN_COUNT as f64) as usize).min(BIN_COUNT - 1)];
        *total += weight;
        *expected += weight * scores[class];
        *observed += weight * f64::from(class == codes[row] as usize);
    }
    let filled = bins.iter().filter(|[total, ..]| *total > 0.0);
    let points = filled.map(|[total, expected, observed]| (expected / total, observed / total));
    let x = Axis::linear(format!("probability of {}", positive.unwrap_or("the predicted class")));
    let calibration = Panel::new("Observed frequency", x.clone(), Axis::linear("fraction of rows"))
        .reference("perfect", [(0.0, 0.0), (1.0, 1.0)])
        .line("model", points.clone())
        .points("model", points);

    let total: f64 = bins.iter().map(|[total, ..]| total).sum();
    let steps = bins.iter().zip(0..).flat_map(|([weight, ..], bin)| {
        [bin, bin + 1]
            .map(|edge| (f64::from(edge) / BIN_COUNT as f64, weight / total.max(f64::MIN_POSITIVE)))
    });
    let histogram = Panel::new(
        "Distribution of probabilities",
        x,
        Axis::linear("fraction of rows").including([0.0]),
    );
    page.heading("Calibration")
        .text("Held-out probabilities, in ten bins of equal width. A bin with few rows has a noisy point.")
        .plots([calibration, histogram.line("model", steps)])?;
    Ok(())
}
