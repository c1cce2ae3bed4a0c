//! The twins of `pattern` and `summary` in `scripts/record_images.py`, with which large tensors are recorded briefly.

use serde_json::Value;
use tenshape::prelude::*;

use super::layouts::Dynamic;

/// Numbers between -1 and 1.
pub fn pattern(dims: &[usize], seed: u64) -> Dynamic<f64> {
    let count = dims.iter().product::<usize>() as u64;
    let values = (0..count).map(|k| ((31 * k * k + 17 * k + 101 * seed) % 1009) as f64 / 504.3 - 1.0);
    Tensor::from_vec(dims, values.collect()).unwrap()
}

/// Compares a weighted sum of all the elements, and a few of them. The tolerance is relative to the largest element.
#[track_caller]
pub fn assert_summary(x: &Dynamic<f64>, recorded: &Value, tolerance: f64, context: &str) {
    let (flat, recorded): (_, Vec<f64>) = (x.to_vec(), serde_json::from_value(recorded.clone()).unwrap());
    let total = (x * pattern(x.dims(), 9)).sum().item() / (flat.len().max(1) as f64).sqrt();
    let picked = (0..recorded.len() - 1).map(|k| flat[k * (flat.len() - 1) / (recorded.len() - 2)]);
    let allowed = tolerance * flat.iter().fold(1.0, |most: f64, value| most.max(value.abs()));
    for (found, expected) in [total].into_iter().chain(picked).zip(&recorded) {
        assert!((found - expected).abs() <= allowed, "{found} should be {expected}: {context}");
    }
}
