//! Rolling several axes in one pass.

use crate::backend::{Array, Cpu};
use crate::error::Result;
use crate::storage::{Output, Slice, infallible};

/// `moved` has, for each axis, how many positions come back at its start. `x` is not empty, nor of strings.
pub(crate) fn roll(x: Array<Cpu>, moved: &[usize]) -> Result<Array<Cpu>> {
    let (x, rolled) =
        (x.contiguous()?, moved.iter().rposition(|&moved| moved != 0).map_or(0, |axis| axis + 1));
    let elements = x.buffer.values().part(x.layout.offset, x.len());
    Array::build(x.dtype, x.dims(), infallible(|output| append(elements, x.dims(), &moved[..rolled], output)))
}

/// As [`roll`], on row-major elements. The axes past the end of `moved` stay as they are.
pub(crate) fn append(elements: Slice<'_>, dims: &[usize], moved: &[usize], output: &mut Output<'_>) {
    let Some((&own, inner)) = moved.split_first() else { return output.copy_from(elements) };
    let (len, size) = (dims[0], elements.len() / dims[0]);
    for range in [len - own..len, 0..len - own] {
        if inner.is_empty() {
            output.copy_from(elements.part(range.start * size, range.len() * size));
        } else {
            range.for_each(|at| append(elements.part(at * size, size), &dims[1..], inner, output));
        }
    }
}
