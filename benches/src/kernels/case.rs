//! One Rust library's form of one workload, ready to be checked and timed.

use std::hint::black_box;
use std::time::Duration;

use super::workloads::Values;
use crate::memory::{Allocations, allocations};
use crate::timing::best_of;

/// A library's type of result.
pub trait Readable {
    fn read(&self) -> Values<f64>;
}

pub trait Case: Sync {
    fn result(&self) -> Values<f64>;
    fn allocations(&self) -> Allocations;
    fn turn(&self, length: Duration) -> f64;
}

/// The timing loop is compiled for each `op`, so even a nanosecond's work pays for no indirect call.
pub fn case<I: Sync + 'static, R: Readable>(
    inputs: I,
    op: impl Fn(&I) -> R + Sync + 'static,
) -> Box<dyn Case> {
    Box::new((inputs, op))
}

impl<I: Sync, R: Readable, F: Fn(&I) -> R + Sync> Case for (I, F) {
    fn result(&self) -> Values<f64> {
        self.1(&self.0).read()
    }

    fn allocations(&self) -> Allocations {
        allocations(|| self.1(black_box(&self.0)))
    }

    fn turn(&self, length: Duration) -> f64 {
        best_of(length, || self.1(black_box(&self.0)))
    }
}
