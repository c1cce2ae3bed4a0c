//! An optimiser's step, in one pass over the weight, its gradient and the state.

use half::{bf16, f16};
use num_complex::Complex;
use num_traits::Float;

use super::arrange::copy::copy;
use super::machine::isa::vectorized;
use super::machine::threads::{Cost, threads_for, try_for_each};
use super::traversal::convert::append;
use crate::backend::descent::{Descent, Direction};
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::storage::{Output, Slice, parts_mut};

/// The elements in a thread's job.
const JOB: usize = 1 << 15;
/// The half-precision elements that are widened at a time.
const BLOCK: usize = 1024;

/// Runs of the weight, the gradient and the state. A state that the method lacks is empty.
type Kernel<W, F> = fn(&Descent, &mut [W], &[W], [&mut [F]; 2]);

pub(super) fn descend(
    descent: &Descent,
    weight: &mut Array<Cpu>,
    gradient: &Array<Cpu>,
    state: &mut [Array<Cpu>],
) -> Result<()> {
    let gradient = gradient.clone().contiguous()?;
    for x in state.iter_mut().chain([&mut *weight]) {
        if !(x.buffer.is_writable() && x.layout.is_contiguous()) {
            *x = copy(x)?;
        }
    }
    let arrays = (weight, &gradient, state);
    match gradient.dtype {
        DType::F16 => share::<f16, f32, _, _>(descent, arrays, step_half::<f16>),
        DType::BF16 => share::<bf16, f32, _, _>(descent, arrays, step_half::<bf16>),
        DType::F32 => share::<f32, f32, _, _>(descent, arrays, step::<f32>),
        DType::F64 => share::<f64, f64, _, _>(descent, arrays, step::<f64>),
        DType::C64 => share::<Complex<f32>, Complex<f32>, _, _>(descent, arrays, step::<f32>),
        DType::C128 => share::<Complex<f64>, Complex<f64>, _, _>(descent, arrays, step::<f64>),
        other => unreachable!("{other} is no parameter's dtype"),
    }
}

/// Cuts a weight of `T` and a state of `S`, whose parts are `W` and `F`, into jobs.
fn share<T: Element, S: Element, W: Element, F: Element>(
    descent: &Descent,
    (weight, gradient, state): (&mut Array<Cpu>, &Array<Cpu>, &mut [Array<Cpu>]),
    kernel: Kernel<W, F>,
) -> Result<()> {
    const WRITABLE: &str = "what was shared has been copied";
    let weight: &mut [W] = parts_mut(weight.as_mut_slice::<T>().expect(WRITABLE));
    let gradient = Slice::new(gradient.as_slice::<T>().expect("it is contiguous"));
    let gradient: &[W] = if T::DTYPE.is_complex() { gradient.parts() } else { gradient }.get();
    let mut state = state.iter_mut().map(|x| parts_mut(x.as_mut_slice::<S>().expect(WRITABLE)));
    let state = [(); 2].map(|()| state.next().unwrap_or_default());
    let threads = threads_for(Cost::MEDIUM.of(weight.len()));
    try_for_each(runs(weight, gradient, state, JOB), threads, &|(weight, gradient, state)| {
        kernel(descent, weight, gradient, state);
        Ok(())
    })
}

/// Cuts all the operands into runs of `len`.
fn runs<'a, W, F>(
    weight: &'a mut [W],
    gradient: &'a [W],
    state: [&'a mut [F]; 2],
    len: usize,
) -> impl ExactSizeIterator<Item = (&'a mut [W], &'a [W], [&'a mut [F]; 2])> {
    let mut state = state.map(|whole| whole.chunks_mut(len));
    let pairs = weight.chunks_mut(len).zip(gradient.chunks(len));
    pairs.map(move |(weight, gradient)| {
        (weight, gradient, state.each_mut().map(|runs| runs.next().unwrap_or_default()))
    })
}

fn step_half<W: Element>(descent: &Descent, weight: &mut [W], gradient: &[W], state: [&mut [f32]; 2]) {
    let mut widened = [[0.0f32; BLOCK]; 2];
    for (weight, gradient, state) in runs(weight, gradient, state, BLOCK) {
        let [wide_weight, wide_gradient] = widened.each_mut().map(|block| &mut block[..weight.len()]);
        Output::overwrite(wide_weight, |output| append(Slice::new(weight), output));
        Output::overwrite(wide_gradient, |output| append(Slice::new(gradient), output));
        step(descent, wide_weight, wide_gradient, state);
        Output::overwrite(weight, |output| append(Slice::new(wide_weight), output));
    }
}

#[inline(never)]
fn step<F: Float>(descent: &Descent, weight: &mut [F], gradient: &[F], [first, second]: [&mut [F]; 2]) {
    vectorized::<512, _>(
        #[inline(always)]
        || step_each(*descent, weight, gradient, first, second),
    );
}

/// The slices are separate arguments, so that the compiler knows that they do not overlap.
#[inline(always)]
fn step_each<F: Float>(
    descent: Descent,
    weight: &mut [F],
    gradient: &[F],
    first: &mut [F],
    second: &mut [F],
) {
    let number = |value: f64| F::from(value).expect("floats convert");
    let [rate, decay, shrink] = [descent.rate, descent.decay, descent.shrink].map(number);
    // Without decay, an infinite weight stays as it is.
    let decayed = |g: F, w: F| if decay.is_zero() { g } else { g + decay * w };
    // A state whose gradients stay zero would end as a subnormal for ever, which some processors take 100 times as long on.
    let flushed = |x: F| if x.abs() < F::min_positive_value() { F::zero() } else { x };
    let pairs = weight.iter_mut().zip(gradient);
    match descent.direction {
        Direction::Gradient => {
            for (w, &g) in pairs {
                *w = shrink * *w - rate * decayed(g, *w);
            }
        }
        Direction::Momentum { factor, nesterov } => {
            let factor = number(factor);
            for ((w, &g), b) in pairs.zip(first) {
                let g = decayed(g, *w);
                *b = flushed(factor * *b + g);
                *w = shrink * *w - rate * if nesterov { g + factor * *b } else { *b };
            }
        }
        Direction::Adam { betas: [beta_1, beta_2], correction, eps } => {
            let [new_1, kept_2, new_2] = [1.0 - beta_1, beta_2, 1.0 - beta_2].map(number);
            let [correction, eps] = [correction, eps].map(number);
            for (((w, &g), m), v) in pairs.zip(first).zip(second) {
                let g = decayed(g, *w);
                let (mean, square) = (*m + new_1 * (g - *m), kept_2 * *v + new_2 * g * g);
                (*m, *v) = (flushed(mean), flushed(square));
                *w = shrink * *w - rate * mean / (square.sqrt() * correction + eps);
            }
        }
    }
}
