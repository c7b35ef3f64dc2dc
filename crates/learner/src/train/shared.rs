//! The state that the learners of one fit share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use crate::data::table::Data;
use crate::progress::Progress;

/// State that the learners of one fit share: a cache of values derived from the data, and a
/// progress callback.
///
/// Three forests in a stack rank the columns once through this cache. It is filled while learners
/// are prepared, sequentially, so the computation may use rayon. A lazy value in the dataset could
/// deadlock there.
#[derive(Default)]
pub struct Shared {
    /// Each value with the data that it was derived from.
    cache: HashMap<TypeId, (Data, Arc<dyn Any + Send + Sync>)>,
    progress: Progress,
}

impl Shared {
    /// An empty cache without a progress callback.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty cache that reports to `progress`.
    pub fn with_progress(progress: Progress) -> Self {
        Self { cache: HashMap::new(), progress }
    }

    /// The hook to call after each step of a long fit.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The cached value of type `T` for `data`. `make` computes it on first use, and again whenever
    /// the cached value was derived from other data.
    pub fn get_or_make<T: Any + Send + Sync>(
        &mut self,
        data: &Data,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let cached = self.cache.get(&TypeId::of::<T>());
        if let Some((_, value)) = cached.filter(|(source, _)| source.is_clone_of(data)) {
            return value.clone().downcast().expect("the key is the value's type");
        }
        let value = Arc::new(make());
        self.cache.insert(TypeId::of::<T>(), (data.clone(), value.clone()));
        value
    }
}
