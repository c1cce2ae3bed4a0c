//! Convolution and its two gradients, which are the three ways to contract one trilinear form.

use super::window::WindowAxes;

/// The sizes of a convolution, but for its batch and channels.
///
/// Its three arrays have rank 5:
///
/// | array | shape |
/// |---|---|
/// | `x` | `[batch, groups * inputs, input lengths..]` |
/// | `w` | `[groups * outputs, inputs, sizes..]` |
/// | `y` | `[batch, groups * outputs, output lengths..]` |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Convolution {
    pub axes: WindowAxes,
    pub groups: usize,
}

/// Each op finds one array of a [`Convolution`] from the other two.
///
/// The operands have any strides and one dtype of numbers, which the result keeps. Any of them may be empty. A bias is
/// a vector, with an element for each channel of the result. The result's channels may be its innermost axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConvolutionOp {
    /// `[x, w]` or `[x, w, bias]` gives `[y]`.
    Forward(Finish),
    /// `[y, w]` or `[y, w, bias]` gives `[x]`: a transposed convolution, and the gradient by the input.
    Transposed(Finish),
    /// `[x, y]` gives `[w]`: the gradient by the weight.
    ByWeight,
}

/// What is applied to each result after its bias.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finish {
    Identity,
    /// Only for real dtypes.
    Relu,
}

impl Convolution {
    /// The shape of the result of `op`, given those of its first two operands.
    pub(crate) fn result_dims(&self, op: ConvolutionOp, [first, second]: [&[usize]; 2]) -> [usize; 5] {
        let (leading, lens) = match op {
            ConvolutionOp::Forward(_) => ([first[0], second[0]], self.axes.map(|axis| axis.output)),
            ConvolutionOp::Transposed(_) => {
                ([first[0], second[1] * self.groups], self.axes.map(|axis| axis.input))
            }
            ConvolutionOp::ByWeight => ([second[1], first[1] / self.groups], self.axes.map(|axis| axis.size)),
        };
        [leading[0], leading[1], lens[0], lens[1], lens[2]]
    }
}

impl ConvolutionOp {
    /// The same op with no activation.
    pub(crate) fn unfinished(self) -> Self {
        match self {
            Self::Forward(_) => Self::Forward(Finish::Identity),
            Self::Transposed(_) => Self::Transposed(Finish::Identity),
            Self::ByWeight => self,
        }
    }
}
