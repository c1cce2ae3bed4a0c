//! Each row of the unary table as a type, through which generic loops reach its bodies in `math`.

use num_complex::Complex;

use super::program::UnaryKind;
use super::unary::{Rule, UnaryOp, unary_kernels};
use crate::dtype::{DType, Element, Scalar, convert};
use crate::math::integer::Int;
use crate::math::{self, Single, Vector};

/// A kernel's attributes in the order of its row, padded with anything.
pub(crate) type Attributes<T> = [T; 2];

/// Pads the attributes that a row has.
#[inline(always)]
pub(crate) fn pad<T: Clone, const N: usize>(given: [T; N], padding: T) -> Attributes<T> {
    let mut attributes = [padding.clone(), padding];
    attributes[..N].clone_from_slice(&given);
    attributes
}

/// A built-in kernel. It has the bodies that its rule calls for, and the others are never called.
pub(crate) trait Builtin {
    const KIND: UnaryKind;
    const NAME: &str;
    const RULE: Rule;
    /// How many attributes its row has.
    const ATTRIBUTES: usize;
    /// Whether the real body is short, and gives the same bits on every instruction set.
    const EXACT: bool;

    fn op(attributes: Attributes<Scalar>) -> UnaryOp;

    fn real<V: Vector>(_: V, _: Attributes<V::Lane>) -> V {
        unreachable!("the kernel has no real body")
    }

    fn integer<T: Int>(_: T, _: Attributes<T>) -> T {
        unreachable!("the kernel has no integer body")
    }

    fn complex<U: Element>(_: Complex<f64>) -> U {
        unreachable!("the kernel has no complex body")
    }

    /// An exact kernel's result on one element of any dtype, in straight-line code.
    #[inline(always)]
    fn element<T: Element, U: Element>(x: &T, [a, b]: &Attributes<U>) -> U {
        if const { T::DTYPE.is_complex() || matches!(Self::RULE, Rule::Predicate) } {
            Self::complex(convert(x))
        } else if const { matches!(T::DTYPE, DType::Bool) } {
            convert(&(Self::integer::<u8>(convert(x), [0; 2]) & 1))
        } else if const { matches!(U::DTYPE, DType::U64) } {
            convert(&Self::integer::<u64>(convert(x), [convert(a), convert(b)]))
        } else if const { U::DTYPE.is_integer() } {
            convert(&Self::integer::<i64>(convert(x), [convert(a), convert(b)]))
        } else if const { matches!(U::DTYPE, DType::F64) } {
            convert(&Self::real(Single::<f64>(convert(x)), [convert(a), convert(b)]).0)
        } else {
            convert(&Self::real(Single::<f32>(convert(x)), [convert(a), convert(b)]).0)
        }
    }
}

macro_rules! bodies {
    (ToFloat $($row:tt)+) => { bodies!([real complex] $($row)+); };
    (RealToFloat $($row:tt)+) => { bodies!([real] $($row)+); };
    (Number $($row:tt)+) => { bodies!([real integer complex] $($row)+); };
    (Real $($row:tt)+) => { bodies!([real integer] $($row)+); };
    (ToReal $($row:tt)+) => { bodies!([real integer complex] $($row)+); };
    (Predicate $($row:tt)+) => { bodies!([complex] $($row)+); };
    (Bits $($row:tt)+) => { bodies!([integer] $($row)+); };
    ([$($kind:ident)+] $name:ident $attributes:tt) => { $(bodies!(@$kind $name $attributes);)+ };
    (@real $name:ident ($($attribute:ident)*)) => {
        #[inline(always)]
        fn real<V: Vector>(x: V, [$($attribute,)* ..]: Attributes<V::Lane>) -> V {
            math::$name(x $(, $attribute)*)
        }
    };
    (@integer $name:ident ($($attribute:ident)*)) => {
        #[inline(always)]
        fn integer<T: Int>(x: T, [$($attribute,)* ..]: Attributes<T>) -> T {
            math::integer::$name(x $(, $attribute)*)
        }
    };
    (@complex $name:ident ()) => {
        #[inline(always)]
        fn complex<U: Element>(z: Complex<f64>) -> U {
            convert(&math::complex::$name(z))
        }
    };
}

macro_rules! define_types {
    ($(
        $(#[$doc:meta])*
        $Op:ident: $name:ident($($attribute:ident: $V:ident),*) $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {$(
        #[derive(Clone, Copy)]
        pub struct $Op;

        impl Builtin for $Op {
            const KIND: UnaryKind = UnaryKind::$Op;
            const NAME: &str = stringify!($name);
            const RULE: Rule = Rule::$Rule;
            const ATTRIBUTES: usize = <[&str]>::len(&[$(stringify!($attribute)),*]);
            const EXACT: bool = !stringify!($($exact)?).is_empty();

            #[inline(always)]
            fn op([$($attribute,)* ..]: Attributes<Scalar>) -> UnaryOp {
                UnaryOp::$Op { $($attribute),* }
            }

            bodies!($Rule $name ($($attribute)*));
        }
    )+};
}
unary_kernels!(define_types);
