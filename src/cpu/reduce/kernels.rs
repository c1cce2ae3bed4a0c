//! The inner loops of the reductions.

use num_complex::Complex;

use super::horizontal::{self, Itself};
use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::cpu::machine::threads::Cost;
use crate::dtype::{BinaryOp, DType, Element, convert, with_dtype};
use crate::math::Lane;
use crate::storage::{Output, Slice};

/// `count` rows of `width` elements, `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) values: Slice<'a>,
    pub(super) count: usize,
    pub(super) stride: usize,
    pub(super) width: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn packed(values: Slice<'a>, width: usize) -> Self {
        Self { values, count: values.len() / width, stride: width, width }
    }
}

pub(crate) type RowsFn = fn(Slice<'_>, usize, &mut Output<'_>);
pub(super) type ColumnsFn = fn(Rows<'_>, &mut Output<'_>);

/// One associative op on one dtype.
pub(super) struct Fold {
    pub(super) op: BinaryOp,
    pub(super) dtype: DType,
    /// Appends one result for each row of the given length, which is at most [`horizontal::LEAF`].
    pub(super) rows: RowsFn,
    /// Appends one result for each column.
    pub(super) columns: ColumnsFn,
}

/// An op as a type, so that it is a constant in each kernel.
trait Op {
    const OP: BinaryOp;

    /// Whether a step has underflowed. The result is then NaN, which is as plain to see as an overflow.
    #[inline(always)]
    fn underflowed<T: Element>(_step: &T) -> bool {
        false
    }

    #[inline(always)]
    fn of<T: Element>(a: &T, b: &T) -> T {
        let step = T::binary(Self::OP, a, b);
        if Self::underflowed(&step) { convert(&f64::NAN) } else { step }
    }
}

macro_rules! ops {
    ($($name:ident = $op:ident),+) => {$(
        struct $name;
        impl Op for $name {
            const OP: BinaryOp = BinaryOp::$op;
        }
    )+};
}
ops!(Sum = Add, Greatest = Maximum, Least = Minimum);

struct Product;

impl Op for Product {
    const OP: BinaryOp = BinaryOp::Mul;

    #[inline(always)]
    fn underflowed<T: Element>(step: &T) -> bool {
        let least = match T::DTYPE {
            DType::F32 | DType::C64 => f32::MIN_POSITIVE.into(),
            DType::F64 | DType::C128 => f64::MIN_POSITIVE,
            _ => return false,
        };
        let Complex::<f64> { re, im } = convert(step);
        (re.abs() < least) & (im.abs() < least)
    }
}

/// The two kernels of `$Op` for `$dtype`, one of `$class`. They are compiled for registers of up to `$wide` bits.
macro_rules! kernels {
    ($Op:ident, $dtype:expr => $class:tt, $rows:ident $(::<$rows_wide:literal>)?, $wide:literal) => {
        with_dtype!($dtype, T in $class => {
            ($rows::<$($rows_wide,)? T, $Op> as RowsFn, columns::<$wide, T, $Op> as ColumnsFn)
        })
    };
}

impl Fold {
    pub(super) fn new(op: BinaryOp, dtype: DType) -> Self {
        use BinaryOp::{Add, Maximum, Minimum, Mul};
        use DType::{C64, C128, F32, F64, I16, I32, I64, U8};

        // Sums and products wrap, so they give the same bits whether or not the integer is signed.
        let unsigned = if dtype.is_integer() { dtype.carrier() } else { dtype };
        let (rows, columns) = match (op, dtype) {
            (Add, F32 | F64) => kernels!(Sum, dtype => [F32 F64], in_registers, 512),
            (Maximum, F32 | F64) => kernels!(Greatest, dtype => [F32 F64], in_registers, 512),
            (Minimum, F32 | F64) => kernels!(Least, dtype => [F32 F64], in_registers, 512),
            (Add, C64 | C128) => kernels!(Sum, dtype => [C64 C128], pairwise, 128),
            (Add, _) => kernels!(Sum, unsigned => [U32 U64], in_order::<256>, 128),
            (Mul, _) => kernels!(Product, unsigned => [U32 U64 F32 F64 C64 C128], pairwise, 128),
            // The baseline x86 instructions cannot compare these.
            (Maximum, I32 | I64) => kernels!(Greatest, dtype => [I32 I64], in_order::<256>, 256),
            (Minimum, I32 | I64) => kernels!(Least, dtype => [I32 I64], in_order::<256>, 256),
            (Maximum, I16 | U8) => kernels!(Greatest, dtype => [I16 U8], in_order::<256>, 128),
            (Minimum, I16 | U8) => kernels!(Least, dtype => [I16 U8], in_order::<256>, 128),
            (Maximum, _) => {
                kernels!(Greatest, dtype => [Bool I8 U16 U32 U64 String], in_order::<128>, 128)
            }
            _ => kernels!(Least, dtype => [Bool I8 U16 U32 U64 String], in_order::<128>, 128),
        };
        Self { op, dtype, rows, columns }
    }

