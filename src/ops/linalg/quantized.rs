//! Weights in block formats.

use std::fmt;
use std::marker::PhantomData;

use half::{bf16, f16};

use crate::backend::{Array, Backend, BlockFormat, Cpu, Packed};
use crate::cpu::quantized::dequantize::dequantize;
use crate::cpu::quantized::quantize::quantize;
use crate::dtype::{Element, Float, Integer};
use crate::error::{Result, attempt, ensure, fallible};
use crate::ops::indexing::gather::{take, with_indices};
use crate::shape::{AxisOf, IntoShape, Shape};
use crate::storage::count;
use crate::tensor::{Tensor, checked_dims};

/// A constant weight of shape `S`, in one of the formats of [`BlockFormat`], for [`Tensor::linear`] and for looking up rows.
///
/// The format is known at run time, and may be plain `f32`, `f16` or `bf16`. So a struct of these loads a model from any GGUF
/// or safetensors file. [`Tensor::quantize`] makes one from a tensor. Clones share the buffer.
///
/// It stays in host memory, serves inputs on every backend, and takes no gradient, though gradients pass through it to the
/// input. In a container, `to` and `map_tensors` leave it as it is, and its place in a gradient holds zeros. Blocks are listed
/// and saved as `u8`, with the format's name at the end of the path: `weight.Q4_0`.
///
/// # Examples
///
/// ```
/// use tenshape::{BlockFormat, Quantized, prelude::*};
///
/// #[derive(Tensors)]
/// struct Layer {
///     weight: Quantized<shape![4, 64]>,
/// }
///
/// let layer = Layer { weight: Tensor::full(shape![4, 64], 0.5f32).quantize(BlockFormat::Q4_0) };
/// let y: Tensor<f32, shape![3, 4]> = Tensor::<f32, _>::ones(shape![3, 64]).linear(&layer.weight);
/// assert!((y[[2, 3]] - 32.0).abs() < 1e-4);
/// assert_eq!(layer.tensors()[0].path(), "weight.Q4_0");
/// ```
pub struct Quantized<S: Shape> {
    pub(crate) packed: Packed,
    shape: PhantomData<fn() -> S>,
}

fn from_bytes(dims: &[usize], format: BlockFormat, bytes: Vec<u8>) -> Result<Packed> {
    let stored = format.stored_dims(dims)?;
    let (wanted, given) = (count(&stored)? as u128 * format.dtype().element_size() as u128, bytes.len());
    ensure!(
        wanted == given as u128,
        Shape,
        "shape {dims:?} takes {wanted} bytes in {format}, but {given} were given"
    );
    let data = match format {
        BlockFormat::F32 => {
            Array::from_iter(dims, bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)))
        }
        BlockFormat::F16 => {
            Array::from_iter(dims, bytes.as_chunks().0.iter().map(|&x| f16::from_le_bytes(x)))
        }
        BlockFormat::BF16 => {
            Array::from_iter(dims, bytes.as_chunks().0.iter().map(|&x| bf16::from_le_bytes(x)))
        }
        _ => Array::from_vec(&stored, bytes),
    };
    Packed::new(format, data?)
}

fn take_from(weight: &Packed, axis: usize, indices: Array<Cpu>) -> Result<Array<Cpu>> {
    let pick = |x: Array<Cpu>| {
        let [x, indices] = with_indices(x, axis, indices)?;
        take(&x, axis, indices)
    };
    if axis + 1 == weight.dims.len() && !weight.format.is_plain() {
        return pick(dequantize(weight)?);
    }
    dequantize(&Packed::new(weight.format, pick(weight.data.clone())?)?)
}

impl<S: Shape> Quantized<S> {
    /// The caller has checked the lengths against `S`.
    pub(crate) fn typed(packed: Packed) -> Self {
        Self { packed, shape: PhantomData }
    }

    /// Takes the blocks of each row in turn, as a GGUF file holds them. Plain floats are little-endian.
    ///
    /// # Errors
    ///
    /// If the last axis is not a whole number of blocks, or the shape takes another number of bytes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, Quantized, prelude::*};
    /// let block = [&f16::from_f32(0.5).to_le_bytes()[..], &[6; 32]].concat();
    /// let weight = Quantized::from_bytes(shape![1, 32], BlockFormat::Q8_0, block)?;
    /// assert_eq!(weight.dequantize(), Tensor::full(shape![1, 32], 3.0f32));
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn from_bytes(
        shape: impl IntoShape<Output = S>,
        format: BlockFormat,
        bytes: Vec<u8>,
    ) -> Result<Self> {
        attempt("from_bytes", || from_bytes(&checked_dims(&shape)?, format, bytes).map(Self::typed))
    }

