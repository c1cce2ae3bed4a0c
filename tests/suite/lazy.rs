//! `lazy()` against the same ops on tensors.

use tenshape::prelude::*;

use crate::common::layouts::{on_each_backend, samplers, wild};
use crate::common::{Recorded, assert_ulps};

#[track_caller]
fn assert_bits<T: Float + Recorded, S: Shape, B: Backend>(lazy: Tensor<T, S, B>, eager: Tensor<T, S, B>) {
    assert_eq!(lazy.dims(), eager.dims());
    assert_ulps(&lazy.to_cpu(), &eager.to_cpu(), 0, "lazy against eager");
}

/// Writes one expression twice: with `$x` as the tensor, and as its `lazy()`.
macro_rules! both {
    ($x:ident => $expression:expr) => {{
        let eager = $expression;
        let $x = $x.lazy();
        ($expression.eval(), eager)
    }};
}

macro_rules! same_bits {
    ($x:ident => $($expression:expr),+ $(,)?) => {$(
        let (lazy, eager) = both!($x => $expression);
        assert_bits(lazy, eager);
    )+};
}

fn ramp<T: Float>(dims: &[usize], seed: u64) -> Tensor<T, DynShape> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Tensor::from_fn(dims, |_| T::from_f64(rng.f64() * 6.0 - 3.0).unwrap())
}

/// This also shows that generic code needs no clause.
fn operands_on_either_side<T: Float + Recorded, S: Shape, B: Backend>(
    x: &Tensor<T, S, B>,
    y: &Tensor<T, S, B>,
) {
    let total = y.sum();
    same_bits! {x =>
        (x * y + y).tanh() * 0.5,
        y / (x - y.clone()) + (y.clone() - -x) * &total,
        (1 - x).maximum(x * x).minimum(y).maximum(0.25) / 3usize,
        (x + T::epsilon()) % (x.abs() + 1) * Tensor::scalar(2),
    }
}

fn on_any_layout<T: Float + Recorded, B: Backend>(backend: &B) {
    for mut sampler in samplers(backend) {
        let dims = sampler.dims(0);
        let [x, a, b, c, d] = &[(); 5].map(|()| {
            let dims = sampler.within(&dims);
            sampler.pair(&dims, wild::<T>).1
        });
        operands_on_either_side(x, a);
        same_bits!(x => (x * a + b).maximum(c) - d, ((x + a) * b - c) / d + (x - a) * b * c - d * x);
    }
}

fn any_layouts_and_broadcasts_give_the_eager_bits(on: &impl Backend) {
    on_any_layout::<f32, _>(on);
    on_any_layout::<f64, _>(on);
    on_any_layout::<f16, _>(on);
}

/// The CPU's share is a tensor, an expression and a number, each of which joins the backend.
fn mixed_dtypes_and_cpu_operands_join_any_backend(on: &impl Backend) {
    let (host, counts) = (&ramp::<f32>(&[4, 5], 1), &tensor![3, 0, 7, -2, 1].to(on));
    let x = &ramp::<f32>(&[5], 2).to(on);
    same_bits!(host => (host * 2).exp() - x * x, ((host + counts).clamp(-1, 2) * x).relu() + host);
    same_bits!(counts => (counts / 2).square() * x);
    let error = (counts.lazy() / counts + x).try_eval().and_then(|y| y.try_to_cpu()).unwrap_err();
    let words = [
        "div: integer division by zero",
        "to_cpu: an earlier op on the GPU failed: integer division by zero",
    ];
    assert_eq!(error.to_string(), words[usize::from(format!("{on:?}").contains("Gpu"))]);
}

