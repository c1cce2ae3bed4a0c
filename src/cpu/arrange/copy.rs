//! Moving elements as they are: `copy` and `assign`.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::region::Walk;
use crate::cpu::traversal::strided;
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::nest::{MAX_OPERANDS, Nest};
use crate::storage::{Layout, Output, Span, View, with_carrier};

pub(crate) fn copy(x: &Array<Cpu>) -> Result<Array<Cpu>> {
    Array::build(x.dtype, x.dims(), |output| append(x, output))
}

/// Appends the elements of `x`, which is not empty, in row-major order.
pub(crate) fn append(x: &Array<Cpu>, output: &mut Output<'_>) -> Result<()> {
    let reader = Reader::new(x, 0..x.rank());
    let cost = match x.dtype {
        DType::String => Cost::HEAVY,
        _ if x.layout.strides.last().is_some_and(|&stride| stride != 0 && stride != 1) => Cost(2),
        _ => Cost::LIGHT,
    };
    Units { count: x.len(), len: 1, work: cost.of_bytes(x.len(), x.dtype) }.fill(output, &|range, output| {
        reader.append(range, output);
        Ok(())
    })
}

/// Makes `x` contiguous and the only user of its buffer.
pub(crate) fn make_writable(x: &mut Array<Cpu>) -> Result<()> {
    if !(x.buffer.is_writable() && x.layout.is_contiguous()) {
        *x = copy(x)?;
    }
    Ok(())
}

pub(crate) fn assign(target: &mut Array<Cpu>, region: &[Span], value: &Array<Cpu>) -> Result<()> {
    let has_plain_rows = matches!(value.layout.strides.last(), Some(0 | 1)) && value.len() != 0;
    if !target.buffer.is_writable() && target.dtype != DType::String && has_plain_rows {
        // The copy of a shared buffer leaves out the elements that the value replaces.
        let places = Layout::row_major(target.dims(), 0).view(View::Slice(region));
        let (buffers, layouts) = ([value.buffer.values()], std::slice::from_ref(&value.layout));
        let walk = Walk::<MAX_OPERANDS>::new(&places, &buffers, layouts, Cost::LIGHT);
        if walk.can_rewrite(target) {
            *target = walk.rewritten(target, &|inputs, output| output.copy_from(inputs[0]))?;
            return Ok(());
        }
    }
    make_writable(target)?;
    let region = target.layout.view(View::Slice(region));
    match region.contiguous_range() {
        Some(range) if range.is_empty() => Ok(()),
        Some(range) if target.dtype != DType::String => {
            target.buffer.overwrite(range, |output| append(value, output))
        }
        _ => {
            let nest = Nest::new(&[&value.layout, &region], 0..value.rank());
            with_carrier!(target.dtype, T => {
                let elements = target.buffer.as_mut_carrier::<T>().expect("the target is writable");
                strided::copy(value.buffer.values(), elements, &nest.axes, nest.origin);
            });
            Ok(())
        }
    }
}
