//! The workloads, each written as a user of either library would write it.

use std::convert::identity;

use nalgebra::SMatrix;
use tenshape::prelude::*;

use super::pair::{Pair, Side, definite, matrix, random, vector};

pub fn all() -> Vec<Pair> {
    let mut pairs = vec![kalman::<4, 2>(), kalman::<6, 3>(), kalman::<9, 3>(), kalman::<15, 6>()];
    macro_rules! sizes {
        ($($n:literal $corner:literal),+) => {$(
            let (a, b, v) = (random::<$n, $n>(1), random::<$n, $n>(2), random::<$n, 1>(3));
            let (x, y, u) = (matrix(&a), matrix(&b), vector(&v));
            macro_rules! pair {
                ($name:literal, $ours:expr, $work:expr, $theirs:expr, $peer:expr) => {
                    pair!($name, $ours, $work, identity, $theirs, $peer, identity)
                };
                ($name:literal, $ours:expr, $work:expr, $read:expr, $theirs:expr, $peer:expr, $peer_read:expr) => {
                    pairs.push(Pair {
                        name: format!("{} {}", $name, $n),
                        sides: [Side::new($ours.clone(), $work, $read), Side::new($theirs, $peer, $peer_read)],
                    })
                };
            }
            let (two, with_vector) = ((x.clone(), y), (x.clone(), u));
            pair!("matmul", two, |(x, y)| x.matmul(y), (a, b), |(a, b)| a * b);
            pair!("matvec", with_vector, |(x, u)| x.matmul(u), (a, v), |(a, v)| a * v);
            pair!("scale_add", two, |(x, y)| x * 0.5 + y, (a, b), |(a, b)| a * 0.5 + b);
            pair!("corner", x, |x| x.slice(s![..$corner, ..$corner]), a, |a| {
                a.fixed_view::<$corner, $corner>(0, 0).into_owned()
            });
            pair!("row_sums", x, |x| x.sum_axis(Axis::<1>), a, |a| a.column_sum());
            pair!("column_sums", x, |x| x.sum_axis(Axis::<0>), a, |a| a.row_sum());
        )+};
    }
    sizes!(3 2, 4 3, 5 3, 6 3, 7 5, 8 4);
    pairs
}

/// One step of a Kalman filter of `N` states and `M` measurements: the prediction, and then the correction.
fn kalman<const N: usize, const M: usize>() -> Pair {
    let (x, p, z) = (random::<N, 1>(1), definite::<N>(2), random::<M, 1>(3));
    let (f, q, h, r) = (random::<N, N>(4), definite::<N>(5), random::<M, N>(6), definite::<M>(7));
    let ours = Side::new(
        (vector(&x), matrix(&p), vector(&z), matrix(&f), matrix(&q), matrix(&h), matrix(&r)),
        |(x, p, z, f, q, h, r)| {
            let (x, p) = (f.matmul(x), f.matmul(p).matmul(&f.transpose()) + q);
            let cross = p.matmul(&h.transpose());
            let gain = cross.matmul(&(h.matmul(&cross) + r).inv());
            let x = gain.matmul(&(z - h.matmul(&x))) + x;
            (x, (Tensor::<f64, _>::eye(Len::<N>) - gain.matmul(h)).matmul(&p))
        },
        identity,
    );
    let theirs = Side::new(
        (x, p, z, f, q, h, r),
        |(x, p, z, f, q, h, r)| {
            let (x, p) = (f * x, f * p * f.transpose() + q);
            let cross = p * h.transpose();
            let gain = cross * (h * cross + r).try_inverse().expect("a covariance has an inverse");
            (gain * (z - h * x) + x, (SMatrix::<f64, N, N>::identity() - gain * h) * p)
        },
        identity,
    );
    Pair { name: format!("kalman {N}"), sides: [ours, theirs] }
}
