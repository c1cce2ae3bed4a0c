//! `rearrange!`: a reshape into the named axes, a permutation, and a reshape into the result's.

use smallvec::SmallVec;

use super::{elided, explained};
use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Report, Result, ensure};
use crate::shape::notation::Marker;
use crate::shape::{Pattern, Shape};
use crate::storage::{Dims, Layout, View, count};
use crate::tensor::Tensor;

/// Splits, reorders and merges axes, as a pattern in the notation of einops says.
///
/// | in the pattern | meaning |
/// |---|---|
/// | `batch` | One axis. Each name stands once on each side of `->` |
/// | `(h d)` | One axis that is the product of these, the last varying fastest |
/// | `1` or `()` | An axis of length 1, dropped on the left and made on the right |
/// | `...` | All the axes that are not listed; on the right, `(...)` merges them |
///
/// The tensor is only borrowed. After it come lengths, for all but one of the names in each group on the left:
/// `h = 12`, `h = {N}` for a constant, a [`Length`](crate::Length), or a `usize`, which gives `Dyn`.
///
/// An axis that only moves keeps its type. A computed length is static if it and those that it comes from are on
/// the [table of computed lengths](crate::manual::shapes#computed-lengths), and otherwise `Dyn`, so generic
/// code needs no bound. `cargo check` compares lengths on the table, and `cargo build` other static ones. The
/// result shares the buffer unless no strides can express it.
///
/// # Panics
///
/// If a rank or lengths known only at run time do not fit the pattern.
/// [`try_rearrange!`](crate::try_rearrange) returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// axes!(Batch, Seq);
/// let x = Tensor::<f32, _>::zeros(shape![Batch = 2, Seq = 5, 384]);
/// let heads: Tensor<f32, shape![Batch, 12, Seq, 32]> = rearrange!("b s (h d) -> b h s d", &x, h = 12);
/// assert_eq!(heads.dims(), [2, 12, 5, 32]);
/// assert_eq!(rearrange!("r c -> (c r)", tensor![[1, 2], [3, 4]]), tensor![1, 3, 2, 4]);
/// ```
#[macro_export]
macro_rules! rearrange {
    ($($arguments:tt)*) => {
        $crate::__private::notation::or_panic($crate::__private::rearrange!($crate $($arguments)*))
    };
}

/// As [`rearrange!`](crate::rearrange), but returns an [`Error`](crate::Error) where that panics.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x = Tensor::<f32, _>::ones([7]);
/// assert_eq!(
///     try_rearrange!("(r c) -> r c", &x, c = 2).unwrap_err().to_string(),
///     "rearrange: \"(r c) -> r c\" on shape [7]: an axis of 7 does not divide by c = 2"
/// );
/// ```
#[macro_export]
macro_rules! try_rearrange {
    ($($arguments:tt)*) => { $crate::__private::rearrange!($crate $($arguments)*) };
}

/// A pattern that the macro has checked.
pub struct Sides {
    pub text: &'static str,
    pub input: &'static [Item],
    pub output: &'static [Item],
}

pub enum Item {
    /// `...` outside parentheses.
    Rest,
    /// The factors of one axis, among which `ELLIPSIS` may be.
    Group(&'static [&'static str]),
}

/// The name of each axis that `...` stands for.
const ELLIPSIS: &str = "...";

