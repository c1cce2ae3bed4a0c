//! Derivatives and integrals of samples along an axis.

use crate::backend::{Array, Backend, JoinBackend, Term};
use crate::dtype::{DType, Element, Inexact, Stays, ToFloat};
use crate::error::{Result, ensure, fallible};
use crate::ops::arrange::grid::along;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{AxisOf, BroadcastTo, Shape};
use crate::storage::AxisSet;
use crate::tensor::Tensor;

/// Values along an axis.
struct Samples<B: Backend> {
    values: Array<B>,
    axis: usize,
}

impl<B: Backend> Samples<B> {
    fn len(&self) -> usize {
        self.values.dims()[self.axis]
    }

    fn part(&self, start: usize, len: usize) -> Term<B> {
        Term::new(self.values.clone().narrow(self.axis, start, len))
    }

    /// The differences across the first step, across each pair of steps, and across the last step. There are at least
    /// two samples.
    fn differences(&self) -> [Term<B>; 3] {
        let inner = self.len() - 2;
        [
            self.part(1, 1) - self.part(0, 1),
            self.part(2, inner) - self.part(0, inner),
            self.part(inner + 1, 1) - self.part(inner, 1),
        ]
    }

    fn join(&self, [first, inner, last]: [Term<B>; 3]) -> Result<Array<B>> {
        B::concat(&[first.0?, inner.0?, last.0?], self.axis)
    }
}

/// Where the samples were taken.
enum Spacing<B: Backend> {
    Step(Array<B>),
    /// They have the rank of the samples. Integers are `f64`, so that large ones differ as they should.
    Coordinates(Samples<B>),
}

fn operands<B: Backend>(
    [y, x]: [Array<B>; 2],
    axis: usize,
    dtype: DType,
) -> Result<(Samples<B>, Spacing<B>)> {
    let (dims, own) = (y.dims(), x.dims());
    let fits = own.is_empty() || own == [dims[axis]];
    ensure!(
        fits,
        Shape,
        "`spacing` has shape {own:?}, but must be one number, or as long as axis {axis} of {dims:?}"
    );
    // Large integers are subtracted before they are rounded.
    let working = if y.dtype.is_integer() { y.dtype.widened() } else { dtype.working() };
    let spacing = match own {
        [] => Spacing::Step(x.cast(working)?),
        _ => {
            let wide = if x.dtype.is_integer() { DType::F64 } else { working };
            Spacing::Coordinates(Samples { values: along(x.cast(wide)?, axis, dims.len())?, axis })
        }
    };
    Ok((Samples { values: y.cast(working)?, axis }, spacing))
}

fn gradient<B: Backend>(y: &Samples<B>, spacing: &Spacing<B>) -> Result<Array<B>> {
    let (axis, dims) = (y.axis, y.values.dims());
    ensure!(y.len() >= 2, Shape, "axis {axis} of shape {dims:?} must have at least 2 elements");
    match spacing {
        Spacing::Step(step) => {
            let ([first, inner, last], step) = (y.differences(), || Term::of(step));
            y.join([first / step(), inner / (step() * 2.0), last / step()])
        }
        Spacing::Coordinates(x) => {
            let (steps, inner) = (y.len() - 1, y.len() - 2);
            let widths =
                Samples { values: (x.part(1, steps) - x.part(0, steps)).0?.cast(y.values.dtype)?, axis };
            let slopes = Samples {
                values: ((y.part(1, steps) - y.part(0, steps)) / Term::of(&widths.values)).0?,
                axis,
            };
            // The parabola through three samples has, at the middle one, a slope between those of the two steps.
            let share = widths.part(0, inner) / (widths.part(0, inner) + widths.part(1, inner));
            let between = (slopes.part(1, inner) - slopes.part(0, inner)) * share + slopes.part(0, inner);
            y.join([slopes.part(0, 1), between, slopes.part(inner, 1)])
        }
    }
}

/// Leaves the axis at length 1.
fn trapezoid<B: Backend>(y: &Samples<B>, spacing: &Spacing<B>) -> Result<Array<B>> {
    let (axes, len) = (AxisSet::one(y.axis), y.len());
    match spacing {
        _ if len < 2 => y.part(0, 0).sum(axes),
        Spacing::Step(step) => {
            (y.part(1, len - 2).sum(axes) + (y.part(0, 1) + y.part(len - 1, 1)) * 0.5) * Term::of(step)
        }
        Spacing::Coordinates(x) => {
            (Term(x.join(x.differences())?.cast(y.values.dtype)) * Term::of(&y.values)).sum(axes) * 0.5
        }
    }
    .0
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Estimates the derivative of samples along an axis, by central differences, and at each end by a one-sided
    /// difference. `spacing` is the step between samples, or a vector of their coordinates. Integers give `f32`.
    ///
    /// For the derivative of a function written in code, see [`value_and_grad`](crate::value_and_grad).
    ///
    /// # Panics
    ///
    /// If the axis has fewer than two elements, the coordinates turn out to have another length, or an axis given at
    /// run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![0.0, 1.0, 4.0, 9.0].gradient(Axis::<0>, 0.5), tensor![2.0, 4.0, 8.0, 10.0]);
    /// assert_eq!(tensor![0.0, 1.0, 16.0].gradient(Axis::<0>, &tensor![0, 1, 4]), tensor![1.0, 2.0, 5.0]);
    /// ```
    #[fallible]
    pub fn gradient<At, N, R, U, Z, D: Backend, F: Inexact, C: Backend>(
        &self,
        axis: impl AxisOf<S, At, Dim = N>,
        spacing: R,
    ) -> Result<Tensor<F, S, C>>
    where
        T: ToFloat<Output = F>,
        R: Operand<F, Output = U, Shape = Z, Backend = D>,
        U: Stays<F>,
        Z: BroadcastTo<(N,)>,
        B: JoinBackend<D, Output = C>,
    {
        let joined = <B as JoinBackend<D>>::join(self.array(), spacing.into_side().into_array()?)?;
        let (y, spacing) = operands(joined, axis.resolve(self.dims())?, F::DTYPE)?;
        Tensor::typed(gradient(&y, &spacing)?.cast(F::DTYPE)?)
    }

    /// Integrates samples along an axis by the trapezoidal rule. `spacing` is the step between samples, or a vector of
    /// their coordinates. Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If the coordinates turn out to have another length, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 2.0, 3.0].trapezoid(Axis::<0>, 0.5).item(), 2.0);
    /// assert_eq!(tensor![1.0, 2.0, 3.0].trapezoid(Axis::<0>, &tensor![0, 2, 6]).item(), 13.0);
    /// ```
    #[fallible]
    #[doc(alias("trapz", "integrate"))]
    pub fn trapezoid<At, A, N, R, U, Z, D: Backend, F: Inexact, O: Shape, C: Backend>(
        &self,
        axis: A,
        spacing: R,
    ) -> Result<Tensor<F, O, C>>
    where
        A: AxisOf<S, At, Dim = N, Output = O>,
        T: ToFloat<Output = F>,
        R: Operand<F, Output = U, Shape = Z, Backend = D>,
        U: Stays<F>,
        Z: BroadcastTo<(N,)>,
        B: JoinBackend<D, Output = C>,
    {
        let joined = <B as JoinBackend<D>>::join(self.array(), spacing.into_side().into_array()?)?;
        let (y, spacing) = operands(joined, axis.resolve(self.dims())?, F::DTYPE)?;
        let areas = trapezoid(&y, &spacing)?.cast(F::DTYPE)?;
        Tensor::typed(if A::KEEP { areas } else { areas.squeeze(AxisSet::one(y.axis)) })
    }
}
