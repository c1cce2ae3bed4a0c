//! The kernel of each [`LinalgOp`]: what it does with one matrix, or with one in each lane.

mod determinant;
mod functions;
#[cfg(feature = "linalg")]
mod least_squares;
mod systems;

use super::entry::{Entry, MaskOf, largest};
use super::fault::{Fault, Faults};
use super::routines::Routines;
use super::unblocked::cofactors;
use super::view::{MatMut, MatRef};
use crate::backend::LinalgOp;
#[cfg(feature = "linalg")]
use crate::backend::linalg::Vectors;
use crate::backend::linalg::{Form, Sizes, Triangular};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::{Mask, Vector};
use crate::storage::Stack;

/// Row-major operands and results, as the op describes them. The results hold zeros, and those that it lacks are empty.
pub(crate) struct Job<'a, X> {
    pub(crate) sizes: Sizes,
    pub(crate) operands: [&'a [X]; 3],
    pub(crate) results: [&'a mut [X]; 3],
}

impl<'a, X: Entry> Job<'a, X> {
    #[inline(always)]
    fn matrix(&self) -> MatRef<'a, X> {
        MatRef::new(self.operands[0], self.sizes.rows, self.sizes.columns)
    }
}

type Outcome<X> = Result<Faults<<X as Entry>::Part>>;

/// The dtype in which an op runs.
#[derive(Clone, Copy)]
pub(crate) enum Precision {
    Working,
    Double,
    #[cfg_attr(not(feature = "linalg"), expect(dead_code))]
    ComplexDouble,
}

impl Precision {
    pub(crate) const fn of(self, dtype: DType) -> DType {
        match self {
            Self::Working => dtype.working(),
            Self::Double if !dtype.is_complex() => DType::F64,
            Self::Double | Self::ComplexDouble => DType::C128,
        }
    }
}

/// An op as a type, so that a caller with a static shape compiles its own kernel and no other.
pub(crate) trait Kernel: Copy {
    const PRECISION: Precision;

    fn op(self) -> LinalgOp;

    /// Writes the first result by a closed formula, if there is one for `n` rows, and tells in which lanes it is accurate.
    #[inline(always)]
    fn by_formula<X: Entry>(self, _a: &[X], _n: usize, _result: &mut [X]) -> Option<MaskOf<X>> {
        None
    }

    /// The algorithm that takes any matrix. If there is a formula, this writes all of the first result.
    fn in_general<X: Entry>(self, with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X>;

    /// Gives each matrix the formula's result where that is accurate, and otherwise the algorithm's.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn run<X: Entry>(self, with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
        let Job { sizes, operands, results: [result, second, third] } = job;
        let is_done = self.by_formula(operands[0], sizes.rows, result);
        let (mut room, mut kept) = (Stack::<X, 16>::new(), &mut [][..]);
        if let Some(is_done) = is_done {
            if is_done.all() {
                return Ok(with.no_faults());
            }
            kept = room.filled(result.len(), with.number(0.0));
            kept.swap_with_slice(result);
        }
        let faults = self.in_general(with, Job { sizes, operands, results: [result, second, third] })?;
        let Some(is_done) = is_done else { return Ok(faults) };
        for (slot, kept) in result.iter_mut().zip(kept) {
            *slot = kept.select(is_done, *slot);
        }
        Ok(faults.only(!is_done))
    }
}

