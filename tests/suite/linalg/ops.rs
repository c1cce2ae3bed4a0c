//! Each op by name, on any dtype and backend. Those that `scripts/record_linalg.py` records have its names.

#[cfg(feature = "linalg")]
use tenshape::MatrixNorm::*;
use tenshape::bounds::{Inexact, ToComplex, ToReal};
use tenshape::prelude::*;

use super::matrices::{C, Source, Wide, narrow};

pub type X<T, B> = Tensor<T, DynShape, B>;

/// A result of any dtype, on its backend.
pub enum Part<T: ToReal + ToComplex, B: Backend> {
    Same(X<T, B>),
    Real(X<<T as ToReal>::Output, B>),
    Other(AnyTensor),
}

/// The results of an op, or `None` if it needs a feature that is off.
pub fn parts<T, B: Backend>(name: &str, a: &X<T, B>, b: &X<T, B>) -> Option<Vec<Part<T, B>>>
where
    T: Inexact + ToComplex + Upcast<T, Output = T>,
{
    use Part::{Other, Real, Same};
    Some(match name {
        "solve" => vec![Same(a.solve(b))],
        "inv" => vec![Same(a.inv())],
        "det" => vec![Same(a.det())],
        "slogdet" => vec![Same(a.slogdet().0), Real(a.slogdet().1)],
        "lu" => {
            let lu = a.lu();
            vec![Same(lu.lower()), Same(lu.upper()), Same(lu.solve(b))]
        }
        "permutation" => vec![Other(a.lu().permutation().to_cpu().into())],
        "solve_lower" => vec![Same(a.solve_lower(b))],
        "solve_upper" => vec![Same(a.solve_upper(b))],
        "solve_cholesky" => vec![Same(a.solve_cholesky(b))],
        "cholesky" => vec![Same(a.cholesky())],
        "matrix_power" => [0, 1, 5, -2].map(|exponent| Same(a.matrix_power(exponent))).into(),
        "matrix_exp" => vec![Same(a.matrix_exp()), Same((a / 100).matrix_exp())],
        "qr" => <[_; 2]>::from(a.qr()).map(Same).into(),
        "qr_full" => <[_; 2]>::from(a.qr_full()).map(Same).into(),
        #[cfg(feature = "linalg")]
        _ => spectral_parts(name, a, b),
        #[cfg(not(feature = "linalg"))]
        _ => return None,
    })
}

#[cfg(feature = "linalg")]
fn spectral_parts<T, B: Backend>(name: &str, a: &X<T, B>, b: &X<T, B>) -> Vec<Part<T, B>>
where
    T: Inexact + ToComplex + Upcast<T, Output = T>,
{
    use Part::{Other, Real, Same};
    let squares = |x: &X<T, B>| Same(x * x.conj());
    match name {
        "eigh" | "eigh_parts" => {
            let (values, vectors) = a.eigh();
            vec![Real(values), if name == "eigh" { squares(&vectors) } else { Same(vectors) }]
        }
        "eigvalsh" => vec![Real(a.eigvalsh())],
        "eig" | "eig_parts" => {
            let (values, vectors) = a.eig();
            let [values, vectors] = [values, vectors].map(super::matrices::wide);
            if name == "eig_parts" {
                return vec![Other(values.into()), Other(vectors.into()), Other(a.eigvals().to_cpu().into())];
            }
            let order = (values.re() + values.im() * 0.01).argsort(0);
            vec![Other(values.take(0, &order).into()), Other(vectors.take(1, &order).abs().square().into())]
        }
        "svd" => {
            let (u, s, vt) = a.svd();
            vec![squares(&u), Real(s), squares(&vt), Same(u.matmul(&vt))]
        }
        "svd_thin" | "svd_full" => {
            let (u, s, vt) = if name == "svd_thin" { a.svd() } else { a.svd_full() };
            vec![Same(u), Real(s), Same(vt)]
        }
        "svdvals" => vec![Real(a.svdvals())],
        "pinv" => vec![Same(a.pinv())],
        "lstsq" => vec![Same(a.lstsq(b))],
        "cond" => vec![Real(a.cond())],
        "matrix_rank" => vec![Other(a.matrix_rank().to_cpu().into())],
        "matrix_norm" => {
            let norms = [Frobenius, Nuclear, MaxSingularValue, MinSingularValue];
            let sums = [MaxColumnSum, MinColumnSum, MaxRowSum, MinRowSum];
            norms.into_iter().chain(sums).map(|norm| Real(a.matrix_norm(norm))).collect()
        }
        _ => panic!("there is no op {name}"),
    }
}

pub fn widened<T: ToReal + ToComplex, B: Backend>(part: Part<T, B>) -> Wide {
    match part {
        Part::Same(x) => x.to_cpu().into(),
        Part::Real(x) => x.to_cpu().into(),
        Part::Other(x) => x,
    }
    .cast::<C>()
}

impl Source {
    /// Runs an op in this source's dtype.
    pub fn try_run(&self, name: &str, a: &Wide, b: &Wide) -> Option<Vec<Wide>> {
        macro_rules! run {
            ($T:ty) => {
                parts::<$T, Cpu>(name, &narrow(a, self.is_complex()), &narrow(b, self.is_complex()))
                    .map(|parts| parts.into_iter().map(widened).collect())
            };
        }
        match self.dtype {
            DType::F32 => run!(f32),
            DType::F64 => run!(f64),
            DType::C64 => run!(Complex<f32>),
            _ => run!(C),
        }
    }

    pub fn run<const N: usize>(&self, name: &str, a: &Wide, b: &Wide) -> [Wide; N] {
        self.try_run(name, a, b).unwrap().try_into().unwrap()
    }
}
