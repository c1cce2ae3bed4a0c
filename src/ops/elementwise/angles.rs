//! Signs and angles: `signbit`, `angle`, and degrees and radians.

use crate::backend::{Array, Backend, Term};
use crate::cpu::elementwise::sign_bit::sign_bit;
use crate::dtype::{BinaryOp, Element, Float, Real, RealToFloat, Scalar, ToReal};
use crate::error::{Report, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;

fn signbit<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let x = B::detach(x);
    let signed = if x.dtype.is_float() {
        Term(x.scalar(Scalar::Float(1.0))?.binary(BinaryOp::CopySign, x))
    } else {
        Term::new(x)
    };
    signed.less(0.0).0
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Tells which elements have their sign bit set. Unlike `less(0)`, it is true for `-0.0`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![-2.0, -0.0, 0.0].signbit(), tensor![true, true, false]);
    /// ```
    #[must_use]
    #[track_caller]
    #[doc(alias("is_sign_negative"))]
    pub fn signbit(&self) -> Tensor<bool, S, B>
    where
        T: Real,
    {
        self.by_kernel(&sign_bit, signbit).in_op("signbit").or_panic()
    }

    /// Returns the angle of each complex number, in radians from -π to π. That of a real number is 0 or π. Integers
    /// give `f32`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![1.0 + 1.0j, -2.0].angle().to_degrees(), tensor![45.0, 180.0]);
    /// ```
    #[must_use]
    #[track_caller]
    #[doc(alias("arg", "phase"))]
    pub fn angle<P, F>(&self) -> Tensor<F, S, B>
    where
        T: ToReal<Output = P>,
        P: Real + RealToFloat<Output = F>,
        F: Float,
    {
        self.im().atan2(self.re())
    }

    /// Converts angles from radians to degrees. Integers give `f32`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![std::f64::consts::PI].to_degrees(), tensor![f64: 180]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    #[doc(alias("degrees", "rad2deg"))]
    pub fn to_degrees<F: Float>(&self) -> Tensor<F, S, B>
    where
        T: RealToFloat<Output = F>,
    {
        self.converted::<F>("to_degrees").or_panic() * 1f64.to_degrees()
    }

    /// Converts angles from degrees to radians. Integers give `f32`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![180].to_radians(), tensor![std::f32::consts::PI]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    #[doc(alias("radians", "deg2rad"))]
    pub fn to_radians<F: Float>(&self) -> Tensor<F, S, B>
    where
        T: RealToFloat<Output = F>,
    {
        self.converted::<F>("to_radians").or_panic() * 1f64.to_radians()
    }
}
