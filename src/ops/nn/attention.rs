//! Scaled dot-product attention.

use smallvec::SmallVec;

use super::mask::{AttentionMask, BoolOrFloat, Mask};
use crate::backend::attention::{Attention, AttentionOp, swap_heads};
use crate::backend::{Array, Backend, FusedOp, JoinBackend};
use crate::dtype::{Element, Float, Real, convert};
use crate::error::{Result, ensure, error, fallible};
use crate::shape::{Attend, BroadcastTo, Pattern, Shape, Structure, broadcast_dims, check_broadcast_to};
use crate::storage::{AxisSet, Dims};
use crate::tensor::Tensor;

/// Splits a shape into the axes before the heads, and the last three. A matrix is one head.
fn split<'a>(name: &str, dims: &'a [usize]) -> Result<(&'a [usize], [usize; 3])> {
    match *dims {
        [ref leading @ .., heads, len, dim] => Ok((leading, [heads, len, dim])),
        [len, dim] => Ok((&[], [1, len, dim])),
        _ => Err(error!(Shape, "the {name} need at least two axes, but have shape {dims:?}")),
    }
}

/// The run-time part of [`Attend`]. Returns the axes before the heads, and the last three of each operand.
fn check_shapes([q, k, v]: [&[usize]; 3], patterns: [Pattern; 3]) -> Result<(Dims, [[usize; 3]; 3])> {
    let parts = [split("queries", q)?, split("keys", k)?, split("values", v)?];
    let last @ [[heads, _, dim], [groups, keys, key_dim], [value_groups, values, _]] =
        parts.map(|(_, last)| last);
    ensure!(
        dim == key_dim,
        Shape,
        "queries of shape {q:?} and keys of shape {k:?} differ in their last axis"
    );
    ensure!(
        [groups, keys] == [value_groups, values],
        Shape,
        "keys of shape {k:?} and values of shape {v:?} differ in their heads or their length"
    );
    ensure!(
        heads.is_multiple_of(groups),
        Shape,
        "the {heads} heads of queries {q:?} are not a multiple of the {groups} heads of keys {k:?}"
    );
    let sides = [0, 1, 2].map(|operand| (parts[operand].0, patterns[operand]));
    if sides.iter().all(|side| side.0 == sides[0].0) {
        return Ok((Dims::from_slice(sides[0].0), last));
    }
    let leading = broadcast_dims(sides[0], sides[1])
        .and_then(|leading| broadcast_dims((&leading, Pattern(None)), sides[2]))
        .and_then(|leading| {
            sides.iter().try_for_each(|&side| check_broadcast_to(side, &leading)).map(|()| leading)
        })
        .map_err(|_| {
            error!(Shape, "the leading axes of queries {q:?}, keys {k:?} and values {v:?} do not broadcast")
        })?;
    Ok((leading, last))
}

/// The kernels keep whole heads of many rows in scratch memory.
const LONGEST_HEAD: usize = 1 << 20;

pub(crate) fn attention<B: Backend>(
    operands: [Array<B>; 3],
    patterns: [Pattern; 3],
    (rule, mask): (Mask, Option<(Array<B>, Pattern)>),
    scale: Option<f64>,
) -> Result<Array<B>> {
    let (leading, last) = check_shapes(operands.each_ref().map(Array::dims), patterns)?;
    let [[heads, queries, dim], [_, keys, _], [.., value_dim]] = last;
    let dims_with = |last: &[usize]| leading.iter().chain(last).copied().collect::<Dims>();
    // Matrices have an axis of heads only while the op runs.
    let added = if operands.iter().all(|x| x.rank() == 2) { AxisSet::one(0) } else { AxisSet::EMPTY };
    let mask = mask.map(|(mask, pattern)| {
        let (own, scores) = (mask.dims(), added.remove(&dims_with(&[heads, queries, keys])));
        check_broadcast_to((own, pattern), &scores).map_err(|_| {
            error!(Shape, "a mask of shape {own:?} does not broadcast to scores of shape {scores:?}")
        })?;
        let dims: Dims =
            std::iter::repeat_n(1, leading.len() + 3 - own.len()).chain(own.iter().copied()).collect();
        mask.reshape(&dims)
    });
    let (mask, scale) = (mask.transpose()?, scale.unwrap_or_else(|| (dim.max(1) as f64).sqrt().recip()));
    ensure!(scale.is_finite(), Value, "the scale must be finite, but is {scale}");

    let ([q, k, v], result_dims) = (operands, dims_with(&[heads, queries, value_dim]));
    if keys == 0 || result_dims.contains(&0) {
        return Ok(q.zeros(&result_dims)?.contiguous()?.squeeze(added));
    }
    ensure!(
        dim.max(value_dim) <= LONGEST_HEAD,
        Memory,
        "a head has {} elements, but may have at most {LONGEST_HEAD}",
        dim.max(value_dim)
    );
    // Vectors of no elements have the products that zeros have.
    let stretch = |x: Array<B>, [heads, len, dim]: [usize; 3]| match dim {
        0 => x.zeros(&dims_with(&[heads, len, 1])),
        _ => x.broadcast(&dims_with(&[heads, len, dim])),
    };
    let dtype = q.dtype;
    let (q, k, v) = (stretch(q.cast(dtype.working())?, last[0])?, stretch(k, last[1])?, stretch(v, last[2])?);
    let inputs: SmallVec<[_; 4]> = [&q, &k, &v].into_iter().chain(&mask).collect();
    let op = FusedOp::Attention(AttentionOp::Forward, Attention { scale, causal: rule == Mask::Causal });
    let y = swap_heads(Array::fused(op, &inputs)?.cast(dtype)?);
    Ok(if added == AxisSet::EMPTY { y } else { y.squeeze(added) })
}

