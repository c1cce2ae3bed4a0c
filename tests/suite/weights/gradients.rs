//! Gradients through `linear`.

use super::*;
use crate::common::layouts::on_each_backend;

on_each_backend!(gradients_reach_the_input_of_a_quantised_weight, a_half_precision_weight_has_a_gradient);

fn gradients_reach_the_input_of_a_quantised_weight<B: Backend>(on: &B) {
    let (x, g, h) = (noise(3, 256, 1).to(on), noise(3, 5, 2), noise(3, 256, 3));
    for format in QUANTIZED.into_iter().chain(PLAIN) {
        let weight = noise(5, 256, 4).quantize(format);
        let values = weight.dequantize();
        let (_, slope) = value_and_grad(&x, |x| (x.linear(&weight) * &g).sum());
        assert_within(&slope.to_cpu(), &reference(&g, &values.transpose()), 1e-5, format);

        // The Hessian of half the sum of squares is the weight's transpose times the weight.
        let (_, curvature) = value_and_grad(&x, |x| {
            let (_, slope) = value_and_grad(x, |x| x.linear(&weight).square().sum() * 0.5);
            (slope * &h).sum()
        });
        assert_within(
            &curvature.to_cpu(),
            &reference(&reference(&h, &values), &values.transpose()),
            1e-4,
            format,
        );
    }
}

#[test]
fn a_tall_weight_matches_finite_differences() {
    let weight = noise(1100, 256, 5).quantize(Q4_1);
    let (x, step) = (noise(1, 256, 6).cast::<f64>(), noise(1, 256, 7).cast::<f64>() * 1e-6);
    let (_, slope) = value_and_grad(&x, |x| x.linear(&weight).sin().sum());
    let loss = |x: Matrix<f64>| x.linear(&weight).sin().sum().item();
    let (wanted, found) = ((loss(&x + &step) - loss(&x - &step)) / 2.0, (slope * step).sum().item());
    assert!((found / wanted - 1.0).abs() < 1e-6, "{found} is not {wanted}");
    assert_within(&x.linear(&weight), &reference(&x, &weight.dequantize()), 1e-12, "values");
}

fn a_half_precision_weight_has_a_gradient<B: Backend>(on: &B) {
    let (x, weight, g) = (noise(20, 40, 8), noise(19, 40, 9).cast::<f16>(), noise(20, 19, 10));
    let (_, (by_x, by_weight)) =
        value_and_grad(&(x.to(on), weight.to(on)), |(x, w)| (x.linear(w) * &g).sum());
    assert_within(&by_x.to_cpu(), &reference(&g, &weight.transpose()), 1e-5, "input");
    assert_within(&by_weight.to_cpu(), &reference(&g.transpose(), &x.transpose()), 0.004, "weight");

    // On the left of `matmul` too, the gradient by the other operand is not rounded to half precision.
    let (_, by_x) = value_and_grad(&x.to(on), |x| (weight.matmul(&x.transpose()) * g.transpose()).sum());
    assert_within(&by_x.to_cpu(), &reference(&g, &weight.transpose()), 1e-5, "left");
}
