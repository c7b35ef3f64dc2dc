use crate::seed::Seed;

/// Identifies resample `index` of the `count` that derive from one root seed.
#[derive(Debug, Clone, Copy)]
pub struct ReplicateId {
    pub root_seed: Seed,
    pub index: usize,
    pub count: usize,
}

impl ReplicateId {
    pub fn seed(self) -> Seed {
        self.root_seed.child(self.index as u64)
    }
}
