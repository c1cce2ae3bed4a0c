//! Values, derivatives and descents against PyTorch's. `scripts/record_losses.py` has the twin of each case.

use serde_json::Value;
use tenshape::CrossEntropy;
use tenshape::prelude::*;

use crate::common::layouts::Dynamic;
use crate::common::{assert_close, assert_summary, dims, pattern};

/// The predictions, and the targets of the losses that take floats.
type Inputs<T, B = Cpu> = (Dynamic<T, B>, Dynamic<T, B>);

fn recorded() -> impl Iterator<Item = Value> {
    include_str!("../../data/losses/torch.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn inputs(case: &Value) -> Inputs<f64> {
    let dims = dims(&case["shape"]);
    (pattern(&dims, 0) * 4, (pattern(&dims, 1) + 1) / 2.001)
}

fn class_weights(dims: &[usize]) -> Dynamic<f64> {
    pattern(&dims[dims.len() - 1..], 2) + 1.25
}

fn labels(case: &Value, dims: &[usize]) -> Dynamic<i64> {
    let ((&classes, samples), ignore) = (dims.split_last().unwrap(), case["ignore"].as_i64());
    let label =
        |k: usize| ignore.filter(|_| k % 3 == 1).unwrap_or(((5 * k * k + 3 * k + 1) % classes) as i64);
    Tensor::from_vec(samples, (0..samples.iter().product()).map(label).collect()).unwrap()
}

fn options(case: &Value) -> CrossEntropy {
    CrossEntropy::new()
        .ignore(case["ignore"].as_i64().unwrap_or(-100))
        .smoothing(case["smoothing"].as_f64().unwrap())
}

fn each<T: Float, B: Backend>(case: &Value, (x, targets): &Inputs<T, B>) -> Dynamic<T, B> {
    match (case["op"].as_str().unwrap(), case["weighted"] == true) {
        ("mse", _) => x.mse_loss_each(targets),
        ("huber", _) => x.huber_loss_each(targets, case["delta"].as_f64().unwrap()),
        ("binary", false) => x.binary_cross_entropy_with_logits_each(targets, 1),
        ("binary", true) => {
            x.binary_cross_entropy_with_logits_each(targets, class_weights(x.dims()).cast::<T>())
        }
        (_, true) => {
            x.cross_entropy_each(&labels(case, x.dims()), &options(case).weights(&class_weights(x.dims())))
        }
        (_, false) => x.cross_entropy_each(&labels(case, x.dims()), &options(case)),
    }
}

fn mean<T: Float, B: Backend>(case: &Value, inputs @ (x, targets): &Inputs<T, B>) -> Tensor<T, (), B> {
    match (case["op"].as_str().unwrap(), case["weighted"] == true) {
        ("mse", _) => x.mse_loss(targets),
        ("huber", _) => x.huber_loss(targets, case["delta"].as_f64().unwrap()),
        ("binary", false) => x.binary_cross_entropy_with_logits(targets),
        ("binary", true) => each(case, inputs).mean(),
        (_, true) => {
            let labels = labels(case, x.dims()).to(x.backend());
            x.cross_entropy_with(&labels, &options(case).weights(&class_weights(x.dims())))
        }
        _ if case["smoothing"] == 0.0 => x.cross_entropy(&labels(case, x.dims())),
        _ => x.cross_entropy_with(&labels(case, x.dims()), &options(case)),
    }
}

fn weighted_sum<T: Float, B: Backend>(x: Dynamic<T, B>, seed: u64) -> Tensor<T, (), B> {
    (&x * pattern(x.dims(), seed).cast::<T>()).sum()
}

fn first<T: Float, B: Backend>(case: &Value, at: &Inputs<T, B>) -> Inputs<T, B> {
    value_and_grad(at, |at| weighted_sum(each(case, at).square(), 7)).1
}

#[derive(Clone, Copy, Debug)]
enum Order {
    RowMajor,
    /// As the logits of a segmentation are, with the classes on axis 1 in memory; or a matrix transposed.
    Planes,
    /// Backwards along the last axis.
    Flipped,
}

fn laid_out<T: Element, B: Backend>(x: Dynamic<T, B>, order: Order) -> Dynamic<T, B> {
    let place = usize::from(x.dims().len() > 2);
    match order {
        Order::RowMajor => x,
        Order::Planes => x.move_axis(-1, place).contiguous().move_axis(place, -1),
        Order::Flipped => x.flip(-1).contiguous().flip(-1),
    }
}

fn check<T: Float, B: Backend>(case: &Value, order: Order, on: &B, tolerance: f64) {
    let (x, targets) = inputs(case);
    let at = (laid_out(x.cast::<T>().to(on), order), targets.cast::<T>().to(on));
    let compare = |found: &Dynamic<T, B>, recorded: &Value, what: &str| {
        assert_summary(&found.to_cpu().cast(), recorded, tolerance, &format!("{what}, {order:?}, {case}"));
    };
    compare(&each(case, &at), &case["each"], "the losses");
    let (by_x, by_targets) = first(case, &at);
    compare(&by_x, &case["first"][0], "the gradient by the predictions");
    compare(&by_targets, &case["first"][1], "the gradient by the targets");
    let (_, (second, _)) = value_and_grad(&at, |at| weighted_sum(first(case, at).0, 8));
    compare(&second, &case["second"], "the second derivative");
}

fn check_descent<T: Float, B: Backend>(case: &Value, on: &B, tolerance: f64) {
    let (x, targets) = inputs(case);
    let mut at = (x.cast::<T>().to(on), targets.cast::<T>().to(on));
    for (step, expected) in case["descent"].as_array().unwrap().iter().enumerate() {
        let (loss, (slopes, _)) = value_and_grad(&at, |at| mean(case, at));
        let expected = Tensor::scalar(expected.as_f64().unwrap());
        assert_close(&loss.to_cpu().cast(), &expected, tolerance, format_args!("step {step} of {case}"));
        at.0 -= slopes * 2;
    }
}

#[test]
fn doubles_match_pytorch_to_second_order() {
    recorded().for_each(|case| check::<f64, _>(&case, Order::RowMajor, &Cpu, 1e-9));
}

#[test]
fn singles_match_pytorch_in_each_layout() {
    for case in recorded() {
        for order in [Order::RowMajor, Order::Planes, Order::Flipped] {
            check::<f32, _>(&case, order, &Cpu, 1e-5);
        }
    }
}

#[test]
fn twenty_steps_of_descent_match_pytorch() {
    for case in recorded() {
        check_descent::<f64, _>(&case, &Cpu, 1e-9);
        check_descent::<f32, _>(&case, &Cpu, 1e-5);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_matches_pytorch() {
    let gpu = Gpu::new().unwrap();
    // Each rank and layout takes shaders of its own, so these few cases stand for the rest.
    for (number, case) in
        recorded().enumerate().filter(|(number, _)| matches!(number, 10..=12 | 28 | 35..=39))
    {
        check::<f32, _>(&case, if number == 28 { Order::Planes } else { Order::RowMajor }, &gpu, 1e-5);
        check_descent::<f32, _>(&case, &gpu, 1e-5);
    }
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-6;
    for case in recorded() {
        let at = inputs(&case);
        let along = [11, 12].map(|seed| pattern(at.0.dims(), seed));
        let moved = |by: f64| mean(&case, &(&at.0 + &along[0] * by, &at.1 + &along[1] * by)).item();
        let measured = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        let (_, (by_x, by_targets)) = value_and_grad(&at, |at| mean(&case, at));
        let slope = (by_x * &along[0] + by_targets * &along[1]).sum().item();
        assert!((slope - measured).abs() < 1e-8, "{slope} and {measured}: {case}");
    }
}

#[test]
fn half_precision_is_computed_in_singles_and_rounded_once() {
    fn check<T: Float + crate::common::Recorded>(case: &Value, order: Order) {
        let (x, targets) = inputs(case);
        let half = (laid_out(x.cast::<T>(), order), targets.cast::<T>());
        let wide = (laid_out(half.0.cast::<f32>(), order), half.1.cast::<f32>());
        let (loss, (slopes, _)) = value_and_grad(&half, |at| mean(case, at));
        let (wide_loss, (wide_slopes, _)) = value_and_grad(&wide, |at| mean(case, at));
        assert_close(&loss, &wide_loss.cast(), 0.0, case);
        assert_close(&slopes, &wide_slopes.cast(), 0.0, case);
    }
    // That mean is taken of losses that are already rounded.
    for case in recorded().filter(|case| case["op"] != "binary" || case["weighted"] == false) {
        check::<f16>(&case, Order::RowMajor);
        check::<bf16>(&case, Order::Planes);
    }
}
