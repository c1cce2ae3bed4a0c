//! Best-of-many wall times, taken in turns so that a noisy moment cannot favour one library.

use std::hint::black_box;
use std::num::NonZero;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::settings::Settings;

/// How long one turn lasts, unless a single call takes longer.
const TURN: Duration = Duration::from_millis(10);
/// Faster calls are timed in batches of about this long, which hides the cost of reading the clock.
const SAMPLE_SECONDS: f64 = 1e-4;
/// Time for a library's idle threads to stop spinning before the next one needs their cores.
const SETTLE: Duration = Duration::from_millis(50);
/// The races of each kernel. A single one can fall wholly within a slow spell of a shared machine.
pub const PASSES: NonZero<usize> = NonZero::new(5).unwrap();

/// Repeats its work for about the given time, and returns the seconds of its best call.
pub type Turn<'a> = Box<dyn FnMut(Duration) -> Result<f64> + 'a>;

/// Repeats `call` for about `length`, and returns its best time. That includes dropping the result.
pub fn best_of<R>(length: Duration, mut call: impl FnMut() -> R) -> f64 {
    let end = Instant::now() + length;
    let (mut batch, mut best) = (1u32, f64::INFINITY);
    loop {
        let start = Instant::now();
        for _ in 0..batch {
            black_box(&call());
        }
        let now = Instant::now();
        // A coarse clock can miss a short batch altogether.
        if now > start {
            best = best.min((now - start).as_secs_f64() / f64::from(batch));
            if now >= end {
                return best;
            }
        }
        let enough = if best.is_finite() { (SAMPLE_SECONDS / best) as u32 } else { u32::MAX };
        batch = enough.clamp(1, batch.saturating_mul(2));
    }
}

/// Returns each contender's best seconds. Every round starts with another contender.
pub fn race(contenders: &mut [Turn<'_>], settings: &Settings) -> Result<Vec<f64>> {
    race_for(settings.rounds.get(), contenders, settings)
}

/// As [`race`], with as many turns as a kernel gets in all its passes.
pub fn long_race(contenders: &mut [Turn<'_>], settings: &Settings) -> Result<Vec<f64>> {
    race_for(PASSES.get() * settings.rounds.get(), contenders, settings)
}

/// As [`race`], whatever `--rounds` says.
pub fn race_for(rounds: usize, contenders: &mut [Turn<'_>], settings: &Settings) -> Result<Vec<f64>> {
    let count = contenders.len();
    let mut best = vec![f64::INFINITY; count];
    for round in 0..rounds {
        for index in (0..count).map(|place| (place + round) % count) {
            if settings.threads.get() > 1 {
                std::thread::sleep(SETTLE);
            }
            best[index] = best[index].min(contenders[index](TURN)?);
        }
    }
    Ok(best)
}

/// `None` if there are no values, or one is missing.
pub fn geometric_mean(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    let logs: Vec<f64> = values.into_iter().map(|value| value.map(f64::ln)).collect::<Option<_>>()?;
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}
