//! Pools against their definition, at sizes that take each of the kernels' paths.

use fastrand::Rng;
use tenshape::prelude::*;
use tenshape::window;

use super::settings::{Settings, channels_last};
use crate::common::layouts::{Dynamic, on_each_backend, samplers, small};
use crate::common::{Recorded, assert_close, assert_same};

on_each_backend!(
    pools_and_their_gradients_follow_the_definition,
    a_max_pool_keeps_nan,
    the_first_of_equal_maxima_takes_the_gradient,
    a_window_of_padding_alone_gives_the_least_value_or_zero,
    every_dtype_is_pooled,
    huge_settings_cost_only_what_the_input_does,
    large_windows_are_accurate,
    empty_inputs_are_pooled,
);

/// For each window of a plane: the row-major positions of its taps that fall on the input, and its divisor.
fn windows(settings: &Settings, lengths: &[usize], outputs: &[usize]) -> Vec<(Vec<usize>, usize)> {
    let mut windows = vec![(vec![0], 1)];
    for (axis, (&len, &(before, after))) in lengths.iter().zip(&settings.pad).enumerate() {
        let along = (0..outputs[axis]).map(|window| {
            let padded = (0..settings.size[axis])
                .map(|tap| window * settings.stride[axis] + tap * settings.dilation[axis]);
            let inside: Vec<_> =
                padded.clone().filter_map(|at| at.checked_sub(before)).filter(|&at| at < len).collect();
            let counted = if settings.exclude_pad {
                inside.len()
            } else {
                padded.filter(|&at| at < before + len + after).count()
            };
            (inside, counted)
        });
        let along: Vec<_> = along.collect();
        let joined = |(outer, count): &(Vec<usize>, usize), (inner, counted): &(Vec<usize>, usize)| {
            (
                outer.iter().flat_map(|outer| inner.iter().map(move |inner| outer * len + inner)).collect(),
                count * counted,
            )
        };
        windows =
            windows.iter().flat_map(|outer| along.iter().map(move |inner| joined(outer, inner))).collect();
    }
    windows
}

/// Checks both pools, and the gradient of each result's product with some weights.
fn check<B: Backend>(settings: &Settings, naive: &Dynamic<f32>, x: &Dynamic<f32, B>, rng: &mut Rng) {
    let (greatest, mean) = (settings.max_pool(x).to_cpu(), settings.avg_pool(x).to_cpu());
    let weights = Tensor::from_fn(mean.dims(), |_| small::<f32>(rng));
    let by_max = value_and_grad(x, |x| (settings.max_pool(x) * &weights).sum()).1.to_cpu();
    let by_mean = value_and_grad(x, |x| (settings.avg_pool(x) * &weights).sum()).1.to_cpu();

    let (values, weights) = (naive.to_vec(), weights.to_vec());
    let (windows, plane_len) =
        (windows(settings, &x.dims()[2..], &mean.dims()[2..]), x.dims()[2..].iter().product());
    let mut expected = [vec![], vec![], vec![0.0; values.len()], vec![0.0; values.len()]];
    for (plane, (values, weights)) in values.chunks(plane_len).zip(weights.chunks(windows.len())).enumerate()
    {
        for ((taps, counted), weight) in windows.iter().zip(weights) {
            let wins = |best: usize, tap: usize| {
                if values[tap] > values[best] || values[tap].is_nan() { tap } else { best }
            };
            let (winner, divisor) = (taps.iter().copied().reduce(wins), (*counted).max(1) as f32);
            expected[0].push(winner.map_or(f32::NEG_INFINITY, |tap| values[tap]));
            expected[1].push(taps.iter().map(|&tap| values[tap]).sum::<f32>() / divisor);
            winner.iter().for_each(|tap| expected[2][plane * plane_len + tap] += weight);
            taps.iter().for_each(|tap| expected[3][plane * plane_len + tap] += weight / divisor);
        }
    }
    for (k, (actual, expected)) in [greatest, mean, by_max, by_mean].iter().zip(expected).enumerate() {
        let expected = Tensor::from_vec(actual.dims(), expected).unwrap();
        assert_close(actual, &expected, 1e-5, format_args!("result {k} of {:?} with {settings:?}", x.dims()));
    }
}

