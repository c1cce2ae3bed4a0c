use resnet::{Photo, prepare, read_photo};
use tenshape::prelude::*;

use crate::data;

fn read(name: &str) -> Photo {
    read_photo(&data(name)).unwrap()
}

fn gaps(a: &Photo, b: &Photo) -> Tensor<f32, shape![Dyn, Dyn, 3]> {
    assert_eq!(a.dims(), b.dims());
    (a.cast::<f32>() - b.cast::<f32>()).abs()
}

#[test]
fn a_sideways_photo_is_turned_upright() {
    assert!(gaps(&read("sideways.jpg"), &read("clock.png")).mean().item() < 3.0);
}

#[test]
fn transparent_parts_are_white() {
    assert!(gaps(&read("transparent.png"), &read("clock.png")).max().item() <= 1.0);
}

#[test]
fn sixteen_bits_are_scaled_and_not_clipped() {
    assert_eq!(read("grey16.png"), read("grey.png"));
}

#[test]
fn a_photo_may_be_one_pixel_or_a_long_line() {
    for (height, width) in [(1, 1), (1, 100_000), (50_000, 2)] {
        let square = prepare(&Tensor::full(shape![height, width, 3], 255));
        assert_close!(square.slice(s![0]), Tensor::full(shape![224, 224], (1.0 - 0.485) / 0.229));
    }
}
