//! What the shaders of convolution and pooling share. They count along the three spatial axes in a `vec3<u32>`.
//!
//! Positions wrap, so one in the padding before the input is too large, as one after it is.

use super::device::Gpu;
use super::shader::{Shader, working_type};
use crate::backend::Array;
use crate::backend::window::WindowAxes;
use crate::error::Result;

/// The most terms that an invocation takes in one loop, for accuracy and for the drivers that cut long loops off.
pub(super) const DEPTH: usize = 1 << 14;

/// Whether the device has the operands' dtypes, and every count and position fits an `i32`.
pub(super) fn fits(inputs: &[&Array<Gpu>], axes: &WindowAxes) -> bool {
    let is_small = |count: usize| i32::try_from(count).is_ok();
    inputs.iter().all(|x| x.backend().has(x.dtype) && is_small(x.len()))
        && axes.iter().all(|axis| {
            is_small(
                (axis.output * axis.stride + axis.size * axis.dilation + axis.pad).saturating_add(axis.input),
            )
        })
}

/// Declares a function of no arguments that gives three numbers.
pub(super) fn declare_triple(shader: &mut Shader<'_>, name: &str, values: [usize; 3]) {
    let values = values.map(|value| shader.number(value)).join(", ");
    shader.declare(format_args!("fn {name}() -> vec3<u32> {{ return vec3({values}); }}"));
}

/// Declares `strides()`, `dilations()`, `pads()`, and `position(window, tap)`.
pub(super) fn declare_axes(shader: &mut Shader<'_>, axes: &WindowAxes) {
    declare_triple(shader, "strides", axes.map(|axis| axis.stride));
    declare_triple(shader, "dilations", axes.map(|axis| axis.dilation));
    declare_triple(shader, "pads", axes.map(|axis| axis.pad));
    shader.declare(
        "fn position(window: vec3<u32>, tap: vec3<u32>) -> vec3<u32> { return window * strides() + tap * dilations() - pads(); }",
    );
}

/// Declares `name(index)`, which splits an index into a place along three axes, in `xyz`, and what is left over, in `w`.
pub(super) fn declare_split(shader: &mut Shader<'_>, name: &str, lengths: [usize; 3]) {
    let mut steps = String::new();
    for (axis, len) in lengths.into_iter().enumerate().rev() {
        let len = shader.number(len);
        steps += &format!("if {len} > 1u {{ place[{axis}] = place.w % {len}; place.w /= {len}; }}\n");
    }
    shader.declare(format_args!(
        "fn {name}(index: u32) -> vec4<u32> {{ var place = vec4(0u, 0u, 0u, index);\n{steps} return place; }}"
    ));
}

/// Declares `name(first, second, place)`, which reads an array of rank 5, and gives zero outside its spatial axes.
pub(super) fn declare_operand(shader: &mut Shader<'_>, name: &str, x: &Array<Gpu>) -> Result<()> {
    let (read, lane) = (shader.input(x)?, working_type(x.dtype));
    let [first, second, depth, height, width] =
        [0, 1, 2, 3, 4].map(|axis| shader.stride(x.layout.strides[axis]));
    declare_triple(shader, &format!("lengths_of_{name}"), [2, 3, 4].map(|axis| x.dims()[axis]));
    shader.declare(format_args!(
        "fn {name}(first: u32, second: u32, place: vec3<u32>) -> {lane} {{
            if any(place >= lengths_of_{name}()) {{ return {lane}(); }}
            return {read}(first * {first} + second * {second} + place.x * {depth} + place.y * {height} + place.z * {width});
        }}"
    ));
    Ok(())
}
