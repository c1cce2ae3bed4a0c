//! Rotary position embedding.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::backend::rope::{Pairing, Rotation};
use crate::backend::{Array, Backend, Cpu, FusedOp, Primitives, Term, UnaryOp};
use crate::dtype::{DType, Element, Float, Real, convert};
use crate::error::{Result, ensure, error, fallible};
use crate::seal::Seal;
use crate::shape::{
    AxisOf, BroadcastTo, Dyn, LastAxis, Pattern, Position, Shape, Structure, Vector, check_broadcast_to,
    check_vector,
};
use crate::storage::Dims;
use crate::tensor::Tensor;

/// The frequencies and the pairing of a rotary position embedding, which [`Tensor::rope`] applies.
///
/// It keeps the sines and cosines of the positions that it was last used with. So make one for a model, and all its layers
/// share that work.
///
/// # Examples
///
/// ```
/// use tenshape::{Rope, prelude::*};
///
/// // Positions interpolated to four times the context, with the pairing of GGUF files.
/// let stretched = Rope::new(4, 10_000.0).frequencies() / 4.0;
/// let rope = Rope::from_frequencies(&stretched).interleaved();
/// assert_close!(tensor![[1.0, 0.0, 0.0, 0.0]].rope(&rope, 4), tensor![[1f32.cos(), 1f32.sin(), 0.0, 0.0]]);
/// ```
pub struct Rope {
    /// A contiguous vector of `f64`.
    frequencies: Array<Cpu>,
    pairing: Pairing,
    latest: Mutex<Option<Arc<Table>>>,
}

/// Positions, without their static type.
#[derive(Clone)]
pub enum Places {
    /// The first, for as many as the last axis but one has.
    From(i128),
    Listed(Array<Cpu>),
}

/// The table of a [`Rotation`], and what it was made for.
struct Table {
    places: Places,
    /// An `Array` on the backend that last used it.
    array: Box<dyn Any + Send + Sync>,
}

impl Rope {
    /// Rotates the first `dim` elements of each row, with element `k` paired with `k + dim / 2`, at the frequency
    /// `base^(-2k / dim)`. This is the pairing of transformers' `rotate_half`, and `base` is its `rope_theta`.
    ///
    /// # Panics
    ///
    /// If `dim` is odd or zero, or `base` is not positive and finite.
    #[fallible]
    pub fn new(dim: usize, base: impl Real) -> Result<Self> {
        let base: f64 = convert(&base);
        ensure!(dim > 0 && dim.is_multiple_of(2), Value, "dim must be even and not zero, but is {dim}");
        ensure!(base > 0.0 && base.is_finite(), Value, "the base must be positive and finite, but is {base}");
        let frequencies = (0..dim / 2).map(|k| libm::pow(base, -2.0 * k as f64 / dim as f64));
        Ok(Self::with(Array::from_iter(&[dim / 2], frequencies)?, Pairing::Halves))
    }

    /// As [`new`](Self::new), with a frequency for each pair, in radians a position.
    ///
    /// # Panics
    ///
    /// If `frequencies` turns out not to be a vector, is empty, or holds an infinity or NaN.
    #[fallible]
    pub fn from_frequencies<T: Float, S: Vector>(frequencies: &Tensor<T, S>) -> Result<Self> {
        check_vector(frequencies.dims())?;
        ensure!(frequencies.dims() != [0], Shape, "there must be at least one frequency");
        let frequencies = frequencies.array().cast(DType::F64)?.contiguous()?;
        for (index, frequency) in frequencies.elements::<f64>().enumerate() {
            ensure!(frequency.is_finite(), Value, "frequency {index} must be finite, but is {frequency}");
        }
        Ok(Self::with(frequencies, Pairing::Halves))
    }

    /// Pairs neighbours instead, element `2k` with `2k + 1`, as GPT-J, Meta's Llama code and GGUF files of Llama do.
    #[must_use]
    pub fn interleaved(self) -> Self {
        Self::with(self.frequencies, Pairing::Neighbours)
    }

    /// Returns the frequency of each pair, in radians a position.
    #[must_use]
    pub fn frequencies(&self) -> Tensor<f64, (Dyn,)> {
        Tensor::from_array(self.frequencies.clone())
    }

    fn with(frequencies: Array<Cpu>, pairing: Pairing) -> Self {
        Self { frequencies, pairing, latest: Mutex::new(None) }
    }

    /// Angles are found in `f64`, where position 100,000 is still good to ten digits.
    fn compute_table(&self, places: &Places, len: usize, dtype: DType) -> Result<Array<Cpu>> {
        let positions = match *places {
            Places::From(first) => Array::from_iter(&[len], (first..).map(|position| position as f64))?,
            Places::Listed(ref positions) => positions.clone(),
        };
        let last = positions.rank();
        let mut dims = Dims::from_slice(positions.dims());
        dims.push(4 * self.frequencies.len());
        let angles = (Term::new(positions.unsqueeze(last)) * Term::of(&self.frequencies)).0?;
        let [cosines, sines] = [UnaryOp::Cos, UnaryOp::Sin].map(|op| angles.clone().unary(op)?.cast(dtype));
        let (cosines, sines) = (cosines?, sines?);
        let axis = if self.pairing == Pairing::Halves { last } else { last + 1 };
        let pair = |members: [Array<Cpu>; 2]| Cpu::concat(&members.map(|x| x.unsqueeze(axis)), axis);
        let halves = [pair([cosines.clone(), cosines])?, pair([sines.clone().unary(UnaryOp::Neg)?, sines])?];
        Cpu::concat(&halves, last)?.reshape(&dims)
    }

