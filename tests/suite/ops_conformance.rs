//! The ops against NumPy's recorded results and failures.

use tenshape::Result;
use tenshape::prelude::*;

use crate::common::layouts::{Dynamic, on_each_backend};
use crate::common::{Case, Recorded, assert_close, cases, dims, dtype_name, tensor_of, with_dtype};

on_each_backend!(results_and_failures_match_numpy);

fn results_and_failures_match_numpy<B: Backend>(on: &B) {
    for case in cases("ops").iter().filter(|case| case.text("op") != "einsum") {
        let dtype = dtype_name(case["inputs"].as_array().unwrap().last().unwrap());
        with_dtype!(dtype, T in [i32 i64 f32 f64] => run::<T, B>(case, on));
    }
}

fn judge<T: Recorded, B: Backend>(case: &Case, result: Result<Dynamic<T, B>>) {
    const ROUNDED: [&str; 9] =
        ["pow", "sum", "mean", "prod", "var", "cumsum", "softmax", "logsumexp", "matmul"];
    let tolerance = if T::DTYPE == DType::F32 { 1e-5 } else { 1e-12 };
    let tolerance = if ROUNDED.contains(&case.text("op")) { tolerance } else { 0.0 };
    match result.and_then(|actual| actual.try_to_cpu()) {
        Ok(_) if case.has("error") => panic!("{case} should fail"),
        Ok(actual) => assert_close(&actual, &tensor_of(&case["expected"]), tolerance, case),
        Err(error) => assert!(case.has("error"), "{case}: {error}"),
    }
}

fn run<T, B: Backend>(case: &Case, on: &B)
where
    T: Real + Recorded,
    T: tenshape::bounds::ToTotal<Output = T>,
    <T as tenshape::bounds::ToFloat>::Output: Recorded,
    <T as tenshape::bounds::RealToFloat>::Output: Recorded,
{
    let (op, args, recorded) = (case.text("op"), &case["args"], case["inputs"].as_array().unwrap());
    let inputs: Vec<_> =
        recorded[usize::from(op == "select")..].iter().map(|input| tensor_of::<T>(input).to(on)).collect();
    let (x, y) = (&inputs[0], inputs.last().unwrap());
    let number = |name: &str| args[name].as_u64().unwrap() as usize;
    let axis = || number("axis");
    macro_rules! reduce {
        ($whole:ident $(.$infallible:ident)?, $along:ident $(, $ddof:expr)?) => {
            judge(case, match args["axis"].as_u64() {
                Some(axis) => x.$along(axis $(, $ddof)?),
                None => reduce!(@$($infallible)? x.$whole($($ddof)?)).map(Tensor::into_dyn),
            })
        };
        (@ $result:expr) => { $result };
        (@ok $result:expr) => { Ok($result) };
    }
    match op {
        "add" => judge(case, x.try_add(y)),
        "sub" => judge(case, x.try_sub(y)),
        "mul" => judge(case, x.try_mul(y)),
        "div" => judge(case, x.try_div(y)),
        "maximum" => judge(case, x.try_maximum(y)),
        "minimum" => judge(case, x.try_minimum(y)),
        "pow" => judge(case, x.try_pow(y)),
        "lt" => judge(case, x.try_less(y)),
        "eq" => judge(case, x.try_equal(y)),
        "select" => judge(case, tensor_of::<bool>(&recorded[0]).to(on).try_select(x, y)),
        "sum" => reduce!(sum.ok, try_sum_axis),
        "mean" => reduce!(mean.ok, try_mean_axis),
        "prod" => reduce!(prod.ok, try_prod_axis),
        "var" => reduce!(var.ok, try_var_axis, number("ddof")),
        "logsumexp" => reduce!(logsumexp.ok, try_logsumexp_axis),
        "max" => reduce!(try_max, try_max_axis),
        "min" => reduce!(try_min, try_min_axis),
        "argmax" => reduce!(try_argmax, try_argmax_axis),
        "argmin" => reduce!(try_argmin, try_argmin_axis),
        "cumsum" => judge(case, x.try_cumsum(axis())),
        "softmax" => judge(case, x.try_softmax(axis())),
        "matmul" => judge(case, x.try_matmul(y)),
        "reshape" => judge(case, x.try_reshape_dyn(dims(&args["shape"]))),
        "permute" => judge(case, x.try_permute(dims(&args["axes"]))),
        "slice" => judge(case, x.try_slice_axis(axis(), number("start")..number("stop"), number("step"))),
        "concat" => judge(case, Tensor::try_concat_all(axis(), &inputs)),
        "stack" => judge(case, Tensor::try_stack_all(axis(), &inputs)),
        "take" => {
            let indices = args["indices"].as_array().unwrap().iter().map(i64::from_json);
            judge(case, x.try_take(axis(), &Tensor::from_iter(indices)));
        }
        "flip" => judge(case, x.try_flip(axis())),
        "pad" => {
            let widths: Vec<(usize, usize)> = serde_json::from_value(args["widths"].clone()).unwrap();
            judge(case, x.try_pad(&widths, Pad::Constant(T::from_json(&args["value"]))));
        }
        "tile" => judge(case, x.try_tile(&dims(&args["reps"]))),
        "sort" => judge(case, x.try_sort(axis())),
        "argsort" => judge(case, x.try_argsort(axis())),
        _ => panic!("{case}: no op is called {op}"),
    }
}
