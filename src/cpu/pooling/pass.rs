//! Pooling along one axis of a block `[lines, length, inner]`, or its transpose.

use std::ops::Range;

use super::fold::{self, Fold, Taps};
use super::planes::scratch;
use super::slide::Slide;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::strided;
use crate::dtype::Element;
use crate::storage::Slice;
use crate::storage::nest::{Axes, Axis, Nest};

/// Windows with more taps than this are built up by doubling, in a time that grows with the logarithm of their size.
const FEW_TAPS: usize = 16;

/// The method depends only on the whole problem, and fixes the order of each sum. So no result depends on the blocks.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Combines the taps of one window at a time.
    ByWindow,
    /// Places a window at every element of the block, in one long loop, and keeps those that are wanted. It fills the registers
    /// when `inner` is short. Windows that hold padding go one at a time.
    Dense,
    /// The transpose: adds each window's value at its taps.
    ScatterByWindow,
    /// The transpose, a tap at a time, for when there are more windows than taps.
    ScatterByTap,
}

#[derive(Clone, Copy)]
pub(super) struct Pass {
    slide: Slide,
    inner: usize,
    method: Method,
}

/// Plain loops are compiled for AVX-512 only in `f32`, and 64-bit integers only for the baseline.
#[inline(always)]
fn widest<T: Element>(body: impl FnOnce()) {
    if const { T::DTYPE.is_float() && size_of::<T>() == 4 } {
        vectorized::<512, _>(body);
    } else if const { T::DTYPE.is_float() || size_of::<T>() == 1 } {
        vectorized::<256, _>(body);
    } else {
        body();
    }
}

#[inline(never)]
fn merge<T: Element + Copy, F: Fold<T>>(target: &mut [T], source: &[T]) {
    vectorized::<256, _>(
        #[inline(always)]
        || fold::merge::<T, F>(target, source),
    );
}

/// Combines the runs at the taps, from the totals of 1, 2, 4 and more of them.
fn by_doubling<T: Element + Copy, F: Fold<T>>(
    source: &[T],
    taps: Taps,
    target: &mut [T],
    [level, next]: [&mut Vec<T>; 2],
) {
    let Taps { mut first, mut step, mut count } = taps;
    target.fill(F::IDENTITY);
    source.clone_into(level);
    loop {
        if count % 2 == 1 {
            merge::<T, F>(target, &level[first..]);
            first += step;
        }
        if count == 1 {
            return;
        }
        level[..level.len() - step].clone_into(next);
        merge::<T, F>(next, &level[step..]);
        std::mem::swap(level, next);
        (step, count) = (2 * step, count / 2);
    }
}

impl Pass {
    pub fn forward(slide: Slide, inner: usize) -> Self {
        let (input, interior) = (slide.input, slide.interior().len());
        let is_dense = match inner {
            ..8 => input / 8 <= interior,
            ..32 => slide.stride == 1 && input / 2 <= interior,
            _ => slide.size / FEW_TAPS > slide.stride && input / 4 <= interior,
        };
        Self { slide, inner, method: if is_dense { Method::Dense } else { Method::ByWindow } }
    }

    pub fn transposed(slide: Slide, inner: usize) -> Self {
        let method = match inner {
            _ if slide.stride == 1 && slide.output > 1 => return Self::forward(slide.reversed(), inner),
            1 if slide.size < slide.output.min(FEW_TAPS) => Method::ScatterByTap,
            _ => Method::ScatterByWindow,
        };
        Self { slide, inner, method }
    }

    fn scatters(&self) -> bool {
        matches!(self.method, Method::ScatterByWindow | Method::ScatterByTap)
    }

    /// How many rows of results a band should have, so that it shares little of its source with the next.
    pub fn least_band(&self) -> usize {
        let Self { slide, .. } = self;
        let overlap = if self.scatters() { slide.reach() + 1 } else { slide.reach() / slide.stride };
        overlap.saturating_mul(if self.method == Method::Dense { 4 } else { 1 }).max(1)
    }

    /// The pass that gives only some rows of results, and the rows of the source that it takes.
    pub fn band(&self, rows: Range<usize>) -> (Self, Range<usize>) {
        let (slide, sources) = if self.scatters() {
            let windows = self.slide.windows_over(rows.clone());
            (self.slide.part(&windows, &rows), windows)
        } else {
            let positions = self.slide.positions_under(rows.clone());
            (self.slide.part(&rows, &positions), positions)
        };
        (Self { slide, ..*self }, sources)
    }

