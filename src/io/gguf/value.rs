//! The values of the metadata. Each stays as its bytes in the file until it is asked for, so a vocabulary is one allocation.

use std::any::type_name;

use crate::error::{Error, Result, error};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// With its number of bytes, as the next two.
    Unsigned(usize),
    Signed(usize),
    Float(usize),
    Bool,
    /// A length in 8 bytes, and so many bytes.
    Text,
    /// The members' kind in 4 bytes, their number in 8, and the members.
    Array,
}

impl Kind {
    pub(super) fn of_code(code: u32) -> Result<Self> {
        use Kind::{Array, Bool, Float, Signed, Text, Unsigned};
        Ok(match code {
            0 | 2 | 4 => Unsigned(1 << (code / 2)),
            1 | 3 | 5 => Signed(1 << (code / 2)),
            6 => Float(4),
            7 => Bool,
            8 => Text,
            9 => Array,
            10 => Unsigned(8),
            11 => Signed(8),
            12 => Float(8),
            _ => return Err(error!(Format, "malformed: there is no type of value with the number {code}")),
        })
    }

    /// The bytes of a value, or the least that a string or an array takes.
    pub(super) fn size(self) -> usize {
        match self {
            Self::Unsigned(size) | Self::Signed(size) | Self::Float(size) => size,
            Self::Bool => 1,
            Self::Text => 8,
            Self::Array => 12,
        }
    }
}

/// A well-formed value at the start of some bytes. Reading it moves past it.
pub struct Value<'a> {
    pub(super) kind: Kind,
    pub(super) bytes: &'a [u8],
}

impl<'a> Value<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.bytes.split_off(..len).expect("the header has been checked")
    }

    fn unsigned(&mut self, size: usize) -> u64 {
        self.take(size).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn mismatch(&self, wanted: &str) -> Error {
        let found = match self.kind {
            Kind::Unsigned(size) => format!("u{}", 8 * size),
            Kind::Signed(size) => format!("i{}", 8 * size),
            Kind::Float(size) => format!("f{}", 8 * size),
            Kind::Bool => "a bool".to_owned(),
            Kind::Text => "a string".to_owned(),
            Kind::Array => "an array".to_owned(),
        };
        error!(DType, "expected {wanted}, but found {found}")
    }

    fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let number = match self.kind {
            Kind::Unsigned(size) => i128::from(self.unsigned(size)),
            Kind::Signed(size) => i128::from(self.unsigned(size)) << (128 - 8 * size) >> (128 - 8 * size),
            _ => return Err(self.mismatch("an integer")),
        };
        T::try_from(number).map_err(|_| error!(Value, "{number} does not fit {}", type_name::<T>()))
    }

    fn float(&mut self) -> Result<f64> {
        match self.kind {
            Kind::Float(4) => Ok(f32::from_bits(self.unsigned(4) as u32).into()),
            Kind::Float(_) => Ok(f64::from_bits(self.unsigned(8))),
            _ => Err(self.mismatch("a float")),
        }
    }

    fn bool(&mut self) -> Result<bool> {
        if self.kind == Kind::Bool { Ok(self.unsigned(1) != 0) } else { Err(self.mismatch("a bool")) }
    }

    fn raw_text(&mut self) -> Result<&'a [u8]> {
        if self.kind != Kind::Text {
            return Err(self.mismatch("a string"));
        }
        let len = self.unsigned(8);
        Ok(self.take(len as usize))
    }

    fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.raw_text()?)
            .map_err(|cause| error!(Value, "the string is not UTF-8 ({cause}); read it as `&[u8]`"))
    }

    fn array<T: FromMetadata<'a>>(&mut self) -> Result<Vec<T>> {
        if self.kind != Kind::Array {
            return Err(self.mismatch("an array"));
        }
        let (kind, len) = (Kind::of_code(self.unsigned(4) as u32)?, self.unsigned(8) as usize);
        // The members have all arrived, and each takes a byte or more.
        let mut members = Vec::new();
        members.try_reserve_exact(len).map_err(|_| error!(Memory, "not enough memory for {len} members"))?;
        for position in 0..len {
            self.kind = kind;
            members.push(T::__read(self).map_err(|error| error.within(format_args!("member [{position}]")))?);
        }
        Ok(members)
    }
}

/// What [`Gguf::get`](crate::Gguf::get) can return. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "GGUF metadata cannot be read as `{Self}`",
    note = "ask for an integer, a float, `bool`, `&str`, `String`, `&[u8]`, or a `Vec` or an `Option` of one"
)]
pub trait FromMetadata<'a>: Sized {
    #[doc(hidden)]
    fn __read(value: &mut Value<'a>) -> Result<Self>;

    /// What a missing key gives, unless that is an error.
    #[doc(hidden)]
    fn __missing() -> Option<Self> {
        None
    }
}

macro_rules! readers {
    ($($($type:ty),+ => |$value:ident| $read:expr;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl<'a> FromMetadata<'a> for $type {
            fn __read($value: &mut Value<'a>) -> Result<Self> {
                $read
            }
        }
    )+)+};
}

readers! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |value| value.integer();
    f32 => |value| value.float().map(|number| number as f32);
    f64 => |value| value.float();
    bool => |value| value.bool();
    &'a [u8] => |value| value.raw_text();
    &'a str => |value| value.text();
    String => |value| value.text().map(str::to_owned);
}

#[diagnostic::do_not_recommend]
impl<'a, T: FromMetadata<'a>> FromMetadata<'a> for Vec<T> {
    fn __read(value: &mut Value<'a>) -> Result<Self> {
        value.array()
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: FromMetadata<'a>> FromMetadata<'a> for Option<T> {
    fn __read(value: &mut Value<'a>) -> Result<Self> {
        T::__read(value).map(Some)
    }

    fn __missing() -> Option<Self> {
        Some(None)
    }
}
