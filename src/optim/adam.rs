//! Adam (Kingma and Ba, 2014) and AdamW (Loshchilov and Hutter, 2017).

use super::method::Method;
use super::optimizer::Optimizer;
use crate::data::MapTensors;

/// Marks the two optimisers that have `betas` and `eps`.
pub struct AdamMethod<const DECOUPLED: bool>;

/// Adam, as in PyTorch. Its weight decay is added to the gradient. [`Optimizer`] has the methods that all optimisers share.
///
/// # Examples
///
/// ```
/// use tenshape::{optim::Adam, prelude::*};
///
/// let mut x = tensor![1.0, 1.0];
/// let mut adam = Adam::new(&x, 0.1).betas(0.5, 0.999);
/// adam.step(&mut x, &tensor![300.0, -0.002]);
/// assert_close!(x, tensor![0.9, 1.1]); // the first step is as long as the rate, whatever the gradient
/// ```
pub type Adam<P> = Optimizer<AdamMethod<false>, P>;

/// AdamW, as in PyTorch. Its weight decay shrinks each parameter directly. [`Optimizer`] has the methods that all optimisers share.
///
/// # Examples
///
/// ```
/// use tenshape::{optim::AdamW, prelude::*};
///
/// let mut x = tensor![1.0];
/// let mut adam = AdamW::new(&x, 0.1).weight_decay(0.5);
/// adam.step(&mut x, &tensor![3.0]);
/// assert_close!(x, tensor![1.0 - 0.05 - 0.1]);
/// ```
pub type AdamW<P> = Optimizer<AdamMethod<true>, P>;

impl<const DECOUPLED: bool, P> Optimizer<AdamMethod<DECOUPLED>, P> {
    /// Returns an optimiser for the parameters of `model`, with PyTorch's defaults.
    #[must_use]
    #[rustfmt::skip] // An error quotes the bound and the name, which so take one line.
    pub fn new(model: &P, learning_rate: f64) -> Self where P: MapTensors {
        let method = Method::Adam { betas: [0.9, 0.999], eps: 1e-8, decoupled: DECOUPLED };
        Self::of(model, method, learning_rate, if DECOUPLED { 0.01 } else { 0.0 })
    }
}

impl<const DECOUPLED: bool, P: MapTensors> Optimizer<AdamMethod<DECOUPLED>, P> {
    /// Sets how much of its old value the running mean of the gradient keeps at each step, and that of its square. They start at
    /// 0.9 and 0.999.
    #[must_use]
    pub fn betas(mut self, mean: f64, square: f64) -> Self {
        if let Method::Adam { betas, .. } = &mut self.state_mut().method {
            *betas = [mean, square];
        }
        self
    }

    /// Sets what is added to the root of the mean square, before it divides the mean. It starts at 1e-8.
    #[must_use]
    pub fn eps(mut self, eps: f64) -> Self {
        if let Method::Adam { eps: own, .. } = &mut self.state_mut().method {
            *own = eps;
        }
        self
    }
}
