//! Several quantiles of each lane, from one sort.

use crate::backend::{Array, Backend, ReduceOp, SortOrder, Term, UnaryOp};
use crate::dtype::{DType, Element, Float, RealToFloat};
use crate::error::{Result, ensure, fallible};
use crate::seal::Seal;
use crate::shape::{AxesOf, Dim, Dyn, Len, Shape};
use crate::storage::{AxisSet, Dims};
use crate::tensor::Tensor;

/// The fractions of [`Tensor::quantiles`]: an array of `f64`, which gives a static axis, or a slice or a `Vec` by
/// reference, which gives `Dyn`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of fractions",
    label = "expected an array such as `[0.25, 0.75]`, or a `&[f64]`",
    note = "for one fraction, use `quantile`; for those in a tensor, `&q.to_vec()`"
)]
pub trait Fractions {
    /// The axis of the results.
    type Dim: Dim;

    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn fractions(&self) -> &[f64];
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty => $dim:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Fractions for $list {
            type Dim = $dim;

            const SEAL: Seal = Seal;

            fn fractions(&self) -> &[f64] {
                &self[..]
            }
        }
    )+};
}

lists! {
    [const N: usize] [f64; N] => Len<N>;
    [const N: usize] &[f64; N] => Len<N>;
    [] &[f64] => Dyn;
    [] &Vec<f64> => Dyn;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nans {
    Propagate,
    Skip,
}

#[inline]
pub(super) fn check_fraction(q: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&q), Value, "`q` must be from 0 to 1, but is {q}");
    Ok(())
}

/// `x` with all of `axes` merged into a last one.
pub(super) fn merged<B: Backend>(x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let mut dims = axes.remove(x.dims());
    dims.push(axes.len_in(x.dims()));
    let order: Dims = (0..x.rank()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).collect();
    x.permute(&order).reshape(&dims)
}

/// The `f64` quantiles of each lane along the last axis, which take its place. The formulas are those of
/// `math::statistics::interpolate`.
pub(super) fn quantiles<B: Backend>(lanes: Array<B>, fractions: &[f64], nans: Nans) -> Result<Array<B>> {
    let (last, mut dims) = (lanes.rank() - 1, Dims::from_slice(lanes.dims()));
    let len = std::mem::replace(&mut dims[last], fractions.len());
    if lanes.len() == 0 {
        return lanes.constant(Array::from_element(f64::NAN))?.broadcast(&dims)?.contiguous();
    }
    // The rank of each lane's greatest number. NaN sorts last.
    let mut greatest = Term::new(Array::from_element((len - 1) as f64));
    if nans == Nans::Skip {
        let skipped = lanes.clone().unary(UnaryOp::IsNan)?.reduce(ReduceOp::Sum, AxisSet::one(last))?;
        greatest = (greatest - Term(skipped.to_cpu()?.cast(DType::F64))).unary(UnaryOp::Relu);
    }
    let places = (greatest * Term(Array::from_vec(&[fractions.len()], fractions.to_vec()))).0?;
    let sorted = B::sort(lanes, last, SortOrder::Ascending)?;
    let ranked = |rounding| {
        let ranks = sorted.constant(places.clone().unary(rounding)?.cast(DType::I64)?)?;
        B::gather(&sorted, last, &ranks.broadcast(&dims)?)?.cast(DType::F64)
    };
    let (low, high) = (ranked(UnaryOp::Floor)?, ranked(UnaryOp::Ceil)?);
    let share = sorted.constant((Term::of(&places) - Term::of(&places).unary(UnaryOp::Floor)).0?)?;
    let (low, high, share) = (|| Term::of(&low), || Term::of(&high), || Term::of(&share));
    let gap = (high() - low()).0?;
    let near = (low() + Term::of(&gap) * share())
        .if_else(share().less(0.5), high() - Term::of(&gap) * share().taken_from(1.0));
    let found = near
        .if_else(Term::new(gap).unary(UnaryOp::IsFinite), low() * share().taken_from(1.0) + high() * share());
    let found = found.unless(low().equal(high()), low());
    if nans == Nans::Skip {
        return found.0;
    }
    let top = sorted.narrow(last, len - 1, 1).cast(DType::F64)?;
    found.unless(Term::of(&top).unary(UnaryOp::IsNan), Term::new(top)).0
}

/// Puts the fractions' axis first.
fn leading<B: Backend>(
    x: Array<B>,
    axes: AxisSet,
    keep: bool,
    fractions: &[f64],
    dtype: DType,
) -> Result<Array<B>> {
    fractions.iter().copied().try_for_each(check_fraction)?;
    let kept = if keep { axes.collapse(x.dims()) } else { axes.remove(x.dims()) };
    let found = quantiles(merged(x, axes)?, fractions, Nans::Propagate)?.cast(dtype)?;
    let (last, dims) = (found.rank() - 1, [fractions.len()].into_iter().chain(kept).collect::<Dims>());
    found.move_axis(last, 0).contiguous()?.reshape(&dims)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns [`Self::quantile`] for each fraction in `q`. It sorts only once.
    ///
    /// # Panics
    ///
    /// If a fraction is not from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![0.0, 20.0, 10.0].quantiles([0.25, 0.5, 1.0]), tensor![5.0, 10.0, 20.0]);
    /// ```
    #[fallible]
    #[doc(alias("percentiles"))]
    pub fn quantiles<K: Dim, F: Float>(&self, q: impl Fractions<Dim = K>) -> Result<Tensor<F, (K,), B>>
    where
        T: RealToFloat<Output = F>,
    {
        Tensor::typed(leading(self.array(), AxisSet::all(self.rank()), false, q.fractions(), F::DTYPE)?)
    }

    /// As [`Self::quantiles`], along one axis or a tuple of them. As in NumPy, the fractions are the first axis of the
    /// result.
    ///
    /// # Panics
    ///
    /// If a fraction is not from 0 to 1, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[0.0, 1.0], [8.0, 5.0]];
    /// assert_eq!(x.quantiles_axis(Axis::<0>, [0.0, 0.25, 1.0]), tensor![[0.0, 1.0], [2.0, 2.0], [8.0, 5.0]]);
    /// ```
    #[fallible]
    pub fn quantiles_axis<At, A: AxesOf<S, At, Output = P>, P, K: Dim, F: Float, O: Shape>(
        &self,
        axes: A,
        q: impl Fractions<Dim = K>,
    ) -> Result<Tensor<F, O, B>>
    where
        T: RealToFloat<Output = F>,
        P: Shape<After<(K,)> = O>,
    {
        Tensor::typed(leading(
            self.array(),
            axes.resolve_set(self.dims())?,
            A::KEEP,
            q.fractions(),
            F::DTYPE,
        )?)
    }
}
