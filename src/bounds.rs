//! The traits in the signatures of ops. Most code never names them: they are here so that a generic function
//! can repeat an op's bound, and none is for users to implement.

pub use crate::backend::JoinBackend;
pub use crate::dtype::{
    Absorb, Bits, CastTo, Inexact, Numeric, Ordered, Plain, RealToFloat, ToFloat, ToReal, ToTotal,
};
pub use crate::shape::{
    AddLen, AxesOf, BroadcastTo, Concat, CutRange, Flatten, IntoLength, IntoShape, MatMul, Matrix, Named,
    NewAxisOf, OrderOf, Position, SameDim, SameShape,
};
pub use crate::tensor::{IndexOf, Nested};
