use tenshape::prelude::*;

use crate::counter::tally;

const LEN: usize = 10_000;
const BYTES: isize = 4 * LEN as isize;

#[test]
fn ops_whose_rules_need_no_values_keep_none() {
    let ((_, kept), _) = value_and_grad_with(&Tensor::<f32, _>::ones([LEN]), |x| {
        let (y, tally) = tally(|| (0..20).fold(x.clone(), |y, _| (&y * 0.5 + x).flip(0).contiguous()));
        (y.sum(), tally.live_bytes())
    });
    assert!(kept < 2 * BYTES, "{kept}");
}

#[test]
fn the_backward_pass_frees_as_it_goes() {
    // Each layer saves one activation and has a weight of that size, whose gradient takes the activation's room.
    const LAYERS: usize = 20;
    let params = vec![(Tensor::<f32, _>::ones([LEN]), Tensor::scalar(0.1f32)); LAYERS];
    let (_, tally) = tally(|| {
        value_and_grad(&params, |layers| {
            layers.iter().fold(layers[0].0.zeros_like(), |y, (weight, bias)| (y * weight + bias).tanh()).sum()
        })
    });
    assert!((LAYERS as isize..LAYERS as isize + 7).contains(&(tally.peak_bytes / BYTES)), "{tally:?}");
}

#[test]
fn a_step_leaves_nothing_behind() {
    let w = Tensor::<f32, _>::ones([50, 50]);
    let step = || drop(value_and_grad(&w, |w| w.matmul(w).softmax(1).square().mean()));
    step();
    assert_eq!(tally(step).1.live_bytes(), 0);
}
