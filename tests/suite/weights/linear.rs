//! The values, types and errors of `linear`.

use std::sync::Arc;

use super::*;
use crate::common::layouts::on_each_backend;

on_each_backend!(
    floats_of_any_two_dtypes_meet,
    half_precision_is_multiplied_beside_single,
    every_format_serves_every_backend,
    empty_axes_give_zeros_or_nothing
);

/// Values that rounding to 8 bits keeps: each 32 are a power of two times integers, of which one is 127.
fn exact_input(rows: usize, columns: usize) -> Matrix {
    let mut x = (noise(rows, columns, 4) * 127.0).round().to_vec();
    for (unit, values) in x.chunks_mut(32).enumerate() {
        values[unit % 32] = if unit % 2 == 0 { 127.0 } else { -127.0 };
        values.iter_mut().for_each(|value| *value /= [128.0, 256.0, 512.0][unit % 3]);
    }
    Tensor::from_vec(shape![rows, columns], x).unwrap()
}

/// Any numbers and sub-scales, under factors of either sign.
fn random_weight(format: BlockFormat, rows: usize, columns: usize) -> Weight {
    let (mut rng, size) = (fastrand::Rng::with_seed(5), format.block_bytes());
    let mut bytes = vec![0; rows * columns / format.block_len() * size];
    rng.fill(&mut bytes);
    let places: &[usize] = match format {
        Q6_K => &[208],
        Q8_0 | Q4_0 | Q5_0 => &[0],
        _ => &[0, 2],
    };
    for block in bytes.chunks_mut(size) {
        for &at in places {
            block[at..at + 2].copy_from_slice(&f16::from_f32(rng.f32() - 0.5).to_le_bytes());
        }
    }
    weight_of(format, rows, &bytes)
}

#[test]
fn integer_products_equal_those_of_the_values() {
    for format in QUANTIZED {
        let lengths =
            [32, 64, 96, 160, 256, 512, 576].into_iter().filter(|len| len % format.block_len() == 0);
        for (len, outputs) in lengths.zip([37, 5, 1, 34].into_iter().cycle()) {
            let weight = random_weight(format, outputs, len);
            let values = weight.dequantize();
            let bound = 1e-6 * f64::from(values.abs().sum_axis(1).max().item());
            for rows in [1, 3, 13] {
                let x = exact_input(rows, len);
                assert_within(&x.linear(&weight), &reference(&x, &values), bound, (format, rows, len));
            }
        }
    }
}

#[test]
fn only_inputs_below_double_precision_are_rounded() {
    let x = noise(512, 3, 6).transpose();
    for format in QUANTIZED {
        let weight = noise(9, 512, 7).quantize(format);
        let wanted = reference(&x, &weight.dequantize());
        // Each of 512 terms misses by about 1 / 127 / sqrt(12) / sqrt(3), which adds up to a deviation of 0.03.
        assert_within(&x.linear(&weight), &wanted, 0.15, format);
        assert_within(&x.cast::<f16>().linear(&weight), &wanted, 0.15, format);
        assert_within(&x.cast::<f64>().linear(&weight), &wanted, 1e-12, format);
    }
}

#[test]
fn a_row_that_is_not_finite_spoils_only_itself() {
    let weight = noise(5, 256, 8);
    for (format, rows) in QUANTIZED.into_iter().flat_map(|format| [(format, 3), (format, 13)]) {
        let mut x = noise(rows, 256, 9);
        (x[[0, 40]], x[[2, 255]]) = (f32::NAN, f32::INFINITY);
        let y = x.linear(&weight.quantize(format));
        assert!(
            y.iter().enumerate().all(|(at, y)| y.is_finite() != [0, 2].contains(&(at / 5))),
            "{format}: {y}"
        );
    }
}

#[test]
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
fn the_bits_do_not_depend_on_the_threads() {
    let weight = random_weight(Q4_0, 701, 576);
    for rows in [1, 2, 17] {
        let x = noise(rows, 576, 10);
        let on = |threads| {
            crate::common::on_threads(threads, || [bits(&x.linear(&weight)), bits(&weight.dequantize())])
        };
        assert!(on(1) == on(3), "{rows} rows");
    }
}

fn floats_of_any_two_dtypes_meet<B: Backend>(on: &B) {
    fn check<T: Float, U: Float, B: Backend>(on: &B, bound: f64) {
        for rows in [1, 20] {
            let (x, weight) = (noise(rows, 40, 11).cast::<T>(), noise(40, 19, 12).cast::<U>().transpose());
            let y: Matrix<T, B> = x.to(on).linear(&weight.to(on));
            assert_within(&y.to_cpu(), &reference(&x, &weight), bound, (T::DTYPE, U::DTYPE, rows));
        }
    }
    check::<f32, f32, B>(on, 1e-5);
    check::<f32, f16, B>(on, 1e-5);
    check::<f32, bf16, B>(on, 1e-5);
    check::<f32, f64, B>(on, 1e-6);
    check::<f64, bf16, B>(on, 1e-12);
    check::<f64, f32, B>(on, 1e-12);
    // The results are below 8, and are rounded once.
    check::<f16, f16, B>(on, 0.004);
    check::<f16, bf16, B>(on, 0.004);
    check::<bf16, f32, B>(on, 0.032);
}