macro_rules! kernels {
    ($($(#[$only:meta])? $Op:ident $(($setting:ident: $Setting:ty))? in $precision:ident => $kernel:path $(| $formula:path)?;)+) => {
        $(
            $(#[$only])?
            #[derive(Clone, Copy)]
            pub(crate) struct $Op $((pub(crate) $Setting))?;

            $(#[$only])?
            impl Kernel for $Op {
                const PRECISION: Precision = Precision::$precision;

                #[inline(always)]
                fn op(self) -> LinalgOp {
                    let Self $(($setting))? = self;
                    LinalgOp::$Op $(($setting))?
                }

                $(
                    #[cfg_attr(not(unoptimised), inline(always))]
                    fn by_formula<X: Entry>(self, a: &[X], n: usize, result: &mut [X]) -> Option<MaskOf<X>> {
                        if const { X::IS_COMPLEX || Self::PRECISION.of(X::NUMBER) as u8 != X::NUMBER as u8 } {
                            return None;
                        }
                        if matches!(n, 2..=4) { Some($formula(a, n, result)) } else { None }
                    }
                )?

                #[cfg_attr(not(unoptimised), inline(always))]
                fn in_general<X: Entry>(self, with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
                    let Self $(($setting))? = self;
                    if const { Self::PRECISION.of(X::NUMBER) as u8 == X::NUMBER as u8 } {
                        $kernel(with, job $(, $setting)?)
                    } else {
                        unreachable!("the operands are in the op's precision")
                    }
                }
            }
        )+

        #[cfg_attr(not(unoptimised), inline(always))]
        pub(super) fn run<X: Entry>(op: LinalgOp, with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
            match op {
                $($(#[$only])? LinalgOp::$Op $(($setting))? => $Op $(($setting))?.run(with, job),)+
            }
        }
    };
}

kernels! {
    Det in Double => determinant::det | cofactors::det;
    Slogdet in Working => determinant::slogdet;
    Inv in Working => systems::inv | cofactors::inverse;
    Solve in Working => systems::solve;
    Lu in Working => systems::lu;
    SolveLu in Working => systems::solve_lu;
    SolveTriangular(part: Triangular) in Working => systems::solve_triangular;
    Cholesky in Working => cholesky;
    SolveCholesky in Working => systems::solve_cholesky;
    Qr(form: Form) in Working => qr;
    Power(exponent: i128) in Working => functions::power;
    Exp in Working => functions::exp;
    #[cfg(feature = "linalg")]
    Eigh(vectors: Vectors) in Working => eigh;
    #[cfg(feature = "linalg")]
    Eig(vectors: Vectors) in ComplexDouble => eig;
    #[cfg(feature = "linalg")]
    Svd(form: Option<Form>) in Working => svd;
    #[cfg(feature = "linalg")]
    Pinv(cutoff: f64) in Double => least_squares::pinv;
    #[cfg(feature = "linalg")]
    Lstsq(cutoff: f64) in Double => least_squares::lstsq;
}

#[inline(always)]
fn cholesky<X: Entry>(with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
    let (a, n) = (job.operands[0], job.sizes.rows);
    let faults = with.cholesky(a, n, job.results[0])?;
    if faults.are_absent().all() {
        return Ok(faults);
    }
    // A pivot is also NaN or infinite if a finite matrix is so far from definite that its factor overflows.
    let mut top = with.zero();
    for i in 0..n {
        top = largest(with.zero(), &a[i * n..][..=i]) + top * 0.0;
    }
    Ok(with
        .no_faults()
        .unless(top.below(f64::INFINITY), Fault::NotFinite)
        .only(!faults.are_absent())
        .or(faults))
}

#[inline(always)]
fn qr<X: Entry>(with: impl Routines<X>, job: Job<'_, X>, form: Form) -> Outcome<X> {
    let (a, [q, r, _]) = (job.matrix(), job.results);
    with.qr(a, MatMut::new(q, a.rows, form.vectors(a.rows, a.columns)), r)?;
    Ok(with.no_faults())
}

#[cfg(feature = "linalg")]
#[inline(always)]
fn eigh<X: Entry>(with: impl Routines<X>, job: Job<'_, X>, _: Vectors) -> Outcome<X> {
    let [values, vectors, _] = job.results;
    with.eigh(job.operands[0], values, vectors)
}

#[cfg(feature = "linalg")]
#[inline(always)]
fn svd<X: Entry>(with: impl Routines<X>, job: Job<'_, X>, form: Option<Form>) -> Outcome<X> {
    with.svd(job.matrix(), form, job.results)
}

#[cfg(feature = "linalg")]
fn eig<X: Entry>(with: impl Routines<X>, job: Job<'_, X>, _: Vectors) -> Outcome<X> {
    use crate::dtype::convert;
    use crate::math::Vector;

    let [values, vectors, _] = job.results;
    let [a, mut found_values, mut found_vectors] = [job.operands[0], values, vectors]
        .map(|x| x.iter().map(|x| convert(&x.lane(0))).collect::<smallvec::SmallVec<[_; super::MOST]>>());
    let fault = super::blocked::spectral::eig(&a, &mut found_values, &mut found_vectors)?;
    for (slot, found) in values.iter_mut().zip(&found_values).chain(vectors.iter_mut().zip(&found_vectors)) {
        *slot = X::from_lanes(with.zero(), |_| convert(found));
    }
    Ok(fault.map_or(with.no_faults(), |fault| with.no_faults().unless(with.zero().below(0.0), fault)))
}
