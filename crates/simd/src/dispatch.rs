//! Selects the instruction set at run time.

use fearless_simd::{Level, Simd};

/// False under `--cfg disable_dispatch_avx512`, the flag that `fearless_simd` defines.
pub const AVX512_ENABLED: bool = !cfg!(disable_dispatch_avx512);

/// False under `--cfg disable_dispatch_avx2`.
pub const AVX2_ENABLED: bool = !cfg!(disable_dispatch_avx2);

/// The widest instruction set that this CPU supports.
#[inline]
pub fn detect_level() -> Level {
    Level::new()
}

/// Hides the token's type, so that a kernel cannot depend on one instruction set by accident.
#[inline(always)]
pub fn erase_type(token: impl Simd) -> impl Simd {
    token
}

/// Evaluates a kernel call with the SIMD token of a [`Level`].
///
/// On x86-64 each kernel is compiled for AVX-512, AVX2 and SSE2. `fearless_simd::dispatch!` adds
/// SSE4.2, a fourth copy to compile that only CPUs without AVX2 would run.
#[macro_export]
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    (@call $token:expr, $simd:pat => $kernel:expr) => {{
        let token = $token;
        let $simd = $crate::erase_type(token);
        $crate::fearless_simd::Simd::vectorize(
            token,
            #[inline(always)]
            || $kernel,
        )
    }};
    ($level:expr, $simd:pat => $kernel:expr) => {{
        let level: $crate::fearless_simd::Level = $level;
        if $crate::AVX512_ENABLED && let Some(token) = level.as_avx512() {
            $crate::dispatch!(@call token, $simd => $kernel)
        } else if $crate::AVX2_ENABLED && let Some(token) = level.as_avx2() {
            $crate::dispatch!(@call token, $simd => $kernel)
        } else {
            $crate::dispatch!(@call level.as_sse2().expect("x86-64 includes SSE2"), $simd => $kernel)
        }
    }};
}

/// Evaluates a kernel call with the SIMD token of a [`Level`].
#[macro_export]
#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $kernel:expr) => {
        $crate::fearless_simd::dispatch!($level, $simd => $kernel)
    };
}
