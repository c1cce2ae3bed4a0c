//! Sums of products over labelled axes, lowered to `matmul`.

use smallvec::SmallVec;

use crate::backend::{Array, Backend, ReduceOp};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::ops::arrange::diagonal::diagonal;
use crate::ops::linalg::product::factors;
use crate::storage::{AxisSet, Dims};

/// An axis of a sum. Those with the same `id` have the same length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub id: usize,
    pub len: usize,
}

pub type Labels = SmallVec<[Label; 6]>;

/// An array with a label for each axis.
pub struct Term<B: Backend> {
    pub array: Array<B>,
    pub labels: Labels,
}

pub fn lengths(labels: &[Label]) -> Dims {
    labels.iter().map(|label| label.len).collect()
}

fn those(labels: &[Label], test: impl Fn(&Label) -> bool) -> Labels {
    labels.iter().copied().filter(test).collect()
}

/// The element count, which in an order not taken may be far too large for memory.
fn size(labels: &[Label]) -> usize {
    labels.iter().fold(1, |size, label| size.saturating_mul(label.len))
}

fn union(a: &[Label], b: &[Label]) -> Labels {
    a.iter().copied().chain(those(b, |label| !a.contains(label))).collect()
}

impl<B: Backend> Term<B> {
    /// Puts the axes in the order of `labels`, which holds all of this term's.
    fn ordered(self, labels: &[Label]) -> Array<B> {
        let position = |label| self.labels.iter().position(|own| own == label);
        self.array.permute(&labels.iter().filter_map(position).collect::<Dims>())
    }

    /// As `ordered`, with an axis of length 1 for each of the other labels.
    fn aligned(self, labels: &[Label]) -> Result<Array<B>> {
        let len = |label: &Label| if self.labels.contains(label) { label.len } else { 1 };
        let dims: Dims = labels.iter().map(len).collect();
        self.ordered(labels).reshape(&dims)
    }

    /// Takes diagonals until no label is repeated.
    fn distinct(self) -> Result<Self> {
        let Self { mut array, mut labels } = self;
        let twins = |labels: &Labels| {
            let mut pairs =
                (0..labels.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
            pairs.find(|&(first, second)| labels[first] == labels[second])
        };
        while let Some((first, second)) = twins(&labels) {
            let last = labels.len() - 1;
            array = diagonal(array.move_axis(second, last).move_axis(first, last), 0)?;
            let label = labels.remove(second);
            labels.remove(first);
            labels.push(label);
        }
        Ok(Self { array, labels })
    }

    /// Sums over the labels that are not `needed`.
    fn summed(self, needed: &[Label], dtype: DType) -> Result<Self> {
        let axes: AxisSet =
            (0..self.labels.len()).filter(|&axis| !needed.contains(&self.labels[axis])).collect();
        if axes == AxisSet::EMPTY {
            return Ok(self);
        }
        let array = if self.array.dtype.working() == dtype { self.array } else { self.array.cast(dtype)? };
        let array = array.reduce(ReduceOp::Sum, axes)?.squeeze(axes).cast(dtype)?;
        Ok(Self { array, labels: those(&self.labels, |label| needed.contains(label)) })
    }

    /// Multiplies, and sums over the shared labels that are not `needed`.
    fn times(self, other: Self, needed: &[Label], dtype: DType) -> Result<Self> {
        let (a, b) = (&self.labels, &other.labels);
        let batch = those(a, |label| b.contains(label) && needed.contains(label));
        let inner = those(a, |label| !needed.contains(label));
        let (rows, columns) = (those(a, |label| !b.contains(label)), those(b, |label| !a.contains(label)));

        // With no sum, or a batch of products that are one number each, `matmul` would be all overhead. The exception
        // is the CPU's kernel for the dot products of contiguous rows.
        let has_rows = |term: &Self| {
            let stride = term
                .labels
                .iter()
                .position(|label| inner[..] == [*label])
                .map(|axis| term.array.layout.strides[axis]);
            B::HOST.is_some()
                && term.array.dtype == dtype
                && dtype.is_float()
                && stride == Some(1)
                && size(&inner) > 4
        };
        let is_dots = rows.is_empty() && columns.is_empty() && !batch.is_empty();
        if inner.is_empty() || is_dots && !(has_rows(&self) && has_rows(&other)) {
            let labels = if a.len() >= b.len() { union(a, b) } else { union(b, a) };
            let (a, b) = (self.aligned(&labels)?.cast(dtype)?, other.aligned(&labels)?.cast(dtype)?);
            return Self { array: a.binary(BinaryOp::Mul, b)?, labels }.summed(needed, dtype);
        }
        // The batch axes stay apart, since merging them could need a copy.
        let matrices = |term: Self, rows: &[Label], columns: &[Label]| {
            let mut dims = lengths(&batch);
            dims.extend([size(rows), size(columns)]);
            term.ordered(&[&batch, rows, columns].concat()).reshape(&dims)
        };
        let [a, b] = factors([matrices(self, &rows, &inner)?, matrices(other, &inner, &columns)?], dtype)?;
        let product = B::matmul(&a, &b)?;
        let labels: Labels = [batch, rows, columns].into_iter().flatten().collect();
        Ok(Self { array: product.reshape(&lengths(&labels))?, labels })
    }
}

/// The labels of the output, and of the terms at positions other than `except`.
fn needed<B: Backend>(terms: &[Term<B>], except: &[usize], output: &[Label]) -> Labels {
    let others = terms.iter().enumerate().filter(|(position, _)| !except.contains(position));
    others.fold(Labels::from_slice(output), |all, (_, term)| union(&all, &term.labels))
}

/// The two terms to multiply next: of those that share a label, the ones that take the fewest multiplications,
/// and then those with the smallest result.
fn cheapest_pair<B: Backend>(terms: &[Term<B>], output: &[Label]) -> Option<[usize; 2]> {
    let pairs = (0..terms.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    pairs.min_by_key(|pair| {
        let [a, b] = pair.map(|position| &terms[position].labels);
        let (all, needed) = (union(a, b), needed(terms, pair, output));
        (all.len() == a.len() + b.len(), size(&all), size(&those(&all, |label| needed.contains(label))))
    })
}

/// Sums the product of one or more terms, none of them empty, over every label that is not in `output`. Any
/// arithmetic is in `dtype`, which the terms have unless they are in half precision.
pub fn contract<B: Backend>(terms: Vec<Term<B>>, output: &[Label], dtype: DType) -> Result<Array<B>> {
    let mut terms: Vec<_> = terms.into_iter().map(Term::distinct).collect::<Result<_>>()?;
    for position in 0..terms.len() {
        let needed = needed(&terms, &[position], output);
        let term = terms.remove(position).summed(&needed, dtype)?;
        terms.insert(position, term);
    }
    while let Some([first, second]) = cheapest_pair(&terms, output) {
        let (b, a) = (terms.remove(second), terms.remove(first));
        let product = a.times(b, &needed(&terms, &[], output), dtype)?;
        terms.insert(first, product);
    }
    Ok(terms.swap_remove(0).ordered(output))
}
