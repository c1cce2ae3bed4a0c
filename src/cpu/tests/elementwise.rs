//! `binary`, `compare` and `select`.

use super::*;
use crate::dtype::BinaryOp::{self, *};
use crate::dtype::{Arithmetic, Comparison};
use crate::error::ErrorKind;

fn ops_of(dtype: DType) -> &'static [BinaryOp] {
    match dtype {
        DType::String => &[Maximum, Minimum],
        DType::Bool => &[Add, Mul, Maximum, Minimum, And, Or, Xor],
        _ if dtype.is_complex() => &[Add, Sub, Mul, Div, Pow],
        _ if dtype.is_float() => &[
            Add, Sub, Mul, Div, Rem, RemEuclid, Pow, Maximum, Minimum, Atan2, Hypot, FloorDiv, FloorRem,
            LogAddExp, CopySign, NextAfter,
        ],
        _ => &[
            Add, Sub, Mul, Div, Rem, RemEuclid, Pow, Maximum, Minimum, And, Or, Xor, FloorDiv, FloorRem, Shl,
            Shr,
        ],
    }
}

/// Each operand is passed shared or not, so that either buffer may be reused.
fn check_binary(rng: &mut Rng, op: BinaryOp, dtype: DType, dims: &[usize]) {
    let right = |rng: &mut Rng| match op {
        _ if op.divides() && dtype.is_integer() => Scalar::Signed(rng.i64(-100..100) | 1),
        Shl | Shr => Scalar::Signed(rng.i64(-2..70)),
        Pow if dtype.is_integer() => Scalar::Signed(rng.i64(0..9)),
        _ => wild(rng),
    };
    let (mut a, b) = (strided(rng, dtype, dims, wild), strided(rng, dtype, dims, right));
    let case = (op, a.layout.clone(), b.layout.clone());
    let _shared = [&a, &b].map(|x| rng.bool().then(|| x.clone()));
    with_dtype!(dtype, T => {
        let scalar = |(a, b): (&T, &T)| match op {
            // `functions.rs` compares these kernels with the library.
            Pow | Atan2 | Hypot | LogAddExp if dtype.is_float() => {
                let [a, b] = [a, b].map(|x| Host::from_element(T::clone(x)));
                values::<T>(&Cpu::binary(op, a, b).unwrap()).remove(0)
            }
            _ => T::binary(op, a, b),
        };
        let expected: Vec<T> = a.elements().zip(b.elements()).map(scalar).collect();
        if rng.bool() {
            a = Cpu::binary(op, a, b).unwrap();
        } else {
            Cpu::binary_assign(op, &mut a, b).unwrap();
        }
        assert_holds(&a, dims, &expected, case);
    });
}

#[test]
fn every_op_agrees_with_the_scalar_one() {
    for_each_case(1, |rng| {
        for dtype in DTYPES {
            ops_of(dtype).iter().for_each(|&op| check_binary(rng, op, dtype, &[3, 67]));
        }
    });
}

#[test]
fn binary_takes_any_layout() {
    for_each_case(120, |rng| {
        let (dtype, dims) = (any_dtype(rng, |_| true), any_dims(rng, 0, 12_000));
        let op = *rng.choice(ops_of(dtype)).unwrap();
        check_binary(rng, op, dtype, &dims);
    });
}

#[test]
fn either_unshared_operand_is_reused() {
    let fresh = || Host::from_iter(&[40], (0..).map(f64::from)).unwrap();
    let start = |x: &Host| x.as_slice::<f64>().unwrap().as_ptr();
    let (kept, left, right) = (fresh(), fresh(), fresh());
    let starts = [start(&left), start(&right)];
    let results =
        [Cpu::binary(Sub, left, kept.clone()).unwrap(), Cpu::binary(Sub, kept.clone(), right).unwrap()];
    assert_eq!(results.each_ref().map(start), starts);
    assert_eq!(values::<f64>(&kept), values::<f64>(&fresh()));
}

