//! Attention and `rms_norm` at the edges: empty axes, extreme values, bad input and threads.

use tenshape::prelude::*;
use tenshape::{ErrorKind, Mask};

use crate::common::layouts::Dynamic;
use crate::common::{assert_close, assert_same, pattern};

fn singles(dims: &[usize], seed: u64) -> Dynamic<f32> {
    pattern(dims, seed).cast()
}

/// Runs a generic function on each backend.
macro_rules! everywhere {
    ($check:ident) => {
        $check(&Cpu);
        #[cfg(feature = "gpu")]
        $check(&Gpu::new().unwrap());
    };
}
pub(super) use everywhere;

#[test]
fn a_row_with_nothing_to_attend_to_gives_zeros_and_no_gradient() {
    fn check<B: Backend>(on: &B) {
        let (zeros, v) = (tensor![[0.0], [0.0]].to(on), tensor![[2.0], [6.0]].to(on));
        let mask = tensor![[true, true], [false, false]];
        assert_eq!(zeros.attention(&zeros, &v, &mask).to_cpu(), tensor![[4.0], [0.0]]);
        let (_, (by_q, by_v)) = value_and_grad(&(zeros, v), |(q, v)| q.attention(q, v, &mask).sum());
        assert_eq!((by_q.to_cpu(), by_v.to_cpu()), (tensor![[0.0], [0.0]], tensor![[0.5], [0.5]]));
    }
    everywhere!(check);
}

#[test]
fn the_causal_mask_counts_the_cache() {
    fn check<B: Backend>(on: &B) {
        let (q, k) = (Tensor::<f32, _>::zeros([2, 1]).to(on), Tensor::<f32, _>::zeros([4, 1]));
        let y = q.attention(&k, &tensor![[1.0], [2.0], [3.0], [4.0]], Mask::Causal);
        assert_close!(y.to_cpu(), tensor![[2.0], [2.5]]);
    }
    everywhere!(check);
}

#[test]
fn large_scores_and_the_least_finite_bias_do_not_overflow() {
    fn check<B: Backend>(on: &B) {
        for queries in [1, 20] {
            let q = Tensor::full([queries, 1], 1e4f32).to(on);
            let (k, v) = (tensor![[-1e4], [1e4], [1e4]], tensor![[100.0], [1.0], [3.0]]);
            assert_same(&q.attention(&k, &v, Mask::None).to_cpu(), &Tensor::full([queries, 1], 2.0), "large");
            // As in PyTorch, a finite bias that swamps every score leaves equal weights.
            let y = q.attention(&k, &v, &Tensor::full([3], f32::MIN)).to_cpu();
            assert_close(&y, &Tensor::full([queries, 1], 104.0 / 3.0), 1e-6, "swamped");
        }
    }
    everywhere!(check);
}

#[test]
fn nan_reaches_only_the_rows_that_use_it() {
    for queries in [2, 20] {
        let (mut q, mut k, v) = (singles(&[queries, 2], 0), singles(&[3, 2], 1), singles(&[3, 2], 2));
        (q[[0, 0]], k[[1, 1]]) = (f32::NAN, f32::NAN);
        let y = q.attention(&k, &v, &tensor![true, false, true]);
        assert!(y.iter().enumerate().all(|(at, y)| y.is_nan() == (at < 2)), "{y}");
        assert!(q.attention(&k, &v, Mask::None).iter().all(|y| y.is_nan()));

        let (_, by) = value_and_grad(&[q, singles(&[3, 2], 1), v], |[q, k, v]| {
            q.attention(k, v, Mask::None).slice(s![1..]).sum()
        });
        assert!(by.iter().flat_map(Tensor::iter).all(|g| g.is_finite()));
    }
}

