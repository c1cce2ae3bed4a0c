//! Powers and the exponential of a matrix.

use super::{Job, Outcome, systems};
use crate::backend::linalg::Sizes;
use crate::cpu::linalg::factor::entry::{Entry, any};
use crate::cpu::linalg::factor::routines::{Room, Routines};
use crate::cpu::linalg::factor::view::MatRef;
use crate::error::Result;
use crate::math::{Mask, Vector};

#[inline(always)]
fn multiply<X: Entry>(with: impl Routines<X>, n: usize, c: &mut [X], [a, b]: [&[X]; 2]) -> Result<()> {
    with.multiply(c, MatRef::new(a, n, n), MatRef::new(b, n, n))
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn power<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>, exponent: i128) -> Outcome<X> {
    let (Job { sizes, operands, results: [result, ..] }, mut faults) = (job, with.no_faults());
    let (n, count) = (sizes.rows, exponent.unsigned_abs());
    let (mut inverse, mut spare) = (R::Room::EMPTY, R::Room::EMPTY);
    let mut base = operands[0];
    if exponent < 0 {
        let inverse = with.zeros(&mut inverse, n * n)?;
        faults = systems::inv(with, Job { sizes, operands, results: [inverse, &mut [], &mut []] })?;
        base = inverse;
    }
    let Some(bits) = count.checked_ilog2() else {
        for k in 0..n {
            result[k * n + k] = with.number(1.0);
        }
        return Ok(faults);
    };
    result.copy_from_slice(base);
    let spare = with.zeros(&mut spare, n * n)?;
    for bit in (0..bits).rev() {
        multiply(with, n, spare, [result, result])?;
        if count >> bit & 1 == 1 {
            multiply(with, n, result, [spare, base])?;
        } else {
            result.copy_from_slice(spare);
        }
    }
    Ok(faults)
}

/// The coefficients of the numerator of Padé's approximant of degree 9, lowest power first.
const PADE: [f64; 10] = {
    let (mut terms, mut k) = ([1.0; 10], 1);
    while k <= 9 {
        terms[k] = terms[k - 1] * (10 - k) as f64 / (k * (19 - k)) as f64;
        k += 1;
    }
    terms
};

/// The size of matrix up to which that approximant is exact in double precision.
const REACH: f64 = 2.097;

/// The largest sum of a row's sizes.
#[cfg_attr(not(unoptimised), inline(always))]
fn norm<X: Entry>(zero: X::Part, n: usize, a: &[X]) -> X::Part {
    let mut largest = zero;
    for i in 0..n {
        let mut sum = zero;
        for x in &a[i * n..][..n] {
            sum = sum + x.size();
        }
        largest = largest.at_least(sum) + sum * 0.0;
    }
    largest
}

