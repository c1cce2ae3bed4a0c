//! Operators, binary methods and masks against naive loops, on every kind of layout.

use tenshape::prelude::*;

use crate::common::layouts::{
    Dynamic, at, common_dims, expect, expect_near, on_each_backend, samplers, small, wild, with,
};

on_each_backend!(
    operators_in_every_form,
    integers_wrap_and_truncate,
    float_methods,
    select_broadcasts_all_three,
    masks_pick_in_row_major_order,
    closeness,
);

type Naive<T> = fn(T, T) -> T;
type Test = fn(&f64, &f64) -> bool;

fn operators_in_every_form<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let dims = s.dims(0);
        let (left, right) = (s.within(&dims), s.within(&dims));
        let ((a, x), (b, y), (c, z)) =
            (s.pair(&left, wild::<f32>), s.pair(&right, wild), s.pair(&dims, wild));
        let both = common_dims(&left, &right);
        macro_rules! forms {
            ($($op:tt $assign:tt),+) => {$(
                // `* 1` gives a buffer that nothing shares, which the operator may reuse.
                for result in [&x $op &y, (&x * 1) $op &y, &x $op (&y * 1), x.clone() $op y.clone(), &a $op &y] {
                    expect(result, &both, &|i| at(&a, i) $op at::<f32>(&b, i));
                }
                expect(&x $op 2.5, &left, &|i| a[i] $op 2.5);
                expect(2.5 $op &x, &left, &|i| 2.5 $op a[i]);
                expect(3 $op (&x * 1), &left, &|i| 3.0 $op a[i]);
                for mut target in [z.clone(), &z * 1] {
                    target $assign &y;
                    target $assign 2;
                    expect(target, &dims, &|i| {
                        let first: f32 = c[i] $op at(&b, i);
                        first $op 2.0
                    });
                }
            )+};
        }
        forms!(+ +=, - -=, * *=, / /=, % %=);
        expect(x, &left, &|i| a[i]);
        expect(z, &dims, &|i| c[i]);
    }
}

fn integers_wrap_and_truncate<B: Backend>(on: &B) {
    let edge = |rng: &mut fastrand::Rng| [i32::MIN, i32::MAX, -1, 1, 7, -7, 46341][rng.usize(..7)];
    for mut s in samplers(on) {
        let dims = s.dims(0);
        let right = s.within(&dims);
        let ((a, x), (b, y)) = (s.pair(&dims, edge), s.pair(&right, edge));
        let cases: [(_, Naive<i32>); 12] = [
            (&x + &y, i32::wrapping_add),
            (&x - &y, i32::wrapping_sub),
            (&x * &y, i32::wrapping_mul),
            (&x / &y, i32::wrapping_div),
            (&x % &y, i32::wrapping_rem),
            (x.rem_euclid(&y), i32::wrapping_rem_euclid),
            (x.pow(&y & 63), |a, b| a.wrapping_pow(b as u32 & 63)),
            (x.maximum(&y), i32::max),
            (x.minimum(&y), i32::min),
            (&x & &y, |a, b| a & b),
            (&x | !&y, |a, b| a | !b),
            (5 ^ &x ^ &y, |a, b| 5 ^ a ^ b),
        ];
        for (result, op) in cases {
            expect(result, &dims, &|i| op(a[i], at(&b, i)));
        }
    }
}

fn float_methods<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let dims = s.dims(0);
        let left = s.within(&dims);
        let ((a, x), (b, y)) = (s.pair(&left, wild::<f64>), s.pair(&dims, wild::<f64>));
        let cases: [(_, Naive<f64>); 6] = [
            (x.maximum(&y), |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }),
            (x.minimum(&y), |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.min(b) }),
            (x.pow(&y), f64::powf),
            (x.rem_euclid(&y), f64::rem_euclid),
            (x.atan2(&y), f64::atan2),
            (x.hypot(&y), f64::hypot),
        ];
        for (result, op) in cases {
            expect_near(result, &dims, 1e-15, &|i| op(at(&a, i), b[i]));
        }
        let comparisons: [(_, Test); 6] = [
            (x.equal(&y), f64::eq),
            (x.not_equal(&y), f64::ne),
            (x.less(&y), f64::lt),
            (x.less_equal(&y), f64::le),
            (x.greater(&y), f64::gt),
            (x.greater_equal(&y), f64::ge),
        ];
        for (result, op) in comparisons {
            expect(result, &dims, &|i| op(&at(&a, i), &b[i]));
        }
    }
}

