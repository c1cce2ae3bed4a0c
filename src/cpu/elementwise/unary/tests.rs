//! Every real kernel, on every instruction set that the CPU offers. `docs/accuracy.md` has the commands for the
//! two long tests.

use std::f64::consts::SQRT_2;

use super::*;
use crate::cpu::machine::isa::for_each_level;
use crate::dtype::Float;

const ATTRIBUTES: Attributes<f64> = [0.25, 2.5];

macro_rules! define_list {
    ($(
        $(#[$doc:meta])*
        $Op:ident: $name:ident($($attribute:ident: $V:ident),*) $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// The kernels from floats to floats.
        fn real_ops() -> Vec<UnaryOp> {
            let rows = [$((builtin::$Op::op(ATTRIBUTES.map(Scalar::Float)), Rule::$Rule)),+];
            let real = rows.into_iter().filter(|(_, rule)| !matches!(rule, Rule::Predicate | Rule::Bits));
            real.map(|(op, _)| op).collect()
        }
    };
}
unary_kernels!(define_list);

/// A kernel's value by the scalar `f64` library, and the ULPs that it may be from the correctly rounded one.
fn reference(op: UnaryOp) -> (fn(f64) -> f64, u64) {
    fn sigmoid(x: f64) -> f64 {
        1.0 / (1.0 + (-x).exp())
    }
    // Keeps `-inf * 0` from being NaN.
    fn finite(x: f64) -> f64 {
        x.clamp(f64::MIN, f64::INFINITY)
    }
    match op {
        UnaryOp::Neg => (|x| -x, 0),
        UnaryOp::Abs => (f64::abs, 0),
        UnaryOp::Sign => (|x| if x == 0.0 { 0.0 } else { x.signum() }, 0),
        UnaryOp::Re | UnaryOp::Conj => (|x| x, 0),
        UnaryOp::Im => (|_| 0.0, 0),
        UnaryOp::Floor => (f64::floor, 0),
        UnaryOp::Ceil => (f64::ceil, 0),
        UnaryOp::Round => (f64::round_ties_even, 0),
        UnaryOp::Trunc => (f64::trunc, 0),
        UnaryOp::Clamp { .. } => (|x| x.clamp(0.25, 2.5), 0),
        UnaryOp::Relu => (|x| if x <= 0.0 { 0.0 } else { x }, 0),
        UnaryOp::Relu6 => (|x| x.clamp(0.0, 6.0).abs(), 0),
        UnaryOp::LeakyRelu { .. } => (|x| if x < 0.0 { x * 0.25 } else { x }, 0),
        UnaryOp::Step { .. } => (|x| if x <= 0.0 { 0.25 } else { x.signum() }, 0),
        UnaryOp::Square => (|x| x * x, 0),
        UnaryOp::Sqrt => (f64::sqrt, 0),
        UnaryOp::Recip => (f64::recip, 0),
        UnaryOp::Rsqrt => (|x| x.sqrt().recip(), 2),
        UnaryOp::Exp => (f64::exp, 2),
        UnaryOp::ExpM1 => (f64::exp_m1, 2),
        UnaryOp::Ln => (f64::ln, 2),
        UnaryOp::Ln1p => (f64::ln_1p, 2),
        UnaryOp::Log2 => (f64::log2, 2),
        UnaryOp::Log10 => (f64::log10, 2),
        UnaryOp::Sin => (f64::sin, 2),
        UnaryOp::Cos => (f64::cos, 2),
        UnaryOp::Tan => (f64::tan, 2),
        UnaryOp::Asin => (f64::asin, 2),
        UnaryOp::Acos => (f64::acos, 2),
        UnaryOp::Atan => (f64::atan, 2),
        UnaryOp::Sinh => (f64::sinh, 2),
        UnaryOp::Cosh => (f64::cosh, 2),
        UnaryOp::Tanh => (f64::tanh, 2),
        UnaryOp::Asinh => (libm::asinh, 2),
        UnaryOp::Acosh => (|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, 2),
        UnaryOp::Atanh => (libm::atanh, 2),
        UnaryOp::Erf => (libm::erf, 2),
        UnaryOp::Sigmoid => (sigmoid, 4),
        UnaryOp::Softplus => (|x| x.max(0.0) + (-x.abs()).exp().ln_1p(), 4),
        UnaryOp::Silu => (|x| finite(x) * sigmoid(x), 4),
        UnaryOp::Gelu => (|x| finite(x) * (libm::erfc(-x / SQRT_2) / 2.0), 4),
        UnaryOp::GeluTanh => (|x| finite(x) * sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x)), 4),
        UnaryOp::Elu { .. } => (|x| if x > 0.0 { x } else { 0.25 * x.exp_m1() }, 4),
        UnaryOp::Selu => {
            (|x| if x > 0.0 { 1.0507009873554805 * x } else { 1.7580993408473768 * x.exp_m1() }, 4)
        }
        UnaryOp::Not | UnaryOp::IsNan | UnaryOp::IsInfinite | UnaryOp::IsFinite => unreachable!(),
    }
}

