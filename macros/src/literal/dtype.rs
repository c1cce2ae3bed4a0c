//! The dtypes as the macro knows them, and which constants each one holds.

use std::fmt;

use super::constant::{Float, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
    C64,
    C128,
    String,
}

/// What a literal is. Among numbers, a dtype holds its own kind and those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Bool,
    String,
    Integer,
    Float,
    Complex,
}

impl Kind {
    pub fn is_number(self) -> bool {
        self >= Self::Integer
    }

    pub fn holds(self, other: Self) -> bool {
        self == other || (other.is_number() && self > other)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Bool => "a `bool`",
            Self::String => "a string",
            Self::Integer => "an integer",
            Self::Float => "a float",
            Self::Complex => "a complex number",
        }
    }
}

/// The least magnitudes that round to infinity: half a unit past the largest finite value.
const F16_LIMIT: f64 = 65520.0;
const BF16_LIMIT: f64 = f32::from_bits(0x7f7f_8000) as f64;

impl DType {
    pub const NUMBERS: [Self; 14] = {
        use DType::*;
        [I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128]
    };

    /// The dtype that a suffix or a one-word type names.
    pub fn named(name: &str) -> Option<Self> {
        Self::NUMBERS.into_iter().chain([Self::Bool, Self::String]).find(|dtype| dtype.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C64 => "Complex<f32>",
            Self::C128 => "Complex<f64>",
            Self::String => "String",
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Bool => Kind::Bool,
            Self::String => Kind::String,
            Self::F16 | Self::BF16 | Self::F32 | Self::F64 => Kind::Float,
            Self::C64 | Self::C128 => Kind::Complex,
            _ => Kind::Integer,
        }
    }

    /// Whether Rust has literals of this type.
    pub fn is_primitive(self) -> bool {
        self == Self::Bool || self.primitive_size().is_some()
    }

    /// The size in bytes of one of Rust's own number types.
    pub fn primitive_size(self) -> Option<usize> {
        match self {
            Self::I8 | Self::U8 => Some(1),
            Self::I16 | Self::U16 => Some(2),
            Self::I32 | Self::U32 | Self::F32 => Some(4),
            Self::I64 | Self::U64 | Self::F64 => Some(8),
            _ => None,
        }
    }

    /// The dtype of a complex number's parts; any other dtype itself.
    pub fn part(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            other => other,
        }
    }

    /// The least and the greatest value of an integer dtype.
    pub fn range(self) -> Option<(i128, i128)> {
        Some(match self {
            Self::I8 => (i8::MIN as i128, i8::MAX as i128),
            Self::I16 => (i16::MIN as i128, i16::MAX as i128),
            Self::I32 => (i32::MIN as i128, i32::MAX as i128),
            Self::I64 => (i64::MIN as i128, i64::MAX as i128),
            Self::U8 => (0, u8::MAX as i128),
            Self::U16 => (0, u16::MAX as i128),
            Self::U32 => (0, u32::MAX as i128),
            Self::U64 => (0, u64::MAX as i128),
            _ => return None,
        })
    }

    /// Whether a value, of a kind that this dtype holds, is within its range.
    pub fn fits(self, value: &Value) -> bool {
        match (value, self.range()) {
            (Value::Integer(x), Some((least, greatest))) => least <= *x && *x <= greatest,
            (Value::Bool(_) | Value::String(_), _) => true,
            _ => {
                let [re, im] = value.parts();
                self.fits_part(re) && self.fits_part(im)
            }
        }
    }

    fn fits_part(self, part: Float) -> bool {
        let below = |limit: f64| part.double.is_some_and(|x| !x.is_finite() || x.abs() < limit);
        match self.part() {
            Self::F16 => below(F16_LIMIT),
            Self::BF16 => below(BF16_LIMIT),
            Self::F32 => part.single.is_some(),
            _ => part.double.is_some(),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
