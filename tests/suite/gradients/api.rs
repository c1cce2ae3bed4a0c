use std::collections::BTreeMap;
use std::sync::Arc;

use tenshape::prelude::*;
use tenshape::try_value_and_grad;

#[derive(Tensors)]
struct Params<B: Backend = Cpu> {
    weight: Tensor<f32, shape![2], B>,
    scales: Vec<Tensor<f64, (), B>>,
    unused: Option<Tensor<f16, shape![Dyn], B>>,
    ids: Tensor<i64, shape![2], B>,
    #[tensors(skip)]
    label: String,
}

#[test]
fn the_gradient_has_the_very_type_of_the_parameters() {
    let params = Params {
        weight: tensor![2.0, 3.0],
        scales: vec![Tensor::scalar(10.0)],
        unused: Some(Tensor::ones([20])),
        ids: tensor![i64: 1, 1],
        label: "kept".to_owned(),
    };
    let (loss, grads): (Tensor<f64, ()>, Params) =
        value_and_grad(&params, |p| (p.weight.take(Axis::<0>, &p.ids) * &p.scales[0]).sum());
    assert_eq!((loss.item(), grads.scales[0].item(), &*grads.label), (60.0, 6.0, "kept"));
    assert_eq!((grads.weight, grads.ids), (tensor![0.0, 20.0], tensor![i64: 0, 0]));
    assert_eq!(grads.unused.unwrap().as_slice(), Some(&[f16::ZERO; 20][..]));
}

#[test]
fn tied_weights_get_the_sum_of_their_gradients_and_clones_do_not() {
    let w = Arc::new(tensor![3.0]);
    let (_, tied) = value_and_grad(&(w.clone(), w.clone()), |(a, b)| (&**a * 2 + &**b).sum());
    assert_eq!((tied.0.item(), tied.1.item()), (3.0, 3.0));
    let apart = BTreeMap::from([("a".to_owned(), (*w).clone()), ("b".to_owned(), (*w).clone())]);
    let (_, apart) = value_and_grad(&apart, |p| (&p["a"] * 2 + &p["b"]).sum());
    assert_eq!((apart["a"].item(), apart["b"].item()), (2.0, 1.0));
}

#[test]
fn a_broadcast_or_transposed_parameter_gets_a_gradient_for_each_element() {
    let wide = tensor![1.0, 2.0].broadcast_to([20, 2]).transpose();
    let weights = Tensor::from_fn([2, 20], |[i, j]| (20 * i + j) as f32);
    let (_, slope) = value_and_grad(&wide, |x| (x * &weights).sum());
    assert_eq!(slope.as_slice(), weights.as_slice());
}

#[test]
fn compound_assignment_leaves_saved_values_alone() {
    let (_, slope) = value_and_grad(&Tensor::full([20], 3.0), |x| {
        let mut y = x * 2.0;
        let square = y.square();
        y *= x;
        y.assign(s![..10], 0);
        (square + y).sum()
    });
    assert_eq!((slope[0], slope[19]), (24.0, 36.0));
}

#[test]
fn a_failed_write_keeps_the_gradient() {
    let (_, slope) = value_and_grad(&tensor![1.0, 2.0].into_dyn(), |x| {
        let mut y = x.square();
        assert!(
            y.try_assign(s![..], tensor![1.0, 2.0, 3.0]).is_err()
                && y.try_add_assign(tensor![[1.0]]).is_err()
        );
        y.sum()
    });
    assert_eq!(slope, tensor![2.0, 4.0]);
}

#[test]
fn a_constant_made_with_to_keeps_its_outer_gradient() {
    // The inner derivative of `x * y` by `y` is `x`, so the outer function is `x * x`.
    let (value, slope) = value_and_grad(&Tensor::scalar(3.0), |x| {
        let (_, inner) = value_and_grad(&x.ones_like(), |y| x.to(y.backend()) * y);
        inner * x
    });
    assert_eq!((value.item(), slope.item()), (9.0, 6.0));
}

#[test]
fn detach_and_to_cpu_stop_the_gradient() {
    let (_, slope) = value_and_grad(&Tensor::scalar(3.0), |x| x * x.detach() * x.to_cpu());
    assert_eq!(slope.item(), 9.0);
    let (value, slope) = value_and_grad(&tensor![3.0], |x| x.detach().sum());
    assert_eq!((value.item(), slope), (3.0, tensor![0.0]));
}

#[test]
fn a_tensor_kept_from_an_earlier_call_is_a_constant() {
    let w = Tensor::scalar(2.0);
    let ((_, state), _) = value_and_grad_with(&w, |w| (w.square(), w.square()));
    let (_, slope) = value_and_grad(&w, |w| w * &state);
    assert_eq!(slope.item(), 4.0);
}

#[test]
fn empty_tensors_have_empty_or_zero_gradients() {
    let params = (Tensor::<f32, _>::ones([0, 3]), Tensor::<f32, _>::ones([3, 2]));
    let (loss, (by_x, by_w)) = value_and_grad(&params, |(x, w)| {
        let y = x.matmul(w).softmax(1).cumprod(0);
        y.prod_axis(0).sum() + y.take(1, &tensor![1]).norm()
    });
    assert_eq!((loss.item(), by_x.dims(), by_w), (2.0, &[0, 3][..], Tensor::zeros([3, 2])));
}

#[test]
fn a_loss_of_rank_1_is_refused() {
    let error = try_value_and_grad(&tensor![1.0, 2.0], |x| x.square().into_dyn()).unwrap_err();
    assert_eq!(error.to_string(), "value_and_grad: a loss must have rank 0, but this one has shape [2]");
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn a_chain_of_a_million_ops_needs_no_deep_stack() {
    let chain = |x: &Tensor<f64, (), Grad>, len| (0..len).fold(x.clone(), |y, _| -y);
    let run = move || {
        let (_, slope) = value_and_grad(&Tensor::scalar(2.0), |x| {
            drop(chain(x, 50_000));
            chain(x, 1_000_000) * x
        });
        slope.item()
    };
    assert_eq!(std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap(), 4.0);
}

#[test]
fn an_inner_loss_cannot_lose_an_outer_parameter() {
    let (_, slope) = value_and_grad(&Tensor::scalar(3.0), |x| {
        let error = try_value_and_grad(&Tensor::scalar(1.0), |y| x * y).unwrap_err();
        assert!(error.to_string().contains("a parameter `x` of an enclosing call"), "{error}");
        x * value_and_grad(&Tensor::scalar(1.0), |y| x.detach() * y).1
    });
    assert_eq!(slope.item(), 3.0);
}

#[test]
fn moving_down_one_level_keeps_the_outer_gradient() {
    let (_, slope) = value_and_grad(&Tensor::scalar(3.0), |x| {
        let ((_, extra), _) = value_and_grad_with(x, |y| (y * y, y * y));
        extra.to(x.backend())
    });
    assert_eq!(slope.item(), 6.0);
}

#[test]
fn half_precision_gradients_add_up_in_f32() {
    let (_, slope) =
        value_and_grad(&Tensor::scalar(bf16::ONE), |x| (1..1000).fold(x.clone(), |sum, _| sum + x));
    assert_eq!(slope.item().to_f32(), 1000.0);
}

#[test]
fn activations_have_their_limiting_slopes_far_out() {
    let (_, slope) = value_and_grad(&tensor![1e20, -1e30], |x| (x.gelu_tanh() + x.gelu() + x.silu()).sum());
    assert_eq!(slope, tensor![3.0, 0.0]);
}
