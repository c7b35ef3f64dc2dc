//! What predicting allocates, by an allocator that counts for each thread.

use allocation_counter::measure;
use ensemble::{Bagging, Dataset, Learner, Result, Vote, laws};

#[test]
fn predict_memory_is_independent_of_tree_count() -> Result<()> {
    for class_count in [None, Some(5)] {
        let data = Dataset::from(laws::table(500, class_count, 0)?);
        let x = laws::inputs(&laws::table(5_000, None, 1)?);
        let peak = |size| -> Result<u64> {
            let model = Bagging::forest().size(size).fit(&data)?;
            // A new pool of one thread has no working memory yet, and does all the work itself.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
            Ok(pool.install(|| measure(|| drop(model.predict(&x).unwrap()))).bytes_max)
        };
        let (few, many) = (peak(10)?, peak(300)?);
        // Rayon allocates a few bytes of its own now and then.
        assert!(few > 5_000 * 8 && few.abs_diff(many) < 4_096, "{few} and {many} bytes");
    }
    Ok(())
}

#[test]
fn row_allocates_nothing_after_first_prediction() -> Result<()> {
    for (class_count, vote) in [(None, Vote::Soft), (Some(3), Vote::Soft), (Some(3), Vote::Hard)] {
        let fitted = Bagging::forest().vote(vote).fit(&laws::table(500, class_count, 0)?.into())?;
        let model = ensemble::kinds().load_bytes(&fitted.to_bytes()?)?;
        let mut row = model.row();
        // The first text that is not an exact name also builds the index of category spellings.
        let first = row.set("colour", "mauve")?.predict();
        let mut changes = 0;
        let allocations = measure(|| {
            for (step, colour) in (0..100).zip(["green", "blue", "unseen"].into_iter().cycle()) {
                row.set("smooth", f64::from(step) / 100.0).unwrap().set("colour", colour).unwrap();
                changes += usize::from(row.predict() != first);
            }
        });
        assert_eq!(allocations.count_total, 0);
        assert!(changes > 0);
    }
    Ok(())
}
