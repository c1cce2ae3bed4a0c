//! Normalisation by channel, and its gradients.

use smallvec::smallvec;

use super::fused::operands;
use super::{Array, Backend, FusedOp, Outputs, Statistic, Term};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::storage::{AxisSet, Dims};

/// `x` and `g` have the shape `[batch, channels, ..]`, any strides, and at least one element. The other operands have an
/// element for each channel. All are `f32`, or all `f64`. A result keeps its channels innermost if those of `x` are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChannelNormOp {
    /// `[x, mean, scale, bias]` gives `[(x - mean) * scale + bias]`.
    Affine,
    /// `[g, x, mean, scale]` gives the gradients by `x`, by the scale and by the bias.
    AffineBackward,
    /// `[x, gain, bias]` gives `[y]`. Over the batch, it also gives each channel's mean and unbiased variance, which take
    /// no gradient.
    Normalize { over: Over, eps: f64 },
    /// `[g, x, gain]` gives the gradients by `x`, by the gain and by the bias.
    NormalizeBackward { over: Over, eps: f64 },
}

/// The elements that share a mean and a variance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Over {
    /// All those of one channel.
    Batch,
    /// Those of one sample in a run of channels. This is the number of runs, which divides that of the channels.
    Groups(usize),
}

impl Over {
    /// Lays the elements that share their statistics along the rows of a matrix.
    fn to_rows<B: Backend>(self, x: Array<B>) -> Result<Array<B>> {
        let (rows, x) = match self {
            Self::Batch => (x.dims()[1], x.move_axis(1, 0)),
            Self::Groups(groups) => (x.dims()[0] * groups, x),
        };
        let len = x.len() / rows;
        x.reshape(&[rows, len])
    }

    /// Undoes [`Self::to_rows`].
    fn to_shape<B: Backend>(self, rows: Array<B>, dims: &[usize]) -> Result<Array<B>> {
        if self != Self::Batch {
            return rows.reshape(dims);
        }
        let mut swapped = Dims::from_slice(dims);
        swapped.swap(0, 1);
        Ok(rows.reshape(&swapped)?.move_axis(0, 1))
    }
}

/// A vector with an element for each channel, as it broadcasts against `x`.
pub fn along_channels<B: Backend>(vector: &Array<B>, x: &Array<B>) -> Result<Array<B>> {
    vector.clone().reshape(&other_axes(x).collapse(x.dims()))
}

fn other_axes<B: Backend>(x: &Array<B>) -> AxisSet {
    (0..x.rank()).filter(|&axis| axis != 1).collect()
}

fn channel_totals<B: Backend>(terms: Term<B>) -> Result<Array<B>> {
    let terms = terms.0?;
    Term::of(&terms).sum(other_axes(&terms)).0?.reshape(&[terms.dims()[1]])
}

/// Each op from `layer_norm`'s and from elementwise ones. This serves the GPU, higher derivatives, and on the CPU the
/// values whose squares leave the dtype's range.
pub fn compose<B: Backend>(op: ChannelNormOp, inputs: &[&Array<B>]) -> Result<Outputs<B>> {
    let spread = |vector| Term(along_channels(vector, inputs[0]));
    match op {
        ChannelNormOp::Affine => {
            let &[x, mean, scale, bias] = operands(inputs);
            Ok(smallvec![((Term::of(x) - spread(mean)) * spread(scale) + spread(bias)).0?])
        }
        ChannelNormOp::AffineBackward => {
            let &[g, x, mean, scale] = operands(inputs);
            let by_scale = channel_totals(Term::of(g).times(Term::of(x) - spread(mean)))?;
            Ok(smallvec![Term::of(g).times(spread(scale)).0?, by_scale, channel_totals(Term::of(g))?])
        }
        ChannelNormOp::Normalize { over, eps } => {
            let &[x, gain, bias] = operands(inputs);
            let rows = over.to_rows(x.clone())?;
            let units = over.to_shape(standardize(&rows, eps)?, x.dims())?;
            let mut results: Outputs<B> = smallvec![(Term::new(units) * spread(gain) + spread(bias)).0?];
            if over == Over::Batch {
                for statistic in [Statistic::Mean, Statistic::Var { ddof: 1 }] {
                    let column = Array::fused(FusedOp::Statistic(statistic, AxisSet::one(1)), &[&rows])?;
                    results.push(column.reshape(gain.dims())?);
                }
            }
            Ok(results)
        }
        ChannelNormOp::NormalizeBackward { over, eps } => {
            let &[g, x, gain] = operands(inputs);
            let (rows, scaled) =
                (over.to_rows(x.clone())?, over.to_rows(Term::of(g).times(spread(gain)).0?)?);
            let by_rows =
                Array::fused(FusedOp::LayerNormBackward { eps }, &[&scaled, &rows, &row_of(1.0, &rows)?])?;
            let units = over.to_shape(standardize(&rows, eps)?, x.dims())?;
            let by_gain = channel_totals(Term::of(g).times(Term::new(units)))?;
            Ok(smallvec![over.to_shape(by_rows, x.dims())?, by_gain, channel_totals(Term::of(g))?])
        }
    }
}

fn row_of<B: Backend>(value: f64, rows: &Array<B>) -> Result<Array<B>> {
    rows.scalar(Scalar::Float(value))?.broadcast(&rows.dims()[1..])
}

fn standardize<B: Backend>(rows: &Array<B>, eps: f64) -> Result<Array<B>> {
    Array::fused(FusedOp::LayerNorm { eps }, &[rows, &row_of(1.0, rows)?, &row_of(0.0, rows)?])
}
