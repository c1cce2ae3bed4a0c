//! Residuals and orthogonality, at sizes on both sides of each block size, and at both ends of the range.

use tenshape::prelude::*;

use super::matrices::{C, Source, Wide, adjoint, identity, norm, sources, spectrum};

/// The sizes and scales for a dtype. An unoptimised build takes the largest in one dtype only.
pub fn sizes(source: &Source, all: &[usize]) -> Vec<(usize, f64)> {
    let is_slow = |n: usize| n > 60 && source.dtype != DType::F64 && cfg!(debug_assertions);
    let scales =
        |n: usize| source.scales().into_iter().take(if n > 40 { 1 } else { 3 }).map(move |scale| (n, scale));
    all.iter().filter(|&&n| !is_slow(n)).flat_map(|&n| scales(n)).collect()
}

const SQUARE: [usize; 10] = [0, 1, 2, 3, 7, 16, 17, 25, 50, 131];

fn condition(source: &Source) -> f64 {
    0.01 / source.epsilon().sqrt()
}

#[track_caller]
fn assert_solves(source: &Source, a: &Wide, x: &Wide, b: &Wide, what: &str) {
    source.assert_small(&(a.matmul(x) - b), norm(a) * norm(x), what);
}

#[test]
fn general_systems() {
    for mut source in sources() {
        for (n, scale) in sizes(&source, &SQUARE) {
            let values = spectrum(n, n, condition(&source), scale);
            let (a, width) = (source.with_values([n, n], &values), [1, 3, 41][source.rng.usize(..3)]);
            let (a, b) = (a.flip(0), source.random(&[n, width]));
            let [x] = source.run("solve", &a, &b);
            assert_solves(&source, &a, &x, &b, "solve");
            let [inverse] = source.run("inv", &a, &b);
            assert_solves(&source, &a, &inverse, &identity(n), "inv");

            let ([lower, upper, x], [order]) = (source.run("lu", &a, &b), source.run("permutation", &a, &b));
            assert_solves(&source, &a, &x, &b, "lu.solve");
            source.assert_small(
                &(lower.matmul(&upper) - a.take(0, &order.re().cast::<i64>())),
                norm(&a),
                "lu",
            );
            assert!(lower.abs().less_equal(if source.is_complex() { 1.42 } else { 1.0 }).all().item());

            let [sign, ln_abs] = source.run("slogdet", &a, &b).map(|x| x.to_vec()[0]);
            let expected: f64 = values.iter().map(|value| value.ln()).sum();
            let allowed = source.epsilon() * (expected.abs() + n as f64 * condition(&source));
            assert!((ln_abs.re - expected).abs() <= 4.0 * allowed && (sign.norm() - 1.0).abs() < 1e-4, "{n}");
            if expected.abs() < if source.is_double() { 700.0 } else { 80.0 } {
                let [det] = source.run("det", &a, &b).map(|x| x.to_vec()[0]);
                assert!((det / expected.exp() - sign).norm() <= 4.0 * allowed + 1e-5, "det of {n}: {det}");
            }
        }
    }
}

/// Puts NaN where an op must not read.
pub fn spoiled(a: &Wide, above: bool) -> Wide {
    let n = a.dims()[0];
    a + Tensor::from_fn(vec![n, n], |at| {
        C::from(if at[0] != at[1] && (at[0] < at[1]) == above { f64::NAN } else { 0.0 })
    })
}

#[test]
fn positive_definite_and_triangular_systems() {
    for mut source in sources() {
        for (n, scale) in sizes(&source, &SQUARE) {
            let a = source.hermitian(&spectrum(n, n, condition(&source), scale));
            let width = [1, 2, 37, 300][source.rng.usize(..if n < 30 { 4 } else { 3 })];
            let b = source.random(&[n, width]);
            let [lower] = source.run("cholesky", &spoiled(&a, true), &b);
            assert_eq!(lower, lower.tril(0));
            source.assert_small(&(lower.matmul(&adjoint(&lower)) - &a), norm(&a), "cholesky");
            let [x] = source.run("solve_cholesky", &spoiled(&lower, true), &b);
            assert_solves(&source, &a, &x, &b, "solve_cholesky");
            let [x] = source.run("solve_lower", &spoiled(&lower, true), &b);
            assert_solves(&source, &lower, &x, &b, "solve_lower");
            let [x] = source.run("solve_upper", &spoiled(&lower.transpose(), false), &b);
            assert_solves(&source, &lower.transpose(), &x, &b, "solve_upper");
        }
    }
}

