//! The traits in the signatures of ops. Most code never names them: they are here so that a generic function
//! can repeat an op's bound, and none is for users to implement.
//!
//! A few ops, such as `concat`, `swap_axes`, `pad` and `one_hot`, have bounds on hidden items, which may change. Call those
//! on shapes of a known rank, whose axes may be generic, or on `DynShape`.

pub use crate::backend::{JoinBackend, WritesInto};
pub use crate::data::{FromTensors, Loggable, RankZero, SingleTensor};
pub use crate::dtype::{
    Absorb, Bits, CastTo, Inexact, Logical, NumberOrBool, Ordered, Plain, RealToFloat, Stays, ToComplex,
    ToFloat, ToReal, ToTotal,
};
#[cfg(feature = "gguf")]
pub use crate::io::FromMetadata;
#[cfg(feature = "nalgebra")]
pub use crate::io::MatrixShape;
#[cfg(feature = "csv")]
pub use crate::io::TableShape;

pub use crate::grad::LossShape;
pub use crate::nn::recurrent::RecurrentSizes;
pub use crate::nn::sizes::{LayerSizes, MultiheadShape, Sequences};
pub use crate::ops::{AttentionMask, BoolOrFloat, GridFor, Growable, ResizeTo, RopePositions};
pub use crate::ops::{Branches, Expression, IndexList, Operand, PartLengths, Term, Update};
pub use crate::ops::{Fractions, GridVectors, IndexedByPairs, LinearWeight, WeightsFor};
pub use crate::shape::Attend;
pub use crate::shape::window::{
    AvgPoolWindow, BiasFor, BiasForResult, ConvTransposeWindow, ConvWindow, MaxPoolWindow,
};
pub use crate::shape::{
    AddLen, AxesOf, BroadcastTo, Concat, CutRange, Flatten, HasRank, IntoLength, IntoShape, MatMul, Matrix,
    MayBeOne, MinLen, Named, NewAxisOf, OrderOf, Position, RightHandSide, SameDim, SameShape, StaticLen,
    Vector,
};
#[cfg(feature = "fft")]
pub use crate::shape::{BinsLen, SpectrumAxes};
pub use crate::shape::{Kron, LinearShape, ListedAxes};
pub use crate::tensor::{IndexOf, Nested, SignedIndexOf};
