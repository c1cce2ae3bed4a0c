//! Normalisation by channel, and its gradients.
//!
//! Each op sums over its cells, works out each cell's coefficients in `f64`, and applies them in one more pass. Values that
//! this cannot take, since they are not finite or their squares leave the range, go to the composed form.

mod cells;
mod moments;

use smallvec::smallvec;

use self::cells::{Cells, Map, Operands};
use self::moments::{Moments, Slab};
use crate::backend::channel_norm::{ChannelNormOp, Over, compose};
use crate::backend::{Array, Cpu, Outputs};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;

/// About how many elements of separate samples are normalised at a time, so that the second pass finds them in the cache.
const SLAB: usize = 3 << 16;

pub(super) fn run(op: ChannelNormOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let results = with_dtype!(inputs[0].dtype, T in [F32 F64] => run_as::<T>(op, inputs))?;
    results.map_or_else(|| compose(op, inputs), Ok)
}

fn run_as<T: Lane>(op: ChannelNormOp, inputs: &[&Array<Cpu>]) -> Result<Option<Outputs<Cpu>>> {
    let vector = |operand: usize| -> Vec<T> { inputs[operand].elements().copied().collect() };
    match op {
        ChannelNormOp::Affine => {
            let batch = Batch::new(inputs[0], None)?;
            let map = Map { centres: vector(1), slopes: vector(2), shifts: vector(3), gains: Vec::new() };
            let y = batch.map(Over::Batch, &mut |slab, output| {
                slab.cells.append(slab.operands, &map, output).map(|()| true)
            })?;
            Ok(y.map(|y| smallvec![y]))
        }
        ChannelNormOp::AffineBackward => {
            affine_backward(&Batch::new(inputs[1], Some(inputs[0]))?, vector(2), vector(3))
        }
        ChannelNormOp::Normalize { over, eps } => {
            normalize(&Batch::new(inputs[0], None)?, over, eps, [&vector(1), &vector(2)])
        }
        ChannelNormOp::NormalizeBackward { over, eps } => {
            normalize_backward(&Batch::new(inputs[1], Some(inputs[0]))?, over, eps, &vector(2))
        }
    }
}

/// `x` and perhaps `g`, contiguous, with their channels on axis 1 or last.
struct Batch {
    x: Array<Cpu>,
    g: Option<Array<Cpu>>,
    channel_axis: usize,
}

/// Appends the results for a slab, or returns false and appends nothing.
type Kernel<'a, T> = dyn FnMut(Slab<'_, T>, &mut Output<'_>) -> Result<bool> + 'a;

impl Batch {
    fn new(x: &Array<Cpu>, g: Option<&Array<Cpu>>) -> Result<Self> {
        let is_last = x.layout.strides[1] == 1 && x.dims()[1] > 1;
        let channel_axis = if is_last { x.rank() - 1 } else { 1 };
        let arranged = |x: &Array<Cpu>| x.clone().move_axis(1, channel_axis).contiguous();
        Ok(Self { x: arranged(x)?, g: g.map(arranged).transpose()?, channel_axis })
    }

    /// Runs `kernel` on each slab in turn. Gives `None` if it refuses one.
    fn map<T: Lane>(&self, over: Over, kernel: &mut Kernel<'_, T>) -> Result<Option<Array<Cpu>>> {
        let (samples, channels) = (self.x.dims()[0], self.x.dims()[self.channel_axis]);
        let (each, len) = (self.x.len() / samples, self.x.len() / samples / channels);
        let [x, g] = [Some(&self.x), self.g.as_ref()].map(|x| x.and_then(Array::as_slice::<T>));
        let all = Operands { x: x.expect("it was made contiguous"), g };
        let (step, mut is_done) = (if over == Over::Batch { samples } else { SLAB.div_ceil(each) }, true);
        let y = Array::build(self.x.dtype, self.x.dims(), |output| {
            for first in (0..samples).step_by(step) {
                let taken = step.min(samples - first);
                let (count, pixels, group) = match over {
                    Over::Batch => (channels, taken * len, 1),
                    Over::Groups(groups) => (taken * channels, len, channels / groups),
                };
                let cells = if self.channel_axis == 1 && len > 1 {
                    Cells::Planar { cells: count, len }
                } else {
                    Cells::Interleaved { pixels, channels }
                };
                is_done = kernel(
                    Slab { operands: all.part(first * each, taken * each), cells, count, group },
                    output,
                )?;
                if !is_done {
                    let rest = output.remaining();
                    output.writer::<T>().slots(rest);
                    break;
                }
            }
            Ok(())
        })?;
        Ok(is_done.then(|| y.move_axis(self.channel_axis, 1)))
    }
}

fn vector_of<T: Lane>(values: impl ExactSizeIterator<Item = f64>) -> Result<Array<Cpu>> {
    Array::from_iter(&[values.len()], values.map(T::narrow))
}

