//! Copies between two strided layouts, one plane at a time. Operand 0 is the source and 1 the target.

use fearless_simd::{u8x16, u16x8, u32x4, u64x2};
use num_complex::Complex;

use super::transpose::{Narrow, in_squares};
use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::dtype::Element;
use crate::math::Isa;
use crate::storage::nest::{Axes, Axis, Position, Positions};

/// A row this long repays a call to `memcpy`, or a vector loop's set-up.
const LONG_ROW: usize = 64;

/// Rows and columns are taken this many at a time when one side is walked across its cache lines.
const BLOCK: usize = 64;

/// Copies the elements along `axes`, the last of which has the target's least stride.
pub(crate) fn copy<T: Carrier>(source: &[T], target: &mut [T], axes: &[Axis], origin: Position) {
    match *axes {
        [] => target[origin[1]].clone_from(&source[origin[0]]),
        [columns] => copy_plane(source, target, Axis::UNIT, columns, origin),
        [rows, columns] => copy_plane(source, target, rows, columns, origin),
        [ref outer @ .., columns] => {
            let mut outer = Axes::from_slice(outer);
            let rows = outer.remove(row_axis(&outer, columns));
            for at in Positions::all(&outer, origin) {
                copy_plane(source, target, rows, columns, at);
            }
        }
    }
}

/// The axis that makes the best plane with `columns`.
fn row_axis(outer: &[Axis], columns: Axis) -> usize {
    let last = outer.len() - 1;
    match outer.iter().rposition(|axis| axis.strides[0] == 1 && axis.len >= 4) {
        Some(contiguous) => contiguous,
        None if outer[last].len * columns.len >= BLOCK => last,
        None => (0..=last).max_by_key(|&axis| outer[axis].len).unwrap_or(last),
    }
}

#[inline(never)]
fn copy_plane<T: Carrier>(source: &[T], target: &mut [T], rows: Axis, columns: Axis, origin: Position) {
    let len = columns.len;
    // Many rows such as points or pixels.
    let is_short = (2..=4).contains(&len) && rows.len >= 16;
    let starts = (0..rows.len).map(|row| rows.advance(origin, row));
    match (columns.strides[0], columns.strides[1], len) {
        (1, 1, 17..) => {
            starts.for_each(|[from, to, _]| target[to..][..len].clone_from_slice(&source[from..][..len]));
        }
        (0, 1, LONG_ROW..) => {
            starts.for_each(|[from, to, _]| T::fill(&mut target[to..][..len], &source[from]))
        }
        (-1, 1, 8..) => starts.for_each(|[from, to, _]| {
            let pairs = target[to..][..len].iter_mut().zip(source[from + 1 - len..=from].iter().rev());
            pairs.for_each(|(slot, value)| slot.clone_from(value));
        }),
        (1, 1, _) if is_short && rows.strides[..2] == [-(len as isize), len as isize] => {
            T::mirror(source, target, rows, columns, origin);
        }
        (0 | 1, 1, 16..) => copy_in_pieces::<16, T>(source, target, rows, columns, origin),
        (0 | 1, 1, 8..) => copy_in_pieces::<8, T>(source, target, rows, columns, origin),
        (0 | 1, 1, 4..) => copy_in_pieces::<4, T>(source, target, rows, columns, origin),
        (0 | 1, 1, 3) => copy_in_pieces::<3, T>(source, target, rows, columns, origin),
        (0 | 1, 1, 2) => copy_in_pieces::<2, T>(source, target, rows, columns, origin),
        (_, 1, _) if rows.strides[0] == 1 && rows.len.min(len) >= T::SIDE => {
            T::transpose(source, target, rows, columns, origin);
        }
        (2..5, 1, 16..) => T::thin_out(source, target, rows, columns, origin),
        (_, 1, _) if is_short && rows.strides[..2] == [1, len as isize] => {
            T::interleave(source, target, rows, columns, origin);
        }
        (.., ..8) if rows.len > len => copy_singly(source, target, columns, rows, origin),
        _ => copy_singly(source, target, rows, columns, origin),
    }
}

