//! Moving between devices, sharing one, and the errors that only a device has.

use tenshape::ErrorKind;
use tenshape::prelude::*;

use super::{gpu, random};

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: tenshape::Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
}

#[test]
fn containers_move_both_ways() {
    let (gpu, parts) = (gpu(), (tensor![1.5, 2.5], vec![tensor![true, false, true]], Some(tensor!["a"])));
    let moved = parts.to(&gpu);
    assert_eq!((moved.0.backend(), moved.0.to_string()), (&gpu, parts.0.to_string()));
    assert_eq!(moved.to_cpu(), parts);
}

#[test]
fn a_write_leaves_other_handles_alone() {
    let x = tensor![[1, 2], [3, 4]].to(&gpu());
    let mut y = x.clone();
    y.assign(s![0], x.slice(s![1]));
    y += &x;
    assert_eq!((x, y).to_cpu(), (tensor![[1, 2], [3, 4]], tensor![[4, 6], [6, 8]]));
}

#[test]
fn two_devices_meet_only_through_to() {
    let [a, b] = [gpu(), gpu()].map(|gpu| tensor![[1.0, 2.0], [3.0, 4.0]].to(&gpu));
    let refused =
        |result| assert_fails::<()>(result, ErrorKind::Device, "the operands are on different devices");
    refused(a.try_add(&b).map(drop));
    refused(a.try_matmul(&b).map(drop));
    refused((a.lazy() * &b).try_eval().map(drop));
    refused(a.clone().try_assign(s![..], &b));
    refused(a.clone().try_add_assign(&b));
    refused(Tensor::try_stack_all(0, [&a, &b]).map(drop));
    refused(a.cast::<f64>().try_add(b.cast::<f64>()).map(drop));
    refused(value_and_grad_with(&(a.clone(), b.clone()), |(a, b)| (a.sum(), a.try_mul(b).map(drop))).0.1);
    assert_eq!((&a + b.to(a.backend())).to_cpu(), tensor![[2.0, 4.0], [6.0, 8.0]]);

    let mut logs = Logs::new();
    logs.insert("a", a.sum());
    logs.insert("b", b.max());
    assert_eq!(logs.resolve().to_string(), "a: 10.0, b: 4.0");
}

#[test]
fn a_tensor_past_the_adapters_limit_is_refused() {
    let x = tensor![1.0, 2.0].to(&gpu());
    let huge = x.broadcast_to([(1 << 30) - 1, 2]);
    assert_fails(
        huge.cast::<f32>().try_add(&huge),
        ErrorKind::Memory,
        "add: shape [1073741823, 2] of f32 takes",
    );
    assert_fails(x.broadcast_to([1 << 30, 2]).try_max(), ErrorKind::Memory, "a GPU op takes at most");
    assert_eq!(x.sum().to_cpu().item(), 3.0);
}

#[test]
fn an_error_that_depends_on_values_comes_when_its_result_is_read() {
    let x = tensor![4, 0, -9].to(&gpu());
    assert_fails(
        x.take(0, &x).slice(s![..1]).try_to_cpu(),
        ErrorKind::Index,
        "is out of range for an axis of length 3",
    );
    assert_fails((&x / &x).try_to_cpu(), ErrorKind::Value, "an earlier op on the GPU failed");
    assert_fails(x.pow(&x).try_to_cpu(), ErrorKind::Value, "-9");
    assert_eq!(x.to_cpu(), tensor![4, 0, -9]);
}

#[test]
fn a_fault_spoils_what_was_computed_from_it_and_nothing_of_another_thread() {
    let x = tensor![1, 0, 9].to(&gpu());
    let spoilt = std::thread::scope(|scope| scope.spawn(|| x.take(0, &x) + 1).join().unwrap());
    assert_eq!((&x / (&x + 1)).to_cpu(), tensor![0, 0, 0]);
    for _ in 0..2 {
        assert_fails(spoilt.sum().try_to_cpu(), ErrorKind::Index, "index 9 is out of range");
    }
    assert_fails(
        (x.lazy().clamp(0, 5) * 2 / 0).try_eval(),
        ErrorKind::Value,
        "div: integer division by zero",
    );
}

#[test]
fn threads_share_a_device() {
    let (gpu, x) = (gpu(), random(&[40, 40]).round());
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (gpu, x) = (&gpu, &x + thread);
            scope.spawn(move || {
                (0..20).for_each(|k| assert_eq!((x.to(gpu).matmul(&x) + k).to_cpu(), x.matmul(&x) + k))
            });
        }
    });
}

/// Runs another test of this file in a process of its own, after a line of shell.
#[cfg(target_os = "linux")]
fn run_alone(test: &str, setup: &str) {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &format!("{setup} && exec \"$0\" --ignored --exact gpu::devices::{test}")]);
    let output = command.arg(std::env::current_exe().unwrap()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[cfg(target_os = "linux")]
fn missing_drivers_and_short_memory_are_errors() {
    run_alone("without_a_driver", "export VK_ICD_FILENAMES=/none.json VK_DRIVER_FILES=/none.json");
    // Only lavapipe's memory is the process's own.
    if gpu().name().contains("llvmpipe") {
        run_alone("within_three_gigabytes", "ulimit -v 3000000");
        run_alone("uploads_until_memory_is_full", "ulimit -v 3000000");
    }
}

#[test]
#[ignore = "run by `missing_drivers_and_short_memory_are_errors`"]
fn without_a_driver() {
    assert_fails(Gpu::new(), ErrorKind::Device, "Gpu::new: no GPU was found; install");
}

#[test]
#[ignore = "run by `missing_drivers_and_short_memory_are_errors`"]
fn within_three_gigabytes() {
    let x = tensor![1.0, 2.0].to(&gpu());
    // Neither uploads nor buffers of outgrown sizes pile up, though nothing is read.
    let host = Tensor::<f32, _>::ones([4 << 20]);
    (0..200).for_each(|_| drop(host.to(x.backend())));
    (0..60).for_each(|k| drop(x.broadcast_to([(4 << 20) + (k % 12) * (1 << 20), 2]).contiguous()));

    let large = x.broadcast_to([12 << 20, 2]);
    let held: tenshape::Result<Vec<_>> = (0..40).map(|_| large.try_add(1)).collect();
    assert_fails(held.map(drop), ErrorKind::Memory, "has no memory for");
    assert_eq!((&large + 1).max().to_cpu().item(), 3.0);
}

#[test]
#[ignore = "run by `missing_drivers_and_short_memory_are_errors`"]
fn uploads_until_memory_is_full() {
    let x = tensor![1.0, 2.0].to(&gpu());
    assert_eq!((&x + 1).to_cpu(), tensor![2.0, 3.0]);
    // With smaller and smaller tensors, what fails is at times a tensor's buffer, and at times its staging copy.
    let (host, mut held) = (Tensor::<f32, _>::ones([24 << 20]).contiguous(), Vec::new());
    for len in [24 << 20, 8 << 20, 3 << 20] {
        let part = host.slice(s![..len]);
        let full = (0..100).try_for_each(|_| part.try_to(x.backend()).map(|part| held.push(part)));
        assert_fails(full, ErrorKind::Memory, "has no memory for");
    }
    held.truncate(1);
    assert_eq!((host.to(x.backend()) + &held[0]).slice(s![-2..]).to_cpu(), tensor![2.0, 2.0]);
    assert_eq!((&x + 1).to_cpu(), tensor![2.0, 3.0]);
}
