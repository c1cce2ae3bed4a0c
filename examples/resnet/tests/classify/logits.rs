use std::collections::BTreeMap;

use resnet::{Batch, Images, prepare, read_photo};
use tenshape::prelude::*;

use crate::{FILES, data};

#[test]
fn logits_match_timm_from_the_file_on() {
    let recorded: BTreeMap<String, Vec<f32>> =
        serde_json::from_str(include_str!("../data/logits.json")).unwrap();
    let squares = recorded.keys().map(|name| prepare(&read_photo(&data(name)).unwrap()));
    let batch: Images = Tensor::stack_all(Axis::<0>, squares).into_shape();
    let logits = FILES.model().unwrap().logits(&batch);
    for ((name, expected), found) in recorded.iter().zip(logits.unstack(Batch)) {
        let gap = (found - Tensor::from_slice(shape![1000], expected).unwrap()).abs().max().item();
        // JPEG decoders may differ by a level or two in each pixel.
        let allowed = if name.ends_with(".jpg") { 0.1 } else { 1e-3 };
        println!("{name}: {gap}");
        assert!(gap <= allowed, "{name}: a logit is off by {gap}");
    }
}

#[test]
fn an_empty_batch_has_no_logits() {
    let none = Tensor::zeros(shape![Batch = 0, 3, 224, 224]);
    assert_eq!(FILES.model().unwrap().logits(&none).dims(), [0, 1000]);
}
