//! Statistics of values that are very large, very small or very close together.

use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;
use crate::common::{assert_close, assert_same};

on_each_backend!(
    no_step_overflows_or_underflows,
    constants_have_no_spread,
    a_large_mean_does_not_blur_the_spread,
    logsumexp_keeps_small_terms,
    a_quantile_stays_between_its_neighbours,
    each_lane_is_scaled_for_itself,
);

/// Checks a statistic of an inline tensor, of a `Dyn` one, and of the strided columns of a matrix.
macro_rules! check {
    ($on:ident, [$($elements:tt)+].$whole:ident / $along:ident($($argument:expr)?) == $expected:expr, $tolerance:expr) => {{
        let (x, name) = (tensor![$($elements)+], stringify!([$($elements)+].$whole));
        let assert = |actual: f64| {
            let expected: f64 = $expected;
            assert!(actual == expected || (actual / expected - 1.0).abs() <= $tolerance, "{name} is {actual:e}, not {expected:e}");
        };
        let columns = x.unsqueeze(Axis::<1>).tile(&[1, 70]).to($on);
        assert(x.$whole($($argument)?).cast().item());
        assert(x.into_dyn().to($on).$whole($($argument)?).to_cpu().cast().item());
        columns.$along(0 $(, $argument)?).to_cpu().cast().iter().copied().for_each(assert);
    }};
}

fn no_step_overflows_or_underflows<B: Backend>(on: &B) {
    check!(on, [f32: 1e20, -1e20].std / std_axis(0) == 1e20, 3e-7);
    check!(on, [f32: 3e38, -3e38, 3e38, 3e38].std / std_axis(0) == 2.598076211e38, 3e-7);
    check!(on, [f32: 1e-30, -1e-30].std / std_axis(0) == 1e-30, 3e-7);
    check!(on, [f32: 1.5e19, -1.5e19].var / var_axis(0) == 2.25e38, 3e-7);
    check!(on, [f32: 3e38, 3e38].mean / mean_axis() == 3e38, 3e-7);
    check!(on, [f32: 3e-30, 4e-30].norm / norm_axis() == 5e-30, 3e-7);
    check!(on, [bf16: 3e38, 3e38].mean / mean_axis() == 3e38, 4e-3);

    check!(on, [f64: 1e200, -1e200].std / std_axis(0) == 1e200, 1e-15);
    check!(on, [f64: 1.7e308, -1.7e308, 1.7e308, 1.7e308].std / std_axis(0) == 1.7e308 * 0.75f64.sqrt(), 1e-15);
    check!(on, [f64: 1e-200, 3e-200].std / std_axis(0) == 1e-200, 1e-15);
    check!(on, [f64: 1.2e154, -1.2e154].var / var_axis(0) == 1.44e308, 1e-15);
    check!(on, [f64: 1.7e308, 1.7e308].mean / mean_axis() == 1.7e308, 0.0);
    check!(on, [f64: 3e200, 4e200].norm / norm_axis() == 5e200, 1e-15);
    check!(on, [f64: 3e-200, 4e-200].norm / norm_axis() == 5e-200, 1e-15);

    let z = tensor![3e38 + 1j, 3e38 + 3j];
    assert_close(&z.clone().into_dyn().to(on).mean().to_cpu(), &z.mean(), 1e-7, "complex");
}

fn constants_have_no_spread<B: Backend>(on: &B) {
    check!(on, [f32: 0.9, 0.9, 0.9].std / std_axis(0) == 0.0, 0.0);
    check!(on, [f64: 0.1, 0.1, 0.1].std / std_axis(1) == 0.0, 0.0);
    assert_eq!(Tensor::full([10_001], 1000.1f32).contiguous().to(on).var(0).to_cpu().item(), 0.0);
}

#[test]
fn the_mean_of_a_constant_is_that_constant() {
    assert!((1..200).all(|len| Tensor::full([len], 0.9f32).contiguous().mean().item() == 0.9));
}

fn a_large_mean_does_not_blur_the_spread<B: Backend>(on: &B) {
    check!(on, [f32: 10_000_000, 10_000_001, 10_000_002, 10_000_003].var / var_axis(0) == 1.25, 3e-7);
    check!(on, [f64: 6e15, 6_000_000_000_000_001.0].var / var_axis(0) == 0.25, 0.0);
}

