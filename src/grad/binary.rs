//! The derivatives of the binary ops. At ties they are PyTorch's.

use super::graph::{Rule, Source, Step};
use crate::backend::{Array, Backend, Term, UnaryOp};
use crate::dtype::BinaryOp;

type PairFormula<B> = fn(Term<B>, [&Array<B>; 2]) -> Term<B>;

/// The derivative of `a op b` by one operand, by what must be saved for it.
enum Partial<B: Backend> {
    One,
    MinusOne,
    /// Takes the result's gradient, and the other operand.
    OfOther(fn(Term<B>, &Array<B>) -> Term<B>),
    /// Takes the result's gradient, `a` and `b`.
    OfBoth(PairFormula<B>),
}

/// A [`Partial`] with what it saved.
type Side<B> = Box<dyn Fn(Term<B>) -> Term<B> + Send + Sync>;

fn side<B: Backend>(op: BinaryOp, side: usize, operands: [&Array<B>; 2]) -> Side<B> {
    match of_binary(op)[side] {
        Partial::One => Box::new(|g| g),
        Partial::MinusOne => Box::new(|g| -g),
        Partial::OfOther(formula) => {
            let other = operands[1 - side].clone();
            Box::new(move |g| formula(g, &other))
        }
        Partial::OfBoth(formula) => {
            let [a, b] = operands.map(Array::clone);
            Box::new(move |g| formula(g, [&a, &b]))
        }
    }
}

/// There is no rule if both operands are constants.
pub fn rule<B: Backend>(
    op: BinaryOp,
    operands: [&Array<B>; 2],
    sources: [&Source<B>; 2],
) -> Option<Box<dyn Rule<B>>> {
    let sides = [0, 1].map(|k| sources[k].as_ref().map(|_| side(op, k, operands)));
    let count = sides.iter().flatten().count();
    let rule = move |step: &mut Step<'_, B>| {
        // The last side gets the only handle, so it can reuse the buffer.
        let handles = std::iter::repeat_n(step.gradient(), count);
        let wanted = sides.iter().enumerate().filter_map(|(operand, side)| Some((operand, side.as_ref()?)));
        wanted.zip(handles).try_for_each(|((operand, side), g)| step.add(operand, side(Term::new(g)).0?))
    };
    if count == 0 { None } else { Some(Box::new(rule)) }
}

/// The derivatives by the left operand and by the right.
fn of_binary<B: Backend>(op: BinaryOp) -> [Partial<B>; 2] {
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
        Mul | MulOrZero => [OfOther(|g, b| g.times(Term::of(b))), OfOther(|g, a| g.times(Term::of(a)))],
        Div => [OfOther(|g, b| g.over(Term::of(b))), both!(|g, a, b| -g.times(a() / b()).over(b()))],
        DivOrZero => {
            [OfOther(|g, b| g.over(Term::of(b))), both!(|g, a, b| -g.times(a().over(b())).over(b()))]
        }
        Rem => [One, both!(|g, a, b| g.times(((a().binary(Rem, b()) - a()) / b()).unary(UnaryOp::Round)))],
        RemEuclid => {
            [One, both!(|g, a, b| g.times(((a().binary(RemEuclid, b()) - a()) / b()).unary(UnaryOp::Round)))]
        }
        Pow => [
            both!(|g, a, b| g.times(b()).times(a().binary(Pow, b() - 1.0))),
            both!(|g, a, b| {
                let flat = a().equal(0.0) & b().at_least(0.0);
                g.times(a().binary(Pow, b()).times(a().unary(UnaryOp::Ln)).unless(flat, 0.0))
            }),
        ],
        Maximum => [both!(|g, a, b| share(g, a, b)), both!(|g, a, b| share(g, b, a))],
        Minimum => [both!(|g, a, b| share(g, b, a)), both!(|g, a, b| share(g, a, b))],
        Atan2 => [both!(|g, a, b| over_squares(g, b, a)), both!(|g, a, b| -over_squares(g, a, b))],
        Hypot => [both!(|g, a, b| g.times(cosine(a, b))), both!(|g, a, b| g.times(cosine(b, a)))],
        And | Or | Xor => unreachable!("only floats are traced"),
    }
}

/// All of `g` unless `high` is less than `low`, and half of it where they are equal.
fn share<B: Backend>(g: Term<B>, high: impl Fn() -> Term<B>, low: impl Fn() -> Term<B>) -> Term<B> {
    let Ok(g) = g.0 else { return g };
    (Term::of(&g) * 0.5).if_else(high().equal(low()), Term::new(g)).unless(high().less(low()), 0.0)
}

/// `x / hypot(x, y)`, which is zero at the origin, and the sign of an infinite `x`.
fn cosine<B: Backend>(x: impl Fn() -> Term<B>, y: impl Fn() -> Term<B>) -> Term<B> {
    x().over(x().binary(BinaryOp::Hypot, y()))
        .unless(x().unary(UnaryOp::IsInfinite), x().unary(UnaryOp::Sign))
}

/// `g * x / (x² + y²)`, without overflow on the way, and zero at the origin.
fn over_squares<B: Backend>(g: Term<B>, x: impl Fn() -> Term<B>, y: impl Fn() -> Term<B>) -> Term<B> {
    let length = || x().binary(BinaryOp::Hypot, y());
    g.times(x().over(length())).over(length())
}
