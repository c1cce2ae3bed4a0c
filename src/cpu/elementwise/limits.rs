//! The kernels that bring floats into a range: `clip` and `nan_to_num`.

use std::hint::select_unpredictable;

use num_traits::Float;

use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::convert::through;
use crate::dtype::{BinaryOp, DType, Element, convert, with_dtype};
use crate::storage::{Output, Slice};

#[inline(always)]
pub(crate) fn clipped<T: Element>(x: &T, min: &T, max: &T) -> T {
    T::binary(BinaryOp::Minimum, &T::binary(BinaryOp::Maximum, x, min), max)
}

/// Takes `[x, min, max]` in `f32` or `f64`.
pub(crate) fn clip(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    with_dtype!(output.dtype(), T in [F32 F64] => vectorized::<256, _>(#[inline(always)] || {
        let x = inputs[0].get::<T>();
        let (min, max) = (&inputs[1].get()[..x.len()], &inputs[2].get()[..x.len()]);
        output.writer().extend_arrays(x.len(), #[inline(always)] |k| [clipped(&x[k], &min[k], &max[k])]);
    }));
}

/// Replaces NaN, infinity and minus infinity, in floats or in the parts of complex numbers.
pub(crate) fn nan_to_num(replacements: [f64; 3], inputs: &[Slice<'_>], output: &mut Output<'_>) {
    #[inline(always)]
    fn replaced<T: Float>(x: T, [nan, high, low]: [T; 3]) -> T {
        let finite = select_unpredictable(
            x == T::infinity(),
            high,
            select_unpredictable(x == T::neg_infinity(), low, x),
        );
        select_unpredictable(x.is_nan(), nan, finite)
    }
    match output.dtype() {
        dtype if dtype.is_complex() => {
            output.fill_parts(inputs[0].len(), |parts| nan_to_num(replacements, &[inputs[0].parts()], parts));
        }
        dtype if dtype.is_half() => {
            through(DType::F32, DType::F32, &|x, output| nan_to_num(replacements, x, output), inputs, output);
        }
        dtype => with_dtype!(dtype, T in [F32 F64] => {
            let replacements: [T; 3] = replacements.map(|value| convert(&value));
            vectorized::<256, _>(#[inline(always)] move || output.writer().map(inputs[0].get(), |&x| replaced(x, replacements)));
        }),
    }
}
