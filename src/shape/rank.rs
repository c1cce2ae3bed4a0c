//! Shapes: tuples of axes, and `DynShape`.

use std::fmt::{self, Debug};
use std::ops::Deref;

use generic_array::{ArrayLength, GenericArray};
use typenum::{U0, U1, U2, U3, U4, U5, U6};

use super::{AxisKind, Broadcast, BroadcastTo, Dim, Dyn, Len, One, SameShape};
use crate::error::{Result, ensure};
use crate::storage::{Dims, FixedLayout, Strides};

/// The shape of a tensor: a tuple of up to 6 axes, written with [`shape!`](crate::shape), or [`DynShape`].
/// The trait is sealed.
///
/// Over `S: Shape`, unary ops, whole reductions, and operators with `S`, rank 0 or a number need no other
/// bound. Ops along an axis need [`AxisOf`](crate::AxisOf), and other broadcasts [`Broadcast`].
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn normalize<S: Shape>(x: &Tensor<f32, S>) -> Tensor<f32, S> {
///     x / x.sum()
/// }
/// assert_eq!(normalize(&tensor![[1.0], [3.0]]), tensor![[0.25], [0.75]]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    note = "write `shape![..]` with up to 6 axes, or `DynShape`; a constant length needs braces, `{{N}}`"
)]
pub trait Shape:
    Structure
    + Broadcast<Self, Output = Self>
    + Broadcast<(), Output = Self>
    + Broadcast<DynShape, Output = DynShape>
    + BroadcastTo<Self>
    + BroadcastTo<DynShape>
    + SameShape<Self, Output = Self>
    + SameShape<DynShape, Output = Self>
{
}

/// A shape whose rank the compiler knows: every one but [`DynShape`].
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
/// use typenum::Unsigned; // After `cargo add typenum`.
///
/// assert_eq!(<shape![2, Dyn, 4] as Ranked>::Rank::USIZE, 3);
/// ```
pub trait Ranked: Shape {
    /// The number of axes, as a typenum number.
    type Rank: ArrayLength;
}

/// A shape that can have `R` axes: one of that rank, or [`DynShape`], which is checked at run time.
#[diagnostic::on_unimplemented(message = "shape `{Self}` does not have {R} axes", label = "wrong rank")]
pub trait HasRank<const R: usize>: Shape {}

#[diagnostic::do_not_recommend]
impl<const R: usize> HasRank<R> for DynShape {}

/// A shape whose rank, up to 32, is known at run time. It takes every op, and each is checked then.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x: Tensor<f32, DynShape> = Tensor::ones(vec![2, 3]);
/// assert_eq!(x.sum_axis(-1), tensor![3.0, 3.0]);
/// assert!(x.try_sum_axis(2).is_err());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DynShape;

/// What a shape type is made of. Users cannot name this trait, so it seals `Shape`.
///
/// Every type here is total: a result above rank 6 is `DynShape`.
pub trait Structure: Copy + Debug + Default + Send + Sync + Unpin + 'static {
    #[doc(hidden)]
    const PATTERN: Pattern;
    /// The lengths if they are all static. Otherwise the others are given as 0.
    #[doc(hidden)]
    const DIMS: &'static [usize];
    /// The element count, if it is static.
    #[doc(hidden)]
    const COUNT: Option<usize> = Self::PATTERN.count();
    /// The row-major layout, if the lengths are all static.
    #[doc(hidden)]
    const ROW_MAJOR: FixedLayout = FixedLayout::row_major(Self::DIMS);

    #[doc(hidden)]
    type Dims: PerAxis<usize>;
    #[doc(hidden)]
    type Strides: PerAxis<isize>;
    /// What `from_fn` passes to its closure.
    #[doc(hidden)]
    type Index<'a>;

    /// An axis as long as the rank.
    #[doc(hidden)]
    type RankAxis: Dim;
    /// As many axes, all `Dyn`.
    #[doc(hidden)]
    type Loose: Shape;
    /// One axis fewer, all `Dyn`.
    #[doc(hidden)]
    type Lower: Shape;
    /// These axes and then `D`.
    #[doc(hidden)]
    type Push<D: Dim>: Shape;
    /// The axes of `Front` and then these.
    #[doc(hidden)]
    type After<Front: Shape>: Shape;

    #[doc(hidden)]
    fn index(index: &[usize]) -> Self::Index<'_>;
}

pub type Push<S, D> = <S as Structure>::Push<D>;
pub type Then<Front, Back> = <Back as Structure>::After<Front>;

/// A value for each axis: in place at a known rank, and on the heap only for a long `DynShape`.
pub trait PerAxis<X>: Clone + Deref<Target = [X]> + Send + Sync + 'static {
    fn copy_of(values: &[X]) -> Self;
}

impl<X: Copy + Send + Sync + 'static, N: ArrayLength> PerAxis<X> for GenericArray<X, N> {
    #[inline]
    fn copy_of(values: &[X]) -> Self {
        Self::from_slice(values).clone()
    }
}

impl<X: Copy + Send + Sync + 'static> PerAxis<X> for smallvec::SmallVec<[X; 5]> {
    #[inline]
    fn copy_of(values: &[X]) -> Self {
        Self::from_slice(values)
    }
}

