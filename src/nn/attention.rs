//! Attention with several heads, between its two projections.

use super::Linear;
use super::linear::affine;
use super::sizes::{LayerSizes, MultiheadShape, check_field, check_sequences, parts_of};
use crate::Tensors;
use crate::backend::{Array, Backend, Cpu, JoinBackend, WritesInto};
use crate::dtype::Float;
use crate::error::{Result, ensure, fallible};
use crate::ops::{AttentionMask, BoolOrFloat, Mask, attention};
use crate::shape::{BroadcastTo, Dim, Dyn, Pattern, Shape, Structure};
use crate::tensor::Tensor;
#[cfg(feature = "rand")]
use {super::init, crate::ops::Generator, crate::shape::IntoShape, crate::tensor::checked_dims};

/// Multi-head attention, with the sizes `shape![width, heads]`. Inputs are `[batch, length, width]`, as with PyTorch's
/// `batch_first=True`.
///
/// Files do not hold the number of heads. If the type does not either, load into a layer made by `new`.
///
/// # Examples
///
/// ```
/// # #[cfg(feature = "rand")] {
/// use tenshape::{Mask, nn::MultiheadAttention, prelude::*};
///
/// let generator = &mut Generator::new(0);
/// let layer = MultiheadAttention::new(shape![8, 2], generator);
/// let x = Tensor::<f32, _>::normal(shape![1, 5, 8], 0, 1, generator);
/// let y: Tensor<f32, shape![1, 5, 8]> = layer.forward(&x, &x, &x, Mask::Causal);
///
/// // The first position sees only itself.
/// let first = x.slice(s![.., ..1]);
/// assert_close!(y.slice(s![.., ..1]), layer.forward(&first, &first, &first, Mask::None), atol = 1e-6);
/// # }
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
pub struct MultiheadAttention<T: Float, S: LayerSizes<2>, B: Backend = Cpu> {
    /// `[3 * width, width]`: the projections of the queries, the keys and the values, one below the other.
    pub in_proj_weight: Tensor<T, (Dyn, S::First), B>,
    /// `[3 * width]`
    pub in_proj_bias: Option<Tensor<T, (Dyn,), B>>,
    /// The projection of the merged heads.
    pub out_proj: Linear<T, (S::First, S::First), B>,
    #[tensors(skip)]
    heads: Option<usize>,
}

/// Projects the queries, the keys and the values, and splits each into `[batch, heads, length, width / heads]`.
///
/// `repeats[i]` tells that input `i + 1` is the same tensor as input `i`. A run of those takes one product.
fn project<B: Backend>(
    inputs: [Array<B>; 3],
    repeats: [bool; 2],
    (weight, bias): (Array<B>, Option<Array<B>>),
    heads: usize,
) -> Result<[Array<B>; 3]> {
    let (width, [query, key, value]) = (weight.dims()[1], inputs.each_ref().map(Array::dims));
    check_field("in_proj_weight", weight.dims(), &[width.saturating_mul(3), width])?;
    bias.iter().try_for_each(|bias| check_field("in_proj_bias", bias.dims(), &[3 * width]))?;
    let ([batch, _], keys) = (check_sequences("query", query, width)?, check_sequences("key", key, width)?);
    ensure!(
        keys[0] == batch && keys == check_sequences("value", value, width)?,
        Shape,
        "queries {query:?}, keys {key:?} and values {value:?} must have the same batch, and as many values as keys"
    );

    let mut projected = Vec::with_capacity(3);
    while let first @ ..3 = projected.len() {
        let (x, count) = (&inputs[first], 1 + repeats[first..].iter().take_while(|&&same| same).count());
        let rows = |all: &Array<B>| all.clone().narrow(0, first * width, count * width);
        let y = affine::<B, B, B>(x.clone(), rows(&weight), bias.as_ref().map(rows))?;
        let y = y.reshape(&[batch, x.dims()[1], count * heads, width / heads])?.permute(&[0, 2, 1, 3]);
        projected.extend((0..count).map(|part| y.clone().narrow(1, part * heads, heads)));
    }
    Ok(std::array::from_fn(|part| projected[part].clone()))
}

/// Attends, and merges the heads.
fn attend<B: Backend>(
    operands: [Array<B>; 3],
    mask: (Mask, Option<(Array<B>, Pattern)>),
) -> Result<Array<B>> {
    let y = attention(operands, [Pattern(None); 3], mask, None)?.permute(&[0, 2, 1, 3]);
    let merged = [y.dims()[0], y.dims()[1], y.dims()[2] * y.dims()[3]];
    y.reshape(&merged)
}

