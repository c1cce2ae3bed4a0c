//! Seeded comparisons of every primitive with a naive reference, on random layouts and each instruction set.

mod complex;
mod convolution;
mod driver;
mod elementwise;
mod functions;
mod lanes;
mod matmul;
mod moves;
mod order;
mod reduce;
mod small;
mod statistics;
mod strides;
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
mod threads;

use fastrand::Rng;

use crate::backend::{Array, Cpu, Primitives};
use crate::cpu::machine::isa;
use crate::dtype::{Convert, DType, Element, Scalar, with_dtype};
use crate::storage::{Layout, Span, View};

type Host = Array<Cpu>;

const DTYPES: [DType; 16] = {
    use DType::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128, String]
};

/// Runs `case` on `count` seeds, which take the instruction sets in turn.
fn for_each_case(count: u64, mut case: impl FnMut(&mut Rng)) {
    let mut seeds = 0..;
    isa::for_each_level(|_| {
        seeds.by_ref().take(count as usize).for_each(|seed| case(&mut Rng::with_seed(seed)))
    });
}

fn any_dtype(rng: &mut Rng, admits: impl Fn(DType) -> bool) -> DType {
    // The floats have the most paths of their own, so they come up most.
    let choices = DTYPES.into_iter().chain([DType::F32; 5]).chain([DType::F64; 2]);
    rng.choice(choices.filter(|&dtype| admits(dtype)).collect::<Vec<_>>()).unwrap()
}

/// Up to eight axes and `budget` elements: short, long, of length 1 and now and then empty.
fn any_dims(rng: &mut Rng, least_rank: usize, mut budget: usize) -> Vec<usize> {
    let rank = rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 8]).unwrap().max(least_rank);
    let mut dims: Vec<usize> = (0..rank)
        .map(|_| {
            let longest = rng.choice([1, 4, 4, 20, 70, 300, budget]).unwrap();
            let len = if rng.u8(..40) == 0 { 0 } else { rng.usize(1..=longest.min(budget)) };
            budget /= len.max(1);
            len
        })
        .collect();
    rng.shuffle(&mut dims);
    dims
}

/// Small whole numbers, on which sums are exact in any order.
fn small(rng: &mut Rng) -> Scalar {
    Scalar::Complex(rng.i8(-3..=4).into(), rng.i8(-2..=2).into())
}

/// Numbers of every size and kind.
fn wild(rng: &mut Rng) -> Scalar {
    match rng.u8(..8) {
        0 => Scalar::Float(rng.choice([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e-42]).unwrap()),
        1 | 2 => Scalar::Signed(rng.i64(..) >> rng.u8(..64)),
        3 | 4 => Scalar::Complex(rng.f64() * 600.0 - 300.0, rng.f64()),
        _ => small(rng),
    }
}

fn dense(rng: &mut Rng, dtype: DType, dims: &[usize], value: impl Fn(&mut Rng) -> Scalar) -> Host {
    let values = std::iter::repeat_with(|| value(rng));
    match dtype {
        DType::String => Host::from_iter(dims, values.map(|value| format!("{value:?}"))),
        _ => with_dtype!(dtype, T in numeric => Host::from_iter(dims, values.map(T::from_scalar))),
    }
    .unwrap()
}

/// An array that may be permuted, sliced, reversed, broadcast or overlapping.
fn strided(rng: &mut Rng, dtype: DType, dims: &[usize], value: impl Fn(&mut Rng) -> Scalar) -> Host {
    if rng.u8(..3) == 0 || dims.contains(&0) {
        return dense(rng, dtype, dims, value);
    }
    let mut order: Vec<usize> = (0..dims.len()).collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let mut layout = Layout::row_major(dims, 0);
    let (mut len, mut step) = (1, 1);
    for &axis in order.iter().rev() {
        let kind = rng.u8(..12);
        let stride = match kind {
            0 | 1 => 0,
            2 => 1,
            3 => step * 2,
            4 => step + 3,
            _ => step,
        };
        layout.strides[axis] = if kind == 5 { -(stride as isize) } else { stride as isize };
        layout.offset += if kind == 5 { stride * (dims[axis] - 1) } else { 0 };
        len += stride * (dims[axis] - 1);
        step = len;
    }
    let lead = rng.usize(..3);
    let whole = dense(rng, dtype, &[lead + len], value);
    layout.offset += lead + whole.layout.offset;
    Array { layout, ..whole }
}

fn values<T: Element>(x: &Host) -> Vec<T> {
    x.elements().cloned().collect()
}

/// Checks that a result is contiguous and holds `expected`. Any NaN equals any other.
#[track_caller]
fn assert_holds<T: Element>(actual: &Host, dims: &[usize], expected: &[T], case: impl std::fmt::Debug) {
    assert_eq!((actual.dtype, actual.dims()), (T::DTYPE, dims), "{case:?}");
    let actual = actual.as_slice::<T>().expect("a result is contiguous");
    assert_eq!(actual.len(), expected.len(), "{case:?}");
    for (index, (a, b)) in actual.iter().zip(expected).enumerate() {
        let same = a == b || format!("{a:?}") == format!("{b:?}");
        assert!(same, "element {index} is {a:?}, not {b:?}, in {} {case:?}", T::DTYPE);
    }
}

/// The lanes along `axis`, in the row-major order of the other axes.
fn lanes<T: Element>(x: &Host, axis: usize) -> Vec<Vec<T>> {
    let elements = values::<T>(&x.clone().move_axis(axis, x.rank() - 1));
    elements.chunks(x.dims()[axis].max(1)).map(<[T]>::to_vec).collect()
}

/// The elements of `x` as `f64`.
fn doubles(x: &Host) -> Vec<f64> {
    with_dtype!(x.dtype, T in real => x.elements::<T>().map(crate::dtype::convert).collect())
}

fn is_numeric(dtype: DType) -> bool {
    dtype != DType::String
}
