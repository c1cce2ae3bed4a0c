//! Values beside SciPy's and PyTorch's, and two orders of gradients beside PyTorch's and finite differences.

use tenshape::prelude::*;

use super::ops::{C, Pair, Z, joined, loss, pattern, run};
use crate::common::{Case, cases_in, dims};

/// The cases whose features are on, with their inputs and results.
fn cases() -> impl Iterator<Item = (Case, Pair, Z)> {
    cases_in("signals/recorded.jsonl").into_iter().filter_map(|case| {
        let inputs = (pattern(&dims(&case["shape"]), 1), pattern(&dims(&case["shape"]), 2));
        run(&case, &inputs).map(|result| (case, inputs, result))
    })
}

#[track_caller]
fn assert_recorded(found: &Z, case: &Case, field: &str) {
    let flat = found.to_vec();
    let mean = (found * pattern(found.dims(), 5)).mean().item();
    let summary: Vec<C> = (0..6).map(|k| flat[k * (flat.len() - 1) / 5]).chain([mean]).collect();
    let parts: Vec<f64> = serde_json::from_value(case[field].clone()).unwrap();
    let expected: Vec<C> = parts.chunks(2).map(|pair| C::new(pair[0], pair[1])).collect();
    let allowed = 1e-9 * expected.iter().fold(1e-3, |most, z| z.norm().max(most));
    let is_close = summary.iter().zip(&expected).all(|(a, b)| (a - b).norm() <= allowed);
    assert!(is_close, "{case}, {field}: {summary:?}, not {expected:?}");
}

fn loss_of<B: Backend>(case: &Case, inputs: &Pair<B>) -> Tensor<f64, (), B> {
    loss(run(case, inputs).unwrap())
}

fn gradient<B: Backend>(case: &Case, inputs: &Pair<B>) -> Z<B> {
    let (by_a, by_b) = value_and_grad(inputs, |inputs| loss_of(case, inputs)).1;
    joined(&[by_a, by_b])
}

#[test]
fn values_are_the_recorded_ones() {
    for (case, _, result) in cases() {
        assert_eq!(result.dims(), dims(&case["dims"]), "{case}");
        assert_recorded(&result, &case, "values");
    }
}

#[test]
fn first_and_second_derivatives_are_pytorchs() {
    for (case, inputs, _) in cases() {
        let ((_, first), (by_a, by_b)) = value_and_grad_with(&inputs, |inputs| {
            let first = gradient(&case, inputs);
            ((&first * pattern(first.dims(), 6)).re().sum(), first.to_cpu())
        });
        assert_recorded(&first, &case, "first");
        assert_recorded(&joined(&[by_a, by_b]), &case, "second");
    }
}

#[test]
fn gradients_agree_with_finite_differences() {
    for (case, inputs, _) in cases() {
        let (a, b) = &inputs;
        let (u, v) = (pattern(a.dims(), 7), pattern(a.dims(), 8));
        let moved = |by: f64| loss_of(&case, &(a + &u * by, b + &v * by)).item();
        let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
        let found = (gradient(&case, &inputs).conj() * joined(&[u, v])).re().sum().item();
        assert!((found - expected).abs() <= 1e-5 * (1.0 + expected.abs()), "{case}: {found}, not {expected}");
    }
}
