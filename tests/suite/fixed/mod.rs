//! Static shapes of up to 256 elements bypass the backend, and must give what it gives for the same elements.

mod ops;

use fastrand::Rng;
use tenshape::prelude::*;

use self::ops::{exact, functions, moves, totals};
use crate::common::layouts::{Dynamic, small, wild};
use crate::common::{Recorded, assert_close};

/// A tensor that is contiguous, transposed, or a stepped and flipped part of a larger one, as the seed chooses.
fn laid_out<T: Element>(dims: &[usize], seed: u64, draw: fn(&mut Rng) -> T) -> Dynamic<T> {
    let (rng, last) = (&mut Rng::with_seed(seed), dims.len() - 1);
    let mut stored = dims.to_vec();
    match seed % 3 {
        0 => Tensor::from_fn(stored, |_| draw(rng)),
        1 => {
            stored.swap(0, last);
            Tensor::from_fn(stored, |_| draw(rng)).swap_axes(0, last)
        }
        _ => {
            stored[last] = 2 * dims[last] + 1;
            Tensor::from_fn(stored, |_| draw(rng)).slice_axis(last, 1.., 2).flip(0)
        }
    }
}

#[track_caller]
fn compare<T: Recorded>(fixed: Dynamic<T>, dynamic: Dynamic<T>, tolerance: f64, op: &str, seed: u64) {
    assert_close(&fixed, &dynamic, tolerance, format!("`{op}` with seed {seed}"));
}

/// Evaluates each op with static operands and with dynamic ones.
macro_rules! agree {
    (($operands:pat, $fixed:ident, $dynamic:ident, $tolerance:expr, $seed:ident): $($op:expr),+) => {$(
        #[allow(unused_variables)]
        let results = ({ let $operands = $fixed.clone(); $op.into_dyn() }, { let $operands = $dynamic.clone(); $op.into_dyn() });
        compare(results.0, results.1, $tolerance, stringify!($op), $seed);
    )+};
}

/// Makes a test of some lists of ops, each with its tolerance, at one shape and dtype.
macro_rules! cases {
    ($($name:ident: $draw:expr, $rows:literal $columns:literal, $($list:ident $tolerance:literal)+;)+) => {$(
        #[test]
        fn $name() {
            for seed in 0..12 {
                let matrix = |seed| laid_out(&[$rows, $columns], seed, $draw);
                let dynamic = (matrix(seed), matrix(seed / 2 + 50), laid_out(&[$columns], seed + 100, $draw));
                let typed = |x: &Dynamic<_>| x.clone().into_shape::<shape![$rows, $columns]>();
                let fixed = (typed(&dynamic.0), typed(&dynamic.1), dynamic.2.clone().into_shape::<shape![$columns]>());
                $(cases!(@list $list ((x, y, v), fixed, dynamic, $tolerance, seed), x y v, $rows $columns);)+
            }
        }
    )+};
    (@list moves $context:tt, $($operand:ident)+, $($len:literal)+) => { moves!(agree $context, $($operand)+, $($len)+) };
    (@list $list:ident $context:tt, $($operand:ident)+, $($len:literal)+) => { $list!(agree $context, $($operand)+) };
}

fn real(rng: &mut Rng) -> f64 {
    rng.f64() - 0.5
}

fn complex(rng: &mut Rng) -> Complex<f64> {
    Complex::new(real(rng), real(rng))
}

cases! {
    inline_floats: wild::<f32>, 3 4, moves 0.0 exact 0.0 totals 1e-6 functions 1e-6;
    floats_in_a_buffer: wild::<f32>, 5 7, moves 0.0 exact 0.0 totals 1e-6 functions 1e-6;
    long_rows: real, 3 37, moves 0.0 totals 1e-14 functions 1e-14;
    the_largest_shape: real, 16 16, exact 0.0 totals 1e-14;
    integers: |rng: &mut Rng| rng.i8(..), 6 5, exact 0.0 totals 1e-6;
    half_precision: small::<f16>, 5 7, totals 1e-3 functions 1e-3;
    complex_numbers: complex, 6 5, totals 1e-14;
}

#[test]
fn higher_ranks_agree() {
    for seed in 0..6 {
        let dynamic = (laid_out(&[2, 3, 4], seed, real), laid_out(&[3, 1, 4, 2], seed + 10, real));
        let (x, y) = dynamic.clone();
        let fixed = (x.into_shape::<shape![2, 3, 4]>(), y.into_shape::<shape![3, 1, 4, 2]>());
        agree! { ((x, y), fixed, dynamic, 1e-14, seed):
            x.matmul(&y), x.matmul(&y.slice(s![0, 0])), x.sum_axis((Axis::<0>, Axis::<2>)), x.argmax_axis(Axis::<1>),
            x.permute((Axis::<2>, Axis::<0>, Axis::<1>)).reshape(to![8, 3]), x.trace(), x.triu(-1), x.cumsum(Axis::<1>),
            x.concat(Axis::<1>, &x.cast::<f32>()), x.stack(Axis::<3>, &x), y.slice(s![.., .., .., 0]) * x.flip(Axis::<2>).slice(s![0]),
            x.top_k(Axis::<2>, Len::<2>).1, x.less(0).select(&x, 2.0), x.less(0).all_axis(Axis::<0>),
            x.argmin_axis(Axis::<2>).one_hot(Len::<4>), x.split(Axis::<2>, [Len::<2>, Len::<2>])[1].clone(),
            x.unstack(Axis::<1>)[2].clone(), rearrange!("a b c -> c (a b)", y.slice(s![..2, 0]))
        }
    }
}

