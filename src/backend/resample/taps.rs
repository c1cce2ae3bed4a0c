//! The resizing of one axis as a banded matrix, which every backend applies.

use std::ops::Range;

use super::{Filter, Interpolation, Method};
use crate::error::{Result, error};

/// Each result along an axis is a weighted sum of a run of neighbouring elements.
pub struct Taps<T = f64> {
    pub runs: Vec<Run>,
    pub weights: Vec<T>,
}

/// The `len` elements from `start`, whose weights begin at `first_weight`.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: usize,
    pub len: usize,
    pub first_weight: usize,
}

impl Run {
    #[inline(always)]
    pub fn end(self) -> usize {
        self.start + self.len
    }

    #[inline(always)]
    pub fn weights(self) -> Range<usize> {
        self.first_weight..self.first_weight + self.len
    }
}

fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(len)
        .map_err(|_| error!(Memory, "not enough memory for a table of {len} weights"))?;
    Ok(list)
}

impl Method {
    /// The one element that each result takes, if the filter picks one.
    pub fn picks(self, from: usize, to: usize) -> Option<impl Iterator<Item = usize>> {
        let half_steps = match self.filter {
            Filter::Nearest => 1,
            Filter::LegacyNearest => 0,
            Filter::Linear | Filter::Cubic | Filter::Area => return None,
        };
        // Where a result lies on the line between two elements, PyTorch's rounding in `f32` decides. Along a longer axis
        // than this, that rounding could be far off.
        let (is_short, step) = (from.max(to) <= 1 << 16, from as f32 / to as f32);
        Some((0..to).map(move |at| match 2 * at + half_steps {
            halves if is_short => (from - 1).min((0.5 * halves as f32 * step) as usize),
            halves => ratio(halves, from, 2 * to).0,
        }))
    }

    /// The distance between results, in elements.
    fn step(self, from: usize, to: usize) -> f64 {
        match to {
            _ if !self.align_corners => from as f64 / to as f64,
            1 => 0.0,
            _ => (from - 1) as f64 / (to - 1) as f64,
        }
    }
}

/// `a * b / divisor` rounded down, and whether it was whole.
fn ratio(a: usize, b: usize, divisor: usize) -> (usize, bool) {
    let (product, divisor) = (a as u128 * b as u128, divisor as u128);
    ((product / divisor) as usize, product.is_multiple_of(divisor))
}

impl Taps {
    /// Takes `from` elements to `to` results. Neither is zero.
    pub fn new(method: Method, from: usize, to: usize) -> Result<Self> {
        let (step, is_cubic) = (method.step(from, to), method.filter == Filter::Cubic);
        let width = if is_cubic { 4.0 } else { 2.0 };
        let most = match method.filter {
            _ if from == to => 1,
            Filter::Nearest | Filter::LegacyNearest => 1,
            Filter::Area => from / to + 2,
            _ if method.antialias => (width * step.max(1.0) + 1.0) as usize,
            _ => width as usize,
        };
        let mut taps = Self { runs: reserved(to)?, weights: reserved(to.saturating_mul(most.min(from)))? };
        if from == to {
            (0..to).for_each(|at| taps.push(at, |weights| weights.push(1.0)));
        } else if let Some(picks) = method.picks(from, to) {
            picks.for_each(|at| taps.push(at, |weights| weights.push(1.0)));
        } else if method.filter == Filter::Area {
            (0..to).for_each(|at| taps.push_mean(at, from, to));
        } else if method.antialias {
            let filter = if is_cubic { catmull_rom } else { triangle };
            (0..to).for_each(|at| {
                taps.push_filtered((at as f64 + 0.5) * step, step.max(1.0), width, filter, from)
            });
        } else {
            let interpolation = if is_cubic { Interpolation::Cubic } else { Interpolation::Linear };
            let shift = if method.align_corners { 0.0 } else { 0.5 };
            (0..to).for_each(|at| {
                taps.push_interpolated((at as f64 + shift) * step - shift, interpolation, from)
            });
        }
        Ok(taps)
    }

    /// Adds a run, less any zeros at its ends, so that an infinity or a NaN there does not spread.
    fn push(&mut self, start: usize, append: impl FnOnce(&mut Vec<f64>)) {
        let first_weight = self.weights.len();
        append(&mut self.weights);
        let is_zero = |weight: &&f64| **weight == 0.0;
        let trailing = self.weights[first_weight..].iter().rev().take_while(is_zero).count();
        self.weights.truncate(self.weights.len() - trailing);
        let leading = self.weights[first_weight..].iter().take_while(is_zero).count();
        if leading > 0 {
            self.weights.drain(first_weight..first_weight + leading);
        }
        self.runs.push(Run { start: start + leading, len: self.weights.len() - first_weight, first_weight });
    }