    /// `target` has room for `LANES` elements after its results, and `source` may have more than its own.
    pub fn run<T: Element + Copy, F: Fold<T>, const LANES: usize>(
        &self,
        lines: usize,
        source: &[T],
        target: &mut [T],
        spare: &mut [Vec<T>; 3],
    ) {
        // Only a sum has a transpose.
        if const { F::IS_LINEAR } && self.scatters() {
            return self.scatter::<T, F>(lines, source, target);
        }
        let skipped = if self.method == Method::Dense { self.slide.interior() } else { 0..0 };
        self.by_window::<T, F, LANES>(lines, skipped.clone(), source, target);
        if !skipped.is_empty() {
            self.dense::<T, F, LANES>(lines, skipped, source, target, spare);
        }
    }

    /// The results are written in order, since a short run may overwrite what follows it.
    fn by_window<T: Element + Copy, F: Fold<T>, const LANES: usize>(
        &self,
        lines: usize,
        skipped: Range<usize>,
        source: &[T],
        target: &mut [T],
    ) {
        let Self { slide, inner, .. } = *self;
        let after = |window: usize| if window == skipped.start { skipped.end } else { window };
        if after(0) == slide.output {
            return;
        }
        widest::<T>(
            #[inline(always)]
            || {
                for line in 0..lines {
                    let mut window = after(0);
                    while window < slide.output {
                        let ((position, count), at) =
                            (slide.taps(window), (line * slide.output + window) * inner);
                        let first = (line * slide.input + position) * inner;
                        // A dilation that is longer than the input could overflow here.
                        let taps =
                            Taps { first, step: if count > 1 { slide.dilation * inner } else { 0 }, count };
                        if inner > 1 {
                            fold::runs::<T, F, LANES>(source, taps, inner, &mut target[at..]);
                        } else if taps.step == 1 && count >= 2 * LANES {
                            target[at] = fold::run::<T, F, LANES>(&source[first..first + count]);
                        } else {
                            target[at] = fold::in_order::<T, F>(source, taps);
                        }
                        window = after(window + 1);
                    }
                }
            },
        );
    }

    fn dense<T: Element + Copy, F: Fold<T>, const LANES: usize>(
        &self,
        lines: usize,
        windows: Range<usize>,
        source: &[T],
        target: &mut [T],
        [dense, level, next]: &mut [Vec<T>; 3],
    ) {
        let Self { slide, inner, .. } = *self;
        let (whole, step) = (lines * slide.input * inner, slide.dilation * inner);
        let (len, taps) = (whole - slide.reach() * inner, Taps { first: 0, step, count: slide.size });
        let dense = scratch(dense, len + LANES);
        if slide.size > FEW_TAPS {
            by_doubling::<T, F>(&source[..whole], taps, &mut dense[..len], [level, next]);
        } else {
            widest::<T>(
                #[inline(always)]
                || fold::runs::<T, F, LANES>(source, taps, len, dense),
            );
        }
        let origin = [slide.position(windows.start, 0) as usize * inner, windows.start * inner, 0];
        let mut nest = Nest { axes: Axes::new(), origin };
        let stride = slide.stride.min(slide.input);
        for (len, [from, to]) in [(lines, [slide.input, slide.output]), (windows.len(), [stride, 1])] {
            nest.push(Axis { len, strides: [(from * inner) as isize, (to * inner) as isize, 0] });
        }
        nest.push(Axis { len: inner, strides: [1, 1, 0] });
        strided::copy(Slice::new(dense), target, &nest.axes, origin);
    }

    fn scatter<T: Element + Copy, F: Fold<T>>(&self, lines: usize, source: &[T], target: &mut [T]) {
        let Self { slide, inner, .. } = *self;
        let (from, to) = (slide.output * inner, slide.input * inner);
        target[..lines * to].fill(F::IDENTITY);
        if self.method == Method::ScatterByTap {
            for tap in 0..slide.size {
                let windows = slide.windows_with(tap);
                let first = slide.position(windows.start, tap) as usize;
                for line in (0..lines).filter(|_| !windows.is_empty()) {
                    let (values, totals) =
                        (&source[line * from..][windows.clone()], &mut target[line * to + first..]);
                    for (window, &value) in values.iter().enumerate() {
                        totals[window * slide.stride] = F::combine(totals[window * slide.stride], value);
                    }
                }
            }
            return;
        }
        vectorized::<256, _>(
            #[inline(always)]
            || {
                for window in 0..slide.output {
                    let (position, count) = slide.taps(window);
                    for line in 0..lines {
                        let values = &source[line * from + window * inner..][..inner];
                        let totals = &mut target[line * to + position * inner..];
                        if let ([value], 1) = (values, slide.dilation) {
                            totals[..count].iter_mut().for_each(|total| *total = F::combine(*total, *value));
                            continue;
                        }
                        for tap in 0..count {
                            fold::merge::<T, F>(&mut totals[tap * slide.dilation * inner..], values);
                        }
                    }
                }
            },
        );
    }
}
