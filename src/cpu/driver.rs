//! The loop that feeds every elementwise kernel.
//!
//! A kernel sees only contiguous slices. Strides, broadcasting, threads and the reuse of an operand's buffer
//! are handled here, in code that is compiled once for all dtypes.

use super::nest::{MAX_OPERANDS, Nest, for_each_box};
pub(crate) use super::parallel::Cost;
use super::parallel::Units;
use super::tiles;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::{Output, Scratch, Slice, with_carrier};

/// Takes one slice for each operand, all of one length, and appends that many results to the output.
///
/// The slices come in any order, of any length but zero, and on any thread. A kernel reads them with
/// `inputs[0].get::<T>()` and writes through `output.writer::<U>()`.
pub(crate) type Kernel<'a> = dyn Fn(&[Slice<'_>], &mut Output<'_>) + Sync + 'a;

/// A [`Kernel`] with no attributes.
pub(crate) type KernelFn = fn(&[Slice<'_>], &mut Output<'_>);

/// The elements that a kernel's wrapper holds on the stack at a time.
pub(crate) const BLOCK: usize = 512;

/// Applies `kernel` to one, two or three arrays of one shape, giving a new array of `dtype`.
pub(crate) fn map(
    inputs: &[&Array<Cpu>],
    dtype: DType,
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<Array<Cpu>> {
    Array::build(dtype, inputs[0].dims(), |output| fill(inputs, cost, kernel, output))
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

/// Whether results can replace the elements of `x`.
#[inline]
pub(super) fn is_reusable(x: &Array<Cpu>) -> bool {
    x.dtype != DType::String && x.buffer.is_writable() && x.layout.is_contiguous()
}

/// Replaces the elements of `target`, which [`is_reusable`]. The kernel finds the old ones in its output;
/// with no `others`, it takes all that remain there.
pub(super) fn update(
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
pub(super) fn on_old_values(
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
pub(super) fn fill(
    inputs: &[&Array<Cpu>],
    cost: Cost,
    kernel: &Kernel<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let count = inputs.first().map_or(output.remaining(), |x| x.len());
    let units = Units { count, len: 1, work: cost.of(count) };
    let mut buffers = [Slice::new::<u8>(&[]); MAX_OPERANDS];
    buffers.iter_mut().zip(inputs).for_each(|(buffer, x)| *buffer = x.buffer.values());
    if inputs.iter().all(|x| x.layout.is_contiguous()) {
        return units.fill(output, &|range, output| {
            let mut slices = buffers;
            for (slice, x) in slices.iter_mut().zip(inputs) {
                *slice = slice.part(x.layout.offset + range.start, range.len());
            }
            kernel(&slices[..inputs.len()], output);
            Ok(())
        });
    }
    if let [others @ .., last] = inputs
        && count <= BLOCK
        && last.layout.strides.iter().all(|&stride| stride == 0)
        && others.iter().all(|x| x.layout.is_contiguous())
    {
        with_number(others, last, kernel, output);
        return Ok(());
    }
    let layouts = [0, 1, 2].map(|k| &inputs[k.min(inputs.len() - 1)].layout);
    let nest = Nest::new(&layouts[..inputs.len()], 0..inputs[0].rank());
    units.fill(output, &|range, output| {
        for_each_box(&nest.axes, nest.origin, range, &mut |axes, origin| {
            tiles::run(&buffers[..inputs.len()], axes, origin, kernel, output);
        });
        Ok(())
    })
}

/// Small contiguous operands and then one broadcast number: a case too common to pay for tiling.
#[inline(never)]
fn with_number(others: &[&Array<Cpu>], number: &Array<Cpu>, kernel: &Kernel<'_>, output: &mut Output<'_>) {
    let len = number.len();
    let mut scratch = Scratch::new(number.dtype);
    let copies = scratch.refill(len, |copies| {
        with_carrier!(number.dtype, T => {
            let value = &number.buffer.values().get::<T>()[number.layout.offset];
            copies.writer().extend((0..len).map(|_| T::clone(value)));
        });
    });
    let mut slices = [copies; MAX_OPERANDS];
    for (slice, x) in slices.iter_mut().zip(others) {
        *slice = x.buffer.values().part(x.layout.offset, len);
    }
    kernel(&slices[..=others.len()], output);
}
