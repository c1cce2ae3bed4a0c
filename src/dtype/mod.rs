//! Element types, and the rules by which they mix.

mod absorb;
mod arithmetic;
mod classes;
mod complex;
mod element;
mod queries;
mod results;
mod scalar;
mod tag;
mod upcast;

pub use absorb::{Absorb, Plain};
pub(crate) use arithmetic::{Arithmetic, BinaryOp, Comparison, SIMPLE_EXPONENTS, simple_power};
pub use classes::{Bits, Float, Inexact, Integer, Logical, Number, NumberOrBool, Ordered, Real};
pub(crate) use complex::ordinary_quotient;
pub use element::Element;
pub use queries::{FloatInfo, IntegerInfo};
pub use results::{CastTo, RealToFloat, ToComplex, ToFloat, ToReal, ToTotal};
pub(crate) use scalar::narrow_to_odd;
pub(crate) use scalar::{Convert, Scalar, convert};
pub use tag::DType;
pub(crate) use tag::with_dtype;
pub use upcast::{Stays, Upcast};
