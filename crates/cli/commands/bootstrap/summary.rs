//! The result, as text or as JSON.

use anyhow::Result;
use bootstrap::{Interval, Method, Replacement, Replicates, Resampling, Warning};
use pipeline::format::{escape_text, format_count, format_number, format_table};
use serde_json::{Value, json};

use super::args::{BootstrapArgs, ComparisonArg};
use super::histogram::draw_histogram;
use super::input::{Arm, BootstrapInput};
use crate::output::terminal::{print_json, print_notes, print_paragraphs};

pub struct BootstrapSummary<'a> {
    pub args: &'a BootstrapArgs,
    pub input: BootstrapInput,
    pub scheme: Resampling,
    pub replicates: Replicates,
    /// The statistic of the treatment and of the control, if there are any.
    pub arm_estimates: Vec<f64>,
    pub interval: Interval,
    /// The time spent reading, and the time spent resampling.
    pub seconds: [f64; 2],
}

impl BootstrapSummary<'_> {
    pub fn print(&self) -> Result<()> {
        let groups = Vec::from_iter(self.input.arms.iter().map(|arm| self.input.count_groups(arm)));
        print_notes(&self.collect_warnings());
        if self.args.json {
            return print_json(&self.to_json(&groups));
        }
        let histogram = draw_histogram(self.replicates.values(), &self.interval, |value| {
            self.format_value(value)
        });
        let arms = self.args.by.as_deref().map(|by| self.format_arms_table(by, &groups));
        let paragraphs =
            [Some(self.format_headline()), arms, histogram, Some(self.format_details())];
        print_paragraphs(paragraphs.into_iter().flatten())
    }

    fn collect_warnings(&self) -> Vec<String> {
        let warnings = self.replicates.warnings(&self.interval);
        let mut messages = Vec::from_iter(warnings.iter().map(Warning::to_string));
        if self.input.missing_row_count > 0 && self.scheme.block_length().is_some() {
            messages.push("blocks span the rows that were excluded as missing".into());
        }
        messages
    }

    fn to_json(&self, groups: &[Option<usize>]) -> Value {
        let Self { args, input, replicates, interval, .. } = self;
        let arms = input.arms.iter().zip(&self.arm_estimates).zip(groups);
        let arms = Vec::from_iter(arms.map(|((arm, estimate), group_count)| {
            json!({
                "name": arm.name,
                "estimate": estimate,
                "rows": arm.rows.len(),
                "groups": group_count,
            })
        }));
        json!({
            "estimate": replicates.estimate(),
            "standard_error": replicates.standard_error(),
            "bias": replicates.bias(),
            "low": interval.low,
            "high": interval.high,
            "low_error": interval.low_error,
            "high_error": interval.high_error,
            "low_unbounded": interval.low_unbounded,
            "high_unbounded": interval.high_unbounded,
            "level": args.level,
            "method": interval.method.to_string().to_lowercase(),
            "degenerate": interval.degenerate,
            "acceleration": replicates.acceleration(),
            "replicates": args.replicates,
            "undefined": replicates.undefined(),
            "block": self.scheme.block_length(),
            "rows": input.row_count(),
            "missing": input.missing_row_count,
            "groups": input.groups.as_ref().map(|groups| groups.distinct()),
            "treatment": arms.first(),
            "control": arms.last(),
            "seconds": { "read": self.seconds[0], "resample": self.seconds[1] },
        })
    }

    fn format_headline(&self) -> String {
        let Self { args, interval, .. } = self;
        let subject = format!("{} of {}", args.statistic, args.column.join(" and "));
        let subject = match &self.input.arms[..] {
            [treatment, control] => {
                let change = if self.is_relative() { "relative change" } else { "difference" };
                format!("{change} in the {subject}, {} against {},", treatment.name, control.name)
            }
            _ => subject,
        };
        let [estimate, low, high] = [self.replicates.estimate(), interval.low, interval.high]
            .map(|value| self.format_value(value));
        let range = match (interval.low.is_finite(), interval.high.is_finite()) {
            (true, true) => format!("{low} to {high}"),
            (true, false) if interval.high_unbounded => format!("at least {low}, unbounded above"),
            (true, false) => format!("at least {low}"),
            (false, true) if interval.low_unbounded => format!("at most {high}, unbounded below"),
            (false, true) => format!("at most {high}"),
            (false, false) => "unbounded".into(),
        };
        let (percent, method) = ((100.0 * args.level) as f32, interval.method);
        format!(
            "The {} is {estimate}.\n{percent}% {method} interval: {range}",
            escape_text(&subject)
        )
    }

    fn format_arms_table(&self, by: &str, groups: &[Option<usize>]) -> String {
        let difference = (self.arm_estimates[0] - self.arm_estimates[1]).abs();
        let format_row = |((arm, &value), groups): ((&Arm, _), &Option<usize>)| {
            let groups = groups.map_or(String::new(), |groups| groups.to_string());
            [
                arm.name.clone(),
                format_rounded(value, difference),
                arm.rows.len().to_string(),
                groups,
            ]
        };
        let (by, statistic) = (escape_text(by), self.args.statistic.to_string());
        let titles =
            [&*by, &statistic, "rows", self.input.groups.as_ref().map_or("", |_| "groups")];
        format_table(
            titles,
            self.input.arms.iter().zip(&self.arm_estimates).zip(groups).map(format_row),
        )
    }

    fn format_details(&self) -> String {
        let Self { args, input, replicates, interval, .. } = self;
        let [error, bias] =
            [replicates.standard_error(), replicates.bias()].map(|value| self.format_value(value));
        let monte_carlo_error = match interval.method {
            Method::Beta | Method::OrderStatistic | Method::StudentT => {
                "the interval does not depend on them".into()
            }
            _ => {
                let max_error = self.format_value(interval.low_error.max(interval.high_error));
                format!("the ends have a Monte Carlo error of up to {max_error}")
            }
        };
        let units = if input.groups.is_some() { "groups" } else { "rows" };
        let resamples = match self.scheme {
            Resampling::Balanced => format!("balanced resamples of {units}"),
            Resampling::Bayesian => format!("Bayesian resamples of {units}"),
            Resampling::MOutOfN(size, Replacement::With) => format!("resamples of {size} {units}"),
            Resampling::MOutOfN(size, _) => format!("subsamples of {size} {units}"),
            Resampling::MovingBlocks(length) => format!("resamples in moving blocks of {length}"),
            Resampling::CircularBlocks(length) => {
                format!("resamples in circular blocks of {length}")
            }
            Resampling::StationaryBlocks(mean) => {
                format!("resamples in blocks of {mean:.1} on average")
            }
            _ => format!("resamples of {units}"),
        };
        let mut row_summary = format_count(input.row_count(), "row", "rows");
        row_summary.extend(
            input.groups.iter().map(|groups| {
                format!(" in {}", format_count(groups.distinct(), "group", "groups"))
            }),
        );
        let other_arms = (input.excluded_row_count > 0)
            .then(|| format!(" and {} in other arms", input.excluded_row_count));
        format!(
            "Standard error {error}, bias {bias}.\n\
             {} {resamples}; {monte_carlo_error}.\n\
             Used {row_summary}, and left out {} as missing{}.",
            args.replicates,
            input.missing_row_count,
            other_arms.unwrap_or_default(),
        )
    }

    fn is_relative(&self) -> bool {
        self.args.compare == Some(ComparisonArg::Relative)
    }

    fn format_value(&self, value: f64) -> String {
        let (factor, suffix) = if self.is_relative() { (100.0, "%") } else { (1.0, "") };
        format_rounded(factor * value, factor * self.replicates.standard_error()) + suffix
    }
}

/// Rounds to the third significant digit of `scale`, so that a large offset cannot hide the digits
/// that vary.
fn format_rounded(value: f64, scale: f64) -> String {
    let decimal_exponent = |number: f64| number.abs().log10().floor();
    let last_digit_exponent = (decimal_exponent(scale) - 2.0).max(decimal_exponent(value) - 14.0);
    match last_digit_exponent {
        _ if scale == 0.0 && value.fract() == 0.0 && value.abs() < 1e15 => value.to_string(),
        _ if scale == 0.0 => format_number(value),
        -9.0..=9.0 => format!("{value:.*}", -last_digit_exponent as usize),
        _ if value == 0.0 => "0".into(),
        _ => format!("{value:.*e}", (decimal_exponent(value) - last_digit_exponent) as usize),
    }
}
