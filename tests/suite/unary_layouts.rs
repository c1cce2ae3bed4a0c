//! Elementwise functions, built-in and the user's, on strided and large tensors.

use std::sync::atomic::{AtomicUsize, Ordering};

use tenshape::prelude::*;

#[test]
fn results_do_not_depend_on_layout_or_threads() {
    let x = Tensor::from_fn([700, 500], |[i, j]| (i as f32 - j as f32 * 1.1) / 90.0);
    let y = x.tanh();
    assert_eq!(x.transpose().tanh(), y.transpose());
    assert_eq!(x.slice(s![3..9;2, 1..400;3]).tanh(), y.slice(s![3..9;2, 1..400;3]));
}

/// Counts the elements that reach it in slices.
#[derive(Default)]
struct Halve(AtomicUsize);

impl UnaryKernel<i32> for Halve {
    type Output = f64;

    fn name(&self) -> &str {
        "halve"
    }

    fn call(&self, &x: &i32) -> f64 {
        f64::from(x) / 2.0
    }

    fn call_slice(&self, input: &[i32], output: &mut [f64]) {
        assert!(!input.is_empty() && input.len() == output.len());
        self.0.fetch_add(input.len(), Ordering::Relaxed);
        output.iter_mut().zip(input).for_each(|(y, x)| *y = self.call(x));
    }
}

#[test]
fn a_kernel_sees_each_element_once_in_any_layout() {
    fn check(x: &Tensor<i32, impl Shape>) {
        let kernel = Halve::default();
        assert!(x.apply(&kernel).iter().copied().eq(x.iter().map(|x| kernel.call(x))));
        assert_eq!(kernel.0.into_inner(), x.len());
    }
    let large = Tensor::from_fn([600, 400], |[i, j]| (400 * i + j) as i32);
    check(&large);
    check(&large.transpose());
    check(&large.slice(s![1..9;2, 5..90;7]));
    check(&large.slice(s![0..0]));
    check(&tensor![[1, 2], [3, 4]]);
    check(&Tensor::zeros(shape![0]));
}

#[test]
#[cfg(target_pointer_width = "64")]
#[should_panic = "halve: "]
fn a_result_too_large_for_memory_names_the_kernel() {
    let _ = tensor![1].broadcast_to([1 << 61]).apply(&Halve::default());
}

#[test]
fn map_visits_elements_once_in_row_major_order() {
    fn check(x: &Tensor<i32, impl Shape>) {
        let mut seen = Vec::new();
        let texts = x.map(|&x| {
            seen.push(x);
            x.to_string()
        });
        assert_eq!(seen, [1, 3, 5, 2, 4, 6]);
        assert_eq!(&texts.map(|text| text.parse::<i32>().unwrap()), x);
    }
    let x = tensor![[1, 2], [3, 4], [5, 6]];
    check(&x.transpose());
    check(&x.into_shape::<shape![Dyn, Dyn]>().transpose());
}
