//! How often each kind of 95% bootstrap interval contains the true mean of skewed data.
//!
//! `cargo run --release --example interval_coverage [PLOT.svg]`

use std::error::Error;

use bootstrap::rand::RngExt;
use bootstrap::rand_distr::StandardNormal;
use bootstrap::{Bootstrap, Mean, Method, Result, Seed};
use report::{Axis, Figure, Panel};

const SIZES: [usize; 5] = [10, 20, 40, 80, 160];
const SET_COUNT: u64 = 4_000;
const METHODS: [Method; 6] = [
    Method::Basic,
    Method::Normal,
    Method::Percentile,
    Method::BiasCorrected,
    Method::Bca,
    Method::Studentized,
];

/// The fractions of intervals that contain the true mean, and that lie entirely below it.
#[derive(Clone, Copy, Default)]
struct Coverage {
    contains_truth: f64,
    too_low: f64,
}

/// Scores each of the `METHODS` on sets of log-normal values, whose true mean is √e.
fn measure_coverage(size: usize, set_count: u64) -> Result<[Coverage; 6]> {
    let (truth, mut coverages) = (0.5f64.exp(), [Coverage::default(); 6]);
    for set in 0..set_count {
        let seed = Seed::new(size as u64).child(set);
        let logs = seed.child(0).rng().sample_iter(StandardNormal);
        let values: Vec<f64> = logs.map(f64::exp).take(size).collect();
        let mean = Bootstrap::new(1_999).seed(seed.child(1)).studentize(true).run(&values, Mean)?;
        for (coverage, method) in coverages.iter_mut().zip(METHODS) {
            let interval = mean.interval(method, 0.95)?;
            coverage.contains_truth += f64::from(interval.contains(truth)) / set_count as f64;
            coverage.too_low += f64::from(interval.high < truth) / set_count as f64;
        }
    }
    Ok(coverages)
}

fn main() -> Result<(), Box<dyn Error>> {
    let studies =
        SIZES.iter().map(|&size| measure_coverage(size, SET_COUNT)).collect::<Result<Vec<_>>>()?;
    println!("{:14}{}", "values", SIZES.map(|size| format!("{size:7}")).concat());
    for (index, method) in METHODS.into_iter().enumerate() {
        let format_field =
            |coverages: &[Coverage; 6]| format!("{:6.1}%", 100.0 * coverages[index].contains_truth);
        println!("{method:14}{}", String::from_iter(studies.iter().map(format_field)));
    }

    let panel = |title, nominal, get_fraction: fn(Coverage) -> f64| {
        let sizes = SIZES.map(|size| size as f64);
        let panel = Panel::new(title, Axis::log("values in a set"), Axis::linear("% of sets"));
        let panel = panel.reference("nominal", sizes.map(|size| (size, nominal)));
        METHODS.iter().enumerate().fold(panel, |panel, (index, method)| {
            let percents = studies.iter().map(|coverages| 100.0 * get_fraction(coverages[index]));
            panel.line(&method.to_string(), sizes.into_iter().zip(percents))
        })
    };
    let panels = [
        panel("The interval contains the mean", 95.0, |coverage| coverage.contains_truth),
        panel("The interval lies below the mean", 2.5, |coverage| coverage.too_low),
    ];
    let path = std::env::args().nth(1).unwrap_or("target/plots/interval_coverage.svg".into());
    Figure::new(panels).save(&path)?;
    println!("The plot is in {path}");
    Ok(())
}

#[test]
fn skew_corrections_improve_coverage() -> Result<()> {
    let [basic, _, percentile, _, bca, studentized] = measure_coverage(20, 600)?;
    assert!(
        basic.contains_truth < percentile.contains_truth
            && bca.contains_truth < studentized.contains_truth
    );
    assert!((0.9..0.96).contains(&studentized.contains_truth));
    assert!([studentized, bca, percentile, basic].is_sorted_by(|a, b| a.too_low < b.too_low));
    Ok(())
}
