//! What all reducing methods share: the choice of a path, and the macro that writes the two methods of each.

use super::formulas::Reduction::{self, Primitive};
use crate::backend::{Backend, ReduceOp};
use crate::cpu::reduce::reduce_small;
use crate::cpu::traversal::fixed::gather;
use crate::dtype::Element;
use crate::error::Result;
use crate::shape::{AxesOf, Shape};
use crate::storage::{AxisSet, FIXED_RANK, FixedLayout, Output, Slabs, Stack};
use crate::tensor::Tensor;
use crate::tensor::lane::{self, Formula, Lane};

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// `formula`, with its `argument`, is `reduction` on one lane of a fixed tensor.
    #[inline(always)]
    pub(super) fn reduce_all<U: Element, X>(
        &self,
        reduction: Reduction,
        formula: Formula<T, X, U>,
        argument: X,
    ) -> Result<Tensor<U, (), B>> {
        if const { Self::FIXED } {
            if const { Self::FIXED_COUNT == 0 || size_of::<X>() != 0 } {
                reduction.check(S::DIMS, AxisSet::all(S::DIMS.len()))?;
            }
            let stack = &mut Stack::new();
            return Tensor::fixed_full(formula(
                &Lane::new(self.row_major(stack), 0, 1, Self::FIXED_COUNT),
                argument,
            ));
        }
        if const { Self::MAY_BE_SMALL && !T::DTYPE.is_half() }
            && let Primitive(
                op @ (ReduceOp::Sum | ReduceOp::Max | ReduceOp::Min | ReduceOp::Any | ReduceOp::All),
            ) = reduction
            && let Some(elements) = self.small_elements()
        {
            let mut result = Tensor::inline_from_fn(|_| U::default());
            Output::overwrite(result.inline_elements_mut(), |output| reduce_small(op, elements, output));
            return Ok(result);
        }
        reduction.run(self.array(), AxisSet::all(self.rank()), false, U::DTYPE).map(Tensor::from_array)
    }

    #[inline(always)]
    pub(super) fn reduce_along<At, A: AxesOf<S, At>, U: Element, X: Copy>(
        &self,
        reduction: Reduction,
        axes: A,
        formula: Formula<T, X, U>,
        argument: X,
    ) -> Result<Tensor<U, A::Output, B>> {
        let axes = axes.resolve_set(self.dims())?;
        if const { Self::FIXED && Tensor::<U, A::Output, B>::FIXED } {
            if const { Self::FIXED_COUNT == 0 || size_of::<X>() != 0 } {
                reduction.check(S::DIMS, axes)?;
            }
            let (stack, moved) = (&mut Stack::new(), &mut Stack::new());
            let (mut elements, slabs) = (self.row_major(stack), Slabs::new(S::DIMS, axes));
            if const { S::DIMS.len() > 2 } && !axes.is_adjacent() {
                elements = moved_last(elements, S::DIMS, axes, moved);
            }
            return Tensor::fixed_with(
                #[inline(always)]
                |results| lane::reduce(elements, slabs, results, formula, argument),
            );
        }
        reduction.run(self.array(), axes, A::KEEP, U::DTYPE).map(Tensor::from_array)
    }
}

/// Copies the row-major elements of the shape `dims`, with `axes` moved after the others.
fn moved_last<'a, T: Element>(
    elements: &[T],
    dims: &[usize],
    axes: AxisSet,
    stack: &'a mut Stack<T>,
) -> &'a [T] {
    let (mut order, mut moved) = ([0; FIXED_RANK], [0; FIXED_RANK]);
    for (place, axis) in (0..dims.len()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).enumerate() {
        (order[place], moved[place]) = (axis, dims[axis]);
    }
    gather(elements, &moved[..dims.len()], &FixedLayout::row_major(dims).permute(&order), stack)
}

/// A row is the docs, the two methods with any further argument, the dtype bounds, the result's dtype, the
/// reduction and its formula for a lane, what else makes it fail if anything does, and an example for each method.
macro_rules! reductions {
    ($($(#[$doc:meta])+ $whole:ident, $along:ident ($($argument:ident: $Argument:ty)?) $(<$($generic:ident),+>)?
        where [$($bounds:tt)+] -> $dtype:ty = $reduction:expr, $formula:path $(, fails if $cause:literal)?;
        $example:literal $example_along:literal)+) => {
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {$(
            reductions! {
                @whole [$($cause)?] [$(#[$doc])+] $example
                $whole [$($($generic),+)?] ($($argument: $Argument)?) [$($bounds)+] $dtype, $reduction, $formula
            }

            #[doc = concat!("As [`Self::", stringify!($whole), "`], along one axis or a tuple of them.")]
            /// They are removed, or with [`Keep`](crate::Keep) around them, left at length 1.
            ///
            /// # Panics
            ///
            /// If an axis given at run time is not there or is repeated.
            $(#[doc = concat!("Also if ", $cause, ".")])?
            ///
            /// # Examples
            ///
            /// ```
            /// # use tenshape::prelude::*;
            #[doc = $example_along]
            /// ```
            #[fallible]
            #[inline]
            pub fn $along<At, O: Shape, $($($generic),+)?>(
                &self,
                axes: impl AxesOf<S, At, Output = O>,
                $($argument: $Argument,)?
            ) -> Result<Tensor<$dtype, O, B>>
            where
                $($bounds)+
            {
                self.reduce_along($reduction.into(), axes, $formula, ($($argument,)?))
            }
        )+}
    };
    (@whole [] [$($docs:tt)+] $example:literal
        $name:ident [$($generic:ident),*] ($($argument:ident: $Argument:ty)?) [$($bounds:tt)+] $dtype:ty, $reduction:expr, $formula:path) => {
        $($docs)+
        #[doc = concat!("\n# Examples\n\n```\n# use tenshape::prelude::*;\n", $example, "\n```")]
        #[bounds_at($name $name)]
        #[must_use]
        #[inline]
        #[track_caller]
        pub fn $name<$($generic),*>(&self $(, $argument: $Argument)?) -> Tensor<$dtype, (), B>
        where
            $($bounds)+
        {
            self.reduce_all($reduction.into(), $formula, ($($argument,)?)).in_op(stringify!($name)).or_panic()
        }
    };
    (@whole [$cause:literal] [$($docs:tt)+] $example:literal
        $name:ident [$($generic:ident),*] ($($argument:ident: $Argument:ty)?) [$($bounds:tt)+] $dtype:ty, $reduction:expr, $formula:path) => {
        $($docs)+
        #[doc = concat!("\n# Panics\n\nIf ", $cause, ".")]
        #[doc = concat!("\n# Examples\n\n```\n# use tenshape::prelude::*;\n", $example, "\n```")]
        #[fallible]
        #[inline]
        pub fn $name<$($generic),*>(&self $(, $argument: $Argument)?) -> Result<Tensor<$dtype, (), B>>
        where
            $($bounds)+
        {
            self.reduce_all($reduction.into(), $formula, ($($argument,)?))
        }
    };
}
pub(super) use reductions;
