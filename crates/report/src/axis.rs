use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

use crate::error::{Error, Result};

/// Ranges and margins of values up to this magnitude are finite.
const MAX_MAGNITUDE: f64 = 1e300;

/// A title and a scale. The range follows from what is plotted.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(crate) title: String,
    scale: AxisScale,
    included: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq)]
enum AxisScale {
    Linear,
    Log,
    Categories(Vec<String>),
}

impl Axis {
    /// A linear axis.
    pub fn linear(title: impl Into<String>) -> Self {
        Self::new(title.into(), AxisScale::Linear)
    }

    /// A logarithmic axis. Values must be positive.
    pub fn log(title: impl Into<String>) -> Self {
        Self::new(title.into(), AxisScale::Log)
    }

    /// A categorical axis, with these names at the positions 0, 1, 2, …
    pub fn categories(
        title: impl Into<String>,
        names: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        let names = names.into_iter().map(|name| name.to_string()).collect();
        Self::new(title.into(), AxisScale::Categories(names))
    }

    /// Widens the range to hold these values too, so that several panels can share it.
    pub fn including(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        self.included.extend(values);
        self
    }

    /// The number of categories, or 1 for a numeric axis.
    pub(crate) fn category_count(&self) -> usize {
        if let AxisScale::Categories(names) = &self.scale { names.len().max(1) } else { 1 }
    }

    fn new(title: String, scale: AxisScale) -> Self {
        Self { title, scale, included: Vec::new() }
    }

    /// Fits the axis around `padded` values, with a margin, and `unpadded` ones, without.
    pub(crate) fn fit_range(&self, padded: &[f64], unpadded: &[f64]) -> Result<AxisRange> {
        let (low, high) = self.find_extremes(&[padded, &self.included].concat())?;
        let (unpadded_low, unpadded_high) = self.find_extremes(unpadded)?;
        let margin = 0.04 * (high.max(unpadded_high) - low.min(unpadded_low));
        let low = if low < unpadded_low { low - margin } else { unpadded_low };
        let high = if high > unpadded_high { high + margin } else { unpadded_high };
        let magnitude = low.abs().max(high.abs());
        let (low, high) = match &self.scale {
            AxisScale::Categories(names) => {
                (low.min(-0.5), high.max(names.len().max(1) as f64 - 0.5))
            }
            _ if low > high => (0.0, 1.0),
            _ if magnitude < MAX_MAGNITUDE.recip() => (-1.0, 1.0),
            AxisScale::Log if high - low < 1e-6 => (low - 0.5, high + 0.5),
            _ if high - low < 1e-6 * magnitude => (low - 0.1 * magnitude, high + 0.1 * magnitude),
            _ => (low, high),
        };
        Ok(AxisRange { scale: self.scale.clone(), low, high })
    }

    fn find_extremes(&self, values: &[f64]) -> Result<(f64, f64)> {
        let (min_value, allowed) = match self.scale {
            AxisScale::Log => (MAX_MAGNITUDE.recip(), "from 1e-300 to 1e300"),
            _ => (-MAX_MAGNITUDE, "within ±1e300"),
        };
        values.iter().try_fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| {
            if !(min_value..=MAX_MAGNITUDE).contains(&value) {
                return Err(Error::OutOfRange { axis: self.title.clone(), value, allowed });
            }
            let position = self.scale.to_position(value);
            Ok((low.min(position), high.max(position)))
        })
    }
}

impl AxisScale {
    fn to_position(&self, value: f64) -> f64 {
        if *self == Self::Log { value.log10() } else { value }
    }

    fn to_value(&self, position: f64) -> f64 {
        if *self == Self::Log { 10_f64.powf(position) } else { position }
    }
}

/// An axis with its range in transformed coordinates. One type for all scales avoids a generic
/// chart type per scale.
#[derive(Clone)]
pub(crate) struct AxisRange {
    scale: AxisScale,
    low: f64,
    high: f64,
}

impl AxisRange {
    pub fn format_label(&self, value: f64) -> String {
        if let AxisScale::Categories(names) = &self.scale {
            return names.get(value as usize).cloned().unwrap_or_default();
        }
        // Ticks are round numbers, except for rounding error in the last bits.
        let round = |value: f64| format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
        match round(value).abs() {
            0.0 | 1e-4..1e4 => round(value).to_string(),
            1e4..1e6 => format!("{}k", round(value / 1e3)),
            1e6..1e9 => format!("{}M", round(value / 1e6)),
            _ => format!("{:e}", round(value)),
        }
    }
}

impl Ranged for AxisRange {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (start, end): (i32, i32)) -> i32 {
        let fraction = (self.scale.to_position(value) - self.low) / (self.high - self.low);
        start + (fraction * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let max_tick_count = hint.max_num_points();
        match &self.scale {
            AxisScale::Categories(names) => (0..names.len()).map(|index| index as f64).collect(),
            AxisScale::Log if self.high - self.low >= 2.0 => {
                let decades = generate_ticks(self.low..self.high, max_tick_count)
                    .filter(|x| x.fract() == 0.0);
                decades.map(|decade| self.scale.to_value(decade)).collect()
            }
            AxisScale::Log if self.high - self.low >= 1.0 => {
                let decades =
                    (0..3).map(|step| self.scale.to_value(self.low.floor() + step as f64));
                let ticks = decades.flat_map(|decade| [decade, 2.0 * decade, 5.0 * decade]);
                ticks.filter(|tick| self.range().contains(tick)).collect()
            }
            _ => generate_ticks(self.range(), max_tick_count).collect(),
        }
    }

    fn range(&self) -> Range<f64> {
        self.scale.to_value(self.low)..self.scale.to_value(self.high)
    }
}

/// About `max_tick_count` multiples of 1, 2 or 5 times a power of ten.
fn generate_ticks(range: Range<f64>, max_tick_count: usize) -> impl Iterator<Item = f64> {
    let min_step = (range.end - range.start) / max_tick_count.max(1) as f64;
    let power = 10_f64.powf(min_step.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    let step = steps.find(|&step| step >= min_step).unwrap_or(10.0 * power);
    ((range.start / step).ceil() as i64..=(range.end / step).floor() as i64)
        .map(move |multiple| multiple as f64 * step)
}
