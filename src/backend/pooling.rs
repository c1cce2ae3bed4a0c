//! Pooling, and its gradients.

use super::window::WindowAxes;

/// For each axis, how much of the padding before and after the input counts towards a mean's divisor.
pub type Counted = [(usize, usize); 3];

/// `x` and `h` have the shape `[batch, channels, input lengths..]`, and `y` and `g` have `[batch, channels, output lengths..]`.
///
/// The operands have any strides and may be empty. They are floats, except that `Max` takes any real dtype. The result has the
/// first operand's dtype, and its channels may be its innermost axis.
///
/// A window's *winner* is its last NaN, or else the first of its greatest elements, in row-major order. A window that holds
/// only padding has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolOp {
    /// `[x]` gives `[y]`: each window's winner, or else the least value of the dtype.
    Max(WindowAxes),
    /// `[g, x]` gives the gradient by `x`: each element of `g` is added at its window's winner.
    MaxBackward(WindowAxes),
    /// `[h, x]` gives the element of `h` at each window's winner, or else zero. It is the transpose of `MaxBackward`.
    AtMax(WindowAxes),
    /// `[x]` gives `[y]`: each window's sum, divided by the number of its taps that count, or by 1 if none does.
    Mean(WindowAxes, Counted),
    /// `[g]` gives the gradient by `x`. It is the transpose of `Mean`.
    MeanBackward(WindowAxes, Counted),
}

impl PoolOp {
    /// The shape of the result, from that of any operand.
    pub(crate) fn result_dims(&self, operand: &[usize]) -> [usize; 5] {
        let [depth, height, width] = match self {
            Self::Max(axes) | Self::AtMax(axes) | Self::Mean(axes, _) => axes.map(|axis| axis.output),
            Self::MaxBackward(axes) | Self::MeanBackward(axes, _) => axes.map(|axis| axis.input),
        };
        [operand[0], operand[1], depth, height, width]
    }
}
