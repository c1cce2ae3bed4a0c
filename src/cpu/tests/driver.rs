//! Allocation, the loop driver, copies and casts.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::*;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver::{map, map_owned};
use crate::error::ErrorKind;
use crate::storage::{Output, Slice};

#[test]
fn copies_keep_row_major_order() {
    for_each_case(150, |rng| {
        let (dtype, dims) = (any_dtype(rng, |_| true), any_dims(rng, 0, 20_000));
        let x = strided(rng, dtype, &dims, wild);
        let copy = Cpu::copy(&x).unwrap();
        with_dtype!(dtype, T => assert_holds(&copy, &dims, &values::<T>(&x), &x.layout));
    });
}

#[test]
fn every_cast_agrees_with_the_scalar_one() {
    let numeric = &DTYPES[..15];
    for_each_case(1, |rng| {
        for (&from, &to) in numeric.iter().flat_map(|from| numeric.iter().map(move |to| (from, to))) {
            let x = strided(rng, from, &[700], wild);
            let scalars: Vec<Scalar> =
                with_dtype!(from, T in numeric => x.elements::<T>().map(Convert::to_scalar).collect());
            with_dtype!(to, U in numeric => {
                let expected: Vec<U> = scalars.iter().map(|&scalar| U::from_scalar(scalar)).collect();
                assert_holds(&Cpu::cast(&x, to).unwrap(), &[700], &expected, from);
            });
        }
    });
}

fn plus_one(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    output.writer().extend(inputs[0].get::<f32>().iter().map(|x| x + 1.0));
}

#[test]
fn an_unshared_operand_becomes_the_result() {
    let x = Host::from_iter(&[2000], (0..).map(|k| k as f32)).unwrap();
    let start = x.as_slice::<f32>().unwrap().as_ptr();
    let shared = map_owned(x.clone(), DType::F32, Cost::LIGHT, &plus_one).unwrap();
    assert_eq!(x.as_slice::<f32>().unwrap()[7], 7.0);
    let reused = map_owned(x, DType::F32, Cost::LIGHT, &plus_one).unwrap();
    assert_eq!(reused.as_slice::<f32>().unwrap().as_ptr(), start);
    assert_eq!(values::<f32>(&reused), values::<f32>(&shared));
    assert_eq!(values::<f32>(&reused)[1999], 2000.0);
}

#[test]
fn results_are_aligned_and_still_a_vec() {
    for len in 16..80 {
        let x = Host::from_iter(&[len], 0..).unwrap();
        assert_eq!(x.as_slice::<i32>().unwrap().as_ptr().addr() % 64, 0);
        assert_eq!(
            x.buffer.into_vec::<i32>().ok().unwrap()[x.layout.offset..],
            Vec::from_iter(0..len as i32)
        );
    }
}

#[test]
fn too_large_a_result_is_an_error() {
    let dims = [usize::MAX >> 4, 4];
    let error = Cpu::copy(&Host::from_element(1.0f64).broadcast(&dims).unwrap()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Memory);
    assert!(error.to_string().contains(&format!("{dims:?}")), "{error}");
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn a_kernel_that_stops_early_panics_and_yields_nothing() {
    let x = dense(&mut Rng::with_seed(1), DType::String, &[90, 70], small).transpose();
    let short = |inputs: &[Slice<'_>], output: &mut Output<'_>| {
        output.writer().extend(inputs[0].get::<String>().iter().skip(1).cloned());
    };
    assert!(catch_unwind(AssertUnwindSafe(|| map(&[&x], DType::String, Cost::LIGHT, &short))).is_err());
    assert!(catch_unwind(|| Host::from_iter(&[3], [String::from("one")])).is_err());
}

#[test]
fn transposes_cross_the_edges_of_tiles() {
    for_each_case(1, |rng| {
        for dtype in [DType::U8, DType::F16, DType::F32, DType::F64, DType::C128, DType::String] {
            let x = dense(rng, dtype, &[if dtype == DType::U8 { 531 } else { 263 }, 2, 35], wild)
                .permute(&[2, 1, 0]);
            // A copy has a path of its own; a cast to the same dtype is staged as any kernel's operand is.
            for copy in [Cpu::copy(&x), Cpu::cast(&x, dtype)] {
                with_dtype!(dtype, T => assert_holds(&copy.unwrap(), x.dims(), &values::<T>(&x), dtype));
            }
        }
    });
}

#[test]
fn floats_are_truncated_up_to_the_limits_of_each_integer() {
    let limits = [0, 7, 8, 15, 16, 24, 31, 32, 50].map(|bits| 2f64.powi(bits));
    let near = limits
        .into_iter()
        .flat_map(|limit| [-1.5, -1.0, -0.5, -1e-9, 0.0, 0.5, 1.0].map(|step| limit + step));
    let ordinary: Vec<f64> = near.flat_map(|x| [x, -x]).collect();
    let others = [2f64.powi(51), -2f64.powi(52) - 1.0, 2f64.powi(63), 1e19, -1e300, f64::NAN];
    for_each_case(1, |_| {
        for numbers in [ordinary.clone(), [&ordinary[..], &others].concat()] {
            let doubles = Host::from_vec(&[numbers.len()], numbers).unwrap();
            for (from, to) in [DType::F32, DType::F64]
                .into_iter()
                .flat_map(|from| DTYPES[1..9].iter().map(move |&to| (from, to)))
            {
                let x = doubles.clone().cast(from).unwrap();
                with_dtype!(to, U in integer => {
                    let expected: Vec<U> = super::doubles(&x).iter().map(crate::dtype::convert).collect();
                    assert_holds(&Cpu::cast(&x, to).unwrap(), x.dims(), &expected, from);
                });
            }
        }
    });
}

#[test]
fn half_precision_is_converted_at_every_tail_length() {
    for_each_case(1, |rng| {
        for len in 1..=33 {
            let x = dense(rng, DType::F32, &[len], wild);
            let narrow: Vec<half::f16> = x.elements().map(|&x| half::f16::from_f32(x)).collect();
            let halves = Cpu::cast(&x, DType::F16).unwrap();
            assert_holds(&halves, &[len], &narrow, len);
            assert_holds(
                &Cpu::cast(&halves, DType::F32).unwrap(),
                &[len],
                &Vec::from_iter(narrow.iter().map(|x| x.to_f32())),
                len,
            );
        }
    });
}
