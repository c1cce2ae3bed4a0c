//! Extreme values, empty axes, errors and threads.

use tenshape::prelude::*;
use tenshape::{CrossEntropy, ErrorKind};

use crate::common::layouts::{Dynamic, on_each_backend};
use crate::common::{assert_close, assert_same, pattern};

const INF: f32 = f32::INFINITY;

on_each_backend!(
    a_mean_does_not_count_ignored_labels,
    a_logit_of_minus_infinity_rules_its_class_out,
    an_ignored_sample_may_hold_anything,
    a_confident_sample_keeps_the_digits_of_its_loss_and_gradient,
    the_mean_of_nothing_is_nan_with_a_zero_gradient,
    a_label_out_of_range_is_an_error,
    binary_cross_entropy_takes_logits_of_any_size,
);

/// Logits with `-inf` appended up to each number of classes that has a kernel of its own.
fn padded(x: &Tensor<f32, impl Shape>) -> [Dynamic<f32>; 2] {
    let x = x.clone().into_dyn();
    [4, 45].map(|classes| x.concat(1, &Tensor::full(vec![x.dims()[0], classes - x.dims()[1]], -INF)))
}

fn a_mean_does_not_count_ignored_labels(on: &impl Backend) {
    let (logits, labels) = (tensor![[2.0, 0.0, -1.0], [9.0, 1.0, 4.0]].to(on), tensor![0, -100]);
    assert_close(&logits.cross_entropy(&labels).to_cpu(), &Tensor::scalar(0.169846), 1e-6, "plain");
    let smoothed = logits.cross_entropy_with(&labels, &CrossEntropy::new().smoothing(0.1));
    assert_close(&smoothed.to_cpu(), &Tensor::scalar(0.336513), 1e-6, "smoothed");
}

fn a_logit_of_minus_infinity_rules_its_class_out(on: &impl Backend) {
    for x in padded(&tensor![[1e30, -INF, 1e30], [0.0, -INF, 0.0]]) {
        let (x, labels) = (x.to(on), tensor![2, 1]);
        let losses = x.cross_entropy_each(&labels, &CrossEntropy::new());
        assert_close(&losses.to_cpu(), &tensor![2f32.ln(), INF], 1e-6, "the losses");
        let slopes = value_and_grad(&x, |x| x.cross_entropy(&labels)).1.to_cpu();
        let expected = tensor![[0.25, 0.0, -0.25, 0.0], [0.25, -0.5, 0.25, 0.0]];
        assert_close(&slopes.slice(s![.., ..4]), &expected, 1e-6, "the gradient");
    }
}

fn an_ignored_sample_may_hold_anything(on: &impl Backend) {
    for x in padded(&tensor![[0.0, 0.0], [f32::NAN, 1.0], [-INF, -INF], [INF, 0.0]]) {
        let labels = tensor![u8: 1, 255, 255, 255];
        let (loss, slopes) =
            value_and_grad(&x.to(on), |x| x.cross_entropy_with(&labels, &CrossEntropy::new().ignore(255)));
        assert_close(&loss.to_cpu(), &Tensor::scalar(2f32.ln()), 1e-6, "the loss");
        assert_eq!(slopes.to_cpu().slice(s![1..]).abs().sum().item(), 0.0);
        let counted = x.to(on).cross_entropy_each(&tensor![1, 1, 1, 1], &CrossEntropy::new());
        assert_eq!(counted.is_nan().to_cpu(), tensor![false, true, true, true]);
    }
}

fn a_confident_sample_keeps_the_digits_of_its_loss_and_gradient(on: &impl Backend) {
    let small = (-30f32).exp();
    for x in padded(&tensor![[30.0, 0.0]]) {
        let (loss, slopes) = value_and_grad(&x.to(on), |x| x.cross_entropy(&tensor![0])).to_cpu();
        assert_close(&(loss / small), &Tensor::scalar(1.0), 1e-6, "the loss");
        assert_close(&(slopes.slice(s![0, ..2]) / small), &tensor![-1.0, 1.0], 1e-6, "the gradient");
    }
}

