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

/// [`fold::runs`], on the best instruction set.
#[inline(never)]
fn long_runs<T: Element + Copy, F: Fold<T>, const LANES: usize>(
    source: &[T],
    taps: Taps,
    len: usize,
    target: &mut [T],
) {
    widest::<T>(
        #[inline(always)]
        || fold::runs::<T, F, LANES>(source, taps, len, target),
    );
}

/// As [`long_runs`], from the totals of 2, 4 and more taps. A maximum may take a tap twice, so it needs only the last of those.
fn by_doubling<T: Element + Copy, F: Fold<T>, const LANES: usize>(
    source: &[T],
    Taps { mut first, mut step, mut count }: Taps,
    len: usize,
    target: &mut [T],
    [level, next]: [&mut Vec<T>; 2],
) {
    let (reach, mut level_len) = ((count - 1) * step, source.len());
    if F::IS_LINEAR {
        target.fill(F::IDENTITY);
    }
    source.clone_into(level);
    loop {
        if F::IS_LINEAR && count % 2 == 1 {
            vectorized::<256, _>(
                #[inline(always)]
                || fold::merge::<T, F>(&mut target[..len], &level[first..]),
            );
            first += step;
        }
        if count == 1 {
            break;
        }
        level_len -= step;
        long_runs::<T, F, LANES>(
            level,
            Taps { first: 0, step, count: 2 },
            level_len,
            scratch(next, level_len + LANES),
        );
        std::mem::swap(level, next);
        (step, count) = (2 * step, count / 2);
    }
    if !F::IS_LINEAR {
        let last = reach - (source.len() - level_len);
        long_runs::<T, F, LANES>(level, Taps { first: 0, step: last, count: 2 }, len, target);
    }
}

impl Pass {
    pub fn forward(slide: Slide, inner: usize) -> Self {
        let (input, interior) = (slide.input, slide.interior().len());
        let is_dense = match inner {
            ..8 => input / 8 <= interior,
            8..32 => slide.stride == 1 && input / 2 <= interior,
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
        let Range { start, end } = skipped;
        let after = move |window: usize| if window == start { end } else { window };
        if after(0) == slide.output {
            return;
        }
        let interior = slide.interior();
        widest::<T>(
            #[inline(always)]
            move || {
                // Local copies stay in registers.
                let (slide, inner, source, target) = (slide, inner, source, target);
                let (from, to) = (slide.input * inner, slide.output * inner);
                // Single elements overwrite nothing, so one window is taken in all the lines together.
                let (passes, lines_each) = if inner == 1 { (1, lines) } else { (lines, 1) };
                for line in 0..passes {
                    let mut window = after(0);
                    while window < slide.output {
                        let (position, count) = if interior.contains(&window) {
                            (slide.position(window, 0) as usize, slide.size)
                        } else {
                            slide.taps(window)
                        };
                        // A dilation that is longer than the input could overflow here.
                        let step = if count > 1 { slide.dilation * inner } else { 0 };
                        let taps = Taps { first: line * from + position * inner, step, count };
                        let target = &mut target[line * to + window * inner..];
                        if inner > 1 {
                            fold::runs::<T, F, LANES>(source, taps, inner, target);
                        } else {
                            fold::in_lines::<T, F, LANES>(source, taps, lines_each, [from, to], target);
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
            by_doubling::<T, F, LANES>(&source[..whole], taps, len, dense, [level, next]);
        } else {
            long_runs::<T, F, LANES>(source, taps, len, dense);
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