/// Matrices of each shape at full rank, at half and at none, with their singular values.
pub fn rectangles(source: &mut Source) -> Vec<(Wide, Vec<f64>)> {
    let mut all = Vec::new();
    for (long, scale) in sizes(source, &[0, 1, 3, 8, 16, 19, 40, 75]) {
        for (k, short) in [long, long / 2, long - long / 4, long.min(1), 0].into_iter().enumerate() {
            let rank = [short, short / 2, short, 0][source.rng.usize(..4)];
            let values = spectrum(short, rank, condition(source), scale);
            let shape = if (k + long) % 2 == 0 { [long, short] } else { [short, long] };
            all.push((source.with_values(shape, &values), values));
        }
    }
    all
}

#[test]
fn qr_at_any_shape_and_rank() {
    for mut source in sources() {
        for (a, values) in rectangles(&mut source) {
            for (name, count) in [("qr", values.len()), ("qr_full", a.dims()[0])] {
                let [q, r] = source.run(name, &a, &a);
                assert_eq!((q.dims()[1], &r), (count, &r.triu(0)));
                source.assert_small(&(q.matmul(&r) - &a), norm(&a), name);
                source.assert_orthonormal(&q, name);
            }
        }
    }
}

#[test]
fn rows_and_columns_of_very_different_sizes() {
    let mut source = sources().next().unwrap();
    for n in [3, 30] {
        let (base, b) = (source.with_values([n, n], &spectrum(n, n, 10.0, 1.0)), source.random(&[n, 1]));
        let scales = Tensor::from_fn(vec![n], |at| [1e150, 1.0, 1e-150][at[0] % 3]);
        let [x] = source.run("solve", &(&base * &scales), &b);
        assert_solves(&source, &base, &(x * scales.unsqueeze(1)), &b, "scaled columns");
        let ([det], [plain]) =
            (source.run("det", &(&base * scales.unsqueeze(1)), &b), source.run("det", &base, &b));
        source.assert_small(&(det - &plain), norm(&plain) * 100.0, "det");
        let [q, r] = source.run("qr", &(&base * &scales), &b);
        source.assert_small(&(q.matmul(&(r / &scales)) - &base), norm(&base), "qr");
        source
            .assert_orthonormal(&source.run::<2>("qr", &(&base * scales.unsqueeze(1)), &b)[0], "scaled rows");
    }
}

#[test]
fn the_exponential_of_a_hermitian_matrix_has_the_exponentials_of_its_eigenvalues() {
    for mut source in sources() {
        for (n, size) in [(0, 1.0), (2, 1e-9), (3, 30.0), (16, 3.0), (33, 8.0)] {
            let values: Vec<f64> = (0..n).map(|k| size * (k as f64).cos()).collect();
            let mut twin = Source { rng: source.rng.clone(), dtype: source.dtype };
            let (a, expected) = (
                source.hermitian(&values),
                twin.hermitian(&values.iter().map(|x| x.exp()).collect::<Vec<_>>()),
            );
            let [found, _] = source.run("matrix_exp", &a, &a);
            source.assert_small(&(found - &expected), norm(&expected) * size.max(1.0), "matrix_exp");
        }
    }
}

#[test]
fn a_large_element_off_the_diagonal_costs_the_exponential_no_accuracy() {
    for large in [1e8, 1e150] {
        let expected = tensor![f64: [1f64.exp(), large * 1f64.sinh()], [0.0, (-1f64).exp()]];
        assert!(tensor![f64: [1.0, large], [0.0, -1.0]].matrix_exp().all_close(&expected, 1e-14, 0.0));
    }
    assert_eq!(tensor![f64: [-1e150, 0], [0, -1e100]].matrix_exp(), tensor![f64: [0, 0], [0, 0]]);
    let slow = tensor![f64: [-1e10, 0], [1e10, -1]].matrix_exp()[[1, 1]];
    assert!((slow - (-1f64).exp()).abs() < 1e-15, "{slow}");
}
