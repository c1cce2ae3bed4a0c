//! The expressions in a literal: plain values, or tensors of rank 0.
//!
//! The macro cannot see types, so method resolution sorts the expressions. It goes down a chain of `Deref`s, and calls the
//! first `__value` whose impl may apply. An expression whose type is still open, such as `n.into()`, so counts as a plain
//! value, and is inferred as it would be in an array. In the same way, `__build` picks the CPU unless a tensor has picked
//! another backend.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Repeat, Table, build};
use crate::backend::{Array, Backend, Cpu, Primitives};
use crate::dtype::Element;
use crate::error::{Report, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// A dtype, or another type that an integer literal may turn out to have. `values` refuses the latter in one error.
pub trait Plain {}

impl<T: Element> Plain for T {}
impl Plain for usize {}
impl Plain for isize {}
impl Plain for u128 {}
impl Plain for i128 {}

/// A tensor, or a reference to one.
pub trait AsTensor {
    type Element: Element;
    type Shape: Shape;
    type Backend: Backend;

    fn as_tensor(&self) -> &Tensor<Self::Element, Self::Shape, Self::Backend>;
}

impl<T: Element, S: Shape, B: Backend> AsTensor for Tensor<T, S, B> {
    type Element = T;
    type Shape = S;
    type Backend = B;

    #[inline(always)]
    fn as_tensor(&self) -> &Self {
        self
    }
}

impl<X: AsTensor> AsTensor for &X {
    type Element = X::Element;
    type Shape = X::Shape;
    type Backend = X::Backend;

    #[inline(always)]
    fn as_tensor(&self) -> &Tensor<X::Element, X::Shape, X::Backend> {
        X::as_tensor(self)
    }
}

/// An expression among the elements, and the start of the chain.
pub struct Item<X>(CpuScalar<X>);
pub struct CpuScalar<X>(AnyScalar<X>);
pub struct AnyScalar<X>(AnyRank<X>);
pub struct AnyRank<X>(Unsuitable<X>);
pub struct Unsuitable<X>(X);

macro_rules! chain {
    ($($from:ident -> $to:ident<$($parameter:ident $(: $bound:ident)?),+>;)+) => {$(
        impl<$($parameter $(: $bound)?),+> Deref for $from<$($parameter),+> {
            type Target = $to<$($parameter),+>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )+};
}

chain! {
    Item -> CpuScalar<X>;
    CpuScalar -> AnyScalar<X>;
    AnyScalar -> AnyRank<X>;
    AnyRank -> Unsuitable<X>;
    Parts -> AnyParts<B: Backend, R>;
}

impl<X> Item<X> {
    /// Wraps an expression.
    #[inline(always)]
    pub fn new(expression: X) -> Self {
        Self(CpuScalar(AnyScalar(AnyRank(Unsuitable(expression)))))
    }
}

impl<X: Plain> Item<X> {
    /// The value itself.
    #[inline(always)]
    pub fn __value<P>(self, _: &mut P, _position: usize) -> X {
        self.0.0.0.0.0
    }
}

impl<X: AsTensor<Shape = (), Backend = Cpu>> CpuScalar<X> {
    #[inline]
    pub fn __value<P>(&self, _: &mut P, _position: usize) -> X::Element {
        self.0.0.0.0.as_tensor().item()
    }
}

impl<X: AsTensor<Shape = ()>> AnyScalar<X> {
    /// Sets the tensor aside, and returns a placeholder. In generic code the backend may yet be the CPU.
    #[inline]
    pub fn __value<P: Takes<X::Backend>>(&self, parts: &mut P, position: usize) -> X::Element {
        let tensor = self.0.0.0.as_tensor();
        if const { X::Backend::HOST.is_some() } {
            return tensor.to(&Cpu).item();
        }
        parts.set_aside(position, tensor.array());
        Default::default()
    }
}

impl<X: AsTensor> AnyRank<X> {
    /// Marks the parts, so that any number of such tensors are one error.
    pub fn __value<B: Backend>(&self, _: &mut Parts<B, HasAxes>, _position: usize) -> X::Element {
        unreachable!("`__build` does not compile")
    }
}

impl<X> Unsuitable<X> {
    pub fn __value<P>(&self, _: &mut P, _position: usize) -> X {
        unreachable!("`values` does not compile")
    }
}

/// Parts on the backend `B`. The first tensor that is not on the CPU settles that backend.
#[diagnostic::on_unimplemented(
    message = "this element is on `{B}`, but an earlier one is on another backend",
    label = "move one to the other with `a.to(b.backend())`"
)]
pub trait Takes<B: Backend> {
    fn set_aside(&mut self, position: usize, tensor: Array<B>);
}

