//! Values and gradients where a plain formula overflows, cancels, or multiplies zero by infinity.

use tenshape::prelude::*;

use super::ops::{NAMES, X, apply};
use crate::common::layouts::on_each_backend;
use crate::common::{assert_close, assert_same};

on_each_backend!(
    layer_norm_is_exact_far_from_zero_and_at_any_size,
    layer_norm_has_gradients_far_from_zero_and_at_any_size,
    a_determinant_overflows_only_if_its_result_does,
    the_gradient_of_a_determinant_is_its_cofactors_at_any_rank,
    a_singular_determinant_has_its_second_derivative,
    whole_powers_have_every_derivative_at_zero,
    a_product_overflows_only_if_its_result_does,
    products_with_zeros_beside_huge_factors,
    an_unused_element_gets_zero_from_every_elementwise_op,
    an_unused_row_gets_zeros,
    lengths_and_angles_at_the_origin_and_far_out,
    saturated_activations_keep_their_small_slopes,
    a_confident_softmax_keeps_its_small_gradients,
);

const INF: f32 = f32::INFINITY;

/// The gradient of the sum of `$body`, on the host.
macro_rules! slope {
    ($on:expr, $at:expr, |$x:pat_param| $body:expr) => {
        value_and_grad(&$at.to($on), |$x| $body.sum()).1.to_cpu()
    };
}

#[track_caller]
fn assert_relative<S: Shape, Z: Shape>(found: &Tensor<f32, S>, expected: &Tensor<f64, Z>, tolerance: f64) {
    let close =
        |(&found, expected): (&f32, &f64)| (f64::from(found) - expected).abs() <= tolerance * expected.abs();
    assert!(
        found.dims() == expected.dims() && found.iter().zip(expected.iter()).all(close),
        "{found} {expected}"
    );
}

fn normalized<T: Float, B: Backend>(x: &X<T, B>, eps: f64) -> X<T, B> {
    let len = x.dims()[x.dims().len() - 1];
    x.layer_norm(&Tensor::<T, _>::ones([len]), &Tensor::<T, _>::zeros([len]), eps)
}

/// Lengths that reach each kernel's vector loop, its tail, and the GPU's path for long rows.
const COPIES: [usize; 4] = [1, 7, 333, 33_001];

fn layer_norm_is_exact_far_from_zero_and_at_any_size(on: &impl Backend) {
    let ramp = [-1.5, -0.5, 0.5, 1.5].map(|x: f32| x / 1.25001f32.sqrt());
    let cases: [(&[f32], f64, &[f32]); 8] = [
        (&[1000.1; 3], 1e-12, &[0.0; 3]),
        (&[3e38; 3], 1e-12, &[0.0; 3]),
        (&[1e7, 1e7 + 1.0, 1e7 + 2.0, 1e7 + 3.0], 1e-5, &ramp),
        (&[1e25, -1e25], 1e-5, &[1.0, -1.0]),
        (&[3e38, -3e38], 1e-5, &[1.0, -1.0]),
        (&[3e38, 2e38], 0.0, &[1.0, -1.0]),
        (&[1e-25, -1e-25], 0.0, &[1.0, -1.0]),
        (&[1.0, INF], 1e-5, &[f32::NAN; 2]),
    ];
    for (row, eps, expected) in cases {
        for copies in COPIES {
            let tiled = |row: &[f32]| Tensor::from_vec(vec![row.len() * copies], row.repeat(copies)).unwrap();
            let found = normalized(&tiled(row).to(on), eps).to_cpu();
            assert_close(&found, &tiled(expected), 1e-6, format_args!("{copies} of {row:?}"));
        }
    }
    let huge = tensor![f64: [1e300, 1e-300], [-1e300, -1e-300]].into_dyn().to(on).transpose();
    assert_close(&normalized(&huge, 0.0).to_cpu(), &tensor![f64: [1, -1], [1, -1]], 1e-15, "f64");
}

