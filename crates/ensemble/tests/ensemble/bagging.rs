//! Bagging of a learner that records its sample, against the definitions.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ensemble::file::{Kinds, Part};
use ensemble::ndarray::Array2;
use ensemble::{
    AnyModel, Bagged, Bagging, Data, Dataset, Description, Error, HeldOutKind, Learner, Model,
    Progress, Result, Sample, Seed, Shared, Target, Trainer, Vote, laws, top_class,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Fits the weighted mean of the targets, or of their classes.
#[derive(Clone)]
struct Averaging;

struct PreparedAveraging(Data);

#[derive(Debug, Clone, PartialEq)]
struct Average {
    scores: Vec<f64>,
    counts: Vec<u32>,
    seed_fingerprint: usize,
}

impl Learner for Averaging {
    type Trainer = PreparedAveraging;

    fn prepare(&self, data: &Data, _: &mut Shared) -> Result<PreparedAveraging> {
        Ok(PreparedAveraging(data.clone()))
    }
}

impl Trainer for PreparedAveraging {
    type Model = Average;

    fn train(&self, sample: &Sample, seed: Seed) -> Result<Average> {
        let rows = self.0.weighted_rows(sample);
        let total: f64 = rows.clone().map(|(_, weight)| weight).sum();
        let mut scores = vec![0.0; self.0.schema().outputs()];
        rows.for_each(|(row, weight)| match self.0.target() {
            Target::Values(values) => scores[0] += weight / total * values[row],
            Target::Classes(codes) => scores[codes[row] as usize] += weight / total,
        });
        Ok(Average {
            scores,
            counts: sample.counts().to_vec(),
            seed_fingerprint: seed.below(usize::MAX),
        })
    }
}

impl Model for Average {
    fn score_row(&self, _: &[f64], scores: &mut [f64]) {
        scores.copy_from_slice(&self.scores);
    }

    fn describe(&self) -> Description {
        let rows = self.counts.iter().sum::<u32>() as usize;
        Description::new("average").with("rows", rows).with("mood", "calm")
    }

    fn to_part(&self) -> Result<Part> {
        Part::new("average", &(&self.scores, &self.counts, self.seed_fingerprint), Vec::new())
    }
}

fn kinds() -> Kinds {
    ensemble::kinds().with("average", |part, _, _| {
        let (scores, counts, seed_fingerprint) = part.state()?;
        Ok(AnyModel::new(Average { scores, counts, seed_fingerprint }))
    })
}

fn fit_members(bagging: Bagging<Averaging>, seed: u64) -> Vec<Average> {
    let data = laws::table(40, None, 0).unwrap().into();
    bagging.fit_seeded(&data, seed).unwrap().members().to_vec()
}

/// The mean of the scores or the votes of the members that pass the filter, if any does.
fn compute_naive_mean(
    model: &Bagged<Average>,
    counts: impl Fn(&Average) -> bool,
) -> Option<Vec<f64>> {
    let voters: Vec<_> = model.members().iter().filter(|member| counts(member)).collect();
    let output_count = voters.first()?.scores.len();
    let score = |member: &Average, class| match model.vote() {
        Vote::Hard if output_count > 1 => f64::from(top_class(&member.scores) == class),
        _ => member.scores[class],
    };
    let sum = |class| voters.iter().map(|member| score(member, class)).sum::<f64>();
    Some((0..output_count).map(|class| sum(class) / voters.len() as f64).collect())
}

fn are_close(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-12)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn bags_contain_only_sampled_rows_of_positive_weight(
        mut rows in prop::collection::vec((0..4u32, 0..3u32), 1..40),
        fraction in 0.001..=1.0f64,
        bootstrap: bool,
        seed: u64,
    ) {
        rows[0] = (1, 1);
        let weights = rows.iter().map(|&(_, weight)| weight.into()).collect();
        let data = laws::table(rows.len(), None, seed)?.with_weights(weights)?;
        let sample = Sample::from_counts(rows.iter().map(|&(count, _)| count).collect());
        let multiplicity: Vec<u32> = rows.iter().map(|&(count, weight)| count * weight.min(1)).collect();
        let size = (fraction * f64::from(multiplicity.iter().sum::<u32>())).round().max(1.0) as u32;

        let bagging = Bagging::new(Averaging).size(5).bootstrap(bootstrap).max_samples(fraction);
        let model = bagging.prepare(&data, &mut Shared::new())?.train(&sample, seed.into())?;
        for member in model.members() {
            prop_assert_eq!(member.counts.iter().sum::<u32>(), size);
            for (&drawn, &multiplicity) in member.counts.iter().zip(&multiplicity) {
                prop_assert!(drawn <= multiplicity || (bootstrap && multiplicity > 0));
            }
        }
    }

    #[test]
    fn scores_and_oob_scores_match_naive_means(
        mut counts in prop::collection::vec(0..3u32, 1..150),
        class_count in prop::option::of(2..5usize),
        vote in prop_oneof![Just(Vote::Soft), Just(Vote::Hard)],
        size in 1..9usize,
        seed: u64,
    ) {
        counts[0] += 1;
        let data = laws::table(counts.len(), class_count, seed)?;
        let (sample, seed) = (Sample::from_counts(counts), Seed::new(seed));
        let bagging = Bagging::new(Averaging).size(size).vote(vote);
        let trainer = bagging.prepare(&data, &mut Shared::new())?;
        let model = trainer.train(&sample, seed)?;

        let mut scores = vec![f64::NAN; data.schema().outputs()];
        model.score_row(&[0.0; 3], &mut scores);
        prop_assert!(are_close(&scores, &compute_naive_mean(&model, |_| true).unwrap()));

        let held_out = trainer.held_out(&model, &sample, seed)?.unwrap();
        let mut has_extras = false;
        for row in 0..data.rows() {
            let scores = held_out.get(row);
            prop_assert_eq!(scores.is_some(), sample.contains(row) && sample.rows().count() > 1);
            match (scores, compute_naive_mean(&model, |member| member.counts[row] == 0)) {
                (Some(scores), Some(expected)) => prop_assert!(are_close(scores, &expected)),
                (scores, _) => has_extras |= scores.is_some(),
            }
        }
        prop_assert_eq!(held_out.kind() != HeldOutKind::OutOfBag, has_extras);
    }
}

