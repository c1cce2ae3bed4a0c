//! `concat` and `pad`, which write their result once, a band at a time.

use std::ops::Range;

use super::copy::append;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::strided;
use crate::error::{Result, error};
use crate::storage::nest::{Axis, Nest, Positions, for_each_box};
use crate::storage::{Dims, Layout, Output, Scratch, Slice, Span, View, index_at, with_carrier};

/// The most that is written at a time, out of order. It stays in the first-level cache.
const BAND_BYTES: usize = Scratch::BYTES;

pub(crate) fn concat(parts: &[Array<Cpu>], axis: usize) -> Result<Array<Cpu>> {
    let (dtype, mut dims) = (parts[0].dtype, Dims::from_slice(parts[0].dims()));
    dims[axis] = (parts.iter().try_fold(0usize, |len, part| len.checked_add(part.dims()[axis])))
        .ok_or_else(|| error!(Memory, "the joined length of axis {axis} overflows"))?;
    Array::build(dtype, &dims, |output| append_joined(parts, axis, &dims, output))
}

/// Appends the elements of `parts` joined along `axis`, whose shape is `dims`. There is at least one.
pub(crate) fn append_joined(
    parts: &[Array<Cpu>],
    axis: usize,
    dims: &[usize],
    output: &mut Output<'_>,
) -> Result<()> {
    let dtype = output.dtype();
    let mut parts = parts.iter().filter(|part| part.len() != 0);
    // A row is all that follows one index of the axes before `axis`.
    let (count, len) = (dims[..axis].iter().product(), dims[axis..].iter().product());
    if count == 1 {
        return parts.try_for_each(|part| append(part, output));
    }
    let (parts, units) =
        (parts.collect::<Vec<_>>(), Units { count, len, work: Cost::LIGHT.of_bytes(count * len, dtype) });
    match BAND_BYTES / dtype.element_size() / len {
        height @ 16.. if parts.len() == len => interleave(&parts, units, height, output),
        height @ 5.. => join_short_rows(&parts, dims, units, height, output),
        // Each row of a transposed part would be read across its cache lines.
        _ if count >= 16 && parts.iter().any(|part| axis > 0 && part.layout.strides[axis - 1] == 1) => {
            join_short_rows(&parts, dims, units, 16, output)
        }
        _ => join_long_rows(&parts, units, output),
    }
}

fn readers<'a>(parts: &[&'a Array<Cpu>]) -> Vec<Reader<'a>> {
    parts.iter().map(|part| Reader::new(part, 0..part.rank())).collect()
}

/// Appends each part's share of each row in turn.
fn join_long_rows(parts: &[&Array<Cpu>], units: Units, output: &mut Output<'_>) -> Result<()> {
    let readers = readers(parts);
    units.fill(output, &|rows, output| {
        // Where a part's share of each row is one run, this steps from one to the next.
        let mut shares = Vec::from_iter(readers.iter().map(|reader| {
            let len = reader.nest.len() / units.count;
            (reader, len, reader.runs(len, rows.clone()))
        }));
        for row in rows {
            for (reader, len, runs) in &mut shares {
                match runs.as_mut().and_then(Iterator::next) {
                    Some(start) => output.copy_from(reader.values.part(start, *len)),
                    None => reader.append(row * *len..(row + 1) * *len, output),
                }
            }
        }
        Ok(())
    })
}

/// Each part is one column. They are gathered `height` rows at a time, and then transposed.
fn interleave(parts: &[&Array<Cpu>], units: Units, height: usize, output: &mut Output<'_>) -> Result<()> {
    let readers = readers(parts);
    units.fill(output, &|rows, output| {
        let mut scratch = Scratch::new(output.dtype());
        for first in rows.clone().step_by(height) {
            let band = first..rows.end.min(first + height);
            let columns = scratch.refill(band.len() * units.len, |columns| {
                readers.iter().for_each(|reader| reader.append(band.clone(), columns));
            });
            strided::append(
                columns,
                &[Axis::along(band.len(), 1), Axis::along(units.len, band.len() as isize)],
                0,
                output,
            );
        }
        Ok(())
    })
}

/// Takes `height` rows at a time, and copies each part's columns into them.
fn join_short_rows(
    parts: &[&Array<Cpu>],
    dims: &[usize],
    units: Units,
    height: usize,
    output: &mut Output<'_>,
) -> Result<()> {
    let mut place = Layout::row_major(dims, 0);
    let mut shares = Vec::with_capacity(parts.len());
    for part in parts {
        shares.push((Placed::new(part, &place), part.len() / units.count));
        place.offset += part.len() / units.count;
    }
    units.fill(output, &|rows, output| {
        for first in rows.clone().step_by(height) {
            let end = rows.end.min(first + height);
            let mut pieces = shares.iter().map(|(part, len)| (part, first * len..end * len));
            append_band(first * units.len..end * units.len, None, &mut pieces, output);
        }
        Ok(())
    })
}

