//! One transform at a time, by rustfft and realfft.

use std::sync::Arc;

use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftNum, FftPlanner};

use super::{COST, cache};
use crate::backend::fourier::{FourierOp, Transform};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::Element;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Writer, parts_mut};

enum Plan<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum> Plan<T> {
    /// A planner keeps every plan that it has made, so each has its own.
    fn new(FourierOp { transform, len, .. }: FourierOp) -> Self {
        match transform {
            Transform::Forward => Self::Complex(FftPlanner::new().plan_fft_forward(len)),
            Transform::Backward => Self::Complex(FftPlanner::new().plan_fft_inverse(len)),
            Transform::FromReal => Self::FromReal(RealFftPlanner::new().plan_fft_forward(len)),
            Transform::ToReal => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
        }
    }

    fn scratch_len(&self) -> usize {
        match self {
            Self::Complex(plan) => plan.get_immutable_scratch_len(),
            Self::FromReal(plan) => plan.get_scratch_len(),
            Self::ToReal(plan) => plan.get_scratch_len(),
        }
    }
}

/// Transforms each lane of `x`, in the order in which the other axes count them.
pub(super) fn rows<T: Lane + FftNum>(op: FourierOp, x: &Array<Cpu>, output: &mut Output<'_>) -> Result<()>
where
    Complex<T>: Element,
{
    const FITS: &str = "the lengths are the plan's";

    let ([len, result_len], [dtype, _]) = (op.transform.lengths(op.len), op.transform.dtypes(x.dtype));
    let (plan, reader) = (cache::plan(op, || Plan::<T>::new(op)), Reader::new(x, 0..x.rank()));
    let units = Units { count: x.len() / len, len: result_len, work: COST.of_bytes(x.len(), dtype) };
    units.fill(output, &|rows, output| {
        let mut scratch = vec![Complex::default(); plan.scratch_len()];
        // realfft overwrites its input.
        let (mut reals, mut bins) = (Vec::new(), Vec::new());
        reader.for_each_rows(rows, len, dtype, &mut |rows, elements| {
            for row in (0..rows.len()).map(|row| elements.part(row * len, len)) {
                match &*plan {
                    Plan::Complex(plan) => append::<T, _>(output.writer(), result_len, op.scale, |results| {
                        plan.process_immutable_with_scratch(row.get(), results, &mut scratch);
                    }),
                    Plan::FromReal(plan) => {
                        append::<T, _>(output.writer(), result_len, op.scale, |results| {
                            row.get().clone_into(&mut reals);
                            plan.process_with_scratch(&mut reals, results, &mut scratch).expect(FITS);
                        })
                    }
                    Plan::ToReal(plan) => append::<T, _>(output.writer(), result_len, op.scale, |results| {
                        row.get::<Complex<T>>().clone_into(&mut bins);
                        bins[0].im = T::default();
                        if op.len.is_multiple_of(2) {
                            bins[len - 1].im = T::default();
                        }
                        plan.process_with_scratch(&mut bins, results, &mut scratch).expect(FITS);
                    }),
                }
            }
            Ok(())
        })
    })
}

/// Appends the `len` results of `transform`, scaled.
fn append<T: Lane, R: Element>(
    mut writer: Writer<'_, R>,
    len: usize,
    scale: f64,
    transform: impl FnOnce(&mut [R]),
) {
    let results = writer.slots(len);
    transform(results);
    if scale != 1.0 {
        let scale = T::narrow(scale);
        parts_mut::<R, T>(results).iter_mut().for_each(|part| *part *= scale);
    }
}