/// Copies rows of `N` to `2 * N` elements, or fills longer ones, in pieces of `N`. The last may overlap.
#[inline(never)]
fn copy_in_pieces<const N: usize, T: Element>(
    source: &[T],
    target: &mut [T],
    rows: Axis,
    columns: Axis,
    mut at: Position,
) {
    let (last, broadcast) = (columns.len - N, columns.strides[0] == 0);
    if broadcast && last == 0 && rows.strides[..2] == [1, N as isize] {
        let pairs = target[at[1]..].as_chunks_mut::<N>().0.iter_mut().zip(&source[at[0]..][..rows.len]);
        return pairs.for_each(|(row, value)| row.fill(value.clone()));
    }
    for _ in 0..rows.len {
        let row = &mut target[at[1]..][..last + N];
        if broadcast {
            let value = source[at[0]].clone();
            row.as_chunks_mut::<N>().0.iter_mut().for_each(|piece| piece.fill(value.clone()));
            row[last..].fill(value);
        } else {
            let line = &source[at[0]..][..last + N];
            row[..N].clone_from_slice(&line[..N]);
            if last != 0 {
                row[last..].clone_from_slice(&line[last..]);
            }
        }
        at = rows.advance(at, 1);
    }
}

/// Copies one element at a time, with `inner` in the innermost loop.
#[inline(never)]
fn copy_singly<T: Element>(source: &[T], target: &mut [T], outer: Axis, inner: Axis, origin: Position) {
    let block = if outer.len < 8 { 16 * BLOCK } else { BLOCK };
    let [from_step, to_step, _] = inner.strides;
    for first in (0..inner.len).step_by(block) {
        let corner = inner.advance(origin, first);
        for line in 0..outer.len {
            let [mut from, mut to, _] = outer.advance(corner, line);
            let len = block.min(inner.len - first);
            // Reads in a batch overlap, even on a processor that will not move a read ahead of a write.
            for _ in 0..len / 8 {
                let mut batch: [T; 8] = Default::default();
                batch.iter_mut().for_each(|value| value.clone_from(&source[step(&mut from, from_step)]));
                batch.iter_mut().for_each(|value| target[step(&mut to, to_step)] = std::mem::take(value));
            }
            for _ in 0..len % 8 {
                target[step(&mut to, to_step)].clone_from(&source[step(&mut from, from_step)]);
            }
        }
    }
}

/// Copies every `N`th element of each row, in a loop that the compiler vectorises.
#[inline(never)]
fn every_nth<const N: usize, T: Copy>(
    source: &[T],
    target: &mut [T],
    rows: Axis,
    len: usize,
    origin: Position,
) {
    vectorized::<true, _>(
        #[inline(always)]
        || {
            for row in 0..rows.len {
                let [from, to, _] = rows.advance(origin, row);
                let (last, slots) = target[to..][..len].split_last_mut().expect("the row is not empty");
                let (groups, rest) = source[from..].split_at((len - 1) * N);
                // Memory sets the pace for wide elements, and shuffling for narrow ones.
                let prefetched = if size_of::<T>() >= 4 { slots.len() / 32 * 32 } else { 0 };
                let ((blocks, slots), (sources, groups)) =
                    (slots.split_at_mut(prefetched), groups.as_chunks::<N>().0.split_at(prefetched));
                for (block, groups) in
                    blocks.as_chunks_mut::<32>().0.iter_mut().zip(sources.as_chunks::<32>().0)
                {
                    prefetch_next_page(groups.as_ptr(), groups.len());
                    *block = std::array::from_fn(
                        #[inline(always)]
                        |k| groups[k][0],
                    );
                }
                slots.iter_mut().zip(groups).for_each(|(slot, group)| *slot = group[0]);
                *last = rest[0];
            }
        },
    );
}

/// Copies `N` contiguous columns into rows that lie end to end, in a loop that the compiler vectorises.
#[inline(never)]
fn interleave<const N: usize, T: Copy>(
    source: &[T],
    target: &mut [T],
    len: usize,
    columns: Axis,
    origin: Position,
) {
    let lines: [&[T]; N] = std::array::from_fn(|column| &source[columns.advance(origin, column)[0]..][..len]);
    let rows = &mut target[origin[1]..].as_chunks_mut::<N>().0[..len];
    vectorized::<true, _>(
        #[inline(always)]
        move || {
            let lines = lines.map(|line| &line[..rows.len()]);
            for (index, row) in rows.iter_mut().enumerate() {
                *row = lines.map(|line| line[index]);
            }
        },
    );
}

