//! Tensors of a model that are not trained.

use tenshape::nn::Buffer;
use tenshape::optim::AdamW;
use tenshape::prelude::*;
use tenshape::recompute;

use crate::common::layouts::on_each_backend;

on_each_backend!(a_value_set_in_the_loss_reaches_the_model, a_recomputed_block_sets_a_buffer_once);

#[derive(Tensors)]
#[tensors(derive(Clone))]
struct Counter<B: Backend = Cpu> {
    weight: Tensor<f32, (), B>,
    calls: Buffer<f32, (), B>,
}

impl<B: Backend> Counter<B> {
    fn new(on: &B) -> Self {
        Self { weight: Tensor::scalar(3.0).to(on), calls: Buffer::new(Tensor::scalar(0.0).to(on)) }
    }

    fn forward(&self) -> Tensor<f32, (), B> {
        self.calls.set(&(self.calls.get() + 1.0));
        &self.weight * self.calls.get()
    }

    fn read(&self) -> [f32; 2] {
        [self.weight.to_cpu().item(), self.calls.get().to_cpu().item()]
    }
}

fn a_value_set_in_the_loss_reaches_the_model(on: &impl Backend) {
    let mut model = Counter::new(on);
    let copies = [model.clone(), model.map_tensors::<f32>(Clone::clone)];
    let (_, grads) =
        value_and_grad(&model, |m| m.forward() + m.clone().forward() + m.detach_tensors().forward());
    assert_eq!((model.read(), grads.read()), ([3.0, 3.0], [3.0, 0.0]));
    assert_eq!(copies.map(|copy| copy.read()), [[3.0, 0.0]; 2]);

    let _ = value_and_grad(&model, |m| value_and_grad(m, Counter::forward).0);
    AdamW::new(&model, 0.5).weight_decay(1.0).step(&mut model, &grads.map_tensors::<f32>(|g| g * 0.0));
    assert_eq!(model.read(), [1.5, 4.0]);

    let _ = value_and_grad(&model.weight, |x| model.to(x.backend()).forward() * x);
    assert_eq!(model.read(), [1.5, 5.0]);
}

fn a_recomputed_block_sets_a_buffer_once(on: &impl Backend) {
    let model = Counter::new(on);
    let (loss, grads) = value_and_grad(&model, |m| recompute(m, &(), |m, ()| m.forward()));
    assert_eq!((loss.to_cpu().item(), model.read(), grads.read()), (3.0, [3.0, 1.0], [1.0, 0.0]));
}

#[test]
fn a_buffer_keeps_its_shape() {
    let buffer = Buffer::new(Tensor::<f32, _>::ones([2]));
    let error = buffer.try_set(&Tensor::zeros([3])).unwrap_err();
    assert_eq!(error.to_string(), "set: the buffer has shape [2], but the value has [3]");
    assert_eq!(buffer.get().to_vec(), [1.0, 1.0]);
}

#[test]
fn detaching_a_pointer_to_a_tensor_still_gives_a_tensor() {
    let detached: Tensor<f32, shape![1]> = std::sync::Arc::new(tensor![1.0]).detach();
    assert_eq!(detached, tensor![1.0]);
}