#[test]
fn bagged_custom_learner_passes_learner_checks() -> Result<()> {
    for class_count in [None, Some(3)] {
        let data = laws::table(80, class_count, 1)?;
        let bagging = Bagging::new(Averaging).size(12);
        laws::check_all(&bagging, &data)?;
        laws::survives_the_model_file(&bagging, &data, &kinds())?;

        let nested = Bagging::new(bagging.vote(Vote::Hard)).size(4);
        laws::check_all(&nested, &data)?;
        laws::survives_the_model_file(&nested, &data, &kinds())?;
    }
    Ok(())
}

#[test]
fn smaller_ensemble_is_prefix_of_larger() {
    let large = fit_members(Bagging::new(Averaging), 3);
    assert_eq!(large.len(), 100);
    assert_eq!(fit_members(Bagging::new(Averaging).size(7), 3), large[..7]);
}

#[test]
fn adjacent_seeds_give_distinct_bags_and_member_seeds() {
    let both = [1, 2].map(|seed| fit_members(Bagging::new(Averaging), seed)).concat();
    assert_eq!(both.iter().map(|member| &member.counts).collect::<HashSet<_>>().len(), 200);
    assert_eq!(
        both.iter().map(|member| member.seed_fingerprint).collect::<HashSet<_>>().len(),
        200
    );
}

#[test]
fn bagging_without_resampling_has_no_oob_rows() -> Result<()> {
    let data = laws::table(30, None, 0)?.into();
    let (_, held_out) = Bagging::new(Averaging).bootstrap(false).fit_out_of_bag(&data, 0)?;
    assert_eq!(held_out.coverage(), 0.0);
    assert_eq!(held_out.metrics(&data).get(ensemble::metrics::Metric::Rmse), None);
    Ok(())
}

#[test]
fn progress_steps_once_per_member() -> Result<()> {
    let steps = Arc::new(AtomicUsize::new(0));
    let counter = steps.clone();
    let progress = Progress::new(move || _ = counter.fetch_add(1, Ordering::Relaxed));
    let data = laws::table(10, None, 0)?;
    let bagging = Bagging::new(Averaging).size(17);
    bagging
        .prepare(&data, &mut Shared::with_progress(progress))?
        .train(&data.sample(), 0.into())?;
    assert_eq!(steps.load(Ordering::Relaxed), 17);
    Ok(())
}

#[test]
fn description_summarizes_members() -> Result<()> {
    let bagging = Bagging::new(Averaging).size(8).vote(Vote::Hard);
    let describe =
        |class_count| bagging.fit(&laws::table(30, class_count, 0)?.into()).map(|m| m.to_string());
    assert_eq!(describe(None)?, "bagging: size 8, member average, mean rows 30.00");
    assert_eq!(describe(Some(2))?, "bagging: size 8, member average, vote hard, mean rows 30.00");
    Ok(())
}

#[test]
fn bagging_rejects_out_of_range_settings() {
    let data = laws::table(10, None, 0).unwrap().into();
    let get_error = |bagging: Bagging<Averaging>| bagging.fit(&data).unwrap_err().to_string();
    for size in [0, 1_000_001, usize::MAX] {
        let expected = format!("the number of members is {size}; it must be from 1 to 1000000");
        assert_eq!(get_error(Bagging::new(Averaging).size(size)), expected);
    }
    for fraction in [0.0, -0.5, 1e4, f64::NAN] {
        let expected = format!("max_samples is {fraction}; it must be above 0 and at most 1000");
        assert_eq!(get_error(Bagging::new(Averaging).max_samples(fraction)), expected);
    }
}

#[test]
fn member_error_includes_member_index() -> Result<()> {
    let failing =
        ensemble::from_fn(|_: &Data, _: &Sample, _| Err::<Average, _>(Error::other("no")));
    let data = Dataset::regression(Array2::<f64>::zeros((2, 1)), [0.0, 1.0])?;
    let error = Bagging::new(failing).size(1).fit(&data).unwrap_err();
    assert_eq!(error.to_string(), "member \"0\": no");
    Ok(())
}

#[test]
fn restore_rejects_bagging_without_members() -> Result<()> {
    let data = laws::table(5, None, 0)?;
    let error = kinds().restore(&Part::new("bagging", &Vote::Soft, Vec::new())?, data.schema());
    assert!(matches!(error, Err(Error::Damaged(_))));
    Ok(())
}