/// Copies rows of `N` that lie end to end, last row first, in a loop that the compiler vectorises.
#[inline(never)]
fn mirror<const N: usize, T: Copy>(source: &[T], target: &mut [T], len: usize, [from, to, _]: Position) {
    let (rows, slots) = (
        source[from + N - len * N..from + N].as_chunks::<N>().0,
        target[to..][..len * N].as_chunks_mut::<N>().0,
    );
    vectorized::<true, _>(
        #[inline(always)]
        move || {
            for (slot, row) in slots.iter_mut().zip(rows.iter().rev()) {
                // Moving each element on its own shows the compiler their type.
                slot.iter_mut().zip(row).for_each(|(slot, &x)| *slot = x);
            }
        },
    );
}

/// Returns `position`, and moves it on.
#[inline(always)]
fn step(position: &mut usize, stride: isize) -> usize {
    std::mem::replace(position, position.wrapping_add_signed(stride))
}

/// The types that `with_carrier!` names. The unsigned integers move in vector registers.
pub(crate) trait Carrier: Element {
    /// The least side of a plane that [`Self::transpose`] takes.
    const SIDE: usize = usize::MAX;

    /// Copies a plane that is contiguous along `rows` in the source, and along `columns` in the target.
    fn transpose(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
        copy_singly(source, target, rows, columns, origin);
    }

    /// Copies a plane whose columns are 2 to 4 apart in the source, and side by side in the target.
    fn thin_out(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
        copy_singly(source, target, rows, columns, origin);
    }

    /// Copies 2 to 4 columns that are contiguous in the source to a contiguous plane.
    fn interleave(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
        copy_singly(source, target, columns, rows, origin);
    }

    /// Copies contiguous rows of 2 to 4 elements, which run backward in the source, to a contiguous plane.
    fn mirror(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
        copy_singly(source, target, columns, rows, origin);
    }

    fn fill(target: &mut [Self], value: &Self) {
        target.fill(value.clone());
    }
}

impl Carrier for bool {}
impl Carrier for Complex<f32> {}
impl Carrier for Complex<f64> {}
impl Carrier for String {}

macro_rules! in_registers {
    ($($type:ty: $register:ident $side:literal $(or $wide_side:literal $float:ty)?),+) => {$(
        impl Carrier for $type {
            const SIDE: usize = $side;

            fn transpose(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
                // Only AVX-512 shuffles a whole register in one step.
                $(#[cfg(target_arch = "x86_64")]
                if let crate::cpu::machine::isa::Level::Avx512(isa) = crate::cpu::machine::isa::level()
                    && rows.len.min(columns.len) >= $wide_side
                {
                    type Wide = crate::math::Native<$float, crate::math::Avx512>;
                    let (source, len) = (crate::storage::Slice::new(source).get(), target.len());
                    return crate::storage::Output::overwrite(target, |target| isa.enable(#[inline(always)] || {
                        in_squares::<$wide_side, Wide>(isa, source, target.writer().slots(len), [rows, columns], origin);
                    }));
                })?
                dispatch!(isa => {
                    in_squares::<$side, Narrow<_, $register<_>>>(isa.portable(), source, target, [rows, columns], origin);
                });
            }

            fn thin_out(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
                let copy = [every_nth::<2, Self>, every_nth::<3, Self>, every_nth::<4, Self>];
                copy[columns.strides[0] as usize - 2](source, target, rows, columns.len, origin);
            }

            fn interleave(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
                let copy = [interleave::<2, Self>, interleave::<3, Self>, interleave::<4, Self>];
                copy[columns.len - 2](source, target, rows.len, columns, origin);
            }

            fn mirror(source: &[Self], target: &mut [Self], rows: Axis, columns: Axis, origin: Position) {
                [mirror::<2, Self>, mirror::<3, Self>, mirror::<4, Self>][columns.len - 2](source, target, rows.len, origin);
            }

            fn fill(target: &mut [Self], &value: &Self) {
                vectorized::<{ $side <= 4 }, _>(#[inline(always)] move || target.fill(value));
            }
        }
    )+};
}
in_registers!(u8: u8x16 16, u16: u16x8 8, u32: u32x4 4 or 16 f32, u64: u64x2 2 or 8 f64);
