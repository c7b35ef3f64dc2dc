//! Allocation with `MADV_HUGEPAGE`, for buffers of at least 4 MiB on Linux. Huge pages avoid most page
//! faults, and most TLB misses of scattered reads.
//!
//! The gain depends on the host. In a virtual machine, one tree on flights gains from 0 to 6%.
#![allow(unsafe_code)]

/// A smaller buffer may not contain an aligned 2 MiB page.
const MIN_BYTES: usize = 4 << 20;

/// Reserves capacity for `len` elements in total.
pub fn reserve<T>(buffer: &mut Vec<T>, len: usize) {
    if buffer.capacity() < len {
        buffer.reserve(len - buffer.len());
        request_huge_pages(buffer);
    }
}

pub fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut buffer = Vec::with_capacity(capacity);
    request_huge_pages(&mut buffer);
    buffer
}

/// Collects into a vector without spare capacity.
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut buffer = with_capacity(items.len());
    buffer.extend(items);
    buffer
}

/// `vec![0; len]`, which for primitive types touches no page yet.
pub fn allocate_zeroed<T: Copy + Default>(len: usize) -> Vec<T> {
    let mut buffer = vec![T::default(); len];
    request_huge_pages(&mut buffer);
    buffer
}

/// Resizes to `len` elements, filling with zeros.
pub fn resize<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) {
    if buffer.capacity() == 0 {
        *buffer = allocate_zeroed(len);
    }
    reserve(buffer, len);
    buffer.resize(len, T::default());
}

/// Affects only the pages that have not been touched yet.
fn request_huge_pages<T>(buffer: &mut Vec<T>) {
    let byte_count = buffer.capacity() * size_of::<T>();
    if byte_count >= MIN_BYTES {
        #[cfg(target_os = "linux")]
        {
            use rustix::mm::{Advice, madvise};
            let page_offset = buffer.as_ptr().addr() % rustix::param::page_size();
            let first_page = buffer.as_mut_ptr().wrapping_byte_sub(page_offset).cast();
            // SAFETY: the pages belong to a live allocation, and this advice changes no byte. A failure
            // affects only speed.
            let _ = unsafe { madvise(first_page, page_offset + byte_count, Advice::LinuxHugepage) };
        }
    }
}
