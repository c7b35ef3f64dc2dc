//! Thread-local scratch buffers, so that scoring a row allocates nothing after a thread's first
//! call.

use std::cell::RefCell;

use bytemuck::Pod;

thread_local! {
static FREE_BUFFERS: RefCell<Vec<Vec<u64>>> = const { RefCell::new(Vec::new()) };
}

const CACHE_LINE: usize = 64;

/// Passes `len` numbers of arbitrary value to `task`, aligned to a cache line. Calls may nest.
#[inline]
pub fn with_buffer<T: Pod, R>(len: usize, task: impl FnOnce(&mut [T]) -> R) -> R {
    let mut buffer = Buffer::take(len * size_of::<T>());
    task(buffer.as_aligned_slice(len))
}

/// A buffer that returns to the thread's free list when dropped.
struct Buffer(Vec<u64>);

impl Buffer {
    fn take(byte_count: usize) -> Self {
        let word_count = (byte_count + CACHE_LINE).div_ceil(size_of::<u64>());
        let free = FREE_BUFFERS.with_borrow_mut(Vec::pop).filter(|words| words.len() >= word_count);
        Self(free.unwrap_or_else(|| vec![0; word_count]))
    }

    fn as_aligned_slice<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.0);
        let start = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        bytemuck::cast_slice_mut(&mut bytes[start..][..len * size_of::<T>()])
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        FREE_BUFFERS.with_borrow_mut(|free| free.push(std::mem::take(&mut self.0)));
    }
}
