//! `bagstack bootstrap`: an interval for a statistic of a file's columns.

mod args;
mod histogram;
mod input;
mod summary;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use bootstrap::{
    BlockLength, Bootstrap, Correlation, Difference, Mean, Method, Observations, Paired, Quantile,
    RatioOfSums, RelativeChange, Replacement, Replicates, Resampling, StandardDeviation,
    TrimmedMean, TwoSamples, Variance,
};
use pipeline::format::format_count;

pub use self::args::BootstrapArgs;
use self::args::{BlockArg, ComparisonArg, SchemeArg, SideArg, StatisticArg};
use self::input::BootstrapInput;
use self::summary::BootstrapSummary;
use crate::output::progress::ProgressReporter;

pub fn run(args: &BootstrapArgs) -> Result<()> {
    let (statistic, column_count) = (args.statistic, args.column.len());
    let expected = format_count(statistic.column_count(), "column", "columns");
    ensure!(
        statistic.column_count() == column_count,
        "the {statistic} takes {expected}, not {column_count}"
    );
    let start = Instant::now();
    let input = BootstrapInput::read(args)?;
    let read_time = start.elapsed();

    let (scheme, method) =
        (select_scheme(args, &input)?, args.method.map_or(Method::Auto, Method::from));
    let (replicates, arm_estimates) = resample(args, &input, scheme, method)?;
    let interval = match args.side {
        None => replicates.interval(method, args.level),
        Some(SideArg::Lower) => replicates.lower_bound(method, args.level),
        Some(SideArg::Upper) => replicates.upper_bound(method, args.level),
    }?;
    let seconds = [read_time, start.elapsed() - read_time].map(|time| time.as_secs_f64());
    BootstrapSummary { args, input, scheme, replicates, arm_estimates, interval, seconds }.print()
}

fn select_scheme(args: &BootstrapArgs, input: &BootstrapInput) -> Result<Resampling> {
    let default_scheme =
        if args.block.is_some() { SchemeArg::Circular } else { SchemeArg::Ordinary };
    let get_length = |select_length: fn(BlockLength) -> f64| match args.block {
        Some(BlockArg::Length(length)) => Ok(length as f64),
        _ => estimate_block_length(args, input, select_length),
    };
    let get_integer_length =
        || get_length(|lengths| lengths.circular).map(|length| length.ceil() as usize);
    Ok(match (args.scheme.unwrap_or(default_scheme), args.size) {
        (SchemeArg::Ordinary, Some(size)) => Resampling::MOutOfN(size, Replacement::With),
        (SchemeArg::Subsample, Some(size)) => Resampling::MOutOfN(size, Replacement::Without),
        (SchemeArg::Subsample, None) => bail!("a subsample needs --size"),
        (_, Some(_)) => bail!("--size needs the ordinary or the subsample scheme"),
        (SchemeArg::Moving, _) => Resampling::MovingBlocks(get_integer_length()?),
        (SchemeArg::Circular, _) => Resampling::CircularBlocks(get_integer_length()?),
        (SchemeArg::Stationary, _) => {
            Resampling::StationaryBlocks(get_length(|lengths| lengths.stationary)?)
        }
        _ if args.block.is_some() => {
            bail!("--block needs the moving, circular or stationary scheme")
        }
        (SchemeArg::Ordinary, _) => Resampling::Ordinary,
        (SchemeArg::Balanced, _) => Resampling::Balanced,
        (SchemeArg::Bayesian, _) => Resampling::Bayesian,
    })
}

/// Blocks must span the dependence of every column in every arm.
fn estimate_block_length(
    args: &BootstrapArgs,
    input: &BootstrapInput,
    select_length: fn(BlockLength) -> f64,
) -> Result<f64> {
    ensure!(
        args.group.is_none() && args.strata.is_none(),
        "with --group or --strata, give the block length as --block N"
    );
    let mut max_length = 1.0;
    for arm in 0..input.arms.len() {
        for column in 0..input.columns.len() {
            max_length = select_length(BlockLength::of(input.values(arm, column))?).max(max_length);
        }
    }
    Ok(max_length)
}

/// The replicates, and the statistic of each arm that is compared.
type ResampleResult = Result<(Replicates, Vec<f64>)>;

fn resample(
    args: &BootstrapArgs,
    input: &BootstrapInput,
    scheme: Resampling,
    method: Method,
) -> ResampleResult {
    let progress = ProgressReporter::new();
    let (update, completed, total) = (progress.to_callback(), AtomicUsize::new(0), args.replicates);
    let mut settings = Bootstrap::new(args.replicates)
        .seed(args.seed)
        .scheme(scheme)
        .jackknife(matches!(method, Method::Auto | Method::Bca))
        .studentize(method == Method::Studentized)
        .progress(move || {
            update("resampling", completed.fetch_add(1, Ordering::Relaxed) + 1, total)
        });
    settings = args.rate.into_iter().fold(settings, Bootstrap::rate);
    settings =
        input.groups.iter().fold(settings, |settings, groups| settings.clusters(groups.codes()));
    settings =
        input.strata.iter().fold(settings, |settings, strata| settings.strata(strata.codes()));

    let comparison = args.by.as_ref().map(|_| args.compare.unwrap_or(ComparisonArg::Difference));
    let get_column = |arm| input.values(arm, 0);
    let get_column_pair = |arm| Paired(input.values(arm, 0), input.values(arm, 1));
    match args.statistic {
        StatisticArg::Mean => run_bootstrap(&settings, comparison, get_column, Mean),
        StatisticArg::Variance => run_bootstrap(&settings, comparison, get_column, Variance),
        StatisticArg::StandardDeviation => {
            run_bootstrap(&settings, comparison, get_column, StandardDeviation)
        }
        StatisticArg::Quantile(probability) => {
            run_bootstrap(&settings, comparison, get_column, Quantile(probability))
        }
        StatisticArg::TrimmedMean(fraction) => {
            run_bootstrap(&settings, comparison, get_column, TrimmedMean(fraction))
        }
        StatisticArg::Correlation => {
            run_bootstrap(&settings, comparison, get_column_pair, Correlation)
        }
        StatisticArg::Ratio => run_bootstrap(&settings, comparison, get_column_pair, RatioOfSums),
    }
}

fn run_bootstrap<D: Observations>(
    settings: &Bootstrap,
    comparison: Option<ComparisonArg>,
    arm: impl Fn(usize) -> D,
    statistic: impl bootstrap::Statistic<D::View, Value = f64> + Copy,
) -> ResampleResult {
    let Some(comparison) = comparison else {
        return Ok((settings.run(arm(0), statistic)?, Vec::new()));
    };
    let [treatment, control] = [0, 1].map(|index| bootstrap::estimate(arm(index), statistic));
    let (treatment, control, samples) = (treatment?, control?, TwoSamples(arm(0), arm(1)));
    let replicates = match comparison {
        ComparisonArg::Difference => settings.run(samples, Difference(statistic))?,
        ComparisonArg::Relative => settings.run(samples, RelativeChange(statistic))?,
    };
    Ok((replicates, vec![treatment, control]))
}
