//! Convolutions against their definition, with enough channels to fill the kernels' tiles, and their dtypes and activations.

use tenshape::prelude::*;
use tenshape::{Activation, window};

use super::settings::{Settings, channels_last};
use crate::common::assert_close;
use crate::common::layouts::{Dynamic, on_each_backend, samplers, small};

on_each_backend!(
    convolutions_and_their_gradients_follow_the_definition,
    long_sums_are_exact,
    a_sliced_weight_is_read_where_it_lies,
    same_pads_more_at_the_end,
    operands_are_upcast_as_in_a_product,
    each_activation_is_the_method_of_its_name,
    empty_operands_leave_the_bias,
    huge_settings_cost_only_what_the_operands_do,
);

/// Calls `visit` with the row-major positions in `x`, `w` and `y` of each term of the convolution.
fn for_each_term(settings: &Settings, [x, w, y]: [&[usize]; 3], mut visit: impl FnMut(usize, usize, usize)) {
    let [input_len, size, output_len] = [x, w, y].map(|dims| dims[2..].iter().product::<usize>());
    // The positions of a tap in the input, in the weight and in the result.
    let mut meetings = vec![(0, 0, 0)];
    for axis in 0..x.len() - 2 {
        let (len, size, outputs) = (x[axis + 2], w[axis + 2], y[axis + 2]);
        let meet = |(i, k, o): (usize, usize, usize), n: usize| {
            let (window, tap) = (n / size, n % size);
            let at = (window * settings.stride[axis] + tap * settings.dilation[axis])
                .checked_sub(settings.pad[axis].0)?;
            (at < len).then_some((i * len + at, k * size + tap, o * outputs + window))
        };
        meetings = meetings
            .iter()
            .flat_map(|&outer| (0..outputs * size).filter_map(move |n| meet(outer, n)))
            .collect();
    }
    for plane in 0..y[0] * y[1] {
        let (image, output) = (plane / y[1], plane % y[1]);
        for input in 0..w[1] {
            let source = image * x[1] + output / (y[1] / settings.groups) * w[1] + input;
            for &(i, k, o) in &meetings {
                visit(source * input_len + i, (output * w[1] + input) * size + k, plane * output_len + o);
            }
        }
    }
}

fn convolutions_and_their_gradients_follow_the_definition(on: &impl Backend) {
    for (number, mut sampler) in samplers(on).take(36).enumerate() {
        let rng = &mut sampler.rng;
        let (groups, inputs, outputs) =
            [(1, 9, 67), (1, 66, 8), (2, 11, 9), (19, 1, 1), (3, 1, 2), (1, 3, 17)][number % 6];
        let axes = number / 6 % 3;
        let lengths: Vec<_> = (0..=axes).map(|_| rng.usize(2..[70, 10, 5][axes])).collect();
        let settings = Settings { groups, ..Settings::draw(rng, &lengths, if axes == 2 { 2 } else { 3 }) };
        let dims = [vec![rng.usize(1..=2), groups * inputs], lengths].concat();
        let (naive_x, x) = sampler.pair(&dims, small::<f32>);
        let (naive_w, w) =
            sampler.pair(&[&[groups * outputs, inputs], &settings.size[..]].concat(), small::<f32>);
        let (naive_bias, bias) = sampler.pair(&[groups * outputs], small::<f32>);
        let x = if sampler.rng.bool() { channels_last(&x, 1) } else { x };

        let y = settings.conv(&x, [&w, &bias], Activation::Identity).to_cpu();
        let g = Tensor::from_fn(y.dims(), |_| small::<f32>(&mut sampler.rng));
        let loss = |(x, w, bias): &(Dynamic<f32, _>, _, _)| {
            (settings.conv(x, [w, bias], Activation::Identity) * &g).sum()
        };
        let (by_x, by_w, _) = value_and_grad(&(x, w, bias), loss).1;

        let [xs, ws, gs] = [&naive_x, &naive_w, &g].map(Tensor::to_vec);
        let biased = Tensor::from_fn(y.dims(), |index| naive_bias[&index[1..2]]);
        let mut expected = [vec![0.0; xs.len()], vec![0.0; ws.len()], biased.to_vec()];
        for_each_term(&settings, [&dims, naive_w.dims(), y.dims()], |i, k, o| {
            expected[0][i] += gs[o] * ws[k];
            expected[1][k] += gs[o] * xs[i];
            expected[2][o] += xs[i] * ws[k];
        });
        for (k, (actual, expected)) in [by_x.to_cpu(), by_w.to_cpu(), y].iter().zip(expected).enumerate() {
            let expected = Tensor::from_vec(actual.dims(), expected).unwrap();
            assert_close(actual, &expected, 1e-3, format_args!("result {k} of {dims:?} with {settings:?}"));
        }
    }
}