fn layer_norm_has_gradients_far_from_zero_and_at_any_size(on: &impl Backend) {
    for copies in COPIES {
        let [row, weights] =
            [tensor![0.0, 1.0, 2.0, 4.0], tensor![1.0, -2.0, 0.5, 3.0]].map(|x| x.tile(&[copies]));
        let expected = slope!(&Cpu, row.cast::<f64>().into_dyn(), |x| normalized(x, 0.0) * &weights);
        for (shift, scale) in [(1e7, 1.0), (0.0, 2f32.powi(90)), (0.0, 2f32.powi(-90))] {
            let found = slope!(on, (&row * scale + shift).into_dyn(), |x| normalized(x, 0.0) * &weights);
            assert_close(
                &(found * scale).cast(),
                &expected,
                2e-6,
                format_args!("{copies}, {shift}, {scale}"),
            );
        }
    }
}

fn a_determinant_overflows_only_if_its_result_does(on: &impl Backend) {
    let det = |a: Tensor<f32, shape![3, 3]>| a.to(on).det().to_cpu();
    assert_relative(&det(tensor![1e20, 1e20, 1e-20].diagonal_matrix()), &Tensor::scalar(1e20), 1e-6);
    assert_relative(&det(tensor![1e-30, 1e-30, -1e30].diagonal_matrix()), &Tensor::scalar(-1e-30), 1e-6);
    assert_eq!(det(tensor![1e30, 1e30, 0.0].diagonal_matrix()).item(), 0.0);
    assert_eq!(det(tensor![1e30, 1e30, 1.0].diagonal_matrix()).item(), INF);
    assert!(det(tensor![1.0, f32::NAN, 0.0].diagonal_matrix()).item().is_nan());
    // The multiple of the first row underflows, and the second pivot overflows.
    let rows = tensor![f64: [[1e200, 1e200], [1e-200, 3e-200]], [[1e-300, 1.5e308], [-1e-300, 1.5e308]]];
    assert_close(&rows.to(on).det().to_cpu(), &tensor![f64: 2.0, 3e8], 1e-15, "f64");
    let turned = tensor![1e30j, 1e30j, 1e-30 + 0j].diagonal_matrix().to(on).det().to_cpu();
    assert_close(&turned, &Tensor::scalar(Complex::new(-1e30, 0.0)), 1e-6, "complex");
    let found = slope!(on, tensor![1e20, 1e20, 1e-20].diagonal_matrix(), |a| a.det());
    assert_close(&found, &tensor![1.0, 1.0, INF].diagonal_matrix(), 1e-6, "gradient");
}

/// The determinant by expansion along the first row, which has exact derivatives of every order.
fn expanded<B: Backend>(a: &X<f64, B>) -> Tensor<f64, (), B> {
    let (len, zero) = (a.dims()[0], Tensor::scalar(0.0).to(a.backend()));
    if len == 1 {
        return a.sum();
    }
    (0..len).fold(zero, |total, k| {
        let others = Tensor::from_fn([len - 1], |[j]| (j + usize::from(j >= k)) as i64);
        let minor = a.slice(s![1..]).take(1, &others).into_dyn();
        total + a.slice(s![0, k]).sum() * expanded(&minor) * (-1f64).powi(k as i32)
    })
}

/// Matrices of small whole numbers, of every rank.
fn of_every_rank() -> impl Iterator<Item = X<f64, Cpu>> {
    let mut rng = fastrand::Rng::with_seed(1);
    // Nested `flat_map`s compile to a harmless branch on an uninitialised value, which Valgrind reports.
    let mut sizes = Vec::new();
    for len in 1..=4 {
        (0..=len).for_each(|rank| sizes.extend([(len, rank); 3]));
    }
    sizes.into_iter().map(move |(len, rank)| {
        let mut factor = |dims| Tensor::from_fn(dims, |_| f64::from(rng.i8(-2..=2)));
        factor([len, rank]).matmul(&factor([rank, len])).into_dyn()
    })
}

fn the_gradient_of_a_determinant_is_its_cofactors_at_any_rank(on: &impl Backend) {
    assert_eq!(slope!(on, tensor![[0.0, 2.0], [0.0, 6.0]], |a| a.det()), tensor![[6.0, 0.0], [-2.0, 0.0]]);
    for a in of_every_rank() {
        let expected = slope!(&Cpu, a, |a| expanded(a));
        let found = slope!(on, a.stack(0, &a.transpose()), |a| a.det());
        assert_close(&found, &expected.stack(0, &expected.transpose()), 1e-12, &a);
    }
}

