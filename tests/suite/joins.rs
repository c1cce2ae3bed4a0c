//! `concatenate!`, `stack!`, `block!` and `pad_axes`: their types, values and errors.

use tenshape::prelude::*;
use tenshape::{block, concatenate, stack, try_block, try_concatenate, try_stack};

use crate::common::layouts::on_each_backend;

axes!(Batch);

on_each_backend!(parts_meet_on_one_backend_and_have_gradients);

fn parts_meet_on_one_backend_and_have_gradients<B: Backend>(on: &B) {
    let (loss, gradient) = value_and_grad(&tensor![[1.0, 2.0]].to(on), |x| {
        let blocks = block![[tensor![[7]], x], [x * 3, tensor![[true]]]];
        assert_eq!(blocks.to_cpu(), tensor![[7.0, 1.0, 2.0], [3.0, 6.0, 1.0]]);
        let layers = stack![Axis::<0>, tensor![[0, 0]], x, x];
        blocks.square().sum() + layers.sum() + concatenate![Axis::<1>, x, tensor![[1]], x].sum()
    });
    assert_eq!((loss.to_cpu().item(), gradient.to_cpu()), (113.0, tensor![[24.0, 44.0]]));
}

#[test]
fn static_parts_give_static_lengths() {
    let (a, v) = (tensor![[1, 2], [3, 4]], tensor![5, 6]);
    let wide: Tensor<f32, shape![2, 5]> = concatenate![Axis::<-1>, a, tensor![[0.5], [1.5]], &a.transpose()];
    assert_eq!(wide, tensor![[1.0, 2.0, 0.5, 1.0, 3.0], [3.0, 4.0, 1.5, 2.0, 4.0]]);
    let columns: Tensor<i32, shape![2, 3]> = stack![Axis::<1>, v, a.slice(s![0]), -&v];
    assert_eq!(columns, tensor![[5, 1, -5], [6, 2, -6]]);
    let matrix: Tensor<i32, shape![3, 3]> =
        block![[&a, &v.unsqueeze(Axis::<1>)], [&tensor![[7]], &tensor![[8, 9]]]];
    assert_eq!(matrix, tensor![[1, 2, 5], [3, 4, 6], [7, 8, 9]]);
    assert_eq!(stack![Axis::<0>, a.sum(), v.sum()], tensor![10, 11]);
}

#[test]
fn the_other_axes_keep_their_types() {
    fn twice<R: Dim>(x: &Tensor<u8, shape![Batch, R, 2]>) -> Tensor<u8, shape![Batch, Dyn, 2]> {
        concatenate![Axis::<1>, x, x]
    }
    let x = Tensor::<u8, _>::ones(shape![Batch = 1, 70001, 2]);
    let off_table: Tensor<u8, shape![Batch, Dyn, 2]> = concatenate![Axis::<1>, x, x];
    assert!(off_table.dims() == [1, 140_002, 2] && off_table == twice(&x));
    let along_name: Tensor<u8, shape![Dyn, 70001, 2]> = concatenate![Batch, x, x, x];
    assert_eq!(along_name.dims(), [3, 70001, 2]);

    let x = Tensor::from_fn(shape![Batch = 1, 2, 2], |[_, i, j]| (2 * i + j) as u8);
    let padded: Tensor<u8, shape![Dyn, 2, Dyn]> =
        x.pad_axes((Axis::<-1>, Batch), &[(1, 0), (0, 1)], Pad::Edge);
    assert_eq!(padded, x.pad(&[(0, 1), (0, 0), (1, 0)], Pad::Edge));
    let error = x.try_pad_axes((Axis::<-1>, Batch), &[(1, 0)], Pad::Edge).unwrap_err();
    assert_eq!(error.to_string(), "pad_axes: widths [(1, 0)] are not one pair for each of the axes [2, 0]");
}

#[test]
fn blocks_of_run_time_shapes_agree_with_concat() {
    let part = |dims: &[usize]| Tensor::from_fn(dims, |at| at.iter().fold(dims[0], |n, k| n * 10 + k) as i32);
    for (batch, top) in [(&[][..], 20), (&[], 0), (&[1], 2), (&[3], 2)] {
        let [a, b, c, d] = [[top, 1], [top, 40], [3, 41], [3, 0]].map(|dims| part(&[batch, &dims].concat()));
        assert_eq!(block![[a, b], [c, d]], a.concat(-1, &b).concat(-2, &c));
    }
    let (a, b, v) = (part(&[2, 2]), part(&[3, 2]), part(&[2]));
    let errors = [
        try_block![[a, a], [a, b]],
        try_block![[a, a], [a]],
        try_block![[a], [v]],
        try_block![[v, v]],
        try_concatenate![1, a, a, b],
        try_concatenate![2, a, a, a],
        try_stack![0, a, a, b],
    ];
    let expected = [
        "block: member [1]: shapes [2, 2] and [3, 2] differ other than along axis 1",
        "block: shapes [2, 4] and [2, 2] differ other than along axis 0",
        "block: blocks of shapes [2, 2] and [2] differ in rank",
        "block: expected at least two axes, but the shape is [2]",
        "concatenate: shapes [2, 2] and [3, 2] differ other than along axis 1",
        "concatenate: shape [2, 2] has no axis 2",
        "stack: tensor 2 has shape [3, 2], but the first has [2, 2]",
    ];
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
}
