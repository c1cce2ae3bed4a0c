//! The Adam optimiser (Kingma and Ba, 2014), for any container of `f32` tensors.

use tenshape::prelude::*;

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// The running means of the gradient and of its square have the type of the parameters.
pub struct Adam<P> {
    rate: f32,
    steps: i32,
    mean: P,
    square: P,
}

impl<P: MapTensors> Adam<P> {
    pub fn new(params: &P, rate: f32) -> Self {
        let zeros = || params.map_tensors::<f32>(|p| p.zeros_like());
        Self { rate, steps: 0, mean: zeros(), square: zeros() }
    }

    pub fn step(&mut self, params: &P, grads: &P) -> P {
        self.steps += 1;
        self.mean = self
            .mean
            .zip_tensors::<f32>(grads, |m, g| (m.lazy() * BETA_1 + g.lazy() * (1.0 - BETA_1)).eval());
        self.square = (self.square).zip_tensors::<f32>(grads, |v, g| {
            (v.lazy() * BETA_2 + g.lazy().square() * (1.0 - BETA_2)).eval()
        });
        // The means start at zero, so early on they are too small by these factors.
        let (short_1, short_2) = (1.0 - BETA_1.powi(self.steps), 1.0 - BETA_2.powi(self.steps));
        let (rate, epsilon) = (self.rate * short_2.sqrt() / short_1, EPSILON * short_2.sqrt());
        let change = self
            .mean
            .zip_tensors::<f32>(&self.square, |m, v| (m.lazy() * rate / (v.lazy().sqrt() + epsilon)).eval());
        params.zip_tensors::<f32>(&change, |p, change| p - change)
    }
}