/// Scaling and squaring, with the scale taken from the norms of powers, as Al-Mohy and Higham (2009) do. Those can be far
/// smaller than the powers of the norm, and each needless squaring loses accuracy.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn exp<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>) -> Outcome<X> {
    let (n, zero, [result, ..]) = (job.sizes.rows, with.zero(), job.results);
    let mut rooms = [R::Room::EMPTY; 5];
    let [a, a2, a4, a6, spare] = &mut rooms;
    let (a, a2, a4) = (with.zeros(a, n * n)?, with.zeros(a2, n * n)?, with.zeros(a4, n * n)?);
    let (a6, spare) = (with.zeros(a6, n * n)?, with.zeros(spare, n * n)?);
    a.copy_from_slice(job.operands[0]);

    let (mut squarings, mut norm4, mut norm6) = (zero, zero, zero);
    for _ in 0..128 {
        multiply(with, n, a2, [a, a])?;
        multiply(with, n, a4, [a2, a2])?;
        multiply(with, n, a6, [a4, a2])?;
        (norm4, norm6) = (norm(zero, n, a4), norm(zero, n, a6));
        let is_fine = (norm4 + norm6).below(f64::INFINITY);
        if is_fine.all() {
            break;
        }
        // The powers of a finite matrix have overflowed.
        let overflowed = !is_fine & norm(zero, n, a).below(f64::INFINITY);
        if !any(overflowed) {
            break;
        }
        squarings = squarings + zero.constant(16.0).only(overflowed);
        for x in &mut *a {
            *x = x.times(zero.constant(1.0 / 65536.0)).select(overflowed, *x);
        }
    }
    let mut scale = zero.constant(1.0);
    loop {
        let is_near = norm4.le(zero.constant(REACH.powi(4))) & norm6.le(zero.constant(REACH.powi(6)));
        let is_far = !is_near & (norm4 + norm6).below(f64::INFINITY);
        if !any(is_far) {
            break;
        }
        (norm4, norm6) = ((norm4 * 0.0625).when(is_far, norm4), (norm6 * 0.015625).when(is_far, norm6));
        (scale, squarings) = ((scale * 0.5).when(is_far, scale), (squarings + 1.0).when(is_far, squarings));
    }
    let scale2 = scale * scale;
    for k in 0..n * n {
        (a[k], a2[k]) = (a[k].times(scale), a2[k].times(scale2));
        (a4[k], a6[k]) = (a4[k].times(scale2 * scale2), a6[k].times(scale2 * scale2 * scale2));
    }

    // The even terms take the place of `a2`, and the odd ones, but for their factor `a`, that of `a4`.
    multiply(with, n, spare, [a4, a4])?;
    for k in 0..n * n {
        let mut sums = [with.number(0.0); 2];
        for (degree, power) in [(8, spare[k]), (6, a6[k]), (4, a4[k]), (2, a2[k])] {
            sums[0] = sums[0] + power.times(zero.constant(PADE[degree]));
            sums[1] = sums[1] + power.times(zero.constant(PADE[degree + 1]));
        }
        [a2[k], a4[k]] = sums;
    }
    for k in 0..n {
        a2[k * n + k] = a2[k * n + k] + with.number(PADE[0]);
        a4[k * n + k] = a4[k * n + k] + with.number(PADE[1]);
    }
    multiply(with, n, spare, [a, a4])?;
    for k in 0..n * n {
        (a4[k], a6[k]) = (a2[k] - spare[k], spare[k] + spare[k]);
    }
    let sizes = Sizes { width: n, ..job.sizes };
    // This gives the approximant less the identity. The denominator is singular only for a matrix that is not finite.
    _ = systems::solve(with, Job { sizes, operands: [a4, a6, &[]], results: [result, &mut [], &mut []] })?;

    square(with, n, result, squarings, [spare, &mut a[..n]])?;
    Ok(with.no_faults())
}

/// Adds the identity to `x`, and squares the sum repeatedly. Each 1 is kept apart for as long as its element is small
/// and would be lost beside it, as the slow rates of a stiff system are after scaling.
#[cfg_attr(not(unoptimised), inline(always))]
fn square<X: Entry>(
    with: impl Routines<X>,
    n: usize,
    x: &mut [X],
    mut times: X::Part,
    [product, ones]: [&mut [X]; 2],
) -> Result<()> {
    ones.fill(with.number(1.0));
    loop {
        let is_active = times.above(0.0);
        for (k, one) in ones.iter_mut().enumerate() {
            let (element, stays) = (x[k * n + k], is_active & x[k * n + k].size().below(0.5));
            (x[k * n + k], *one) =
                (element.select(stays, element + *one), one.select(stays, with.number(0.0)));
        }
        if !any(is_active) {
            return Ok(());
        }
        multiply(with, n, product, [x, x])?;
        for i in 0..n {
            for (j, slot) in x[i * n..][..n].iter_mut().enumerate() {
                let twice = (ones[i] + ones[j]).re();
                let cross_terms = slot.times(twice).select(twice.above(0.0), with.number(0.0));
                *slot = (product[i * n + j] + cross_terms).select(is_active, *slot);
            }
        }
        times = times - 1.0;
    }
}
