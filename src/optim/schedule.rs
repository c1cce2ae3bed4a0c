//! Learning rates that change with the step.

use std::f64::consts::PI;

/// A learning rate for each step. It has no state, so a resumed run needs only the optimiser's count of steps.
///
/// # Examples
///
/// ```
/// use tenshape::optim::{Schedule, Sgd};
/// use tenshape::prelude::*;
///
/// let schedule = Schedule::cosine(1.0, 6).warmup(2);
/// let mut x = tensor![0.0];
/// let mut sgd = Sgd::new(&x, 1.0);
/// for _ in 0..3 {
///     sgd.set_learning_rate(schedule.at(sgd.steps()));
///     sgd.step(&mut x, &tensor![1.0]);
/// }
/// assert_eq!(x, tensor![-0.0 - 0.5 - 1.0]);
/// assert_eq!([schedule.at(4), schedule.at(6), schedule.at(99)], [0.5, 0.0, 0.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("lr_scheduler", "CosineAnnealingLR"))]
pub struct Schedule {
    peak: f64,
    floor: f64,
    warmup: usize,
    decay: Decay,
}

/// The way from the peak to the floor, and the step at which it ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Decay {
    None,
    Linear(usize),
    Cosine(usize),
}

impl Schedule {
    /// Returns a schedule that stays at `rate`, after any warm-up.
    #[must_use]
    pub fn constant(rate: f64) -> Self {
        Self { peak: rate, floor: 0.0, warmup: 0, decay: Decay::None }
    }

    /// Returns a schedule that falls from `peak` in a straight line, and reaches its floor at the step `steps`.
    #[must_use]
    pub fn linear(peak: f64, steps: usize) -> Self {
        Self { decay: Decay::Linear(steps), ..Self::constant(peak) }
    }

    /// Returns a schedule that falls from `peak` along half a period of a cosine, and reaches its floor at the step `steps`.
    #[must_use]
    pub fn cosine(peak: f64, steps: usize) -> Self {
        Self { decay: Decay::Cosine(steps), ..Self::constant(peak) }
    }

    /// Makes the rate rise from 0 in a straight line, and reach the peak at the step `steps`. The fall starts there, and ends
    /// where it did.
    #[must_use]
    pub fn warmup(self, steps: usize) -> Self {
        Self { warmup: steps, ..self }
    }

    /// Sets the rate at which the fall ends and then stays, which is otherwise 0.
    #[must_use]
    #[doc(alias("eta_min", "min_lr"))]
    pub fn floor(self, rate: f64) -> Self {
        Self { floor: rate, ..self }
    }

    /// Returns the rate of a step. The first step is 0.
    #[must_use]
    pub fn at(&self, step: usize) -> f64 {
        if step < self.warmup {
            return self.peak * step as f64 / self.warmup as f64;
        }
        let progress = |end: usize| (step - self.warmup) as f64 / (end - self.warmup) as f64;
        let left = match self.decay {
            Decay::None => return self.peak,
            Decay::Linear(end) | Decay::Cosine(end) if step >= end => 0.0,
            Decay::Linear(end) => 1.0 - progress(end),
            Decay::Cosine(end) => 0.5 * (1.0 + libm::cos(PI * progress(end))),
        };
        self.floor + (self.peak - self.floor) * left
    }
}
