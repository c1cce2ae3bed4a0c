//! The twins of the ops in `scripts/record_attention.py`.

use serde_json::Value;
use tenshape::prelude::*;
use tenshape::{Mask, Rope};

use crate::common::layouts::Dynamic;
use crate::common::{dims, pattern};

pub type Inputs<T, B = Cpu> = [Dynamic<T, B>; 4];

fn attend<T: Float, B: Backend>(case: &Value, [q, k, v, extra]: &Inputs<T, B>) -> Dynamic<T, B> {
    let rule = if case["causal"] == true { Mask::Causal } else { Mask::None };
    let [queries, keys] = [q, k].map(|x| x.dims()[x.dims().len() - 2]);
    let is_seen = extra.cast::<f32>().greater(case["threshold"].as_f64().unwrap() as f32);
    let q = q + q;
    macro_rules! with {
        ($mask:expr) => {
            match case["scale"].as_f64() {
                Some(scale) => q.attention_scaled(k, v, $mask, scale),
                None => q.attention(k, v, $mask),
            }
        };
    }
    let tripled = extra + extra + extra;
    match case["mask"].as_str().unwrap() {
        "none" => with!(rule),
        "window" => {
            let is_near = |at: &[usize]| (at[0] + keys).abs_diff(at[1] + queries) <= 20;
            with!((rule, &Tensor::from_fn(vec![queries, keys], is_near).to(q.backend())))
        }
        "bool" => with!((rule, &is_seen)),
        "float" => with!((rule, &tripled)),
        _ => with!((rule, &(tripled + is_seen.select(0.0, f32::NEG_INFINITY).cast::<T>()))),
    }
}

fn rotate<T: Float, B: Backend>(case: &Value, x: &Dynamic<T, B>) -> Dynamic<T, B> {
    let rope = Rope::new(case["dim"].as_u64().unwrap() as usize, case["base"].as_f64().unwrap());
    let rope = if case["interleaved"] == true { rope.interleaved() } else { rope };
    let offset = case["offset"].as_i64().unwrap();
    match &case["positions"] {
        Value::Null => x.rope(&rope, offset),
        shape => x.rope(&rope, &(pattern(&dims(shape), 5) * offset as f64).floor().cast::<i32>()),
    }
}

pub fn apply<T: Float, B: Backend>(case: &Value, inputs: &Inputs<T, B>) -> Dynamic<T, B> {
    match case["op"].as_str().unwrap() {
        "attention" => attend(case, inputs),
        "rope" => rotate(case, &inputs[0]),
        _ => inputs[0].rms_norm(&inputs[1], case["eps"].as_f64().unwrap()),
    }
}

fn weighted_sum<T: Float, B: Backend>(x: &Dynamic<T, B>, seed: u64) -> Tensor<f64, (), B> {
    (x.cast::<f64>() * pattern(x.dims(), seed)).sum()
}

pub fn loss<T: Float, B: Backend>(case: &Value, inputs: &Inputs<T, B>) -> Tensor<f64, (), B> {
    let y = apply(case, inputs);
    weighted_sum(&(&y * &y), 7)
}

pub fn first<T: Float, B: Backend>(case: &Value, inputs: &Inputs<T, B>) -> Inputs<T, B> {
    value_and_grad(inputs, |inputs| loss(case, inputs)).1
}

pub fn second<T: Float, B: Backend>(case: &Value, inputs: &Inputs<T, B>) -> Inputs<T, B> {
    let along_pattern = |inputs: &Inputs<T, Grad<B>>| {
        let [a, b, c, d] = first(case, inputs).map(|g| weighted_sum(&g, 8));
        a + b + c + d
    };
    value_and_grad(inputs, along_pattern).1
}