fn results<T: Float>(op: UnaryOp, input: &[T]) -> Vec<T> {
    let mut results = input.to_vec();
    Output::overwrite(&mut results, |output| on_slice(op, Slice::new(input), output));
    results
}

/// The worst errors seen.
#[derive(Debug, Default)]
struct Worst {
    /// From the reference, which for `f32` is unrounded.
    ulps: f64,
    /// Of GELU below -1.
    absolute: f64,
}

impl Worst {
    /// Asserts the kernel's bound on every instruction set.
    fn check<T: Float + Lane>(&mut self, op: UnaryOp, input: &[T], exact: &[f64]) {
        let (_, bound) = reference(op);
        let is_gelu = matches!(op, UnaryOp::Gelu | UnaryOp::GeluTanh);
        for_each_level(|level| {
            for ((&x, got), &exact) in input.iter().zip(results(op, input)).zip(exact) {
                let rounded = T::narrow(exact);
                if got.bits() == rounded.bits() || got.is_nan() && rounded.is_nan() {
                    continue;
                }
                let error = (got.widen() - exact).abs();
                let within = if is_gelu && x.widen() < -1.0 {
                    self.absolute = self.absolute.max(error);
                    error <= if T::DOUBLE { 1e-16 } else { 1e-7 } && got.is_sign_negative()
                } else {
                    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
                    let ulp = binade.max(T::min_positive_value().widen()) * T::epsilon().widen();
                    self.ulps = self.ulps.max(if rounded.is_finite() { error / ulp } else { 0.0 });
                    // Zeros and infinities that the argument dictates are exact.
                    let dictated =
                        x.is_zero() && rounded.is_zero() || x.is_infinite() && !rounded.is_normal();
                    let comparable = !got.is_nan() && !rounded.is_nan() && !dictated;
                    comparable && got.bits().abs_diff(rounded.bits()) <= bound
                };
                assert!(within, "{op:?} of {x:?} is {got:?}, not {exact:?}, on {level:?}");
            }
        });
    }
}

fn landmarks<T: Float + Lane>() -> Vec<T> {
    let ordinary = [0.0, 0.5, 1.0, 1.5, 2.5, 6.0, 87.5, 89.0, 100.0, 709.5, 740.0, 1e6, 1e15, 1e30];
    let tiny = T::min_positive_value();
    let extreme = [T::with_bits(1), tiny, T::max_value(), T::infinity(), T::nan()];
    ordinary.map(T::narrow).into_iter().chain(extreme).flat_map(|x| [x, -x]).collect()
}

