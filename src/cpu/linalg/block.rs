//! A block of a larger matrix that is being written, and sharing such blocks between threads.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::cpu::machine::threads;
use crate::dtype::{Element, with_dtype};
use crate::error::Result;
use crate::math::Register;
use crate::storage::Output;

/// Sole use of `rows` runs of `columns` elements, `row_stride` apart, which may not hold values yet.
pub(in crate::cpu) struct BlockMut<'a, T> {
    start: *mut T,
    rows: usize,
    columns: usize,
    row_stride: usize,
    initialised: bool,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Element + Copy> BlockMut<'a, T> {
    /// The block at the start of `elements`. Panics if it does not fit.
    pub(in crate::cpu) fn new(elements: &'a mut [T], [rows, columns]: [usize; 2], row_stride: usize) -> Self {
        let last_row = rows.checked_sub(1).and_then(|last| last.checked_mul(row_stride));
        assert!(columns <= row_stride && last_row.is_some_and(|start| columns <= elements[start..].len()));
        Self {
            start: elements.as_mut_ptr(),
            rows,
            columns,
            row_stride,
            initialised: true,
            borrow: PhantomData,
        }
    }

    pub(in crate::cpu) fn dims(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub(in crate::cpu) fn row_stride(&self) -> usize {
        self.row_stride
    }

    pub(in crate::cpu) fn is_initialised(&self) -> bool {
        self.initialised
    }

    /// Where element `[row, column]` lies.
    pub(in crate::cpu) fn pointer(&mut self, row: usize, column: usize) -> *mut T {
        self.start.wrapping_add(row * self.row_stride + column)
    }

    /// # Safety
    ///
    /// Every element has been written.
    pub(in crate::cpu) unsafe fn assume_initialised(&mut self) {
        self.initialised = true;
    }

    /// Some rows and columns, which count as initialised if the whole block does.
    #[inline]
    pub(in crate::cpu) fn part(&mut self, rows: Range<usize>, columns: Range<usize>) -> BlockMut<'_, T> {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = self.pointer(rows.start, columns.start);
        BlockMut { start, rows: rows.len(), columns: columns.len(), borrow: PhantomData, ..*self }
    }

    /// Calls `visit` on runs that cover the block in row-major order: its rows, or all of it if they adjoin.
    pub(in crate::cpu) fn for_each_run(&mut self, mut visit: impl FnMut(&mut [T])) {
        assert!(self.initialised, "the block holds no values yet");
        // SAFETY: the elements are initialised.
        self.for_each_raw_run(|run| visit(unsafe { run.assume_init_mut() }));
    }

    fn for_each_raw_run(&mut self, mut visit: impl FnMut(&mut [MaybeUninit<T>])) {
        let (count, len) = match self.row_stride == self.columns {
            true => (1, self.rows * self.columns),
            false => (self.rows, self.columns),
        };
        for row in 0..count {
            // SAFETY: the run is made of our own elements, and `self` stays borrowed.
            visit(unsafe { std::slice::from_raw_parts_mut(self.pointer(row, 0).cast(), len) });
        }
    }

    #[inline(always)]
    pub(in crate::cpu) fn row(&mut self, row: usize) -> &mut [T] {
        assert!(self.initialised && row < self.rows);
        // SAFETY: the row is ours and initialised, and `self` stays borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(row, 0), self.columns) }
    }

    /// Writes a register to `row` from `column`, or as much of it as the row has room for.
    #[inline(always)]
    pub(in crate::cpu) fn store<V: Register<Lane = T>>(&mut self, row: usize, column: usize, register: V) {
        assert!(row < self.rows && column <= self.columns);
        let len = V::LEN.min(self.columns - column);
        // SAFETY: the run is made of our own elements, and only values are written to it.
        register
            .store_first(unsafe { std::slice::from_raw_parts_mut(self.pointer(row, column).cast(), len) });
    }

    pub(in crate::cpu) fn fill_with_zeros(&mut self) {
        self.for_each_raw_run(|run| run.fill(MaybeUninit::new(T::default())));
        self.initialised = true;
    }
}

