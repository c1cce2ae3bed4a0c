//! The methods and operators of the built-in unary kernels, generated from their table.

use std::ops::{Neg, Not};

use tenshape_macros::bounds_at;

use crate::backend::builtin::{self, Attributes, Builtin};
use crate::backend::{Array, Backend, Cpu, UnaryKind, UnaryOp, unary_kernels};
use crate::cpu::elementwise::{complex_functions, small, unary};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::kernel::Kernel;
use crate::dtype::{Bits, Element, Number, Plain, Real, RealToFloat, ToFloat, ToReal};
use crate::error::{Report, Result};
use crate::shape::Shape;
use crate::storage::{Output, Slice, Stack};
use crate::tensor::{Small, Tensor};

/// Whether a plain loop of the kernel `K` takes less time than a call to the CPU's own.
const fn is_one_instruction<K: Builtin, T: Element>() -> bool {
    matches!(K::KIND, UnaryKind::Neg | UnaryKind::Not | UnaryKind::Abs | UnaryKind::Square)
        && !T::DTYPE.is_half()
}

fn by_kernel<T: Element, U: Element>(op: UnaryOp, input: &[T], results: &mut [U]) {
    Output::overwrite(results, |output| unary::on_slice(op, Slice::new(input), output));
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Runs the kernel `K`, whose result has the dtype `U`.
    #[inline]
    pub(crate) fn builtin<K: Builtin, U: Element>(
        &self,
        attributes: Attributes<U>,
    ) -> Result<Tensor<U, S, B>> {
        let op = K::op(attributes.each_ref().map(U::to_scalar));
        op.check(U::DTYPE).in_op(op.name())?;
        if const { !Self::FIXED } {
            if const { Self::MAY_BE_SMALL }
                && let Some(Small { elements, dims, strides }) = self.small()
                && let Some(result) =
                    small::unary(op, elements).and_then(|buffer| Tensor::from_small(buffer, dims, strides))
            {
                return Ok(result);
            }
            return Tensor::finish(op.name(), self.array().unary(op));
        }
        let stack = &mut Stack::new();
        let input = self.row_major(stack);
        if const { K::EXACT && (Self::INLINE || is_one_instruction::<K, T>()) }
            && !(T::DTYPE.is_complex() && (matches!(op, UnaryOp::Abs) || complex_functions::has_formula(op)))
        {
            return Tensor::try_fixed_from_fn(|position| K::element(&input[position], &attributes))
                .in_op(op.name());
        }
        Tensor::fixed_with(|results| by_kernel(op, input, results)).in_op(op.name())
    }

    /// Runs an op that is not in the table: by `kernel` on the CPU, and by `formula` on any other backend.
    pub(super) fn by_kernel<U: Element>(
        &self,
        kernel: &Kernel<'_>,
        formula: impl FnOnce(Array<B>) -> Result<Array<B>>,
    ) -> Result<Tensor<U, S, B>> {
        if const { Self::FIXED && Self::FIXED_COUNT != 0 } {
            let stack = &mut Stack::new();
            let input = [Slice::new(self.row_major(stack))];
            return Tensor::fixed_with(|results| Output::overwrite(results, |output| kernel(&input, output)));
        }
        let x = self.array();
        Tensor::typed(match x.clone().downcast::<Cpu>() {
            Some(host) => x.constant(driver::map(&[&host], U::DTYPE, Cost::LIGHT, kernel)?)?,
            None => formula(x)?,
        })
    }
}

macro_rules! example {
    ($input:tt.$name:ident $arguments:tt $($check:tt)+) => {
        concat!(
            "\n# Examples\n\n```\n# use tenshape::prelude::*;\nlet y = tensor!",
            stringify!($input), ".", stringify!($name), stringify!($arguments), ";\n",
            example!($($check)+), "\n```",
        )
    };
    (== $expected:tt) => { concat!("assert_eq!(y, tensor!", stringify!($expected), ");") };
    (~ $expected:tt) => {
        concat!("assert!((y - tensor!", stringify!($expected), ").abs().max().item() < 1e-5);")
    };
}

/// Converts a method's plain numbers to the dtype `$U`, and runs its kernel.
macro_rules! run {
    ($x:ident, $Op:ident, $name:ident, $U:ty $(, $attribute:ident)*) => {{
        let attributes = builtin::pad([$(Plain::<$U>::into_element($attribute).in_op(stringify!($name))?),*], <$U>::default());
        $x.builtin::<builtin::$Op, $U>(attributes)
    }};
}

