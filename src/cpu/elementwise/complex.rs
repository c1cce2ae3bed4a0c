//! Complex products and quotients, in registers.

use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::dtype::{BinaryOp, Element, convert, ordinary_quotient};
use crate::math::{Isa, Lane, MAX_LANES, Native, Register, Vector};
use crate::storage::{Output, Slice};

pub(super) fn product<T: Lane>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, a: &[T], b: &[T], output: &mut Output<'_>) {
        let (lanes, mut writer) = (Native::<T, I>::LEN, output.writer());
        let (results, whole) = (&mut [T::default(); MAX_LANES][..lanes], a.len() / lanes * lanes);
        let zero = Native::<T, I>::filled(isa, T::default());
        let is_imaginary = zero.lanes_with_bit(1);
        let signs = zero.when(is_imaginary, -zero);
        for at in (0..whole / lanes).map(|register| register * lanes) {
            let (a, b) =
                (Native::<T, I>::load(isa, &a[at..][..lanes]), Native::<T, I>::load(isa, &b[at..][..lanes]));
            let (re, im) = (b.exchange(1).when(is_imaginary, b), b.when(is_imaginary, b.exchange(1)));
            (a * re + (a.exchange(1) * im).xor(signs)).store(results);
            writer.extend_from_slice(results);
        }
        for (&[a, b], &[c, d]) in a[whole..].as_chunks().0.iter().zip(b[whole..].as_chunks().0) {
            writer.extend_from_slice(&[a * c - b * d, a * d + b * c]);
        }
    }
    let (a, b) = (inputs[0].parts().get(), inputs[1].parts().get());
    output.fill_parts(inputs[0].len(), |output| dispatch!(isa => on::<T, _>(isa, a, b, output)));
}

/// The few quotients near either end of the range are found again, one at a time.
pub(super) fn quotient<Z: Element + Copy>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let (a, b, mut writer) = (inputs[0].get::<Z>(), inputs[1].get::<Z>(), output.writer::<Z>());
    vectorized::<256, _>(
        #[inline(always)]
        || {
            writer.zip(
                a,
                b,
                #[inline(always)]
                |a, b| convert(&ordinary_quotient(convert(a), convert(b))),
            )
        },
    );
    for (k, result) in writer.written().iter_mut().enumerate() {
        if convert::<Z, f64>(result).is_nan() {
            *result = Z::binary(BinaryOp::Div, &a[k], &b[k]);
        }
    }
}
