//! Each rule against PyTorch and against finite differences.

use tenshape::prelude::*;

use super::ops::{NAMES, X, gradient, loss};
use crate::common::{assert_close, cases_in, tensor_of};

type Pair<B = Cpu> = (X<f64, B>, X<f64, B>);

#[test]
fn gradients_are_pytorchs_kinks_included() {
    let cases = cases_in("gradients/torch.jsonl");
    assert!(NAMES.iter().all(|name| cases.iter().any(|case| case.text("op") == *name)));
    for case in cases {
        let inputs = (tensor_of::<f64>(&case["inputs"][0]), tensor_of(&case["inputs"][1]));
        let (by_a, by_b) = gradient(case.text("op"), &inputs);
        assert_close(&by_a, &tensor_of(&case["gradients"][0]), 1e-9, &case);
        assert_close(&by_b, &tensor_of(&case["gradients"][1]), 1e-9, &case);
    }
}

/// A 3x4 view of a 4x8 tensor. Those that repeat elements make ties, which some ops have kinks at.
fn view<B: Backend>(layout: usize, base: &X<f64, B>) -> X<f64, B> {
    match layout {
        0 => base.flatten().slice(s![5..17]).reshape_dyn([3, 4]),
        1 => base.slice(s![.., 2..5]).transpose(),
        2 => base.slice(s![1.., ..;2]).flip(1),
        _ => base.slice(s![2, 4..]).broadcast_to(vec![3, 4]),
    }
}

/// Values inside the op's domain, no two of them close, and none near a multiple of 0.5.
fn smooth_point(name: &str, rng: &mut fastrand::Rng) -> Pair {
    let (low, high) = match name {
        "sqrt" | "rsqrt" | "ln" | "log2" | "log10" | "pow" => (0.5, 2.5),
        "ln_1p" | "asin" | "acos" | "atanh" | "tan" => (-0.8, 0.8),
        "acosh" => (1.2, 3.2),
        _ => (-2.0, 2.0),
    };
    let mut values: Vec<f64> =
        (0..64).map(|k| low + (high - low) * (k as f64 + 0.3 + 0.4 * rng.f64()) / 64.0).collect();
    rng.shuffle(&mut values);
    let [a, b] = [&values[..32], &values[32..]].map(|half| Tensor::from_slice(vec![4, 8], half).unwrap());
    (a, b)
}

fn direction(rng: &mut fastrand::Rng) -> Pair {
    let mut one = || Tensor::from_fn(vec![4, 8], |_| rng.f64() * 2.0 - 1.0);
    (one(), one())
}

fn along<B: Backend>(gradient: &Pair<B>, direction: &Pair) -> Tensor<f64, (), B> {
    (&gradient.0 * &direction.0).sum() + (&gradient.1 * &direction.1).sum()
}

#[track_caller]
fn assert_slope(found: f64, f: impl Fn(&Pair) -> f64, at: &Pair, direction: &Pair, what: &str) {
    const STEP: f64 = 1e-6;
    let moved = |by: f64| f(&at.zip_tensors(direction, |x: &X<f64, Cpu>, d| x + d * by));
    let expected = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
    assert!((found - expected).abs() <= 1e-5 * (1.0 + expected.abs()), "{what}: {found}, not {expected}");
}

#[test]
fn first_and_second_derivatives_match_finite_differences_on_every_layout() {
    fn value<B: Backend>(name: &str, layout: usize, (a, b): &Pair<B>) -> Tensor<f64, (), B> {
        loss(name, &view(layout, a), &view((layout + 1) % 4, b))
    }
    fn slope<B: Backend>(name: &str, layout: usize, at: &Pair<B>, direction: &Pair) -> Tensor<f64, (), B> {
        along(&value_and_grad(at, |p| value(name, layout, p)).1, direction)
    }
    let mut rng = fastrand::Rng::with_seed(7);
    for name in NAMES {
        for layout in 0..4 {
            let what = format!("{name} on layout {layout}");
            let (at, u, v) = (smooth_point(name, &mut rng), direction(&mut rng), direction(&mut rng));
            let (first, curvature) = value_and_grad(&at, |p| slope(name, layout, p, &u));
            assert_slope(first.item(), |p| value(name, layout, p).item(), &at, &u, &what);
            let second = along(&curvature, &v).item();
            assert_slope(second, |p| slope(name, layout, p, &u).item(), &at, &v, &format!("second, {what}"));
        }
    }
}

#[test]
fn narrower_floats_follow_f64() {
    fn check<T: Float>(tolerance: f64) {
        let mut rng = fastrand::Rng::with_seed(3);
        for name in NAMES {
            let (a, b) = smooth_point(name, &mut rng);
            let inputs = (view(1, &a).cast::<T>(), view(2, &b).cast::<T>());
            let (by_a, by_b) = gradient(name, &inputs);
            let (exact_a, exact_b) = gradient(name, &(inputs.0.cast::<f64>(), inputs.1.cast::<f64>()));
            for (found, exact) in [(by_a, exact_a), (by_b, exact_b)] {
                let allowed = tolerance * (1.0 + exact.abs().max().item());
                assert!(
                    found.cast::<f64>().all_close(&exact, 0.0, allowed),
                    "{name} in {}: {found} {exact}",
                    T::DTYPE
                );
            }
        }
    }
    check::<f32>(2e-6);
    check::<f16>(4e-3);
    check::<bf16>(3e-2);
}
