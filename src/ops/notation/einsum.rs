//! `einsum!`: its operands, and the run-time check of their shapes against the pattern.

use std::marker::PhantomData;

use super::contract::{Label, Labels, Term, contract, lengths};
use super::elided;
use crate::backend::{Array, Backend, JoinBackend, Primitives};
use crate::dtype::{DType, Element, Number, Upcast};
use crate::error::{Result, ensure};
use crate::shape::notation::Marker;
use crate::shape::{Pattern, Shape, broadcast_dims, check_broadcast_to};
use crate::storage::{Dims, Layout, count};
use crate::tensor::Tensor;

/// Multiplies tensors and sums over axes, as a pattern in NumPy's notation says.
///
/// The pattern has a letter for each axis of each operand, and after `->` those of the result. Letters that the
/// result lacks are summed over, and one that an operand repeats takes its diagonal. Spaces mean nothing.
///
/// - Without `->`, the result has the letters that occur once, in ASCII order.
/// - `...` stands for the axes that an operand does not list. They broadcast, and are summed over if the result
///   lacks `...`. A letter never stretches: it has one length wherever it stands.
/// - Operands are evaluated once, in order, and only borrowed. Their dtypes [upcast](crate::Upcast); half
///   precision is rounded once, at the end, and integers wrap.
/// - Three or more operands are multiplied pair by pair, the cheapest first, by their lengths at run time.
///
/// The compiler checks the pattern, the ranks and the axes, and infers the result's shape.
///
/// # Panics
///
/// If ranks or lengths known only at run time do not fit the pattern. [`try_einsum!`](crate::try_einsum)
/// returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let a = tensor![[1, 2, 3], [4, 5, 6]];
/// let gram: Tensor<i32, shape![2, 2]> = einsum!("ij,kj->ik", &a, &a);
/// assert_eq!(gram, tensor![[14, 32], [32, 77]]);
/// assert_eq!(einsum!("ii", &gram).item(), 91);
/// assert_eq!(einsum!("...j,j->...", &a, tensor![1.0, 0.0, 0.5]), tensor![2.5, 7.0]);
/// ```
#[macro_export]
macro_rules! einsum {
    ($($arguments:tt)*) => {
        $crate::__private::notation::or_panic($crate::__private::einsum!($crate $($arguments)*))
    };
}

/// As [`einsum!`](crate::einsum), but returns an [`Error`](crate::Error) where that panics.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x = Tensor::<f32, _>::ones([2, 3]);
/// assert_eq!(
///     try_einsum!("ij,jk->ik", &x, &x).unwrap_err().to_string(),
///     "einsum: \"ij,jk->ik\" on shapes [2, 3] and [2, 3]: axis `j` cannot be both 3 and 2"
/// );
/// ```
#[macro_export]
macro_rules! try_einsum {
    ($($arguments:tt)*) => { $crate::__private::einsum!($crate $($arguments)*) };
}

/// A pattern that the macro has checked. Its terms are ASCII letters, with one `.` for `...`.
pub struct Subscripts {
    pub text: &'static str,
    pub inputs: &'static [&'static str],
    pub output: &'static str,
}

/// The operands so far, on the backend where they meet. `T` is their common dtype.
pub struct Operands<T, B: Backend>(Result<Vec<(Array<B>, Pattern)>>, PhantomData<T>);

impl<T: Element, B: Backend> Operands<T, B> {
    pub fn first<S: Shape>(x: &Tensor<T, S, B>) -> (Self, Marker<S>) {
        (Self(Ok(vec![(x.array(), S::PATTERN)]), PhantomData), Marker::NEW)
    }

    pub fn and<V: Element, S: Shape, D: Backend, U, C: Backend>(
        self,
        x: &Tensor<V, S, D>,
    ) -> (Operands<U, C>, Marker<S>)
    where
        T: Upcast<V, Output = U>,
        B: JoinBackend<D, Output = C>,
    {
        (Operands(join(self.0, x.array(), S::PATTERN), PhantomData), Marker::NEW)
    }

    pub fn einsum<O: Shape>(self, subscripts: &Subscripts, _: Marker<O>) -> Result<Tensor<T, O, B>>
    where
        T: Number,
    {
        Tensor::finish("einsum", self.0.and_then(|operands| einsum(subscripts, &operands, T::DTYPE)))
    }
}

