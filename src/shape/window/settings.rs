//! The settings of a window as numbers, and the run-time checks of the lengths that they give.

use crate::error::{Result, ensure};

#[derive(Clone, Copy)]
pub struct Settings {
    /// An op along fewer axes reads the first ones.
    pub axes: [AxisSettings; 3],
    pub groups: usize,
    pub ceil: bool,
    pub exclude_pad: bool,
}

#[derive(Clone, Copy)]
pub struct AxisSettings {
    pub size: usize,
    pub stride: usize,
    pub dilation: usize,
    pub pad: Padding,
    pub output_pad: usize,
}

#[derive(Clone, Copy)]
pub enum Padding {
    Same,
    /// Before and after.
    Sides(usize, usize),
}

/// A window's passage along one axis. A transposed convolution goes from its `output` to its `input`.
pub(crate) struct Passage {
    pub input: usize,
    pub output: usize,
    pub before: usize,
    pub after: usize,
}

/// Lengths are worked out in this type, where the product of two settings cannot overflow.
type Wide = i128;

const LIMIT: Wide = isize::MAX as Wide;

impl AxisSettings {
    /// The stride, and the length from the window's first tap to its last.
    fn stride_and_extent(&self) -> Result<(Wide, Wide)> {
        let Self { size, stride, dilation, .. } = *self;
        for (name, value) in [("size", size), ("stride", stride), ("dilation", dilation)] {
            ensure!(value > 0, Value, "the window's {name} must be at least 1, but is 0");
        }
        let extent = (size as Wide - 1).saturating_mul(dilation as Wide);
        ensure!(extent < LIMIT, Value, "a window of size {size} and dilation {dilation} is too large");
        Ok((stride as Wide, extent + 1))
    }

    /// The padding before and after. `needed` is what `same` has to add in all.
    fn sides(&self, needed: Wide) -> (Wide, Wide) {
        match self.pad {
            Padding::Same => (needed.max(0) / 2, (needed.max(0) + 1) / 2),
            Padding::Sides(before, after) => (before as Wide, after as Wide),
        }
    }

    /// Checks that the kernels can compute every position in an `isize`.
    fn passage(&self, input: Wide, output: Wide, (before, after): (Wide, Wide)) -> Result<Passage> {
        let Self { size, stride, dilation, .. } = *self;
        // A step that is never taken may have any length.
        let reach = |count: Wide, step: usize| if count > 1 { count.saturating_mul(step as Wide) } else { 1 };
        let last = reach(output, stride).saturating_add(reach(size as Wide, dilation) + before);
        ensure!(
            last.max(input + before + after) <= LIMIT,
            Value,
            "positions overflow with a size of {size}, a stride of {stride}, a dilation of {dilation} and padding of \
             ({before}, {after})"
        );
        Ok(Passage {
            input: input as usize,
            output: output as usize,
            before: before as usize,
            after: after as usize,
        })
    }

    /// For a convolution or a pool along the input's `axis`, whose length is `len`.
    pub(crate) fn slide(&self, axis: usize, len: usize, ceil: bool) -> Result<Passage> {
        let ((stride, extent), len) = (self.stride_and_extent()?, len as Wide);
        let rounded_up = |length: Wide| (length + stride - 1) / stride;
        let (before, after) = self.sides((rounded_up(len) - 1) * stride + extent - len);
        if let Padding::Same = self.pad {
            return self.passage(len, rounded_up(len), (before, after));
        }
        let room = (len + before + after + stride - extent).max(0);
        let output = (room / stride).max(if ceil { rounded_up(room.min(len + before)) } else { 0 });
        ensure!(
            output > 0,
            Shape,
            "a window of size {} and dilation {} does not fit axis {axis}, of length {len} with padding of \
             ({before}, {after})",
            self.size,
            self.dilation
        );
        self.passage(len, output, (before, after))
    }

    /// As [`Self::slide`], for a transposed convolution.
    pub(crate) fn spread(&self, axis: usize, len: usize) -> Result<Passage> {
        let ((stride, extent), len) = (self.stride_and_extent()?, len as Wide);
        let (before, after) = self.sides(extent - stride);
        if let Padding::Same = self.pad {
            return self.passage(len * stride, len, (before, after));
        }
        let Self { dilation, output_pad, .. } = *self;
        ensure!(
            output_pad < self.stride.max(dilation),
            Value,
            "output_pad is {output_pad}, but must be less than the stride, {stride}, or the dilation, {dilation}"
        );
        ensure!(len > 0, Shape, "axis {axis} of the input is empty");
        let whole = (len - 1) * stride + extent + output_pad as Wide;
        ensure!(
            whole > before + after,
            Shape,
            "padding of ({before}, {after}) leaves nothing of the {whole} positions along axis {axis} of the result"
        );
        self.passage(whole - before - after, len, (before, after))
    }
}
