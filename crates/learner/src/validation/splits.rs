//! The refit loop of cross-validation.

use std::sync::Mutex;

use bootstrap::Sample;

use crate::data::row_block::Rows;
use crate::data::table::Data;
use crate::error::Result;
use crate::model::any_model::AnyModel;
use crate::model::interface::Model;
use crate::numeric::scratch;
use crate::parallel;
use crate::progress::Progress;
use crate::validation::folds::Folds;
use crate::validation::held_out::{HeldOut, HeldOutKind};

/// The train/test splits that a set of [`Folds`] defines on a sample.
#[derive(Debug)]
pub struct CvSplits<'a> {
    /// The table that the sample indexes.
    pub data: &'a Data,
    /// The rows to split.
    pub sample: &'a Sample,
    /// The test rows of each split.
    pub folds: Folds,
    /// Whether each split trains on earlier rows only. The first fold is then not tested.
    pub is_time_series: bool,
}

impl CvSplits<'_> {
    /// The number of splits. A single fold gives none, since no training rows would remain.
    pub fn count(&self) -> usize {
        match self.folds.count() {
            0 | 1 => 0,
            fold_count => fold_count - usize::from(self.is_time_series),
        }
    }

    /// The training sample and the test rows of one split.
    pub fn get(&self, index: usize) -> (Sample, &[usize]) {
        let fold = index + usize::from(self.is_time_series);
        (
            self.folds.train_sample(self.data, self.sample, fold, self.is_time_series),
            self.folds.rows(fold),
        )
    }

    /// Scores the test rows of every split by each of the `model_count` models that `fit` returns
    /// for its training sample. Each split is one step of `progress`.
    pub fn refit_and_score(
        &self,
        kind: HeldOutKind,
        model_count: usize,
        progress: &Progress,
        fit: &(dyn Fn(&Sample) -> Result<Vec<AnyModel>> + Sync),
    ) -> Result<Vec<HeldOut>> {
        let results = Mutex::new(vec![HeldOut::new(kind, self.data); model_count]);
        let output_count = self.data.schema().outputs();
        parallel::try_for_each_index(self.count(), &|split_index| {
            progress.check_cancelled()?;
            let (train_sample, test_rows) = self.get(split_index);
            let block_len = Rows::block_len(test_rows.len(), self.data.width(), output_count);
            for (model_index, model) in fit(&train_sample)?.iter().enumerate() {
                parallel::map_chunks(test_rows, block_len, |rows| {
                    scratch::with_buffer(rows.len() * output_count, |scores| {
                        Rows::with_training_rows(self.data, rows, |block| {
                            model.score_rows(block, scores)
                        });
                        let mut results = results.lock().expect("the lock is not poisoned");
                        results[model_index].set_rows(rows, scores);
                    });
                });
            }
            progress.step();
            Ok(())
        })?;
        Ok(results.into_inner().expect("the lock is not poisoned"))
    }
}