fn half_precision_is_multiplied_beside_single<B: Backend>(on: &B) {
    for (rows, len, columns) in [(1, 40, 19), (20, 40, 19), (9, 1100, 9), (3, 0, 2), (1, 1, 1), (65, 5, 66)] {
        let (x, weight) = (noise(rows, len, 13), noise(columns, len, 14).cast::<f16>());
        let (wanted, brain) = (reference(&x, &weight), weight.cast::<bf16>());
        assert_within(
            &x.to(on).matmul(&brain.to(on).transpose()).to_cpu(),
            &reference(&x, &brain),
            1e-4,
            len,
        );
        assert_within(&x.to(on).matmul(&weight.to(on).transpose()).to_cpu(), &wanted, 1e-4, len);
        assert_within(&weight.to(on).matmul(&x.to(on).transpose()).to_cpu(), &wanted.transpose(), 1e-4, len);
    }
}

fn every_format_serves_every_backend<B: Backend>(on: &B) {
    let x = noise(3, 256, 15);
    for format in QUANTIZED.into_iter().chain(PLAIN) {
        let weight = noise(7, 256, 16).to(on).quantize(format);
        assert_eq!(x.to(on).linear(&weight).to_cpu(), x.linear(&weight), "{format}");
        assert_eq!(weight.take(0, &tensor![6, 1].to(on)).to_cpu(), weight.take(0, &tensor![6, 1]));
        if PLAIN.contains(&format) {
            assert_within(&x.linear(&weight), &reference(&x, &weight.dequantize()), 1e-4, format);
        }
    }
}

fn empty_axes_give_zeros_or_nothing<B: Backend>(on: &B) {
    for (rows, len, outputs) in [(0, 32, 3), (2, 0, 3), (2, 32, 0)] {
        let (x, weight) = (noise(rows, len, 0).to(on), noise(outputs, len, 0));
        for y in [
            x.linear(&weight.cast::<f16>()),
            x.linear(&weight.quantize(Q4_0)),
            x.linear(&weight.quantize(BF16)),
        ] {
            assert_eq!(y.to_cpu(), noise(rows, outputs, 0) * 0.0);
        }
    }
}

#[test]
fn the_leading_axes_keep_their_types() {
    axes!(Batch, Hidden);
    fn generic<R: Dim, In: Dim, Out: Dim, T: Float, B: Backend>(
        x: &Tensor<T, shape![R, In], B>,
        weight: &Quantized<shape![Out, In]>,
    ) -> Tensor<T, shape![R, Out], B> {
        x.linear(weight)
    }
    let (x, weight) = (noise(6, 32, 17), noise(4, 32, 18).quantize(Q8_0));
    let wanted = generic(&x, &weight).to_vec();

    let stack = x.reshape(to![Batch = 2, 3, 32]);
    let named: Tensor<f32, shape![Batch, 3, Hidden]> =
        stack.linear(&weight.clone().into_shape::<shape![Hidden, 32]>());
    let loose: Tensor<f32, shape![Batch, 3, Dyn]> = stack.linear(&weight.clone().into_shape::<DynShape>());
    let unranked: Tensor<f32, DynShape> =
        stack.clone().into_shape::<DynShape>().linear(&Arc::new(weight.clone()));
    assert_eq!([named.dims(), loose.dims(), unranked.dims()], [[2, 3, 4]; 3]);
    assert_eq!([named.to_vec(), loose.to_vec(), unranked.to_vec()], [&wanted[..]; 3]);

    let vector: Tensor<f32, shape![3]> =
        tensor![3.0, 4.0].linear(&tensor![[1.0, 0.0], [0.0, 2.0], [1.0, 1.0]]);
    assert_eq!(vector, tensor![3.0, 8.0, 7.0]);
}

#[test]
fn a_misfit_at_run_time_names_both_shapes() {
    let (x, weight) = (noise(2, 48, 0), noise(3, 32, 0));
    let wanted = "linear: a weight of shape [3, 32] does not fit an input of shape [2, 48]: the inner lengths are 32 and 48";
    assert_eq!(x.try_linear(&weight).unwrap_err().to_string(), wanted);
    assert_eq!(x.try_linear(&weight.quantize(Q4_0)).unwrap_err().to_string(), wanted);
    let scalar = Tensor::scalar(1.0f32).into_shape::<DynShape>();
    assert!(x.try_linear(&scalar).unwrap_err().to_string().ends_with("the weight must have two axes"));
    assert!(scalar.try_linear(&weight).unwrap_err().to_string().ends_with("the input has no axis"));
}
