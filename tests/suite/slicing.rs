//! `...`, `None` and negative steps in `s![..]`.

use tenshape::prelude::*;

use crate::common::layouts::Dynamic;

fn counting<S: Shape>(shape: impl tenshape::bounds::IntoShape<Output = S>, len: usize) -> Tensor<f32, S> {
    Tensor::from_vec(shape, (0..len).map(|n| n as f32).collect()).unwrap()
}

/// Checks a region of 0 to 23 as `[2, 3, 4]`, static and `DynShape`, when read, written and differentiated.
macro_rules! check {
    ([$($entries:tt)*] => [$($dims:tt)*], $elements:expr) => {{
        let (x, elements) = (counting(shape![2, 3, 4], 24), Vec::<u8>::from($elements));
        let part: Tensor<f32, shape![$($dims)*]> = x.slice(s![$($entries)*]);
        let (mut fixed, mut dynamic) = (x.clone(), x.into_dyn());
        assert!(part.iter().map(|&n| n as u8).eq(elements.iter().copied()), "{part:?}");
        assert_eq!(dynamic.slice(s![$($entries)*]), part);

        let gradient = value_and_grad(&dynamic, |x| (x.slice(s![$($entries)*]) * part.clone().into_dyn()).sum()).1;
        fixed.assign(s![$($entries)*], -&part);
        dynamic.assign(s![$($entries)*], -part.into_dyn());
        assert_only(&elements, gradient, [fixed.into_dyn(), dynamic]);
    }};
}

#[track_caller]
fn assert_only(chosen: &[u8], gradient: Dynamic<f32>, written: [Dynamic<f32>; 2]) {
    let expected = |inside: f32, outside: f32| -> Vec<f32> {
        (0..24).map(|n| f32::from(n) * if chosen.contains(&n) { inside } else { outside }).collect()
    };
    assert_eq!(gradient.to_vec(), expected(1.0, 0.0));
    assert_eq!(written.map(|x| x.to_vec()), [expected(-1.0, 1.0), expected(-1.0, 1.0)]);
}

#[test]
fn an_ellipsis_stands_for_the_axes_between() {
    check!([..., 1] => [2, 3], [1, 5, 9, 13, 17, 21]);
    check!([1, ..., 2..] => [3, 2], [14, 15, 18, 19, 22, 23]);
    check!([0, 1, ..., -1] => [], [7]);
    check!([-1, 0, ...] => [4], [12, 13, 14, 15]);
}

#[test]
fn a_negative_step_starts_from_the_end_of_the_range() {
    check!([0, 0, ..;-1] => [4], [3, 2, 1, 0]);
    check!([1, ..;-1, ..;-2] => [3, 2], [23, 21, 19, 17, 15, 13]);
    check!([..;-1, 1, ..-1;-1] => [2, 3], [18, 17, 16, 6, 5, 4]);
    check!([0, 0, 2..2;-1] => [0], []);
    let (step, range) = (-2, 0..=2);
    check!([0, 2, range;step] => [Dyn], [10, 8]);
    assert_eq!(tensor![1, 2, 3].slice_axis(0, .., i64::MIN), tensor![3]);
}

#[test]
fn none_adds_an_axis() {
    let row = 1;
    check!([None, 1, .., None, 2] => [1, 3, 1], [14, 18, 22]);
    check!([row, None, ..., None, None, 2, None] => [1, 3, 1, 1, 1], [14, 18, 22]);

    let mut x = tensor![[1, 2]];
    x.assign(s![None, None, None, None, None, .., ..;-1], tensor![3, 4]);
    let deep: Dynamic<i32> = x.slice(s![None, None, None, None, ..., None]);
    assert_eq!((deep.dims(), deep.to_vec()), (&[1, 1, 1, 1, 1, 2, 1][..], vec![4, 3]));
}

#[test]
fn names_and_generic_axes_are_kept() {
    axes!(Batch);
    fn mirrored<N: Dim>(x: &Tensor<f32, shape![N, 4, 8]>) -> Tensor<f32, shape![N, 4, 1, 8]> {
        x.slice(s![..;-1, ..., None, ..;-1])
    }
    let x = counting(shape![2, 4, 8], 64);
    let named: Tensor<f32, shape![Batch, 4, 1, 8]> = mirrored(&x.clone().into_shape());
    assert_eq!(named.to_vec(), x.flip(0).flip(2).to_vec());
}

#[test]
fn a_write_passes_gradients_back_in_reverse() {
    let gradient = value_and_grad(&tensor![1.0, 2.0], |v| {
        let mut x = tensor![0.0; 4].to(v.backend());
        x.assign(s![None, ..., ..;-2], v);
        x.dot(&tensor![1.0, 2.0, 3.0, 4.0])
    });
    assert_eq!(gradient, (Tensor::scalar(8.0), tensor![4.0, 2.0]));
}

#[test]
fn an_update_in_place_takes_the_same_entries() {
    let (mut fixed, mut dynamic) = (counting(shape![2, 3, 4], 24), counting(vec![2, 3, 4], 24));
    fixed.add_assign_at(s![0, ..., ..;-1, None, ..;-3], tensor![[[100.0, 200.0]], [[0.0; 2]], [[0.0; 2]]]);
    dynamic.add_assign_at(s![0, ..., ..;-1, None, ..;-3], tensor![[[100.0, 200.0]], [[0.0; 2]], [[0.0; 2]]]);
    assert_eq!(fixed.slice(s![0, -1]), tensor![208.0, 9.0, 10.0, 111.0]);
    assert_eq!((fixed.sum().item(), fixed.into_dyn()), (576.0, dynamic));
}

#[test]
fn mistakes_at_run_time_are_named() {
    let (x, zero, three) = (counting(vec![2, 3], 6), 0, 3);
    let tall = x.reshape_dyn([vec![6], vec![1; 31]].concat());
    for (result, message) in [
        (x.try_slice(s![..., three]), "index 3 is out of range for axis 1 of shape [2, 3]"),
        (x.try_slice(s![0, ..., 0, 0]), "these entries need a rank of at least 3, but the shape is [2, 3]"),
        (x.try_slice(s![0, 0, None, 0]), "shape [2, 3] has no axis 2 to slice"),
        (x.try_slice(s![..;zero]), "the step of range ..;0 cannot be zero"),
        (x.try_slice(s![.., three..0;-1]), "write the range forwards, and the negative step reverses it"),
        (tall.try_slice(s![None]), "rank 33 is above the limit of 32"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.starts_with("slice: ") && error.ends_with(message), "{error}");
    }
}