#[test]
fn a_refused_operand_leaves_the_target_as_it_was() {
    for (op, bad) in [(Div, 0), (Rem, 0), (RemEuclid, 0), (FloorDiv, 0), (FloorRem, 0), (Pow, -1)] {
        let mut a = Host::from_iter(&[2, 900], 5..).unwrap();
        let b = Host::from_iter(&[900], (0..).map(|k| if k == 899 { bad } else { 2 })).unwrap();
        let error = Cpu::binary_assign(op, &mut a, b.broadcast(&[2, 900]).unwrap()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Value);
        assert_eq!(values::<i32>(&a), Vec::from_iter(5..1805));
    }
}

#[test]
fn comparisons_agree_with_the_scalar_ones() {
    let ops = [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessEqual];
    for_each_case(1, |rng| {
        for dtype in DTYPES {
            for &op in &ops[..if dtype.is_complex() { 2 } else { 4 }] {
                let [a, b] = [(); 2].map(|()| strided(rng, dtype, &[5, 131], wild));
                let expected: Vec<bool> = with_dtype!(dtype, T => a.elements().zip(b.elements()).map(|(a, b)| T::compare(op, a, b)).collect());
                assert_holds(&Cpu::compare(op, &a, &b).unwrap(), a.dims(), &expected, (op, dtype));
            }
        }
    });
}

#[test]
fn long_rows_are_compared_with_a_number_each() {
    let ops = [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessEqual];
    let few = |rng: &mut Rng| if rng.u8(..8) == 0 { wild(rng) } else { Scalar::Signed(rng.i64(-1..2)) };
    for_each_case(1, |rng| {
        for (len, dtype) in (127..=161)
            .flat_map(|len| [DType::F32, DType::F64, DType::I32, DType::I64].map(|dtype| (len, dtype)))
        {
            let rows = dense(rng, dtype, &[3, len + 1], few).narrow(1, 1, len);
            let numbers = dense(rng, dtype, &[3, 1], few).broadcast(rows.dims()).unwrap();
            for (op, [a, b]) in
                ops.into_iter().flat_map(|op| [(op, [&rows, &numbers]), (op, [&numbers, &rows])])
            {
                let expected: Vec<bool> = with_dtype!(dtype, T in [F32 F64 I32 I64] => {
                    a.elements().zip(b.elements()).map(|(a, b)| T::compare(op, a, b)).collect()
                });
                assert_holds(&Cpu::compare(op, a, b).unwrap(), a.dims(), &expected, (op, dtype, len));
            }
        }
    });
}

#[test]
fn complex_powers_by_one_number_are_as_by_any() {
    for_each_case(1, |rng| {
        for (dtype, exponent) in
            [DType::C64, DType::C128].into_iter().flat_map(|dtype| (-1..6).map(move |n| (dtype, n)))
        {
            let len = rng.usize(600..610);
            let bases = dense(rng, dtype, &[len], wild);
            let exponents = dense(rng, dtype, &[1], |_| Scalar::Signed(exponent)).broadcast(&[len]).unwrap();
            with_dtype!(dtype, Z in [C64 C128] => {
                let expected: Vec<Z> = bases.elements().zip(exponents.elements()).map(|(a, b)| Z::binary(Pow, a, b)).collect();
                assert_holds(&Cpu::binary(Pow, bases, exponents).unwrap(), &[len], &expected, (dtype, exponent));
            });
        }
    });
}

#[test]
fn select_takes_any_layout() {
    for_each_case(60, |rng| {
        let (dtype, dims) = (any_dtype(rng, |_| true), any_dims(rng, 0, 9000));
        let mask = strided(rng, DType::Bool, &dims, |rng| Scalar::Signed(rng.i64(0..2)));
        let [a, b] = [(); 2].map(|()| strided(rng, dtype, &dims, wild));
        with_dtype!(dtype, T => {
            let triples = mask.elements().zip(a.elements::<T>().zip(b.elements()));
            let expected: Vec<T> = triples.map(|(&first, (a, b))| if first { a } else { b }).cloned().collect();
            assert_holds(&Cpu::select(&mask, &a, &b).unwrap(), &dims, &expected, [&mask.layout, &a.layout, &b.layout]);
        });
    });
}

