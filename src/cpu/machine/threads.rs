//! Sharing work between threads.
//!
//! Callers describe their work as units that are computed independently, so no value depends on which thread
//! takes which, or on how many there are.

use std::ops::Range;
use std::sync::Mutex;

use crate::dtype::DType;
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

    /// As [`Self::of`], for a kernel whose time grows with the size of the elements.
    pub(crate) fn of_bytes(self, len: usize, dtype: DType) -> usize {
        self.of(len).saturating_mul(dtype.element_size()) / size_of::<f32>()
    }
}

/// How many threads `work`, counted in `f32` additions, repays. Small work never starts the pool.
#[inline]
pub(crate) fn threads_for(work: usize) -> usize {
    /// The least share that is worth waking a thread for.
    const SHARE: usize = 3 << 15;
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
            try_for_each(parts.iter_mut().enumerate(), threads, &|(index, part)| {
                task(index * step..self.count.min((index + 1) * step), part)
            })
        })
    }
}

/// Runs `task` once on each job, on up to `threads` threads. Of several errors, returns the first.
pub(crate) fn try_for_each<J: Send, E: Send>(
    jobs: impl ExactSizeIterator<Item = J>,
    threads: usize,
    task: &(dyn Fn(J) -> Result<(), E> + Sync),
) -> Result<(), E> {
    if threads.min(jobs.len()) <= 1 {
        return { jobs }.try_for_each(task);
    }
    let mut jobs: Vec<_> = jobs.map(|job| (Some(job), Ok(()))).collect();
    let helpers = threads.min(jobs.len()) - 1;
    let queue = Mutex::new(jobs.iter_mut());
    let caller = thread_mark();
    share(helpers, &|| {
        // Taking from opposite ends tends to give each thread the data that it had in the op before, in its own cache.
        let is_caller = thread_mark() == caller;
        let take = || {
            let mut queue = queue.lock().expect("no job runs under the lock");
            if is_caller { queue.next() } else { queue.next_back() }
        };
        std::iter::from_fn(take).for_each(|(job, outcome)| *outcome = job.take().map_or(Ok(()), task));
    });
    jobs.into_iter().try_for_each(|(_, outcome)| outcome)
}

/// A number that no other running thread has.
fn thread_mark() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// The calling thread starts on `work` at once, and the current pool's threads join in as they wake.
#[cfg(feature = "parallel")]
fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    #[cfg(test)]
    let level = super::isa::level();
    #[cfg(test)]
    let work = &|| super::isa::with_level(level, work);
    super::helpers::run(helpers, work);
}

#[cfg(not(feature = "parallel"))]
fn share(_helpers: usize, work: &(dyn Fn() + Sync)) {
    work();
}
