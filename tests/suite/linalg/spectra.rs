//! Eigenvalues, singular values and what is built on them, on matrices whose spectra are known.

use tenshape::prelude::*;

use super::matrices::{C, Source, Wide, adjoint, identity, norm, sources, spectrum, wide};
use super::residuals::{rectangles, sizes, spoiled};
use crate::common::assert_close;

fn vector(values: &[f64]) -> Wide {
    wide(Tensor::from_slice([values.len()], values).unwrap())
}

#[test]
fn hermitian_eigenvalues_even_if_repeated_or_zero() {
    for mut source in sources() {
        for (n, scale) in sizes(&source, &[0, 1, 2, 3, 6, 16, 17, 40, 130]) {
            let spread = spectrum(n, n - n / 3, 1e6, scale)
                .into_iter()
                .enumerate()
                .map(|(k, x)| if k % 2 == 0 { x } else { -x });
            for mut values in [spread.collect::<Vec<_>>(), (0..n).map(|k| (k % 2) as f64 * scale).collect()] {
                values.sort_by(f64::total_cmp);
                let a = source.hermitian(&values);
                let [found, vectors] = source.run("eigh_parts", &spoiled(&a, true), &a);
                let [alone] = source.run("eigvalsh", &spoiled(&a, true), &a);
                source.assert_small(&(&found - vector(&values)), norm(&a), "the values");
                source.assert_small(&(alone - vector(&values)), norm(&a), "eigvalsh");
                source.assert_small(&(a.matmul(&vectors) - &vectors * &found), norm(&a), "eigh");
                source.assert_orthonormal(&vectors, "eigh");
                assert!(found.re().to_vec().is_sorted());
            }
        }
    }
}

#[track_caller]
fn check_svd(source: &Source, name: &str, a: &Wide) -> Wide {
    let [u, s, vt] = source.run(name, a, a);
    let k = s.len();
    let sides = if name == "svd_full" { [a.dims()[0], a.dims()[1]] } else { [k, k] };
    assert_eq!([u.dims()[1], vt.dims()[0]], sides);
    source.assert_small(&((u.slice(s![.., ..k]) * &s).matmul(&vt.slice(s![..k])) - a), norm(a), name);
    source.assert_orthonormal(&u, name);
    source.assert_orthonormal(&adjoint(&vt), name);
    assert!((-s.re()).to_vec().is_sorted());
    s
}

#[test]
fn singular_values_at_any_shape_and_rank() {
    for mut source in sources() {
        for (a, values) in rectangles(&mut source) {
            let [alone] = source.run("svdvals", &a, &a);
            for s in [check_svd(&source, "svd_thin", &a), check_svd(&source, "svd_full", &a), alone] {
                source.assert_small(&(s - vector(&values)), norm(&a), "the values");
            }
        }
    }
}

/// Their bidiagonal forms have many zeros and repeated values.
#[test]
fn singular_vectors_of_large_sparse_matrices() {
    let mut source = sources().next().unwrap();
    for _ in 0..if cfg!(debug_assertions) { 1 } else { 60 } {
        let a = Tensor::from_fn(vec![150, 150], |_| C::from(f64::from(source.rng.usize(..150) == 0)));
        check_svd(&source, "svd_thin", &a);
    }
}

#[test]
fn graded_and_banded_matrices() {
    let elements: [fn(i32, i32) -> f64; 6] = [
        |i, j| 1e-3f64.powi(i + j),
        |i, j| f64::from(i == j || i + 1 == j) * 1e-5f64.powi(39 - i),
        |i, j| f64::from(i + 1 == j),
        |i, j| if i == j { f64::from((i - 20).abs()) } else { f64::from(i + 1 == j) },
        |i, j| if i + 1 == j { 10.0 } else { f64::from(i == j && i % 7 > 0) },
        |i, j| 1.0 / f64::from(1 + i + j),
    ];
    for source in sources().take(2) {
        for element in elements {
            let a = Tensor::from_fn(vec![40, 40], |at| C::from(element(at[0] as i32, at[1] as i32)));
            check_svd(&source, "svd_thin", &a);
            let a = &a + a.transpose();
            let [values, vectors] = source.run("eigh_parts", &a, &a);
            source.assert_small(&(a.matmul(&vectors) - &vectors * values), norm(&a), "eigh");
            source.assert_orthonormal(&vectors, "eigh");
        }
    }
}