fn a_singular_determinant_has_its_second_derivative(on: &impl Backend) {
    for a in of_every_rank() {
        let along = Tensor::from_fn(a.dims(), |at| (1.0 + (5 * at[0] + at[1]) as f64).sin());
        let expected = slope!(&Cpu, a, |a| value_and_grad(a, expanded).1 * &along);
        let found = slope!(on, a, |a| value_and_grad(a, |a| a.det().sum()).1 * &along);
        assert_close(&found, &expected, 1e-12, &a);
    }
}

fn whole_powers_have_every_derivative_at_zero(on: &impl Backend) {
    fn first<B: Backend>(x: &X<f32, B>) -> X<f32, B> {
        value_and_grad(x, |x| x.pow(tensor![0.0, 1.0, 2.0, 3.0]).sum()).1
    }
    let zeros = Tensor::zeros(vec![4]);
    assert_same(&first(&zeros.to(on)).to_cpu(), &tensor![0.0, 1.0, 0.0, 0.0], "first");
    assert_same(&slope!(on, zeros, |x| first(x)), &tensor![0.0, 0.0, 2.0, 0.0], "second");
    let third = slope!(on, zeros, |x| value_and_grad(x, |x| first(x).sum()).1);
    assert_same(&third, &tensor![0.0, 0.0, 0.0, 6.0], "third");
    assert_same(&slope!(on, zeros, |x| value_and_grad(x, |x| x.pow(0).sum()).1), &zeros, "a plain number");
    // By the base and then by the exponent, `a^b` gives `a^(b - 1) (1 + b ln a)`, even where `b` is 0.
    let by_base = slope!(on, tensor![0.0], |b| {
        value_and_grad(&tensor![2.0].to(b.backend()), |a| a.pow(b.to(a.backend())).sum()).1
    });
    assert_close(&by_base, &tensor![0.5], 1e-6, "mixed");
}

fn a_product_overflows_only_if_its_result_does(on: &impl Backend) {
    let (huge, tiny) = (2f32.powi(100), 2f32.powi(-100));
    // The first two factors of the third row give a subnormal number.
    let rows = [
        ([huge, huge, tiny, -3.0], -3.0 * huge),
        ([tiny, tiny, huge, 3.0], 3.0 * tiny),
        ([tiny, 2f32.powi(-48) * 1.25, huge, 1.0], 2f32.powi(-48) * 1.25),
        ([huge, huge, huge, 0.0], 0.0),
        ([tiny, tiny, tiny, INF], INF),
        ([huge, -huge, 1.0, 1.0], -INF),
        ([tiny, tiny, 1.0, 1.0], 0.0),
        ([INF, 1.0, 0.0, 1.0], f32::NAN),
        ([1.5, 2.0, 3.0, 4.0], 36.0),
    ];
    for (row, product) in rows {
        let inline = Tensor::from_fn(shape![4], |[k]| row[k]).to(on);
        assert_same(&inline.prod().to_cpu(), &Tensor::scalar(product), format_args!("{row:?}"));
    }
    let (all, expected) =
        (Tensor::from_fn([9, 4], |[i, k]| rows[i].0[k]), Tensor::from_fn([9], |[i]| rows[i].1));
    assert_same(&all.to(on).prod_axis(1).to_cpu(), &expected, "rows");
    let columns = all.transpose().tile(&[1, 10]).contiguous().to(on);
    assert_same(&columns.prod_axis(0).to_cpu(), &expected.tile(&[10]), "columns");
    let long = Tensor::from_fn([20_001], |[k]| if k <= 10_000 { 2.0f32 } else { 0.5 });
    assert_eq!(long.to(on).prod().to_cpu().item(), 2.0);
    let turned =
        tensor![Complex::new(0.0, 1e200f64), Complex::new(0.0, 1e200), Complex::new(1e-300, 0.0)].to(on);
    for found in [turned.prod(), turned.into_dyn().prod()] {
        assert_close(&found.to_cpu(), &Tensor::scalar(Complex::new(-1e100f64, 0.0)), 1e-15, "complex");
    }
}

