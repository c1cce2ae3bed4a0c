//! Reading and accumulating at positions that an array of indices, or a region, gives.

use super::device::Gpu;
use super::shader::{GROUP, Shader};
use super::{elementwise, transfer};
use crate::backend::{Array, Lookup, Primitives, resolve_index};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::nest::Nest;
use crate::storage::{Dims, Layout, Span, View};

/// The most indices that an invocation walks in one dispatch. Some drivers cut longer loops off.
const RUN: usize = 1 << 15;

/// The indices as shaders take them. Without `i64` on the device they are in host memory, and are narrowed.
fn readable(indices: &Array<Gpu>, len: usize) -> Result<Array<Gpu>> {
    let Some(host) = indices.on_host() else { return Ok(indices.clone()) };
    let once = host.distinct();
    once.elements().try_for_each(|&index| resolve_index(index, len).map(drop))?;
    transfer::upload(indices.backend(), once.cast(DType::I32)?)?.broadcast(indices.dims())
}

/// `layout` at index 0 of `axis`, whatever the position along it.
fn pinned(layout: &Layout, axis: usize) -> Layout {
    let mut pinned = layout.clone();
    pinned.strides[axis] = 0;
    pinned
}

pub(super) fn gather(x: &Array<Gpu>, axis: usize, indices: &Array<Gpu>) -> Result<Array<Gpu>> {
    let (gpu, len) = (x.backend(), x.dims()[axis]);
    gpu.check_len(&[len])?;
    let (indices, result) = (readable(indices, len)?, gpu.blank(x.dtype, indices.dims())?);
    let mut shader = Shader::new(gpu);
    shader.output(&result);
    let (read, read_index) = (shader.input(x)?, shader.input(&indices)?);
    let at = shader.positions(
        &Nest::new(&[&indices.layout, &pinned(&x.layout, axis)], 0..x.rank()).axes,
        2,
        "index",
    );
    let (len, step) = (shader.number(len), shader.stride(x.layout.strides[axis]));
    let found = shader.checked("resolve", indices.dtype, &format!("{read_index}({})", at[0]), &len);
    let found = shader.value(found);
    shader.function(
        "fetch(index: u32)",
        &format!("write(index, {read}({} + select({found}, 0u, {found} == {len}) * {step}));", at[1]),
    );
    let count = shader.number(result.len());
    let body = format!("let index = group * {GROUP}u + thread; if index < {count} {{ fetch(index); }}");
    shader.run(result.len().div_ceil(GROUP), &body).map(|()| result)
}

pub(super) fn add_at(
    target: Array<Gpu>,
    region: &Layout,
    lookup: Option<&Lookup<Gpu>>,
    values: &Array<Gpu>,
) -> Result<Array<Gpu>> {
    let dtype = target.dtype;
    let target = target.cast(dtype.working())?;
    let target = if target.is_writable() { target } else { elementwise::copy(&target)? };
    for spans in disjoint_parts(region, lookup.map(|at| at.axis)) {
        let part = Gpu::view(target.clone(), View::Region(region)).slice(&spans);
        match lookup {
            None => elementwise::add_assign(&part, &values.clone().slice(&spans))?,
            Some(&Lookup { axis, ref indices }) => {
                let mut spans = spans;
                spans[axis] = Span::new(0, values.dims()[axis]);
                let [indices, values] = [indices, values].map(|x| x.clone().slice(&spans));
                scatter_add(&part, axis, &indices, &values)?;
            }
        }
    }
    target.cast(dtype)
}

/// Cuts a region into parts that each show no element twice, so that the invocations of a dispatch never race.
/// Overlapping windows, for one, are dealt out in turn. The axis `whole` is not cut.
fn disjoint_parts(region: &Layout, whole: Option<usize>) -> Vec<Vec<Span>> {
    // For each axis, how far apart the positions of one part must be to clear the axes before it.
    let steps_in = |order: &[usize]| {
        let (mut steps, mut reach) = (Dims::from_elem(1, order.len()), 1usize);
        for &axis in order {
            let (len, stride) = (region.dims[axis], region.strides[axis].unsigned_abs());
            steps[axis] = if stride == 0 { len } else { reach.div_ceil(stride).min(len) };
            reach += (len - 1) / steps[axis] * steps[axis] * stride;
        }
        steps
    };
    let mut order = region.memory_order();
    order.reverse();
    if whole.is_some_and(|axis| steps_in(&order)[axis] > 1) {
        order.sort_by_key(|&axis| Some(axis) != whole);
    }
    region.dims.iter().zip(steps_in(&order)).fold(vec![Vec::new()], |parts, (&len, step)| {
        let span = |start| Span { start, len: (len - start).div_ceil(step), step: step as isize };
        parts
            .iter()
            .flat_map(|part| (0..step).map(move |start| [&part[..], &[span(start)]].concat()))
            .collect()
    })
}

/// Each lane along `axis` is shared out by position, and an invocation walks all of the lane's indices to add
/// its own. So the sums are in order, with no atomics, and are the same in every run.
fn scatter_add(target: &Array<Gpu>, axis: usize, indices: &Array<Gpu>, values: &Array<Gpu>) -> Result<()> {
    let (len, added) = (target.dims()[axis], values.dims()[axis]);
    let (indices, lanes) = (readable(indices, len)?, target.len() / len);
    let shares = ((1 << 13) / lanes).min(len).min(added / 16).clamp(1, GROUP);
    for first in (0..added).step_by(RUN) {
        let [indices, values] =
            [&indices, values].map(|x| x.clone().narrow(axis, first, RUN.min(added - first)));
        let mut shader = Shader::new(target.backend());
        shader.output(target);
        shader.repeats(values.dims()[axis]);
        let (read_index, read) = (shader.input(&indices)?, shader.input(&values)?);
        let layouts = [&target.layout, &indices.layout, &values.layout];
        let starts = shader.positions(
            &Nest::new(&layouts, (0..target.rank()).filter(|&other| other != axis)).axes,
            3,
            "lane",
        );
        shader.function("starts(lane: u32) -> vec3<u32>", &format!("return vec3({});", starts.join(", ")));
        let [target_step, index_step, value_step] = layouts.map(|layout| shader.stride(layout.strides[axis]));
        let sum = shader.binary(BinaryOp::Add, "written(to)", &format!("{read}(at)"), target.dtype);
        shader.function("add(to: u32, at: u32)", &format!("write(to, {sum});"));
        let [len, count, lane_count, share_count] =
            [len, values.dims()[axis], lanes, shares].map(|value| shader.number(value));
        let found = shader.checked(
            "resolve",
            indices.dtype,
            &format!("{read_index}(start.y + k * {index_step})"),
            &len,
        );
        let body = format!(
            "let index = group * {GROUP}u + thread;
            let share = index / {lane_count};
            if share >= {share_count} {{ return; }}
            let start = starts(index % {lane_count});
            for (var k = 0u; k < {count}; k++) {{
                let found = {found};
                if found < {len} && found % {share_count} == share {{ add(start.x + found * {target_step}, start.z + k * {value_step}); }}
            }}"
        );
        shader.run((lanes * shares).div_ceil(GROUP), &body)?;
    }
    Ok(())
}
