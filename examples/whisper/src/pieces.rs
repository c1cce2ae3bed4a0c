//! Cutting a long recording into pieces that the model can hear.

use tenshape::prelude::*;

use crate::features::{MOST_SAMPLES, SAMPLE_RATE};

/// A cut is made within the last 10 seconds that fit.
const EARLIEST_CUT: usize = 20 * SAMPLE_RATE;

/// The length of the pause that is looked for, and the distance between the places that are tried.
const PAUSE: usize = SAMPLE_RATE / 4;
const STEP: usize = SAMPLE_RATE / 100;

/// A piece with no sample above this is silent. The model would invent words for it.
const SILENCE: f32 = 1e-3;

/// Returns the pieces of a signal that are not silent. Each is at most 30 seconds long, and ends in the quietest
/// moment near that limit, so that no word is cut in two.
pub fn pieces(mut samples: &[f32]) -> impl Iterator<Item = &[f32]> {
    let next = move || {
        let len = if samples.len() > MOST_SAMPLES { quietest(samples) } else { samples.len() };
        samples.split_off(..len).filter(|piece| !piece.is_empty())
    };
    std::iter::from_fn(next).filter(|piece| piece.iter().any(|sample| sample.abs() > SILENCE))
}

fn quietest(samples: &[f32]) -> usize {
    let power = Tensor::from_fn([MOST_SAMPLES - EARLIEST_CUT], |[at]| samples[EARLIEST_CUT + at].powi(2));
    let pause = power.windows(Axis::<0>, PAUSE, STEP).sum_axis(Axis::<1>).argmin().item();
    EARLIEST_CUT + pause as usize * STEP + PAUSE / 2
}
