//! Linear interpolation in a table.

use crate::backend::{Array, Backend, Cpu, JoinBackend, Term, UnaryOp};
use crate::cpu::machine::threads::Cost;
use crate::cpu::order::interpolate::Polyline;
use crate::cpu::order::search::{End, search};
use crate::cpu::traversal::convert::through;
use crate::cpu::traversal::driver;
use crate::dtype::{DType, Element, Float, Real, RealToFloat, Scalar, Upcast};
use crate::error::{Result, ensure, fallible};
use crate::ops::checks::check_ascending;
use crate::ops::indexing::gather::take;
use crate::shape::{SameDim, Shape, Vector};
use crate::tensor::Tensor;

/// The table's coordinates in `f64`, after its checks.
fn checked_knots<B: Backend>(xp: &Array<B>, fp: &Array<B>) -> Result<Array<Cpu>> {
    let (of_xp, of_fp) = (xp.dims(), fp.dims());
    let fits = matches!(of_xp, [len] if *len != 0) && of_xp == of_fp;
    ensure!(
        fits,
        Shape,
        "`xp` and `fp` must be vectors of one length, and not empty, but have shapes {of_xp:?} and {of_fp:?}"
    );
    let host = xp.to_cpu()?.cast(DType::F64)?.contiguous()?;
    check_ascending("`xp`", host.as_slice().unwrap_or_default())?;
    Ok(host)
}

fn on_host(
    x: &Array<Cpu>,
    knots: &Array<Cpu>,
    fp: Array<Cpu>,
    outside: Option<[f64; 2]>,
    dtype: DType,
) -> Result<Array<Cpu>> {
    let values = fp.cast(DType::F64)?.contiguous()?;
    let [xs, ys] = [knots, &values].map(|x| x.as_slice::<f64>().unwrap_or_default());
    let line = Polyline { xs, ys, outside: outside.unwrap_or([ys[0], ys[ys.len() - 1]]) };
    driver::map(&[x], dtype, Cost(16), &|x, output| {
        through(DType::F64, DType::F64, &|x, output| line.append(x, output), x, output)
    })
}

fn interp<B: Backend>(
    [x, xp, fp]: [Array<B>; 3],
    outside: Option<[f64; 2]>,
    dtype: DType,
) -> Result<Array<B>> {
    let knots = checked_knots(&xp, &fp)?;
    if B::HOST.is_some() {
        return x.constant(on_host(&x.to_cpu()?, &knots, fp.to_cpu()?, outside, dtype)?);
    }
    let (last, working) = (xp.len() - 1, dtype.working());
    let above = search(knots, x.to_cpu()?.cast(DType::F64)?, End::Right)?;
    let clamp = UnaryOp::Clamp { min: Scalar::Signed(0), max: Scalar::Signed(last as i64) };
    let below = x.constant((Term::of(&above) - 1.0).unary(clamp).0?)?;
    let above = x.constant(above.unary(clamp)?)?;
    let (x, xp, fp) = (x.cast(working)?, xp.cast(working)?, fp.cast(working)?);
    let at = |table: &Array<B>, places: &Array<B>| Term(take(table, 0, places.clone()));
    // Beyond the ends, both neighbours are one point.
    let is_flat = || Term::of(&below).equal(Term::of(&above));
    let share = (Term::of(&x) - at(&xp, &below)).unless(is_flat(), 0.0)
        / (at(&xp, &above) - at(&xp, &below)).unless(is_flat(), 1.0);
    let mut y = share.times(at(&fp, &above) - at(&fp, &below)) + at(&fp, &below);
    if let Some([left, right]) = outside {
        let end = |position: usize| Term(xp.clone().narrow(0, position, 1).reshape(&[]));
        y = y.unless(Term::of(&x).less(end(0)), left).unless(end(last).less(Term::of(&x)), right);
    }
    y.unless(Term::of(&x).unary(UnaryOp::IsNan), f64::NAN).0?.cast(dtype)
}

macro_rules! methods {
    ($($(#[$doc:meta])+ $example:literal $name:ident($($end:ident),*) = $outside:expr;)+) => {
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {$(
            $(#[$doc])+
            ///
            /// # Panics
            ///
            /// If `xp` does not ascend or is empty, or the two turn out not to be vectors of one length.
            ///
            /// # Examples
            ///
            /// ```
            /// # use tenshape::prelude::*;
            /// let (xp, fp) = (tensor![0.0, 1.0, 3.0], tensor![0.0, 10.0, 0.0]);
            #[doc = $example]
            /// ```
            #[fallible]
            pub fn $name<X: Real, Z, D: Backend, V: Real, W, E: Backend, N, M, U, F: Float, J: Backend, C: Backend>(
                &self,
                xp: &Tensor<X, Z, D>,
                fp: &Tensor<V, W, E>,
                $($end: f64,)*
            ) -> Result<Tensor<F, S, C>>
            where
                T: Upcast<V, Output = U>,
                U: RealToFloat<Output = F>,
                Z: Vector<Dim = N>,
                W: Vector<Dim = M>,
                N: SameDim<M>,
                B: JoinBackend<D, Output = J>,
                J: JoinBackend<E, Output = C>,
            {
                let [x, xp] = <B as JoinBackend<D>>::join(self.array(), xp.array())?;
                let [x, fp] = <J as JoinBackend<E>>::join(x, fp.array())?;
                let xp = C::receive(x.backend(), &xp)?;
                Tensor::typed(interp([x, xp, fp], $outside, F::DTYPE)?)
            }
        )+}
    };
}

methods! {
    /// Evaluates, at each element, the function that is linear between the points `(xp, fp)`, and constant beyond the
    /// first and the last. The result has the common dtype of this tensor and `fp`; integers give `f32`.
    ///
    /// Each call checks that `xp` ascends, so look many values up in one call.
    #[doc(alias("interpolate", "lerp"))]
    "assert_eq!(tensor![0.5, 2.0, 9.0].interp(&xp, &fp), tensor![5.0, 5.0, 0.0]);"
    interp() = None;

    /// As [`Self::interp`], but gives `left` before the first point and `right` after the last.
    "assert_eq!(tensor![-1.0, 2.0, 9.0].interp_with(&xp, &fp, -7.0, 7.0), tensor![-7.0, 5.0, 7.0]);"
    interp_with(left, right) = Some([left, right]);
}