fn sweep(op: UnaryOp, first: u32, stride: usize) -> Worst {
    let mut all = landmarks().into_iter().chain((first..=u32::MAX).step_by(stride).map(f32::from_bits));
    let (mut worst, (function, _)) = (Worst::default(), reference(op));
    loop {
        let input: Vec<f32> = all.by_ref().take(4096).collect();
        if input.is_empty() {
            return worst;
        }
        worst.check(op, &input, &input.iter().map(|&x| function(x.into())).collect::<Vec<_>>());
    }
}

#[test]
fn a_sample_of_f32_is_within_bounds() {
    real_ops().into_iter().for_each(|op| _ = sweep(op, 0, 1_000_003));
}

#[test]
#[ignore = "takes about three minutes for each kernel, in a release build"]
fn all_f32_are_within_bounds() {
    let stride = std::env::var("STRIDE").map_or(1, |stride| stride.parse().unwrap());
    let first = std::env::var("FIRST").map_or(0, |first| first.parse().unwrap());
    let only = std::env::var("KERNELS").ok();
    for op in real_ops() {
        if only.as_ref().is_none_or(|names| names.split(',').any(|name| name == op.name())) {
            println!("{}: {:?}", op.name(), sweep(op, first, stride));
        }
    }
}

/// Checks the `f64` cases of a file of correctly rounded values.
fn check_recorded(text: &str) {
    let cases = text.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
    let mut checked = 0;
    for case in cases.filter(|case| case["input"]["dtype"] == "f64") {
        let [input, exact] = ["input", "expected"].map(|side| -> Vec<f64> {
            case[side]["data"]
                .as_array()
                .unwrap()
                .iter()
                .map(|x| x.as_str().unwrap().parse().unwrap())
                .collect()
        });
        let op = match case["op"].as_str().unwrap() {
            "expm1" => UnaryOp::ExpM1,
            "elu" => UnaryOp::Elu { alpha: Scalar::Float(1.0) },
            name => real_ops().into_iter().find(|op| op.name() == name).unwrap(),
        };
        let mut worst = Worst::default();
        worst.check(op, &input, &exact);
        println!("{}: {worst:?}", op.name());
        checked += 1;
    }
    assert!(checked >= 26, "the file has only {checked} kernels");
}

#[test]
fn recorded_f64_are_within_bounds() {
    check_recorded(include_str!("../../../../tests/data/conformance/unary_exact.jsonl"));
}

#[test]
#[ignore = "needs the output of scripts/record_unary.py"]
fn dense_f64_are_within_bounds() {
    check_recorded(&std::fs::read_to_string("target/unary_dense.jsonl").unwrap());
}

#[test]
fn exact_f64_kernels_match_the_standard_library() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut input = landmarks::<f64>();
    input.extend((-8..72).map(|exponent| libm::scalbn(random.f64() - 0.5, exponent)));
    for op in real_ops() {
        if let (function, 0) = reference(op) {
            Worst::default().check(op, &input, &input.iter().map(|&x| function(x)).collect::<Vec<_>>());
        }
    }
}

/// Ordinary and rare arguments share vectors here, at every offset and with every length of tail.
fn assert_lanes_are_independent<T: Float + Lane>() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut input = landmarks::<T>();
    input.extend((0..28).map(|_| T::narrow(random.f64() * 6.0 - 3.0)));
    random.shuffle(&mut input);
    let bits = |y: T| if y.is_nan() { u64::MAX } else { y.bits() };
    for op in real_ops() {
        for_each_level(|level| {
            let alone: Vec<u64> = input.iter().map(|&x| bits(results(op, &[x])[0])).collect();
            for start in 0..=input.len() {
                let together: Vec<u64> = results(op, &input[start..]).into_iter().map(bits).collect();
                assert_eq!(together, alone[start..], "{op:?} from {start} on {level:?}");
            }
        });
    }
}

#[test]
fn no_result_depends_on_its_position_or_neighbours() {
    assert_lanes_are_independent::<f32>();
    assert_lanes_are_independent::<f64>();
}
