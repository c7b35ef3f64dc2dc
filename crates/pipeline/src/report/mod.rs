//! The HTML report of a trained model.

mod columns;
mod errors;
mod sampling;

use report::{Axis, Page, Panel};

use crate::error::Result;
use crate::inspection::{Inspection, InspectionOptions};
use crate::metric_intervals::bootstrap_metrics;
use crate::monitor::Monitor;
use crate::train::TrainingResult;

impl TrainingResult {
    /// One self-contained HTML page with scores, members, importance, dependence and errors.
    pub fn render_report(&self) -> Result<String> {
        let options = InspectionOptions { report: true, ..InspectionOptions::default() };
        self.render_report_with(&self.inspect(options)?, &Monitor::default())
    }

    /// The same page from an inspection that was made with [`InspectionOptions::report`].
    pub fn render_report_with(&self, inspection: &Inspection, monitor: &Monitor) -> Result<String> {
        let (data, summary) = (&self.input.data, &self.summary);
        let mut page = Page::new(&format!("A model of {}", summary.target));
        page.text(&summary.format_headline());
        self.add_scores(&mut page, monitor)?;
        match summary.tabulate_members() {
            Some((titles, rows)) => page.heading("Members and weights").table(titles, rows),
            None => page.heading("Model").text(&summary.model_description),
        };
        self.add_curve(&mut page, inspection)?;
        if let Some(importance) = &inspection.importance {
            columns::add_sections(&mut page, data, &self.model, importance)?;
        }
        errors::add_sections(&mut page, data, self.held_out())?;
        Ok(page.to_html())
    }

    fn add_scores(&self, page: &mut Page, monitor: &Monitor) -> Result<()> {
        let (data, summary, held_out) = (&self.scored.data, &self.summary, self.held_out());
        // A row's scores from several repeats are dependent, as a group's rows are.
        let has_clusters = data.groups().is_some() || held_out.repeats().len() > 1;
        let clusters =
            has_clusters.then(|| Vec::from_iter((0..data.rows()).map(|row| data.group(row))));
        let mut warnings = summary.warnings.clone();
        let estimates = bootstrap_metrics(
            &held_out.metrics(data),
            clusters.as_deref(),
            monitor,
            &mut warnings,
        )?;
        let rows = estimates.iter().map(|estimate| estimate.to_fields(&summary.constant));
        let heading = summary.format_score_heading(&summary.held_out);
        let units = if data.groups().is_some() { "groups" } else { "rows" };
        page.heading("Held-out score")
            .text(&format!("{heading}. Intervals resample the scored {units}."))
            .table(["", &summary.model, "95% interval", "constant"], rows);
        if let Some(score) = &summary.held_out_shuffled {
            let rows = score
                .metrics
                .metrics()
                .map(|metric| [metric.name().into(), score.metrics.format(metric)]);
            page.text(&format!("{}.", summary.format_score_heading(score)))
                .table(["", &summary.model], rows);
        }
        for warning in &warnings {
            page.text(&format!("Note: {}.", warning.description()));
        }
        Ok(())
    }

    fn add_curve(&self, page: &mut Page, inspection: &Inspection) -> Result<()> {
        let points = inspection.curve.iter().filter_map(|it| Some((it.members as f64, it.error?)));
        let points = Vec::from_iter(points.filter(|(_, error)| *error < 1e300));
        if points.is_empty() {
            return Ok(());
        }
        let is_classification = self.model.schema().classes().is_some();
        let error = if is_classification { "error rate" } else { "mean squared error" };
        let y_axis = Axis::linear(error).including([0.0]);
        let panel = Panel::new(&inspection.member, Axis::linear("trees"), y_axis);
        page.heading("Out-of-bag curve")
            .text("Once the curve is flat, more trees gain little.")
            .plots([panel.line("error", points)])?;
        Ok(())
    }
}
