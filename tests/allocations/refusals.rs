//! A `try_` form returns an error when memory is short, and neither panics nor aborts.

use tenshape::ErrorKind;
use tenshape::prelude::*;

use crate::counter::within;

const MEMORY: isize = 32 << 20;

macro_rules! assert_short_of_memory {
    ($($call:expr;)+) => {$(
        let kind = within(MEMORY, || $call.map(drop)).map_err(|error| error.kind());
        assert_eq!(kind, Err(ErrorKind::Memory), stringify!($call));
    )+};
}

#[test]
fn a_write_that_must_copy_too_much_leaves_the_tensor_whole() {
    let mut x = Tensor::scalar(1.5f32).broadcast_to([1 << 14, 1 << 14]);
    assert_short_of_memory! {
        x.try_index_mut([0, 0]);
        x.try_assign(s![0, 0], 2.0);
        x.try_add_assign(1.0);
    }
    assert_eq!((x.dims(), x[[0, 0]]), (&[1 << 14, 1 << 14][..], 1.5));
}

#[test]
fn a_result_that_is_too_large() {
    const SIDE: usize = 1 << 13;
    let row = Tensor::from_fn([SIDE], |[k]| k as f32).into_dyn();
    let (x, long) = (row.broadcast_to(vec![SIDE, SIDE]), row.slice(s![..1]).broadcast_to(vec![SIDE * SIDE]));
    let (tall, ids) = (long.unsqueeze(1), Tensor::scalar(0i32).broadcast_to(vec![SIDE]));
    let mask = Tensor::scalar(true).broadcast_to(vec![SIDE, SIDE]);
    assert_short_of_memory! {
        Tensor::<f32, _>::try_eye(SIDE);
        Tensor::try_arange(0, 1 << 26, 1);
        Tensor::<f32, _>::try_linspace(0.0, 1.0, SIDE * SIDE);
        x.try_full_like(1.0);
        x.try_mul(x.transpose());
        (x.lazy() * x.transpose()).try_eval();
        mask.try_select(&x, x.transpose());
        x.try_matmul(&x);
        x.try_det();
        x.try_inv();
        x.try_softmax(0);
        x.try_layer_norm(&row, &row, 1e-5);
        x.try_cumsum(1);
        x.try_sort(1);
        long.try_argsort(0);
        long.try_quantile(0.5);
        long.try_unstack(0);
        tall.try_sum_axis(1);
        tall.try_argmax_axis(1);
        tall.try_var_axis(1, 0);
        x.try_take(0, &ids);
        x.try_filter(&mask);
        x.try_index_add(0, &ids, &x);
        ids.try_one_hot(SIDE);
        x.try_reshape_dyn([SIDE * SIDE]);
        x.try_concat(0, &x);
        x.try_roll(1, 1);
        x.try_tril(0);
        row.try_diagonal_matrix();
        row.try_tile(&[SIDE]);
        row.try_pad_axis(0, (SIDE * SIDE, 0), Pad::Reflect);
        AnyTensor::from(&x).try_cast::<f64>();
        try_value_and_grad(&long, |x| x.slice(s![0]).sum());
    }
    let rows = vec![vec![0u8; 1 << 20]; 40];
    assert_short_of_memory!(AnyTensor::try_from(rows););
}

/// The strings' handles fit, but not their text.
#[test]
fn strings_whose_text_is_too_large() {
    const LEN: usize = 10_000;
    let text = "x".repeat(10_000);
    let pair = Tensor::from_vec(vec![2], vec![text.clone(), text.clone() + "y"]).unwrap();
    let (mut x, mut blank) = (pair.broadcast_to(vec![LEN, 2]), Tensor::<String, _>::zeros(vec![LEN, 2]));
    let (mask, ids) = (Tensor::full(vec![LEN, 2], true), Tensor::full(vec![LEN], -1));
    assert_short_of_memory! {
        Tensor::try_full([LEN], text.clone());
        x.try_index_mut([0, 0]);
        blank.try_assign(s![..], &pair);
        mask.try_select(&x, &blank);
        x.try_maximum(&blank);
        x.try_max_axis(1);
        x.try_sort(0);
        x.try_filter(&mask);
        x.try_concat(0, &blank);
        x.try_reshape_dyn([2 * LEN]);
        pair.try_take(0, &ids);
        pair.try_repeat(0, LEN);
        pair.try_pad_axis(0, (LEN, 0), Pad::Edge);
    }
    // Only the strings that are chosen count.
    assert!(within(MEMORY, || mask.try_select(&blank, &x)).unwrap() == blank);
}
