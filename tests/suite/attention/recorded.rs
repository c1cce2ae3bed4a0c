//! Values and derivatives against PyTorch's, on each layout and backend.

use serde_json::Value;
use tenshape::prelude::*;

use super::ops::{Inputs, apply, first, loss, second};
use crate::common::layouts::Dynamic;
use crate::common::{assert_close, assert_summary, dims, pattern};

fn recorded() -> impl Iterator<Item = Value> {
    include_str!("../../data/attention/torch.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn inputs(case: &Value) -> Inputs<f64> {
    [0, 1, 2, 3].map(|k| pattern(&dims(&case["shapes"][k]), k as u64))
}

#[derive(Clone, Copy, Debug)]
enum Order {
    RowMajor,
    /// As heads are when they come out of a linear layer.
    HeadsInner,
    /// Column-major, and backwards along the last axis.
    Reversed,
}

fn laid_out<T: Element, B: Backend>(x: Dynamic<T, B>, order: Order) -> Dynamic<T, B> {
    let rank = x.dims().len();
    let mut axes: Vec<_> = (0..rank).collect();
    match order {
        Order::HeadsInner if rank >= 3 => axes.swap(rank - 3, rank - 2),
        Order::Reversed => axes.reverse(),
        _ => return x,
    }
    let flip = |x: Dynamic<T, B>| if matches!(order, Order::Reversed) { x.flip(-1) } else { x };
    flip(flip(x).permute(axes.clone()).contiguous().permute(axes))
}

fn check<T: Float, B: Backend>(case: &Value, order: Order, on: &B, derivatives: &[&str], tolerance: f64) {
    let at = inputs(case).map(|x| laid_out(x.cast::<T>().to(on), order));
    let compare = |found: &Dynamic<T, B>, recorded: &Value, what: &str| {
        let context = format!("{what}, {order:?}, {} {} {}", case["op"], case["shapes"], case["causal"]);
        assert_summary(&found.to_cpu().cast(), recorded, tolerance, &context);
    };
    let y = apply(case, &at);
    assert_eq!(y.dims(), dims(&case["shape"]), "{case}");
    compare(&y, &case["y"], "the result");
    for &name in derivatives {
        let found = if name == "first" { first(case, &at) } else { second(case, &at) };
        (0..4)
            .for_each(|k| compare(&found[k], &case[name][k], &format!("the {name} derivative by input {k}")));
    }
}

#[test]
fn doubles_match_pytorch_to_second_order() {
    recorded().for_each(|case| check::<f64, _>(&case, Order::RowMajor, &Cpu, &["first", "second"], 1e-9));
}

#[test]
fn singles_match_pytorch_in_other_layouts() {
    for case in recorded() {
        check::<f32, _>(&case, Order::HeadsInner, &Cpu, &["first"], 2e-5);
        check::<f32, _>(&case, Order::Reversed, &Cpu, &["first"], 2e-5);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_matches_pytorch() {
    let gpu = Gpu::new().unwrap();
    // Each size of head takes shaders of its own, so these few cases stand for the rest.
    for (number, case) in
        recorded().enumerate().filter(|(number, _)| [3, 9, 15, 27, 30, 36, 39].contains(number))
    {
        let order = [Order::RowMajor, Order::HeadsInner, Order::Reversed][number / 3 % 3];
        let derivatives = if number == 3 || number == 30 { &["first", "second"][..] } else { &["first"] };
        check::<f32, _>(&case, order, &gpu, derivatives, 2e-5);
    }
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-6;
    for case in recorded().step_by(3) {
        let at = inputs(&case);
        let directions = [0, 1, 2, 3].map(|k| pattern(at[k].dims(), 11 + k as u64));
        let moved = |by: f64| loss(&case, &[0, 1, 2, 3].map(|k| &at[k] + &directions[k] * by)).item();
        let measured = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        let slope: f64 =
            first(&case, &at).iter().zip(&directions).map(|(g, along)| (g * along).sum().item()).sum();
        assert!((slope - measured).abs() < 1e-6 * (1.0 + slope.abs()), "{slope} and {measured}: {case}");
    }
}

#[test]
fn half_precision_is_computed_in_singles_and_rounded_once() {
    fn check<T: Float + crate::common::Recorded>(case: &Value) {
        let half: Inputs<T> = inputs(case).map(|x| x.cast());
        let wide: Inputs<f32> = half.each_ref().map(Tensor::cast);
        assert_close(&apply(case, &half), &apply(case, &wide).cast(), 0.0, case);
    }
    // Tripling a mask would round it.
    for case in recorded().filter(|case| case["mask"] != "float" && case["mask"] != "both") {
        check::<f16>(&case);
        check::<bf16>(&case);
    }
}
