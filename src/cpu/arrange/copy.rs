//! Moving elements as they are: `copy`, `assign` and `concat`.

use crate::backend::{Array, Cpu};
use crate::cpu::elementwise::cast;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::convert;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::strided;
use crate::cpu::traversal::tiles;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::storage::nest::{Nest, for_each_box, volume};
use crate::storage::{Dims, Layout, Output, Scratch, Span, View, with_carrier};

/// The most that a transposing copy writes at a time, out of order. It stays in the second-level cache.
const BAND_BYTES: usize = 256 << 10;

/// A large transpose goes straight to its place. Staged as any kernel's operand is, it would be copied twice.
pub(crate) fn copy(x: &Array<Cpu>) -> Result<Array<Cpu>> {
    let size = x.dtype.element_size();
    if x.len().saturating_mul(size) > Scratch::BYTES && x.dtype != DType::String {
        let axes = Nest::new(&[&x.layout], 0..x.rank()).axes;
        let len = tiles::transposed_axis(&axes, 0, size).map(|across| volume(&axes[across + 1..]));
        let height = tiles::BAND_ROWS.min(128 / size);
        if let Some(len) =
            len.filter(|len| (Scratch::BYTES..=BAND_BYTES).contains(&len.saturating_mul(size * height)))
        {
            let units = Units { count: x.len() / len, len, work: 2 * x.len() };
            return Array::build(x.dtype, x.dims(), |output| {
                copy_in_bands(&[x], x.dims(), units, height, output)
            });
        }
    }
    cast::cast(x, x.dtype)
}

/// Makes `x` contiguous and the only user of its buffer.
pub(crate) fn make_writable(x: &mut Array<Cpu>) -> Result<()> {
    if !(x.buffer.is_writable() && x.layout.is_contiguous()) {
        *x = copy(x)?;
    }
    Ok(())
}

pub(crate) fn assign(target: &mut Array<Cpu>, region: &[Span], value: &Array<Cpu>) -> Result<()> {
    make_writable(target)?;
    let region = target.layout.view(View::Slice(region));
    match region.contiguous_range() {
        Some(range) if range.is_empty() => Ok(()),
        Some(range) if target.dtype != DType::String => target
            .buffer
            .overwrite(range, |output| driver::fill(&[value], Cost::LIGHT, &convert::kernel, output)),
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

pub(crate) fn concat(parts: &[Array<Cpu>], axis: usize) -> Result<Array<Cpu>> {
    let mut dims = Dims::from_slice(parts[0].dims());
    dims[axis] = (parts.iter().try_fold(0usize, |len, part| len.checked_add(part.dims()[axis])))
        .ok_or_else(|| error!(Memory, "the joined length of axis {axis} overflows"))?;
    Array::build(parts[0].dtype, &dims, |output| {
        let mut parts = parts.iter().filter(|part| part.len() != 0);
        // A row is all that follows one index of the axes before `axis`.
        let (count, len) = (dims[..axis].iter().product(), dims[axis..].iter().product());
        let units = Units { count, len, work: count * len };
        if count == 1 {
            parts.try_for_each(|part| driver::fill(&[part], Cost::LIGHT, &convert::kernel, output))
        } else if len * output.dtype().element_size() > Scratch::BYTES / 4 {
            join_long_rows(&parts.collect::<Vec<_>>(), units, output)
        } else {
            let height = Scratch::BYTES / (len * output.dtype().element_size());
            copy_in_bands(&parts.collect::<Vec<_>>(), &dims, units, height, output)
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

/// Takes `height` rows at a time, which fit the cache, and copies each part's columns into them.
fn copy_in_bands(
    parts: &[&Array<Cpu>],
    dims: &[usize],
    units: Units,
    height: usize,
    output: &mut Output<'_>,
) -> Result<()> {
    let mut place = Layout::row_major(dims, 0);
    let mut shares = Vec::with_capacity(parts.len());
    for part in parts {
        let nest = Nest::new(&[&part.layout, &place], 0..dims.len());
        shares.push((part.buffer.values(), nest, part.len() / units.count));
        place.offset += part.len() / units.count;
    }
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
