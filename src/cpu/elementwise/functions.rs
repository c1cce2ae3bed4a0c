//! The loops of `pow`, `atan2`, `hypot`, `logaddexp`, floored quotients and remainders on `f32` and `f64`, and of the absolute value of complex numbers.

use num_traits::Float;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::{Registers, dispatch, is_fallback, vectorized};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::dtype::{DType, SIMPLE_EXPONENTS, simple_power};
use crate::error::Result;
use crate::math::{self, Isa, Lane, MAX_LANES, Native, Pair, Vector};
use crate::storage::{Output, Slice, Writer};

/// A function of two numbers, as a type.
pub(super) trait Function {
    /// As many registers in step as hide the latency of the body.
    type Vector<T: Lane, I: Isa>: Vector<Lane = T, Isa = I>;

    fn of<V: Vector>(a: V, b: V) -> V;
}

macro_rules! functions {
    ($($Name:ident $body:ident $Vector:ident),+) => {$(
        pub(super) struct $Name;

        impl Function for $Name {
            type Vector<T: Lane, I: Isa> = $Vector<T, I>;

            #[inline(always)]
            fn of<V: Vector>(a: V, b: V) -> V {
                math::$body(a, b)
            }
        }
    )+};
}
functions!(Pow pow TwiceAsMany, Atan2 atan2 Registers, Hypot hypot Registers);
functions!(Remainder rem Native, Modulo rem_euclid Native, LogAddExp logaddexp Registers);
functions!(FloorDiv floor_div Native, FloorRem floor_rem Native);

/// Ignores its second operand.
struct Exp10;

impl Function for Exp10 {
    type Vector<T: Lane, I: Isa> = Registers<T, I>;

    #[inline(always)]
    fn of<V: Vector>(exponent: V, _: V) -> V {
        math::exp10(exponent)
    }
}

/// Ten to the power of each `f64`.
pub(crate) fn powers_of_ten(exponents: Array<Cpu>) -> Result<Array<Cpu>> {
    driver::map_owned(exponents, DType::F64, Cost(4), &|inputs, output| {
        kernel::<Exp10, f64>(&[inputs[0], inputs[0]], output);
    })
}

type TwiceAsMany<T, I> = Pair<Registers<T, I>>;

pub(super) fn kernel<F: Function, T: Lane>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    append::<F, T>(inputs[0].get(), inputs[1].get(), &mut output.writer());
}

#[inline(never)]
fn append<F: Function, T: Lane>(a: &[T], b: &[T], writer: &mut Writer<'_, T>) {
    /// Appends the results of as many vectors as the operands fill, and returns a vector's length.
    #[inline(never)]
    fn whole_vectors<F: Function, T: Lane>(a: &[T], b: &[T], writer: &mut Writer<'_, T>) -> usize {
        dispatch!(isa => on::<F, T, _>(isa, a, b, writer))
    }

    #[inline(always)]
    fn on<F: Function, T: Lane, I: Isa>(isa: I, a: &[T], b: &[T], writer: &mut Writer<'_, T>) -> usize {
        if const { is_fallback::<I>() } {
            in_vectors::<F, T, Native<T, I>>(isa, a, b, writer)
        } else {
            in_vectors::<F, T, F::Vector<T, I>>(isa, a, b, writer)
        }
    }

    #[inline(always)]
    fn in_vectors<F: Function, T: Lane, V: Vector<Lane = T>>(
        isa: V::Isa,
        a: &[T],
        b: &[T],
        writer: &mut Writer<'_, T>,
    ) -> usize {
        let lanes = V::LEN;
        let results = &mut [T::default(); MAX_LANES][..lanes];
        for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
            F::of(V::load(isa, a), V::load(isa, b)).store(results);
            writer.extend_from_slice(results);
        }
        lanes
    }

    // The tail is padded to a whole vector, so no result depends on its position.
    let lanes = whole_vectors::<F, T>(a, b, writer);
    if let tail @ 1.. = a.len() % lanes {
        let [mut first, mut second, mut results] = [[T::narrow(1.0); MAX_LANES]; 3];
        first[..tail].copy_from_slice(&a[a.len() - tail..]);
        second[..tail].copy_from_slice(&b[a.len() - tail..]);
        Output::overwrite(&mut results[..lanes], |output| {
            whole_vectors::<F, T>(&first[..lanes], &second[..lanes], &mut output.writer());
        });
        writer.extend_from_slice(&results[..tail]);
    }
}

/// Appends the absolute value of each complex number.
pub(super) fn magnitudes<T: Lane>(numbers: Slice<'_>, output: &mut Output<'_>) {
    const BLOCK: usize = 256;
    let ([re, im], mut writer) = (&mut [[T::default(); BLOCK]; 2], output.writer());
    for block in numbers.parts().get::<T>().as_chunks::<2>().0.chunks(BLOCK) {
        vectorized::<512, _>(
            #[inline(always)]
            || {
                for ((re, im), parts) in re.iter_mut().zip(im.iter_mut()).zip(block) {
                    [*re, *im] = *parts;
                }
            },
        );
        append::<Hypot, T>(&re[..block.len()], &im[..block.len()], &mut writer);
    }
}

/// As the kernel of [`Pow`], where all the exponents are the same. A simple one has a loop of its own.
pub(super) fn power_by_number<T: Lane + Float>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let (bases, exponent) = (inputs[0].get::<T>(), inputs[1].get::<T>()[0].widen());
    macro_rules! loops {
        ($($index:literal)+) => {$(
            if exponent == SIMPLE_EXPONENTS[$index] {
                return vectorized::<256, _>(#[inline(always)] || {
                    let power = |&x: &T| simple_power(x, T::narrow(SIMPLE_EXPONENTS[$index])).unwrap_or(x);
                    output.writer().map(bases, power);
                });
            }
        )+};
    }
    const { assert!(SIMPLE_EXPONENTS.len() == 8) };
    loops!(0 1 2 3 4 5 6 7);
    kernel::<Pow, T>(inputs, output);
}
