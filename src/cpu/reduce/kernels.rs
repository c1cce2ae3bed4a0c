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

type RowsFn = fn(Slice<'_>, usize, &mut Output<'_>);
type ColumnsFn = fn(Rows<'_>, &mut Output<'_>);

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

/// The two kernels of `$Op` for `$dtype`, one of `$class`. If `$wide`, each register width has its own.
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
        use DType::{C64, C128, F32, F64, I32, I64};

        // Sums and products wrap, so they give the same bits whether or not the integer is signed.
        let unsigned = if dtype.is_integer() { dtype.carrier() } else { dtype };
        let (rows, columns) = match (op, dtype) {
            (Add, F32 | F64) => kernels!(Sum, dtype => [F32 F64], in_registers, true),
            (Maximum, F32 | F64) => kernels!(Greatest, dtype => [F32 F64], in_registers, true),
            (Minimum, F32 | F64) => kernels!(Least, dtype => [F32 F64], in_registers, true),
            (Add, C64 | C128) => kernels!(Sum, dtype => [C64 C128], pairwise, false),
            (Add, _) => kernels!(Sum, unsigned => [U32 U64], in_order::<true>, false),
            (Mul, _) => kernels!(Product, unsigned => [U32 U64 F32 F64 C64 C128], in_order::<false>, false),
            // The baseline x86 instructions cannot compare these.
            (Maximum, I32 | I64) => kernels!(Greatest, dtype => [I32 I64], in_order::<true>, true),
            (Minimum, I32 | I64) => kernels!(Least, dtype => [I32 I64], in_order::<true>, true),
            (Maximum, _) => {
                kernels!(Greatest, dtype => [Bool I8 I16 U8 U16 U32 U64 String], in_order::<false>, false)
            }
            _ => kernels!(Least, dtype => [Bool I8 I16 U8 U16 U32 U64 String], in_order::<false>, false),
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

    /// The work in folding `len` elements, which are read but never written.
    pub(super) fn work(&self, len: usize) -> usize {
        if self.dtype == DType::String { Cost::HEAVY.of(len) } else { len / 2 }
    }
}

fn columns<const WIDE: bool, T: Element, O: Op>(x: Rows<'_>, output: &mut Output<'_>) {
    let values = x.values.get::<T>();
    let row = |index: usize| &values[index * x.stride..][..x.width];
    let mut writer = output.writer();
    writer.extend_from_slice(row(0));
    let totals = writer.written();
    vectorized::<WIDE, _>(
        #[inline(always)]
        || {
            let mut next = 1;
            while next + 4 <= x.count {
                let pairs = row(next).iter().zip(row(next + 1)).zip(row(next + 2).iter().zip(row(next + 3)));
                for (total, ((a, b), (c, d))) in totals.iter_mut().zip(pairs) {
                    *total = O::of(total, &O::of(&O::of(a, b), &O::of(c, d)));
                }
                next += 4;
            }
            for index in next..x.count {
                for (total, x) in totals.iter_mut().zip(row(index)) {
                    *total = O::of(total, x);
                }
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
fn in_order<const WIDE: bool, T: Element, O: Op>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    vectorized::<WIDE, _>(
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
    vectorized::<true, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer::<i64>();
            for row in x.get::<T>().chunks_exact(len) {
                let (blocks, rest) = if size_of::<T>() == 1 { row.as_chunks::<64>() } else { (&[][..], row) };
                // The 128 blocks of a leaf have too few bytes to overflow 16 bits.
                let mut columns = [0i16; 64];
                for block in blocks {
                    columns.iter_mut().zip(block).for_each(|(column, &x)| *column += x.into() as i16);
                }
                let whole =
                    if blocks.is_empty() { 0 } else { columns.iter().map(|&column| i32::from(column)).sum() };
                writer.push((whole + rest.iter().map(|&x| x.into()).sum::<i32>()).into());
            }
        },
    );
}

fn pairwise<T: Element, O: Op>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    fn halve<T: Element, O: Op>(row: &[T]) -> T {
        match row.split_at(row.len() / 2) {
            _ if row.len() <= 16 => left_to_right::<T, O>(row),
            (left, right) => O::of(&halve::<T, O>(left), &halve::<T, O>(right)),
        }
    }
    output.writer().extend(x.get().chunks_exact(len).map(halve::<T, O>));
}

fn in_registers<T: Lane, O: Op>(x: Slice<'_>, len: usize, output: &mut Output<'_>) {
    /// With the length a constant, the vector loop runs across rows.
    fn short<const LEN: usize, T: Lane, O: Op>(x: &[T], output: &mut Output<'_>) {
        output.writer().extend(x.as_chunks::<LEN>().0.iter().map(|row| left_to_right::<T, O>(row)));
    }
    let x = x.get();
    match len {
        2 => short::<2, T, O>(x, output),
        3 => short::<3, T, O>(x, output),
        4 => short::<4, T, O>(x, output),
        _ => dispatch!(simd => {
            let mut writer = output.writer();
            for row in x.chunks_exact(len) {
                writer.push(match O::OP {
                    BinaryOp::Add => horizontal::sum(simd, row, Itself),
                    BinaryOp::Maximum => first_equal(row, horizontal::extreme::<true, T, _>(simd, row)),
                    _ => first_equal(row, horizontal::extreme::<false, T, _>(simd, row)),
                });
            }
        }),
    }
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
