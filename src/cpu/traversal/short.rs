//! Lanes that are too short to fill a register. They are transposed, a tile at a time, so that each lane of a register
//! takes one of them.

use super::strided;
use crate::storage::nest::Axis;
use crate::storage::{Output, Scratch, Slice};

/// The most elements of a short lane.
pub(crate) const LONGEST: usize = 32;

/// A tile's width is a multiple of this, so that whole registers of any width fit it.
pub(crate) const WIDTH_STEP: usize = 16;

/// `len` lines of `width` elements. The first `count` columns are the lanes, and the others hold any values.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub(crate) len: usize,
    pub(crate) width: usize,
    pub(crate) count: usize,
}

/// Has `kernel` replace each tile of some lanes of `len` floats, which lie end to end, and appends the lanes that result.
pub(crate) fn map_tiles(
    lanes: Slice<'_>,
    len: usize,
    output: &mut Output<'_>,
    kernel: &mut dyn FnMut(&mut Scratch, Tile),
) {
    let most = Scratch::BYTES / lanes.dtype().element_size() / len / WIDTH_STEP * WIDTH_STEP;
    let mut scratch = Scratch::new(lanes.dtype());
    for start in (0..lanes.len()).step_by(most * len) {
        let count = most.min((lanes.len() - start) / len);
        let width = count.next_multiple_of(WIDTH_STEP);
        let axes = [
            Axis { len, strides: [1, width as isize, 0] },
            Axis { len: count, strides: [len as isize, 1, 0] },
        ];
        match lanes.dtype().element_size() {
            4 => strided::copy::<u32>(lanes, scratch.slots(len * width), &axes, [start, 0, 0]),
            _ => strided::copy::<u64>(lanes, scratch.slots(len * width), &axes, [start, 0, 0]),
        }
        kernel(&mut scratch, Tile { len, width, count });
        strided::append(
            scratch.values(),
            &[Axis::along(count, 1), Axis::along(len, width as isize)],
            0,
            output,
        );
    }
}
