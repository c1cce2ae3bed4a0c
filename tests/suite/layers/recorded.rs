//! Each layer trains as PyTorch's does, from its `state_dict`. The cases are those of `scripts/record_layers.py`.

use tenshape::bounds::FromTensors;
use tenshape::nn::*;
use tenshape::prelude::*;
use tenshape::{Mask, window};

use crate::common::assert_close;
use crate::common::layouts::{Dynamic, on_each_backend};

const TOLERANCE: f64 = 2e-5;

pub fn archive() -> Archive {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/layers/torch.safetensors");
    Archive::load_safetensors(path).unwrap()
}

fn start<P: FromTensors>(case: &str) -> P {
    archive().extract(&format!("{case}.start")).unwrap()
}

/// Compares a run with the recorded one: the tensors under each name, and that there are no others.
fn compare(case: &str, parts: [(&str, &dyn Tensors); 4]) {
    let archive = archive();
    for (part, tensors) in parts {
        let prefix = format!("{case}.{part}");
        let expected: Vec<_> = archive.tensors.iter().filter(|(name, _)| name.starts_with(&prefix)).collect();
        let mut found = tensors.tensors();
        found.sort_by(|a, b| a.path().cmp(b.path()));
        assert_eq!(found.len(), expected.len(), "{prefix}");
        for (found, (name, expected)) in found.iter().zip(expected) {
            assert_eq!(found.path(), name[prefix.len()..].trim_start_matches('.'));
            assert_close(&found.to_cpu().cast::<f32>(), &expected.cast::<f32>(), TOLERANCE, name);
        }
    }
}

/// Trains `layer` on the case's input, which stays on the CPU.
fn train<P: MapTensors<Backend = B>, B: Backend>(
    case: &str,
    mut layer: P,
    forward: impl Fn(&P::On<Grad<B>>, &Dynamic<f32>, Mode) -> Dynamic<f32, Grad<B>>,
) {
    let [x, target] =
        ["x", "target"].map(|part| archive().extract::<Dynamic<f32>>(&format!("{case}.{part}")).unwrap());
    let run = |layer: &P, mode| {
        value_and_grad_with(layer, |layer| {
            let y = forward(layer, &x, mode);
            ((&y - &target).square().mean(), y.to_cpu())
        })
    };
    let (mut losses, mut outputs) = (Vec::new(), Vec::new());
    for _ in 0..20 {
        let ((loss, y), grads) = run(&layer, Mode::Train);
        layer = layer.zip_tensors::<f32>(&grads, |p, g| p - g * 0.1);
        losses.push(loss.to_cpu().item());
        outputs.push(y);
    }
    let (losses, ((_, last), _)) = (Tensor::from_vec([20], losses).unwrap(), run(&layer, Mode::Eval));
    compare(case, [("first", &outputs[0]), ("losses", &losses), ("end", &layer), ("last", &last)]);
}

fn linear(on: &impl Backend) {
    for case in ["linear", "linear_unbiased"] {
        train(case, start::<Linear<f32, shape![5, 3]>>(case).to(on), |layer, x, _| layer.forward(x));
    }
}

fn embedding(on: &impl Backend) {
    // -4 is the padding id too.
    let ids = tensor![[1, 0, 4], [-4, 2, 4]];
    for (case, padding_idx) in [("embedding", None), ("embedding_padded", Some(1))] {
        let table = Embedding { padding_idx, ..start::<Embedding<f32, shape![Dyn, 4]>>(case) };
        train(case, table.to(on), |table, x, _| table.forward(&ids) * x);
    }
}

fn convolutions(on: &impl Backend) {
    let layer = start::<Conv1d<f32, shape![3, 4, 3]>>("conv1d");
    train("conv1d", layer.to(on), |layer, x, _| layer.forward(x, window![dilation = 2]));
    let layer = start::<Conv2d<f32, shape![3, 4, 3, 2]>>("conv2d");
    train("conv2d", layer.to(on), |layer, x, _| layer.forward(x, window![stride = 2, pad = 1]));
    let layer = start::<Conv2d<f32, shape![2, 6, 3, 3]>>("conv2d_grouped");
    train("conv2d_grouped", layer.to(on), |layer, x, _| layer.forward(x, window![groups = 2]));
}

fn norms(on: &impl Backend) {
    let load = start::<LayerNorm<f32, shape![6]>>;
    for (case, norm) in
        [("layer_norm", load("layer_norm")), ("layer_norm_unbiased", load("layer_norm_unbiased").eps(0.1))]
    {
        train(case, norm.to(on), |norm, x, _| norm.forward(x));
    }
    train("rms_norm", start::<RmsNorm<f32, shape![6]>>("rms_norm").to(on), |norm, x, _| norm.forward(x));
    train("group_norm", start::<GroupNorm<f32, shape![2, 6]>>("group_norm").to(on), |norm, x, _| {
        norm.forward(x)
    });
}

fn batch_norm(on: &impl Backend) {
    for case in ["batch_norm1d", "batch_norm2d", "batch_norm3d"] {
        let norm = start::<BatchNorm<f32, shape![3]>>(case);
        let norm = if case == "batch_norm1d" { norm.eps(0.1).momentum(0.3) } else { norm };
        train(case, norm.to(on), |norm, x, mode| norm.forward(x, mode));
    }
}

fn attention(on: &impl Backend) {
    let like = |case: &str, layer: MultiheadAttention<f32, shape![Dyn, Dyn]>| {
        archive().extract_like(&format!("{case}.start"), &layer.to(on)).unwrap()
    };
    let new = |heads| MultiheadAttention::new([6, heads], &mut Generator::new(0));
    train("self_attention", like("self_attention", new(2)), |layer, x, _| {
        layer.forward(x, x, x, Mask::Causal)
    });
    let is_token = tensor![[true, true, true, true], [true, true, false, false]].reshape(to![2, 1, 1, 4]);
    train("cross_attention", like("cross_attention", new(3)), |layer, x, _| {
        layer.forward(&x.slice(s![.., ..3]), x, x, &is_token)
    });
    train("separate_attention", like("separate_attention", new(2).without_bias()), |layer, x, _| {
        layer.forward(&x.slice(s![.., ..3]), x, &x.square(), &x.slice(s![0, ..3, ..4]))
    });
}

fn lstm(on: &impl Backend) {
    for case in ["lstm", "lstm_deep", "lstm_unbiased"] {
        train(case, start::<Lstm<f32, shape![3, Dyn, Dyn, Dyn]>>(case).to(on), |lstm, x, _| {
            let (y, (hidden, cell)) = lstm.forward(x, Some(&lstm.forward(x, None).1));
            Tensor::concat_all(0, [y.flatten(), hidden.flatten(), cell.flatten()]).into_dyn()
        });
    }
}

fn gru(on: &impl Backend) {
    for case in ["gru", "gru_deep", "gru_unbiased"] {
        train(case, start::<Gru<f32, shape![3, Dyn, Dyn, Dyn]>>(case).to(on), |gru, x, _| {
            let (y, hidden) = gru.forward(x, Some(&gru.forward(x, None).1));
            Tensor::concat_all(0, [y.flatten(), hidden.flatten()]).into_dyn()
        });
    }
}

on_each_backend!(linear, embedding, convolutions, norms, batch_norm, attention, lstm, gru);
