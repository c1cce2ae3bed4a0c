//! The elements around some points of a grid, and their weights.

use num_traits::Float;

use super::registers::{Source, lanes};
use crate::backend::resample::{Interpolation, Outside, Sampling};
use crate::cpu::machine::isa::dispatch;
use crate::math::{Lane, Vector};

/// How many points are taken at a time.
pub(super) const POINTS: usize = 64;

/// One neighbour of each point: how far it lies from an image's start, and its weight. One that is beyond the edge has a
/// weight of zero, and the offset of some element.
#[derive(Clone, Copy)]
pub(super) struct Neighbour<T> {
    pub(super) offsets: [isize; POINTS],
    pub(super) weights: [T; POINTS],
}

/// An axis of the images.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) stride: isize,
}

pub(super) struct Neighbours<'a, T> {
    of: Sampling,
    /// In the order of a point's coordinates.
    axes: &'a [Axis],
    all: Vec<Neighbour<T>>,
    /// The neighbours along one axis.
    along: Vec<Neighbour<T>>,
}

impl<'a, T: Lane + Float> Neighbours<'a, T> {
    pub(super) fn new(of: Sampling, axes: &'a [Axis]) -> Self {
        let (blank, width) = (
            Neighbour { offsets: [0; POINTS], weights: [T::default(); POINTS] },
            of.interpolation.polynomials().len(),
        );
        Self { of, axes, all: vec![blank; width.pow(axes.len() as u32)], along: vec![blank; width] }
    }

    /// Takes the coordinates of up to [`POINTS`] points.
    pub(super) fn find(&mut self, points: &[T]) -> &[Neighbour<T>] {
        let (mut coordinates, mut count) = ([T::default(); POINTS], 1);
        for (which, &axis) in self.axes.iter().enumerate() {
            if self.axes.len() == 2 {
                pick::<T, 2>(points, which, &mut coordinates);
            } else {
                pick::<T, 3>(points, which, &mut coordinates);
            }
            let found = if which == 0 { &mut self.all[..self.along.len()] } else { &mut self.along };
            along_axis(self.of, self.of.derivatives[which], axis, &coordinates, found);
            if which > 0 {
                outer_product(&mut self.all, count, &self.along);
            }
            count *= self.along.len();
        }
        &self.all
    }
}

/// One coordinate of each point. With `N` a constant, the loop vectorises.
fn pick<T: Lane, const N: usize>(points: &[T], which: usize, coordinates: &mut [T; POINTS]) {
    coordinates
        .iter_mut()
        .zip(points.as_chunks::<N>().0)
        .for_each(|(coordinate, point)| *coordinate = point[which]);
}

/// Replaces the first `count` neighbours with each of them moved by each of `along`.
fn outer_product<T: Lane>(all: &mut [Neighbour<T>], count: usize, along: &[Neighbour<T>]) {
    let (first, rest) = all.split_at_mut(count);
    dispatch!(_ => {
        for (results, step) in rest.chunks_mut(count).zip(&along[1..]) {
            for (result, from) in results.iter_mut().zip(&*first) {
                for point in 0..POINTS {
                    result.offsets[point] = from.offsets[point] + step.offsets[point];
                    result.weights[point] = from.weights[point] * step.weights[point];
                }
            }
        }
        for result in first {
            for point in 0..POINTS {
                result.offsets[point] += along[0].offsets[point];
                result.weights[point] *= along[0].weights[point];
            }
        }
    });
}