    /// The dtype in which to read rows of `input`, and the kernel for them. Narrow integers are summed as they are.
    pub(super) fn rows_of(&self, input: DType) -> (DType, RowsFn) {
        use DType::{Bool, I8, I16, U8, U16};
        match (self.op, input) {
            (BinaryOp::Add, Bool | I8 | I16 | U8 | U16) => {
                (input, with_dtype!(input, T in [Bool I8 I16 U8 U16] => narrow_sums::<T> as RowsFn))
            }
            _ => (self.dtype, self.rows),
        }
    }

    /// As [`Self::rows_of`], for up to 64 rows that are folded down their columns.
    pub(super) fn columns_of(&self, input: DType) -> (DType, ColumnsFn) {
        use DType::{Bool, I8, I16, U8, U16};
        match (self.op, input) {
            (BinaryOp::Add, Bool | I8 | I16 | U8 | U16) => {
                (input, with_dtype!(input, T in [Bool I8 I16 U8 U16] => narrow_column_sums::<T> as ColumnsFn))
            }
            _ => (self.dtype, self.columns),
        }
    }

    /// The work in folding `len` elements, which are read but never written.
    pub(super) fn work(&self, len: usize) -> usize {
        if self.dtype == DType::String { Cost::HEAVY.of(len) } else { len / 2 }
    }
}

fn columns<const BITS: usize, T: Element, O: Op>(x: Rows<'_>, output: &mut Output<'_>) {
    let values = x.values.get::<T>();
    let row = |index: usize| &values[index * x.stride..][..x.width];
    let mut writer = output.writer();
    writer.extend_from_slice(row(0));
    let totals = writer.written();
    vectorized::<BITS, _>(
        #[inline(always)]
        || {
            let (totals, mut next) = (&mut totals[..x.width], 1);
            // For the rarer ops, a second loop would only lengthen the build.
            let is_common = const {
                BITS > 128
                    || matches!(O::OP, BinaryOp::Add)
                    || matches!(T::DTYPE, DType::Bool | DType::U8 | DType::F32 | DType::F64)
            };
            while is_common && next + 4 <= x.count {
                let (a, b, c, d) = (row(next), row(next + 1), row(next + 2), row(next + 3));
                for k in 0..x.width {
                    totals[k] = O::of(&totals[k], &O::of(&O::of(&a[k], &b[k]), &O::of(&c[k], &d[k])));
                }
                next += 4;
            }
            for index in next..x.count {
                let row = row(index);
                for k in 0..x.width {
                    totals[k] = O::of(&totals[k], &row[k]);
                }
            }
        },
    );
}

fn narrow_column_sums<T: Element + Copy + Into<i32>>(x: Rows<'_>, output: &mut Output<'_>) {
    const WIDTH: usize = 512;
    let (values, mut writer, mut totals) = (x.values.get::<T>(), output.writer::<i64>(), [0i32; WIDTH]);
    vectorized::<256, _>(
        #[inline(always)]
        || {
            for first in (0..x.width.div_ceil(WIDTH)).map(|strip| strip * WIDTH) {
                let totals = &mut totals[..WIDTH.min(x.width - first)];
                totals.fill(0);
                for index in 0..x.count {
                    let row = &values[index * x.stride + first..][..totals.len()];
                    for k in 0..totals.len() {
                        totals[k] += row[k].into();
                    }
                }
                writer.map(totals, |&total| total.into());
            }
        },
    );
}

