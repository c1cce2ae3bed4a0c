//! Determinants, as products of pivots.

use num_complex::Complex;

use super::{Job, Outcome};
use crate::cpu::linalg::det::wide_det;
use crate::cpu::linalg::factor::entry::{Entry, polar};
use crate::cpu::linalg::factor::routines::{MOST, Room, Routines};
use crate::dtype::convert;
use crate::math::{self, Mask, Vector};

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn det<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>) -> Outcome<X> {
    let (n, a, [result, ..]) = (job.sizes.rows, job.operands[0], job.results);
    let (mut factors, mut order) = (R::Room::EMPTY, R::Room::EMPTY);
    let (factors, order) = (with.zeros(&mut factors, n * n)?, with.zeros(&mut order, n)?);
    let sign = with.lu(a, n, factors, order)?;
    // Nothing that matters has overflowed or underflowed if the elements and the pivots are moderate.
    let (mut product, mut total, mut least) = (X::real(sign), with.zero(), sign.abs());
    for i in 0..n {
        let mut row_total = a[i * n].size();
        for x in &a[i * n + 1..][..n - 1] {
            row_total = row_total + x.size();
        }
        product = product * factors[i * n + i];
        (total, least) = (total + row_total, least.quick_min(factors[i * n + i].size()));
    }
    let bound = const { [1e100, 1e70, 1e18] }[usize::from(n > 3) + usize::from(n > 4)];
    result[0] = product;
    if n * n > MOST || !(total.below(bound) & least.above(1.0 / bound)).all() {
        result[0] = X::from_lanes(
            sign,
            #[inline(always)]
            |lane| {
                let sign = X::real(sign).lane(lane);
                careful(n, &|k| a[k].lane(lane), &|k| factors[k * n + k].lane(lane), sign)
            },
        );
    }
    Ok(with.no_faults())
}

/// The determinant in numbers that keep their exponents apart.
#[cold]
fn careful<T: crate::dtype::Element>(
    n: usize,
    element: &dyn Fn(usize) -> T,
    pivot: &dyn Fn(usize) -> T,
    sign: T,
) -> T {
    if const { T::DTYPE.is_complex() } {
        convert(&wide_det::<Complex<f64>>(
            n,
            &|k| convert(&element(k)),
            &|k| convert(&pivot(k)),
            convert(&sign),
        ))
    } else {
        convert(&wide_det::<f64>(n, &|k| convert(&element(k)), &|k| convert(&pivot(k)), convert(&sign)))
    }
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn slogdet<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>) -> Outcome<X> {
    let (n, [sign_slot, ln_slot, _]) = (job.sizes.rows, job.results);
    let (mut factors, mut order) = (R::Room::EMPTY, R::Room::EMPTY);
    let (factors, order) = (with.zeros(&mut factors, n * n)?, with.zeros(&mut order, n)?);
    let mut sign = X::real(with.lu(job.operands[0], n, factors, order)?);
    let (mut ln_abs, mut lost) = (with.zero(), with.zero());
    for k in 0..n {
        let (direction, length) = polar(factors[k * n + k]);
        // Kahan's sum: many pivots would otherwise cost a single-precision result several digits.
        let term = math::ln(length) - lost;
        let sum = ln_abs + term;
        lost = ((sum - ln_abs) - term).only(sum.abs().below(f64::INFINITY));
        (sign, ln_abs) = (sign * direction, sum);
    }
    sign_slot[0] = with.number(0.0).select(ln_abs.le(ln_abs.constant(f64::NEG_INFINITY)), sign);
    ln_slot[0] = X::real(ln_abs);
    Ok(with.no_faults())
}