/// A shape type as a value, for the run-time checks. `None` is `DynShape`.
#[derive(Clone, Copy, Debug)]
pub struct Pattern(pub(crate) Option<&'static [AxisKind]>);

impl Pattern {
    const fn count(self) -> Option<usize> {
        let Some(mut axes) = self.0 else { return None };
        let mut count = 1usize;
        while let [axis, rest @ ..] = axes {
            let Some(len) = axis.len() else { return None };
            count = count.saturating_mul(len);
            axes = rest;
        }
        Some(count)
    }

    pub(crate) fn axis(self, axis: usize) -> AxisKind {
        self.0.map_or(AxisKind::Dyn, |axes| axes[axis])
    }

    /// Checks that a tensor of `dims` can have this shape type.
    pub(crate) fn check(self, dims: &[usize]) -> Result<()> {
        let Some(axes) = self.0 else { return Ok(()) };
        let fits = |(axis, &len): (&AxisKind, &usize)| axis.len().is_none_or(|wanted| wanted == len);
        let matches = axes.len() == dims.len() && axes.iter().zip(dims).all(fits);
        ensure!(matches, Shape, "expected shape {self}, but found {dims:?}");
        Ok(())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(axes) = self.0 else { return f.write_str("DynShape") };
        write!(f, "[{}]", axes.iter().map(AxisKind::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// Calls a macro for each rank from 1 to 6: `rank [(axis other position) ..]`, with two type names an axis.
macro_rules! for_each_rank {
    ($callback:ident) => {
        $callback!(1 [(A Z 0)]);
        $callback!(2 [(A Z 0) (B Y 1)]);
        $callback!(3 [(A Z 0) (B Y 1) (C X 2)]);
        $callback!(4 [(A Z 0) (B Y 1) (C X 2) (D W 3)]);
        $callback!(5 [(A Z 0) (B Y 1) (C X 2) (D W 3) (E V 4)]);
        $callback!(6 [(A Z 0) (B Y 1) (C X 2) (D W 3) (E V 4) (F U 5)]);
    };
}
pub(crate) use for_each_rank;

macro_rules! shapes {
    (@dyn $axis:ident) => { Dyn };
    (@len 1) => { One };
    (@len $len:tt) => { Len<$len> };
    (@lower $($first:ident $($axis:ident)*)?) => { ($($(shapes!(@dyn $axis),)*)?) };
    (@after $front:ty;) => { $front };
    (@after $front:ty; $first:ident $($axis:ident)*) => { shapes!(@after Push<$front, $first>; $($axis)*) };
    ($($rank:tt $number:ident [$($axis:ident)*] => $pushed:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($axis: Dim),*> Shape for ($($axis,)*) {}

        #[diagnostic::do_not_recommend]
        impl<$($axis: Dim),*> HasRank<$rank> for ($($axis,)*) {}

        impl<$($axis: Dim),*> Ranked for ($($axis,)*) {
            type Rank = $number;
        }

        impl<$($axis: Dim),*> Structure for ($($axis,)*) {
            const PATTERN: Pattern = Pattern(Some(&[$($axis::KIND),*]));
            const DIMS: &'static [usize] = &[$(if let Some(len) = $axis::KIND.len() { len } else { 0 }),*];

            type Dims = GenericArray<usize, $number>;
            type Strides = GenericArray<isize, $number>;
            type Index<'a> = [usize; $rank];
            type RankAxis = shapes!(@len $rank);
            type Loose = ($(shapes!(@dyn $axis),)*);
            type Lower = shapes!(@lower $($axis)*);
            type Push<Last: Dim> = $pushed;
            type After<Front: Shape> = shapes!(@after Front; $($axis)*);

            #[inline(always)]
            fn index(index: &[usize]) -> [usize; $rank] {
                std::array::from_fn(|axis| index[axis])
            }
        }
    )+};
}

shapes! {
    0 U0 [] => (Last,);
    1 U1 [A] => (A, Last);
    2 U2 [A B] => (A, B, Last);
    3 U3 [A B C] => (A, B, C, Last);
    4 U4 [A B C D] => (A, B, C, D, Last);
    5 U5 [A B C D E] => (A, B, C, D, E, Last);
    6 U6 [A B C D E F] => DynShape;
}

impl Shape for DynShape {}

impl Structure for DynShape {
    const PATTERN: Pattern = Pattern(None);
    const DIMS: &'static [usize] = &[];

    type Dims = Dims;
    type Strides = Strides;
    type Index<'a> = &'a [usize];
    type RankAxis = Dyn;
    type Loose = Self;
    type Lower = Self;
    type Push<Last: Dim> = Self;
    type After<Front: Shape> = Self;

    #[inline(always)]
    fn index(index: &[usize]) -> &[usize] {
        index
    }
}

/// Splits off the first axis. Of `DynShape` that is checked at run time.
pub trait HasFirst: Shape {
    type First: Dim;
    type Rest: Shape;
}

macro_rules! has_first {
    ($rank:literal [$first:tt $(($axis:ident $other:ident $position:tt))*]) => {
        impl<A: Dim, $($axis: Dim),*> HasFirst for (A, $($axis,)*) {
            type First = A;
            type Rest = ($($axis,)*);
        }
    };
}
for_each_rank!(has_first);

impl HasFirst for DynShape {
    type First = Dyn;
    type Rest = Self;
}
