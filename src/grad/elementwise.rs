//! The derivatives of the elementwise ops. At kinks and ties they are PyTorch's.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10};

use super::term::Term;
use crate::backend::{Array, Backend, BackwardOp, UnaryOp};
use crate::dtype::{BinaryOp, Scalar};

/// Takes the op, the result's gradient, and the saved array.
pub type Formula<B> = fn(UnaryOp, Term<B>, &Array<B>) -> Term<B>;

/// A unary op's derivative, by what must be saved for it.
pub enum Derivative<B: Backend> {
    Zero,
    One,
    MinusOne,
    OfInput(Formula<B>),
    OfOutput(Formula<B>),
}

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
/// The square root of 2 / π.
const ROOT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// The coefficient of the cube in `gelu_tanh`.
const CUBIC: f64 = 0.044_715;

pub fn of_unary<B: Backend>(op: UnaryOp) -> Derivative<B> {
    use Derivative::{MinusOne, OfInput, OfOutput, One, Zero};
    use UnaryOp::*;

    /// In the body, calling the second name gives the saved array as a term.
    macro_rules! formula {
        ($kind:ident, $($op:ident { $($field:ident),+ },)? |$g:ident, $saved:ident| $body:expr) => {
            $kind(|_op, $g, saved| {
                $(let $op { $($field),+ } = _op else { unreachable!("a formula is given its own op") };)?
                let $saved = || Term::of(saved);
                $body
            })
        };
    }

    match op {
        Not | Im | Sign | Floor | Ceil | Round | Trunc | Step { .. } | IsNan | IsInfinite | IsFinite => Zero,
        Re | Conj => One,
        Neg => MinusOne,
        Abs => formula!(OfInput, |g, x| g * x().unary(Sign)),
        Clamp { .. } => {
            formula!(OfInput, Clamp { min, max }, |g, x| g.unless(x().at_most(min) | x().at_least(max), 0.0))
        }

        Square => formula!(OfInput, |g, x| g * x() * 2.0),
        Sqrt => formula!(OfOutput, |g, y| g * 0.5 / y()),
        Rsqrt => formula!(OfOutput, |g, y| y().square() * y() * g * -0.5),
        Recip => formula!(OfOutput, |g, y| -(y().square() * g)),
        Exp => formula!(OfOutput, |g, y| g * y()),
        ExpM1 => formula!(OfInput, |g, x| g * x().unary(Exp)),
        Ln => formula!(OfInput, |g, x| g / x()),
        Ln1p => formula!(OfInput, |g, x| g / (x() + 1.0)),
        Log2 => formula!(OfInput, |g, x| g / x() / LN_2),
        Log10 => formula!(OfInput, |g, x| g / x() / LN_10),

        Sin => formula!(OfInput, |g, x| g * x().unary(Cos)),
        Cos => formula!(OfInput, |g, x| -(g * x().unary(Sin))),
        Tan => formula!(OfOutput, |g, y| g * (y().square() + 1.0)),
        Asin => formula!(OfInput, |g, x| g * one_less_square(x).unary(Rsqrt)),
        Acos => formula!(OfInput, |g, x| -(g * one_less_square(x).unary(Rsqrt))),
        Atan => formula!(OfInput, |g, x| g / (x().square() + 1.0)),
        Sinh => formula!(OfInput, |g, x| g * x().unary(Cosh)),
        Cosh => formula!(OfInput, |g, x| g * x().unary(Sinh)),
        Tanh => formula!(OfOutput, |g, y| g * y().square().taken_from(1.0)),
        Asinh => formula!(OfInput, |g, x| g / x().binary(BinaryOp::Hypot, 1.0)),
        Acosh => formula!(OfInput, |g, x| g * one_less_square(x).taken_from(0.0).unary(Rsqrt)),
        Atanh => formula!(OfInput, |g, x| g / one_less_square(x)),
        Erf => formula!(OfInput, |g, x| g * (-x().square()).unary(Exp) * FRAC_2_SQRT_PI),

        Relu => formula!(OfOutput, |g, y| g.unless(y().at_most(0.0), 0.0)),
        Relu6 => formula!(OfOutput, |g, y| g.unless(y().at_most(0.0) | y().at_least(6.0), 0.0)),
        LeakyRelu { .. } => formula!(OfInput, LeakyRelu { alpha }, |g, x| g * x().unary(Step { alpha })),
        Elu { .. } => formula!(OfInput, Elu { alpha }, |g, x| g * elu_slope(x, |slope| slope * alpha)),
        Selu => formula!(OfInput, |g, x| g * elu_slope(x, |slope| slope * SELU_ALPHA) * SELU_SCALE),
        Sigmoid => formula!(OfOutput, |g, y| g * y().taken_from(1.0) * y()),
        Softplus => formula!(OfInput, |g, x| g * x().unary(Sigmoid)),
        Silu => formula!(OfInput, |g, x| g * x().unary(Sigmoid) * ((-x()).unary(Sigmoid) * x() + 1.0)),
        Gelu => formula!(OfInput, |g, x| g.back_through(BackwardOp::Gelu, x(), |g| {
            let bell = (x().square() * -0.5).unary(Exp) * x() * ROOT_2_OVER_PI;
            (bell + (x() * FRAC_1_SQRT_2).unary(Erf) + 1.0) * 0.5 * g
        })),
        // With `u` the argument of tanh, the op is `x * sigmoid(2u)`.
        GeluTanh => formula!(OfInput, |g, x| {
            // The slope is 0 or 1 long before these bounds, and beyond them the cube could overflow.
            let x = || x().unary(Clamp { min: Scalar::Float(-100.0), max: Scalar::Float(100.0) });
            let twice_u = || (x().square() * CUBIC + 1.0) * x() * (2.0 * ROOT_2_OVER_PI);
            let slope = (x().square() * (3.0 * CUBIC) + 1.0) * (2.0 * ROOT_2_OVER_PI);
            g * twice_u().unary(Sigmoid) * ((-twice_u()).unary(Sigmoid) * slope * x() + 1.0)
        }),
    }
}

