//! Memory is of the order of the rows plus the replicates, never of their product.

use bootstrap::{Bootstrap, Mean, Median, Resampling};

#[test]
fn memory_does_not_grow_with_rows_times_replicates() {
    const ROWS: u32 = 200_000;
    let values: Vec<f64> = (0..ROWS).map(|row| f64::from(row).sin()).collect();
    // The counter sees one thread.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for scheme in [Resampling::Ordinary, Resampling::Balanced, Resampling::StationaryBlocks(20.0)] {
        let bootstrap = Bootstrap::new(100).scheme(scheme);
        let run = || {
            bootstrap.run(&values, Mean).unwrap();
            bootstrap.run(&values, Median).unwrap();
            bootstrap.run(&values, |values: &[f64]| values[0]).unwrap();
        };
        let peak = pool.install(|| allocation_counter::measure(run)).bytes_max;
        assert!((8..64).contains(&(peak / u64::from(ROWS))), "{scheme:?}: {peak} bytes");
    }
}
