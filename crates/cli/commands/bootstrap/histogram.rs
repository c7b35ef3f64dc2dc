//! A text histogram of the replicates.

use bootstrap::Interval;

const WIDTH: usize = 60;
const HEIGHT: usize = 5;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Draws bars above an axis on which the interval is a heavy line. The outermost 0.1% at each end
/// is omitted, so that one outlier cannot compress the other replicates into a single bar.
pub fn draw_histogram(
    sorted: &[f64],
    interval: &Interval,
    format_label: impl Fn(f64) -> String,
) -> Option<String> {
    let trimmed_count = sorted.len() / 1_000;
    let ends = [interval.low, interval.high].into_iter().filter(|end| end.is_finite());
    let left = ends.clone().fold(sorted[trimmed_count], f64::min);
    let right = ends.fold(sorted[sorted.len() - 1 - trimmed_count], f64::max);
    if left == right {
        return None;
    }
    let find_bin =
        |value: f64| (((value - left) / (right - left) * WIDTH as f64) as usize).min(WIDTH - 1);
    let mut counts = [0; WIDTH];
    let visible = sorted.iter().filter(|value| (left..=right).contains(value));
    visible.for_each(|&value| counts[find_bin(value)] += 1);

    let max_count = counts.into_iter().fold(1, usize::max);
    let heights = counts.map(|count| (count * HEIGHT * 8).div_ceil(max_count));
    let render_line = |row: usize| {
        let characters = heights.map(|height| EIGHTHS[height.saturating_sub(8 * row).min(8)]);
        String::from_iter(characters).trim_end().to_owned()
    };
    let mut lines: Vec<String> = (0..HEIGHT).rev().map(render_line).collect();
    let interval_bins = find_bin(interval.low)..=find_bin(interval.high);
    lines
        .push((0..WIDTH).map(|bin| if interval_bins.contains(&bin) { '━' } else { '┈' }).collect());
    let (left, right) = (format_label(left), format_label(right));
    lines.push(format!("{left} {right:>0$}", WIDTH.saturating_sub(left.len() + 1)));
    Some(lines.join("\n"))
}
