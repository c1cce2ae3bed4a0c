//! One workload in both libraries: their inputs, their results and their timed loops.

use std::hint::black_box;
use std::time::Duration;

use nalgebra::{RealField, SMatrix};
use tenshape::prelude::*;

use crate::timing::best_of;

pub struct Pair {
    pub work: &'static str,
    pub size: usize,
    /// tenshape, and then nalgebra.
    pub sides: [Side; 2],
}

pub struct Side {
    /// The result's elements, in row-major order.
    pub values: Vec<f64>,
    /// Repeats the work for about the given time, and returns the seconds of its best call.
    pub time: Box<dyn FnMut(Duration) -> f64>,
}

impl Side {
    /// Times `work`, whose inputs the optimiser cannot see. `read` gives the part of its result that is compared.
    pub fn new<I: 'static, R, V: Values>(
        inputs: I,
        work: impl Fn(&I) -> R + 'static,
        read: impl FnOnce(R) -> V,
    ) -> Self {
        let values = read(work(&inputs)).values();
        Self { values, time: Box::new(move |length| best_of(length, || work(black_box(&inputs)))) }
    }
}

/// A dtype of both libraries.
pub trait Scalar: Float + RealField {}

impl<T: Float + RealField> Scalar for T {}

pub trait Values {
    fn values(&self) -> Vec<f64>;
}

impl<T: Scalar, S: Shape> Values for Tensor<T, S> {
    fn values(&self) -> Vec<f64> {
        self.cast().to_vec()
    }
}

impl<T: Scalar, const R: usize, const C: usize> Values for SMatrix<T, R, C> {
    fn values(&self) -> Vec<f64> {
        matrix(self).values()
    }
}

impl<A: Values, B: Values> Values for (A, B) {
    fn values(&self) -> Vec<f64> {
        [self.0.values(), self.1.values()].concat()
    }
}

/// A matrix of seeded elements from -1 to 1.
pub fn random<T: Scalar, const R: usize, const C: usize>(seed: u64) -> SMatrix<T, R, C> {
    let mut rng = fastrand::Rng::with_seed(seed);
    SMatrix::from_fn(|_, _| nalgebra::convert(2.0 * rng.f64() - 1.0))
}

/// A symmetric positive definite matrix that is well conditioned.
pub fn definite<T: Scalar, const N: usize>(seed: u64) -> SMatrix<T, N, N> {
    let root = random::<T, N, N>(seed);
    root * root.transpose() + SMatrix::identity()
}

pub fn matrix<T: Scalar, const R: usize, const C: usize>(
    x: &SMatrix<T, R, C>,
) -> Tensor<T, shape![{ R }, { C }]> {
    Tensor::from_fn(shape![{ R }, { C }], |[i, j]| x[(i, j)])
}

pub fn vector<T: Scalar, const N: usize>(x: &SMatrix<T, N, 1>) -> Tensor<T, shape![{ N }]> {
    Tensor::from_fn(shape![{ N }], |[i]| x[i])
}
