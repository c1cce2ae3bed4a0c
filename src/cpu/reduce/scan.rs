//! Running totals. Those of floats carry extra precision, so that their error does not grow with the length.

use std::ops::Range;

use num_complex::Complex;

use super::kernels::RowsFn;
use crate::backend::{Array, Cpu, ScanOp};
use crate::cpu::elementwise::cast::cast;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{BinaryOp, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{Output, Scratch, Slice, Writer, out_of_memory};

/// The most columns that are too few for a vector loop.
const NARROW: usize = 12;

/// The elements are slabs of `len` rows of `width`, and the totals run down the columns of each.
struct Slabs<'a> {
    reader: Reader<'a>,
    len: usize,
    width: usize,
    /// The dtype of the totals.
    dtype: DType,
}

/// The function `$kernel::<T, R>`, where `R` is the [`Running`] total of an op, and `T` carries its accumulator's dtype.
macro_rules! with_running {
    ($op:ident, $dtype:ident, $kernel:ident) => {
        match ($op, $dtype) {
            (ScanOp::Sum, DType::F32) => $kernel::<f32, Widened>,
            (ScanOp::Sum, DType::F64) => $kernel::<f64, Compensated>,
            (ScanOp::Sum, DType::C64) => $kernel::<Complex<f32>, Complex<Widened>>,
            (ScanOp::Sum, DType::C128) => $kernel::<Complex<f64>, Complex<Compensated>>,
            (ScanOp::Sum, _) => with_dtype!($dtype.carrier(), T in [U32 U64] => $kernel::<T, Plain<T, false>>),
            _ if $dtype.is_integer() => with_dtype!($dtype.carrier(), T in [U32 U64] => $kernel::<T, Plain<T, true>>),
            _ => with_dtype!($dtype, T in [F32 F64 C64 C128] => $kernel::<T, Plain<T, true>>),
        }
    };
}

/// The kernel that appends the running totals of some rows, given their length. They have the totals' dtype.
pub(crate) fn kernel(op: ScanOp, dtype: DType) -> RowsFn {
    fn of_rows<T: Element + Copy, R: Running<T>>(rows: Slice<'_>, len: usize, output: &mut Output<'_>) {
        let mut writer = output.writer();
        for row in rows.get::<T>().chunks_exact(len) {
            writer.push(row[0]);
            R::start(row[0]).append(&row[1..], &mut writer);
        }
    }
    with_running!(op, dtype, of_rows)
}

pub(crate) fn scan(op: ScanOp, x: &Array<Cpu>, axis: usize) -> Result<Array<Cpu>> {
    let dtype = x.dtype.accumulator();
    let result = if x.dtype.is_half() { x.dtype } else { dtype };
    if x.dims()[axis] == 1 {
        return cast(x, result);
    }
    let kernel: fn(&Slabs<'_>, Range<usize>, &mut Output<'_>) -> Result<()> = with_running!(op, dtype, run);
    Array::build(result, x.dims(), |output| {
        let (len, width) = (x.dims()[axis], x.dims()[axis + 1..].iter().product::<usize>());
        let slabs = Slabs { reader: Reader::new(x, 0..x.rank()), len, width, dtype };
        let units = Units { count: x.len() / (len * width), len: len * width, work: Cost(4).of(x.len()) };
        units.fill(output, &|range, output| {
            kernel(&slabs, range.start * units.len..range.end * units.len, output)
        })
    })
}

/// Scans a range of whole slabs, a block of elements at a time.
fn run<T: Element + Copy, R: Running<T>>(
    slabs: &Slabs<'_>,
    range: Range<usize>,
    output: &mut Output<'_>,
) -> Result<()> {
    let (mut scanner, block) =
        (Scanner::<R> { totals: Vec::new(), row: 0, column: 0 }, Scratch::BYTES / size_of::<T>());
    scanner.totals.try_reserve_exact(slabs.width).map_err(|_| out_of_memory(slabs.dtype, &[slabs.width]))?;
    let mut unrounded = Scratch::new(slabs.dtype);
    range.clone().step_by(block).try_for_each(|first| {
        slabs.reader.read(first..range.end.min(first + block), slabs.dtype, &mut |elements| {
            let mut append =
                |output: &mut Output<'_>| scanner.append(slabs, elements.get::<T>(), &mut output.writer());
            match output.dtype() == slabs.dtype {
                true => append(output),
                false => convert::append(unrounded.refill(elements.len(), append), output),
            }
            Ok(())
        })
    })
}

/// A total for each column, and the place of the next element in its slab.
struct Scanner<R> {
    totals: Vec<R>,
    row: usize,
    column: usize,
}

