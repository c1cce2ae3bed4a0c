//! The twins of the ops in `scripts/record_signals.py`.

use tenshape::prelude::*;

use crate::common::Case;

pub type C = Complex<f64>;
pub type Z<B = Cpu> = Tensor<C, DynShape, B>;
pub type Pair<B = Cpu> = (Z<B>, Z<B>);

/// Odd multiples of 1/64, which every float dtype holds.
pub fn pattern(dims: &[usize], salt: u64) -> Z {
    let part = |k: u64| (2.0 * ((k * k * 31 + k * 17 + salt * 59) % 251 % 96) as f64 - 95.0) / 64.0;
    let elements = (0..dims.iter().product::<usize>() as u64).map(|k| C::new(part(2 * k), part(2 * k + 1)));
    Tensor::from_vec(dims, elements.collect()).unwrap()
}

pub fn loss<B: Backend>(y: Z<B>) -> Tensor<f64, (), B> {
    let (centre, weights) = (pattern(y.dims(), 3), pattern(y.dims(), 4));
    ((y - centre) * weights).re().square().mean()
}

pub fn joined<B: Backend>(parts: &[Z<B>]) -> Z<B> {
    Tensor::concat_all(0, parts.iter().map(|part| part.flatten())).into_dyn()
}

/// Joins tensors of any number dtype and shape.
macro_rules! join {
    ($($part:expr),+) => { joined(&[$($part.cast::<C>().into_dyn()),+]) };
}

fn adjoint<B: Backend>(a: &Z<B>) -> Z<B> {
    a.conj().transpose()
}

fn hermitian<B: Backend>(a: &Z<B>) -> Z<B> {
    a.matmul(&adjoint(a)) + Tensor::<f64, _>::eye(a.dims()[a.rank() - 1])
}

/// Gives `None` if the op needs a feature that is off.
pub fn run<B: Backend>(case: &Case, (a, b): &Pair<B>) -> Option<Z<B>> {
    macro_rules! unary {
        ($($name:literal $method:ident)+) => {
            match case.text("op") {
                $($name => return Some(a.$method().cast()),)+
                other => other,
            }
        };
    }
    let op = unary!(
        "conj" conj "sgn" sign "abs" abs "real" re "imag" im "angle" angle "square" square "sqrt" sqrt "rsqrt" rsqrt
        "reciprocal" recip "exp" exp "expm1" exp_m1 "log" ln "log1p" ln_1p "log2" log2 "log10" log10 "sigmoid" sigmoid
        "sin" sin "cos" cos "tan" tan "asin" asin "acos" acos "atan" atan "sinh" sinh "cosh" cosh "tanh" tanh
        "asinh" asinh "acosh" acosh "atanh" atanh "inv" inv "det" det "matrix_exp" matrix_exp
    );
    Some(match op {
        "neg" => -a,
        "arithmetic" => (a * b - a) / (b + a.square()),
        "broadcast" => a * b.slice(s![0]) + a.slice(s![.., ..1]) / b,
        "pow" => join!(a.pow(b), a.pow(3)),
        "mixed" => a.re() * b + b.im() / a,
        "from_parts" => join!(a.re() + b.im() * C::I, a.abs() * (b.re() * C::I).exp()),
        "select" => a.re().greater(0).select(a * a, b),
        "reductions" => join!(a.sum_axis(0), b.mean_axis(1), a.prod_axis(1), b.prod(), a.norm()),
        "vector_norm" => join!(a.vector_norm(3.0), b.vector_norm(1.0)),
        "scans" => join!(a.cumsum(0), b.cumprod(1), a.cumprod(0)),
        "matmul" => {
            join!(a.matmul(&b.transpose()), adjoint(a).matmul(b), a.matmul(&b.slice(s![0])), a.vecdot(b))
        }
        "einsum" => einsum!("ij,kj,kl->il", a, b, a).into_dyn(),
        "indexing" => join!(a.take_list(0, [2, 0, 2]) * b, a.flip(1).roll(0, 1).tril(0), a.diagonal_at(0)),
        "assign" => {
            let mut y = a.clone();
            y.assign(s![1], a.slice(s![0]) * b.slice(s![2]));
            y
        }
        "statistics" => join!(a.cov(), b.corrcoef()),
        "solve" => a.solve(b),
        "slogdet" => join!(a.slogdet().0, a.slogdet().1),
        "lu" => {
            let lu = a.lu();
            join!(lu.lower().matmul(&lu.upper()) * b, lu.upper(), lu.solve(b))
        }
        "solve_lower" => a.solve_lower(b),
        "solve_upper" => a.solve_upper(b),
        "cholesky" => hermitian(a).cholesky(),
        "solve_cholesky" => hermitian(a).cholesky().solve_cholesky(b),
        "matrix_power" => join!(a.matrix_power(3), a.matrix_power(-2)),
        "qr" => join!(a.qr().0, a.qr().1),
        #[cfg(feature = "fft")]
        _ if case.has("axes") || case.has("hop") => transform(case, a, b),
        #[cfg(feature = "linalg")]
        _ if !case.has("axes") && !case.has("hop") => spectral(op, a, b),
        _ => return None,
    })
}