#[test]
fn the_mask_alone_can_be_a_parameter() {
    let (zeros, v) = (tensor![[0.0], [0.0]], tensor![[2.0], [6.0]]);
    let (_, by_mask) = value_and_grad(&tensor![0.0, 0.0], |bias| zeros.attention(&zeros, &v, bias).sum());
    assert_close!(by_mask, tensor![-2.0, 2.0]);
}

#[test]
fn keys_and_values_may_have_their_own_dtypes() {
    fn check<B: Backend>(on: &B) {
        for (queries, dim) in [(1, 16), (1, 5), (9, 16), (130, 5)] {
            let q = singles(&[2, queries, dim], 0);
            let (k, v) = (singles(&[1, 40, dim], 1).cast::<f16>(), singles(&[1, 40, dim], 2));
            let expected = q.attention(&k.cast::<f32>(), &v.cast::<bf16>().cast::<f32>(), Mask::Causal);
            let y = q.to(on).attention(&k, &v.cast::<bf16>(), Mask::Causal);
            assert_close(&y.to_cpu(), &expected, 1e-6, "halves");
            let y = q.to(on).attention(&k, &v.cast::<bf16>().cast::<f32>(), Mask::Causal);
            assert_close(&y.to_cpu(), &expected, 1e-6, "half keys");
        }
    }
    everywhere!(check);
}

#[test]
fn empty_axes_give_zeros_or_nothing() {
    let attend = |q: &[usize], k: &[usize], v: &[usize]| {
        singles(q, 0).attention(&singles(k, 1), &singles(v, 2), Mask::None)
    };
    assert_eq!(attend(&[2, 3, 4], &[1, 0, 4], &[1, 0, 5]), Tensor::<f32, _>::zeros([2, 3, 5]));
    assert_eq!(attend(&[0, 4], &[3, 4], &[3, 5]).dims(), [0, 5]);
    assert_eq!(attend(&[0, 2, 3, 4], &[2, 3, 4], &[2, 3, 5]).dims(), [0, 2, 3, 5]);
    assert_eq!(attend(&[0, 3, 4], &[0, 3, 4], &[0, 3, 0]).dims(), [0, 3, 0]);
    assert_close(
        &attend(&[1, 0], &[3, 0], &[3, 2]),
        &singles(&[3, 2], 2).mean_axis(Keep(0)),
        1e-6,
        "no features",
    );
    assert_eq!(singles(&[3, 0], 0).rms_norm(&singles(&[0], 0), 0.0).dims(), [3, 0]);
}

#[test]
fn mistakes_at_run_time_name_the_shapes() {
    let message = |q: &[usize], k: &[usize], v: &[usize], mask: &[usize]| {
        let error =
            singles(q, 0).try_attention(&singles(k, 0), &singles(v, 0), &singles(mask, 0)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Shape);
        error.to_string()
    };
    for (found, expected) in [
        (message(&[3], &[2, 3], &[2, 3], &[]), "the queries need at least two axes, but have shape [3]"),
        (
            message(&[1, 3], &[2, 4], &[2, 3], &[]),
            "[1, 3] and keys of shape [2, 4] differ in their last axis",
        ),
        (message(&[1, 3], &[2, 3], &[5, 3], &[]), "[2, 3] and values of shape [5, 3] differ"),
        (
            message(&[4, 1, 3], &[3, 2, 3], &[3, 2, 3], &[]),
            "the 4 heads of queries [4, 1, 3] are not a multiple of the 3",
        ),
        (message(&[4, 1, 3], &[0, 2, 3], &[0, 2, 3], &[]), "not a multiple of the 0"),
        (message(&[2, 1, 1, 3], &[3, 1, 2, 3], &[1, 2, 3], &[]), "the leading axes of queries [2, 1, 1, 3]"),
        (message(&[1, 3], &[2, 3], &[2, 3], &[2, 2]), "[2, 2] does not broadcast to scores of shape [1, 2]"),
    ] {
        assert!(found.contains("attention") && found.contains(expected), "{found}");
    }
    let x = singles(&[2, 3], 0);
    assert_eq!(x.try_attention_scaled(&x, &x, Mask::None, f32::NAN).unwrap_err().kind(), ErrorKind::Value);
    assert!(
        x.try_rms_norm(&singles(&[2], 0), 0.0).unwrap_err().to_string().contains("the gain has shape [2]")
    );
    assert_eq!(x.try_rms_norm(&singles(&[3], 0), -1.0).unwrap_err().kind(), ErrorKind::Value);
}