impl<R> Scanner<R> {
    #[inline(never)]
    fn append<T: Element + Copy>(
        &mut self,
        &Slabs { len, width, .. }: &Slabs<'_>,
        mut elements: &[T],
        writer: &mut Writer<'_, T>,
    ) where
        R: Running<T>,
    {
        while !elements.is_empty() {
            let (rows, taken);
            if width == 1 && self.row == 0 && elements.len() >= len {
                let mut total = R::start(elements[0]);
                writer.push(elements[0]);
                total.append(&elements[1..len], writer);
                elements = &elements[len..];
                continue;
            } else if self.row == 0 {
                (rows, taken) = (0, elements.len().min(width - self.column));
                self.totals.truncate(self.column);
                self.totals.extend(elements[..taken].iter().map(|&x| R::start(x)));
                writer.extend_from_slice(&elements[..taken]);
            } else if self.column == 0 && width <= NARROW && elements.len() >= width {
                (rows, taken) = ((elements.len() / width).min(len - self.row), 0);
                self.append_narrow(&elements[..rows * width], writer);
            } else {
                (rows, taken) = (0, elements.len().min(width - self.column));
                let (totals, elements) = (&mut self.totals[self.column..][..taken], &elements[..taken]);
                vectorized::<256, _>(
                    #[inline(always)]
                    || {
                        writer.extend_arrays(
                            taken,
                            #[inline(always)]
                            |k| [totals[k].step(elements[k])],
                        )
                    },
                );
            }
            elements = &elements[rows * width + taken..];
            (self.row, self.column) = if self.column + taken == width {
                (self.row + 1, 0)
            } else {
                (self.row + rows, self.column + taken)
            };
            self.row = if self.row == len { 0 } else { self.row };
        }
    }

    /// Takes one column at a time, so that its total stays in a register.
    fn append_narrow<T: Element + Copy>(&mut self, rows: &[T], writer: &mut Writer<'_, T>)
    where
        R: Running<T>,
    {
        if let [total] = &mut self.totals[..] {
            return total.append(rows, writer);
        }
        let (width, results) = (self.totals.len(), writer.slots(rows.len()));
        for (column, kept) in self.totals.iter_mut().enumerate() {
            let (mut total, mut at) = (*kept, column);
            while at < rows.len() {
                results[at] = total.step(rows[at]);
                at += width;
            }
            *kept = total;
        }
    }
}

pub(crate) trait Running<T: Element + Copy>: Copy {
    fn start(first: T) -> Self;
    /// Takes in `x`, and returns the total so far.
    fn step(&mut self, x: T) -> T;

    /// Takes in each of `elements`, and appends the totals.
    #[inline(always)]
    fn append(&mut self, elements: &[T], writer: &mut Writer<'_, T>) {
        let mut total = *self;
        writer.map(elements, |&x| total.step(x));
        *self = total;
    }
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

/// A sum of `f64`, and how far its roundings have raised it, which Knuth's two-sum finds exactly.
#[derive(Clone, Copy)]
pub(crate) struct Compensated {
    sum: f64,
    /// It is subtracted, since adding a zero could lose the sign of `-0.0`. An infinite sum makes it NaN.
    excess: f64,
}

impl Compensated {
    /// As [`Running::step`], for as long as the sum is finite.
    #[inline(always)]
    fn finite_step(&mut self, x: f64) -> f64 {
        let sum = self.sum + x;
        let taken = sum - self.sum;
        self.excess -= (self.sum - (sum - taken)) + (x - taken);
        self.sum = sum;
        sum - self.excess
    }
}

impl Running<f64> for Compensated {
    #[inline(always)]
    fn start(first: f64) -> Self {
        Self { sum: first, excess: 0.0 }
    }

    #[inline(always)]
    fn step(&mut self, x: f64) -> f64 {
        let total = self.finite_step(x);
        if total.is_nan() { self.sum } else { total }
    }

    #[inline(always)]
    fn append(&mut self, elements: &[f64], writer: &mut Writer<'_, f64>) {
        let (mut total, first) = (*self, writer.written().len());
        writer.map(elements, |&x| total.finite_step(x));
        if total.excess.is_nan() {
            writer.written()[first..]
                .iter_mut()
                .zip(elements)
                .for_each(|(result, &x)| *result = self.step(x));
        }
        *self = total;
    }
}

impl<F: Element + Copy, R: Running<F>> Running<Complex<F>> for Complex<R>
where
    Complex<F>: Element,
{
    fn start(first: Complex<F>) -> Self {
        Self::new(R::start(first.re), R::start(first.im))
    }

    #[inline(always)]
    fn step(&mut self, x: Complex<F>) -> Complex<F> {
        Complex::new(self.re.step(x.re), self.im.step(x.im))
    }
}
