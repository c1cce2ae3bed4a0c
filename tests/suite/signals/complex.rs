//! Complex gradients at the edges, in single precision, and on each backend.

use tenshape::jacobian;
use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;

on_each_backend!(descent_finds_a_complex_parameter, real_parameters_of_any_precision_get_real_gradients);

fn descent_finds_a_complex_parameter<B: Backend>(on: &B) {
    let (target, mut z) = (tensor![3.0 - 1.0j, 2.0j], tensor![1.0 + 1.0j, -1.0].to(on));
    for _ in 0..20 {
        let (_, slope) = value_and_grad(&z, |z| (z * tensor![1.0j] - &target).abs().square().sum());
        z -= slope * 0.25;
    }
    assert_close!(z.to_cpu(), tensor![-1.0 - 3.0j, 2.0], atol = 1e-4);
}

fn real_parameters_of_any_precision_get_real_gradients<B: Backend>(on: &B) {
    let params = (tensor![f16: 1, 2].to(on), tensor![1.0 + 1.0j, 2.0].to(on));
    let (_, slopes) = value_and_grad(&params, |(x, z)| (x * z).cast::<Complex<f64>>().prod().im());
    assert_eq!(slopes.to_cpu(), (tensor![f16: 4, 2], tensor![4.0j, 2.0 + 2.0j]));
}

#[test]
fn zero_is_a_corner_with_no_slope() {
    let z = tensor![0.0j, 3.0 + 4.0j];
    assert_close!(value_and_grad(&z, |z| z.abs().sum()).1, tensor![0.0, 0.6 + 0.8j]);
    assert_close!(value_and_grad(&z, |z| z.angle().sum()).1, tensor![0.0, -0.16 + 0.12j]);
    assert_close!(value_and_grad(&z, |z| z.sign().re().sum()).1, tensor![0.0, 0.128 - 0.096j]);
    assert_close!(value_and_grad(&z, |z| z.prod().re()).1, tensor![3.0 - 4.0j, 0.0]);
    let singular = tensor![[1.0j, 2.0j], [1.0, 2.0]];
    assert_close!(value_and_grad(&singular, |a| a.det().re()).1, tensor![[2.0, -1.0], [2.0j, -1.0j]]);
}

#[test]
fn an_unused_element_gets_zero_whatever_its_slope() {
    let z = tensor![0.0j, 1.0];
    let (_, slope) =
        value_and_grad(&z, |z| z.equal(0.0).select(0.0, z.ln() + z.recip() * 3.0 + z.sqrt()).re().sum());
    assert_close!(slope, tensor![0.0j, -1.5]);
    let z = tensor![Complex::new(f32::NAN, 0.0), Complex::new(1.0, 2.0)];
    assert_eq!(value_and_grad(&z, |z| z.nan_to_num().im().sum()).1, tensor![0.0, 1.0j]);
}

#[test]
fn a_jacobian_passes_through_complex_values() {
    let slopes = jacobian(&tensor![0.0, 1.0], |x| (x * Complex::I).exp().im());
    assert_close!(slopes, tensor![[1.0, 0.0], [0.0, 1f32.cos()]]);
}