/// `1 - x²`, factored so that it stays accurate near 1.
fn one_less_square<B: Backend>(x: impl Fn() -> Term<B>) -> Term<B> {
    x().taken_from(1.0) * (x() + 1.0)
}

/// 1 above zero, and `scaled(exp(x))` elsewhere. The positive side never reaches `exp`, where it could overflow.
fn elu_slope<B: Backend>(x: impl Fn() -> Term<B>, scaled: impl FnOnce(Term<B>) -> Term<B>) -> Term<B> {
    let below = || x().at_most(0.0);
    scaled(x().if_else(below(), 0.0).unary(UnaryOp::Exp)).if_else(below(), 1.0)
}

pub type PairFormula<B> = fn(Term<B>, [&Array<B>; 2]) -> Term<B>;

/// The derivative of `a op b` by one operand, by what must be saved for it.
pub enum Partial<B: Backend> {
    One,
    MinusOne,
    /// Takes the result's gradient, and the other operand.
    OfOther(fn(Term<B>, &Array<B>) -> Term<B>),
    /// Takes the result's gradient, `a` and `b`.
    OfBoth(PairFormula<B>),
}

/// The derivatives by the left operand and by the right.
pub fn of_binary<B: Backend>(op: BinaryOp) -> [Partial<B>; 2] {
    use BinaryOp::*;
    use Partial::{MinusOne, OfBoth, OfOther, One};

    macro_rules! both {
        (|$g:ident, $a:ident, $b:ident| $body:expr) => {
            OfBoth(|$g, [a, b]| {
                let ($a, $b) = (|| Term::of(a), || Term::of(b));
                $body
            })
        };
    }

    match op {
        Add => [One, One],
        Sub => [One, MinusOne],
        Mul => [OfOther(|g, b| g * Term::of(b)), OfOther(|g, a| g * Term::of(a))],
        Div => [OfOther(|g, b| g / Term::of(b)), both!(|g, a, b| -(a() / b() / b() * g))],
        Rem => [One, both!(|g, a, b| g * ((a().binary(Rem, b()) - a()) / b()).unary(UnaryOp::Round))],
        RemEuclid => {
            [One, both!(|g, a, b| g * ((a().binary(RemEuclid, b()) - a()) / b()).unary(UnaryOp::Round))]
        }
        Pow => [
            both!(|g, a, b| (g * b() * a().binary(Pow, b() - 1.0)).unless(b().equal(0.0), 0.0)),
            both!(|g, a, b| {
                let flat = a().equal(0.0) & b().at_least(0.0);
                g * (a().binary(Pow, b()) * a().unary(UnaryOp::Ln)).unless(flat, 0.0)
            }),
        ],
        Maximum => [both!(|g, a, b| share(g, a, b)), both!(|g, a, b| share(g, b, a))],
        Minimum => [both!(|g, a, b| share(g, b, a)), both!(|g, a, b| share(g, a, b))],
        Atan2 => [both!(|g, a, b| g * over_squares(b, a)), both!(|g, a, b| -(g * over_squares(a, b)))],
        Hypot => [
            both!(|g, a, b| g * (a() / a().binary(Hypot, b()))),
            both!(|g, a, b| g * (b() / a().binary(Hypot, b()))),
        ],
        And | Or | Xor => unreachable!("only floats are traced"),
    }
}

/// All of `g` unless `high` is less than `low`, and half of it where they are equal.
fn share<B: Backend>(g: Term<B>, high: impl Fn() -> Term<B>, low: impl Fn() -> Term<B>) -> Term<B> {
    let Ok(g) = g.0 else { return g };
    (Term::of(&g) * 0.5).if_else(high().equal(low()), Term::new(g)).unless(high().less(low()), 0.0)
}

/// `x / (x² + y²)`, without overflow on the way, and zero at the origin.
fn over_squares<B: Backend>(x: impl Fn() -> Term<B>, y: impl Fn() -> Term<B>) -> Term<B> {
    let length = || x().binary(BinaryOp::Hypot, y());
    (x() / length() / length()).unless(length().equal(0.0), 0.0)
}
