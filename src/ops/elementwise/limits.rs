//! Bringing elements into a range: `clip` and `nan_to_num`.

use super::broadcast::meet;
use super::operand::{Operand, Side};
use crate::backend::{Array, Backend, Cpu, JoinBackend, Term, UnaryOp};
use crate::cpu::elementwise::fixed::at;
use crate::cpu::elementwise::limits;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::kernel::Kernel;
use crate::dtype::{BinaryOp, Convert, DType, Element, Inexact, Real, Scalar, with_dtype};
use crate::error::{Report, Result, fallible};
use crate::shape::{Broadcast, Shape, broadcast_dims};
use crate::storage::Stack;
use crate::tensor::Tensor;

/// The operands have one dtype, and broadcast.
fn clip<B: Backend>(x: Array<B>, min: Array<B>, max: Array<B>) -> Result<Array<B>> {
    if let [Some(host), Some(min), Some(max)] = [&x, &min, &max].map(|x| x.clone().downcast::<Cpu>()) {
        return x.constant(clip_on_host([host, min, max])?);
    }
    // At a tie, `maximum` would share the gradient with the bound.
    let past = |bound: &Array<B>, is_past: Term<B>| is_past | Term::of(bound).unary(UnaryOp::IsNan);
    let raised = past(&min, Term::of(&x).less(Term::of(&min))).0?.select(min, x)?;
    past(&max, Term::of(&max).less(Term::of(&raised))).0?.select(max, raised)
}

fn clip_on_host(operands: [Array<Cpu>; 3]) -> Result<Array<Cpu>> {
    let [x, min, max] = Array::broadcast_together(operands)?;
    let number = |bound: &Array<Cpu>| -> Option<Scalar> {
        let bound = Some(bound.distinct()).filter(|bound| bound.len() == 1)?;
        with_dtype!(bound.dtype, T in real => bound.elements::<T>().next().map(T::to_scalar))
    };
    let clamp = number(&min).zip(number(&max)).map(|(min, max)| UnaryOp::Clamp { min, max });
    match (clamp.filter(|clamp| clamp.check(x.dtype).is_ok()), x.dtype) {
        (Some(clamp), _) => x.unary(clamp),
        (None, DType::F32 | DType::F64) => {
            driver::map(&[&x, &min, &max], x.dtype, Cost::LIGHT, &limits::clip)
        }
        (None, _) => x.binary(BinaryOp::Maximum, min)?.binary(BinaryOp::Minimum, max),
    }
}

fn nan_to_num<B: Backend>(x: Array<B>, replacements: [f64; 3]) -> Result<Array<B>> {
    if x.dtype.is_complex() {
        let kernel: &Kernel<'_> = &|inputs, output| limits::nan_to_num(replacements, inputs, output);
        let finite = x.constant(driver::map(&[&x.to_cpu()?], x.dtype, Cost::LIGHT, kernel)?)?;
        // The elements that stay as they are keep their gradients.
        return if B::NESTING == 0 {
            Ok(finite)
        } else {
            x.clone().unary(UnaryOp::IsFinite)?.select(x, finite)
        };
    }
    let ([nan, high, low], own) = (replacements, || Term::of(&x));
    let finite = own().unless(own().equal(f64::INFINITY), high).unless(own().equal(f64::NEG_INFINITY), low);
    finite.unless(own().unary(UnaryOp::IsNan), nan).0?.cast(x.dtype)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Limits each element to the range from `min` to `max`, which are tensors or plain numbers. All three broadcast
    /// and upcast. NaN in any of them gives NaN, and where `min > max` the result is `max`, as in NumPy. For one
    /// bound alone, use [`Self::maximum`] or [`Self::minimum`].
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not broadcast, or a plain integer does not fit the dtype.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let angles = tensor![[-2.0, 0.5], [2.0, 2.0]];
    /// assert_eq!(angles.clip(-1.0, &tensor![1.0, 3.0]), tensor![[-1.0, 0.5], [1.0, 2.0]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn clip<L, H, V, U, Z, W, M, O, D, E, J, C>(&self, min: L, max: H) -> Result<Tensor<U, O, C>>
    where
        L: Operand<T, Output = V, Shape = Z, Backend = D>,
        H: Operand<V, Output = U, Shape = W, Backend = E>,
        S: Broadcast<Z, Output = M>,
        M: Shape + Broadcast<W, Output = O>,
        B: JoinBackend<D, Output = J>,
        J: Backend + JoinBackend<E, Output = C>,
        U: Real,
        Z: Shape,
        W: Shape,
        O: Shape,
        D: Backend,
        E: Backend,
        C: Backend,
    {
        let (min, max) = (min.into_side(), max.into_side());
        if const { Self::FIXED && <L::Side>::FIXED && <H::Side>::FIXED && Tensor::<U, O, C>::FIXED } {
            let (first, second, third) = (&mut Stack::new(), &mut Stack::new(), &mut Stack::new());
            let (x, min, max) = (
                self.broadcast_as::<U, O>(first),
                min.stretched::<U, O>(second)?,
                max.stretched::<U, O>(third)?,
            );
            return Tensor::try_fixed_from_fn(|k| limits::clipped(at(x, k), at(min, k), at(max, k)));
        }
        let (min, max) = (min.into_array()?, max.into_array()?);
        let with_min = broadcast_dims((self.dims(), S::PATTERN), (min.dims(), Z::PATTERN))?;
        broadcast_dims((&with_min, M::PATTERN), (max.dims(), W::PATTERN))?;
        let [x, min] = meet(self.array(), min, U::DTYPE)?;
        let [x, max] = meet(x, max, U::DTYPE)?;
        let min = C::receive(x.backend(), &min)?;
        Tensor::typed(clip(x, min, max)?)
    }

    /// Replaces NaN with zero, and each infinity with the finite number that is nearest to it. A complex number's
    /// parts are replaced separately.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, f32::NAN, f32::NEG_INFINITY].nan_to_num(), tensor![1.0, 0.0, f32::MIN]);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn nan_to_num(&self) -> Self
    where
        T: Inexact,
    {
        let max = T::DTYPE.finfo().map_or(f64::MAX, |info| info.max);
        self.nan_to_num_with(0.0, max, -max)
    }

    /// As [`Self::nan_to_num`], with the numbers that replace NaN, infinity and minus infinity.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![f32::NAN, f32::INFINITY].nan_to_num_with(-1.0, 9.0, -9.0), tensor![-1.0, 9.0]);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn nan_to_num_with(&self, nan: f64, posinf: f64, neginf: f64) -> Self
    where
        T: Inexact,
    {
        let replacements = [nan, posinf, neginf];
        self.by_kernel(&|inputs, output| limits::nan_to_num(replacements, inputs, output), |x| {
            nan_to_num(x, replacements)
        })
        .in_op("nan_to_num")
        .or_panic()
    }
}
