//! Complex products, quotients and small powers, in registers.

use num_complex::Complex;

use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::dtype::{BinaryOp, Element, convert, ordinary_quotient};
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Slice};

pub(super) fn product<T: Lane>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    /// The parts that fill whole registers of any width.
    const BLOCK: usize = 16;

    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, a: &[T], b: &[T], output: &mut Output<'_>) {
        let (lanes, zero, mut writer) =
            (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()), output.writer());
        let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<BLOCK>(), b.as_chunks::<BLOCK>());
        let (b, signs) = (&b[..a.len()], zero.where_bit(1, -zero));
        writer.extend_arrays(
            a.len(),
            #[inline(always)]
            |k| {
                let mut results = [T::default(); BLOCK];
                for at in (0..BLOCK / lanes).map(|register| register * lanes) {
                    let a = Native::<T, I>::load(isa, &a[k][at..][..lanes]);
                    let b = Native::<T, I>::load(isa, &b[k][at..][..lanes]);
                    let (like, unlike) = (a * b, a.exchange(1) * b);
                    let (first, second) = (unlike.where_bit(1, like), like.where_bit(1, unlike).exchange(1));
                    (first + second.xor(signs)).store(&mut results[at..][..lanes]);
                }
                results
            },
        );
        for (&[a, b], &[c, d]) in rest_a.as_chunks().0.iter().zip(rest_b.as_chunks().0) {
            writer.extend_from_slice(&[a * c - b * d, a * d + b * c]);
        }
    }
    let (a, b) = (inputs[0].parts().get(), inputs[1].parts().get());
    output.fill_parts(inputs[0].len(), |output| dispatch!(isa => on::<T, _>(isa, a, b, output)));
}

/// The few quotients near either end of the range are found again, one at a time, by `op`.
pub(super) fn quotient<Z: Element + Copy>(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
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
            *result = Z::binary(op, &a[k], &b[k]);
        }
    }
}

/// Powers where all the exponents are the same. Squares, cubes and fourth powers have loops of their own.
pub(super) fn power_by_number<Z: Element + Copy>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let (bases, exponent, mut writer) = (inputs[0].get::<Z>(), inputs[1].get::<Z>()[0], output.writer::<Z>());
    let wide = convert::<Z, Complex<f64>>;
    match wide(&exponent) {
        Complex { re: 2.0, im: 0.0 } => writer.map(bases, |z| convert(&(wide(z) * wide(z)))),
        Complex { re: 3.0, im: 0.0 } => writer.map(bases, |z| convert(&(wide(z) * (wide(z) * wide(z))))),
        Complex { re: 4.0, im: 0.0 } => writer.map(bases, |z| {
            let square = wide(z) * wide(z);
            convert(&(square * square))
        }),
        _ => writer.map(bases, |z| Z::binary(BinaryOp::Pow, z, &exponent)),
    }
}
