//! Sharing work between threads.
//!
//! Callers describe their work as units that are computed independently, so no value depends on which thread
//! takes which, or on how many there are.

use std::ops::Range;

use crate::error::Result;
use crate::storage::Output;

/// The time that a kernel takes on one element, in multiples of an `f32` addition's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost(pub(crate) usize);

impl Cost {
    /// A few vector instructions: memory sets the pace.
    pub(crate) const LIGHT: Self = Self(1);
    /// A vectorised elementary function, such as `exp`.
    pub(crate) const MEDIUM: Self = Self(3);
    /// A scalar call for each element.
    pub(crate) const HEAVY: Self = Self(32);

    /// The work in `len` elements.
    pub(crate) fn of(self, len: usize) -> usize {
        len.saturating_mul(self.0)
    }
}

/// How many threads `work`, counted in `f32` additions, repays. Small work never starts the pool.
#[inline]
pub(crate) fn threads_for(work: usize) -> usize {
    /// The least share that is worth waking a thread for.
    const SHARE: usize = 1 << 18;
    match work / SHARE {
        #[cfg(feature = "parallel")]
        shares @ 2.. => shares.min(rayon::current_num_threads()),
        _ => 1,
    }
}

/// Writes the results of a range of units, in order.
pub(crate) type Task<'a> = dyn Fn(Range<usize>, &mut Output<'_>) -> Result<()> + Sync + 'a;

/// `count` units of `len` results each, which take `work` in all.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    pub(crate) count: usize,
    pub(crate) len: usize,
    pub(crate) work: usize,
}

impl Units {
    /// Runs `task` on every unit, and appends the results to `output`. Of several errors, returns the first.
    #[inline]
    pub(crate) fn fill(self, output: &mut Output<'_>, task: &Task<'_>) -> Result<()> {
        match if self.count > 1 { threads_for(self.work) } else { 1 } {
            1 => task(0..self.count, output),
            threads => self.fill_on(threads, output, task),
        }
    }

    fn fill_on(self, threads: usize, output: &mut Output<'_>, task: &Task<'_>) -> Result<()> {
        // Several parts for each thread even out a late start. Whole cache lines keep the parts aligned.
        let step = match self.count.div_ceil(4 * threads) {
            step @ ..=256 => step,
            step => step.next_multiple_of(64),
        };
        output.split(self.count * self.len, step * self.len, &mut |parts| {
            let mut jobs: Vec<_> = (0..).step_by(step).zip(parts).map(|job| (job, Ok(()))).collect();
            share(threads, jobs.iter_mut(), &|((first, part), outcome)| {
                *outcome = task(*first..self.count.min(*first + step), part);
            });
            jobs.into_iter().try_for_each(|(_, outcome)| outcome)
        })
    }
}

/// Runs `task` once on each index below `count`, on up to `threads` threads. Of several errors, returns the first.
#[inline]
pub(crate) fn try_for_each(
    count: usize,
    threads: usize,
    task: &(dyn Fn(usize) -> Result<()> + Sync),
) -> Result<()> {
    if threads.min(count) <= 1 {
        return (0..count).try_for_each(task);
    }
    let mut outcomes: Vec<_> = (0..count).map(|_| Ok(())).collect();
    share(threads, outcomes.iter_mut().enumerate(), &|(index, outcome)| *outcome = task(index));
    outcomes.into_iter().collect()
}

/// The calling thread starts on the jobs at once, and the current pool's threads join in as they wake.
#[cfg(feature = "parallel")]
fn share<J>(threads: usize, jobs: impl ExactSizeIterator<Item = J> + Send, run: &(dyn Fn(J) + Sync)) {
    let helpers = threads.min(jobs.len()) - 1;
    let queue = std::sync::Mutex::new(jobs);
    let take = || queue.lock().expect("no job runs under the lock").next();
    let work = &|| std::iter::from_fn(take).for_each(run);
    #[cfg(test)]
    let level = crate::cpu::machine::isa::level();
    #[cfg(test)]
    let work = &|| crate::cpu::machine::isa::with_level(level, work);
    rayon::in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}

#[cfg(not(feature = "parallel"))]
fn share<J>(_threads: usize, jobs: impl Iterator<Item = J>, run: &(dyn Fn(J) + Sync)) {
    jobs.for_each(run);
}
