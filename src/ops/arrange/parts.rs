//! What `concatenate!`, `stack!` and `block!` expand to: a list of tensors of different types, which grows by one call
//! for each. A call checks one part, so a part that does not fit gives one error.
#![allow(clippy::type_complexity, reason = "the types only name their parameters")]

use std::marker::PhantomData;

use super::join::{block, concat, stack};
use crate::backend::{Array, Backend, Cpu, JoinBackend};
use crate::dtype::{DType, Element, Upcast};
use crate::error::{Report, Result};
use crate::shape::{
    AddLen, Axis, AxisOf, Concat, Dim, Dyn, Matrix, NewAxisOf, One, SameShape, Shape, Structure,
};
use crate::storage::{FixedLayout, Stack, fixed};
use crate::tensor::Tensor;

/// A tensor, or a row of `block!`.
pub trait Part {
    type Element: Element;
    type Shape: Shape;
    type Backend: Backend;
    /// Whether all its tensors are fixed, so that `write` may be called.
    const FIXED: bool;

    fn write<U: Element>(&self, results: &mut [U], to: &FixedLayout);

    fn collect<C: Backend>(&self, arrays: &mut Arrays<C>);
}

impl<T: Element, S: Shape, B: Backend> Part for &Tensor<T, S, B> {
    type Element = T;
    type Shape = S;
    type Backend = B;
    const FIXED: bool = Tensor::<T, S, B>::FIXED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write<U: Element>(&self, results: &mut [U], to: &FixedLayout) {
        fixed::copy(S::DIMS, self.row_major_as(&mut Stack::new()), &S::ROW_MAJOR, results, to);
    }

    fn collect<C: Backend>(&self, arrays: &mut Arrays<C>) {
        arrays.push(self.array());
    }
}

/// Takes a tensor through any number of references.
#[inline(always)]
pub fn part<T: Element, S: Shape, B: Backend>(tensor: &Tensor<T, S, B>) -> &Tensor<T, S, B> {
    tensor
}

#[inline(always)]
#[track_caller]
pub fn or_panic<X>(joined: Result<X>) -> X {
    joined.or_panic()
}

/// No parts, or a list and then one more part.
pub trait List {
    const FIXED: bool;

    /// Writes each part, in order, at the layout that `place` gives for its lengths.
    fn write<U: Element>(&self, results: &mut [U], place: &mut impl FnMut(&[usize]) -> FixedLayout);

    fn collect<C: Backend>(&self, arrays: &mut Arrays<C>);
}

impl List for () {
    const FIXED: bool = true;

    #[inline(always)]
    fn write<U: Element>(&self, _: &mut [U], _: &mut impl FnMut(&[usize]) -> FixedLayout) {}

    fn collect<C: Backend>(&self, _: &mut Arrays<C>) {}
}

impl<L: List, X: Part> List for (L, X) {
    const FIXED: bool = L::FIXED && X::FIXED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write<U: Element>(&self, results: &mut [U], place: &mut impl FnMut(&[usize]) -> FixedLayout) {
        self.0.write(results, place);
        self.1.write(results, &place(X::Shape::DIMS));
    }

    fn collect<C: Backend>(&self, arrays: &mut Arrays<C>) {
        self.0.collect(arrays);
        self.1.collect(arrays);
    }
}

/// Writes fixed parts end to end along an axis of the layout `to`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn write_along<U: Element>(parts: &impl List, axis: usize, results: &mut [U], to: &FixedLayout) {
    let mut end = 0;
    parts.write(results, &mut |dims| {
        end += dims[axis];
        to.slice_axis(axis, end - dims[axis], 1)
    });
}

/// The arrays of a list whose parts meet on the backend `C`.
pub struct Arrays<C: Backend> {
    arrays: Vec<Placed<C>>,
    /// How many of them lie in each row of `block!` and those above it.
    row_ends: Vec<usize>,
}

