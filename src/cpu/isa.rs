//! The choice of instruction set, and the only place that dispatches on it.
//!
//! Kernels use the best set that the processor has. The environment variable `TENSHAPE_ISA` caps it on x86:
//! `avx512`, `avx2`, `sse4.2` or `sse2`. It is read once, and cannot go below what the build targets.
//! It does not reach `gemm`, which chooses for itself.

use std::sync::LazyLock;

use fearless_simd::Level;

const VARIABLE: &str = "TENSHAPE_ISA";

/// The caps, from the highest.
const NAMES: [&str; 4] = ["avx512", "avx2", "sse4.2", "sse2"];

static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
    let name = std::env::var_os(VARIABLE).unwrap_or_default();
    let cap = NAMES.iter().position(|known| name.eq_ignore_ascii_case(known));
    assert!(cap.is_some() || name.is_empty(), "{VARIABLE} is {name:?}, but must be one of {NAMES:?}");
    offered(cap.unwrap_or(0)).next().unwrap_or_else(Level::new)
});

/// The levels that this processor has, from `NAMES[cap]` down.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn offered(cap: usize) -> impl Iterator<Item = Level> {
    let best = Level::new();
    let levels = [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        Some(Level::baseline()),
    ];
    levels.into_iter().skip(cap).flatten()
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
fn offered(_cap: usize) -> impl Iterator<Item = Level> {
    std::iter::once(Level::new())
}

/// The instruction set that kernels use.
#[inline]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED.get() {
        return level;
    }
    *CHOSEN
}

/// `dispatch!(simd => body)` compiles `body` for each instruction set, and runs the chosen one with `simd`
/// bound to its token. Use it once for a slice, and mark all that `body` calls `#[inline(always)]`.
///
/// On x86-64, SSE4.2 has no wider registers than the baseline, and shares its copy.
macro_rules! dispatch {
    ($simd:pat => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $crate::cpu::isa::level() {
            ::fearless_simd::Level::Avx512(token) => dispatch!(@on token, $simd => $body),
            ::fearless_simd::Level::Avx2(token) => dispatch!(@on token, $simd => $body),
            level => {
                let token = level.as_sse2().expect("every x86-64 processor has SSE2");
                dispatch!(@on token, $simd => $body)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = ::fearless_simd::dispatch!($crate::cpu::isa::level(), $simd => $body);
        result
    }};
    (@on $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        ::fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}

pub(crate) use dispatch;

/// Runs a plain loop, marked `#[inline(always)]`, that the compiler vectorises. If `WIDE` it is compiled for
/// each register width, and otherwise once, for the baseline.
#[inline(always)]
pub(crate) fn vectorized<const WIDE: bool, R>(body: impl FnOnce() -> R) -> R {
    if WIDE { dispatch!(_ => body()) } else { body() }
}

/// Hints that the `len` elements from `start`, which need not be valid, will soon be read.
#[inline(always)]
pub(super) fn prefetch<T>(start: *const T, len: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

        fearless_simd::kernel!(
            #[inline(always)]
            fn line(_sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T1>(address);
            }
        );
        let (Some(sse2), mut offset) = (Level::baseline().as_sse2(), 0) else { return };
        while offset < start.addr() % 64 + len * size_of::<T>() {
            line(sse2, start.cast::<i8>().wrapping_add(offset));
            offset += 64;
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, len);
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// Runs `test` with kernels held to `level`, on this thread and on those that it hands work to.
#[cfg(test)]
pub(crate) fn with_level<R>(level: Level, test: impl FnOnce() -> R) -> R {
    struct Restore(Option<Level>);
    impl Drop for Restore {
        fn drop(&mut self) {
            FORCED.set(self.0);
        }
    }
    let _restore = Restore(FORCED.replace(Some(level)));
    test()
}

/// Runs `test` once on each instruction set that the processor offers.
#[cfg(test)]
pub(crate) fn for_each_level(mut test: impl FnMut(Level)) {
    offered(0).for_each(|level| with_level(level, || test(level)));
}
