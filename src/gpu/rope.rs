//! `rope`, with an invocation for each element.

use super::device::Gpu;
use super::shader::{GROUP, Shader};
use crate::backend::Array;
use crate::backend::rope::{Pairing, Rotation};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::storage::nest::Nest;

pub(super) fn rotate(rotation: Rotation, &[x, table]: &[&Array<Gpu>; 2]) -> Result<Array<Gpu>> {
    let (last, result) = (x.rank() - 1, x.backend().blank(x.dtype, x.dims())?);
    let mut shader = Shader::new(x.backend());
    shader.output(&result);
    let (read, read_table) = (shader.input(x)?, shader.input(table)?);
    let [len, turned, count] =
        [x.dims()[last], table.dims()[last] / 2, x.len()].map(|value| shader.number(value));
    let (step, sign) =
        (shader.stride(x.layout.strides[last]), shader.constant(Scalar::Float(rotation.sign()), DType::F32));
    let partner = match rotation.pairing {
        Pairing::Halves => format!("(k + {turned} / 2u) % {turned}"),
        Pairing::Neighbours => "(k ^ 1u)".to_owned(),
    };
    let starts = shader.positions(&Nest::new(&[&x.layout, &table.layout], 0..last).axes, 2, "row");
    let turn = format!(
        "let start = {}; let angle = {} + k;
        let own = {read}(start + k * {step});
        if k >= {turned} {{ return own; }}
        return own * {read_table}(angle) + {read}(start + {partner} * {step}) * {read_table}(angle + {turned}) * {sign};",
        starts[0], starts[1]
    );
    shader.function("turned(row: u32, k: u32) -> f32", &turn);
    let body = format!(
        "let index = group * {GROUP}u + thread; if index < {count} {{ write(index, turned(index / {len}, index % {len})); }}"
    );
    shader.run(x.len().div_ceil(GROUP), &body).map(|()| result)
}