/// Turns a row's rule into generics, a result dtype and a bound, for the macro `$then`. A row with no example
/// is an operator, and has no method.
macro_rules! signature {
    ($then:ident $row:tt $Rule:ident []) => {};
    ($then:ident $row:tt ToFloat $docs:tt) => { $then!($row $docs [F: Element,] F, ToFloat<Output = F>); };
    ($then:ident $row:tt RealToFloat $docs:tt) => { $then!($row $docs [F: Element,] F, RealToFloat<Output = F>); };
    ($then:ident $row:tt ToReal $docs:tt) => { $then!($row $docs [R: Element,] R, ToReal<Output = R>); };
    ($then:ident $row:tt Predicate $docs:tt) => { $then!($row $docs [] bool, Number); };
    ($then:ident $row:tt $Class:ident $docs:tt) => { $then!($row $docs [] T, $Class); };
}
pub(crate) use signature;

macro_rules! method {
    (
        [$here:ident $(#[$doc:meta])* $Op:ident $name:ident($($attribute:ident: $V:ident),*) $($twin:ident)?]
        [$($example:tt)+] [$($generics:tt)*] $U:ty, $Bound:path
    ) => {
        $(#[$doc])*
        #[doc = example!($($example)+)]
        #[bounds_at($here $name)]
        #[must_use]
        #[inline]
        #[track_caller]
        pub fn $name<$($generics)* $($V),*>(&self $(, $attribute: $V)*) -> Tensor<$U, S, B>
        where
            T: $Bound,
            $($V: Plain<$U>,)*
        {
            let run = || run!(self, $Op, $name, $U $(, $attribute)*);
            run().or_panic()
        }

        method!(@twin $($twin)? [$here $Op $name($($attribute: $V),*)] [$($generics)*] $U, $Bound);
    };
    (@twin [$($row:tt)+] $($signature:tt)+) => {};
    (
        @twin $twin:ident [$here:ident $Op:ident $name:ident($($attribute:ident: $V:ident),*)]
        [$($generics:tt)*] $U:ty, $Bound:path
    ) => {
        #[doc = concat!("As [`Self::", stringify!($name), "`], but returns its failure as an error.")]
        #[bounds_at($here $twin)]
        #[inline]
        pub fn $twin<$($generics)* $($V),*>(&self $(, $attribute: $V)*) -> Result<Tensor<$U, S, B>>
        where
            T: $Bound,
            $($V: Plain<$U>,)*
        {
            run!(self, $Op, $name, $U $(, $attribute)*)
        }
    };
}

macro_rules! define_methods {
    ($here:ident $(
        $(#[$doc:meta])*
        $Op:ident: $name:ident $attributes:tt $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// # Elementwise functions
        ///
        /// Those that can give a fraction take integers as `f32`. Half precision is computed in `f32` and
        /// rounded once more. An error bound is the distance from the correctly rounded real result, in units
        /// in the last place (ULP); complex functions follow NumPy's branch cuts.
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
            $(signature!(method [$here $(#[$doc])* $Op $name $attributes $($twin)?] $Rule [$($($example)+)?]);)+
        }
    };
}
unary_kernels!(define_methods, here);

macro_rules! operator {
    ($(#[$doc:meta])* $Op:ident $name:ident for $Class:ident) => {
        $(#[$doc])*
        impl<T: $Class, S: Shape, B: Backend> $Op for &Tensor<T, S, B> {
            type Output = Tensor<T, S, B>;

            #[inline]
            #[track_caller]
            fn $name(self) -> Self::Output {
                self.builtin::<builtin::$Op, T>(Default::default()).or_panic()
            }
        }

        /// As on a reference, but reuses the buffer if nothing shares it.
        impl<T: $Class, S: Shape, B: Backend> $Op for Tensor<T, S, B> {
            type Output = Self;

            #[inline]
            #[track_caller]
            fn $name(self) -> Self {
                if const { Self::INLINE } {
                    return $Op::$name(&self);
                }
                if const { Self::FIXED && is_one_instruction::<builtin::$Op, T>() } {
                    let update = |elements: &mut [T]| {
                        elements.iter_mut().for_each(|x| *x = builtin::$Op::element::<T, T>(x, &Default::default()));
                        Ok(())
                    };
                    return self.updated(update).in_op(stringify!($name)).or_panic();
                }
                Self::finish(stringify!($name), self.into_array().unary(UnaryOp::$Op)).or_panic()
            }
        }
    };
}

operator! {
    /// Negates each element. Integers wrap, unsigned ones too.
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(-&tensor![1, -2], tensor![-1, 2]);
    /// ```
    Neg neg for Number
}

operator! {
    /// Inverts each `bool`, or each bit of an integer.
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(!&tensor![true, false], tensor![false, true]);
    /// assert_eq!(!&tensor![u8: 1], tensor![u8: 254]);
    /// ```
    Not not for Bits
}
