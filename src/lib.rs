//! Tensors in which a wrong shape or dtype is a short compile error, with vectorised kernels.
//!
//! ```
//! use tenshape::prelude::*;
//!
//! let a = tensor![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
//! let centred: Tensor<f32, shape![2, 3]> = &a - a.mean_axis(Axis::<0>);
//! assert_eq!(centred.matmul(&tensor![1, 1, 1]), tensor![-4.5, 4.5]);
//! ```
//!
//! Every op is a method of [`Tensor`]. [`tensor!`] writes a literal, [`shape!`] a shape, and [`axes!`] declares
//! names for axes. The [guide](manual::guide) is a short tour, and [a table](manual::porting) gives the names for
//! NumPy's, PyTorch's, TensorFlow.js's and ndarray's ops.

// Each module imports only from those above it.
mod error;
mod seal;

mod dtype;

mod storage;

mod shape;

mod math;

mod backend;

mod cpu;

#[cfg(all(feature = "gpu", not(target_family = "wasm")))]
mod gpu;
#[cfg(all(feature = "gpu", target_family = "wasm"))]
compile_error!(
    "tenshape's feature `gpu` does not work on WebAssembly: a read waits for the device, and a browser lets no \
     program wait. Turn the feature on under `[target.'cfg(not(target_family = \"wasm\"))'.dependencies]`"
);

mod tensor;

mod display;

mod ops;

mod data;

mod io;

mod grad;

pub mod nn;
pub mod optim;

pub mod bounds;
pub mod manual;

pub use backend::{Backend, BlockFormat, Cpu};
pub use data::{AnyTensor, Logs, LogsIter, MapParameters, MapTensors, ResolvedLogs, TensorRef, Tensors};
pub use dtype::{DType, Element, Float, FloatInfo, Integer, IntegerInfo, Number, Real, Upcast};
pub use error::{Error, ErrorKind, Result};
#[cfg(all(feature = "gpu", not(target_family = "wasm")))]
pub use gpu::Gpu;
pub use grad::{Grad, try_value_and_grad, try_value_and_grad_with, value_and_grad, value_and_grad_with};
pub use grad::{custom_grad, recompute, try_custom_grad, try_recompute};
pub use grad::{hessian, jacobian, try_hessian, try_jacobian, try_value_and_jacobian, value_and_jacobian};
pub use half::{bf16, f16};
#[cfg(feature = "_files")]
pub use io::Archive;
#[cfg(feature = "gguf")]
pub use io::Gguf;
#[cfg(any(feature = "npy", feature = "safetensors"))]
pub use io::TensorFiles;
#[cfg(feature = "csv")]
pub use io::TextFormat;
pub use num_complex::Complex;
#[cfg(feature = "fft")]
pub use ops::Framing;
#[cfg(feature = "rand")]
pub use ops::Generator;
#[cfg(feature = "linalg")]
pub use ops::MatrixNorm;
pub use ops::{Activation, CrossEntropy, GridSample, Mask, Resize, Rope};
pub use ops::{Ddof, Decompose, Lazy, Lu, Pad, Quantized, UnaryKernel};
pub use ops::{meshgrid, meshgrid_ij, try_meshgrid, try_meshgrid_ij};
pub use shape::{
    Axis, AxisOf, Broadcast, Dim, Dyn, DynShape, Keep, Len, Length, One, Ranked, Shape, ShapeOf,
};
/// Implements [`Tensors`](trait@Tensors) and [`MapTensors`] for a struct whose fields are tensors or containers.
///
/// | attribute | on | effect |
/// |---|---|---|
/// | `#[tensors(skip)]` | a field | Leaves it out. Rebuilding clones it, and its type may not mention the backend |
/// | `#[tensors(rename = "a.b")]` | a field | Gives its part of the path |
/// | `#[tensors(derive(Clone, Debug))]` | the struct | Implements either trait, or both, as Rust's own derive does. That one refuses a generic struct with `shape![..]` in a field |
/// | `#[tensors(crate = name)]` | the struct | Gives this crate's name, if you have changed it |
///
/// A type parameter bounded by `Backend` is what [`MapTensors::On`] replaces. A struct that lists a field
/// with a lifetime in its type gets `Tensors` alone.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// #[derive(Tensors)]
/// #[tensors(derive(Clone, Debug))]
/// struct Linear<B: Backend = Cpu> {
///     #[tensors(rename = "kernel")]
///     weight: Tensor<f32, shape![2, 2], B>,
///     bias: Option<Tensor<f32, shape![2], B>>,
///     #[tensors(skip)]
///     dropout: f32,
/// }
///
/// let layers = vec![Linear { weight: tensor![[1.0, 2.0], [3.0, 4.0]], bias: None, dropout: 0.1 }];
/// assert!(layers.tensors().iter().map(TensorRef::path).eq(["0.kernel"]));
/// assert_eq!(layers.map_tensors::<f32>(|t| t * 2.0)[0].weight[[1, 1]], 8.0);
/// assert!(format!("{:?}", layers[0].clone()).ends_with("bias: None, dropout: 0.1 }"));
/// ```
pub use tenshape_macros::Tensors;
pub use tensor::{Iter, Tensor};

