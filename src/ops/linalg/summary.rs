//! The ops that give one number for each matrix, most of them from its singular values.

use num_complex::Complex;

use super::arrays;
use super::typed::{in_dtype, matrices};
use crate::backend::linalg::Sizes;
use crate::backend::{Array, Backend, FusedOp, LinalgOp, ReduceOp, Statistic, Term, UnaryOp};
use crate::cpu::linalg::factor::kernels::{Job, Kernel, Svd};
use crate::cpu::linalg::factor::{MOST, Number, Unblocked};
use crate::dtype::{DType, Element, convert};
use crate::error::Result;
use crate::shape::{Shape, check_matrix};
use crate::storage::{AxisSet, Dims, Stack};
use crate::tensor::Tensor;

/// The norm that [`Tensor::matrix_norm`] takes. Each variant gives its `ord` in NumPy.
///
/// # Examples
///
/// ```
/// use tenshape::{MatrixNorm, prelude::*};
///
/// assert_eq!(tensor![[1.0, -2.0], [3.0, 4.0]].matrix_norm(MatrixNorm::MaxRowSum).item(), 7.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// `"fro"`: the root of the sum of the squared absolute values.
    Frobenius,
    /// `"nuc"`: the sum of the singular values.
    Nuclear,
    /// `2`: the spectral norm.
    #[doc(alias = "spectral")]
    MaxSingularValue,
    /// `-2`.
    MinSingularValue,
    /// `1`: the largest sum of the absolute values in a column.
    MaxColumnSum,
    /// `-1`.
    MinColumnSum,
    /// `inf`: the largest sum of the absolute values in a row.
    MaxRowSum,
    /// `-inf`.
    MinRowSum,
}

#[derive(Clone, Copy)]
pub(super) enum Summary {
    Norm(MatrixNorm),
    Condition,
    /// With its cut-off.
    Rank(f64),
}

/// The numbers of each matrix that a summary combines.
#[derive(Clone, Copy)]
enum Source {
    Elements,
    ColumnSums,
    RowSums,
    SingularValues,
}

#[derive(Clone, Copy)]
enum Combination {
    Length,
    Sum,
    Max,
    Min,
    Ratio,
    CountAbove(f64),
}

impl Summary {
    #[inline(always)]
    fn steps(self) -> (Source, Combination) {
        use Combination::{CountAbove, Length, Max, Min, Ratio, Sum};
        use Source::{ColumnSums, Elements, RowSums, SingularValues};
        match self {
            Self::Norm(MatrixNorm::Frobenius) => (Elements, Length),
            Self::Norm(MatrixNorm::Nuclear) => (SingularValues, Sum),
            Self::Norm(MatrixNorm::MaxSingularValue) => (SingularValues, Max),
            Self::Norm(MatrixNorm::MinSingularValue) => (SingularValues, Min),
            Self::Norm(MatrixNorm::MaxColumnSum) => (ColumnSums, Max),
            Self::Norm(MatrixNorm::MinColumnSum) => (ColumnSums, Min),
            Self::Norm(MatrixNorm::MaxRowSum) => (RowSums, Max),
            Self::Norm(MatrixNorm::MinRowSum) => (RowSums, Min),
            Self::Condition => (SingularValues, Ratio),
            Self::Rank(rtol) => (SingularValues, CountAbove(rtol)),
        }
    }

