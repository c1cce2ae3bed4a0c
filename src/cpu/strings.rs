//! Refusing a result of strings whose text would not fit in memory.
//!
//! Each string is an allocation of its own, and one that fails aborts the program. So before an op clones any,
//! the allocator is asked once for all that they will take. For other dtypes these checks do nothing.

use crate::backend::{Array, Cpu, resolve_index};
use crate::dtype::{BinaryOp, DType};
use crate::error::{Result, ensure};
use crate::storage::{AxisSet, Span};

/// Memory that cannot spare this much cannot run the rest of a program either.
const SMALL_BYTES: u128 = 16 << 20;

/// What a copy of a string takes on the heap, with an allocator's rounding and header.
fn heap_bytes(text: &str) -> u128 {
    if text.is_empty() { 0 } else { (text.len() as u128 + 8).next_multiple_of(16).max(32) }
}

/// The heap bytes of a copy of `x`, reading the elements of a broadcast once.
fn text_bytes(x: &Array<Cpu>) -> u128 {
    let once = x.distinct();
    once.elements::<String>().map(|text| heap_bytes(text)).sum::<u128>()
        * (x.len() / once.len().max(1)) as u128
}

/// Checks that there is room for `len` strings. Their `text` is measured only if there is room for empty ones.
fn check(len: usize, text: impl FnOnce() -> u128) -> Result<()> {
    let check_room = |bytes: u128| {
        let mut trial = Vec::<u8>::new();
        let fits = bytes <= SMALL_BYTES
            || usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
        // An allocation that nothing uses may be optimised away.
        std::hint::black_box(&trial);
        ensure!(fits, Memory, "not enough memory for {len} strings, which take at least {bytes} bytes");
        Ok(())
    };
    let handles = len as u128 * size_of::<String>() as u128;
    check_room(handles)?;
    check_room(handles + text())
}

/// For a copy of each of `parts`, which have one dtype.
#[inline]
pub(crate) fn check_copies(parts: &[Array<Cpu>]) -> Result<()> {
    if parts.first().is_none_or(|part| part.dtype != DType::String) {
        return Ok(());
    }
    let len = parts.iter().map(Array::len).fold(0, usize::saturating_add);
    check(len, || parts.iter().map(text_bytes).sum())
}

#[inline]
pub(super) fn check_assign(target: &Array<Cpu>, value: &Array<Cpu>) -> Result<()> {
    if target.dtype != DType::String {
        return Ok(());
    }
    if target.buffer.is_writable() && target.layout.is_contiguous() {
        check_copies(std::slice::from_ref(value))
    } else {
        check_copies(&[target.clone(), value.clone()])
    }
}

#[inline]
pub(super) fn check_binary(op: BinaryOp, a: &Array<Cpu>, b: &Array<Cpu>) -> Result<()> {
    if a.dtype != DType::String {
        return Ok(());
    }
    let chosen =
        |(a, b): (&String, &String)| heap_bytes(if op == BinaryOp::Minimum { a.min(b) } else { a.max(b) });
    check(a.len(), || a.elements().zip(b.elements()).map(chosen).sum())
}

#[inline]
pub(super) fn check_select(mask: &Array<Cpu>, a: &Array<Cpu>, b: &Array<Cpu>) -> Result<()> {
    if a.dtype != DType::String {
        return Ok(());
    }
    let chosen = |(&first, (a, b)): (&bool, (&String, &String))| heap_bytes(if first { a } else { b });
    check(a.len(), || mask.elements().zip(a.elements().zip(b.elements())).map(chosen).sum())
}

/// An index that is out of range counts for nothing, and is left for the op to report.
#[inline]
pub(super) fn check_gather(x: &Array<Cpu>, axis: usize, indices: &Array<Cpu>) -> Result<()> {
    if x.dtype != DType::String || x.len() == 0 {
        return Ok(());
    }
    let indices = indices.distinct().cast(DType::I64)?.broadcast(indices.dims())?;
    let (texts, mut lanes) = (x.buffer.as_slice::<String>(), x.layout.clone());
    let (len, stride) = (lanes.dims[axis], std::mem::take(&mut lanes.strides[axis]));
    lanes.dims.copy_from_slice(indices.dims());
    let taken = |(start, &index): (usize, &i64)| {
        let at = resolve_index(index, len).ok()?;
        Some(heap_bytes(&texts[start.wrapping_add_signed(stride * at as isize)]))
    };
    check(indices.len(), || lanes.offsets().zip(indices.elements()).map_while(taken).sum())
}

/// For an op that holds a copy of one string for each lane along `axes`. The first of each stands for it.
#[inline]
pub(super) fn check_one_of_each_lane(x: &Array<Cpu>, axes: AxisSet) -> Result<()> {
    if x.dtype != DType::String || x.len() == 0 {
        return Ok(());
    }
    check_copies(&[corner(x, axes)])
}

/// For an op that copies a lane along `axis` unless its strings lie side by side. The first stands for all.
#[inline]
pub(super) fn check_lane(x: &Array<Cpu>, axis: usize) -> Result<()> {
    if x.dtype != DType::String || x.len() == 0 || x.layout.strides[axis] == 1 {
        return Ok(());
    }
    check_copies(&[corner(x, (0..x.rank()).filter(|&other| other != axis).collect())])
}

/// `x` at index 0 of each of `axes`.
fn corner(x: &Array<Cpu>, axes: AxisSet) -> Array<Cpu> {
    x.clone().slice(&Vec::from_iter(axes.collapse(x.dims()).iter().map(|&len| Span::new(0, len))))
}
