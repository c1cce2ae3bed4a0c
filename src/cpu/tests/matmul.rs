//! Matrix products.

use super::*;
use crate::dtype::{Arithmetic, BinaryOp};

fn check(a: &Host, b: &Host) {
    let (last, working) = (a.rank() - 1, a.dtype.working());
    let ([m, k], n) = ([last - 1, last].map(|axis| a.dims()[axis]), b.dims()[last]);
    let dims = [&a.dims()[..last], &[n]].concat();
    let expected = with_dtype!(working, T in numeric => {
        let [left, right] = [a, b].map(|x| values::<T>(&x.clone().cast(working).unwrap()));
        let element = |index: usize| {
            let term = |p| T::binary(BinaryOp::Mul, &left[index / n * k + p], &right[(index / n / m * k + p) * n + index % n]);
            (0..k).fold(T::default(), |total, p| T::binary(BinaryOp::Add, &total, &term(p)))
        };
        Host::from_iter(&dims, (0..).map(element)).unwrap().cast(a.dtype).unwrap()
    });
    let actual = Cpu::matmul(a, b).unwrap();
    with_dtype!(a.dtype, T in numeric => assert_holds(&actual, &dims, &values::<T>(&expected), [&a.layout, &b.layout]));
}

/// Operands whose product takes up to `budget` multiplications.
fn operands(rng: &mut Rng, dtype: DType, budget: usize, value: fn(&mut Rng) -> Scalar) -> [Host; 2] {
    let mut dims = any_dims(rng, 3, budget);
    let [m, k, n] = [(); 3].map(|()| dims.pop().unwrap());
    let a = strided(rng, dtype, &[&dims[..], &[m, k]].concat(), value);
    let b = match rng.u8(..3) {
        0 => dense(rng, dtype, &[n, k], value).transpose().broadcast(&[&dims[..], &[k, n]].concat()).unwrap(),
        _ => strided(rng, dtype, &[&dims[..], &[k, n]].concat(), value),
    };
    [a, b]
}

#[test]
fn products_take_any_dtype_batch_and_layout() {
    for_each_case(100, |rng| {
        let dtype = any_dtype(rng, is_numeric);
        let [a, b] = operands(rng, dtype, 20_000, small);
        check(&a, &b);
    });
}

#[test]
fn each_kernel_covers_its_edges() {
    let sizes = [
        [1, 300, 37],
        [3, 67, 70],
        [17, 70, 131],
        [37, 300, 1],
        [23, 9, 33],
        [530, 3, 5],
        [2, 5, 600],
        [1030, 3, 17],
        [9, 2100, 3],
        [9, 2100, 5],
        [5, 4200, 2],
        [12, 40, 531],
        [200, 270, 70],
    ];
    for_each_case(2, |rng| {
        for ([m, k, n], dtype) in sizes.into_iter().flat_map(|size| [(size, DType::F32), (size, DType::F64)])
        {
            let [a, b] = [[m, k], [k, n]].map(|[rows, columns]| match rng.bool() {
                true => dense(rng, dtype, &[rows, columns], small),
                false => dense(rng, dtype, &[columns, rows], small).transpose(),
            });
            check(&a, &b);
        }
    });
}

#[test]
fn nan_and_zero_times_infinity_propagate() {
    let value = |rng: &mut Rng| match rng.u8(..60) {
        0 => Scalar::Float(rng.choice([f64::NAN, f64::INFINITY]).unwrap()),
        _ => Scalar::Signed(rng.i64(0..2)),
    };
    for_each_case(50, |rng| {
        let dtype = any_dtype(rng, DType::is_float);
        let [a, b] = operands(rng, dtype, 8000, value);
        check(&a, &b);
    });
}

#[test]
fn every_height_and_width_of_a_strip() {
    for_each_case(1, |rng| {
        for (m, n) in (1..14).flat_map(|m| (1..35).chain([47, 49, 64, 65]).map(move |n| (m, n))) {
            let dtype = if rng.bool() { DType::F32 } else { DType::F64 };
            for k in [5, 17] {
                check(&dense(rng, dtype, &[m, k], small), &strided(rng, dtype, &[k, n], small));
            }
        }
    });
}

#[test]
fn batches_of_small_matrices_of_every_size() {
    for_each_case(1, |rng| {
        for (m, n) in (1..=17).flat_map(|m| (1..=17).map(move |n| (m, n))) {
            let (dtype, k) = (if rng.bool() { DType::F32 } else { DType::F64 }, rng.usize(1..=17));
            check(&strided(rng, dtype, &[3, m, k], small), &strided(rng, dtype, &[3, k, n], small));
        }
    });
}

#[test]
fn blocks_cover_a_large_product() {
    let rng = &mut Rng::with_seed(0);
    let b = dense(rng, DType::F64, &[520, 150], small);
    check(&dense(rng, DType::F64, &[14, 520], small), &b);
    check(&dense(rng, DType::F64, &[520, 200], small).transpose().narrow(0, 3, 50), &b);
    check(&dense(rng, DType::C64, &[130, 2], small), &dense(rng, DType::C64, &[2, 2100], small));
}

