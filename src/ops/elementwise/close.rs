//! Comparing within a tolerance.

use num_complex::Complex;

use super::broadcast::align;
use super::operand::{Operand, Side};
use crate::backend::{Array, Backend, Cpu, JoinBackend, UnaryOp};
use crate::cpu::elementwise::fixed::at;
use crate::dtype::BinaryOp::{Add, And, Maximum, Minimum, Mul, Or, Sub};
use crate::dtype::{Comparison, DType, Element, Number, Scalar, Upcast, convert, with_dtype};
use crate::error::{Report, Result, ensure, error, fallible};
use crate::ops::precision::widened;
use crate::shape::{Broadcast, Shape};
use crate::storage::{Stack, index_at};
use crate::tensor::Tensor;

/// The most elements that the CPU compares at once.
const PART: usize = 4096;

fn distance<B: Backend>(a: &Array<B>, b: &Array<B>) -> Result<Array<B>> {
    if a.dtype.is_integer() {
        // Subtracting first keeps the gap between large integers exact, and as unsigned it cannot wrap.
        let [high, low] = [Maximum, Minimum].map(|op| a.clone().binary(op, b.clone())?.cast(DType::U64));
        return high?.binary(Sub, low?)?.cast(DType::F64);
    }
    widened(a.clone())?.binary(Sub, widened(b.clone())?)?.unary(UnaryOp::Abs)
}

fn check_tolerances(rtol: f64, atol: f64) -> Result<()> {
    ensure!(
        rtol >= 0.0 && atol >= 0.0,
        Value,
        "tolerances must be zero or more, but rtol is {rtol} and atol {atol}"
    );
    Ok(())
}

/// [`is_close`] for one pair. It works in `f64`, and rounds each step as arrays of single precision do.
fn are_close<U: Element>(a: &U, b: &U, rtol: f64, atol: f64) -> bool {
    let is_single = matches!(U::DTYPE.working(), DType::F32 | DType::C64);
    let round = |x: f64| if is_single { f64::from(x as f32) } else { x };
    let (x, y): (Complex<f64>, Complex<f64>) = (convert(a), convert(b));
    let distance = match (U::to_scalar(a), U::to_scalar(b)) {
        (Scalar::Signed(a), Scalar::Signed(b)) => a.abs_diff(b) as f64,
        (Scalar::Unsigned(a), Scalar::Unsigned(b)) => a.abs_diff(b) as f64,
        _ => round(round(x.re - y.re).hypot(round(x.im - y.im))),
    };
    let allowed = round(round(round(y.norm()) * round(rtol)) + round(atol));
    distance.is_finite() && distance <= allowed || U::compare(Comparison::Equal, a, b)
}

fn is_close<B: Backend>([a, b]: &[Array<B>; 2], rtol: f64, atol: f64) -> Result<Array<B>> {
    check_tolerances(rtol, atol)?;
    // The steps below hold several wide arrays, so the CPU takes a part at a time.
    if B::HOST.is_none() {
        return is_close_at_once(a, b, rtol, atol);
    }
    let [a, b] = Array::broadcast_together([a.clone(), b.clone()])?;
    let Some(axis) = (0..a.rank()).find(|&axis| a.dims()[axis] > 1).filter(|_| a.len() > PART) else {
        return is_close_at_once(&a, &b, rtol, atol);
    };
    let (len, mut parts) = (a.dims()[axis], Vec::new());
    let step = (PART / (a.len() / len)).max(len / 1024).max(1);
    for start in (0..len).step_by(step) {
        parts.push(is_close(
            &[&a, &b].map(|x| x.clone().narrow(axis, start, step.min(len - start))),
            rtol,
            atol,
        )?);
    }
    B::concat(&parts, axis)
}

fn is_close_at_once<B: Backend>(a: &Array<B>, b: &Array<B>, rtol: f64, atol: f64) -> Result<Array<B>> {
    let distance = distance(a, b)?;
    let size = widened(b.clone())?.unary(UnaryOp::Abs)?.cast(distance.dtype)?;
    let allowed = size.binary_scalar(Mul, Scalar::Float(rtol))?.binary_scalar(Add, Scalar::Float(atol))?;
    // Beside an infinity the allowance is infinite too, and only equality counts.
    let near = distance
        .clone()
        .unary(UnaryOp::IsFinite)?
        .binary(And, distance.compare(Comparison::LessEqual, allowed)?)?;
    near.binary(Or, a.clone().compare(Comparison::Equal, b.clone())?)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns whether `|self - other| <= atol + rtol * |other|` for each pair, broadcast and upcast. An
    /// infinity is close only to itself, and NaN to nothing.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not broadcast, or a tolerance is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 1.1].is_close(1.001, 0.01, 0.0), tensor![true, false]);
    /// ```
    #[fallible]
    #[doc(alias("isclose"))]
    pub fn is_close<R, U: Number, Z: Shape, D: Backend, O: Shape, C: Backend>(
        &self,
        other: R,
        rtol: f64,
        atol: f64,
    ) -> Result<Tensor<bool, O, C>>
    where
        R: Operand<T, Output = U, Shape = Z, Backend = D>,
        S: Broadcast<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        let other = other.into_side();
        if const { Self::FIXED && <R::Side>::FIXED && Tensor::<bool, O, C>::FIXED } {
            let (left, right) = (&mut Stack::new(), &mut Stack::new());
            let (a, b) = (self.broadcast_as::<U, O>(left), other.stretched::<U, O>(right)?);
            check_tolerances(rtol, atol)?;
            return Tensor::try_fixed_from_fn(|k| are_close(at(a, k), at(b, k), rtol, atol));
        }
        let operands = align((self.array(), S::PATTERN), (other.into_array()?, Z::PATTERN), U::DTYPE)?;
        Tensor::typed(is_close(&operands, rtol, atol)?)
    }

    /// Returns whether [`Self::is_close`] holds everywhere. In a test, [`assert_close!`](crate::assert_close)
    /// also shows where it does not.
    ///
    /// # Panics
    ///
    /// As [`Self::is_close`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(tensor![1.0, 2.0].all_close(&tensor![1.0, 2.000001], 1e-5, 1e-8));
    /// ```
    #[fallible]
    #[doc(alias("allclose"))]
    pub fn all_close<R, U: Number, Z: Shape, D: Backend, O: Shape, C: Backend>(
        &self,
        other: R,
        rtol: f64,
        atol: f64,
    ) -> Result<bool>
    where
        R: Operand<T, Output = U, Shape = Z, Backend = D>,
        S: Broadcast<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.try_is_close::<R, U, Z, D, O, C>(other, rtol, atol)?.all().try_to_cpu()?.try_item()
    }
}

