//! Hints to the cache. They do nothing but on x86-64.

/// Hints that the `len` elements from `start`, which need not be valid, will be read before long.
#[inline(always)]
pub(crate) fn prefetch<T>(start: *const T, len: usize) {
    let mut offset = 0;
    while offset < start.addr() % 64 + len * size_of::<T>() {
        prefetch_far(start.wrapping_byte_add(offset));
        offset += 64;
    }
}

/// Hints, from a loop that is at the `len` elements from `start`, at those a page further on. The processor's
/// own prefetcher stops at each page's end, but does fetch lines in pairs.
#[inline(always)]
pub(crate) fn prefetch_next_page<T>(start: *const T, len: usize) {
    let mut offset = 0;
    while offset < len * size_of::<T>() {
        prefetch_far(start.wrapping_byte_add(4096 + offset));
        offset += 128;
    }
}

/// Hints that one cache line will be read before long.
#[inline(always)]
pub(crate) fn prefetch_far<T>(address: *const T) {
    prefetch_line(address.cast(), false);
}

/// Hints that one cache line will be read very soon.
#[inline(always)]
pub(crate) fn prefetch_near<T>(address: *const T) {
    prefetch_line(address.cast(), true);
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_line(address: *const i8, near: bool) {
    use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn line(_sse2: Sse2, address: *const i8, near: bool) {
            if near { _mm_prefetch::<_MM_HINT_T0>(address) } else { _mm_prefetch::<_MM_HINT_T1>(address) }
        }
    );
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        line(sse2, address, near);
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn prefetch_line(_: *const i8, _: bool) {}
