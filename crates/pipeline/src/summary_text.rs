//! The text form of a [`TrainingSummary`].

use std::fmt;

use crate::format::{escape_text, format_count, format_number, format_table};
use crate::hint::{FormatSetting, format_field};
use crate::metric_values::MetricValues;
use crate::summary::{HeldOutScore, LossEstimate, MemberSummary, TrainingSummary};

impl TrainingSummary {
    pub(crate) fn format_headline(&self) -> String {
        let Self { model, target_description, row_count, .. } = self;
        let groups =
            self.group_count.map(|count| format!(" in {count} groups")).unwrap_or_default();
        let columns = format_count(self.column_count, "column", "columns");
        format!(
            "Fitted {model} for {target_description} on {row_count} rows{groups} and {columns}."
        )
    }

    pub(crate) fn format_score_heading(&self, score: &HeldOutScore) -> String {
        let explanation = match (self.loss_name, score.is_nested) {
            (None, _) => "",
            (Some(_), true) => ": members and weights are refitted for each",
            (Some(_), false) => ": members' held-out scores, with weights fitted to other rows",
        };
        let coverage = (score.row_count < self.distinct_row_count)
            .then(|| format!(", on {} of {} rows", score.row_count, self.distinct_row_count));
        let rows = match (&score.column, self.group_count) {
            (Some(column), Some(_)) => format!(" on new values of {column:?}"),
            (Some(column), None) => format!(" on later values of {column:?}"),
            (None, _) if self.held_out.column.is_some() => " on shuffled rows".to_owned(),
            (None, _) => String::new(),
        };
        format!("Held out{rows} ({}{explanation}){}", score.kind, coverage.unwrap_or_default())
    }

    /// The titles and rows of a stack's table of members.
    pub(crate) fn tabulate_members(&self) -> Option<([&str; 6], Vec<[String; 6]>)> {
        let to_fields = |member: &MemberSummary| {
            let seconds = member.seconds.map_or(0.0, |seconds| seconds.fit + seconds.held_out);
            [
                member.name.clone(),
                format_number(member.loss.and_then(|loss| loss.mean)),
                format_number(member.loss.and_then(|loss| loss.standard_error)),
                member.held_out.clone(),
                format!("{:.4}", member.weight),
                format!("{seconds:.3}"),
            ]
        };
        let titles = ["member", self.loss_name?, "standard error", "held out", "weight", "seconds"];
        Some((titles, self.members.iter().map(to_fields).collect()))
    }

    fn format_scores(&self) -> String {
        let mut columns = vec![(&*self.model, &self.held_out.metrics)];
        columns.extend(self.best_member.iter().map(|best| (&*best.name, &best.metrics)));
        columns.push(("constant", &self.constant));
        format!("{}\n{}", self.format_score_heading(&self.held_out), format_metrics(&columns))
    }

    fn format_loss_comparison(&self) -> Option<String> {
        let (loss_name, best) = (self.loss_name?, self.best_member.as_ref()?);
        let [stack_loss, member_loss] = [self.held_out.loss?, best.loss].map(format_loss);
        let name = escape_text(&best.name);
        Some(format!(
            "The stack's {loss_name} is {stack_loss}, beside {member_loss} for its best member, {name}."
        ))
    }
}

impl TrainingSummary {
    /// The text, with each setting that a warning names formatted by `format_setting`.
    pub fn format(&self, format_setting: FormatSetting<'_>) -> String {
        let members = match self.tabulate_members() {
            Some((titles, rows)) => format_table(titles, rows),
            None => self.model_description.clone(),
        };
        let mut paragraphs = vec![self.format_headline(), members, self.format_scores()];
        paragraphs.extend(self.format_loss_comparison());
        paragraphs.extend(self.held_out_shuffled.iter().map(|score| {
            let metrics = format_metrics(&[(&self.model, &score.metrics)]);
            format!("{}\n{metrics}", self.format_score_heading(score))
        }));
        let warnings = self.warnings.iter().filter(|warning| warning.is_in_summary());
        paragraphs
            .extend(warnings.map(|warning| format!("Note: {}.", warning.format(format_setting))));
        paragraphs.join("\n\n")
    }
}

impl fmt::Display for TrainingSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(&format_field))
    }
}

/// A row for each metric, and a column for each titled set of values.
fn format_metrics(columns: &[(&str, &MetricValues)]) -> String {
    let rows = columns[0].1.metrics().map(|metric| {
        let values = columns.iter().map(move |(_, values)| values.format(metric));
        [metric.name().to_owned()].into_iter().chain(values)
    });
    format_table([""].into_iter().chain(columns.iter().map(|&(title, _)| title)), rows)
}

fn format_loss(loss: LossEstimate) -> String {
    match loss.mean {
        Some(_) => [loss.mean, loss.standard_error].map(format_number).join(" ± "),
        None => format_number(None),
    }
}
