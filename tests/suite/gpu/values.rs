//! NaN, infinities, zeros and the ends of each range, which drivers are known to get wrong.

use tenshape::prelude::*;

use super::{assert_agree, gpu, random};
use crate::common::{assert_same, cases, dtype_name, tensor_of, ulps};
use crate::unary::{fractional, method_name};

const INF: f32 = f32::INFINITY;
const FLOATS: [f32; 16] =
    [f32::NAN, INF, -INF, 0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -2.5, 7.0, 1e10, -3e9, 1e-8, f32::MAX];

#[test]
fn kernels_are_near_the_correctly_rounded_results() {
    let gpu = gpu();
    for case in cases("unary_exact").iter().filter(|case| dtype_name(&case["input"]) == "f32") {
        let (x, op) = (tensor_of::<f32>(&case["input"]), method_name(case));
        let (found, expected) = (fractional(op, &x.to(&gpu)).to_cpu(), tensor_of::<f32>(&case["expected"]));
        for ((x, &found), &expected) in x.iter().zip(&found).zip(&expected) {
            // A device may take a subnormal number as zero.
            let flushed = x.is_subnormal() || expected.is_subnormal() && found.abs() <= f32::MIN_POSITIVE;
            let is_absolute =
                op == "gelu" && *x < -1.0 || ["sin", "cos"].contains(&op) && x.abs() >= 131072.0;
            let near = ulps(found, expected) <= 8 || is_absolute && (found - expected).abs() <= 1e-6;
            let is_loose =
                op == "tan" && x.abs() >= 131072.0 && (found.atan() - expected.atan()).abs() <= 1e-6;
            assert!(flushed || near || is_loose, "{case}: {x:e} gives {found:e}, not {expected:e}");
        }
    }
}

#[test]
fn special_floats_meet_as_on_the_cpu() {
    let b = Tensor::from(FLOATS).into_dyn();
    let a = b.unsqueeze(1);
    assert_agree! { &gpu(), [a, b],
        1e-6: &a + &b;
        1e-6: &a - &b;
        1e-6: &a * &b;
        1e-6: &a / &b;
        0.0: &a % &b;
        1e-6: a.rem_euclid(&b);
        1e-5: a.pow(&b);
        1e-6: a.atan2(&b);
        1e-6: a.hypot(&b);
        0.0: a.maximum(&b);
        0.0: a.minimum(&b);
        0.0: a.equal(&b);
        0.0: a.not_equal(&b);
        0.0: a.less(&b);
        0.0: a.greater_equal(&b);
        0.0: (b.lazy() - &b).eval();
        0.0: (b.lazy() * 0.0).eval();
        0.0: ((b.lazy() + 1.0) - &b).eval();
        0.0: b.clamp(-1, 1);
        0.0: b.relu();
        0.0: b.sign();
        0.0: b.round();
        0.0: b.cast::<bool>();
        0.0: b.cast::<i32>();
        0.0: b.cast::<u32>();
        0.0: b.cast::<i64>();
        0.0: b.cast::<f16>();
        0.0: a.stack(0, &a).max_axis(1);
        0.0: a.maximum(&b).argmax_axis(1);
        0.0: a.minimum(&b).argmin_axis(0);
        1e-6: a.broadcast_to(vec![16, 16]).stack(2, &b.broadcast_to(vec![16, 16])).softmax(2);
        1e-6: a.matmul(&b.unsqueeze(0));
    }
}

#[test]
fn integers_wrap_as_on_the_cpu() {
    macro_rules! check {
        ($($T:ty),+) => {$({
            let b = Tensor::from([<$T>::MIN, <$T>::MAX, 1, 2, 7, 16_777_217, <$T>::wrapping_neg(1), <$T>::wrapping_neg(7)]);
            let (a, b) = (b.unsqueeze(1).into_dyn(), b.filter(&b.not_equal(0)).into_dyn());
            assert_agree! { &gpu(), [a, b],
                0.0: &a + &b;
                0.0: &a * &b - &b;
                0.0: &a / &b;
                0.0: &a % &b;
                0.0: a.rem_euclid(&b);
                0.0: a.pow(&b & 63);
                0.0: !(&a ^ &b) | &a;
                0.0: a.abs().maximum(-&b);
                0.0: a.less(&b);
                0.0: a.sum();
                0.0: a.matmul(&b.unsqueeze(0));
                0.0: a.cast::<i32>();
                0.0: a.cast::<u32>();
                0.0: a.cast::<i64>();
                1e-7: a.cast::<f32>();
            }
        })+};
    }
    check!(i32, u32, i64);
}

#[test]
fn half_precision_rounds_as_on_the_cpu() {
    let (gpu, all) = (gpu(), Tensor::from_fn([1 << 16], |[bits]| f16::from_bits(bits as u16)));
    assert_same(&all.to(&gpu).slice(s![1..]).to_cpu(), &all.slice(s![1..]), "an odd offset and length");
    let (wide, x) = (all.cast::<f32>(), random(&[37, 301]).cast::<f16>());
    let halfway = (wide.slice(s![1..]) + wide.slice(s![..-1])) * 0.5;
    assert_agree! { &gpu, [all, halfway, x],
        0.0: all.cast::<f32>();
        0.0: halfway.cast::<f16>();
        0.0: &x * &x + &x;
        0.0: (x.lazy() * &x + &x).eval();
        0.0: x.transpose().contiguous();
        1e-3: x.exp();
        1e-3: x.sum_axis(1);
        1e-3: x.softmax(1);
        1e-3: x.matmul(&x.transpose());
    }
}

#[test]
fn other_dtypes_are_computed_on_the_host() {
    let (x, words) = (random(&[5, 7]), tensor!["b", "a"]);
    assert_agree! { &gpu(), [x, words],
        0.0: x.cast::<f64>().exp().sum_axis(0);
        0.0: (x.cast::<bf16>() * 3).cast::<f32>();
        0.0: x.abs().cast::<u8>().cumsum(1);
        0.0: (x.lazy() * x.cast::<f64>()).eval();
        0.0: x.cast::<Complex<f32>>().square();
        0.0: words.sort(0);
    }
}

#[test]
fn empty_tensors_give_what_the_cpu_gives() {
    let (x, y) = (random(&[0, 3]), random(&[3, 4]));
    assert_agree! { &gpu(), [x, y],
        0.0: (x.lazy().exp() + 1).eval();
        0.0: x.sum_axis(0);
        0.0: x.mean();
        0.0: x.softmax(1).matmul(&y);
        0.0: x.transpose().matmul(&x);
        0.0: y.slice(s![..0]).prod_axis(0);
        0.0: x.concat(0, &y.transpose());
        0.0: y.take(0, &x.cast::<i32>());
    }
}