#[test]
fn every_tail_length() {
    for_each_case(1, |rng| {
        for (dtype, len) in DTYPES[..15].iter().flat_map(|&dtype| (1..=33).map(move |len| (dtype, len))) {
            let op = *rng.choice(ops_of(dtype)).unwrap();
            check_binary(rng, op, dtype, &[len]);
            check_binary(rng, ops_of(dtype)[2], dtype, &[len]);
        }
    });
}

#[test]
fn long_rows_meet_a_number_each() {
    for_each_case(1, |rng| {
        for (len, op) in (127..=145).flat_map(|len| [Add, Sub, Mul, Div].map(|op| (len, op))) {
            let dtype = any_dtype(rng, |dtype| matches!(dtype, DType::F32 | DType::F64));
            let a = dense(rng, dtype, &[2, 3, len + 1], wild).narrow(2, 1, len);
            let column = [rng.choice([1, 2]).unwrap(), rng.choice([1, 3]).unwrap(), 1];
            let b = strided(rng, dtype, &column, wild).broadcast(a.dims()).unwrap();
            with_dtype!(dtype, T in [F32 F64] => {
                let expected: Vec<T> = a.elements().zip(b.elements()).map(|(a, b)| T::binary(op, a, b)).collect();
                assert_holds(&Cpu::binary(op, a.clone(), b.clone()).unwrap(), a.dims(), &expected, (op, column));
                let expected: Vec<T> = a.elements().zip(b.elements()).map(|(a, b)| T::binary(op, b, a)).collect();
                assert_holds(&Cpu::binary(op, b, a.clone()).unwrap(), a.dims(), &expected, (column, op));
            });
        }
    });
}

#[test]
fn operands_of_other_dtypes_are_converted_as_they_are_read() {
    for_each_case(60, |rng| {
        let (dtype, dims) =
            (any_dtype(rng, |dtype| is_numeric(dtype) && dtype != DType::Bool), any_dims(rng, 0, 9000));
        let [a, b] = [(); 2].map(|()| {
            let own = any_dtype(rng, |own| is_numeric(own) && (!own.is_complex() || dtype.is_complex()));
            strided(rng, own, &dims, wild)
        });
        let [left, right] = [&a, &b].map(|x| x.clone().cast(dtype).unwrap());
        let equal = values::<bool>(&Cpu::compare(Comparison::Equal, &left, &right).unwrap());
        assert_holds(
            &Cpu::compare_as(Comparison::Equal, dtype, a.clone(), b.clone()).unwrap(),
            &dims,
            &equal,
            dtype,
        );
        with_dtype!(dtype, T in numeric => {
            let (expected, case) = (values::<T>(&Cpu::binary(Sub, left, right).unwrap()), [a.dtype, b.dtype]);
            assert_holds(&Cpu::binary_as(Sub, dtype, a, b).unwrap(), &dims, &expected, case);
        });
    });
}

#[test]
fn floats_saturate_at_each_end_of_each_integer() {
    let powers = [0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 200].map(|bits| 2f64.powi(bits));
    let near = |x: f64| {
        [x, x - 0.5, x + 0.5, x - 1.0, x + 1.0, x.next_down(), x.next_up(), (x as f32).next_down().into()]
    };
    let sizes = powers.into_iter().flat_map(near).chain([f64::INFINITY, f64::NAN]);
    let numbers: Vec<f64> = sizes.flat_map(|size| [size, -size]).collect();
    for_each_case(2, |rng| {
        let mut numbers = numbers.repeat(3);
        rng.shuffle(&mut numbers);
        let doubles = Host::from_vec(&[numbers.len()], numbers).unwrap();
        for x in [doubles.clone().cast(DType::F32).unwrap(), doubles] {
            for &dtype in &DTYPES[1..9] {
                with_dtype!(dtype, T in integer => {
                    let expected: Vec<T> = super::doubles(&x).into_iter().map(|x| x as T).collect();
                    assert_holds(&x.clone().cast(dtype).unwrap(), x.dims(), &expected, x.dtype);
                });
            }
        }
    });
}
