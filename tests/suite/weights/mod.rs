//! Narrow and quantised weights, and their files.

mod blocks;
mod containers;
#[cfg(feature = "gguf")]
mod damaged_gguf;
#[cfg(all(feature = "gguf", not(target_family = "wasm")))]
mod gguf;
mod gradients;
mod linear;
#[cfg(all(feature = "safetensors", not(target_family = "wasm")))]
mod shards;

use tenshape::BlockFormat::{self, *};
use tenshape::Quantized;
use tenshape::prelude::*;

type Matrix<T = f32, B = Cpu> = Tensor<T, shape![Dyn, Dyn], B>;
type Weight = Quantized<shape![Dyn, Dyn]>;

const QUANTIZED: [BlockFormat; 8] = [Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K, Q6_K];
const PLAIN: [BlockFormat; 3] = [F32, F16, BF16];

/// Values between -1 and 1.
fn noise(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut rng = fastrand::Rng::with_seed(seed);
    let values = (0..rows * columns).map(|_| 2.0 * rng.f32() - 1.0);
    Tensor::from_vec(shape![rows, columns], values.collect()).unwrap()
}

fn floats(bytes: &[u8], rows: usize) -> Matrix {
    let (values, columns) = (bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)), 512usize);
    Tensor::from_vec(shape![rows, columns], values.collect()).unwrap()
}

fn bits<S: Shape>(x: &Tensor<f32, S>) -> Vec<u32> {
    x.iter().map(|value| value.to_bits()).collect()
}

fn bytes_of<S: Shape>(weight: &Quantized<S>) -> Vec<u8> {
    Tensor::<u8, DynShape>::try_from(weight.tensors()[0].to_cpu()).unwrap().to_vec()
}

fn weight_of(format: BlockFormat, rows: usize, bytes: &[u8]) -> Weight {
    let columns = bytes.len() / rows / format.block_bytes() * format.block_len();
    Quantized::from_bytes(shape![rows, columns], format, bytes.to_vec()).unwrap()
}

/// What `tests/data/weights/` has for one format.
struct Recorded {
    random: Weight,
    values: Matrix,
    by_llama_cpp: Weight,
}

fn recorded(format: BlockFormat) -> Recorded {
    macro_rules! files {
        ($($name:ident)+) => {
            match format {
                $($name => &include_bytes!(concat!("../../data/weights/", stringify!($name), ".bin"))[..],)+
                _ => panic!("{format} has no file"),
            }
        };
    }
    let file = files!(Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q4_K Q5_K Q6_K);
    let (random, rest) = file.split_at(1024 / format.block_len() * format.block_bytes());
    let (values, by_llama_cpp) = rest.split_at(4096);
    Recorded {
        random: weight_of(format, 2, random),
        values: floats(values, 2),
        by_llama_cpp: weight_of(format, 16, by_llama_cpp),
    }
}

/// Checks the shapes, and that no element misses by more than `bound`.
#[track_caller]
fn assert_within<T: Float, U: Float>(
    found: &Matrix<T>,
    wanted: &Matrix<U>,
    bound: f64,
    case: impl std::fmt::Debug,
) {
    assert_eq!(found.dims(), wanted.dims(), "{case:?}");
    for (at, (found, wanted)) in found.cast::<f64>().iter().zip(&wanted.cast::<f64>()).enumerate() {
        assert!((found - wanted).abs() <= bound, "{case:?}: element {at} is {found}, not {wanted}");
    }
}

/// `x` times the transpose of `weight`, term by term.
fn reference<T: Float, U: Float>(x: &Matrix<T>, weight: &Matrix<U>) -> Matrix<f64> {
    let (rows, columns, len) = (x.dims()[0], weight.dims()[0], x.dims()[1]);
    let (x, weight) = (x.cast::<f64>().to_vec(), weight.cast::<f64>().to_vec());
    let dot = |at: usize| (0..len).map(|k| x[at / columns * len + k] * weight[at % columns * len + k]).sum();
    Tensor::from_vec(shape![rows, columns], (0..rows * columns).map(dot).collect()).unwrap()
}
