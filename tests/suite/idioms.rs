//! NumPy's idioms on plain Rust values, and the inference that they must leave alone.

use tenshape::prelude::*;
use tenshape::{Ddof, Result};

fn message<X: std::fmt::Debug>(result: Result<X>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn a_type_alone_gives_an_identity_or_zeros() {
    assert_eq!(Tensor::<i32, shape![1, 1]>::identity(), tensor![[1]]);
    assert_eq!(Tensor::<f32, shape![20, 20]>::identity(), Tensor::eye(20));
    assert_eq!(Tensor::<String, shape![2]>::default(), tensor!["", ""]);
    assert_eq!(Tensor::<f32, DynShape>::default().dims(), [0]);
    assert_eq!(std::iter::empty::<Tensor<i32, shape![2]>>().sum::<Tensor<_, _>>(), tensor![0, 0]);
}

#[test]
fn a_sum_leaves_its_items_alone() {
    let items = [1, 2, 4].map(|value| Tensor::full([2], value));
    assert_eq!(items.iter().sum::<Tensor<_, _>>(), tensor![7, 7]);
    assert_eq!(items[0], tensor![1, 1]);
}

#[test]
#[should_panic(expected = "sum: there is no tensor to add, and so no shape for a zero")]
fn an_empty_sum_needs_a_static_shape() {
    let _: Tensor<i32, shape![Dyn]> = std::iter::empty::<&Tensor<_, _>>().sum();
}

#[test]
fn elements_and_lengths_come_out_as_plain_values() {
    let x = tensor![[1, 2, 3], [4, 5, 6]].into_dyn();
    let column = x.slice(s![.., 1]);
    assert_eq!((x.transpose().at([-1, 0]), column.at(-2), column.at(column.argmax())), (3, 2, 5));
    let ([rows, columns], [top, bottom]) = (x.dims_array(), column.to_array());
    assert_eq!((rows, columns, top, bottom, tensor![7].to_array()), (2, 3, 2, 5, [7]));

    assert_eq!(message(x.try_at([0, -4])), "at: [0, -4] is out of range for shape [2, 3]");
    assert_eq!(message(x.try_at(0)), "at: [0] is out of range for shape [2, 3]");
    assert_eq!(message(x.try_dims_array::<3>()), "dims_array: expected rank 3, but the shape is [2, 3]");
    assert_eq!(message(x.try_to_array::<6>()), "to_array: expected shape [6], but found [2, 3]");
}

#[test]
fn arrays_are_values_in_the_tensors_dtype() {
    let mut pose = Tensor::<f64, shape![3, 3]>::identity();
    pose.assign(s![..2, 2], [0.1, 0.2]);
    pose.assign(s![..2, ..2], [[0, -1], [1, 0]]);
    assert_eq!(pose, tensor![f64: [0, -1, 0.1], [1, 0, 0.2], [0, 0, 1]]);

    let (fixed, loose) = (Tensor::<u8, _>::ones(shape![9, 2]), Tensor::<u8, _>::ones([9, 2]));
    assert_eq!((&fixed + [1, 2]).sum_axis(Axis::<0>), tensor![i64: 18, 27]);
    assert_eq!(&loose + [1, 2], &fixed + [1, 2]);
    assert_eq!(message(loose.try_add([1, 300])), "add: 300 does not fit the tensor's dtype, u8");
    assert_eq!(tensor![true, false].select([1, 2], tensor![0.5, 0.5]), tensor![1.0, 0.5]);
}

#[test]
fn lists_are_indices() {
    let (x, order) = (tensor![10, 20, 30], vec![2usize, 0]);
    assert_eq!(x.take_list(Axis::<0>, [-1, 0]), x.take_list(0, &order[..]));
    assert_eq!(x.take_list(0, order), tensor![30, 10]);
    assert_eq!(
        message(x.try_take_list(0, [3])),
        "take_list: index 3 is out of range for an axis of length 3"
    );
    assert_eq!(
        message(x.try_take_list(0, [u64::MAX])),
        format!("take_list: index {} is out of range for any axis", u64::MAX)
    );
}

#[test]
fn real_floats_meet_a_complex_number() {
    let x = tensor![1.0, 2.0];
    assert_eq!((Complex::I * &x).conj(), tensor![-1j, -2j]);
    assert_eq!((&x - Complex::I).conj(), tensor![1 + 1j, 2 + 1j]);
    assert_eq!((x.lazy() / Complex::new(0.0, 2.0)).eval(), tensor![-0.5j, -1j]);
    assert_eq!((Complex::new(1.0, 1.0) + tensor![f64: 0.1]).re(), tensor![f64: 1.1]);
}

#[test]
fn rank_0_compares_as_its_element_does() {
    let (two, nan) = (tensor![1.0, 2.0].max(), tensor![f32::NAN].max());
    assert!(two == 2.0 && two < 2.5 && two > tensor![1.0].sum());
    assert!(nan != 0.0 && nan.partial_cmp(&0.0).is_none());
}

#[test]
fn degrees_of_freedom_have_a_name() {
    let x = tensor![[1.0, 3.0], [5.0, 9.0]];
    assert_eq!(x.var_axis(Axis::<1>, Ddof(1)), tensor![2.0, 8.0]);
    assert_eq!(x.clone().into_dyn().std(Ddof(1)), x.std(1));
    assert_eq!(x.std(true.into()), x.std("1".parse().unwrap()));
}

/// Each line needs a type that only an index or an argument gives.
#[test]
fn indices_and_arguments_still_fix_types() {
    let (v, position, ddof) = (tensor![1.0, -4.0], 1, 1);
    let magnitude = |k| v[k].abs();
    assert_eq!((v[position], position.pow(2), magnitude(1)), (-4.0, 1, 4.0));
    assert_eq!((v.var(ddof).item(), ddof.pow(2)), (12.5, 1));
    assert_eq!(v.take(0, &(0..2).rev().collect()), v.take(0, &[1, 0].into()));
    assert_eq!(v, [1.0, -4.0].into());
    assert_eq!((Complex::new(0.0, 1.0) * tensor![1j]).re(), tensor![-1.0]);
    assert_eq!((tensor![1j] * Complex::new(0.0, 1.0)).re(), tensor![-1.0]);
}

#[test]
fn a_users_trait_may_take_the_names_that_get_advice() {
    trait Short {
        fn t(&self) -> usize;
    }
    impl Short for Tensor<i32, shape![2]> {
        fn t(&self) -> usize {
            self.len()
        }
    }
    assert_eq!(tensor![1, 2].t(), 2);
}