fn functions_of_two_casts_and_choices_give_the_eager_bits(on: &impl Backend) {
    fn check<T: Float + Recorded, B: Backend>(on: &B) {
        let (x, y) = (&ramp::<T>(&[7, 43], 1).to(on), &ramp::<T>(&[43], 2).to(on));
        same_bits!(x => x.abs().pow(y) + x.pow(3), (x.atan2(y) * 2).hypot(x + 1).rem_euclid(y));
        let (mask, pixels) = (&x.less(y), &Tensor::from_fn([7, 1], |[k, _]| (k * 40) as u8).to(on));
        assert_bits(mask.lazy().select(x.lazy() * 2, y).exp().eval(), mask.select(x * 2, y).exp());
        assert_bits(x.lazy().ln().is_nan().select(0, x).eval(), x.ln().is_nan().select(0, x));
        same_bits!(pixels => pixels.cast::<T>() / 255 - x, (pixels + 100).cast::<T>() * y);
        same_bits!(x => (x * 3).cast::<i32>().cast::<T>() + y, x.cast::<f16>().cast::<T>() - x);
    }
    check::<f32, _>(on);
    check::<f64, _>(on);
}

on_each_backend!(
    functions_of_two_casts_and_choices_give_the_eager_bits,
    any_layouts_and_broadcasts_give_the_eager_bits,
    mixed_dtypes_and_cpu_operands_join_any_backend
);

#[test]
fn inline_tensors_give_the_eager_bits_alone_and_among_others() {
    let x = &tensor![0.5, -1.5, f32::NAN];
    operands_on_either_side(x, &tensor![2.0, 0.0, 1.0]);
    let (column, wide) = (&Tensor::from_fn(shape![7, 1], |[i, _]| i as f32), &ramp::<f32>(&[50, 3], 1));
    same_bits!(x => (x.exp() * column).sin(), 2.0 / x.sqrt() - wide, 1.5 * (wide + x.erf()));
}

#[test]
fn every_unary_op_gives_the_eager_bits() {
    fn check<T: Float + Recorded>(x: &Tensor<T, DynShape>) {
        macro_rules! each {
            ($($name:ident $arguments:tt)+) => { same_bits!(x => $((x * 0.7).$name $arguments + 1),+); };
        }
        each! {
            abs() sign() re() im() conj() floor() ceil() round() trunc() clamp(-1, 0.5) square() sqrt() rsqrt()
            recip() exp() exp_m1() ln() ln_1p() log2() log10() sin() cos() tan() asin() acos() atan() sinh()
            cosh() tanh() asinh() acosh() atanh() erf() relu() relu6() leaky_relu(0.1) step(-2) sigmoid()
            softplus() silu() gelu() gelu_tanh() elu(1.5) selu()
        }
    }
    check(&ramp::<f32>(&[5003], 2));
    check(&ramp::<f64>(&[5003], 3));
}

#[test]
fn large_transposed_operands_are_tiled_and_shared_between_threads() {
    let [x, a, b] = &[4, 5, 6].map(|seed| ramp::<f32>(&[515, 515], seed));
    let (turned, row, column) = (&a.transpose(), &ramp::<f32>(&[515], 7), &ramp::<f32>(&[515, 1], 8));
    same_bits!(x => (x * turned + row) * column - b.transpose() / b, x * a + b);
}

#[test]
fn more_tensors_than_one_loop_reads_still_work() {
    let (x, y) = (&ramp::<f64>(&[40, 30], 9), &ramp::<f64>(&[30, 40], 10).transpose());
    macro_rules! doubled {
        ($e:expr) => {
            ($e) * 0.5 - ($e).abs()
        };
    }
    same_bits!(x => doubled!(doubled!(doubled!(doubled!(doubled!(x * y))))));
}

#[test]
fn other_dtypes_upcast_and_wrap_as_tensors_do() {
    let x = &Tensor::from_fn([40], |[k]| (k * 7) as u8);
    let (floats, words) =
        (&ramp::<f64>(&[40], 11), &Tensor::from_fn([3], |[k]| ["a", "m", "z"][k].to_owned()));
    macro_rules! same {
        ($x:ident => $($expression:expr),+) => {$(
            let (lazy, eager) = both!($x => $expression);
            assert_eq!(lazy, eager);
        )+};
    }
    same!(x => (x * 3 + 200) / 7, !(x & 12) ^ x, (x * x).sqrt() + floats, (x + tensor![i8: -1]).clamp(3, 90));
    same!(floats => (floats * 2).ln().is_nan() | false, (floats * tensor![1.0 + 2.0j]).abs() + 1);
    same!(words => words.maximum("f").minimum("x"));
}