#[inline(always)]
fn left_to_right<T: Element, O: Op>(row: &[T]) -> T {
    let (mut total, mut underflowed) = (row[0].clone(), false);
    for x in &row[1..] {
        total = T::binary(O::OP, &total, x);
        underflowed |= O::underflowed(&total);
    }
    if underflowed { convert(&f64::NAN) } else { total }
}

/// The compiler vectorises this for integers, whose ops it may regroup.
fn in_order<const BITS: usize, T: Element, O: Op>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    vectorized::<BITS, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer();
            for row in x.get().chunks_exact(len) {
                writer.push(left_to_right::<T, O>(row));
            }
        },
    );
}

/// Adds in the narrowest integers that cannot overflow, which a register holds more of.
fn narrow_sums<T: Element + Copy + Into<i32>>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    const { assert!(horizontal::LEAF <= 128 * 64) };
    vectorized::<256, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer::<i64>();
            for row in x.get::<T>().chunks_exact(len) {
                let (blocks, rest) = if size_of::<T>() == 1 { row.as_chunks::<64>() } else { (&[][..], row) };
                // The 128 blocks of a leaf have too few bytes to overflow 16 bits.
                let mut columns = [0i16; 64];
                if const { matches!(T::DTYPE, DType::Bool) } {
                    let mut counts = [0u8; 64];
                    for &block in blocks {
                        // Without the copy, the compiler keeps the counts in memory.
                        let before = counts;
                        counts = std::array::from_fn(|k| before[k] + block[k].into() as u8);
                    }
                    columns = counts.map(i16::from);
                } else {
                    for block in blocks {
                        (0..64).for_each(|k| columns[k] += block[k].into() as i16);
                    }
                }
                let whole =
                    if blocks.is_empty() { 0 } else { columns.iter().map(|&column| i32::from(column)).sum() };
                writer.push((whole + rest.iter().map(|&x| x.into()).sum::<i32>()).into());
            }
        },
    );
}

fn pairwise<T: Element + Copy, O: Op>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    /// So many chains run side by side.
    const ABREAST: usize = 8;

    fn halve<T: Element + Copy, O: Op>(row: &[T]) -> T {
        match row.as_chunks::<ABREAST>() {
            ([] | [_], _) => left_to_right::<T, O>(row),
            ([first, blocks @ ..], rest) if blocks.len() < 32 => {
                let mut totals = *first;
                for block in blocks {
                    (0..ABREAST).for_each(|k| totals[k] = O::of(&totals[k], &block[k]));
                }
                rest.iter().fold(left_to_right::<T, O>(&totals), |total, x| O::of(&total, x))
            }
            (blocks, _) => {
                let (left, right) = row.split_at(blocks.len() / 2 * ABREAST);
                O::of(&halve::<T, O>(left), &halve::<T, O>(right))
            }
        }
    }
    let mut writer = output.writer();
    x.get().chunks_exact(len).for_each(|row| writer.push(halve::<T, O>(row)));
}

fn in_registers<T: Lane, O: Op>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    let x = x.get();
    dispatch!(simd => {
        let mut writer = output.writer();
        for row in x.chunks_exact(len) {
            writer.push(if const { matches!(O::OP, BinaryOp::Add) } {
                horizontal::sum(simd, row, Itself)
            } else if const { matches!(O::OP, BinaryOp::Maximum) } {
                first_equal(row, horizontal::extreme::<true, T, _>(simd, row))
            } else {
                first_equal(row, horizontal::extreme::<false, T, _>(simd, row))
            });
        }
    });
}

/// The first element of `row` that equals its `extreme`. Only a zero can differ from it, and which of the two zeros a
/// register keeps depends on the processor.
#[inline(always)]
fn first_equal<T: Lane>(row: &[T], extreme: T) -> T {
    if extreme != T::narrow(0.0) {
        return extreme;
    }
    let spans = row.as_chunks::<32>().0.iter();
    let passed = spans.take_while(|span| span.iter().fold(true, |none, &x| none & (x != extreme))).count();
    row[passed * 32..].iter().copied().find(|&x| x == extreme).unwrap_or(extreme)
}
