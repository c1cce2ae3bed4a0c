//! Sharing the writing of a result between threads.
//!
//! Callers describe their result as units that are computed independently, so no value depends on where the
//! cuts fall or on how many threads there are.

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

/// The least work, in `f32` additions, that repays waking another thread.
const THRESHOLD: usize = 1 << 19;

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
        #[cfg(feature = "parallel")]
        if self.work >= THRESHOLD && self.count > 1 && rayon::current_num_threads() > 1 {
            return self.share(output, task);
        }
        task(0..self.count, output)
    }

    /// The calling thread starts at once, and the pool's threads take parts as they wake.
    #[cfg(feature = "parallel")]
    fn share(self, output: &mut Output<'_>, task: &Task<'_>) -> Result<()> {
        use std::sync::{Mutex, PoisonError};

        let threads = rayon::current_num_threads().min(self.work / (THRESHOLD / 2));
        // Several parts for each thread even out a late start. Whole cache lines keep the parts aligned.
        let mut step = self.count.div_ceil(4 * threads);
        if step > 256 {
            step = step.next_multiple_of(64);
        }
        output.split(self.count * self.len, step * self.len, &mut |parts| {
            let helpers = threads.min(parts.len()) - 1;
            let queue = Mutex::new((0..).step_by(step).zip(parts));
            let failures = Mutex::new(Vec::new());
            let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            let work = || {
                while let Some((first, part)) = take() {
                    if let Err(error) = task(first..self.count.min(first + step), part) {
                        failures.lock().unwrap_or_else(PoisonError::into_inner).push((first, error));
                    }
                }
            };
            #[cfg(test)]
            let (level, work) = (super::isa::level(), &work);
            #[cfg(test)]
            let work = || super::isa::with_level(level, work);
            rayon::in_place_scope(|scope| {
                (0..helpers).for_each(|_| scope.spawn(|_| work()));
                work();
            });
            let failures = failures.into_inner().unwrap_or_else(PoisonError::into_inner);
            failures.into_iter().min_by_key(|&(first, _)| first).map_or(Ok(()), |(_, error)| Err(error))
        })
    }
}