fn the_mean_of_nothing_is_nan_with_a_zero_gradient(on: &impl Backend) {
    let x = tensor![[1.0, 2.0]].to(on);
    let smoothed = CrossEntropy::new().smoothing(0.5);
    let (loss, slopes) = value_and_grad(&x, |x| x.cross_entropy_with(&tensor![-100], &smoothed)).to_cpu();
    assert!(loss.item().is_nan());
    assert_eq!(slopes, tensor![[0.0, 0.0]]);

    for dims in [[0, 3], [0, 0]] {
        let (x, labels) = (Tensor::<f32, _>::zeros(dims).to(on), Tensor::<i32, _>::zeros([0]));
        let (loss, slopes) = value_and_grad(&x, |x| x.cross_entropy(&labels));
        assert!(loss.to_cpu().item().is_nan() && slopes.dims() == dims);
        assert_eq!(x.cross_entropy_each(&labels, &smoothed).dims(), [0]);
        let means = [x.mse_loss(&x), x.huber_loss(&x, 1), x.binary_cross_entropy_with_logits(&x)];
        assert!(means.iter().all(|mean| mean.to_cpu().item().is_nan()));
    }
}

fn a_label_out_of_range_is_an_error(on: &impl Backend) {
    let x = Tensor::<f32, _>::zeros(shape![2, 3]).to(on);
    for label in [3, -1] {
        let labels = tensor![0, label];
        let error = x.try_cross_entropy(&labels).unwrap_err();
        let expected =
            format!("cross_entropy: label {label} at position 1 is neither in 0..3 nor the ignored label");
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::Index, expected));
        // Labels on a device are refused when the loss is read.
        let error = x.try_cross_entropy(&labels.to(on)).and_then(|loss| loss.try_to_cpu()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Index);
    }
    assert!(x.try_cross_entropy(&tensor![u64: 0, u64::MAX - 99]).is_err());
}

fn binary_cross_entropy_takes_logits_of_any_size(on: &impl Backend) {
    let (x, targets) = (tensor![INF, -INF, 1e30, -200.0, 0.0].to(on), tensor![1.0, 0.0, 0.0, 1.0, 0.25]);
    let losses = x.binary_cross_entropy_with_logits_each(&targets, 1).to_cpu();
    assert_close(&losses, &tensor![0.0, 0.0, 1e30, 200.0, 2f32.ln()], 1e-6, "the losses");
    let (_, slopes) = value_and_grad(&x, |x| x.binary_cross_entropy_with_logits_each(&targets, 1).sum());
    assert_close(&slopes.to_cpu(), &tensor![0.0, 0.0, 1.0, -1.0, 0.25], 1e-6, "the gradient");
}

#[test]
fn many_blocks_of_samples_match_the_formula() {
    let values = |dims: &[usize]| pattern(dims, 0) * 9;
    for x in
        [values(&[2500, 3]), values(&[2, 3, 4500]).swap_axes(1, 2), values(&[2, 600, 20]).swap_axes(1, 2)]
    {
        let (&classes, samples) = x.dims().split_last().unwrap();
        let labels = Tensor::from_fn(samples, |at| (at.iter().sum::<usize>() % classes) as u16);
        let targets = labels.one_hot(classes).cast::<f64>() * 0.75 + 0.25 / classes as f64;
        let found = value_and_grad(&x, |x| {
            x.cross_entropy_each(&labels, &CrossEntropy::new().smoothing(0.25)).square().sum()
        });
        let expected = value_and_grad(&x, |x| (x.log_softmax(-1) * &targets).sum_axis(-1).square().sum());
        assert_close(&found.0, &expected.0, 1e-12, "the loss");
        assert_close(&found.1, &expected.1, 1e-12, "the gradient");
    }
}