/// A name and its length.
type Factor = (&'static str, usize);

/// The operand, taken before the lengths are evaluated.
pub struct Subject<T: Element, S: Shape, B: Backend>(Tensor<T, S, B>);

impl<T: Element, S: Shape, B: Backend> Subject<T, S, B> {
    pub fn new(x: &Tensor<T, S, B>) -> (Self, Marker<S>) {
        (Self(x.clone()), Marker::NEW)
    }

    pub fn rearrange<O: Shape>(
        self,
        sides: &Sides,
        given: &[Factor],
        _: Marker<O>,
    ) -> Result<Tensor<T, O, B>> {
        if const { Tensor::<T, S, B>::INLINE && Tensor::<T, O, B>::INLINE } {
            let [apart, order, _] = explained_plan(S::DIMS, sides, given, O::PATTERN).in_op("rearrange")?;
            let elements = self.0.inline_elements();
            return Tensor::fixed_with(|results| permute_into(elements, &apart, &order, results));
        }
        Tensor::finish("rearrange", rearrange(self.0.into_array(), sides, given, O::PATTERN))
    }
}

/// The factors of an axis of length `len`, of which at most one is not `given`.
fn split(len: usize, group: &[&'static str], given: &[Factor]) -> Result<impl Iterator<Item = Factor>> {
    let find = |name: &&str| given.iter().copied().find(|(given, _)| given == name);
    let known = || group.iter().filter_map(find);
    let listed = || known().map(|(name, len)| format!("{name} = {len}")).collect::<Vec<_>>().join(" times ");
    let product = count(&known().map(|(_, len)| len).collect::<Dims>())?;
    if group.is_empty() {
        ensure!(len == 1, Shape, "an axis of {len} does not match 1");
    } else if let Some(name) = group.iter().find(|name| find(name).is_none()) {
        ensure!(len.is_multiple_of(product), Shape, "an axis of {len} does not divide by {}", listed());
        ensure!(product != 0, Shape, "{} leaves the length of `{name}` open", listed());
    } else {
        ensure!(len == product, Shape, "an axis of {len} does not match {}", listed());
    }
    Ok(group.iter().map(move |name| find(name).unwrap_or_else(|| (name, len / product))))
}

/// The lengths of all the factors, their order in the result, and the result's lengths.
fn plan(source: &[usize], sides: &Sides, given: &[Factor], result: Pattern) -> Result<[Dims; 3]> {
    let rest =
        elided(source, sides.input.len(), sides.input.iter().position(|item| matches!(item, Item::Rest)))?;
    let (mut factors, mut lengths) = (SmallVec::<[Factor; 8]>::new(), source.iter().copied());
    for item in sides.input {
        match item {
            Item::Rest => factors.extend(lengths.by_ref().take(rest.len()).map(|len| (ELLIPSIS, len))),
            Item::Group(group) => {
                factors.extend(split(lengths.next().expect("the rank fits"), group, given)?)
            }
        }
    }
    let apart: Dims = factors.iter().map(|&(_, len)| len).collect();
    count(&apart)?;

    let (factors, mut order, mut dims) = (&factors, Dims::new(), Dims::new());
    let named = |name: &'static str| (0..factors.len()).filter(move |&axis| factors[axis].0 == name);
    for item in sides.output {
        let start = order.len();
        match item {
            Item::Rest => {
                order.extend(named(ELLIPSIS));
                dims.extend_from_slice(&source[rest.clone()]);
            }
            Item::Group(group) => {
                order.extend(group.iter().copied().flat_map(named));
                dims.push(order[start..].iter().map(|&axis| apart[axis]).product());
            }
        }
    }
    Layout::check_rank(dims.len())?;
    // A `Length` can claim a static axis that it does not have.
    result.check(&dims)?;
    Ok([apart, order, dims])
}

fn explained_plan(source: &[usize], sides: &Sides, given: &[Factor], result: Pattern) -> Result<[Dims; 3]> {
    plan(source, sides, given, result).map_err(|error| explained(&error, sides.text, &[source]))
}

/// Copies the row-major elements of the shape `dims`, with its axes in a new order.
fn permute_into<T: Element>(elements: &[T], dims: &[usize], order: &[usize], results: &mut [T]) {
    let positions = Layout::row_major(dims, 0).view(View::Permute(order)).offsets();
    results.iter_mut().zip(positions).for_each(|(result, position)| result.clone_from(&elements[position]));
}

fn rearrange<B: Backend>(x: Array<B>, sides: &Sides, given: &[Factor], result: Pattern) -> Result<Array<B>> {
    let [apart, order, dims] = explained_plan(x.dims(), sides, given, result)?;
    x.reshape(&apart)?.permute(&order).reshape(&dims)
}