/// Everything that most programs need: `use tenshape::prelude::*;`.
///
/// It leaves out [`One`], [`Error`], [`ErrorKind`] and [`Result`], whose names other crates use, and types that programs
/// seldom name, such as [`Lazy`] and [`Length`].
pub mod prelude {
    #[cfg(feature = "_files")]
    pub use crate::Archive;
    pub use crate::Decompose as _;
    #[cfg(feature = "rand")]
    pub use crate::Generator;
    #[cfg(all(feature = "gpu", not(target_family = "wasm")))]
    pub use crate::Gpu;
    pub use crate::MapParameters as _;
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub use crate::TensorFiles;
    pub use crate::{AnyTensor, Logs, MapTensors, ResolvedLogs, TensorRef, Tensors};
    pub use crate::{
        Axis, AxisOf, Backend, Broadcast, Complex, Cpu, DType, Dim, Dyn, DynShape, Element, Float, Grad,
        Integer, Keep, Len, Number, Pad, Ranked, Real, Shape, Tensor, UnaryKernel, Upcast, bf16, f16,
        try_value_and_grad, try_value_and_grad_with, value_and_grad, value_and_grad_with,
    };
    pub use crate::{assert_close, axes, s, shape, tensor, to};
    pub use crate::{einsum, rearrange, try_einsum, try_rearrange};
}

/// The [`prelude`] for code in double precision: its [`tensor!`](prelude64::tensor) gives `f64` for floats, and `Complex<f64>`
/// for complex numbers.
///
/// Import it in place of `prelude::*`. In a file that already has `prelude::*`, write `use tenshape::prelude64::tensor;`.
/// Nothing else differs, so `mean` and `sqrt` of an integer tensor still give `f32`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude64::*;
///
/// let x: Tensor<f64, shape![2]> = tensor![0.1, 0.2];
/// assert_eq!(x.sum().item(), 0.1 + 0.2);
/// ```
pub mod prelude64 {
    #[doc(inline)]
    pub use crate::__tensor64 as tensor;
    #[doc(no_inline)]
    pub use crate::prelude::*;
}

/// What the macros expand to. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use tenshape_macros::{axes, einsum, rearrange, s, shape, tensor, tensor64, to, window};

    // Not all of typenum: with its `Len` in sight, rustc would print ours with its path.
    pub use typenum::{B0, B1, UInt, UTerm};

    pub use crate::data::{Path, Rebuild, Source, Visit, Visitor, Walk, field, groups};
    // rustdoc would spell out the aliases `Binary` and `Unary` in every signature if they were not exported.
    pub use crate::ops::{Binary, Unary, assert_close, notation, parts};
    pub use crate::shape::window::sliding;
    pub use crate::shape::{
        CountLater, Cursor, Cut, CutRange, Inferred, MeasureLater, Placement, Position, ReshapeProbe,
        index_or_range,
    };
    pub use crate::tensor::literal;
}
