//! Values and derivatives against PyTorch's, on each layout and backend.

use serde_json::Value;
use tenshape::prelude::*;

use super::ops::{Pair, apply, cases, first, second};
use crate::common::layouts::Dynamic;
use crate::common::{assert_close, assert_summary, dims, pattern};

fn recorded() -> Vec<Value> {
    cases(include_str!("../../data/images/torch.jsonl"))
}

fn inputs(case: &Value) -> Pair<f64> {
    (pattern(&dims(&case["x"]), 0), pattern(&dims(&case["other"]), 1))
}

fn check<T: Float, B: Backend>(case: &Value, is_channels_last: bool, on: &B, tolerance: f64) {
    let (x, other) = inputs(case);
    let at = (x.cast::<T>().to(on), other.cast::<T>().to(on));
    let compare = |found: &Dynamic<T, B>, recorded: &Value, what: &str| {
        let context = format!("{what}, channels last {is_channels_last}, {case}");
        assert_summary(&found.to_cpu().cast(), recorded, tolerance, &context);
    };
    let y = apply(case, is_channels_last, &at);
    assert_eq!(y.dims(), dims(&case["shape"]), "{case}");
    compare(&y, &case["y"], "the result");
    for (order, found) in
        [("first", first(case, is_channels_last, &at)), ("second", second(case, is_channels_last, &at))]
    {
        compare(&found.0, &case[order][0], order);
        compare(&found.1, &case[order][1], order);
    }
}

#[test]
fn doubles_match_pytorch_to_second_order_in_both_layouts() {
    for case in recorded() {
        check::<f64, _>(&case, false, &Cpu, 1e-9);
        check::<f64, _>(&case, true, &Cpu, 1e-9);
    }
}

#[test]
fn singles_match_pytorch_to_second_order() {
    for (number, case) in recorded().iter().enumerate() {
        check::<f32, _>(case, number % 2 == 0, &Cpu, 5e-5);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_matches_pytorch_to_second_order() {
    let gpu = Gpu::new().unwrap();
    for (number, case) in recorded().iter().enumerate().step_by(5) {
        check::<f32, _>(case, number % 2 == 0, &gpu, 5e-5);
    }
}

#[test]
fn half_precision_is_computed_in_singles_and_rounded_once() {
    for case in recorded().iter().filter(|case| case["op"] != "grid_sample" && case["op"] != "batch_norm") {
        if case["size"].as_array().is_none_or(|size| size.len() < 3) && case["offset"] != 5.0 {
            let (x, other) = inputs(case);
            let half: Pair<f16> = (x.cast(), other.cast());
            let wide: Pair<f32> = (half.0.cast(), half.1.cast());
            assert_close(&apply(case, false, &half), &apply(case, false, &wide).cast(), 1e-3, case);
        }
    }
}
