//! Polynomials, as vectors of coefficients with the highest power first.

use crate::backend::{Array, Backend, JoinBackend};
use crate::dtype::{BinaryOp, DType, Element, Float, Number, Real, RealToFloat, Upcast};
use crate::error::{Result, ensure, fallible};
use crate::ops::checks::check_finite;
use crate::ops::elementwise::broadcast::meet;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{AddLen, Dim, DynShape, IntoLength, One, RightHandSide, Shape, Vector, check_vector};
use crate::storage::Stack;
use crate::tensor::{Tensor, checked_dims};

/// Horner's scheme.
fn polyval<B: Backend>([p, x]: [Array<B>; 2]) -> Result<Array<B>> {
    let coefficient = |k: usize| p.clone().narrow(0, k, 1).reshape(&[]);
    let leading = if p.len() == 0 { x.zeros(&[])? } else { coefficient(0)? };
    let step =
        |total: Array<B>, k| total.binary(BinaryOp::Mul, x.clone())?.binary(BinaryOp::Add, coefficient(k)?);
    (1..p.len()).try_fold(leading.broadcast(x.dims())?, step)?.contiguous()
}

/// Solves the least-squares problem by QR, in `f64`, since the matrix of powers is badly conditioned.
fn polyfit<B: Backend>(operands: [Array<B>; 2], degree: usize) -> Result<Array<B>> {
    let [x, y] = operands.map(Tensor::<f64, DynShape, B>::from_array);
    check_vector(x.dims())?;
    let (len, rows) = (x.len(), y.dims().get(y.rank().saturating_sub(2)));
    ensure!(rows == Some(&len), Shape, "`y` has shape {:?}, which does not fit {len} points", y.dims());
    ensure!(
        degree < len,
        Value,
        "a polynomial of degree {degree} needs more points than its degree, but `x` has {len}"
    );
    let is_finite = |values: &Tensor<f64, DynShape, B>| values.is_finite().all().try_to_cpu()?.try_item();
    for (name, values) in [("`x`", &x), ("`y`", &y)] {
        if !is_finite(values)? {
            check_finite(name, &values.array())?;
        }
    }
    let mut powers = vec![x.ones_like()];
    for k in 0..degree {
        powers.push(powers[k].try_mul(&x)?);
    }
    let powers = Tensor::try_stack_all(0, powers.into_iter().rev())?;
    let lengths = powers.detach().try_norm_axis(1)?.unsqueeze(1);
    let (q, r) = powers.try_div(&lengths)?.transpose().try_qr()?;
    let least = r.diagonal().abs().min().try_to_cpu()?.item();
    ensure!(
        least > len as f64 * f64::EPSILON,
        Value,
        "the {len} points are too few or too close together for degree {degree}"
    );
    let scaled = r.try_solve_upper(&q.transpose().try_matmul(&y)?)?;
    Ok((if y.rank() == 1 { scaled / lengths.squeeze(1) } else { scaled / lengths }).into_array())
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Evaluates the polynomial whose coefficients are this vector, highest power first, at a plain number or at each
    /// element of a tensor.
    ///
    /// # Panics
    ///
    /// If a `DynShape` is not a vector, or a plain integer does not fit the dtype.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2.0, 0.0, 1.0].polyval(&tensor![0, 1, 3]), tensor![1.0, 3.0, 19.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn polyval<R, U: Number, Z: Shape, D: Backend, C: Backend>(&self, x: R) -> Result<Tensor<U, Z, C>>
    where
        S: Vector,
        R: Operand<T, Output = U, Shape = Z, Backend = D>,
        B: JoinBackend<D, Output = C>,
    {
        let x = x.into_side();
        if const { Self::FIXED && <R::Side>::FIXED && !U::DTYPE.is_half() } {
            let (first, second) = (&mut Stack::new(), &mut Stack::new());
            let (p, x) = (self.row_major_as::<U>(first), x.stretched::<U, Z>(second)?);
            let step = |x: &U, total: U, next: U| {
                U::binary(BinaryOp::Add, &U::binary(BinaryOp::Mul, &total, x), &next)
            };
            return Tensor::try_fixed_from_fn(|k| {
                p.iter().copied().reduce(|total, next| step(&x[k], total, next)).unwrap_or_default()
            });
        }
        check_vector(self.dims())?;
        Tensor::typed(polyval(meet(self.array(), x.into_array()?, U::DTYPE.working())?)?.cast(U::DTYPE)?)
    }

    /// Fits a polynomial to the points `(self, y)` by least squares, and returns its coefficients, highest power first.
    /// If `y` is a matrix, each of its columns is fitted. `degree` is a `usize`, or `Len::<2>` for a static result.
    /// Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If a coordinate is NaN or infinite, the points do not determine the polynomial, or the shapes turn out not to fit.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let line: Tensor<f32, shape![2]> = tensor![0.0, 1.0, 2.0].polyfit(&tensor![1.0, 3.5, 5.0], Len::<1>);
    /// assert_close!(line, tensor![2.0, 1.166667]);
    /// ```
    #[fallible]
    pub fn polyfit<
        V: Real,
        Z,
        D: Backend,
        N,
        L: AddLen<One, Output = K>,
        K: Dim,
        U,
        F: Float,
        O: Shape,
        C: Backend,
    >(
        &self,
        y: &Tensor<V, Z, D>,
        degree: impl IntoLength<Output = L>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: RealToFloat<Output = F>,
        L: Dim,
        S: Vector<Dim = N>,
        Z: Shape + RightHandSide<(N, K), Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        let points = meet(self.array(), y.array(), DType::F64)?;
        Tensor::typed(polyfit(points, checked_dims(&(degree,))?[0])?.cast(F::DTYPE)?)
    }
}