    /// The mean of all the elements that a result overlaps.
    fn push_mean(&mut self, at: usize, from: usize, to: usize) {
        let (start, (end, is_whole)) = (ratio(at, from, to).0, ratio(at + 1, from, to));
        let len = end + usize::from(!is_whole) - start;
        self.push(start, |weights| weights.extend(std::iter::repeat_n(1.0 / len as f64, len)));
    }

    /// As Pillow: the filter is stretched, cut off at the edges, and scaled to a sum of 1.
    fn push_filtered(&mut self, centre: f64, stretch: f64, width: f64, filter: fn(f64) -> f64, from: usize) {
        let reach = 0.5 * width * stretch;
        let (start, end) = ((centre - reach + 0.5) as usize, from.min((centre + reach + 0.5) as usize));
        self.push(start, |weights| {
            let (first, shrink) = (weights.len(), stretch.recip());
            weights.extend((start..end).map(|at| filter(((at as f64 + 0.5 - centre) * shrink).abs())));
            let share = weights[first..].iter().sum::<f64>().recip();
            weights[first..].iter_mut().for_each(|weight| *weight *= share);
        });
    }

    /// The neighbours beyond an edge give their weights to the element at it.
    fn push_interpolated(&mut self, position: f64, interpolation: Interpolation, from: usize) {
        // The position is above -1, so this rounds it down without a call to `floor`.
        let base = (position + 1.0) as isize - 1;
        let (past, first) = (position - base as f64, base - interpolation.lead() as isize);
        let polynomials = interpolation.polynomials();
        let weights = polynomials.iter().map(|[a, b, c, d]| ((d * past + c) * past + b) * past + a);
        // Nearly every result is clear of the edges, and between two elements.
        if first >= 0 && first as usize + polynomials.len() <= from && past != 0.0 {
            self.runs.push(Run {
                start: first as usize,
                len: polynomials.len(),
                first_weight: self.weights.len(),
            });
            return self.weights.extend(weights);
        }
        let (place, mut merged) =
            (|k: usize| (first + k as isize).clamp(0, from as isize - 1) as usize, [0.0; 4]);
        weights.enumerate().for_each(|(k, weight)| merged[place(k) - place(0)] += weight);
        let len = place(polynomials.len() - 1) - place(0) + 1;
        self.push(place(0), |weights| weights.extend(merged.into_iter().take(len)));
    }

    /// The taps that take the results' gradients back to the `from` elements. Some of their runs may be empty.
    pub fn transposed(&self, from: usize) -> Result<Self> {
        let mut runs = reserved(from)?;
        runs.resize(from, Run { start: 0, len: 0, first_weight: 0 });
        for (at, run) in self.runs.iter().enumerate() {
            for back in &mut runs[run.start..run.end()] {
                back.start = if back.len == 0 { at } else { back.start };
                back.len = at + 1 - back.start;
            }
        }
        let (mut count, mut latest) = (0, 0);
        for back in &mut runs {
            latest = if back.len == 0 { latest } else { back.start };
            (back.start, back.first_weight) = (latest, count);
            count += back.len;
        }
        let mut weights = reserved(count)?;
        weights.resize(count, 0.0);
        for (at, run) in self.runs.iter().enumerate() {
            for (back, &weight) in runs[run.start..].iter().zip(&self.weights[run.weights()]) {
                weights[back.first_weight + at - back.start] = weight;
            }
        }
        Ok(Self { runs, weights })
    }

    pub fn convert<T>(self, convert: impl Fn(f64) -> T) -> Taps<T> {
        Taps { runs: self.runs, weights: self.weights.into_iter().map(convert).collect() }
    }
}

impl<T> Taps<T> {
    /// How many of the latest elements must be at hand, if they are read in order and the runs are taken in order.
    pub fn reach(&self) -> usize {
        let reaches = self.runs.iter().scan(0, |end, run| {
            *end = run.end().max(*end);
            Some(*end - run.start)
        });
        reaches.max().unwrap_or(0)
    }
}

fn triangle(distance: f64) -> f64 {
    (1.0 - distance).max(0.0)
}

/// Keys's cubic with `a = -0.5`.
fn catmull_rom(distance: f64) -> f64 {
    match distance {
        ..1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
        ..2.0 => -0.5 * (distance - 1.0) * (distance - 2.0) * (distance - 2.0),
        _ => 0.0,
    }
}
