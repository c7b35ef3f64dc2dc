//! An object pool shared by threads.

use std::sync::Mutex;

/// Passes buffers from finished tasks to new ones.
#[derive(Debug)]
pub struct BufferPool<T>(Mutex<Vec<T>>);

impl<T> BufferPool<T> {
    /// Takes a buffer, if one is idle.
    pub fn take(&self) -> Option<T> {
        self.0.lock().expect("the mutex is not poisoned").pop()
    }

    /// Returns a buffer to the pool.
    pub fn put(&self, buffer: T) {
        self.0.lock().expect("the mutex is not poisoned").push(buffer);
    }
}

impl<T> Default for BufferPool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

/// A clone starts empty, because buffers can hold state that is specific to the pool's owner.
impl<T> Clone for BufferPool<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
