//! Counting votes in one pass, against sorting them.
//!
//! With `VOTING_PLOT=path.svg` set, this also plots criterion's medians.

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput};
use ensemble::Seed;
use ensemble::ndarray::ArrayView2;
use ensemble::vote::{self, CountMatrix};
use report::{Axis, Figure, Panel};

const CLASS_COUNTS: [usize; 3] = [2, 10, 1_000];
const SIZES: [usize; 6] = [10, 100, 1_000, 10_000, 100_000, 1_000_000];
const AGGREGATORS: [&str; 5] = ["by_sorting", "dense", "hashed", "CountMatrix", "two_classes"];

/// Each call takes the next votes from a pool of this size, or the branch predictor would memorize
/// a short input.
const VOTE_POOL_SIZE: usize = 4_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let results = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("criterion");
    let mut criterion = Criterion::default()
        .output_directory(&results)
        .warm_up_time(Duration::from_millis(150))
        .measurement_time(Duration::from_millis(600))
        .sample_size(10)
        .nresamples(2_000)
        .configure_from_args();
    CLASS_COUNTS.into_iter().for_each(|class_count| bench_aggregators(&mut criterion, class_count));
    criterion.final_summary();

    if let Some(path) = std::env::var_os("VOTING_PLOT") {
        let panels =
            CLASS_COUNTS.into_iter().map(|class_count| plot_timings(&results, class_count));
        Figure::new(panels.collect::<Result<Vec<_>, _>>()?).save(path)?;
    }
    Ok(())
}

fn format_group_name(class_count: usize) -> String {
    format!("vote_{class_count}_classes")
}

fn bench_aggregators(criterion: &mut Criterion, class_count: usize) {
    let uniform = |index| Seed::new(0).child(index as u64).below(class_count) as u32;
    let pool: Vec<u32> = (0..VOTE_POOL_SIZE).map(uniform).collect();
    let binary_votes: Vec<bool> = pool.iter().map(|&vote| vote == 1).collect();
    let mut group = criterion.benchmark_group(format_group_name(class_count));
    group.sampling_mode(SamplingMode::Flat);

    for size in SIZES {
        let [by_sorting, dense, hashed, count_matrix, two_classes] =
            AGGREGATORS.map(|name| BenchmarkId::new(name, size));
        let (mut next, mut next_binary_votes) =
            (cycle_batches(&pool, size), cycle_batches(&binary_votes, size));

        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(by_sorting, |bencher| {
            let sort = |votes: &mut Vec<u32>| vote::by_sorting(votes).copied();
            bencher.iter_batched_ref(|| next().to_vec(), sort, BatchSize::LargeInput);
        });
        group.bench_function(dense, |bencher| bencher.iter(|| vote::dense(next(), class_count)));
        group.bench_function(hashed, |bencher| bencher.iter(|| vote::hashed(next())));
        if class_count == 2 {
            group.bench_function(two_classes, |bencher| {
                bencher.iter(|| vote::two_classes(next_binary_votes()));
            });
        }

        let rows = usize::min(VOTE_POOL_SIZE / size, 256);
        let mut next_batch = cycle_batches(&pool, size * rows);
        group.throughput(Throughput::Elements((size * rows) as u64));
        group.bench_function(count_matrix, |bencher| {
            bencher.iter(|| {
                let batch = ArrayView2::from_shape((size, rows), next_batch()).unwrap();
                Vec::from_iter(CountMatrix::new(batch, class_count).unwrap().winners())
            });
        });
    }
}

fn cycle_batches<'a, V>(pool: &'a [V], size: usize) -> impl FnMut() -> &'a [V] {
    let mut batches = pool.chunks_exact(size).cycle();
    move || black_box(batches.next().unwrap())
}

fn plot_timings(results: &Path, class_count: usize) -> Result<Panel, Box<dyn Error>> {
    let (x, y) = (Axis::log("votes"), Axis::log("nanoseconds a vote").including([0.01, 200.0]));
    let mut panel = Panel::new(format!("{class_count} classes"), x, y);
    for name in AGGREGATORS.into_iter().filter(|&name| name != "two_classes" || class_count == 2) {
        let point = |size: usize| {
            let directory =
                results.join(format_group_name(class_count)).join(name).join(format!("{size}/new"));
            let time = read_number(directory.join("estimates.json"), "/median/point_estimate")?;
            let votes = read_number(directory.join("benchmark.json"), "/throughput/Elements")?;
            Ok((size as f64, time / votes))
        };
        let points = SIZES.into_iter().map(point).collect::<Result<Vec<_>, Box<dyn Error>>>()?;
        panel = panel.line(name, points.clone()).points(name, points);
    }
    Ok(panel)
}

fn read_number(file: PathBuf, pointer: &str) -> Result<f64, Box<dyn Error>> {
    let text = std::fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?;
    let json: serde_json::Value = serde_json::from_slice(&text)?;
    let number = json.pointer(pointer).and_then(serde_json::Value::as_f64);
    Ok(number.ok_or_else(|| format!("{} has no {pointer}", file.display()))?)
}
