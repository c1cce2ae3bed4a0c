//! Each rule against PyTorch and against finite differences.

use tenshape::prelude::*;

use super::ops::{NAMES, X, gradient, loss};
use crate::common::{assert_close, cases_in, tensor_of};

pub type Pair<B = Cpu, T = f64> = (X<T, B>, X<T, B>);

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
fn view<T: Float, B: Backend>(layout: usize, base: &X<T, B>) -> X<T, B> {
    match layout {
        0 => base.flatten().slice(s![5..17]).reshape_dyn([3, 4]),
        1 => base.slice(s![.., 2..5]).transpose(),
        2 => base.slice(s![1.., ..;2]).flip(1),
        _ => base.slice(s![2, 4..]).broadcast_to(vec![3, 4]),
    }
}

/// Values inside the op's domain, no two of them close, and none near a multiple of 0.5.
pub fn smooth_point(name: &str, rng: &mut fastrand::Rng) -> Pair {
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

pub fn direction(rng: &mut fastrand::Rng) -> Pair {
    let mut one = || Tensor::from_fn(vec![4, 8], |_| rng.f64() * 2.0 - 1.0);
    (one(), one())
}

fn along<T: Float, B: Backend>(gradient: &Pair<B, T>, direction: &Pair) -> Tensor<T, (), B> {
    (&gradient.0 * direction.0.cast::<T>()).sum() + (&gradient.1 * direction.1.cast::<T>()).sum()
}

fn value<T: Float, B: Backend>(name: &str, layout: usize, (a, b): &Pair<B, T>) -> Tensor<T, (), B> {
    loss(name, &view(layout, a), &view((layout + 1) % 4, b))
}

/// The derivative of an op's loss in one direction.
pub fn slope<T: Float, B: Backend>(
    name: &str,
    layout: usize,
    at: &Pair<B, T>,
    direction: &Pair,
) -> Tensor<T, (), B> {
    along(&value_and_grad(at, |p| value(name, layout, p)).1, direction)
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

#[test]
fn backward_kernels_agree_with_their_formulas_on_long_rows() {
    fn slopes(inputs: &Pair, op: impl Fn(&X<f64, Grad>, &X<f64, Grad>) -> X<f64, Grad>) -> X<f64, Cpu> {
        let weights = inputs.0.flip(1).cos();
        let (_, (by_x, by_rows)) = value_and_grad(inputs, |(x, rows)| (op(x, rows) * weights).sum());
        by_x.concat(0, &by_rows)
    }
    let mut rng = fastrand::Rng::with_seed(5);
    for [count, len] in [[3, 1], [3, 15], [3, 16], [70, 17], [3, 255], [3, 1000], [3, 5003]] {
        let [x, rows] = [count, 2].map(|count| Tensor::from_fn(vec![count, len], |_| rng.f64() * 12.0 - 6.0));
        let inputs = (x, rows);
        let kernels = slopes(&inputs, |x, rows| {
            let normalized = x.layer_norm(&rows.slice(s![0]), &rows.slice(s![1]), 1e-5);
            x.gelu() + x.sigmoid() + x.tanh() + x.softmax(-1) + x.log_softmax(-1) + normalized
        });
        let formulas = slopes(&inputs, |x, rows| {
            let gelu = x * ((x / std::f64::consts::SQRT_2).erf() + 1.0) * 0.5;
            let weights = x.exp() / x.exp().sum_axis(Keep(1));
            let centred = x - x.mean_axis(Keep(1));
            let units = &centred * (centred.square().mean_axis(Keep(1)) + 1e-5).rsqrt();
            let normalized = units * rows.slice(s![0]) + rows.slice(s![1]);
            gelu + ((-x).exp() + 1.0).recip() + x.sinh() / x.cosh() + weights.ln() + weights + normalized
        });
        assert_close(&kernels, &formulas, 1e-11, len);
    }
}
