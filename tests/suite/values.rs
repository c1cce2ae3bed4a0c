//! A tensor is a value: no write, finished or failed, shows through another handle.

use std::sync::Arc;

use tenshape::prelude::*;

use crate::common::layouts::{Dynamic, on_each_backend};

on_each_backend!(a_failed_write_leaves_its_target_whole, a_tensor_may_be_written_from_itself);

fn counting() -> Dynamic<i32> {
    Tensor::arange(0, 60, 1).reshape_dyn([3, 20])
}

const WRITES: [fn(&mut Dynamic<i32>); 5] = [
    |x| x[[0, 0]] -= 1,
    |x| x.as_mut_slice()[0] -= 1,
    |x| x.assign(s![0, 0], x[[0, 0]] - 1),
    |x| *x -= Tensor::from_fn(x.dims(), |i| i32::from(i == [0, 0])),
    |x| *x = std::mem::replace(x, counting()) - Tensor::from_fn([3, 20], |i| i32::from(i == [0, 0])),
];

#[test]
fn a_write_changes_one_element_of_one_tensor() {
    let (source, owner) = (counting(), Arc::<[i32]>::from(counting().into_vec()));
    for write in WRITES {
        let targets = [
            source.clone(),
            source.flip(1),
            counting().flip(0),
            counting().tile(&[2, 1]).slice(s![2..5]),
            Tensor::arange(0, 20, 1).broadcast_to(vec![3, 20]),
            Tensor::arange(0, 22, 1).windows(0, 20, 1).into_dyn(),
            Tensor::from_owner(vec![3, 20], owner.clone()).unwrap(),
        ];
        for mut target in targets {
            let mut expected: Vec<_> = target.iter().copied().collect();
            expected[0] -= 1;
            write(&mut target);
            assert_eq!(target.to_vec(), expected);
        }
        assert_eq!((&source, &owner[..]), (&counting(), &counting().to_vec()[..]));
    }
}

#[test]
fn an_operand_passed_by_value_lends_its_buffer() {
    let other = counting();
    let reuses: [&dyn Fn(Dynamic<i32>) -> Dynamic<i32>; 5] =
        [&|x| x + &other, &|x| &other - x, &|x| other.slice(s![0]) * x, &|x| 1 - x * 2, &|mut x| {
            x += &other;
            x.assign(s![1], 0);
            x
        }];
    for op in reuses {
        let x = counting();
        let address = x.as_slice().unwrap().as_ptr();
        assert_eq!(op(x).as_slice().unwrap().as_ptr(), address);
    }
}

fn a_failed_write_leaves_its_target_whole<B: Backend>(on: &B) {
    let mut x = counting().to(on);
    assert!(x.try_div_assign(0).is_err() && x.try_add_assign(tensor![1, 2]).is_err());
    assert!(x.try_assign(s![..4], 0).is_err() && x.try_assign(s![0], i64::MAX).is_err());
    assert!(x.try_assign(s![0], counting()).is_err());
    assert_eq!(x.to_cpu(), counting());
}

#[test]
fn a_late_zero_divisor_leaves_the_target_whole_on_the_cpu() {
    let (mut x, mut small) = (counting(), tensor![4, 6]);
    assert!(x.try_div_assign(59 - counting()).is_err() && small.try_rem_assign(tensor![3, 0]).is_err());
    assert_eq!((x, small), (counting(), tensor![4, 6]));
}

fn a_tensor_may_be_written_from_itself<B: Backend>(on: &B) {
    let mut x = Tensor::arange(0, 40, 1).to(on);
    x.assign(s![1..], x.slice(s![..-1]));
    x += x.flip(0);
    assert_eq!(x.to_cpu().to_vec(), [&[38][..], &[37; 38], &[38]].concat());
}
