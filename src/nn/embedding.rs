//! The table of vectors that ids look up.

use super::sizes::LayerSizes;
use crate::Tensors;
use crate::backend::{Array, Backend, Cpu, JoinBackend, Term};
use crate::dtype::{Comparison, DType, Float, Integer, Scalar};
use crate::error::{Result, ensure, fallible};
use crate::shape::{Axis, AxisOf, Dim, Shape};
use crate::tensor::Tensor;
#[cfg(feature = "rand")]
use {crate::ops::Generator, crate::shape::IntoShape};

/// A table with a vector for each id, with the sizes `shape![ids, width]`.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::Embedding, prelude::*};
///
/// let table = Embedding { weight: tensor![[0.0, 0.5], [1.0, 1.5], [2.0, 2.5]], padding_idx: None };
/// assert_eq!(table.forward(&tensor![[2, 0]]), tensor![[[2.0, 2.5], [0.0, 0.5]]]);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
pub struct Embedding<T: Float, S: LayerSizes<2>, B: Backend = Cpu> {
    /// `[ids, width]`
    pub weight: Tensor<T, S, B>,
    /// The id whose vector gets no gradient. Files do not hold it.
    #[tensors(skip)]
    pub padding_idx: Option<usize>,
}

fn check_padding(id: usize, ids: usize) -> Result<()> {
    ensure!(id < ids, Index, "the padding id is {id}, but the table has {ids} rows");
    Ok(())
}

/// Stops the gradient of those `vectors` whose id is `padding`, in a table of `rows`.
fn detach_padding<B: Backend>(
    vectors: Array<B>,
    ids: Array<B>,
    padding: usize,
    rows: usize,
) -> Result<Array<B>> {
    check_padding(padding, rows)?;
    let (rank, padding) = (ids.rank(), padding as i64);
    let ids = ids.cast(DType::I64)?.unsqueeze(rank);
    let is =
        |id| Term(ids.scalar(Scalar::Signed(id)).and_then(|id| ids.clone().compare(Comparison::Equal, id)));
    (is(padding) | is(padding - rows as i64)).0?.select(B::detach(vectors.clone()), vectors)
}

#[cfg(feature = "rand")]
impl<T: Float, Ids: Dim, Width: Dim> Embedding<T, (Ids, Width)> {
    /// Returns a table drawn from the standard normal distribution. It needs the feature `rand`.
    ///
    /// # Panics
    ///
    /// If the table does not fit in memory.
    #[fallible(Embedding)]
    pub fn new(sizes: impl IntoShape<Output = (Ids, Width)>, generator: &mut Generator) -> Result<Self> {
        Ok(Self { weight: Tensor::try_normal(sizes, T::zero(), T::one(), generator)?, padding_idx: None })
    }
}

impl<T: Float, Ids: Dim, Width: Dim, B: Backend> Embedding<T, (Ids, Width), B> {
    /// Returns this table with `id` as its padding, whose vector is set to zeros and gets no gradient.
    ///
    /// # Panics
    ///
    /// If the table has no such id.
    #[fallible(Embedding)]
    pub fn padding_idx(self, id: usize) -> Result<Self> {
        check_padding(id, self.weight.dims()[0])?;
        let weight = self.weight.array();
        let is_padding = weight.positions(weight.dims()[0])?.unsqueeze(1);
        let is_padding =
            is_padding.compare(Comparison::Equal, weight.constant(Array::from_element(id as i64))?)?;
        Ok(Self {
            weight: Tensor::typed(is_padding.select(weight.zeros(&[])?, weight)?)?,
            padding_idx: Some(id),
        })
    }

    /// Returns the vector of each id, along a new last axis. As in [`take`](Tensor::take), a negative id counts from the end.
    ///
    /// # Panics
    ///
    /// If an id is out of range.
    #[fallible(Embedding)]
    pub fn forward<I: Integer, X: Shape, D: Backend, O: Shape, C: Backend>(
        &self,
        ids: &Tensor<I, X, D>,
    ) -> Result<Tensor<T, O, C>>
    where
        Axis<0>: AxisOf<(Ids, Width), Splice<X> = O>,
        B: JoinBackend<D, Output = C>,
    {
        let vectors = self.weight.try_take::<(), I, X, D, O, C>(Axis::<0>, ids)?;
        let Some(padding) = self.padding_idx else { return Ok(vectors) };
        let ids = C::receive(vectors.backend(), &ids.array())?;
        Tensor::typed(detach_padding(vectors.into_array(), ids, padding, self.weight.dims()[0])?)
    }
}
