//! One step of an optimiser on one tensor, as the primitive `descend` takes it.

/// With `w` the weight and `g` its gradient plus `decay * w`, the new weight is `shrink * w - rate * direction`.
///
/// The method's state has the weight's shape and working dtype. The parts of a complex number are stepped apart.
#[derive(Clone, Copy, Debug)]
pub struct Descent {
    pub rate: f64,
    pub decay: f64,
    pub shrink: f64,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug)]
pub enum Direction {
    /// `g` itself, with no state.
    Gradient,
    /// The state `[b]` becomes `factor * b + g`. The direction is that `b`, or with `nesterov` it is `g + factor * b`.
    Momentum { factor: f64, nesterov: bool },
    /// The state `[m, v]` has running means of `g` and of its square, which keep the shares `betas` of their old values. The
    /// direction is `m / (sqrt(v) * correction + eps)`.
    Adam { betas: [f64; 2], correction: f64, eps: f64 },
}