fn join<L: JoinBackend<R>, R: Backend>(
    earlier: Result<Vec<(Array<L>, Pattern)>>,
    next: Array<R>,
    pattern: Pattern,
) -> Result<Vec<(Array<L::Output>, Pattern)>> {
    let mut earlier = earlier?.into_iter();
    let (first, of_first) = earlier.next().expect("there is a first operand");
    let [first, next] = L::join(first, next)?;
    let backend = first.backend().clone();
    let others = earlier.map(|(x, pattern)| Ok((<L::Output as Primitives>::receive(&backend, &x)?, pattern)));
    [Ok((first, of_first))].into_iter().chain(others).chain([Ok((next, pattern))]).collect()
}

/// The id of the last axis of `...`, above that of any letter. Those before it count up from here.
const ELIDED: usize = 128;

/// A label for each axis of an operand or of the result, where `...` stands for `elided` axes.
fn ids(term: &str, elided: usize) -> impl Iterator<Item = usize> {
    let range = move |byte: u8| {
        if byte == b'.' { ELIDED..ELIDED + elided } else { byte.into()..usize::from(byte) + 1 }
    };
    term.bytes().flat_map(move |byte| range(byte).rev())
}

/// Checks the shapes, and labels the axes of each operand and then those of the result.
fn label(subscripts: &Subscripts, shapes: &[(&[usize], Pattern)]) -> Result<(Vec<Labels>, Labels)> {
    let (mut inputs, mut letters, mut rests) = (Vec::new(), Labels::new(), Vec::new());
    for (term, &(dims, pattern)) in subscripts.inputs.iter().zip(shapes) {
        let rest = elided(dims, term.len(), term.find('.'))?;
        let labels: Labels = ids(term, rest.len()).zip(dims).map(|(id, &len)| Label { id, len }).collect();
        for &label in labels.iter().filter(|label| label.id < ELIDED) {
            let Label { id, len } =
                letters.iter().copied().find(|known| known.id == label.id).unwrap_or(label);
            ensure!(
                len == label.len,
                Shape,
                "axis `{}` cannot be both {len} and {}",
                id as u8 as char,
                label.len
            );
            letters.push(label);
        }
        rests.push((&dims[rest.clone()], Pattern(pattern.0.map(|axes| &axes[rest]))));
        inputs.push(labels);
    }
    let common =
        rests.iter().try_fold(Dims::new(), |all, &rest| broadcast_dims((&all, Pattern(None)), rest))?;
    rests.iter().try_for_each(|&rest| check_broadcast_to(rest, &common))?;
    letters.extend(ids(".", common.len()).zip(&common).map(|(id, &len)| Label { id, len }));
    let output =
        ids(subscripts.output, common.len()).filter_map(|id| letters.iter().find(|label| label.id == id));
    Ok((inputs, output.copied().collect()))
}

fn evaluate<B: Backend>(
    subscripts: &Subscripts,
    operands: &[(Array<B>, Pattern)],
    dtype: DType,
) -> Result<Array<B>> {
    let shapes: Vec<_> = operands.iter().map(|(x, pattern)| (x.dims(), *pattern)).collect();
    let (inputs, mut output) = label(subscripts, &shapes)?;
    let dims = lengths(&output);
    Layout::check_rank(dims.len())?;
    count(&dims)?;
    if let Some((empty, _)) = operands.iter().find(|(x, _)| x.len() == 0) {
        return empty.clone().cast(dtype)?.zeros(&dims)?.contiguous();
    }
    // An axis of length 1 changes no sum. Leaving it out is also how one under `...` stretches.
    output.retain(|label| label.len != 1);
    let terms = operands.iter().zip(inputs).map(|((x, _), mut labels)| {
        labels.retain(|label| label.len != 1);
        // Half precision is widened where it is used.
        let x = if x.dtype.is_half() && dtype.is_float() { x.clone() } else { x.clone().cast(dtype)? };
        Ok(Term { array: x.reshape(&lengths(&labels))?, labels })
    });
    contract(terms.collect::<Result<_>>()?, &output, dtype.working())?.cast(dtype)?.reshape(&dims)?.compact()
}

fn einsum<B: Backend>(
    subscripts: &Subscripts,
    operands: &[(Array<B>, Pattern)],
    dtype: DType,
) -> Result<Array<B>> {
    evaluate(subscripts, operands, dtype).map_err(|error| {
        let shapes: Vec<_> = operands.iter().map(|(x, _)| x.dims()).collect();
        super::explained(&error, subscripts.text, &shapes)
    })
}
