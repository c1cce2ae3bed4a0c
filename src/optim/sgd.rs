//! Stochastic gradient descent.

use super::method::Method;
use super::optimizer::Optimizer;
use crate::data::MapTensors;

/// Marks the optimiser that has `momentum`.
pub struct SgdMethod;

/// Stochastic gradient descent, as in PyTorch. Its weight decay is added to the gradient. [`Optimizer`] has the methods that all
/// optimisers share.
///
/// # Examples
///
/// ```
/// use tenshape::{optim::Sgd, prelude::*};
///
/// let mut x = tensor![0.0];
/// let mut sgd = Sgd::new(&x, 1.0).momentum(0.5);
/// sgd.step(&mut x, &tensor![2.0]);
/// sgd.step(&mut x, &tensor![2.0]);
/// assert_eq!(x, tensor![-2.0 - 3.0]);
/// ```
#[doc(alias = "SGD")]
pub type Sgd<P> = Optimizer<SgdMethod, P>;

impl<P> Optimizer<SgdMethod, P> {
    /// Returns an optimiser for the parameters of `model`, with no momentum and no weight decay.
    #[must_use]
    #[rustfmt::skip] // An error quotes the bound and the name, which so take one line.
    pub fn new(model: &P, learning_rate: f64) -> Self where P: MapTensors {
        Self::of(model, Method::Sgd { momentum: 0.0, nesterov: false }, learning_rate, 0.0)
    }
}

impl<P: MapTensors> Optimizer<SgdMethod, P> {
    /// Sets the momentum: each step's direction is the gradient, plus this share of the direction before.
    #[must_use]
    pub fn momentum(mut self, momentum: f64) -> Self {
        if let Method::Sgd { momentum: own, .. } = &mut self.state_mut().method {
            *own = momentum;
        }
        self
    }

    /// Takes Nesterov's form of the [momentum](Self::momentum), which must then be set.
    #[must_use]
    pub fn nesterov(mut self) -> Self {
        if let Method::Sgd { nesterov, .. } = &mut self.state_mut().method {
            *nesterov = true;
        }
        self
    }
}
