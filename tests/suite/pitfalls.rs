//! Faults that tensor libraries are prone to, each on the smallest input that shows it.

use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;
use crate::common::{assert_close, assert_same};

on_each_backend!(
    a_large_static_shape_stays_off_the_stack,
    run_time_lengths_are_checked_in_a_broadcast,
    matrices_may_be_empty,
    totals_neither_drift_nor_stall_nor_wrap,
    powers_take_negative_bases,
    extremes_keep_nan,
    softmax_takes_masked_entries,
    complex_division_does_not_overflow_midway,
    reshape_follows_the_logical_order,
);

fn a_large_static_shape_stays_off_the_stack<B: Backend>(on: &B) {
    assert_eq!((Tensor::<f32, _>::zeros(shape![1500, 1500]).to(on) + 2).sum().to_cpu().item(), 4_500_000.0);
}

fn run_time_lengths_are_checked_in_a_broadcast<B: Backend>(on: &B) {
    let error = Tensor::<f32, _>::zeros([4]).to(on).try_broadcast_to([3, 6]).unwrap_err();
    assert_eq!(error.to_string(), "broadcast_to: cannot broadcast shape [4] to [3, 6]");
}

fn matrices_may_be_empty<B: Backend>(on: &B) {
    let zeros = Tensor::<f32, _>::ones(shape![2, 0]).to(on).matmul(&Tensor::<f32, _>::ones(shape![0, 3]));
    assert_eq!(zeros.to_cpu(), tensor![[0.0; 3]; 2]);
    assert_eq!(Tensor::<f32, _>::ones([0, 4]).to(on).matmul(&tensor![[1.0; 2]; 4]).dims(), [0, 2]);
}

fn totals_neither_drift_nor_stall_nor_wrap<B: Backend>(on: &B) {
    let mean = Tensor::full([3_000_000, 2], 0.7f32).to(on).mean_axis(0);
    assert_close(&mean.to_cpu(), &tensor![0.7, 0.7], 5e-7, "mean");
    let ones = Tensor::<f16, _>::ones([8192]).to(on);
    assert_eq!(ones.slice(s![..3000]).sum().to_cpu().item().to_f32(), 3000.0);
    assert_eq!(ones.cumsum(0).to_cpu()[2999].to_f32(), 3000.0);
    assert_eq!(ones.dot(&ones).to_cpu().item().to_f32(), 8192.0);
    assert!(ones.softmax(0).to_cpu().iter().all(|p| p.to_f32() == 1.0 / 8192.0));
    assert_eq!(Tensor::full([300], 255u8).to(on).sum().to_cpu().item(), 76500i64);
    assert_eq!(Tensor::full([300], i32::MAX).to(on).mean().to_cpu().item(), i32::MAX as f32);
}

fn powers_take_negative_bases<B: Backend>(on: &B) {
    let powers = tensor![-3.0, -2.0, 0.0].into_dyn().to(on).pow(tensor![2.0, 3.0, 0.0]);
    assert_eq!(powers.to_cpu(), tensor![9.0, -8.0, 1.0]);
}

fn extremes_keep_nan<B: Backend>(on: &B) {
    let x = tensor![4.0, f32::NAN, 9.0, f32::NAN].into_dyn().to(on);
    assert!(x.max().to_cpu().item().is_nan() && x.min().to_cpu().item().is_nan());
    assert_eq!(x.argmax().to_cpu().item(), 1);
}

fn softmax_takes_masked_entries<B: Backend>(on: &B) {
    const MASKED: f32 = f32::NEG_INFINITY;
    let x = tensor![[MASKED, 1000.0, 1000.0], [MASKED; 3]].to(on);
    assert_same(&x.softmax(1).to_cpu(), &tensor![[0.0, 0.5, 0.5], [f32::NAN; 3]], "softmax");
    assert_eq!(x.logsumexp_axis(1).to_cpu()[1], MASKED);
}

fn complex_division_does_not_overflow_midway<B: Backend>(on: &B) {
    let (a, b) = (tensor![4e25 + 2e25j, 3e-30 + 0j].to(on), tensor![2e25 + 0j, 1e-30 + 0j]);
    assert_close(&(&a / &b).to_cpu(), &tensor![2.0 + 1j, 3.0 + 0j], 1e-7, "inline");
    assert_close(&(a.into_dyn() / b).to_cpu(), &tensor![2.0 + 1j, 3.0 + 0j], 1e-7, "in a buffer");
}

fn reshape_follows_the_logical_order<B: Backend>(on: &B) {
    let x = tensor![[1, 2, 3], [4, 5, 6]].into_dyn().to(on);
    assert_eq!(x.transpose().reshape(to![6]).to_cpu(), tensor![1, 4, 2, 5, 3, 6]);
}
