//! The workloads, each written as a user of either library would write it.

use std::convert::identity;

use nalgebra::{SMatrix, SVector, Vector1};
use tenshape::prelude::*;

use super::pair::{Pair, Scalar, Side, definite, matrix, random, vector};

/// Each side is its inputs, its work, and perhaps the part of its result that is compared.
macro_rules! pair {
    ($name:literal $n:literal; $($inputs:expr, $work:expr $(=> $read:expr)?);+) => {
        Pair { work: $name, size: $n, sides: [$(Side::new($inputs.clone(), $work, pair!(@read $($read)?))),+] }
    };
    (@read) => { identity };
    (@read $read:expr) => { $read };
}

/// The workloads that the targets name, at one size.
macro_rules! main_work {
    ($T:ty, $n:literal $corner:literal) => {{
        let (a, b, v, p) = (random::<$T, $n, $n>(1), random::<$T, $n, $n>(2), random::<$T, $n, 1>(3), definite::<$T, $n>(4));
        let (x, y, u, q) = (matrix(&a), matrix(&b), vector(&v), matrix(&p));
        let (two, with_vector) = ((x.clone(), y), (x.clone(), u));
        [
            pair!("inv" $n; x, |x| x.inv(); a, |a| a.try_inverse().unwrap()),
            pair!("det" $n; x, |x| x.det(); a, |a| a.determinant() => Vector1::new),
            pair!("solve" $n; with_vector, |(x, u)| x.solve(u); (a, v), |(a, v)| a.lu().solve(v).unwrap()),
            pair!("cholesky" $n; q, |q| q.cholesky(); p, |p| p.cholesky().unwrap().unpack()),
            pair!("eigh" $n; q, |q| q.eigh() => |e| e.0; p, |p| p.symmetric_eigen() => |e| ascending(e.eigenvalues)),
            pair!("svd" $n; x, |x| x.svd() => |d| d.1; a, |a| a.svd(true, true) => |d| d.singular_values),
            pair!("matmul" $n; two, |(x, y)| x.matmul(y); (a, b), |(a, b)| a * b),
            pair!("matvec" $n; with_vector, |(x, u)| x.matmul(u); (a, v), |(a, v)| a * v),
            pair!("scale_add" $n; two, |(x, y)| x * 0.5 + y; (a, b), |(a, b)| a * 0.5 + b),
            pair!("corner" $n;
                x, |x| x.slice(s![..$corner, ..$corner]);
                a, |a| a.fixed_view::<$corner, $corner>(0, 0).into_owned()),
            pair!("row_sums" $n; x, |x| x.sum_axis(Axis::<1>); a, |a| a.column_sum()),
        ]
    }};
}

/// Other workloads of the same kind.
macro_rules! other_work {
    ($T:ty, $n:literal) => {{
        let (a, b, v) = (random::<$T, $n, $n>(1), random::<$T, $n, $n>(2), random::<$T, $n, 1>(3));
        let (x, y, u) = (matrix(&a), matrix(&b), vector(&v));
        let two = (x.clone(), y);
        [
            pair!("qr" $n; x, |x| x.qr() => |d| d.1.abs(); a, |a| a.qr().unpack() => |d| d.1.abs()),
            pair!("solve_many" $n; two, |(x, y)| x.solve(y); (a, b), |(a, b)| a.lu().solve(b).unwrap()),
            pair!("times_transpose" $n; two, |(x, y)| x.matmul(&y.transpose()); (a, b), |(a, b)| a * b.transpose()),
            pair!("symmetrize" $n; x, |x| (x + x.transpose()) * 0.5; a, |a| (a + a.transpose()) * 0.5),
            pair!("column_sums" $n; x, |x| x.sum_axis(Axis::<0>); a, |a| a.row_sum()),
            pair!("norm" $n; x, |x| x.norm(); a, |a| a.norm() => Vector1::new),
            pair!("trace" $n; x, |x| x.trace(); a, |a| a.trace() => Vector1::new),
            pair!("outer" $n; u, |u| u.outer(u); v, |v| v * v.transpose()),
            pair!("concat" $n; two, |(x, y)| x.concat(Axis::<0>, y); (a, b), |(a, b)| {
                let mut both = SMatrix::<$T, { 2 * $n }, $n>::zeros();
                both.fixed_rows_mut::<$n>(0).copy_from(a);
                both.fixed_rows_mut::<$n>($n).copy_from(b);
                both
            }),
            pair!("assign" $n; two, |(x, y)| {
                let mut z = x.clone();
                z.assign(s![..2, 1..3], y.slice(s![1..3, ..2]));
                z
            }; (a, b), |(a, b)| {
                let mut c = *a;
                c.fixed_view_mut::<2, 2>(0, 1).copy_from(&b.fixed_view::<2, 2>(1, 0));
                c
            }),
        ]
    }};
}

/// The workloads that the targets name, and then the others.
macro_rules! all {
    ($T:ty) => {{
        let mut main = vec![kalman::<$T, 4, 2>(), kalman::<$T, 6, 3>(), kalman::<$T, 9, 3>(), kalman::<$T, 15, 6>()];
        main.extend([main_work!($T, 3 2), main_work!($T, 4 3), main_work!($T, 5 3)].into_iter().flatten());
        main.extend([main_work!($T, 6 3), main_work!($T, 7 5), main_work!($T, 8 4)].into_iter().flatten());
        [main, [other_work!($T, 3), other_work!($T, 4), other_work!($T, 6), other_work!($T, 8)].into_iter().flatten().collect()]
    }};
}

pub fn doubles() -> [Vec<Pair>; 2] {
    all!(f64)
}

pub fn singles() -> [Vec<Pair>; 2] {
    all!(f32)
}

fn ascending<T: Scalar, const N: usize>(mut values: SVector<T, N>) -> SVector<T, N> {
    values.as_mut_slice().sort_by(|a, b| a.partial_cmp(b).expect("no value is NaN"));
    values
}

/// One step of a Kalman filter of `N` states and `M` measurements: the prediction, and then the correction.
fn kalman<T: Scalar, const N: usize, const M: usize>() -> Pair {
    let (x, p, z) = (random::<T, N, 1>(1), definite::<T, N>(2), random::<T, M, 1>(3));
    let (f, q, h, r) = (random::<T, N, N>(4), definite::<T, N>(5), random::<T, M, N>(6), definite::<T, M>(7));
    let ours = Side::new(
        (vector(&x), matrix(&p), vector(&z), matrix(&f), matrix(&q), matrix(&h), matrix(&r)),
        |(x, p, z, f, q, h, r)| {
            let (x, p) = (f.matmul(x), f.matmul(p).matmul(&f.transpose()) + q);
            let cross = p.matmul(&h.transpose());
            let gain = cross.matmul(&(h.matmul(&cross) + r).inv());
            let x = gain.matmul(&(z - h.matmul(&x))) + x;
            (x, (Tensor::<T, _>::eye(Len::<N>) - gain.matmul(h)).matmul(&p))
        },
        identity,
    );
    let theirs = Side::new(
        (x, p, z, f, q, h, r),
        |(x, p, z, f, q, h, r)| {
            let (x, p) = (f * x, f * p * f.transpose() + q);
            let cross = p * h.transpose();
            let gain = cross * (h * cross + r).try_inverse().expect("a covariance has an inverse");
            (gain * (z - h * x) + x, (SMatrix::<T, N, N>::identity() - gain * h) * p)
        },
        identity,
    );
    Pair { work: "kalman", size: N, sides: [ours, theirs] }
}