fn pools_and_their_gradients_follow_the_definition(on: &impl Backend) {
    for (number, mut sampler) in samplers(on).enumerate() {
        let rng = &mut sampler.rng;
        let (channels, largest, lengths) = match number % 10 {
            0 => (2, 70, vec![rng.usize(40..300)]),
            1 => (1, 5, vec![rng.usize(4000..9000)]),
            2 => (33, 24, vec![rng.usize(20..70)]),
            3 => (1, 4, vec![rng.usize(60..90), rng.usize(60..90)]),
            4 => (1, 20, vec![rng.usize(1..24), rng.usize(17..40)]),
            5 => (rng.usize(8..40), 3, vec![rng.usize(1..14), rng.usize(1..14)]),
            6 | 7 => (3, 4, vec![rng.usize(1..20), rng.usize(1..40)]),
            _ => (rng.usize(1..12), 3, vec![rng.usize(1..6), rng.usize(1..6), rng.usize(1..12)]),
        };
        let (settings, dims) =
            (Settings::draw(rng, &lengths, largest), [vec![rng.usize(1..=2), channels], lengths].concat());
        let (naive, x) = sampler.pair(&dims, |rng| if rng.u16(..400) == 0 { f32::NAN } else { small(rng) });
        let x = match sampler.rng.u8(..3) {
            0 => x,
            1 => naive.to(on),
            _ => channels_last(&x, 1),
        };
        check(&settings, &naive, &x, &mut sampler.rng);
    }
}

fn a_max_pool_keeps_nan(on: &impl Backend) {
    let y =
        tensor![[1.0, f32::NAN, f32::NEG_INFINITY, f32::NEG_INFINITY]].to(on).max_pool1d(window![size = 2]);
    assert_same(&y.to_cpu(), &tensor![[f32::NAN, f32::NEG_INFINITY]], "max_pool1d");
}

fn the_first_of_equal_maxima_takes_the_gradient(on: &impl Backend) {
    let low = f32::NEG_INFINITY;
    let x = tensor![[[0.0, 7.0, low, low], [7.0, 7.0, low, low]]].to(on);
    let (_, slope) = value_and_grad(&x, |x| x.max_pool2d(window![size = 2]).sum());
    assert_eq!(slope.to_cpu(), tensor![[[0.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, 0.0]]]);
}

fn a_window_of_padding_alone_gives_the_least_value_or_zero(on: &impl Backend) {
    let x = tensor![[3.0, 5.0]].to(on);
    assert_eq!(x.max_pool1d(window![size = 2, pad = [(2, 0)]]).to_cpu(), tensor![[f32::NEG_INFINITY, 5.0]]);
    assert_eq!(x.avg_pool1d(window![size = 2, pad = 2, exclude_pad]).to_cpu(), tensor![[0.0, 4.0, 0.0]]);
}

fn every_dtype_is_pooled(on: &impl Backend) {
    fn integers<T: Integer + Recorded>(on: &impl Backend, least: T, greatest: T) {
        let element = |k: usize| [least + T::one(), greatest - T::one(), least, least, greatest][k % 5];
        let y = Tensor::from_fn(shape![1, 200], |[_, k]| element(k))
            .to(on)
            .max_pool1d(window![size = 2, pad = [(2, 0)]]);
        let expected = |k: usize| if k == 0 { least } else { element(2 * k - 2).max(element(2 * k - 1)) };
        assert_same(&y.to_cpu(), &Tensor::from_fn(shape![1, 101], |[_, k]| expected(k)), T::NAME);
    }
    macro_rules! each {
        ($($T:ident)+) => { $(integers(on, $T::MIN, $T::MAX);)+ };
    }
    each!(u8 i8 u16 i16 u32 i32 u64 i64);
    assert_eq!(tensor![u8: [255, 254]].to(on).avg_pool1d(window![size = 2]).to_cpu(), tensor![[254.5]]);

    // These sums overflow `f16`, and stall in `bf16`.
    let x = Tensor::full(shape![1, 1000], 100.0f32).to(on);
    assert_eq!(x.cast::<f16>().avg_pool1d(window![size = 1000]).cast::<f32>().to_cpu(), tensor![[100.0]]);
    assert_eq!(x.cast::<bf16>().avg_pool1d(window![size = 1000]).cast::<f32>().to_cpu(), tensor![[100.0]]);
    let halves = tensor![[1.0, 3.0, 2.0, 0.5]].cast::<f16>().to(on);
    let (value, slope) = value_and_grad(&halves, |x| x.max_pool1d(window![size = 2, stride = 1]).sum());
    assert_eq!(
        (value.to_cpu().item().to_f32(), slope.cast::<f32>().to_cpu()),
        (8.0, tensor![[0.0, 2.0, 1.0, 0.0]])
    );
}

