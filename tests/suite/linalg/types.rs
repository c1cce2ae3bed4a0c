//! The types of results, and static shapes beside run-time ones.

use tenshape::prelude::*;

use super::matrices::{Wide, wide};
use crate::common::assert_close;

axes!(Samples, Features);

#[test]
fn the_shorter_side_is_static_or_named_where_it_can_be() {
    fn generic<M: Dim, const N: usize>(a: &Tensor<f64, shape![M, { N }]>) -> Tensor<f64, shape![Dyn, { N }]> {
        a.qr().1
    }
    let _: Tensor<f32, shape![7, 2, 2]> = Tensor::<i32, _>::ones(shape![7, 5, 2]).qr().1;
    let _: Tensor<f16, shape![1, 1]> = tensor![f16: [1, 2, 3]].qr().0;
    let _: Tensor<f32, shape![Samples, Samples]> =
        Tensor::<f32, _>::ones(shape![Samples = 2, Samples = 2]).qr().0;
    let _: Tensor<f32, shape![Samples, Dyn]> =
        Tensor::<f32, _>::ones(shape![Samples = 4, Features = 2]).qr().0;
    let _: Tensor<f32, shape![Dyn, 2]> = Tensor::<f32, _>::ones(shape![Samples = 4, 2]).qr().1;
    let _: Tensor<f32, shape![Dyn, 1]> = Tensor::<f32, _>::ones(shape![2051, 1]).qr().1;
    assert_eq!(generic(&Tensor::ones(shape![3, 2])).dims(), [2, 2]);
}

#[test]
fn generic_code_needs_no_clause() {
    fn solutions<T: Float, N: Dim, B: Backend>(
        a: &Tensor<T, shape![N, N], B>,
        b: &Tensor<T, shape![N], B>,
    ) -> Vec<Tensor<T, shape![N], B>> {
        let (lower, (q, r)) = (a.cholesky(), a.qr_full());
        #[allow(unused_mut, reason = "a feature adds more")]
        let mut all = vec![
            a.lu().solve(b),
            lower.solve_cholesky(b),
            lower.transpose().solve_upper(&lower.solve_lower(b)),
            r.solve_upper(&b.matmul(&q)),
            a.matrix_power(-1).matmul(b),
        ];
        #[cfg(feature = "linalg")]
        {
            let ((values, vectors), (u, s, vt)) = (a.eigh(), a.svd());
            let by_svd = (b.matmul(&u) / s).matmul(&vt);
            all.extend([
                a.lstsq(b),
                a.pinv().matmul(b),
                vectors.matmul(&(b.matmul(&vectors) / values)),
                by_svd,
            ]);
        }
        all
    }
    for x in solutions(&tensor![f64: [4, 2], [2, 10]], &tensor![f64: 8, 22]) {
        assert_close(&x, &tensor![f64: 1, 2], 1e-14, "a solution");
    }
}

/// Every op on a square matrix `a` that is positive definite, and on `b`, which has its rows.
macro_rules! all_results {
    ($a:expr, $b:expr) => {{
        let (a, b) = (&$a, &$b);
        let ((q, r), (sign, ln_abs)) = (b.qr(), a.slogdet());
        #[allow(unused_mut, reason = "a feature adds more")]
        let mut all =
            vec![wide(q), wide(r), wide(sign), wide(ln_abs), wide(a.det()), wide(a.inv()), wide(a.solve(b))];
        all.extend([
            wide(a.lu().solve(b)),
            wide(a.cholesky().solve_cholesky(b)),
            wide(a.matrix_exp()),
            wide(a.matrix_power(3)),
        ]);
        #[cfg(feature = "linalg")]
        {
            let ((values, vectors), (u, s, vt)) = (a.eigh(), b.svd());
            all.extend([
                wide(values),
                wide(vectors),
                wide(u),
                wide(s),
                wide(vt),
                wide(a.eig().1),
                wide(b.pinv()),
            ]);
            all.extend([wide(a.lstsq(b)), wide(b.matrix_rank()), wide(a.cond())]);
            use tenshape::MatrixNorm::*;
            all.extend(
                [Frobenius, Nuclear, MinSingularValue, MaxColumnSum, MinRowSum]
                    .map(|norm| wide(b.matrix_norm(norm))),
            );
        }
        all
    }};
}

#[test]
fn static_and_run_time_shapes_agree() {
    fn compare(fixed: Vec<Wide>, loose: Vec<Wide>, tolerance: f64) {
        fixed
            .iter()
            .zip(&loose)
            .enumerate()
            .for_each(|(k, (fixed, loose))| assert_close(fixed, loose, tolerance, k));
    }
    let element = |i: usize, j: usize| ((i + j) as f64).sin() + f64::from(i == j) * 5.0;
    let a = Tensor::from_fn(shape![2, 5, 5], |[k, i, j]| element(i, j) + k as f64).transpose();
    let b = Tensor::from_fn(shape![5, 2], |[i, j]| element(2 * i, j));
    compare(all_results!(a, b), all_results!(a.clone().into_dyn(), b.clone().into_dyn()), 1e-15);

    let a = tensor![[3.0, 1.0 - 1.0j], [1.0 + 1.0j, 2.0]];
    let b = tensor![[1.0, 2.0j, 0.5], [-1.0j, 3.0, 1.0 + 1.0j]];
    compare(all_results!(a, b), all_results!(a.clone().into_dyn(), b.clone().into_dyn()), 3e-7);
}

#[test]
fn half_precision_and_integers_are_computed_in_f32() {
    let a = tensor![[200, 100], [100, 300]];
    assert_eq!(a.cholesky(), a.cast::<f32>().cholesky());
    assert_eq!(a.cast::<f16>().qr().1, a.qr().1.cast::<f16>());
    assert_eq!(a.cast::<f16>().into_dyn().slogdet().1, a.slogdet().1.cast::<f16>());
}
