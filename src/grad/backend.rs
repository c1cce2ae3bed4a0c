//! The backend that runs each primitive on the backend beneath, and records its rule.

use std::any::Any;

use super::elementwise::{Derivative, Partial, of_binary, of_unary};
use super::graph::{Edges, Rule, Source};
use super::rules;
use super::term::Term;
use crate::backend::{Array, Backend, Cpu, JoinBackend, Primitives, ReduceOp, ScanOp, SortOrder, UnaryOp};
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::error::{Result, ensure};
use crate::storage::{AxisSet, Span, View};

/// The backend on which [`value_and_grad`](crate::value_and_grad) runs its closure: `B`, with a record of how
/// each tensor was made.
///
/// A function over `B: Backend` runs on it unchanged. A `Cpu` operand joins it as a constant, and
/// `x.to(p.backend())` makes a constant of a tensor on `B`, without a copy and keeping any outer gradient.
/// [`detach`](crate::Tensor::detach) makes one of a tensor that is already here; moving a tensor off this
/// backend leaves this level's gradient behind, and `to_cpu()` all of them.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let (_, slope) = value_and_grad(&Tensor::scalar(3.0), |x: &Tensor<f64, (), Grad>| x * x);
/// assert_eq!(slope.item(), 6.0);
/// ```
#[derive(Clone, Debug)]
pub struct Grad<B: Backend = Cpu>(B);

#[derive(Clone)]
pub struct Traced<B: Backend> {
    buffer: B::Buffer,
    source: Source<B>,
    backend: Grad<B>,
}

pub fn traced<B: Backend>(x: Array<B>, source: Source<B>) -> Array<Grad<B>> {
    let backend = Grad(x.backend().clone());
    Array { buffer: Traced { buffer: x.buffer, source, backend }, dtype: x.dtype, layout: x.layout }
}

pub fn split<B: Backend>(x: Array<Grad<B>>) -> (Array<B>, Source<B>) {
    (Array { buffer: x.buffer.buffer, dtype: x.dtype, layout: x.layout }, x.buffer.source)
}

fn parts<B: Backend>(x: &Array<Grad<B>>) -> (Array<B>, Source<B>) {
    split(x.clone())
}

fn values<B: Backend>(x: &Array<Grad<B>>) -> Array<B> {
    parts(x).0
}

fn constant<B: Backend>(x: Array<B>) -> Array<Grad<B>> {
    traced(x, None)
}

/// Only floats are traced: a result of any other dtype does not vary with small changes in its operands.
fn record<B: Backend>(y: Array<B>, edges: impl FnOnce(&Array<B>) -> Edges<B>) -> Array<Grad<B>> {
    let source = if y.dtype.is_float() { edges(&y).into_source(y.dtype) } else { None };
    traced(y, source)
}

fn negated<B: Backend>(g: Array<B>) -> Result<Array<B>> {
    g.unary(UnaryOp::Neg)
}

