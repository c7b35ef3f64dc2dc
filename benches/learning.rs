//! Resampling, fitting, predicting, leave-one-out and the solver, on generated tables.

use std::f64::consts::PI;
use std::hint::black_box;
use std::time::Duration;

use bootstrap::{Bootstrap, Population, Replacement};
use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use rand::RngExt;
use rand_distr::StandardNormal;
use stacking::ndarray::{Array2, ArrayView1};
use stacking::{
    AnyLearner, Bagging, Cart, Classes, Dataset, Learner, Linear, Regression, Scheme, Seed,
    cross_validate, simplex,
};

/// Friedman's first problem: ten uniform inputs, five of them noise.
fn generate_friedman(row_count: usize, seed: u64) -> (Array2<f64>, Vec<f64>) {
    let mut rng = Seed::new(seed).rng();
    let x = Array2::from_shape_simple_fn((row_count, 10), || rng.random());
    let target = |x: ArrayView1<'_, f64>| {
        let curved = 10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2);
        curved + 10.0 * x[3] + 5.0 * x[4] + rng.sample::<f64, _>(StandardNormal)
    };
    let y = x.rows().into_iter().map(target).collect();
    (x, y)
}

fn generate_regression(row_count: usize) -> Dataset<Regression> {
    let (x, y) = generate_friedman(row_count, 0);
    Dataset::regression(x, y).unwrap()
}

fn generate_classification(row_count: usize) -> Dataset<Classes<bool>> {
    let (x, y) = generate_friedman(row_count, 0);
    Dataset::classification(x, y.into_iter().map(|y| y > 14.0)).unwrap()
}

fn bench_resampling(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("resample");
    for row_count in [1_000, 1_000_000] {
        let population = Population::all(row_count).unwrap();
        for (name, size, replacement) in [
            ("bootstrap", row_count, Replacement::With),
            ("half", row_count / 2, Replacement::Without),
        ] {
            let mut seeds = (0..).map(Seed::new);
            group.throughput(Throughput::Elements(size as u64));
            group.bench_function(BenchmarkId::new(name, row_count), |bencher| {
                bencher.iter(|| population.draw(size, replacement, seeds.next().unwrap()).unwrap());
            });
        }
    }
    let (_, values) = generate_friedman(1_000, 0);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    group.throughput(Throughput::Elements(9_999 * 1_000));
    group.bench_function("9999_means/1000", |bencher| {
        bencher.iter(|| Bootstrap::new(9_999).run(&values, mean).unwrap());
    });
}

fn bench_fit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    group.sampling_mode(SamplingMode::Flat);
    for row_count in [1_000, 20_000] {
        let (regression_data, classification_data) =
            (generate_regression(row_count), generate_classification(row_count));
        let id = |name| BenchmarkId::new(name, row_count);
        group.throughput(Throughput::Elements(row_count as u64));
        group.bench_function(id("tree"), |bencher| {
            bencher.iter(|| Cart::new().fit(&regression_data).unwrap())
        });
        group.bench_function(id("regression_forest"), |bencher| {
            bencher.iter(|| Bagging::forest().fit(&regression_data).unwrap());
        });
        group.bench_function(id("classification_forest"), |bencher| {
            bencher.iter(|| Bagging::forest().fit(&classification_data).unwrap());
        });
        group.bench_function(id("forest_and_out_of_bag"), |bencher| {
            bencher.iter(|| Bagging::forest().fit_out_of_bag(&classification_data, 0).unwrap());
        });
    }
}

fn bench_predict(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("predict");
    let (data, (x, _)) = (generate_regression(20_000), generate_friedman(20_000, 1));
    for (name, bagging) in
        [("forest", Bagging::forest()), ("depth_4", Bagging::new(Cart::new().max_depth(4)))]
    {
        let model = bagging.fit(&data).unwrap();
        group.throughput(Throughput::Elements(x.nrows() as u64));
        group.bench_function(BenchmarkId::new(name, "batch"), |bencher| {
            bencher.iter(|| model.predict(black_box(&x)).unwrap());
        });

        // A new row each time, or its paths would stay in cache.
        let (mut row, mut inputs) = (model.row(), x.as_slice().unwrap().chunks(x.ncols()).cycle());
        group.throughput(Throughput::Elements(1));
        group.bench_function(BenchmarkId::new(name, "one_row"), |bencher| {
            bencher.iter(|| row.set_all(inputs.next().unwrap()).unwrap().predict());
        });
    }
}

fn bench_leave_one_out(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("leave_one_out");
    group.sampling_mode(SamplingMode::Flat);
    for row_count in [200, 1_000] {
        let data = generate_regression(row_count);
        for (name, learner) in [
            ("tree", AnyLearner::new(Cart::new().min_samples_leaf(5))),
            ("ridge", AnyLearner::new(Linear::ridge(1.0))),
        ] {
            group.bench_function(BenchmarkId::new(name, row_count), |bencher| {
                bencher.iter(|| cross_validate(&learner, &data, Scheme::LeaveOneOut, 0).unwrap());
            });
        }
    }
}

fn bench_solver(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("simplex");
    let (mut rng, (_, y)) = (Seed::new(2).rng(), generate_friedman(2_000, 0));
    for members in [5, 100, 500] {
        // Errors with a shared and an independent component, as real members have.
        let mut normal = || rng.sample::<f64, _>(StandardNormal);
        let common: Vec<f64> = y.iter().map(|_| normal()).collect();
        let residuals = Array2::from_shape_fn((y.len(), members), |(row, member)| {
            common[row] + (0.5 + member as f64 / members as f64) * normal()
        });
        let predictions =
            Array2::from_shape_fn(residuals.dim(), |index| y[index.0] + residuals[index]);
        let gram = residuals.t().dot(&residuals) / y.len() as f64;
        group.bench_function(BenchmarkId::new("from_predictions", members), |bencher| {
            bencher.iter(|| simplex::least_squares(&predictions, &y).unwrap());
        });
        group.bench_function(BenchmarkId::new("from_gram", members), |bencher| {
            bencher.iter(|| simplex::from_gram(&gram).unwrap());
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .sample_size(10);
    targets = bench_resampling, bench_fit, bench_predict, bench_leave_one_out, bench_solver
}
criterion_main!(benches);
