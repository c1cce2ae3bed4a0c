//! The path for a few contiguous elements gives what the primitives do.

use super::*;
use crate::cpu::elementwise::small::{self, Elements};
use crate::dtype::BinaryOp::{Div, Pow, Sub};
use crate::storage::Buffer;

fn elements(x: &mut Host, is_owned: bool) -> Elements<'_> {
    let len = x.len();
    if is_owned {
        Elements::Owned(&mut x.buffer, len)
    } else {
        Elements::Borrowed(x.buffer.values().part(x.layout.offset, len))
    }
}

fn as_array(buffer: Buffer, dtype: DType, len: usize) -> Host {
    Array { layout: Layout::row_major(&[len], buffer.len() - len), buffer, dtype }
}

#[test]
fn either_operand_may_be_a_number_owned_or_shared() {
    for_each_case(150, |rng| {
        let dtype = any_dtype(rng, |dtype| is_numeric(dtype) && dtype != DType::Bool);
        let (op, len) =
            (rng.choice([Sub, Div, Pow]).unwrap(), rng.choice([1, 2, 17, 100, small::MOST]).unwrap());
        let lens = rng.choice([[len, len], [len, 1], [1, len]]).unwrap();
        let [mut a, mut b] = lens.map(|len| dense(rng, dtype, &[len], |rng| Scalar::Signed(rng.i64(1..9))));
        let expected = a.clone().binary(op, b.clone()).unwrap();
        let kept = rng.bool().then(|| (a.clone(), Cpu::copy(&a).unwrap()));
        let actual = small::binary(op, elements(&mut a, rng.bool()), elements(&mut b, rng.bool())).unwrap();
        with_dtype!(dtype, T in numeric => {
            assert_holds(&as_array(actual, dtype, len), &[len], &values::<T>(&expected), (op, lens));
            kept.inspect(|(shared, copy)| assert_eq!(values::<T>(shared), values::<T>(copy)));
        });
    });
}

#[test]
fn a_refused_divisor_leaves_the_dividend_as_it_was() {
    let [mut a, mut b] = [7, -2].map(|first| Host::from_iter(&[5], first..).unwrap());
    assert!(small::binary(Div, elements(&mut a, true), elements(&mut b, true)).is_none());
    assert_eq!(values::<i32>(&a), [7, 8, 9, 10, 11]);
}
