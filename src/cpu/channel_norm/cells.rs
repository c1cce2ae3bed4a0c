//! The two passes that every normalisation is made of: sums over each cell, and a linear map with each cell's own
//! coefficients. A cell is one channel, of one sample or of the whole batch.

use std::ops::Range;

use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units, threads_for, try_for_each};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Writer};

/// How many terms are added in the elements' own precision, before their sum joins a total in `f64`.
const CHAIN: usize = 32;

/// Pixels with fewer channels than this are taken several at a time.
const WIDE: usize = 128;

/// How many chains of pixels one thread sums at a time.
const BLOCK_CHAINS: usize = 8;

/// How the cells lie in a contiguous slice.
#[derive(Clone, Copy)]
pub(super) enum Cells {
    /// `[repeats, cells, len]`.
    Planar { cells: usize, len: usize },
    /// `[samples, pixels, channels]`, with a cell for each channel of each sample.
    Interleaved { pixels: usize, channels: usize },
}

/// The elements, and in a backward pass their results' gradients.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a, T> {
    pub(super) x: &'a [T],
    pub(super) g: Option<&'a [T]>,
}

impl<T> Operands<'_, T> {
    #[inline(always)]
    pub(super) fn part(self, start: usize, len: usize) -> Self {
        Self { x: &self.x[start..][..len], g: self.g.map(|g| &g[start..][..len]) }
    }
}

/// For each cell, the coefficients of `(x - centre) * slope + shift + g * gain`. Without `g` there are no gains.
pub(super) struct Map<T> {
    pub(super) centres: Vec<T>,
    pub(super) slopes: Vec<T>,
    pub(super) shifts: Vec<T>,
    pub(super) gains: Vec<T>,
}

/// How many pixels make a row that is long enough for the loops, and if it takes several, is whole registers.
fn pixels_in_a_row(pixels: usize, channels: usize) -> usize {
    let whole = 16 >> channels.trailing_zeros().min(4);
    if channels >= WIDE { 1 } else { WIDE.div_ceil(channels).next_multiple_of(whole).min(pixels) }
}

impl Cells {
    /// With `d = x - centre`, each cell's sums of `d` and of `d * d`; or if there is a `g`, of `g` and of `g * d`.
    pub(super) fn sums<T: Lane>(self, operands: Operands<'_, T>, centres: &[T]) -> Result<Vec<[f64; 2]>> {
        let threads = threads_for(Cost::LIGHT.of(operands.x.len()));
        let mut totals = vec![[0.0; 2]; centres.len()];
        match self {
            Self::Planar { cells, len } => {
                let share = cells.div_ceil(4 * threads);
                try_for_each(
                    totals.chunks_mut(share).enumerate(),
                    threads,
                    &|(job, totals)| -> Result<()> {
                        dispatch!(isa => for (cell, total) in (job * share..).zip(totals) {
                            *total = planar_sums(isa, operands, (cell * len..operands.x.len()).step_by(cells * len), len, centres[cell]);
                        });
                        Ok(())
                    },
                )?;
            }
            Self::Interleaved { pixels, channels } => {
                let in_a_row = pixels_in_a_row(pixels, channels);
                let block = in_a_row * CHAIN * BLOCK_CHAINS;
                let blocks = pixels.div_ceil(block);
                let mut partials = vec![[0.0; 2]; centres.len() * blocks];
                try_for_each(
                    partials.chunks_mut(channels).enumerate(),
                    threads,
                    &|(job, totals)| -> Result<()> {
                        let (sample, first) = (job / blocks, job % blocks * block);
                        let part = operands
                            .part((sample * pixels + first) * channels, block.min(pixels - first) * channels);
                        interleaved_sums(
                            part,
                            &centres[sample * channels..][..channels].repeat(in_a_row),
                            totals,
                        );
                        Ok(())
                    },
                )?;
                for (totals, partials) in totals.chunks_mut(channels).zip(partials.chunks(blocks * channels))
                {
                    partials.chunks(channels).for_each(|partial| add(totals, partial));
                }
            }
        }
        Ok(totals)
    }

    /// Appends the map of every element.
    pub(super) fn append<T: Lane>(
        self,
        operands: Operands<'_, T>,
        map: &Map<T>,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let (Self::Planar { len, .. } | Self::Interleaved { channels: len, .. }) = self;
        let units = Units { count: operands.x.len() / len, len, work: Cost::LIGHT.of(operands.x.len()) };
        units.fill(output, &|rows, output| {
            match self {
                Self::Planar { .. } => append_planar(operands, map, rows, len, output),
                Self::Interleaved { pixels, .. } => {
                    append_interleaved(operands, map, rows, [pixels, len], output)
                }
            }
            Ok(())
        })
    }
}

fn add(totals: &mut [[f64; 2]], terms: &[[f64; 2]]) {
    totals.as_flattened_mut().iter_mut().zip(terms.as_flattened()).for_each(|(total, term)| *total += term);
}

