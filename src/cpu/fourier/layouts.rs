//! Moving rows or columns into the lanes of a [`Batch`], and the results out. Complex numbers are moved as their parts.

use smallvec::SmallVec;

use super::batch::{Batch, MOST_LANES, Plan};
use super::{COST, cache};
use crate::backend::fourier::FourierOp;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::prefetch::prefetch;
use crate::cpu::machine::threads::{Units, threads_for, try_for_each};
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::square::transposed;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Slice, parts_mut};

fn parts_in(dtype: DType) -> usize {
    1 + usize::from(dtype.is_complex())
}

fn parts<T: Lane>(elements: Slice<'_>) -> &[T] {
    if elements.dtype().is_complex() { elements.parts() } else { elements }.get()
}

/// Appends `len` elements, whose parts `fill` sets in any order.
fn append<T: Lane>(
    output: &mut Output<'_>,
    len: usize,
    fill: &mut dyn FnMut(&mut [T]) -> Result<()>,
) -> Result<()> {
    with_dtype!(output.dtype(), R in [F32 F64 C64 C128] => fill(parts_mut(output.writer::<R>().slots(len))))
}

/// Reads a register from `at`. Lanes past the end are zero.
#[inline(always)]
fn read<V: Register>(isa: V::Isa, values: &[V::Lane], at: usize) -> V {
    match values.get(at..at + V::LEN) {
        Some(lanes) => V::load(isa, lanes),
        None => V::load_first(isa, &values[at.min(values.len())..]),
    }
}

/// Writes a register from `at`. Lanes past the end are dropped.
#[inline(always)]
fn write<V: Register>(register: V, values: &mut [V::Lane], at: usize) {
    if let Some(lanes) = values.get_mut(at..at + V::LEN) {
        register.store(lanes);
    } else if let Some(lanes) = values.get_mut(at..) {
        register.overwrite_first(lanes);
    }
}

/// Where the squares of rows of `width` start. The last overlaps its neighbour. If the rows are shorter than a
/// register, the one square runs on into the next rows.
#[inline(always)]
fn squares(width: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..width.div_ceil(lanes)).map(move |index| (index * lanes).min(width.saturating_sub(lanes)))
}

/// Transforms the first rows of `source`, one for each lane, or as many as it has. What it writes past those rows of
/// `target` is for the next call to replace.
#[cfg_attr(not(unoptimised), inline(always))]
#[allow(
    clippy::manual_memcpy,
    clippy::needless_range_loop,
    reason = "counted loops keep the square in registers"
)]
fn transform_rows<T: Lane, I: Isa>(
    isa: I,
    batch: &mut Batch<'_, T, I>,
    (source, width): (&[T], usize),
    (target, result_width): (&mut [T], usize),
) {
    let (lanes, operand) = (Native::<T, I>::LEN, batch.operand());
    let blank = [Native::<T, I>::filled(isa, T::default()); MOST_LANES];
    // A square that the slice does not hold goes by way of this.
    let mut spare = [T::default(); MOST_LANES * MOST_LANES];
    for column in squares(width, lanes) {
        // The processor does not foresee the next rows, since these are not read in order.
        prefetch(source.as_ptr().wrapping_add(lanes * (width + column)), lanes * lanes);
        let (mut square, mut rows, mut stride) = (blank, &source[column..], width);
        if rows.len() < (lanes - 1) * width + lanes {
            for row in 0..lanes {
                write(read::<Native<T, I>>(isa, rows, row * width), &mut spare, row * lanes);
            }
            (rows, stride) = (&spare, lanes);
        }
        for row in 0..lanes {
            square[row] = Vector::load(isa, &rows[row * stride..row * stride + lanes]);
        }
        let square = transposed(square);
        let slots = &mut operand[column..column + lanes];
        for k in 0..lanes {
            slots[k] = square[k];
        }
    }
    let results = batch.run();
    for column in squares(result_width, lanes) {
        prefetch(target.as_ptr().wrapping_add(lanes * (result_width + column)), lanes * lanes);
        let mut square = blank;
        for k in 0..lanes {
            square[k] = results.get(column + k);
        }
        let square = transposed(square);
        let fits = target.len() >= column + (lanes - 1) * result_width + lanes;
        let (rows, stride) =
            if fits { (&mut target[column..], result_width) } else { (&mut spare[..], lanes) };
        for row in 0..lanes {
            square[row].store(&mut rows[row * stride..row * stride + lanes]);
        }
        for row in 0..if fits { 0 } else { lanes } {
            write(read::<Native<T, I>>(isa, &spare, row * lanes), target, column + row * result_width);
        }
    }
}

/// Transforms the lanes of `x`, which has no later axis longer than 1.
pub(super) fn rows<T: Lane, I: Isa>(
    isa: I,
    op: FourierOp,
    x: &Array<Cpu>,
    output: &mut Output<'_>,
) -> Result<()> {
    let ([len, result_len], dtypes) = (op.transform.lengths(op.len), op.transform.dtypes(x.dtype));
    let (width, result_width) = (len * parts_in(dtypes[0]), result_len * parts_in(dtypes[1]));
    let (plan, reader) = (cache::plan(op, || Plan::<T>::new(op)), Reader::new(x, 0..x.rank()));
    let (count, lanes) = (x.len() / len, Native::<T, I>::LEN);
    // Short rows are taken several batches at a time.
    let group = (1024 / width).next_multiple_of(lanes).max(lanes);
    let threads = threads_for(COST.of_bytes(x.len(), dtypes[0]));
    let share = if threads == 1 { count } else { count.div_ceil(4 * threads).next_multiple_of(group) };
    output.split(count * result_len, share * result_len, &mut |shares| {
        try_for_each(shares.iter_mut().enumerate(), threads, &|(index, output)| {
            let (mut batch, end) = (Batch::new(isa, op, &plan), count.min((index + 1) * share));
            (index * share..end).step_by(group).try_for_each(|first| {
                let rows = group.min(end - first);
                reader.read(first * len..(first + rows) * len, dtypes[0], &mut |source| {
                    append(output, rows * result_len, &mut |target| {
                        let source = parts(source);
                        isa.enable(
                            #[inline(always)]
                            || {
                                for row in (0..rows).step_by(lanes) {
                                    let (source, target) =
                                        (&source[row * width..], &mut target[row * result_width..]);
                                    transform_rows(isa, &mut batch, (source, width), (target, result_width));
                                }
                            },
                        );
                        Ok(())
                    })
                })
            })
        })
    })
}