#[diagnostic::do_not_recommend]
impl<B: Backend, R> Takes<B> for Parts<B, R> {
    fn set_aside(&mut self, position: usize, tensor: Array<B>) {
        self.0.tensors.push((position, tensor));
    }
}

pub struct NoAxes;
pub struct HasAxes;

/// The elements that are tensors on the backend `B`, unless that is the CPU. `R` tells whether any tensor has axes.
pub struct Parts<B: Backend, R>(AnyParts<B, R>);

pub struct AnyParts<B: Backend, R> {
    /// Each with its position among the elements as they are written.
    tensors: Vec<(usize, Array<B>)>,
    rank: PhantomData<R>,
}

impl<B: Backend, R> Deref for AnyParts<B, R> {
    type Target = HasAxes;

    fn deref(&self) -> &HasAxes {
        &HasAxes
    }
}

impl<B: Backend, R> Parts<B, R> {
    /// No tensors yet.
    pub const NEW: Self = Self(AnyParts { tensors: Vec::new(), rank: PhantomData });
}

impl Parts<Cpu, NoAxes> {
    /// Builds a literal on the CPU.
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn __build<T: Element, S: Shape>(self, all: impl Table<T>, repeats: &[Repeat]) -> Tensor<T, S> {
        build(all.elements(), repeats)
    }
}

impl<B: Backend> AnyParts<B, NoAxes> {
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn __build<T: Element, S: Shape>(&self, all: impl Table<T>, repeats: &[Repeat]) -> Tensor<T, S, B> {
        if let Some(host) = B::HOST {
            return build::<T, S>(all.elements(), repeats).to(host);
        }
        let sources = (!repeats.is_empty()).then(|| build::<i64, S>(0.., repeats).array());
        let written: Vec<T> = all.elements().collect();
        let joined = Array::from_vec(&[written.len()], written).and_then(|plain| join(plain, &self.tensors));
        Tensor::finish("tensor!", joined.and_then(|joined| arrange(joined, sources, S::DIMS))).or_panic()
    }
}

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "a tensor in `tensor!` must have rank 0; join vectors or matrices with `stack`",
    label = "write `tenshape::stack![Axis::<0>, a, b]`"
)]
pub trait OfScalars {}

impl HasAxes {
    /// Never compiles. The result's type stays unknown, so that its uses raise no more errors.
    pub fn __build<Unknown, S: OfScalars>(&self, _: impl Sized, _: &[Repeat]) -> Unknown {
        unreachable!("no shape has this bound")
    }
}

/// The vector `plain` with each of the `tensors`, of which there is at least one, in place of its placeholder.
fn join<B: Backend>(plain: Array<Cpu>, tensors: &[(usize, Array<B>)]) -> Result<Array<B>> {
    let len = plain.len();
    let plain = (len > tensors.len()).then(|| tensors[0].1.constant(plain)).transpose()?;
    let run =
        |start, end| plain.as_ref().filter(|_| start < end).map(|x| x.clone().narrow(0, start, end - start));
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (position, tensor) in tensors {
        pieces.extend(run(done, *position));
        pieces.push(tensor.clone().unsqueeze(0));
        done = position + 1;
    }
    pieces.extend(run(done, len));
    B::concat(&pieces, 0)
}

/// Gives the written elements the shape `dims`. If some repeat, `sources` has each place's position among them.
fn arrange<B: Backend>(written: Array<B>, sources: Option<Array<Cpu>>, dims: &[usize]) -> Result<Array<B>> {
    let Some(sources) = sources else { return written.reshape(dims) };
    let len = sources.len();
    B::gather(&written, 0, &written.constant(sources.reshape(&[len])?)?)?.reshape(dims)
}
