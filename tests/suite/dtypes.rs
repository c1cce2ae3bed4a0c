//! Upcasting, casting, and the plain numbers that take a tensor's dtype.

use num_traits::AsPrimitive;
use serde_json::Value;
use static_assertions::assert_not_impl_any;
use tenshape::bounds::CastTo;
use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;
use crate::common::{Recorded, assert_same};

on_each_backend!(cast_is_as, halves_and_complex_numbers_cast_through_their_values, mixed_operands_upcast);

type C64 = Complex<f32>;
type C128 = Complex<f64>;

assert_not_impl_any!(u64: Upcast<i8>, Upcast<i16>, Upcast<i32>, Upcast<i64>);
assert_not_impl_any!(C64: CastTo<f32>, CastTo<f64>, CastTo<i32>, CastTo<String>);

macro_rules! refused {
    ($left:ty: $($right:ty)+) => {$(
        assert_not_impl_any!($left: Upcast<$right>);
        assert_not_impl_any!($right: Upcast<$left>);
    )+};
}
refused!(u64: i8 i16 i32 i64);
refused!(String: bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 C64 C128);

/// Collects `$each!(A, B)` for each pair from two lists of types.
macro_rules! pairs {
    ($each:ident: [$($left:ty)+] $right:tt) => { [$(pairs!(@row $each $left, $right)),+].concat() };
    (@row $each:ident $left:ty, [$($right:ty)+]) => { [$($each!($left, $right)),+] };
}

/// Where PyTorch refuses: the smallest integer that holds both, or the one that is not an integer.
fn by_rule<'a>(a: &'a str, b: &'a str) -> &'a str {
    let range = |name: &str| match name.split_at(1) {
        _ if name == "bool" => Some((0i128, 1)),
        ("u", bits) => Some((0, (1i128 << bits.parse::<u8>().unwrap()) - 1)),
        ("i", bits) => bits.parse::<u8>().map(|bits| (-1 << (bits - 1), (1 << (bits - 1)) - 1)).ok(),
        _ => None,
    };
    let (Some(x), Some(y)) = (range(a), range(b)) else { return if range(a).is_some() { b } else { a } };
    let holds =
        |name: &&str| range(name).is_some_and(|(low, high)| low <= x.0.min(y.0) && high >= x.1.max(y.1));
    ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"].into_iter().find(holds).unwrap()
}

#[test]
fn every_pair_upcasts_as_in_pytorch_and_tensorflow_js() {
    macro_rules! names {
        ($a:ty, $b:ty) => {
            [<$a>::NAME, <$b>::NAME, <$a as Upcast<$b>>::Output::NAME]
        };
    }
    let all = [
        pairs!(names: [bool u8 u16 u32 f16 bf16 f32 f64 C64 C128] [bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 C64 C128]),
        pairs!(names: [i8 i16 i32 i64] [bool i8 i16 i32 i64 u8 u16 u32 f16 bf16 f32 f64 C64 C128]),
        pairs!(names: [u64] [bool u8 u16 u32 u64 f16 bf16 f32 f64 C64 C128]),
    ]
    .concat();
    assert_eq!(all.len(), 15 * 15 - 8);
    let tables: Value = serde_json::from_str(include_str!("../data/conformance/upcast.json")).unwrap();
    for [a, b, common] in all {
        assert_eq!(common, tables["torch"][a][b].as_str().unwrap_or_else(|| by_rule(a, b)), "{a} with {b}");
        assert_eq!(common, tables["tfjs"][a][b].as_str().unwrap_or(common), "{a} with {b}");
    }
}

/// The ends of every integer dtype, their neighbours, and values that round twice if they pass through `f64`.
fn integer_edges() -> impl Iterator<Item = i128> {
    let powers = [0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64].map(|bits| 1i128 << bits);
    let near = powers.into_iter().flat_map(|power| [power - 1, power, power + 1]);
    near.chain([(1 << 60) + (1 << 36) + 1]).flat_map(|edge| [edge, -edge])
}

fn float_edges() -> impl Iterator<Item = f64> {
    let edges = [f64::NAN, f64::INFINITY, f64::MAX, 5e-324, 1e-40, 0.0, 0.5, 0.999, 1.5, 255.9, 65520.0];
    edges.into_iter().flat_map(|edge| [edge, -edge]).chain(integer_edges().map(|edge| edge as f64))
}

