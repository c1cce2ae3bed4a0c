//! The backend that runs each primitive on the backend beneath, and records its rule.

use std::any::Any;

use smallvec::SmallVec;

use super::complex::is_traced;
use super::graph::{Node, Origin, Sources, pass_on};
use super::traced::{Grad, Traced, constant, parts, record, savable, split, traced, values};
use super::{attach, binary, descent, fused, rules, unary};
use crate::backend::custom::Backward;
use crate::backend::descent::Descent;
use crate::backend::{
    Array, Backend, Cpu, FusedOp, JoinBackend, Lookup, Outputs, Packed, PackedProduct, Primitives, ReduceOp,
    ScanOp, SortOrder, UnaryOp,
};
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::error::Result;
use crate::storage::{AxisSet, Footprint, Layout, Span, View};

impl<B: Backend> Backend for Grad<B> {}

#[diagnostic::do_not_recommend]
impl<B: Backend> JoinBackend<Self> for Grad<B> {
    type Output = Self;

    fn join(a: Array<Self>, b: Array<Self>) -> Result<[Array<Self>; 2]> {
        Ok([a, b])
    }
}

#[diagnostic::do_not_recommend]
impl<B: Backend> JoinBackend<Cpu> for Grad<B> {
    type Output = Self;

    fn join(a: Array<Self>, b: Array<Cpu>) -> Result<[Array<Self>; 2]> {
        let b = a.constant(b)?;
        Ok([a, b])
    }
}

impl<B: Backend> Primitives for Grad<B> {
    type Buffer = Traced<B>;

    fn owner(buffer: &Traced<B>) -> &Self {
        &buffer.backend
    }

