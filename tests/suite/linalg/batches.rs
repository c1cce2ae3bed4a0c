//! Batches, strides, broadcasting and threads.

use tenshape::prelude::*;

use super::matrices::{Source, Wide, adjoint, identity, norm, sources};
use crate::common::assert_close;
use crate::common::layouts::{common_dims, samplers};

const SQUARE: [&str; 13] = [
    "solve",
    "inv",
    "det",
    "slogdet",
    "lu",
    "solve_lower",
    "solve_upper",
    "solve_cholesky",
    "cholesky",
    "matrix_power",
    "matrix_exp",
    "eigh_parts",
    "eigvalsh",
];
const ANY_SHAPE: [&str; 9] =
    ["qr", "qr_full", "svd_thin", "svd_full", "pinv", "lstsq", "cond", "matrix_rank", "matrix_norm"];

/// Operands that suit an op, whose matrices differ in size and in their pivots.
fn operands(source: &mut Source, name: &str, count: usize, [m, n]: [usize; 2]) -> [Wide; 2] {
    let a = source.random(&[count, m, n]) * Tensor::from_fn(vec![count, 1, 1], |at| 1.0 + (at[0] % 5) as f64);
    let a = match name {
        "cholesky" | "solve_lower" | "solve_upper" | "solve_cholesky" => a.matmul(&adjoint(&a)) + identity(n),
        // Some lose rank.
        "lstsq" | "pinv" | "matrix_rank" => {
            a * Tensor::from_fn(vec![count, 1, n], |at| f64::from(at[0] % 3 + at[2] > 0))
        }
        _ => a,
    };
    [a, source.random(&[count, m, 2])]
}

#[test]
fn each_matrix_of_a_batch_has_the_result_that_it_has_alone() {
    let squares =
        SQUARE.into_iter().flat_map(|name| [[1, 1], [3, 3], [6, 6], [18, 18]].map(|shape| (name, shape)));
    let others =
        ANY_SHAPE.into_iter().flat_map(|name| [[2, 2], [5, 3], [3, 4], [30, 9]].map(|shape| (name, shape)));
    for (name, shape) in squares.chain(others) {
        for mut source in sources().take(3) {
            let count = if shape[0] > 16 { 2 } else { 11 };
            let [a, b] = operands(&mut source, name, count, shape);
            let Some(together) = source.try_run(name, &a, &b) else { continue };
            for k in 0..count {
                let alone = source.try_run(name, &a.slice(s![k]), &b.slice(s![k])).unwrap();
                for (together, alone) in together.iter().zip(alone) {
                    let error = norm(&(together.slice(s![k]) - &alone));
                    assert!(
                        error <= 1e3 * source.epsilon() * norm(&alone),
                        "{name} {shape:?} {}: {error}",
                        source.dtype
                    );
                }
            }
            let [a, b] = [a, b].map(|x| x.slice(s![..0]));
            assert!(source.try_run(name, &a, &b).unwrap().iter().all(|x| x.dims()[0] == 0));
        }
    }
}

#[test]
fn batches_broadcast_at_any_strides() {
    for mut cases in samplers(&Cpu).take(60) {
        let lead: Vec<usize> = (0..cases.rng.usize(..4)).map(|_| cases.rng.usize(..4)).collect();
        let (of_a, of_b, n) = (cases.within(&lead), cases.within(&lead), [1, 3, 17][cases.rng.usize(..3)]);
        let (a, strided) = cases.pair(&[&of_a[..], &[n, n]].concat(), |rng| rng.f64());
        let (_, b) = cases.pair(&[&of_b[..], &[n, 2]].concat(), |rng| rng.f64());
        assert_eq!(strided.qr(), a.qr());
        let a = (a + Tensor::<f64, _>::eye(n) * n as f64).transpose();
        let whole = b.broadcast_to([&common_dims(&of_a, &of_b)[..], &[n, 2]].concat());
        assert_close(&a.matmul(&a.lu().solve(&b)), &whole, 1e-12, "lu");
        assert_close(&a.tril(0).matmul(&a.solve_lower(&b)), &whole, 1e-12, "solve_lower");
        #[cfg(feature = "linalg")]
        {
            let wide = a.concat(-1, &a);
            assert_close(&wide.matmul(&wide.lstsq(&b)), &whole, 1e-12, "lstsq");
        }
    }
}

#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
#[test]
fn the_bits_do_not_depend_on_the_number_of_threads() {
    let mut source = sources().next().unwrap();
    for name in ["inv", "cholesky", "qr", "svd_thin"] {
        for (count, n) in [(1, 150), (1200, 4)] {
            let [a, b] = operands(&mut source, name, count, [n, n]);
            let [one, three] =
                [1, 3].map(|threads| crate::common::on_threads(threads, || source.try_run(name, &a, &b)));
            assert_eq!(one, three, "{name} of {count}");
        }
    }
}