    /// `a` is in its working dtype.
    fn of_array<B: Backend>(self, a: Array<B>) -> Result<Array<B>> {
        let batch = Dims::from_slice(check_matrix(a.dims())?.0);
        if a.len() == 0 {
            return a.zeros(&batch)?.contiguous();
        }
        let ((source, combination), rank) = (self.steps(), batch.len());
        let sizes = || Term::of(&a).unary(UnaryOp::Abs);
        let x = match source {
            Source::Elements if a.dtype.is_complex() => sizes(),
            Source::Elements => Term::of(&a),
            Source::ColumnSums => sizes().sum(AxisSet::one(rank)),
            Source::RowSums => sizes().sum(AxisSet::one(rank + 1)),
            Source::SingularValues => {
                Term(Array::fused(FusedOp::Linalg(LinalgOp::Svd(None)), &[&a])).unary(UnaryOp::Re)
            }
        };
        let (x, both) = (x.0?, AxisSet::one(rank).with(rank + 1));
        let reduced = |op| Term(x.reduce(op, both));
        let combined = match combination {
            Combination::Length => Term(Array::fused(FusedOp::Statistic(Statistic::Norm, both), &[&x])),
            Combination::Sum => reduced(ReduceOp::Sum),
            Combination::Max => reduced(ReduceOp::Max),
            Combination::Min => reduced(ReduceOp::Min),
            Combination::Ratio => {
                let is_singular = reduced(ReduceOp::Min).equal(0.0);
                (reduced(ReduceOp::Max) / reduced(ReduceOp::Min)).unless(is_singular, f64::INFINITY)
            }
            Combination::CountAbove(rtol) => (reduced(ReduceOp::Max) * rtol).less(Term::of(&x)).sum(both),
        };
        combined.0?.reshape(&batch)
    }

    /// Of one small row-major matrix, which is not empty, at a position in a batch.
    #[inline]
    fn of_elements<W: Number>(
        self,
        a: &[W],
        columns: usize,
        (position, batch): (usize, &[usize]),
    ) -> Result<f64> {
        let ((source, combination), rows) = (self.steps(), a.len() / columns);
        let (mut room, mut values) = (Stack::<f64, MOST>::new(), Stack::<W, MOST>::new());
        // Each term is added to the number at its position, over the step, modulo the length.
        let (terms, step, len) = match source {
            Source::Elements => (a, 1, a.len()),
            Source::ColumnSums => (a, 1, columns),
            Source::RowSums => (a, columns, rows),
            Source::SingularValues => {
                let (sizes, values) =
                    (Sizes { rows, columns, width: 0 }, values.filled(rows.min(columns), W::default()));
                let job = Job { sizes, operands: [a, &[], &[]], results: [values, &mut [], &mut []] };
                Svd(None).run(Unblocked::SINGLE, job)?.check(position, batch)?;
                (&*values, 1, values.len())
            }
        };
        let x = room.filled(len, 0.0);
        for (k, term) in terms.iter().enumerate() {
            let term: Complex<f64> = convert(term);
            x[k / step % len] += if term.im == 0.0 { term.re.abs() } else { term.norm() };
        }
        // NaN is both the largest and the least.
        let max = x.iter().fold(x[0], |max, &x| if x > max || x.is_nan() { x } else { max });
        let min = x.iter().fold(max, |min, &x| if x < min { x } else { min });
        Ok(match combination {
            Combination::Length if max == 0.0 || !max.is_finite() => max,
            Combination::Length => x.iter().map(|x| (x / max).powi(2)).sum::<f64>().sqrt() * max,
            Combination::Sum => x.iter().sum(),
            Combination::Max => max,
            Combination::Min => min,
            Combination::Ratio if min == 0.0 => f64::INFINITY,
            Combination::Ratio => max / min,
            Combination::CountAbove(rtol) => x.iter().filter(|&&x| x > max * rtol).count() as f64,
        })
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// `F` is the float or complex dtype of this tensor.
    #[inline(always)]
    pub(super) fn summarize<F: Element, U: Element, O: Shape>(
        &self,
        summary: Summary,
    ) -> Result<Tensor<U, O, B>> {
        if const { Self::FIXED && Tensor::<U, O, B>::FIXED } {
            let ((count, [rows, columns]), mut room) =
                (const { matrices(S::DIMS) }, Stack::<f64, MOST>::new());
            let results = room.filled(count, 0.0);
            in_dtype!(F::DTYPE.working(), W => {
                let mut room = Stack::new();
                for (position, a) in self.row_major_as::<W>(&mut room).chunks_exact(1.max(rows * columns)).enumerate() {
                    results[position] = summary.of_elements(a, columns, (position, O::DIMS))?;
                }
            });
            return Ok(Tensor::fixed_from_fn(|position| convert(&results[position])));
        }
        Tensor::typed(arrays::narrowed(summary.of_array(self.array().cast(F::DTYPE.working())?)?, U::DTYPE)?)
    }
}