#[test]
fn least_squares_at_any_shape_and_rank() {
    for mut source in sources() {
        for (a, values) in rectangles(&mut source) {
            let kept: Vec<f64> = values.iter().copied().filter(|&value| value > 0.0).collect();
            let condition = kept.first().zip(kept.last()).map_or(1.0, |(first, last)| first / last);
            let b = source.random(&[a.dims()[0], 2]);
            let ([rank], [p], [x]) =
                (source.run("matrix_rank", &a, &b), source.run("pinv", &a, &b), source.run("lstsq", &a, &b));
            assert_eq!(rank.to_vec(), [C::from(kept.len() as f64)], "{} {:?}", source.dtype, a.dims());
            // Penrose's four conditions.
            let (left, right) = (p.matmul(&a), a.matmul(&p));
            source.assert_small(&(a.matmul(&left) - &a), norm(&a) * condition, "a p a");
            source.assert_small(&(left.matmul(&p) - &p), norm(&p) * condition, "p a p");
            source.assert_small(&(adjoint(&left) - left), condition, "p a");
            source.assert_small(&(adjoint(&right) - right), condition, "a p");
            source.assert_small(&(x - p.matmul(&b)), norm(&p) * norm(&b) * condition, "lstsq");
        }
    }
}

#[test]
fn a_first_column_of_zeros_does_not_spoil_the_rank() {
    let (a, b) = (tensor![[0, 1, 1], [0, 2, 2], [0, 0, 0]], tensor![2, 4, 1]);
    assert_close(&a.lstsq(&b), &tensor![0.0, 1.0, 1.0], 1e-6, "static");
    assert_close(&a.into_dyn().lstsq(&b), &tensor![0.0, 1.0, 1.0], 1e-6, "DynShape");
}

#[track_caller]
fn check_eig(source: &Source, a: &Wide) -> [Wide; 2] {
    let [values, vectors, alone] = source.run("eig_parts", a, a);
    source.assert_small(&(a.matmul(&vectors) - &vectors * &values), norm(a), "eig");
    source.assert_small(&(wide(vectors.norm_axis(0)) - 1.0), 1.0, "the lengths");
    source.assert_small(&(wide(alone.sum()) - a.trace()), norm(a) * a.dims()[0] as f64, "eigvals");
    [values, vectors]
}

#[test]
fn general_eigenvalues() {
    for mut source in sources() {
        for (n, scale) in sizes(&source, &[0, 1, 2, 3, 4, 9, 20, 80]) {
            let a = source.random(&[n, n]) * scale;
            check_eig(&source, &a);
        }
    }
}

#[test]
fn defective_and_repeated_eigenvalues_have_finite_vectors() {
    let source = sources().next().unwrap();
    for n in [2, 5, 20, 70] {
        let matrix = |element: fn(usize, usize) -> bool| {
            Tensor::from_fn(vec![n, n], |at| C::from(f64::from(element(at[0], at[1]))))
        };
        assert_eq!(check_eig(&source, &matrix(|i, j| j == i || j == i + 1))[0], vector(&vec![1.0; n]));
        check_eig(&source, &matrix(|i, j| j == i + 1));
        check_eig(&source, &matrix(|i, j| (i + j) % 2 == 1));
        check_eig(&source, &matrix(|_, _| true));
        assert_eq!(check_eig(&source, &matrix(|_, _| false))[1], identity(n));
    }
}

#[test]
fn balancing_finds_the_eigenvalues_of_a_badly_scaled_matrix() {
    let (a, scales) = (tensor![f64: [2, 1, 0], [1, 2, 1], [0, 1, 2]], tensor![f64: 1e-150, 1, 1e150]);
    let found = (&a * scales.unsqueeze(Axis::<1>) / &scales).eigvals();
    assert_close(&found.re().sort(0), &a.eigvalsh(), 1e-13, "eigvals");
}

#[test]
fn values_from_both_ends_of_the_range_in_one_matrix() {
    let a = tensor![f64: 1, 1e-150, 1e150].diagonal_matrix();
    assert!(a.svdvals().all_close(tensor![f64: 1e150, 1, 1e-150], 1e-15, 0.0));
    assert_eq!(a.eigvalsh(), tensor![f64: 1e-150, 1, 1e150]);
    assert!((a.cond().item() / 1e300 - 1.0).abs() < 1e-15);
}
