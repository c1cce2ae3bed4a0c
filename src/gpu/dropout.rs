//! `dropout`, with the hash of `backend::dropout`.

use super::device::Gpu;
use super::elementwise;
use crate::backend::Array;
use crate::backend::dropout::Dropout;
use crate::dtype::{DType, Scalar};
use crate::error::Result;

pub(super) fn apply(dropout: Dropout, inputs: &[&Array<Gpu>; 1]) -> Result<Array<Gpu>> {
    elementwise::map(inputs, DType::F32, &|shader, values| {
        let [a, b] = Dropout::MULTIPLIERS;
        shader.declare(format_args!(
            "fn scramble(x: u32) -> u32 {{
                let y = (x ^ (x >> 16u)) * {a}u; let z = (y ^ (y >> 13u)) * {b}u; return z ^ (z >> 16u);
            }}"
        ));
        let [first, second, last_dropped] =
            [dropout.keys[0], dropout.keys[1], dropout.last_dropped].map(|word| shader.number(word as usize));
        let scale = shader.constant(Scalar::Float(dropout.scale), DType::F32);
        let hash = shader.value(format_args!("scramble(scramble(index + {first}) ^ {second})"));
        shader.value(format_args!("select(0.0, {} * {scale}, {hash} > {last_dropped})", values[0]))
    })
}
