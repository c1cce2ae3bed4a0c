//! Running totals. Those of floats carry extra precision, so that their error does not grow with the length.

use num_complex::Complex;

use crate::backend::{Array, Cpu, ScanOp};
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::reader::{Reader, RowKernel};
use crate::dtype::{BinaryOp, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{Output, Slice};

/// The columns whose totals run side by side.
const WIDTH: usize = 512;

pub(crate) fn scan(op: ScanOp, x: &Array<Cpu>, axis: usize) -> Result<Array<Cpu>> {
    let dtype = if x.dtype.is_integer() { x.dtype.carrier() } else { x.dtype };
    let kernel: fn(Slice<'_>, usize, usize, &mut Output<'_>) = match (op, dtype) {
        (ScanOp::Sum, DType::F32) => run::<f32, Widened>,
        (ScanOp::Sum, DType::F64) => run::<f64, Compensated>,
        (ScanOp::Sum, DType::C64) => run::<Complex<f32>, Complex<Widened>>,
        (ScanOp::Sum, DType::C128) => run::<Complex<f64>, Complex<Compensated>>,
        (ScanOp::Sum, _) => with_dtype!(dtype, T in [U32 U64] => run::<T, Plain<T, false>>),
        (ScanOp::Prod, _) => with_dtype!(dtype, T in [U32 U64 F32 F64 C64 C128] => run::<T, Plain<T, true>>),
    };
    Array::build(x.dtype, x.dims(), |output| {
        // A slab is all that follows one index of the axes before `axis`.
        let (len, width) = (x.dims()[axis], x.dims()[axis + 1..].iter().product::<usize>());
        let reader = Reader::new(x, 0..x.rank());
        let units = Units { count: x.len() / (len * width), len: len * width, work: Cost(6).of(x.len()) };
        let kernel: &RowKernel<'_> = &|slabs, output| {
            kernel(slabs, len, width, output);
            Ok(())
        };
        units.fill(output, &|slabs, output| reader.read_rows(slabs, units.len, x.dtype, kernel, output))
    })
}

/// Scans slabs of `len` rows of `width` down their columns.
fn run<T: Element + Copy, R: Running<T>>(
    slabs: Slice<'_>,
    len: usize,
    width: usize,
    output: &mut Output<'_>,
) {
    let mut writer = output.writer();
    let mut totals: Vec<R> = Vec::new();
    for slab in slabs.get::<T>().chunks_exact(len * width) {
        let (first, rest) = slab.split_at(width);
        if width == 1 {
            let mut total = R::start(first[0]);
            writer.push(first[0]);
            writer.extend(rest.iter().map(|&x| total.step(x)));
            continue;
        }
        let results = writer.slots(slab.len());
        results[..width].copy_from_slice(first);
        for (column, heads) in (0..).step_by(WIDTH).zip(first.chunks(WIDTH)) {
            totals.clear();
            totals.extend(heads.iter().map(|&x| R::start(x)));
            for (row, results) in rest.chunks_exact(width).zip(results[width..].chunks_exact_mut(width)) {
                let triples = totals.iter_mut().zip(&row[column..]).zip(&mut results[column..]);
                triples.for_each(|((total, &x), result)| *result = total.step(x));
            }
        }
    }
}

pub(crate) trait Running<T>: Copy {
    fn start(first: T) -> Self;
    /// Takes in `x`, and returns the total so far.
    fn step(&mut self, x: T) -> T;
}

/// A sum or a product in the elements' own type.
#[derive(Clone, Copy)]
struct Plain<T, const PRODUCT: bool>(T);

impl<T: Element + Copy, const PRODUCT: bool> Running<T> for Plain<T, PRODUCT> {
    fn start(first: T) -> Self {
        Self(first)
    }

    #[inline(always)]
    fn step(&mut self, x: T) -> T {
        self.0 = T::binary(if PRODUCT { BinaryOp::Mul } else { BinaryOp::Add }, &self.0, &x);
        self.0
    }
}

/// A sum of `f32`, held in `f64`.
#[derive(Clone, Copy)]
struct Widened(f64);

impl Running<f32> for Widened {
    fn start(first: f32) -> Self {
        Self(first.into())
    }

    #[inline(always)]
    fn step(&mut self, x: f32) -> f32 {
        self.0 += f64::from(x);
        self.0 as f32
    }
}

/// A sum of `f64`, and the sum of its rounding errors, which Knuth's two-sum finds exactly.
#[derive(Clone, Copy)]
pub(crate) struct Compensated {
    sum: f64,
    error: f64,
}

impl Running<f64> for Compensated {
    #[inline(always)]
    fn start(first: f64) -> Self {
        Self { sum: first, error: 0.0 }
    }

    #[inline(always)]
    fn step(&mut self, x: f64) -> f64 {
        let sum = self.sum + x;
        let taken = sum - self.sum;
        self.error += (self.sum - (sum - taken)) + (x - taken);
        self.sum = sum;
        // An infinite sum makes the error NaN, and adding a zero error could lose the sign of `-0.0`.
        if self.error.abs() > 0.0 { sum + self.error } else { sum }
    }
}

impl<F, R: Running<F>> Running<Complex<F>> for Complex<R> {
    fn start(first: Complex<F>) -> Self {
        Self::new(R::start(first.re), R::start(first.im))
    }

    #[inline(always)]
    fn step(&mut self, x: Complex<F>) -> Complex<F> {
        Complex::new(self.re.step(x.re), self.im.step(x.im))
    }
}
