//! What users cannot see or bring about: waits, the caches, a lost device, and an adapter with no extras.

use std::cell::Cell;

use super::limits::Limits;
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

/// Loses the device as wgpu does when the driver reports a reset.
fn reset(gpu: &Gpu) {
    gpu.0.raw.as_core().unwrap().handle_hal_error(wgpu::hal::DeviceError::Lost);
}

#[test]
fn a_reset_is_an_error_wherever_it_strikes() {
    let gpu = Gpu::new().unwrap();
    let x = tensor![1.0, 2.0].to(&gpu).exp();
    let submission = lock(&gpu.0.queue).flush();
    let (queued, on_host) = (&x + 1, tensor![f64: 1.0, 2.0].to(&gpu));
    reset(&gpu);
    // These stand for an op that has already passed its check.
    let mut queue = lock(&gpu.0.queue);
    let buffer = queue.create(256, wgpu::BufferUsages::COPY_DST).ok().unwrap();
    assert!(queue.write(&buffer, 0, &[0; 256]).is_ok());
    let later = queue.flush();
    drop(queue);
    for outcome in [
        gpu.wait(submission),
        gpu.wait(later),
        queued.try_to_cpu().map(drop),
        queued.try_matmul(&x).map(drop),
        queued.try_sort(0).map(drop),
        on_host.try_add(1).map(drop),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Device && error.to_string().contains("was lost"), "{error}");
    }
}

/// wgpu holds the device to the limits that it was opened with.
fn within(lower: impl FnOnce(&mut Limits)) -> Gpu {
    Gpu::open_within(wgpu::Features::SHADER_F16 | wgpu::Features::SHADER_INT64, lower).unwrap()
}

/// Small whole numbers, whose sums and products are exact.
fn whole(dims: &[usize]) -> Matrix<Cpu> {
    let mut rng = fastrand::Rng::with_seed(dims.iter().sum::<usize>() as u64);
    Tensor::from_fn(dims, |_| rng.i8(-3..4).into())
}

/// Each kind of kernel, on a square matrix.
fn every_kernel<B: Backend>(x: &Matrix<B>) -> Vec<Matrix<B>> {
    let (wide, row) = (x.cast::<i64>(), x.slice(s![0]));
    vec![
        x.matmul(x),
        wide.matmul(&wide).cast(),
        wide.transpose().contiguous().cast(),
        x.greater(0).select(x, &row),
        (&wide / (wide.abs() + 1) + wide.argmax_axis(1)).cast(),
        x.sum_axis(0),
        x.softmax(1),
        x.layer_norm(&row, &row, 1e-5),
        x.take(0, &row.cast::<i32>()),
        x.index_add(0, &row.cast::<i32>(), x),
        value_and_grad(x, |x| {
            let y = x.layer_norm(&x.slice(s![0]), &x.slice(s![1]), 1e-5).tanh();
            (y.softmax(1) * y.log_softmax(1)).mean_axis(0).sum()
        })
        .1,
    ]
}

#[track_caller]
fn assert_runs_every_kernel(gpu: &Gpu, side: usize) {
    let x = whole(&[side, side]);
    for (found, expected) in every_kernel(&x.to(gpu)).to_cpu().iter().zip(every_kernel(&x)) {
        assert_close!(found, expected, rtol = 0.0, atol = 1e-5);
    }
}

#[test]
fn every_kernel_keeps_to_the_limits_that_webgpu_promises() {
    let gpu = within(|limits| limits.adapter = wgpu::Limits::defaults());
    assert_eq!(gpu.has(DType::I64), Gpu::new().unwrap().has(DType::I64));
    assert_runs_every_kernel(&gpu, 70);
}

#[test]
fn every_kernel_keeps_to_the_limits_of_an_old_adapter() {
    let old = wgpu::Limits { max_compute_workgroups_per_dimension: 9, ..wgpu::Limits::downlevel_defaults() };
    assert_runs_every_kernel(&within(|limits| limits.adapter = old), 70);

    let lower = |limits: &mut Limits| limits.adapter.max_compute_invocations_per_workgroup = 128;
    let error = Gpu::open_within(wgpu::Features::empty(), lower).unwrap_err();
    assert!(error.to_string().ends_with("allows 128 invocations in a workgroup, but tenshape needs 256"));
}

#[test]
fn an_expression_keeps_to_the_table_that_all_buffers_share_on_metal() {
    let gpu = within(|limits| limits.adapter.max_buffers_and_acceleration_structures_per_shader_stage = 6);
    let [a, b, c, d] = [1, 2, 3, 4].map(|k| tensor![60 * k, k].into_dyn().to(&gpu));
    // With the parameters, the result and the record of faults, three tensors fill the table.
    assert_eq!(((a.lazy() + &b) / &c).eval().to_cpu(), tensor![1, 1]);
    assert_eq!(lock(&gpu.0.queue).pipelines.len(), 1);
    assert_eq!(((a.lazy() + &b + &d) / &c).eval().to_cpu(), tensor![2, 2]);
}

#[test]
fn no_submission_has_more_work_than_the_limit() {
    const WORK: u64 = 1 << 24;
    let gpu = within(|limits| limits.work = WORK);
    assert_runs_every_kernel(&gpu, 130);

    // One op is cut into several submissions, and a run of ops is too.
    let (x, long) = (whole(&[256, 256]), whole(&[200_003]));
    let (on_gpu, long_on_gpu) = (x.to(&gpu), long.to(&gpu));
    let submissions_of = |work: &dyn Fn()| {
        let before = lock(&gpu.0.queue).submitted.len();
        work();
        lock(&gpu.0.queue).submitted.len() - before
    };
    assert!(submissions_of(&|| assert!(on_gpu.matmul(&on_gpu).to_cpu() == x.matmul(&x))) > 2);
    assert!(submissions_of(&|| assert!((&long_on_gpu * 2).to_cpu() == &long * 2)) > 2);
    assert!(submissions_of(&|| (0..16).for_each(|_| drop(&on_gpu + 1))) > 2);
    let submitted = &lock(&gpu.0.queue).submitted;
    assert!(submitted.iter().all(|&work| work <= WORK), "{submitted:?}");
}
