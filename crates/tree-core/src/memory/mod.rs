//! Reusable buffers. Fresh memory costs a page fault for every 4 KiB, so tree learners avoid allocating.

mod buffer;
pub(crate) mod huge_pages;
mod pool;

pub use self::buffer::{array_at, ensure_array_at, ensure_len};
pub use self::pool::BufferPool;