#[cfg(feature = "linalg")]
fn spectral<B: Backend>(op: &str, a: &Z<B>, b: &Z<B>) -> Z<B> {
    use tenshape::MatrixNorm::{Frobenius, Nuclear};

    // This depends on neither the order of the vectors nor their phases.
    let rebuilt = |values: Z<B>, vectors: Z<B>| (&vectors * values.unsqueeze(-2)).matmul(&adjoint(&vectors));
    match op {
        "eigh" => {
            let (values, vectors) = hermitian(a).eigh();
            join!(values, rebuilt(values.sqrt().cast(), vectors), hermitian(a).eigvalsh())
        }
        "eig" | "eig_real" => {
            let ((values, vectors), alone) =
                if op == "eig" { (a.eig(), a.eigvals()) } else { (a.re().eig(), a.re().eigvals()) };
            join!(rebuilt(values, vectors), alone.sin().sum_axis(-1))
        }
        "svd" => {
            let (u, s, vt) = a.svd();
            join!(u.abs(), s, vt.abs(), u.matmul(&vt), a.svdvals())
        }
        "pinv" => a.pinv(),
        "lstsq" => a.lstsq(b),
        "matrix_norm" => join!(a.matrix_norm(Frobenius), a.matrix_norm(Nuclear), a.cond()),
        _ => panic!("there is no op {op}"),
    }
}

#[cfg(feature = "fft")]
fn transform<B: Backend>(case: &Case, a: &Z<B>, b: &Z<B>) -> Z<B> {
    use tenshape::Framing;

    let number = |field: &str| case[field].as_u64().unwrap() as usize;
    if case.has("hop") {
        let window = b.flatten().slice(s![..number("size")]).re() + 2.0;
        let framing = match case.text("framing") {
            "reflect" => Framing::Reflect,
            "zeros" => Framing::Zeros,
            _ => Framing::Valid,
        };
        return match case.text("op") {
            "stft" => a.re().stft_with(&window, number("hop"), framing),
            _ => a.istft_with(&window, number("hop"), number("len"), framing).cast(),
        };
    }
    let axes = &crate::common::dims(&case["axes"]);
    match case.text("op") {
        "fft" => a.fft(axes),
        "ifft" => a.ifft(axes),
        "rfft" => a.re().rfft(axes),
        "irfft" => a.irfft(axes, number("len")).cast(),
        "dct" => a.re().dct(axes).cast(),
        "idct" => a.re().idct(axes).cast(),
        "dct_ortho" => a.re().dct_ortho(axes).cast(),
        "idct_ortho" => a.re().idct_ortho(axes).cast(),
        op => panic!("there is no op {op}"),
    }
}
