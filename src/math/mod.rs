//! The elementary functions: one body each, generic over the lane type and the instruction set.
//!
//! A body maps a [`Vector`] to a [`Vector`], and each lane's result depends on that lane alone, so any loop
//! that calls it on the same instruction set gets the same bits. `docs/accuracy.md` has the measured errors.

/// Marks each function `#[inline(always)]`. Only code inlined into the dispatching function is compiled for
/// its instruction set. An unoptimised build gains little from that, and would take half as long again.
macro_rules! inline {
    ($($(#[$attribute:meta])* $visibility:vis fn $name:ident $(<$V:ident: $Bound:path>)? ($($parameters:tt)*)
        $(-> $Output:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[cfg_attr(not(unoptimised), inline(always))]
        $visibility fn $name $(<$V: $Bound>)? ($($parameters)*) $(-> $Output)? $body
    )*};
}

mod activation;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod binary;
pub(crate) mod complex;
mod divisor;
mod exact;
mod exp;
mod hyperbolic;
pub(crate) mod integer;
mod isa;
mod log;
mod reciprocal;
mod registers;
mod special;
pub(crate) mod statistics;
mod tables;
mod trig;
mod vector;
mod wide;

pub(crate) use activation::*;
#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Avx512;
pub(crate) use binary::{
    atan2, copysign, exp10, floor_div, floor_rem, hypot, logaddexp, next_after, pow, rem, rem_euclid,
};
pub(crate) use divisor::Unsigned;
pub(crate) use exact::*;
pub(crate) use exp::{exp, exp_m1, exp_of_nonpositive};
pub(crate) use hyperbolic::*;
pub(crate) use isa::{Isa, Native, Register};
pub(crate) use log::{ln, ln_1p, log2, log10};
pub(crate) use reciprocal::Reciprocal;
pub(crate) use registers::{Pair, Single};
pub(crate) use special::{erf, gelu, gelu_slope};
pub(crate) use trig::*;
#[cfg(feature = "gpu")]
pub(crate) use vector::Polynomial;
pub(crate) use vector::{Lane, Mask, Vector};
pub(crate) use wide::{Field, Significand, Wide};

/// No [`Vector`] has more lanes than this.
pub(crate) const MAX_LANES: usize = 64;
