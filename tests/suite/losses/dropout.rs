//! The mask of dropout, its statistics, and its gradient.

use tenshape::prelude::*;

use crate::common::layouts::{Dynamic, on_each_backend};
use crate::common::{assert_same, pattern};

on_each_backend!(
    a_seed_gives_the_same_mask_for_ever,
    the_mask_follows_positions_and_not_memory,
    the_gradient_goes_through_the_same_mask,
    dropping_everything_gives_zeros_and_a_zero_gradient,
);

fn kept(len: usize, p: f64, generator: &mut Generator) -> Tensor<bool, shape![Dyn]> {
    Tensor::<f32, _>::ones([len]).dropout(p, generator).greater(0)
}

fn a_seed_gives_the_same_mask_for_ever(on: &impl Backend) {
    let y = Tensor::full([10_000], 3.0f32).to(on).dropout(0.25, &mut Generator::new(7)).to_cpu();
    let digits: String = y.iter().map(|&value| if value == 4.0 { '1' } else { '0' }).collect();
    assert_eq!(&digits[..40], "1111111100110011111100111101111000001110");
    assert_eq!(&digits[9960..], "1010110111110111111101110110111110101111");
    assert_eq!(y.sum().item(), 4.0 * 7491.0);
}

fn the_mask_follows_positions_and_not_memory(on: &impl Backend) {
    let x = pattern(&[70, 90], 0).cast::<bf16>().transpose();
    let mask = kept(x.len(), 0.5, &mut Generator::new(1)).reshape(to![90, 70]);
    let expected = mask.select(&x + &x, 0);
    assert_same(&x.to(on).dropout(0.5, &mut Generator::new(1)).to_cpu(), &expected, "half precision");
    let singles = x.transpose().cast::<f32>().to(on).transpose().dropout(0.5, &mut Generator::new(1));
    assert_same(&singles.to_cpu(), &expected.cast(), "singles");
    assert_same(
        &x.cast::<f64>().to(on).dropout(0.5, &mut Generator::new(1)).to_cpu(),
        &expected.cast(),
        "doubles",
    );
}

fn the_gradient_goes_through_the_same_mask(on: &impl Backend) {
    fn slopes<B: Backend>(x: &Dynamic<f32, B>) -> Dynamic<f32, B> {
        value_and_grad(x, |x| x.transpose().dropout(0.5, &mut Generator::new(2)).square().sum()).1
    }
    let x = pattern(&[6, 9], 0).cast::<f32>();
    let mask = kept(54, 0.5, &mut Generator::new(2)).reshape(to![9, 6]).transpose().cast::<f32>();
    assert_same(&slopes(&x.to(on)).to_cpu(), &(&x * &mask * 8), "the gradient");
    assert_same(
        &value_and_grad(&x.to(on), |x| slopes(x).sum()).1.to_cpu(),
        &(mask * 8),
        "the second derivative",
    );
}

fn dropping_everything_gives_zeros_and_a_zero_gradient(on: &impl Backend) {
    let x = tensor![1.0, -2.0, f32::INFINITY, f32::NAN].to(on);
    assert_eq!(x.dropout(1, &mut Generator::new(0)).to_cpu(), x.zeros_like().to_cpu());
    let (_, slopes) = value_and_grad(&x, |x| x.dropout(1.0, &mut Generator::new(0)).sum());
    assert_eq!(slopes.to_cpu(), tensor![0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn dropping_nothing_draws_nothing() {
    let (x, mut generator) = (tensor![1.0, -2.0], Generator::new(3));
    assert_eq!(x.dropout(0.0, &mut generator), x);
    assert_eq!(kept(64, 0.5, &mut generator), kept(64, 0.5, &mut Generator::new(3)));
}

#[test]
fn any_rank_and_an_empty_axis_work() {
    let generator = &mut Generator::new(3);
    assert_eq!(Tensor::scalar(5.0).dropout(1e-12, generator).cast::<f32>().item(), 5.0);
    assert_eq!(Tensor::<f32, _>::zeros([2, 0]).dropout(0.5, generator).dims(), [2, 0]);
}

#[test]
fn elements_and_calls_are_independent() {
    const LEN: usize = 1 << 16;
    // Four standard deviations of a share of that many.
    let assert_share = |mask: Tensor<bool, shape![Dyn]>, expected: f64| {
        let found = mask.cast::<f64>().mean().item();
        assert!(
            (found - expected).abs() < 4.0 * (expected * (1.0 - expected) / LEN as f64).sqrt(),
            "{found}"
        );
    };
    let generator = &mut Generator::new(4);
    [0.001, 0.1, 0.9].into_iter().for_each(|p| assert_share(kept(LEN, p, generator), 1.0 - p));
    let mask = kept(LEN, 0.5, generator);
    assert_share(&mask ^ kept(LEN, 0.5, generator), 0.5);
    [1, 2, 16, 768, 4096].into_iter().for_each(|lag| assert_share(&mask ^ mask.roll(0, lag), 0.5));
}

#[test]
fn a_probability_out_of_range_is_an_error() {
    for p in [-0.1, 1.5, f64::NAN] {
        let error = tensor![1.0].try_dropout(p, &mut Generator::new(0)).unwrap_err();
        assert_eq!(error.to_string(), format!("dropout: `p` must be from 0 to 1, but is {p}"));
    }
}

#[cfg(feature = "parallel")]
#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn threads_do_not_change_the_mask() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| kept(300_001, 0.3, &mut Generator::new(5)))
    });
    assert!(one == three);
}
