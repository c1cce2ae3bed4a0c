//! Half precision times or over a plain number, which is not rounded to half precision first.

use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;

on_each_backend!(the_number_keeps_its_range_and_precision, a_lazy_expression_scales_alike);

/// Runs every form of the two operators on a vector of quarters.
macro_rules! check_operators {
    ($x:expr) => {{
        let x = $x;
        let (mut multiplied, mut divided) = (x.clone(), x.copy());
        multiplied *= 1e5;
        divided /= 1e-5f32;
        for y in [&x * 1e5, 1e5 * &x, x.copy() * 1e5f32, &x / 1e-5, multiplied, divided] {
            assert!(y.to_cpu().iter().all(|y| y.to_f32() == 24992.0), "{y}");
        }
        assert!((1e-8 / (&x / 1024)).to_cpu().iter().all(|&y| y == f16::from_f32(4.096e-5)));
        assert!(x.to_cpu().iter().all(|x| x.to_f32() == 0.25));
    }};
}

fn the_number_keeps_its_range_and_precision<B: Backend>(on: &B) {
    check_operators!(tensor![f16: 0.25, 0.25].to(on));
    check_operators!(Tensor::full([1300], f16::from_f32(0.25)).to(on));
    check_operators!(Tensor::full([1300], f16::from_f32(0.25)).copy().to(on).slice(s![..;2]));
    // 257 itself would round to 256.
    assert_eq!((tensor![bf16: 3].into_dyn().to(on) * 257).to_cpu(), tensor![bf16: 772]);
}

fn a_lazy_expression_scales_alike<B: Backend>(on: &B) {
    let (inline, long) = (tensor![f16: 0.25, 0.5].to(on), tensor![f16: 0.25, 0.5].into_dyn().to(on));
    assert_eq!((inline.lazy() * 1e5).eval().to_cpu(), tensor![f16: 24992, 49984]);
    assert_eq!((1e5 * long.lazy() / 1e5 + 1).eval().to_cpu(), (1e5 * &long / 1e5 + 1).to_cpu());
    assert_eq!((1e5 / (long.lazy() * 16)).eval().to_cpu(), tensor![f16: 24992, 12496]);
    let error = (long.lazy() * 100_000).try_eval().unwrap_err();
    assert_eq!(error.to_string(), "mul: 100000 does not fit the tensor's dtype, f16");
}

#[test]
fn other_ops_and_integers_out_of_range_are_as_for_any_dtype() {
    let x = tensor![f16: -60_000];
    assert_eq!(&x + 1e5, tensor![f16::INFINITY]);
    assert_eq!(
        x.try_mul(100_000).unwrap_err().to_string(),
        "mul: 100000 does not fit the tensor's dtype, f16"
    );
}

#[test]
fn the_gradient_is_scaled_alike() {
    let (_, gradient) =
        value_and_grad(&tensor![f16: 0.25], |x: &Tensor<f16, shape![1], Grad>| (x * 1e5 / 8).sum());
    assert_eq!(gradient, tensor![f16: 12496]);
}
