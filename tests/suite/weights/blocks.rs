//! Making quantised weights, and reading their values.

use tenshape::ErrorKind;

use super::*;

fn source() -> Matrix {
    floats(include_bytes!("../../data/weights/source.bin"), 16)
}

#[test]
fn values_equal_those_of_the_gguf_package_bit_for_bit() {
    for format in QUANTIZED {
        let Recorded { random, values, .. } = recorded(format);
        assert_eq!((random.format(), random.dims()), (format, &[2, 512][..]));
        assert_eq!(bits(&random.dequantize()), bits(&values), "{format}");
    }
}

#[test]
fn blocks_of_32_are_the_bytes_that_llama_cpp_makes() {
    for format in [Q8_0, Q4_0, Q4_1, Q5_0, Q5_1] {
        assert!(bytes_of(&source().quantize(format)) == bytes_of(&recorded(format).by_llama_cpp), "{format}");
    }
}

#[test]
fn the_k_formats_lose_no_more_than_in_llama_cpp() {
    let errors = |weight: Weight| {
        let squares = (weight.dequantize() - source()).square();
        squares.reshape(to![4, 2048]).mean_axis(1).sqrt().to_vec()
    };
    for format in [Q4_K, Q5_K, Q6_K] {
        let (ours, theirs) = (errors(source().quantize(format)), errors(recorded(format).by_llama_cpp));
        assert!(
            ours.iter().zip(&theirs).all(|(ours, theirs)| *ours <= 1.01 * theirs),
            "{format}: {ours:?}, {theirs:?}"
        );
    }
}

#[test]
fn constant_and_tiny_blocks_keep_their_values() {
    for format in QUANTIZED {
        // A subnormal `f16` scale is rounded by up to 2^-25, which Q8_0 multiplies by 127.
        for (value, bound) in
            [(0.0, 0.0), (3.0, 0.01), (-3.0, 0.01), (1e-5, 127.0 / f64::from(1 << 25)), (1e-40, 1e-30)]
        {
            let x = noise(1, 256, 0) * 0.0 + value as f32;
            assert_within(&x.quantize(format).dequantize(), &x, bound, (format, value));
        }
    }
}

#[test]
fn any_layout_dtype_and_rank_is_quantised_alike() {
    let x = noise(256, 6, 1).cast::<bf16>().transpose();
    for format in QUANTIZED {
        let wanted =
            bytes_of(&Matrix::from_vec(x.shape(), x.cast::<f32>().to_vec()).unwrap().quantize(format));
        assert!(bytes_of(&x.quantize(format)) == wanted, "{format}");
        assert!(bytes_of(&x.cast::<f64>().reshape(to![2, 3, 256]).quantize(format)) == wanted, "{format}");
        for (rows, columns) in [(0, 256), (3, 0)] {
            assert_eq!(noise(rows, columns, 0).quantize(format).dequantize().dims(), [rows, columns]);
        }
    }
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    for format in QUANTIZED {
        for value in [f32::NAN, f32::NEG_INFINITY, 1e12, -1e30, f32::MAX] {
            let mut x = noise(2, 512, 2);
            x[[1, 300]] = value;
            let error = x.try_quantize(format).unwrap_err();
            assert_eq!(
                error.to_string(),
                format!("quantize: {format} cannot hold the value {value:?} at [1, 300]")
            );
        }
    }
    assert_eq!(
        noise(2, 576, 0).try_quantize(Q6_K).unwrap_err().to_string(),
        "quantize: Q6_K needs a last axis that is a multiple of 256, but the shape is [2, 576]"
    );
    assert_eq!(Tensor::scalar(1.0f32).try_quantize(Q8_0).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn a_plain_format_refuses_only_a_value_that_overflows() {
    let refusal = |value: f64, format| {
        let x = tensor![f64: [f64::INFINITY, value], [f64::NAN, 1.0]].transpose();
        x.try_quantize(format).err().map(|error| error.to_string())
    };
    for (format, fits, overflows) in [(F16, 65519.0, 65520.0), (BF16, -3.39e38, -3.4e38), (F32, 3.4e38, 1e39)]
    {
        assert_eq!(refusal(fits, format), None);
        let expected = format!("quantize: {format} cannot hold the value {overflows:?} at [1, 0]");
        assert_eq!(refusal(overflows, format), Some(expected));
    }
    let error = tensor![bf16: 1, 65536].try_quantize(F16).unwrap_err();
    assert_eq!(error.to_string(), "quantize: F16 cannot hold the value 65536.0 at [1]");
}

#[test]
fn bytes_must_fill_the_shape() {
    assert_eq!(
        Quantized::from_bytes(shape![2, 32], Q4_0, vec![0; 35]).unwrap_err().to_string(),
        "from_bytes: shape [2, 32] takes 36 bytes in Q4_0, but 35 were given"
    );
    assert!(Quantized::from_bytes(vec![usize::MAX / 2], F32, vec![]).is_err());
    assert!(Quantized::from_bytes(vec![usize::MAX / 64, 32], Q8_0, vec![]).is_err());
    for (format, bytes) in [(F32, &[0, 0, 0xc0, 0x3f][..]), (F16, &[0, 0x3e]), (BF16, &[0xc0, 0x3f])] {
        assert_eq!(weight_of(format, 1, bytes).dequantize().to_vec(), [1.5]);
    }
}

#[test]
fn take_picks_from_the_values() {
    let ids = tensor![u32: [4, 0, 4], [1, 2, 3]];
    for format in QUANTIZED.into_iter().chain(PLAIN) {
        let table = noise(5, 256, 3).quantize(format).into_shape::<shape![5, 256]>();
        let rows: Tensor<f32, shape![2, 3, 256]> = table.take(Axis::<0>, &ids);
        assert_eq!(rows, table.dequantize().take(Axis::<0>, &ids));
        assert_eq!(table.take(1, &tensor![-1, 7]), table.dequantize().take(1, &tensor![-1, 7]));
        assert_eq!(table.take(0, &Tensor::<i64, _>::zeros(shape![0])).dims(), [0, 256]);
        assert_eq!(table.try_take(0, &tensor![5]).unwrap_err().kind(), ErrorKind::Index);
        assert_eq!(table.try_take(0, &tensor![u64: u64::MAX]).unwrap_err().kind(), ErrorKind::Index);
    }
}

#[test]
fn the_sum_of_a_block_does_not_overflow_half_precision() {
    let block = [&f16::from_f32(0.25).to_le_bytes()[..], &f16::ONE.to_le_bytes(), &[0x80; 16]].concat();
    for rows in [1, 13] {
        let y = (noise(rows, 32, 0) * 0.0 + 4000.0).linear(&weight_of(Q4_1, 1, &block));
        assert_within(&y, &(noise(rows, 1, 0) * 0.0 + 256_000.0), 0.04, rows);
    }
}

#[test]
fn the_high_bits_of_a_block_are_in_their_place() {
    let mut block = [0; 176];
    block[..2].copy_from_slice(&f16::ONE.to_le_bytes());
    block[4..8].fill(1);
    block[12..16].fill(1);
    (block[16], block[48]) = (2, 0x53);
    let mut wanted = noise(1, 256, 0) * 0.0;
    (wanted[[0, 0]], wanted[[0, 32]]) = (3.0, 21.0);
    let weight = weight_of(Q5_K, 1, &block);
    assert_eq!(weight.dequantize(), wanted);
    assert_within(&Matrix::<f32>::eye(256).linear(&weight), &wanted.transpose(), 1e-5, "linear");
}