/// `count` row-major matrices, each cut into blocks of at most `block` rows and columns. Nothing is zero.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Grid {
    pub(in crate::cpu) count: usize,
    pub(in crate::cpu) dims: [usize; 2],
    pub(in crate::cpu) block: [usize; 2],
}

/// Which matrix of a [`Grid`] a block is in, and the position of its first element there.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Place {
    pub(in crate::cpu) matrix: usize,
    pub(in crate::cpu) corner: [usize; 2],
}

impl Grid {
    /// Appends the matrices to `output`. `task` takes some of the blocks at a time, on up to `threads` threads, and
    /// must write them all. A complex output is written as the real and imaginary parts of its elements.
    pub(in crate::cpu) fn fill<T: Element + Copy>(
        self,
        output: &mut Output<'_>,
        threads: usize,
        task: &(dyn Fn(&mut Blocks<'_, T>) -> Result<()> + Sync),
    ) -> Result<()> {
        // Several shares for each thread even out a late start.
        self.fill_in_shares(output, threads, 4, task)
    }

    /// As [`Self::fill`], with about `per_thread` calls of `task` for each thread, if there are several.
    pub(in crate::cpu) fn fill_in_shares<T: Element + Copy>(
        self,
        output: &mut Output<'_>,
        threads: usize,
        per_thread: usize,
        task: &(dyn Fn(&mut Blocks<'_, T>) -> Result<()> + Sync),
    ) -> Result<()> {
        let len = self.dims.iter().fold(self.count, |len, &side| len.strict_mul(side));
        let cuts = [0, 1].map(|axis| self.dims[axis].div_ceil(self.block[axis]));
        let blocks = self.count * cuts[0] * cuts[1];
        let share = if threads > 1 { blocks.div_ceil(per_thread * threads) } else { blocks };
        let mut outcome = Ok(());
        let mut fill = |start: *mut T| {
            let shares = (0..blocks).step_by(share).map(|first| {
                let remaining = first..blocks.min(first + share);
                Blocks { start, grid: self, cuts, remaining, borrow: PhantomData }
            });
            outcome = threads::try_for_each(shares, threads, &|mut share| {
                task(&mut share).inspect(|()| assert!(share.remaining.is_empty(), "a block was not written"))
            });
            outcome.is_ok()
        };
        if output.dtype().is_complex() {
            with_dtype!(output.dtype(), C in [C64 C128] => {
                assert!(T::DTYPE.is_float() && size_of::<C>() == 2 * size_of::<T>() && len.is_multiple_of(2));
                // SAFETY: as below; a `Complex` is two floats, side by side.
                unsafe { output.writer::<C>().extend_raw(len / 2, |start| fill(start.cast())) };
            });
        } else {
            // SAFETY: the shares cover the blocks, and these the matrices. A share counts a block as done only
            // when it is initialised.
            unsafe { output.writer::<T>().extend_raw(len, fill) };
        }
        outcome
    }
}

/// One thread's share of the blocks of a [`Grid`], whose matrices lie from `start`. No other has these blocks.
pub(in crate::cpu) struct Blocks<'a, T> {
    start: *mut T,
    grid: Grid,
    /// The blocks down and across each matrix.
    cuts: [usize; 2],
    remaining: Range<usize>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it has sole use of its elements.
unsafe impl<T: Send> Send for Blocks<'_, T> {}

impl<T: Element + Copy> Blocks<'_, T> {
    /// Has `write` initialise each block.
    pub(in crate::cpu) fn try_for_each(
        &mut self,
        write: &mut dyn FnMut(Place, &mut BlockMut<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (Grid { dims: [m, n], block: [height, width], .. }, [down, across]) = (self.grid, self.cuts);
        for index in self.remaining.clone() {
            let (band, column) = (index / across, index % across * width);
            let (matrix, row) = (band / down, band % down * height);
            let start = self.start.wrapping_add((matrix * m + row) * n + column);
            let (rows, columns) = (height.min(m - row), width.min(n - column));
            let mut block =
                BlockMut { start, rows, columns, row_stride: n, initialised: false, borrow: PhantomData };
            write(Place { matrix, corner: [row, column] }, &mut block)?;
            assert!(block.initialised && block.start == start, "a block was not written");
            self.remaining.start += 1;
        }
        Ok(())
    }
}
