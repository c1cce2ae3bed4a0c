//! What a file does not hold, and files that do not fit.

use tenshape::nn::*;
use tenshape::{Mask, prelude::*};

use super::recorded::archive;

#[test]
fn parts_that_neither_the_type_nor_the_file_gives_are_an_error() {
    let advice = "is not in the file that this layer came from; give it in the layer's type, or load into a layer made by `new`";
    let x = Tensor::<f32, _>::ones([1, 6, 6]);
    let norm: GroupNorm<f32, shape![Dyn, 6]> = archive().extract("group_norm.start").unwrap();
    assert_eq!(
        norm.try_forward(&x).unwrap_err().to_string(),
        format!("GroupNorm::forward: the number of groups {advice}")
    );
    let layer: MultiheadAttention<f32, shape![6, Dyn]> = archive().extract("self_attention.start").unwrap();
    let error = layer.try_forward(&x, &x, &x, Mask::None).unwrap_err();
    assert_eq!(error.to_string(), format!("MultiheadAttention::forward: the number of heads {advice}"));
}

#[test]
fn the_type_gives_the_heads() {
    let layer: MultiheadAttention<f32, shape![6, 2]> = archive().extract("self_attention.start").unwrap();
    let [x, y] = ["x", "first"].map(|part| {
        archive().extract::<Tensor<f32, shape![2, 4, 6]>>(&format!("self_attention.{part}")).unwrap()
    });
    assert_close!(layer.forward(&x, &x, &x, Mask::Causal), y, atol = 1e-5);
}

#[test]
fn a_recurrent_layer_is_saved_under_pytorchs_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gru.safetensors");
    let gru = Gru::<f32, _>::new(shape![3, 4, 11, 2], &mut Generator::new(0));
    gru.save_safetensors(&path).unwrap();
    assert!(Archive::load_safetensors(&path).unwrap().tensors.contains_key("bias_hh_l10_reverse"));
    let (loaded, x) =
        (Gru::<f32, shape![3, 4, 11, 2]>::load_safetensors(&path).unwrap(), Tensor::ones([1, 2, 3]));
    assert_eq!(loaded.forward(&x, None), gru.forward(&x, None));
}

#[test]
fn layers_and_directions_are_never_dropped_in_loading() {
    let error = archive().extract::<Lstm<f32, shape![3, 4]>>("lstm_deep.start").unwrap_err().to_string();
    let expected =
        "`weight_ih_l0`: the tensors are for [layers, directions] = [2, 2], but the layer's type has [1, 1]";
    assert!(error.ends_with(expected), "{error}");

    let mut archive = archive();
    archive.tensors.remove("lstm_deep.start.bias_hh_l1");
    let error = archive.extract::<Lstm<f32, shape![3, 4, 2, 2]>>("lstm_deep.start").unwrap_err().to_string();
    assert!(error.ends_with("`bias_hh_l1` is missing"), "{error}");
}
