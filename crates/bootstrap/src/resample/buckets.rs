/// The indices of a list of keys, grouped by key.
#[derive(Debug, Clone)]
pub struct Buckets {
    /// Bucket after bucket, each in ascending order.
    indices: Vec<u32>,
    starts: Vec<u32>,
}

impl Buckets {
    /// A counting sort. Panics unless every key is below `bucket_count`.
    pub fn new(keys: &[u32], bucket_count: usize) -> Self {
        let mut starts = vec![0; bucket_count + 1];
        keys.iter().for_each(|&key| starts[key as usize] += 1);
        (1..=bucket_count).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut indices = vec![0; keys.len()];
        for (index, &key) in keys.iter().enumerate().rev() {
            starts[key as usize] -= 1;
            indices[starts[key as usize] as usize] = index as u32;
        }
        Self { indices, starts }
    }

    /// The indices that have this key. Panics if there is no such bucket.
    #[inline]
    pub fn get(&self, bucket: usize) -> &[u32] {
        &self.indices[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    /// The indices of each key in turn.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.starts.len() - 1).map(|bucket| self.get(bucket))
    }
}
