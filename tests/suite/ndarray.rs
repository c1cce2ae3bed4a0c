//! Conversions with ndarray.

use ndarray::{Array0, Array2, Array3, ArrayD, ArrayView2, ArrayView3, ArrayViewD, arr0, array};
use tenshape::prelude::*;

type Cube = Tensor<i32, shape![Dyn, Dyn, Dyn]>;

fn cube() -> Array3<i32> {
    Array3::from_shape_fn((3, 4, 5), |(i, j, k)| (100 * i + 10 * j + k) as i32)
}

#[track_caller]
fn assert_equal(tensor: &Cube, array: ArrayView3<'_, i32>) {
    assert_eq!(tensor.dims(), array.shape());
    assert!(tensor.iter().eq(array), "{tensor:?} is not {array:?}");
}

#[test]
fn any_strides_convert_both_ways() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let (mut array, mut order) = (cube(), [0, 1, 2]);
        array.slice_each_axis_inplace(|_| {
            ndarray::Slice::new(random.isize(0..4), None, [1, 1, -1, 2, -2][random.usize(..5)])
        });
        random.shuffle(&mut order);
        let array = array.permuted_axes(order);
        let (expected, first) = (array.to_owned(), array.first().map(std::ptr::from_ref));
        assert_equal(&array.view().into(), expected.view());

        let mut tensor = Tensor::from(array);
        assert_equal(&tensor, expected.view());
        assert_equal(&(&tensor + 0), expected.view());
        assert_eq!(tensor.iter().next().map(std::ptr::from_ref), first);
        assert_eq!(ArrayView3::from(&tensor).first().map(std::ptr::from_ref), first);
        assert_eq!(ArrayView3::from(&tensor), expected);
        assert_eq!(Array3::from(tensor.clone()), expected);
        tensor += 1;
        assert_eq!(Array3::from(tensor), expected + 1);
    }
}

#[test]
fn an_owned_buffer_is_handed_over_in_any_order() {
    let x = Cube::from_fn([3, 4, 5], |[i, j, k]| cube()[[i, j, k]]).permute(&[2, 0, 1][..]).flip(1);
    let x: Cube = x.into_shape();
    let (first, expected) =
        (std::ptr::from_ref(&x[[0, 0, 0]]), Cube::from_vec(x.shape(), x.to_vec()).unwrap());
    let array = Array3::from(x);
    assert_eq!(array.as_ptr(), first);
    assert_equal(&expected, array.view());
}

#[test]
fn inline_broadcast_and_string_tensors_convert() {
    assert_eq!(ArrayView2::from(&tensor![[1, 2], [3, 4]]), array![[1, 2], [3, 4]]);
    assert_eq!(Array0::from(Tensor::from(arr0(true))), arr0(true));
    assert_eq!(Array2::from(tensor![["a"], ["b"]].transpose()), array![["a".to_owned(), "b".to_owned()]]);

    let rows = tensor![1, 2].into_dyn().broadcast_to(vec![2, 2]);
    assert_eq!(ArrayViewD::from(&rows), array![[1, 2], [1, 2]].into_dyn());
    assert_eq!(ArrayD::from(rows), array![[1, 2], [1, 2]].into_dyn());

    let mut stretched = Tensor::from(array![1, 2].broadcast((2, 2)).unwrap());
    stretched[[0, 0]] = 9;
    assert_eq!(stretched, tensor![[9, 2], [1, 2]]);
}

#[test]
fn a_run_time_rank_is_checked() {
    assert_eq!(Tensor::<i32, shape![2]>::try_from(array![1, 2].into_dyn()).unwrap(), tensor![1, 2]);
    let error = Tensor::<i32, shape![3]>::try_from(array![1, 2].into_dyn()).unwrap_err();
    assert_eq!(error.to_string(), "try_from: expected shape [3], but found [2]");
    let error = Tensor::<i32, DynShape>::try_from(ArrayD::zeros(vec![1; 33])).unwrap_err();
    assert_eq!(error.to_string(), "try_from: rank 33 is above the limit of 32");
}
