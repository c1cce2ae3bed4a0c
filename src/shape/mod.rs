//! Shapes as types: what the compiler checks, beside the run-time check of whatever it cannot see.

mod argument;
mod attention;
mod axes;
mod axis;
mod broadcast;
mod concat;
#[allow(missing_docs, reason = "public only for the macros")]
mod cut;
mod dim;
mod lengths;
mod matmul;
mod message;
#[allow(missing_docs, reason = "public only for the macros")]
pub(crate) mod notation;
mod products;
mod rank;
#[allow(missing_docs, reason = "public only for the macros")]
mod region;
#[allow(missing_docs, reason = "public only for the macros")]
mod reshape;
mod same;
#[allow(missing_docs, reason = "public only for the macros")]
mod slice;
#[cfg(feature = "fft")]
mod spectrum;
pub(crate) mod window;

pub use argument::{IntoLength, IntoShape, Length, ShapeOf};
pub use attention::Attend;
pub use axes::{AxesOf, OrderOf};
pub use axis::{Axis, AxisOf, Keep, MayBeOne, NewAxisOf, Position};
pub(crate) use axis::{LastAxis, resolve_axis, within};
pub use broadcast::{Broadcast, BroadcastTo};
pub(crate) use broadcast::{broadcast_dims, check_broadcast_to};
pub use concat::Concat;
pub(crate) use concat::check_concat;
pub use cut::{Cut, CutRange, index_or_range};
pub(crate) use dim::AxisKind;
pub use dim::{Dim, Dyn, Len, Named, One, StaticLen};
pub use lengths::{AddLen, Flatten, MinLen};
pub use matmul::{LinearShape, MatMul, Matrix, RightHandSide, Vector};
pub(crate) use matmul::{as_matrix, check_matrix, check_vector};
pub use products::{Kron, ListedAxes};
pub use rank::{DynShape, HasRank, Ranked, Shape};
pub(crate) use rank::{Pattern, PerAxis, Push, Structure, Then, for_each_rank};
pub use region::Placement;
pub(crate) use region::Plan;
pub use reshape::{CountLater, Inferred, ReshapeProbe, ReshapeTarget, SameCount};
pub use same::{SameDim, SameShape};
pub use slice::{Cursor, MeasureLater, SlicePlan};
#[cfg(feature = "fft")]
pub use spectrum::{BinsLen, SpectrumAxes};
