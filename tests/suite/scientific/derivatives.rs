//! `jacobian` and `hessian`, and the gradients at missing values and at ties.

use tenshape::prelude::*;
use tenshape::{Ddof, hessian, jacobian, try_hessian, value_and_jacobian};

#[test]
fn a_jacobian_has_the_results_axes_and_then_the_arguments() {
    let (w, x) = (tensor![f64: [1, 2, 3], [4, 5, 6]], tensor![f64: [1, 0], [0, 1], [2, -1]]);
    #[allow(clippy::type_complexity, reason = "the type is what is tested")]
    let (y, slopes): (_, Tensor<f64, shape![2, 2, 3, 2]>) =
        value_and_jacobian(&x, |x| w.matmul(x).transpose());
    assert_eq!(y, w.matmul(&x).transpose());
    assert_eq!(slopes, Tensor::from_fn(slopes.shape(), |[j, i, k, l]| if j == l { w[[i, k]] } else { 0.0 }));
}

#[test]
fn results_that_are_constant_repeated_or_absent_have_a_jacobian() {
    let x = tensor![f64: 1, 2].into_dyn();
    assert_eq!(jacobian(&x, |x| x.detach()), tensor![f64: [0, 0], [0, 0]]);
    assert_eq!(jacobian(&x, |x| x.slice(s![1]).broadcast_to(vec![2])), tensor![f64: [0, 1], [0, 1]]);
    assert_eq!(jacobian(&x, |x| x.slice(s![..0])).dims(), [0, 2]);
    // One result's infinite slope stays out of the other's row.
    assert_eq!(jacobian(&(x - 1), |x| x.sqrt()), tensor![f64: [f64::INFINITY, 0], [0, 0.5]]);
}

#[test]
fn the_hessian_of_rosenbrocks_function_is_the_known_one() {
    let curvature: Tensor<f64, shape![2, 2]> = hessian(&tensor![f64: -1.5, 2], |p| {
        let (x, y) = (p.slice(s![0]), p.slice(s![1]));
        (y - x.square()).square() * 100 + (x - 1).square()
    });
    assert_eq!(curvature, tensor![f64: [1902, 600], [600, 200]]);
    let error = try_hessian(&tensor![f64: 1, 2].into_dyn(), |x| x.square()).unwrap_err();
    assert_eq!(error.to_string(), "hessian: a loss must have rank 0, but this one has shape [2]");
}

#[test]
fn a_missing_value_gets_no_gradient_and_spoils_no_other() {
    let nan = f64::NAN;
    let x = tensor![f64: [1, nan, 3], [nan, nan, nan]].into_dyn();
    let of_first = |f: fn(&super::ops::X<f64, Grad>) -> super::ops::X<f64, Grad>| {
        value_and_grad(&x, |x| f(x).slice(s![0])).1
    };
    assert_eq!(of_first(|x| x.nanmean_axis(1)), tensor![f64: [0.5, 0, 0.5], [0, 0, 0]]);
    assert_eq!(of_first(|x| x.nanmax_axis(1)), tensor![f64: [0, 0, 1], [0, 0, 0]]);
    assert_eq!(of_first(|x| x.nanmedian_axis(1)), tensor![f64: [0.5, 0, 0.5], [0, 0, 0]]);
    assert_close!(of_first(|x| x.nanvar_axis(1, Ddof(0))), tensor![f64: [-1, 0, 1], [0, 0, 0]]);
}

#[test]
fn at_a_bound_of_clip_the_element_takes_the_gradient() {
    let x = tensor![f64: 0, 1, 2].into_dyn();
    assert_eq!(value_and_grad(&x, |x| x.clip(0, 1).sum()).1, tensor![f64: 1, 1, 0]);
}