#[test]
fn the_least_float_is_an_ordinary_logit() {
    for x in padded(&tensor![[f32::MIN, f32::MIN], [f32::MIN, f32::MAX], [-INF, f32::MIN]]) {
        let losses = x.cross_entropy_each(&tensor![0, 1, 1], &CrossEntropy::new());
        assert_close(&losses, &tensor![2f32.ln(), 0.0, 0.0], 1e-6, "the losses");
    }
}

#[test]
fn traced_labels_are_checked_too() {
    let (_, slope) = value_and_grad(&tensor![[0.0, 0.0]], |x| {
        let error = x.try_cross_entropy(&tensor![-1].to(x.backend())).unwrap_err();
        assert!(error.to_string().contains("label -1 at position 0"), "{error}");
        x.cross_entropy(&tensor![1].to(x.backend()))
    });
    assert_eq!(slope, tensor![[0.5, -0.5]]);
}

#[test]
fn broadcast_logits_add_up_their_gradients() {
    let (_, slopes) = value_and_grad(&tensor![0.0, 0.0], |x| {
        x.broadcast_to(shape![4, 2]).cross_entropy(&tensor![[0, 9], [0, 9], [0, 9], [1, 9]].slice(s![.., 0]))
    });
    assert_same(&slopes, &tensor![-0.25, 0.25], "the gradient");
}

#[test]
fn errors_name_the_op_and_the_values() {
    let zeros = |dims: &[usize]| Dynamic::<f32>::zeros(dims);
    let (x, labels) = (zeros(&[2, 3]), tensor![0, 1]);
    let errors = [
        x.try_cross_entropy(&tensor![[0], [1]]),
        zeros(&[]).try_cross_entropy(&labels),
        zeros(&[2, 0]).try_cross_entropy(&labels),
        x.try_cross_entropy_with(&labels, &CrossEntropy::new().weights(&tensor![1.0, 2.0])),
        x.try_cross_entropy_with(&labels, &CrossEntropy::new().smoothing(1.5)),
        zeros(&[2, 1]).try_mse_loss(&zeros(&[2])),
        x.try_huber_loss(&x, 0),
        x.try_binary_cross_entropy_with_logits(&zeros(&[3])),
    ];
    let expected = [
        "cross_entropy: `labels` has shape [2, 1], but logits of shape [2, 3] need [2]",
        "cross_entropy: the logits have rank 0, so no axis for the classes",
        "cross_entropy: logits of shape [2, 0] have no classes",
        "cross_entropy_with: `weights` has shape [2], but logits of shape [2, 3] have 3 classes",
        "cross_entropy_with: `smoothing` must be from 0 to 1, but is 1.5",
        "mse_loss: `targets` has shape [2], but the predictions have shape [2, 1]",
        "huber_loss: `delta` must be positive, but is 0",
        "binary_cross_entropy_with_logits: `targets` has shape [3], but the predictions have shape [2, 3]",
    ];
    assert_eq!(errors.map(|result| result.unwrap_err().to_string()), expected);
    let error = x.try_binary_cross_entropy_with_logits_each(&x, zeros(&[2])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
}

#[cfg(feature = "parallel")]
#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn threads_do_not_change_the_bits() {
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let values = |dims: &[usize]| pattern(dims, 0).cast::<f32>() * 9;
    for x in [values(&[70, 1501]), values(&[35_001, 3]), values(&[5, 21, 999]).swap_axes(1, 2)] {
        let (&classes, samples) = x.dims().split_last().unwrap();
        let labels = Tensor::from_fn(samples, |at| (at.iter().sum::<usize>() % classes) as u32);
        let options = CrossEntropy::new().ignore(1).smoothing(0.1);
        let run = || value_and_grad(&x, |x| x.cross_entropy_with(&labels, &options));
        assert!(pools[0].install(run) == pools[1].install(run), "{:?}", x.dims());
    }
}
