//! The least time that the machine could take over a workload, measured by bare loops.
#![allow(unsafe_code)]

use std::hint::black_box;

use num_traits::Float;

use super::workloads::Workload;
use crate::settings::{Isa, Settings};
use crate::timing::{Turn, best_of};

/// A product's limit is its multiplications at the processor's peak rate. Any other workload's is one pass
/// that reads its large operands, and writes its result to memory that is already mapped. Both are for one thread.
pub fn turn<T: Float>(workload: &Workload, result_len: usize, settings: &Settings) -> Option<Turn<'static>> {
    let (isa, words) = (settings.isa, size_of::<T>() / 4);
    if workload.is("tiny") || settings.threads.get() > 1 {
        return None;
    }
    if workload.is("matmul") {
        let work = workload.work();
        return Some(Box::new(move |length| {
            let mut done = 1;
            let seconds = best_of(length, || {
                done = widest(
                    isa,
                    #[inline(always)]
                    |bytes| multiply::<T>(bytes),
                )
            });
            Ok(seconds * work / done as f64)
        }));
    }
    let len: usize = workload.shapes[0].iter().product();
    let count = workload.shapes.iter().filter(|dims| dims.iter().product::<usize>() == len).count();
    let line_up = |len: usize| vec![Line([1; 16]); (len * words).div_ceil(16)];
    let (inputs, mut output) = (vec![line_up(len); count], line_up(if result_len == len { len } else { 0 }));
    Some(Box::new(move |length| {
        Ok(best_of(length, || {
            widest(
                isa,
                #[inline(always)]
                |_| pass(black_box(&inputs), black_box(&mut output)),
            )
        }))
    }))
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u32; 16]);

#[inline(always)]
fn pass(inputs: &[Vec<Line>], output: &mut [Line]) -> u32 {
    let [a, b, c]: [&[u32]; 3] = [0, 1, 2].map(|k| bytemuck::cast_slice(&inputs[k.min(inputs.len() - 1)]));
    let output: &mut [u32] = bytemuck::cast_slice_mut(output);
    if output.is_empty() {
        return a.iter().fold(0, |all, word| all ^ word);
    }
    for (slot, ((a, b), c)) in output.iter_mut().zip(a.iter().zip(b).zip(c)) {
        *slot = a ^ b ^ c;
    }
    0
}

/// Runs twelve registers of independent multiply-adds, and returns how many it did.
#[inline(always)]
fn multiply<T: Float>(register_bytes: usize) -> usize {
    const STEPS: usize = 10_000;
    #[inline(always)]
    fn chains<const N: usize, T: Float>() -> usize {
        let (mut sums, one) = (black_box([T::zero(); N]), black_box(T::one()));
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = sum.mul_add(one, one);
            }
        }
        black_box(sums);
        N * STEPS
    }
    match register_bytes / size_of::<T>() {
        16 => chains::<192, T>(),
        8 => chains::<96, T>(),
        _ => chains::<48, T>(),
    }
}

/// Runs `body`, compiled for the widest registers that `isa` allows, and passes it their size in bytes.
fn widest<R>(isa: Isa, body: impl FnOnce(usize) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512<R>(body: impl FnOnce(usize) -> R) -> R {
            body(64)
        }
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(body: impl FnOnce(usize) -> R) -> R {
            body(32)
        }
        if isa == Isa::Best && is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has the feature.
            return unsafe { avx512(body) };
        } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the processor has both features.
            return unsafe { avx2(body) };
        }
    }
    body(16)
}
