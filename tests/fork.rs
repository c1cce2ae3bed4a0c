//! A forked child has the parent's thread pool, but none of its threads. The test has a process to itself, so
//! that no other test holds a lock at the fork.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use tenshape::prelude::*;

#[test]
fn a_large_op_finishes_in_a_forked_child() {
    let x = Tensor::<f32, _>::ones([1 << 21]).contiguous();
    let is_right = || (&x + &x).sum().item() == (1 << 22) as f32;
    assert!(is_right());
    let mut status = -1;
    // SAFETY: the child only computes and exits, and glibc and musl keep `malloc` usable after a fork.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // A deadlock fails the test, where it would otherwise hang the run.
            libc::alarm(900);
            libc::_exit(i32::from(!is_right()));
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0);
}