fn logsumexp_keeps_small_terms<B: Backend>(on: &B) {
    check!(on, [f32: 0, -20].logsumexp / logsumexp_axis() == 2.061153620314381e-9, 5e-7);
    check!(on, [f64: -50, 0].logsumexp / logsumexp_axis() == 1.9287498479639178e-22, 1e-15);
    check!(on, [f32: 2, 2, 2].logsumexp / logsumexp_axis() == 2.0 + 3f64.ln(), 3e-7);
    check!(on, [f32: f32::INFINITY, 0].logsumexp / logsumexp_axis() == f64::INFINITY, 0.0);
}

fn a_quantile_stays_between_its_neighbours<B: Backend>(on: &B) {
    check!(on, [f32: 0.1, 0.10000001].quantile / quantile_axis(0.1) == 0.1f32.into(), 0.0);
    check!(on, [f64: -1.5e308, 1.5e308].quantile / quantile_axis(0.75) == 0.75e308, 1e-15);
    check!(on, [f32: 1, f32::INFINITY, 0].median / median_axis() == 1.0, 0.0);
    for (low, q) in (1..200).map(|step| (f64::from(step) * 0.1, f64::from(step % 19) / 19.0)) {
        let x = tensor![f64: low, low.next_up()];
        let found = [x.quantile(q).item(), x.into_dyn().to(on).quantile(q).to_cpu().item()];
        assert!(found.iter().all(|found| (low..=low.next_up()).contains(found)), "{low} and {q}");
    }
}

fn each_lane_is_scaled_for_itself<B: Backend>(on: &B) {
    let x = tensor![f64: [1e300, -1e300], [1e-300, -1e-300], [1, -1], [0, 0], [f64::NAN, 0]].to(on);
    assert_same(&x.std_axis(1, 0).to_cpu(), &tensor![f64: 1e300, 1e-300, 1, 0, f64::NAN], "std");
}

type Traced<S> = Tensor<f32, S, Grad>;

#[test]
fn a_masked_row_has_no_gradient() {
    const MASKED: f32 = f32::NEG_INFINITY;
    let x = tensor![[0.0, 0.0], [MASKED, MASKED], [1e7, 1e7]];
    let (_, gradient) =
        value_and_grad(&x, |x: &Traced<shape![3, 2]>| x.logsumexp_axis(1).slice(s![..;2]).sum());
    assert_eq!(gradient, tensor![[0.5, 0.5], [0.0, 0.0], [0.5, 0.5]]);
}

#[test]
fn gradients_are_finite_wherever_the_statistic_is() {
    for size in [1e-30, 1.0, 3e38] {
        let (_, gradient) = value_and_grad(&tensor![size, -size], |x: &Traced<shape![2]>| x.std(0));
        assert_close(&gradient, &tensor![0.5, -0.5], 1e-6, "std");
        let (_, gradient) =
            value_and_grad(&tensor![0.6 * size, 0.8 * size], |x: &Traced<shape![2]>| x.norm());
        assert_close(&gradient, &tensor![0.6, 0.8], 1e-6, "norm");
    }
    for size in [1e-45, 3e38] {
        let length = |x: &Traced<shape![2]>| x.norm() + x.slice(s![0]).hypot(x.slice(s![1]));
        assert_close(&value_and_grad(&tensor![size, size], length).1, &tensor![2f32.sqrt(); 2], 1e-6, size);
    }
    let (_, gradient) = value_and_grad(&tensor![f32::INFINITY, 0.0], |x: &Traced<shape![2]>| x.logsumexp());
    assert_eq!(gradient, tensor![1.0, 0.0]);
    let (_, gradient) = value_and_grad(&tensor![0.9; 3], |x: &Traced<shape![3]>| x.std(0) + x.var(1));
    assert_eq!(gradient, tensor![0.0; 3]);
}

#[test]
fn a_zero_element_has_its_second_derivative() {
    let (_, second) = value_and_grad(&tensor![2.0, 0.0], |x: &Traced<shape![2]>| {
        value_and_grad(x, |x: &Tensor<f32, shape![2], Grad<Grad>>| x.norm()).1.slice(s![1])
    });
    assert_eq!(second, tensor![0.0, 0.5]);
}

#[test]
fn a_range_may_span_more_than_the_dtype() {
    assert_close(
        &Tensor::arange(-1.5e308, 1.5e308, 1e308),
        &tensor![f64: -1.5e308, -0.5e308, 0.5e308],
        1e-15,
        "arange",
    );
}