fn products_with_zeros_beside_huge_factors(on: &impl Backend) {
    let x = tensor![0.0, 1e20, 1e20, 1e20];
    assert_eq!(slope!(on, x, |x| x.prod()), tensor![INF, 0.0, 0.0, 0.0]);
    assert_eq!(slope!(on, x, |x| x.cumprod(0)), tensor![INF, 0.0, 0.0, 0.0]);
    assert_eq!(slope!(on, x.flip(0), |x| x.prod()), tensor![0.0, 0.0, 0.0, INF]);
    let columns = tensor![[1e30, 0.0], [1e30, 1e30], [1e-30, 1e30], [1e-30, 0.0]];
    let expected = tensor![f64: [1e-30, 0], [1e-30, 0], [1e30, 0], [1e30, 0]];
    assert_relative(&slope!(on, columns, |x| x.prod_axis(0)), &expected, 1e-6);
    let far = slope!(on, tensor![f64: 1e300, 1e300, 1e-300, 1e-300], |x| x.prod());
    assert_close(
        &(far / tensor![f64: 1e-300, 1e-300, 1e300, 1e300]),
        &tensor![f64: 1, 1, 1, 1],
        1e-15,
        "f64",
    );
}

fn an_unused_element_gets_zero_from_every_elementwise_op(on: &impl Backend) {
    let unary = NAMES.iter().copied().take_while(|&name| name != "sum");
    let others = ["neg", "clamp", "leaky_relu", "elu", "mul", "div", "rem", "rem_euclid", "pow", "lazy"];
    let edges = [0.0, 1.0, -1.0, 3e38, -3e38, INF, -INF, f32::NAN];
    let a = Tensor::from_fn(vec![8, 8], |at| edges[at[0]]);
    let unused = Tensor::full(vec![8, 8], false);
    for name in unary.chain(others).chain(["maximum", "minimum", "atan2", "hypot"]) {
        let (by_a, by_b) =
            slope!(on, (a.clone(), a.transpose()), |(a, b)| unused.select(apply(name, a, b), 0.0));
        assert_same(&by_a.stack(0, &by_b), &Tensor::zeros([2, 8, 8]), name);
    }
    let guarded = slope!(on, tensor![4.0, 0.0, -1.0], |x| x.greater(0).select(x.sqrt(), 0.0));
    assert_eq!(guarded, tensor![0.25, 0.0, 0.0]);
}

fn an_unused_row_gets_zeros(on: &impl Backend) {
    for name in ["softmax", "log_softmax", "layer_norm", "prod_axis", "max_axis", "cumsum", "cumprod"] {
        let op = |x: &X<f32, Grad<_>>| match name {
            "softmax" => x.softmax(1),
            "cumprod" => x.cumprod(1),
            "layer_norm" => x.layer_norm(&x.slice(s![0]), &x.slice(s![0]), 0.0),
            _ => apply(name, x, x),
        };
        let used = tensor![[0.5, -1.0, 2.0]].into_dyn();
        let expected = slope!(on, used, |x| op(x).square()).concat(0, &Tensor::<f32, _>::zeros([1, 3]));
        for other in [[-INF; 3], [1.0, INF, 0.0], [1.0, f32::NAN, 0.0], [2.0; 3]] {
            let both = used.concat(0, &Tensor::from_fn([1, 3], |[_, k]| other[k])).into_dyn();
            let found = slope!(on, both, |x| op(x).slice(s![0]).square());
            assert_close(&found, &expected, 1e-6, format_args!("{name} beside {other:?}"));
        }
    }
    let stack = tensor![[[1.0, 2.0], [3.0, 4.0]], [[f32::NAN, INF], [0.0, 1.0]]];
    let expected = tensor![[[4.0, -3.0], [-2.0, 1.0]], [[0.0, 0.0], [0.0, 0.0]]];
    assert_close(&slope!(on, stack, |a| a.det().slice(s![0])), &expected, 1e-6, "det");
}

