use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use static_assertions::{assert_impl_all, assert_type_eq_all};
use tenshape::prelude::*;
use tenshape::{ErrorKind, One};

axes!(Batch, Seq);
const WIDTH: usize = 20;

assert_type_eq_all!(shape![], ());
assert_type_eq_all!(shape![2, 1, { WIDTH }, Batch, Dyn], (Len<2>, One, Len<20>, Batch, Dyn));
assert_impl_all!(Tensor<String, DynShape>: Send, Sync, Unpin, Clone, std::panic::UnwindSafe);
assert_impl_all!(Tensor<f32, shape![3]>: Send, Sync, std::panic::RefUnwindSafe);
assert_impl_all!(tenshape::Error: Send, Sync, std::error::Error);

#[test]
fn every_form_of_shape_argument_gives_its_type() {
    let n = 3;
    let a: Tensor<f32, shape![Batch, Dyn, { WIDTH }]> = Tensor::zeros(shape![Batch = n - 1, n, { WIDTH }]);
    let b: Tensor<i8, shape![Batch, 1]> = Tensor::ones(shape![a.dim(Batch), 1]);
    let c: Tensor<u8, shape![Batch, Dyn, 20]> = Tensor::full(a.shape(), 7);
    let d: Tensor<bool, shape![Dyn, Dyn]> = Tensor::ones([4, 5]);
    let e: Tensor<String, DynShape> = Tensor::zeros(vec![1; 9]);
    assert_eq!([a.dims(), b.dims(), c.dims(), d.dims()], [&[2, 3, 20][..], &[2, 1], &[2, 3, 20], &[4, 5]]);
    assert_eq!((e.rank(), e.item(), c[[1, 2, 19]], d[[3, 4]]), (9, String::new(), 7, true));
}

#[test]
fn generic_code_builds_with_its_own_axes() {
    fn square<T: Float, R: Dim>(x: &Tensor<T, shape![R]>) -> Tensor<T, shape![R, R]> {
        let r = x.dim(Axis::<0>);
        Tensor::from_fn(shape![r, R = x.len()], |[i, j]| x[[i]] * x[[j]])
    }
    assert_eq!(square(&Tensor::from([2.0, 3.0])).to_vec(), [4.0, 6.0, 6.0, 9.0]);
}

#[test]
fn a_length_that_contradicts_its_type_is_refused() {
    fn sized<R: Dim>(len: usize) -> tenshape::Result<Tensor<u8, shape![R]>> {
        Tensor::try_zeros(shape![R = len])
    }
    assert_eq!(sized::<Len<3>>(4).err().unwrap().to_string(), "zeros: expected shape [3], but found [4]");
    assert!(sized::<Len<3>>(3).is_ok() && sized::<Seq>(4).is_ok());
}

#[test]
fn shapes_past_the_limits_are_refused() {
    let kind = |dims: Vec<usize>| Tensor::<f64, _>::try_zeros(dims).err().unwrap().kind();
    assert_eq!(kind(vec![1; 33]), ErrorKind::Shape);
    assert_eq!(kind(vec![usize::MAX / 2, 4]), ErrorKind::Memory);
    assert_eq!(kind(vec![usize::MAX, 0]), ErrorKind::Memory);
    assert_eq!(kind(vec![usize::MAX / 4]), ErrorKind::Memory);
    assert!(Tensor::from_vec([usize::MAX / 2 + 2, 2], vec![1, 2]).is_err());
    assert!(Tensor::from_slice(shape![2, 2], &[1, 2, 3]).is_err());
}

#[test]
fn from_fn_visits_indices_in_row_major_order() {
    let mut seen = Vec::new();
    let x = Tensor::from_fn(vec![2, 1, 2], |index| {
        seen.push(index.to_vec());
        seen.len() as u32
    });
    assert_eq!(seen, [[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1]]);
    assert_eq!(x.to_vec(), [1, 2, 3, 4]);
    assert!(Tensor::<u8, _>::from_fn([3, 0], |_| unreachable!()).is_empty());
}

