//! The tiles of a region, and their transforms as 36 matrices with a row for each tile.

use std::ops::Range;

use super::transforms::{Strides, Transform, apply};
use crate::backend::{Array, Cpu};
use crate::cpu::convolution::region::Region;
use crate::cpu::convolution::stage::{Lattice, Stage, Transfer};
use crate::cpu::linalg::matrix::Matrix;
use crate::error::Result;
use crate::storage::Slice;

/// The results along each side of a tile.
pub(in crate::cpu::convolution) const SIDE: usize = 4;

/// The entries of a transformed tile.
pub(super) const POINTS: usize = 36;

/// A matrix for each point, whose columns are channels.
#[derive(Clone, Copy)]
pub(super) struct Matrices {
    pub(super) rows: usize,
    /// The length of a row, in whole registers.
    pub(super) width: usize,
}

impl Matrices {
    pub(super) fn new(rows: usize, channels: usize) -> Self {
        Self { rows, width: channels.next_multiple_of(16) }
    }

    /// From one matrix to the next. An odd number of cache lines spreads the points over the sets of the cache.
    pub(super) fn stride(self) -> usize {
        (self.rows * self.width) | 16
    }

    pub(super) fn len(self) -> usize {
        POINTS * self.stride()
    }

    /// Those of the square that a row of each matrix forms.
    pub(super) fn strides(self) -> Strides {
        [6 * self.stride(), self.stride(), self.width]
    }

    pub(super) fn get(self, values: &[f32], point: usize) -> Matrix<'_> {
        Matrix::row_major(Slice::new(&values[point * self.stride()..]), self.rows, self.width)
    }
}

/// The tiles along the images, the height and the width of a region with these lengths.
pub(super) fn counts([images, _, height, width]: [usize; 4]) -> [usize; 3] {
    [images, height.div_ceil(SIDE), width.div_ceil(SIDE)]
}

/// Some channels of an array, in squares that start `origin` away from each tile of a region.
pub(super) struct Tiles<'a> {
    pub(super) x: &'a Array<Cpu>,
    pub(super) origin: [isize; 2],
    pub(super) region: &'a Region,
    pub(super) channels: Range<usize>,
}

impl Tiles<'_> {
    pub(super) fn matrices(&self) -> Matrices {
        let lens = self.region.each_ref().map(Range::len);
        Matrices::new(counts(lens).iter().product(), self.channels.len())
    }

    /// Writes the transforms of squares with a side of `N`.
    pub(super) fn transform<const N: usize, K: Transform<N, 6>>(
        &self,
        stage: &mut Stage,
        target: &mut [f32],
    ) -> Result<()> {
        let (matrices, [images, down, across]) =
            (self.matrices(), counts(self.region.each_ref().map(Range::len)));
        let lattice = |axis: usize, tiles: usize| {
            let start = self.origin[axis] + self.region[axis + 2].start as isize;
            Lattice { start, step: 1, len: (tiles - 1) * SIDE + N }
        };
        let (width, [rows, columns]) = (matrices.width, [lattice(0, down), lattice(1, across)]);
        let (row, image) = (columns.len * width, rows.len * columns.len * width);
        let transfer = Transfer {
            source: [
                Lattice::of(&self.region[0]),
                Lattice::of(&self.channels),
                Lattice::of(&(0..1)),
                rows,
                columns,
            ],
            offset: 0,
            strides: [image, 1, image, row, width],
        };
        let staged = stage.fill::<f32>(self.x, &[transfer], images * image)?;
        for line in 0..images * down {
            let source = &staged[line / down * image + line % down * SIDE * row..];
            let target = &mut target[line * across * width..];
            apply::<N, 6, K>(
                [across, width],
                (source, [row, width, SIDE * width]),
                (target, matrices.strides()),
            );
        }
        Ok(())
    }
}
