//! The primitives: a shader where there is one, and otherwise the CPU's kernel on a host copy.

use super::device::Gpu;
use super::stored::Stored;
use super::{append, descent, elementwise, fused, index, matmul, reduce, transfer};
use crate::backend::descent::Descent;
use crate::backend::{
    Array, Backend, Cpu, FusedOp, JoinBackend, Lookup, Outputs, Packed, PackedProduct, Primitives, Program,
    ReduceOp, ScanOp, SortOrder, UnaryOp,
};
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Footprint, Layout, Span};

impl Backend for Gpu {}

#[diagnostic::do_not_recommend]
impl JoinBackend<Self> for Gpu {
    type Output = Self;

    fn join(a: Array<Self>, b: Array<Self>) -> Result<[Array<Self>; 2]> {
        a.backend().check_same(b.backend()).map(|()| [a, b])
    }
}

#[diagnostic::do_not_recommend]
impl JoinBackend<Cpu> for Gpu {
    type Output = Self;

    fn join(a: Array<Self>, b: Array<Cpu>) -> Result<[Array<Self>; 2]> {
        let b = a.constant(b)?;
        Ok([a, b])
    }
}

/// Whether a shader can take this operand, and give `dtype`.
fn on_device(x: &Array<Gpu>, dtype: DType) -> bool {
    x.len() != 0 && x.backend().has(x.dtype) && x.backend().has(dtype)
}

/// The operands in host memory. It waits only if one is on the device.
fn host_copies(operands: &[&Array<Gpu>]) -> Result<Vec<Array<Cpu>>> {
    operands.iter().try_for_each(|x| operands[0].backend().check_same(x.backend()))?;
    match operands.iter().map(|x| x.on_host()).collect() {
        Some(copies) => Ok(copies),
        None => transfer::download(&operands.iter().copied().cloned().collect::<Vec<_>>()),
    }
}

/// Runs the CPU's primitive.
fn on_host(
    operands: &[&Array<Gpu>],
    primitive: impl FnOnce(&[Array<Cpu>]) -> Result<Array<Cpu>>,
) -> Result<Array<Gpu>> {
    transfer::upload(operands[0].backend(), primitive(&host_copies(operands)?)?)
}

impl Primitives for Gpu {
    type Buffer = Stored;

    fn owner(buffer: &Stored) -> &Self {
        &buffer.gpu
    }

