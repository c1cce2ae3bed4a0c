//! Writing arrays into parts of another: `assign` and `concat`.

use super::driver::{self, Cost};
use super::nest::{Nest, for_each_box};
use super::parallel::Units;
use super::reader::Reader;
use super::{cast, strided};
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::storage::{Dims, Layout, Output, Scratch, Span, View, with_carrier};

/// Makes `x` contiguous and the only user of its buffer.
pub(super) fn make_writable(x: &mut Array<Cpu>) -> Result<()> {
    if !(x.buffer.is_writable() && x.layout.is_contiguous()) {
        *x = cast::cast(x, x.dtype)?;
    }
    Ok(())
}

pub(super) fn assign(target: &mut Array<Cpu>, region: &[Span], value: &Array<Cpu>) -> Result<()> {
    make_writable(target)?;
    let region = target.layout.view(View::Slice(region));
    match region.contiguous_range() {
        Some(range) if range.is_empty() => Ok(()),
        Some(range) if target.dtype != DType::String => target
            .buffer
            .overwrite(range, |output| driver::fill(&[value], Cost::LIGHT, &cast::kernel, output)),
        _ => {
            let nest = Nest::new(&[&value.layout, &region], 0..value.rank());
            with_carrier!(target.dtype, T => {
                let elements = target.buffer.as_mut_carrier::<T>().expect("the target is writable");
                strided::copy(value.buffer.values().get(), elements, &nest.axes, nest.origin);
            });
            Ok(())
        }
    }
}

pub(super) fn concat(parts: &[Array<Cpu>], axis: usize) -> Result<Array<Cpu>> {
    let mut dims = Dims::from_slice(parts[0].dims());
    dims[axis] = (parts.iter().try_fold(0usize, |len, part| len.checked_add(part.dims()[axis])))
        .ok_or_else(|| error!(Memory, "the joined length of axis {axis} overflows"))?;
    Array::build(parts[0].dtype, &dims, |output| {
        let mut parts = parts.iter().filter(|part| part.len() != 0);
        // A row is all that follows one index of the axes before `axis`.
        let (count, len) = (dims[..axis].iter().product(), dims[axis..].iter().product());
        let units = Units { count, len, work: count * len };
        if count == 1 {
            parts.try_for_each(|part| driver::fill(&[part], Cost::LIGHT, &cast::kernel, output))
        } else if len * output.dtype().element_size() > Scratch::BYTES / 4 {
            join_long_rows(&parts.collect::<Vec<_>>(), units, output)
        } else {
            join_short_rows(&parts.collect::<Vec<_>>(), &dims, units, output)
        }
    })
}

/// Appends each part's share of each row in turn.
fn join_long_rows(parts: &[&Array<Cpu>], units: Units, output: &mut Output<'_>) -> Result<()> {
    let shares: Vec<_> =
        parts.iter().map(|part| (Reader::new(part, 0..part.rank()), part.len() / units.count)).collect();
    units.fill(output, &|rows, output| {
        for row in rows {
            shares.iter().for_each(|(reader, len)| reader.append(row * len..(row + 1) * len, output));
        }
        Ok(())
    })
}

/// Takes a block of rows that fits the cache, and copies each part's columns into it.
fn join_short_rows(
    parts: &[&Array<Cpu>],
    dims: &[usize],
    units: Units,
    output: &mut Output<'_>,
) -> Result<()> {
    let mut place = Layout::row_major(dims, 0);
    let mut shares = Vec::with_capacity(parts.len());
    for part in parts {
        let nest = Nest::new(&[&part.layout, &place], 0..dims.len());
        shares.push((part.buffer.values(), nest, part.len() / units.count));
        place.offset += part.len() / units.count;
    }
    let height = Scratch::BYTES / (units.len * output.dtype().element_size());
    units.fill(output, &|rows, output| {
        for first in rows.clone().step_by(height) {
            let end = rows.end.min(first + height);
            with_carrier!(output.dtype(), T => {
                let mut writer = output.writer::<T>();
                let block = writer.slots((end - first) * units.len);
                for (values, nest, len) in &shares {
                    for_each_box(&nest.axes, nest.origin, first * len..end * len, &mut |axes, [from, to, _]| {
                        strided::copy(values.get(), block, axes, [from, to - first * units.len, 0]);
                    });
                }
            });
        }
        Ok(())
    })
}
