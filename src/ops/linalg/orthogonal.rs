//! The orthogonal decompositions, QR and SVD, whose inner axis is the shorter side of the matrix.
//!
//! Method resolution takes the inherent methods where the compiler knows that axis, and otherwise those of
//! [`Decompose`], so no caller needs a bound.

use tenshape_macros::bounds_at;

use crate::backend::Backend;
use crate::backend::linalg::Form;
use crate::cpu::linalg::factor::kernels::Qr;
#[cfg(feature = "linalg")]
use crate::cpu::linalg::factor::kernels::Svd;
use crate::dtype::{Element, Inexact, ToFloat};
#[cfg(feature = "linalg")]
use crate::dtype::{Real, ToReal};
use crate::error::{Report, Result, fallible};
use crate::seal::Seal;
#[cfg(feature = "linalg")]
use crate::shape::Push;
use crate::shape::{Dim, Dyn, Matrix, MinLen, Shape, Then};
use crate::tensor::Tensor;

/// # Orthogonal decompositions
///
/// `K` is the shorter of the last two axes. Where the compiler cannot tell which that is, the same calls go to
/// [`Decompose`], and `K` is `Dyn`.
impl<T: Element, S, B: Backend, Batch: Shape, M: Dim + MinLen<N, Output = K>, N: Dim, K: Dim> Tensor<T, S, B>
where
    S: Matrix<Batch = Batch, Rows = M, Columns = N>,
{
    /// Returns `(q, r)`, whose product is this `[M, N]` matrix. `q` is `[M, K]` and has orthonormal columns, and `r` is a
    /// `[K, N]` upper triangle. The signs are NumPy's, so the diagonal of `r` may be negative.
    ///
    /// # Panics
    ///
    /// If the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let a = tensor![[3.0, 1.0], [4.0, 2.0], [0.0, 2.0]];
    /// let (q, r): (Tensor<f32, shape![3, 2]>, Tensor<f32, shape![2, 2]>) = a.qr();
    /// assert_eq!(r[[0, 0]], -5.0);
    /// assert_close!(q.matmul(&r), a);
    /// ```
    #[fallible]
    #[inline]
    pub fn qr<F: Inexact>(
        &self,
    ) -> Result<(Tensor<F, Then<Batch, (M, K)>, B>, Tensor<F, Then<Batch, (K, N)>, B>)>
    where
        T: ToFloat<Output = F>,
    {
        self.factor_two(Qr(Form::Thin))
    }

    /// Returns `(u, s, vt)`, of shapes `[M, K]`, `[K]` and `[K, N]`, for which `(u * s).matmul(&vt)` is this `[M, N]` matrix.
    /// The singular values `s` descend. The columns of `u` and the rows of `vt` are orthonormal, and their signs are
    /// arbitrary. This is NumPy's `full_matrices=False`. It needs the feature `linalg`.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let a = tensor![[0.0, 2.0], [3.0, 0.0], [4.0, 0.0]];
    /// let (u, s, vt) = a.svd();
    /// assert_eq!(s, tensor![5.0, 2.0]);
    /// assert_close!((u * s).matmul(&vt), a);
    /// ```
    #[cfg(feature = "linalg")]
    #[fallible]
    #[inline]
    pub fn svd<F: Inexact + ToReal<Output = P>, P: Real>(
        &self,
    ) -> Result<(
        Tensor<F, Then<Batch, (M, K)>, B>,
        Tensor<P, Push<Batch, K>, B>,
        Tensor<F, Then<Batch, (K, N)>, B>,
    )>
    where
        T: ToFloat<Output = F>,
    {
        self.factor(Svd(Some(Form::Thin))).map(|(s, u, vt)| (u, s, vt))
    }

    /// As [`Self::svd`], with `u` and `vt` completed to square matrices, as NumPy's are by default.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (_, _, vt) = tensor![[1.0, 0.0, 0.0], [0.0, 2.0, 0.0]].svd_full();
    /// let null_vector = vt.slice(s![2]);
    /// assert_eq!(null_vector.abs(), tensor![0.0, 0.0, 1.0]);
    /// ```
    #[cfg(feature = "linalg")]
    #[fallible]
    #[inline]
    pub fn svd_full<F: Inexact + ToReal<Output = P>, P: Real>(
        &self,
    ) -> Result<(
        Tensor<F, Then<Batch, (M, M)>, B>,
        Tensor<P, Push<Batch, K>, B>,
        Tensor<F, Then<Batch, (N, N)>, B>,
    )>
    where
        T: ToFloat<Output = F>,
    {
        self.factor(Svd(Some(Form::Full))).map(|(s, u, vt)| (u, s, vt))
    }

    /// Returns the singular values of [`Self::svd`], and spares the work on the vectors.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0.0, 2.0], [-5.0, 0.0]].svdvals(), tensor![5.0, 2.0]);
    /// ```
    #[cfg(feature = "linalg")]
    #[fallible]
    #[inline]
    pub fn svdvals<F: Inexact + ToReal<Output = P>, P: Real>(&self) -> Result<Tensor<P, Push<Batch, K>, B>>
    where
        T: ToFloat<Output = F>,
    {
        self.factor_one(Svd(None))
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// As [`Self::qr`], with `q` completed to a square matrix, and `r` of the shape of this one.
    ///
    /// # Panics
    ///
    /// If the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (q, r) = tensor![[3.0], [4.0]].qr_full();
    /// assert_close!(q, tensor![[-0.6, -0.8], [-0.8, 0.6]]);
    /// assert_eq!(r, tensor![[-5.0], [0.0]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn qr_full<Batch: Shape, M: Dim, N: Dim, F: Inexact>(
        &self,
    ) -> Result<(Tensor<F, Then<Batch, (M, M)>, B>, Tensor<F, S, B>)>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = Batch, Rows = M, Columns = N>,
    {
        self.factor_two(Qr(Form::Full))
    }
}

