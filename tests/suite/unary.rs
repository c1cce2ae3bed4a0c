//! The built-in unary kernels through their methods. The library's own tests cover each instruction set.

use tenshape::prelude::*;
use tenshape::{ErrorKind, bounds::Inexact};

use crate::common::layouts::on_each_backend;
use crate::common::{
    Case, Recorded, assert_close, assert_same, assert_ulps, cases, cases_in, dtype_name, tensor_of,
    with_dtype,
};

/// Calls the method whose name is `$op`, or else evaluates `$otherwise`.
macro_rules! by_name {
    ($x:ident.$op:ident in $($name:ident)+, else $otherwise:expr) => {
        match $op {
            $(stringify!($name) => $x.$name(),)+
            _ => $otherwise,
        }
    };
}

fn analytic<T: Inexact, S: Shape, B: Backend>(op: &str, x: &Tensor<T, S, B>) -> Tensor<T, S, B> {
    by_name!(x.op in exp exp_m1 ln ln_1p log2 log10 sqrt rsqrt recip sigmoid sign square sin cos tan asin acos
        atan sinh cosh tanh asinh acosh atanh, else panic!("no kernel is called {op}"))
}

pub fn fractional<T: Float, S: Shape, B: Backend>(op: &str, x: &Tensor<T, S, B>) -> Tensor<T, S, B> {
    by_name!(x.op in erf softplus silu gelu gelu_tanh selu, else match op {
        "elu" => x.elu(1.0),
        _ => analytic(op, x),
    })
}

/// The ops that keep an integer dtype.
fn keeping<T: Real + Recorded, S: Shape, B: Backend>(
    case: &Case,
    x: &Tensor<T, S, B>,
) -> Option<Tensor<T, S, B>> {
    let attribute = |name: &str| T::from(f64::from_json(&case["attrs"][name])).unwrap();
    let op = method_name(case);
    Some(by_name!(x.op in abs sign square floor ceil round relu relu6, else match op {
        "neg" => -x,
        "step" => x.step(attribute("alpha")),
        "clip_by_value" => x.clamp(attribute("min"), attribute("max")),
        _ => return None,
    }))
}

pub fn method_name(case: &Case) -> &str {
    match case.text("op") {
        "log" => "ln",
        "log1p" => "ln_1p",
        "expm1" => "exp_m1",
        "reciprocal" => "recip",
        "is_inf" => "is_infinite",
        same => same,
    }
}

fn check_tfjs<T: Real + Recorded>(case: &Case, on: &impl Backend) {
    let (x, op, expected) = (tensor_of::<T>(&case["input"]).to(on), method_name(case), &case["expected"]);
    if op.starts_with("is_") {
        let mask = by_name!(x.op in is_nan is_finite is_infinite, else unreachable!());
        assert_same(&mask.to_cpu(), &tensor_of(expected), case);
    } else if let Some(y) = keeping(case, &x) {
        assert_close(&y.to_cpu(), &tensor_of(expected), 1e-6, case);
    } else {
        let y = match op {
            "leaky_relu" => x.cast::<f32>().leaky_relu(f64::from_json(&case["attrs"]["alpha"])),
            _ => fractional(op, &x.cast::<f32>()),
        };
        assert_close(&y.to_cpu(), &tensor_of(expected), 1e-6, case);
    }
}

on_each_backend!(results_match_tensorflow_js);

fn results_match_tensorflow_js(on: &impl Backend) {
    let mut checked = 0;
    for case in cases("unary_tfjs") {
        // This quirk is within the tolerance; `unary_exact` and the tests below have the others' right answers.
        if case.has("quirk") && case.text("quirk") != "erf_polynomial" {
            continue;
        }
        match dtype_name(&case["input"]) {
            "string" => continue,
            "bool" => assert_same(
                &(!tensor_of::<bool>(&case["input"]).to(on)).to_cpu(),
                &tensor_of(&case["expected"]),
                &case,
            ),
            name => with_dtype!(name, T in [f32 i32] => check_tfjs::<T>(&case, on)),
        }
        checked += 1;
    }
    assert!(checked > 190, "only {checked} cases ran");
}

