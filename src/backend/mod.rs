//! What a backend provides, beneath the typed front end.

mod array;
pub(crate) mod attention;
pub(crate) mod builtin;
pub(crate) mod channel_norm;
pub(crate) mod composed;
pub(crate) mod convolution;
pub(crate) mod cross_entropy;
pub(crate) mod custom;
pub(crate) mod descent;
#[cfg(feature = "rand")]
pub(crate) mod dropout;
#[cfg(feature = "fft")]
pub(crate) mod fourier;
pub(crate) mod fused;
mod growth;
mod join;
pub(crate) mod linalg;
mod op;
pub(crate) mod pooling;
mod primitives;
mod program;
pub(crate) mod quantized;
pub(crate) mod recurrence;
pub(crate) mod resample;
pub(crate) mod rope;
mod sharing;
pub(crate) mod statistics;
mod term;
mod unary;
pub(crate) mod window;

pub(crate) use array::Array;
pub(crate) use fused::{Activation, FusedOp, Outputs, Statistic};
pub use join::{JoinBackend, WritesInto};
pub(crate) use linalg::LinalgOp;
pub(crate) use op::{Lookup, ReduceOp, Scaling, ScanOp, SortOrder, Triangle, resolve_index};
pub(crate) use primitives::Primitives;
pub(crate) use program::{Program, Step, UnaryKind};
pub use quantized::BlockFormat;
pub(crate) use quantized::{Packed, PackedProduct};
pub(crate) use term::Term;
pub(crate) use unary::{Rule, UnaryOp, unary_kernels};

/// Where a tensor lives and what runs its ops. The trait is sealed.
///
/// `B: Backend` is the only bound that a function needs to run on any of them. A [`Cpu`] operand joins a
/// tensor of any backend as a constant.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn shifted<B: Backend>(x: &Tensor<f32, shape![2], B>) -> Tensor<f32, shape![2], B> {
///     x + tensor![10.0, 20.0]
/// }
/// assert_eq!(shifted(&tensor![1.0, 2.0]), tensor![11.0, 22.0]);
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a backend")]
pub trait Backend: Primitives + JoinBackend<Self, Output = Self> + JoinBackend<Cpu, Output = Self> {}

/// The default backend: host memory, and kernels chosen at run time for the processor's instruction set.
///
/// With the `parallel` feature, large ops share their work with the current rayon pool. No result depends
/// on the number of threads. An op never waits for a thread that is busy elsewhere, and never runs the pool's
/// other jobs, so it is safe under a lock, beside blocked workers and in a forked child.
///
/// # Environment
///
/// On x86-64, `TENSHAPE_ISA` caps the instruction set at `avx512`, `avx2` or `sse2`, for benchmarks. The first
/// kernel reads it, and panics on any other value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cpu;
