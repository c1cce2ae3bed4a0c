//! The gradient of `gelu`. The forward kernel is a row of the unary table.

use crate::cpu::machine::isa::dispatch;
use crate::math::{self, Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Slice};

pub(super) fn backward<T: Lane>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, gradient: &[T], x: &[T], output: &mut Output<'_>) {
        let (lanes, mut writer) = (Native::<T, I>::LEN, output.writer());
        let results = &mut [T::default(); math::MAX_LANES][..lanes];
        let (gradients, xs) = (gradient.chunks_exact(lanes), x.chunks_exact(lanes));
        let (last_gradient, last_x) = (gradients.remainder(), xs.remainder());
        for (gradient, x) in gradients.zip(xs) {
            let slope = math::gelu_slope(Native::<T, I>::load(isa, x));
            (slope * Native::<T, I>::load(isa, gradient)).store(results);
            writer.extend_from_slice(results);
        }
        let slope = math::gelu_slope(Native::<T, I>::load_first(isa, last_x));
        (slope * Native::<T, I>::load_first(isa, last_gradient)).store(results);
        writer.extend_from_slice(&results[..last_x.len()]);
    }
    dispatch!(isa => on::<T, _>(isa, inputs[0].get(), inputs[1].get(), output));
}