/// The GPU cuts these into parts, and applies the bias and the activation to their total.
fn long_sums_are_exact(on: &impl Backend) {
    for (channels, width, len) in [(2, 1, 70_000), (8, 8, 1100)] {
        let x = Tensor::<f32, _>::ones(shape![1, len + width - 1]).to(on);
        let w = Tensor::from_fn(shape![channels, 1, len], |[c, _, k]| (k % 2) as f32 * [1.0, -1.0][c % 2]);
        let y = x.conv1d_with(&w, &Tensor::full(shape![channels], 3.0), Activation::Relu, window![]);
        assert_eq!(
            y.to_cpu(),
            Tensor::from_fn(shape![channels, width], |[c, _]| [(len / 2 + 3) as f32, 0.0][c % 2])
        );
    }
}

fn a_sliced_weight_is_read_where_it_lies(on: &impl Backend) {
    let x = tensor![[[[1.0, 2.0]], [[3.0, 4.0]]]].to(on);
    let w = Tensor::arange(1.0f32, 9.0, 1.0).reshape(to![2, 4, 1, 1]).to(on);
    assert_eq!(
        x.conv2d(&w.slice(s![.., 2..]), window![]).to_cpu(),
        tensor![[[[15.0, 22.0]], [[31.0, 46.0]]]]
    );
}

fn same_pads_more_at_the_end(on: &impl Backend) {
    let x = Tensor::arange(1, 13, 1).reshape(to![1, 3, 4]).to(on);
    let y = x.conv2d(&tensor![[[[1, 10, 100]]]], window![stride = 2, pad = same]);
    assert_eq!(y.to_cpu(), tensor![[[321, 43], [1209, 131]]]);
}

fn operands_are_upcast_as_in_a_product<B: Backend>(on: &B) {
    let y: Tensor<f32, _, B> = tensor![u8: [1, 200, 3]].conv1d(&tensor![[[0.5, 2.0]]].to(on), window![]);
    assert_eq!(y.to_cpu(), tensor![[400.5, 106.0]]);
    let wrapped = tensor![[i32::MAX, 1]].to(on).conv1d(&tensor![[[1, 1]]], window![]);
    assert_eq!(wrapped.to_cpu(), tensor![[i32::MIN]]);
    let wide = Tensor::full(shape![8, 8], (1i64 << 57) + 1)
        .to(on)
        .conv_transpose1d(&Tensor::<i64, _>::ones(shape![8, 8, 1]), window![]);
    assert_eq!(wide.to_cpu(), Tensor::full(shape![8, 8], (1i64 << 60) + 8));
    let turned = tensor![[1.0 + 2.0j, 3.0j]].to(on).conv1d(&tensor![[[1.0j, 2.0 + 0.0j]]], window![]);
    assert_eq!(turned.to_cpu(), tensor![[-2.0 + 7.0j]]);
    // A sum in `f16` would stall at 2048.
    let ones = Tensor::<f16, _>::ones(shape![1, 1, 4096]).to(on);
    assert_eq!(ones.conv1d(&ones, window![]).cast::<f32>().to_cpu(), tensor![[[4096.0]]]);
}

