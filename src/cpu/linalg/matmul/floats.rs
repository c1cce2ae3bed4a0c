//! Products of real floats, and of integers that floats hold exactly: which operand goes on the left, and how the results reach their place and dtype.

use super::batch::Batch;
use super::share::grid;
use crate::cpu::linalg::block::{BlockMut, Place};
use crate::cpu::linalg::gemm::{Gemm, Plan, Workspace};
use crate::cpu::linalg::matrix::Matrix;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Scratch, Slice};

/// The most sums that a thread holds before they are rounded or transposed into the result.
const STAGED: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Orientation {
    AsGiven,
    /// Few rows times a transposed weight, as the weight times their transpose. The weight is then read once, in
    /// the order in which it lies, and only the small operand and the result are rearranged.
    Transposed,
}

impl Orientation {
    /// The choice depends only on shapes and layouts, never on the number of threads.
    fn of(a: Matrix<'_>, b: Matrix<'_>) -> Self {
        let (m, k, n) = (a.rows, a.columns, b.columns);
        let few_rows = b.row_stride == 1 && m <= n / 4 && m <= k / 2;
        let one_column = n == 1 && m > 1 && a.row_stride == 1 && k > 1;
        let has_dots = Plan::suits_dots(a.column_stride == 1, k, n);
        // A vector times a few long columns is a few dot products, once the columns are packed.
        let few_columns = m == 1 && (2..=12).contains(&n) && k >= 256;
        if few_columns || !has_dots && (few_rows || one_column && (m > 12 || k < 256)) {
            Self::Transposed
        } else {
            Self::AsGiven
        }
    }

    fn operands(self, [a, b]: [Matrix<'_>; 2]) -> [Matrix<'_>; 2] {
        if self == Self::Transposed { [b.transposed(), a.transposed()] } else { [a, b] }
    }

    /// Turns a position or a shape in the result into that in the product, or back.
    fn pair(self, [row, column]: [usize; 2]) -> [usize; 2] {
        if self == Self::Transposed { [column, row] } else { [row, column] }
    }
}

pub(super) fn multiply(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    let orientation = Orientation::of(batch.a, batch.b);
    // A vector lies as its transpose does.
    let in_order = orientation == Orientation::AsGiven || batch.a.rows == 1 || batch.b.columns == 1;
    match (output.dtype(), in_order) {
        (DType::F32, true) => direct::<f32>(batch, orientation, output),
        (DType::F64, true) => direct::<f64>(batch, orientation, output),
        (DType::F32 | DType::I32 | DType::U32, _) => staged::<f32, f32>(batch, orientation, output),
        (DType::F64 | DType::I64 | DType::U64, _) => staged::<f64, f64>(batch, orientation, output),
        _ => staged::<f32, u16>(batch, orientation, output),
    }
}

/// Sums in the result itself.
fn direct<T: Lane>(batch: &Batch<'_>, orientation: Orientation, output: &mut Output<'_>) -> Result<()> {
    let [a, b] = orientation.operands([batch.a, batch.b]);
    let plan = Plan::new::<T>(&a, &b);
    let (grid, threads) = grid(batch, plan, [a.rows, b.columns], usize::MAX);
    grid.fill::<T>(output, threads, &|blocks| {
        Workspace::with(T::DTYPE, |workspace| {
            blocks.try_for_each(&mut |Place { matrix, corner }, c| {
                let [a, b] = orientation.operands(batch.pair(matrix));
                Gemm::new(plan, &a, &b).run(corner, c, workspace, None)
            })
        })
    })
}

/// Sums in `T`, in scratch memory, from which an epilogue writes the results as their carrier `U`.
fn staged<T: Lane, U: Element + Copy>(
    batch: &Batch<'_>,
    orientation: Orientation,
    output: &mut Output<'_>,
) -> Result<()> {
    let ([a, b], dtype) = (orientation.operands([batch.a, batch.b]), output.dtype());
    let plan = Plan::new::<T>(&a, &b);
    let (mut grid, threads) = grid(batch, plan, [a.rows, b.columns], STAGED);
    (grid.dims, grid.block) = (orientation.pair(grid.dims), orientation.pair(grid.block));
    grid.fill::<U>(output, threads, &|blocks| {
        let mut scratch = Scratch::new(dtype);
        Workspace::with(T::DTYPE, |staging| {
            Workspace::with(T::DTYPE, |workspace| {
                blocks.try_for_each(&mut |Place { matrix, corner }, results| {
                    let [a, b] = orientation.operands(batch.pair(matrix));
                    let [rows, columns] = orientation.pair(results.dims());
                    let c = &mut BlockMut::new(staging.slots::<T>(rows * columns)?, [rows, columns], columns);
                    results.fill_with_zeros();
                    let epilogue = &mut |at: [usize; 2], sums: &mut BlockMut<'_, T>| {
                        store(sums, at, orientation, results, &mut scratch);
                    };
                    Gemm::new(plan, &a, &b).run(orientation.pair(corner), c, workspace, Some(epilogue))
                })
            })
        })
    })
}

/// Writes the `sums` that start at `[top, left]` of a block of the product to their place in `results`.
fn store<T: Lane, U: Element + Copy>(
    sums: &mut BlockMut<'_, T>,
    [top, left]: [usize; 2],
    orientation: Orientation,
    results: &mut BlockMut<'_, U>,
    scratch: &mut Scratch,
) {
    let ([_, width], capacity, mut next) = (sums.dims(), Scratch::BYTES / size_of::<U>(), top);
    sums.for_each_run(|run| {
        // A block of the product is never wider than the scratch.
        for rows in run.chunks(capacity / width * width) {
            let tile = Matrix::row_major(Slice::new(rows), rows.len() / width, width);
            let [row, column] = orientation.pair([next, left]);
            next += tile.rows;
            let tile = if orientation == Orientation::Transposed { tile.transposed() } else { tile };
            let mut values = scratch.refill(rows.len(), |output| tile.append(output)).get::<U>();
            results.part(row..row + tile.rows, column..column + tile.columns).for_each_run(|run| {
                run.copy_from_slice(values.split_off(..run.len()).expect("the shapes are equal"));
            });
        }
    });
}