/// Brings the operands to one backend, and attends.
fn join_and_attend<M: AttentionMask, B, D, E, First, Second, C: Backend>(
    (q, k, v): (Array<B>, Array<D>, Array<E>),
    patterns: [Pattern; 3],
    mask: M,
    scale: Option<f64>,
) -> Result<Array<C>>
where
    B: JoinBackend<D, Output = First>,
    D: Backend,
    E: Backend,
    First: JoinBackend<E, Output = Second>,
    Second: JoinBackend<M::Backend, Output = C>,
{
    let [q, k] = B::join(q, k)?;
    let [q, v] = First::join(q, v)?;
    let (rule, mask) = mask.parts();
    let (q, mask) = match mask {
        Some(mask) => {
            let [q, array] = Second::join(q, mask.array())?;
            (q, Some((array, M::Shape::PATTERN)))
        }
        None => {
            (q.downcast().expect("without a tensor, the mask is on `Cpu`, which joins any backend"), None)
        }
    };
    let (k, v) = (C::receive(q.backend(), &k)?, C::receive(q.backend(), &v)?);
    attention([q, k, v], patterns, (rule, mask), scale)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `softmax(q @ kᵀ / sqrt(dim) + mask) @ v`, where this tensor is `q`, in its dtype.
    ///
    /// The queries are `[.., heads, length, dim]`, or a matrix for a single head. The keys and values may have fewer heads,
    /// each of which serves a run of the queries' heads, and any float dtype. The last axis of the values is the result's,
    /// and the axes before the heads broadcast. Memory is linear in the lengths, for the gradient too.
    ///
    /// The mask is a [`Mask`], a `&Tensor` that broadcasts to `[.., heads, queries, keys]`, or both, as in
    /// `(Mask::Causal, &tensor)`. In a `bool` tensor `true` attends, and floats are added to the scores. A query with
    /// nothing to attend to gives zeros.
    ///
    /// The result lies in memory as `[.., length, heads, dim]`, so merging its heads copies nothing.
    ///
    /// # Panics
    ///
    /// If the shapes turn out not to fit, or the heads of the keys do not divide those of the queries.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Mask, prelude::*};
    ///
    /// // Four heads share two heads of keys and values.
    /// let q = Tensor::<f32, _>::ones(shape![4, 5, 8]);
    /// let (k, v) = (Tensor::<f32, _>::ones(shape![2, 7, 8]), Tensor::<f32, _>::ones(shape![2, 7, 3]));
    /// let y: Tensor<f32, shape![4, 5, 3]> = q.attention(&k, &v, Mask::Causal);
    /// assert_close!(y, Tensor::<f32, _>::ones(shape![4, 5, 3]));
    ///
    /// let (q, v) = (tensor![[0.0], [0.0]], tensor![[2.0], [6.0]]);
    /// assert_eq!(q.attention(&q, &v, &tensor![[true, true], [false, false]]), tensor![[4.0], [0.0]]);
    /// ```
    #[doc(alias("scaled_dot_product_attention", "sdpa", "flash_attention"))]
    #[fallible]
    pub fn attention<
        U: Float,
        K: Shape,
        D: Backend,
        W: Float,
        V: Shape,
        E: Backend,
        M,
        Scores,
        O: Shape,
        First,
        Second,
        C: Backend,
    >(
        &self,
        k: &Tensor<U, K, D>,
        v: &Tensor<W, V, E>,
        mask: M,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        S: Attend<K, V, Output = O, Scores = Scores>,
        M: AttentionMask<Element: BoolOrFloat, Shape: BroadcastTo<Scores>>,
        B: JoinBackend<D, Output = First>,
        First: JoinBackend<E, Output = Second>,
        Second: JoinBackend<M::Backend, Output = C>,
    {
        let (operands, patterns) =
            ((self.array(), k.array(), v.array()), [S::PATTERN, K::PATTERN, V::PATTERN]);
        Tensor::typed(join_and_attend(operands, patterns, mask, None)?)
    }

    /// As [`attention`](Self::attention), with the products of queries and keys multiplied by `scale`.
    ///
    /// # Panics
    ///
    /// As `attention` does, or if the scale is not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Mask, prelude::*};
    ///
    /// let (k, v) = (tensor![[0.0], [1.0]], tensor![[0.0], [4.0]]);
    /// assert_close!(tensor![[1.0]].attention_scaled(&k, &v, Mask::None, 3f32.ln()), tensor![[3.0]]);
    /// ```
    #[fallible]
    pub fn attention_scaled<
        U: Float,
        K: Shape,
        D: Backend,
        W: Float,
        V: Shape,
        E: Backend,
        M,
        Scores,
        O: Shape,
        First,
        Second,
        C: Backend,
    >(
        &self,
        k: &Tensor<U, K, D>,
        v: &Tensor<W, V, E>,
        mask: M,
        scale: impl Real,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        S: Attend<K, V, Output = O, Scores = Scores>,
        M: AttentionMask<Element: BoolOrFloat, Shape: BroadcastTo<Scores>>,
        B: JoinBackend<D, Output = First>,
        First: JoinBackend<E, Output = Second>,
        Second: JoinBackend<M::Backend, Output = C>,
    {
        let (operands, patterns) =
            ((self.array(), k.array(), v.array()), [S::PATTERN, K::PATTERN, V::PATTERN]);
        Tensor::typed(join_and_attend(operands, patterns, mask, Some(convert(&scale)))?)
    }
}
