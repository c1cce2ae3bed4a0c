//! `AnyTensor`: conversions, and agreement with the rules that the compiler applies.

use std::marker::PhantomData;

use tenshape::ErrorKind;
use tenshape::bounds::CastTo;
use tenshape::prelude::*;

/// Asks the compiler about a pair of dtypes: an inherent method is preferred where its bound holds.
struct Pair<A, B>(PhantomData<(A, B)>);

trait Otherwise {
    fn common(&self) -> Option<DType> {
        None
    }

    fn casts(&self) -> bool {
        false
    }
}

impl<A, B> Otherwise for Pair<A, B> {}

impl<A: Upcast<B>, B: Element> Pair<A, B> {
    fn common(&self) -> Option<DType> {
        Some(A::Output::DTYPE)
    }
}

impl<A: CastTo<B>, B: Element> Pair<A, B> {
    fn casts(&self) -> bool {
        true
    }
}

fn zero<T: Element>() -> AnyTensor {
    Tensor::scalar(T::default()).into()
}

#[test]
fn every_pair_upcasts_and_casts_as_it_does_at_compile_time() {
    fn check<B: Element>(a: &AnyTensor, common: Option<DType>, casts: bool) {
        let found = a.try_upcast_with(&zero::<B>()).ok().map(|(a, b)| [a.dtype(), b.dtype()]);
        assert_eq!(found, common.map(|dtype| [dtype; 2]), "{} with {}", a.dtype(), B::DTYPE);
        assert_eq!(a.try_cast::<B>().is_ok(), casts, "{} to {}", a.dtype(), B::DTYPE);
        assert_eq!(a.check_same_dtype(&zero::<B>()).is_ok(), a.dtype() == B::DTYPE);
    }
    macro_rules! pairs {
        (@row $A:ty [$($B:ty),+]) => {$(
            let pair = Pair::<$A, $B>(PhantomData);
            check::<$B>(&zero::<$A>(), pair.common(), pair.casts());
        )+};
        (@rows [$($A:ty),+] $all:tt) => { $(pairs!(@row $A $all);)+ };
        ($all:tt) => { pairs!(@rows $all $all) };
    }
    pairs!([bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>, String]);
}

#[test]
fn upcasting_converts_the_values_or_names_both_dtypes() {
    let (a, b) = AnyTensor::from(tensor![u8: 200]).upcast_with(&tensor![i8: [-1]].into());
    assert_eq!((a, b), (tensor![i16: 200].into(), tensor![i16: [-1]].into()));
    let error = zero::<u64>().try_upcast_with(&zero::<i8>()).unwrap_err();
    assert_eq!(error.to_string(), "upcast_with: u64 and i8 have no common dtype");
}

#[test]
fn converting_checks_the_type_and_shares_the_buffer() {
    let x = Tensor::<f32, _>::ones([5, 4]);
    let any = AnyTensor::from(&x);
    let typed = Tensor::<f32, shape![Dyn, 4]>::try_from(&any).unwrap();
    assert!(std::ptr::eq(typed.as_slice().unwrap(), x.as_slice().unwrap()));

    let error = Tensor::<f64, DynShape>::try_from(&any).unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (ErrorKind::DType, "try_from: expected dtype f64, but found f32")
    );
    let error = Tensor::<f32, shape![Dyn]>::try_from(any).unwrap_err().argument("x", "norm");
    assert_eq!(error.to_string(), "norm: argument `x`: expected shape [Dyn], but found [5, 4]");
}

#[test]
fn a_list_names_the_member_at_fault() {
    let xs = [zero::<i32>(), zero::<i32>(), zero::<bool>()];
    assert_eq!(Tensor::<i32, ()>::try_from_all(&xs[..2]).unwrap(), [Tensor::scalar(0), Tensor::scalar(0)]);
    let error = Tensor::<i32, ()>::try_from_all(xs).unwrap_err().argument("xs", "total");
    assert_eq!(error.to_string(), "total: argument `xs[2]`: expected dtype i32, but found bool");
}

#[test]
fn it_compares_and_prints_as_a_tensor_does() {
    let x = Tensor::from_fn([2, 3], |[i, j]| (3 * i + j) as f32).transpose();
    let any = AnyTensor::from(&x);
    assert_eq!(any, x.contiguous().into());
    assert_ne!(any, x.cast::<f64>().into());
    assert_ne!(any, x.flatten().into());
    assert_ne!(any, (&x + 1).into());
    assert_eq!(format!("{any:#.1}"), format!("{x:#.1}"));
    assert_eq!(format!("{any:?}"), format!("Any{x:?}"));
}