fn partial<B: Backend>(op: BinaryOp, side: usize, operands: [&Array<B>; 2]) -> Box<dyn Rule<B>> {
    match of_binary(op)[side] {
        Partial::One => Box::new(Ok),
        Partial::MinusOne => Box::new(negated),
        Partial::OfOther(formula) => {
            let other = operands[1 - side].clone();
            Box::new(move |g| formula(Term::new(g), &other).0)
        }
        Partial::OfBoth(formula) => {
            let [a, b] = operands.map(Array::clone);
            Box::new(move |g| formula(Term::new(g), [&a, &b]).0)
        }
    }
}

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
        Ok(record(B::relocate(x, &backend.0)?, |_| Edges::one(source, || move |g| B::relocate(g, &origin))))
    }

    const NESTING: usize = B::NESTING + 1;

    /// Takes off one level, so that the outer gradients stay.
    fn send<To: Primitives>(x: &Array<Self>, backend: &To) -> Result<Array<To>> {
        To::receive(backend, &values(x))
    }

    fn view(x: Array<Self>, view: View<'_>) -> Array<Self> {
        let (x, source) = split(x);
        let edges = Edges::one(source, || rules::view(view, x.dims()));
        record(B::view(x, view), |_| edges)
    }

    fn detach(x: Array<Self>) -> Array<Self> {
        constant(B::detach(split(x).0))
    }

    fn copy(x: &Array<Self>) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(traced(B::copy(&x)?, source))
    }

    fn assign(target: &mut Array<Self>, region: &[Span], value: &Array<Self>) -> Result<()> {
        let (value, value_source) = parts(value);
        let (mut written, source) = parts(target);
        // The target lets go of its buffer meanwhile, so that the write needs no copy.
        target.buffer.buffer = value.buffer.clone();
        let outcome = B::assign(&mut written, region, &value);
        *target = match outcome {
            Ok(()) => record(written, |_| {
                Edges::one(value_source, || rules::written(region)).and(source, || rules::overwritten(region))
            }),
            Err(_) => traced(written, source),
        };
        outcome
    }

    fn cast(x: &Array<Self>, dtype: DType) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        ensure!(
            source.is_none() || !dtype.is_complex(),
            DType,
            "{dtype} has no gradient, and this {} tensor depends on the parameters; `detach()` it first",
            x.dtype
        );
        Ok(record(B::cast(&x, dtype)?, |_| Edges::one(source, || Ok)))
    }

    fn unary(op: UnaryOp, x: Array<Self>) -> Result<Array<Self>> {
        let (x, source) = split(x);
        let derivative = if source.is_some() { of_unary(op) } else { Derivative::Zero };
        let input = matches!(derivative, Derivative::OfInput(_)).then(|| x.clone());
        Ok(record(B::unary(op, x)?, |y| match derivative {
            Derivative::Zero => Edges::none(),
            Derivative::One => Edges::one(source, || Ok),
            Derivative::MinusOne => Edges::one(source, || negated),
            Derivative::OfInput(formula) | Derivative::OfOutput(formula) => {
                let saved = input.unwrap_or_else(|| y.clone());
                Edges::one(source, || move |g| formula(op, Term::new(g), &saved).0)
            }
        }))
    }

    fn binary(op: BinaryOp, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        let ((a, a_source), (b, b_source)) = (split(a), split(b));
        let edges =
            Edges::one(a_source, || partial(op, 0, [&a, &b])).and(b_source, || partial(op, 1, [&a, &b]));
        Ok(record(B::binary(op, a, b)?, |_| edges))
    }

    fn compare(op: Comparison, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        B::compare(op, &values(a), &values(b)).map(constant)
    }

    fn select(mask: &Array<Self>, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        let (mask, (a, a_source), (b, b_source)) = (values(mask), parts(a), parts(b));
        Ok(record(B::select(&mask, &a, &b)?, |_| {
            Edges::one(a_source, || rules::branch(&mask, true)).and(b_source, || rules::branch(&mask, false))
        }))
    }

    fn reduce(op: ReduceOp, x: &Array<Self>, axes: AxisSet) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(record(B::reduce(op, &x, axes)?, |y| Edges::one(source, || rules::reduce(op, &x, axes, y))))
    }

    fn scan(op: ScanOp, x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(record(B::scan(op, &x, axis)?, |_| Edges::one(source, || rules::scan(op, &x, axis))))
    }

    fn gather(x: &Array<Self>, axis: usize, indices: &Array<Self>) -> Result<Array<Self>> {
        let ((x, source), indices) = (parts(x), values(indices));
        Ok(record(B::gather(&x, axis, &indices)?, |_| {
            Edges::one(source, || rules::gather(x.dims(), axis, &indices))
        }))
    }

    fn scatter_add(
        target: Array<Self>,
        axis: usize,
        indices: &Array<Self>,
        added: &Array<Self>,
    ) -> Result<Array<Self>> {
        let ((target, source), indices, (added, added_source)) =
            (split(target), values(indices), parts(added));
        Ok(record(B::scatter_add(target, axis, &indices, &added)?, |_| {
            Edges::one(added_source, || move |g| B::gather(&g, axis, &indices)).and(source, || Ok)
        }))
    }

    fn argsort(x: &Array<Self>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Self>> {
        B::argsort(&values(x), axis, order, keep).map(constant)
    }

    fn matmul(a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        let ((a, a_source), (b, b_source)) = (parts(a), parts(b));
        Ok(record(B::matmul(&a, &b)?, |_| {
            Edges::one(a_source, || rules::matmul(&a, &b, true))
                .and(b_source, || rules::matmul(&b, &a, false))
        }))
    }

    fn concat(pieces: &[Array<Self>], axis: usize) -> Result<Array<Self>> {
        let (pieces, sources): (Vec<_>, Vec<_>) = pieces.iter().map(parts).unzip();
        Ok(record(B::concat(&pieces, axis)?, |y| {
            let mut end = 0;
            pieces.iter().zip(sources).fold(Edges::none(), |edges, (piece, source)| {
                let span = Span::new(end, piece.dims()[axis]);
                end += span.len;
                edges.and(source, || rules::written(&span.along(axis, y.dims())))
            })
        }))
    }

    fn softmax(x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(record(B::softmax(&x, axis)?, |y| Edges::one(source, || rules::softmax(y, axis))))
    }

    fn log_softmax(x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        let (x, source) = parts(x);
        Ok(record(B::log_softmax(&x, axis)?, |y| Edges::one(source, || rules::log_softmax(y, axis))))
    }

    fn layer_norm(x: &Array<Self>, gain: &Array<Self>, bias: &Array<Self>, eps: f64) -> Result<Array<Self>> {
        let ((x, source), (gain, gain_source), (bias, bias_source)) = (parts(x), parts(gain), parts(bias));
        Ok(record(B::layer_norm(&x, &gain, &bias, eps)?, |_| {
            Edges::one(bias_source, || rules::layer_norm_bias)
                .and(gain_source, || rules::layer_norm_gain(&x, eps))
                .and(source, || rules::layer_norm_input(&x, &gain, eps))
        }))
    }
}