#[test]
fn from_owner_asks_once_and_never_writes() {
    struct Owner([f32; 20], Arc<AtomicUsize>);
    impl AsRef<[f32]> for Owner {
        fn as_ref(&self) -> &[f32] {
            self.1.fetch_add(1, Ordering::Relaxed);
            &self.0
        }
    }
    let calls = Arc::new(AtomicUsize::new(0));
    let mut x = Tensor::from_owner([4, 5], Owner([1.0; 20], calls.clone())).unwrap();
    let before = x.clone();
    x[[0, 0]] = 2.0;
    assert_eq!((before[[0, 0]], x[[0, 0]], calls.load(Ordering::Relaxed)), (1.0, 2.0, 1));
    drop(before);
    assert_eq!(Arc::strong_count(&calls), 1);
}

#[test]
fn a_range_never_reaches_its_end() {
    assert_eq!(Tensor::arange(2.0, 2.6, 0.1).len(), 6);
    assert_eq!(Tensor::arange(2.6f32, 2.0, -0.1).len(), 6);
    assert_eq!(Tensor::arange(0.0, 1.0, 0.3).len(), 4);
    assert_eq!(Tensor::arange(250u8, 255, 2).to_vec(), [250, 252, 254]);
    assert_eq!(Tensor::arange(i64::MIN, i64::MAX, i64::MAX).to_vec(), [i64::MIN, -1, i64::MAX - 1]);
    assert_eq!(Tensor::arange(u64::MAX - 2, u64::MAX, 1).to_vec(), [u64::MAX - 2, u64::MAX - 1]);
    assert!(Tensor::arange(3, 0, 1).is_empty() && Tensor::arange(0.0, 1.0, -1.0).is_empty());
    for step in [0.0, f64::NAN, 1e-300] {
        assert!(Tensor::try_arange(0.0, 1.0, step).is_err());
    }
}

#[test]
fn linspace_hits_both_ends() {
    let x = Tensor::linspace(0.1f32, 0.7, 7);
    assert_eq!((x[0], x[6]), (0.1, 0.7));
    assert_eq!(Tensor::linspace(f64::MIN, f64::MAX, 3).to_vec(), [f64::MIN, 0.0, f64::MAX]);
    assert_eq!(Tensor::linspace(1.0, 2.0, 1).to_vec(), [1.0]);
    assert!(Tensor::linspace(1.0, 2.0, 0).is_empty());
}

#[test]
fn nested_vectors_name_the_ragged_row() {
    let rows = vec![vec![vec![1, 2, 3]], vec![vec![4, 5]]];
    let error = Tensor::<i32, DynShape>::try_from(rows).err().unwrap();
    assert_eq!(error.to_string(), "try_from: element [1][0] should have 3 elements, but has 2");
    let none = Tensor::<f32, shape![Batch, 3]>::try_from(Vec::<Vec<f32>>::new()).unwrap();
    assert_eq!(none.dims(), [0, 3]);
    assert!(Tensor::<i32, shape![2, 2]>::try_from(vec![vec![1, 2]]).is_err());
}

#[test]
fn retyping_checks_static_lengths() {
    let x = Tensor::from([[1, 2, 3]]).into_dyn();
    let error = x.clone().try_into_shape::<shape![Batch, 2]>().err().unwrap();
    assert_eq!(error.to_string(), "into_shape: expected shape [Batch, 2], but found [1, 3]");
    assert!(x.clone().try_into_shape::<shape![3]>().is_err());
    assert!(x.into_shape::<shape![1, 3]>() == Tensor::from([[1, 2, 3]]));
}

#[test]
#[should_panic(expected = "index: [0, 3] is out of range for shape [2, 3]")]
fn an_index_is_checked_on_each_axis() {
    let _ = Tensor::<f32, _>::zeros([2, 3])[[0, 3]];
}
