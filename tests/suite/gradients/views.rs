//! Gradients through chains of views and lookups, against a count of where each element went.

use tenshape::prelude::*;

use super::ops::X;
use crate::common::layouts::on_each_backend;
use crate::common::{assert_close, assert_same};

on_each_backend!(each_element_gets_the_weights_of_the_places_that_show_it, a_broadcast_factor_gets_the_sum);

/// One op that only moves or repeats elements.
fn moved<B: Backend>(x: &X<f32, B>, rng: &mut fastrand::Rng) -> X<f32, B> {
    let (rank, axis) = (x.dims().len(), rng.usize(..x.dims().len()));
    let (len, grows) = (x.dims()[axis], rank < 5 && x.len() < 500);
    match rng.usize(..9) {
        0 => x.flip(axis),
        1 if rank > 1 => x.transpose(),
        2 => x.slice(s![rng.usize(..x.dims()[0])..;rng.isize(1..3)]),
        3 if grows => x.windows(axis, rng.usize(1..=len), rng.usize(1..3)),
        4 if grows => x.broadcast_to([&[rng.usize(1..4)], x.dims()].concat()),
        5 => x.reshape_dyn([len, x.len() / len]),
        6 => x.take(axis, &Tensor::from_fn([rng.usize(1..4)], |_| rng.usize(..len) as i64)),
        7 => x.take_along(axis, &Tensor::from_fn(x.dims(), |_| rng.usize(..len) as i64)),
        _ => x.unstack(axis).swap_remove(rng.usize(..len)).unsqueeze(0),
    }
}

/// A few chains of such ops, end to end.
fn shown<B: Backend>(x: &X<f32, B>, seed: u64) -> Tensor<f32, shape![Dyn], B> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let chain = |_| (0..rng.usize(..6)).fold(x.clone(), |x, _| moved(&x, &mut rng)).flatten();
    Tensor::concat_all(0, (0..1 + seed % 3).map(chain))
}

fn each_element_gets_the_weights_of_the_places_that_show_it(on: &impl Backend) {
    let numbers = Tensor::from_fn(vec![4, 6, 7], |at| (at[0] * 42 + at[1] * 7 + at[2]) as f32);
    let strided = numbers.transpose().contiguous().transpose();
    for seed in 0..150 {
        let places = shown(&numbers, seed).cast::<i64>();
        let weights = Tensor::from_fn([places.len()], |[k]| (k % 13) as f32 - 5.0);
        let expected = Tensor::<f32, _>::zeros([numbers.len()]).index_add(0, &places, &weights);
        let x = if seed % 2 == 0 { &numbers } else { &strided };
        let (_, slope) = value_and_grad(&x.to(on), |x| (shown(x, seed) * &weights).sum());
        assert_same(&slope.to_cpu().flatten(), &expected, seed);
    }
}

fn a_broadcast_factor_gets_the_sum(on: &impl Backend) {
    let whole =
        |dims: Vec<usize>| Tensor::from_fn(dims, |at| (at.iter().fold(1, |n, k| n * 3 + k) % 7) as f32 - 3.0);
    for [m, k, n] in [[5, 6, 1], [1, 6, 5], [2, 3, 9], [4, 1, 4]] {
        for [left, right] in [[[1, 1], [2, 3]], [[2, 3], [1, 1]], [[2, 1], [1, 3]], [[1, 3], [2, 3]]] {
            let (a, b) =
                (whole(vec![left[0], left[1], m, k]), whole(vec![right[0], right[1], n, k]).transpose());
            let weights = whole(vec![2, 3, m, n]);
            let found =
                value_and_grad(&(a.clone(), b.clone()).to(on), |(a, b)| (a.matmul(b) * &weights).sum());
            let by_terms = |(a, b): &(X<f32, Grad>, X<f32, Grad>)| {
                ((a.unsqueeze(4) * b.unsqueeze(2)).sum_axis(3) * &weights).sum()
            };
            assert_eq!(
                found.1.to_cpu(),
                value_and_grad(&(a, b), by_terms).1,
                "{left:?} {right:?} {m} {k} {n}"
            );
        }
    }
}

#[test]
fn a_reduction_of_many_windows_agrees_with_that_of_their_copy() {
    let x = Tensor::from_fn(vec![3, 2001], |at| [1.0, -1.0, 2.0, 0.5, 0.0][(at[0] + at[1] * at[1] / 7) % 5]);
    type Op = fn(X<f32, Grad>) -> X<f32, Grad>;
    let reductions: [Op; 3] = [|x| x.max_axis(3), |x| x.min_axis(0), |x| x.prod_axis(3)];
    for reduce in reductions {
        let [viewed, copied] = [Clone::clone as fn(&X<f32, Grad>) -> _, |x| x.contiguous()].map(|prepare| {
            let windows = |x: &X<f32, Grad>| x.broadcast_to(vec![2, 3, 2001]).flip(2).windows(2, 8, 3);
            value_and_grad(&x, |x| reduce(prepare(&windows(x))).sin().sum()).1
        });
        assert_close(&viewed, &copied, 1e-5, "a gradient in blocks");
    }
}
