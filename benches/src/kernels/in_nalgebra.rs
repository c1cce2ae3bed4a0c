//! The tiny workloads in nalgebra's fixed-size types.

use nalgebra::{Matrix4, RealField, Vector3};
use num_traits::ToPrimitive;

use super::case::{Case, Readable, case};
use super::workloads::{Op, Values};

impl<T: RealField + ToPrimitive> Readable for Matrix4<T> {
    fn read(&self) -> Values<f64> {
        Values::widened(&[4, 4], self.transpose().iter().cloned())
    }
}

impl<T: RealField + ToPrimitive> Readable for Vector3<T> {
    fn read(&self) -> Values<f64> {
        Values::widened(&[3], self.iter().cloned())
    }
}

pub fn prepare<T: RealField + ToPrimitive>(op: Op, inputs: &[Values<T>]) -> Option<Box<dyn Case>> {
    match op {
        Op::Matmul4x4 => {
            Some(case([0, 1].map(|i| Matrix4::from_row_slice(&inputs[i].elements)), |[a, b]| a * b))
        }
        Op::Add3 => Some(case([0, 1].map(|i| Vector3::from_row_slice(&inputs[i].elements)), |[a, b]| a + b)),
        _ => None,
    }
}
