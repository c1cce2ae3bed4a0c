//! As many transforms at once as a register has lanes.
//!
//! A real signal of even length is packed into a complex one of half that length: its even elements are the real
//! parts, and its odd elements the imaginary parts.

use super::butterflies::{Pass, Split, add, root, sub, times};
use crate::backend::fourier::{FourierOp, Transform};
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The registers of a longer complex transform would not stay in the second-level cache.
const LONGEST: usize = 2048;

fn is_packed(op: FourierOp) -> bool {
    matches!(op.transform, Transform::FromReal | Transform::ToReal) && op.len.is_multiple_of(2)
}

/// The length of the complex transform that does the work.
fn complex_len(op: FourierOp) -> usize {
    if is_packed(op) { op.len / 2 } else { op.len }
}

/// The radices whose product is `len`, as far as there are any.
fn radices(mut len: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let radix = Pass::<f32>::RADICES.into_iter().find(|&radix| len.is_multiple_of(radix))?;
        len /= radix;
        Some(radix)
    })
}

/// Whether there is a plan for this length.
pub(super) fn takes(op: FourierOp) -> bool {
    complex_len(op) <= LONGEST && radices(complex_len(op)).product::<usize>() == complex_len(op)
}

pub(super) struct Plan<T> {
    passes: Vec<Pass<T>>,
    /// Where the passes leave each result. A backward transform is a forward one, read from the other end.
    places: Vec<usize>,
    /// The factors that separate the halves of a packed signal's spectrum, or join them.
    twiddles: Vec<[T; 2]>,
}

impl<T: Lane> Plan<T> {
    pub(super) fn new(op: FourierOp) -> Self {
        let (len, mut span) = (complex_len(op), complex_len(op));
        let pass = |radix| {
            span /= radix;
            Pass::new(radix, span)
        };
        let passes: Vec<_> = radices(len).map(pass).collect();
        let is_backward = matches!(op.transform, Transform::Backward | Transform::ToReal);
        let place = |k: usize| {
            let digit = |(rest, place): (usize, usize), pass: &Pass<T>| {
                (rest / pass.radix, place + rest % pass.radix * pass.span)
            };
            passes.iter().fold((if is_backward { (len - k) % len } else { k }, 0), digit).1
        };
        // These are `-i exp(-2πi k / op.len)`, and their conjugates on the way back.
        let twiddle = |k: usize| {
            let quarters = 4 * k + op.len;
            root(if is_backward { 4 * op.len - quarters } else { quarters }, 4 * op.len)
        };
        let twiddles = if is_packed(op) { (0..=len / 2).map(twiddle).collect() } else { Vec::new() };
        Self { places: (0..len).map(place).collect(), passes, twiddles }
    }
}

/// The working memory of one thread.
pub(super) struct Batch<'a, T: Lane, I: Isa> {
    isa: I,
    op: FourierOp,
    plan: &'a Plan<T>,
    /// What the passes work on.
    work: Vec<Split<Native<T, I>>>,
    /// The results, and before them an operand that needs rearranging.
    staged: Vec<Split<Native<T, I>>>,
}

impl<'a, T: Lane, I: Isa> Batch<'a, T, I> {
    pub(super) fn new(isa: I, op: FourierOp, plan: &'a Plan<T>) -> Self {
        let len = (complex_len(op) + 1).next_multiple_of(Native::<T, I>::LEN);
        let work = vec![[Native::<T, I>::filled(isa, T::default()); 2]; len];
        Self { isa, op, plan, staged: work.clone(), work }
    }

    /// Room for the operand: a register for each real number or part, and more up to a multiple of the lanes.
    #[inline(always)]
    pub(super) fn operand(&mut self) -> &mut [Native<T, I>] {
        let needs_rearranging = match self.op.transform {
            Transform::Forward | Transform::Backward => false,
            Transform::FromReal => !is_packed(self.op),
            Transform::ToReal => true,
        };
        if needs_rearranging { &mut self.staged } else { &mut self.work }.as_flattened_mut()
    }