#[test]
fn results_are_near_the_correctly_rounded_ones() {
    fn check<T: Float + Recorded>(case: &Case, absolute: f64) {
        let (x, op) = (tensor_of::<T>(&case["input"]), method_name(case));
        let (mut y, expected) = (fractional(op, &x), tensor_of::<T>(&case["expected"]));
        if op == "gelu" {
            for ((y, x), &expected) in y.as_mut_slice().iter_mut().zip(&x).zip(&expected) {
                if *x < -T::one() && (*y - expected).abs().to_f64().unwrap() <= absolute {
                    *y = expected.copysign(*y);
                }
            }
        }
        let limit = if ["sigmoid", "softplus", "silu", "elu", "gelu"].contains(&op) { 4 } else { 2 };
        assert_ulps(&y, &expected, limit, case);
    }
    for case in cases("unary_exact") {
        match dtype_name(&case["input"]) {
            "f32" => check::<f32>(&case, 1e-7),
            _ => check::<f64>(&case, 1e-16),
        }
    }
}

/// Each part must be within `8 * epsilon` of its own size, however small it is beside the other.
fn check_complex<T: Inexact + Recorded>(case: &Case, epsilon: f64, smallest: f64) {
    let (x, expected) = (tensor_of::<T>(&case["input"]), tensor_of::<T>(&case["expected"]));
    for ((x, y), expected) in x.iter().zip(&analytic(case.text("op"), &x)).zip(&expected) {
        // On a branch cut the sign of a zero matters. Beside an infinity or a NaN it is unspecified.
        let signed_zeros = x.parts().unwrap().iter().all(|part| part.is_finite());
        for (a, b) in y.parts().unwrap().into_iter().zip(expected.parts().unwrap()) {
            let near = a == b || b.is_finite() && (a - b).abs() <= 8.0 * epsilon * b.abs().max(smallest);
            let on_axis = signed_zeros && x.parts().unwrap().contains(&0.0);
            let same_sign = !on_axis || a.is_sign_negative() == b.is_sign_negative();
            assert!(
                near && same_sign || a.is_nan() && b.is_nan(),
                "{case}: {x:?} gives {y:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn complex_results_match_mpmath_and_numpy() {
    for case in ["unary/complex.jsonl", "unary/complex_edges.jsonl"].into_iter().flat_map(cases_in) {
        match dtype_name(&case["input"]) {
            "c64" => check_complex::<Complex<f32>>(&case, f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => check_complex::<Complex<f64>>(&case, f64::EPSILON, f64::MIN_POSITIVE),
        }
    }
}

/// Asserts on an inline tensor, and on the same elements in a buffer.
macro_rules! assert_both {
    ($x:ident = $input:expr; $($result:expr => $expected:expr;)+) => {
        let $x = $input;
        $(assert_same(&$result, &$expected, stringify!($result));)+
        let $x = $x.into_dyn();
        $(assert_same(&$result, &$expected, stringify!($result));)+
    };
}

#[test]
fn complex_parts_and_predicates() {
    let (inf, nan, big) = (f32::INFINITY, f32::NAN, 2f32.powi(100));
    assert_both! {
        z = tensor![Complex::new(3.0 * big, -4.0 * big), Complex::new(1.0, inf), Complex::new(nan, 2.0)];
        z.abs() => tensor![5.0 * big, inf, nan];
        z.re() => tensor![3.0 * big, 1.0, nan];
        z.conj().im() => tensor![4.0 * big, -inf, -2.0];
        (-&z).re() => tensor![-3.0 * big, -1.0, nan];
        z.is_nan() => tensor![false, false, true];
        z.is_infinite() => tensor![false, true, false];
        z.is_finite() => tensor![true, false, false];
    }
}

#[test]
fn integers_keep_their_dtype_and_wrap() {
    assert_both! {
        x = tensor![i8: -128, -3, 0, 12, 127];
        x.abs() => tensor![i8: -128, 3, 0, 12, 127];
        -&x => tensor![i8: -128, 3, 0, -12, -127];
        !&x => tensor![i8: 127, 2, -1, -13, -128];
        x.square() => tensor![i8: 0, 9, 0, -112, 1];
        x.sign() => tensor![i8: -1, -1, 0, 1, 1];
        x.relu6() => tensor![i8: 0, 0, 0, 6, 6];
        x.step(-2) => tensor![i8: -2, -2, -2, 1, 1];
        x.round().floor().ceil().trunc().re().conj() => x;
        x.im() => tensor![i8: 0; 5];
        x.is_finite() => tensor![true; 5];
    }
    let (top, odd) = (u64::MAX, (1 << 60) + 1);
    assert_both! {
        x = tensor![0, odd, top];
        x.abs().relu() => x;
        x.sign() => tensor![u64: 0, 1, 1];
        -&x => tensor![0, odd.wrapping_neg(), 1];
        x.clamp(1, top - 1) => tensor![1, odd, top - 1];
    }
    assert_both! {
        x = tensor![16_777_217, -4097];
        x.abs() => tensor![16_777_217, 4097];
        x.square() => tensor![33_554_433, 16_785_409];
    }
}

#[test]
fn integers_give_f32_where_a_fraction_can_arise() {
    assert_both! {
        x = tensor![-2, 0, 4];
        x.recip() => tensor![-0.5, f32::INFINITY, 0.25];
        x.leaky_relu(0.25) => tensor![-0.5, 0.0, 4.0];
        x.sinh() => x.cast::<f32>().sinh();
        x.erf() => x.cast::<f32>().erf();
    }
}

#[test]
fn half_precision_is_computed_in_f32() {
    fn check<T: Float + Recorded>(x: &Tensor<T, shape![Dyn]>) {
        for op in ["exp", "sqrt", "gelu"] {
            assert_ulps(&fractional(op, x), &fractional(op, &x.cast::<f32>()).cast(), 0, op);
        }
        assert_same(&x.is_nan(), &x.map(|x| x.is_nan()), "is_nan");
    }
    check(&Tensor::from_fn([1 << 16], |[bits]| f16::from_bits(bits as u16)));
    check(&Tensor::from_fn([1 << 16], |[bits]| bf16::from_bits(bits as u16)));
}

#[test]
fn inline_tensors_get_the_same_bits_as_buffers() {
    fn check<T: Float + Recorded>() {
        let x = tensor![f64: -0.0, 0.3, -2.5, 7.0, 1e-42, 1e9, f64::NEG_INFINITY, f64::NAN].cast::<T>();
        let long = x.clone().into_dyn();
        macro_rules! same {
            ($($name:ident $arguments:tt)+) => {$(
                assert_ulps(&x.$name $arguments, &long.$name $arguments, 0, stringify!($name));
            )+};
        }
        same!(abs() sign() floor() ceil() round() trunc() square() sqrt() rsqrt() recip() relu() relu6() im());
        same!(clamp(-1, 0.5) step(0.1) leaky_relu(0.1) elu(2) exp() ln() sin() tanh() gelu() sigmoid());
    }
    check::<f16>();
    check::<f32>();
    check::<f64>();
}

#[test]
fn an_operator_reuses_an_unshared_buffer_only() {
    let x = Tensor::from_fn([1000], |[i]| i as i32);
    let (copy, address) = (x.clone(), x.as_slice().unwrap().as_ptr());
    assert_eq!(((-copy)[[7]], x[[7]]), (-7, 7));
    let y = !-x;
    assert_eq!((y[[999]], y.as_slice().unwrap().as_ptr()), (998, address));
}

#[test]
fn nan_passes_through_limits_and_signs() {
    assert_both! {
        x = tensor![f32::NAN];
        x.sign() => x;
        x.relu() => x;
        x.clamp(2, 2) => x;
    }
}

#[test]
fn bad_attributes_are_named() {
    let message = |result: tenshape::Result<()>| {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Value);
        error.to_string()
    };
    let (floats, bytes) = (tensor![1.0], tensor![u8: 1]);
    assert_eq!(
        message(bytes.try_clamp(3, 2).map(drop)),
        "clamp: needs min <= max, but min is 3 and max is 2"
    );
    assert_eq!(
        message(floats.try_clamp(0.1, f32::NAN).map(drop)),
        "clamp: needs min <= max, but min is 0.1 and max is NaN"
    );
    assert_eq!(message(bytes.try_clamp(0, 300).map(drop)), "clamp: 300 does not fit the tensor's dtype, u8");
    assert_eq!(message(bytes.try_step(-1).map(drop)), "step: -1 does not fit the tensor's dtype, u8");
}

#[test]
#[should_panic = "clamp: needs min <= max, but min is 1.0 and max is -1.0"]
fn clamp_panics_on_reversed_bounds() {
    let _ = tensor![0.0].clamp(1, -1);
}

#[test]
fn large_arguments_do_not_overflow_midway() {
    let x = tensor![-60.0, 12.0, 60.0];
    assert_ulps(&x.gelu(), &tensor![-0.0, 12.0, 60.0], 0, "gelu");
    assert_ulps(&x.gelu_tanh(), &tensor![-0.0, 12.0, 60.0], 0, "gelu_tanh");
    assert_ulps(&tensor![1e30, -1e30, 1e-10].asinh(), &tensor![69.7707, -69.7707, 1e-10], 2, "asinh");
}

#[test]
fn reciprocals_are_exact_in_vectors_and_tails() {
    assert_eq!(Tensor::full([37], 4.0f32).recip().to_vec(), [0.25; 37]);
}
