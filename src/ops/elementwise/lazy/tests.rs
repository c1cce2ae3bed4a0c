//! The compiled loops, which a debug build runs only here, against the eager ops on each instruction set.

use crate::cpu::machine::isa::for_each_level;
use crate::dtype::Float;
use crate::shape::Dyn;
use crate::tensor::Tensor;

/// Ordinary values, among which every pair of special ones meets when `period` differs.
fn values<T: Float>(len: usize, period: usize) -> Tensor<T, (Dyn,)> {
    let special = [f64::NAN, 0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, 1e30, 1e-42];
    Tensor::from_fn([len], |[k]| {
        let value = special.get(k % period).copied().unwrap_or((k * period) as f64 % 7.3 - 3.1);
        T::from_f64(value).unwrap()
    })
}

fn bits<T: Float>(x: &Tensor<T, (Dyn,)>) -> Vec<Option<u64>> {
    x.iter().map(|x| x.to_f64().filter(|x| !x.is_nan()).map(f64::to_bits)).collect()
}

fn agrees<T: Float>() {
    for len in (0..70).chain([300]) {
        let [a, b, c] = &[15, 16, 17].map(|period| values::<T>(len, period));
        macro_rules! check {
            (|$x:ident| $expression:expr) => {{
                let ($x, eager) = (a.lazy(), {
                    let $x = a;
                    $expression
                });
                assert_eq!(bits(&$expression.eval()), bits(&eager), "{} on {len}", stringify!($expression));
            }};
        }
        check!(|x| x.maximum(b));
        check!(|x| x.minimum(b));
        check!(|x| (x * b + c).tanh() * 0.1);
        check!(|x| (1 - x).clamp(-2, 2.5) / (c - x * 3).leaky_relu(0.3) - (-x).sin() * b);
    }
}

#[test]
fn compiled_loops_give_the_eager_bits_at_every_length() {
    for_each_level(|_| {
        agrees::<f32>();
        agrees::<f64>();
    });
}