#[test]
fn rms_norm_neither_overflows_nor_underflows() {
    fn check<B: Backend>(on: &B) {
        for (size, eps) in [(1e10, 1e-5), (1e25, 1e-5), (5e37, 0.0), (1e-30, 0.0)] {
            let x = (tensor![3.0, 4.0] * size).into_dyn().to(on);
            let y = x.rms_norm(&tensor![1.0, 1.0].cast::<bf16>(), eps);
            assert_close(&y.to_cpu(), &tensor![0.848528, 1.131371], 1e-6, size);
            if size < 1e30 {
                let (_, by_x) = value_and_grad(&x, |x| x.rms_norm(&tensor![1.0, 0.0], eps).sum());
                assert_close(&(by_x.to_cpu() * size), &tensor![0.181019, -0.135765], 1e-6, size);
            }
        }
    }
    everywhere!(check);
    assert_close!(tensor![3e25, 4e25].rms_norm(&tensor![1.0, 1.0], 1e-5), tensor![0.848528, 1.131371]);
    let doubles = tensor![3e300f64, 4e300].rms_norm(&tensor![1.0, 1.0], 0.0);
    assert_close(&doubles, &tensor![0.72f64.sqrt(), 1.28f64.sqrt()], 1e-15, "doubles");
    assert_eq!(tensor![0.0, 0.0].rms_norm(&tensor![1.0, 1.0], 1e-60), tensor![0.0, 0.0]);
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_takes_long_rows_and_caches() {
    let (gpu, x, gain) = (Gpu::new().unwrap(), singles(&[2, 70_000], 0), singles(&[70_000], 1));
    assert_close(&x.to(&gpu).rms_norm(&gain, 1e-5).to_cpu(), &x.rms_norm(&gain, 1e-5), 1e-5, "rms_norm");
    let (q, k) = (singles(&[1, 2], 0), singles(&[70_000, 2], 1));
    let y = q.to(&gpu).attention(&k, &k, Mask::Causal);
    assert_close(&y.to_cpu(), &q.attention(&k, &k, Mask::Causal), 1e-4, "attention");
}

#[cfg(feature = "parallel")]
#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn threads_do_not_change_the_bits() {
    let run = |threads| {
        crate::common::on_threads(threads, || {
            let (q, k) = (singles(&[2, 150, 8], 0), singles(&[1, 200, 8], 1));
            let (_, (by_q, by_k)) = value_and_grad(&(q.clone(), k.clone()), |(q, k)| {
                q.attention(k, k, Mask::Causal).square().sum()
            });
            let cache = singles(&[1, 6000, 16], 2);
            [
                q.attention(&k, &k, Mask::Causal),
                by_q,
                by_k,
                singles(&[4, 1, 16], 3).attention(&cache, &cache, Mask::None),
            ]
        })
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn an_overlong_head_and_a_frequency_of_nan_are_refused() {
    let long = tensor![[1.0]].broadcast_to([2, (1 << 20) + 1]);
    let error = long.try_attention(&long, &tensor![[1.0], [2.0]], Mask::None).unwrap_err();
    assert_eq!(error.to_string(), "attention: a head has 1048577 elements, but may have at most 1048576");
    let error = tenshape::Rope::try_from_frequencies(&tensor![1.0, f32::NAN]).unwrap_err();
    assert!(error.to_string().ends_with("frequency 1 must be finite, but is NaN"), "{error}");
}