#[cfg(feature = "rand")]
impl<T: Float, Width: Dim, Heads: Dim> MultiheadAttention<T, (Width, Heads)> {
    /// Returns a layer whose `in_proj_weight` has Xavier's uniform distribution, whose `out_proj` has the weight of a new
    /// [`Linear`], and whose biases are zeros. It needs the feature `rand`.
    ///
    /// # Panics
    ///
    /// If the heads do not divide the width, or the weights do not fit in memory.
    #[fallible(MultiheadAttention)]
    pub fn new(sizes: impl IntoShape<Output = (Width, Heads)>, generator: &mut Generator) -> Result<Self> {
        let sizes = checked_dims(&sizes)?;
        let (width, rows) = (sizes[0], sizes[0].saturating_mul(3));
        let heads = Some(parts_of::<Heads>(Some(sizes[1]), "heads", width, "features")?);
        // Xavier's bound is `sqrt(6 / (rows + columns))`.
        let in_proj_weight = init::uniform(&[rows, width], (rows as f64 + width as f64) / 6.0, generator)?;
        let weight = init::uniform(&[width, width], width as f64, generator)?;
        let out_proj = Linear { weight, bias: Some(Tensor::<T, _>::try_zeros([width])?.try_into_shape()?) };
        Ok(Self { in_proj_weight, in_proj_bias: Some(Tensor::try_zeros([rows])?), out_proj, heads })
    }
}

impl<T: Float, Width: Dim, Heads: Dim, B: Backend> MultiheadAttention<T, (Width, Heads), B> {
    /// Returns this layer with no bias in either projection: PyTorch's `bias=False`.
    #[must_use]
    pub fn without_bias(self) -> Self {
        Self { in_proj_bias: None, out_proj: self.out_proj.without_bias(), ..self }
    }

    /// Returns what each query gathers from the values, in the shape of `query`. For self-attention, pass one tensor three times.
    ///
    /// The mask is that of [`attention`](Tensor::attention), and a tensor broadcasts to `[batch, heads, queries, keys]`. In a
    /// `bool` mask `true` attends, which is the opposite of PyTorch's layer. To leave out padding, pass a mask of shape
    /// `[batch, 1, 1, keys]`.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit, or the number of heads is unknown.
    #[fallible(MultiheadAttention)]
    pub fn forward<Q: Shape, K: Shape, V, M, Scores, D, E, F, C: Backend>(
        &self,
        query: &Tensor<T, Q, D>,
        key: &Tensor<T, K, E>,
        value: &Tensor<T, V, F>,
        mask: M,
    ) -> Result<Tensor<T, Q, C>>
    where
        V: MultiheadShape<Q, K, Width, Heads, Scores = Scores>,
        M: AttentionMask<Element: BoolOrFloat, Shape: BroadcastTo<Scores>, Backend: WritesInto<C>>,
        D: Backend + JoinBackend<B, Output = C>,
        E: WritesInto<C>,
        F: WritesInto<C>,
    {
        let width = self.in_proj_weight.dims()[1];
        let heads = parts_of::<Heads>(self.heads, "heads", width, "features")?;
        check_field("out_proj.weight", self.out_proj.weight.dims(), &[width, width])?;
        let repeats = [std::ptr::addr_eq(query, key), std::ptr::addr_eq(key, value)];
        let [query, weight] = <D as JoinBackend<B>>::join(query.array(), self.in_proj_weight.array())?;
        let on = &query.backend().clone();
        let inputs = [query, C::receive(on, &key.array())?, C::receive(on, &value.array())?];
        let bias = self.in_proj_bias.as_ref().map(|bias| C::receive(on, &bias.array())).transpose()?;
        let (rule, mask) = mask.parts();
        let mask = mask.map(|mask| C::receive(on, &mask.array())).transpose()?;
        let mask = (rule, mask.map(|mask| (mask, M::Shape::PATTERN)));

        let merged = attend(project(inputs, repeats, (weight, bias), heads)?, mask)?;
        let weight = C::receive(on, &self.out_proj.weight.array())?;
        let bias = self.out_proj.bias.as_ref().map(|bias| C::receive(on, &bias.array())).transpose()?;
        Tensor::typed(affine::<C, C, C>(merged, weight, bias)?)
    }
}
