//! The recurrent layers' fused kernels agree with their formulas, which higher derivatives use.

use tenshape::nn::{Gru, Lstm};
use tenshape::prelude::*;

type Input<B = Cpu> = Tensor<f64, shape![Dyn, Dyn, 2], B>;
type Layers = (Lstm<f64, shape![2, Dyn, 1, 2]>, Gru<f64, shape![Dyn, Dyn]>);

fn layers(size: usize) -> Layers {
    let generator = &mut Generator::new(1);
    (Lstm::new(shape![2, size, 1, 2], generator), Gru::new([2 * size, size], generator))
}

fn loss<B: Backend>((lstm, gru): &Layers, x: &Input<B>) -> Tensor<f64, (), B> {
    let (y, (_, cell)) = lstm.forward(x, None);
    gru.forward(&y, None).0.square().sum() + cell.sum()
}

#[test]
fn first_and_second_derivatives_match_differences() {
    // The sizes leave each kind of tail in a register.
    for size in [1, 3, 8, 13] {
        let (layers, generator) = (layers(size), &mut Generator::new(2));
        let [x, along] = [(); 2].map(|()| Input::normal(shape![Dyn = 3, Dyn = 9, 2], 0, 1, generator));
        let slope = |x: &Input| value_and_grad(x, |x| loss(&layers, x)).1;
        let [ahead, behind] = [1e-5, -1e-5].map(|step| &x + &along * step);
        let directed = (slope(&x) * &along).sum();
        assert_close!(directed, (loss(&layers, &ahead) - loss(&layers, &behind)) / 2e-5, atol = 1e-7);

        let (composed, curvature) =
            value_and_grad(&x, |x| (value_and_grad(x, |x| loss(&layers, x)).1 * &along).sum());
        assert_close!(composed, directed, atol = 1e-12);
        assert_close!(curvature, (slope(&ahead) - slope(&behind)) / 2e-5, atol = 1e-6);
    }
}

#[test]
fn single_steps_give_the_whole_sequence() {
    let generator = &mut Generator::new(0);
    let (lstm, x) =
        (Lstm::new(shape![2, 5, 2], generator), Tensor::<f32, _>::normal(shape![3, 9, 2], 0, 1, generator));
    let (whole, last) = lstm.forward(&x, None);
    let mut state = None;
    for (x, expected) in x.unstack(Axis::<1>).into_iter().zip(whole.unstack(Axis::<1>)) {
        let (y, next) = lstm.forward(&x.unsqueeze(Axis::<1>), state.as_ref());
        assert_close!(y.squeeze(Axis::<1>), expected, atol = 1e-6);
        state = Some(next);
    }
    assert_close!(state.unwrap().1, last.1, atol = 1e-6);
}

#[test]
fn an_empty_sequence_leaves_the_state() {
    let (gru, state) = (Gru::new(shape![2, 3], &mut Generator::new(0)), tensor![[[1.0, 2.0, 3.0]]]);
    let (y, last) = gru.forward(&Tensor::zeros(shape![1, 0, 2]), Some(&state));
    assert_eq!((y.dims(), last), (&[1, 0, 3][..], state));
}
