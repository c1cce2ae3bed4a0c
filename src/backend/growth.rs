//! Growing an array along an axis, into spare capacity.
//!
//! An array that has grown is the first part, along that axis, of a larger row-major one. Its layout and the length of its
//! buffer tell how much room is left, so nothing else records the capacity. Only the sole user of a buffer may use that room.

use super::{Array, Primitives};
use crate::storage::{Dims, Layout};

impl<B: Primitives> Array<B> {
    /// This array's layout with `extra` more positions along `axis`, if those are in the buffer and overlap no element.
    pub(crate) fn grown_in_place(&self, axis: usize, extra: usize) -> Option<Layout> {
        if self.len() == 0 {
            return None;
        }
        let mut grown = self.layout.clone();
        grown.dims[axis] += extra;
        // How many elements the axes so far reach over.
        let mut reach = 1usize;
        for (k, (&len, stride)) in grown.dims.iter().zip(&mut grown.strides).enumerate().rev() {
            if self.dims()[k] == 1 {
                *stride = isize::try_from(reach).ok()?;
            }
            let step =
                usize::try_from(*stride).ok().filter(|&step| step == reach || (k < axis && step > reach))?;
            reach = step.checked_mul(len - 1)?.checked_add(reach)?;
        }
        (grown.offset.checked_add(reach)? <= B::footprint(&self.buffer, self.dtype).len).then_some(grown)
    }

    /// The shape to allocate when there is no room for `extra` more positions. Half as much again makes the copies add
    /// up to three times the final length.
    pub(crate) fn capacity_for(&self, axis: usize, extra: usize) -> Dims {
        let mut dims = self.layout.dims.clone();
        let needed = dims[axis] + extra;
        dims[axis] = needed.saturating_add(needed / 2);
        dims
    }
}
