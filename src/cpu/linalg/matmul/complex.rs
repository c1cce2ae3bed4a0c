//! A complex product, as four real ones.

use num_complex::Complex;

use crate::backend::{Array, Cpu, UnaryOp};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::dtype::{BinaryOp, with_dtype};
use crate::error::Result;

pub(super) fn matmul(a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let part = |x: &Array<Cpu>, op| x.distinct().unary(op)?.broadcast(x.dims());
    let (a_re, a_im) = (part(a, UnaryOp::Re)?, part(a, UnaryOp::Im)?);
    let (b_re, b_im) = (part(b, UnaryOp::Re)?, part(b, UnaryOp::Im)?);
    let re = super::matmul(&a_re, &b_re)?.binary(BinaryOp::Sub, super::matmul(&a_im, &b_im)?)?;
    let im = super::matmul(&a_re, &b_im)?.binary(BinaryOp::Add, super::matmul(&a_im, &b_re)?)?;
    driver::map(&[&re, &im], a.dtype, Cost::LIGHT, &|parts, output| {
        with_dtype!(re.dtype, T in [F32 F64] => {
            let pairs = parts[0].get::<T>().iter().zip(parts[1].get());
            output.writer().extend(pairs.map(|(&re, &im)| Complex::new(re, im)));
        });
    })
}