fn huge_settings_cost_only_what_the_input_does(on: &impl Backend) {
    let (x, huge) = (tensor![[1.0, 4.0, 2.0]].to(on), usize::MAX / 16);
    assert_eq!(x.max_pool1d(window![size = 2, stride = usize::MAX]).to_cpu(), tensor![[4.0]]);
    assert_eq!(x.max_pool1d(window![size = 1, dilation = usize::MAX]).to_cpu(), x.to_cpu());
    assert_eq!(x.max_pool1d(window![size = huge, stride = 1, pad = same]).to_cpu(), tensor![[4.0, 4.0, 4.0]]);
    assert_eq!(x.max_pool1d(window![size = 3, stride = 1, dilation = huge, pad = same]).to_cpu(), x.to_cpu());
    let (value, slope) = value_and_grad(&x, |x| {
        let halves = x.avg_pool1d(window![size = huge, pad = huge - 1, exclude_pad]);
        halves.sum() + x.max_pool1d(window![size = huge, pad = huge - 1]).sum()
    });
    assert_eq!((value.to_cpu().item(), slope.to_cpu()), (9.0, tensor![[2.0, 1.5, 0.5]]));
}

fn large_windows_are_accurate(on: &impl Backend) {
    let x = Tensor::from_fn(shape![1, 300, 300], |[_, y, x]| 0.1 + (x + y) as f32 / 598.0).to(on);
    let (mean, slope) = value_and_grad(&x, |x| x.avg_pool2d(window![size = 300]).sum());
    assert_close(&mean.to_cpu(), &Tensor::scalar(0.6), 1e-6, "the mean");
    assert_close(&(slope * 90_000.0).to_cpu(), &Tensor::ones(shape![1, 300, 300]), 1e-6, "its gradient");
    let (greatest, slope) = value_and_grad(&x, |x| x.max_pool2d(window![size = 300]).sum());
    assert_eq!(
        (greatest.to_cpu().item(), slope.to_cpu()[[0, 299, 299]], slope.sum().to_cpu().item()),
        (1.1, 1.0, 1.0)
    );
    let long = Tensor::full(shape![1, 400_000], 0.1f32).to(on).avg_pool1d(window![size = 400_000]);
    assert_close(&long.to_cpu(), &tensor![[0.1]], 1e-6, "a long mean");
}

fn empty_inputs_are_pooled(on: &impl Backend) {
    for (dims, expected) in
        [([0, 3, 4, 4], [0, 3, 3, 3]), ([2, 0, 4, 4], [2, 0, 3, 3]), ([1, 2, 0, 4], [1, 2, 1, 3])]
    {
        let x = Tensor::<f32, _>::ones(dims.to_vec()).to(on);
        assert_eq!(
            x.avg_pool2d(window![size = 2, pad = 1]).to_cpu(),
            Tensor::<f32, _>::zeros(expected.to_vec())
        );
        let low = Tensor::full(expected.to_vec(), f32::NEG_INFINITY);
        assert_eq!(x.max_pool2d(window![size = 2, pad = 1]).to_cpu(), low);
        let both = |x: &Dynamic<f32, _>| {
            (x.max_pool2d(window![size = 2, pad = 1]) + x.avg_pool2d(window![size = 2, pad = 1])).sum()
        };
        assert_eq!(value_and_grad(&x, both).1.dims(), dims);
    }
}

#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
#[test]
fn threads_change_no_bits() {
    let rng = &mut Rng::with_seed(0);
    for dims in [vec![1, 2, 33_001], vec![1, 5, 131, 103], vec![1, 17, 61, 65], vec![2, 3, 19, 23, 27]] {
        let x = Tensor::from_fn(dims.clone(), |_| rng.f32());
        for x in [channels_last(&x, 1), x] {
            let settings = Settings::draw(rng, &dims[2..], if dims.len() == 3 { 24 } else { 4 });
            let loss = |x: &Dynamic<f32, _>| (settings.max_pool(x).relu() * settings.avg_pool(x)).sum();
            let [one, three] =
                [1, 3].map(|threads| crate::common::on_threads(threads, || value_and_grad(&x, loss)));
            assert!(one == three, "{dims:?} with {settings:?}");
        }
    }
}

#[test]
fn a_window_may_span_the_padding_of_an_axis_of_length_1() {
    let row = Tensor::from_fn(shape![1, 1, 5000], |[_, _, x]| (x % 7) as f32);
    let flat = row.slice(s![.., 0]);
    let (loss, slope) = value_and_grad(&row, |x| x.max_pool2d(window![size = 3, stride = 2, pad = 1]).sum());
    let expected = value_and_grad(&flat, |x| x.max_pool1d(window![size = 3, stride = 2, pad = 1]).sum());
    assert_eq!((loss, slope.to_vec()), (expected.0, expected.1.to_vec()));
    let means = row.avg_pool2d(window![size = 3, stride = 3, pad = 1, exclude_pad]).slice(s![.., 0]);
    assert_close!(means, flat.avg_pool1d(window![size = 3, stride = 3, pad = 1, exclude_pad]));
}
