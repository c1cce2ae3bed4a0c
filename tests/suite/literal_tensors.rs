//! `tensor!` with tensors among its elements, and in `prelude64`.

use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;

on_each_backend!(scalars_and_numbers_meet_on_the_scalars_backend);

fn scalars_and_numbers_meet_on_the_scalars_backend<B: Backend>(on: &B) {
    let (host, x) = (Tensor::scalar(5.0f32), 7.0);
    let [a, b] = [2.0f32, 3.0].map(|x| Tensor::scalar(x).to(on));
    let mixed: Tensor<f32, shape![2, 4], B> = tensor![[1.0, &a, -&b, &host], [x, 2.0 * &a, 1.0 - &b, 0.0]];
    assert_eq!(mixed.to_cpu(), tensor![[1.0, 2.0, -3.0, 5.0], [7.0, 4.0, -2.0, 0.0]]);
    assert_eq!(tensor![f32: [[&a; 2], [1, &b]]; 2].to_cpu(), tensor![[[2.0, 2.0], [1.0, 3.0]]; 2]);
    assert_eq!(tensor![&a; 0].dims(), [0]);
    let long = tensor![f32: 1, 1, 1, 1, 1, 1, 1, 1, 1, &a, 1, 1, 1, 1, 1, 1, 1, 1, 1, &&b, 1].to_cpu();
    assert_eq!((long[9], long[19], long.sum().item()), (2.0, 3.0, 24.0));
    assert_eq!(tensor![b, a].to_cpu(), tensor![3.0, 2.0]);
}

#[test]
fn scalars_on_the_cpu_have_any_dtype() {
    let (v, name) = (tensor![4, 9], Tensor::scalar("a".to_owned()));
    assert_eq!(tensor![v.max(), 0, v.slice(s![0])], tensor![9, 0, 4]);
    assert_eq!(tensor![name, "b"], tensor!["a", "b"]);
}

#[test]
fn gradients_flow_to_each_place_of_an_element() {
    fn loss<B: Backend>(x: &Tensor<f64, (), B>) -> Tensor<f64, (), B> {
        let cube = x * x * x;
        (tensor![[x; 3], [1.0, cube, -x]] * tensor![f64: [1, 2, 4], [8, 16, 32]]).sum()
    }
    // The loss is 16 x^3 - 25 x + 8.
    let x = Tensor::scalar(2.0);
    let (value, slope) = value_and_grad(&x, loss);
    let (_, curvature) = value_and_grad(&x, |x| value_and_grad(x, loss).1);
    assert_eq!([value, slope, curvature].map(|y| y.item()), [86.0, 167.0, 192.0]);
}

#[test]
#[deny(unused_parens, unused_braces)]
fn an_expression_of_open_type_is_inferred_as_in_an_array() {
    let (x, open, n) = (4.0f32, 9.0, 3u8);
    assert_eq!(tensor![x, open, open.sqrt()].to_vec(), [4.0, 9.0, 3.0]);
    assert_eq!(tensor![n.into(), "2".parse().unwrap(), x, Default::default()].to_vec(), [3.0, 2.0, 4.0, 0.0]);
    assert_eq!(tensor![f32: n as _, [x, x].iter().sum(), (x + 1.0), { x }].to_vec(), [3.0, 8.0, 5.0, 4.0]);
    let guarded = std::cell::RefCell::new([x]);
    assert_eq!(tensor![guarded.borrow()[0], 1.0].sum().item(), 5.0);
}

mod double_precision {
    use tenshape::prelude64::*;

    #[test]
    fn only_the_default_for_floats_differs() {
        let x = 0.5f32;
        assert_eq!(tensor![1, 0.1, 1e300].to_vec(), [1.0f64, 0.1, 1e300]);
        assert_eq!(tensor![0.1 + 0.2j].item(), Complex::new(0.1f64, 0.2));
        let dtypes = [tensor![].dtype(), tensor![1].dtype(), tensor![1f32].dtype(), tensor![x, 1.0].dtype()];
        assert_eq!(dtypes, [DType::F64, DType::I32, DType::F32, DType::F32]);
        assert_eq!(tensor![1, 2].mean().item(), 1.5f32);
    }
}