/// Asserts that two tensors have the same lengths and are [close](Tensor::is_close), and otherwise shows how
/// many elements differ, the worst, and the first few.
///
/// The lengths are compared at run time, so a tensor with named axes can meet a literal. NaNs in the same places
/// match. `rtol = ..` and `atol = ..` may follow, in that order; the defaults are those
/// of `torch.testing.assert_close` for the common dtype:
///
/// | dtype | `rtol` | `atol` |
/// |---|---|---|
/// | `f16` | 1e-3 | 1e-5 |
/// | `bf16` | 1.6e-2 | 1e-5 |
/// | `f32`, `Complex<f32>` | 1.3e-6 | 1e-5 |
/// | `f64`, `Complex<f64>` | 1e-7 | 1e-7 |
/// | integers | 0 | 0 |
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// assert_close!(tensor![2.0].sqrt().square(), tensor![2.0]);
/// assert_close!(tensor![3.14], tensor![3.1416], atol = 0.01);
/// ```
#[macro_export]
macro_rules! assert_close {
    ($left:expr, $right:expr $(, rtol = $rtol:expr)? $(, atol = $atol:expr)? $(,)?) => {
        $crate::__private::assert_close(&$left, &$right, &[$($rtol)?], &[$($atol)?])
    };
}

/// What `assert_close!` expands to. Each list of tolerances is empty or holds the one that was given.
#[track_caller]
pub fn assert_close<T, V, U, S, Z, B, D>(
    left: &Tensor<T, S, B>,
    right: &Tensor<V, Z, D>,
    rtol: &[f64],
    atol: &[f64],
) where
    T: Upcast<V, Output = U>,
    S: Shape,
    V: Element,
    U: Number,
    Z: Shape,
    B: Backend,
    D: Backend,
{
    let (default_rtol, default_atol) = match U::DTYPE {
        DType::F16 => (1e-3, 1e-5),
        DType::BF16 => (1.6e-2, 1e-5),
        DType::F32 | DType::C64 => (1.3e-6, 1e-5),
        DType::F64 | DType::C128 => (1e-7, 1e-7),
        _ => (0.0, 0.0),
    };
    let (rtol, atol) = (*rtol.first().unwrap_or(&default_rtol), *atol.first().unwrap_or(&default_atol));
    let (left, right) = (left.to_cpu().into_array(), right.to_cpu().into_array());
    check_close(left, right, U::DTYPE, rtol, atol).in_op("assert_close").or_panic();
}

fn check_close(left: Array<Cpu>, right: Array<Cpu>, dtype: DType, rtol: f64, atol: f64) -> Result<()> {
    const SHOWN: usize = 5;
    ensure!(left.dims() == right.dims(), Shape, "shapes {:?} and {:?} differ", left.dims(), right.dims());
    let pair = [left.cast(dtype)?, right.cast(dtype)?];
    let [left, right] = &pair;
    let both_nan = left.clone().unary(UnaryOp::IsNan)?.binary(And, right.clone().unary(UnaryOp::IsNan)?)?;
    let close = is_close(&pair, rtol, atol)?.binary(Or, both_nan)?;
    let distances = distance(left, right)?.cast(DType::F64)?;
    let all = close.elements::<bool>().zip(distances.elements::<f64>()).enumerate();
    let misses =
        all.filter(|(_, (close, _))| !**close).map(|(position, (_, distance))| (position, distance.abs()));
    let Some(worst) =
        misses.clone().reduce(|worst, miss| if miss.1.total_cmp(&worst.1).is_gt() { miss } else { worst })
    else {
        return Ok(());
    };
    let describe = |(position, distance): (usize, f64)| {
        let index = index_at(position, left.dims());
        let [left, right] = [left, right].map(|side| {
            let offset = side.layout.offsets().nth(position).expect("the element was compared");
            with_dtype!(dtype, T in number => side.buffer.as_slice::<T>()[offset].to_string())
        });
        format!("at {index:?}: {left} and {right}, {distance:.3e} apart")
    };
    let first: String = misses.clone().take(SHOWN).map(|miss| format!("\n  {}", describe(miss))).collect();
    Err(error!(
        Value,
        "{} of {} elements differ by more than rtol = {rtol:e}, atol = {atol:e}\nthe worst is {}\nthe first are:{first}",
        misses.count(),
        left.len(),
        describe(worst)
    ))
}
