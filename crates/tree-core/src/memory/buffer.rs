//! Slices of buffers that only grow.

use super::huge_pages;

/// Grows `buffer` to at least `len` elements, and returns the first `len` with their previous contents.
#[inline(always)]
pub fn ensure_len<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    #[cold]
    #[inline(never)]
    fn grow<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) {
        huge_pages::resize(buffer, len);
    }
    if buffer.len() < len {
        grow(buffer, len);
    }
    &mut buffer[..len]
}

/// The `N` elements from `start` on. An index whose type keeps it below `N` then needs no bounds check.
#[inline(always)]
pub fn array_at<T, const N: usize>(buffer: &[T], start: usize) -> &[T; N] {
    buffer[start..].first_chunk().expect("the buffer has N elements from start on")
}

/// The mutable form of [`array_at`], which grows `buffer` as needed.
#[inline(always)]
pub fn ensure_array_at<T: Copy + Default, const N: usize>(
    buffer: &mut Vec<T>,
    start: usize,
) -> &mut [T; N] {
    ensure_len(buffer, start + N).last_chunk_mut().expect("the slice has at least N elements")
}