/// A coordinate that is NaN gets weights of NaN.
fn along_axis<T: Lane + Float>(
    of: Sampling,
    derivatives: u8,
    axis: Axis,
    coordinates: &[T; POINTS],
    found: &mut [Neighbour<T>],
) {
    let (mut polynomials, edges) = ([[0.0; 4]; 4], Edges::new(axis.len, of.align_corners));
    polynomials[..found.len()].copy_from_slice(of.interpolation.polynomials());
    for _ in 0..derivatives {
        polynomials = polynomials.map(|[_, b, c, d]| [b, 2.0 * c, 3.0 * d, 0.0]);
    }
    let polynomials = polynomials.map(|terms| terms.map(T::narrow));
    let mut places = [[T::default(); POINTS]; 4];
    dispatch!(isa => {
        let lanes = lanes::<T, _>(isa);
        for first in (0..POINTS).step_by(lanes) {
            let coordinate = <T as Source>::load(isa, &coordinates[first..][..lanes]);
            let (position, slope) = edges.position(of, coordinate);
            let base = if of.interpolation == Interpolation::Nearest { position.round_ties_even() } else { position.floor() };
            let (past, mut factor) = (position - base, position.constant(1.0));
            let base = base - base.splat(T::POSITIONS[of.interpolation.lead()]);
            for _ in 0..derivatives {
                factor = factor * slope;
            }
            for (k, neighbour) in found.iter_mut().enumerate() {
                let [a, b, c, d] = polynomials[k];
                let mut weight = (((past * past.splat(d) + past.splat(c)) * past + past.splat(b)) * past + past.splat(a)) * factor;
                let mut place = base + base.splat(T::POSITIONS[k]);
                match of.outside {
                    Outside::Zeros => weight = weight.only(!place.below(0.0) & !place.above(edges.last)),
                    Outside::Border => {}
                    Outside::Reflection => place = edges.reflect(place).0,
                }
                weight.store(&mut neighbour.weights[first..][..lanes]);
                place.only(place.above(0.0)).at_most(place.constant(edges.last)).store(&mut places[k][first..][..lanes]);
            }
        }
        // Adding this to a small whole number leaves that number in the low bits, which converts it in vectors.
        let shift = (1u64 << 52) as f64;
        for (neighbour, places) in found.iter_mut().zip(&places) {
            for (offset, place) in neighbour.offsets.iter_mut().zip(places) {
                let index = ((place.widen() + shift).to_bits() - shift.to_bits()).min(axis.len as u64 - 1);
                *offset = index as isize * axis.stride;
            }
        }
    });
}

/// Where the coordinates -1 and 1 lie along an axis, counted in elements.
#[derive(Clone, Copy)]
struct Edges {
    low: f64,
    span: f64,
    /// The position of the last element.
    last: f64,
}

impl Edges {
    fn new(len: usize, align_corners: bool) -> Self {
        let last = (len - 1) as f64;
        if align_corners {
            Self { low: 0.0, span: last, last }
        } else {
            Self { low: -0.5, span: last + 1.0, last }
        }
    }

    /// The position that a coordinate reads, and its derivative.
    #[inline(always)]
    fn position<V: Vector>(self, of: Sampling, coordinate: V) -> (V, V) {
        let (mut position, mut slope) =
            ((coordinate + 1.0) * (0.5 * self.span) + self.low, coordinate.constant(0.5 * self.span));
        if of.outside == Outside::Reflection {
            let (reflected, sign) = self.reflect(position);
            (position, slope) = (reflected, slope * sign);
        }
        // The cubic pads each neighbour, not the point. From three elements out, all of them are padding.
        let margin =
            if of.outside == Outside::Zeros || of.interpolation == Interpolation::Cubic { 3.0 } else { 0.0 };
        let [low, high] = [position.constant(-margin), position.constant(self.last + margin)];
        (position.at_least(low).at_most(high), slope.only(low.lt(position) & position.lt(high)))
    }

    /// Folds a position back between the edges, and gives the sign of its derivative.
    #[inline(always)]
    fn reflect<V: Vector>(self, position: V) -> (V, V) {
        let (one, signed) = (position.constant(1.0), position - self.low);
        if self.span == 0.0 {
            return (position * 0.0, one);
        }
        let (period, distance) = (position.constant(2.0 * self.span), signed.abs());
        let rest = distance - (distance / period).floor() * period;
        let is_back = rest.above(self.span);
        ((period - rest).when(is_back, rest) + self.low, (-one).when(is_back, one).times_sign(signed))
    }
}