    fn footprint(buffer: &Stored, dtype: DType) -> Footprint<'_> {
        buffer.footprint(dtype)
    }

    fn upload(backend: &Self, x: Array<Cpu>) -> Result<Array<Self>> {
        transfer::upload(backend, x)
    }

    fn download(arrays: Vec<Array<Self>>) -> Result<Vec<Array<Cpu>>> {
        transfer::download(&arrays)
    }

    fn relocate(x: Array<Self>, backend: &Self) -> Result<Array<Self>> {
        if x.backend() == backend { Ok(x) } else { transfer::upload(backend, x.to_cpu()?) }
    }

    fn copy(x: &Array<Self>) -> Result<Array<Self>> {
        if on_device(x, x.dtype) { elementwise::copy(x) } else { on_host(&[x], |x| Cpu::copy(&x[0])) }
    }

    fn assign(target: &mut Array<Self>, region: &[Span], value: &Array<Self>) -> Result<()> {
        if !on_device(target, target.dtype) {
            *target = on_host(&[target, value], |x| {
                let mut written = x[0].clone();
                Cpu::assign(&mut written, region, &x[1]).map(|()| written)
            })?;
            return Ok(());
        }
        if !target.is_writable() {
            *target = elementwise::copy(target)?;
        }
        elementwise::assign(&target.clone().slice(region), value)
    }

    fn cast(x: &Array<Self>, dtype: DType) -> Result<Array<Self>> {
        if !on_device(x, dtype) {
            return on_host(&[x], |x| Cpu::cast(&x[0], dtype));
        }
        elementwise::map(&[x], dtype, &|shader, values| shader.cast(&values[0], x.dtype, dtype))
    }

    fn unary(op: UnaryOp, x: Array<Self>) -> Result<Array<Self>> {
        if !on_device(&x, op.output(x.dtype)) {
            return on_host(&[&x], |x| Cpu::unary(op, x[0].clone()));
        }
        elementwise::map(&[&x], op.output(x.dtype), &|shader, values| shader.unary(op, &values[0], x.dtype))
    }

    fn binary(op: BinaryOp, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        if !on_device(&a, a.dtype) {
            return on_host(&[&a, &b], |x| Cpu::binary(op, x[0].clone(), x[1].clone()));
        }
        if let Some(number) = b.on_host() {
            elementwise::check_right(op, number.distinct())?;
        }
        elementwise::map(&[&a, &b], a.dtype, &|shader, values| {
            shader.binary(op, &values[0], &values[1], a.dtype)
        })
    }

    fn compare(op: Comparison, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        if !on_device(a, DType::Bool) {
            return on_host(&[a, b], |x| Cpu::compare(op, &x[0], &x[1]));
        }
        elementwise::map(&[a, b], DType::Bool, &|shader, values| {
            shader.compare(op, &values[0], &values[1], a.dtype)
        })
    }

    fn select(mask: &Array<Self>, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        if !on_device(a, a.dtype) {
            return on_host(&[mask, a, b], |x| Cpu::select(&x[0], &x[1], &x[2]));
        }
        elementwise::map(&[b, a, mask], a.dtype, &|_, values| format!("select({})", values.join(", ")))
    }

    fn reduce(op: ReduceOp, x: &Array<Self>, axes: AxisSet) -> Result<Array<Self>> {
        // A position is found as a `u32`, so it needs no `i64` on the device.
        let finds = matches!(op, ReduceOp::ArgMax | ReduceOp::ArgMin);
        if !on_device(x, if finds { DType::U32 } else { op.output(x.dtype) }) {
            return on_host(&[x], |x| Cpu::reduce(op, &x[0], axes));
        }
        reduce::reduce(op, x, axes)
    }

    fn scan(op: ScanOp, x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        on_host(&[x], |x| Cpu::scan(op, &x[0], axis))
    }

    fn gather(x: &Array<Self>, axis: usize, indices: &Array<Self>) -> Result<Array<Self>> {
        if indices.len() == 0 {
            return x.zeros(indices.dims());
        }
        if !on_device(x, x.dtype) {
            return on_host(&[x, indices], |x| Cpu::gather(&x[0], axis, &x[1]));
        }
        index::gather(x, axis, indices)
    }

    fn add_at(
        target: Array<Self>,
        region: &Layout,
        lookup: Option<&Lookup<Self>>,
        values: &Array<Self>,
    ) -> Result<Array<Self>> {
        if values.len() == 0 {
            return Ok(target);
        }
        if on_device(&target, target.dtype) {
            return index::add_at(target, region, lookup, values);
        }
        let operands: Vec<_> = [&target, values].into_iter().chain(lookup.map(|at| &at.indices)).collect();
        let mut copies = host_copies(&operands)?;
        // The host's copy is now the only handle, so the sum needs no other.
        drop(target);
        let total = copies.remove(0);
        let lookup = lookup.map(|at| Lookup { axis: at.axis, indices: copies[1].clone() });
        transfer::upload(values.backend(), Cpu::add_at(total, region, lookup.as_ref(), &copies[0])?)
    }

    fn argsort(x: &Array<Self>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Self>> {
        on_host(&[x], |x| Cpu::argsort(&x[0], axis, order, keep))
    }

    fn matmul(a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        let dtype = a.product_dtype(b);
        // Few rows do not repay converting and uploading a weight whose dtype keeps it on the host.
        let is_thin = a.dims()[a.rank() - 2].min(b.dims()[b.rank() - 1]) <= 64;
        if !a.backend().has(dtype) || is_thin && [a, b].iter().any(|x| !x.backend().has(x.dtype)) {
            return on_host(&[a, b], |x| Cpu::matmul(&x[0], &x[1]));
        }
        // A shader widens half precision to `f32` as it reads it.
        let readable = |x: &Array<Self>| {
            x.clone().cast(if dtype == DType::F32 && x.backend().has(x.dtype) { x.dtype } else { dtype })
        };
        matmul::product(&readable(a)?, &readable(b)?, dtype)
    }

    fn packed_matmul(x: &Array<Self>, weight: &Packed, product: PackedProduct) -> Result<Array<Self>> {
        on_host(&[x], |x| Cpu::packed_matmul(&x[0], weight, product))
    }

    fn concat(parts: &[Array<Self>], axis: usize) -> Result<Array<Self>> {
        let Some(first) = parts.iter().find(|part| on_device(part, part.dtype)) else {
            return on_host(&parts.iter().collect::<Vec<_>>(), |parts| Cpu::concat(parts, axis));
        };
        let mut dims = Dims::from_slice(first.dims());
        dims[axis] = parts.iter().map(|part| part.dims()[axis]).sum();
        let (joined, mut start) = (first.backend().blank(first.dtype, &dims)?, 0);
        for part in parts {
            elementwise::assign(&joined.clone().narrow(axis, start, part.dims()[axis]), part)?;
            start += part.dims()[axis];
        }
        Ok(joined)
    }

    fn append(target: &mut Array<Self>, axis: usize, value: &Array<Self>) -> Result<()> {
        let gpu = target.backend().clone();
        gpu.check_same(value.backend())?;
        if gpu.has(target.dtype) {
            return append::append(target, axis, value);
        }
        let [mut grown, added] = [&*target, value].map(|x| x.on_host().expect("the device lacks the dtype"));
        // The target lets go of its buffer meanwhile, so that the write needs no copy.
        target.buffer = value.buffer.clone();
        let outcome = Cpu::append(&mut grown, axis, &added);
        *target = gpu.keep_on_host(grown);
        outcome
    }

    fn fused(program: &Program, inputs: &[Array<Self>], dims: &[usize]) -> Result<Array<Self>> {
        elementwise::fused(program, inputs, dims)
    }

    fn descend(
        descent: &Descent,
        weight: &mut Array<Self>,
        gradient: &Array<Self>,
        state: &mut [Array<Self>],
    ) -> Result<()> {
        if on_device(weight, weight.dtype) {
            return descent::descend(descent, weight, gradient, state);
        }
        let mut copies = host_copies(&[gradient, &*weight].into_iter().chain(&*state).collect::<Vec<_>>())?;
        let ([host_gradient, host_weight], host_state) =
            copies.split_first_chunk_mut().expect("there are two or more");
        Cpu::descend(descent, host_weight, host_gradient, host_state)?;
        let stepped =
            copies.drain(1..).map(|x| transfer::upload(gradient.backend(), x)).collect::<Result<Vec<_>>>()?;
        [weight].into_iter().chain(state).zip(stepped).for_each(|(old, new)| *old = new);
        Ok(())
    }

    fn fused_op(op: FusedOp, inputs: &[&Array<Self>]) -> Result<Outputs<Self>> {
        if let Some(outputs) = fused::run(op, inputs) {
            return outputs;
        }
        let copies = host_copies(inputs)?;
        let outputs = Cpu::fused_op(op, &copies.iter().collect::<Vec<_>>())?;
        outputs.into_iter().map(|y| transfer::upload(inputs[0].backend(), y)).collect()
    }
}