enum Placed<C: Backend> {
    Here(Array<C>),
    OnHost(Array<Cpu>),
}

impl<C: Backend> Arrays<C> {
    fn of(parts: &impl List) -> Self {
        let mut arrays = Self { arrays: Vec::new(), row_ends: Vec::new() };
        parts.collect(&mut arrays);
        arrays
    }

    fn push<B: Backend>(&mut self, x: Array<B>) {
        let placed = if const { B::HOST.is_some() && C::HOST.is_none() } {
            x.downcast().map(Placed::OnHost)
        } else {
            x.downcast().map(Placed::Here)
        };
        self.arrays.push(placed.expect("a part is on the CPU or on the result's backend"));
    }

    /// Puts all the arrays on one device, in `dtype`.
    fn meet(&self, dtype: DType) -> Result<Vec<Array<C>>> {
        let here = self.arrays.iter().find_map(|x| if let Placed::Here(x) = x { Some(x) } else { None });
        let here = here.expect("the result has the backend of one of its parts");
        let moved = self.arrays.iter().map(|x| match x {
            Placed::OnHost(x) => here.constant(x.clone()),
            Placed::Here(x) => <C as JoinBackend<C>>::join(here.clone(), x.clone()).map(|[_, x]| x),
        });
        moved.map(|x| x?.cast(dtype)).collect()
    }
}

/// Parts that give a `Tensor<T, S, B>` when they are joined along the axis that `P` picks.
pub struct Joined<L, P, T, S, B>(L, PhantomData<(P, T, S, B)>);

/// The list of one part.
type First<X, P> = Joined<((), X), P, <X as Part>::Element, <X as Part>::Shape, <X as Part>::Backend>;

/// Starts `concatenate!`, and also returns the axis's position.
#[inline(always)]
pub fn along<At, P, T: Element, S: Shape, B: Backend>(
    axis: impl AxisOf<S, At, Place = P>,
    first: &Tensor<T, S, B>,
) -> (Result<usize>, First<&Tensor<T, S, B>, P>) {
    (axis.resolve(first.dims()), Joined(((), first), PhantomData))
}

/// Starts a row of `block!`.
#[inline(always)]
pub fn row<X: Part>(first: X) -> First<X, Axis<-1>> {
    Joined(((), first), PhantomData)
}

/// Starts the rows of `block!`.
#[inline(always)]
pub fn rows<X: Part>(first: X) -> First<X, Axis<-2>> {
    Joined(((), first), PhantomData)
}

impl<L: List, T: Element, S: Shape, B: Backend> Part for Joined<L, Axis<-1>, T, S, B> {
    type Element = T;
    type Shape = S;
    type Backend = B;
    const FIXED: bool = L::FIXED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write<U: Element>(&self, results: &mut [U], to: &FixedLayout) {
        write_along(&self.0, S::DIMS.len() - 1, results, to);
    }

    fn collect<C: Backend>(&self, arrays: &mut Arrays<C>) {
        self.0.collect(arrays);
        arrays.row_ends.push(arrays.arrays.len());
    }
}

impl<L: List, P, T: Element, S: Shape, B: Backend> Joined<L, P, T, S, B> {
    #[inline(always)]
    pub fn join<X, V: Element, Z, D: Backend, U, O, C, Left, Right>(
        self,
        part: X,
    ) -> Unmeasured<Joined<(L, X), P, U, O, C>, Left, Right>
    where
        X: Part<Element = V, Shape = Z, Backend = D>,
        T: Upcast<V, Output = U>,
        S: Concat<Z, P, Left = Left, Right = Right, Output<Dyn> = O>,
        B: JoinBackend<D, Output = C>,
    {
        Unmeasured(Joined((self.0, part), PhantomData), PhantomData)
    }

    #[inline(always)]
    fn fixed(&self, axis: usize) -> Result<Tensor<T, S, B>> {
        Tensor::fixed_with(
            #[inline(always)]
            |results| write_along(&self.0, axis, results, &S::ROW_MAJOR),
        )
    }