    fn footprint(buffer: &Traced<B>, dtype: DType) -> Footprint<'_> {
        B::footprint(&buffer.buffer, dtype)
    }

    fn upload(backend: &Self, x: Array<Cpu>) -> Result<Array<Self>> {
        B::upload(&backend.0, x).map(constant)
    }

    fn download(arrays: Vec<Array<Self>>) -> Result<Vec<Array<Cpu>>> {
        B::download(arrays.into_iter().map(|x| split(x).0).collect())
    }

    fn receive<From: Primitives>(backend: &Self, x: &Array<From>) -> Result<Array<Self>> {
        match (x as &dyn Any).downcast_ref::<Array<Self>>() {
            Some(here) => Ok(here.clone()),
            None if From::NESTING > Self::NESTING => From::send(x, backend),
            None => B::receive(&backend.0, x).map(constant),
        }
    }

    fn relocate(x: Array<Self>, backend: &Self) -> Result<Array<Self>> {
        let (x, source) = split(x);
        let origin = x.backend().clone();
        Ok(record(B::relocate(x, &backend.0)?, [source], |_| rules::single(move |g| B::relocate(g, &origin))))
    }

    const NESTING: usize = B::NESTING + 1;

    /// Takes off one level, so that the outer gradients stay.
    fn send<To: Primitives>(x: &Array<Self>, backend: &To) -> Result<Array<To>> {
        To::receive(backend, &values(x))
    }

    fn view(x: Array<Self>, view: View<'_>) -> Array<Self> {
        let (written_len, (x, source)) = (x.buffer.written_len, split(x));
        let source = source.map(|origin| origin.view(&x, view));
        let mut y = traced(B::view(x, view), source);
        y.buffer.written_len = written_len;
        y
    }

    /// A parameter that is stored as a broadcast has a gradient for each of its positions.
    fn repeated_axes(x: &Array<Self>) -> AxisSet {
        let (beneath, own) =
            (B::repeated_axes(&values(x)), x.buffer.source.as_ref().map(Origin::repeated_axes));
        beneath.iter().filter(|&axis| own.is_none_or(|own| own.contains(axis))).collect()
    }

    fn detach(x: Array<Self>) -> Array<Self> {
        let written_len = x.buffer.written_len;
        let mut y = constant(B::detach(split(x).0));
        y.buffer.written_len = written_len;
        y
    }

    fn attach(
        inputs: Vec<Array<Self>>,
        outputs: Vec<Array<Self>>,
        backward: Backward<Self>,
    ) -> Result<Vec<Array<Self>>> {
        attach::attach(inputs, outputs, backward)
    }

    fn copy(x: &Array<Self>) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(traced(B::copy(&x)?, source.map(|origin| origin.whole(&x))))
    }

    fn assign(target: &mut Array<Self>, region: &[Span], value: &Array<Self>) -> Result<()> {
        let (value, value_source) = parts(value);
        let (mut written, source) = parts(target);
        // The target lets go of its buffer meanwhile, so that the write needs no copy.
        target.buffer.buffer = value.buffer.clone();
        let outcome = B::assign(&mut written, region, &value);
        *target = match outcome {
            Ok(()) => record(written, [source, value_source], |_| rules::assign(region)),
            Err(_) => traced(written, source),
        };
        target.buffer.written_len = target.len();
        outcome
    }

    fn cast(x: &Array<Self>, dtype: DType) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(record(B::cast(&x, dtype)?, [source], |_| match dtype.is_complex() && !x.dtype.is_complex() {
            true => rules::single(|g| g.unary(UnaryOp::Re)),
            false => Box::new(pass_on),
        }))
    }

    fn unary(op: UnaryOp, x: Array<Self>) -> Result<Array<Self>> {
        let (x, source) = savable(x)?;
        match source.as_ref().and_then(|_| unary::rule(op, &x)) {
            Some(rule) => Ok(record(B::unary(op, x)?, [source], rule)),
            None => B::unary(op, x).map(constant),
        }
    }

    fn binary(op: BinaryOp, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        let ((a, a_source), (b, b_source)) = (savable(a)?, savable(b)?);
        match binary::rule(op, [&a, &b], [&a_source, &b_source]) {
            Some(rule) => Ok(record(B::binary(op, a, b)?, [a_source, b_source], |_| rule)),
            None => B::binary(op, a, b).map(constant),
        }
    }

    fn compare(op: Comparison, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        B::compare(op, &values(a), &values(b)).map(constant)
    }

    fn select(mask: &Array<Self>, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        let (mask, (a, a_source), (b, b_source)) = (savable(mask.clone())?.0, parts(a), parts(b));
        Ok(record(B::select(&mask, &a, &b)?, [a_source, b_source], |_| rules::select(mask)))
    }

    fn reduce(op: ReduceOp, x: &Array<Self>, axes: AxisSet) -> Result<Array<Self>> {
        let (x, source) = savable(x.clone())?;
        Ok(record(B::reduce(op, &x, axes)?, [source], |y| rules::reduce(op, x, axes, y)))
    }

    fn scan(op: ScanOp, x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        let (x, source) = savable(x.clone())?;
        Ok(record(B::scan(op, &x, axis)?, [source], |_| rules::scan(op, x, axis)))
    }

    fn gather(x: &Array<Self>, axis: usize, indices: &Array<Self>) -> Result<Array<Self>> {
        let ((x, source), indices) = (parts(x), savable(indices.clone())?.0);
        Ok(record(B::gather(&x, axis, &indices)?, [source], |_| rules::gather(Lookup { axis, indices })))
    }

    fn add_at(
        target: Array<Self>,
        region: &Layout,
        lookup: Option<&Lookup<Self>>,
        added: &Array<Self>,
    ) -> Result<Array<Self>> {
        let ((target, source), (added, added_source)) = (split(target), parts(added));
        let lookup = lookup.map(|Lookup { axis, indices }| Lookup { axis: *axis, indices: values(indices) });
        let y = B::add_at(target, region, lookup.as_ref(), &added)?;
        Ok(record(y, [source, added_source], |_| rules::add_at(region, lookup)))
    }

    fn argsort(x: &Array<Self>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Self>> {
        B::argsort(&values(x), axis, order, keep).map(constant)
    }

    fn matmul(a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        let ((a, a_source), (b, b_source)) = (savable(a.clone())?, savable(b.clone())?);
        let rule = rules::matmul([&a, &b], [&a_source, &b_source]);
        Ok(record(B::matmul(&a, &b)?, [a_source, b_source], |_| rule))
    }

    fn packed_matmul(x: &Array<Self>, weight: &Packed, product: PackedProduct) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(record(B::packed_matmul(&x, weight, product)?, [source], |_| {
            rules::packed_matmul(weight, product)
        }))
    }

    fn concat(pieces: &[Array<Self>], axis: usize) -> Result<Array<Self>> {
        let (pieces, sources): (Vec<_>, Vec<_>) = pieces.iter().map(parts).unzip();
        Ok(record(B::concat(&pieces, axis)?, sources, |_| rules::concat(&pieces, axis)))
    }

    fn append(target: &mut Array<Self>, axis: usize, value: &Array<Self>) -> Result<()> {
        let ((mut grown, source), (value, value_source)) = (parts(target), parts(value));
        let rule = rules::concat(&[grown.clone(), value.clone()], axis);
        // The target lets go of its buffer meanwhile, so that the write needs no copy.
        target.buffer.buffer = value.buffer.clone();
        let outcome = B::append(&mut grown, axis, &value);
        *target = match outcome {
            Ok(()) => record(grown, [source, value_source], |_| rule),
            Err(_) => traced(grown, source),
        };
        outcome
    }

    fn descend(
        descent: &Descent,
        weight: &mut Array<Self>,
        gradient: &Array<Self>,
        state: &mut [Array<Self>],
    ) -> Result<()> {
        descent::descend(descent, weight, gradient, state)
    }

    fn fused_op(op: FusedOp, inputs: &[&Array<Self>]) -> Result<Outputs<Self>> {
        let (inputs, sources): (SmallVec<[_; 3]>, Sources<B>) =
            inputs.iter().map(|&x| savable(x.clone())).collect::<Result<_>>()?;
        let inputs: SmallVec<[_; 3]> = inputs.iter().collect();
        let op = if sources.iter().any(Option::is_some) { fused::with_by_products(op) } else { op };
        let outputs = B::fused_op(op, &inputs)?;
        let node = Node::op(&outputs, sources, || fused::rule(op, &inputs, &outputs));
        let trace = |(result, y): (usize, Array<B>)| {
            let origin = node.clone().filter(|_| is_traced(y.dtype)).map(|node| Origin::new(node, result));
            traced(y, origin)
        };
        Ok(outputs.into_iter().enumerate().map(trace).collect())
    }
}
