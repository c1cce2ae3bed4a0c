//! Large ops beside the user's own rayon work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, Mutex, mpsc};
use std::time::Duration;

use rayon::prelude::*;
use tenshape::prelude::*;

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Ops of each kind that shares its work.
fn large_ops() {
    let x = Tensor::<f32, _>::ones([1100, 1000]).contiguous();
    assert_eq!((&x + &x).sum().item(), 2_200_000.0);
    assert_eq!(x.slice(s![..4]).matmul(&x.transpose())[[3, 1099]], 1000.0);
}

/// A deadlock fails the test, where it would otherwise hang the run.
fn must_finish(test: impl FnOnce() + Send + 'static) {
    let (done, finished) = mpsc::channel();
    std::thread::spawn(move || {
        test();
        done.send(()).unwrap();
    });
    finished.recv_timeout(Duration::from_secs(900)).unwrap();
}

#[test]
fn an_op_finishes_while_every_worker_of_the_global_pool_is_blocked() {
    must_finish(|| {
        let everyone = Barrier::new(rayon::current_num_threads() + 1);
        std::thread::scope(|scope| {
            scope.spawn(|| rayon::broadcast(|_| [everyone.wait(), everyone.wait()]));
            everyone.wait();
            large_ops();
            everyone.wait();
        });
    });
}

#[test]
fn an_op_never_runs_the_users_jobs() {
    must_finish(|| {
        let (inside, blocked) = (AtomicBool::new(false), Barrier::new(2));
        pool(2).scope(|scope| {
            scope.spawn(|_| _ = [blocked.wait(), blocked.wait()]);
            blocked.wait();
            // The other worker is blocked, so only this thread could run these.
            scope.spawn_broadcast(|_, _| assert!(!inside.load(SeqCst)));
            scope.spawn(|_| assert!(!inside.load(SeqCst)));
            inside.store(true, SeqCst);
            large_ops();
            inside.store(false, SeqCst);
            blocked.wait();
        });
    });
}

#[test]
fn an_op_may_run_under_a_lock_in_a_parallel_loop() {
    must_finish(|| {
        let count = Mutex::new(0);
        pool(3).install(|| {
            (0..6).into_par_iter().for_each(|_| {
                let mut count = count.lock().unwrap();
                large_ops();
                *count += 1;
            });
        });
        assert_eq!(count.into_inner().unwrap(), 6);
    });
}

/// Holds each thread at its first block until two have come, and then calls its function.
struct Meeting<F>(AtomicUsize, Barrier, F);

impl<F: Fn() + Sync> UnaryKernel<f32> for Meeting<F> {
    type Output = f32;

    fn call(&self, x: &f32) -> f32 {
        x + 1.0
    }

    fn call_slice(&self, input: &[f32], output: &mut [f32]) {
        if self.0.fetch_add(1, SeqCst) < 2 {
            self.1.wait();
            self.2();
        }
        output.iter_mut().zip(input).for_each(|(y, x)| *y = self.call(x));
    }
}

fn on_two_threads(function: impl Fn() + Sync) -> f32 {
    let kernel = Meeting(AtomicUsize::new(0), Barrier::new(2), function);
    Tensor::<f32, _>::zeros([400_000]).apply(&kernel).sum().item()
}

#[test]
fn idle_workers_help_and_may_start_ops_of_their_own() {
    must_finish(|| pool(2).install(|| assert_eq!(on_two_threads(large_ops), 400_000.0)));
}

#[test]
fn a_panic_on_either_thread_reaches_the_caller() {
    must_finish(|| {
        pool(2).install(|| {
            for guilty in 0..2 {
                let fail = move || assert!(rayon::current_thread_index() != Some(guilty), "guilty");
                let payload = std::panic::catch_unwind(|| on_two_threads(fail)).unwrap_err();
                assert_eq!(payload.downcast_ref(), Some(&"guilty"));
                assert_eq!(on_two_threads(|| {}), 400_000.0);
            }
        });
    });
}
