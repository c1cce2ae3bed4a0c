//! New layers have PyTorch's distributions.

use tenshape::nn::*;
use tenshape::prelude::*;

/// Asserts that the tensors of `layer` whose paths contain `name` are together uniform in `-bound..bound`.
#[track_caller]
fn assert_uniform(layer: &dyn Tensors, name: &str, bound: f64) {
    let tensors = layer.tensors().into_iter().filter(|x| x.path().contains(name));
    let x = Tensor::concat_all(0, tensors.map(|x| x.to_cpu().cast::<f64>().flatten())) / bound;
    let (len, extreme) = (x.len() as f64, x.abs().max().item());
    assert!(len >= 500.0 && (1.0 - 10.0 / len..1.0 + 1e-6).contains(&extreme), "{name} reaches {extreme}");
    // Four standard errors, from the variances of a uniform value and of its square.
    assert!(x.mean().item().abs() < 4.0 * (1.0 / 3.0 / len).sqrt(), "{name}");
    assert!((x.square().mean().item() - 1.0 / 3.0).abs() < 4.0 * (4.0 / 45.0 / len).sqrt(), "{name}");
}

#[test]
fn weights_and_biases_are_uniform_by_their_fan() {
    let generator = &mut Generator::new(0);
    let layers: [(&dyn Tensors, f64); 5] = [
        (&Linear::<f32, _>::new(shape![25, 600], generator), 0.2),
        (&Conv1d::<f64, _>::new(shape![4, 600, 4], generator), 0.25),
        (&Conv2d::<f32, _>::new(shape![5, 600, 4, 5], generator), 0.1),
        (&Lstm::<f32, _>::new(shape![7, 25, 2, 2], generator), 0.2),
        (&Gru::<f32, _>::new(shape![7, 100], generator), 0.1),
    ];
    for (layer, bound) in layers {
        assert_uniform(layer, "weight", bound);
        assert_uniform(layer, "bias", bound);
    }
}

#[test]
fn attention_has_xaviers_weight_and_no_offsets() {
    let layer = MultiheadAttention::<f32, _>::new(shape![64, 4], &mut Generator::new(0));
    assert_uniform(&layer, "in_proj_weight", (6.0f64 / 256.0).sqrt());
    assert_uniform(&layer, "out_proj.weight", 0.125);
    assert_eq!(layer.in_proj_bias.unwrap().to_vec(), [0.0; 192]);
    assert_eq!(layer.out_proj.bias.unwrap().to_vec(), [0.0; 64]);
}

#[test]
fn an_embedding_is_normal_but_for_its_padding() {
    let table = Embedding::<f32, _>::new(shape![200, 200], &mut Generator::new(0));
    let moments = [1, 2, 4].map(|power| table.weight.pow(power).mean().item());
    assert!(
        moments[0].abs() < 0.02 && (moments[1] - 1.0).abs() < 0.03 && (moments[2] - 3.0).abs() < 0.2,
        "{moments:?}"
    );

    let mut expected = table.weight.clone();
    expected.assign(s![3], 0.0);
    let table = table.padding_idx(3);
    assert_eq!((table.weight, table.padding_idx), (expected, Some(3)));
}

#[test]
fn norms_start_with_ones_and_zeros() {
    let size = shape![2];
    let norms = (
        LayerNorm::<f32, _>::new(size),
        RmsNorm::<f32, _>::new(size),
        GroupNorm::<f32, _>::new(shape![1, 2]),
        BatchNorm::<f32, _>::new(size),
    );
    let sums: Vec<_> = norms.tensors().iter().map(|x| x.to_cpu().cast::<f32>().sum().item()).collect();
    assert_eq!(sums, [2.0, 0.0, 2.0, 2.0, 0.0, 2.0, 0.0, 0.0, 2.0, 0.0]);
}

#[test]
fn a_layer_without_inputs_gives_zeros() {
    let layer = Linear::<f32, _>::new([0, 2], &mut Generator::new(0));
    assert_eq!(layer.forward(&Tensor::zeros([1, 0])), tensor![[0.0, 0.0]]);
}
