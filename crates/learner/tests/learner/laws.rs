//! The conformance checks pass a correct learner, and each detects its fault.

use learner::file::{Kinds, Part};
use learner::{
    AnyModel, Data, HeldOut, HeldOutKind, Learner, Model, Result, Rows, Sample, Seed, Shared,
    Target, Trainer, laws,
};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    DependsOnThreads,
    ShiftsBatches,
    PropagatesMissingValues,
    ReadsAllTargets,
    HoldsNothingOut,
    ClaimsToHoldOutGroups,
    IgnoresZeroWeights,
    RoundsWhenSaved,
}

/// Fits the mean of the targets, with a fault or none.
struct Averaging(Option<Fault>);

struct PreparedAveraging(Option<Fault>, Data);

struct Average(Option<Fault>, f64);

impl Learner for Averaging {
    type Trainer = PreparedAveraging;

    fn prepare(&self, data: &Data, _: &mut Shared) -> Result<PreparedAveraging> {
        Ok(PreparedAveraging(self.0, data.clone()))
    }
}

impl Trainer for PreparedAveraging {
    type Model = Average;

    fn train(&self, sample: &Sample, _: Seed) -> Result<Average> {
        let Self(fault, data) = self;
        let Target::Values(y) = data.target() else { unreachable!("the task is regression") };
        let (sum, total) =
            data.weighted_rows(sample).fold((0.0, 0.0), |(sum, total), (row, weight)| {
                (sum + weight * y[row], total + weight)
            });
        let offset = match fault {
            Some(Fault::DependsOnThreads) => 1e-14 * rayon::current_num_threads() as f64,
            Some(Fault::ReadsAllTargets) => 1e-3 * y.iter().sum::<f64>(),
            Some(Fault::IgnoresZeroWeights) if data.weight(0) == 0.0 => y[0],
            _ => 0.0,
        };
        Ok(Average(*fault, sum / total + offset))
    }

    fn held_out(&self, _: &Average, sample: &Sample, seed: Seed) -> Result<Option<HeldOut>> {
        let mut held_out = HeldOut::new(HeldOutKind::LeaveOneOut, &self.1);
        for (row, _) in sample.rows() {
            let left_out = (self.0 != Some(Fault::HoldsNothingOut)).then_some(row);
            held_out.set(row, &[self.train(&sample.without(left_out), seed)?.1]);
        }
        Ok(Some(held_out))
    }

    fn holds_out_groups(&self) -> bool {
        self.0 == Some(Fault::ClaimsToHoldOutGroups)
    }
}

impl Model for Average {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        let propagates_missing = self.0 == Some(Fault::PropagatesMissingValues);
        scores[0] = if propagates_missing { self.1 + row[0] } else { self.1 };
    }

    fn score_rows(&self, rows: Rows<'_>, scores: &mut [f64]) {
        rows.iter().zip(scores.chunks_mut(1)).for_each(|(row, scores)| self.score_row(row, scores));
        if self.0 == Some(Fault::ShiftsBatches) {
            scores.iter_mut().for_each(|score| *score = score.next_up());
        }
    }

    fn to_part(&self) -> Result<Part> {
        let rounds = self.0 == Some(Fault::RoundsWhenSaved);
        Part::new("average", &if rounds { f64::from(self.1 as f32) } else { self.1 }, Vec::new())
    }
}

fn run_checks(fault: Option<Fault>) -> Result<()> {
    let kinds =
        Kinds::new().with("average", |part, _, _| Ok(AnyModel::new(Average(None, part.state()?))));
    let data = laws::table(40, None, 0)?.with_groups((0..40).map(|row| row / 2))?;
    laws::check_all(&Averaging(fault), &data)?;
    laws::survives_the_model_file(&Averaging(fault), &data, &kinds)
}

#[test]
fn correct_learner_passes_all_checks() -> Result<()> {
    run_checks(None)
}

#[test]
fn each_fault_fails_its_check() {
    for (fault, expected_text) in [
        (Fault::DependsOnThreads, "the number of threads"),
        (Fault::ShiftsBatches, "in a batch"),
        (Fault::PropagatesMissingValues, "not finite"),
        (Fault::ReadsAllTargets, "a row outside the sample"),
        (Fault::HoldsNothingOut, "a row's own target"),
        (Fault::ClaimsToHoldOutGroups, "its group's"),
        (Fault::IgnoresZeroWeights, "weights"),
        (Fault::RoundsWhenSaved, "loading changed the scores"),
    ] {
        let message = run_checks(Some(fault)).unwrap_err().to_string();
        assert!(message.contains(expected_text), "{fault:?}: {message}");
    }
}
