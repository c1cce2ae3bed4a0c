//! Mistakes that show only at run time.

use std::fmt::Debug;

use tenshape::nn::*;
use tenshape::{Mask, Result, prelude::*, window};

use crate::common::layouts::Dynamic;

fn message(outcome: Result<impl Debug>) -> String {
    outcome.unwrap_err().to_string()
}

fn ones(dims: &[usize]) -> Dynamic<f32> {
    Tensor::ones(dims)
}

#[test]
fn sizes_that_make_no_layer() {
    let generator = &mut Generator::new(0);
    assert_eq!(
        message(GroupNorm::<f32, _>::try_new([4, 6])),
        "GroupNorm::new: 6 channels do not divide into 4 groups"
    );
    assert_eq!(
        message(MultiheadAttention::<f32, _>::try_new([6, 0], generator)),
        "MultiheadAttention::new: 6 features do not divide into 0 heads"
    );
    assert_eq!(
        message(Lstm::<f32, _>::try_new([2, 3, 0], generator)),
        "Lstm::new: the number of layers must be at least 1, but is 0"
    );
    assert_eq!(
        message(Gru::<f32, _>::try_new([2, 3, 1, 3], generator)),
        "Gru::new: the number of directions must be 1 or 2, but is 3"
    );
    assert_eq!(
        message(Embedding::<f32, _>::new([3, 2], generator).try_padding_idx(3)),
        "Embedding::padding_idx: the padding id is 3, but the table has 3 rows"
    );
    assert_eq!(
        Linear::<f32, _>::try_new([usize::MAX, 2], generator).unwrap_err().kind(),
        tenshape::ErrorKind::Memory
    );
}

#[test]
fn inputs_that_do_not_fit() {
    let (generator, x) = (&mut Generator::new(0), ones(&[2, 3, 4]));
    assert_eq!(
        message(Linear::new([5, 2], generator).try_forward(&x)),
        "Linear::forward: a weight of shape [2, 5] does not fit an input of shape [2, 3, 4]: the inner lengths are 5 and 4"
    );
    assert_eq!(
        message(Conv1d::new([2, 1, 1], generator).try_forward(&x, window![])),
        "Conv1d::forward: the input has 3 channels, but a weight of shape [1, 2, 1] takes 2"
    );
    assert_eq!(
        message(LayerNorm::new([3]).try_forward(&x)),
        "LayerNorm::forward: the gain has shape [3], not that of the last axis of [2, 3, 4]"
    );
    let error = Embedding::<f32, _>::new([3, 2], generator).try_forward(&tensor![3]).unwrap_err();
    assert!(
        error.kind() == tenshape::ErrorKind::Index && error.to_string().starts_with("Embedding::forward"),
        "{error}"
    );

    let (layer, short) = (MultiheadAttention::new([4, 2], generator), ones(&[2, 1, 4]));
    assert_eq!(
        message(layer.try_forward(&x, &ones(&[3, 4]), &x, Mask::None)),
        "MultiheadAttention::forward: the key has shape [3, 4], but the layer takes [batch, length, 4]"
    );
    assert_eq!(
        message(layer.try_forward(&x, &x, &short, Mask::None)),
        "MultiheadAttention::forward: queries [2, 3, 4], keys [2, 3, 4] and values [2, 1, 4] must have the same batch, and as many \
         values as keys"
    );
    assert_eq!(
        message(layer.try_forward(&x, &x, &x, &ones(&[2, 3]))),
        "MultiheadAttention::forward: a mask of shape [2, 3] does not broadcast to scores of shape [2, 2, 3, 3]"
    );
    assert_eq!(
        message(Gru::new([4, 5], generator).try_forward(&x, Some(&ones(&[1, 1, 5]).into_shape()))),
        "Gru::forward: the state has shape [1, 1, 5], but an input of shape [2, 3, 4] needs [1, 2, 5]"
    );
}

#[test]
fn fields_that_do_not_fit_each_other() {
    let (generator, x) = (&mut Generator::new(0), ones(&[2, 3, 4]));
    let linear = Linear { bias: Some(Tensor::ones([1])), ..Linear::new([4, 2], generator) };
    assert_eq!(
        message(linear.try_forward(&x)),
        "Linear::forward: `bias` has shape [1], but the layer's other tensors need [2]"
    );

    let mut lstm = Lstm::new(shape![4, 2, 2], generator);
    lstm.others.insert("weight_hh_l1".into(), ones(&[8]));
    assert_eq!(
        message(lstm.try_forward(&x, None)),
        "Lstm::forward: `weight_hh_l1` has shape [8], but the layer's other tensors need [8, 2]"
    );
    lstm.others.clear();
    assert_eq!(
        message(lstm.try_forward(&x, None)),
        "Lstm::forward: the tensors are for [layers, directions] = [1, 1], but the layer's type has [2, 1]"
    );
}

#[test]
fn a_failed_batch_leaves_the_statistics() {
    let norm = BatchNorm::new([2]);
    assert_eq!(
        message(norm.try_forward(&ones(&[1, 2]), Mode::Train)),
        "BatchNorm::forward: a variance needs two values in each channel, but shape [1, 2] has one"
    );
    let norm = norm.momentum(1.5);
    assert_eq!(
        message(norm.try_forward(&ones(&[2, 2]), Mode::Train)),
        "BatchNorm::forward: the momentum must be from 0 to 1, but is 1.5"
    );
    assert_eq!((norm.running_mean.get().sum().item(), norm.num_batches_tracked.get().item()), (0.0, 0));
}