/// Some neighbouring columns of a matrix, in parts.
struct Panel<'a, T> {
    /// From the first column of the first row.
    source: &'a [T],
    stride: usize,
    /// The parts of an element of the source, and of the target.
    sizes: [usize; 2],
    /// The panel's share of each row of the results.
    target: SmallVec<[&'a mut [T]; 32]>,
}

impl<T: Lane> Panel<'_, T> {
    #[inline(never)]
    fn transform<I: Isa>(self, isa: I, batch: &mut Batch<'_, T, I>) {
        let (Self { source, stride, sizes, mut target }, lanes) = (self, Native::<T, I>::LEN);
        let (target, rows) = (&mut target[..], source.len().div_ceil(stride));
        isa.enable(
            #[inline(always)]
            || {
                for column in (0..target[0].len() / sizes[1]).step_by(lanes) {
                    let operand = batch.operand();
                    for row in 0..rows {
                        let at = row * stride + column * sizes[0];
                        // No processor foresees so many short runs.
                        prefetch(source.as_ptr().wrapping_add(at + lanes * sizes[0]), lanes * sizes[0]);
                        if sizes[0] == 1 {
                            operand[row] = read(isa, source, at);
                            continue;
                        }
                        // One perfect shuffle less than a whole turn undoes one.
                        let mut pair: (Native<T, I>, _) =
                            (read(isa, source, at), read(isa, source, at + lanes));
                        for _ in 0..lanes.ilog2() {
                            pair = pair.0.interleave(pair.1);
                        }
                        (operand[2 * row], operand[2 * row + 1]) = pair;
                    }
                    let results = batch.run();
                    for (row, target) in target.iter_mut().enumerate() {
                        prefetch(target.as_ptr().wrapping_add((column + lanes) * sizes[1]), lanes * sizes[1]);
                        if sizes[1] == 1 {
                            write(results.get(row), target, column);
                            continue;
                        }
                        let (low, high) = results.get(2 * row).interleave(results.get(2 * row + 1));
                        write(low, target, 2 * column);
                        write(high, target, 2 * column + lanes);
                    }
                }
            },
        );
    }
}

/// Transforms the lanes of `x` as the columns of matrices, whose rows hold all the later axes.
pub(super) fn columns<T: Lane, I: Isa>(
    isa: I,
    op: FourierOp,
    x: &Array<Cpu>,
    output: &mut Output<'_>,
) -> Result<()> {
    let ([len, result_len], dtypes) = (op.transform.lengths(op.len), op.transform.dtypes(x.dtype));
    let (plan, reader) = (cache::plan(op, || Plan::<T>::new(op)), Reader::new(x, 0..x.rank()));
    let (inner, sizes) = (x.dims()[op.axis + 1..].iter().product::<usize>(), dtypes.map(parts_in));
    let ([stride, result_stride], count) = (sizes.map(|size| inner * size), x.len() / (len * inner));
    let work = COST.of_bytes(x.len(), dtypes[0]);
    let threads = threads_for(work);
    if threads == 1 || count >= 2 * threads {
        return Units { count, len: result_len * inner, work }.fill(output, &|matrices, output| {
            let mut batch = Batch::new(isa, op, &plan);
            reader.for_each_rows(matrices, len * inner, dtypes[0], &mut |_, source| {
                parts(source).chunks_exact(len * stride).try_for_each(|source| {
                    append(output, result_len * inner, &mut |target| {
                        let target = target.chunks_exact_mut(result_stride).collect();
                        Panel { source, stride, sizes, target }.transform(isa, &mut batch);
                        Ok(())
                    })
                })
            })
        });
    }
    // The threads share the columns of a few large matrices.
    let width = inner.div_ceil(2 * threads).next_multiple_of(MOST_LANES);
    reader.for_each_rows(0..count, len * inner, dtypes[0], &mut |_, source| {
        parts(source).chunks_exact(len * stride).try_for_each(|source: &[T]| {
            append(output, result_len * inner, &mut |target| {
                let panel = |first| Panel {
                    source: &source[first * sizes[0]..],
                    stride,
                    sizes,
                    target: SmallVec::new(),
                };
                let mut panels: Vec<_> = (0..inner).step_by(width).map(panel).collect();
                for row in target.chunks_exact_mut(result_stride) {
                    let shares = panels.iter_mut().zip(row.chunks_mut(width * sizes[1]));
                    shares.for_each(|(panel, share)| panel.target.push(share));
                }
                try_for_each(panels.into_iter(), threads, &|panel| {
                    panel.transform(isa, &mut Batch::new(isa, op, &plan));
                    Ok(())
                })
            })
        })
    })
}
