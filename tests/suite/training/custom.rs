//! Recomputed blocks, and gradient rules of the user's.

use tenshape::prelude::*;
use tenshape::{custom_grad, hessian, recompute, try_custom_grad, try_recompute};

use crate::common::layouts::on_each_backend;

on_each_backend!(recomputing_changes_no_gradient, a_rule_takes_and_gives_containers);

type Square<B> = Tensor<f32, shape![3, 3], B>;
type Inputs<B> = (Square<B>, Tensor<i64, shape![3], B>);

/// Its results are a view, one that the loss does not use, integers, and an input itself.
fn block<B: Backend>(w: &[Square<B>; 2], (x, order): &Inputs<B>) -> (Square<B>, Square<B>, Inputs<B>) {
    let y = x.matmul(&w[0]).tanh().take(Axis::<0>, order);
    (y.transpose(), y.matmul(&w[1]), (x.clone(), order.clone()))
}

fn recomputing_changes_no_gradient(on: &impl Backend) {
    let square = |step: f32| Tensor::from_fn(shape![3, 3], |[i, j]| ((3 * i + j) as f32 * step).sin());
    let params = ([square(0.3).transpose(), square(0.5)], square(0.7)).to(on);
    let [lean, plain] = [true, false].map(|recomputes| {
        let (_, grads) = value_and_grad(&params, |(w, x)| {
            let mut inputs = (x.flip(0), tensor![i64: 2, 0, 0].to(x.backend()));
            for _ in 0..2 {
                let nested = |w: &_, inputs: &_| recompute(w, inputs, block);
                let (y, _, (x, order)) =
                    if recomputes { recompute(w, &inputs, nested) } else { block(w, &inputs) };
                inputs = (y * x, order);
            }
            inputs.0.sum()
        });
        grads.to_cpu()
    });
    assert_close!(lean.0[0], plain.0[0], atol = 1e-6);
    assert_close!(lean.1, plain.1, atol = 1e-6);
    assert_eq!(lean.0[1], Tensor::zeros(shape![3, 3]));
    assert!(plain.1.abs().max().item() > 0.01);
}

#[test]
fn second_derivatives_pass_through_both() {
    fn cubed<B: Backend>(x: &Tensor<f64, shape![2], B>) -> Tensor<f64, shape![2], B> {
        custom_grad(x, |x| x.to_cpu().map(|x| x * x * x).to(x.backend()), |x, y, g| g * y / x * 3.0)
    }
    let (x, wanted) = (tensor![f64: 1.0, 2.0], tensor![f64: [30.0, 0.0], [0.0, 480.0]]);
    assert_eq!(hessian(&x, |x| cubed(x).square().sum()), wanted);
    assert_eq!(hessian(&x, |x| recompute(&(), x, |(), x| x * x * x).square().sum()), wanted);
}

fn a_rule_takes_and_gives_containers(on: &impl Backend) {
    let (_, grads) = value_and_grad(&(tensor![f16: 2.0], tensor![5.0]).to(on), |x| {
        let backward = |_: &_, y: &[Tensor<f16, _, _>; 2], g: &[Tensor<f16, _, _>; 2]| {
            (&g[0] * &y[1], g[1].cast::<f32>() + 1.0)
        };
        let [used, _] = custom_grad(x, |(a, b)| [a.clone(), b.cast()], backward);
        used.sum() * 2.0
    });
    assert_eq!(grads.to_cpu(), (tensor![f16: 10.0], tensor![1.0]));
}

#[test]
fn a_long_chain_of_blocks_needs_no_deep_stack() {
    let (_, slope) = value_and_grad(&Tensor::scalar(1.0f32), |x| {
        let chain = || (0..5000).fold(x.clone(), |y, _| recompute(x, &y, |x, y| x + y));
        drop(chain());
        chain()
    });
    assert_eq!(slope.item(), 5001.0);
}

#[test]
fn a_gradient_that_would_be_lost_is_an_error() {
    let (_, slope) = value_and_grad(&Tensor::scalar(1.0f32), |x| {
        let captured = x.clone();
        let cause = "the result depends on a parameter that the closure captured; pass it as an argument, or detach it";
        let error = try_recompute(&(), x, move |(), x| x * &captured).unwrap_err();
        assert_eq!(error.to_string(), format!("recompute: {cause}"));
        let error = try_custom_grad(x, |own| own * x, |_, _, g| g.clone()).unwrap_err();
        assert_eq!(error.to_string(), format!("custom_grad: {cause}"));
        let error = try_custom_grad(x, |x| x.to_cpu(), |x, _, _| x.clone()).unwrap_err();
        assert_eq!(
            error.to_string(),
            "custom_grad: the tensor takes a gradient, but is on another backend than the result"
        );
        x * 2.0
    });
    assert_eq!(slope.item(), 2.0);

    let x = Tensor::<f32, _>::ones([3]);
    let error = try_value_and_grad(&x, |x| custom_grad(x, Clone::clone, |_, _, g| g.slice(s![1..])).sum())
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "value_and_grad: the rule of `custom_grad` gave a gradient of shape [2] for a tensor of [3]"
    );
}
