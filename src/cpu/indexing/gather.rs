//! Reading, writing and accumulating at positions that an array of indices gives. It may have any integer dtype.

use super::positions::Runs;
use crate::backend::{Array, Cpu, Lookup, resolve_index};
use crate::cpu::arrange::copy::make_writable;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::strided;
use crate::dtype::{BinaryOp, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::nest::{Axis, Nest, Positions};
use crate::storage::{Layout, Output, Scratch, Slice, View, with_carrier};

pub(crate) fn gather(x: &Array<Cpu>, axis: usize, indices: &Array<Cpu>) -> Result<Array<Cpu>> {
    // Each element is read about once, and a copy arranges them in less time than reading them singly takes.
    let is_dense = axis + 1 < x.rank() && x.len() / 2 <= indices.len() && x.dtype != DType::String;
    let x = &if is_dense { x.clone().contiguous()? } else { x.clone() };
    Array::build(x.dtype, indices.dims(), |output| {
        let runs = Runs::new(&x.layout, axis, indices);
        let work = Cost::LIGHT.of_bytes(indices.len(), x.dtype).saturating_add(Cost(8).of(runs.count()));
        Units { count: runs.count(), len: runs.len, work }.fill(output, &|range, output| {
            if runs.has_long_lines() {
                return runs.for_each_line(range, &mut |line, indices| {
                    let line = x.buffer.values().part(line.start, line.len());
                    with_carrier!(x.dtype, T => look_up::<T>(line.get(), indices, output))
                });
            }
            runs.for_each_block(range, usize::MAX, &mut |_, starts| {
                strided::append_runs(x.buffer.values(), starts, runs.len, output);
                Ok(())
            })
        })
    })
}

/// In one loop, the waits for the indices and for the elements overlap.
fn look_up<T: Element>(line: &[T], indices: &[i64], output: &mut Output<'_>) -> Result<()> {
    let mut outside = None;
    let mut element = |index: i64| {
        let at = |position: i64| ((position as u64) < line.len() as u64).then(|| &line[position as usize]);
        at(index).cloned().unwrap_or_else(|| {
            at(index.wrapping_add(line.len() as i64)).filter(|_| index < 0).cloned().unwrap_or_else(|| {
                outside.get_or_insert(index);
                T::default()
            })
        })
    };
    output.writer().map(indices, |&index| element(index));
    outside.map_or(Ok(()), |index| resolve_index(index, line.len()).map(drop))
}

/// Changes the run at each of some starts by its own values. The runs have the length that is last.
type Update = fn(&mut Array<Cpu>, &[usize], Slice<'_>, usize);

/// Runs `update` on the runs of `region`, a layout of the buffer of `target`, in order.
fn update_runs(
    target: &mut Array<Cpu>,
    region: &Layout,
    lookup: &Lookup<Cpu>,
    values: &Array<Cpu>,
    update: Update,
) -> Result<()> {
    let (runs, reader) =
        (Runs::new(region, lookup.axis, &lookup.indices), Reader::new(values, 0..values.rank()));
    let (len, dtype) = (runs.len, target.dtype);
    runs.for_each_block(0..runs.count(), Scratch::BYTES / dtype.element_size(), &mut |range, starts| {
        reader.read(range.start * len..range.end * len, dtype, &mut |values| {
            update(target, starts, values, len);
            Ok(())
        })
    })
}

#[inline(always)]
fn each_run<T: Element>(
    target: &mut Array<Cpu>,
    starts: &[usize],
    values: Slice<'_>,
    len: usize,
    change: impl Fn(&mut T, &T),
) {
    let (slots, values) =
        (target.buffer.as_mut_carrier::<T>().expect("the target is writable"), values.get::<T>());
    if len == 1 {
        return starts.iter().zip(values).for_each(|(&start, value)| change(&mut slots[start], value));
    }
    for (index, &start) in starts.iter().enumerate() {
        let (slots, values) = (&mut slots[start..][..len], &values[index * len..][..len]);
        (0..len).for_each(|k| change(&mut slots[k], &values[k]));
    }
}

/// A copy of `target` with `values`, which are not empty, written at the indices. Of several for one place, the last wins.
pub(crate) fn scatter(
    mut target: Array<Cpu>,
    lookup: &Lookup<Cpu>,
    values: &Array<Cpu>,
) -> Result<Array<Cpu>> {
    make_writable(&mut target)?;
    let update: Update = with_carrier!(target.dtype, T => |target, starts, values, len| {
        each_run(target, starts, values, len, T::clone_from);
    });
    let region = target.layout.clone();
    update_runs(&mut target, &region, lookup, values, update).map(|()| target)
}

pub(crate) fn add_at(
    target: Array<Cpu>,
    region: &Layout,
    lookup: Option<&Lookup<Cpu>>,
    values: &Array<Cpu>,
) -> Result<Array<Cpu>> {
    let (dtype, working) = (target.dtype, target.dtype.working());
    let mut target = target.cast(working)?;
    make_writable(&mut target)?;
    if values.len() != 0 {
        let region = target.layout.view(View::Region(region));
        let adder = if working.is_integer() { working.carrier() } else { working };
        with_dtype!(adder, T in [Bool U8 U16 U32 U64 F32 F64 C64 C128] => if let Some(lookup) = lookup {
            let update: Update = |target, starts, values, len| each_run(target, starts, values, len, add::<T>);
            update_runs(&mut target, &region, lookup, values, update)?;
        } else {
            let values = values.clone().cast(working)?;
            let totals = target.buffer.as_mut_carrier::<T>().expect("the target is writable");
            add_to_region(totals, values.buffer.values().get(), &Nest::new(&[&region, &values.layout], 0..values.rank()));
        });
    }
    target.cast(dtype)
}

#[inline(always)]
fn add<T: Element>(total: &mut T, value: &T) {
    *total = T::binary(BinaryOp::Add, total, value);
}

/// In the nest, operand 0 is the region and 1 the values.
#[inline(never)]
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