fn each_activation_is_the_method_of_its_name(on: &impl Backend) {
    let (x, w, bias) = (tensor![[-4.0, -0.5, 0.0, 1.0, 5.0]].to(on), tensor![[[2.0]]], tensor![0.25]);
    let plain = x.conv1d(&w, window![]) + 0.25;
    for (activation, expected) in [
        (Activation::Identity, plain.clone()),
        (Activation::Relu, plain.relu()),
        (Activation::Relu6, plain.relu6()),
        (Activation::LeakyRelu(0.1), plain.leaky_relu(0.1)),
        (Activation::Elu(0.3), plain.elu(0.3)),
        (Activation::Gelu, plain.gelu()),
        (Activation::GeluTanh, plain.gelu_tanh()),
        (Activation::Silu, plain.silu()),
        (Activation::Sigmoid, plain.sigmoid()),
        (Activation::Tanh, plain.tanh()),
    ] {
        assert_eq!(
            x.conv1d_with(&w, &bias, activation, window![]).to_cpu(),
            expected.to_cpu(),
            "{activation:?}"
        );
    }
    let nan = tensor![[f32::NAN, 1.0]].to(on).conv1d_with(&w, &bias, Activation::Relu, window![]);
    assert_eq!(nan.is_nan().to_cpu(), tensor![[true, false]]);
}

fn empty_operands_leave_the_bias(on: &impl Backend) {
    let (zeros, bias) = (|dims: [usize; 3]| Tensor::<f32, _>::zeros(dims.to_vec()), tensor![5.0]);
    let no_channels =
        zeros([1, 0, 3]).to(on).conv1d_with(&zeros([1, 0, 2]), &bias, Activation::Relu, window![]);
    assert_eq!(no_channels.to_cpu(), tensor![[[5.0, 5.0]]]);
    let no_length =
        zeros([1, 1, 0]).to(on).conv1d_with(&zeros([1, 1, 1]), &bias, Activation::Relu, window![pad = 1]);
    assert_eq!(no_length.to_cpu(), tensor![[[5.0, 5.0]]]);
    assert_eq!(zeros([1, 2, 0]).to(on).conv1d(&zeros([3, 2, 2]), window![pad = same]).dims(), [1, 3, 0]);
    assert_eq!(zeros([1, 2, 4]).to(on).conv_transpose1d(&zeros([2, 0, 2]), window![]).dims(), [1, 0, 5]);
}

fn huge_settings_cost_only_what_the_operands_do(on: &impl Backend) {
    let (x, w, huge) = (tensor![[1.0, 2.0, 3.0]].to(on), tensor![[[1.0, 10.0, 100.0]]], usize::MAX / 16);
    assert_eq!(x.conv1d(&w, window![stride = usize::MAX]).to_cpu(), tensor![[321.0]]);
    assert_eq!(x.conv1d(&w, window![dilation = huge, pad = same]).to_cpu(), tensor![[10.0, 20.0, 30.0]]);
    assert_eq!(x.conv1d(&w, window![stride = huge, pad = huge]).to_cpu(), tensor![[0.0, 321.0, 0.0]]);
    assert_eq!(
        x.conv_transpose1d(&w, window![stride = huge, pad = huge]).to_cpu(),
        tensor![[2.0, 20.0, 200.0]]
    );
}

#[test]
fn a_plain_input_meets_a_traced_weight() {
    let x = tensor![[1.0, 2.0, 4.0]];
    let layer = (tensor![[[1.0, -1.0]]], tensor![1.5]);
    let (_, slopes) = value_and_grad(&layer, |(w, bias)| {
        x.conv1d_with(w, bias, Activation::LeakyRelu(0.5), window![]).sum()
    });
    assert_eq!(slopes, (tensor![[[2.0, 4.0]]], tensor![1.5]));
}