    /// Transforms the operand, and returns the results, laid out in the same way.
    #[inline(never)]
    pub(super) fn run(&mut self) -> &[Native<T, I>] {
        let (op, plan, work, staged) = (self.op, self.plan, &mut self.work[..], &mut self.staged[..]);
        self.isa.enable(
            #[inline(always)]
            || {
                let work = &mut work[..plan.places.len()];
                prepare(op, plan, staged, work);
                // After the first pass, each part is finished while it is in the first-level cache.
                let is_long = size_of_val(work) > 24 << 10;
                let (whole, in_parts) = plan.passes.split_at(is_long.into());
                let part_len = whole.first().map_or(work.len(), |pass| pass.span);
                for (passes, len) in [(whole, work.len()), (in_parts, part_len)] {
                    for part in work.chunks_exact_mut(len) {
                        for pass in passes {
                            pass.run(part);
                        }
                    }
                }
                finish(op, plan, work, staged);
            },
        );
        self.staged.as_flattened()
    }
}

/// Takes bins `k` and `len - k` of a packed signal to twice those of the real one, or with the conjugate factor, back.
#[inline(always)]
fn unpack<V: Vector>(low: Split<V>, high: Split<V>, twiddle: [V::Lane; 2]) -> [Split<V>; 2] {
    let mirrored = [high[0], -high[1]];
    let (even, odd) = (add(low, mirrored), times(sub(low, mirrored), twiddle));
    [add(even, odd), [even[0] - odd[0], odd[1] - even[1]]]
}

/// Makes the complex signal from a staged operand.
#[cfg_attr(not(unoptimised), inline(always))]
fn prepare<V: Vector>(op: FourierOp, plan: &Plan<V::Lane>, staged: &[Split<V>], work: &mut [Split<V>]) {
    let (len, zero) = (work.len(), work[0][0].constant(0.0));
    match (op.transform, is_packed(op)) {
        (Transform::FromReal, false) => {
            for (slot, &re) in work.iter_mut().zip(staged.as_flattened()) {
                *slot = [re, zero];
            }
        }
        (Transform::ToReal, false) => {
            work[0] = [staged[0][0], zero];
            for k in 1..len / 2 + 1 {
                (work[k], work[len - k]) = (staged[k], [staged[k][0], -staged[k][1]]);
            }
        }
        (Transform::ToReal, true) => {
            work[0] = [staged[0][0] + staged[len][0], staged[0][0] - staged[len][0]];
            for k in 1..len / 2 + 1 {
                [work[k], work[len - k]] = unpack(staged[k], staged[len - k], plan.twiddles[k]);
            }
        }
        _ => {}
    }
}

/// Puts the results in order, and scales them.
#[cfg_attr(not(unoptimised), inline(always))]
fn finish<V: Vector>(op: FourierOp, plan: &Plan<V::Lane>, work: &[Split<V>], results: &mut [Split<V>]) {
    let (len, places, scale) = (work.len(), &plan.places[..], work[0][0].constant(op.scale));
    let zero = scale.constant(0.0);
    match (op.transform, is_packed(op)) {
        (Transform::FromReal, true) => {
            let ([even, odd], half) = (work[0], scale * 0.5);
            (results[0], results[len]) = ([(even + odd) * scale, zero], [(even - odd) * scale, zero]);
            for k in 1..len / 2 + 1 {
                let [low, high] = unpack(work[places[k]], work[places[len - k]], plan.twiddles[k]);
                results[k] = [low[0] * half, low[1] * half];
                results[len - k] = [high[0] * half, high[1] * half];
            }
        }
        (Transform::ToReal, false) => {
            for (result, &place) in results.as_flattened_mut().iter_mut().zip(places) {
                *result = work[place][0] * scale;
            }
        }
        _ => {
            for (result, &place) in results.iter_mut().zip(places) {
                *result = [work[place][0] * scale, work[place][1] * scale];
            }
        }
    }
}