/// The kernel chooses its tiles by the sizes.
#[test]
fn products_agree_for_each_kind_of_tile() {
    macro_rules! sizes {
        ($($m:literal $k:literal $n:literal),+) => {$(
            let (seed, dynamic) = (0, (laid_out(&[$m, $k], 0, real), laid_out(&[$k, $n], 3, real)));
            let (a, b) = dynamic.clone();
            let fixed = (a.into_shape::<shape![$m, $k]>(), b.into_shape::<shape![$k, $n]>());
            agree!(((a, b), fixed, dynamic, 1e-14, seed): a.matmul(&b));
            agree!(((a, b), fixed, dynamic, 1e-6, seed): a.cast::<f32>().matmul(&b.cast::<f32>()));
        )+};
    }
    sizes!(1 9 11, 2 13 3, 7 6 2, 9 3 9, 10 5 4, 13 2 17, 5 0 5);
}

/// Cofactors serve only where they are as accurate as elimination, and never change which matrices are singular.
#[test]
fn tiny_determinants_and_inverses_survive_cancellation_and_bad_scaling() {
    let v = tensor![f64: 0.3, 0.7, -1.1];
    let near_rank_one = v.outer(&v) + Tensor::<f64, _>::eye(Len::<3>) * 1e-9;
    let det = near_rank_one.det().item();
    assert!((det / (1.79 * 1e-18) - 1.0).abs() < 1e-5, "{det}");
    assert!(
        (near_rank_one.matmul(&near_rank_one.inv()) - Tensor::<f64, _>::eye(Len::<3>)).norm().item() < 1e-5
    );

    let scaled = tensor![f64: 1e-200, 1e-200, 1e200, 2.0].diagonal_matrix();
    assert_eq!(scaled.inv().diagonal(), 1.0 / scaled.diagonal());
    assert!((scaled.det().item() / 2e-200 - 1.0).abs() < 1e-15);
    assert!(tensor![[1.0, 2.0, 3.0], [2.0, 4.0, 6.0], [0.1, 0.7, 0.3]].try_inv().is_err());

    // In a batch, matrices that take the formula share registers with ones that do not.
    let batch = laid_out(&[40, 4, 4], 0, real) + Tensor::from_fn([40, 1, 1], |[k, ..]| (k % 3 * 10) as f64);
    let (dets, inverses) = (batch.det(), batch.inv());
    for (k, a) in batch.unstack(0).into_iter().map(Tensor::into_shape::<shape![4, 4]>).enumerate() {
        assert_eq!(a.det().to_vec(), dets.slice(s![k]).to_vec());
        assert_eq!(a.inv().to_vec(), inverses.slice(s![k]).to_vec());
        assert!((a.matmul(&a.inv()) - Tensor::<f64, _>::eye(Len::<4>)).norm().item() < 1e-10);
    }
}

#[test]
fn systems_agree_at_each_width() {
    macro_rules! sizes {
        ($($n:literal $width:literal),+) => {$(
            let (seed, dynamic) = (0, (laid_out(&[2, $n, $n], 1, real), laid_out(&[2, $n, $width], 2, real)));
            let (a, b) = dynamic.clone();
            let fixed = (a.into_shape::<shape![2, $n, $n]>(), b.into_shape::<shape![2, $n, $width]>());
            agree!(((a, b), fixed, dynamic, 1e-12, seed): a.solve(&b), a.lu().solve(&b.slice(s![0])), b.qr_full().1);
        )+};
    }
    sizes!(3 2, 3 7, 9 2);
}

#[test]
fn errors_are_those_of_any_shape() {
    let (x, len) = (Tensor::<i32, _>::ones(shape![4, 5]), 6);
    let dynamic = x.clone().into_dyn();
    macro_rules! fail_alike {
        ($x:ident: $($op:expr),+) => {$(
            let expected = { let $x = &dynamic; $op.unwrap_err().to_string() };
            assert_eq!($op.unwrap_err().to_string(), expected);
        )+};
    }
    fail_alike!(x: x.try_slice(s![len]), x.try_take(Axis::<0>, &tensor![4]), x.try_div(0), x.try_quantile(2.0));
    fail_alike!(x: x.clone().try_assign(s![..len], 0), x.clone().try_assign(s![..len - 4], x.copy()), x.try_one_hot(Len::<1>));
}

#[test]
fn a_write_never_changes_another_tensor() {
    let x = Tensor::from_fn(shape![6, 6], |[i, j]| (6 * i + j) as i32);
    let (mut rows, mut all, before) = (x.slice(s![1..]), x.clone(), x.to_vec());
    rows += 1;
    all.assign(s![0], 9);
    assert_eq!((rows[[0, 0]], all[[0, 5]], (x.clone() * 2)[[0, 1]], (-x.clone())[[0, 1]]), (7, 9, 2, -1));
    assert_eq!(x.to_vec(), before);
    assert!(all.try_div_assign(&x).is_err());
    assert_eq!(all[[5, 5]], 35);
}

/// An unoptimised build gives each temporary a part of the stack to itself. Test threads have 2 MiB, and this has a quarter.
#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn a_long_function_fits_a_small_stack() {
    fn work() -> f64 {
        let a = Tensor::from_fn(shape![16, 16], |[i, j]| f64::from(i == j));
        let mut x = a.clone();
        macro_rules! repeat {
            ($($step:literal)+) => {$(
                x = (x.matmul(&a.transpose()) * 0.5 + &x / 2).inv() + x.sum_axis(Axis::<0>) * $step - $step;
                x.assign(s![..2], a.cholesky().solve(&a.qr().1.abs()).slice(s![..2]));
            )+};
        }
        repeat!(1 2 3 4 5 6 7 8 9 10 11 12);
        #[cfg(feature = "linalg")]
        let x = x * a.eigh().0 * a.svd().1;
        x.trace().item()
    }
    assert_eq!(std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap(), 16.0);
}