    #[inline]
    pub fn concatenate(self, axis: Result<usize>) -> Result<Tensor<T, S, B>> {
        let joined = axis.and_then(|axis| {
            if const { L::FIXED && Tensor::<T, S, B>::FIXED } {
                return self.fixed(axis);
            }
            Tensor::typed(concat(&Arrays::of(&self.0).meet(T::DTYPE)?, axis)?)
        });
        joined.in_op("concatenate")
    }

    #[inline]
    pub fn block(self) -> Result<Tensor<T, S, B>>
    where
        S: Matrix,
    {
        if const { L::FIXED && Tensor::<T, S, B>::FIXED } {
            return self.fixed(S::DIMS.len() - 2).in_op("block");
        }
        let arrays = Arrays::of(&self.0);
        Tensor::finish("block", arrays.meet(T::DTYPE).and_then(|blocks| block(&blocks, &arrays.row_ends)))
    }
}

/// A [`Joined`] whose axis is `Dyn` so far, and is as long as `Left` and `Right` together.
///
/// As in `s![..]`, method resolution picks the inherent `__measure` if the compiler can add the two, and otherwise
/// that of [`LeaveDyn`].
pub struct Unmeasured<J, Left, Right>(J, PhantomData<(Left, Right)>);

impl<L, P, T, S, B, Left: AddLen<Right>, Right> Unmeasured<Joined<L, P, T, S, B>, Left, Right> {
    #[inline(always)]
    pub fn __measure<O>(self) -> Joined<L, P, T, O, B>
    where
        P: AxisOf<S, Splice<(Left::Output,)> = O>,
    {
        Joined(self.0.0, PhantomData)
    }
}

pub trait LeaveDyn<J> {
    fn __measure(self) -> J;
}

impl<J, Left, Right> LeaveDyn<J> for Unmeasured<J, Left, Right> {
    #[inline(always)]
    fn __measure(self) -> J {
        self.0
    }
}

/// `N` parts that each meet as a `Tensor<T, S, B>`.
pub struct Stacked<L, N, T, S, B>(L, PhantomData<(N, T, S, B)>);

/// Starts `stack!`.
#[inline(always)]
pub fn layers<T: Element, S: Shape, B: Backend>(
    first: &Tensor<T, S, B>,
) -> Stacked<((), &Tensor<T, S, B>), One, T, S, B> {
    Stacked(((), first), PhantomData)
}

impl<L: List, N: Dim, T: Element, S: Shape, B: Backend> Stacked<L, N, T, S, B> {
    #[inline(always)]
    pub fn join<V: Element, Z: Shape, D: Backend, M, U, O, C>(
        self,
        part: &Tensor<V, Z, D>,
    ) -> Stacked<(L, &Tensor<V, Z, D>), M, U, O, C>
    where
        N: AddLen<One, Output = M>,
        T: Upcast<V, Output = U>,
        S: SameShape<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        Stacked((self.0, part), PhantomData)
    }

    #[inline]
    pub fn stack<O: Shape>(self, axis: impl NewAxisOf<S, Output<N> = O>) -> Result<Tensor<T, O, B>> {
        if const { L::FIXED && Tensor::<T, O, B>::FIXED } {
            let (axis, mut layers) = (axis.resolve_new(S::DIMS).in_op("stack")?, 0);
            let place = &mut |_: &[usize]| {
                layers += 1;
                O::ROW_MAJOR.slice_axis(axis, layers - 1, 1).squeeze(axis)
            };
            return Tensor::fixed_with(
                #[inline(always)]
                |results| self.0.write(results, place),
            )
            .in_op("stack");
        }
        let stacked = Arrays::of(&self.0).meet(T::DTYPE).and_then(|parts| {
            let axis = axis.resolve_new(parts[0].dims())?;
            stack(parts, axis)
        });
        Tensor::finish("stack", stacked)
    }
}
