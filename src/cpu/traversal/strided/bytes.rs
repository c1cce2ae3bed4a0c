//! The loops beneath every strided copy. Each checks its ends once, and then runs with no checks.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use crate::cpu::machine::prefetch::{prefetch, prefetch_near};
use crate::storage::nest::Axis;

/// A run of this many bytes repays a call to `memcpy`.
pub(super) const LONG_RUN: usize = 128;

/// A number that has no padding, and for which any bits are a value.
///
/// # Safety
///
/// That is true of the type.
pub(super) unsafe trait Plain: Copy + Default {}

macro_rules! plain {
    ($($type:ty),+) => {$(
        // SAFETY: it is a primitive integer or float.
        unsafe impl Plain for $type {}
    )+};
}
plain!(u8, u16, u32, u64, f32, f64);

pub(super) struct Bytes<'a> {
    pub(super) source: &'a [u8],
    pub(super) target: &'a mut [MaybeUninit<u8>],
}

/// Panics unless `count` pieces of `size` bytes, `step` apart from each of `starts`, lie within `len` bytes.
#[inline(always)]
fn check<const N: usize>(starts: &[usize; N], step: isize, count: usize, size: usize, len: usize) {
    let (span, limit) = (step.strict_mul((count - 1).try_into().unwrap_or(isize::MAX)), len.strict_sub(size));
    for &start in starts {
        assert!(start <= limit && start.wrapping_add_signed(span) <= limit, "a copy leaves its buffer");
    }
}

/// Evaluates `$body` with `$P` as the greatest power of two that is at most `$len`, which is below [`LONG_RUN`].
macro_rules! with_piece {
    ($len:expr, $P:ident => $body:expr) => {
        with_piece!(@each $len, $P, $body, 0 1 2 3 4 5 6)
    };
    (@each $len:expr, $P:ident, $body:expr, $($bits:literal)+) => {
        match $len.ilog2() {
            $($bits => {
                const $P: usize = 1 << $bits;
                $body
            })+
            _ => unreachable!("the run is short"),
        }
    };
}
pub(super) use with_piece;

impl Bytes<'_> {
    /// At each position of `along`, reads a piece at each of `from`, and writes what `arrange` makes of them to `to`.
    #[inline(always)]
    pub(super) fn walk<T: Plain, const N: usize, const READS: usize, const WRITES: usize>(
        &mut self,
        along: Axis,
        from: [usize; READS],
        to: [usize; WRITES],
        mut arrange: impl FnMut([[T; N]; READS]) -> [[T; N]; WRITES],
    ) {
        if along.len == 0 {
            return;
        }
        check(&from, along.strides[0], along.len, size_of::<[T; N]>(), self.source.len());
        check(&to, along.strides[1], along.len, size_of::<[T; N]>(), self.target.len());
        let (mut source, mut target) = (self.source.as_ptr(), self.target.as_mut_ptr());
        for _ in 0..along.len {
            let mut pieces = [[T::default(); N]; READS];
            for k in 0..READS {
                // SAFETY: the piece lies between the first and the last, which were checked. Any bytes are a `T`.
                pieces[k] = unsafe { source.wrapping_add(from[k]).cast::<[T; N]>().read_unaligned() };
            }
            let pieces = arrange(pieces);
            for k in 0..WRITES {
                // SAFETY: as above, and the target is borrowed exclusively.
                unsafe { target.wrapping_add(to[k]).cast::<[T; N]>().write_unaligned(pieces[k]) };
            }
            (source, target) =
                (source.wrapping_offset(along.strides[0]), target.wrapping_offset(along.strides[1]));
        }
    }

    /// As [`Self::walk`], to one place, through a dense part of the source. Staging reads that in bursts, too short for the
    /// processor's own prefetcher to get ahead.
    #[inline(always)]
    pub(super) fn stream<T: Plain, const N: usize, const READS: usize>(
        &mut self,
        along: Axis,
        from: [usize; READS],
        to: usize,
        arrange: impl Fn([[T; N]; READS]) -> [T; N],
    ) {
        let step = along.strides[0];
        let mut ahead = self.source.as_ptr().wrapping_add(from[0]).wrapping_offset(2048 * step.signum());
        self.walk(
            along,
            from,
            [to],
            #[inline(always)]
            |pieces| {
                prefetch_near(ahead);
                ahead = ahead.wrapping_offset(step);
                [arrange(pieces)]
            },
        );
    }

    /// Fills the target with the run of `len` bytes at each of `starts`, which count units of `1 << shift` bytes.
    pub(super) fn gather(&mut self, starts: &[usize], shift: u32, len: usize) {
        assert!(starts.len().checked_mul(len) == Some(self.target.len()));
        if len < LONG_RUN {
            return with_piece!(len, P => self.gather_short::<P>(starts, shift, len));
        }
        for (index, (run, &start)) in self.target.chunks_exact_mut(len).zip(starts).enumerate() {
            // The processor's own prefetcher takes over once a run has begun.
            if let Some(&next) = starts.get(index + 2) {
                prefetch(self.source.as_ptr().wrapping_add(next << shift), LONG_RUN);
            }
            run.write_copy_of_slice(&self.source[start << shift..][..len]);
        }
    }

    /// Copies each run as one piece, or as two that overlap.
    #[inline(never)]
    fn gather_short<const P: usize>(&mut self, starts: &[usize], shift: u32, len: usize) {
        let (last, limit) = (len.strict_sub(P), self.source.len().strict_sub(len) >> shift);
        let (source, mut target) = (self.source.as_ptr(), self.target.as_mut_ptr().cast::<u8>());
        for &start in starts {
            assert!(start <= limit, "a copy leaves its buffer");
            // SAFETY: the run lies within the source, and `gather` has checked that the target holds all the runs.
            unsafe {
                source.add(start << shift).copy_to_nonoverlapping(target, P);
                if last != 0 {
                    source.add((start << shift) + last).copy_to_nonoverlapping(target.add(last), P);
                }
                target = target.add(len);
            }
        }
    }
}
