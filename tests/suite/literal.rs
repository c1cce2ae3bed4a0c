//! `tensor!`: dtypes, shapes, expressions and hygiene.

use std::cell::RefCell;

use tenshape::prelude::*;

/// Asserts the exact type of a tensor, and its elements.
macro_rules! check {
    ($tensor:expr => $dtype:ty, [$($dims:tt)*], $elements:expr) => {{
        let built = $tensor;
        let typed: &Tensor<$dtype, shape![$($dims)*]> = &built;
        assert_eq!(typed.iter().cloned().collect::<Vec<$dtype>>(), $elements);
    }};
}

#[test]
fn literals_have_default_dtypes() {
    check!(tensor![1, -2, 0x10, 1_000,] => i32, [4], [1, -2, 16, 1000]);
    check!(tensor![[1.5], [-2e3],] => f32, [2, 1], [1.5, -2000.0]);
    check!(tensor![1, 2.5, 3000000000] => f32, [3], [1.0, 2.5, 3e9]);
    check!(tensor![-2147483648, 2147483647] => i32, [2], [i32::MIN, i32::MAX]);
    check!(tensor![true, false] => bool, [2], [true, false]);
    check!(tensor!["a\n", r#""b""#] => String, [2], ["a\n", "\"b\""]);
    assert!(tensor![-0.0][[0]].is_sign_negative());
}

#[test]
fn deep_and_empty_literals_keep_every_axis() {
    check!(tensor![[[[[7, 8]], [[9, 6]], [[5, 4]]]]] => i32, [1, 1, 3, 1, 2], [7, 8, 9, 6, 5, 4]);
    check!(tensor![] => f32, [0], [0.0; 0]);
    check!(tensor![[], []] => f32, [2, 0], [0.0; 0]);
    check!(tensor![u8:] => u8, [0], [0; 0]);
    check!(tensor![String: []] => String, [1, 0], [""; 0]);
}

#[test]
fn a_suffix_sets_the_dtype() {
    check!(tensor![1, 0.1f64] => f64, [2], [1.0, 0.1]);
    check!(tensor![2f64, 3] => f64, [2], [2.0, 3.0]);
    check!(tensor![1u64, 18446744073709551615] => u64, [2], [1, u64::MAX]);
    check!(tensor![-128i8, 1 + 2] => i8, [2], [-128, 3]);
    check!(tensor![b'a', 0] => u8, [2], [97, 0]);
    check!(tensor![0.5f16, f16::MAX] => f16, [2], [f16::from_f32(0.5), f16::MAX]);
}

#[test]
fn a_prefix_sets_the_dtype() {
    type Byte = u8;
    check!(tensor![f64: 1, 2] => f64, [2], [1.0, 2.0]);
    check!(tensor![i64: -9223372036854775808, 9007199254740993] => i64, [2], [i64::MIN, (1 << 53) + 1]);
    check!(tensor![f16: 1, 0.1, 65519] => f16, [3], [f16::ONE, f16::from_f64(0.1), f16::MAX]);
    check!(tensor![tenshape::bf16: [-1], [2]] => bf16, [2, 1], [-bf16::ONE, bf16::from_f32(2.0)]);
    check!(tensor![Byte: 0, 255u8] => u8, [2], [0, 255]);
    check!(tensor![std::primitive::u64: 18446744073709551615] => u64, [1], [u64::MAX]);
    check!(tensor![std::primitive::f64: 100000000000000000000] => f64, [1], [1e20]);
    check!(tensor![std::primitive::bool: true] => bool, [1], [true]);
    check!(tensor![std::string::String: "a"] => String, [1], ["a"]);
    check!(tensor![Complex<f64>: 1, 0.1j] => Complex<f64>, [2], [Complex::ONE, Complex::new(0.0, 0.1)]);
}

#[test]
fn arithmetic_on_literals_is_rusts_own() {
    check!(tensor![1.0 / 3.0, 1.1 * 1.1, -(2.5 % 2.0)] => f32, [3], [1.0 / 3.0, 1.1 * 1.1, -0.5]);
    check!(tensor![f64: 0.1 + 0.2, 6 / 2] => f64, [2], [0.1 + 0.2, 3.0]);
    check!(tensor![(1 + 2) * 3, -7 / 2, -7 % 2, 1 << 4 | 1, -8 >> 1] => i32, [5], [9, -3, -1, 17, -4]);
    check!(tensor![1.0 / 0.0, -1.0 / 0.0] => f32, [2], [f32::INFINITY, f32::NEG_INFINITY]);
    assert!(tensor![f16: 0.0 / 0.0][[0]].is_nan());
}

#[test]
fn an_alias_of_f32_rounds_as_f32_does() {
    type Single = f32;
    type Double = f64;
    assert_ne!("7.038531e-26".parse::<f64>().unwrap() as f32, 7.038531e-26);
    check!(tensor![Single: 7.038531e-26, 1.1 * 1.1] => f32, [2], [7.038531e-26, 1.1 * 1.1]);
    check!(tensor![Double: 7.038531e-26, 1.1 * 1.1] => f64, [2], [7.038531e-26, 1.1 * 1.1]);
}

#[test]
fn complex_literals() {
    let c = Complex::<f32>::new;
    check!(tensor![1.0 + 2.0j, -3j, 4, 1 - 0.5j] => Complex<f32>, [4], [c(1., 2.), c(0., -3.), c(4., 0.), c(1., -0.5)]);
    check!(tensor![(1 + 2j) * (3 + 4j), (-5 + 10j) / (3 + 4j), 1j / 2] => Complex<f32>, [3], [c(-5., 10.), c(1., 2.), c(0., 0.5)]);
    check!(tensor![0.1f64 + 2j] => Complex<f64>, [1], [Complex::new(0.1, 2.0)]);
    let z = Complex::new(0.1f64, 0.2);
    check!(tensor![z, 0.1 + 0.2j] => Complex<f64>, [2], [z, z]);
    let signs = tensor![-2j, -0.0 - 0.0j];
    assert!(signs[[0]].re.is_sign_positive() && signs[[1]].re.is_sign_negative());
    assert!(signs[[1]].im.is_sign_negative());
}

#[test]
fn expressions_share_one_type_by_rusts_rules() {
    fn first<A, B>(a: A, _: B) -> A {
        a
    }
    let (x, n, name) = (0.1f64, 3u8, String::from("b"));
    check!(tensor![x, 0.2, -x] => f64, [3], [0.1, 0.2, -0.1]);
    check!(tensor![1, n, [4, 5][1], first::<u8, bool>(6, true)] => u8, [4], [1, 3, 5, 6]);
    check!(tensor![n > 2, false] => bool, [2], [true, false]);
    check!(tensor![f64: x, 1] => f64, [2], [0.1, 1.0]);
    check!(tensor![f32: n.into()] => f32, [1], [3.0]);
    let open = 0.5;
    let settled: Tensor<f32, _> = tensor![open, 1.0];
    assert_eq!(settled[0] + open, 1.0);
    let widened: Tensor<i64, _> = tensor![n.into()];
    assert_eq!(widened[0], 3);
    check!(tensor!["a", format!("{n}"), name] => String, [3], ["a", "3", "b"]);
}

#[test]
fn expressions_run_once_and_in_order() {
    let calls = RefCell::new(Vec::new());
    let note = |x: i32| {
        calls.borrow_mut().push(x);
        x
    };
    check!(tensor![[note(1), note(2)], [note(3); 2]] => i32, [2, 2], [1, 2, 3, 3]);
    check!(tensor![note(4); 0] => i32, [0], [0; 0]);
    assert_eq!(calls.into_inner(), [1, 2, 3, 4]);

    let parse = |text: &str| Some(tensor![0, text.parse::<i32>().ok()?]);
    assert!(parse("1").is_some() && parse("x").is_none());
}

/// Enough constants around `$x` that they go into a table.
macro_rules! among {
    ([$($prefix:tt)*] $x:expr, $a:literal, $b:literal) => {
        tensor![$($prefix)*
            [$x, $a, $b, $a, $b, $a, $b, $a, $b, $a, $b, $a, $b],
            [$a, $b, $a, $b, $a, $b, $x, $a, $b, $a, $b, $a, $b],
            [$b; 13],
            [$a, $b, $a, $b, $a, $b, $a, $b, $a, $b, $a, $b, $x],
        ]
    };
}

fn among<T: Clone>(x: T, a: T, b: T) -> Vec<T> {
    let row = |at| {
        let mut row: Vec<T> = [&a, &b].repeat(6).into_iter().cloned().collect();
        row.insert(at, x.clone());
        row
    };
    [row(0), row(6), vec![b.clone(); 13], row(12)].concat()
}

#[test]
fn expressions_keep_their_places_among_many_constants() {
    fn generic<T: Float>(x: T) -> Tensor<T, shape![4, 13]> {
        among!([T:] x, 1, -0.5)
    }
    let (single, double, wide, z) = (9f32, 9f64, 9u64, Complex::new(9f64, 9.0));
    check!(among!([] single, 7.038531e-26, -0.1) => f32, [4, 13], among(single, 7.038531e-26, -0.1));
    check!(among!([] double, 7.038531e-26, -0.1) => f64, [4, 13], among(double, 7.038531e-26, -0.1));
    check!(among!([] wide, 0, 18446744073709551615) => u64, [4, 13], among(wide, 0, u64::MAX));
    check!(among!([] wide as i8, -128, 127) => i8, [4, 13], among(9, -128, 127));
    check!(among!([] wide > 9, true, false) => bool, [4, 13], among(false, true, false));
    check!(among!([] wide.to_string(), "a", "b") => String, [4, 13], among("9", "a", "b"));
    check!(among!([] z, 0.1j, 2j) => Complex<f64>, [4, 13], among(z, Complex::I * 0.1, Complex::I * 2.0));
    check!(among!([f32:] single, 1, 0.1) => f32, [4, 13], among(single, 1.0, 0.1));
    check!(among!([f16:] f16::MAX, 1, -1.0) => f16, [4, 13], among(f16::MAX, f16::ONE, -f16::ONE));
    check!(generic(double) => f64, [4, 13], among(double, 1.0, -0.5));

    let open = 0.25;
    let settled: Tensor<f32, _> = among!([] open, 0.1, 0.2);
    assert_eq!(settled.to_vec(), among(open, 0.1, 0.2));
    let mut calls = 0..;
    assert_eq!(
        among!([] calls.next().unwrap(), -1, -2).iter().filter(|&&x| x >= 0).collect::<Vec<_>>(),
        [&0, &1, &2]
    );
}

#[test]
fn numbers_as_numpy_prints_them() {
    let (c, x) = (Complex::<f32>::new, 2f64);
    check!(tensor![1.e-05, -2.E+03, 3.e2, .5, -.25e1, 4., +1.] => f32, [7], [1e-5, -2e3, 3e2, 0.5, -2.5, 4.0, 1.0]);
    check!(tensor![[x, 1.e-300], [.1, -1.e+300]] => f64, [2, 2], [2.0, 1e-300, 0.1, -1e300]);
    check!(tensor![1.+2.j, -0.-1.j, 1.e-05+2.e+03j, .5j] => Complex<f32>, [4], [c(1., 2.), c(0., -1.), c(1e-5, 2e3), c(0., 0.5)]);
}

#[test]
fn what_only_looks_like_a_paste_keeps_its_meaning() {
    let (i, shape) = (1, 3);
    check!(tensor![1 -2] => i32, [1], [-1]);
    check!(tensor![[1, 2] [1], [3, 4] [i], [[5], [6]] [i] [0], [7, 8] [i..] [0]] => i32, [4], [2, 4, 6, 8]);
    check!(tensor![3.max(i as i32), 2i32.pow(2)] => i32, [2], [3, 4]);
    check!(tensor![shape == 3] => bool, [1], [true]);
}

#[test]
#[deny(warnings)]
#[expect(non_upper_case_globals)]
fn numpys_names_are_the_users_own() {
    const True: u8 = 7;
    const NAN: f64 = 5.0;
    let (nan, mut inf) = (1.0f64, 2.0);
    check!(tensor![[nan, -inf], [inf, nan], [NAN, 0.5]] => f64, [3, 2], [1.0, -2.0, 2.0, 1.0, 5.0, 0.5]);
    check!(tensor![True, 1, True] => u8, [3], [7, 1, 7]);
    check!(tensor![inf, std::mem::replace(&mut inf, 3.0), inf] => f64, [3], [2.0, 2.0, 3.0]);
    macro_rules! beside_its_own {
        ($theirs:ident) => {{
            let nan = 4.0;
            tensor![nan, $theirs, nan]
        }};
    }
    check!(beside_its_own!(nan) => f64, [3], [4.0, 1.0, 4.0]);
}

#[test]
fn repeats() {
    const N: usize = 2;
    check!(tensor![[0.5; 3]; 2] => f32, [2, 3], [0.5; 6]);
    check!(tensor![7; 1] => i32, [1], [7]);
    check!(tensor![[1, 2]; 3] => i32, [3, 2], [1, 2, 1, 2, 1, 2]);
    check!(tensor![[[1; N], [2, 3]], [[4, 5]; N]] => i32, [2, 2, 2], [1, 1, 2, 3, 4, 5, 4, 5]);
    check!(tensor![[1; N + 1], [2; 3], [3; N * 2 - 1]] => i32, [3, 3], [1, 1, 1, 2, 2, 2, 3, 3, 3]);
    check!(tensor![["a"; 2], ["b", "c"]] => String, [2, 2], ["a", "a", "b", "c"]);
    check!(tensor![[1, 2]; 0] => i32, [0, 2], [0; 0]);
    check!(tensor![[[1; 7], [2; 7]]; 5] => i32, [5, 2, 7], [[1; 7], [2; 7]].concat().repeat(5));
}

#[test]
fn the_ends_of_each_range_survive() {
    check!(tensor![u8: 0, 34, 92, 128, 255] => u8, [5], [0, 34, 92, 128, 255]);
    check!(tensor![i16: -32768, -1, 256, 32767] => i16, [4], [i16::MIN, -1, 256, i16::MAX]);
    check!(tensor![u32: 65536, 4294967295] => u32, [2], [65536, u32::MAX]);
    check!(tensor![1e-45, 3.4028235e38, 7.038531e-26] => f32, [3], [1e-45, f32::MAX, 7.038531e-26]);
    check!(tensor![f64: 5e-324, -1.7976931348623157e308] => f64, [2], [5e-324, f64::MIN]);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn a_large_repeat_stays_off_the_stack() {
    let build = || tensor![[[2.0; 1500], [1.0; 1500]]; 750].iter().sum::<f32>();
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    assert_eq!(small_stack.spawn(build).unwrap().join().unwrap(), 3_375_000.0);
}

#[test]
fn in_generic_code() {
    fn halves<T: Float>(x: T) -> Tensor<T, shape![2, 2]> {
        tensor![T: [0.5, -1], [x, 1.0 / 4.0]]
    }
    fn counts<T: Number, const N: usize>() -> Tensor<T, shape![2, { N }]> {
        tensor![T: [1; N], [200; N]]
    }
    fn pair<T: Element>(x: T) -> T {
        tensor![x.clone(), x][1].clone()
    }
    assert!(pair(true));
    check!(halves(3.0f64) => f64, [2, 2], [0.5, -1.0, 3.0, 0.25]);
    check!(halves(f16::ONE) => f16, [2, 2], [0.5, -1.0, 1.0, 0.25].map(f16::from_f32));
    check!(counts::<u8, 2>() => u8, [2, 2], [1, 1, 200, 200]);
    check!(counts::<Complex<f32>, 2>() => Complex<f32>, [2, 2], [1., 1., 200., 200.].map(Complex::from));
}

#[test]
fn inside_other_macros() {
    macro_rules! doubled {
        ($e:expr) => {
            tensor![$e * 2, i32::abs(-$e), vec![$e * 2][0]]
        };
    }
    macro_rules! rows {
        ($dtype:ty; $($row:expr),+) => { tensor![$dtype: $($row),+] };
    }
    macro_rules! filled {
        ($x:literal, $count:expr) => { tensor![[$x; $count]; $count * 2] };
    }
    const N: usize = 1;
    let one = 1;
    check!(doubled!(1 + 2) => i32, [3], [6, 3, 6]);
    check!(doubled!(one + 2) => i32, [3], [6, 3, 6]);
    check!(rows!(f64; [1, -2], [3; 2]) => f64, [2, 2], [1.0, -2.0, 3.0, 3.0]);
    check!(filled!(-1.5, 1) => f32, [2, 1], [-1.5; 2]);
    check!(filled!(-1, N + 1) => i32, [4, 2], [-1; 8]);
    check!(tensor![tensor![1, 2][[1]], 3] => i32, [2], [2, 3]);
}

#[expect(dead_code, non_camel_case_types, unused_macros)]
#[no_implicit_prelude]
mod among_clashing_names {
    struct f32;
    struct f64;
    struct i32;
    struct usize;
    struct Tensor;
    struct String;
    struct Complex;
    struct Len;
    mod core {}
    mod std {}
    mod tenshape {}
    macro_rules! vec {
        () => {};
    }

    #[::core::prelude::v1::test]
    fn the_expansion_names_nothing_of_the_users() {
        type Half = ::tenshape::f16;
        ::core::assert_eq!(::tenshape::tensor![[1.5; 2], [1, 2]][[1, 1]], 2.0f32);
        ::core::assert_eq!(::tenshape::tensor![1, 2][[1]], 2i32);
        ::core::assert_eq!(::tenshape::tensor!["a"][[0]], "a");
        ::core::assert_eq!(::tenshape::tensor![2j][[0]].im, 2.0f32);
        ::core::assert_eq!(::tenshape::tensor![Half: 300][[0]].to_f32(), 300.0);
    }
}

/// The lints bite when clippy checks the tests.
#[test]
#[deny(clippy::pedantic, clippy::nursery, unused_parens, unused_braces, unused_qualifications)]
fn the_expansion_raises_no_lints() {
    type Byte = u8;
    const N: usize = 2;
    let x = 1.0f32;
    assert_eq!(tensor![3.1415927, 0.12345678912345, 100000000.0, 0.0 / 0.0].len(), 4);
    assert_eq!(tensor![Complex<f64>: 3.1415927, 0.7071j, 0.0 / 0.0].len(), 3);
    assert_eq!(tensor![Byte: [200; N], [1, 2]].len(), 4);
    assert_eq!(tensor![f32: x, 1, 2.5].len(), 3);
}
