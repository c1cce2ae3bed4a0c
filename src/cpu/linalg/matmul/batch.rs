//! A batch of products of one shape.

use crate::backend::{Array, Cpu};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::threads::Units;
use crate::error::Result;
use crate::storage::Output;
use crate::storage::nest::{Nest, Positions};

/// Appends the product of two matrices, neither of them empty, in row-major order.
pub(super) type Product = fn(Matrix<'_>, Matrix<'_>, &mut Output<'_>) -> Result<()>;

/// Some of a batch's products: the first pair, and where each pair starts.
pub(super) struct Pairs<'a> {
    pub(super) a: Matrix<'a>,
    pub(super) b: Matrix<'a>,
    pub(super) offsets: Positions<'a>,
}

pub(super) struct Batch<'a> {
    /// The first pair. The others differ from it only in their offsets.
    pub(super) a: Matrix<'a>,
    pub(super) b: Matrix<'a>,
    offsets: Nest,
}

impl<'a> Batch<'a> {
    pub(super) fn new(a: &'a Array<Cpu>, b: &'a Array<Cpu>) -> Self {
        let mut offsets = Nest::new(&[&a.layout, &b.layout], 0..a.rank() - 2);
        let (mut a, b) = (Matrix::last_axes(a), Matrix::last_axes(b));
        // Matrices that share one right-hand side are the rows of a single taller product.
        while let Some(axis) = offsets.axes.last().filter(|axis| axis.strides[1] == 0) {
            let Some(taller) = a.stacked(axis.len, axis.strides[0]) else { break };
            a = taller;
            offsets.axes.pop();
        }
        Self { a, b, offsets }
    }

    pub(super) fn len(&self) -> usize {
        self.offsets.len()
    }

    pub(super) fn pair(&self, index: usize) -> [Matrix<'a>; 2] {
        let at = self.offsets.positions(index..index + 1).next().expect("the range is not empty");
        [self.a.at(at[0]), self.b.at(at[1])]
    }

    /// The work in all the products.
    pub(super) fn work(&self) -> usize {
        work(self.a, self.b).saturating_mul(self.len())
    }

    /// Appends the results of `products` on runs of pairs.
    pub(super) fn map_runs(
        &self,
        products: fn(Pairs<'_>, &mut Output<'_>),
        output: &mut Output<'_>,
    ) -> Result<()> {
        let &Self { a, b, ref offsets } = self;
        Units { count: self.len(), len: a.rows * b.columns, work: self.work() }.fill(
            output,
            &|range, output| {
                products(Pairs { a, b, offsets: offsets.positions(range) }, output);
                Ok(())
            },
        )
    }

    /// Appends the results of `product` on each pair.
    pub(super) fn map(&self, product: Product, output: &mut Output<'_>) -> Result<()> {
        let Self { a, b, offsets } = self;
        Units { count: self.len(), len: a.rows * b.columns, work: self.work() }.fill(
            output,
            &|range, output| {
                offsets.positions(range).try_for_each(|at| product(a.at(at[0]), b.at(at[1]), output))
            },
        )
    }
}

/// The work in a product, counted in `f32` additions: its multiplications, or else reading its operands.
pub(super) fn work(a: Matrix<'_>, b: Matrix<'_>) -> usize {
    let (results, depth, dtype) = (a.rows * b.columns, a.columns, a.values.dtype().working());
    let weight = dtype.element_size() * if dtype.is_complex() { 2 } else { 1 };
    let multiplications = results.saturating_mul(depth) / 32 * weight;
    multiplications.max((a.rows + b.columns).saturating_mul(depth) / 2)
}
