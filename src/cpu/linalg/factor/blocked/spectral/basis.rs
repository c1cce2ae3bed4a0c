//! Vectors that an iteration rotates.
//!
//! Many sweeps are gathered, and then applied to one narrow strip of all the vectors at a time, which stays in the cache
//! (Van Zee, van de Geijn and Quintana-Ortí, 2014). Threads share the strips.

use std::convert::Infallible;
use std::ops::Range;

use super::iteration::Rotation;
use crate::cpu::linalg::factor::blocked::rows::{load, store, zeros};
use crate::cpu::linalg::factor::routines::Room;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{threads_for, try_for_each};
use crate::error::Result;
use crate::math::{Lane, Vector};

/// The part of each vector that is in one strip: four of the widest registers.
const STRIP_BYTES: usize = 256;

/// The least rotations that are gathered.
const GATHERED: usize = 1 << 14;

/// The sweeps, and the rotations of each, that are applied together. Twice as many vectors of a strip fit the first-level cache.
const WINDOW: usize = 48;

struct Sweep {
    /// The first vector of each rotation.
    turns: Range<usize>,
    /// Of its first rotation among those that are gathered.
    position: usize,
}

pub(super) struct Basis<'a, F> {
    strips: &'a mut [F],
    count: usize,
    sweeps: Vec<Sweep>,
    rotations: Vec<[F; 2]>,
    threads: usize,
}

impl<'a, F: Lane> Basis<'a, F> {
    const WIDTH: usize = STRIP_BYTES / size_of::<F>();

    /// Copies `count` vectors that lie one after another. They may be empty.
    pub(super) fn new(vectors: &[F], count: usize, room: &'a mut Vec<F>, threads: usize) -> Result<Self> {
        let len = vectors.len() / count;
        let total = count * len.next_multiple_of(Self::WIDTH);
        let slots = room.slots(total + Self::WIDTH, F::default())?;
        let first = slots.as_ptr().align_offset(64).min(Self::WIDTH);
        let strips = &mut slots[first..][..total];
        for k in 0..count {
            for (strip, part) in vectors[k * len..][..len].chunks(Self::WIDTH).enumerate() {
                strips[(strip * count + k) * Self::WIDTH..][..part.len()].copy_from_slice(part);
            }
        }
        Ok(Self { strips, count, sweeps: Vec::new(), rotations: Vec::new(), threads })
    }

    /// The rotations turn the vectors `first` and `first + 1`, then `first + 1` and `first + 2`, and so on.
    pub(super) fn rotate(&mut self, first: usize, rotations: &[Rotation]) {
        if self.strips.is_empty() {
            return;
        }
        self.sweeps.push(Sweep { turns: first..first + rotations.len(), position: self.rotations.len() });
        self.rotations.extend(rotations.iter().map(|rotation| rotation.map(F::narrow)));
        if self.rotations.len() >= GATHERED && self.sweeps.len().is_multiple_of(WINDOW) {
            self.apply();
        }
    }

    /// Writes the vectors one after another, in the given order.
    pub(super) fn finish(mut self, order: &[usize], vectors: &mut [F]) {
        self.apply();
        let len = vectors.len() / self.count;
        for (place, &k) in order.iter().enumerate() {
            for (strip, part) in vectors[place * len..][..len].chunks_mut(Self::WIDTH).enumerate() {
                part.copy_from_slice(&self.strips[(strip * self.count + k) * Self::WIDTH..][..part.len()]);
            }
        }
    }

    fn apply(&mut self) {
        let (sweeps, rotations) = (&self.sweeps, &self.rotations);
        let strips = self.strips.chunks_exact_mut(self.count * Self::WIDTH);
        let threads = threads_for(strips.len() * rotations.len() * 16).min(self.threads);
        let Ok(()) = try_for_each::<_, Infallible>(strips, threads, &|strip| {
            dispatch!(isa => Self::apply_to_strip(zeros::<F, _>(isa), strip, sweeps, rotations));
            Ok(())
        });
        self.sweeps.clear();
        self.rotations.clear();
    }

    /// Each sweep follows the one before it, one vector behind, through one window of the vectors after another.
    #[inline(always)]
    fn apply_to_strip<V: Vector<Lane = F>>(like: V, strip: &mut [F], sweeps: &[Sweep], all: &[[F; 2]]) {
        for group in sweeps.chunks(WINDOW) {
            let end = group.iter().map(|sweep| sweep.turns.end + group.len()).max().unwrap_or(0);
            for window in (0..end).step_by(WINDOW) {
                for (lag, Sweep { turns, position }) in group.iter().enumerate() {
                    let [first, end] = [window, window + WINDOW]
                        .map(|k| k.saturating_sub(lag).clamp(turns.start, turns.end));
                    if first < end {
                        let rotations = &all[position + first - turns.start..][..end - first];
                        Self::turn(like, &mut strip[first * Self::WIDTH..], rotations);
                    }
                }
            }
        }
    }

    /// The vector that two rotations share stays in registers between them.
    #[inline(always)]
    fn turn<V: Vector<Lane = F>>(like: V, vectors: &mut [F], rotations: &[[F; 2]]) {
        for mut at in (0..Self::WIDTH).step_by(4 * V::LEN) {
            let mut shared = [like; 4];
            for (k, x) in shared.iter_mut().enumerate() {
                *x = load(like, vectors, at + k * V::LEN);
            }
            for &[cos, sin] in rotations {
                let (cos, sin, mut done) = (like.splat(cos), like.splat(sin), shared);
                let pair = &mut vectors[at..at + Self::WIDTH + 4 * V::LEN];
                for (k, x) in shared.iter_mut().enumerate() {
                    let y = load(like, pair, Self::WIDTH + k * V::LEN);
                    (done[k], *x) = (cos.mul_add(*x, sin * y), (-sin).mul_add(*x, cos * y));
                }
                store(done, pair, 0);
                at += Self::WIDTH;
            }
            store(shared, vectors, at);
        }
    }
}