#[test]
fn errors_are_those_of_the_eager_ops() {
    axes!(Batch);
    let (a, b) = (&ramp::<f32>(&[2, 3], 1), &ramp::<f32>(&[4], 2));
    let [one, five] = &[1, 5].map(|n| Tensor::<f32, _>::ones(shape![Batch = n]));
    let (bytes, zeros) = (&Tensor::<u8, _>::ones([20]), &tensor![u8: 0]);
    let huge = |dims: [usize; 2]| Tensor::scalar(1.0f32).broadcast_to(dims);
    let (tall, wide) = (&huge([usize::MAX / 4, 1]), &huge([1, usize::MAX / 4]));
    let pairs = [
        ((a.lazy().exp() * b + 1).try_eval().err(), a.try_mul(b).err()),
        ((b - a.lazy()).tanh().try_eval().err(), b.try_sub(a).err()),
        (one.lazy().maximum(five).try_eval().err(), one.try_maximum(five).err()),
        ((a.lazy().clamp(2, 1) + b).try_eval().err(), a.try_clamp(2, 1).err()),
        (((bytes.lazy() + 300) * 2).try_eval().err(), bytes.try_add(300).err()),
        (bytes.lazy().step(-1).try_eval().err(), bytes.try_step(-1).err()),
        ((bytes.lazy() / zeros + 1).try_eval().err(), bytes.try_div(zeros).err()),
        (bytes.lazy().cast::<i8>().pow(-1).try_eval().err(), bytes.cast::<i8>().try_pow(-1).err()),
        (a.less(0).lazy().select(b, 0).try_eval().err(), a.less(0).try_select(b, 0).err()),
        ((tall.lazy() + wide).exp().try_eval().err(), tall.try_add(wide).err()),
    ];
    for (lazy, eager) in pairs.map(|(lazy, eager)| (lazy.unwrap(), eager.unwrap())) {
        assert_eq!((lazy.kind(), lazy.to_string()), (eager.kind(), eager.to_string()));
    }
}

#[test]
#[should_panic(expected = "add: cannot broadcast shape [2] with [3]")]
fn eval_panics_with_the_ops_message() {
    _ = (ramp::<f32>(&[2], 1).lazy() + ramp::<f32>(&[3], 1)).eval();
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn a_long_expression_fits_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let (x, y) = (&ramp::<f64>(&[64, 9], 1), &ramp::<f64>(&[9], 2));
        same_bits! {x =>
            ((((((x * y + 1).tanh() - y).sin() * 2).exp() / y).gelu().abs() + x).sigmoid().ln_1p() * y)
                .erf().maximum(x).cos().softplus() - 3
        }
    });
    thread.unwrap().join().unwrap();
}

#[test]
fn gradients_pass_through_an_expression() {
    let (x, host) = (ramp::<f32>(&[4, 5], 1), &ramp::<f32>(&[5], 2));
    let lazy = value_and_grad(&x, |x| ((x.lazy() * host + x).tanh() * 0.5).eval().sum());
    let eager = value_and_grad(&x, |x| {
        any_layouts_and_broadcasts_give_the_eager_bits(x.backend());
        mixed_dtypes_and_cpu_operands_join_any_backend(x.backend());
        ((x * host + x).tanh() * 0.5).sum()
    });
    assert_eq!(lazy, eager);
    let lazy = value_and_grad(&x, |x| {
        x.less(0).lazy().select(x.lazy().hypot(host), x.lazy().pow(3)).cast::<f64>().eval().sum()
    });
    assert_eq!(lazy, value_and_grad(&x, |x| x.less(0).select(x.hypot(host), x.pow(3)).cast::<f64>().sum()));
}

#[test]
fn a_chain_of_a_hundred_ops_compiles() {
    let (x, y) = (&ramp::<f32>(&[4, 9], 1), &ramp::<f32>(&[9], 2));
    macro_rules! chain {
        ($first:expr; $($number:literal)+) => {{
            let value = $first;
            $(let value = ((value * 0.5 + y).abs() - y.clone()).maximum(-$number);)+
            value
        }};
    }
    same_bits!(x => chain!(x; 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20));
}