    /// The table for `x`, on its backend and in its dtype.
    fn table<B: Backend>(&self, x: &Array<B>, places: Places) -> Result<Array<B>> {
        let len = x.rank().checked_sub(2).map_or(1, |axis| x.dims()[axis]);
        let lock = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let latest = lock().clone();
        if let Some(latest) = latest
            && let Some(table) = latest.array.downcast_ref::<Array<B>>()
            && table.dtype == x.dtype
            && match (&latest.places, &places) {
                (Places::From(old), Places::From(new)) => old == new && table.dims()[0] == len,
                (Places::Listed(old), Places::Listed(new)) => {
                    old.dims() == new.dims() && old.elements::<f64>().eq(new.elements::<f64>())
                }
                _ => false,
            }
        {
            return B::relocate(table.clone(), x.backend());
        }
        let table = x.constant(self.compute_table(&places, len, x.dtype)?)?;
        *lock() = Some(Arc::new(Table { places, array: Box::new(table.clone()) }));
        Ok(table)
    }

    fn rotate<B: Backend>(&self, x: Array<B>, places: Places, pattern: Pattern) -> Result<Array<B>> {
        let (dims, turned) = (x.dims(), 2 * self.frequencies.len());
        let Some((_, rows)) = dims.split_last().filter(|(len, _)| **len >= turned) else {
            return Err(error!(
                Shape,
                "the last axis of shape {dims:?} lacks the {turned} elements to rotate"
            ));
        };
        let places = match places {
            Places::From(position) if rows.is_empty() => Places::Listed(Array::from_element(position as f64)),
            places => places,
        };
        if let Places::Listed(positions) = &places {
            let own = positions.dims();
            check_broadcast_to((own, pattern), rows).map_err(|_| {
                error!(Shape, "positions of shape {own:?} do not broadcast to the rows of shape {dims:?}")
            })?;
        }
        if x.len() == 0 {
            return Ok(x);
        }
        let (dtype, table_dims) = (x.dtype, rows.iter().copied().chain([2 * turned]).collect::<Dims>());
        let x = x.cast(dtype.working())?;
        let table = self.table(&x, places)?.broadcast(&table_dims)?;
        Array::fused(FusedOp::Rope(Rotation { pairing: self.pairing, inverse: false }), &[&x, &table])?
            .cast(dtype)
    }
}

impl Clone for Rope {
    fn clone(&self) -> Self {
        Self::with(self.frequencies.clone(), self.pairing)
    }
}

impl fmt::Debug for Rope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frequencies: Vec<_> = self.frequencies.elements::<f64>().collect();
        f.debug_struct("Rope").field("frequencies", &frequencies).field("pairing", &self.pairing).finish()
    }
}

/// The positions that [`rope`](Tensor::rope) takes: the first as an integer, or all as a reference to a tensor on the CPU.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give positions",
    label = "expected the first position as an integer, or `&tensor` of real numbers on the CPU"
)]
pub trait RopePositions {
    /// The shape that must broadcast to the rows. An integer has rank 0, and so fits any.
    type Shape: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn places(self) -> Result<Places>;
}

#[diagnostic::do_not_recommend]
impl<P: Position> RopePositions for P {
    type Shape = ();
    const SEAL: Seal = Seal;

    fn places(self) -> Result<Places> {
        Ok(Places::From(self.widen()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Real, S: Shape> RopePositions for &Tensor<T, S> {
    type Shape = S;
    const SEAL: Seal = Seal;

    fn places(self) -> Result<Places> {
        self.array().cast(DType::F64).map(Places::Listed)
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Applies a rotary position embedding: turns each pair of elements of the last axis by its frequency times the row's
    /// position. Any elements after those that `rope` pairs stay as they are.
    ///
    /// An integer is the first position along the last axis but one, such as the length of a cache. A vector is one row, at
    /// that position. A tensor gives each row's position, and broadcasts to all the axes but the last: `[batch, 1, length]`
    /// suits padded sequences of shape `[batch, heads, length, dim]`. Angles are computed in `f64`, whatever the dtype.
    ///
    /// # Panics
    ///
    /// If the last axis is shorter than the pairs, or the positions turn out not to broadcast.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Rope, prelude::*};
    ///
    /// let (rope, x) = (Rope::new(2, 10_000.0), tensor![[1.0, 0.0], [1.0, 0.0]]);
    /// assert_close!(x.rope(&rope, 0), tensor![[1.0, 0.0], [1f32.cos(), 1f32.sin()]]);
    /// assert_eq!(x.rope(&rope, 7), x.rope(&rope, &tensor![7, 8]));
    /// ```
    #[doc(alias("rotary_embedding", "apply_rotary_pos_emb"))]
    #[fallible]
    pub fn rope<Rows, P>(&self, rope: &Rope, positions: P) -> Result<Self>
    where
        T: Float,
        LastAxis: AxisOf<S, Output = Rows>,
        P: RopePositions<Shape: BroadcastTo<Rows>>,
    {
        Tensor::typed(rope.rotate(self.array(), positions.places()?, P::Shape::PATTERN)?)
    }
}