/// Declares each method of [`Decompose`] with its `try_` twin, and implements them.
macro_rules! with_run_time_axis {
    ($(#[$outer:meta])+ trait $Trait:ident; $(
        $(#[$only:meta])? $name:ident, $twin:ident <$($P:ident)?> -> $Output:ty = |$x:ident| $body:expr;
    )+) => {
        $(#[$outer])+
        pub trait $Trait<T, S, B: Backend> {
            #[doc(hidden)]
            const SEAL: Seal;
            $(
                #[doc = concat!("As [`Tensor::", stringify!($name), "`].")]
                $(#[$only])?
                #[bounds_at($name $name)]
                #[must_use]
                #[track_caller]
                fn $name<Batch: Shape, M: Dim, N: Dim, F: Inexact $(+ ToReal<Output = $P>, $P: Real)?>(&self) -> $Output
                where
                    T: ToFloat<Output = F>,
                    S: Matrix<Batch = Batch, Rows = M, Columns = N>,
                {
                    self.$twin().or_panic()
                }

                #[doc = concat!("As [`Tensor::", stringify!($twin), "`].")]
                $(#[$only])?
                fn $twin<Batch: Shape, M: Dim, N: Dim, F: Inexact $(+ ToReal<Output = $P>, $P: Real)?>(
                    &self,
                ) -> Result<$Output>
                where
                    T: ToFloat<Output = F>,
                    S: Matrix<Batch = Batch, Rows = M, Columns = N>;
            )+
        }

        impl<T: Element, S: Shape, B: Backend> $Trait<T, S, B> for Tensor<T, S, B> {
            const SEAL: Seal = Seal;
            $(
                $(#[$only])?
                fn $twin<Batch: Shape, M: Dim, N: Dim, F: Inexact $(+ ToReal<Output = $P>, $P: Real)?>(
                    &self,
                ) -> Result<$Output>
                where
                    T: ToFloat<Output = F>,
                    S: Matrix<Batch = Batch, Rows = M, Columns = N>,
                {
                    let $x = self;
                    $body.in_op(stringify!($name))
                }
            )+
        }
    };
}

with_run_time_axis! {
    /// `qr` and `svd` for matrices of which the compiler cannot tell the shorter side: those with generic axes, with two
    /// different names, or with a length that is off the [table](crate::manual::shapes#computed-lengths). That axis of
    /// the results is `Dyn`.
    ///
    /// The prelude brings its methods into scope, and there is no need to name it. It is sealed.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::prelude::*;
    ///
    /// fn basis<M: Dim, N: Dim>(a: &Tensor<f64, shape![M, N]>) -> Tensor<f64, shape![M, Dyn]> {
    ///     a.qr().0
    /// }
    /// assert_eq!(basis(&tensor![f64: [1, 2, 3], [4, 5, 6]]).dims(), [2, 2]);
    /// ```
    trait Decompose;

    qr, try_qr<> -> (Tensor<F, Then<Batch, (M, Dyn)>, B>, Tensor<F, Then<Batch, (Dyn, N)>, B>)
        = |a| a.factor_two(Qr(Form::Thin));
    #[cfg(feature = "linalg")]
    svd, try_svd<P> -> (Tensor<F, Then<Batch, (M, Dyn)>, B>, Tensor<P, Push<Batch, Dyn>, B>, Tensor<F, Then<Batch, (Dyn, N)>, B>)
        = |a| a.factor(Svd(Some(Form::Thin))).map(|(s, u, vt)| (u, s, vt));
    #[cfg(feature = "linalg")]
    svd_full, try_svd_full<P> -> (Tensor<F, Then<Batch, (M, M)>, B>, Tensor<P, Push<Batch, Dyn>, B>, Tensor<F, Then<Batch, (N, N)>, B>)
        = |a| a.factor(Svd(Some(Form::Full))).map(|(s, u, vt)| (u, s, vt));
    #[cfg(feature = "linalg")]
    svdvals, try_svdvals<P> -> Tensor<P, Push<Batch, Dyn>, B>
        = |a| a.factor_one(Svd(None));
}
