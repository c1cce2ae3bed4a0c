//! The loop that feeds every elementwise kernel.
//!
//! A kernel sees only contiguous slices. Strides, broadcasting, threads and the reuse of an operand's buffer
//! are handled here, in code that is compiled once for all dtypes.

use smallvec::SmallVec;

use super::kernel::{BLOCK, Kernel};
use super::tiles;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::nest::{Axis, MAX_OPERANDS, Nest, Positions, for_each_box};
use crate::storage::{Layout, Output, Scratch, Slice, with_carrier};

/// Applies `kernel` to one, two or three arrays of one shape, giving a new array of `dtype`.
pub(crate) fn map(
    inputs: &[&Array<Cpu>],
    dtype: DType,
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<Array<Cpu>> {
    Array::build(dtype, inputs[0].dims(), |output| fill(inputs, cost, kernel, output))
}

/// As [`map`] on two arrays, if `b` is constant along long contiguous rows of `a`. The kernel gets one element of `b`.
pub(crate) fn map_by_number(
    a: &Array<Cpu>,
    b: &Array<Cpu>,
    dtype: DType,
    kernel: &Kernel<'_>,
) -> Option<Result<Array<Cpu>>> {
    let nest: Nest = Nest::new(&[&a.layout, &b.layout], 0..a.rank());
    nest.axes
        .last()
        .filter(|row| row.strides[..2] == [1, 0] && row.len >= tiles::LONG_ROW / 2 && a.len() != 0)?;
    let units = Units { count: a.len(), len: 1, work: Cost::LIGHT.of_bytes(a.len(), a.dtype) };
    Some(Array::build(dtype, a.dims(), |output| {
        units.fill(output, &|range, output| {
            for_each_box(&nest.axes, nest.origin, range, &mut |axes, origin| {
                let (row, outer) = axes.split_last().unwrap_or((&Axis::UNIT, &[]));
                for [in_a, in_b, _] in Positions::all(outer, origin) {
                    kernel(&[a.buffer.values().part(in_a, row.len), b.buffer.values().part(in_b, 1)], output);
                }
            });
            Ok(())
        })
    }))
}

/// As [`map`] on one array, whose buffer becomes the result if it can.
pub(crate) fn map_owned(
    mut x: Array<Cpu>,
    dtype: DType,
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<Array<Cpu>> {
    if dtype != x.dtype || !is_reusable(&x) {
        return map(&[&x], dtype, cost, kernel);
    }
    update(&mut x, &[], cost, &|_, output| on_old_values(kernel, 0, &[], output))?;
    Ok(x)
}

/// Whether results can replace the elements of `x`, and would not keep a much larger buffer alive.
#[inline]
pub(crate) fn is_reusable(x: &Array<Cpu>) -> bool {
    x.dtype != DType::String && x.buffer.is_writable() && x.layout.is_contiguous() && !x.is_small_part()
}

/// Replaces the elements of `target`, which [`is_reusable`]. The kernel finds the old ones in its output;
/// with no `others`, it takes all that remain there.
pub(crate) fn update(
    target: &mut Array<Cpu>,
    others: &[&Array<Cpu>],
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<()> {
    let range = target.layout.offset..target.layout.offset + target.len();
    if range.is_empty() {
        return Ok(());
    }
    target.buffer.overwrite(range, |output| fill(others, cost, kernel, output))
}

/// Runs `kernel` with the output's old values as its operand at `position`, among `others`.
pub(crate) fn on_old_values(
    kernel: &Kernel<'_>,
    position: usize,
    others: &[Slice<'_>],
    output: &mut Output<'_>,
) {
    let len = others.first().map_or(output.remaining(), |other| other.len());
    let mut scratch = Scratch::new(output.dtype());
    for first in (0..len).step_by(BLOCK) {
        let len = BLOCK.min(len - first);
        let old = scratch.refill(len, |copy| copy.copy_from(output.old_values().part(0, len)));
        let mut inputs = [old; MAX_OPERANDS];
        for (k, other) in others.iter().enumerate() {
            inputs[k + usize::from(k >= position)] = other.part(first, len);
        }
        kernel(&inputs[..=others.len()], output);
    }
}

/// Appends the results of `kernel` on `inputs`, which are not empty, to `output`.
pub(crate) fn fill(
    inputs: &[&Array<Cpu>],
    cost: Cost,
    kernel: &Kernel<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let (mut buffers, mut layouts) =
        ([Slice::new::<u8>(&[]); MAX_OPERANDS], SmallVec::<[_; MAX_OPERANDS]>::new());
    for (buffer, x) in buffers.iter_mut().zip(inputs) {
        *buffer = x.buffer.values();
        layouts.push(&x.layout);
    }
    fill_from::<MAX_OPERANDS>(&buffers[..inputs.len()], &layouts, cost, kernel, output)
}

/// As [`fill`], on up to `N` operands.
pub(crate) fn fill_from<const N: usize>(
    buffers: &[Slice<'_>],
    layouts: &[&Layout],
    cost: Cost,
    kernel: &Kernel<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let count = layouts.first().map_or(output.remaining(), |layout| layout.len());
    // Memory sets the pace of a light kernel, so narrow elements take less time.
    let widest = buffers
        .iter()
        .map(|buffer| buffer.dtype())
        .fold(output.dtype(), |a, b| if a.element_size() < b.element_size() { b } else { a });
    let units = Units {
        count,
        len: 1,
        work: if cost.0 == 1 { cost.of_bytes(count, widest) } else { cost.of(count) },
    };
    if layouts.iter().all(|layout| layout.is_contiguous()) {
        return units.fill(output, &|range, output| {
            let mut slices = [Slice::new::<u8>(&[]); N];
            for ((slice, buffer), layout) in slices.iter_mut().zip(buffers).zip(layouts) {
                *slice = buffer.part(layout.offset + range.start, range.len());
            }
            kernel(&slices[..buffers.len()], output);
            Ok(())
        });
    }
    if let [others @ .., last] = layouts
        && count <= BLOCK / 2
        && last.strides.iter().all(|&stride| stride == 0)
        && others.iter().all(|layout| layout.is_contiguous())
    {
        with_number::<N>(buffers, layouts, kernel, output);
        return Ok(());
    }
    let nest = Nest::<N>::of(layouts, 0..layouts[0].dims.len());
    units.fill(output, &|range, output| {
        for_each_box(&nest.axes, nest.origin, range, &mut |axes, origin| {
            tiles::run(buffers, axes, origin, kernel, output);
        });
        Ok(())
    })
}

/// Small contiguous operands and then one broadcast number: a case too common to pay for tiling.
#[inline(never)]
fn with_number<const N: usize>(
    buffers: &[Slice<'_>],
    layouts: &[&Layout],
    kernel: &Kernel<'_>,
    output: &mut Output<'_>,
) {
    let last = buffers.len() - 1;
    let (number, len) = (buffers[last], layouts[last].len());
    let mut scratch = Scratch::new(number.dtype());
    let copies = repeated(number.part(layouts[last].offset, 1), len, &mut scratch);
    let mut slices = [copies; N];
    (0..last).for_each(|k| slices[k] = buffers[k].part(layouts[k].offset, len));
    kernel(&slices[..=last], output);
}

/// Fills `scratch` with `len` copies of one value.
pub(crate) fn repeated<'a>(value: Slice<'_>, len: usize, scratch: &'a mut Scratch) -> Slice<'a> {
    scratch.refill(len, |copies| {
        with_carrier!(value.dtype(), T => {
            let value = T::clone(&value.get()[0]);
            copies.writer().extend(std::iter::repeat_n(value, len));
        });
    })
}
