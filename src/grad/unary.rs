//! The derivatives of the unary ops. At kinks they are PyTorch's.
//!
//! A gradient meets a slope through `times` or `over`, so that an element that the loss does not use gets zero,
//! even where the slope is infinite or NaN.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10};

use super::complex::conjugate;
use super::graph::Rule;
use super::rules::single;
use crate::backend::{Activation, Array, Backend, FusedOp, ReduceOp, Term, UnaryOp};
use crate::dtype::{BinaryOp, DType, Scalar};
use crate::storage::AxisSet;

/// Takes the op, the result's gradient, and the saved array.
type Formula<B> = fn(UnaryOp, Term<B>, &Array<B>) -> Term<B>;

/// A unary op's derivative, by what must be saved for it.
enum Derivative<B: Backend> {
    Zero,
    One,
    MinusOne,
    /// A formula that needs only the gradient.
    Linear(fn(Term<B>) -> Term<B>),
    /// The formula is given the conjugate of what was saved, as is the next.
    OfInput(Formula<B>),
    OfOutput(Formula<B>),
}

/// Saves `x` if need be, and returns what makes the rule from the result; or `None` if the derivative is zero.
pub fn rule<B: Backend>(
    op: UnaryOp,
    x: &Array<B>,
) -> Option<impl FnOnce(&Array<B>) -> Box<dyn Rule<B>> + use<B>> {
    let derivative = if x.dtype.is_complex() { of_complex(op) } else { of_unary(op) };
    let input = matches!(derivative, Derivative::OfInput(_)).then(|| x.clone());
    (!matches!(derivative, Derivative::Zero)).then_some(move |y: &Array<B>| match derivative {
        Derivative::Zero => unreachable!("a constant has no rule"),
        Derivative::One => single(Ok),
        Derivative::MinusOne => single(|g| g.unary(UnaryOp::Neg)),
        Derivative::Linear(formula) => single(move |g| formula(Term::new(g)).0),
        Derivative::OfInput(formula) | Derivative::OfOutput(formula) => {
            let (formula, saved) = match (input, of_unsaturated(op, y)) {
                (_, Some(formula)) => (formula, y.clone()),
                (input, None) => (formula, input.unwrap_or_else(|| y.clone())),
            };
            if saved.dtype.is_complex() {
                return single(move |g| formula(op, Term::new(g), &conjugate(saved.clone())?).0);
            }
            single(move |g| formula(op, Term::new(g), &saved).0)
        }
    })
}

/// The derivative of `tanh` or `sigmoid` from its result, if no element is so near 1 that it has lost the slope's
/// digits. The next op usually saves the result anyway, so this halves a layer's memory. A device is not asked, since
/// that would wait for it.
fn of_unsaturated<B: Backend>(op: UnaryOp, y: &Array<B>) -> Option<Formula<B>> {
    const LIMIT: f64 = 0.95;
    /// The memory of fewer elements is not worth the time to look.
    const LEAST_LEN: usize = 4096;

    let formula: Formula<B> = match op {
        UnaryOp::Tanh => |_, g, y| g.times(one_less_square(|| Term::of(y))),
        UnaryOp::Sigmoid => |_, g, y| g.times(Term::of(y).taken_from(1.0) * Term::of(y)),
        _ => return None,
    };
    let is_within = |op| {
        let extreme = y.reduce(op, AxisSet::all(y.rank())).and_then(|y| y.cast(DType::F64)?.to_cpu());
        extreme.is_ok_and(|extreme| extreme.elements().all(|y: &f64| y.abs() <= LIMIT))
    };
    let can_tell = B::HOST.is_some() && matches!(y.dtype, DType::F32 | DType::F64) && y.len() >= LEAST_LEN;
    (can_tell && is_within(ReduceOp::Max) && is_within(ReduceOp::Min)).then_some(formula)
}

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
/// The square root of 2 / π.
const ROOT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// The coefficient of the cube in `gelu_tanh`.
const CUBIC: f64 = 0.044_715;

