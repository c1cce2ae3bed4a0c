//! `einsum!`: its values against NumPy's and a naive sum, its types, and its run-time errors.

use std::collections::BTreeMap;

use tenshape::prelude::*;
use tenshape::{ErrorKind, Result};

use crate::common::layouts::{Dynamic, at, expect, on_each_backend, samplers, small};
use crate::common::{Case, Recorded, assert_close, cases, dtype_name, tensor_of, with_dtype};

axes!(Batch, Seq);

/// A pattern is a literal, so those that tests pick at run time are listed: `[operands] patterns;`.
macro_rules! patterns {
    ($($operands:tt $($pattern:literal)+;)+) => {
        const PATTERNS: &[&str] = &[$($($pattern),+),+];

        fn run<T: Number, B: Backend>(pattern: &str, x: &[Dynamic<T, B>]) -> Option<Result<Dynamic<T, B>>> {
            Some(match pattern {
                $($($pattern => patterns!(@call $pattern x $operands).map(Tensor::into_dyn),)+)+
                _ => return None,
            })
        }
    };
    (@call $pattern:literal $x:ident [$($position:literal)+]) => { try_einsum!($pattern, $(&$x[$position]),+) };
}

patterns! {
    [0] "->" "ii->" "ii->i" "iii->i" "bii->b" "bii->bi" "iji->j" "iij->ji" "ijij->" "ij->ji" "ij->" "ij->i" "ij->j"
        "ij->ij" "ijk->kij" "ijk->j" "ijk->i" "ijkl->ljki" "i...i->...i" "i...->i" "abcdefg->gfedcba";
    [0 1] "i,i->" "i,i->i" "i,j->ij" "i,j->ji" "ij,kl->ijkl" "ij,j->i" "i,ij->j" "ij,jk->ik" "ij,jk->ki" "ij,kj->ik"
        "ji,jk->ik" "ij,ij->" "ij,ij->ij" "ij,ji->" "ij,k->i" "ii,i->i" ",ij->ij" "bij,bjk->bik" "bi,ib->b"
        "bhqd,bhkd->bhqk" "ijk,jil->kl" "qhdb,khbd->kbq" "...ij,...jk->...ik" "i...j,j...->...i" "...i,i...->";
    [0 1 2] "i,j,k->ijk" "i,ij,j->" "ij,jk,kl->il" "ij,jk,ki->" "bi,oij,bj->bo" "i,i,i->i" "ij,kj,lj->lki";
    [0 1 2 3 4] "ab,cd,,bc,dda->c";
}

fn check_recorded<T: Number + Recorded>(case: &Case) {
    let pattern = case["args"]["spec"].as_str().unwrap();
    let operands: Vec<_> = case["inputs"].as_array().unwrap().iter().map(tensor_of::<T>).collect();
    match (run(pattern, &operands), case.has("error")) {
        (Some(Ok(actual)), false) => {
            let tolerance = if T::DTYPE == DType::F32 { 1e-5 } else { 1e-12 };
            assert_close(&actual, &tensor_of(&case["expected"]), tolerance, case);
        }
        (Some(Err(error)), true) => assert!(error.to_string().contains(pattern), "{case}: {error}"),
        (None, true) => {
            let refusals = [
                include_str!("../../ui-tests/notation/einsum_unknown_output.stderr"),
                include_str!("../../ui-tests/notation/einsum_repeated_output.stderr"),
            ];
            assert!(refusals.concat().contains(&format!("in the pattern {pattern:?}")), "{case}");
        }
        (outcome, _) => panic!("{case}: {outcome:?}"),
    }
}

#[test]
fn agrees_with_numpy() {
    let cases: Vec<_> = cases("ops").into_iter().filter(|case| case.text("op") == "einsum").collect();
    assert!(!cases.is_empty());
    for case in &cases {
        with_dtype!(dtype_name(&case["inputs"][0]), T in [i32 i64 f32 f64] => check_recorded::<T>(case));
    }
}

