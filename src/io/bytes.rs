//! Numbers and `bool`s to and from their bytes.

use std::io::Read;

use super::file::failed;
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, with_dtype};
use crate::error::{Result, error};
use crate::storage::{Buffer, Layout, count};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// The bytes that the elements of a shape from outside take, at `size` each.
pub(super) fn byte_len(dims: &[usize], size: usize) -> Result<u64> {
    Layout::check_rank(dims.len())?;
    let len = (count(dims)? as u64).checked_mul(size as u64);
    len.ok_or_else(|| error!(Memory, "the byte count of shape {dims:?} overflows"))
}

/// Reads row-major elements straight into their buffer. The caller has checked that `input` holds them.
pub(super) fn read(
    input: &mut dyn Read,
    dtype: DType,
    dims: &[usize],
    order: ByteOrder,
) -> Result<Array<Cpu>> {
    if dtype == DType::Bool {
        return read_bools(input, dims);
    }
    let (buffer, layout) = Buffer::zeroed(dtype, dims)?;
    let mut array = Array { buffer, dtype, layout };
    let bytes: &mut [u8] = with_dtype!(dtype, T in number => {
        bytemuck::cast_slice_mut(array.as_mut_slice::<T>().expect("a fresh buffer is writable"))
    });
    input.read_exact(bytes).map_err(failed)?;
    if order != ByteOrder::NATIVE {
        swap(bytes, dtype);
    }
    Ok(array)
}

/// Any byte but 0 is `true`, as in NumPy. Only 0 and 1 are valid `bool`s, so the bytes are never cast.
fn read_bools(input: &mut dyn Read, dims: &[usize]) -> Result<Array<Cpu>> {
    const CHUNK: usize = 1 << 16;
    Array::build(DType::Bool, dims, |output| {
        let mut chunk = vec![0; output.remaining().min(CHUNK)];
        while output.remaining() > 0 {
            chunk.truncate(output.remaining());
            input.read_exact(&mut chunk).map_err(failed)?;
            output.writer().extend(chunk.iter().map(|&byte| byte != 0));
        }
        Ok(())
    })
}

/// Reverses the bytes of each number, or of each part of a complex one.
fn swap(bytes: &mut [u8], dtype: DType) {
    fn reverse_each<const N: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|number| number.reverse());
    }
    match dtype.element_size() / if dtype.is_complex() { 2 } else { 1 } {
        2 => reverse_each::<2>(bytes),
        4 => reverse_each::<4>(bytes),
        8 => reverse_each::<8>(bytes),
        _ => {}
    }
}

/// Writes the elements in row-major order, little-endian. A strided array is copied a block at a time.
#[cfg(any(feature = "npy", feature = "safetensors"))]
pub(super) fn write(output: &mut dyn std::io::Write, array: &Array<Cpu>) -> Result<()> {
    use super::file::unusable;

    const BLOCK: usize = 1 << 20;
    let in_order = array.layout.is_contiguous() && ByteOrder::NATIVE == ByteOrder::Little;
    if !in_order && array.len() > BLOCK {
        let axis = array.dims().iter().position(|&len| len > 1).expect("there are several elements");
        let len = array.dims()[axis];
        let step = (BLOCK / (array.len() / len)).max(1);
        let block = |start: usize| array.clone().narrow(axis, start, step.min(len - start));
        return (0..len).step_by(step).try_for_each(|start| write(output, &block(start)));
    }
    let array = array.clone().contiguous()?;
    let bytes: &[u8] = with_dtype!(array.dtype, T in numeric => {
        bytemuck::cast_slice(array.as_slice::<T>().expect("it is contiguous"))
    });
    if ByteOrder::NATIVE == ByteOrder::Little {
        return output.write_all(bytes).map_err(unusable);
    }
    let mut swapped = bytes.to_vec();
    swap(&mut swapped, array.dtype);
    output.write_all(&swapped).map_err(unusable)
}
