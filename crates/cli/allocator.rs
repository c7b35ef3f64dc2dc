//! Makes the allocator behave under `ulimit -v` and `ulimit -d`.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::process;
use std::sync::{Mutex, OnceLock};

use pipeline::system_memory::{LimitKind, MemoryLimit};

/// Formatted in advance, since reporting a failed allocation must not allocate.
static FAILURE_MESSAGE: OnceLock<Mutex<String>> = OnceLock::new();

#[global_allocator]
static ALLOCATOR: ReportingAllocator = ReportingAllocator;

/// The system allocator, except that under a resource limit a failure exits with an error message,
/// where Rust would abort. It covers what no estimate precedes, such as reading a table.
struct ReportingAllocator;

// SAFETY: each method passes its arguments to `System`, and returns that result or exits the process.
unsafe impl GlobalAlloc for ReportingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        exit_if_null(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        exit_if_null(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the same contract, and `pointer` came from `System`.
        exit_if_null(unsafe { System.realloc(pointer, layout, new_size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the same contract, and `pointer` came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[inline(always)]
fn exit_if_null(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null()
        && let Some(message) = FAILURE_MESSAGE.get()
        // The lock is never released, so only one thread reports.
        && let Ok(message) = message.lock()
    {
        let _ = io::stderr().write_all(message.as_bytes());
        process::exit(1);
    }
    pointer
}

/// Call this with the process's resource limits, before any thread starts.
pub fn configure_allocator(limits: &[MemoryLimit]) {
    if let Some(limit) = limits.iter().min_by_key(|limit| limit.total_bytes) {
        let _ = FAILURE_MESSAGE.set(Mutex::new(format!("error: out of memory under {limit}\n")));
    }
    if let Some(limit) = limits.iter().find(|limit| limit.kind == LimitKind::AddressSpace) {
        limit_arena_count(limit.total_bytes);
    }
}

/// glibc reserves 64 MiB of address space for each thread's arena. One arena for each GiB keeps
/// those reservations within a sixteenth of the limit.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn limit_arena_count(address_space_bytes: u64) {
    use std::ffi::c_int;
    const M_ARENA_MAX: c_int = -8;
    // SAFETY: this is the signature in glibc's malloc.h, and the function accepts any arguments.
    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }
    mallopt(M_ARENA_MAX, (1 + (address_space_bytes >> 30)).min(1024) as c_int);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn limit_arena_count(_address_space_bytes: u64) {}
