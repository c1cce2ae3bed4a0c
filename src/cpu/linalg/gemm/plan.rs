//! How a product is cut into blocks that fit the caches.

use super::microkernel::{HEIGHT, registers};
use super::panels::Panels;
use crate::cpu::machine::isa::choose;
use crate::math::Lane;
use crate::storage::Scratch;

/// The most terms of each sum in a block. Deeper blocks would be too narrow to repay reading the left's rows.
const DEPTH: usize = 512;

/// The terms in a block of dot products.
const DOTS_DEPTH: usize = 16 << 10;

/// The most rows for which the right-hand side is read too few times to repay packing.
const FEW_ROWS: usize = 2 * HEIGHT;

/// The rows of the left-hand side that are packed at a time.
pub(super) const BAND: usize = 8 * HEIGHT;

/// The inner loops that suit a product.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// A block of the right-hand side stays in the second-level cache while all the rows of the left pass over it.
    Packed,
    /// For few rows: the right-hand side passes by once, a few long rows at a time, as prefetchers like.
    Streamed,
    /// For up to three columns: dot products with the rows of the left-hand side.
    Dots,
}

/// Only the method and the depth affect the order of a sum. They follow from the shapes and layouts of the whole
/// product, so its blocks have the same bits however it is divided between threads.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Plan {
    pub(super) method: Method,
    /// The most terms of each sum in a block.
    pub(super) depth: usize,
    /// The most columns in a block.
    pub(super) width: usize,
    /// The columns of a panel, a whole number of registers.
    pub(super) panel_width: usize,
    /// The elements of a register.
    pub(super) lanes: usize,
}

/// The length of the fewest nearly equal parts of `len`, multiples of `unit`, that are at most about `most`.
pub(in crate::cpu) fn part_len(len: usize, most: usize, unit: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)).next_multiple_of(unit) }
}

impl Plan {
    /// A plan for these operands, and for any others with their shapes and layouts.
    pub(in crate::cpu) fn new<T: Lane>(lhs: &dyn Panels<T>, rhs: &dyn Panels<T>) -> Self {
        let (lanes, panel_width) = choose!(isa => registers::<T, _>(isa));
        let ([m, k], [_, n], size) = (lhs.dims(), rhs.dims(), size_of::<T>());
        let (method, depth, width) = if Self::suits_dots(lhs.has_contiguous_rows() || m <= FEW_ROWS, k, n) {
            (Method::Dots, DOTS_DEPTH, n)
        } else if rhs.has_contiguous_rows() && m <= FEW_ROWS && k.saturating_mul(n) > Scratch::BYTES / size {
            let width = if rhs.in_place().is_some() { 4096 } else { 1024 };
            // Processors without AVX-512 follow fewer streams. A sum keeps its error bound in up to 1,000 blocks.
            let is_bound_by_memory = m <= 2 && lanes * size < 64 && rhs.in_place().is_some();
            let streams = if is_bound_by_memory { k.div_ceil(1000).clamp(8, 16) } else { 16 };
            (Method::Streamed, (Scratch::BYTES / size / n).clamp(streams, DEPTH), width)
        } else {
            return Self::packed::<T>(part_len(
                k,
                if lhs.has_contiguous_rows() { DEPTH } else { DEPTH / 2 },
                16,
            ));
        };
        Self { method, depth, width, panel_width, lanes }
    }

    /// A plan for sums of `terms`, whose order does not depend on the rows and columns that are computed together.
    pub(in crate::cpu) fn packed<T: Lane>(terms: usize) -> Self {
        let (lanes, panel_width) = choose!(isa => registers::<T, _>(isa));
        let (depth, size) = (part_len(terms, DEPTH, 16), size_of::<T>());
        // About half of the second-level cache, which is larger on the processors that have AVX-512.
        let block_bytes = if lanes * size == 64 { 512 << 10 } else { 256 << 10 };
        let width = (block_bytes / size / depth).clamp(panel_width, 2048);
        Self { method: Method::Packed, depth, width, panel_width, lanes }
    }

    /// Whether a product with `columns`, and sums of `depth` terms, is computed as dot products.
    pub(in crate::cpu) fn suits_dots(contiguous_rows: bool, depth: usize, columns: usize) -> bool {
        contiguous_rows && columns <= 3 && depth >= 32 * columns
    }

    /// The rows and columns of blocks that cut an `m` by `n` product into about `parts`, or into more if they
    /// would otherwise have over `most` elements.
    pub(in crate::cpu) fn cut(&self, [m, n]: [usize; 2], parts: usize, most: usize) -> [usize; 2] {
        // Cutting the columns repeats no packing of the right-hand side, so the rows are cut only if they must be.
        let width = part_len(n, self.width.min(n.div_ceil(parts)).max(self.panel_width), self.panel_width);
        let (least, unit) = if self.method == Method::Dots { (1, 4) } else { (BAND, HEIGHT) };
        let height = m.div_ceil(parts.div_ceil(n.div_ceil(width))).min(most / width);
        [part_len(m, height.max(least), unit), width]
    }
}
