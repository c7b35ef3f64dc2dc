//! Column importance and the out-of-bag curve of a model that was just trained.

use std::io::Write;

use stacking::{AnyModel, AnyTask, CartTrainer, CurvePoint, Dataset, Growing, Stack};
use table::write;

use crate::config::learner_spec::LearnerKind;
use crate::config::training::{ModelKind, TrainingConfig, require_for};
use crate::error::{Result, require};
use crate::importance::{ImportanceTable, describe_permutation_loss};
use crate::train::TrainingResult;

type ForestState = Growing<CartTrainer, AnyTask>;

/// How column importance is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum ImportanceMethod {
    /// The increase in held-out loss when a column is shuffled
    Permutation,
    /// The gains of a column's splits, which favour columns with many values
    Impurity,
}

/// What [`TrainingResult::inspect`] computes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct InspectionOptions {
    /// Column importance by this method.
    pub importance: Option<ImportanceMethod>,
    /// The out-of-bag error after each tree.
    pub curve: bool,
    /// Everything that the report shows, by the methods that suit the model.
    pub report: bool,
}

/// The result of [`TrainingResult::inspect`]. For a stack, it describes the bagged member with the
/// largest weight.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// Column importance, if it was requested.
    pub importance: Option<ImportanceTable>,
    /// The out-of-bag curve, if it was requested and the model has a bagged member.
    pub curve: Vec<CurvePoint>,
    /// The name of that member.
    pub member: String,
}

impl InspectionOptions {
    /// Rejects options that a model of this configuration does not support.
    pub fn validate(&self, config: &TrainingConfig) -> Result<()> {
        let is_bagged = config.has_member(LearnerKind::is_bagged);
        let is_tree_impurity =
            config.model == ModelKind::Tree && self.importance == Some(ImportanceMethod::Impurity);
        require(
            self.importance.is_none() || is_tree_impurity || is_bagged,
            "`importance` needs a forest, bagging or extra-trees; one tree has \
             `importance=impurity`, and any model has evaluate `importance`",
        )?;
        require_for(&[("curve", self.curve)], is_bagged, "a forest, bagging or extra-trees")
    }
}

impl TrainingResult {
    /// Computes column importance and the out-of-bag curve.
    pub fn inspect(&self, options: InspectionOptions) -> Result<Inspection> {
        options.validate(&self.plan.config)?;
        if options == InspectionOptions::default() {
            return Ok(Inspection::default());
        }
        let data = &self.input.data;
        let importance = if let Some((member, forest)) = self.resume_main_forest()? {
            return self.inspect_forest(options, member, &forest);
        } else if let Some(tree) = self.model.downcast() {
            let columns = self.plan.members[0].to_cart().impurity_importance(tree, data)?;
            ImportanceTable::new(format_impurity_title("tree"), columns)
        } else {
            let loss = describe_permutation_loss(data.schema());
            let columns = self.model.importance(data, self.plan.seed())?;
            ImportanceTable::new(format!("Importance on the training rows ({loss})"), columns)
        };
        Ok(Inspection { importance: Some(importance), ..Inspection::default() })
    }

    /// Writes the out-of-bag curve as CSV.
    pub fn write_curve(&self, inspection: &Inspection, out: &mut dyn Write) -> Result<()> {
        let is_classification = self.model.schema().classes().is_some();
        let error = if is_classification { "error_rate" } else { "mean_squared_error" };
        write::header(out, ["trees", error, "coverage"])?;
        write::rows(out, inspection.curve.len(), |index, record| {
            let CurvePoint { members, error, coverage, .. } = inspection.curve[index];
            record.text(&members.to_string()).numbers(&[error.unwrap_or(f64::NAN), coverage]);
        })?;
        Ok(())
    }

    fn inspect_forest(
        &self,
        options: InspectionOptions,
        member: String,
        forest: &ForestState,
    ) -> Result<Inspection> {
        let needs_curve = options.curve || options.report;
        let curve = if needs_curve { forest.out_of_bag_curve()? } else { Vec::new() };
        let report_method = match curve.iter().any(|point| point.error.is_some()) {
            true => ImportanceMethod::Permutation,
            false => ImportanceMethod::Impurity,
        };
        let importance = match options.importance.or(options.report.then_some(report_method)) {
            None => None,
            Some(ImportanceMethod::Impurity) => {
                let title = format_impurity_title(&member);
                Some(ImportanceTable::new(title, forest.impurity_importance()?))
            }
            Some(ImportanceMethod::Permutation) => {
                let loss = describe_permutation_loss(self.model.schema());
                let rows = if self.scored.data.times().is_some() {
                    "forward-in-time"
                } else {
                    "out-of-bag"
                };
                let title = format!("Importance in {member} ({rows} {loss})");
                Some(ImportanceTable::new(title, forest.importance()?))
            }
        };
        Ok(Inspection { importance, curve, member })
    }

    /// The bagged member with the largest weight, and its name. It is refitted if the stack dropped it,
    /// or if its bags must respect detected groups.
    fn resume_main_forest(&self) -> Result<Option<(String, ForestState)>> {
        let (model, seed) = (&self.scored.model, self.plan.seed());
        let stack = model.downcast::<Stack>();
        let get_weight = |index: usize| stack.map_or(1.0, |stack| stack.members()[index].weight);
        let bagged = self.plan.members.iter().enumerate().filter(|(_, spec)| spec.kind.is_bagged());
        let main = bagged.rev().max_by(|a, b| get_weight(a.0).total_cmp(&get_weight(b.0)));
        let Some((index, member)) = main else { return Ok(None) };
        let (fitted, seed) = match stack {
            Some(stack) => (stack.model(&member.name), seed.child(index as u64)),
            None => (Some(model), seed),
        };
        let (bagging, data) = (member.to_bagging(), Dataset::from(self.scored.data.clone()));
        let forest = match fitted
            .and_then(AnyModel::downcast)
            .filter(|_| data.groups() == self.input.data.groups())
        {
            Some(forest) => bagging.resume(forest, &data, seed)?,
            None => bagging.grow(&data, seed)?,
        };
        Ok(Some((member.name.clone(), forest)))
    }
}

fn format_impurity_title(member: &str) -> String {
    format!("Importance in {member} (fraction of the splits' gains)")
}
