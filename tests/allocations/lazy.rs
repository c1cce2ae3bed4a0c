use tenshape::prelude::*;

use crate::counter::tally;

#[test]
fn a_fused_expression_allocates_only_its_result() {
    let [a, b, c] = &[1.0f32, 2.0, 3.0].map(|value| Tensor::full([70, 3], value));
    let (turned, small) = (&Tensor::<f32, _>::ones([3, 70]).transpose(), tensor![1.0, 2.0, 3.0]);
    // The first kernel reads the choice of instruction set from the environment.
    _ = a.exp();
    let one_result = tally(|| a + b).1;
    assert_eq!(tally(|| (a.lazy() * b + c).tanh().eval()).1, one_result);
    let long = (2.0 * a.lazy() * b + c).clamp(0, 9) / turned - (small.lazy().exp() + a).maximum(0.5) * &small;
    assert_eq!(tally(|| long.eval()).1, one_result);
    assert_eq!(tally(|| (long * long - long.sin()).eval()).1, one_result);
    let (mask, pixels) = (&a.less(b), &Tensor::<u8, _>::ones([70, 3]));
    let chosen = mask.lazy().select(pixels.lazy().cast::<f32>().pow(a), (a.lazy() % b).hypot(pixels));
    assert_eq!(tally(|| chosen.eval()).1, one_result);
}

#[test]
fn inline_expressions_never_allocate() {
    let (a, b) = (tensor![[1.0, 2.0], [3.0, 4.0]], tensor![1, -1]);
    _ = a.exp();
    let (result, tally) = tally(|| ((1.0 - a.lazy() * &b).relu().tanh() % 2 + &a).floor().eval());
    assert_eq!((result, tally.allocations), (a, 0));
}
