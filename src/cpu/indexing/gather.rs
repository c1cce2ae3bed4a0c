//! Reading and accumulating at positions that an array of indices gives.

use crate::backend::{Array, Cpu, Lookup, resolve_index};
use crate::cpu::arrange::copy::make_writable;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::{BinaryOp, Element, with_dtype};
use crate::error::Result;
use crate::storage::nest::{Axis, Nest, Position, Positions, for_each_box};
use crate::storage::{Layout, Output, View, with_carrier};

/// The indexed axis of an array. In a nest, operand 0 is the indices and operand 1 that array at index 0.
struct Finder<'a> {
    indices: &'a [i64],
    len: usize,
    stride: isize,
}

impl<'a> Finder<'a> {
    /// Also returns `layout` as operand 1.
    fn new(layout: &Layout, axis: usize, indices: &'a Array<Cpu>) -> (Self, Layout) {
        let mut base = layout.clone();
        let stride = std::mem::take(&mut base.strides[axis]);
        (Self { indices: indices.buffer.as_slice(), len: layout.dims[axis], stride }, base)
    }

    /// The position in the indexed array's buffer.
    #[inline]
    fn find(&self, at: Position) -> Result<usize> {
        let index = resolve_index(self.indices[at[0]], self.len)?;
        Ok(at[1].wrapping_add_signed(self.stride.wrapping_mul(index as isize)))
    }
}

pub(crate) fn gather(x: &Array<Cpu>, axis: usize, indices: &Array<Cpu>) -> Result<Array<Cpu>> {
    Array::build(x.dtype, indices.dims(), |output| {
        let (finder, base) = Finder::new(&x.layout, axis, indices);
        let nest = Nest::new(&[&indices.layout, &base], 0..x.rank());
        let whole_rows = nest.axes.last().is_some_and(|row| row.strides[0] == 0);
        let work = if whole_rows { Cost::LIGHT } else { Cost(8) }.of(nest.len());
        Units { count: nest.len(), len: 1, work }.fill(output, &|range, output| {
            let mut outcome = Ok(());
            for_each_box(&nest.axes, nest.origin, range, &mut |axes, origin| {
                if outcome.is_ok() {
                    let values = x.buffer.values();
                    outcome = with_carrier!(x.dtype, T => gather_box::<T>(values.get(), &finder, axes, origin, output));
                }
            });
            outcome
        })
    })
}

fn gather_box<T: Element>(
    values: &[T],
    finder: &Finder<'_>,
    axes: &[Axis],
    origin: Position,
    output: &mut Output<'_>,
) -> Result<()> {
    let (row, outer) = axes.split_last().unwrap_or((&Axis::UNIT, &[]));
    let mut writer = output.writer();
    for at in Positions::all(outer, origin) {
        if row.strides[..2] == [0, 1] {
            writer.extend_from_slice(&values[finder.find(at)?..][..row.len]);
        } else if row.strides[..2] == [1, 0] && finder.stride == 1 {
            let (lane, indices) = (&values[at[1]..][..finder.len], &finder.indices[at[0]..][..row.len]);
            for &index in indices {
                writer.push(lane[resolve_index(index, lane.len())?].clone());
            }
        } else {
            for step in 0..row.len {
                writer.push(values[finder.find(row.advance(at, step))?].clone());
            }
        }
    }
    Ok(())
}

pub(crate) fn add_at(
    target: Array<Cpu>,
    region: &Layout,
    lookup: Option<&Lookup<Cpu>>,
    values: &Array<Cpu>,
) -> Result<Array<Cpu>> {
    let (dtype, working) = (target.dtype, target.dtype.working());
    let (mut target, values) = (target.cast(working)?, values.clone().cast(working)?);
    make_writable(&mut target)?;
    if values.len() != 0 {
        let (region, axes) = (target.layout.view(View::Region(region)), 0..values.rank());
        let adder = if working.is_integer() { working.carrier() } else { working };
        with_dtype!(adder, T in [Bool U8 U16 U32 U64 F32 F64 C64 C128] => {
            let totals = target.buffer.as_mut_carrier::<T>().expect("the target is writable");
            let added = values.buffer.values().get();
            match lookup {
                Some(Lookup { axis, indices }) => {
                    let (finder, base) = Finder::new(&region, *axis, indices);
                    let nest = Nest::new(&[&indices.layout, &base, &values.layout], axes);
                    add_at_indices(totals, added, &finder, &nest)?;
                }
                None => add_to_region(totals, added, &Nest::new(&[&region, &values.layout], axes)),
            }
        });
    }
    target.cast(dtype)
}

#[inline(always)]
fn add<T: Element>(total: &mut T, value: &T) {
    *total = T::binary(BinaryOp::Add, total, value);
}

/// In the nest, operand 2 is the values.
fn add_at_indices<T: Element>(
    totals: &mut [T],
    values: &[T],
    finder: &Finder<'_>,
    nest: &Nest,
) -> Result<()> {
    let (row, outer) = nest.axes.split_last().unwrap_or((&Axis::UNIT, &[]));
    for at in Positions::all(outer, nest.origin) {
        if row.strides == [0, 1, 1] {
            let pairs = totals[finder.find(at)?..][..row.len].iter_mut().zip(&values[at[2]..]);
            pairs.for_each(|(total, value)| add(total, value));
        } else if row.strides == [1, 0, 1] && finder.stride == 1 {
            let lane = &mut totals[at[1]..][..finder.len];
            for (&index, value) in finder.indices[at[0]..][..row.len].iter().zip(&values[at[2]..]) {
                add(&mut lane[resolve_index(index, finder.len)?], value);
            }
        } else {
            for at in (0..row.len).map(|step| row.advance(at, step)) {
                add(&mut totals[finder.find(at)?], &values[at[2]]);
            }
        }
    }
    Ok(())
}

/// In the nest, operand 0 is the region and 1 the values.
fn add_to_region<T: Element>(totals: &mut [T], values: &[T], nest: &Nest) {
    let (row, outer) = nest.axes.split_last().unwrap_or((&Axis::UNIT, &[]));
    for at @ [to, from, _] in Positions::all(outer, nest.origin) {
        match row.strides {
            [1, 1, _] => {
                let pairs = totals[to..][..row.len].iter_mut().zip(&values[from..]);
                pairs.for_each(|(total, value)| add(total, value));
            }
            [1, 0, _] => totals[to..][..row.len].iter_mut().for_each(|total| add(total, &values[from])),
            _ => {
                for [to, from, _] in (0..row.len).map(|step| row.advance(at, step)) {
                    add(&mut totals[to], &values[from]);
                }
            }
        }
    }
}
