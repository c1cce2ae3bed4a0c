//! Values beside NumPy's and SciPy's, and gradients beside PyTorch's and finite differences.

use tenshape::bounds::{ToComplex, ToReal};
use tenshape::prelude::*;

use super::matrices::{C, Wide, norm, sources, wide};
use super::ops::{Part, X, parts};
#[cfg(any(feature = "gpu", feature = "linalg"))]
use crate::common::assert_close;
use crate::common::{Case, cases_in, dtype_name, tensor_of};

fn read(recorded: &serde_json::Value) -> Wide {
    if dtype_name(recorded) == "f64" { wide(tensor_of::<f64>(recorded)) } else { tensor_of::<C>(recorded) }
}

fn cases() -> impl Iterator<Item = Case> {
    let is_available = |case: &Case| {
        sources()
            .nth(2)
            .unwrap()
            .try_run(case.text("op"), &read(&case["inputs"][0]), &read(&case["inputs"][1]))
            .is_some()
    };
    cases_in("linalg/recorded.jsonl").into_iter().filter(is_available)
}

#[test]
fn values_are_numpys_and_scipys_in_every_dtype() {
    for case in cases() {
        let (a, b) = (read(&case["inputs"][0]), read(&case["inputs"][1]));
        for source in
            sources().filter(|source| source.is_complex() || dtype_name(&case["inputs"][0]) == "f64")
        {
            let found = source.try_run(case.text("op"), &a, &b).unwrap();
            let expected = case["results"].as_array().unwrap();
            assert_eq!(found.len(), expected.len());
            for (k, (found, expected)) in found.iter().zip(expected.iter().map(read)).enumerate() {
                assert_eq!(found.dims(), expected.dims(), "{case}");
                let (error, allowed) =
                    (norm(&(found - &expected)), if source.is_double() { 1e-10 } else { 2e-4 });
                assert!(
                    error <= allowed * norm(&expected),
                    "{case}, result {k} in {}: {found} {expected}",
                    source.dtype
                );
            }
        }
    }
}

type Pair<T, B = Cpu> = (X<T, B>, X<T, B>);

fn loss<T, B: Backend>(name: &str, (a, b): &Pair<T, B>) -> Tensor<T, (), B>
where
    T: Float + ToComplex + ToReal<Output = T>,
{
    let term = |part| {
        let (Part::Same(y) | Part::Real(y)) = part else { panic!("{name} has no gradient") };
        let y: X<T, B> = y;
        (y.flatten() * Tensor::from_fn([y.len()], |[k]| ((1 + k) as f64).cos()).cast::<T>()).sum()
    };
    parts(name, a, b).unwrap().into_iter().map(term).reduce(|total, term| total + term).unwrap()
}

fn is_small(case: &Case) -> bool {
    case["inputs"][0]["shape"][0].as_u64() < Some(8)
}

fn inputs(case: &Case) -> Pair<f64> {
    (tensor_of(&case["inputs"][0]), tensor_of(&case["inputs"][1]))
}

