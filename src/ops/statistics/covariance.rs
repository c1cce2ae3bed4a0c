//! Covariances and correlations between the rows of a matrix.

use crate::backend::{Array, Backend, FusedOp, ReduceOp, Statistic, Term, UnaryOp};
use crate::dtype::{DType, Element, Inexact, Scalar, ToFloat};
use crate::error::{Result, fallible};
use crate::ops::arrange::diagonal::diagonal;
use crate::shape::{Dim, Matrix, Shape, check_matrix};
use crate::storage::{AxisSet, Dims, Span, count};
use crate::tensor::Tensor;

/// Each row less its mean, in the working dtype of `dtype`.
fn centred<B: Backend>(x: Array<B>, dtype: DType) -> Result<Array<B>> {
    let (batch, [rows, _]) = check_matrix(x.dims())?;
    count(&batch.iter().copied().chain([rows, rows]).collect::<Dims>())?;
    if x.len() == 0 {
        return x.cast(dtype.working());
    }
    // Large integers are centred before they are rounded.
    let (last, wide) = (x.rank() - 1, if x.dtype.is_integer() { x.dtype.widened() } else { dtype.working() });
    // A table with a variable in each column arrives transposed, and is not rearranged.
    let along = if x.layout.strides[last - 1] == 1 { last - 1 } else { last };
    let x = x.move_axis(last, along).cast(wide)?;
    let means = Array::fused(FusedOp::Statistic(Statistic::Mean, AxisSet::one(along)), &[&x]);
    Ok((Term::new(x) - Term(means)).0?.cast(dtype.working())?.move_axis(along, last))
}

fn adjoint<B: Backend>(x: &Array<B>) -> Result<Array<B>> {
    Ok(if x.dtype.is_complex() { x.clone().unary(UnaryOp::Conj)? } else { x.clone() }.transpose())
}

/// The inner product of each pair of rows.
fn gram<B: Backend>(x: &Array<B>) -> Result<Array<B>> {
    let (across, down) = (x.rank() - 1, x.rank() - 2);
    let [rows, columns] = [down, across].map(|axis| x.dims()[axis]);
    if B::HOST.is_none() || rows < 192 || columns < 256 {
        return B::matmul(x, &adjoint(x)?);
    }
    // Mirroring what lies below the diagonal costs less than computing what lies above it.
    let (mut dims, step) = (Dims::from_slice(x.dims()), (rows / 8).next_multiple_of(96));
    dims[across] = rows;
    let (mut products, mut region) =
        (x.zeros(&dims)?, dims.iter().map(|&len| Span::new(0, len)).collect::<Vec<_>>());
    for start in (0..rows).step_by(step) {
        let (width, height) = (step.min(rows - start), rows - start);
        let rest = x.clone().narrow(down, start, height);
        let panel = B::matmul(&rest, &adjoint(&rest.clone().narrow(down, 0, width))?)?;
        (region[down], region[across]) = (Span::new(start, height), Span::new(start, width));
        B::assign(&mut products, &region, &panel)?;
        if width < height {
            (region[down], region[across]) =
                (Span::new(start, width), Span::new(start + width, height - width));
            B::assign(&mut products, &region, &adjoint(&panel.narrow(down, width, height - width))?)?;
        }
    }
    Ok(products)
}

fn cov<B: Backend>(x: Array<B>, ddof: usize, dtype: DType) -> Result<Array<B>> {
    let x = centred(x, dtype)?;
    (Term(gram(&x)) / x.dims()[x.rank() - 1].saturating_sub(ddof) as f64).0?.cast(dtype)
}

fn corrcoef<B: Backend>(x: Array<B>, dtype: DType) -> Result<Array<B>> {
    let x = centred(x, dtype)?;
    let (last, mut products) = (x.rank() - 1, gram(&x)?);
    if x.len() != 0 && !(B::HOST.is_some() && are_in_range(&products)?) {
        let sizes = B::detach(x.clone()).unary(UnaryOp::Abs)?.reduce(ReduceOp::Max, AxisSet::one(last))?;
        products = gram(&(Term::of(&x) / Term(sizes.cast(x.dtype))).0?)?;
    }
    let lengths = diagonal(products.clone(), 0)?.unary(UnaryOp::Sqrt)?;
    let cosines = Term::new(products)
        / Term::new(lengths.clone().unsqueeze(last))
        / Term::new(lengths.unsqueeze(last - 1));
    // Rounding may take a real cosine past 1.
    let clamp = UnaryOp::Clamp { min: Scalar::Float(-1.0), max: Scalar::Float(1.0) };
    if dtype.is_complex() { cosines } else { cosines.unary(clamp) }.0?.cast(dtype)
}

/// Whether no row's squared length has overflowed, or lost digits by underflow.
fn are_in_range<B: Backend>(products: &Array<B>) -> Result<bool> {
    let squares = diagonal(products.to_cpu()?, 0)?.unary(UnaryOp::Abs)?.cast(DType::F64)?;
    let least = products.dtype.finfo().map_or(0.0, |info| info.smallest_normal / info.eps);
    Ok(squares.elements::<f64>().all(|square| (least..f64::INFINITY).contains(square)))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the sample covariance of each pair of rows. As in NumPy, each row is a variable and each column an
    /// observation, and the divisor is one less than the number of columns. For NumPy's `rowvar=False`, first
    /// [`transpose`](Self::transpose). Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]].cov(), tensor![[1.0, -2.0], [-2.0, 4.0]]);
    /// ```
    #[fallible]
    #[doc(alias("covariance"))]
    pub fn cov<Batch, R: Dim, P, F: Inexact, O: Shape>(&self) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = Batch, Rows = R>,
        Batch: Shape<Push<R> = P>,
        P: Shape<Push<R> = O>,
    {
        Tensor::typed(cov(self.array(), 1, F::DTYPE)?)
    }

    /// As [`Self::cov`], with the number of columns less `ddof` as the divisor. `Ddof(0)` is NumPy's `bias=True`.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Ddof, prelude::*};
    ///
    /// assert_eq!(tensor![[0.0, 2.0], [4.0, 0.0]].cov_with(Ddof(0)), tensor![[1.0, -2.0], [-2.0, 4.0]]);
    /// ```
    #[fallible]
    pub fn cov_with<Batch, R: Dim, P, F: Inexact, O: Shape>(&self, ddof: usize) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = Batch, Rows = R>,
        Batch: Shape<Push<R> = P>,
        P: Shape<Push<R> = O>,
    {
        Tensor::typed(cov(self.array(), ddof, F::DTYPE)?)
    }

    /// Returns Pearson's correlation coefficient of each pair of rows, which are variables as in [`Self::cov`]. A
    /// constant row gives NaN. Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (x, y) = (tensor![0.0, 1.0, 2.0], tensor![4.0, 2.0, 0.0]);
    /// assert_close!(x.stack(Axis::<0>, &y).corrcoef(), tensor![[1.0, -1.0], [-1.0, 1.0]]);
    /// ```
    #[fallible]
    #[doc(alias("correlation", "pearson"))]
    pub fn corrcoef<Batch, R: Dim, P, F: Inexact, O: Shape>(&self) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = Batch, Rows = R>,
        Batch: Shape<Push<R> = P>,
        P: Shape<Push<R> = O>,
    {
        Tensor::typed(corrcoef(self.array(), F::DTYPE)?)
    }
}
