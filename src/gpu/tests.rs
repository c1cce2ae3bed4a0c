//! What users cannot see or bring about: waits, the caches, a lost device, and an adapter with no extras.

use std::cell::Cell;

use super::lock::lock;
use crate::ErrorKind;
use crate::prelude::*;

thread_local! {
    /// How often this thread has waited for a device.
    pub(super) static WAITS: Cell<usize> = const { Cell::new(0) };
}

type Matrix<B> = Tensor<f32, DynShape, B>;

fn weights() -> [Matrix<Cpu>; 2] {
    [[9, 12], [12, 12]].map(|dims| Tensor::from_fn(dims, |[i, j]| ((i * 12 + j) as f32).sin()).into_dyn())
}

/// A step of descent through each kind of op that a transformer has.
fn step<B: Backend>(params: &[Matrix<B>; 2], len: usize) -> (Tensor<f32, (), B>, [Matrix<B>; 2]) {
    let ids = Tensor::from_fn([len], |[k]| k as u32 % 9);
    let (loss, grads) = value_and_grad(params, |[table, weight]| {
        let x = table.take(0, &ids).layer_norm(&weight.slice(s![0]), &weight.slice(s![1]), 1e-5);
        let scores = x.matmul(&x.transpose()) + ids.less(8).to(x.backend()).select(0.0, f32::MIN);
        let y = scores.softmax(1).matmul(&x).matmul(weight).gelu().relu();
        -y.log_softmax(1).take_along(1, &ids.unsqueeze(1)).mean()
    });
    (loss, params.zip_tensors::<f32>(&grads, |p, g| (p.lazy() - g.lazy() * 0.1).eval()))
}

#[test]
fn training_waits_only_to_read_its_logs_with_or_without_wide_integers() {
    for gpu in [Gpu::new().unwrap(), Gpu::open(wgpu::Features::empty()).unwrap()] {
        let (mut params, mut expected, mut logs) = (weights().to(&gpu), weights(), Logs::new());
        WAITS.set(0);
        for name in ["first", "second", "third"] {
            let loss;
            (loss, params) = step(&params, 10);
            expected = step(&expected, 10).1;
            logs.insert(name, loss);
        }
        assert_eq!(WAITS.get(), 0);
        let logs = logs.resolve();
        assert!(logs["third"] < logs["first"] && WAITS.get() == 1);
        let params = params.to_cpu();
        assert_eq!(WAITS.get(), 2);
        params.iter().zip(&expected).for_each(|(found, expected)| assert_close!(found, expected));
    }
}

#[test]
fn pipelines_serve_other_sizes_and_buffers_are_reused() {
    let gpu = Gpu::new().unwrap();
    let params = weights().to(&gpu);
    let usage_after = |len| {
        drop(step(&params, len));
        let pool = lock(&gpu.0.pool);
        (lock(&gpu.0.queue).pipelines.len(), pool.idle_bytes + pool.held_bytes)
    };
    let first = usage_after(10);
    assert_eq!(usage_after(10), first);
    assert_eq!(usage_after(11).0, first.0);
}

#[test]
fn a_lazy_expression_is_one_shader_with_no_temporaries() {
    let gpu = Gpu::new().unwrap();
    let [_, x] = weights().to(&gpu);
    let _result = ((x.lazy() * x.transpose() + x.slice(s![0])).tanh() * 0.5).eval();
    assert_eq!(lock(&gpu.0.queue).pipelines.len(), 1);
    // Only the other weight's buffer has come back to the pool.
    assert_eq!(lock(&gpu.0.pool).idle_bytes, 512);
}

#[test]
fn an_adapter_without_half_precision_or_wide_integers_leaves_them_to_the_host() {
    let x = tensor![[1.5, -2.0], [0.25, 4.0]].to(&Gpu::open(wgpu::Features::empty()).unwrap());
    assert_eq!((x.cast::<f16>() * 2).cast::<f32>().to_cpu(), tensor![[3.0, -4.0], [0.5, 8.0]]);
    assert_eq!(x.take_along(1, &x.argmin_axis(Keep(1))).to_cpu(), tensor![[-2.0], [0.25]]);
    assert_eq!(x.try_take(0, &tensor![i64: 0, 1 << 32]).unwrap_err().kind(), ErrorKind::Index);
}

#[test]
fn a_lost_device_fails_every_op_and_read() {
    let gpu = Gpu::new().unwrap();
    let x = tensor![1.0, 2.0].to(&gpu).exp();
    gpu.0.raw.destroy();
    for error in [x.try_to_cpu().map(drop), x.try_add(1).map(drop), tensor![1, 2].try_to(&gpu).map(drop)] {
        let error = error.unwrap_err();
        assert!(error.kind() == ErrorKind::Device && error.to_string().contains("was lost"), "{error}");
    }
    assert_eq!(tensor![1, 2].to(&Gpu::new().unwrap()).sum().to_cpu().item(), 3);
}