#[test]
fn gradients_are_pytorchs() {
    for case in cases().filter(|case| case.has("gradients")) {
        let (_, (by_a, by_b)) = value_and_grad(&inputs(&case), |p| loss(case.text("op"), p));
        for (k, found) in [by_a, by_b].into_iter().enumerate() {
            let expected = tensor_of::<f64>(&case["gradients"][k]);
            assert!(
                (&found - &expected).norm().item() <= 1e-9 * expected.norm().item(),
                "{case}: {found} {expected}"
            );
        }
    }
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_gives_the_same_values_and_gradients() {
    let gpu = Gpu::new().unwrap();
    for case in cases().filter(|case| case.has("gradients") && is_small(case)) {
        let (a, b) = inputs(&case);
        let (value, (by_a, _)) = value_and_grad(&(a.cast::<f32>().to(&gpu), b.cast::<f32>().to(&gpu)), |p| {
            loss(case.text("op"), p)
        });
        assert_close(&value.to_cpu().cast::<f64>(), &loss(case.text("op"), &(a, b)), 1e-3, &case);
        let expected = tensor_of::<f64>(&case["gradients"][0]);
        assert!((by_a.to_cpu() - &expected).norm().item() <= 1e-3 * expected.norm().item(), "{case}");
    }
}

/// Checks the first and the second derivative of a loss in two directions. It is a macro since the loss runs on three
/// backends.
macro_rules! assert_derivatives {
    ($at:expr, [$u:expr, $v:expr], $what:expr, |$p:ident| $loss:expr) => {{
        let (at, u, v): (&Pair<f64>, &Pair<f64>, &Pair<f64>) = ($at, $u, $v);
        let slope = |at: &Pair<f64>| along(&value_and_grad(at, |$p| $loss).1, u).item();
        assert_slope(slope(at), &|$p| $loss.item(), at, u, &format!("{}", $what));
        let (_, curvature) = value_and_grad(at, |at| along(&value_and_grad(at, |$p| $loss).1, u));
        assert_slope(along(&curvature, v).item(), &slope, at, v, &format!("second, {}", $what));
    }};
}

fn along<B: Backend>(gradient: &Pair<f64, B>, direction: &Pair<f64>) -> Tensor<f64, (), B> {
    (&gradient.0 * &direction.0).sum() + (&gradient.1 * &direction.1).sum()
}

#[track_caller]
fn assert_slope(
    found: f64,
    f: &dyn Fn(&Pair<f64>) -> f64,
    at: &Pair<f64>,
    direction: &Pair<f64>,
    what: &str,
) {
    let moved = |by: f64| f(&(&at.0 + &direction.0 * by, &at.1 + &direction.1 * by));
    let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
    assert!((found - expected).abs() <= 1e-5 * (1.0 + expected.abs()), "{what}: {found}, not {expected}");
}

fn direction(rng: &mut fastrand::Rng, (a, b): &Pair<f64>, is_symmetric: bool) -> Pair<f64> {
    let [a, b] = [a, b].map(|x| Tensor::from_fn(x.dims().to_vec(), |_| rng.f64() - 0.5));
    (if is_symmetric { &a + a.transpose() } else { a }, b)
}

#[test]
fn first_and_second_derivatives_of_batches_match_finite_differences() {
    let mut rng = fastrand::Rng::with_seed(2);
    for case in cases().filter(|case| case.has("gradients") && is_small(case)) {
        let (name, (a, b)) = (case.text("op"), inputs(&case));
        let at = (Tensor::stack_all(0, [&a * 0.9, &a * 1.1, a]), b);
        let is_symmetric = ["cholesky", "eigh", "eigvalsh"].contains(&name);
        let [u, v] = [(); 2].map(|()| direction(&mut rng, &at, is_symmetric));
        assert_derivatives!(&at, [&u, &v], case, |p| loss(name, p));
    }
}

/// The extra vectors of a full form are arbitrary, but the space that they span is not.
#[test]
fn the_complement_in_a_full_form_has_a_gradient() {
    let mut rng = fastrand::Rng::with_seed(3);
    let shapes = (Tensor::zeros(vec![5, 3]), Tensor::zeros(vec![5, 1]));
    let [at, u, v] = [(); 3].map(|()| direction(&mut rng, &shapes, false));
    assert_derivatives!(&at, [&u, &v], "qr", |p| p
        .0
        .qr_full()
        .0
        .slice(s![.., 3..])
        .transpose()
        .matmul(&p.1)
        .norm());
    #[cfg(feature = "linalg")]
    assert_derivatives!(&at, [&u, &v], "svd", |p| p
        .0
        .transpose()
        .svd_full()
        .2
        .slice(s![3..])
        .matmul(&p.1)
        .norm());
}

#[cfg(feature = "linalg")]
#[test]
fn least_squares_have_gradients_at_a_constant_low_rank() {
    let mut rng = fastrand::Rng::with_seed(4);
    let shapes = (Tensor::zeros(vec![5, 2]), Tensor::zeros(vec![2, 4]));
    let [at, u, v] = [(); 3].map(|()| direction(&mut rng, &shapes, false));
    let b = tensor![f64: 1, -2, 0.5, 3, 1];
    assert_derivatives!(&at, [&u, &v], "lstsq", |p| p.0.matmul(&p.1).lstsq(&b).sin().sum());
    assert_derivatives!(&at, [&u, &v], "pinv", |p| p.0.matmul(&p.1).pinv().matmul(&b).sin().sum());
}

#[test]
fn a_singular_matrix_that_the_loss_does_not_use_gets_zeros() {
    let a = tensor![f64: [[2, 0], [0, 4]], [[0, 0], [0, 0]]];
    let (_, by_a) = value_and_grad(&a, |a| a.slogdet().1.slice(s![0]));
    assert_eq!(by_a, tensor![f64: [[0.5, 0], [0, 0.25]], [[0, 0], [0, 0]]]);
    assert_eq!(value_and_grad(&a, |a| a.qr().1.slice(s![0]).sum()).1.slice(s![1]).norm().item(), 0.0);
    assert!(value_and_grad(&a, |a| a.slogdet().1.sum()).1.slice(s![1]).is_nan().all().item());
}

#[cfg(feature = "linalg")]
#[test]
fn repeated_values_have_a_gradient_if_the_loss_ignores_their_vectors() {
    let a = Tensor::<f64, _>::eye(Len::<3>) * 2.0;
    assert_close(&value_and_grad(&a, |a| a.eigh().0.square().sum()).1, &(&a * 2.0), 1e-14, "eigh");
    assert_close(&value_and_grad(&a, |a| a.svd().1.square().sum()).1, &(&a * 2.0), 1e-14, "svd");
}

#[cfg(feature = "linalg")]
#[test]
fn a_gradient_through_the_vectors_of_repeated_values_is_nan() {
    let (a, w) =
        (tensor![f64: 1, 1, 3].diagonal_matrix().into_dyn(), tensor![f64: [1, 2, 0], [2, 3, 1], [0, 1, 5]]);
    let rebuilt = |u: X<f64, Grad>, s: X<f64, Grad>, vt: X<f64, Grad>| ((u * s).matmul(&vt) * &w).sum();
    let by_eigh = value_and_grad(&a, |a| rebuilt(a.eigh().1, a.eigh().0, a.eigh().1.transpose())).1;
    let by_svd = value_and_grad(&a, |a| rebuilt(a.svd().0, a.svd().1, a.svd().2)).1;
    assert!(by_eigh[[0, 1]].is_nan() && by_svd[[0, 1]].is_nan());
    // The vector of the value that stands alone has one.
    let by_last =
        value_and_grad(&a, |a| (a.eigh().1.slice(s![.., 2]) + a.eigh().1.slice(s![0, 2])).square().sum()).1;
    assert_close(&by_last, &tensor![f64: [0, 0, 0.5], [0, 0, 0], [0.5, 0, 0]], 1e-14, "eigh");
}
