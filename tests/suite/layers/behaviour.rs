//! The types that layers keep, and what they do beyond the recorded runs.

use tenshape::nn::*;
use tenshape::{Mask, prelude::*, window};

axes!(Batch, Vocab, Width);

#[derive(Tensors)]
#[tensors(derive(Clone, Debug))]
struct Everything<B: Backend = Cpu> {
    table: Embedding<f32, shape![Vocab, 8], B>,
    attention: MultiheadAttention<f32, shape![8, 2], B>,
    layer_norm: LayerNorm<f32, shape![8], B>,
    lstm: Lstm<f32, shape![8, Width, 2], B>,
    rms_norm: RmsNorm<f32, shape![Width], B>,
    gru: Gru<f32, shape![Width, 6], B>,
    conv1d: Conv1d<f32, shape![5, 4, 3], B>,
    group_norm: GroupNorm<f32, shape![2, 4], B>,
    conv2d: Conv2d<f32, shape![1, 2, 3, 3], B>,
    batch_norm: BatchNorm<f32, shape![2], B>,
    linear: Linear<f32, shape![8, 3], B>,
}

impl<B: Backend> Everything<B> {
    fn forward<N: Dim>(&self, ids: &Tensor<u8, shape![N, 5]>, mode: Mode) -> Tensor<f32, shape![N, 3], B> {
        let x: Tensor<f32, shape![N, 5, 8], B> = self.table.forward(ids);
        let x = self.layer_norm.forward(&(self.attention.forward(&x, &x, &x, Mask::Causal) + &x));
        let (x, (hidden, _)) = self.lstm.forward(&x, None);
        let _: Tensor<f32, shape![2, N, Width], B> = hidden;
        let (x, _): (_, Tensor<f32, shape![1, N, 6], B>) = self.gru.forward(&self.rms_norm.forward(&x), None);
        let x: Tensor<f32, shape![N, 4, 4], B> = self.group_norm.forward(&self.conv1d.forward(&x, window![]));
        let x = self.conv2d.forward(&x.unsqueeze(Axis::<1>), window![]);
        self.linear.forward(&self.batch_norm.forward(&x, mode).reshape(to![N, 8]))
    }
}

#[test]
fn a_generic_model_needs_no_clause_and_every_weight_gets_a_gradient() {
    let (generator, width) = (&mut Generator::new(0), 7);
    let model = Everything {
        table: Embedding::new(shape![Vocab = 9, 8], generator),
        attention: MultiheadAttention::new(shape![8, 2], generator),
        layer_norm: LayerNorm::new(shape![8]),
        lstm: Lstm::new(shape![8, Width = width, 2], generator),
        rms_norm: RmsNorm::new(shape![Width = width]),
        gru: Gru::new(shape![Width = width, 6], generator),
        conv1d: Conv1d::new(shape![5, 4, 3], generator),
        group_norm: GroupNorm::new(shape![2, 4]),
        conv2d: Conv2d::new(shape![1, 2, 3, 3], generator).without_bias(),
        batch_norm: BatchNorm::new(shape![2]),
        linear: Linear::new(shape![8, 3], generator),
    };
    let ids = Tensor::<u8, _>::uniform(shape![Batch = 3, 5], 0..9, generator);
    let ((_, logits), grads) = value_and_grad_with(&model, |model| {
        let logits = model.forward(&ids, Mode::Eval);
        (logits.square().sum(), logits.to_cpu())
    });
    // Attention with so few queries has a kernel of its own, which a gradient cannot use.
    assert_close!(logits, model.clone().forward(&ids, Mode::Eval), rtol = 0.0, atol = 5e-7);
    for g in grads.tensors() {
        let is_buffer = g.path().contains("running") || g.path().contains("tracked");
        assert_eq!(g.to_cpu().cast::<f32>().abs().max().item() == 0.0, is_buffer, "{}", g.path());
    }
    assert_eq!(model.forward(&ids.slice(s![..0]), Mode::Train).dims(), [0, 3]);
}

#[test]
fn the_running_variance_is_unbiased() {
    let norm = BatchNorm::<f32, _>::new(shape![1]);
    let _ = value_and_grad(&norm, |norm| norm.forward(&tensor![[1.0], [5.0]], Mode::Train).sum());
    assert_close!(norm.running_mean.get(), tensor![0.3]);
    assert_close!(norm.running_var.get(), tensor![1.7]);
    assert_eq!(norm.num_batches_tracked.get().item(), 1);
}

#[test]
fn an_empty_batch_and_evaluation_leave_the_statistics() {
    let norm = BatchNorm::<f32, _>::new(shape![1]);
    assert!(norm.forward(&Tensor::zeros([0, 1]), Mode::Train).is_empty());
    assert_close!(norm.forward(&tensor![[3.0]], Mode::Eval), tensor![[3.0]], atol = 1e-4);
    assert_eq!((norm.running_mean.get(), norm.running_var.get()), (tensor![0.0], tensor![1.0]));
}

#[test]
fn a_layer_on_the_cpu_takes_a_traced_input() {
    let norm = BatchNorm::<f64, _>::new(shape![1]).eps(0.0).momentum(1.0);
    let x = Tensor::<f64, _>::from_vec(shape![3, 1], vec![0.0, 2.0, 4.0]).unwrap();
    let _ = value_and_grad(&x, |x| norm.forward(x, Mode::Train).sum());
    let (_, slope) = value_and_grad(&x, |x| norm.forward(x, Mode::Eval).sum());
    assert_close!(slope, x.ones_like() * 0.5);
}

#[test]
fn half_precision_follows_single() {
    let (generator, x) =
        (&mut Generator::new(0), Tensor::<f32, _>::linspace(-1.0, 1.0, 24).reshape(to![2, 3, 4]));
    let half = (
        Lstm::<f16, _>::new(shape![4, 4], generator),
        MultiheadAttention::<f16, _>::new(shape![4, 2], generator),
    );
    let mut single = (
        Lstm::<f32, _>::new(shape![4, 4], generator),
        MultiheadAttention::<f32, _>::new(shape![4, 2], generator),
    );
    let mut values = half.tensors().into_iter();
    single = single.map_tensors::<f32>(|_| values.next().unwrap().to_cpu().cast());
    let (y, z) = (half.0.forward(&x.cast(), None).0, single.0.forward(&x, None).0);
    assert_close!(
        half.1.forward(&y, &y, &y, Mask::None).cast::<f32>(),
        single.1.forward(&z, &z, &z, Mask::None),
        atol = 1e-3
    );
}

#[test]
fn dropout_draws_only_in_training() {
    let (x, generator) = (Tensor::<f32, _>::ones([64]), &mut Generator::new(3));
    assert_eq!(Mode::Eval.dropout(&x, 0.5, generator), x);
    assert_eq!(Mode::Train.dropout(&x, 0.5, generator), x.dropout(0.5, &mut Generator::new(3)));
}
