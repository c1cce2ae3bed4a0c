#[path = "../suite/fixed/ops.rs"]
mod ops;

use tenshape::prelude::*;

use self::ops::{exact, functions, moves, totals};
use crate::counter::tally;

/// Checks that each op allocates only its result, and nothing if that is inline.
macro_rules! at_most_the_result {
    ($_:tt: $($op:expr),+) => {$(
        let (len, counted) = tally(|| $op.len());
        assert!(counted.allocations <= usize::from(len > 16), "`{}`: {counted:?}", stringify!($op));
    )+};
}

macro_rules! every_op {
    ($rows:literal $columns:literal) => {
        let x = Tensor::from_fn(shape![$rows, $columns], |[i, j]| (1 + i * j) as f32);
        let y = Tensor::from_fn(shape![$columns, $rows], |[i, j]| (1 + i + j) as f32).transpose();
        let v = Tensor::<f32, _>::ones(shape![$columns]);
        moves!(at_most_the_result (), x y v, $rows $columns);
        exact!(at_most_the_result (), x y v);
        totals!(at_most_the_result (), x y v);
        functions!(at_most_the_result (), x y v);
    };
}

#[test]
fn ops_on_up_to_16_elements_never_allocate() {
    every_op!(3 4);
}

#[test]
fn ops_on_up_to_256_elements_allocate_only_their_results() {
    every_op!(5 7);
}

#[test]
fn the_scientific_ops_that_serve_inner_loops_never_allocate() {
    let (x, v) = (Tensor::from_fn(shape![3, 4], |[i, j]| (1 + i * j) as f64), tensor![f64: 1, 2, 3, 4]);
    at_most_the_result!((): x.clip(&v, 5), x.remainder(&v), x.logaddexp(&v), x.signbit(), x.nan_to_num(), x.to_degrees());
    at_most_the_result!((): x.flip_all(), x.move_axis(Axis::<1>, Axis::<0>), x.roll_axes((Axis::<0>, Axis::<1>), &[1, 1]));
    at_most_the_result!((): x.trace_at(1), x.nanmean_axis(Axis::<0>), x.nanargmax(), x.vector_norm(3.0), x.count_nonzero());
    at_most_the_result!((): x.vecdot(&v), x.tensordot(Axis::<1>, &v, Axis::<0>), v.kron(&v), v.polyval(&x));
    at_most_the_result!((): x.argmax().unravel_index(x.shape()), Tensor::<f64, _>::eye_at(shape![2, 3], 1));
}

#[test]
fn views_of_more_than_16_elements_share_their_buffer() {
    let x = Tensor::<f64, _>::ones(shape![6, 6]);
    let views = || {
        (x.transpose(), x.slice(s![1.., 1..]), x.reshape(to![4, 9]), x.clone().into_dyn(), x.cast::<f64>())
    };
    assert_eq!(tally(views).1.allocations, 0);
}

#[test]
fn a_vector_of_17_elements_becomes_the_buffer() {
    let elements = vec![1.0; 17];
    let start = elements.as_ptr();
    let x = Tensor::from_vec(shape![17], elements).unwrap();
    assert_eq!(x.as_slice().unwrap().as_ptr(), start);
    let elements = x.into_vec();
    assert_eq!(elements.as_ptr(), start);
    assert_eq!(Tensor::from_owner(shape![17], elements).unwrap().as_slice().unwrap().as_ptr(), start);
}