/// Places `x` in the `region` of a result of `dims`, and fills the rest with the one element of `background`.
pub(crate) fn pad(
    x: &Array<Cpu>,
    dims: &[usize],
    region: &[Span],
    background: &Array<Cpu>,
) -> Result<Array<Cpu>> {
    Array::build(x.dtype, dims, |output| {
        let (len, band) = (output.remaining(), BAND_BYTES / x.dtype.element_size());
        let part = Placed::new(x, &Layout::row_major(dims, 0).view(View::Slice(region)));
        let background = background.buffer.values().part(background.layout.offset, 1);
        // How many elements of `x` come before a position of the result.
        let before = |position: usize| {
            let (mut count, mut inner) = (0, x.len());
            for (index, span) in index_at(position, dims).into_iter().zip(region) {
                inner /= span.len;
                count += index.saturating_sub(span.start).min(span.len) * inner;
                if !(span.start..span.start + span.len).contains(&index) {
                    break;
                }
            }
            if position == len { x.len() } else { count }
        };
        let is_long = |row: &Axis| row.strides[..2] == [1; 2] && row.len * x.dtype.element_size() >= 128;
        let has_long_rows = part.nest.axes.last().is_some_and(is_long);
        // A band of whole rows takes the fewest copies.
        let unit = dims.iter().rev().scan(1, |unit, len| Some(*unit * len).inspect(|&more| *unit = more));
        let unit = unit.take_while(|&unit| unit <= band).last().unwrap_or(1);
        Units { count: len / unit, len: unit, work: Cost::LIGHT.of_bytes(len, x.dtype) }.fill(
            output,
            &|units, output| {
                for first in units.clone().step_by(band / unit) {
                    let (start, end) = (first * unit, units.end.min(first + band / unit) * unit);
                    let piece = (&part, before(start)..before(end));
                    if has_long_rows {
                        append_between_margins(start..end, background, piece, output);
                    } else {
                        append_band(start..end, Some(background), &mut std::iter::once(piece), output);
                    }
                }
                Ok(())
            },
        )
    })
}

/// An array, and where each of its elements goes in a result.
struct Placed<'a> {
    values: Slice<'a>,
    nest: Nest,
}

impl<'a> Placed<'a> {
    fn new(x: &'a Array<Cpu>, place: &Layout) -> Self {
        Self { values: x.buffer.values(), nest: Nest::new(&[&x.layout, place], 0..x.rank()) }
    }
}

/// Appends a `band` of the result, in which each of the `pieces` has a range of its elements.
fn append_band(
    band: Range<usize>,
    background: Option<Slice<'_>>,
    pieces: &mut dyn Iterator<Item = (&Placed<'_>, Range<usize>)>,
    output: &mut Output<'_>,
) {
    with_carrier!(output.dtype(), T => {
        let mut writer = output.writer::<T>();
        match background {
            Some(value) => writer.extend(std::iter::repeat_n(T::clone(&value.get()[0]), band.len())),
            None => _ = writer.slots(band.len()),
        }
        for (Placed { values, nest }, range) in pieces {
            for_each_box(&nest.axes, nest.origin, range, &mut |axes, [from, to, _]| {
                strided::copy(*values, writer.written(), axes, [from, to - band.start, 0]);
            });
        }
    });
}

/// As [`append_band`], in order, for one piece whose rows are contiguous.
fn append_between_margins(
    band: Range<usize>,
    background: Slice<'_>,
    (Placed { values, nest }, range): (&Placed<'_>, Range<usize>),
    output: &mut Output<'_>,
) {
    with_carrier!(output.dtype(), T => {
        let (value, values, mut next) = (&background.get::<T>()[0], values.get::<T>(), band.start);
        for_each_box(&nest.axes, nest.origin, range, &mut |axes, origin| {
            let ((row, outer), mut writer) = (axes.split_last().unwrap_or((&Axis::UNIT, &[])), output.writer());
            for [from, to, _] in Positions::all(outer, origin) {
                writer.extend_arrays(to - next, |_| [T::clone(value)]);
                writer.extend_from_slice(&values[from..][..row.len]);
                next = to + row.len;
            }
        });
        output.writer().extend_arrays(band.end - next, |_| [T::clone(value)]);
    });
}
