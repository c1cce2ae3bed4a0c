//! Conversions with nalgebra.

use nalgebra::{DMatrix, DVector, Matrix2x3, Matrix3x2, MatrixXx3, RowVector2, Vector2};
use static_assertions::assert_not_impl_any;
use tenshape::prelude::*;

assert_not_impl_any!(Tensor<i32, shape![3, 2]>: From<Matrix2x3<i32>>, Into<Matrix2x3<i32>>);
assert_not_impl_any!(Tensor<i32, shape![2, 3]>: From<DMatrix<i32>>);

#[test]
fn static_sizes_stay_static() {
    let matrix = Matrix2x3::new(1, 2, 3, 4, 5, 6);
    let x: Tensor<i32, shape![2, 3]> = matrix.into();
    assert_eq!(x, tensor![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(Matrix3x2::from(x.transpose()), matrix.transpose());

    assert_eq!(Tensor::<_, shape![2]>::from(Vector2::new(1, 2)), tensor![1, 2]);
    assert_eq!(Tensor::<_, shape![2, 1]>::from(Vector2::new(1, 2)), tensor![[1], [2]]);
    assert_eq!(Vector2::from(tensor![1, 2]), Vector2::new(1, 2));
    assert_eq!(RowVector2::from(tensor![[1, 2]]), RowVector2::new(1, 2));
}

#[test]
fn a_heap_matrix_keeps_its_buffer_there_and_back() {
    axes!(Points);
    let matrix = MatrixXx3::from_row_slice(&[1, 2, 3, 4, 5, 6]);
    let (expected, first) = (matrix.clone(), matrix.as_ptr());
    let x: Tensor<i32, shape![Points, 3]> = matrix.into();
    assert_eq!((x.to_vec(), std::ptr::from_ref(&x[[0, 0]])), (vec![1, 2, 3, 4, 5, 6], first));
    let back = MatrixXx3::from(x);
    assert_eq!((back.as_ptr(), back), (first, expected));

    let vector = DVector::from_vec(vec![1, 2]);
    let first = vector.as_ptr();
    let back = DVector::from(Tensor::<_, shape![Dyn]>::from(vector));
    assert_eq!((back.as_ptr(), back.as_slice()), (first, &[1, 2][..]));
}

#[test]
fn strided_and_empty_ones_convert() {
    let x = Tensor::from_fn([4, 5], |[i, j]| (10 * i + j) as i32);
    let matrix = DMatrix::from(x.flip(0));
    assert_eq!(matrix, DMatrix::from_fn(4, 5, |i, j| (10 * (3 - i) + j) as i32));
    let view: Tensor<i32, shape![Dyn, Dyn]> = matrix.view_with_steps((0, 1), (2, 2), (1, 2)).into();
    assert_eq!(view, tensor![[31, 34], [11, 14]]);

    let empty = DMatrix::<i32>::zeros(3, 0);
    assert_eq!(Tensor::<_, shape![Dyn, Dyn]>::from(&empty).dims(), [3, 0]);
    assert_eq!(DMatrix::from(Tensor::<_, shape![Dyn, Dyn]>::from(empty)).shape(), (3, 0));
}
