use hub::Source;
use tenshape::prelude::*;
use whisper::{MODEL, SAMPLE_RATE, Transcriber, log_mel, pieces};

use crate::records;

fn vector(values: &[f32]) -> Tensor<f32, shape![Dyn]> {
    Tensor::from_fn([values.len()], |[k]| values[k])
}

#[test]
fn features_states_and_tokens_are_those_of_transformers() {
    let Transcriber { model, rules, .. } =
        Transcriber::load(&Source::new(MODEL, None).unwrap(), None).unwrap();
    for record in records() {
        let features = log_mel(&record.samples());
        let found = features.take_list(Axis::<1>, &record.frames).flatten();
        assert_close!(found, vector(&record.features), rtol = 0.0, atol = 1e-4);
        let encoded = model.encode(&features);
        let found = encoded.take_list(Axis::<0>, &record.positions).flatten();
        assert_close!(found, vector(&record.encoded), rtol = 0.0, atol = 1e-3);
        assert_eq!(model.generate(&encoded, &rules), record.tokens);
    }
}

#[test]
fn a_long_recording_is_cut_in_its_pauses_and_silence_is_skipped() {
    let is_silent = |at: usize| matches!(at / SAMPLE_RATE, 24 | 50..85);
    let samples: Vec<f32> = (0..100 * SAMPLE_RATE).map(|at| if is_silent(at) { 0.0 } else { 0.5 }).collect();
    let found: Vec<_> = pieces(&samples).collect();
    let seconds: Vec<_> = found.iter().map(|piece| piece.len() / SAMPLE_RATE).collect();
    assert_eq!(seconds, [24, 26, 29]);
    assert_eq!(found.concat().iter().sum::<f32>(), samples.iter().sum::<f32>());
    assert_eq!(pieces(&[]).chain(pieces(&[0.0; 100])).count(), 0);
}
