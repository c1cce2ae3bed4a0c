//! Whether a model is being trained or used.

#[cfg(feature = "rand")]
use crate::{Backend, Float, Generator, Real, Result, Shape, Tensor, error::fallible};

/// Whether a model is being trained or evaluated. It takes the place of PyTorch's `model.train()` and `model.eval()`: a
/// model's `forward` takes a mode, and passes it to the layers that differ between the two.
///
/// [The manual](crate::manual::layers#training-and-evaluation) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Batch normalisation uses the batch's statistics and updates its running ones, and dropout drops.
    Train,
    /// Batch normalisation uses its running statistics, and dropout does nothing.
    Eval,
}

#[cfg(feature = "rand")]
impl Mode {
    /// Returns [`x.dropout(p, generator)`](Tensor::dropout) in training. In evaluation it returns `x`, and draws nothing. It
    /// needs the feature `rand`.
    ///
    /// # Panics
    ///
    /// In training, if `p` is not from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{nn::Mode, prelude::*};
    ///
    /// let (x, generator) = (tensor![1.0, 2.0], &mut Generator::new(0));
    /// assert_eq!(Mode::Train.dropout(&x, 1.0, generator), tensor![0.0, 0.0]);
    /// assert_eq!(Mode::Eval.dropout(&x, 1.0, generator), x);
    /// ```
    #[fallible]
    pub fn dropout<T: Float, S: Shape, B: Backend>(
        self,
        x: &Tensor<T, S, B>,
        p: impl Real,
        generator: &mut Generator,
    ) -> Result<Tensor<T, S, B>> {
        match self {
            Self::Train => x.try_dropout(p, generator),
            Self::Eval => Ok(x.clone()),
        }
    }
}
