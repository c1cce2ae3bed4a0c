//! Seeded matrices of a chosen rank and condition, and the test ratios of LAPACK's own suite.

use fastrand::Rng;
use tenshape::prelude::*;

pub type C = Complex<f64>;

/// Every matrix is built and checked in complex double precision, whatever the dtype under test.
pub type Wide = Tensor<C, DynShape>;

pub fn wide<T: Element, S: Shape, B: Backend>(x: Tensor<T, S, B>) -> Wide {
    AnyTensor::from(x.to_cpu()).cast::<C>()
}

pub fn narrow<T: Element>(x: &Wide, is_complex: bool) -> Tensor<T, DynShape> {
    if is_complex { AnyTensor::from(x.clone()) } else { AnyTensor::from(x.re()) }.cast::<T>()
}

pub fn adjoint(x: &Wide) -> Wide {
    x.transpose().conj()
}

pub fn identity(n: usize) -> Wide {
    Tensor::<C, _>::eye(n).into_dyn()
}

/// A source of matrices for one dtype.
pub struct Source {
    pub rng: Rng,
    pub dtype: DType,
}

pub fn sources() -> impl Iterator<Item = Source> {
    [DType::F64, DType::F32, DType::C128, DType::C64]
        .into_iter()
        .map(|dtype| Source { rng: Rng::with_seed(1), dtype })
}

impl Source {
    pub fn is_complex(&self) -> bool {
        matches!(self.dtype, DType::C64 | DType::C128)
    }

    pub fn is_double(&self) -> bool {
        matches!(self.dtype, DType::F64 | DType::C128)
    }

    pub fn epsilon(&self) -> f64 {
        if self.is_double() { f64::EPSILON } else { f32::EPSILON.into() }
    }

    /// Factors near either end of the range, whose squares are out of it or nearly so, and 1.
    pub fn scales(&self) -> [f64; 3] {
        if self.is_double() { [1.0, 1e-150, 1e150] } else { [1.0, 1e-20, 1e20] }
    }

    pub fn random(&mut self, dims: &[usize]) -> Wide {
        let im = f64::from(self.is_complex());
        Tensor::from_fn(dims.to_vec(), |_| C::new(self.rng.f64() - 0.5, (self.rng.f64() - 0.5) * im))
    }

    /// Applies a few random reflections to the columns.
    fn mix(&mut self, x: Wide) -> Wide {
        (0..3).fold(x, |x, _| {
            let v = self.random(&[x.dims()[0], 1]);
            let v = &v / v.norm().item().max(1e-300);
            &x - (&v * 2.0).matmul(&adjoint(&v).matmul(&x))
        })
    }

    /// A matrix with these singular values.
    pub fn with_values(&mut self, [m, n]: [usize; 2], values: &[f64]) -> Wide {
        let diagonal =
            Tensor::from_fn(vec![n, m], |at| C::from(if at[0] == at[1] { values[at[0]] } else { 0.0 }));
        let right = adjoint(&self.mix(diagonal));
        self.mix(right)
    }

    /// A Hermitian matrix with these eigenvalues.
    pub fn hermitian(&mut self, values: &[f64]) -> Wide {
        let q = self.mix(identity(values.len()));
        (&q * Tensor::from_slice([values.len()], values).unwrap()).matmul(&adjoint(&q))
    }

    /// Asserts that `error` is at most a small multiple of the rounding error of something as large as `scale`.
    #[track_caller]
    pub fn assert_small(&self, error: &Wide, scale: f64, what: &str) {
        let side = error.dims().iter().fold(1, |side, &len| len.max(side)) as f64;
        let ratio = if error.norm().item() == 0.0 {
            0.0
        } else {
            error.norm().item() / scale / self.epsilon() / side
        };
        assert!(ratio < 10.0, "{what}, of {} {:?}: the ratio is {ratio:.3e}", self.dtype, error.dims());
    }

    #[track_caller]
    pub fn assert_orthonormal(&self, q: &Wide, what: &str) {
        let scale = (q.dims()[0] as f64 / q.dims()[1] as f64).sqrt();
        self.assert_small(&(adjoint(q).matmul(q) - identity(q.dims()[1])), scale, what);
    }
}

/// `len` values, of which the first `rank` fall evenly on a log scale from `scale` by a factor `condition`.
pub fn spectrum(len: usize, rank: usize, condition: f64, scale: f64) -> Vec<f64> {
    let value = |k: usize| scale * condition.powf(-(k as f64) / (rank.max(2) - 1) as f64);
    (0..len).map(|k| if k < rank { value(k) } else { 0.0 }).collect()
}

pub fn norm(x: &Wide) -> f64 {
    x.norm().item()
}
