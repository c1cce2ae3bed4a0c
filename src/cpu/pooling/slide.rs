//! Which taps of which windows fall on the input, along one axis.

use std::ops::Range;

use crate::backend::window::WindowAxis;

/// Of the positions `first + k * step` for `k` below `count`, the numbers of those in `0..len`.
#[inline(always)]
pub(super) fn within(first: isize, step: usize, count: usize, len: usize) -> Range<usize> {
    let steps_to = |position: isize| match (position - first).max(0) as usize {
        distance if step == 1 || distance == 0 => distance,
        distance => distance.div_ceil(step),
    };
    let last = first + (count as isize - 1) * step as isize;
    let end = if last < len as isize { count } else { steps_to(len as isize) };
    steps_to(0).min(end)..end
}

/// As [`WindowAxis`], except that the first window may also start inside the input.
#[derive(Clone, Copy)]
pub(super) struct Slide {
    pub input: usize,
    pub output: usize,
    pub size: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The position of the first window's first tap.
    pub start: isize,
}

impl Slide {
    pub fn of(WindowAxis { input, output, size, stride, dilation, pad }: WindowAxis) -> Self {
        Self { input, output, size, stride, dilation, start: -(pad as isize) }
    }

    /// The distance from a window's first tap to its last.
    #[inline(always)]
    pub fn reach(&self) -> usize {
        (self.size - 1) * self.dilation
    }

    #[inline(always)]
    pub fn position(&self, window: usize, tap: usize) -> isize {
        self.start + (window * self.stride + tap * self.dilation) as isize
    }

    /// The position of the first of a window's taps that fall on the input, and how many do.
    #[inline(always)]
    pub fn taps(&self, window: usize) -> (usize, usize) {
        let taps = within(self.position(window, 0), self.dilation, self.size, self.input);
        if taps.is_empty() { (0, 0) } else { (self.position(window, taps.start) as usize, taps.len()) }
    }

    /// The windows in which this tap falls on the input.
    pub fn windows_with(&self, tap: usize) -> Range<usize> {
        within(self.position(0, tap), self.stride, self.output, self.input)
    }

    /// The windows that hold no padding.
    pub fn interior(&self) -> Range<usize> {
        within(self.start, self.stride, self.output, self.input.saturating_sub(self.reach()))
    }

    /// The windows that overlap some positions of the input.
    pub fn windows_over(&self, positions: Range<usize>) -> Range<usize> {
        let last_tap = self.position(0, self.size - 1) - positions.start as isize;
        within(last_tap, self.stride, self.output, positions.len() + self.reach())
    }

    /// The positions of the input that some windows span. There is at least one window.
    pub fn positions_under(&self, windows: Range<usize>) -> Range<usize> {
        let clamp = |position: isize| position.clamp(0, self.input as isize) as usize;
        clamp(self.position(windows.start, 0))..clamp(self.position(windows.end - 1, self.size - 1) + 1)
    }

    /// The passage of only some windows, over only some positions.
    pub fn part(&self, windows: &Range<usize>, positions: &Range<usize>) -> Self {
        let start = self.position(windows.start, 0) - positions.start as isize;
        Self { input: positions.len(), output: windows.len(), start, ..*self }
    }

    /// At stride 1, the windows that hold each input position form a window over the outputs.
    pub fn reversed(&self) -> Self {
        Self { input: self.output, output: self.input, start: -self.position(0, self.size - 1), ..*self }
    }
}