/// The sums of one cell, whose runs of `len` elements are at `starts`.
#[inline(always)]
fn planar_sums<T: Lane, I: Isa>(
    isa: I,
    operands: Operands<'_, T>,
    starts: impl Iterator<Item = usize>,
    len: usize,
    centre: T,
) -> [f64; 2] {
    let (zero, lanes) = (Native::<T, I>::filled(isa, T::default()), Native::<T, I>::LEN);
    let (centre, in_tail) = (zero.splat(centre), zero.positions().below((len % lanes) as f64));
    let (mut totals, mut chains, mut terms) = ([0.0; 2], [zero; 2], 0);
    for start in starts {
        let (Operands { x, g }, mut at) = (operands.part(start, len), 0);
        while at < len {
            let (distance, weight) = if at + lanes <= len {
                let distance = Native::<T, I>::load(isa, &x[at..][..lanes]) - centre;
                (distance, if let Some(g) = g { Vector::load(isa, &g[at..][..lanes]) } else { distance })
            } else {
                let distance = (Native::<T, I>::load_first(isa, &x[at..]) - centre).only(in_tail);
                (distance, if let Some(g) = g { Register::load_first(isa, &g[at..]) } else { distance })
            };
            chains = [chains[0] + weight, weight.mul_add(distance, chains[1])];
            (at, terms) = (at + lanes, terms + 1);
            if terms == CHAIN {
                totals = [totals[0] + chains[0].total().widen(), totals[1] + chains[1].total().widen()];
                (chains, terms) = ([zero; 2], 0);
            }
        }
    }
    [totals[0] + chains[0].total().widen(), totals[1] + chains[1].total().widen()]
}

/// Adds to each channel's totals. `centres` has those of a whole row.
fn interleaved_sums<T: Lane>(operands: Operands<'_, T>, centres: &[T], totals: &mut [[f64; 2]]) {
    let (width, len) = (centres.len(), operands.x.len());
    let (mut chains, mut columns) = (vec![T::default(); 2 * width], vec![[0.0; 2]; width]);
    let (sums, products) = chains.split_at_mut(width);
    dispatch!(_ => for first in (0..len).step_by(CHAIN * width) {
        for start in (first..len.min(first + CHAIN * width)).step_by(width) {
            let Operands { x, g } = operands.part(start, width.min(len - start));
            let chains = sums.iter_mut().zip(&mut *products).zip(x.iter().zip(centres));
            match g {
                None => for ((sum, product), (&x, &centre)) in chains {
                    *sum += x - centre;
                    *product += (x - centre) * (x - centre);
                },
                Some(g) => for (((sum, product), (&x, &centre)), &g) in chains.zip(g) {
                    *sum += g;
                    *product += g * (x - centre);
                },
            }
        }
        for (column, (sum, product)) in columns.iter_mut().zip(sums.iter_mut().zip(&mut *products)) {
            *column = [column[0] + std::mem::take(sum).widen(), column[1] + std::mem::take(product).widen()];
        }
    });
    columns.chunks(totals.len()).for_each(|pixel| add(totals, pixel));
}

fn append_planar<T: Lane>(
    operands: Operands<'_, T>,
    map: &Map<T>,
    rows: Range<usize>,
    len: usize,
    output: &mut Output<'_>,
) {
    dispatch!(_ => {
        let (mut writer, mut cell) = (output.writer::<T>(), rows.start % map.centres.len());
        for row in rows {
            let Operands { x, g } = operands.part(row * len, len);
            let (centre, slope, shift) = (map.centres[cell], map.slopes[cell], map.shifts[cell]);
            match g {
                None => writer.map(x, |&x| (x - centre) * slope + shift),
                Some(g) => {
                    let gain = map.gains[cell];
                    writer.zip(x, g, |&x, &g| (x - centre) * slope + shift + g * gain);
                }
            }
            cell = if cell + 1 == map.centres.len() { 0 } else { cell + 1 };
        }
    });
}

/// `range` counts pixels through all the samples.
fn append_interleaved<T: Lane>(
    operands: Operands<'_, T>,
    map: &Map<T>,
    mut range: Range<usize>,
    [pixels, channels]: [usize; 2],
    output: &mut Output<'_>,
) {
    let (in_a_row, mut tiled) = (pixels_in_a_row(pixels, channels), [const { Vec::new() }; 4]);
    while !range.is_empty() {
        let sample = range.start / pixels;
        let end = range.end.min((sample + 1) * pixels);
        for (tiled, all) in tiled.iter_mut().zip([&map.centres, &map.slopes, &map.shifts, &map.gains]) {
            tiled.clear();
            let own = all.get(sample * channels..(sample + 1) * channels).unwrap_or_default();
            (0..in_a_row).for_each(|_| tiled.extend_from_slice(own));
        }
        let part = operands.part(range.start * channels, (end - range.start) * channels);
        dispatch!(_ => append_rows(part, &tiled, &mut output.writer()));
        range.start = end;
    }
}

#[inline(always)]
fn append_rows<T: Lane>(
    operands: Operands<'_, T>,
    [centres, slopes, shifts, gains]: &[Vec<T>; 4],
    writer: &mut Writer<'_, T>,
) {
    for start in (0..operands.x.len()).step_by(centres.len()) {
        let len = centres.len().min(operands.x.len() - start);
        let (Operands { x, g }, centres, slopes, shifts) =
            (operands.part(start, len), &centres[..len], &slopes[..len], &shifts[..len]);
        match g {
            None => writer.extend_arrays(
                len,
                #[inline(always)]
                |k| [(x[k] - centres[k]) * slopes[k] + shifts[k]],
            ),
            Some(g) => {
                let gains = &gains[..len];
                writer.extend_arrays(
                    len,
                    #[inline(always)]
                    |k| [(x[k] - centres[k]) * slopes[k] + shifts[k] + g[k] * gains[k]],
                );
            }
        }
    }
}
