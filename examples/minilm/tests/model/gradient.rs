use std::collections::HashMap;

use minilm::{MiniLm, Tokens};
use serde::Deserialize;
use tenshape::prelude::*;

use crate::embeddings::EMBEDDER;
use crate::sentences;

#[derive(Deserialize)]
struct Recorded {
    loss: f32,
    weights: HashMap<String, Summary>,
}

#[derive(Deserialize)]
struct Summary {
    norm: f64,
    projection: f64,
    elements: Vec<(usize, f64)>,
}

#[test]
fn the_model_gives_pytorchs_gradient_unchanged() {
    check(&EMBEDDER.model);
}

#[test]
fn so_it_does_on_the_gpu() {
    check(&EMBEDDER.model.to(&Gpu::new().unwrap()));
}

fn check<B: Backend>(model: &MiniLm<B>) {
    let recorded: Recorded = serde_json::from_str(include_str!("../data/gradient.json")).unwrap();
    let [anchor, near, far, ..] = sentences().map(|record| record.input_ids);
    let tokens = Tokens::padded(&[&anchor, &near, &far]);
    let (loss, grads) = value_and_grad(model, |model| {
        let embeddings = model.embed(&tokens);
        let similarities = embeddings.matmul(&embeddings.slice(s![0]));
        similarities.slice(s![2]) - similarities.slice(s![1])
    });
    assert!((loss.to_cpu().item() - recorded.loss).abs() < 1e-4);

    assert_eq!(grads.tensors().len(), recorded.weights.len());
    for weight in grads.tensors() {
        let (path, expected) = (weight.path(), &recorded.weights[weight.path()]);
        let found = weight.to_cpu().cast::<f64>().flatten();
        let wave = Tensor::arange(0.0, found.len() as f64, 1.0).cos();
        let whole = [(found.norm().item(), expected.norm), (found.dot(&wave).item(), expected.projection)];
        for (found, expected) in expected.elements.iter().map(|&(at, value)| (found[at], value)).chain(whole)
        {
            assert!((found - expected).abs() < 1e-4, "{path}: {found}, not {expected}");
        }
    }
}
