//! The derivatives of the binary ops. At ties they are PyTorch's.

use super::complex::conjugate;
use super::graph::{Rule, Source, Step};
use crate::backend::statistics::rescaling;
use crate::backend::{Array, Backend, Term, UnaryOp};
use crate::dtype::BinaryOp;

type PairFormula<B> = fn(Term<B>, [&Array<B>; 2]) -> Term<B>;

/// The derivative of `a op b` by one operand, by what must be saved for it.
enum Partial<B: Backend> {
    Zero,
    One,
    MinusOne,
    /// Takes the result's gradient, and the other operand.
    OfOther(fn(Term<B>, &Array<B>) -> Term<B>),
    /// Takes the result's gradient, `a` and `b`.
    OfBoth(PairFormula<B>),
}

/// There is no rule if both operands are constants.
pub fn rule<B: Backend>(
    op: BinaryOp,
    operands: [&Array<B>; 2],
    sources: [&Source<B>; 2],
) -> Option<Box<dyn Rule<B>>> {
    let count = sources.iter().copied().flatten().count();
    if count == 0 {
        return None;
    }
    let (partials, mut saves) = (of_binary::<B>(op), [false; 2]);
    for side in (0..2).filter(|&side| sources[side].is_some()) {
        match partials[side] {
            Partial::Zero | Partial::One | Partial::MinusOne => {}
            Partial::OfOther(_) => saves[1 - side] = true,
            Partial::OfBoth(_) => saves = [true; 2],
        }
    }
    let saved = [0, 1].map(|side| saves[side].then(|| Box::new(operands[side].clone())));
    Some(Box::new(move |step: &mut Step<'_, B>| {
        let [first, second] = saved.each_ref().map(|x| {
            x.as_deref()
                .filter(|x| x.dtype.is_complex())
                .map(|x| conjugate(x.clone()).map(Box::new))
                .transpose()
        });
        let conjugates = [first?, second?];
        let saved = |side: usize| {
            conjugates[side].as_deref().or(saved[side].as_deref()).expect("the partial said what to save")
        };
        // The last side gets the only handle, so it can reuse the buffer.
        let sides = [0, 1].map(|side| step.wants(side).then_some(side));
        for (side, g) in sides.into_iter().flatten().zip(std::iter::repeat_n(step.gradient(), count)) {
            let g = match partials[side] {
                Partial::Zero => continue,
                Partial::One => g,
                Partial::MinusOne => g.unary(UnaryOp::Neg)?,
                Partial::OfOther(formula) => formula(Term::new(g), saved(1 - side)).0?,
                Partial::OfBoth(formula) => formula(Term::new(g), [saved(0), saved(1)]).0?,
            };
            step.add(side, g)?;
        }
        Ok(())
    }))
}

/// The derivatives by the left operand and by the right.
fn of_binary<B: Backend>(op: BinaryOp) -> [Partial<B>; 2] {
    use BinaryOp::*;
    use Partial::{MinusOne, OfBoth, OfOther, One, Zero};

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
        FloorDiv => [Zero, Zero],
        FloorRem => [One, both!(|g, a, b| -g.times(a().binary(FloorDiv, b())))],
        LogAddExp => [both!(|g, a, b| g.times(weight(a, b))), both!(|g, a, b| g.times(weight(b, a)))],
        CopySign => [
            both!(
                |g, a, b| g.times(a().unary(UnaryOp::Sign) * a().binary(CopySign, b()).unary(UnaryOp::Sign))
            ),
            Zero,
        ],
        NextAfter => [One, Zero],
        Pow => [
            both!(|g, a, b| g.times(b()).times(a().binary(Pow, b() - 1.0))),
            both!(|g, a, b| {
                let flat = a().equal(0.0) & b().re().at_least(0.0);
                g.times(a().binary(Pow, b()).times(a().unary(UnaryOp::Ln)).unless(flat, 0.0))
            }),
        ],
        Maximum => [both!(|g, a, b| share(g, a, b)), both!(|g, a, b| share(g, b, a))],
        Minimum => [both!(|g, a, b| share(g, b, a)), both!(|g, a, b| share(g, a, b))],
        Atan2 => [both!(|g, a, b| over_squares(g, b, a)), both!(|g, a, b| -over_squares(g, a, b))],
        Hypot => [both!(|g, a, b| g.times(cosine(a, b))), both!(|g, a, b| g.times(cosine(b, a)))],
        And | Or | Xor | Shl | Shr => unreachable!("integers and `bool` are not traced"),
    }
}

/// All of `g` unless `high` is less than `low`, and half of it where they are equal.
fn share<B: Backend>(g: Term<B>, high: impl Fn() -> Term<B>, low: impl Fn() -> Term<B>) -> Term<B> {
    let Ok(g) = g.0 else { return g };
    (Term::of(&g) * 0.5).if_else(high().equal(low()), Term::new(g)).unless(high().less(low()), 0.0)
}

/// `exp(x) / (exp(x) + exp(y))`, which is a half for equal infinities too.
fn weight<B: Backend>(x: impl Fn() -> Term<B>, y: impl Fn() -> Term<B>) -> Term<B> {
    (x() - y()).unless(x().equal(y()) & x().unary(UnaryOp::IsInfinite), 0.0).unary(UnaryOp::Sigmoid)
}

/// `x / hypot(x, y)`, which is zero at the origin, and the sign of an infinite `x`.
fn cosine<B: Backend>(x: impl Fn() -> Term<B>, y: impl Fn() -> Term<B>) -> Term<B> {
    // The direction is in range even where the length is not.
    let scale = match x().binary(BinaryOp::Hypot, y()).0.and_then(|length| rescaling(&length)) {
        Ok(scale) => scale,
        failure => return Term(failure),
    };
    let scaled = |side: Term<B>| side * Term::of(&scale);
    scaled(x())
        .over(scaled(x()).binary(BinaryOp::Hypot, scaled(y())))
        .unless(x().unary(UnaryOp::IsInfinite), x().unary(UnaryOp::Sign))
}

/// `g * x / (x² + y²)`, without overflow on the way, and zero at the origin.
fn over_squares<B: Backend>(g: Term<B>, x: impl Fn() -> Term<B>, y: impl Fn() -> Term<B>) -> Term<B> {
    let length = || x().binary(BinaryOp::Hypot, y());
    g.times(x().over(length())).over(length())
}
