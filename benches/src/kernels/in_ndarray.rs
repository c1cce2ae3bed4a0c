//! The workloads in ndarray, with its default features. Composite ones are fused by hand, as its users do.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array, Array1, Array2, Array3, Axis, Dimension, Ix1, Ix2, Ix3, NdFloat, Zip};
use num_traits::ToPrimitive;

use super::case::{Case, Readable, case};
use super::workloads::{Op, Values};

impl<T: ToPrimitive + Copy, D: Dimension> Readable for Array<T, D> {
    fn read(&self) -> Values<f64> {
        Values::widened(self.shape(), self.iter().copied())
    }
}

/// A rank-0 result, which ndarray returns as a plain number.
struct Scalar<T>(T);

impl<T: ToPrimitive + Copy> Readable for Scalar<T> {
    fn read(&self) -> Values<f64> {
        Values::widened(&[], [self.0])
    }
}

fn array<T: NdFloat, D: Dimension>(input: &Values<T>) -> Array<T, D> {
    let array = Array::from_shape_vec(&input.dims[..], input.elements.clone());
    array.and_then(Array::into_dimensionality).expect("the lengths agree")
}

fn number<T: NdFloat>(value: impl ToPrimitive) -> T {
    T::from(value).expect("every float holds it")
}

fn gelu<T: NdFloat>(x: T) -> T {
    let z = x * number(std::f64::consts::FRAC_1_SQRT_2);
    let erf: T =
        if size_of::<T>() == 4 { number(libm::erff(number(z))) } else { number(libm::erf(number(z))) };
    number::<T>(0.5) * x * (T::one() + erf)
}

fn argmax<T: NdFloat>(x: &Array1<T>) -> usize {
    x.iter()
        .enumerate()
        .fold((0, x[0]), |best, (at, &value)| if value > best.1 { (at, value) } else { best })
        .0
}

fn softmax<T: NdFloat>(a: &Array2<T>) -> Array2<T> {
    let mut y = a.clone();
    for mut row in y.rows_mut() {
        let max = row.fold(T::neg_infinity(), |max, &x| max.max(x));
        row.mapv_inplace(|x| (x - max).exp());
        row *= row.sum().recip();
    }
    y
}

fn layer_norm<T: NdFloat>(a: &Array2<T>, gain: &Array1<T>, bias: &Array1<T>) -> Array2<T> {
    let (mut y, len) = (a.clone(), number::<T>(gain.len()));
    for mut row in y.rows_mut() {
        row -= row.sum() / len;
        let scale = (row.dot(&row) / len + number(1e-5)).sqrt().recip();
        Zip::from(row).and(gain).and(bias).for_each(|x, &gain, &bias| *x = *x * scale * gain + bias);
    }
    y
}

fn batch_matmul<T: NdFloat>(a: &Array3<T>, b: &Array3<T>) -> Array3<T> {
    let mut c = Array3::zeros((a.dim().0, a.dim().1, b.dim().2));
    Zip::from(c.outer_iter_mut())
        .and(a.outer_iter())
        .and(b.outer_iter())
        .for_each(|mut c, a, b| general_mat_mul(T::one(), &a, &b, T::zero(), &mut c));
    c
}

pub fn prepare<T: NdFloat>(op: Op, inputs: &[Values<T>]) -> Box<dyn Case> {
    let vector = |index: usize| array::<T, Ix1>(&inputs[index]);
    let matrix = |index: usize| array::<T, Ix2>(&inputs[index]);
    match op {
        Op::Exp => case(vector(0), |x| x.exp()),
        Op::Tanh => case(vector(0), |x| x.mapv(T::tanh)),
        Op::Sigmoid => case(vector(0), |x| x.mapv(|x| (T::one() + (-x).exp()).recip())),
        Op::Ln => case(vector(0), |x| x.ln()),
        Op::Sin => case(vector(0), |x| x.sin()),
        Op::Gelu => case(vector(0), |x| x.mapv(gelu)),
        Op::Add | Op::Add3 => case([0, 1].map(vector), |[a, b]| a + b),
        Op::Bias => case((matrix(0), vector(1)), |(a, row)| a + row),
        Op::AddTransposed => case([0, 1].map(matrix), |[a, b]| a + &b.t()),
        Op::Transpose => case(matrix(0), |a| a.t().as_standard_layout().into_owned()),
        Op::Chain => case([0, 1, 2].map(vector), |[a, b, c]| {
            Zip::from(a).and(b).and(c).map_collect(|&a, &b, &c| (a * b + c).tanh() * number(0.5))
        }),
        Op::Sum => case(vector(0), |x| Scalar(x.sum())),
        Op::SumAxis0 => case(matrix(0), |a| a.sum_axis(Axis(0))),
        Op::SumAxis1 => case(matrix(0), |a| a.sum_axis(Axis(1))),
        Op::Argmax => case(vector(0), |x| Scalar(argmax(x))),
        Op::Softmax => case(matrix(0), softmax),
        Op::LayerNorm => case((matrix(0), vector(1), vector(2)), |(a, gain, bias)| layer_norm(a, gain, bias)),
        Op::Matmul | Op::Matmul4x4 => case([0, 1].map(matrix), |[a, b]| a.dot(b)),
        Op::BatchMatmul => case([0, 1].map(|i| array::<T, Ix3>(&inputs[i])), |[a, b]| batch_matmul(a, b)),
    }
}