fn select_broadcasts_all_three<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let dims = s.dims(0);
        let [first, second, third] = [(); 3].map(|()| s.within(&dims));
        let (m, mask) = s.pair(&first, fastrand::Rng::bool);
        let ((a, x), (b, y)) = (s.pair(&second, wild::<f32>), s.pair(&third, small::<i32>));
        let two = common_dims(&first, &second);
        let all = common_dims(&two, &third);
        expect(mask.select(&x, &y), &all, &|i| if at(&m, i) { at(&a, i) } else { at(&b, i) as f32 });
        expect(mask.select(7, &x), &two, &|i| if at(&m, i) { 7.0 } else { at(&a, i) });
        expect(mask.select(1, -1), &first, &|i| if m[i] { 1 } else { -1 });
    }
}

fn masks_pick_in_row_major_order<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(small::<i32>);
        let (m, mask) = s.pair(a.dims(), fastrand::Rng::bool);
        let picked: Vec<_> = a.iter().zip(&m).filter(|(_, keep)| **keep).map(|(x, _)| *x).collect();
        assert_eq!(x.filter(&mask).to_cpu().to_vec(), picked);

        let (m, mask) = s.pair(&[a.dims()[axis]], fastrand::Rng::bool);
        let kept: Vec<_> = (0..m.len()).filter(|&k| m[[k]]).collect();
        let dims = with(a.dims(), axis, &[kept.len()]);
        expect(x.filter_axis(axis, &mask), &dims, &|i| a[&with(i, axis, &[kept[i[axis]]])[..]]);

        let mut found = Vec::new();
        let _: Dynamic<bool> = Tensor::from_fn(a.dims(), |i| {
            found.extend((a[i] != 0).then(|| i.to_vec()));
            true
        });
        expect(x.nonzero().into_dyn(), &[found.len(), a.rank()], &|i| found[i[0]][i[1]] as i64);
    }
}

fn closeness<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let dims = s.dims(0);
        let right = s.within(&dims);
        let ((a, x), (b, y)) = (s.pair(&dims, wild::<f32>), s.pair(&right, wild::<f32>));
        let close = |a: f32, b: f32| a == b || (b.is_finite() && (a - b).abs() <= 1.0 + 0.5 * b.abs());
        let expected = Tensor::from_fn(&dims, |i| close(a[i], at(&b, i)));
        expect(x.is_close(&y, 0.5, 1.0), &dims, &|i| expected[i]);
        assert_eq!(x.all_close(&y, 0.5, 1.0), expected.iter().all(|&close| close));
        assert_close!(x, a);
    }
    let far = tensor![i64::MIN, i64::MAX - 1, i64::MAX].to(on).is_close(i64::MAX, 0.0, 0.5);
    assert_eq!(far.to_cpu(), tensor![false, false, true]);
}

#[test]
#[should_panic(expected = "assert_close: 2 of 4 elements differ by more than rtol = 1.3e-6, atol = 1e-5
the worst is at [1, 0]: 3 and 5, 2.000e0 apart
the first are:
  at [0, 1]: 2 and 2.5, 5.000e-1 apart")]
fn assert_close_shows_where_tensors_differ() {
    assert_close!(tensor![[1.0, 3.0], [2.0, 4.0]].into_dyn().transpose(), tensor![[1.0, 2.5], [5.0, 4.0]]);
}