fn agrees_with_a_naive_sum(on: &impl Backend) {
    for (mut sampler, turn) in samplers(on).zip((0..6).cycle()) {
        for pattern in PATTERNS.iter().skip(turn).step_by(6) {
            // Digits stand for the axes of `...`, of which an operand may lack the first or stretch any.
            let (inputs, output) = pattern.split_once("->").unwrap();
            let spell = |(position, term): (usize, &str)| term.replace("...", ["01", "1"][position % 2]);
            let inputs: Vec<_> = inputs.split(',').enumerate().map(spell).collect();
            let output = output.replace("...", "01");
            let mut len = || if sampler.rng.u8(..20) == 0 { 0 } else { sampler.rng.usize(1..=3) };
            let lengths: BTreeMap<_, _> = inputs.concat().chars().map(|label| (label, len())).collect();
            let dims = |term: &str| term.chars().map(|label| lengths[&label]).collect::<Vec<_>>();

            let (mut naive, mut strided) = (Vec::new(), Vec::new());
            for (position, term) in inputs.iter().enumerate() {
                let mut dims = dims(term);
                if let Some(axis) = term.find('1').filter(|_| position > 0 && sampler.rng.bool()) {
                    dims[axis] = 1;
                }
                let (plain, awkward) = sampler.pair(&dims, small::<f32>);
                naive.push(plain);
                strided.push(awkward);
            }
            let all: String = lengths.keys().collect();
            let mut sums = BTreeMap::<Vec<usize>, f32>::new();
            let _ = Tensor::from_fn(dims(&all), |index| {
                let pick = |term: &str| {
                    term.chars().map(|label| index[all.find(label).unwrap()]).collect::<Vec<_>>()
                };
                let product: f32 = naive.iter().zip(&inputs).map(|(x, term)| at(x, &pick(term))).product();
                *sums.entry(pick(&output)).or_default() += product;
                product
            });
            let actual = run(pattern, &strided).unwrap().unwrap();
            expect(actual, &dims(&output), &|index| sums.get(index).copied().unwrap_or(0.0));
        }
    }
}

on_each_backend!(agrees_with_a_naive_sum);

#[test]
fn the_result_keeps_all_that_the_compiler_knew() {
    let x = Tensor::<f32, _>::ones(shape![Batch = 2, Seq = 3, 4]);
    let loose = Tensor::<i32, _>::ones([2, 4]);
    let _: Tensor<f32, shape![4, Seq, Batch]> = einsum!("b d, b s d -> d s b", &loose, &x);
    let _: Tensor<f32, shape![Batch, Seq, Seq]> = einsum!("...qd,...kd->...qk", &x, &x,);
    let _: Tensor<f32, shape![4, Batch, Seq]> = einsum!("...d->d...", &x);
    let _: Tensor<f32, shape![Dyn, Seq]> = einsum!("ad,bsd->as", loose.clone().into_dyn(), &x);
    let _: Tensor<i32, DynShape> = einsum!("...d->...", loose.into_dyn());
    let _: Tensor<f32, DynShape> = einsum!("abc,def,g", &x, &x, tensor![1.0]);
    let implicit: Tensor<i32, shape![3, 1]> = einsum!("ba", tensor![[1, 2, 3]]);
    assert_eq!(implicit, tensor![[1], [2], [3]]);
}

#[test]
fn generic_code_needs_no_clause() {
    fn bilinear<T: Float, R: Dim, C: Dim, B: Backend, const N: usize>(
        x: &Tensor<T, shape![R, C], B>,
        w: &Tensor<T, shape![C, { N }, Dyn]>,
        mask: &Tensor<bool, shape![R]>,
    ) -> Tensor<T, shape![R, { N }], B> {
        einsum!("r,inj,ri,rj->rn", mask, w, x, &x)
    }
    let w = Tensor::from_fn(shape![2, 2, 1 + 1], |[i, n, j]| (i + 2 * j + n) as f64);
    let y = bilinear(&tensor![f64: [1, 2], [3, 4]], &w, &tensor![true, false]);
    assert_eq!(y, tensor![f64: [18, 27], [0, 0]]);
}

