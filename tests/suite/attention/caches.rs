//! `append`, against `concat`.

use tenshape::prelude::*;
use tenshape::{ErrorKind, Mask};

use super::edges::everywhere;
use crate::common::layouts::{Dynamic, with};
use crate::common::{Recorded, assert_close, assert_same, pattern};

fn grow_along_each_axis<T: Number + Recorded, B: Backend>(on: &B) {
    for (dims, axis) in [([2, 3, 2], 0), ([2, 3, 2], 1), ([2, 3, 2], 2), ([1, 3, 1], 1), ([3, 1, 1], 2)] {
        let part = |len, seed| (pattern(&with(&dims, axis, &[len]), seed) * 100.0).cast::<T>();
        let (mut cache, mut expected, mut earlier) = (part(0, 0).to(on), part(0, 0), Vec::new());
        for (step, len) in [1, 1, 0, 1, 4, 1, 1, 1, 9, 1, 2, 1].into_iter().enumerate() {
            let more = part(len, step as u64).flip(0);
            cache.append(axis, &more);
            expected = expected.concat(axis, &more);
            assert_same(&cache.to_cpu(), &expected, format_args!("{dims:?} along {axis}, step {step}"));
            if step % 5 == 4 {
                // A clone that grows in its own way must not write into the other's spare capacity.
                let mut fork = cache.clone();
                fork.append(axis, &part(1, 77));
                earlier
                    .extend([(cache.clone(), expected.clone()), (fork, expected.concat(axis, &part(1, 77)))]);
            }
        }
        earlier.iter().for_each(|(kept, expected)| assert_same(&kept.to_cpu(), expected, "an earlier clone"));
    }
}

#[test]
fn appending_matches_concat_and_leaves_clones_alone() {
    fn check<B: Backend>(on: &B) {
        grow_along_each_axis::<f32, B>(on);
        grow_along_each_axis::<i8, B>(on);
    }
    everywhere!(check);
}

#[test]
fn any_view_can_grow_once_it_is_alone() {
    type Change = fn(&Dynamic<f64>) -> Dynamic<f64>;
    let views: [Change; 8] = [
        |x| x.slice(s![..2, ..2]),
        |x| x.slice(s![2.., 2..]),
        |x| x.slice(s![..;2, ..3;2]),
        |x| x.slice(s![1..2, 1..2]),
        |x| x.slice(s![..3, ..3]).transpose(),
        |x| x.slice(s![..3, ..3]).flip(0),
        |x| x.slice(s![..3, ..3]).flip(1),
        |x| x.slice(s![..1, ..2]).broadcast_to(vec![3, 2]),
    ];
    for ((number, view), axis) in views.iter().enumerate().flat_map(|view| [(view, 0), (view, 1)]) {
        let mut x = view(&pattern(&[4, 5], 0));
        for step in 0..5 {
            let more = pattern(&with(x.dims(), axis, &[1]), step);
            let expected = x.concat(axis, &more).copy();
            x.append(axis, &more);
            assert_same(&x, &expected, format_args!("view {number} along {axis}, step {step}"));
        }
    }
}

#[test]
fn strings_empty_tensors_and_a_tensors_own_clone_append() {
    let mut words = tensor![["a"], ["b"]].into_dyn();
    for _ in 0..2 {
        words.append(1, &words.clone());
    }
    words.append(1, &tensor![["c"], ["d"]]);
    assert_eq!(words, tensor![["a", "a", "a", "a", "c"], ["b", "b", "b", "b", "d"]]);
    let mut nothing = pattern(&[0, 2], 0);
    nothing.append(1, &pattern(&[0, 3], 0));
    assert_eq!(nothing.dims(), [0, 5]);
}

#[test]
fn a_mistake_leaves_the_tensor_as_it_was() {
    let mut x: Tensor<i32, shape![Dyn, 2]> = tensor![[1, 2]].into_shape();
    let error = x.try_append(1, &tensor![[3]]).unwrap_err();
    assert!(error.to_string().contains("axis 1 of shape [Dyn, 2] has a static length"), "{error}");
    assert_eq!(x.try_append(0, &tensor![[3]]).unwrap_err().kind(), ErrorKind::Shape);
    let huge = tensor![[3, 4]].broadcast_to([isize::MAX as usize / 4, 2]);
    assert_eq!(x.try_append(0, &huge).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(x, tensor![[1, 2]]);
}

#[test]
fn decoding_with_a_cache_has_the_values_and_gradients_of_one_causal_pass() {
    fn decode<B: Backend>(x: &Dynamic<f32, B>) -> Dynamic<f32, B> {
        let (mut cache, mut results) = (x.slice(s![.., ..0]), x.slice(s![.., ..0]));
        for position in 0..x.dims()[1] {
            let token = x.slice(s![.., position..position + 1]);
            cache.append(1, &token);
            results.append(1, &token.attention(&cache, &cache, Mask::Causal));
        }
        results
    }
    fn check<B: Backend>(on: &B) {
        let x = pattern(&[2, 10, 4], 0).cast::<f32>();
        assert_close(&decode(&x.to(on)).to_cpu(), &x.attention(&x, &x, Mask::Causal), 1e-6, "values");
        let (_, expected) = value_and_grad(&x, |x| x.attention(x, x, Mask::Causal).square().sum());
        let (_, found) = value_and_grad(&x.to(on), |x| decode(x).square().sum());
        assert_close(&found.to_cpu(), &expected, 1e-5, "gradients");
    }
    everywhere!(check);
}
