//! The twins of the ops in `scripts/record_images.py`.

use serde_json::Value;
use tenshape::prelude::*;
use tenshape::{GridSample, Resize};

use crate::common::layouts::Dynamic;
use crate::common::{dims, pattern};

pub type Pair<T, B = Cpu> = (Dynamic<T, B>, Dynamic<T, B>);

pub fn cases(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The same elements, with axis 1 innermost in memory.
pub fn channels_last<T: Element, B: Backend>(x: &Dynamic<T, B>) -> Dynamic<T, B> {
    let rank = x.dims().len();
    let there: Vec<_> = [0].into_iter().chain(2..rank).chain([1]).collect();
    let back: Vec<_> = [0, rank - 1].into_iter().chain(1..rank - 1).collect();
    x.permute(there).contiguous().permute(back)
}

pub fn resize_method(case: &Value) -> Resize {
    let method = match case["filter"].as_str().unwrap() {
        "nearest" => Resize::nearest(),
        "legacy_nearest" => Resize::legacy_nearest(),
        "linear" => Resize::linear(),
        "cubic" => Resize::cubic(),
        _ => Resize::area(),
    };
    let method = if case["antialias"] == true { method.antialias() } else { method };
    if case["align_corners"] == true { method.align_corners() } else { method }
}

fn sample_method(case: &Value) -> GridSample {
    let method = match case["filter"].as_str().unwrap() {
        "nearest" => GridSample::nearest(),
        "linear" => GridSample::linear(),
        _ => GridSample::cubic(),
    };
    let method = match case["padding"].as_str().unwrap() {
        "border" => method.edge(),
        "reflection" => method.reflect(),
        _ => method,
    };
    if case["align_corners"] == true { method.align_corners() } else { method }
}

pub fn apply<T: Float, B: Backend>(
    case: &Value,
    is_channels_last: bool,
    (x, other): &Pair<T, B>,
) -> Dynamic<T, B> {
    let number = |name: &str| T::from(case[name].as_f64().unwrap()).unwrap();
    let x = if case["offset"].is_null() { x.clone() } else { x + Tensor::scalar(number("offset")) };
    let x = if is_channels_last { channels_last(&x) } else { x };
    let row = |which: usize| other.slice(s![which]);
    match case["op"].as_str().unwrap() {
        "resize" => x.resize(dims(&case["size"]), resize_method(case)),
        "adaptive" => match dims(&case["size"]) {
            size if size.len() == 1 => x.adaptive_avg_pool1d(size),
            size if size.len() == 2 => x.adaptive_avg_pool2d(size),
            size => x.adaptive_avg_pool3d(size),
        },
        "grid_sample" => x.grid_sample(&(other * Tensor::scalar(number("spread"))), sample_method(case)),
        "group_norm" => x.group_norm(case["groups"].as_u64().unwrap() as usize, &row(0), &row(1), 1e-3),
        "batch_norm_training" => x.batch_norm_training(&row(0), &row(1), 1e-3).0,
        _ => x.batch_norm(&row(2), &(row(3).square() + 0.5), &row(0), &row(1), 1e-3),
    }
}

fn weighted<T: Float, B: Backend>(x: &Dynamic<T, B>, seed: u64) -> Tensor<T, (), B> {
    (x * pattern(x.dims(), seed).cast::<T>()).sum()
}

pub fn first<T: Float, B: Backend>(case: &Value, is_channels_last: bool, at: &Pair<T, B>) -> Pair<T, B> {
    value_and_grad(at, |at| weighted(&apply(case, is_channels_last, at).square(), 2)).1
}

pub fn second<T: Float, B: Backend>(case: &Value, is_channels_last: bool, at: &Pair<T, B>) -> Pair<T, B> {
    let (_, second) = value_and_grad(at, |at| {
        let (by_x, by_other) = first(case, is_channels_last, at);
        weighted(&by_x, 3) + weighted(&by_other, 4)
    });
    second
}