#[test]
fn long_dot_products_take_any_dtype_and_stride() {
    for_each_case(40, |rng| {
        let (dtype, k, n) =
            (any_dtype(rng, is_numeric), rng.usize(1020..5000), rng.choice([1, 1, 3]).unwrap());
        check(&strided(rng, dtype, &[1, k], small), &strided(rng, dtype, &[k, n], small));
    });
}

#[test]
fn integers_are_exact_on_both_sides_of_what_floats_hold() {
    for_each_case(1, |rng| {
        for (dtype, bits) in [(DType::I32, 9), (DType::U32, 9), (DType::I64, 24), (DType::U64, 24)] {
            for most in [(1i64 << bits) - 1, 1 << (bits + 2)] {
                let depth = if bits == 9 { 64 } else { 32 };
                let [a, b] = [[33, depth], [depth, 35]]
                    .map(|dims| dense(rng, dtype, &dims, |rng| Scalar::Signed(most - rng.i64(0..9))));
                check(&a, &b);
            }
        }
    });
}

/// Shapes that take each method, with several blocks of terms.
const SHAPES: [[usize; 3]; 10] = [
    [1, 20_000, 1],
    [9, 1500, 3],
    [1, 1200, 37],
    [3, 70, 1100],
    [5, 600, 70],
    [20, 700, 45],
    [50, 40, 150],
    [300, 3, 3],
    [130, 33, 1],
    [2, 90, 4200],
];

fn in_either_order(rng: &mut Rng, dtype: DType, dims: [usize; 2], value: fn(&mut Rng) -> Scalar) -> Host {
    match rng.u8(..5) {
        0 | 1 => dense(rng, dtype, &dims, value),
        2 | 3 => dense(rng, dtype, &[dims[1], dims[0]], value).transpose(),
        _ => strided(rng, dtype, &dims, value),
    }
}

#[test]
fn half_precision_and_complex_operands_are_packed_from_any_layout() {
    for_each_case(2, |rng| {
        for [m, k, n] in SHAPES {
            let dtype = rng.choice([DType::F16, DType::BF16, DType::C64, DType::C128]).unwrap();
            check(&in_either_order(rng, dtype, [m, k], small), &in_either_order(rng, dtype, [k, n], small));
        }
    });
}

/// The sum of the products, with an error far below an `f64`'s rounding, and the sum of their sizes.
fn exact_dot(pairs: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (mut sum, mut lost, mut size) = (0.0, 0.0, 0.0);
    for (a, b) in pairs {
        let (term, before) = (a * b, sum);
        sum += term;
        let added = sum - before;
        lost += (before - (sum - added)) + (term - added) + libm::fma(a, b, -term);
        size += term.abs();
    }
    (sum + lost, size)
}

/// The bounds of `docs/accuracy.md`, on terms of one sign, whose errors add up, and on terms that cancel.
#[test]
fn errors_are_within_the_stated_bounds() {
    use DType::{BF16, F16, F32, F64};
    let dtypes = [[F32; 2], [F64; 2], [F16; 2], [BF16; 2], [F32, BF16], [F16, F32], [F64, F16]];
    let values: [fn(&mut Rng) -> Scalar; 2] =
        [|rng| Scalar::Float(rng.f64() + 0.01), |rng| Scalar::Float(rng.f64() * 4.0 - 2.0)];
    let unit = |dtype| {
        0.5f64.powi(match dtype {
            BF16 => 8,
            F16 => 11,
            F32 => 24,
            _ => 53,
        })
    };
    let mut dtypes = dtypes.into_iter().cycle();
    for_each_case(2, |rng| {
        for [m, k, n] in SHAPES {
            let ([of_a, of_b], value) = (dtypes.next().unwrap(), rng.choice(values).unwrap());
            let (a, b) =
                (in_either_order(rng, of_a, [m, k], value), in_either_order(rng, of_b, [k, n], value));
            let product = Cpu::matmul(&a, &b).unwrap();
            assert_eq!(Some(product.dtype), of_a.upcast(of_b));
            let (rows, columns) = (doubles(&a), doubles(&b.clone().transpose()));
            let (working, rounding) = (unit(product.dtype.working()), unit(product.dtype));
            let chain = (k.min(512) + k.div_ceil(16) + 1) as f64;
            let mut squares = 0.0;
            for (at, actual) in doubles(&product).into_iter().enumerate() {
                let pairs = rows[at / n * k..][..k].iter().zip(&columns[at % n * k..]);
                let (exact, size) = exact_dot(pairs.map(|(&a, &b)| (a, b)));
                // The least normal `f16` bounds the rounding of a smaller result.
                let error = ((actual - exact).abs() - rounding * exact.abs().max(6.2e-5)).max(0.0);
                assert!(
                    error <= chain * working * size,
                    "{actual}, not {exact}, in {:?}",
                    [&a.layout, &b.layout]
                );
                squares += (error / (working * size)).powi(2);
            }
            // Roundings are nearly independent, unless a broadcast operand repeats its terms.
            let typical = (squares / (m * n) as f64).sqrt();
            let repeats = [&a, &b].iter().any(|x| x.distinct().len() < x.len());
            assert!(repeats || typical <= chain.sqrt() / 2.0, "{typical} in {of_a} {:?}", [m, k, n]);
        }
    });
}
