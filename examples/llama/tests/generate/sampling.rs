use llama::{Sampler, Sampling, Vocab};
use tenshape::prelude::*;

const UNFILTERED: Sampling = Sampling { temperature: 1.0, top_k: 0, top_p: 1.0 };

fn draws(sampling: Sampling, seed: u64, count: usize) -> Vec<u32> {
    let logits = tensor![0.1, 0.4, 0.0, 0.2, 0.3].ln().rename(Axis::<0>, Vocab);
    let mut sampler = Sampler::new(sampling, seed);
    (0..count).map(|_| sampler.sample(&logits).unwrap()).collect()
}

#[test]
fn each_filter_gives_its_distribution() {
    const COUNT: usize = 2000;
    for (sampling, weights) in [
        (UNFILTERED, [1, 4, 0, 2, 3]),
        (Sampling { top_k: 99, ..UNFILTERED }, [1, 4, 0, 2, 3]),
        (Sampling { top_k: 2, ..UNFILTERED }, [0, 4, 0, 0, 3]),
        (Sampling { top_p: 0.75, ..UNFILTERED }, [0, 4, 0, 2, 3]),
        (Sampling { top_p: 0.0, ..UNFILTERED }, [0, 1, 0, 0, 0]),
        (Sampling { temperature: 0.5, ..UNFILTERED }, [1, 16, 0, 4, 9]),
        (Sampling { temperature: 0.0, ..UNFILTERED }, [0, 1, 0, 0, 0]),
        (Sampling { temperature: 1e-300, ..UNFILTERED }, [0, 1, 0, 0, 0]),
        // Top-p sees the probabilities that the others leave.
        (Sampling { top_k: 3, top_p: 0.75, ..UNFILTERED }, [0, 4, 0, 0, 3]),
        (Sampling { temperature: 0.5, top_p: 0.75, ..UNFILTERED }, [0, 16, 0, 0, 9]),
    ] {
        let drawn = draws(sampling, 1, COUNT);
        for (id, weight) in (0..).zip(weights) {
            let share = drawn.iter().filter(|&&drawn| drawn == id).count() as f64 / COUNT as f64;
            let wanted = f64::from(weight) / f64::from(weights.iter().sum::<i32>());
            let deviation = (wanted * (1.0 - wanted) / COUNT as f64).sqrt();
            assert!(
                (share - wanted).abs() <= 4.0 * deviation,
                "{sampling:?}: token {id} has a share of {share}"
            );
        }
    }
}

#[test]
fn the_seed_decides_the_draws() {
    assert_eq!(draws(UNFILTERED, 7, 50), draws(UNFILTERED, 7, 50));
    assert_ne!(draws(UNFILTERED, 7, 50), draws(UNFILTERED, 8, 50));
}

#[test]
fn a_logit_that_is_not_a_number_is_an_error() {
    let logits = tensor![1.0, f32::NAN, 2.0].rename(Axis::<0>, Vocab);
    let error = Sampler::new(UNFILTERED, 0).sample(&logits).unwrap_err();
    assert_eq!(error.to_string(), "the model gave a logit of NaN, so its weights may be damaged");
}
