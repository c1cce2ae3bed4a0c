//! Keeping what a mask selects, with no branch on its elements.

use crate::backend::{Array, Cpu};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;
use crate::math::Unsigned;
use crate::storage::{Output, infallible};

/// So many elements are sifted on the stack at a time.
const BLOCK: usize = 256;

/// The elements of a vector, not of strings, at which a mask of its length is true.
pub(crate) fn filter(x: Array<Cpu>, mask: Array<Cpu>) -> Result<Array<Cpu>> {
    let x = x.contiguous()?;
    let values = x.buffer.values().part(x.layout.offset, x.len());
    with_mask(mask, x.dtype, &|mask, output| {
        with_dtype!(x.dtype.carrier(), T in [Bool U8 U16 U32 U64 C64 C128] => {
            sift(mask, output, |start| values.get::<T>()[start..].iter().copied());
        });
    })
}

/// The row-major positions of a mask's true elements, as `i64`.
pub(crate) fn true_positions(mask: Array<Cpu>) -> Result<Array<Cpu>> {
    with_mask(mask, DType::I64, &|mask, output| sift(mask, output, |start| start as i64..))
}

/// The index of each of a mask's true elements, one in each row, as `i64`.
pub(crate) fn coordinates(mask: Array<Cpu>) -> Result<Array<Cpu>> {
    let (positions, rank) = (true_positions(mask.clone())?, mask.rank());
    let dims = [positions.len(), rank];
    if rank == 1 {
        return positions.reshape(&dims);
    }
    let fill = infallible(|output| {
        let (mut writer, mut rest) = (output.writer::<u64>(), [0; BLOCK]);
        for block in positions.as_slice::<i64>().unwrap_or_default().chunks(BLOCK) {
            rest.iter_mut().zip(block).for_each(|(rest, &position)| *rest = position as u64);
            let slots = writer.slots(block.len() * rank);
            for (axis, &len) in mask.dims().iter().enumerate().rev().filter(|&(_, &len)| len > 1) {
                let divisor = u64::divisor(len as u64);
                for (index, rest) in rest[..block.len()].iter_mut().enumerate() {
                    let outer = rest.over(divisor);
                    (slots[index * rank + axis], *rest) = (*rest - outer * len as u64, outer);
                }
            }
        }
    });
    Array::build(DType::I64, &dims, fill)
}

/// Builds a vector with an element for each that is true in `mask`.
fn with_mask(mask: Array<Cpu>, dtype: DType, fill: &dyn Fn(&[bool], &mut Output<'_>)) -> Result<Array<Cpu>> {
    let mask = mask.contiguous()?;
    let mask: &[bool] = mask.as_slice().unwrap_or_default();
    Array::build(dtype, &[mask.chunks(128).map(count).sum()], infallible(|output| fill(mask, output)))
}

/// Counting up to 255 in bytes takes a whole register of elements at a time.
#[inline(always)]
fn count(mask: &[bool]) -> usize {
    mask.iter().fold(0u8, |count, &set| count.wrapping_add(set.into())).into()
}

/// Writes every value to the next free slot, which only a true element of the mask then keeps.
#[inline(always)]
fn sift<T: Element + Copy, I: Iterator<Item = T>>(
    mask: &[bool],
    output: &mut Output<'_>,
    values_from: impl Fn(usize) -> I,
) {
    let (mut writer, mut block) = (output.writer(), [T::default(); BLOCK]);
    for (start, mask) in (0..).step_by(BLOCK).zip(mask.chunks(BLOCK)) {
        if !mask.iter().fold(false, |any, &set| any | set) {
            continue;
        }
        let mut kept = 0;
        for (&set, value) in mask.iter().zip(values_from(start)) {
            block[kept % BLOCK] = value;
            kept += usize::from(set);
        }
        writer.extend_from_slice(&block[..kept]);
    }
}