/// The gradient by `x`, followed by those by the gain and by the bias, from the totals of the bias's and the gain's.
fn gradients<T: Lane>(by_x: Option<Array<Cpu>>, totals: &[[f64; 2]]) -> Result<Option<Outputs<Cpu>>> {
    let [by_bias, by_gain] = [0, 1].map(|which| vector_of::<T>(totals.iter().map(|total| total[which])));
    by_x.map(|by_x| Ok(smallvec![by_x, by_gain?, by_bias?])).transpose()
}

fn are_finite(sums: &[[f64; 2]]) -> bool {
    sums.as_flattened().iter().all(|sum| sum.is_finite())
}

fn affine_backward<T: Lane>(batch: &Batch, means: Vec<T>, scales: Vec<T>) -> Result<Option<Outputs<Cpu>>> {
    let (zeros, mut totals) = (vec![T::default(); means.len()], Vec::new());
    let map = Map { centres: zeros.clone(), slopes: scales, shifts: zeros, gains: Vec::new() };
    let by_x = batch.map(Over::Batch, &mut |Slab { operands, cells, .. }, output| {
        totals = cells.sums(operands, &means)?;
        if !are_finite(&totals) || !map.slopes.iter().all(|scale| scale.widen().is_finite()) {
            return Ok(false);
        }
        let g = operands.g.expect("a backward op has a gradient");
        cells.append(Operands { x: g, g: None }, &map, output).map(|()| true)
    })?;
    gradients::<T>(by_x, &totals)
}

fn normalize<T: Lane>(
    batch: &Batch,
    over: Over,
    eps: f64,
    [gain, bias]: [&[T]; 2],
) -> Result<Option<Outputs<Cpu>>> {
    let mut statistics = None;
    let y = batch.map(over, &mut |slab, output| {
        let Some(moments) = slab.moments(eps)? else { return Ok(false) };
        let mut map = blank_map(&slab, &moments);
        let vectors = gain.chunks(slab.group).zip(bias.chunks(slab.group)).cycle();
        for (of, (gain, bias)) in moments.iter().zip(vectors) {
            map.slopes.extend(gain.iter().map(|gain| T::narrow(gain.widen() * of.scale)));
            let shift = |(gain, bias): (&T, &T)| T::narrow(bias.widen() - of.rest * of.scale * gain.widen());
            map.shifts.extend(gain.iter().zip(bias).map(shift));
        }
        statistics = Some((moments, slab.population()));
        slab.cells.append(slab.operands, &map, output).map(|()| true)
    })?;
    let (Some(y), Some((moments, population))) = (y, statistics) else { return Ok(None) };
    let mut results: Outputs<Cpu> = smallvec![y];
    if over == Over::Batch {
        results.push(vector_of::<T>(moments.iter().map(|of| of.centre.widen() + of.rest))?);
        results.push(vector_of::<T>(moments.iter().map(|of| of.variance * population / (population - 1.0)))?);
    }
    Ok(Some(results))
}

/// A map with its centres, and room for its slopes and shifts.
fn blank_map<T: Lane>(slab: &Slab<'_, T>, moments: &[Moments<T>]) -> Map<T> {
    let [slopes, shifts] = [(); 2].map(|()| Vec::with_capacity(slab.count));
    Map { centres: slab.centres(moments), slopes, shifts, gains: Vec::new() }
}

/// With `u` the normalised values and `h = g * gain`, the gradient by `x` is `(h - mean(h) - u * mean(h * u)) * scale`.
fn normalize_backward<T: Lane>(
    batch: &Batch,
    over: Over,
    eps: f64,
    gain: &[T],
) -> Result<Option<Outputs<Cpu>>> {
    let mut totals = vec![[0.0; 2]; gain.len()];
    let by_x = batch.map(over, &mut |slab, output| {
        let Some(moments) = slab.moments(eps)? else { return Ok(false) };
        let mut map = blank_map(&slab, &moments);
        let sums = slab.cells.sums(slab.operands, &map.centres)?;
        let firsts = (0..gain.len()).step_by(slab.group).cycle();
        for ((of, sums), first) in moments.iter().zip(sums.chunks(slab.group)).zip(firsts) {
            let (gain, mut mean, mut along) = (&gain[first..][..slab.group], 0.0, 0.0);
            for ((&[sum, products], gain), total) in sums.iter().zip(gain).zip(&mut totals[first..]) {
                let by_gain = (products - of.rest * sum) * of.scale;
                *total = [total[0] + sum, total[1] + by_gain];
                (mean, along) = (mean + sum * gain.widen(), along + by_gain * gain.widen());
            }
            let slope = -along / slab.population() * of.scale * of.scale;
            let shift = -mean / slab.population() * of.scale - of.rest * slope;
            map.slopes.extend(std::iter::repeat_n(T::narrow(slope), slab.group));
            map.shifts.extend(std::iter::repeat_n(T::narrow(shift), slab.group));
            map.gains.extend(gain.iter().map(|gain| T::narrow(gain.widen() * of.scale)));
        }
        if !map.slopes.iter().all(|slope| slope.widen().is_finite()) {
            return Ok(false);
        }
        slab.cells.append(slab.operands, &map, output).map(|()| true)
    })?;
    gradients::<T>(by_x, &totals)
}