fn lengths_and_angles_at_the_origin_and_far_out(on: &impl Backend) {
    let at = (tensor![0.0, 3e30, 3e-30], tensor![0.0, 4e30, 4e-30]);
    let (by_a, by_b) = slope!(on, at, |(a, b)| a.hypot(b));
    assert_relative(&by_a.stack(0, &by_b), &tensor![f64: [0, 0.6, 0.6], [0, 0.8, 0.8]], 1e-6);
    let (by_a, by_b) = slope!(on, at, |(a, b)| a.atan2(b));
    assert_relative(&by_a.stack(0, &by_b), &tensor![f64: [0, 1.6e-31, 1.6e29], [0, -1.2e-31, -1.2e29]], 1e-6);
    let (_, by_b) = slope!(on, at, |(a, b)| (a / b).slice(s![1..]));
    assert_relative(&by_b, &tensor![f64: 0, -1.875e-31, -1.875e29], 1e-6);
}

fn saturated_activations_keep_their_small_slopes(on: &impl Backend) {
    let x = tensor![20.0, 15.0, 10.0, 8.0, -8.0, -30.0].into_dyn();
    let exact = |slope: fn(f64) -> f64| x.cast::<f64>().map(|x| slope(x.abs()));
    let sigmoid_slope = |x: f64| 0.25 / (x / 2.0).cosh().powi(2);
    assert_relative(&slope!(on, x, |x| x.sigmoid()), &exact(sigmoid_slope), 1e-6);
    assert_relative(&slope!(on, x, |x| x.tanh()), &exact(|x| x.cosh().powi(-2)), 1e-6);
    assert_relative(&slope!(on, x, |x| x.lazy().tanh().eval()), &exact(|x| x.cosh().powi(-2)), 1e-6);
    let bend = slope!(on, x.abs(), |x| value_and_grad(x, |x| x.tanh().sum()).1);
    assert_relative(&bend, &exact(|x| -2.0 * x.tanh() / x.cosh().powi(2)), 2e-6);
    let left = -x.abs();
    assert_relative(&slope!(on, left, |x| x.exp_m1()), &exact(|x| (-x).exp()), 1e-6);
    assert_relative(&slope!(on, left, |x| x.elu(1.0)), &exact(|x| (-x).exp()), 1e-6);
    assert_relative(&slope!(on, left, |x| x.softplus()), &exact(|x| 1.0 / (1.0 + x.exp())), 1e-6);
    let silu_slope = |x: f64| (1.0 - x / (1.0 + (-x).exp())) / (1.0 + x.exp());
    assert_relative(&slope!(on, left, |x| x.silu()), &exact(silu_slope), 2e-6);
    let gelu_slope =
        |x: f64| 0.5 * libm::erfc(x / 2f64.sqrt()) - x * (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt();
    let x = tensor![3.0, 4.5, 6.0, 12.0];
    assert_relative(&slope!(on, -&x, |x| x.gelu()), &x.cast::<f64>().map(|&x| gelu_slope(x)), 1e-5);
}

fn a_confident_softmax_keeps_its_small_gradients(on: &impl Backend) {
    for len in [2, 100, 70_000] {
        let x = Tensor::from_fn([len], |[k]| if k == 0 { 30.0f32 } else { 0.0 });
        let (small, others) = ((-30f64).exp(), (len - 1) as f64);
        let expected = Tensor::from_fn([len], |[k]| if k == 0 { small * others } else { -small });
        assert_relative(&slope!(on, x, |x| x.softmax(0).slice(s![0])), &expected, 1e-5);
        assert_relative(&slope!(on, x, |x| x.log_softmax(0).slice(s![0])), &expected, 1e-5);
        let top = x.to(on).log_softmax(0).slice(s![0]).to_cpu();
        assert_relative(&top, &Tensor::scalar(-small * others), 1e-5);
    }
}

/// A long tensor's slopes come from its results, unless one of those has saturated.
#[test]
fn one_saturated_element_of_many_keeps_its_slope() {
    for last in [1.0f32, 15.0, -15.0] {
        let x = Tensor::from_fn([5000], |[i]| if i == 4999 { last } else { i as f32 / 1400.0 - 1.8 });
        let (_, slopes) = value_and_grad(&x, |x| x.tanh().sum() + x.sigmoid().sum());
        for (&x, &slope) in x.iter().zip(slopes.iter()) {
            let exact = f64::from(x).cosh().powi(-2) + (f64::from(x) / 2.0).cosh().powi(-2) / 4.0;
            assert!((f64::from(slope) / exact - 1.0).abs() < 2e-6, "{slope} at {x}");
        }
    }
}
