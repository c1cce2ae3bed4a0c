//! As many transforms at once as a register has lanes.
//!
//! A real signal of even length is packed into a complex one of half that length: its even elements are the real
//! parts, and its odd elements the imaginary parts.

use super::butterflies::{Pass, Split, add, root, sub, times};
use crate::backend::fourier::{FourierOp, Transform};
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The lanes of the widest register.
pub(super) const MOST_LANES: usize = 16;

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
    /// Where the passes leave each element. A backward transform is a forward one, read from the other end.
    places: Vec<usize>,
    /// The register that ends up with each real number or part of the results. More follow, to fill any square.
    registers: Vec<usize>,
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
        // The last bin of a packed signal has the place past the end.
        let places: Vec<_> = (0..len).map(place).chain([len]).collect();
        let parts = if op.transform == Transform::ToReal && !is_packed(op) { 1 } else { 2 };
        let registers = places.iter().flat_map(|place| 2 * place..2 * place + parts);
        let registers = registers.chain([0; MOST_LANES]).collect();
        // These are `-i exp(-2πi k / op.len)`, and their conjugates on the way back.
        let twiddle = |k: usize| {
            let quarters = 4 * k + op.len;
            root(if is_backward { 4 * op.len - quarters } else { quarters }, 4 * op.len)
        };
        let twiddles = if is_packed(op) { (0..=len / 2).map(twiddle).collect() } else { Vec::new() };
        Self { passes, places, registers, twiddles }
    }
}

/// The transformed signals, one in each lane.
pub(super) struct Results<'a, V> {
    values: &'a [V],
    registers: &'a [usize],
    scale: V,
}

impl<V: Vector> Results<'_, V> {
    /// The real number or the part at a position. Up to [`MOST_LANES`] positions past the end give any values.
    #[inline(always)]
    pub(super) fn get(&self, position: usize) -> V {
        self.values[self.registers[position]] * self.scale
    }
}

/// The working memory of one thread.
pub(super) struct Batch<'a, T: Lane, I: Isa> {
    isa: I,
    op: FourierOp,
    plan: &'a Plan<T>,
    work: Vec<Split<Native<T, I>>>,
}

impl<'a, T: Lane, I: Isa> Batch<'a, T, I> {
    pub(super) fn new(isa: I, op: FourierOp, plan: &'a Plan<T>) -> Self {
        let zero = Native::<T, I>::filled(isa, T::default());
        Self { isa, op, plan, work: vec![[zero; 2]; plan.places.len().max(MOST_LANES)] }
    }

    /// Room for the operand: a register for each real number or part, and at least [`MOST_LANES`].
    #[inline(always)]
    pub(super) fn operand(&mut self) -> &mut [Native<T, I>] {
        self.work.as_flattened_mut()
    }

    #[inline(never)]
    pub(super) fn run(&mut self) -> Results<'_, Native<T, I>> {
        let (op, plan, work) = (self.op, self.plan, &mut self.work[..]);
        let (len, is_unpacked) = (complex_len(op), op.transform == Transform::FromReal && is_packed(op));
        self.isa.enable(
            #[inline(always)]
            || {
                make_complex(op, plan, work);
                // After the first pass, each part is finished while it is in the first-level cache.
                let is_long = len * size_of_val(&work[0]) > 24 << 10;
                let (whole, in_parts) = plan.passes.split_at(is_long.into());
                let part_len = whole.first().map_or(len, |pass| pass.span);
                for (passes, part_len) in [(whole, len), (in_parts, part_len)] {
                    for part in work[..len].chunks_exact_mut(part_len) {
                        for pass in passes {
                            pass.run(part);
                        }
                    }
                }
                if is_unpacked {
                    unpack_all(plan, work);
                }
            },
        );
        let scale =
            Native::<T, I>::filled(self.isa, T::narrow(if is_unpacked { op.scale / 2.0 } else { op.scale }));
        Results { values: self.work.as_flattened(), registers: &plan.registers, scale }
    }
}

/// Takes bins `k` and `len - k` of a packed signal to twice those of the real one, or with the conjugate factor, back.
#[inline(always)]
fn unpack<V: Vector>(low: Split<V>, high: Split<V>, twiddle: &[V::Lane; 2]) -> [Split<V>; 2] {
    let mirrored = [high[0], -high[1]];
    let (even, odd) = (add(low, mirrored), times(sub(low, mirrored), twiddle));
    [add(even, odd), [even[0] - odd[0], odd[1] - even[1]]]
}

/// Turns the operand into the complex signal that the passes transform.
#[cfg_attr(not(unoptimised), inline(always))]
fn make_complex<V: Vector>(op: FourierOp, plan: &Plan<V::Lane>, work: &mut [Split<V>]) {
    let (len, zero) = (complex_len(op), work[0][0].constant(0.0));
    match (op.transform, is_packed(op)) {
        (Transform::FromReal, false) => {
            for k in (0..len).rev() {
                work[k] = [work.as_flattened()[k], zero];
            }
        }
        (Transform::ToReal, false) => {
            work[0][1] = zero;
            for k in 1..len / 2 + 1 {
                work[len - k] = [work[k][0], -work[k][1]];
            }
        }
        (Transform::ToReal, true) => {
            work[0] = [work[0][0] + work[len][0], work[0][0] - work[len][0]];
            for k in 1..len / 2 + 1 {
                [work[k], work[len - k]] = unpack(work[k], work[len - k], &plan.twiddles[k]);
            }
        }
        _ => {}
    }
}

/// Turns the spectrum of a packed signal into twice that of the real one.
#[cfg_attr(not(unoptimised), inline(always))]
fn unpack_all<V: Vector>(plan: &Plan<V::Lane>, work: &mut [Split<V>]) {
    let (len, [even, odd]) = (plan.places.len() - 1, work[0]);
    let zero = even.constant(0.0);
    (work[0], work[len]) = ([(even + odd) * 2.0, zero], [(even - odd) * 2.0, zero]);
    for k in 1..len / 2 + 1 {
        let (low, high) = (plan.places[k], plan.places[len - k]);
        [work[low], work[high]] = unpack(work[low], work[high], &plan.twiddles[k]);
    }
}
