//! A step works in place, a run holds no more as it goes on, and a recomputed block keeps only its input.

use tenshape::optim::{AdamW, clip_grad_norm};
use tenshape::prelude::*;
use tenshape::recompute;

use crate::counter::tally;

const BYTES: usize = 4 * 128 * 128;

type Matrix<B = Cpu> = Tensor<f32, shape![Dyn, Dyn], B>;

#[test]
fn a_step_allocates_only_its_state_and_only_once() {
    let mut model = (Matrix::ones([128, 128]), Matrix::ones([128, 128]));
    let mut grads = (Matrix::ones([128, 128]), Matrix::ones([128, 128]));
    let mut adam = AdamW::new(&model, 0.1).freeze(|path, _| path == "1");
    let first = tally(|| adam.step(&mut model, &grads)).1.allocated_bytes;
    let later = tally(|| (clip_grad_norm(&mut grads, 1.0), adam.step(&mut model, &grads))).1.allocated_bytes;
    assert!(
        (2 * BYTES..2 * BYTES + BYTES / 4).contains(&first) && later < BYTES / 4,
        "{first} and {later} bytes"
    );
}

#[test]
fn a_run_holds_no_more_after_its_first_step() {
    let mut model = (Matrix::ones([4, 4]), tenshape::nn::Buffer::new(Matrix::ones([4, 4])));
    let mut adam = AdamW::new(&model, 0.1);
    let mut step = || {
        let (_, grads) = value_and_grad(&model, |(w, last)| {
            let y = w.matmul(&last.get()).tanh();
            last.set(&y);
            y.sum()
        });
        adam.step(&mut model, &grads);
    };
    step();
    assert_eq!(tally(|| (0..50).for_each(|_| step())).1.live_bytes(), 0);
}

#[test]
fn recomputing_holds_one_block_at_a_time() {
    fn block<B: Backend>((): &(), x: &Matrix<B>) -> Matrix<B> {
        (0..8).fold(x.clone(), |x, _| x.sin())
    }
    let x = Matrix::ones([128, 128]);
    let [lean, plain] = [true, false].map(|recomputes| {
        let run = |x, _| if recomputes { recompute(&(), &x, block) } else { block(&(), &x) };
        tally(|| value_and_grad(&x, |x| (0..8).fold(x.clone(), run).sum())).1.peak_bytes as usize / BYTES
    });
    assert!(lean <= 8 + 8 + 3 && plain >= 63, "{lean} and {plain} tensors");
}