#[test]
fn dtypes_upcast_and_halves_round_once() {
    let wrapped: Tensor<u8, ()> = einsum!("i->", tensor![u8: 200, 100]);
    assert_eq!(wrapped.item(), 44);
    assert_eq!(einsum!("ij,j->", tensor![u8: [200], [100]], tensor![i8: -2]).item(), -600i16);
    assert_eq!(einsum!("i,i", tensor![1.0 + 2.0j], tensor![3.0j]).item(), Complex::new(-6.0, 3.0));

    // Every intermediate result is past the greatest `f16`.
    let (large, tiny) = (Tensor::full([3000], f16::from_f32(256.0)), tensor![f16: 0.000_061_035_156]);
    assert_eq!(einsum!("i,i,j->", &large, &large, &tiny).item().to_f32(), 12000.0);
    assert_eq!(einsum!("i,j->", &large, &tiny).item().to_f32(), 46.875);
}

#[test]
fn the_order_follows_the_lengths() {
    // In either chain, the other order would need 160 GB.
    let tall = Tensor::<f32, _>::ones([200_000, 2]);
    let wide = tall.transpose();
    assert!(einsum!("ij,jk,kl->il", &tall, &wide, &tall).equal(400_000).all().item());
    assert!(einsum!("ij,jk,kl->il", &wide, &tall, &wide).equal(400_000).all().item());
}

#[test]
fn operands_are_evaluated_once_in_order() {
    fn product(seen: &mut Vec<i32>) -> Option<i32> {
        let mut next = |value| {
            seen.push(value);
            Some(tensor![value])
        };
        let _step1 = tensor![10];
        Some(einsum!("i,i,i,i", next(2)?, &next(3)?, Box::new(next(5)?), _step1).item())
    }
    let mut seen = Vec::new();
    assert_eq!((product(&mut seen), seen), (Some(300), vec![2, 3, 5]));
}

#[test]
fn run_time_errors_repeat_the_pattern_and_the_shapes() {
    let ones = |dims: &[usize]| Tensor::<f32, _>::ones(dims);
    let message =
        |pattern, dims: [&[usize]; 2]| run(pattern, &dims.map(ones)).unwrap().unwrap_err().to_string();
    assert_eq!(
        message("ij,jk->ik", [&[2, 1], &[3, 4]]),
        r#"einsum: "ij,jk->ik" on shapes [2, 1] and [3, 4]: axis `j` cannot be both 1 and 3"#
    );
    assert!(message("ij,jk->ik", [&[2, 3], &[3]]).ends_with("expected rank 2, but found [3]"));
    assert!(
        message("...ij,...jk->...ik", [&[3], &[3, 2]]).ends_with("expected rank 2 or more, but found [3]")
    );
    assert!(message("...i,i...->", [&[4, 2], &[2, 5]]).ends_with("cannot broadcast shape [4] with [5]"));

    let named =
        try_einsum!("...,...", Tensor::<f32, _>::ones(shape![Batch = 1]), Tensor::<f32, _>::ones([3]));
    assert!(named.unwrap_err().to_string().ends_with("the named axis `Batch` does not stretch"));
    let deep = try_einsum!("...,i", ones(&[1; 32]), ones(&[1]));
    assert!(deep.unwrap_err().to_string().ends_with("rank 33 is above the limit of 32"));
    let long = Tensor::scalar(1u8).broadcast_to([usize::MAX / 4]);
    assert_eq!(try_einsum!("i,j", &long, &long).unwrap_err().kind(), ErrorKind::Memory);
}
