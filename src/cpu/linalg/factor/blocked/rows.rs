//! Vectorised loops along rows, for the panels that are too thin for the matrix product.

use crate::cpu::linalg::factor::entry::Number;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::cpu::traversal::strided;
use crate::math::{Isa, Lane, Native, Register, Single, Vector};
use crate::storage::nest::Axis;
use crate::storage::{Slice, parts_mut};

/// The same elements as their own float type, for a `T` that is real.
fn floats<T: Number>(x: &[T]) -> &[T::Float] {
    Slice::new(x).get()
}

pub(super) fn copy<T: Number>(mut target: MatMut<'_, T>, source: MatRef<'_, T>) {
    if target.rows == 0 || target.columns == 0 {
        return;
    }
    let rows = Axis { len: target.rows, strides: [source.strides[0] as isize, target.stride as isize, 0] };
    let columns = Axis { len: target.columns, strides: [source.strides[1] as isize, 1, 0] };
    // An axis of length 1 would hide a contiguous one before it.
    let axes = if target.columns == 1 { &[rows][..] } else { &[rows, columns] };
    strided::copy(Slice::new(source.values), target.values, axes, [0; 3]);
    if source.conjugated {
        (0..target.rows).for_each(|i| target.row(i).iter_mut().for_each(|x| *x = x.conj()));
    }
}

/// The sum of `conj(x) * y`.
pub(super) fn dot<T: Number>(x: &[T], y: &[T]) -> T {
    #[inline(always)]
    fn on<F: Lane, I: Isa>(isa: I, x: &[F], y: &[F]) -> F {
        let (lanes, zero) = (Native::<F, I>::LEN, zeros::<F, I>(isa));
        let (mut sums, mut done) = ([zero; 4], 0);
        while done + 4 * lanes <= x.len() {
            let (x, y) = (&x[done..][..4 * lanes], &y[done..][..4 * lanes]);
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = load(zero, x, k * lanes).mul_add(load(zero, y, k * lanes), *sum);
            }
            done += 4 * lanes;
        }
        while done + lanes <= x.len() {
            sums[0] = load(zero, x, done).mul_add(load(zero, y, done), sums[0]);
            done += lanes;
        }
        let total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).total();
        x[done..].iter().zip(&y[done..]).fold(total, |total, (&x, &y)| total + x * y)
    }

    let y = &y[..x.len()];
    if const { !T::IS_COMPLEX } {
        return T::real(Single(dispatch!(isa => on(isa, floats(x), floats(y)))));
    }
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<4>(), y.as_chunks::<4>());
    let mut sums = [T::default(); 4];
    for (x, y) in x.iter().zip(y) {
        sums = std::array::from_fn(|k| sums[k] + x[k].conj() * y[k]);
    }
    let total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    x_rest.iter().zip(y_rest).fold(total, |total, (&x, &y)| total + x.conj() * y)
}

#[inline(always)]
pub(super) fn zeros<F: Lane, I: Isa>(isa: I) -> Native<F, I> {
    Register::filled(isa, F::default())
}

#[inline(always)]
pub(super) fn load<V: Vector>(like: V, x: &[V::Lane], first: usize) -> V {
    V::load(like.isa(), &x[first..][..V::LEN])
}

/// Subtracts from `target` the `multiples` of rows that start `stride` apart, and then divides it.
pub(super) fn subtract<T: Number>(
    target: &mut [T],
    multiples: &[T],
    rows: &[T],
    stride: usize,
    divisor: Option<T>,
) {
    if const { !T::IS_COMPLEX } {
        let (target, divisor) = (parts_mut(target), divisor.map(|divisor| divisor.re().0));
        let terms = Terms { multiples: floats(multiples), rows: floats(rows), stride, divisor };
        dispatch!(isa => terms.subtract_from(zeros::<T::Float, _>(isa), target));
    } else {
        vectorized::<256, _>(
            #[inline(always)]
            || {
                for (k, &multiple) in multiples.iter().enumerate() {
                    target.iter_mut().zip(&rows[k * stride..]).for_each(|(y, &x)| *y -= multiple * x);
                }
            },
        );
        divisor.into_iter().for_each(|divisor| target.iter_mut().for_each(|y| *y = y.over(divisor)));
    }
}

#[derive(Clone, Copy)]
struct Terms<'a, F> {
    multiples: &'a [F],
    rows: &'a [F],
    stride: usize,
    divisor: Option<F>,
}

impl<F: Lane + num_traits::Float> Terms<'_, F> {
    #[inline(always)]
    fn subtract_from<V: Vector<Lane = F>>(self, like: V, target: &mut [F]) {
        let Some(last) = target.len().checked_sub(V::LEN) else {
            for first in 0..target.len() {
                store(self.registers::<_, 1>(Single(target[first]), target, first), target, first);
            }
            return;
        };
        // The last register overlaps the others, so it is computed before they are written.
        let (whole, mut first) = (target.len() - target.len() % V::LEN, 0);
        let end: Option<[V; 1]> =
            if whole < target.len() { Some(self.registers(like, target, last)) } else { None };
        while first + 8 * V::LEN <= whole {
            first = store(self.registers::<V, 8>(like, target, first), target, first);
        }
        while first + 3 * V::LEN <= whole {
            first = store(self.registers::<V, 3>(like, target, first), target, first);
        }
        while first < whole {
            first = store(self.registers::<V, 1>(like, target, first), target, first);
        }
        if let Some(end) = end {
            store(end, target, last);
        }
    }

    /// The results of `N` registers from the position `first`.
    #[inline(always)]
    fn registers<V: Vector<Lane = F>, const N: usize>(self, like: V, target: &[F], first: usize) -> [V; N] {
        let (mut sums, target) = ([like; N], &target[first..][..N * V::LEN]);
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = load(like, target, k * V::LEN);
        }
        let mut start = first;
        for &multiple in self.multiples {
            let (row, multiple) = (&self.rows[start..start + N * V::LEN], like.splat(multiple));
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = (-multiple).mul_add(load(like, row, k * V::LEN), *sum);
            }
            start += self.stride;
        }
        if let Some(divisor) = self.divisor {
            for sum in &mut sums {
                *sum = *sum / like.splat(divisor);
            }
        }
        sums
    }
}

/// Returns the position after the registers.
#[inline(always)]
fn store<V: Vector, const N: usize>(registers: [V; N], target: &mut [V::Lane], first: usize) -> usize {
    let target = &mut target[first..][..N * V::LEN];
    for (k, register) in registers.into_iter().enumerate() {
        register.store(&mut target[k * V::LEN..][..V::LEN]);
    }
    first + N * V::LEN
}
