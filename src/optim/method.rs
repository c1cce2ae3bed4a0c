//! The settings of each optimiser, and what they mean for one step.

use crate::backend::descent::{Descent, Direction};
use crate::error::{Result, ensure};

/// All but the learning rate and the weight decay.
#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    Sgd {
        momentum: f64,
        nesterov: bool,
    },
    /// With `decoupled`, the decay shrinks the weight, and does not join the gradient.
    Adam {
        betas: [f64; 2],
        eps: f64,
        decoupled: bool,
    },
}

pub(super) fn check_not_negative(name: &str, value: f64) -> Result<()> {
    ensure!(
        value.is_finite() && value >= 0.0,
        Value,
        "`{name}` must be finite and not negative, but is {value}"
    );
    Ok(())
}

impl Method {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sgd { .. } => "Sgd",
            Self::Adam { decoupled: false, .. } => "Adam",
            Self::Adam { decoupled: true, .. } => "AdamW",
        }
    }

    /// PyTorch's names for the tensors that it keeps beside each parameter.
    pub(super) fn state_names(self) -> &'static [&'static str] {
        match self {
            Self::Sgd { momentum: 0.0, .. } => &[],
            Self::Sgd { .. } => &["momentum_buffer"],
            Self::Adam { .. } => &["exp_avg", "exp_avg_sq"],
        }
    }

    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::Sgd { momentum, nesterov } => {
                ensure!(!nesterov || momentum != 0.0, Value, "`nesterov` needs a `momentum`, but that is 0");
                check_not_negative("momentum", momentum)
            }
            Self::Adam { betas: [first, second], eps, .. } => {
                let valid = [first, second].iter().all(|beta| (0.0..1.0).contains(beta));
                ensure!(
                    valid,
                    Value,
                    "`betas` must be at least 0 and less than 1, but are {first} and {second}"
                );
                check_not_negative("eps", eps)
            }
        }
    }

    /// A parameter's step of this `number`, which counts from 1.
    pub(super) fn descent(self, rate: f64, decay: f64, number: usize) -> Descent {
        let plain = Descent { rate, decay, shrink: 1.0, direction: Direction::Gradient };
        match self {
            Self::Sgd { momentum: 0.0, .. } => plain,
            Self::Sgd { momentum, nesterov } => {
                Descent { direction: Direction::Momentum { factor: momentum, nesterov }, ..plain }
            }
            Self::Adam { betas, eps, decoupled } => {
                // The means start at zero, so early on they are too small by these factors.
                let [mean_bias, square_bias] = betas.map(|beta| 1.0 - libm::pow(beta, number as f64));
                let direction = Direction::Adam { betas, correction: square_bias.sqrt().recip(), eps };
                let (decay, shrink) = if decoupled { (0.0, 1.0 - rate * decay) } else { (decay, 1.0) };
                Descent { rate: rate / mean_bias, decay, shrink, direction }
            }
        }
    }
}