fn of_unary<B: Backend>(op: UnaryOp) -> Derivative<B> {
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
        Abs => formula!(OfInput, |g, x| g.times(x().unary(Sign))),
        Clamp { .. } => {
            formula!(OfInput, Clamp { min, max }, |g, x| g.unless(x().at_most(min) | x().at_least(max), 0.0))
        }

        Square => formula!(OfInput, |g, x| g.times(x()) * 2.0),
        Sqrt => formula!(OfOutput, |g, y| (g * 0.5).over(y())),
        Rsqrt => formula!(OfOutput, |g, y| (g * -0.5).times(y()).times(y()).times(y())),
        Recip => formula!(OfOutput, |g, y| -g.times(y()).times(y())),
        Exp => formula!(OfOutput, |g, y| g.times(y())),
        ExpM1 => formula!(OfInput, |g, x| g.times(x().unary(Exp))),
        Ln => formula!(OfInput, |g, x| g.over(x())),
        Ln1p => formula!(OfInput, |g, x| g.over(x() + 1.0)),
        Log2 => formula!(OfInput, |g, x| g.over(x()) / LN_2),
        Log10 => formula!(OfInput, |g, x| (g / LN_10).over(x())),

        Sin => formula!(OfInput, |g, x| g.times(x().unary(Cos))),
        Cos => formula!(OfInput, |g, x| -g.times(x().unary(Sin))),
        Tan => formula!(OfOutput, |g, y| g.times(y().square() + 1.0)),
        Asin => formula!(OfInput, |g, x| g.times(one_less_square(x).unary(Rsqrt))),
        Acos => formula!(OfInput, |g, x| -g.times(one_less_square(x).unary(Rsqrt))),
        Atan => formula!(OfInput, |g, x| g.over(x().square() + 1.0)),
        Sinh => formula!(OfInput, |g, x| g.times(x().unary(Cosh))),
        Cosh => formula!(OfInput, |g, x| g.times(x().unary(Sinh))),
        Tanh => formula!(OfInput, |g, x| back_through(Activation::Tanh, g, x())),
        Asinh => formula!(OfInput, |g, x| g.over(x().binary(BinaryOp::Hypot, 1.0))),
        Acosh => formula!(OfInput, |g, x| {
            let root = |shift: f64| (x().unary(Abs) + shift).unary(Rsqrt);
            g.times(root(-1.0) * root(1.0))
        }),
        Atanh => formula!(OfInput, |g, x| g.over(one_less_square(x))),
        Erf => formula!(OfInput, |g, x| g.times((-x().square()).unary(Exp)) * FRAC_2_SQRT_PI),

        Relu => formula!(OfOutput, |g, y| back_through(Activation::Relu, g, y())),
        Relu6 => formula!(OfOutput, |g, y| g.unless(y().at_most(0.0) | y().at_least(6.0), 0.0)),
        LeakyRelu { .. } => formula!(OfInput, LeakyRelu { alpha }, |g, x| g.times(x().unary(Step { alpha }))),
        Elu { .. } => formula!(OfInput, Elu { alpha }, |g, x| g.times(elu_slope(x, |slope| slope * alpha))),
        Selu => formula!(OfInput, |g, x| g.times(elu_slope(x, |slope| slope * SELU_ALPHA)) * SELU_SCALE),
        Sigmoid => formula!(OfInput, |g, x| back_through(Activation::Sigmoid, g, x())),
        Softplus => formula!(OfInput, |g, x| g.times(x().unary(Sigmoid))),
        Silu => formula!(OfInput, |g, x| g
            .times(x().unary(Sigmoid))
            .times((-x()).unary(Sigmoid).times(x()) + 1.0)),
        Gelu => formula!(OfInput, |g, x| back_through(Activation::Gelu, g, x())),
        // With `u` the argument of tanh, the op is `x * sigmoid(2u)`.
        GeluTanh => formula!(OfInput, |g, x| {
            // The slope is 0 or 1 long before these bounds, and beyond them the cube could overflow.
            let x = || x().unary(Clamp { min: Scalar::Float(-100.0), max: Scalar::Float(100.0) });
            let twice_u = || (x().square() * CUBIC + 1.0) * x() * (2.0 * ROOT_2_OVER_PI);
            let slope = (x().square() * (3.0 * CUBIC) + 1.0) * (2.0 * ROOT_2_OVER_PI);
            g.times(twice_u().unary(Sigmoid) * ((-twice_u()).unary(Sigmoid) * slope * x() + 1.0))
        }),
    }
}

/// Where the formula for real numbers does not carry over.
fn of_complex<B: Backend>(op: UnaryOp) -> Derivative<B> {
    use Derivative::{Linear, OfInput};
    use UnaryOp::*;

    match op {
        Im => Linear(Term::times_i),
        Conj => Linear(Term::conj),
        Abs => OfInput(|_, g, x| g.like(x).times(Term::of(x).conj().unary(Sign))),
        // Only the part of the gradient that turns the direction counts.
        Sign => OfInput(|_, g, x| {
            let turn = g.times(Term::of(x).unary(Sign)).without_real();
            turn.unless(Term::of(x).equal(0.0), 0.0).over(Term::of(x))
        }),
        Tanh => OfInput(|_, g, x| g.over(Term::of(x).unary(Cosh).square())),
        Sigmoid => OfInput(|_, g, x| g.times(Term::of(x).unary(Sigmoid) * (-Term::of(x)).unary(Sigmoid))),
        Asinh => OfInput(|_, g, x| g.times((Term::of(x).square() + 1.0).unary(Rsqrt))),
        Acosh => {
            OfInput(|_, g, x| g.times((Term::of(x) - 1.0).unary(Rsqrt) * (Term::of(x) + 1.0).unary(Rsqrt)))
        }
        _ => of_unary(op),
    }
}

fn back_through<B: Backend>(activation: Activation, g: Term<B>, x: Term<B>) -> Term<B> {
    Term(g.0.and_then(|g| Array::fused(FusedOp::ActivationBackward(activation), &[&g, &x.0?])))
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
