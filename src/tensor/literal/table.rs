//! A literal's constants, and how they become elements. The macro has checked that each is in range.

use num_complex::Complex;
use num_traits::FromBytes;

use crate::dtype::{Inexact, Number, Scalar};

/// Constants that can be elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "the dtype `{T}` cannot hold this kind of literal",
    label = "not a value of `{T}`",
    note = "integers need a `Number` dtype, floats a `Float` or complex one, and `2j` a complex one"
)]
pub trait Table<T> {
    /// The elements, in the order written.
    fn elements(self) -> impl Iterator<Item = T>;
}

/// Numbers that already have the dtype, as little-endian bytes.
pub struct Packed<const SIZE: usize>(pub &'static [u8]);

#[diagnostic::do_not_recommend]
impl<T: FromBytes<Bytes = [u8; SIZE]>, const SIZE: usize> Table<T> for Packed<SIZE> {
    #[inline]
    fn elements(self) -> impl Iterator<Item = T> {
        self.0.as_chunks().0.iter().map(T::from_le_bytes)
    }
}

macro_rules! tables {
    ($($name:ident($item:ty) for [$($generics:tt)*] $dtype:ty: $convert:expr;)+) => {$(
        /// Constants of one kind, for a dtype that has no literals or that the macro cannot see.
        pub struct $name(pub &'static [$item]);

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Table<$dtype> for $name {
            #[inline]
            fn elements(self) -> impl Iterator<Item = $dtype> {
                self.0.iter().copied().map($convert)
            }
        }
    )+};
}

tables! {
    Bools(bool) for [] bool: std::convert::identity;
    Strings(&'static str) for [] String: str::to_owned;
    Integers(i128) for [T: Number] T: from_integer;
    Floats(u64) for [T: Inexact] T: from_bits;
    Complexes([u64; 2]) for [F: Inexact] Complex<F>: |parts: [u64; 2]| super::complex(parts.map(from_bits));
}

#[inline]
fn from_bits<T: Inexact>(bits: u64) -> T {
    T::from_scalar(Scalar::Float(f64::from_bits(bits)))
}

#[inline]
fn from_integer<T: Number>(x: i128) -> T {
    // Only floats hold an integer past 64 bits.
    T::from_scalar(match (i64::try_from(x), u64::try_from(x)) {
        (Ok(x), _) => Scalar::Signed(x),
        (_, Ok(x)) => Scalar::Unsigned(x),
        _ if super::is_single::<T>() => Scalar::Float((x as f32).into()),
        _ => Scalar::Float(x as f64),
    })
}
