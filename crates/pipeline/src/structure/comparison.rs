//! Compares two sets of held-out scores of the same table.

use stacking::numeric::floor_pow2;
use stacking::{Data, HeldOut, Target};

/// A loss increase counts if it exceeds this many standard errors, and this fraction of a constant
/// prediction's loss. The latter is half a point of R².
const MIN_STANDARD_ERRORS: f64 = 2.0;
const MIN_RELATIVE_INCREASE: f64 = 0.005;

/// How much larger the squared error of `strict` is than that of `shuffled`, as a fraction of a
/// constant prediction's. `None` if they agree within noise. Groups of `data` count as one sample.
pub(crate) fn measure_loss_increase(
    strict: &HeldOut,
    shuffled: &HeldOut,
    data: &Data,
) -> Option<f64> {
    let (unit, output_count) = match data.target() {
        Target::Values(targets) => (floor_pow2(targets.iter().copied()), 1),
        Target::Classes(_) => (1.0, data.schema().outputs()),
    };
    let get_target = |row: usize, output: usize| match data.target() {
        Target::Values(targets) => targets[row],
        Target::Classes(codes) => f64::from(codes[row] as usize == output),
    };
    let compute_loss = |row: usize, scores: &[f64]| -> f64 {
        let errors =
            scores.iter().enumerate().map(|(output, score)| score - get_target(row, output));
        data.weight(row) * errors.map(|error| (error / unit).powi(2)).sum::<f64>()
    };
    let shuffled = shuffled.repeat(0);
    let rows = Vec::from_iter(
        strict.iter().filter_map(|(row, scores)| Some((row, scores, shuffled.get(row)?))),
    );
    let total_weight: f64 = rows.iter().map(|&(row, ..)| data.weight(row)).sum();
    let constant = Vec::from_iter((0..output_count).map(|output| {
        rows.iter()
            .map(|&(row, ..)| data.weight(row) / total_weight * get_target(row, output))
            .sum()
    }));
    let constant_loss: f64 = rows.iter().map(|&(row, ..)| compute_loss(row, &constant)).sum();

    // The weight and the loss increase of each group.
    let mut groups = vec![(0.0, 0.0); data.rows()];
    for &(row, strict_scores, shuffled_scores) in &rows {
        let (weight, increase) = &mut groups[data.group(row)];
        *weight += data.weight(row);
        *increase += compute_loss(row, strict_scores) - compute_loss(row, shuffled_scores);
    }
    let increase: f64 = groups.iter().map(|(_, increase)| increase).sum();
    let deviations = groups.iter().map(|(weight, own)| own - weight / total_weight * increase);
    let standard_error = deviations.map(|deviation| deviation * deviation).sum::<f64>().sqrt();
    let threshold =
        (MIN_STANDARD_ERRORS * standard_error).max(MIN_RELATIVE_INCREASE * constant_loss);
    (increase > threshold).then(|| increase / constant_loss)
}
