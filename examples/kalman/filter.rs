//! An extended Kalman filter, over any numbers of states and measurements.

use tenshape::prelude::*;
use tenshape::value_and_jacobian;

pub type Vector<N, B = Cpu> = Tensor<f64, (N,), B>;
pub type Matrix<M, N> = Tensor<f64, (M, N)>;

pub struct Filter<N: Dim> {
    pub state: Vector<N>,
    pub covariance: Matrix<N, N>,
}

impl<N: Dim> Filter<N> {
    /// Moves the estimate one step on. `noise` is the covariance of what `motion` leaves out.
    pub fn predict(&mut self, motion: impl Fn(&Vector<N, Grad>) -> Vector<N, Grad>, noise: &Matrix<N, N>) {
        let (state, f) = value_and_jacobian(&self.state, motion);
        self.state = state;
        self.covariance = f.matmul(&self.covariance).matmul(&f.transpose()) + noise;
    }

    /// Corrects the estimate with a measurement, which is `sensor` of the true state plus noise of covariance `noise`.
    /// It fails, and changes nothing, if the covariance of the residual is not positive definite.
    pub fn update<M: Dim>(
        &mut self,
        sensor: impl Fn(&Vector<N, Grad>) -> Vector<M, Grad>,
        noise: &Matrix<M, M>,
        measurement: &Vector<M>,
    ) -> tenshape::Result<()> {
        let (expected, h) = value_and_jacobian(&self.state, sensor);
        let shared = h.matmul(&self.covariance);
        let gain =
            (shared.matmul(&h.transpose()) + noise).try_cholesky()?.solve_cholesky(&shared).transpose();
        self.state += gain.matmul(&(measurement - expected));

        // Joseph's form keeps the covariance positive definite in spite of rounding.
        let kept = Tensor::<f64, _>::eye(self.state.dim(Axis::<0>)) - gain.matmul(&h);
        self.covariance = kept.matmul(&self.covariance).matmul(&kept.transpose())
            + gain.matmul(noise).matmul(&gain.transpose());
        Ok(())
    }
}