fn check_cast<T: CastTo<U>, U: Recorded, B: Backend>(on: &B, values: &[T], expected: fn(T) -> U) {
    let cast = Tensor::from_slice([values.len()], values).unwrap().to(on).cast::<U>().to_cpu();
    for (value, actual) in values.iter().zip(&cast) {
        let expected = format!("{:?}", expected(value.clone()));
        assert_eq!(format!("{actual:?}"), expected, "{value:?} of {} to {}", T::DTYPE, U::DTYPE);
    }
}

fn edges<T: Copy + 'static>() -> Vec<T>
where
    i128: AsPrimitive<T>,
    f64: AsPrimitive<T>,
{
    integer_edges().map(AsPrimitive::as_).chain(float_edges().map(AsPrimitive::as_)).collect()
}

fn cast_is_as<B: Backend>(on: &B) {
    macro_rules! by_as {
        ($from:ty, $to:ty) => {
            check_cast::<$from, $to, B>(on, &edges(), AsPrimitive::as_)
        };
    }
    macro_rules! with_the_others {
        ($($real:ty)+) => {$(
            check_cast(on, &edges(), |x: $real| x != 0 as $real);
            check_cast(on, &edges(), |x: $real| Complex::new(x as f32, 0.0));
            check_cast(on, &edges(), |x: $real| Complex::new(x as f64, 0.0));
            check_cast(on, &[false, true], |x| u8::from(x) as $real);
            check_cast(on, &edges::<f32>().into_iter().map(f16::from_f32).collect::<Vec<_>>(), |x| x.to_f32() as $real);
            check_cast(on, &edges::<f32>().into_iter().map(bf16::from_f32).collect::<Vec<_>>(), |x| x.to_f32() as $real);
            check_cast(on, &edges(), |x: $real| f16::from_f32(x as f32));
            check_cast(on, &edges(), |x: $real| bf16::from_f32(x as f32));
        )+};
    }
    pairs!(by_as: [i8 i16 i32 i64 u8 u16 u32 u64 f32 f64] [i8 i16 i32 i64 u8 u16 u32 u64 f32 f64]);
    with_the_others!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
}

fn halves_and_complex_numbers_cast_through_their_values<B: Backend>(on: &B) {
    let halves: Vec<_> = float_edges().map(f16::from_f64).collect();
    let brains: Vec<_> = float_edges().map(bf16::from_f64).collect();
    check_cast(on, &halves, |x| bf16::from_f32(x.to_f32()));
    check_cast(on, &brains, |x| f16::from_f32(x.to_f32()));
    check_cast(on, &halves, |x| x.to_f32() != 0.0);
    check_cast(on, &brains, |x| Complex::new(x.to_f64(), 0.0));
    check_cast(on, &[false, true], |x| f16::from(u8::from(x)));
    check_cast(on, &[false, true], |x| C64::from(f32::from(x)));
    let complex: Vec<_> = float_edges().flat_map(|x| [C128::new(x, 0.0), C128::new(-0.0, x)]).collect();
    check_cast(on, &complex, |z| C64::new(z.re as f32, z.im as f32));
    check_cast(on, &complex, |z| z.re != 0.0 || z.im != 0.0);
    check_cast(on, &[C64::new(0.1, f32::MAX)], |z| C128::new(z.re.into(), z.im.into()));
}

fn mixed_operands_upcast<B: Backend>(on: &B) {
    let (bytes, signed) = (tensor![u8: 200, 1].into_dyn().to(on), tensor![i8: -100, 1].into_dyn().to(on));
    let (a, b) = bytes.upcast_with(&signed);
    assert_same(&a.stack(0, &b).to_cpu(), &tensor![i16: [200, 1], [-100, 1]], "upcast_with");
    assert_eq!((&bytes - &signed).to_cpu(), tensor![i16: 300, 0]);
    assert_eq!(bytes.greater(&signed).to_cpu(), tensor![true, false]);
    assert_eq!(bytes.dot(&signed).to_cpu().item(), -19999i16);
    assert_eq!(bytes.concat(0, &tensor![0.5]).to_cpu(), tensor![200.0, 1.0, 0.5]);
    assert_eq!(bytes.less(2).select(&bytes, &signed).to_cpu(), tensor![i16: -100, 1]);
    assert_eq!((&bytes + 100).to_cpu(), tensor![u8: 44, 101]);
    assert_eq!(bytes.try_add(300).unwrap_err().to_string(), "add: 300 does not fit the tensor's dtype, u8");
    assert!(bytes.try_sub(-1).is_err() && signed.try_mul(u64::MAX).is_err());
}
