//! Values beside NumPy's, and gradients beside PyTorch's and finite differences.

use tenshape::prelude::*;

use super::ops::{X, fixed_results, results};
use crate::common::{Case, assert_close, cases_in, tensor_of};

type Pair<T = f64, B = Cpu> = (X<T, B>, X<T, B>);

fn cases() -> impl Iterator<Item = (Case, Pair)> {
    let mut cases = cases_in("scientific/recorded.jsonl").into_iter();
    let inputs = cases.next().unwrap();
    cases.map(move |case| {
        let pair = &inputs[case.text("inputs")];
        (case, (tensor_of(&pair[0]), tensor_of(&pair[1])))
    })
}

#[track_caller]
fn assert_results<T: Float, B: Backend>(case: &Case, found: Vec<X<T, B>>, tolerance: f64) {
    let expected = case["results"].as_array().unwrap();
    assert_eq!(found.len(), expected.len(), "{case}");
    for (k, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_close(
            &found.to_cpu().cast::<f64>(),
            &tensor_of(expected),
            tolerance,
            format!("{case}, result {k}"),
        );
    }
}

/// The same values with the axes in the other order, each reversed, and with gaps.
fn scattered(x: &X<f64>) -> X<f64> {
    x.flip_all().transpose().repeat(1, 2).copy().slice(s![.., ..;2]).transpose().flip_all()
}

#[test]
fn values_are_numpys_in_any_layout_and_precision() {
    for (case, (a, b)) in cases() {
        let name = case.text("op");
        assert_results(&case, results(name, &a, &b), 1e-12);
        assert_results(&case, results(name, &scattered(&a), &scattered(&b)), 1e-12);
        assert_results(&case, results(name, &a.cast::<f32>(), &b.cast()), 1e-4);
        if a.dims() == [3, 4] {
            assert_results(&case, fixed_results(name, &a.into_shape(), &b.into_shape()), 1e-12);
        }
    }
}

/// Backends other than the CPU take formulas in the place of its kernels.
#[test]
fn traced_values_are_numpys() {
    for (case, inputs) in cases() {
        let _ = value_and_grad(&inputs, |(a, b)| {
            assert_results(&case, results(case.text("op"), a, b), 1e-12);
            a.sum()
        });
    }
}

fn loss<T: Float, B: Backend>(case: &Case, terms: usize, (a, b): &Pair<T, B>) -> Tensor<T, (), B> {
    let term = |y: &X<T, B>| {
        (y.flatten() * Tensor::from_fn([y.len()], |[k]| ((1 + k) as f64).cos()).cast::<T>()).sum()
    };
    results(case.text("op"), a, b).iter().take(terms).map(term).reduce(|total, term| total + term).unwrap()
}

#[track_caller]
fn assert_gradients(case: &Case, tolerance: f64, gradients: impl FnOnce(usize) -> Pair) {
    if let Some(terms) = case["terms"].as_u64() {
        let (by_a, by_b) = gradients(terms as usize);
        assert_close(&by_a, &tensor_of(&case["gradients"][0]), tolerance, case);
        assert_close(&by_b, &tensor_of(&case["gradients"][1]), tolerance, case);
    }
}

#[test]
fn gradients_are_pytorchs() {
    for (case, inputs) in cases() {
        assert_gradients(&case, 1e-11, |terms| value_and_grad(&inputs, |p| loss(&case, terms, p)).1);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_gives_the_same_values_and_gradients() {
    let gpu = Gpu::new().unwrap();
    for (case, (a, b)) in cases() {
        let terms = case["terms"].as_u64().unwrap_or(1) as usize;
        let (_, (by_a, by_b)) = value_and_grad(&(a.cast::<f32>(), b.cast::<f32>()).to(&gpu), |p| {
            assert_results(&case, results(case.text("op"), &p.0, &p.1), 1e-4);
            loss(&case, terms, p)
        });
        assert_gradients(&case, 1e-4, |_| (by_a.to_cpu().cast(), by_b.to_cpu().cast()));
    }
}

fn along<B: Backend>(gradient: &Pair<f64, B>, direction: &Pair) -> Tensor<f64, (), B> {
    (&gradient.0 * &direction.0).sum() + (&gradient.1 * &direction.1).sum()
}

#[test]
fn first_and_second_derivatives_match_finite_differences() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut direction = || Pair::from([(); 2].map(|()| Tensor::from_fn(vec![3, 4], |_| rng.f64() - 0.5)));
    // Small steps keep clear of the jumps in these results, but the edges of a histogram move with its data.
    for (case, at) in
        cases().filter(|(case, _)| case.text("inputs") == "small" && case.text("op") != "histogram")
    {
        let (u, v) = (direction(), direction());
        let assert_slope = |found: f64, f: &dyn Fn(&Pair) -> f64, direction: &Pair| {
            let moved = |by: f64| f(&(&at.0 + &direction.0 * by, &at.1 + &direction.1 * by));
            let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
            assert!(
                (found - expected).abs() <= 1e-6 * (1.0 + expected.abs()),
                "{case}: {found}, not {expected}"
            );
        };
        let slope = |at: &Pair| along(&value_and_grad(at, |p| loss(&case, usize::MAX, p)).1, &u).item();
        assert_slope(slope(&at), &|at| loss(&case, usize::MAX, at).item(), &u);
        let (_, curvature) =
            value_and_grad(&at, |at| along(&value_and_grad(at, |p| loss(&case, usize::MAX, p)).1, &u));
        assert_slope(along(&curvature, &v).item(), &slope, &v);
    }
}
