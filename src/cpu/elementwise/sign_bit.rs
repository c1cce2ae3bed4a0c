//! The kernel of `signbit`.

use crate::cpu::machine::isa::vectorized;
use crate::dtype::with_dtype;
use crate::storage::{Output, Slice};

/// Takes any real dtype. Floats and signed integers both keep their sign in the top bit.
pub(crate) fn sign_bit(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let dtype = inputs[0].dtype();
    let is_signed = dtype.is_float() || dtype.is_signed_integer();
    with_dtype!(dtype.carrier(), K in [U8 U16 U32 U64] => vectorized::<512, _>(#[inline(always)] move || {
        output.writer().map(inputs[0].get::<K>(), |bits| is_signed & (bits >> (K::BITS - 1) != 0));
    }));
}