    /// Returns how the elements are stored.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, prelude::*};
    /// assert_eq!(tensor![1.0].quantize(BlockFormat::BF16).format(), BlockFormat::BF16);
    /// ```
    #[must_use]
    pub fn format(&self) -> BlockFormat {
        self.packed.format
    }

    /// Returns the length of each axis, in elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, prelude::*};
    /// assert_eq!(Tensor::<f32, _>::ones(shape![2, 64]).quantize(BlockFormat::Q5_1).dims(), [2, 64]);
    /// ```
    #[must_use]
    pub fn dims(&self) -> &[usize] {
        &self.packed.dims
    }

    /// Changes the type of the shape, as [`Tensor::into_shape`] does.
    ///
    /// # Panics
    ///
    /// If the rank or a static length differs.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, prelude::*};
    /// let weight = tensor![[1.0, 2.0]].quantize(BlockFormat::F16).into_shape::<shape![Dyn, 2]>();
    /// assert!(weight.try_into_shape::<shape![2, 2]>().is_err());
    /// ```
    #[fallible]
    pub fn into_shape<R: Shape>(self) -> Result<Quantized<R>> {
        R::PATTERN.check(self.dims()).map(|()| Quantized::typed(self.packed))
    }

    /// Returns the values. They are those of llama.cpp, bit for bit.
    ///
    /// # Panics
    ///
    /// If memory runs out.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, prelude::*};
    /// let weight = Tensor::from_vec(shape![32], (0..32).map(|i| i as f32 / 31.0).collect())?;
    /// let error = weight.quantize(BlockFormat::Q8_0).dequantize() - &weight;
    /// assert!(error.abs().max().item() < 0.005);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[fallible]
    pub fn dequantize(&self) -> Result<Tensor<f32, S>> {
        Tensor::typed(dequantize(&self.packed)?)
    }

    /// As [`Tensor::take`] of the values, on the backend of `indices`. Only what is picked is dequantised, unless the axis is
    /// the last, along which the blocks run.
    ///
    /// # Panics
    ///
    /// If an index is out of range, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, prelude::*};
    /// let table = tensor![[0.0, 0.5], [1.0, 1.5], [2.0, 2.5]].quantize(BlockFormat::BF16);
    /// assert_eq!(table.take(0, &tensor![2, 0]), tensor![[2.0, 2.5], [0.0, 0.5]]);
    /// ```
    #[fallible]
    #[doc(alias("get_rows", "embedding"))]
    pub fn take<At, I: Integer, Z: Shape, D: Backend, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<Z> = O>,
        indices: &Tensor<I, Z, D>,
    ) -> Result<Tensor<f32, O, D>> {
        let (axis, indices) = (axis.resolve(self.dims())?, indices.array());
        Tensor::typed(indices.constant(take_from(&self.packed, axis, indices.to_cpu()?)?)?)
    }
}

impl<S: Shape> Clone for Quantized<S> {
    fn clone(&self) -> Self {
        Self::typed(self.packed.clone())
    }
}

/// Shows the format and the shape, and reads no elements.
impl<S: Shape> fmt::Debug for Quantized<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Quantized")
            .field("format", &self.format())
            .field("shape", &format_args!("{:?}", self.dims()))
            .finish()
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns this tensor as a weight in `format`, with blocks along the last axis. If the format is this tensor's own dtype,
    /// and the tensor is on the CPU, the buffer is shared.
    ///
    /// # Panics
    ///
    /// If the last axis is not a whole number of blocks, or a block has NaN, an infinity, or a value so large that its scale
    /// overflows `f16`. The plain formats keep NaN and the infinities, and refuse only a finite value past their range.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{BlockFormat, prelude::*};
    /// let weight = Tensor::<f32, _>::ones(shape![8, 576]);
    /// assert_eq!(weight.quantize(BlockFormat::Q4_0).dequantize(), weight);
    /// assert!(weight.try_quantize(BlockFormat::Q4_K).is_err());
    /// ```
    #[fallible]
    #[doc(alias = "quantise")]
    pub fn quantize(&self, format: BlockFormat) -> Result<Quantized<S>>
    where
        T: Float,
    {
        quantize(self.array().to_cpu()?, format).map(Quantized::typed)
    }
}
