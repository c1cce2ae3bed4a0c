//! `softmax`, `log_softmax` and their gradients, by the formulas that `cpu::nn::softmax` explains.

use super::device::Gpu;
use super::rows::{self, by_rows, each};
use super::{elementwise, reduce};
use crate::backend::{Array, ReduceOp, Term, UnaryKind, UnaryOp};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::AxisSet;

fn last_axis(x: &Array<Gpu>) -> AxisSet {
    AxisSet::one(x.rank() - 1)
}

/// The statements that leave the row's maximum in `top`.
fn find_top() -> String {
    format!("var top = element(start, 0u); {} top = greatest(top, thread);", each("top = maximum(top, x);"))
}

fn less_top(x: &Array<Gpu>) -> Result<Array<Gpu>> {
    x.clone().binary(BinaryOp::Sub, x.reduce(ReduceOp::Max, last_axis(x))?)
}

pub(super) fn forward([x]: &[&Array<Gpu>; 1]) -> Result<Array<Gpu>> {
    if !rows::fit(x) {
        let weights = less_top(x)?.unary(UnaryOp::Exp)?;
        return (Term::of(&weights) / Term::of(&weights).sum(last_axis(x))).0;
    }
    by_rows(x, |shader| {
        let weight = shader.kernel(UnaryKind::Exp, "keep(x - top)");
        let add_up = each(&format!("total += {weight};"));
        let prepare =
            format!("{} var total = 0.0; {add_up} let scale = 1.0 / sum(total, thread);", find_top());
        Ok([prepare, format!("{weight} * scale")])
    })
}

/// The weights of 1 are counted apart, since they would round away the digits of the others.
pub(super) fn log_forward([x]: &[&Array<Gpu>; 1]) -> Result<Array<Gpu>> {
    if !rows::fit(x) {
        let shifted = less_top(x)?;
        let is_top = Term::of(&shifted).equal(0.0).0?;
        let ones = Term(is_top.clone().cast(x.dtype)).sum(last_axis(x));
        let rest = Term::of(&shifted).unary(UnaryOp::Exp).unless(Term::new(is_top), 0.0).sum(last_axis(x));
        return (Term::new(shifted) - (ones - 1.0 + rest).unary(UnaryOp::Ln1p)).0;
    }
    by_rows(x, |shader| {
        let weight = shader.kernel(UnaryKind::Exp, "keep(x - top)");
        let add_up =
            each(&format!("if equal(keep(x - top), 0.0) {{ ones += 1.0; }} else {{ rest += {weight}; }}"));
        let prepare = format!(
            "{} var ones = 0.0; var rest = 0.0; {add_up}
            ones = sum(ones, thread); rest = sum(rest, thread);
            let log_total = {};",
            find_top(),
            shader.kernel(UnaryKind::Ln1p, "keep(ones - 1.0) + rest")
        );
        Ok([prepare, "keep(x - top) - log_total".to_owned()])
    })
}

/// The sum of each row's terms, repeated along the row. `term` takes the names of an element of each input.
fn row_sums(inputs: &[&Array<Gpu>; 2], term: fn(&str, &str) -> String) -> Result<Array<Gpu>> {
    let sums = reduce::fold(BinaryOp::Add, inputs, last_axis(inputs[0]), DType::F32, &|shader, values| {
        shader.value(term(&values[0], &values[1]))
    });
    sums?.broadcast(inputs[0].dims())
}

pub(super) fn backward(&[g, y]: &[&Array<Gpu>; 2]) -> Result<Array<Gpu>> {
    let expected = |of| row_sums(&[of, y], |g, y| format!("times({g}, {y})"));
    let gaps = g.clone().binary(BinaryOp::Sub, expected(g)?)?;
    elementwise::map(&[&gaps, &expected(&gaps)?, y], DType::F32, &|shader, values| {
        shader.value(format_args!("times(keep({} - {}), {})", values[0], values[1], values[2]))
    })
}

pub(super) fn log_backward(&[g, y]: &[&Array<Gpu>; 2]) -> Result<Array<Gpu>> {
    /// True of at most one `y` in a row.
    fn dominant(y: &str) -> String {
        format!("less(-0.5, {y})")
    }
    let total = g.reduce(ReduceOp::Sum, last_axis(g))?.broadcast(g.dims())?;
    let others = row_sums(&[g, y], |g, y| format!("select({g}, 0.0, {})", dominant(y)))?;
    let spread = elementwise::map(&[&total, &others, y], DType::F32, &|shader, values| {
        let (y, share) = (&values[2], shader.kernel(UnaryKind::Exp, &values[2]));
        shader.value(format_args!("times({share}, select({}, {}, {}))", values[0], values[1], dominant(y)))
    })?;
    elementwise::map(&[g, y, &spread], DType::F32, &|shader, values| {
        let (y, rest) = (&values[1], shader.kernel(UnaryKind::ExpM1, &values[1]));
        shader.value(format_args!(
            "times({}, select(1.0, -{rest}, {})) - {}",
            values[0],
            dominant(y),
            values[2]
        ))
    })
}
