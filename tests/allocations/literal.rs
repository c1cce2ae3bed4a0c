use tenshape::prelude::*;

use crate::counter::tally;

#[test]
fn small_literals_never_allocate() {
    fn generic<T: Float>(x: T) -> T {
        tensor![T: 0.5, 2][0] + tensor![T: x, 1][1]
    }
    let x = 3.0f32;
    let (sum, tally) = tally(|| {
        tensor![[1.0, 2.0], [3.0, 4.0]][[1, 0]]
            + tensor![[[x; 2], [1.0, 2.0]]; 4][[3, 0, 1]]
            + tensor![f16: 2; 16][15].to_f32()
            + tensor![1 + 4j][0].im
            + generic(x)
    });
    assert_eq!((sum, tally.allocations), (13.5, 0));
}

#[test]
fn tensors_as_elements_never_allocate() {
    fn rotation<B: Backend>(c: Tensor<f32, (), B>, s: Tensor<f32, (), B>) -> Tensor<f32, shape![2, 2], B> {
        tensor![[&c, -&s], [s, c]]
    }
    let (c, s) = (Tensor::scalar(0.5f32), Tensor::scalar(2.0f32));
    let (sum, tally) = tally(|| tensor![&c, 1.0, -&s][2] + rotation(c, s)[[1, 1]]);
    assert_eq!((sum, tally.allocations), (-1.5, 0));
}

#[test]
fn string_expressions_are_moved() {
    let long = "x".repeat(10_000);
    let (x, tally) = tally(|| tensor![long]);
    assert_eq!(x[0].len(), 10_000);
    assert!(tally.allocated_bytes < 1000, "{tally:?}");
}
