//! The forms in which a literal's elements arrive, and how constants become elements. The macro has checked that each is in range.

use num_complex::Complex;
use num_traits::FromBytes;

use crate::dtype::{DType, Element, Inexact, Number, Scalar};

/// Constants, or values, that can be elements of type `T`.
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
    ($($name:ident for [$($generics:tt)*] $dtype:ty: $convert:expr;)+) => {$(
        /// Constants of one kind, as little-endian bytes, for a dtype that has no literals or that the macro cannot see.
        pub struct $name(pub &'static [u8]);

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Table<$dtype> for $name {
            #[inline]
            fn elements(self) -> impl Iterator<Item = $dtype> {
                self.0.as_chunks().0.iter().copied().map($convert)
            }
        }
    )+};
}

tables! {
    Bools for [] bool: |[byte]: [u8; 1]| byte != 0;
    Integers for [T: Number] T: |bytes| from_integer(i128::from_le_bytes(bytes));
    Floats for [T: Inexact] T: |bytes| from_bits(u64::from_le_bytes(bytes));
    Complexes for [F: Inexact] Complex<F>: |bytes| {
        let parts = u128::from_le_bytes(bytes);
        Complex::new(from_bits(parts as u64), from_bits((parts >> 64) as u64))
    };
}

/// String constants.
pub struct Strings(pub &'static [&'static str]);

#[diagnostic::do_not_recommend]
impl Table<String> for Strings {
    #[inline]
    fn elements(self) -> impl Iterator<Item = String> {
        self.0.iter().copied().map(str::to_owned)
    }
}

/// The same constants twice, where narrowing an `f64` would miss the `f32` that the text gives.
pub struct ByPrecision<X> {
    /// For a dtype that is made of `f32`.
    pub singles: X,
    /// For any other.
    pub doubles: X,
}

#[diagnostic::do_not_recommend]
impl<T: Element, X: Table<T>> Table<T> for ByPrecision<X> {
    #[inline]
    fn elements(self) -> impl Iterator<Item = T> {
        if is_single::<T>() { self.singles } else { self.doubles }.elements()
    }
}

/// Elements that were evaluated one by one.
pub struct Values<T, const N: usize>(pub(super) [T; N]);

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Table<T> for Values<T, N> {
    #[inline]
    fn elements(self) -> impl Iterator<Item = T> {
        self.0.into_iter()
    }
}

impl<T, const N: usize> Values<T, N> {
    /// Puts these at `positions`, which are little-endian `u64`s, among many constants.
    #[inline]
    pub fn among<X>(self, constants: X, positions: &'static [u8]) -> Interleaved<T, N, X> {
        Interleaved { values: self, constants, positions }
    }
}

pub struct Interleaved<T, const N: usize, X> {
    values: Values<T, N>,
    constants: X,
    positions: &'static [u8],
}

#[diagnostic::do_not_recommend]
impl<T, const N: usize, X: Table<T>> Table<T> for Interleaved<T, N, X> {
    #[inline]
    fn elements(self) -> impl Iterator<Item = T> {
        let mut positions = self.positions.as_chunks().0.iter().copied().map(u64::from_le_bytes).peekable();
        let (mut values, mut constants) = (self.values.elements(), self.constants.elements());
        (0..).map_while(
            move |at| if positions.next_if_eq(&at).is_some() { values.next() } else { constants.next() },
        )
    }
}

const fn is_single<T: Element>() -> bool {
    matches!(T::DTYPE, DType::F32 | DType::C64)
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
        _ if is_single::<T>() => Scalar::Float((x as f32).into()),
        _ => Scalar::Float(x as f64),
    })
}
