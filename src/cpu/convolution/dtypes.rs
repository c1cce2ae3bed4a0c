//! Convolutions of integers and of complex numbers, as convolutions of floats.

use num_complex::Complex;

use crate::backend::{Array, Cpu, UnaryOp};
use crate::cpu::linalg::matmul::sum_bound;
use crate::dtype::{BinaryOp, DType, Element, Scalar};
use crate::error::Result;

/// Convolves two real operands, given the dtypes of the sums and of the result.
type Convolve<'a> = dyn Fn([&Array<Cpu>; 2], [DType; 2]) -> Result<Array<Cpu>> + 'a;

/// Exact, and wrapping. No sum has more than `terms`.
pub(super) fn of_integers(
    operands: [&Array<Cpu>; 2],
    terms: usize,
    convolve: &Convolve<'_>,
) -> Result<Array<Cpu>> {
    let (dtype, bound) = (operands[0].dtype, sum_bound(operands, terms)?);
    for (sums, digits) in [(DType::F32, f32::MANTISSA_DIGITS), (DType::F64, f64::MANTISSA_DIGITS)] {
        if bound < (1u64 << digits) as f64 {
            return convolve(operands, [sums, dtype]);
        }
    }
    // Long multiplication, with digits so short that their sums fit `f64`.
    let bits = 8 * dtype.element_size() as u64;
    let width = u64::from(f64::MANTISSA_DIGITS.saturating_sub(terms.ilog2() + 1) / 2).max(1);
    let digit = |x: &Array<Cpu>, shift: u64| {
        let shifted = x.clone().cast(DType::U64)?.binary_scalar(BinaryOp::Shr, Scalar::Unsigned(shift))?;
        shifted.binary_scalar(BinaryOp::And, Scalar::Unsigned((1 << width) - 1))
    };
    let mut total = Array::from_element(0u64);
    for first in (0..bits).step_by(width as usize) {
        let a = digit(operands[0], first)?;
        for second in (0..bits - first).step_by(width as usize) {
            let sums = convolve([&a, &digit(operands[1], second)?], [DType::F64, DType::U64])?;
            let shifted = sums.binary_scalar(BinaryOp::Shl, Scalar::Unsigned(first + second))?;
            total = shifted.binary(BinaryOp::Add, total)?;
        }
    }
    total.cast(dtype)
}

pub(super) fn of_complex(operands: [&Array<Cpu>; 2], convolve: &Convolve<'_>) -> Result<Array<Cpu>> {
    let parts = |x: &Array<Cpu>| Result::Ok([x.clone().unary(UnaryOp::Re)?, x.clone().unary(UnaryOp::Im)?]);
    let ([a, b], [c, d]) = (parts(operands[0])?, parts(operands[1])?);
    let product = |x, y| convolve([x, y], [a.dtype; 2]);
    let re = product(&a, &c)?.binary(BinaryOp::Sub, product(&b, &d)?)?;
    let im = product(&a, &d)?.binary(BinaryOp::Add, product(&b, &c)?)?;
    if re.dtype == DType::F32 { paired::<f32>(&re, &im) } else { paired::<f64>(&re, &im) }
}

fn paired<T: Element + Copy>(re: &Array<Cpu>, im: &Array<Cpu>) -> Result<Array<Cpu>>
where
    Complex<T>: Element,
{
    Array::from_iter(
        re.dims(),
        re.elements::<T>().zip(im.elements::<T>()).map(|(&re, &im)| Complex { re, im }),
    )
}
