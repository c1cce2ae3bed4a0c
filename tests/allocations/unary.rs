use std::panic::{catch_unwind, resume_unwind};

use tenshape::prelude::*;

use crate::counter::tally;

struct Twice;

impl UnaryKernel<f32> for Twice {
    type Output = f64;

    fn call(&self, &x: &f32) -> f64 {
        f64::from(x) * 2.0
    }
}

#[test]
fn unary_ops_on_small_tensors_never_allocate() {
    let (last, tally) = tally(|| {
        let x = Tensor::from([[0, 0], [0, -9]]);
        let zeros = (-x.relu().sin()).cast::<f16>().tanh().cast::<Complex<f32>>().sqrt().abs();
        zeros.exp().clamp(0, 3).elu(1.0).map(|x| x + 1.0).apply(&Twice)[[1, 1]]
    });
    assert_eq!((last, tally.allocations), (4.0, 0));
}

/// Unwinds at one element, without the allocations of the panic hook.
struct StopsAt(i32);

impl UnaryKernel<i32> for StopsAt {
    type Output = String;

    fn call(&self, &x: &i32) -> String {
        if x == self.0 { resume_unwind(Box::new(())) } else { x.to_string() }
    }
}

#[test]
fn a_panic_in_map_or_apply_frees_the_results_so_far() {
    let x = Tensor::from_fn([40, 50], |[i, j]| (50 * i + j) as i32);
    let kernel = StopsAt(1500);
    let (_, tally) = tally(|| {
        assert!(catch_unwind(|| x.map(|x| kernel.call(x))).is_err());
        assert!(catch_unwind(|| x.apply(&kernel)).is_err());
    });
    assert!(tally.allocations > 3000);
    assert_eq!(tally.allocated_bytes, tally.freed_bytes);
}
